"""Nodes, spring families and the volume that they enclose."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _checks as check
from .._kernels import kernel
from .._values import Floats, Indices, Mask, Points, Value
from ..errors import InputError

__all__ = ["FAMILIES", "Mesh", "box_mesh", "sheet_mesh", "sphere_mesh"]

FAMILIES = ("structural", "shear", "bend", "ridge")
MAX_NODES = 25_000
PROTOTYPE = (0.3, 0.3, 0.127)

# A bent quad is the mean of its two triangulations, so each of these four counts half.
TRIANGLES = ((0, 1, 2), (0, 2, 3), (0, 1, 3), (1, 2, 3))


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Mesh(Value):
    """Nodes at rest, the springs between them and the surface that air pushes on.

    points   (N, 3) positions in m; the plate is z = 0
    springs  (S, 2) node numbers, from 0: the spring map of Eq. 2.13
    fixed    (N,) True or 1 where a node is held; may be given as node numbers
    family   (S,) each spring's family name, or one name for all
    quads    (Q, 4) node numbers, anticlockwise seen from outside
    top      (rows, columns) node numbers of the face that a camera sees
    """

    points: Points
    springs: Indices
    fixed: Mask
    family: NDArray[np.str_]
    quads: Indices
    top: Indices

    def __init__(
        self,
        points: Any,
        springs: Any,
        fixed: Any,
        family: Any = "structural",
        quads: Any = (),
        top: Any = (),
    ) -> None:
        points = check.shaped("points", points, (None, 3))
        count = len(points)
        _check_size(count)
        springs = _nodes("springs", springs, (None, 2), count)
        names = np.array(family, dtype=str)
        if names.shape not in ((), (len(springs),)):
            raise InputError(f"family must be one name, or one for each of {len(springs)} springs")
        for name in np.unique(names).tolist():
            check.option("family", name, FAMILIES)
        held = _held(fixed, count)
        if held.shape != (count,) or held.all():
            raise InputError(f"fixed must mark some of the {count} nodes, and leave one free")
        self._set(
            points=points,
            springs=springs,
            fixed=held,
            family=np.broadcast_to(names, len(springs)).copy(),
            quads=_nodes("quads", quads, (None, 4), count),
            top=_nodes("top", top, (None, None), count),
        )
        if self.top.size > 2 and self.top.max() <= 1:
            raise InputError("top must hold node numbers, row by row, not a mask of 0s and 1s")
        if not len(springs):
            raise InputError("springs must hold at least one pair of nodes")
        if not self.lengths.all():
            raise InputError(f"springs: both ends of spring {self.lengths.argmin()} coincide")

    @cached_property
    def lengths(self) -> Floats:
        """Rest length of each spring, (S,) in m."""
        lengths = spring_lengths(self.points, self.springs)
        lengths.flags.writeable = False
        return lengths

    @cached_property
    def volume(self) -> float:
        """Undeformed volume V₀ in m³."""
        return self._volume_at(self.points)

    @property
    def faces(self) -> Indices:
        return self.quads

    def _volume_at(self, x: Points) -> float:
        return enclosed_volume(x.copy(), self.quads)

    def __repr__(self) -> str:
        size = " × ".join(f"{side:g}" for side in np.ptp(self.points, axis=0))
        counts = {name: int((self.family == name).sum()) for name in FAMILIES}
        springs = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
        return f"Mesh({size} m; {len(self.points)} nodes, {self.fixed.sum()} fixed; {springs})"


def box_mesh(n: int = 10, m: int = 10, size: Any = PROTOTYPE) -> Mesh:
    """The bladder: an n × n top on four walls m nodes high, with the bottom ring fixed.

    `size` is (x, y, z) in m. Nodes are in the thesis's order (Fig. 2.3): the top row by row from
    (−x, +y), then the walls a column at a time, downwards, from the corner (−x, −y) towards +y.
    """
    n, m = check.count("n", n, 3), check.count("m", m, 3)
    _check_size(n * n + 4 * (n - 1) * (m - 1))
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
    _check_size(n * n)
    points, top = _top_face(n, size)
    return _assemble(points, [top], np.setdiff1d(top, top[1:-1, 1:-1]), [])


def sphere_mesh(n: int = 9, radius: float = 0.1) -> Mesh:
    """A ball resting on the plate: a cube of n × n faces, blown round. Only one node is fixed.

    That node is the lowest, so n must be odd. Under gravity the ball would topple.
    """
    n, radius = check.count("n", n, 3), check.number("radius", radius, "positive")
    if n % 2 == 0:
        raise InputError(f"n must be odd, not {n}")
    _check_size(6 * (n - 1) ** 2 + 2)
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
        if box == (replace(mesh, points=box.points) if reshaped else mesh):
            return n, m
    raise InputError("mesh must be a box, as box_mesh makes it")


def spring_lengths(x: Points, springs: Indices) -> Floats:
    """(..., S) lengths in m, for (..., N, 3) positions."""
    return np.linalg.norm(x[..., springs[:, 1], :] - x[..., springs[:, 0], :], axis=-1)


def enclosed_volume(x: Points, quads: Indices) -> float:
    """Volume between the surface and the plate, in m³."""
    return volume_and_areas(x, quads)[0]


@kernel
def volume_and_areas(x: Points, quads: Indices) -> tuple[float, Points]:
    """The volume V = ∫ z n_z dA in m³, and the outward area carried by each node, (N, 3) in m².

    Away from the surface's boundary the areas are ∂V/∂x, so a pressure p does exactly p·dV of
    work through them.
    """
    volume = 0.0
    areas = np.zeros(x.shape)
    for q in range(len(quads)):
        for first, second, third in TRIANGLES:
            a, b, c = quads[q, first], quads[q, second], quads[q, third]
            ux, uy, uz = x[b, 0] - x[a, 0], x[b, 1] - x[a, 1], x[b, 2] - x[a, 2]
            wx, wy, wz = x[c, 0] - x[a, 0], x[c, 1] - x[a, 1], x[c, 2] - x[a, 2]
            nx, ny, nz = uy * wz - uz * wy, uz * wx - ux * wz, ux * wy - uy * wx
            volume += (x[a, 2] + x[b, 2] + x[c, 2]) * nz
            for node in (a, b, c):
                areas[node, 0] += nx
                areas[node, 1] += ny
                areas[node, 2] += nz
    return volume / 12, areas / 12


def _check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise InputError(f"a mesh of {nodes:,} nodes is too large: the limit is {MAX_NODES:,}")


def _nodes(name: str, value: Any, shape: tuple[int | None, ...], count: int) -> Indices:
    if not check.array(name, value).size:
        return np.zeros([side or 0 for side in shape], dtype=np.int64)
    nodes = check.shaped(name, value, shape)
    if (nodes % 1).any() or nodes.min() < 0 or nodes.max() >= count:
        raise InputError(f"{name} must hold node numbers from 0 to {count - 1}")
    return nodes.astype(np.int64)


def _held(fixed: Any, count: int) -> Mask:
    """`fixed` as a mask. More than a few 0s and 1s are no likely list of node numbers."""
    if (given := np.array(fixed)).dtype == bool:
        return given
    nodes = _nodes("fixed", fixed, (None,), count)
    if (nodes <= 1).all():
        if len(nodes) == count > 2:
            return nodes == 1
        if len(nodes) == count or len(nodes) > 4:
            raise InputError(
                f"fixed has {len(nodes)} values, all 0 or 1, so it could be a mask or node "
                f"numbers. Give True or False for each of the {count} nodes, or name each fixed "
                "node once, and leave one free"
            )
    return np.isin(np.arange(count), nodes)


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
