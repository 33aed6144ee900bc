"""Which of a folder's files are scans."""

from pathlib import Path

from .._files import as_path
from ..errors import InputError
from ..imaging.frame_files import IMAGES, image_pair
from ._manifest import MANIFEST
from .grids import FRAMES, POINTS, THESIS_NAME

MAX_FILES = 10_000
KINDS = (*FRAMES, *POINTS)  # of several files with one name, the first kind is the scan
PARTS = ("color", "colour", "depth", "image", "images", "rgb")


def scans_in(folder: Path, kinds: tuple[str, ...] = KINDS) -> dict[Path, list[Path]]:
    """One file for each scan, with the others of its name that are passed over for it.

    They lie here, or in a subfolder that is named as the thesis's or Open3D's.
    """
    inner = [
        path
        for path in sorted(folder.iterdir())
        if path.is_dir() and (THESIS_NAME.fullmatch(path.name) or path.name.lower() in PARTS)
    ]
    files = [
        file
        for each in (folder, *inner)
        for file in as_path(each).iterdir()
        if file.suffix.lower() in kinds and file.is_file() and not _is_incidental(file)
    ]
    if len(files) > MAX_FILES:
        raise InputError(f"{folder}: its {len(files):,} files are over the limit of {MAX_FILES:,}")
    found: dict[Path, list[Path]] = {}
    for file in sorted(files, key=lambda file: (kinds.index(file.suffix.lower()), file)):
        found.setdefault(_depth_image(file).absolute().with_suffix(""), []).append(file)
    return {
        file: [other for other in others if _depth_image(other) != _depth_image(file)]
        for file, *others in sorted(found.values())
    }


def _is_incidental(file: Path) -> bool:
    name = file.stem.lower()
    return (
        name.startswith((".", "~$", "readme", "licen"))
        or name.endswith("metadata")
        or file.name.lower() == MANIFEST
    )


def _depth_image(file: Path) -> Path:
    try:
        return image_pair(file)[0].absolute() if file.suffix.lower() in IMAGES else file
    except InputError:  # reading it will say why
        return file
