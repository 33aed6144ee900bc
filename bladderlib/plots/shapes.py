"""Meshes, shapes and runs in 3D."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Indices, Points
from ..dynamics.materials.springs import Springs
from ..dynamics.results import Run, Shape
from ..errors import InputError
from ..mesh import Mesh, volume_and_areas
from ._player import playable
from ._scene import patches, scene, solid
from ._style import (
    CURVE_COLORS,
    FAMILY_COLORS,
    GREY,
    INK,
    PALE,
    SKIN,
    Plot,
    Trace,
    colored_links,
    colors,
    dots,
    drawing,
    evenly,
    lines,
    mm,
    text,
)


def shape(shape: Shape, title: str = "", color: str | None = None, within: Any = None) -> Plot:
    """A simulated shape on its plate.

    Parameters
    ----------
    shape, title
        What to draw, and the panel's title.
    color
        None for a plain surface. "displacement" is how far each node has moved, and "rise" how far
        upward. "strain" colours the structural springs, and "family" draws every spring.
    within
        More points for the view to take in, (..., 3) in m, so that panels can share one scale.
    """
    check.instance("shape", shape, Shape)
    rest = shape.model.mesh
    extra: dict[str, Any] = {}
    if color is not None:
        check.option("color", color, ("displacement", "rise", "strain", "family"))
    if color == "strain":
        own = rest.family == "structural"
        strain = 100 * shape.strain[own]
        limit = np.percentile(np.abs(strain), 95)  # so that a few springs do not wash out the rest
        extra["coloraxis"] = axis = colors("strain (%)", -limit, limit, diverging=True)
        links = colored_links(shape.x[rest.springs[own]], strain, axis, 9)
        traces = [skin(shape, "white")[0], *links]
    elif color == "family":
        traces = [skin(shape, "#dcebf5")[0], *_springs(shape)]
    elif color is not None:
        moved = mm(shape.x - rest.points)
        values = moved[:, 2] if color == "rise" else np.linalg.norm(moved, axis=1)
        span = min(values.min(), 0), max(values.max(), 0)
        extra["coloraxis"] = colors(f"{color} (mm)", *span, diverging=color == "rise")
        traces = skin(shape, values)
    else:
        traces = skin(shape)
    return scene([*traces, *plate(rest)], title, "simulated", within, **extra)


def sections(shapes: Mapping[str, Shape], title: str = "") -> Plot:
    """Cuts through the middle of some `shapes`, by name, over that of the first one undeformed."""
    check.instance("shapes", shapes, Mapping)
    check.count("the number of shapes", len(shapes), 1)
    traces: list[Trace] = []
    for (name, shape), color in zip(shapes.items(), cycle(CURVE_COLORS)):
        check.instance("each shape", shape, Shape)
        rest = shape.model.mesh
        traces = traces or [lines(_cut(rest, rest.points), GREY, 1.5, "dot", name="undeformed")]
        traces.append(lines(_cut(rest, shape.x), color, 2.5, name=text(name)))
    return drawing(traces, title, "simulated", "xz")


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
        return [dots(held, INK, 4, name="fixed node")]
    (x0, y0, _), (x1, y1, _) = 1.1 * held.min(axis=0), 1.1 * held.max(axis=0)
    z = -0.005 * (x1 - x0)  # under a cloth that lies on it
    corners = np.array([[x0, y0, z], [x1, y0, z], [x1, y1, z], [x0, y1, z]])
    return [solid(corners, np.array([[0, 1, 2, 3]]), PALE, hoverinfo="skip")]


def frame_times(run: Run, frames: int) -> list[float]:
    check.instance("run", run, Run)
    return run.t[evenly(len(run.t), check.count("frames", frames, 2))].tolist()


def moment(run: Run, t: float) -> str:
    return f"t = {t:g} s, {run.schedule(t):.4g} Pa"


def _springs(shape: Shape) -> list[Trace]:
    """Each family that has stiffness. Those that skip a node are bowed, so that they show."""
    rest, normals, along = shape.model.mesh, _normals(shape), np.linspace(0, 1, 7)[:, None]
    material, traces = shape.model.material, []
    x = 2 * shape.x - _inset(shape)  # clear of the surface, which a diagonal would dip into
    stiff = material.per_spring(rest)[0] > 0 if isinstance(material, Springs) else True
    for name, color in FAMILY_COLORS.items():
        if not len(springs := rest.springs[(rest.family == name) & stiff]):
            continue
        (a, b), out = x[springs.T][:, :, None], normals[springs].mean(axis=1)[:, None]
        bow = 0.4 * np.cross(b - a, out) + 0.3 * np.linalg.norm(b - a, axis=2)[..., None] * out
        paths = a + along * (b - a) + (name in ("bend", "ridge")) * along * (1 - along) * bow
        traces.append(lines(paths, color, 3 if name == "structural" else 1.5, name=name))
    return [*traces, dots(x, INK, 2.8)]


def _cut(mesh: Mesh, x: Points) -> Points:
    """Where the points of the undeformed mesh's middle plane have gone: (x, z), left to right."""
    links = edges(mesh)
    y = mesh.points[links, 1] - mesh.points[:, 1].mean() - 1e-9
    if not (crossing := y.prod(axis=1) < 0).any():
        raise InputError("this mesh has no surface across its middle to cut")
    weights = np.abs(y[crossing, ::-1]) / np.abs(y[crossing]).sum(axis=1, keepdims=True)
    before, after = (np.einsum("le,lei->li", weights, p[links[crossing]]) for p in (mesh.points, x))
    return after[np.argsort(np.arctan2(before[:, 0], before[:, 2] + 1e-3))][:, ::2]


def _normals(shape: Shape) -> Points:
    areas = volume_and_areas(shape.x.copy(), shape.model.mesh.quads)[1]
    return areas / np.linalg.norm(areas, axis=1, keepdims=True).clip(1e-30)


def _inset(shape: Shape) -> Points:
    """The nodes, a hair inside the surface, so that lines on it are not half hidden."""
    return shape.x - 0.003 * np.ptp(shape.model.mesh.points, axis=0).max() * _normals(shape)
