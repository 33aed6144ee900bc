"""Warnings for results that solve the equations, but that no real bladder could take."""

import warnings
from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

from .._kernels import kernel
from .._values import Indices, Points
from ..errors import ModelWarning
from ..mesh import TRIANGLES
from .results import Run, Shape

UNREAL = ". Nothing in the model stops that, so a real bladder would differ"


def warn_if_unphysical(result: Shape | Run) -> None:
    """Look for nodes below the plate at any time, and for a last shape that crosses itself."""
    mesh = result.model.mesh
    x = result.x.reshape(-1, *mesh.points.shape)
    lowest = x[..., 2].min(axis=1)
    below = lowest < -1e-9
    if below.any() and mesh.volume > 0 and mesh.points[:, 2].min() >= 0:
        when = f" from t = {result.t[below.argmax()]:g} s" if isinstance(result, Run) else ""
        trouble = f"nodes are below the plate{when}, by up to {-1e3 * lowest.min():.3g} mm"
        warnings.warn(trouble + UNREAL, ModelWarning, stacklevel=3)
    else:
        warn_if_crossed(x[-1:], mesh.quads, stacklevel=4)


def warn_if_crossed(shapes: Iterable[Points], quads: Indices, stacklevel: int) -> None:
    if any(crosses_itself(x, quads) for x in shapes):
        warnings.warn("the wall has passed through itself" + UNREAL, ModelWarning, stacklevel)


def crosses_itself(x: Points, quads: Indices) -> bool:
    if not len(quads):
        return False
    corners = x[quads]
    centres = corners.mean(axis=1)
    radius = np.sqrt(((corners - centres[:, None]) ** 2).sum(axis=2).max())
    pairs = KDTree(centres).query_pairs(2 * radius, output_type="ndarray")
    return _any_pierced(x.copy(), quads, pairs)


@kernel
def _any_pierced(x: Points, quads: Indices, pairs: Indices) -> bool:
    """Does an edge of one quad go through the other, in any pair that shares no node?"""
    low, high = np.full((len(quads), 3), np.inf), np.full((len(quads), 3), -np.inf)
    for q in range(len(quads)):
        for i in range(12):
            low[q, i % 3] = min(low[q, i % 3], x[quads[q, i // 3], i % 3])
            high[q, i % 3] = max(high[q, i % 3], x[quads[q, i // 3], i % 3])
    for pair in range(len(pairs)):
        one, two, suspect = pairs[pair, 0], pairs[pair, 1], True
        for i in range(3):
            suspect &= low[one, i] <= high[two, i] and low[two, i] <= high[one, i]
        for i in range(16 * suspect):
            suspect &= quads[one, i // 4] != quads[two, i % 4]
        for side in range(2 * suspect):
            face, other = pairs[pair, side], pairs[pair, 1 - side]
            for i, j, k in TRIANGLES[:2]:
                a, b, c = quads[face, i], quads[face, j], quads[face, k]
                for edge in range(4):
                    p, q = quads[other, edge], quads[other, (edge + 1) % 4]
                    if _turn(x, a, b, c, p) * _turn(x, a, b, c, q) < 0:
                        turns = _turn(x, p, q, a, b), _turn(x, p, q, b, c), _turn(x, p, q, c, a)
                        if abs(turns[0] + turns[1] + turns[2]) == 3:
                            return True
    return False


@kernel
def _turn(x: Points, a: int, b: int, c: int, d: int) -> int:
    """The sign of a tetrahedron's volume: 0 if it is flat to within rounding."""
    volume = size = 0.0
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        u, v, w = x[b, i] - x[a, i], x[c, i] - x[a, i], x[d, i] - x[a, i]
        size += u * u + v * v + w * w
        volume += u * (x[c, j] - x[a, j]) * (x[d, k] - x[a, k])
        volume -= u * (x[c, k] - x[a, k]) * (x[d, j] - x[a, j])
    return int(np.sign(volume)) if volume * volume > 1e-20 * size**3 else 0
