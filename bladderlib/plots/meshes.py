"""Undeformed meshes, and cloths, in 3D."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Points
from ..errors import InputError
from ..mesh import FAMILIES, Mesh
from ._arrangement import screen_axes
from ._scene import EYES, Eye, direction, face_normals, patches, scene, solid
from ._style import (
    FAMILY_COLORS,
    INK,
    PALE,
    RED,
    SKIN,
    Plot,
    Trace,
    dots,
    evenly,
    grid_quads,
    lines,
)
from .diagrams import node_number
from .shapes import edges, fineness, inset

CLOTH_SHADES = [[0, "#2f5f80"], [0.6, "#8fc0de"], [1, "#e2f1fa"]]
REGION_COLORS = ("#f2d88a", "#a5d6b8", "#e3b5d2", "#bdb5e6", "#cfc2ab")


def mesh(
    mesh: Mesh, title: str = "", families: str | Iterable[str] = FAMILIES, numbers: bool = False
) -> Plot:
    """Draw an undeformed mesh in 3D, with its springs. Its fixed nodes are orange.

    A mesh with no springs shows its edges instead, and each region that `mark` has named has a
    colour. Any node gives its number, from 1, when the pointer is over it.

    Parameters
    ----------
    mesh
        The mesh to draw.
    title
        The panel's title.
    families
        The springs to draw: one or several of "structural", "shear", "bend" and "ridge".
    numbers
        Whether the nodes on the near side carry their numbers, from 1.

    Examples
    --------
    >>> import bladderlib as bl
    >>> figure = bl.plots.mesh(bl.box_mesh(4, 3), families=["structural", "shear"])
    """
    check.instance("mesh", mesh, Mesh)
    x, faces, fine = mesh.points, mesh.faces, fineness(mesh)
    names = [families] if isinstance(families, str) else list(families)
    middle, size = x.mean(axis=0), np.ptp(x, axis=0).max()
    # The faces are drawn a little behind the lines, so that no line is half hidden.
    behind = x + 0.008 * (middle - x) - [0, 0, 0.002 * size] if mesh.top.size else inset(mesh, x)
    if numbers:  # their outline must be exact, and they suit only the first view
        behind = x - 0.004 * size * np.array(EYES["above"])
    traces = _regions(mesh, behind)
    for name in names:
        springs = mesh.springs[mesh.family == check.option("each family", name, FAMILIES)]
        if len(mesh.springs):
            color = FAMILY_COLORS[name]
            traces.append(lines(x[springs], color, 3, name=name, showlegend=not numbers))
    if not len(mesh.springs):
        traces.append(lines(x[edges(mesh)], "#4a6272", 2 * fine))
    for held, color, width in (
        (~mesh.fixed, INK, 3.5 * fine**2),
        (mesh.fixed, RED, max(2, 3.5 * fine)),
    ):
        hover = [f"node {node + 1}" for node in np.flatnonzero(held)]
        traces.append(dots(x[held], color, width, hovertext=hover, hoverinfo="text"))
    if not numbers:
        return scene(traces, title, "schematic")
    hidden = np.setdiff1d(faces, faces[face_normals(x, faces) @ EYES["above"] > 0])
    notes = [node_number(i, x[i], mesh.fixed[i]) for i in range(len(x)) if i not in hidden]
    return scene(traces, title, "schematic", rulers=False, notes=notes, height=330)


def _regions(mesh: Mesh, x: Points) -> list[Trace]:
    """The faces: a box's walls pale, and the marked regions in colours, the smaller on top."""
    nodes, faces = np.arange(len(x)), mesh.faces
    parts, part = [{"color": SKIN}, {"color": PALE}], np.zeros(len(faces), dtype=int)
    look: dict[str, Any] = {"hoverinfo": "skip"}
    if mesh.top.size:
        part[~np.isin(faces, mesh.top).all(axis=1)] = 1
        even = {"ambient": 0.85, "diffuse": 0.2, "facenormalsepsilon": 0}
        look |= {"flatshading": True, "lighting": even}
    else:
        nodes, faces, _ = patches(mesh.points, faces)
    largest_first = sorted(mesh.marks, key=lambda name: -mesh.marks[name].sum())
    for name, color in zip(largest_first, cycle(REGION_COLORS)):
        part[mesh.marks[name]] = len(parts)
        parts.append({"color": color, "name": name})
    return [solid(x[nodes], faces[part == at], **parts[at], **look) for at in np.unique(part)]


def facets(
    points: ArrayLike,
    title: str = "",
    joints: ArrayLike | None = None,
    label: str = "simulated",
    *,
    eye: Eye | None = None,
    within: ArrayLike | None = None,
    rulers: bool = True,
) -> Plot:
    """Draw a cloth in 3D, from a grid of points or from loose triangles.

    Parameters
    ----------
    points
        A grid, (rows, columns, 3), or triangles, (T, 3, 3), in m. A grid needs more than 3 columns,
        to be told from triangles, and of a fine one only some threads are drawn.
    title
        The panel's title.
    joints
        Points to mark, (P, 3) in m.
    label
        Where the points came from: "simulated", "measured", "synthetic" or "schematic".
    eye
        The direction (x, y, z) of the viewer, or "above" (the default) or "low".
    within
        More points for the view to take in, (P, 3) in m, so that panels can share one scale.
    rulers
        Whether to draw the scales. Without them the cloth is drawn larger.

    Examples
    --------
    >>> import numpy as np
    >>> import bladderlib as bl
    >>> x, y = np.meshgrid(np.linspace(-0.1, 0.1, 9), np.linspace(-0.1, 0.1, 9))
    >>> figure = bl.plots.facets(np.dstack([x, y, 4 * x * y]), "a saddle", label="schematic")
    """
    points = check.shaped("points", points, (None, None, 3))
    if min(points.shape[:2]) < 2 and points.shape[1] != 3:
        raise InputError("points: a grid needs at least two rows and two columns")
    eye = direction("above" if eye is None else eye)
    within = None if within is None else check.shaped("within", within, (None, 3))
    # Lines and dots are drawn a little towards the viewer, or the cloth would hide half of each.
    nearer = 0.004 * np.ptp(points, axis=(0, 1)).max() * eye / np.linalg.norm(eye)
    if points.shape[1] == 3:
        faces = np.arange(3 * len(points)).reshape(-1, 3)
        normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]).repeat(3, 0)
        strokes = [lines(points[:, [0, 1, 2, 0]] + nearer, INK, 2.5)]
    else:
        faces, strokes = grid_quads(*points.shape[:2]), []
        normals = np.cross(*np.gradient(points, axis=(0, 1))).reshape(-1, 3)
        for threads in (points, points.swapaxes(0, 1)):
            some = evenly(len(threads), 11)
            strokes.append(lines(threads[some] + nearer, "#3f6d8c", 1.5))
    traces = [solid(points, faces, **_shading(normals, eye)), *strokes]
    if joints is not None:
        traces.append(dots(check.shaped("joints", joints, (None, 3)) + 12 * nearer, RED, 5.5))
    return scene(traces, title, label, within, eye, rulers)


def _shading(normals: Points, eye: Points) -> dict[str, Any]:
    """Light from the viewer's upper left. Plotly's own leaves a cloth's folds faint."""
    lamp = eye / np.linalg.norm(eye) + np.array([-0.5, 0.7]) @ screen_axes(eye)
    facing = np.where(normals @ eye < 0, -1, 1) * (normals @ lamp)
    lit = facing / (np.linalg.norm(normals, axis=1) * np.linalg.norm(lamp)).clip(1e-30)
    scale = {"colorscale": CLOTH_SHADES, "cmin": 0, "cmax": 1, "showscale": False}
    return scale | {"intensity": lit, "lighting": {"ambient": 1, "diffuse": 0, "specular": 0}}
