"""Where the dots of a stencil fall on a top face of any outline, flat or curved.

No flat sheet covers a dome without distortion. The stencil is taken to give way as a net does: its
rows and columns keep their length, and the angle between them changes as little as it can. So the
top is flattened once in that way, and Newton's method finds the place that lands on each dot.
"""

from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.interpolate import NdBSpline, make_interp_spline
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree

from .._threads import one_thread
from .._values import Floats, Points
from ..errors import InputError
from ..mesh import Mesh
from ..mesh._box import even_top
from ..surface import Surface

CELLS = 32  # at least, along each side of the top as it is flattened
SHEAR = 0.03  # how much a radian of shear counts, beside a strain of 1 along a row or a column
STEPS = 40  # at most, in each search
LONGEST_STEP = 0.1  # in (u, v)


def marks_on_top(mesh: Mesh, offsets: Floats) -> Floats:
    """The (u, v) of each mark on `Surface(even_top(mesh, x))`, (..., 2).

    `offsets`, (..., 2), are in m from the middle of the undeformed top, measured along its surface
    in the directions of u and v. A mark that misses the top gets |u| or |v| over 0.5.
    """
    offsets = np.asarray(offsets, dtype=float)
    if isinstance(top := _flat_top(mesh), _Flattened):
        return top.places(offsets.reshape(-1, 2)).reshape(offsets.shape)
    return offsets / top


@lru_cache(8)
@one_thread()
def _flat_top(mesh: Mesh) -> "Floats | _Flattened":
    """The top laid flat, or just its two sides in m if it is a flat rectangle already."""
    if min(mesh.top.shape) < 2:
        raise InputError("the mesh has no top face to put the dots on")
    rest = even_top(mesh, mesh.points)
    edges = np.array([rest[-1, 0] - rest[0, 0], rest[0, -1] - rest[0, 0]])
    sides = np.linalg.norm(edges, axis=1)
    warp = np.abs(rest - rest[0, 0] - (_grid(*rest.shape[:2]) + 0.5) @ edges).max()
    if warp < 1e-9 * sides.min() and abs(edges[0] @ edges[1]) < 1e-9 * sides.prod():
        return sides
    # Every knot is kept, so a flat top's spline is reproduced exactly. The middle is a knot too.
    rows, columns = (2 * (n - 1) * int(np.ceil(CELLS / 2 / (n - 1))) + 1 for n in rest.shape[:2])
    return _Flattened(_flattened(Surface(rest)(*np.moveaxis(_grid(rows, columns), -1, 0))))


class _Flattened:
    """The spline from (u, v) to offsets, through a grid of those, (rows, columns, 2)."""

    def __init__(self, flat: Floats) -> None:
        uv = _grid(*flat.shape[:2])
        by_u = make_interp_spline(uv[:, 0, 0], flat, bc_type="natural")
        by_v = make_interp_spline(uv[0, :, 1], by_u.c.swapaxes(0, 1), bc_type="natural")
        self._spline = NdBSpline((by_u.t, by_v.t), by_v.c.swapaxes(0, 1), 3)
        # Searches start from the cells' centres: at a disc's "corners" the slopes are parallel.
        self._starts = ((uv[1:, 1:] + uv[:-1, :-1]) / 2).reshape(-1, 2)
        self._tree = KDTree(self._spline(self._starts))
        self._tolerance = 1e-13 * np.abs(flat).max()

    def places(self, offsets: Floats) -> Floats:
        """Invert the spline by Newton's method, for (N, 2) offsets."""
        uv, left = self._starts[self._tree.query(offsets)[1]], np.arange(len(offsets))
        for _ in range(STEPS):
            reached, slopes = self._extended(uv[left])
            miss = offsets[left] - reached
            if not (far := np.abs(miss).max(axis=1) > self._tolerance).any():
                return uv
            left, step = left[far], np.linalg.solve(slopes[far], miss[far, :, None])[..., 0]
            longest = LONGEST_STEP * _beyond(uv[left])
            uv[left] += step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / longest, 1)
        # No place on the top reaches these.
        uv[left] *= np.maximum(0.501 / np.abs(uv[left]).max(axis=1, keepdims=True), 1)
        return uv

    def _extended(self, uv: Floats) -> tuple[Floats, Floats]:
        """Offsets and their slopes by (u, v). Past the edge, they grow in proportion to (u, v)."""
        scale = _beyond(uv)
        inside = uv / scale
        offsets = self._spline(inside)
        slopes = np.stack([self._spline(inside, nu=nu) for nu in ((1, 0), (0, 1))], axis=-1)
        if (out := scale[:, 0] > 1).any():
            edge = inside[out]
            growth = 4 * edge * np.eye(2)[np.abs(edge).argmax(axis=1)]  # of the scale
            slopes[out] += (offsets[out, :, None] - slopes[out] @ edge[..., None]) * growth[:, None]
        return scale * offsets, slopes


def _beyond(uv: Floats) -> Floats:
    """How many times further out each place is than the top's edge, or 1 on the top: (N, 1)."""
    return np.maximum(2 * np.abs(uv).max(axis=1, keepdims=True), 1)


def _grid(rows: int, columns: int) -> Floats:
    return np.moveaxis(np.mgrid[-0.5 : 0.5 : 1j * rows, -0.5 : 0.5 : 1j * columns], 0, -1)


def _flattened(points: Points) -> Floats:
    """The offsets (a, b) of a grid of points that strain the net least, by Gauss-Newton."""
    rows, columns = points.shape[:2]
    flat, middle = _first_guess(points).reshape(-1, 2), rows * columns // 2
    (slope_u, mean_u), (slope_v, mean_v) = _in_cells(rows), _in_cells(columns)
    by_uv = sparse.kron(slope_u, mean_v, "csr"), sparse.kron(mean_u, slope_v, "csr")
    tangents = np.stack([by @ points.reshape(-1, 3) for by in by_uv], axis=-1)
    areas = np.linalg.norm(np.cross(tangents[..., 0], tangents[..., 1]), axis=1)
    weights = np.outer([1, 1, 2 * SHEAR], np.sqrt(areas)).ravel()
    # The middle stays at (0, 0). The ends of its line in u keep their b, so the net cannot spin.
    line = len(flat) + np.arange(columns // 2, len(flat), columns)
    free = np.delete(np.arange(flat.size), [middle, *line[[0, rows // 2, -1]]])
    for _ in range(STEPS):
        slopes = np.stack([by @ flat for by in by_uv], axis=-1)
        covered = np.linalg.det(slopes)
        if covered.sum() <= 0.99 * np.abs(covered).sum():  # the net has folded over
            break
        back = np.linalg.pinv(slopes)
        threads = tangents @ back  # where a unit of a and a unit of b lie on the surface
        (aa, ab), (_, bb) = (threads.mT @ threads).transpose(1, 2, 0)[..., None]
        by_a, by_b = (by_uv[0] * back[:, 0, [k]] + by_uv[1] * back[:, 1, [k]] for k in (0, 1))
        relief = [
            [2 * aa * by_a, 2 * ab * by_a],
            [2 * ab * by_b, 2 * bb * by_b],
            [aa * by_b + ab * by_a, ab * by_b + bb * by_a],
        ]
        matrix = (sparse.block_array(relief) * weights[:, None]).tocsc()[:, free]
        strains = weights * np.ravel([aa - 1, bb - 1, ab])
        step = np.zeros(flat.size)
        step[free] = spsolve((matrix.T @ matrix).tocsc(), matrix.T @ strains)
        flat = flat + step.reshape(2, -1).T
        if np.abs(step).max() < 1e-4 * np.abs(flat).max():
            return flat.reshape(rows, columns, 2)
    raise InputError(
        "a lattice of dots cannot lie on this mesh's top: it is too curved, or it folds over. "
        "Check that `top` lists the nodes row by row"
    )


def _first_guess(points: Points) -> Floats:
    """Each point keeps its distance and its bearing from the middle. That is exact if flat."""
    i, j = len(points) // 2, points.shape[1] // 2
    across = np.column_stack([points[-1, j] - points[0, j], points[i, -1] - points[i, 0]])
    axes, signs = np.linalg.qr(across)
    away = points - points[i, j]
    seen = away @ axes * np.sign(signs.diagonal())
    distance, seen_distance = (np.linalg.norm(p, axis=2, keepdims=True) for p in (away, seen))
    return seen * distance / seen_distance.clip(1e-30)


def _in_cells(count: int) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Matrices from a line of values to their slope and their value at each cell's Gauss points."""
    share = np.tile(0.5 + np.array([[-0.5], [0.5]]) / np.sqrt(3), (count - 1, 1))
    first, second = (np.eye(count - 1, count, k).repeat(2, axis=0) for k in (0, 1))
    return sparse.csr_array(second - first), sparse.csr_array(first + share * (second - first))
