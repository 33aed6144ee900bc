"""A depth camera's snapshot, and the lens that it was taken through."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks as check
from .._archive import Archive, flat, part
from .._files import PathLike, writable
from .._values import Floats, Points, Value
from ..errors import InputError
from .grid import LABELS, direction

MAX_PIXELS = 25 * 10**6
FURTHEST = 100.0  # m: beyond any depth camera, so such a depth is in another unit
MODELS = ("none", "brown_conrady", "inverse_brown_conrady", "modified_brown_conrady")
FRAME = Archive("frame", version=1, max_bytes=3 * 10**8)


@dataclass(frozen=True)
class Intrinsics:
    """A camera's lens: how a point in the camera's frame maps to a pixel.

    Without distortion, the point (x, y, z) is seen at u = fx·x/z + cx and v = fy·y/z + cy. A
    pixel's centre has whole (u, v).

    Parameters
    ----------
    width, height
        The image's size in pixels.
    fx, fy
        The focal lengths in pixels, along u and along v.
    cx, cy
        The principal point in pixels, where the lens's axis meets the image.
    model
        The kind of distortion, as the RealSense SDK names it: "none", "brown_conrady",
        "inverse_brown_conrady" or "modified_brown_conrady".
    coefficients
        The distortion's (k₁, k₂, p₁, p₂, k₃), in the SDK's order. The k are radial and the p
        tangential, and none has a unit.

    Examples
    --------
    >>> import bladderlib as bl
    >>> lens = bl.imaging.Intrinsics(640, 480, fx=600, fy=600, cx=320, cy=240)
    >>> lens.project([0.05, 0.0, 0.5]).round(1).tolist()
    [380.0, 240.0]
    >>> lens.deproject([380, 240], depth=0.5).round(3).tolist()
    [0.05, 0.0, 0.5]
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    model: str = "none"
    coefficients: tuple[float, ...] = (0.0,) * 5

    def __post_init__(self) -> None:
        coefficients = check.shaped("coefficients", self.coefficients, (5,))
        clean = {
            **{n: check.count(n, getattr(self, n), 1) for n in ("width", "height")},
            **{n: check.number(n, getattr(self, n), "positive") for n in ("fx", "fy")},
            **{n: check.number(n, getattr(self, n)) for n in ("cx", "cy")},
            "coefficients": tuple(coefficients.tolist()),
        }
        for name, value in clean.items():
            object.__setattr__(self, name, value)
        check_size(self.width, self.height)
        if not isinstance(self.model, str) or self.model not in MODELS:
            raise InputError(
                f"the distortion model {self.model!r} is not implemented; "
                f"these are: {', '.join(MODELS)}"
            )
        if self.model == "none" and coefficients.any():
            raise InputError("coefficients are given, but no distortion model")

    def project(self, points: ArrayLike) -> Floats:
        """Find the pixel at which each point is seen, with the lens's distortion.

        Parameters
        ----------
        points
            (..., 3) in m, in the camera's frame.

        Returns
        -------
        ndarray
            Each point's (u, v) in pixels, (..., 2).
        """
        points = _ending_in(3, "points", points)
        return self._distort(points[..., :2] / points[..., 2:]) * self._focal + self._centre

    def deproject(self, pixels: ArrayLike, depth: ArrayLike) -> Points:
        """Find the point that is seen at each pixel, from its depth: the inverse of `project`.

        Without distortion, x = (u − cx)·z/fx and y = (v − cy)·z/fy.

        Parameters
        ----------
        pixels
            (u, v) in pixels, (..., 2).
        depth
            z in m: one for each pixel, or one for all.

        Returns
        -------
        ndarray
            The points, (..., 3) in m, in the camera's frame. Zero depth gives NaN.
        """
        seen = (_ending_in(2, "pixels", pixels) - self._centre) / self._focal
        depth = check.array("depth", depth, "non-negative", holes=True)
        if depth.shape not in ((), seen.shape[:-1]):
            raise InputError(f"depth must have shape {seen.shape[:-1]}, not {depth.shape}")
        ray = seen
        for _ in range(30 * any(self.coefficients)):
            ray = ray + seen - self._distort(ray)
        z = np.where((depth > 0) & np.isfinite(ray).all(axis=-1), depth, np.nan)[..., None]
        return np.concatenate([ray * z, z], axis=-1)

    @property
    def _focal(self) -> Floats:
        return np.array([self.fx, self.fy])

    @property
    def _centre(self) -> Floats:
        return np.array([self.cx, self.cy])

    def _distort(self, ray: Floats) -> Floats:
        if not any(self.coefficients):
            return ray
        k1, k2, p1, p2, k3 = self.coefficients
        r2 = (ray**2).sum(axis=-1)
        radial = ray * (1 + r2 * (k1 + r2 * (k2 + r2 * k3)))[..., None]
        # The SDK's two variants take the tangential terms after the radial ones.
        x, y = np.moveaxis(ray if self.model == "brown_conrady" else radial, -1, 0)
        across = 2 * p1 * x * y + p2 * (r2 + 2 * x * x), 2 * p2 * x * y + p1 * (r2 + 2 * y * y)
        return radial + np.stack(across, axis=-1)


@dataclass(frozen=True, eq=False, repr=False)
class Frame(Value):
    """A depth camera's snapshot: a colour image, and the depth of each of its pixels.

    `capture`, `read_frame` and `Scene.render` each return one, and `measure` finds its dots.

    Parameters
    ----------
    color
        RGB (height, width, 3) or grey (height, width). It is None for a file of depth alone.
    depth
        Distance along z, (height, width) in m. It is 0 at a hole, and NaN is taken as one.
    intrinsics
        The lens of both images.
    depth_scale
        Metres for each count of the camera's own depth image, where that is known.
    label
        "measured", "simulated" or "synthetic". A grid that is measured from the frame inherits it.
    gravity
        The unit vector that points down, in the camera's frame. None without an accelerometer.
    """

    color: NDArray[Any] | None
    depth: Floats
    intrinsics: Intrinsics
    depth_scale: float | None = None
    label: str = "measured"
    gravity: Floats | None = None

    def __post_init__(self) -> None:
        check.instance("intrinsics", self.intrinsics, Intrinsics)
        color = None if self.color is None else np.array(checked_image("color", self.color))
        depth = check.shaped("depth", self.depth, (None, None), "non-negative", holes=True)
        depth[np.isnan(depth)] = 0
        lens = self.intrinsics
        for name, image in {"color": color, "depth": depth}.items():
            if image is not None and image.shape[:2] != (lens.height, lens.width):
                raise InputError(
                    f"the intrinsics are for another image size: {lens.width} × {lens.height}, "
                    f"but {name} is {image.shape[1]} × {image.shape[0]}"
                )
        if (depth > FURTHEST).sum() > (depth > 0).sum() / 2:
            raise InputError(
                f"depth must be in metres, but is typically {np.median(depth[depth > 0]):g}. "
                "Multiply it by the camera's depth scale"
            )
        if self.depth_scale is not None:
            self._set(depth_scale=check.number("depth_scale", self.depth_scale, "positive"))
        if self.gravity is not None:
            self._set(gravity=direction("gravity", self.gravity))
        self._set(color=color, depth=depth, label=check.option("label", self.label, LABELS))

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write everything to one .npz file, which `read_frame` reads.

        Parameters
        ----------
        path
            The file's name, which must end in .npz.
        overwrite
            True replaces a file of that name. Otherwise that is an InputError.
        """
        file = writable(path, overwrite)
        if file.suffix.lower() != ".npz":
            raise InputError(f"{file}: the name must end in .npz")
        names = "color", "depth", "depth_scale", "label", "gravity"
        values = {name: getattr(self, name) for name in names}
        FRAME.write(file, values | flat("intrinsics", self.intrinsics), compress=True)

    def __repr__(self) -> str:
        seen = self.depth[self.depth > 0]
        typical = f"median depth {np.median(seen):.3f} m, " if seen.size else ""
        return (
            f"Frame({self.label}, {self.intrinsics.width} × {self.intrinsics.height}"
            f"{', no colour' if self.color is None else ''}: "
            f"{typical}{1 - seen.size / self.depth.size:.1%} holes)"
        )


def load_frame(path: PathLike) -> Frame:
    def build(values: dict[str, Any]) -> Frame:
        lens = Intrinsics(**part("intrinsics", values))
        rest = values["depth_scale"], values["label"], values.get("gravity")
        return Frame(values["color"], values["depth"], lens, *rest)

    return FRAME.read(path, build)


def checked_image(name: str, value: Any) -> NDArray[Any]:
    """Grey (height, width) or RGB (height, width, 3), of any numeric type. Alpha is dropped."""
    try:
        image = np.asarray(value)
    except ValueError:
        image = np.asarray(None)
    if image.ndim == 3 and 1 <= image.shape[2] <= 4:
        image = image[..., :3] if image.shape[2] >= 3 else image[..., 0]
    elif image.ndim != 2:
        raise InputError(f"{name} must be an array of (height, width) or (height, width, 3)")
    if image.dtype.kind not in "buif" or not image.size:
        raise InputError(f"{name} must hold numbers")
    check_size(image.shape[1], image.shape[0])
    if not np.isfinite(image).all():
        raise InputError(f"{name} must be finite")
    return image


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(
            f"an image of {width} × {height} is over the limit of {MAX_PIXELS / 1e6:g} megapixels"
        )


def _ending_in(size: int, name: str, value: Any) -> Floats:
    result = check.array(name, value, holes=True)
    if result.shape[-1:] != (size,):
        raise InputError(f"{name} must have shape (..., {size}), not {result.shape}")
    return result
