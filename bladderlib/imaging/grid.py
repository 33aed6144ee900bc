"""Measured dots on their lattice."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from .. import _checks as check
from .._values import Floats, Mask, Points, Value
from ..errors import InputError
from ._lattice import find_lattice
from ._smooth import default_degree, follow_dents, smooth

MAX_POINTS = 100_000
MAX_SIDE = 256
OFF_SURFACE = 4 / 9  # of the pitch: 4 mm on the prototype
MAX_LEAN = 60  # degrees from horizontal, beyond which a face is not a top
LABELS = ("measured", "simulated", "synthetic")


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Grid(Value):
    """The positions of a bladder's dots, in their rows and columns.

    `measure` makes one from a camera's frame, and `to_grid` from points in any order.

    Parameters
    ----------
    points
        (rows, columns, 3) in m, NaN where a dot is missing.
    up
        The direction out of the marked face, which is kept as a unit vector. By default it is
        along z, towards a camera at the origin.
    rejected
        The points that lay off the lattice or off the surface, (R, 3) in m. By default none.
    label
        "measured", "simulated" or "synthetic": what figures call it.
    gravity
        The direction that points down, kept as a unit vector, if the camera had an accelerometer.
    """

    points: Points
    up: Floats
    rejected: Points
    label: str
    gravity: Floats | None

    def __init__(
        self,
        points: ArrayLike,
        up: ArrayLike | None = None,
        rejected: ArrayLike | None = None,
        label: str = "measured",
        gravity: ArrayLike | None = None,
    ) -> None:
        points = check.shaped("points", points, (None, None, 3), holes=True)
        points[np.isnan(points).any(axis=2)] = np.nan
        if not all(np.isfinite(links).any() for links in link_lengths(points)):
            raise InputError("points must hold neighbouring dots in both directions")
        rejected = np.zeros((0, 3)) if rejected is None else rejected
        self._set(
            points=points,
            up=_up(up, points),
            rejected=check.shaped("rejected", rejected, (None, 3)),
            label=check.option("label", label, LABELS),
            gravity=None if gravity is None else direction("gravity", gravity),
        )

    @property
    def placed(self) -> Mask:
        """True where there is a dot and False at a hole, (rows, columns)."""
        return np.isfinite(self.points[..., 0])

    @property
    def spacing(self) -> float:
        """Mean distance between neighbours, in 3D, in m."""
        return float(np.nanmean(np.concatenate(link_lengths(self.points), axis=None)))

    @property
    def heights(self) -> Floats:
        """Distance along `up` above the outer ring's mean, (rows, columns) in m."""
        return (self.points - rim(self).mean(axis=0)) @ self.up

    def __repr__(self) -> str:
        rows, columns = self.placed.shape
        return (
            f"Grid({self.label}, {rows} × {columns}: {self.placed.sum()} dots placed, "
            f"{len(self.rejected)} rejected, {1e3 * self.spacing:.2f} mm apart)"
        )


def to_grid(
    points: ArrayLike, shape: tuple[int, int] = (32, 32), up: ArrayLike | None = None
) -> Grid:
    """Sort unordered points into the rows and columns of a lattice.

    Seen from above, columns run to the right (+x) and rows downward, as in the camera's image.
    A point further than 4/9 of the pitch (the dots' spacing) from its place on a smooth surface is
    rejected, and leaves a hole, unless it is in a dent.

    Parameters
    ----------
    points
        The dots' centres, (P, 3) in m. Rows of NaN, and points at the origin (zero depth), are
        ignored. If `up` is given, a single point at the origin counts as a dot.
    shape
        The lattice's (rows, columns).
    up
        The direction out of the marked face. By default along z, towards a camera at the origin.

    Returns
    -------
    Grid
        The dots in order, and under `rejected` the points that found no place.

    Examples
    --------
    >>> import numpy as np
    >>> import bladderlib as bl
    >>> dots = [(0.009 * i, 0.009 * j, 0.5) for i in range(8) for j in range(8)]
    >>> shuffled = np.random.default_rng(0).permutation(dots)
    >>> bl.imaging.to_grid(shuffled, shape=(8, 8))
    Grid(measured, 8 × 8: 64 dots placed, 0 rejected, 9.00 mm apart)
    """
    points = check.shaped("points", points, (None, 3), holes=True)
    shape = lattice_shape(shape)
    if len(points) > MAX_POINTS:
        raise InputError(
            f"points: {len(points):,} is over the limit of {MAX_POINTS:,}. "
            "Give the dots' centres, not the whole depth cloud"
        )
    points = points[np.isfinite(points).all(axis=1)]
    if up is None or (~points.any(axis=1)).sum() > 1:
        points = points[points.any(axis=1)]
    if not len(points):
        raise InputError("points holds no valid point")
    up = _up(up, points)
    distinct = np.unique(points, axis=0)
    cells = find_lattice(distinct @ upright(up)[:2].T * [1, -1], shape)

    dots = np.where(cells[..., None] >= 0, distinct[cells], np.nan)
    limit = _limit(dots)
    miss, nearest = KDTree(distinct).query(_robust_surface(dots, limit))
    kept = miss < limit
    dots = np.where(kept[..., None], distinct[nearest], np.nan)
    _require_half(kept, limit)
    return Grid(dots, up, np.delete(distinct, nearest[kept], axis=0))


def level(
    grid: Grid, roll: float | None = None, pitch: float | None = None, *, gravity: bool = False
) -> Grid:
    """Remove the rig's tilt from a grid, so that z is up.

    By default the best plane through the outer ring of dots becomes horizontal, which also hides
    any lean of the bladder.

    Parameters
    ----------
    grid
        The dots, usually in the camera's frame.
    roll, pitch
        The tilt to undo instead, in radians: with z along `up`, the face was rolled about x and
        then pitched about y.
    gravity
        If True, z is the true vertical, as the camera's accelerometer gave it (the thesis's
        section 4.7). A bladder that leans still leans.

    Returns
    -------
    Grid
        The same dots, moved rigidly, with the origin in the middle of the outer ring.

    Examples
    --------
    >>> import numpy as np
    >>> import bladderlib as bl
    >>> x, y = 0.009 * np.mgrid[:8, :8]
    >>> tilted = bl.imaging.Grid(np.dstack([x, y, 0.5 + 0.1 * x]))
    >>> [round(float(np.ptp(g.points[..., 2])), 4) for g in (tilted, bl.imaging.level(tilted))]
    [0.0063, 0.0]
    """
    check.instance("grid", grid, Grid)
    gravity = check.option("gravity", gravity, (False, True))
    ring, turn = rim(grid), upright(grid.up)
    if roll is None and pitch is None:
        normal = np.linalg.svd(ring - ring.mean(axis=0), full_matrices=False)[2][2]
        normal *= np.sign(normal @ grid.up)
        vertical = _vertical(grid, normal) if gravity else normal
        tilt = Rotation.align_vectors([turn @ vertical], [[0, 0, 1]])[0]
    elif gravity:
        raise InputError("give either roll and pitch, or gravity=True, but not both")
    else:
        angles = {"roll": roll, "pitch": pitch}
        tilt = Rotation.from_euler(
            "xy", [check.number(n, 0 if a is None else a) for n, a in angles.items()]
        )
    turn = tilt.as_matrix().T @ turn
    points, rejected = ((a - ring.mean(axis=0)) @ turn.T for a in (grid.points, grid.rejected))
    down = None if grid.gravity is None else turn @ grid.gravity
    return Grid(points, (0, 0, 1), rejected, grid.label, down)


def _vertical(grid: Grid, normal: Floats) -> Floats:
    if grid.gravity is None:
        raise InputError(
            "the grid has no direction of gravity. That needs a camera with an accelerometer, such "
            "as a D435i, that kept still. Leave gravity out to level by the outer ring"
        )
    if (lean := np.degrees(np.arccos(np.clip(-grid.gravity @ normal, -1, 1)))) > MAX_LEAN:
        raise InputError(
            f"by its gravity the marked face is {lean:.0f}° from facing up, so its heights are not "
            "vertical. Leave gravity out to level by the outer ring"
        )
    return -grid.gravity


def upright(up: Floats) -> Floats:
    """The rotation that takes `up` to z, and keeps x as it is as far as it can."""
    right = np.eye(3)[0 if abs(up[0]) < 0.9 else 1]
    right = right - (right @ up) * up
    right /= np.linalg.norm(right)
    return np.array([right, np.cross(up, right), up])


def link_lengths(points: Points) -> list[Floats]:
    """Distances from row to row, (rows − 1, columns), and from column to column."""
    return [np.linalg.norm(np.diff(points, axis=axis), axis=2) for axis in (0, 1)]


def lattice_shape(shape: Any) -> tuple[int, int]:
    check.shaped("shape", shape, (2,))
    rows, columns = (check.count("each side of shape", side, 3) for side in shape)
    if max(rows, columns) > MAX_SIDE:
        raise InputError(f"shape {rows} × {columns} is over the limit of {MAX_SIDE} dots a side")
    return rows, columns


def _up(up: ArrayLike | None, points: Points) -> Floats:
    if up is None:
        return np.array([0.0, 0.0, -1.0 if np.nanmedian(points[..., 2]) > 0 else 1.0])
    return direction("up", up)


def direction(name: str, value: ArrayLike) -> Floats:
    """A unit vector. One that is so already keeps every digit, and so survives a saved file."""
    vector = check.shaped(name, value, (3,))
    if not (length := np.linalg.norm(vector)):
        raise InputError(f"{name} must be a direction, not zero")
    return vector if abs(length - 1) < 1e-15 else vector / length


def rim(grid: Grid) -> Points:
    """The outer ring, with its holes filled from the smooth surface so that they do not tip it."""
    fitted = smooth(grid.points, grid.placed, default_degree(grid.placed.shape))
    ring = np.ones_like(grid.placed)
    ring[1:-1, 1:-1] = False
    return np.where(grid.placed[..., None], grid.points, fitted)[ring]


def off_surface(dots: Points) -> Mask:
    """Which dots of a lattice `to_grid` would reject."""
    limit = _limit(dots)
    miss = np.linalg.norm(dots - _robust_surface(dots, limit), axis=2)
    _require_half(miss < limit, limit)
    return miss >= limit


def _limit(dots: Points) -> float:
    return float(OFF_SURFACE * np.nanmedian(np.concatenate(link_lengths(dots), axis=None)))


def _require_half(kept: Mask, limit: float) -> None:
    if kept.sum() < kept.size / 2:
        raise InputError(
            f"only {kept.sum()} of {kept.size} dots lie within {1e3 * limit:.2g} mm of a "
            "smooth surface. The depths are too noisy for this pitch"
        )


def _robust_surface(dots: Points, limit: float) -> Points:
    """A smooth surface through the dots. The worst are dropped first, so they spoil no others."""
    known = np.isfinite(dots[..., 0])
    while True:
        surface = smooth(dots, known, default_degree(known.shape))
        miss = np.where(known, np.linalg.norm(dots - surface, axis=2), 0)
        if miss.max() <= limit:
            return follow_dents(surface, dots, limit / OFF_SURFACE, limit)
        known &= miss <= max(limit, 0.7 * miss.max())
