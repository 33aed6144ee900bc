"""Intrinsics from Open3D's JSON, and from the RealSense Viewer's metadata."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import _checks as check
from .._files import PathLike, lines, readable
from ..errors import InputError
from .frame import Intrinsics

MAX_BYTES = 10**6
Lens = tuple[Intrinsics, float | None]  # with the depth scale in m, if the file has one
FORMATS = (
    "The formats that are read are Open3D's .json and the RealSense Viewer's _metadata.csv. For "
    "any other, as ROS's or OpenCV's, pass intrinsics=Intrinsics(width, height, fx, fy, cx, cy)"
)


def lens_for(image: Path, given: Intrinsics | PathLike | None) -> Lens:
    """What was given, or else the intrinsics that lie beside a depth image or one folder up."""
    if isinstance(given, Intrinsics):
        return given, None
    if given is not None:
        return read_intrinsics(given)
    for own in (image.with_name(f"{image.stem}_metadata.csv"), image.with_suffix(".json")):
        if own.is_file():
            return read_intrinsics(own)
    folders = [image.parent, image.absolute().parent.parent]
    for folder in folders[: 1 + ("depth" in image.absolute().parent.name.lower())]:
        files = [file for file in sorted(folder.glob("*.json")) if _names_intrinsics(file)]
        if len(found := set(map(read_intrinsics, files))) > 1:
            names = ", ".join(file.name for file in files)
            raise InputError(f"{image}: {names} hold different intrinsics. Pass one as intrinsics=")
        if found:
            return found.pop()
    raise InputError(
        f"{image}: no intrinsics were found, neither Open3D's .json nor the Viewer's "
        f"{image.stem}_metadata.csv. Put one beside it, or pass intrinsics="
    )


def read_intrinsics(path: PathLike) -> Lens:
    file = readable(path, MAX_BYTES)
    rows = [line for _, line in lines(file)]
    try:
        return (
            _open3d(json.loads("\n".join(rows)))
            if file.suffix.lower() == ".json"
            else _viewer(rows)
        )
    except KeyError as name:
        raise InputError(
            f"{file}: no intrinsics are read from it ({name} is missing). {FORMATS}"
        ) from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{file}: it is damaged, or cut off ({error}). {FORMATS}") from None


def _names_intrinsics(file: Path) -> bool:
    with suppress(InputError):
        return "intrinsic" in file.name.lower() or any(
            "intrinsic_matrix" in line for _, line in lines(readable(file, MAX_BYTES))
        )
    return False


def _open3d(values: Any) -> Lens:
    values = dict(values).get("intrinsic", values)
    matrix = check.shaped("intrinsic_matrix", values["intrinsic_matrix"], (9,))
    if matrix[[1, 2, 3, 5]].any() or matrix[8] != 1:
        raise InputError(
            "intrinsic_matrix must run column by column, as in Open3D: fx 0 0, 0 fy 0, cx cy 1"
        )
    width, height = (round(check.number(side, values[side])) for side in ("width", "height"))
    lens = Intrinsics(width, height, *matrix[[0, 4, 6, 7]])
    if "depth_scale" not in values:
        return lens, None
    if (counts := check.number("depth_scale", values["depth_scale"], "positive")) < 1:
        raise InputError(f"depth_scale must be counts in a metre, as in Open3D, not {counts:g}")
    return lens, 1 / counts


def _viewer(rows: list[str]) -> Lens:
    pairs = [re.split(r"[,;\t]", row.replace('"', ""), maxsplit=1) for row in rows]
    values = {p[0].strip().lower(): p[1].strip(" ,;\t").lower() for p in pairs if len(p) == 2}
    optics = [float(values[name].replace(",", ".")) for name in ("fx", "fy", "ppx", "ppy")]
    if values.get("format", "z16") != "z16":
        raise InputError(f"it describes an image in {values['format'].upper()}, not depth in Z16")
    # The Viewer misspells this key. It omits the coefficients, which are zero for a D400's depth.
    model = values["distortion" if "distortion" in values else "distorsion"].replace(" ", "_")
    width, height = (int(values[f"resolution {axis}"]) for axis in "xy")
    return Intrinsics(width, height, *optics, model=model), None  # type: ignore[misc,arg-type]
