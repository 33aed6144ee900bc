"""A row and a column for each of a set of points in a plane."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.spatial import KDTree

from .._values import Floats, Indices
from ..errors import InputError

SEEDS = 8
ALIKE = 2.5  # the greatest ratio between the strengths of neighbouring dots
TOLERANCE = 0.35  # of the pitch: how far a dot may lie from where its neighbours expect it
REACH = 4  # cells: the neighbours that have a say
RIDGE = np.diag([0, 1e-9, 1e-9])  # neighbours all in one line give no pitch across it
BLOCK = np.mgrid[-1:2, -1:2].reshape(2, -1).T


def find_lattice(xy: Floats, shape: tuple[int, int]) -> Indices:
    """The number of the point in each cell, or −1, for (P, 2) points with x right and y down.

    The lattice grows outward from a regular patch, each dot being looked for where those around it
    predict. So it follows rotation, perspective and bulge, steps over holes, and passes strays by.
    Columns run as nearly along x as the shape allows, and the lattice is never mirrored.
    """
    return arrange(best_lattice(xy, shape, np.ones(len(xy))), xy, shape)


def best_lattice(xy: Floats, shape: tuple[int, int], strength: Floats) -> Indices:
    """The fullest lattice of any shape whose neighbouring dots are of like `strength`."""
    tree = KDTree(xy)
    best, tried = np.full((0, 0), -1), np.zeros(len(xy), dtype=bool)
    seeds = regular_patches(xy, strength)
    for _ in range(SEEDS):
        if not len(seeds := seeds[~tried[seeds[:, 4]]]):
            break
        cells = _grow(xy, np.log(strength), tree, seeds[0], reach=2 * max(shape))
        tried[cells[cells >= 0]] = True
        cells = _trim(_unshear(cells))
        if (cells >= 0).sum() > (best >= 0).sum():
            best = cells
        if sorted(best.shape) == sorted(shape) and (best >= 0).mean() > 0.9:
            break
    return best


def arrange(best: Indices, xy: Floats, shape: tuple[int, int]) -> Indices:
    """That lattice, turned to have `shape`."""
    wanted = f"{shape[0]} × {shape[1]}"
    if not best.size:
        raise InputError(f"no {wanted} lattice: none of the {len(xy)} dots lie in a regular patch")
    placed = (best >= 0).sum()
    if sorted(best.shape) != sorted(shape) or placed < best.size / 2:
        raise InputError(
            f"no {wanted} lattice: of {len(xy)} dots, {placed} form one of "
            f"{best.shape[0]} × {best.shape[1]}. Check the shape, and that all of it is in view"
        )
    return _orient(best, xy, shape)


def tighten(cells: Indices, xy: Floats, strength: Floats) -> Indices:
    """Choose each dot again, now that it has neighbours on all sides, and drop the strays.

    A stray lies much further from where they expect it than this lattice's dots usually do.
    """
    around = sliding_window_view(np.pad(cells, 3, constant_values=-1), (7, 7))[cells >= 0]
    around = around.reshape(-1, 49)
    i, j = np.mgrid[-3:4, -3:4].reshape(2, -1)
    design = np.column_stack([np.ones(49), i, j, i * i, i * j, j * j])
    weighted = design.T * ((around >= 0) * np.exp(-(i * i + j * j) / 8) * ((i | j) != 0))[:, None]
    shares = np.linalg.inv(weighted @ design + 1e-6 * np.eye(6))[:, :3] @ weighted
    maps = shares @ (xy[around] - (own := xy[cells[cells >= 0]])[:, None])
    found = KDTree(xy).query(own + maps[:, 0])[1]
    alike = np.abs(np.log(strength[found] / strength[cells[cells >= 0]])) < np.log(ALIKE) / 2
    found = np.where(alike & ~np.isin(found, cells), found, cells[cells >= 0])
    doubt = np.sqrt(1 + (shares[:, 0] ** 2).sum(axis=1))  # greatest at a corner
    miss = np.linalg.norm(xy[found] - own - maps[:, 0], axis=1) / doubt
    pitch = np.linalg.norm(maps[:, 1:], axis=2).max(axis=1)
    tight = cells.copy()
    tight[cells >= 0] = np.where(miss <= np.maximum(5 * np.median(miss), 0.1 * pitch), found, -1)
    return tight


def regular_patches(xy: Floats, strength: Floats) -> Indices:
    """3 × 3 patches as (patches, 9) point numbers, the most regular first."""
    if len(xy) < 9:
        return np.zeros((0, 9), dtype=np.int64)
    tree = KDTree(xy)
    steps = xy[tree.query(xy, k=9)[1][:, 1:]] - xy[:, None]
    first, length = steps[:, 0], np.linalg.norm(steps, axis=2)
    across = np.abs(np.einsum("pki,pi->pk", steps, first)) < 0.6 * length * length[:, :1]
    second = steps[np.arange(len(xy)), across.argmax(axis=1)]
    misses, patches = tree.query(xy[:, None] + BLOCK @ np.stack([first, second], axis=1))
    usable = across.any(axis=1) & (misses.max(axis=1) < TOLERANCE * length[:, 0])
    usable &= strength[patches].max(axis=1) < ALIKE * strength[patches].min(axis=1)
    patches, misses = patches[usable], misses[usable].mean(axis=1) / length[usable, 0]
    return patches[np.argsort(misses, kind="stable")]


def _grow(xy: Floats, level: Floats, tree: KDTree, seed: Indices, reach: int) -> Indices:
    centre = reach + REACH
    cells = np.full((2 * centre + 1,) * 2, -1)
    cells[tuple((centre + BLOCK).T)] = seed
    inside = np.pad(np.ones((2 * reach + 1,) * 2, dtype=bool), REACH)
    windows = sliding_window_view(cells, (2 * REACH + 1,) * 2)
    offsets = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1].reshape(2, -1).T
    design = np.column_stack([np.ones(len(offsets)), offsets])
    closeness = np.exp(-(offsets**2).sum(axis=1) / 4)
    leap, taken = 1, np.isin(np.arange(len(xy)), seed)
    while leap < REACH:
        frontier = ndimage.maximum_filter(cells >= 0, 2 * leap + 1) & (cells < 0) & inside
        i, j = np.nonzero(frontier)
        around = windows[i - REACH, j - REACH].reshape(len(i), len(offsets))
        weighted = design.T * (closeness * (around >= 0))[:, None]
        # An affine map for each cell: its own position, and a step along each direction.
        maps = np.linalg.solve(weighted @ design + RIDGE, weighted @ xy.take(around, axis=0))
        miss, found = tree.query(maps[:, 0])
        pitch = np.linalg.norm(maps[:, 1:], axis=2).min(axis=1, initial=np.inf)
        usual = (weighted[:, 0] * level[around]).sum(axis=1) / weighted[:, 0].sum(axis=1)
        alike = np.abs(level[found] - usual) < np.log(ALIKE)
        good = np.flatnonzero((miss < TOLERANCE * pitch) & alike & ~taken[found])
        good = good[np.argsort(miss[good])]
        good = good[np.unique(found[good], return_index=True)[1]]
        cells[i[good], j[good]], taken[found[good]] = found[good], True
        leap = 1 if len(good) else leap + 1
    return cells


def _unshear(cells: Indices) -> Indices:
    """From a slant, a cell's diagonal can pass for its side. True sides give the tightest box."""
    at = np.argwhere(cells >= 0)
    shears = [[[1, a], [b, 1]] for a, b in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))]
    to = min((at @ shear for shear in shears), key=lambda to: (np.ptp(to, axis=0) + 1).prod())
    tight = np.full(np.ptp(to, axis=0) + 1, -1)
    tight[tuple((to - to.min(axis=0)).T)] = cells[cells >= 0]
    return tight


def _trim(cells: Indices) -> Indices:
    """Drop outer rows and columns that hold only a few strays."""
    while cells.size:
        sides = [np.rot90(cells, turn) for turn in range(4)]
        filled = [(side[0] >= 0).sum() / max((side >= 0).sum(axis=1).max(), 1) for side in sides]
        if min(filled) > 1 / 3:
            break
        cells = sides[np.argmin(filled)][1:]
    return cells


def _orient(cells: Indices, xy: Floats, shape: tuple[int, int]) -> Indices:
    def axes(cells: Indices) -> Floats:
        """The mean steps from column to column, and from row to row."""
        i, j = np.nonzero(cells >= 0)
        return np.linalg.lstsq(np.column_stack([j, i, np.ones(len(i))]), xy[cells[i, j]])[0][:2]

    if np.linalg.det(axes(cells)) < 0:
        cells = cells.T
    turns = [np.rot90(cells, turn) for turn in range(4)]
    return max((c for c in turns if c.shape == shape), key=lambda c: np.trace(axes(c)))
