"""A turn, played beside its pressure map."""

from functools import cache

import numpy as np
from plotly.colors import make_colorscale, sample_colorscale

from ..forcebed import Support, Turn
from ._layout import panels
from ._maps import HEAT, SQUARE
from ._person import person
from ._player import playable
from ._scene import scene
from ._style import Plot, Trace, dots, evenly, lines
from .beds import _units, bed_map
from .drawings import SILICONE

FROM_FEET = 1.0, 0.0, 0.5
BANDS = 32  # of colour, in a turn's map
MOST_BYTES = 3.3e6  # of the points in all of a turn's frames. As JSON they take half as much again


def play_turn(turn: Turn, title: str, frames: int) -> Plot:
    """The bed from its foot, beside the map with the head at the top. It opens at the farthest."""

    @cache
    def solids_of(step: int) -> list[Trace]:
        return [*map(_rounded, _units(turn.steps[step])), *person(turn.steps[step].patient)]

    size = sum(3 * trace["x"].nbytes for trace in solids_of(0))
    table, count = turn.table, min(frames, max(int(MOST_BYTES / size), 3))
    farthest, chosen = int(table.pelvis.abs().argmax()), evenly(len(table), count)
    if farthest not in chosen:  # it takes the place of the next frame, but the last is kept
        chosen[min(int(np.searchsorted(chosen, farthest)), max(len(chosen) - 2, 1))] = farthest
    start = chosen.tolist().index(farthest)
    maps = [_upright(turn.steps[i], table.peak.max()) for i in chosen]
    solids = [solids_of(i) for i in chosen]
    every = np.hstack([[t[a] for a in "xyz"] for traces in solids for t in traces]).T / 1e3
    view = scene(solids[start], title, "simulated", every, FROM_FEET, rulers=False)
    view.layout.meta["panels"][0]["share"] = 2.5
    for axis, order in ("xaxis", 1), ("yaxis", -1):
        ranges = [plan.layout[axis].range for plan in maps]
        maps[start].layout[axis].range = [np.min(ranges), np.max(ranges)][::order]
    drawn = {
        f"step {i}: the pelvis has rolled {table.pelvis[i]:z.0f}°": traces
        + [trace.to_plotly_json() for trace in plan.data]
        for i, traces, plan in zip(chosen, solids, maps, strict=True)
    }
    return playable(panels(view, maps[start]), drawn, 400, start=start)


def _upright(support: Support, highest: float) -> Plot:
    """A map with x and y swapped, and its squares in bands, since a heatmap blinks when played."""
    plan, reading = bed_map(support, "mat", highest, names=False), support.mat
    i, j = np.nonzero(reading.pressure > 1)
    squares = np.c_[reading.x[i], reading.y[j]][:, None] + SQUARE * reading.cell / 2
    bands = np.rint(reading.pressure[i, j] / highest * (BANDS - 1))
    shades = sample_colorscale(make_colorscale(HEAT), np.linspace(0, 1, BANDS))
    fills = [
        lines(squares[bands == band], shade, 0.5, fill="toself", fillcolor=shade)
        for band, shade in enumerate(shades)
    ]
    bar = dots([[np.nan] * 2], [0.0])  # it brings the colour bar
    marks = [trace.to_plotly_json() for trace in plan.data if trace.type != "heatmap"]
    x, y = plan.layout.xaxis, plan.layout.yaxis
    x.range, y.range, x.title, y.title = y.range, x.range, y.title.text, x.title.text
    return Plot([t | {"x": t["y"], "y": t["x"]} for t in [bar, *fills, *marks]], plan.layout)


def _rounded(trace: Trace) -> Trace:
    """The hardware to the nearest mm, which halves its bytes. A bladder's shading would show it."""
    if trace["color"] == SILICONE:
        return trace
    return trace | {axis: trace[axis].round().astype(np.int16) for axis in "xyz"}
