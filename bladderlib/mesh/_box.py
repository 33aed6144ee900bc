"""The thesis's box, and the sheet and the ball that are meshed like it, with their springs."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Floats, Indices, Points
from ..errors import InputError
from ._mesh import Mesh, check_size

PROTOTYPE = (0.3, 0.3, 0.127)


def box_mesh(
    n: int = 10, m: int = 10, size: ArrayLike = PROTOTYPE, *, grading: float = 0.0
) -> Mesh:
    """The bladder: an n × n top on four walls m nodes high, with the bottom ring fixed.

    Nodes are in the thesis's order (Fig. 2.3): the top row by row from (−x, +y), then the walls a
    column at a time, downwards, from the corner (−x, −y) towards +y.

    Parameters
    ----------
    n, m
        How many nodes lie along each side of the top, and down each wall: at least 3.
    size
        Its width, depth and height (x, y, z) in m. The default is the thesis's prototype.
    grading
        From 0 to 1: how much the nodes crowd towards the rim, the corners and the foot, where the
        wall bends most. Along a side from −1 to 1, the node that would be at s moves to
        s + grading·(sin(πs/2) − s). Try 0.9. A graded box is for a Shell, and has no springs:
        equal springs at unequal spacings would be a different cloth from place to place.

    Returns
    -------
    Mesh
        Quads and springs, centred on the z axis, with the regions "top", "walls" and "rim".

    Examples
    --------
    >>> import bladderlib as bl
    >>> bl.box_mesh(5, 3, grading=0.9).points[:5, 0].round(3).tolist()
    [-0.15, -0.103, 0.0, 0.103, 0.15]
    """
    n, m = check.count("n", n, 3), check.count("m", m, 3)
    check_size(n * n + 4 * (n - 1) * (m - 1))
    if not 0 <= (grading := check.number("grading", grading)) <= 1:
        raise InputError(f"grading must be from 0 (evenly spaced) to 1, not {grading:g}")
    points, top = _top_face(n, size, grading)
    faces = box_faces(n, m)
    ring = np.hstack([wall[:, :-1] for wall in faces[1:]])
    below = np.repeat(points[ring[0]], m - 1, axis=0)
    below[:, 2] *= np.tile(_spaced(1, 0, m, grading)[1:], ring.shape[1])

    ridge = []
    for side, wall in enumerate(faces[1:]):
        beside_rim = np.rot90(top, side)[::-1, 1]
        next_wall = faces[1 + (side + 1) % 4]
        ridge += [(beside_rim[1:-1], wall[1, 1:-1]), (wall[1:-1, -2], next_wall[1:-1, 1])]
    box = _assemble(np.vstack([points, below]), faces, ring[-1], ridge)
    return _without_springs(box) if grading else box


def sheet_mesh(n: int = 10, size: ArrayLike = PROTOTYPE) -> Mesh:
    """The box's top alone, with its four edges fixed: the thesis's earlier model (Fig. 4.1).

    It encloses the air between itself and the plate, as if on rigid walls.

    Parameters
    ----------
    n
        How many nodes lie along each side: at least 3.
    size
        Its width, its depth, and its height above the plate: (x, y, z) in m.

    Returns
    -------
    Mesh
        A flat sheet of n × n nodes, with quads and springs.

    Examples
    --------
    >>> import bladderlib as bl
    >>> round(bl.sheet_mesh(5, size=(0.2, 0.2, 0.1)).volume, 6)  # m³
    0.004
    """
    n = check.count("n", n, 3)
    check_size(n * n)
    points, top = _top_face(n, size)
    return _assemble(points, [top], np.setdiff1d(top, top[1:-1, 1:-1]), [])


def sphere_mesh(n: int = 9, radius: float = 0.1) -> Mesh:
    """A ball resting on the plate: a cube with n × n nodes on each side, blown round.

    Only the lowest node is fixed. Under gravity the ball would topple, so use ``gravity=0``.

    Parameters
    ----------
    n
        How many nodes lie along each edge of the cube: at least 3. It must be odd, so that there is
        a node at the bottom.
    radius
        In m. The centre is at (0, 0, radius).

    Returns
    -------
    Mesh
        A closed surface of 6·(n − 1)² quads, with springs.
    """
    n, radius = check.count("n", n, 3), check.number("radius", radius, "positive")
    if n % 2 == 0:
        raise InputError(f"n must be odd, not {n}")
    check_size(6 * (n - 1) ** 2 + 2)
    box, faces = box_mesh(n, n, (2, 2, 2)), box_faces(n, n)
    under = box.points[box.top] * [1, 1, 0]
    bottom = np.full((n, n), -1)
    bottom[1:-1, 1:-1] = len(box.points) + np.arange((n - 2) ** 2).reshape(n - 2, n - 2)
    ring = np.flatnonzero(box.fixed)
    gaps = np.abs(under[bottom < 0][:, None] - box.points[ring]).sum(axis=2)
    bottom[bottom < 0] = ring[gaps.argmin(axis=1)]
    cube = np.tan(np.pi / 4 * (np.vstack([box.points, *under[1:-1, 1:-1]]) - [0, 0, 1]))
    points = radius * (cube / np.linalg.norm(cube, axis=1, keepdims=True) + [0, 0, 1])
    return _assemble(points, [*faces, bottom], bottom[n // 2, n // 2, None], [])


def box_faces(n: int, m: int) -> list[Indices]:
    """Node numbers of the top (n, n), and of the walls (m, n) at −x, +y, +x and −y."""
    top = np.arange(n * n).reshape(n, n)
    rim = np.concatenate([np.rot90(top, side)[:0:-1, 0] for side in range(4)])
    ring = np.vstack([rim, n * n + np.arange(len(rim) * (m - 1)).reshape(-1, m - 1).T])
    walls = [ring.take(np.arange(n) + side * (n - 1), axis=1, mode="wrap") for side in range(4)]
    return [top, *walls]


def box_of(mesh: Mesh, reshaped: bool = False) -> tuple[int, int]:
    """The n and m of a mesh that `box_mesh` made. If `reshaped`, it may be graded or moved."""
    n = len(mesh.top)
    m = (len(mesh.points) - n * n) // (4 * max(n - 1, 1)) + 1
    size = np.ptp(mesh.points, axis=0)
    if min(n, m) >= 3 and size.all():
        box = box_mesh(n, m, size)
        box = _without_springs(box) if reshaped and not len(mesh.springs) else box
        if box == replace(mesh, points=box.points if reshaped else mesh.points, marks={}):
            return n, m
    raise InputError("mesh must be a box, as box_mesh makes it with no grading")


def even_top(mesh: Mesh, nodal: Floats) -> Floats:
    """Values at the nodes, (N, ...), on a grid that is evenly spaced over the undeformed top.

    A `Surface` through that grid has its (u, v) in proportion to distance, on a graded box too.
    """
    rest, values = mesh.points[mesh.top], nodal[mesh.top]
    edges = rest[:, 0] - rest[0, 0], rest[0] - rest[0, 0]
    if np.allclose(rest, rest[0, 0] + edges[0][:, None] + edges[1]):  # its rows are all alike
        for axis, edge in enumerate(edges):
            along = np.append(0, np.linalg.norm(np.diff(edge, axis=0), axis=1).cumsum())
            if not np.allclose(along, np.linspace(0, along[-1], len(along))):
                from scipy.interpolate import CubicSpline

                even = np.linspace(0, along[-1], 3 * len(along) - 2)
                values = CubicSpline(along, values, axis)(even)
    return values


def _without_springs(mesh: Mesh) -> Mesh:
    return replace(mesh, springs=(), family="structural")  # type: ignore[arg-type]


def _spaced(first: float, last: float, count: int, grading: float) -> Floats:
    s = np.linspace(-1, 1, count)
    shift = grading * (np.sin(np.pi / 2 * s) - s)
    return np.linspace(first, last, count) + shift * (last - first) / 2


def _top_face(n: int, size: ArrayLike, grading: float = 0.0) -> tuple[Points, Indices]:
    width, depth, height = check.shaped("size", size, (3,), "positive")
    x, y = np.meshgrid(
        _spaced(-0.5, 0.5, n, grading) * width, _spaced(0.5, -0.5, n, grading) * depth
    )
    points = np.column_stack([x.ravel(), y.ravel(), np.full(n * n, height)])
    return points, np.arange(n * n).reshape(n, n)


def _assemble(
    points: Points, faces: list[Indices], fixed: Indices, ridge: list[tuple[Indices, Indices]]
) -> Mesh:
    both_ways = faces + [face.T for face in faces]
    ends = {
        "structural": [(face[:-1], face[1:]) for face in both_ways],
        "shear": [(f[:-1, :-1], f[1:, 1:]) for face in faces for f in (face, face[::-1])],
        "bend": [(face[:-2], face[2:]) for face in both_ways],
        "ridge": ridge,
    }
    springs, family = [], []
    for name, pairs in ends.items():
        if pairs:
            joined = np.vstack([np.column_stack([a.ravel(), b.ravel()]) for a, b in pairs])
            springs.append(np.unique(np.sort(joined, axis=1), axis=0))
            family += [name] * len(springs[-1])
    # The walls run clockwise seen from above, so seen from outside they are mirrored.
    outward = [faces[0], *(wall[:, ::-1] for wall in faces[1:])]
    quads = [np.stack([f[:-1, :-1], f[1:, :-1], f[1:, 1:], f[:-1, 1:]], axis=-1) for f in outward]
    flat = np.vstack([face.reshape(-1, 4) for face in quads])
    return Mesh(points, np.vstack(springs), fixed, family, flat, faces[0])
