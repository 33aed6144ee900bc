"""Meshes, shapes and runs in 3D."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Floats, Indices, Points
from ..dynamics.contact.fixtures import Grip
from ..dynamics.materials.springs import Springs
from ..dynamics.results import Run, Shape
from ..errors import InputError
from ..mesh import Mesh, spring_lengths, volume_and_areas
from ._fixtures import cut_through, fixtures
from ._player import playable
from ._scene import face_edges, patches, scene, solid
from ._style import (
    CURVE_COLORS,
    FAMILY_COLORS,
    GREY,
    INK,
    PALE,
    PINK,
    SKIN,
    Plot,
    Trace,
    colored_links,
    colors,
    dots,
    drawing,
    evenly,
    extent_of,
    lines,
    mm,
    text,
)

CROWDED = 500  # faces: with more than this, lines and dots are drawn finer
BY_NODE = ("displacement", "rise")
# Stress is in kPa however large it is, so that any two panels can share a colour bar.
BY_FACE = {
    "stress": "largest true stress (kPa)",
    "stretch": "largest stretch λ₁",
    "thickness": "thickness (mm)",
}
# Light with hardly any shadow, so that a face's colour can be read off the bar.
EVEN = {"ambient": 0.9, "diffuse": 0.15, "facenormalsepsilon": 0, "vertexnormalsepsilon": 0}


def shape(
    shape: Shape, title: str = "", color: str | None = None, within: Points | None = None
) -> Plot:
    """Draw a simulated shape in 3D, on its plate and with its fixtures.

    Parameters
    ----------
    shape
        What `equilibrium` or `Run.at` returned.
    title
        The panel's title.
    color
        None for a plain surface. "displacement" is how far each node has moved, and "rise" how far
        upward. "strain" colours the structural springs, or the edges of a mesh that has none.
        "family" draws every spring. "stress" is each face's largest principal true stress,
        "stretch" its largest stretch, and "thickness" its thickness now.
    within
        More points for the view to take in, (..., 3) in m, so that panels can share one scale.

    Examples
    --------
    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.box_mesh(3, 3), bl.Springs(k=1000, c=50), mass=0.2)
    >>> figure = bl.plots.shape(bl.equilibrium(model, 200), "200 Pa", color="strain")
    """
    check.instance("shape", shape, Shape)
    rest = shape.model.mesh
    extra: dict[str, Any] = {}
    if color is not None:
        check.option("color", color, (*BY_NODE, *BY_FACE, "strain", "family"))
    if color == "strain":
        ends = edges(rest)
        strain = 100 * (spring_lengths(shape.x, ends) / spring_lengths(rest.points, ends) - 1)
        limit = np.percentile(np.abs(strain), 95)  # so that a few springs do not wash out the rest
        extra["coloraxis"] = axis = colors("strain (%)", -limit, limit, diverging=True)
        links = colored_links(shape.x[ends], strain, axis, 9 * fineness(rest))
        traces = [skin(shape, "white")[0], *links]
    elif color == "family":
        if not len(rest.springs):
            raise InputError('color="family" draws springs, and this mesh has none')
        traces = [skin(shape, "#dcebf5")[0], *_springs(shape)]
    else:
        (traces,), extra = _painted([shape], color)
    traces += [*fixtures(shape, within), *plate(rest)]
    return scene(traces, title, "simulated", within, **extra)


def sections(shapes: Mapping[str, Shape], title: str = "") -> Plot:
    """Draw cuts through the middle of some shapes, in x and z, over the first one's undeformed cut.

    A plate or a ball is dashed: in its shape's colour if it moves from one shape to another. A
    gripped region is broad and pink.

    Parameters
    ----------
    shapes
        The shapes, by their names in the legend.
    title
        The panel's title.

    Examples
    --------
    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.box_mesh(3, 3), bl.Springs(k=1000, c=50), mass=0.2)
    >>> figure = bl.plots.sections({f"{p} Pa": bl.equilibrium(model, p) for p in (100, 200)})
    >>> [line.name for line in figure.data]
    ['undeformed', '100 Pa', '200 Pa']
    """
    check.instance("shapes", shapes, Mapping)
    check.count("the number of shapes", len(shapes), 1)
    traces: list[Trace] = []
    for shape in shapes.values():
        check.instance("each shape", shape, Shape)
    every = np.vstack([shape.x for shape in shapes.values()])
    for (name, shape), color in zip(shapes.items(), cycle(CURVE_COLORS)):
        rest = shape.model.mesh
        traces = traces or [lines(_cut(rest, rest.points), GREY, 1.5, "dot", name="undeformed")]
        y = _middle(rest)
        for label, fixture in shape.model.fixtures.items():
            look: dict[str, Any] = {"name": text(label), "legendgroup": label, "legendrank": 1001}
            look["showlegend"] = all(trace.get("legendgroup") != label for trace in traces)
            if isinstance(fixture, Grip):
                if len(held := _cut(rest, shape.x, rest.regions[fixture.region])):
                    traces.append(lines(held, PINK, 8, **look))
            elif len(outline := cut_through(fixture, every, y)):
                others: list[Any] = [s.model.fixtures.get(label) for s in shapes.values()]
                cuts = [cut_through(f, every, y) for f in others if type(f) is type(fixture)]
                if not all(np.array_equal(cut, outline) for cut in cuts):
                    traces.append(lines(outline, color, 1.5, "7px,4px", **look))
                elif look["showlegend"]:  # it is the same in every shape, so it is drawn once
                    traces.append(lines(outline, INK, 1.5, "7px,4px", **look))
        traces.append(lines(_cut(rest, shape.x), color, 2.5, name=text(name)))
    return drawing(traces, title, "simulated", "xz")


def animate(run: Run, title: str = "", frames: int = 36, color: str | None = None) -> Plot:
    """Animate a run in 3D, with a play button and a time slider that need no kernel.

    It opens on the last frame.

    Parameters
    ----------
    run
        What `simulate` returned.
    title
        The panel's title.
    frames
        The most frames to draw, evenly spread.
    color
        None, "displacement", "rise", "stress", "stretch" or "thickness", as for `shape`. One scale
        serves the whole run.

    Examples
    --------
    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.box_mesh(3, 3), bl.Springs(k=1000, c=50), mass=0.2)
    >>> figure = bl.plots.animate(bl.simulate(model, 200, t_end=0.2), color="rise")
    >>> [frame.name for frame in figure.frames]
    ['t = 0 s, 200 Pa', 't = 0.1 s, 200 Pa', 't = 0.2 s, 200 Pa']
    """
    moving, view = film(run, frames, color)
    return playable(view([*moving.values()][-1], title), moving)


def film(
    run: Run, frames: int, color: str | None
) -> tuple[dict[str, list[Trace]], Callable[[list[Trace], str], Plot]]:
    """The traces of some instants, by label, and what makes a panel of any of them and a title."""
    check.instance("run", run, Run)
    if color is not None:
        check.option("color", color, (*BY_NODE, *BY_FACE))
    times = run.t[evenly(len(run.t), check.count("frames", frames, 2))].tolist()
    stills = [run.at(t) for t in times]
    skins, extra = _painted(stills, color)
    held = [fixtures(still, run.x) for still in stills]
    within = extent_of([trace for traces in held for trace in traces], "xyz", run.x) / 1e3

    def view(traces: list[Trace], title: str) -> Plot:
        return scene([*traces, *plate(run.model.mesh)], title, "simulated", within, **extra)

    labels = (f"t = {t:g} s, {pascals(s.commanded)}" for t, s in zip(times, stills, strict=True))
    return {label: [*a, *b] for label, a, b in zip(labels, skins, held, strict=True)}, view


def pascals(pressure: float | Mapping[str, float]) -> str:
    """A pressure in words, or each chamber's."""
    if isinstance(pressure, Mapping):
        return ", ".join(f"{name} {pascals(one)}" for name, one in pressure.items())
    if abs(pressure) > 9999:
        return f"{pressure / 1e3:.4g} kPa"
    return f"{pressure:.4g} Pa" if abs(pressure) > 1e-3 else "0 Pa"


def _painted(
    shapes: Sequence[Shape], color: str | None
) -> tuple[list[list[Trace]], dict[str, Any]]:
    """Each shape's `skin`, and the layout of one colour bar that takes in the undeformed value."""
    if color is None:
        return [skin(shape) for shape in shapes], {}
    model = shapes[0].model
    values = [_values(shape, color) for shape in shapes]
    every = np.array([*values, _values(Shape(model, model.mesh.points, 0), color)]).round(9)
    title = BY_FACE.get(color, f"{color} (mm)")
    axis = colors(title, every.min(), every.max(), diverging=color == "rise")
    if color in BY_FACE:
        axis["cmax"] += 1e-3 * (axis["cmax"] == axis["cmin"])
        axis["colorbar"] |= {"tickformat": ",~f", "nticks": 7}
    skins = [skin(s, v, color in BY_FACE) for s, v in zip(shapes, values, strict=True)]
    return skins, {"coloraxis": axis}


def _values(shape: Shape, color: str) -> Floats:
    if color in BY_NODE:
        moved = mm(shape.x - shape.model.mesh.points)
        return moved[:, 2] if color == "rise" else np.linalg.norm(moved, axis=1)
    if not len(shape.model.mesh.faces):
        raise InputError(f'color="{color}" is of faces, and this mesh has none')
    if color == "stretch":
        return shape.stretches[:, 0]
    if isinstance(shape.model.material, Springs):
        raise InputError(f'color="{color}" needs a Shell: Springs have none. Try color="strain"')
    return mm(shape.thickness) if color == "thickness" else shape.stresses.max(axis=1) / 1e3


def skin(shape: Shape, color: Any = SKIN, by_face: bool = False) -> list[Trace]:
    """The surface, its faces' edges, and in a heavier line those that are sharp.

    `color` is one colour, or a value for each node, or `by_face`.
    """
    rest = shape.model.mesh
    nodes, faces, sharp = patches(rest.points, rest.faces)
    look: dict[str, Any]
    if by_face:  # a quad is drawn as two triangles
        paint, look = color.repeat(faces.shape[1] - 2), {"intensitymode": "cell", "lighting": EVEN}
    else:
        paint, look = color if isinstance(color, str) else color[nodes], {}
    if not rest.top.size:  # an opening's rim is an edge too
        sides, numbers = face_edges(rest.faces)
        sharp = np.vstack([sharp, sides[np.bincount(numbers.ravel()) == 1]])
    return [
        solid(inset(rest, shape.x)[nodes], faces, paint, **look),
        lines(shape.x[edges(rest)], "#4a6272", 2 * fineness(rest)),
        lines(shape.x[sharp], INK, 5),
    ]


def edges(mesh: Mesh) -> Indices:
    """The lines that show a mesh: its structural springs, its faces' edges, or else any springs."""
    if (structural := mesh.family == "structural").any():
        return mesh.springs[structural]
    return face_edges(mesh.faces)[0] if len(mesh.faces) else mesh.springs


def fineness(mesh: Mesh) -> float:
    """A factor for the width of lines and dots, lest they hide a surface of many small faces."""
    return 1.0 if len(mesh.springs) else min(1.0, (CROWDED / len(mesh.faces)) ** 0.5)


def inset(mesh: Mesh, x: Points) -> Points:
    """The nodes, a hair inside the surface, so that lines on it are not half hidden."""
    return x - 0.003 * np.ptp(mesh.points, axis=0).max() * _normals(mesh, x)


def plate(mesh: Mesh) -> list[Trace]:
    """The plate, if the mesh stands on it. Otherwise its fixed nodes."""
    held, z = mesh.points[mesh.fixed], mesh.points[:, 2]
    if not len(held):
        return []
    if np.abs(held[:, 2]).max() > 1e-9 or z.min() < -1e-9 or z.max() < 1e-9:
        return [dots(held, INK, 4 * fineness(mesh) ** 2, name="fixed node")]
    low, high, margin = held.min(axis=0), held.max(axis=0), 0.05 * np.ptp(held, axis=0)
    (x0, y0, _), (x1, y1, _) = low - margin, high + margin
    corners = np.array([[x0, y0, 0], [x1, y0, 0], [x1, y1, 0], [x0, y1, 0]])
    corners[:, 2] = -0.005 * (x1 - x0)  # under a cloth that lies on it
    return [solid(corners, np.array([[0, 1, 2, 3]]), PALE, hoverinfo="skip")]


def _springs(shape: Shape) -> list[Trace]:
    """Each family that has stiffness. Those that skip a node are bowed, so that they show."""
    rest, material, traces = shape.model.mesh, shape.model.material, []
    normals, along = _normals(rest, shape.x), np.linspace(0, 1, 7)[:, None]
    x = 2 * shape.x - inset(rest, shape.x)  # clear of the surface, which a diagonal would dip into
    stiff = material.per_spring(rest)[0] > 0 if isinstance(material, Springs) else True
    for name, color in FAMILY_COLORS.items():
        if not len(springs := rest.springs[(rest.family == name) & stiff]):
            continue
        (a, b), out = x[springs.T][:, :, None], normals[springs].mean(axis=1)[:, None]
        bow = 0.4 * np.cross(b - a, out) + 0.3 * np.linalg.norm(b - a, axis=2)[..., None] * out
        paths = a + along * (b - a) + (name in ("bend", "ridge")) * along * (1 - along) * bow
        traces.append(lines(paths, color, 3 if name == "structural" else 1.5, name=name))
    return [*traces, dots(x, INK, 2.8)]


def _middle(mesh: Mesh) -> float:
    return (mesh.points[:, 1].min() + mesh.points[:, 1].max()) / 2


def _cut(mesh: Mesh, x: Points, region: Any = slice(None)) -> Floats:
    """Where the points of the undeformed mesh's middle plane have gone, as lines of (x, z)."""
    links, numbers = face_edges(mesh.faces) if len(mesh.faces) else (edges(mesh), None)
    y = mesh.points[links, 1] - _middle(mesh) - 1e-9
    if not (crossing := (y[:, 0] < 0) != (y[:, 1] < 0)).any():
        raise InputError("this mesh has no surface across its middle to cut")
    weights = np.abs(y[crossing, ::-1]) / np.abs(y[crossing]).sum(axis=1, keepdims=True)
    before, after = (np.einsum("le,lei->li", weights, p[links[crossing]]) for p in (mesh.points, x))
    if numbers is None:  # with no faces to follow, go round the origin
        return after[np.argsort(np.arctan2(before[:, 0], before[:, 2] + 1e-3))][:, ::2]
    # The plane enters a face by one edge, and leaves it by another.
    numbers = numbers[region]
    pairs = (np.cumsum(crossing) - 1)[numbers[crossing[numbers]]].reshape(-1, 2)
    pieces = [[*after[path], [np.nan] * 3] for path in _paths(pairs, before[:, 0])]
    return np.vstack([np.empty((0, 3)), *pieces])[:-1, ::2]


def _paths(pairs: Indices, x: Floats) -> list[list[int]]:
    """Join pairs of points into paths. Each begins at a loose end if it can, and the leftmost."""
    neighbours, paths = defaultdict(list), []
    for a, b in pairs.tolist():
        neighbours[a].append(b)
        neighbours[b].append(a)
    while left := [point for point in neighbours if neighbours[point]]:
        path = [min(left, key=lambda point: (len(neighbours[point]) % 2 == 0, x[point]))]
        while neighbours[path[-1]]:
            path.append(neighbours[path[-1]].pop())
            neighbours[path[-1]].remove(path[-2])
        paths.append(path)
    return paths


def _normals(mesh: Mesh, x: Points) -> Points:
    areas = volume_and_areas(x.copy(), mesh.faces)[1]
    return areas / np.linalg.norm(areas, axis=1, keepdims=True).clip(1e-30)
