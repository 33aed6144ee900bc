"""A row and a column for each of a set of points in a plane."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from .._values import Floats, Indices
from ..errors import InputError
from ._smooth import kriging, strays

SEEDS = 8
ALIKE = 2.5  # the greatest ratio between the strengths of neighbouring dots
TOLERANCE = 0.35  # of the pitch: how far a dot may lie from where its neighbours expect it
# How many cells ahead to look, the dots needed within that reach, and the tolerance.
# A bolder stage is tried only when the surer ones find nothing.
STAGES = ((1, 2, TOLERANCE), (1, 3, 0.5), (2, 1, TOLERANCE), (3, 1, TOLERANCE))
BEND = 20.0  # how freely a growing lattice bends: see `kriging`
BLOCK = np.mgrid[-1:2, -1:2].reshape(2, -1).T


def find_lattice(xy: Floats, shape: tuple[int, int]) -> Indices:
    """The number of the point in each cell, or −1, for (P, 2) points with x right and y down.

    The lattice grows outward from a regular patch, each dot being looked for where those around it
    predict. So it follows rotation, perspective, bulge and dents, steps over holes, and passes
    strays by. Columns run as nearly along x as the shape allows, and it is never mirrored.
    """
    return arrange(best_lattice(xy, shape, np.ones(len(xy))), xy, shape)


def best_lattice(xy: Floats, shape: tuple[int, int], strength: Floats) -> Indices:
    """The fullest lattice of any shape whose neighbouring dots are of like `strength`."""
    tree = KDTree(xy)
    best, tried = np.full((0, 0), -1), np.zeros(len(xy), dtype=bool)
    seeds = regular_patches(xy, strength)
    regular = seeds[:, 4]
    for _ in range(SEEDS):
        if not len(seeds := seeds[~tried[seeds[:, 4]]]):
            break
        cells = _grow(xy, np.log(strength), tree, seeds[0], regular, reach=2 * max(shape))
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
    """Choose each dot again, now that it has neighbours on all sides, and drop the strays."""
    at, own = np.argwhere(cells >= 0), cells[cells >= 0]
    near, weights = kriging(at, at, bend=1)
    maps, level = weights @ xy[own[near]], np.log(strength)
    apart, found = KDTree(xy).query(maps[:, 0], k=2)
    free = (found == own[:, None]) | ~np.isin(found, cells)
    free &= np.abs(level[found] - level[own, None]) < np.log(ALIKE) / 2
    own = np.where(free[:, 0], found[:, 0], own)
    doubtful = free.all(axis=1) & (apart[:, 1] < 1.5 * apart[:, 0])  # either could be the dot
    # A spot unlike its neighbours may be partly hidden, or joined to a speckle: allow it ½ px.
    odd = np.abs(level[own] - (weights[:, 0] * level[own[near]]).sum(axis=1))
    pitch = np.linalg.norm(maps[:, 1:], axis=2).max(axis=1)
    limit = np.where(odd > max(5 * np.median(odd), 0.04), 0.5, 0.1 * pitch)
    tight = cells.copy()
    tight[cells >= 0] = np.where(doubtful | strays(at, xy[own], limit, scatters=5), -1, own)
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
    usable = across.any(axis=1)
    basis = np.stack([first, second], axis=1)[usable]
    expected = xy[usable, None] + BLOCK @ basis
    # In perspective the steps differ from side to side, so the corners are placed from the sides.
    seen = xy[tree.query(expected)[1]]
    expected[:, [0, 2, 6, 8]] = seen[:, [1, 1, 7, 7]] + seen[:, [3, 5, 3, 5]] - seen[:, 4:5]
    patches = tree.query(expected)[1]
    misses = np.linalg.norm((xy[patches] - expected) @ np.linalg.inv(basis), axis=2)
    usable = misses.max(axis=1) < TOLERANCE
    usable &= strength[patches].max(axis=1) < ALIKE * strength[patches].min(axis=1)
    return patches[usable][np.argsort(misses[usable].mean(axis=1), kind="stable")]


def _grow(
    xy: Floats, level: Floats, tree: KDTree, seed: Indices, regular: Indices, reach: int
) -> Indices:
    """Add the surest dots first, so that a dent is entered last, and from all sides."""
    cells = np.full((2 * reach + 1,) * 2, -1)
    cells[tuple((reach + BLOCK).T)] = seed
    misses = np.zeros(len(xy))  # in pitches: how far each dot was from where it was expected
    failed = np.full(cells.shape, -1)  # the last stage to find nothing, since a dot was put nearby
    stage = 0
    while stage < len(STAGES):
        leap, needed, tolerance = STAGES[stage]
        known, own, side = cells >= 0, cells[cells >= 0], 2 * leap + 1
        around = np.rint(ndimage.uniform_filter(1.0 * known, side, mode="constant") * side**2)
        at = np.argwhere(~known & (around >= needed) & (failed < stage))
        scatter = np.median(misses[own])  # the more the dots scatter, the less is each believed
        near, weights = kriging(
            np.argwhere(known), at, BEND, np.clip((scatter / 0.07) ** 6, 1, 100)
        )
        maps = weights @ xy[own[near]]  # each cell's place, and a step along each direction
        found, nearest = tree.query(maps[:, 0], k=4)[1], own[near[:, :5]]
        to_cells = np.linalg.inv(maps[:, 1:] + 1e-12 * np.eye(2))
        miss = np.linalg.norm((xy[found] - maps[:, :1]) @ to_cells, axis=2)
        unlike = np.abs(level[found] - np.median(level[nearest], axis=1)[:, None]) > np.log(ALIKE)
        miss[unlike | np.isin(found, own)] = np.inf
        found, miss = found[np.arange(len(at)), miss.argmin(axis=1)], miss.min(axis=1)
        risk = np.where(miss < tolerance, miss + misses[nearest].mean(axis=1), np.inf)
        sure = max(0.1, 1.3 * risk.min(initial=np.inf), 5 * scatter)
        good = np.argsort(risk)[: (risk < sure).sum()]
        good = good[np.unique(found[good], return_index=True)[1]]
        cells[tuple(at[good].T)], misses[found[good]] = found[good], miss[good]
        failed[tuple(at[miss >= tolerance].T)] = stage
        failed[ndimage.maximum_filter((cells >= 0) & ~known, 2 * max(leap, 2) + 1)] = -1
        # A lattice this supple can be threaded through noise, but it then has few regular patches.
        if len(own) > 60 and np.isin(own, regular).mean() < 0.05 and scatter > 0.18:
            break
        stage = 0 if len(good) else stage + 1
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
