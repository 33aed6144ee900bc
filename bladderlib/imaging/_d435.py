"""The lenses of the simulated camera, a RealSense D435."""

import numpy as np
from scipy.spatial.transform import Rotation

from .frame import Intrinsics

# As on a real D435, the depth camera is beside the colour camera, and 0.74° from parallel to it.
# Its point p is at DEPTH_ROTATION @ p + DEPTH_POSITION in the colour camera's frame, in m.
DEPTH_ROTATION = Rotation.from_rotvec([0.1, 0.7, 0.22], degrees=True).as_matrix()
DEPTH_POSITION = np.array([0.015, 0.0, 0.0006])


def d435_color(width: int, height: int) -> Intrinsics:
    """A typical D435's colour camera, whose field of view from top to bottom is fixed."""
    focal = 613.2 * height / 480
    return Intrinsics(width, height, focal, focal, width / 2 - 0.1, height / 2 - 0.8)
