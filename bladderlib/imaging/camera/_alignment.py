"""Depth as the colour camera would see it.

The SDK's own `align` keeps the depth camera's z, which is millimetres out because the two cameras
are not quite parallel. It also ignores the colour lens's distortion, and does not interpolate.
Here neighbouring depth pixels are joined into triangles, which are moved into the colour camera's
frame and drawn through its lens.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..._kernels import kernel
from ..._threads import one_thread
from ..._values import Floats, Points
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
    rays = _rays(source) @ between.rotation.T

    def drawn(z: Floats) -> Floats:
        vertices = _projected(rays * z[..., None] + between.translation, target)
        return _rasterise(vertices, target.height, target.width, step)

    far = np.where(depth > 0, depth, np.inf)
    # A near surface may reach a pixel further than it was seen to, and hide what lies behind it.
    nearest = ndimage.minimum_filter(far, 3)
    seen, front = (drawn(np.where(np.isinf(z), np.nan, z)) for z in (far, nearest))
    visible = (seen > 0) & (front < seen * (1 + step))
    # To 0.01 mm, far below any camera's noise: a saved frame is then several times smaller.
    return np.divide(1, seen, out=np.zeros_like(seen), where=visible).round(5)


@lru_cache(2)
def _rays(lens: Intrinsics) -> Points:
    return lens.deproject(np.dstack(np.meshgrid(range(lens.width), range(lens.height))), 1.0)


def _projected(points: Points, lens: Intrinsics) -> Floats:
    """(u, v, 1/z) of each point, or NaN if the lens cannot see it."""
    x, y, z = np.moveaxis(points, -1, 0)
    # Far from the axis a distortion polynomial turns back, and would fold points into the image.
    radii = np.linspace(0, 4, 400)
    u = lens.project(np.column_stack([radii, 0 * radii, np.ones_like(radii)]))[:, 0]
    widest = radii[:-1][np.diff(u) <= 0].min(initial=radii[-1])
    points[(z <= 0) | (x * x + y * y > (widest * z) ** 2)] = np.nan
    return np.dstack([lens.project(points), 1 / z])


@kernel
def _rasterise(vertices: Floats, height: int, width: int, step: float) -> Floats:
    """The nearest triangle's 1/z at each pixel, or 0. It is 1/z that is linear across an image."""
    image = np.zeros((height, width))
    for row in range(vertices.shape[0] - 1):
        for column in range(vertices.shape[1] - 1):
            a, b = _corner(vertices, row, column), _corner(vertices, row, column + 1)
            c, d = _corner(vertices, row + 1, column), _corner(vertices, row + 1, column + 1)
            if not (_triangle(image, a, b, c, step) | _triangle(image, b, c, d, step)):
                _triangle(image, a, b, d, step)  # the other diagonal may avoid a hole
                _triangle(image, a, c, d, step)
    return image


Vertex = tuple[float, float, float]


@kernel
def _corner(vertices: Floats, row: int, column: int) -> Vertex:
    return vertices[row, column, 0], vertices[row, column, 1], vertices[row, column, 2]


@kernel
def _triangle(image: Floats, a: Vertex, b: Vertex, c: Vertex, step: float) -> bool:
    """Draw one, unless it touches a hole or spans an edge."""
    (ua, va, wa), (ub, vb, wb), (uc, vc, wc) = a, b, c
    area = (ub - ua) * (vc - va) - (uc - ua) * (vb - va)
    if np.isnan(area) or max(wa, wb, wc) > (1 + step) * min(wa, wb, wc):
        return False
    slack = 1e-4  # so that rounding loses no pixel that lies on a side
    left, right = max(min(ua, ub, uc) - slack, 0), min(max(ua, ub, uc) + slack, image.shape[1] - 1)
    top, bottom = max(min(va, vb, vc) - slack, 0), min(max(va, vb, vc) + slack, image.shape[0] - 1)
    for v in range(int(np.ceil(top)), int(np.floor(bottom)) + 1):
        for u in range(int(np.ceil(left)), int(np.floor(right)) + 1):
            of_b = ((u - ua) * (vc - va) - (uc - ua) * (v - va)) / area
            of_c = ((ub - ua) * (v - va) - (u - ua) * (vb - va)) / area
            if of_b >= -slack and of_c >= -slack and of_b + of_c <= 1 + slack:
                image[v, u] = max(image[v, u], wa + of_b * (wb - wa) + of_c * (wc - wa))
    return True
