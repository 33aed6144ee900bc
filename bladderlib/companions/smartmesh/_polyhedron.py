"""A closed surface of triangles as a target."""

import math
import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks as check
from ..._files import PathLike, readable
from ..._kernels import kernel
from ..._values import Floats, Indices
from ..._vectors import Vector, cross, dot, minus, plus, put, row
from ...errors import InputError, ModelWarning
from ...mesh._faces import BOUNDARY, BRANCH, pieces_of, sides_of, twins_of
from ._obj import MAX_BYTES, read_obj
from ._targets import DistanceField, Target


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Polyhedron(Target):
    """Any closed surface of triangles, for the mesh to imitate.

    Repeated points are merged. A surface with a hole through it gives a ``ModelWarning``.

    Parameters
    ----------
    points
        The vertices from its origin, (V, 3), in the linkage's lengths.
    triangles
        The vertex numbers of each face, (T, 3), counted from 0. Seen from outside, they must all
        run the same way round. Separate parts must not overlap.
    start, end
        Where its origin is at the start and at the end of the ramp, (3,), in the linkage's lengths.

    Examples
    --------
    >>> from bladderlib.companions import smartmesh as sm
    >>> points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    >>> triangles = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
    >>> corner = sm.Polyhedron(points, triangles, start=(0, 0, -1), end=(0, 0, 0))
    >>> float(corner.distance((0, 0, 3)))
    2.0
    """

    points: Floats
    triangles: Indices

    def __init__(
        self, points: ArrayLike, triangles: ArrayLike, *, start: ArrayLike, end: ArrayLike
    ) -> None:
        super().__init__(start=start, end=end)
        given = check.shaped("points", points, (None, 3))
        corners = check.shaped("triangles", triangles, (None, 3))
        if not np.isin(corners, np.arange(len(given))).all():
            raise InputError(f"triangles must hold point numbers from 0 to {len(given) - 1}")
        # Exporters repeat a vertex along a seam, or for every face.
        x, merged = np.unique(given, axis=0, return_inverse=True)
        faces = merged.reshape(-1)[corners.astype(np.int64)]
        faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
        _check_closed(x, faces)
        _, part = np.unique(pieces_of(len(x), *sides_of(faces).T)[faces[:, 0]], return_inverse=True)
        self._set(points=x, triangles=_outward(x, faces, part))
        if len(np.unique(faces)) - len(faces) // 2 < 2 * (part.max() + 1):  # Euler's V − E + F
            message = "the target has a hole through it, which a mesh can only bridge"
            warnings.warn(message, ModelWarning, stacklevel=2)

    def __repr__(self) -> str:
        return f"Polyhedron({len(self.triangles)} triangles, from {self.start} to {self.end})"

    @classmethod
    def read(cls, path: PathLike, *, start: ArrayLike, end: ArrayLike) -> Self:
        """Read a target from a Wavefront OBJ file.

        Parameters
        ----------
        path
            A closed surface with z up, in the linkage's lengths: at most 20 MB and 200 000
            triangles.
        start, end
            Where its origin is at the start and at the end of the ramp, (3,).

        Returns
        -------
        Polyhedron
            The surface, with its polygons cut into triangles.
        """
        file = readable(path, MAX_BYTES)
        start, end = check.shaped("start", start, (3,)), check.shaped("end", end, (3,))
        parts = read_obj(file)
        with check.located(file):
            return cls(*parts, start=start, end=end)

    @classmethod
    def under(cls, top: ArrayLike, *, start: ArrayLike, end: ArrayLike) -> Self:
        """Make the solid that lies under a grid of points, such as a measured bladder's top.

        Parameters
        ----------
        top
            The grid, (rows, columns, 3), in the linkage's lengths.
        start, end
            Where its origin is at the start and at the end of the ramp, (3,).

        Returns
        -------
        Polyhedron
            The grid, closed by upright walls and a flat base. The base is as far below the lowest
            point as the grid's greatest extent.
        """
        top = check.shaped("top", top, (None, None, 3))
        if min(top.shape[:2]) < 2:
            raise InputError(f"top must have at least 2 rows and columns, not {top.shape[:2]}")
        at = np.arange(top.size // 3).reshape(top.shape[:2])
        rim = np.concatenate([np.rot90(at, side)[0, :-1] for side in range(4)])
        x = top.reshape(-1, 3)
        base = x[rim] * [1, 1, 0] + [0, 0, x[:, 2].min() - np.ptp(x, axis=0).max()]
        foot, hub = at.size + np.arange(len(rim)), np.full(len(rim), at.size + len(rim))
        cells = np.stack([at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]], -1).reshape(-1, 4)
        walls = np.stack([rim, np.roll(rim, -1), np.roll(foot, -1), foot], -1)
        faces = np.vstack([cells, walls])[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)
        faces = np.vstack([faces, np.stack([foot, np.roll(foot, -1), hub], -1)])
        return cls(np.vstack([x, base, base.mean(axis=0)]), faces, start=start, end=end)

    def _distance_field(self, count: int, attracts: bool | None) -> DistanceField:
        x, faces = self.points, self.triangles
        corners = x[faces]
        solid = (corners.reshape(-1, 3), _normals(x, faces), *_tree(corners))
        # Of each point's last search: where it was, its distance, and the nearest triangle.
        last = (np.zeros((count, 3)), np.full(count, -np.inf), np.zeros(count, dtype=np.int64))
        reach = (math.inf if attracts is None else 0.0, bool(attracts))
        return lambda x, place, s, normal: _search(x, place, s, normal, *solid, *last, *reach)


def _check_closed(x: Floats, faces: Indices) -> None:
    sides, twins = sides_of(faces), twins_of(faces)
    faults = {
        "is not closed: only one face has": twins == BOUNDARY,
        "is not a simple closed one: more than two faces share": twins == BRANCH,
        "has faces that point opposite ways at": sides[:, 0] == sides[twins, 0],
    }
    for fault, bad in faults.items():
        for a, b in x[sides[bad][:1]].tolist():
            raise InputError(f"the surface {fault} the edge from {a} to {b}")


def _outward(x: Floats, faces: Indices, part: Indices) -> Indices:
    """The faces, anticlockwise from outside. Only a cavity's `part` may face the other way."""
    if not len(faces):
        raise InputError("the surface encloses no volume")
    volumes = np.bincount(part, np.linalg.det(x[faces] - x[0]))
    largest, tiny = volumes[abs(volumes).argmax()], 1e-12 * np.ptp(x, axis=0).max() ** 3
    if abs(largest) <= tiny:
        raise InputError("the surface encloses no volume")
    if largest < 0:
        faces, volumes = faces[:, ::-1].copy(), -volumes
    low, high = np.full((len(volumes), 3), np.inf), np.full((len(volumes), 3), -np.inf)
    np.minimum.at(low, part, x[faces].min(axis=1))
    np.maximum.at(high, part, x[faces].max(axis=1))
    for at in np.flatnonzero(volumes < -tiny):
        if not ((low <= low[at]) & (high >= high[at]))[volumes > 0].all(axis=1).any():
            raise InputError(
                f"the part from {low[at].tolist()} to {high[at].tolist()} is inside out, "
                "as mirroring may leave it; make every face point outward"
            )
    return faces


def _normals(x: Floats, faces: Indices) -> Floats:
    """(7T, 3): outward at each triangle's 3 corners, its 3 edges and its face.

    Weighted by angle, they tell inside from outside at whichever of these is nearest to a point.
    """
    ahead, behind = (x[np.roll(faces, by, axis=1)] - x[faces] for by in (-1, 1))
    areas = np.cross(ahead, behind)
    sizes = np.linalg.norm(areas, axis=2)
    face = areas[:, :1] / np.maximum(sizes[:, :1, None], 1e-300)
    vertex = np.zeros_like(x)
    np.add.at(vertex, faces, np.arctan2(sizes, np.vecdot(ahead, behind))[..., None] * face)
    across = face[twins_of(faces).reshape(-1, 3) // 3, 0]
    return np.hstack([vertex[faces], face + across, face]).reshape(-1, 3)


def _tree(corners: Floats) -> tuple[Floats, Floats, Indices]:
    """Bounding boxes as a heap: box b holds 2b and 2b + 1, and each leaf has one triangle."""
    leaves = 1 << (len(corners) - 1).bit_length()
    order, centres = np.arange(leaves) * len(corners) // leaves, corners.mean(axis=1)
    for level in range(leaves.bit_length() - 1):
        groups = order.reshape(1 << level, -1)
        longest = np.ptp(centres[groups], axis=1).argmax(axis=1)
        order = np.take_along_axis(groups, centres[groups, longest[:, None]].argsort(), 1).ravel()
    levels = [corners[order].reshape(1 << level, -1, 3) for level in range(leaves.bit_length())]
    low, high = (
        np.vstack([np.zeros(3), *(bound(boxes, axis=1) for boxes in levels)])
        for bound in (np.min, np.max)
    )
    return low, high, order


@kernel
def _offset(p: Vector, corners: Floats, face: int) -> tuple[Vector, int]:
    """From a triangle's nearest point to p, and which of its 7 normals belongs there."""
    first, best, offset, feature = 3 * face, math.inf, p, 6
    a = row(corners, first)
    normal = cross(minus(row(corners, first + 1), a), minus(row(corners, first + 2), a))
    for i in range(3):
        a = row(corners, first + i)
        edge, d = minus(row(corners, first + (i + 1) % 3), a), minus(p, a)
        if dot(cross(edge, d), normal) <= 0:  # beyond this edge
            along = min(max(dot(d, edge) / dot(edge, edge), 0.0), 1.0)
            d = plus(d, -along, edge)
            if dot(d, d) < best:
                best, offset = dot(d, d), d
                feature = i if along == 0 else (i + 1) % 3 if along == 1 else 3 + i
    if feature == 6:
        offset = plus((0.0, 0.0, 0.0), dot(minus(p, a), normal) / dot(normal, normal), normal)
    return offset, feature


@kernel
def _search(
    x: Floats,
    place: Vector,
    s: Floats,
    normal: Floats,
    corners: Floats,
    outward: Floats,
    low: Floats,
    high: Floats,
    order: Indices,
    last_point: Floats,
    last_distance: Floats,
    nearest: Indices,
    reach: float,
    attracts: bool,
) -> None:
    for i in range(len(s)):
        p = minus(row(x, i), place)
        moved = minus(p, row(last_point, i))
        # A distance changes no faster than the point moves.
        if last_distance[i] - math.sqrt(dot(moved, moved)) > max(
            reach, x[i, 2] if attracts else 0.0
        ):
            s[i] = math.inf
            continue
        offset, feature = _offset(p, corners, nearest[i])
        best, box = dot(offset, offset), 1
        while box:
            away = 0.0
            for axis in range(3):
                gap = max(max(low[box, axis] - p[axis], p[axis] - high[box, axis]), 0.0)
                away += gap * gap
            if away < best:
                if box < len(order):
                    box *= 2
                    continue
                d, part = _offset(p, corners, order[box - len(order)])
                if dot(d, d) < best:
                    best, offset, feature, nearest[i] = dot(d, d), d, part, order[box - len(order)]
            while box & 1:  # up from each second child, and then across
                box >>= 1
            box += box > 0
        out = row(outward, 7 * nearest[i] + feature)
        size = s[i] = last_distance[i] = math.copysign(math.sqrt(best), dot(offset, out))
        if best < 1e-18:
            offset, size = out, max(math.sqrt(dot(out, out)), 1e-300)
        put(normal, i, 1 / size, offset)
        put(last_point, i, 1.0, p)
