"""What grids say about the bladder: its surface, its strain, and how well it repeats."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .. import _checks as check
from .._threads import one_thread
from .._values import Floats, Indices, Points
from ..errors import InputError
from ._smooth import default_degree, design, smooth
from .grid import MAX_SIDE, Grid, link_lengths, upright

MOVED = 2  # degrees between repeats' directions of gravity: more than an accelerometer drifts


@dataclass(frozen=True, eq=False, repr=False)
class SurfaceFit:
    """A smooth surface through a grid of dots, as `fit_surface` returns it.

    Each of x, y and z is a polynomial in the dot's row and column.

    Parameters
    ----------
    grid
        The dots that were fitted.
    degree
        The polynomials' degree in the row, and in the column.
    residuals
        Each dot's height above the surface along `grid.up`, (rows, columns) in m, NaN at holes.
    rms
        The root mean square of the residuals, in m.
    r_squared
        The share of the heights' variance that the surface explains: R² = 1 − rms² / variance.
    """

    grid: Grid
    degree: tuple[int, int]
    residuals: Floats
    rms: float
    r_squared: float
    _coefficients: Floats

    def resample(self, n: int) -> Points:
        """Evaluate the surface at evenly spaced places from edge to edge (listing C.9).

        Parameters
        ----------
        n
            How many places lie along each side, from 2 to 1024.

        Returns
        -------
        ndarray
            The points, (n, n, 3) in m, in the grid's frame.
        """
        if check.count("n", n, 2) > 4 * MAX_SIDE:
            raise InputError(f"n = {n} is over the limit of {4 * MAX_SIDE}")
        return design((n, n), self.degree) @ self._coefficients

    def __repr__(self) -> str:
        quality = f"R² = {self.r_squared:.4f}, scatter {1e3 * self.rms:.2f} mm"
        return f"SurfaceFit(degree {self.degree[0]} × {self.degree[1]}, {quality})"


@one_thread()
def fit_surface(grid: Grid, degree: int | None = None) -> SurfaceFit:
    """Fit a smooth polynomial surface to a grid of dots, by least squares.

    The surface is x(u, v) = Σ cᵢⱼ·Pᵢ(u)·Pⱼ(v). The P are Legendre polynomials, u and v are the row
    and the column scaled to run from −1 to 1, and each cᵢⱼ is a vector. Missing dots are left out.

    Parameters
    ----------
    grid
        The dots.
    degree
        The highest power of u and of v: 6 by default, and less on a small grid. It must be less
        than the number of dots along the shorter side, and at most 20.

    Returns
    -------
    SurfaceFit
        The surface, and the dots' scatter about it.

    Examples
    --------
    A dome that is 20 mm high in the middle:

    >>> import numpy as np
    >>> import bladderlib as bl
    >>> x, y = 0.009 * np.mgrid[-4:5, -4:5]
    >>> dome = bl.imaging.Grid(np.dstack([x, y, 0.02 - 5 * (x**2 + y**2)]), up=(0, 0, 1))
    >>> surface = bl.imaging.fit_surface(dome, degree=2)
    >>> round(float(surface.r_squared), 6), round(float(surface.resample(21)[10, 10, 2]), 6)
    (1.0, 0.02)
    """
    check.instance("grid", grid, Grid)
    known = grid.placed
    degrees = default_degree(known.shape)
    if degree is not None:
        if check.count("degree", degree, 1) > (most := min(min(known.shape) - 1, 20)):
            raise InputError(f"degree must be at most {most} for this grid, not {degree}")
        degrees = degree, degree
    basis = design(known.shape, degrees)
    coefficients, _, rank, _ = np.linalg.lstsq(basis[known], grid.points[known])
    if rank < basis.shape[2]:
        raise InputError(f"degree {max(degrees)} is too high for the {known.sum()} dots placed")
    residuals = (grid.points - basis @ coefficients) @ grid.up
    unexplained, variance = np.nanmean(residuals**2), np.nanvar(grid.points @ grid.up)
    r_squared = 1 - unexplained / variance if variance > 1e-24 else 1.0
    return SurfaceFit(grid, degrees, residuals, unexplained**0.5, r_squared, coefficients)


@dataclass(frozen=True, eq=False, repr=False)
class Strain:
    """The strain L/L₀ − 1 of each link between neighbouring dots, as `strain` returns it.

    L is the link's length, and L₀ its length in the reference grid (listing C.8). So 0.1 is 10 %.

    Parameters
    ----------
    grid
        The deformed grid.
    links
        The two dots at the ends of each link, (links, 2). The dots are numbered row by row.
    raw
        Each link's own strain, (links,). It is NaN beside a hole.
    smooth
        Each link's strain after averaging with its neighbours, (links,).
    raw_noise, noise
        The standard deviations that measurement error gives to `raw` and to `smooth`.
    """

    grid: Grid
    links: Indices
    raw: Floats
    smooth: Floats
    raw_noise: float
    noise: float

    def __repr__(self) -> str:
        return (
            f"Strain({len(self.links)} links, smoothed from {np.nanmin(self.smooth):+.1%} to "
            f"{np.nanmax(self.smooth):+.1%}; noise {self.noise:.1%}, "
            f"or {self.raw_noise:.1%} unsmoothed)"
        )


def strain(grid: Grid, reference: Grid, smoothing: float = 3.0) -> Strain:
    """Measure the strain L/L₀ − 1 of the links between neighbouring dots, from two scans.

    To smooth the strain, the links are averaged as vectors before their lengths are taken.
    Averaging the lengths would read depth noise as stretch.

    Parameters
    ----------
    grid
        The deformed dots, whose links have the lengths L.
    reference
        The same dots, in the same rows and columns, in the state that gives L₀.
    smoothing
        The standard deviation of the Gaussian that the links are averaged over, counted in dots.

    Returns
    -------
    Strain
        Each link's strain, raw and smoothed, with the noise of both.

    Examples
    --------
    >>> import numpy as np
    >>> import bladderlib as bl
    >>> x, y = 0.009 * np.mgrid[:8, :8]
    >>> flat = np.dstack([x, y, 0 * x])
    >>> found = bl.imaging.strain(bl.imaging.Grid(1.1 * flat), bl.imaging.Grid(flat))
    >>> round(float(found.smooth.mean()), 3)
    0.1
    """
    _alike([grid, reference])
    width = check.number("smoothing", smoothing, "positive")
    if width > MAX_SIDE:
        raise InputError(f"smoothing must be at most {MAX_SIDE} dots, not {width:g}")
    known = grid.placed & reference.placed
    now, before = (
        np.where(known[..., None], g.points @ upright(g.up).T, np.nan) for g in (grid, reference)
    )
    pairs = zip(link_lengths(now), link_lengths(before), strict=True)
    raw = np.concatenate([a / b - 1 for a, b in pairs], axis=None)
    if np.isnan(raw).all():
        raise InputError("grid and reference have no link in common")
    smoothed = _smooth_strain(now, before, width)

    # What noise alone would show: the scans' own scatter, shuffled, on a surface that kept still.
    scatter = (now - before - smooth(now - before, known, default_degree(known.shape)))[known]
    rng, trials = np.random.default_rng(0), []
    for _ in range(16):
        noisy = before.copy()
        noisy[known] += rng.permutation(scatter)
        trials.append(_smooth_strain(noisy, before, width))

    dots = np.arange(known.size).reshape(known.shape)
    ends = [(dots[:-1], dots[1:]), (dots[:, :-1], dots[:, 1:])]
    links = np.vstack([np.column_stack([a.ravel(), b.ravel()]) for a, b in ends])
    noises = float(np.nanstd(raw - smoothed)), float(np.nanstd(trials))
    return Strain(grid, links, raw, smoothed, *noises)


def _smooth_strain(now: Points, before: Points, width: float) -> Floats:
    def length(points: Points, axis: int) -> Floats:
        links = np.nan_to_num(np.diff(points, axis=axis))
        mean = ndimage.gaussian_filter(links, width, mode="constant", axes=(0, 1))
        return np.linalg.norm(mean, axis=2)

    with np.errstate(invalid="ignore"):  # 0/0 in the middle of a wide hole
        return np.concatenate([length(now, a) / length(before, a) - 1 for a in (0, 1)], axis=None)


@dataclass(frozen=True, eq=False, repr=False)
class Repeatability:
    """The mean and the scatter of repeated scans, as `repeatability` returns them.

    Parameters
    ----------
    mean
        The grid of each dot's mean position.
    std
        Each dot's sample standard deviation in x, y and z, (rows, columns, 3) in m. It is NaN for
        a dot that was seen less than twice.
    repeats
        The number of scans.
    """

    mean: Grid
    std: Points
    repeats: int

    @property
    def deviation(self) -> Floats:
        """Each dot's standard deviation in 3D, (rows, columns) in m."""
        return np.linalg.norm(self.std, axis=2)

    def __repr__(self) -> str:
        typical = 1e3 * np.nanmean(self.deviation**2) ** 0.5
        return f"Repeatability({self.repeats} {self.mean.label} repeats, {typical:.2f} mm RMS)"


def repeatability(grids: Iterable[Grid]) -> Repeatability:
    """Find the mean and the scatter of repeated scans of one shape (Fig. 4.3, listing C.10).

    Parameters
    ----------
    grids
        Two or more scans from one camera position, with the same rows and columns.

    Returns
    -------
    Repeatability
        Each dot's mean position and standard deviation, in m.

    Warns
    -----
    UserWarning
        If the scans' directions of gravity differ by over 2°, which shows that the camera moved.
    """
    check.instance("grids", grids, Iterable)
    grids = list(grids)
    if len(grids) < 2:
        raise InputError(f"grids must hold at least 2 repeats, not {len(grids)}")
    _alike(grids)
    if not np.allclose([grid.up for grid in grids], grids[0].up):
        raise InputError("grids must share one frame, but their `up` directions differ")
    stack = np.ma.masked_invalid([grid.points for grid in grids])
    labels = {grid.label for grid in grids}
    label = labels.pop() if len(labels) == 1 else "synthetic"
    mean = Grid(stack.mean(axis=0).filled(np.nan), grids[0].up, None, label, _gravity(grids))
    return Repeatability(mean, stack.std(axis=0, ddof=1).filled(np.nan), len(grids))


def _gravity(grids: list[Grid]) -> Floats | None:
    """The mean direction of gravity, of the grids that have one."""
    known = np.array([grid.gravity for grid in grids if grid.gravity is not None])
    if not len(known):
        return None
    if (apart := np.degrees(np.arccos(np.clip((known @ known.T).min(), -1, 1)))) > MOVED:
        warnings.warn(
            f"the camera seems to have moved between the repeats: their directions of gravity "
            f"differ by {apart:.1f}°, so their mean has none",
            stacklevel=3,
        )
        return None
    return known.mean(axis=0)


def _alike(grids: list[Grid]) -> None:
    for grid in grids:
        check.instance("each grid", grid, Grid)
    if len(shapes := {grid.placed.shape for grid in grids}) > 1:
        raise InputError(f"the grids must have one shape, not {' and '.join(map(str, shapes))}")
