"""Material tests, against the law that was fitted to them."""

import numpy as np

from .. import _checks as check
from ..sysid.material_tests import LawFit
from ._style import BLUE, GREEN, LABELS, RED, Plot, Trace, chart, evenly

MODES = {
    "uniaxial": ("uniaxial", BLUE, "circle"),
    "equibiaxial": ("equibiaxial", RED, "square"),
    "shear": ("pure shear", GREEN, "diamond"),
}
MOST_POINTS = 60  # of each test, so that they do not hide the line


def material_tests(result: LawFit, label: str = "measured", title: str = "") -> Plot:
    """Plot each material test's stress against stretch, with the fitted law's line.

    The law's prediction for a mode that was not tested is dashed.

    Parameters
    ----------
    result
        What `sysid.fit_law` returned.
    label
        Where the points came from: "measured", "simulated", "synthetic" or "schematic".
    title
        The panel's title. By default it names the law.
    """
    check.instance("result", result, LawFit)
    label, tests = check.option("label", label, LABELS), result.tests
    shown = np.append(tests[["stress", "predicted"]], 0)
    unit, factor = ("MPa", 1e-6) if np.abs(shown).max() >= 1e6 else ("kPa", 1e-3)
    traces: list[Trace] = []
    for mode, (name, color, symbol) in MODES.items():
        rows = tests[tests["mode"] == mode]
        if tested := len(rows):
            some = rows.iloc[evenly(tested, MOST_POINTS)]
            marker = {"color": color, "symbol": f"{symbol}-open", "size": 5, "line": {"width": 1}}
            points = {"x": some.stretch.to_numpy(), "y": factor * some.stress.to_numpy()}
            traces.append(
                points | {"mode": "markers", "marker": marker, "name": f"{name}, {label}"}
            )
        reach = np.append((rows if tested else tests).stretch, 1)
        stretch = np.linspace(reach.min(), reach.max(), 200)
        line = {"color": color, "width": 2, "dash": "solid" if tested else "7px,4px"}
        curve = {"x": stretch, "y": factor * result.stress(mode, stretch), "mode": "lines"}
        traces.append(
            curve | {"line": line, "name": f"{name}, {'fitted' if tested else 'predicted'}"}
        )
    # A prediction may run away, and must not flatten the tests.
    every = np.concatenate([trace["y"] for trace in traces])
    room = 1.5 * factor * np.array([shown.min(), shown.max()])
    ends = np.clip([np.nanmin(every), np.nanmax(every)], *room)
    return chart(
        [{"type": "scatter"} | trace for trace in traces],
        title or f"{type(result.law).__name__} law",
        None,
        "stretch",
        f"nominal stress ({unit})",
        yaxis={"range": (ends + np.ptp(ends) * np.array([-0.04, 0.04])).tolist()},
        height=340,
    )
