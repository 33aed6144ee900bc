"""Meshes, shapes and runs in 3D."""

from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Indices, Points
from ..dynamics.results import Run, Shape
from ..mesh import Mesh, volume_and_areas
from ._player import playable
from ._style import (
    INK,
    PALE,
    RED,
    SKIN,
    Plot,
    Trace,
    colored_links,
    colors,
    dots,
    lines,
    mm,
    patches,
    scene,
    solid,
)


def shape(shape: Shape, title: str = "", color: str | None = None, within: Any = None) -> Plot:
    """A simulated shape on its plate.

    `color` is None, "displacement" (of the nodes) or "strain" (of the structural springs). The
    axes also take in the points `within`, so that several panels can share one scale.
    """
    check.instance("shape", shape, Shape)
    rest = shape.model.mesh
    extra: dict[str, Any] = {}
    traces = skin(shape)
    if color is not None and check.option("color", color, ("displacement", "strain")) == "strain":
        own = rest.family == "structural"
        strain = 100 * shape.strain[own]
        extra["coloraxis"] = axis = colors("strain (%)", strain.min(), strain.max(), diverging=True)
        traces = [
            solid(_inset(shape), rest.quads, "white"),
            *colored_links(shape.x[rest.springs[own]], strain, axis, 6),
        ]
    elif color is not None:
        moved = mm(np.linalg.norm(shape.x - rest.points, axis=1))
        extra["coloraxis"] = colors("displacement (mm)", 0, moved.max())
        traces = skin(shape, moved)
    return scene([*traces, *plate(rest)], title, "simulated", within, **extra)


def animate(run: Run, title: str = "", frames: int = 36) -> Plot:
    """A run with a play button and a time slider. It needs no kernel once it is drawn."""
    times = frame_times(run, frames)
    plot = shape(run.at(times[0]), title, within=run.x)
    return playable(plot, {moment(run, t): skin(run.at(t)) for t in times})


def skin(shape: Shape, color: Any = SKIN) -> list[Trace]:
    """The surface, the edges of its quads, and in a heavier line the edges of its box."""
    rest = shape.model.mesh
    nodes, faces, sharp = patches(rest.points, rest.quads)
    paint = color if isinstance(color, str) else color[nodes]
    return [
        solid(_inset(shape)[nodes], faces, paint),
        lines(shape.x[edges(rest)], "#4a6272", 2),
        lines(shape.x[sharp], INK, 5),
    ]


def edges(mesh: Mesh) -> Indices:
    return mesh.springs[mesh.family == "structural"]


def plate(mesh: Mesh) -> list[Trace]:
    held = mesh.points[mesh.fixed]
    if not len(held) or held[:, 2].any():
        return [dots(held, RED, 2.5)]
    (x0, y0, _), (x1, y1, _) = 1.1 * held.min(axis=0), 1.1 * held.max(axis=0)
    corners = np.array([[x0, y0, 0], [x1, y0, 0], [x1, y1, 0], [x0, y1, 0]])
    return [solid(corners, np.array([[0, 1, 2, 3]]), PALE, hoverinfo="skip")]


def frame_times(run: Run, frames: int) -> list[float]:
    check.instance("run", run, Run)
    count = min(check.count("frames", frames, 2), len(run.t))
    return run.t[np.linspace(0, len(run.t) - 1, count).round().astype(int)].tolist()


def moment(run: Run, t: float) -> str:
    return f"t = {t:g} s, {run.schedule(t):.4g} Pa"


def _inset(shape: Shape) -> Points:
    """The nodes, a hair inside the surface, so that lines on it are not half hidden."""
    mesh = shape.model.mesh
    areas = volume_and_areas(shape.x.copy(), mesh.quads)[1]
    normals = areas / np.linalg.norm(areas, axis=1, keepdims=True).clip(1e-30)
    return shape.x - 0.004 * np.ptp(mesh.points, axis=0).max() * normals
