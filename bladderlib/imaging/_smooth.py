"""Smooth surfaces through the dots of a lattice, and the dots that do not lie on them."""

import numpy as np
from numpy.polynomial.legendre import legvander2d
from scipy import ndimage
from scipy.spatial import KDTree

from .._threads import one_thread
from .._values import Floats, Indices, Mask, Points

NEIGHBOURS = 20  # the dots that have a say in where another is expected
ALONE = 15  # a stray is over this many times further out of place than its neighbours
LONGEST = 2.0  # pitches: the longest link on the wall of a dent, a slope of 60°
TAPER = 0.15  # the dots round a dent sink by at least this share of those at its edge


def default_degree(shape: tuple[int, ...]) -> tuple[int, int]:
    """6 × 6, or less where a side has too few dots to hold it down."""
    rows, columns = (min(6, max(2, side // 2)) for side in shape[:2])
    return rows, columns


def design(shape: tuple[int, ...], degree: tuple[int, int]) -> Floats:
    """Each basis polynomial at each cell, (rows, columns, terms)."""
    u, v = np.meshgrid(*(np.linspace(-1, 1, side) for side in shape[:2]), indexing="ij")
    return legvander2d(u, v, degree)


@one_thread()
def smooth(values: Floats, known: Mask, degree: tuple[int, int]) -> Floats:
    """The least-squares polynomial through the known cells, at every cell."""
    basis = design(known.shape, degree)
    return basis @ np.linalg.lstsq(basis[known], values[known])[0]


def kriging(
    known: Indices, wanted: Indices, bend: float, noise: float = 1
) -> tuple[Indices, Floats]:
    """How to predict each of the `wanted` cells, (W, 2), from the nearest other `known` ones.

    Gives their numbers in `known`, (W, N), the nearest first, and their weights, (W, 3, N): for
    the value, and for its step per row and per column. The model is a cubic whose higher terms are
    small, plus bumps a cell or two wide of variance `bend`, plus scatter of variance `noise`.
    """
    count = min(NEIGHBOURS + 1, len(known))
    # The nudge breaks ties alike everywhere, so that most cells share a few patterns of neighbours.
    near = (
        KDTree(known).query(wanted + np.array([1e-3, 1e-5]), count)[1].reshape(len(wanted), count)
    )
    at = (known[near] - wanted[:, None]).astype(float)
    keys = np.array([pattern.tobytes() for pattern in at])
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    at = at[first]
    products, squares = at @ at.mT, (at**2).sum(axis=2)
    covariance = 1e6 + products * (1e6 + products * (2 + 0.01 * products))
    if bend:
        covariance += bend * np.exp((2 * products - squares[:, None] - squares[..., None]) / 4)
    covariance += (
        np.eye(count) * np.where(squares > 0, noise, 1e12)[:, None]
    )  # no say in its own cell
    target = np.dstack([1e6 + bend * np.exp(-squares / 4), 1e6 * at])
    return near, np.linalg.solve(covariance, target).mT[same]


def strays(cells: Indices, points: Floats, limit: Floats | float, scatters: float = 0) -> Mask:
    """Which `points`, in their `cells`, are out of place while their neighbours are not.

    That is, further from where the neighbours expect them than both `limit` and `scatters` times
    the median of that distance. A dent moves the neighbours too, so its dots are no strays.
    """
    near, maps = kriging(cells, cells, bend=0)
    weights, beside = maps[:, 0], near[:, 1:9]
    doubt = np.sqrt(1 + (weights**2).sum(axis=1))  # greatest at a corner
    # The weight of each dot in the prediction of each one beside it.
    pull = (weights[beside] * (near[beside] == near[:, :1, None])).sum(axis=2, keepdims=True)
    stray = np.zeros(len(cells), dtype=bool)
    while True:
        error = points - np.einsum("pn,pni->pi", weights, points[near])
        miss = np.linalg.norm(error, axis=1) / doubt
        usual = np.median(miss)
        # How far out of place its neighbours would still be, were it where they expect it.
        others = np.linalg.norm(error[beside] + pull * error[:, None], axis=2) / doubt[beside]
        dent = np.sort(others, axis=1)[:, -2] - 2 * usual
        out = ~stray & (miss > np.maximum(limit, np.maximum(scatters * usual, ALONE * dent)))
        out &= miss >= (miss * out)[near].max(axis=1)  # the worst first: it misleads the rest
        if not out.any():
            return stray
        points, stray = points - error * out[:, None], stray | out


def follow_dents(surface: Points, dots: Points, pitch: float, limit: float) -> Points:
    """A smooth `surface`, moved to the dots over `limit` from it that lie in a dent or on a bump.

    A wrong depth differs from a dent: it is a spike, or a patch with a cliff round it.
    """
    residuals = np.nan_to_num(dots - surface)
    off = np.linalg.norm(residuals, axis=2) >= limit
    on = np.isfinite(dots[..., 0]) & ~off
    # Dots and the links between them, as alternate pixels of an image.
    links = np.zeros(2 * np.array(on.shape) - 1, dtype=bool)
    links[::2, ::2] = True
    for axis, between in enumerate((links[1::2, ::2], links[::2, 1::2])):
        between[:] = np.linalg.norm(np.diff(dots, axis=axis), axis=2) < LONGEST * pitch
    pieces = ndimage.label(links)[0][::2, ::2]
    joined = np.isin(pieces, pieces[on])
    dented = joined & off
    if dented.any():
        dented[joined] &= ~strays(np.argwhere(joined), dots[joined], limit)
    patches, count = ndimage.label(dented)
    for patch in (patches == number + 1 for number in range(count)):
        if (around := ndimage.binary_dilation(patch) & on).any():
            edge = residuals[patch & ndimage.binary_dilation(around)].mean(axis=0)
            dented[patch] = residuals[around].mean(axis=0) @ edge > TAPER * edge @ edge
    return np.where(dented[..., None], dots, surface)
