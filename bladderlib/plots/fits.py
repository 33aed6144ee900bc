"""What a fit leaves unexplained, and where its doubt comes from."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks as check
from .._values import Floats
from ..errors import InputError
from ..imaging import Grid
from ..sysid.cloud import CloudComparison
from ..sysid.comparison import Comparison
from ..sysid.log import LogComparison
from ..sysid.result import Fit
from ._arrangement import SMALL_FONT
from ._layout import panels
from ._style import (
    AMBER,
    BLUE,
    CURVE_COLORS,
    GREY,
    INK,
    LABEL_COLORS,
    Plot,
    Trace,
    chart,
    colors,
    dots,
    drawing,
    evenly,
    mm,
    text,
)
from .scans import dot_map

DISTANCE = "distance outside the model's wall (mm)"
HEIGHT = "height above the model's wall (mm)"
POINTS_IN_A_CELL, MOST_CELLS = 10, 32  # the second is along one side of a map
MOST_STRAYS, MOST_ROWS = 30, 200
UNITS = {"volume": ("mL", 1e6), "travel": ("mm", 1e3), "pressure": ("Pa", 1), "force": ("N", 1)}
HANDY = {"m": ("mm", 1e3), "m³": ("mL", 1e6)}


def residuals(result: Fit | Comparison | CloudComparison | LogComparison, title: str = "") -> Plot:
    """Plot a fit's residuals: what was observed, less what the model gives.

    Noise shows as a speckle, and a fault in the model as a pattern.

    Dots give a map of their height errors. A cloud gives a map, from the camera's side, of the mean
    distance outside the wall in each small cell; its strays are left out of that, and some are
    crossed. A log gives two panels: its readings with the model's line, and their difference.

    Parameters
    ----------
    result
        A `Fit`, or one of its `comparisons`. A fit's maps share one scale, and its logs of the same
        quantities share their two panels.
    title
        Words to put first in each panel's title.
    """
    check.instance("result", result, Fit, Comparison, CloudComparison, LogComparison)
    each = result.comparisons if isinstance(result, Fit) else [result]
    logs: dict[tuple[str, str], dict[int, LogComparison]] = {}
    for at, one in enumerate(each):
        if isinstance(one, LogComparison):
            logs.setdefault((one.log.controls[0], one.log.quantity), {})[at] = one
    captures = {at: one for at, one in enumerate(each) if not isinstance(one, LogComparison)}
    headings = []
    for at, one in captures.items():  # a fitted pressure must not pass for a measured one
        pressure = _pressure(one.shape.commanded)
        if not isinstance(result, Fit):
            headings.append(title or f"model at {pressure}")
        else:
            headings.append(
                _joined(title, "fitted " * (f"pressure.{at}" in result.table.index) + pressure)
            )
    maps = _maps(list(captures.values()), headings)
    charts = [plot for names, own in logs.items() for plot in _logs(own, *names, title)]
    if len(maps) == 1 and not charts:
        return maps[0]
    for plot in maps if len(maps) > 2 else ():  # a narrow panel's label needs a line of its own
        plot.layout.title.text = "<br>".join(plot.layout.title.text.rsplit(" · ", 1))
    rows = [len(row) for row in np.array_split(range(len(maps)), -(-len(maps) // 3) or 1)]
    return panels(*maps, *charts, columns=[*filter(None, rows), *[2] * len(logs)])


def budget(fit: Fit, title: str = "") -> Plot:
    """Plot a fit's uncertainty budget, `fit.budget`.

    Each parameter has a panel, with a bar for how far each source of uncertainty could move it.
    A bar is a percentage of the fitted value. For a zero or an offset, or a value whose interval
    takes in 0, it is in the parameter's own unit.

    Parameters
    ----------
    fit
        What `sysid.fit` returned.
    title
        Words to put first in each panel's title.
    """
    check.instance("fit", fit, Fit)
    if fit.budget.empty:
        raise InputError("fit has no free parameter, and so no budget")
    table, labels = fit.table, list(dict.fromkeys(map(_label, fit.comparisons)))
    relative = ~table.index.str.contains("zero|offset") & (table.low * table.high > 0)
    percent = 100 * fit.budget[relative].div(table.value[relative].abs(), axis=0)
    sources = " and ".join(
        f'<b><span style="color:{LABEL_COLORS[label]}">{label}</span></b>' for label in labels
    )
    shared = percent[table.identifiable[relative]]
    plots = []
    for name, row in table.iterrows():
        unit, factor = HANDY.get(row.unit, (row.unit, 1))
        if unit == "Pa" and abs(row.value) >= 1e4:
            unit, factor = "kPa", 1e-3
        sizes = percent.loc[name] if relative[name] else factor * fit.budget.loc[name]
        most = np.max(shared.to_numpy()) if name in shared.index else sizes.max()
        heading = _joined(title, f"{name} = {_short(factor * row.value, 3)} {unit}".strip())
        plot = _bars(sizes, "%" if relative[name] else unit, most, heading)
        plot.layout.title.text += f"<br>fitted to {sources} data"
        plots.append(plot)
    return (
        panels(*plots, columns=1 + (fit.budget.columns.str.len().max() < 24))
        if plots[1:]
        else plots[0]
    )


def _maps(captures: list[Any], headings: list[str]) -> list[Plot]:
    if not captures:
        return []
    clouds = [one for one in captures if isinstance(one, CloudComparison)]
    bar = HEIGHT if not clouds else DISTANCE
    if 0 < len(clouds) < len(captures):
        bar = "dots above, and clouds outside, the model's wall (mm)"
    plots = []
    for one, heading in zip(captures, headings, strict=True):
        if isinstance(one, CloudComparison):
            plots.append(_cloud(one, clouds, heading))
        else:
            places = Grid(one.measured, (0, 0, 1), label=one.grid.label)
            plots.append(dot_map(places, mm(one.residuals[..., 2]), bar, heading))
    limit = max(np.nanpercentile(np.abs(plot.data[0].z), 99) for plot in plots) or 1.0
    return [plot.update_layout(coloraxis=colors(bar, -limit, limit, True)) for plot in plots]


def _cloud(one: CloudComparison, every: list[CloudComparison], title: str) -> Plot:
    """A mean over each cell thins the points, and lets a pattern show through their noise."""
    axes = np.delete([0, 1, 2], np.abs(one.cloud.side).argmax())
    extent = np.vstack([other.predicted[~other.strays][:, axes] for other in every])
    kept, places = ~one.strays, one.predicted[:, axes]
    count = np.clip(np.sqrt(kept.sum() / POINTS_IN_A_CELL), 4, MOST_CELLS)
    side = np.ptp(places[kept], axis=0).max() / int(count) * (1 + 1e-6) or 1e-3
    x, y = (np.arange(own.min(), own.max() + side * 1.000001, side) for own in places[kept].T)
    totals, counts = (
        np.histogram2d(places[kept, 0], places[kept, 1], (x, y), weights=weights)[0]
        for weights in (one.residuals[kept], None)
    )
    heatmap = {
        "type": "heatmap",
        "x": mm(x),
        "y": mm(y),
        "z": mm(totals / np.where(counts, counts, np.nan)).T.astype(np.float32),
        "coloraxis": "coloraxis",
        "hovertemplate": "%{z:.2f} mm<extra></extra>",
    }
    strays = one.measured[one.strays][:, axes]
    strays = strays[((strays > extent.min(axis=0)) & (strays < extent.max(axis=0))).all(axis=1)]
    some = strays[evenly(len(strays), MOST_STRAYS)]
    cross = {"symbol": "x-thin", "line": {"width": 1, "color": INK}}
    crosses = [dots(some, INK, 4, marker=cross, name="strays, left out")] if len(some) else []
    names = "".join("xyz"[axis] for axis in axes)
    frame = drawing([dots(extent)], title, one.cloud.label, names).layout
    layout = {"xaxis": frame.xaxis.to_plotly_json(), "yaxis": frame.yaxis.to_plotly_json()}
    layout |= {"height": 340, "coloraxis": colors(DISTANCE, -1, 1)}
    return chart([heatmap, *crosses], title, one.cloud.label, "", "", **layout)


def _logs(logs: dict[int, LogComparison], control: str, quantity: str, title: str) -> list[Plot]:
    (x_unit, across), (unit, up) = UNITS[control], UNITS[quantity]
    if quantity == "pressure" and max(np.abs(one.measured).max() for one in logs.values()) > 1e4:
        unit, up = "kPa", 1e-3
    readings, errors, lines = list[Trace](), list[Trace](), list[Trace]()
    for (at, one), color in zip(logs.items(), cycle(CURVE_COLORS)):
        x = one.log.table[control].to_numpy()
        rows = np.argsort(x, kind="stable")[evenly(len(x), MOST_ROWS)]
        name = f"log {at}, {one.log.label}" if len(logs) > 1 else f"{one.log.label} readings"
        marker = {"color": color, "size": 5 if len(rows) > 60 else 7}
        points = {"x": across * x[rows], "mode": "markers", "marker": marker, "name": name}
        readings.append(_trace(points, up * one.measured[rows]))
        errors.append(_trace(points, up * one.residuals[rows]))
        line = {"x": points["x"], "mode": "lines", "line": {"color": INK, "width": 1.5}}
        lines.append(_trace(line | {"name": "model"}, up * one.predicted[rows]))
    labels = {one.log.label for one in logs.values()}
    label, x_title = labels.pop() if len(labels) == 1 else None, f"{control} ({x_unit})"
    reach = 1.1 * max(np.abs(trace["y"]).max() for trace in errors) or 1.0
    about_zero = {"range": [-reach, reach], "zeroline": True, "zerolinecolor": INK}
    return [
        chart(readings + lines, _joined(title, "log"), label, x_title, f"{quantity} ({unit})"),
        chart(
            errors,
            _joined(title, "residuals"),
            label,
            x_title,
            f"reading less model ({unit})",
            yaxis=about_zero,
        ),
    ]


def _trace(style: Trace, y: Floats) -> Trace:
    return style | {"type": "scatter", "x": style["x"].astype("f4"), "y": y.astype("f4")}


def _bars(sizes: pd.Series, unit: str, most: float, title: str) -> Plot:
    """Each cause is named above its bar, where a long name has room."""
    known = sizes[np.isfinite(sizes)]
    known = known.where(known > 1e-4 * known.max(), 0)  # less than that is rounding error
    rows = -np.arange(len(known))
    shades = [
        GREY if c.startswith("scatter") else AMBER if "doubt" in c else BLUE for c in known.index
    ]
    bars = {"type": "bar", "orientation": "h", "x": known.to_numpy(), "y": rows, "width": 0.34}
    bars |= {"marker": {"color": shades}, "hoverinfo": "x"}
    font = {"font": {"size": SMALL_FONT}, "x": 0, "xanchor": "left", "xshift": 2}
    names = [
        font | {"y": row + 0.45, "text": text(f"{cause}: {_short(size, 2)} {unit}".strip())}
        for row, (cause, size) in zip(rows.tolist(), known.items(), strict=True)
    ]
    reach = 1.05 * most if 0 < most < np.inf else 1.0
    return chart(
        [bars],
        title,
        None,
        text("could move it by" + f" ({unit})" * bool(unit)) if names else "",
        "",
        xaxis={"range": [0, reach], "showgrid": False}
        | ({} if names else {"showticklabels": False, "ticks": ""}),
        yaxis={"range": [0.6 - len(sizes), 0.8], "tickvals": [], "showgrid": False},
        annotations=names or [font | {"y": 0.45, "text": "not determined by this fit"}],
        height=20 + 40 * len(sizes),
    )


def _label(one: Any) -> str:
    if isinstance(one, Comparison):
        return one.grid.label
    return one.cloud.label if isinstance(one, CloudComparison) else one.log.label


def _pressure(pressure: Any) -> str:
    if isinstance(pressure, Mapping):
        return ", ".join(f"{name} {_pressure(own)}" for name, own in pressure.items())
    return f"{_short(pressure, 4)} Pa"


def _short(number: float, digits: int) -> str:
    return f"{float(f'{number:.{digits}g}'):.12g}".replace("-", "−")


def _joined(title: str, words: str) -> str:
    return f"{title}: {words}" if title else words
