"""Frames from the files that depth cameras' programs write. See docs/formats.md."""

import re
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .. import _checks as check
from .._files import PathLike, as_path, readable
from ..errors import InputError
from ._lens_files import lens_for, read_intrinsics
from .camera import read_recording
from .frame import MAX_PIXELS, Frame, Intrinsics, check_size, load_frame

RECORDINGS = (".bag", ".db3")
IMAGES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
MAX_IMAGE_BYTES = 2 * 10**8


def read_frame(
    path: PathLike,
    *,
    color: PathLike | None = None,
    intrinsics: Intrinsics | PathLike | None = None,
    depth_scale: float | None = None,
    warmup: int = 50,
    frames: int = 5,
) -> Frame:
    """Read a depth camera's frame from a file, whose ending says what kind it is.

    - .npz: a frame as `Frame.save` wrote it.
    - .bag or .db3: a RealSense recording.
    - .png, .jpg, .tif or .bmp: a 16-bit depth image, or the colour image that goes with one, as
      Open3D lays them out.
    - .raw: the RealSense Viewer's depth snapshot, with its `_metadata.csv`.

    For the last two kinds, the other files are looked for nearby. Only they take `color`,
    `intrinsics` and `depth_scale`.

    Parameters
    ----------
    path
        The file.
    color
        The file of a colour image that the depth is aligned to.
    intrinsics
        The lens, or a file that holds it: an Open3D .json or a Viewer .csv.
    depth_scale
        Metres for each count of the depth image. If no file states it either, 0.001 is assumed,
        with a warning.
    warmup, frames
        For a recording: how many frames to skip, and how many then to take the median of, as in
        `capture`. A recording that is too short gives its last frames.

    Returns
    -------
    Frame
        With its depth in m. Its `color` is None if there is only depth.

    Examples
    --------
    >>> import tempfile
    >>> import numpy as np
    >>> import bladderlib as bl
    >>> lens = bl.imaging.Intrinsics(64, 48, fx=60, fy=60, cx=32, cy=24)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bl.imaging.Frame(None, np.full((48, 64), 0.5), lens).save(f"{folder}/wall.npz")
    ...     frame = bl.imaging.read_frame(f"{folder}/wall.npz")
    >>> float(frame.depth[0, 0])
    0.5
    """
    file = as_path(path)
    kind = file.suffix.lower()
    if kind in (".npz", *RECORDINGS):
        if (color, intrinsics, depth_scale) != (None, None, None):
            raise InputError(f"{file}: it has its own color, intrinsics and depth_scale")
        return load_frame(file) if kind == ".npz" else read_recording(file, warmup, frames)
    if depth_scale is not None:
        depth_scale = check.number("depth_scale", depth_scale, "positive")
    if kind == ".csv":
        read_intrinsics(file)
        file, kind = file.with_name(f"{file.stem.removesuffix('_metadata')}.raw"), ".raw"
    if kind == ".raw":
        lens, stated = lens_for(readable(file, MAX_IMAGE_BYTES), intrinsics)
        counts = _read_raw(file, lens)
    elif kind in IMAGES:
        depth_file, color = (file, color) if color and _is_depth(file) else image_pair(file)
        counts = _read_image(depth_file)
        lens, stated = lens_for(depth_file, intrinsics)
    else:
        readable(file, 2**63)
        endings = ", ".join([".npz", *RECORDINGS, ".raw", *IMAGES])
        raise InputError(f"{file}: a frame's file ends in one of {endings}")
    scale = depth_scale or stated or 0.001
    picture = None if color is None else _read_image(as_path(color))
    with check.located(file):
        frame = Frame(picture, scale * counts.astype(float), lens, scale)
    if not (depth_scale or stated):
        warnings.warn(
            f"{file}: no depth scale is stated, so 1 mm a count is assumed. Pass depth_scale= to "
            "be sure: a D435's is 0.001, and a D405's is 0.0001",
            stacklevel=2,
        )
    return frame


def image_pair(file: Path) -> tuple[Path, Path | None]:
    """The depth image and the colour image, given either.

    They share a name, but for its ending, or for "depth" against "color" in it or in its folder's.
    """
    depth_given = _is_depth(file)
    if not depth_given and "depth" in file.stem.lower() and file.stem.lower().count("color") == 0:
        raise InputError(
            f"{file}: it is an 8-bit picture of depth, such as the Viewer saves, and holds no "
            "distances. Use the .raw file, or a 16-bit image"
        )

    def key(other: Path) -> tuple[str, ...]:
        words = r"depth|colou?r|rgb|images?"
        return tuple(re.sub(words, "", n.lower()) for n in (other.parent.name, other.stem))

    file = file.absolute()
    folders = [file.parent]
    if key(file)[0] != file.parent.name.lower():
        folders = [
            f for f in as_path(file.parent.parent).iterdir() if key(f / "x")[0] == key(file)[0]
        ]
    others = [
        other
        for folder in folders
        if folder.is_dir()
        for other in sorted(as_path(folder).iterdir())
        if other.suffix.lower() in IMAGES and other != file and key(other) == key(file)
        if _is_depth(other) != depth_given and ("depth" in other.stem.lower()) <= _is_depth(other)
    ]
    if len(others) > 1:
        raise InputError(
            f"{file}: several images could go with it ({', '.join(o.name for o in others)}). "
            "Give the depth image, and color="
        )
    if depth_given:
        return file, next(iter(others), None)
    if not others:
        raise InputError(
            f"{file}: it is an 8-bit picture, and no 16-bit depth image of that name is beside it. "
            "Give the depth image, and this one as color="
        )
    return others[0], file


def _open_image(file: Path) -> Image.Image:
    readable(file, MAX_IMAGE_BYTES)
    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            image = Image.open(file, formats=["PNG", "JPEG", "TIFF", "BMP"])
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InputError(
            f"{file}: it is over the limit of {MAX_PIXELS / 1e6:g} megapixels"
        ) from None
    except (OSError, ValueError):
        raise InputError(f"{file}: not a PNG, JPEG, TIFF or BMP image, or cut off") from None
    return image


def _is_depth(file: Path) -> bool:
    with _open_image(file) as image:
        return image.mode.startswith("I")


def _read_image(file: Path) -> NDArray[np.integer]:
    with _open_image(file) as image:
        try:
            check_size(*image.size)
            return np.array(image if image.mode.startswith("I") else image.convert("RGB"))
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        except (OSError, ValueError, SyntaxError) as error:
            raise InputError(f"{file}: the image is damaged, or cut off ({error})") from None


def _read_raw(file: Path, lens: Intrinsics) -> NDArray[np.integer]:
    size, wanted = file.stat().st_size, 2 * lens.width * lens.height
    if size != wanted:
        raise InputError(
            f"{file}: it has {size:,} bytes, but 16-bit depth of {lens.width} × {lens.height} has "
            f"{wanted:,}. It is cut off, or its intrinsics are for another image size"
        )
    return np.fromfile(file, "<u2").reshape(lens.height, lens.width)
