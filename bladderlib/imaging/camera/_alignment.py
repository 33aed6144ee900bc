"""Depth as the colour camera would see it.

The SDK's own `align` keeps the depth camera's z, which is millimetres out because the two cameras
are not quite parallel. It also ignores the colour lens's distortion, and does not interpolate.
Here neighbouring depth pixels are joined into triangles, which are moved into the colour camera's
frame and drawn through its lens.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..._kernels import kernel
from ..._threads import one_thread
from ..._values import Floats
from .._raster import Vertex, draw_triangle, pixel_rays, projected
from ..frame import Intrinsics

# Neighbours lie across an edge if their depths differ by more than both of these.
STEEPEST = 8  # widths of a pixel: a slope of 83°
LEAST_STEP = 0.02  # of the depth, so that noise makes no edges


class Extrinsics(NamedTuple):
    """A point p in one sensor's frame is at rotation @ p + translation in another's, in m."""

    rotation: Floats
    translation: Floats


COINCIDENT = Extrinsics(np.eye(3), np.zeros(3))


@one_thread()
def align(depth: Floats, source: Intrinsics, target: Intrinsics, between: Extrinsics) -> Floats:
    """A `depth` image through the `source` lens, as z in the `target` camera at its own pixels.

    Nothing is interpolated across a hole or an edge. What the source did not see is 0.
    """
    if source == target and all(map(np.array_equal, between, COINCIDENT)):
        return depth
    step = max(STEEPEST / min(source.fx, source.fy), LEAST_STEP)
    rays = pixel_rays(source) @ between.rotation.T

    def drawn(z: Floats) -> Floats:
        vertices = projected(rays * z[..., None] + between.translation, target)
        return _rasterise(vertices, target.height, target.width, step)

    far = np.where(depth > 0, depth, np.inf)
    # A near surface may reach a pixel further than it was seen to, and hide what lies behind it.
    nearest = ndimage.minimum_filter(far, 3)
    seen, front = (drawn(np.where(np.isinf(z), np.nan, z)) for z in (far, nearest))
    visible = (seen > 0) & (front < seen * (1 + step))
    # To 0.01 mm, far below any camera's noise: a saved frame is then several times smaller.
    return np.divide(1, seen, out=np.zeros_like(seen), where=visible).round(5)


@kernel
def _rasterise(vertices: Floats, height: int, width: int, step: float) -> Floats:
    """The nearest triangle's 1/z at each pixel, or 0. It is 1/z that is linear across an image."""
    image = np.zeros((height, width))
    for row in range(vertices.shape[0] - 1):
        for column in range(vertices.shape[1] - 1):
            a, b = _corner(vertices, row, column), _corner(vertices, row, column + 1)
            c, d = _corner(vertices, row + 1, column), _corner(vertices, row + 1, column + 1)
            if not (draw_triangle(image, a, b, c, step) | draw_triangle(image, b, c, d, step)):
                draw_triangle(image, a, b, d, step)  # the other diagonal may avoid a hole
                draw_triangle(image, a, c, d, step)
    return image


@kernel
def _corner(vertices: Floats, row: int, column: int) -> Vertex:
    return vertices[row, column, 0], vertices[row, column, 1], vertices[row, column, 2]
