"""Drawing triangles into a depth image, in which the nearest hides the rest (a z-buffer)."""

from functools import lru_cache

import numpy as np

from .._kernels import kernel
from .._values import Floats, Points
from .frame import Intrinsics

Vertex = tuple[float, float, float]  # u, v and 1/z


@lru_cache(2)
def pixel_rays(lens: Intrinsics) -> Points:
    """The point at z = 1 that each pixel sees, (height, width, 3)."""
    return lens.deproject(np.dstack(np.meshgrid(range(lens.width), range(lens.height))), 1.0)


def projected(points: Points, lens: Intrinsics) -> Floats:
    """(u, v, 1/z) of each point, or NaN if the lens cannot see it."""
    x, y, z = np.moveaxis(points, -1, 0)
    # Far from the axis a distortion polynomial turns back, and would fold points into the image.
    radii = np.linspace(0, 4, 400)
    u = lens.project(np.column_stack([radii, 0 * radii, np.ones_like(radii)]))[:, 0]
    widest = radii[:-1][np.diff(u) <= 0].min(initial=radii[-1])
    points[(z <= 0) | (x * x + y * y > (widest * z) ** 2)] = np.nan
    return np.concatenate([lens.project(points), 1 / z[..., None]], axis=-1)


@kernel
def draw_triangle(image: Floats, a: Vertex, b: Vertex, c: Vertex, step: float) -> bool:
    """Draw its 1/z, unless a corner is NaN or is over 1 + `step` times as far as another."""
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
