"""How faces join up: their neighbours, their openings, and which way is out."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .._values import Indices, Points
from ..errors import InputError

BOUNDARY, BRANCH = -1, -2  # in place of a twin: no other face has that side, or several do
FLAT = 0.02  # a surface counts as flat if its volume is under this times its area to the 3/2


def sides_of(faces: Indices) -> Indices:
    """The two ends of every side, face by face. Side i of a face runs from corner i to i + 1."""
    return np.dstack([faces, np.roll(faces, -1, axis=1)]).reshape(-1, 2)


def twins_of(faces: Indices) -> Indices:
    """For each of `sides_of`, the number of the same side in the neighbouring face."""
    low, high = np.sort(sides_of(faces), axis=1).T
    _, edge, counts = np.unique(low << 32 | high, return_inverse=True, return_counts=True)
    own = np.arange(len(edge))
    other = np.bincount(edge, own).astype(np.int64)[edge] - own
    alone = (counts[edge] == 1) | (low == high)
    return np.select([alone, counts[edge] > 2], [BOUNDARY, BRANCH], other)


def vector_areas(points: Points, faces: Indices) -> Points:
    """Each face's area in m², along its normal."""
    corners = points[faces]
    return np.cross(corners[:, 2] - corners[:, 0], corners[:, -1] - corners[:, 1]) / 2


def openings(faces: Indices) -> list[Indices]:
    """The sides around each opening, (any, 2)."""
    sides = sides_of(faces)[twins_of(faces) < 0]
    loop = pieces_of(faces.max(initial=0) + 1, *sides.T)[sides[:, 0]]
    return [sides[loop == one] for one in np.unique(loop)]


def turned_outward(points: Points, faces: Indices, upward: bool) -> Indices:
    """The faces, anticlockwise seen from outside. Flat pieces face up, and all if `upward`."""
    count, corners = faces.shape
    sizes = np.linalg.norm(vector_areas(points, faces), axis=1)
    if sizes.min() <= 1e-12 * sizes.max():
        raise InputError(f"face {sizes.argmin()} has no area: its corners lie on one line")
    first = np.unique(np.sort(faces, axis=1), axis=0, return_index=True)[1]
    if len(repeated := np.setdiff1d(np.arange(count), first)):
        raise InputError(f"face {repeated[0]} repeats an earlier face")

    # Face f is f as given, and f + count turned over. Join the versions that agree along a side.
    starts, twins = faces.ravel(), twins_of(faces)
    side = np.flatnonzero(twins >= 0)
    one, other = side // corners, twins[side] // corners
    other = other + count * (starts[side] == starts[twins[side]])
    links = np.r_[one, one + count], np.r_[other, (other + count) % (2 * count)]
    given, turned = pieces_of(2 * count, *links).reshape(2, count)
    if (given == turned).any():
        raise InputError("the faces have no inside and outside: the surface is not orientable")
    faces = np.where((given > turned)[:, None], faces[:, ::-1], faces)

    for piece in np.unique(pieces := np.minimum(given, turned)):
        own = faces[pieces == piece]
        x = points - points[own[0, 0]]
        areas, size = vector_areas(x, own), sizes[pieces == piece].sum()
        cones = np.vdot(x[own].mean(axis=1), areas)
        for a, b in (x[sides.T] for sides in openings(own)):
            cones += a.mean(axis=0) @ np.cross(b, a).sum(axis=0) / 2
        volume, plan = cones / 3 / size**1.5, areas[:, 2].sum() / size
        is_sheet = (upward or abs(volume) < FLAT) and abs(plan) > abs(volume) + 1e-6
        if (plan if is_sheet else volume) < -1e-12:
            faces[pieces == piece] = own[:, ::-1]
    return faces


def flipped(faces: Indices, twins: Indices, due: Indices) -> Indices:
    """Triangles with each `due` side swapped for the other diagonal, but none changed twice."""
    sides, tips = sides_of(faces), np.roll(faces, 1, axis=1).ravel()
    low, high = np.sort([tips[due], tips[twins[due]]], axis=0)
    keys, once = np.unique(low << 32 | high, return_index=True)
    due = due[once[~np.isin(keys, np.sort(sides) @ [1 << 32, 1])]]
    pairs, first = np.array([due, twins[due]]) // 3, np.full(len(faces), len(twins))
    np.minimum.at(first, pairs.ravel(), np.tile(due, 2))
    due = due[(first[pairs] == due).all(axis=0)]
    (a, b), c, d, faces = sides[due].T, tips[due], tips[twins[due]], faces.copy()
    faces[due // 3], faces[twins[due] // 3] = np.c_[c, a, d], np.c_[d, b, c]
    return faces


def pieces_of(count: int, one: Indices, other: Indices) -> Indices:
    """A label for each of `count` things, shared by all that the given pairs link."""
    links = coo_array((np.ones(len(one)), (one, other)), shape=(count, count))
    return connected_components(links, directed=False)[1]
