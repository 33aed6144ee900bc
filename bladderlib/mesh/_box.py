"""The thesis's box, and the sheet and the ball that are meshed like it, with their springs."""

from dataclasses import replace
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Indices, Points
from ..errors import InputError
from ._mesh import Mesh, check_size

PROTOTYPE = (0.3, 0.3, 0.127)


def box_mesh(n: int = 10, m: int = 10, size: Any = PROTOTYPE) -> Mesh:
    """The bladder: an n × n top on four walls m nodes high, with the bottom ring fixed.

    `size` is (x, y, z) in m. Nodes are in the thesis's order (Fig. 2.3): the top row by row from
    (−x, +y), then the walls a column at a time, downwards, from the corner (−x, −y) towards +y.
    """
    n, m = check.count("n", n, 3), check.count("m", m, 3)
    check_size(n * n + 4 * (n - 1) * (m - 1))
    points, top = _top_face(n, size)
    faces = box_faces(n, m)
    ring = np.hstack([wall[:, :-1] for wall in faces[1:]])
    below = np.repeat(points[ring[0]], m - 1, axis=0)
    below[:, 2] *= np.tile(np.linspace(1, 0, m)[1:], ring.shape[1])

    ridge = []
    for side, wall in enumerate(faces[1:]):
        beside_rim = np.rot90(top, side)[::-1, 1]
        next_wall = faces[1 + (side + 1) % 4]
        ridge += [(beside_rim[1:-1], wall[1, 1:-1]), (wall[1:-1, -2], next_wall[1:-1, 1])]
    return _assemble(np.vstack([points, below]), faces, ring[-1], ridge)


def sheet_mesh(n: int = 10, size: Any = PROTOTYPE) -> Mesh:
    """The box's top alone, with its four edges fixed: the thesis's earlier model (Fig. 4.1).

    It encloses the air between itself and the plate, as if on rigid walls.
    """
    n = check.count("n", n, 3)
    check_size(n * n)
    points, top = _top_face(n, size)
    return _assemble(points, [top], np.setdiff1d(top, top[1:-1, 1:-1]), [])


def sphere_mesh(n: int = 9, radius: float = 0.1) -> Mesh:
    """A ball resting on the plate: a cube of n × n faces, blown round. Only one node is fixed.

    That node is the lowest, so n must be odd. Under gravity the ball would topple.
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
    """The n and m of a mesh that `box_mesh` made. If `reshaped`, its nodes may have been moved."""
    n = len(mesh.top)
    m = (len(mesh.points) - n * n) // (4 * max(n - 1, 1)) + 1
    size = np.ptp(mesh.points, axis=0)
    if min(n, m) >= 3 and size.all():
        box = box_mesh(n, m, size)
        if box == replace(mesh, points=box.points if reshaped else mesh.points, marks={}):
            return n, m
    raise InputError("mesh must be a box, as box_mesh makes it")


def _top_face(n: int, size: Any) -> tuple[Points, Indices]:
    width, depth, height = check.shaped("size", size, (3,), "positive")
    x, y = np.meshgrid(np.linspace(-0.5, 0.5, n) * width, np.linspace(0.5, -0.5, n) * depth)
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
