"""Warnings for results that solve the equations, but that no real bladder could take."""

import warnings
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from .._kernels import kernel
from .._values import Floats, Indices, Points
from ..errors import ModelWarning
from .results import Run, Shape

UNREAL = ". Nothing in the model stops that, so a real bladder would differ"


def warn_if_unphysical(result: Shape | Run) -> None:
    """Look in every frame for nodes below the plate, and for a wall that crosses itself."""
    mesh, t = result.model.mesh, result.t if isinstance(result, Run) else None
    x = result.x.reshape(-1, *mesh.points.shape)
    lowest = x[..., 2].min(axis=1)
    below, troubles = lowest < -1e-9, _crossing(x, mesh.faces, t)
    if below.any() and mesh.volume > 0 and mesh.points[:, 2].min() >= 0:
        when = "" if t is None else f" from t = {t[below.argmax()]:g} s"
        troubles.insert(
            0, f"nodes are below the plate{when}, by up to {-1e3 * lowest.min():.3g} mm"
        )
    if troubles:
        warnings.warn(", and ".join(troubles) + UNREAL, ModelWarning, stacklevel=3)


def warn_if_crossed(
    shapes: Iterable[Points], faces: Indices, stacklevel: int, t: Floats | None = None
) -> None:
    """With times `t` the shapes are the frames of a run, and the warning says when."""
    for trouble in _crossing(shapes, faces, t):
        warnings.warn(trouble + UNREAL, ModelWarning, stacklevel)


def _crossing(shapes: Iterable[Points], faces: Indices, t: Floats | None) -> list[str]:
    crossed = [_crosses(x, faces) for x in shapes] if len(faces) else []
    if not len(frames := np.flatnonzero(crossed)):
        return []
    when = ""
    if t is not None:
        first, last = t[frames[[0, -1]]]
        span = f"from t = {first:g} to {last:g} s" if last > first else f"at t = {first:g} s"
        when = f" in {len(frames)} of {len(t)} frames, {span}"
    return ["the wall has passed through itself" + when]


@lru_cache(maxsize=8)
def _last_search(faces: bytes, nodes: int) -> list[tuple[Points, float, Indices]]:
    """A place for one mesh's last shape searched, the margin, and the pairs found."""
    return [(np.zeros((nodes, 3)), -1.0, np.zeros((0, 2), dtype=np.int64))]


def _crosses(x: Points, faces: Indices) -> bool:
    """Finding the pairs of faces that are near each other is the slow part. They are found with a
    margin, and serve until a node has moved that far (a Verlet list), in later calls too.
    """
    kept = _last_search(faces.tobytes(), len(x))
    searched, margin, pairs = kept[0]
    if np.abs(x - searched).max() > margin:
        corners = x[faces.T]
        low, high = corners.min(axis=0), corners.max(axis=0)
        margin = (widest := (high - low).max()) / 8
        pairs = KDTree(low).query_pairs(widest + 2 * margin, p=np.inf, output_type="ndarray")
        for one, two in (0, 1), (1, 0):
            pairs = pairs[(low[pairs[:, one]] <= high[pairs[:, two]] + 2 * margin).all(axis=1)]
        ones, twos = faces.T[:, pairs[:, 0]], faces.T[:, pairs[:, 1]]
        pairs = pairs[(ones[:, None] != twos).all(axis=(0, 1))]  # neighbours touch anyway
        kept[0] = x.copy(), margin, pairs
    return len(pairs) > 0 and _any_pierced(x.copy(), faces, pairs)


@kernel
def _any_pierced(x: Points, faces: Indices, pairs: Indices) -> bool:
    """Does a side of one face go through the other, in any pair?"""
    corners = faces.shape[1]
    for at in range(2 * len(pairs)):
        face, other = pairs[at // 2, at % 2], pairs[at // 2, 1 - at % 2]
        for second in range(1, corners - 1):
            a, b, c = faces[face, 0], faces[face, second], faces[face, second + 1]
            for side in range(corners):
                p, q = faces[other, side - 1], faces[other, side]
                if _turn(x, a, b, c, p) * _turn(x, a, b, c, q) < 0:
                    turns = _turn(x, p, q, a, b) + _turn(x, p, q, b, c) + _turn(x, p, q, c, a)
                    if turns * turns == 9:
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
    return (1 if volume > 0 else -1) if volume * volume > 1e-20 * size * size * size else 0
