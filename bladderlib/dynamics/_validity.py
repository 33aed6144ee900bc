"""Warnings for results that solve the equations, but that no real bladder could take."""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np
from scipy.spatial import KDTree

from .._kernels import kernel
from .._values import Floats, Indices, Points
from ..errors import ModelWarning
from ..mesh import TRIANGLES
from .results import Run, Shape

UNREAL = ". Nothing in the model stops that, so a real bladder would differ"


def warn_if_unphysical(result: Shape | Run) -> None:
    """Look in every frame for nodes below the plate, and for a wall that crosses itself."""
    mesh, t = result.model.mesh, result.t if isinstance(result, Run) else None
    x = result.x.reshape(-1, *mesh.points.shape)
    lowest = x[..., 2].min(axis=1)
    below, troubles = lowest < -1e-9, _crossing(x, mesh.quads, t)
    if below.any() and mesh.volume > 0 and mesh.points[:, 2].min() >= 0:
        when = "" if t is None else f" from t = {t[below.argmax()]:g} s"
        troubles.insert(
            0, f"nodes are below the plate{when}, by up to {-1e3 * lowest.min():.3g} mm"
        )
    if troubles:
        warnings.warn(", and ".join(troubles) + UNREAL, ModelWarning, stacklevel=3)


def warn_if_crossed(
    shapes: Iterable[Points], quads: Indices, stacklevel: int, t: Floats | None = None
) -> None:
    """With times `t` the shapes are the frames of a run, and the warning says when."""
    for trouble in _crossing(shapes, quads, t):
        warnings.warn(trouble + UNREAL, ModelWarning, stacklevel)


def _crossing(shapes: Iterable[Points], quads: Indices, t: Floats | None) -> list[str]:
    if not len(quads) or not len(frames := np.flatnonzero(list(_crossed(shapes, quads)))):
        return []
    when = ""
    if t is not None:
        first, last = t[frames[[0, -1]]]
        span = f"from t = {first:g} to {last:g} s" if last > first else f"at t = {first:g} s"
        when = f" in {len(frames)} of {len(t)} frames, {span}"
    return ["the wall has passed through itself" + when]


def _crossed(shapes: Iterable[Points], quads: Indices) -> Iterator[bool]:
    """Whether each shape crosses itself.

    Finding the pairs of quads that are near each other is the slow part. They are found with a
    margin, and serve until a node has moved that far (a Verlet list).
    """
    searched, margin = None, 0.0
    for x in shapes:
        if searched is None or np.sqrt(3) * np.abs(x - searched).max() > margin:
            corners = x[quads]
            centres = corners.mean(axis=1)
            radius = np.sqrt(((corners - centres[:, None]) ** 2).sum(axis=2).max())
            searched, margin = x, radius / 4
            pairs = KDTree(centres).query_pairs(2 * (radius + margin), output_type="ndarray")
        yield _any_pierced(x.copy(), quads, pairs)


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
