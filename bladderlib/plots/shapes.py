"""Meshes, shapes and runs in 3D."""

from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Indices, Points
from ..dynamics.results import Run, Shape
from ..mesh import FAMILIES, Mesh, volume_and_areas
from ._player import playable
from ._style import (
    FAMILY_COLORS,
    GREY,
    INK,
    PALE,
    RED,
    SKIN,
    Plot,
    Trace,
    colored_links,
    colors,
    dots,
    grid_quads,
    lines,
    mm,
    scene,
    solid,
    words,
)


def mesh(mesh: Mesh, title: str = "", families: Any = FAMILIES, numbers: bool = False) -> Plot:
    """An undeformed mesh, with the springs of some `families`, and its nodes' numbers from 1."""
    check.instance("mesh", mesh, Mesh)
    x = mesh.points
    traces = [solid(x * [0.985, 0.985, 0.985], mesh.quads, "#f3f6f8")] if not numbers else []
    for name in [families] if isinstance(families, str) else families:
        springs = mesh.springs[mesh.family == check.option("each family", name, FAMILIES)]
        color = GREY if numbers else FAMILY_COLORS[name]
        named = {} if numbers else {"name": name}
        traces.append(lines(x[springs], color, 2, **named))
    traces += [dots(x[~mesh.fixed], INK, 2), dots(x[mesh.fixed], RED, 3)]
    if numbers:
        traces.append(words(x, map(str, range(1, len(x) + 1)), 12, textposition="top right"))
    return scene(traces, title, "schematic")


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


def facets(points: Any, title: str = "", joints: Any = None, label: str = "simulated") -> Plot:
    """A cloth given as a grid, (rows, columns, 3), or as loose triangles, (T, 3, 3), in m.

    `joints` are points to mark. A grid needs more than 3 columns, to be told from triangles.
    """
    points = check.shaped("points", points, (None, None, 3))
    if points.shape[1] == 3:
        faces = np.arange(3 * len(points)).reshape(-1, 3)
        traces = [solid(points, faces, flatshading=True), lines(points[:, [0, 1, 2, 0]], INK, 2)]
    else:
        traces = [solid(points, grid_quads(*points.shape[:2]))]
        traces += [lines(threads, INK, 1.5) for threads in (points, points.swapaxes(0, 1))]
    if joints is not None:
        traces.append(dots(check.shaped("joints", joints, (None, 3)), RED, 3.5))
    return scene(traces, title, label)


def skin(shape: Shape, color: Any = SKIN) -> list[Trace]:
    """The surface, and the edges of its quads."""
    rest = shape.model.mesh
    return [solid(_inset(shape), rest.quads, color), lines(shape.x[edges(rest)], INK, 1.5)]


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
