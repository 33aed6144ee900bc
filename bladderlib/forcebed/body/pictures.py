"""Shaded pictures, by a depth buffer that spheres and polygons share."""

import io
import struct
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ... import _checks as check
from ..._files import PathLike, as_path, atomic, writable
from ..._progress import progress_bar
from ..._values import Floats, Value
from ...errors import InputError
from .camera import Camera, View, on_sphere
from .model import Posed
from .polygons import Polygon, scene_of

AMBIENT = 0.2
MAX_SEQUENCE_PIXELS = 500_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Picture(Value):
    """A shaded picture with its depths, as `render` gives it. Row 0 is the top.

    Parameters
    ----------
    grey
        Each pixel's brightness, (down, across), from 51 to 255 on a background of 0.
    depth
        Each pixel's distance ahead of the eye, (down, across) in m. It is inf on the background.
    camera
        The camera that took it.
    """

    grey: NDArray[np.uint8]
    depth: Floats
    camera: Camera

    def save(self, path: PathLike, *, overwrite: bool = False) -> Path:
        """Write the greys, or the depths.

        Parameters
        ----------
        path
            A ``.png`` file for the greys, or a ``.npy`` file for the depths.
        overwrite
            Whether to replace a file that exists.

        Returns
        -------
        pathlib.Path
            The file.
        """
        kind = suffix(file := writable(path, overwrite), ".png", ".npy")
        with atomic(file) as scratch, scratch.open("wb") as stream:
            if kind == ".png":
                stream.write(self._repr_png_())
            else:
                np.save(stream, self.depth)
        return file

    def _repr_png_(self) -> bytes:
        Image.fromarray(self.grey).save(stream := io.BytesIO(), "PNG")
        return stream.getvalue()

    def __repr__(self) -> str:
        return f"Picture({' × '.join(map(str, self.camera.pixels))} pixels)"


def render(posed: Posed, camera: Camera, polygons: Iterable[Polygon] = ()) -> Picture:
    """Make a shaded picture of a body among polygons, lit from the eye.

    Each pixel shows the nearest surface at its centre. Its grey is 255 (0.2 + 0.8 cos θ), where θ
    is the angle between that surface's normal and the line of sight.

    Parameters
    ----------
    posed
        The body in its pose.
    camera
        The view, and the picture's size.
    polygons
        The surroundings.

    Returns
    -------
    Picture
        The greys and the depths.

    Examples
    --------
    >>> from bladderlib.forcebed import body
    >>> picture = body.render(body.default().pose(), body.Camera(eye=(3, 0, 0), pixels=(80, 100)))
    >>> picture.grey.shape, round(float(picture.depth.min()), 1)  # the toes are nearest
    ((100, 80), 2.8)
    """
    check.instance("posed", posed, Posed)
    view = View(camera)
    depth, facing = np.full(camera.pixels[::-1], np.inf), np.zeros(camera.pixels[::-1])

    def paint(corners: Floats, surface: Any, *shape: Any) -> None:
        box = np.array([np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))])
        (left, top), (right, bottom) = box[:, :2].clip(0, camera.pixels).astype(int)
        window = np.s_[top:bottom, left:right]
        z, light = surface(np.arange(left, right) + 0.5, np.c_[top:bottom] + 0.5, *shape)
        np.copyto(facing[window], light, where=np.isfinite(z) & (z <= depth[window]))
        np.minimum(depth[window], z, out=depth[window])

    for centre, radius in zip(view(posed.centres), view.scale * posed.radii, strict=True):
        paint(np.array([centre - radius, centre + radius]), on_sphere, centre, radius)
    for polygon in scene_of(polygons):
        paint(view(polygon.vertices), view.on_polygon, polygon)
    grey = np.rint(255 * (AMBIENT + (1 - AMBIENT) * facing)) * np.isfinite(depth)
    return Picture(grey.astype(np.uint8), depth / view.scale, camera)


def write_pictures(
    pictures: Iterable[Picture], path: PathLike, rate: float = 10, *, overwrite: bool = False
) -> list[Path]:
    """Write a sequence of pictures, as an animation or as numbered files.

    Parameters
    ----------
    pictures
        Pictures of one size. A generator saves memory, since only the greys are then kept.
    path
        ``walk.gif`` gives an animation. ``walk.png`` gives ``walk_0000.png``, and so on.
    rate
        An animation's pictures a second, from 0.01 to 50. A GIF times each in steps of 0.01 s.
    overwrite
        Whether to replace files that exist.

    Returns
    -------
    list of pathlib.Path
        The files.
    """
    check.instance("pictures", pictures, Iterable)
    is_gif = suffix(file := as_path(path), ".gif", ".png") == ".gif"
    if not 0.01 <= (rate := check.number("rate", rate, "positive")) <= 50:
        raise InputError(f"rate must be from 0.01 to 50, the most that a GIF plays, not {rate:g}")
    files = [writable(file, overwrite)] if is_gif else []
    images: list[Image.Image] = []
    with progress_bar("drawing: {n} pictures") as bar:
        for at, picture in enumerate(pictures):
            check.instance("each picture", picture, Picture)
            images.append(Image.fromarray(picture.grey))
            if images[-1].size != images[0].size:
                raise InputError(f"pictures must be of one size, but number {at} differs")
            if len(images) * picture.grey.size > MAX_SEQUENCE_PIXELS:
                raise InputError(f"pictures must hold at most {MAX_SEQUENCE_PIXELS:,} pixels")
            if not is_gif:
                files.append(writable(file.with_stem(f"{file.stem}_{at:04}"), overwrite))
            bar.update()
    check.count("the number of pictures", len(images), 1)
    animation: dict[str, Any] = {
        "save_all": True,
        "append_images": images[1:],
        "duration": 1e3 / rate,
        "loop": 0,
    }
    with ExitStack() as pending:  # no file takes its name until all are written
        for name, image in zip(files, images, strict=False):
            try:
                image.save(pending.enter_context(atomic(name)), **(animation if is_gif else {}))
            except (OverflowError, struct.error):  # Pillow joins equal pictures into one
                raise InputError("rate is too low: a GIF holds a still for at most 655 s") from None
    return files


def suffix(file: Path, *known: str) -> str:
    if file.suffix.lower() not in known:
        raise InputError(f"{file}: the name must end in {' or '.join(known)}")
    return file.suffix.lower()
