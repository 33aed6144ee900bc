"""Signs that a surface is not what its maker meant."""

from collections.abc import Iterator

import numpy as np

from .._values import Indices, Mask, Points
from ._faces import vector_areas


def doubts(points: Points, faces: Indices, boundary: Mask) -> Iterator[str]:
    if (size := np.ptp(points, axis=0).max()) > 5:
        yield f"the mesh is {size:.3g} m across. If it is in millimetres, divide the points by 1000"
    if twice := boundary.sum() - len(np.unique((points[boundary] / size).round(9) + 0, axis=0)):
        yield f"{twice} boundary points lie on others. Merge them, or their seam stays fixed"
    sides = np.roll(points[faces], -1, axis=1) - points[faces]
    sides /= np.linalg.norm(sides, axis=2, keepdims=True).clip(1e-300)
    straight = (sides * np.roll(sides, 1, axis=1)).sum(axis=2).max(axis=1) > np.cos(np.radians(5))
    if count := straight.sum():
        yield f"{count} faces have an angle over 175°, and are too stiff. Remove them, or remesh"


def flaw(points: Points, faces: Indices) -> str:
    """Why these faces are too poor to trust, if they are."""
    sides = np.roll(points[faces], -1, axis=1) - points[faces]
    sides /= np.linalg.norm(sides, axis=2, keepdims=True).clip(1e-300)
    cosines = -(sides * np.roll(sides, 1, axis=1)).sum(axis=2)
    thin = (abs(cosines) > np.cos(np.radians(10))).any(axis=1)
    if thin.mean() >= 0.02 or cosines.min() < np.cos(np.radians(175)):
        return f"{thin.sum():,} of its {len(faces):,} faces are slivers, which can spoil a result"
    sizes = np.linalg.norm(vector_areas(points, faces), axis=1)
    return "its faces are too large to follow a bulge" if sizes.max() > sizes.sum() / 20 else ""
