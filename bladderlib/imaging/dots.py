"""From an image to the centre of each dot of a lattice."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from heapq import heapify, heappop, heappush
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from skimage.draw import polygon2mask

from .. import _checks as check
from .._threads import one_thread
from .._values import Floats
from ..errors import InputError
from ._blobs import Blobs, find_blobs
from ._centres import outlined, refine
from ._lattice import arrange, best_lattice, regular_patches, tighten
from .frame import checked_image
from .grid import lattice_shape

TRIES = 6  # sizes and polarities, the most promising first
GAPS = 0.03  # the share of a lattice that may lack outlines before the peaks are tried instead
CLOSE = 5  # times sigma: a pitch of 1.8 dots' widths, below which blur can run them together
LUMINANCE = np.array([0.3, 0.59, 0.11], dtype=np.float32)


@one_thread()
def find_dots(
    image: ArrayLike, shape: tuple[int, int] = (32, 32), region: ArrayLike | None = None
) -> Floats:
    """Find the centre of each dot of a lattice in an image, to a fraction of a pixel.

    The dots may be light or dark, 2 to 40 pixels wide, and up to three times as wide in one part
    of the image as in another.

    Parameters
    ----------
    image
        Grey (height, width) or RGB (height, width, 3), of any numeric type.
    shape
        The lattice's (rows, columns). Columns run as nearly to the right as this allows, and rows
        downward.
    region
        The (u, v) corners in pixels of a polygon to search inside, for an image that holds a
        second lattice.

    Returns
    -------
    ndarray
        Each dot's pixel (u, v), as (rows, columns, 2). It is NaN where a dot is missing.

    Raises
    ------
    InputError
        If no lattice of that shape is there. The message says what was found instead.

    Examples
    --------
    Round spots 20 pixels apart, the first of them at (30, 20):

    >>> import numpy as np
    >>> import bladderlib as bl
    >>> from scipy.ndimage import gaussian_filter
    >>> image = np.zeros((140, 180))
    >>> image[20:121:20, 30:151:20] = 5000
    >>> bl.imaging.find_dots(gaussian_filter(image, 2), shape=(6, 7))[0, 0].round(1).tolist()
    [30.0, 20.0]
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
    candidates = list(find_blobs(gray, inside, 6 * count + 2000, widest))
    best, failures, small = None, [], True
    for spots, wide in _attempts(gray, candidates, count):
        wide = wide and wide.within(inside)
        blobs = wide or spots
        best = best or blobs
        if wide:  # if the dots are wide, then small spots are only bits of their edges
            small &= len(blobs.xy) < count / 2
        elif not small:
            continue
        try:
            rough = _on_lattice(blobs, shape)
        except InputError as error:
            failures.append(error)
            rough = np.full((*shape, 2), np.nan)
        if wide:
            rough = _fuller(gray, rough, wide, spots)
        # The gaps between dots are a lattice too, of the other polarity and one row less.
        if np.isfinite(rough).any() and (blobs.sign == best.sign or not _between(rough, best)):
            return rough if wide else refine(blobs.sign * gray, rough, blobs.sigma)
    if failures:
        raise failures[0]
    raise InputError(f"no {shape[0]} × {shape[1]} lattice: the image has no regular patch of dots")


def _on_lattice(blobs: Blobs, shape: tuple[int, int]) -> Floats:
    cells = arrange(best_lattice(blobs.xy, shape, blobs.strength), blobs.xy, shape)
    cells = tighten(cells, blobs.xy, blobs.strength)
    return np.where(cells[..., None] >= 0, blobs.xy[cells], np.nan)


def _fuller(gray: Floats, centres: Floats, wide: Blobs, spots: Blobs) -> Floats:
    """The `centres` from outlines, or those from brightness if they are many more, and agree.

    Dots that are blurred into each other have no outlines of their own, but still have peaks.
    """
    pitch = np.median(KDTree(spots.xy).query(wide.xy, k=3)[0][:, 2]) if len(wide.xy) else np.inf
    if (missing := np.isnan(centres).mean()) > GAPS and pitch < CLOSE * wide.sigma:
        with suppress(InputError):
            peaks = refine(spots.sign * gray, _on_lattice(spots, centres.shape[:2]), spots.sigma)
            apart = KDTree(wide.xy).query(peaks[np.isfinite(peaks[..., 0])])[0]
            apart = apart[apart < 2 * spots.sigma]  # where there is an outline to compare with
            agree = len(apart) > peaks[..., 0].size / 4 and np.quantile(apart, 0.95) < 0.5
            if agree and np.isnan(peaks).mean() < missing - GAPS:
                return peaks
    return centres


def _attempts(
    gray: Floats, candidates: list[Blobs], count: int
) -> Iterator[tuple[Blobs, Blobs | None]]:
    """Sets of spots that may be the dots, each with their outlines' centres if they are wide."""

    def total(blobs: Blobs) -> float:
        return float(blobs.strength[:count].sum())

    for attempt, blobs in enumerate(islice(_by_promise(candidates, count), TRIES)):
        wide = outlined(gray, blobs, count)
        if not wide and attempt == 0:
            # Where dots nearly touch, the gaps between them make the more regular spots.
            rival = max((b for b in candidates if b.sign != blobs.sign), key=total)
            if total(rival) > total(blobs) / 3 and (crowded := outlined(gray, rival, count)):
                yield rival, crowded
        yield blobs, wide


def _by_promise(candidates: Iterable[Blobs], count: int) -> Iterator[Blobs]:
    """In order of the summed strength of the spots, `count` at most, that stand in regular patches.

    That is slow to find, so it is found only for those whose strongest spots could beat the rest.
    """
    heap = [(-b.strength[:count].sum(), False, at, b) for at, b in enumerate(candidates)]
    heapify(heap)
    least = 0.0
    while heap and -heap[0][0] > least:
        score, exact, at, blobs = heappop(heap)
        if exact:
            least = least or -0.05 * score
            yield blobs
        else:
            blobs = blobs.prominent()
            regular = np.unique(regular_patches(blobs.xy, blobs.strength))
            heappush(heap, (-blobs.strength[regular[:count]].sum(), True, at, blobs))


def _between(centres: Floats, blobs: Blobs) -> bool:
    """Whether stronger spots lie in the middle of this lattice's cells."""
    middles = (centres[1:, 1:] + centres[:-1, :-1]) / 2
    reach = np.linalg.norm(centres[1:, 1:] - middles, axis=2)
    known = np.isfinite(reach)
    return bool(np.mean(KDTree(blobs.xy).query(middles[known])[0] < 0.3 * reach[known]) > 0.5)
