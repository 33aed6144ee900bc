"""A SmartMesh, whole and in section. Its lengths have no unit."""

from typing import Any

import numpy as np
from skimage.measure import find_contours

from .. import _checks as check
from ..errors import InputError
from ..forcebed.smartmesh import Shape
from ._style import (
    BLUE,
    GREY,
    INK,
    LABEL_COLORS,
    LABELS,
    Plot,
    Trace,
    drawing,
    grid_quads,
    lines,
    scene,
    solid,
)

BARE = 1e-3  # undoes the panels' change from m to mm


def smartmesh(shape: Shape, title: str = "", within: Any = None) -> Plot:
    """Both layers, with a skin on the top one. The axes also take in the shapes `within`."""
    check.instance("shape", shape, Shape)
    x, n = BARE * shape.x, shape.linkage.n
    bottom, top = (np.concatenate([layer, layer.swapaxes(0, 1)]) for layer in x)
    traces = [
        solid(x[1], grid_quads(n, n)),
        lines(top, BLUE, 2.5),
        lines(bottom, GREY),
        lines(np.moveaxis(x, 0, 2), INK),
    ]
    plot = scene(traces, title, "simulated", BARE * _extent(shape, within), "low")
    return plot.update_scenes({f"{axis}axis_title_text": axis for axis in "xyz"})


def smartmesh_section(
    shape: Shape,
    title: str = "",
    within: Any = None,
    j: int | None = None,
    target: str = "schematic",
) -> Plot:
    """The columns (0, j) to (n − 1, j) from the side, by default the middle ones.

    The target is cut at their mean y, and carries the label `target`. The axes also take in the
    shapes `within`.
    """
    check.instance("shape", shape, Shape)
    color, n = LABEL_COLORS[check.option("target", target, LABELS)], shape.linkage.n
    if (j := check.count("j", n // 2 if j is None else j, 0)) >= n:
        raise InputError(f"j must be below {n}, not {j}")
    x, extent = BARE * shape.x[:, :, j, ::2], _extent(shape, within)[:, ::2]
    traces = []
    if shape.target:
        low, high = extent.min(axis=0) - [0, 0.05 * np.ptp(extent)], extent.max(axis=0)
        across, up = np.meshgrid(*np.linspace(low, high, 120).T, indexing="ij")
        cut = np.stack([across, np.full_like(up, shape.bottom[:, j, 1].mean()), up], -1)
        # Padded, so that an outline closes where it leaves the picture.
        depth = np.pad(shape.target.distance(cut, shape.share), 1, constant_values=1e9)
        paint: Trace = {"fill": "toself", "fillcolor": color, "opacity": 0.35}
        for at, outline in enumerate(find_contours(depth, 0)):
            path = BARE * (low + (outline - 1) * (high - low) / 119)
            traces.append(
                lines(path, color, 1, name=f"target, {target}", showlegend=not at, **paint)
            )
    traces += [
        lines(x.swapaxes(0, 1), INK, 1),
        lines(x[0], INK, 1.5, name="bottom layer, simulated"),
        lines(x[1], BLUE, 2, name="top layer, simulated"),
    ]
    plot = drawing(traces, title, None if shape.target else "simulated", "xz", BARE * extent)
    return plot.update_layout(xaxis_title_text="x", yaxis_title_text="z")


def _extent(shape: Shape, within: Any) -> Any:
    shapes = [shape, *([within] if isinstance(within, Shape) else within or [])]
    for other in shapes:
        check.instance("each of within", other, Shape)
    return np.vstack([other.x.reshape(-1, 3) for other in shapes])
