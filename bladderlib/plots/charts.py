"""Quantities against one another."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import _checks as check
from ..errors import InputError
from ._style import CURVE_COLORS, INK, PALE, Plot, Trace, chart, text

STYLES: dict[str, dict[str, Any]] = {
    "dash": {"mode": "lines", "line": {"dash": "7px,4px"}},
    "dots": {"mode": "markers"},
    "reference": {"mode": "lines", "line": {"color": "rgba(90,105,118,0.3)", "width": 8}},
}


def curves(
    x: ArrayLike,
    y: ArrayLike | Mapping[str, ArrayLike],
    x_title: str,
    y_title: str,
    title: str = "",
    label: str | None = "simulated",
    log: str = "",
    styles: Mapping[str, str] | None = None,
    limits: tuple[float, float] | None = None,
) -> Plot:
    """Plot one curve, or several, against `x`.

    Parameters
    ----------
    x, y
        The values, drawn as they are given. `y` is one array, or a dict of arrays by name. A NaN in
        it leaves a gap.
    x_title, y_title, title
        The axes' titles, with their units, and the panel's.
    label
        "measured", "simulated", "synthetic" or "schematic". With None, let the names say it.
    log
        The logarithmic axes: "x", "y" or "xy".
    styles
        By a curve's name: "dash", "dots", or "reference" for a broad grey line to compare with.
        Other names are ignored, so that several plots can share one dict.
    limits
        The lowest and highest y to show.

    Examples
    --------
    >>> import bladderlib as bl
    >>> forces = {"soft": [0, 1, 2], "stiff": [0, 3, 6]}
    >>> figure = bl.plots.curves([0, 10, 20], forces, "extension (mm)", "force (N)")
    >>> [curve.name for curve in figure.data]
    ['soft', 'stiff']
    """
    x = check.shaped("x", x, (None,))
    traces, palette = list[Trace](), cycle(CURVE_COLORS)
    for name, values in y.items() if isinstance(y, Mapping) else [(None, y)]:
        values = check.shaped("y", values, x.shape, holes=True)
        trace: Trace = {"type": "scatter", "x": x, "y": values}
        trace |= {"mode": "lines+markers" if len(x) < 20 else "lines"}
        if style := (styles or {}).get(name or ""):
            trace |= STYLES[check.option("each style", style, STYLES)]
        if style != "reference":
            trace["line"] = trace.get("line", {}) | {"color": next(palette)}
        traces.append(trace | ({} if name is None else {"name": text(name)}))
    check.option("log", log, ("", "x", "y", "xy"))
    axes: dict[str, Any] = {"xaxis": {}, "yaxis": {}}
    for axis in log:
        shown = np.concatenate([trace[axis] for trace in traces])
        decades = np.ptp(np.log10(shown[shown > 0])) if (shown > 0).any() else 0
        ticks = (
            {"dtick": "D2", "exponentformat": "none"}
            if decades < 1.5
            else {"dtick": int(np.ceil(decades / 6))}
        )
        axes[f"{axis}axis"] = {"type": "log", "minorloglabels": "complete"} | ticks
    if limits is not None:
        ends = check.shaped("limits", limits, (2,), "positive" if "y" in log else "any")
        axes["yaxis"]["range"] = (np.log10(ends) if "y" in log else ends).tolist()
    return chart(traces, title, label, text(x_title), text(y_title), **axes)


def energy(table: pd.DataFrame, title: str = "", tolerance: float | None = None) -> Plot:
    """Plot the energy audit's residual, kinetic energy − work, over time (Fig. 4.5).

    It is drawn in nJ, and is zero for an exact solution.

    Parameters
    ----------
    table
        What `bl.energy.audit` returned.
    title
        The panel's title.
    tolerance
        If given, a band is shaded this far to either side of zero, in J.
    """
    residual = 1e9 * _column(table, "residual")
    plot = curves(table.index, residual, "time (s)", "kinetic energy − work (nJ)", title)
    plot.data[0].line.color = INK
    if tolerance is not None:
        limit = 1e9 * check.number("tolerance", tolerance, "positive")
        reach = 1.5 * max(limit, np.abs(residual).max())
        plot.layout.yaxis.range = -reach, reach
        plot.add_hrect(-limit, limit, fillcolor=PALE, line_width=0, layer="below")
        words = f"solver's tolerance, ±{limit:g} nJ"
        plot.add_annotation(x=np.mean(table.index), y=limit, text=words, yanchor="bottom")
    return plot


def ledger(table: pd.DataFrame, title: str = "") -> Plot:
    """Plot where a motion's energy went, over time.

    There is a curve for the air's work, and for the elastic, dissipated, gravitational and kinetic
    energy. The energy of contact and the work of a fixture or plate are added if there are any.

    Parameters
    ----------
    table
        What `bl.energy.audit` returned.
    title
        The panel's title.

    Examples
    --------
    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.box_mesh(3, 3), bl.Springs(k=1000, c=50), mass=0.2)
    >>> run = bl.simulate(model, 200, t_end=0.2, output_step=0.02)
    >>> figure = bl.plots.ledger(bl.energy.audit(run))
    """
    names = ["air_work", "elastic", "dissipated", "gravitational", "kinetic"]
    series = {name: _column(table, name) for name in names}
    series |= {
        n: _column(table, n) for n in ("contact", "fixture_work", "plate_work") if n in table
    }
    most = np.abs(list(series.values())).max()
    unit, factor = ("µJ", 1e6) if 0 < most < 1e-5 else ("mJ", 1e3) if 0 < most < 0.01 else ("J", 1)
    series = {name.replace("_work", "'s work"): factor * each for name, each in series.items()}
    y_title = f"energy ({unit})"
    return curves(table.index, series, "time (s)", y_title, title, styles={"kinetic": "dash"})


def _column(table: pd.DataFrame, name: str) -> Any:
    check.instance("table", table, pd.DataFrame)
    if name not in table:
        raise InputError(f"table has no column {name!r}; see energy.audit for what it holds")
    return np.asarray(table[name])
