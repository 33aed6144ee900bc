"""Grids to and from files. See docs/formats.md."""

import re
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.io import savemat

from .. import _checks as check
from .._archive import check_version
from .._files import PathLike, as_path, atomic, read_text, readable, writable
from .._values import Points
from ..errors import InputError
from ..imaging import Grid, Intrinsics, measure, read_frame, scan_repair, to_grid
from ..imaging.frame_files import IMAGES, RECORDINGS
from ._clouds import CLOUDS
from ._header import split
from ._matlab import MATRICES, read_matlab
from ._numbers import Numbers
from ._sheets import WORKBOOKS
from ._table import MAX_BYTES, Choice, Column, Table, no_options
from .points import read_points

FORMAT, VERSION = "bladderlib.grid", 1
FRAMES = (".npz", *RECORDINGS, ".raw", *IMAGES)
TEXTS = (".csv", ".txt", ".tsv", ".xyz", ".dat")
POINTS = (*TEXTS, *WORKBOOKS[:2], *CLOUDS, ".mat")
THESIS_NAME = re.compile(r"kpa[_ -]?(\d+(?:\.\d+)?)(?:[_ -](\d{4,8}))?(?:[_-](\d{1,3}))?", re.I)
HEADER = ["row", "column", "x [m]", "y [m]", "z [m]"]
MARKER = re.compile(rf"# ?{FORMAT}\W+(\w+)")
# Of `read_points` or `read_frame`: a unit, a file, a scale, columns or intrinsics.
ReaderOption = PathLike | float | Choice | Intrinsics


def write_points(points: Grid | ArrayLike, path: PathLike, *, overwrite: bool = False) -> Path:
    """Write a grid or a list of points, as .csv or as the thesis's .mat.

    `read_points` reads either back, and `read_grid` restores a `Grid` whole.

    Parameters
    ----------
    points
        A `Grid`, or (P, 3) positions in m. NaN marks a missing point.
    path
        The file, whose ending chooses the format: .csv or .mat.
    overwrite
        Whether a file of that name may be replaced.

    Returns
    -------
    pathlib.Path
        The file that was written.
    """
    file = writable(path, overwrite)
    kind = check.option(f"the ending of {file}", file.suffix.lower(), (".csv", ".mat"))
    if not isinstance(points, Grid):
        points = check.shaped("points", points, (None, 3), holes=True)
    with atomic(file) as scratch:
        if kind == ".mat":
            savemat(scratch, _variables(points), appendmat=False)
        else:
            rows = (",".join(map(_cell, row)) + "\n" for row in _rows(points))
            with scratch.open("w", encoding="ascii") as stream:
                stream.writelines(rows)
    return file


def read_grid(
    path: PathLike,
    shape: tuple[int, int] = (32, 32),
    *,
    repair: bool | None = None,
    **options: ReaderOption,
) -> Grid:
    """Read a grid of dots from any file that holds one.

    A grid that `write_points` saved comes back as it was. A camera's frame is measured, and other
    points are put on a lattice.

    Parameters
    ----------
    path
        A saved grid, or any file that `read_points` or `imaging.read_frame` opens.
    shape
        The (rows, columns) of the lattice of dots. A saved grid keeps its own.
    repair
        Whether to pass the points through `imaging.repair`, as those from the thesis's capture
        script need. By default such points are known by their negative z, and by a name like
        ``kpa_110_0204-3``.
    **options
        Passed on to `imaging.read_frame` or `read_points`, such as ``unit="mm"``.

    Returns
    -------
    Grid
        The dots in rows and columns, in m.
    """
    return grid_and_note(as_path(path), shape, repair, options)[0]


def grid_and_note(
    file: Path, shape: tuple[int, int], repair: bool | None, options: dict[str, Any]
) -> tuple[Grid, str]:
    """The grid, and a word on anything that was done to it unasked."""
    source: Any
    if file.suffix.lower() in FRAMES:
        source = read_frame(file, **options)
    elif (saved := _saved(readable(file, MAX_BYTES))) is not None:
        return saved, ""
    else:
        source = read_points(file, **options)
    with check.located(file):
        if not isinstance(source, np.ndarray):
            return measure(source, shape), ""
        if repair is None:
            repair = bool(thesis_name(file)) and not (source[:, 2] > 0).any()
        grid = to_grid(scan_repair.repair(source) if repair else source, shape)
        return grid, "repaired, as a scan by the thesis's script" * repair


def thesis_name(file: Path) -> re.Match[str] | None:
    """Absolute kPa, date and repeat, from the file's name or its folder's."""
    return THESIS_NAME.fullmatch(file.stem) or THESIS_NAME.fullmatch(file.absolute().parent.name)


def _cell(value: Any) -> str:
    return "" if value != value else str(value)


def _rows(points: Grid | Points) -> Any:
    if not isinstance(points, Grid):
        yield HEADER[2:]
        # A row of empty cells would be a blank line, and the points after it would move up.
        yield from (["NaN"] * 3 if np.isnan(row).any() else row.tolist() for row in points)
        return
    yield f"# {FORMAT}", VERSION
    yield "# shape", *points.placed.shape
    yield "# label", points.label
    yield "# up", *points.up.tolist()
    if points.gravity is not None:
        yield "# gravity", *points.gravity.tolist()
    yield "# rejected", *points.rejected.ravel().tolist()
    yield HEADER
    for cell in np.ndindex(points.placed.shape):
        yield *cell, *points.points[cell].tolist()


def _variables(points: Grid | Points) -> dict[str, Any]:
    x = points.points if isinstance(points, Grid) else points
    placed = x[np.isfinite(x).all(axis=-1)]
    values = {"Q": np.concatenate([placed.T.ravel(), np.zeros(placed.size)])}
    if not isinstance(points, Grid):
        return values
    own = {"format": FORMAT, "version": VERSION, "label": points.label, "up": points.up}
    own |= {} if points.gravity is None else {"gravity": points.gravity}
    matrices = dict(zip(MATRICES, np.moveaxis(x, -1, 0), strict=True))
    return values | matrices | {"bladderlib": own | {"rejected": points.rejected.ravel()}}


def _saved(file: Path) -> Grid | None:
    """The grid, if `write_points` saved one here."""
    try:
        if file.suffix.lower() == ".mat":
            values = read_matlab(file, ["bladderlib", *MATRICES])
            if (own := values.get("bladderlib")) is None:
                return None
            check_version(own["version"], VERSION)
            points = np.dstack([values[name] for name in MATRICES])
        elif file.suffix.lower() in TEXTS and (marker := MARKER.search(read_text(file))):
            check_version(marker[1], VERSION)
            own, points = _from_text(file)
        else:
            return None
        rejected = np.reshape(own["rejected"], (-1, 3))
        return Grid(points, own["up"], rejected, own["label"], own.get("gravity"))
    except InputError as error:
        raise InputError(f"{file}: {str(error).removeprefix(str(file)).lstrip(':, ')}") from None
    except (LookupError, ValueError, TypeError) as error:
        raise InputError(f"{file}: the saved grid is damaged ({error!r})") from None


@no_options()
def _from_text(file: Path) -> tuple[dict[str, Any], Points]:
    """The notes, and each dot in its cell, however a spreadsheet has sorted rows and columns."""
    axes = [Column(axis, [rf"^{axis}\b"], ("length",)) for axis in "xyz"]
    table = Table(file, [Column("row", ["^row$"]), Column("column", ["^column$"]), *axes])
    notes = {}
    for line in table.lines[: table.start]:
        # A program that changes the separator may leave comment lines as they were.
        name, *cells = split(line, table.separator if table.separator in line[:13] else ",") or [""]
        notes[name.strip("# ")] = list(filter(None, cells))
    lists = {"shape", "up", "rejected", "gravity"} & set(notes)
    own = {name: [float(cell.replace(",", ".")) for cell in notes[name]] for name in lists}
    values, shape = Numbers(table).read()[0], tuple(map(int, own["shape"]))
    values = values[np.lexsort(values[:, 1::-1].T)]
    if len(values) != prod(shape) or not np.array_equal(values[:, :2], list(np.ndindex(shape))):
        raise InputError(
            f"it must list each cell of its {shape[0]} × {shape[1]} grid once. Is it cut off? "
            "To drop a dot, empty its x, y and z"
        )
    return own | {"label": notes["label"][0]}, values[:, 2:].reshape(*shape, 3)
