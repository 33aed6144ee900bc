"""The traces of a simulated shape with a scan on it: in 3D, projected, and cut through."""

import numpy as np
from plotly.colors import sample_colorscale

from .._values import Floats, Indices, Points
from ..dynamics.results import Shape
from ..surface import Surface
from ..sysid import Comparison
from ._scene import face_normals, patches, solid
from ._style import BLUE, GREY, INK, LABEL_COLORS, Trace, dots, grid_quads, lines
from .shapes import edges, plate

MESH_LINE, HIDDEN = "#6f9cba", "#ec9c58"
TONES = [[0, "#4f88b0"], [0.6, "#aed3ec"], [1, "#f0f8fd"]]  # from shadow to full light
SHADES = sample_colorscale(TONES, np.linspace(0.25, 0.95, 32))
FINE = np.linspace(-0.5, 0.5, 49)  # places on the top's spline


def in_space(comparison: Comparison, below: bool) -> list[Trace]:
    """From above, the whole shape. From `below`, its inside, as if the plate were glass.

    A dot that the top would hide is drawn pale, where it would show through.
    """
    shape, label = comparison.shape, comparison.grid.label
    mesh, surface = shape.model.mesh, Surface(shape.top)
    toward = np.array([0, 0, -1 if below else 1])
    hair = 0.002 * np.ptp(mesh.points, axis=0).max()  # lifts a line clear of its surface
    top = surface(FINE[:, None], FINE)
    rim = np.array([np.rot90(top, turn)[0] for turn in range(4)])
    threads = np.linspace(-0.5, 0.5, len(mesh.top))[1:-1, None]
    net = np.array([surface(threads, FINE), surface(FINE, threads)])
    traces = [
        _shaded(top.reshape(-1, 3), grid_quads(*top.shape[:2])) | {"name": "simulated"},
        lines(net + hair * toward, MESH_LINE, 2),
        lines(rim * [1.004, 1.004, 1] + hair * toward, INK, 4),
    ]
    walls = mesh.faces[~np.isin(mesh.faces, mesh.top).all(axis=1)]
    if len(walls):
        nodes, faces, sharp = patches(mesh.points, walls)
        links = edges(mesh)[~np.isin(edges(mesh), mesh.top).all(axis=1)]
        sharp = np.vstack([sharp, links[mesh.fixed[links].all(axis=1)]])
        traces += [_shaded(shape.x[nodes], faces), *([] if below else plate(mesh))]
        for side in (1, -1) if below else (1,):
            lift = 0.003 * side * shape.x * [1, 1, 0]
            traces.append(lines((shape.x + lift)[links], MESH_LINE, 2))
            traces.append(lines((shape.x + 2 * lift)[sharp], INK, 4))

    placed = comparison.grid.placed
    normals = np.cross(*np.gradient(comparison.predicted, axis=(0, 1)))[placed]
    normals /= np.copysign(np.linalg.norm(normals, axis=1), normals @ toward)[:, None]
    gap = np.vecdot(comparison.residuals[placed], normals)
    hidden = gap < 0
    shown = comparison.measured[placed] + (np.maximum(gap, 2 * hair) - gap)[:, None] * normals
    return [
        *traces,
        dots(shown[~hidden], LABEL_COLORS[label], 1.7, name=label),
        dots(shown[hidden], HIDDEN, 1.7, name=f"{label}, seen through the surface"),
    ]


def from_top(comparison: Comparison) -> list[Trace]:
    """Every dot, and a line through the places where the shape has the outer ones."""
    label = comparison.grid.label
    ring = np.vstack([np.rot90(comparison.predicted, turn)[0] for turn in range(4)])
    return [
        *_projected(comparison.shape, np.array([[1, 0, 0], [0, 1, 0]]), mesh_lines=False),
        dots(comparison.measured[..., :2], LABEL_COLORS[label], 3, name=label),
        lines(ring[:, :2], BLUE, 2, "dot", name="simulated outer dots"),
    ]


def from_side(comparison: Comparison) -> list[Trace]:
    """The near wall, with the cut through the middle drawn over it, since it would hide a sag."""
    shape = comparison.shape
    return [
        *_projected(shape, np.array([[1, 0, 0], [0, 0, 1]])),
        _plate_line(shape),
        lines(_section(shape), BLUE, 2.5, name="simulated, through the middle"),
        _middle_row(comparison, 5),
    ]


def cut(comparison: Comparison) -> list[Trace]:
    """The shape's section through the middle, and the row of dots that lies along it."""
    shape = comparison.shape
    outline = _section(shape)
    return [
        lines(outline, BLUE, 0, fill="toself", fillcolor=SHADES[-4]),
        _plate_line(shape),
        lines(outline, BLUE, 2.5, name="simulated"),
        _middle_row(comparison, 5),
    ]


def _section(shape: Shape) -> Floats:
    """(x, z) up one wall, along the middle of the top's spline, and down the other."""
    mesh, top = shape.model.mesh, Surface(shape.top)(0, FINE)
    x, y, z = (mesh.points - mesh.points.mean(axis=0)).T
    others = np.setdiff1d(np.arange(len(x)), mesh.top)
    walls = others[np.abs(y[others] - y[mesh.top[len(mesh.top) // 2, 0]]) < 1e-9]
    walls = walls[np.argsort(z[walls])]
    left, right = shape.x[walls[x[walls] < 0]], shape.x[walls[x[walls] > 0]]
    return np.vstack([left, top[np.argsort(top[:, 0])], right[::-1]])[:, ::2]


def _middle_row(comparison: Comparison, size: float) -> Trace:
    """The row or column of dots that runs along x nearest the top's middle, and is mostly there."""
    y = comparison.predicted[..., 1]
    across = int(np.ptp(y.mean(axis=0)) > np.ptp(y.mean(axis=1)))
    filled = comparison.grid.placed.sum(axis=1 - across)
    rows = np.flatnonzero(filled >= filled.max() / 2)
    row = comparison.measured.take(rows[np.abs(rows - len(filled) // 2).argmin()], axis=across)
    return dots(row[:, ::2], LABEL_COLORS[comparison.grid.label], size, name=comparison.grid.label)


def _plate_line(shape: Shape) -> Trace:
    half = 1.1 * np.abs(shape.model.mesh.points[:, 0]).max()
    return lines([[-half, 0], [half, 0]], GREY, 4)


def _shaded(points: Points, quads: Indices) -> Trace:
    """A surface lit from the upper left, in shades of blue. Plotly's own shadows are grey."""
    normals = np.zeros_like(points)
    np.add.at(normals, quads, face_normals(points, quads)[:, None])
    normals *= np.sign(np.vecdot(normals, points - [0, 0, points[:, 2].max() / 2]))[:, None]
    light = normals @ [-0.55, -0.5, 0.67] / np.linalg.norm(normals, axis=1).clip(1e-30)
    paint = {"intensity": light, "colorscale": TONES, "cmin": -0.6, "cmax": 1, "showscale": False}
    return solid(points, quads, lighting={"ambient": 1, "diffuse": 0, "specular": 0}, **paint)


def _projected(shape: Shape, screen: Floats, mesh_lines: bool = True) -> list[Trace]:
    """An opaque, shaded view along the normal of `screen`, whose rows point right and up.

    The faces at the back are painted first, then those seen edge on, then the one in front.
    """
    mesh, toward = shape.model.mesh, np.cross(*screen)
    normals = face_normals(shape.x, mesh.faces)
    light = np.array([-0.35, 0.45]) @ screen + 0.82 * toward
    shade = np.rint((len(SHADES) - 1) * (normals @ light).clip(0, 1) ** 1.5).astype(int)
    layer = np.rint(face_normals(mesh.points, mesh.faces) @ toward)
    flat, sharp = shape.x @ screen.T, patches(mesh.points, mesh.faces)[2]
    traces, outlines = [], np.c_[mesh.faces, mesh.faces[:, 0]]
    for depth in (-1, 0, 1):
        facing = (layer == depth) & (normals @ toward > 0)
        for tone in np.unique(shade[facing]):
            cells = flat[outlines[facing & (shade == tone)]]
            border = MESH_LINE if mesh_lines and depth == 1 else SHADES[tone]
            traces.append(lines(cells, border, 0.8, fill="toself", fillcolor=SHADES[tone]))
    front = np.isin(sharp, mesh.faces[layer == 1]).all(axis=1)
    return [*traces, lines(flat[sharp[front]], INK, 2)]
