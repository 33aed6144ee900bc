"""A SmartMesh, whole and in section. Its lengths have no unit."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from skimage.measure import find_contours

from .. import _checks as check
from .._values import Floats
from ..companions.smartmesh import Plan, Shape
from ..errors import InputError
from ._player import playable
from ._scene import Eye, scene, solid
from ._style import (
    BLUE,
    GREY,
    INK,
    LABEL_COLORS,
    LABELS,
    RED,
    Plot,
    Trace,
    dots,
    drawing,
    evenly,
    grid_quads,
    lines,
    note,
)

BARE = 1e-3  # undoes the panels' change from m to mm
FRAMES = 33
SAMPLES = 120  # along each side of the grid on which a target's outline is found


def smartmesh(
    shape: Shape | Plan,
    title: str = "",
    within: Shape | Sequence[Shape] | None = None,
    skin: bool = True,
    eye: Eye = (0.55, -1.7, 0.75),
) -> Plot:
    """Draw both layers of a SmartMesh, with its frame in orange.

    Parameters
    ----------
    shape
        One state, or a plan. A plan has a Play button, and opens on its last state.
    title
        The panel's title.
    within
        Other shapes that the view must take in, so that panels can share a scale.
    skin
        Whether to cover the top layer. Without a skin, the parts are named.
    eye
        The direction (x, y, z) of the viewer.
    """
    states = _states(shape)
    *_, last = states.values()
    x, n = BARE * last.x, last.linkage.n

    def traces(state: Shape) -> list[Trace]:
        x = BARE * state.x
        bottom, top = (np.concatenate([layer, layer.swapaxes(0, 1)]) for layer in x)
        sides = [0, n] if state.linkage.frame == 2 else [0, n - 1, n, -1]
        if not skin:
            members = [lines(top, BLUE, 8), lines(bottom, GREY, 8)]
            return [*members, lines(np.moveaxis(x, 0, 2), INK, 8), dots(x, INK, 6)]
        # The skin lies just under the top links, or it would hide parts of them.
        under = x[1] - 0.08 * (x[1] - x[0])
        return [
            solid(under, grid_quads(n, n)),
            lines(top, BLUE, 2.5),
            lines(bottom, GREY, 2),
            lines(np.moveaxis(x, 0, 2), INK, 2),
            lines(top[sides], RED, 7),
        ]

    notes = [
        note(x[1, 0, -1], "node", -30, 30),
        note(x[1, -2:, -1].mean(axis=0), "link of the top layer", 30, 40),
        note(x[0, 1:3, 0].mean(axis=0), "link of the bottom layer", 40, -45),
        note(x[:, 0, 0].mean(axis=0), "perpendicular", -30, 0),
    ]
    extent = BARE * _extent([*states.values()], within)
    look: dict[str, Any] = {"rulers": False, "notes": [] if skin else notes}
    label = "schematic" if np.array_equal(last.x, last.linkage.flat) else "simulated"
    plot = scene(traces(last), title, label, extent, eye, **look)
    plot.update_scenes({f"{axis}axis_title_text": axis for axis in "xyz"})
    return _played(plot, states, traces)


def smartmesh_section(
    shape: Shape | Plan,
    title: str = "",
    within: Shape | Sequence[Shape] | None = None,
    j: int | None = None,
    target: str = "schematic",
) -> Plot:
    """Draw one row of a SmartMesh from the side, over a cut through its target.

    Parameters
    ----------
    shape
        One state, or a plan. A plan has a Play button, and opens on its last state.
    title
        The panel's title.
    within
        Other shapes that the view must take in, so that panels can share a scale.
    j
        Shows the nodes (0, j) to (n − 1, j): by default the middle row. The target is cut at
        their mean y.
    target
        Where the target came from: "schematic", "measured", "simulated" or "synthetic".
    """
    states = _states(shape)
    *_, last = states.values()
    color, n = LABEL_COLORS[check.option("target", target, LABELS)], last.linkage.n
    if (row := check.count("j", n // 2 if j is None else j, 0)) >= n:
        raise InputError(f"j must be below {n}, not {row}")
    extent = _extent([*states.values()], within)[:, ::2]
    low, high = extent.min(axis=0) - [0, 0.04 * np.ptp(extent)], extent.max(axis=0)

    def traces(state: Shape) -> list[Trace]:
        x = BARE * state.x[:, :, row, ::2]
        node: Trace = {"mode": "lines+markers", "marker": {"size": min(75 / n, 7)}}
        mesh = [
            lines(x.swapaxes(0, 1), INK, 1),
            lines(x[0], INK, 1.5, name="bottom layer", **node),
            lines(x[1], BLUE, 2.5, name="top layer", **node),
        ]
        if not state.target:
            return mesh
        outline = BARE * _outline(state, state.bottom[:, row, 1].mean(), low, high)
        paint: Trace = {"fill": "toself", "fillcolor": color, "opacity": 0.35}
        return [lines(outline, color, 1, name=f"target, {target}", **paint), *mesh]

    corners = BARE * np.array([low if last.target else extent.min(axis=0), high])
    plot = drawing(traces(last), title, "simulated", "xz", corners)
    return _played(plot.update_layout(xaxis_title_text="x", yaxis_title_text="z"), states, traces)


def _outline(shape: Shape, y: float, low: Floats, high: Floats) -> Floats:
    """The target's section between two corners (x, z), as loops that end in NaN."""
    assert shape.target
    across, up = np.meshgrid(*np.linspace(low, high, SAMPLES).T, indexing="ij")
    distance = shape.target.distance(np.stack([across, np.full_like(up, y), up], -1), shape.share)
    # Padded, so that a loop closes where it leaves the picture.
    loops = find_contours(np.pad(distance, 1, constant_values=1e9), 0)
    gap = np.full((1, 2), np.nan)
    cells = np.vstack([gap, *(part for loop in loops for part in (loop, gap))])
    return low + (cells - 1) * (high - low) / (SAMPLES - 1)


def _states(shape: Shape | Plan) -> dict[str, Shape]:
    """The states to draw, by their labels on the time slider."""
    check.instance("shape", shape, Shape, Plan)
    if isinstance(shape, Shape):
        return {"": shape}
    rows = evenly(len(shape.t), FRAMES)
    return {f"t = {t:g}": shape.at(t) for t in shape.t[rows]}


def _played(plot: Plot, states: dict[str, Shape], traces: Callable[[Shape], list[Trace]]) -> Plot:
    if len(states) > 1:
        playable(plot, {label: traces(state) for label, state in states.items()})
    return plot


def _extent(shapes: list[Shape], within: Shape | Sequence[Shape] | None) -> Floats:
    shapes = [*shapes, *([within] if isinstance(within, Shape) else within or [])]
    for other in shapes:
        check.instance("each of within", other, Shape)
    return np.vstack([other.x.reshape(-1, 3) for other in shapes])
