"""From an image to the centre of each dot of a lattice."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree
from skimage.draw import polygon2mask

from .. import _checks as check
from .._values import Floats
from ..errors import InputError
from ._blobs import Blobs, find_blobs
from ._centres import refine
from ._lattice import arrange, best_lattice, regular_patches
from .frame import checked_image
from .grid import lattice_shape

TRIES = 6  # sizes and polarities, the most promising first
LUMINANCE = np.array([0.3, 0.59, 0.11], dtype=np.float32)


def find_dots(image: Any, shape: tuple[int, int] = (32, 32), region: Any = None) -> Floats:
    """The pixel (u, v) of each dot in a grey or RGB image: (rows, columns, 2), NaN where missing.

    The dots may be light or dark, and 2 to 40 pixels wide. Columns run as nearly to the right as
    `shape` allows, and rows downward. `region` is a polygon of (u, v) corners to search inside,
    for an image that holds a second lattice.

    Raises InputError, saying what was found instead, if no lattice of that shape is there.
    """
    image, shape = checked_image("image", image), lattice_shape(shape)
    gray = image.astype(np.float32)
    gray = gray @ LUMINANCE if gray.ndim == 3 else gray
    inside = None
    if region is not None:
        corners = check.shaped("region", region, (None, 2))
        if len(corners) < 3 or not (inside := polygon2mask(gray.shape, corners[:, ::-1])).any():
            raise InputError(
                "region must be 3 or more (u, v) corners that enclose some of the image"
            )
    count = shape[0] * shape[1]
    widest = max(gray.shape) / max(shape)
    ranked = sorted(
        (
            (_promise(blobs, count), blobs)
            for blobs in find_blobs(gray, inside, 6 * count + 2000, widest)
        ),
        key=lambda pair: -pair[0],
    )
    failures: list[tuple[int, InputError]] = []
    for _, blobs in [pair for pair in ranked[:TRIES] if pair[0] > 0.05 * ranked[0][0]]:
        cells = best_lattice(blobs.xy, shape, blobs.strength)
        try:
            cells = arrange(cells, blobs.xy, shape)
        except InputError as error:
            failures.append(((cells >= 0).sum(), error))
            continue
        rough = np.where(cells[..., None] >= 0, blobs.xy[cells], np.nan)
        # The gaps between dots are a lattice too, of the other polarity and one row less.
        if not any(_between(rough, other) for _, other in ranked[:1] if other.sign != blobs.sign):
            return refine(blobs.sign * gray, rough, blobs.sigma)
    if failures:
        raise failures[0][1]
    raise InputError(f"no {shape[0]} × {shape[1]} lattice: the image has no regular patch of dots")


def _promise(blobs: Blobs, count: int) -> float:
    """The summed strength of the spots that stand in regular patches, of `count` at most."""
    patches = regular_patches(blobs.xy, blobs.strength)
    return float(np.sort(blobs.strength[np.unique(patches)])[-count:].sum())


def _between(centres: Floats, blobs: Blobs) -> bool:
    """Whether stronger spots lie in the middle of this lattice's cells."""
    middles = (centres[1:, 1:] + centres[:-1, :-1]) / 2
    reach = np.linalg.norm(centres[1:, 1:] - middles, axis=2)
    known = np.isfinite(reach)
    return bool(np.mean(KDTree(blobs.xy).query(middles[known])[0] < 0.3 * reach[known]) > 0.5)
