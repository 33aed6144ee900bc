"""Undoing the wrong intrinsics in the thesis's scans."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Points
from ..errors import InputError

# Typical D435 values in pixels. That camera's own are unknown, so scale is good to 1 %.
DEPTH_F, DEPTH_CX = 424.2, 423.4  # the 848 × 480 depth stream
COLOR_F, COLOR_CX = 613.2, 319.9  # the 640 × 480 colour stream
THESIS_SCALE = 0.7


def repair(points: ArrayLike, method: Literal["intrinsics", "scale"] = "intrinsics") -> Points:
    """Move points saved by the thesis's capture script to their places in the camera's frame.

    That script found dots in the colour image, but deprojected them with the depth stream's focal
    length and centre, and stored minus the depth. That camera's own lenses are unknown, so a
    typical D435's are used, and the scale is good to 1 %.

    Parameters
    ----------
    points
        (P, 3) in m, as the script saved them, with z negative.
    method
        "intrinsics" recovers each pixel and deprojects it again. "scale" only multiplies x and y
        by 0.7, as the thesis does, which leaves a shear.

    Returns
    -------
    ndarray
        (P, 3) in m, with z the positive depth.
    """
    method = check.option("method", method, ("intrinsics", "scale"))
    x, y, z = check.shaped("points", points, (None, 3), holes=True).T
    depth = -z
    if (depth < 0).any() or not (depth > 0).any():
        raise InputError(
            "points: the thesis's script stores minus the depth, but these z are not negative. "
            "They are already repaired, or come from elsewhere and need no repair"
        )
    if method == "scale":
        return np.column_stack([THESIS_SCALE * x, THESIS_SCALE * y, depth])
    x = (DEPTH_F * x + (DEPTH_CX - COLOR_CX) * depth) / COLOR_F
    return np.column_stack([x, DEPTH_F * y / COLOR_F, depth])
