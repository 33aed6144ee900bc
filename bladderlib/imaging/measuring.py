"""From a frame to a checked grid of points."""

from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Floats
from ..errors import InputError
from .dots import find_dots
from .frame import Frame
from .grid import Grid, link_lengths, off_surface

SAMPLES = np.mgrid[-4:5, -4:5].reshape(2, -1).T
SAMPLES = SAMPLES[(SAMPLES**2).sum(axis=1) <= 20]
FEWEST = 6  # valid pixels around a dot


def measure(frame: Frame, shape: tuple[int, int] = (32, 32), region: Any = None) -> Grid:
    """The dots of a frame, in the camera's frame: x right, y down and z forward, in m.

    A dot that is not seen, or has no depth near it, is NaN. So is one that lies off the smooth
    surface through the rest, unless it is in a dent; it goes to the grid's `rejected`. `region` is
    `find_dots`'s. The grid keeps the frame's `gravity`, for `level`.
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


def _plane_fit(image: Floats, centres: Floats, offsets: Any) -> Floats:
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
