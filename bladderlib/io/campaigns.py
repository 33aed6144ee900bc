"""A folder of captures at known pressures. See docs/formats.md."""

import warnings
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

import pandas as pd

from .. import _checks as check
from .._files import PathLike, as_path
from .._progress import progress_bar
from ..dynamics.air import gauge
from ..errors import InputError
from ..imaging import Frame, Grid
from ._folders import scans_in
from ._manifest import MANIFEST, NEW, Manifest
from .grids import POINTS, read_grid, thesis_name, write_points

AMBIENT_KPA = 101
PLAUSIBLE_KPA = (90, 200)  # absolute, in a silicone bladder


def save_capture(folder: PathLike, grid: Grid, pressure: float, frame: Frame | None = None) -> Path:
    """Add a measured grid to a campaign: a folder of captures at known pressures.

    The grid gets a file of its own, and a line in the folder's manifest.csv. Nothing is ever
    overwritten.

    Parameters
    ----------
    folder
        The campaign's folder, which is made if need be.
    grid
        The measured dots.
    pressure
        The gauge pressure at which they were measured, in Pa.
    frame
        The camera's frame, to keep beside the grid so that it can be measured again.

    Returns
    -------
    pathlib.Path
        The grid's new file, named by pressure and repeat, as in ``pa_500-1.csv``.
    """
    folder, pressure = as_path(folder), gauge("pressure", pressure)
    check.instance("grid", grid, Grid)
    if frame is not None:
        check.instance("frame", frame, Frame)
    listing = folder / MANIFEST
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not _has_manifest(folder) and any(map(thesis_name, scans_in(folder))):
            raise InputError(
                f"{folder}: a manifest would hide the thesis's scans here. Use another folder"
            )
        file = _reserve(
            folder, pressure, Manifest(listing).entries if _has_manifest(folder) else ()
        )
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror or error}") from error
    try:
        write_points(grid, file, overwrite=True)
    except BaseException:
        file.unlink()
        raise
    try:
        if not _has_manifest(folder):
            listing.touch()
            with listing.open("r+b") as stream:  # two kernels at once would write the same bytes
                stream.write(NEW)
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        Manifest(listing).append(file.name, pressure, now)
    except OSError as error:
        raise InputError(
            f"{listing}: cannot be written ({error.strerror or error}); is it open in a "
            f"spreadsheet? The capture is saved as {file.name}: add its line by hand"
        ) from None
    finally:
        if frame is not None:
            frame.save(file.with_suffix(".npz"))
    return file


def read_campaign(
    folder: PathLike,
    shape: tuple[int, int] = (32, 32),
    pressures: Mapping[str, float | None] | None = None,
) -> pd.DataFrame:
    """Read a campaign: a folder of captures at known pressures.

    Parameters
    ----------
    folder
        It has a manifest.csv, as `save_capture` writes, or else files named as the thesis's are:
        ``kpa_110_0204-3`` is at 110 kPa absolute, and 101 kPa is ambient.
    shape
        The (rows, columns) of the lattice of dots, for files that are not saved grids.
    pressures
        Only for the thesis's names: overrides a name, or its first part, with a gauge pressure in
        Pa, or with None to leave it out, as in ``{"kpa_1072": 6200, "kpa_430": None}``.

    Returns
    -------
    pandas.DataFrame
        A row for each capture, indexed by file name and sorted by pressure. The columns are the
        gauge `pressure` in Pa, `repeat` (from 1), `time`, the grid's `label`, the number of `dots`,
        and the `grid`.

    Examples
    --------
    >>> import tempfile
    >>> import bladderlib as bl
    >>> grid = bl.imaging.Grid(bl.sheet_mesh(4).points.reshape(4, 4, 3), label="synthetic")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     files = [bl.io.save_capture(folder, grid, pressure) for pressure in (500, 0)]
    ...     table = bl.io.read_campaign(folder)
    >>> table.pressure.tolist(), table.dots.tolist()
    ([0.0, 500.0], [16, 16])
    """
    folder = as_path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder}: {'is not a folder' if folder.exists() else 'no such folder'}")
    if pressures is not None:
        check.instance("pressures", pressures, Mapping)
    if not _has_manifest(folder):
        entries = _by_name(folder, pressures or {})
    elif pressures:
        raise InputError(f"{folder}: its pressures are in {MANIFEST}; change them there")
    else:
        entries = [(name, *rest) for name, rest in Manifest(folder / MANIFEST).entries.items()]
    if not entries:
        raise InputError(
            f"{folder}: it holds no captures, neither in a {MANIFEST} nor named like kpa_110_0204-3"
        )
    table = pd.DataFrame(entries, columns=["file", "pressure", "time"]).set_index("file")
    table.insert(1, "repeat", table.groupby("pressure").cumcount() + 1)
    grids = []
    with progress_bar("reading: {n} of {total} captures |{bar}|", len(table)) as bar:
        for name in table.index:
            grids.append(read_grid(folder / name, shape))
            bar.update()
    labels, dots = [grid.label for grid in grids], [grid.placed.sum() for grid in grids]
    return table.assign(label=labels, dots=dots, grid=grids).sort_values(["pressure", "repeat"])


def _has_manifest(folder: Path) -> bool:
    """The start of a header, which a full disk may leave, is none."""
    file = folder / MANIFEST
    return file.exists() and not (
        file.stat().st_size < len(NEW) and NEW.startswith(file.read_bytes())
    )


def _reserve(folder: Path, pressure: float, listed: Collection[str]) -> Path:
    """Create the first free name. That cannot race with another kernel that saves here."""
    for repeat in count(1):
        file = folder / f"pa_{pressure:g}-{repeat}.csv"
        if file.name not in listed and not file.with_suffix(".npz").exists():
            with suppress(FileExistsError):
                file.touch(exist_ok=False)
                break
    return file


def _by_name(folder: Path, given: Mapping[str, float | None]) -> list[tuple[str, float, str]]:
    entries, doubtful, others, used = [], set(), [], set()
    for file, twins in scans_in(folder, POINTS).items():
        # The thesis saved each scan as text, and again as .mat.
        if twins := [twin for twin in twins if twin.suffix.lower() != ".mat"]:
            warnings.warn(f"{twins[0]} is left out, as a copy of {file.name}", stacklevel=3)
        if not (name := thesis_name(file)):
            others.append(file.name)
            continue
        short = name[0][: name.end(1)]
        pressure: float | None = 1e3 * (float(name[1]) - AMBIENT_KPA)
        if key := next((key for key in (name[0], short) if key in given), None):
            pressure = None if given[key] is None else gauge(f"pressures[{key!r}]", given[key])
            used |= {name[0], short}
        elif not PLAUSIBLE_KPA[0] <= float(name[1]) <= PLAUSIBLE_KPA[1]:
            doubtful.add(short)
        if pressure is not None:
            order = name[2] or "", int(name[3] or 0)
            entries.append((order, (file.relative_to(folder).as_posix(), pressure, name[2] or "")))
    if unused := [key for key in given if key not in used]:
        raise InputError(f"{folder}: pressures has {unused}, but no scan is named so")
    if doubtful:
        example = ", ".join(f'"{name}": ...' for name in sorted(doubtful))
        raise InputError(
            f"{folder}: {' and '.join(sorted(doubtful))} cannot be an absolute pressure in "
            f"kPa. Pass pressures={{{example}}}, with gauge pascals, or None to leave one out"
        )
    if entries and others:
        warnings.warn(
            f"{folder}: left out, since their names give no pressure: {others}", stacklevel=3
        )
    return [entry for _, entry in sorted(entries)]
