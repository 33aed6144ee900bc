"""Measuring a file, or each file of a folder, for `bladderlib measure`."""

import sys
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

from .._files import as_path
from ..errors import CameraError, InputError
from ..imaging import fit_surface, level
from ..imaging.grid import lattice_shape
from ._folders import scans_in
from .grids import FRAMES, grid_and_note, write_points

FRAME_OPTIONS = ("intrinsics", "depth_scale")
POINT_OPTIONS = ("unit", "layout", "sheet", "columns", "decimal")


def measure_files(
    source: Path,
    output: Path,
    shape: tuple[int, int],
    ending: str,
    levelled: bool,
    repair: bool | None,
    options: dict[str, Any],
) -> None:
    """A file that fails is reported and the rest go on; InputError then counts the failures."""
    shape = lattice_shape(shape)
    files = scans_in(source) if as_path(source).is_dir() else {source: []}
    if not files:
        raise InputError(f"{source}: it holds no frames, and no files of points")
    single = output.suffix.lower() in (".csv", ".mat") and not as_path(output).is_dir()
    if single and len(files) > 1:
        raise InputError(f"{output}: there are {len(files)} scans, so the output must be a folder")
    stems, failed = Counter(file.stem for file in files), 0
    for done, file in enumerate(files, 1):
        stem = file.stem if stems[file.stem] == 1 else f"{file.parent.name}_{file.stem}"
        names = FRAME_OPTIONS if file.suffix.lower() in FRAMES else POINT_OPTIONS
        own = {name: options[name] for name in names if options[name] is not None}
        count = f"[{done}/{len(files)}]"
        for other in files[file]:
            print(
                count,
                f"{other} is left out, as a copy of {file.name}. Rename it if it is none",
                flush=True,
            )
        try:
            target = output if single else output / f"{stem}.{ending}"
            if as_path(target).exists():
                raise InputError(f"{target}: already exists; move it, or choose another --output")
            with warnings.catch_warnings(record=True) as caught:
                grid, note = grid_and_note(file, shape, repair, own)
            grid = level(grid) if levelled else grid
            write_points(grid, target)
        except (InputError, CameraError) as error:
            if len(files) == 1:
                raise
            failed += 1
            print(count, error, file=sys.stderr, flush=True)
            continue
        print(count, f"{file.name} -> {target}", flush=True)
        for line in filter(None, [grid, fit_surface(grid), note, *(w.message for w in caught)]):
            print(" " * len(count), line, flush=True)
    if failed:
        raise InputError(f"{failed} of {len(files)} scans failed; the others are in {output}")
