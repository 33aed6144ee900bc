"""A camera's view of a whole bladder that stands on a table."""

from collections.abc import Callable

import numpy as np

from .._kernels import kernel
from .._threads import one_thread
from .._values import Floats, Indices, Points
from ..errors import InputError
from ._d435 import DEPTH_POSITION, DEPTH_ROTATION
from ._raster import draw_triangle, pixel_rays, projected
from ._shape import ShapeLike
from .frame import Intrinsics

REACH = 10.0  # m: the camera gives no depth for anything further away


class MeshView:
    """A Shape with no marks. `place` takes points into the camera's frame from the bladder's, whose
    origin is over the middle of the undeformed mesh and level with its highest point.
    """

    def __init__(self, shape: ShapeLike, place: Callable[[Points], Points]) -> None:
        mesh = shape.model.mesh
        if not len(mesh.faces):
            raise InputError("surface: its mesh has only springs, and no faces to see")
        low, high = mesh.points.min(axis=0), mesh.points.max(axis=0)
        points, self._triangles = _triangulated(shape.x, mesh.faces)
        self._points = place(points - np.append((low + high)[:2] / 2, high[2]))
        self._table, above = place(np.array([[0, 0, low[2] - high[2] + z] for z in (0, 1)]))
        self._up = above - self._table
        if self._table @ self._up >= 0:
            raise InputError("tilt puts the camera under the table. It is in radians: 20° is 0.35")
        if self._points[:, 2].min() < 0.01:
            raise InputError("surface reaches the camera; raise distance")
        if self._points[:, 2].min() > REACH:
            raise InputError(f"distance is beyond the camera's reach of {REACH:g} m. Is it in m?")

    @one_thread()
    def trace(self, lens: Intrinsics, from_depth_camera: bool) -> tuple[Floats, Floats]:
        """Depth without noise, and how squarely the bladder faces the camera (NaN beside it)."""
        points, table, up = self._points.copy(), self._table, self._up
        if from_depth_camera:
            points, table = ((p - DEPTH_POSITION) @ DEPTH_ROTATION for p in (points, table))
            up = up @ DEPTH_ROTATION
        rays = pixel_rays(lens)
        # These are images of 1/z, so the larger is the nearer.
        bladder = _drawn(projected(points, lens), self._triangles, lens.height, lens.width)
        nearest = np.maximum(bladder, rays @ up / (table @ up))
        depth = np.divide(1, nearest, out=np.zeros_like(nearest), where=nearest > 1 / REACH)
        # A sheet that lies flat on the table is seen, in spite of rounding.
        on = (bladder > 0) & (bladder > nearest * (1 - 1e-9))
        return depth, np.where(on, _facing(rays * depth[..., None]), np.nan)

    def ink(self, lens: Intrinsics) -> Floats:
        """The share of each pixel that is ink."""
        return np.zeros((lens.height, lens.width))


def _triangulated(x: Points, faces: Indices) -> tuple[Points, Indices]:
    """A bent quad becomes four triangles about its centre, which favours neither diagonal."""
    if faces.shape[1] == 3:
        return x, faces.copy()  # writable, as below, or numba would compile twice
    centres = np.broadcast_to(len(x) + np.arange(len(faces))[:, None], faces.shape)
    fans = np.stack([faces, np.roll(faces, -1, axis=1), centres], axis=-1)
    return np.vstack([x, x[faces].mean(axis=1)]), fans.reshape(-1, 3)


def _facing(points: Points) -> Floats:
    """The cosine between the camera's axis and the normal, in an image of points."""
    padded = np.pad(points, [(1, 1), (1, 1), (0, 0)], mode="edge")
    normal = np.cross(padded[2:, 1:-1] - padded[:-2, 1:-1], padded[1:-1, 2:] - padded[1:-1, :-2])
    return np.abs(normal[..., 2]) / np.linalg.norm(normal, axis=2).clip(1e-30)


@kernel
def _drawn(vertices: Floats, triangles: Indices, height: int, width: int) -> Floats:
    image = np.zeros((height, width))
    for corners in triangles:
        a, b, c = vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]
        draw_triangle(image, (a[0], a[1], a[2]), (b[0], b[1], b[2]), (c[0], c[1], c[2]), np.inf)
    return image
