"""An orthographic camera, and the depth of spheres and polygons as it sees them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from skimage.measure import points_in_poly

from ... import _checks as check
from ..._values import Floats, Points, Value
from ...errors import InputError
from . import _text
from .polygons import Polygon

MAX_SIDE = 4096
PARALLEL = 1e-9


@dataclass(frozen=True, eq=False, init=False)
class Camera(Value):
    """An orthographic camera: it has no perspective, and sees nothing behind the eye.

    Parameters
    ----------
    eye
        Where it is, (3,) in m.
    target
        The point in the middle of the picture, (3,) in m.
    up
        The direction that is up in the picture, (3,). By default z, or y when looking along z.
    width
        The width of the view, in m.
    pixels
        The picture's size, (across, down), at most 4096 each way. Pixels are square.
    """

    eye: Points
    target: Points
    up: Points
    width: float
    pixels: tuple[int, int]

    def __init__(
        self,
        eye: ArrayLike,
        target: ArrayLike = (0, 0, 0),
        up: ArrayLike | None = None,
        width: float = 2.0,
        pixels: tuple[int, int] = (400, 400),
    ) -> None:
        eye, target = _text.lengths("eye", eye, (3,)), _text.lengths("target", target, (3,))
        if not (distance := np.linalg.norm(target - eye)):
            raise InputError("eye and target must be different points")
        view = (target - eye) / distance
        if up is None:
            up = (0, 0, 1) if np.hypot(*view[:2]) > PARALLEL else (0, 1, 0)
        up = _text.lengths("up", up, (3,))
        if np.linalg.norm(np.cross(view, up)) <= PARALLEL * np.linalg.norm(up):
            raise InputError("up must point across the line from eye to target")
        check.shaped("pixels", pixels, (2,))
        pixels = check.count("pixels", pixels[0], 1), check.count("pixels", pixels[1], 1)
        if max(pixels) > MAX_SIDE:
            raise InputError(f"pixels must be at most {MAX_SIDE} each way, not {max(pixels)}")
        if not 1e-9 <= (width := check.number("width", width, "positive")) <= _text.MAX_LENGTH:
            raise InputError(f"width must lie between 1e-09 and 1e+09 m, not {width:g}")
        self._set(eye=eye, target=target, up=up, width=width, pixels=pixels)


class View:
    """The world in pixels: x across and y down from the picture's corner, z ahead of the eye."""

    def __init__(self, camera: Camera) -> None:
        check.instance("camera", camera, Camera)
        ahead = camera.target - camera.eye
        right = np.cross(ahead, camera.up)
        axes = np.array([right, np.cross(ahead, right), ahead])
        self.axes = axes / np.linalg.norm(axes, axis=1, keepdims=True)
        self.camera, self.scale = camera, camera.pixels[0] / camera.width

    def __call__(self, points: Points) -> Floats:
        middle = np.array([*self.camera.pixels, 0]) / 2
        return self.scale * (points - self.camera.eye) @ self.axes.T + middle

    def on_polygon(self, x: Floats, y: Floats, polygon: Polygon) -> tuple[Floats, float]:
        """The depth at each (x, y), inf where it is not seen, and |normal · view|."""
        x, y = np.broadcast_arrays(x, y)
        normal, centre = self.axes @ polygon._plane[3], self(polygon._plane[0])
        if abs(normal[2]) < PARALLEL:
            return np.full(x.shape, np.inf), 0.0
        z = centre[2] - (normal[0] * (x - centre[0]) + normal[1] * (y - centre[1])) / normal[2]
        spots = np.column_stack([x.ravel(), y.ravel()])
        inside = points_in_poly(spots, self(polygon.vertices)[:, :2]).reshape(x.shape)
        return np.where(inside & (z >= 0), z, np.inf), abs(normal[2])


def on_sphere(x: Floats, y: Floats, centre: Floats, radius: float) -> tuple[Floats, Floats]:
    """As `View.on_polygon`, for a sphere given in pixels."""
    square = radius**2 - (x - centre[0]) ** 2 - (y - centre[1]) ** 2
    rise = np.sqrt(square.clip(0))
    return np.where((square >= 0) & (rise <= centre[2]), centre[2] - rise, np.inf), rise / radius
