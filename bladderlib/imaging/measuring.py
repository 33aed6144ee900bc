"""From a frame to a checked grid of points."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Floats, Indices
from ..errors import InputError
from .dots import find_dots
from .frame import Frame
from .grid import Grid, link_lengths, off_surface

SAMPLES = np.mgrid[-4:5, -4:5].reshape(2, -1).T
SAMPLES = SAMPLES[(SAMPLES**2).sum(axis=1) <= 20]
FEWEST = 6  # valid pixels around a dot


def measure(
    frame: Frame, shape: tuple[int, int] = (32, 32), region: ArrayLike | None = None
) -> Grid:
    """Find the dots in a frame's colour image, and place each in 3D by the depth around it.

    A dot that is not seen, or has no depth near it, is NaN. So is one that lies off the smooth
    surface through the rest, unless it is in a dent; it goes to the grid's `rejected`.

    Parameters
    ----------
    frame
        A frame that has a colour image.
    shape
        The lattice's (rows, columns).
    region
        The (u, v) corners in pixels of a polygon to search inside, as in `find_dots`.

    Returns
    -------
    Grid
        The dots in m, in the camera's frame: x right, y down and z forward. It keeps the frame's
        `label`, and its `gravity` for `level`.

    Examples
    --------
    Render a flat patch of dots half a metre away, and measure it:

    >>> import numpy as np
    >>> import bladderlib as bl
    >>> y, x = 0.009 * np.mgrid[-4:4, -4:4]
    >>> scene = bl.imaging.Scene(bl.imaging.Grid(np.dstack([x, y, 0 * x + 0.5])))
    >>> frame = scene.render(bl.imaging.Intrinsics(160, 120, fx=600, fy=600, cx=80, cy=60))
    >>> grid = bl.imaging.measure(frame, shape=(8, 8))
    >>> int(grid.placed.sum()), round(grid.spacing, 3)
    (64, 0.009)
    """
    check.instance("frame", frame, Frame)
    if frame.color is None:
        raise InputError("the frame has no colour image to find dots in, only depth")
    centres = find_dots(frame.color, shape, region)
    depth = _depth_at(frame.depth, centres)
    if (count := np.isfinite(depth).sum()) < depth.size / 2:
        raise InputError(
            f"the dots were found, but only {count} of {depth.size} have a depth. "
            "Is the camera too close, or its projector off?"
        )
    points = frame.intrinsics.deproject(centres, depth)
    off = off_surface(points)
    placed = np.where(off[..., None], np.nan, points)
    return Grid(placed, (0, 0, -1), points[off], frame.label, frame.gravity)


def _depth_at(image: Floats, centres: Floats) -> Floats:
    """Each dot's depth from the pixels near it, looking up to half the pitch away if need be."""
    half = min(np.nanmedian(links) for links in link_lengths(centres)) / 2
    depth = np.full(centres.shape[:2], np.nan)
    stride = 1
    while stride == 1 or 4 * stride <= half:
        lacking = np.isnan(depth) & np.isfinite(centres[..., 0])
        near = SAMPLES[np.linalg.norm(SAMPLES, axis=1) <= max(half, 2)]
        depth[lacking] = _plane_fit(image, centres[lacking], stride * near)
        stride += 1
    return depth


def _plane_fit(image: Floats, centres: Floats, offsets: Indices) -> Floats:
    """A plane, since a mean would be biased on a slope with a hole to one side."""
    pixels = np.rint(centres).astype(int)[:, None] + offsets
    inside = pixels.clip(0, np.array(image.shape[::-1]) - 1)
    z = np.where((inside == pixels).all(axis=2), image[inside[..., 1], inside[..., 0]], 0)
    result = np.full(len(centres), np.nan)
    enough = (z > 0).sum(axis=1) >= FEWEST
    if not enough.any():
        return result
    z = np.where(z > 0, z, np.nan)[enough]
    middle = np.nanmedian(z, axis=1, keepdims=True)
    apart = np.abs(z - middle)
    # Beside an edge, some pixels see what lies behind it.
    used = apart <= 4.5 * np.nanmedian(apart, axis=1, keepdims=True) + 0.003 * middle
    across = (pixels - centres[:, None])[enough] / np.abs(offsets).max()
    design = np.dstack([np.ones(z.shape), across]) * used[..., None]
    normal = design.mT @ design + np.diag([0, 0.2, 0.2])  # few pixels say little of the slope
    rise = np.linalg.solve(normal, design.mT @ np.nan_to_num(z - middle)[..., None])[:, 0]
    result[enough] = (middle + rise)[:, 0]
    return result
