"""A pressure-sensor mat's matrix of readings. See docs/formats.md."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from .. import _checks as check
from .._files import PathLike, readable
from .._values import Floats
from ..dynamics.model import STANDARD_GRAVITY
from ..errors import InputError
from ._header import COMMENT, Row, filled, is_number, split
from ._numbers import STATISTIC, Numbers
from ._sheets import MAX_COLUMNS, SEPARATOR
from ._table import Column, Table
from ._units import FACTORS, SCALE, plain, units_in

if TYPE_CHECKING:
    from ..forcebed import PressureMap

Rows = dict[int, Row]  # by line number
MAX_BYTES, MAX_LINES, MAX_SIDE = 5 * 10**6, 10_000, 256
MIN_CELL, MAX_CELL, MAX_LENGTH = 5e-4, 0.2, 3.0  # m
MAX_MASS = 1000  # kg
NOISE = 0.05  # of the peak
UNITS = (*FACTORS["pressure"], "counts")
LABEL = re.compile(r"(?i)(?:r|row)?[ _]?(\d{1,4})")
AXIS = re.compile(r"([xy]|row|col(umn)?)(\b|_)")
COUNTS = re.compile(r"\bcounts\b|(\bunits?\W+|[\[(])(raw|adc)\b")
FOREIGN = re.compile(r"\b(?:(?:[cm]m|in) ?h2o|\w+/cm2|torr)\b")
ONE_FRAME = "Save one frame to a file"
LIST = "it looks like a list of x, y and pressure. Save a matrix, as pandas' pivot makes"


def read_mat(
    path: PathLike,
    cell: float | tuple[float, float],
    unit: str,
    *,
    mass: float | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> "PressureMap":
    """Read one frame of a pressure-sensor mat, to show beside a simulated map.

    Parameters
    ----------
    path
        A text, CSV or .xlsx file with one reading for each sensor, from 2 × 2 to 256 × 256. Its
        rows follow one another along the bed (x), head first, and its columns across it (y).
    cell
        The distance between neighbouring sensors in m: one number, or (along, across).
    unit
        The readings' unit, such as "mmHg", "kPa" or "psi"; or "counts" if the mat is uncalibrated.
    mass
        The mass that lies on the mat in kg, only with ``unit="counts"``. Pressure is then taken as
        proportional to the counts c, and adds up to the weight: p = mass·g·c / (cell area·Σc).
    sheet
        The name of the sheet, if a workbook has several with numbers.
    decimal
        The decimal mark, "." or ",", if the file leaves it in doubt.

    Returns
    -------
    PressureMap
        Pressure in Pa, centred on x = y = 0. The file's first reading has the most negative x and
        y. Slightly negative readings are sensor noise, and become 0.

    Examples
    --------
    >>> import tempfile
    >>> import bladderlib as bl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with open(f"{folder}/seat.csv", "w") as file:
    ...         print("12,30,14", "18,45,20", sep="\\n", file=file)
    ...     mat = bl.io.read_mat(file.name, cell=0.0254, unit="mmHg")
    >>> round(float(mat.pressure.max()))  # Pa
    6000
    """
    sides, unit = _sides(cell), check.option("unit", unit, UNITS)
    if (unit == "counts") != (mass is not None):
        raise InputError("unit='counts' and mass=, in kg, go together: pass both, or neither")
    if mass is not None and (mass := check.number("mass", mass, "positive")) > MAX_MASS:
        raise InputError(f"mass must be at most {MAX_MASS} kg, not {mass:g}. Is it in kilograms?")
    file = readable(path, MAX_BYTES)
    try:
        table = Table(file, [], [0], sheet)
    except InputError as error:
        cause = "it holds no matrix of numbers, of at least 2 × 2"
        raise InputError(re.sub(r"columns=\[0] .*", cause, str(error))) from None
    values = _readings(table, unit, decimal)
    if (length := (sides * values.shape).max()) > MAX_LENGTH:
        raise InputError(
            f"{file}: {len(values)} × {len(values.T)} cells of this size span {length:.3g} m, over "
            f"the limit of {MAX_LENGTH:g} m. Is cell right, and does the file hold just one frame?"
        )
    if mass is not None:
        if not values.any():
            raise InputError(f"{file}: every count is 0, so they cannot add up to a weight")
        values /= values.max()
        values *= mass * STANDARD_GRAVITY / (values.sum() * sides.prod())
    x, y = (s * (np.arange(n) - (n - 1) / 2) for s, n in zip(sides, values.shape, strict=True))
    from ..forcebed import PressureMap  # which the other readers need not load

    return PressureMap(x, y, values)


def _sides(cell: float | tuple[float, float]) -> Floats:
    if (sides := check.array("cell", cell, "positive")).shape not in ((), (2,)):
        raise InputError(f"cell must be one number or (along, across), not of shape {sides.shape}")
    if sides.min() < MIN_CELL or sides.max() > MAX_CELL:
        raise InputError(f"cell must be {MIN_CELL} to {MAX_CELL} m, not {cell}. Is it in metres?")
    return np.broadcast_to(sides, 2)


def _readings(table: Table, unit: str, decimal: str | None) -> Floats:
    """The matrix in Pa, or in counts."""
    rows, first = _matrix(table)
    _check_unit(table, rows, unit)
    lines, width = list(rows), max(map(filled, rows.values()))
    if min(shape := (len(rows), width - first)) < 2:
        raise table.error(lines[0], f"a mat is at least 2 × 2, not {shape[0]} × {shape[1]}")
    table.start, table.names = lines[0] - 1, [""] * width
    table.sample = [row[:width] for row in rows.values()]
    kinds, most = ((), np.inf) if unit == "counts" else (("pressure",), 1e6)
    table.columns = [
        Column("reading", (), kinds, unit, most=most, at=at) for at in range(first, width)
    ]
    numbers = Numbers(table, decimal)
    values = np.array([[numbers.cell(*row, c) for c in table.columns] for row in table.rows()])

    def refuse(bad: np.ndarray, cause: str) -> None:
        for i, j in np.argwhere(bad)[:1]:
            text = rows[lines[i]][first + j]
            raise table.error(lines[i], f"{text!r} in column {first + j + 1} {cause}")

    refuse(~np.isfinite(values), "is no reading. Every cell needs one, and labels must count up")
    for name, along in (("row", values), ("column", values.T)):
        if any(_even(along[0, at:]) and not _even(along[1, at:]) for at in (0, 1)):  # or a corner
            raise table.error(
                lines[0], f"the first {name} looks like positions or times. Remove it"
            )
    if shape[1] == 3 and len(np.unique(values[:, :2], axis=0)) == len(values) > 3:
        repeated = all(2 * len(set(axis)) <= len(axis) for axis in values.T[:2])
        if repeated:
            raise table.error(lines[0], LIST)
    noise = max(NOISE * values.max(), FACTORS["pressure"]["mmHg"] if kinds else 0)
    refuse(values < -noise, "is negative, by more than a sensor's noise. Was the mat zeroed?")
    return values.clip(0)


def _matrix(table: Table) -> tuple[Rows, int]:
    """The rows of readings, and the place in them of the first reading."""
    if any(table.lines[MAX_LINES:]):
        raise table.error(MAX_LINES + 1, f"over the limit of {MAX_LINES:,} lines. {ONE_FRAME}")
    rows: Rows = {}
    for line, text in enumerate(table.lines, 1):
        if COMMENT.match(text):
            continue
        row = split(text, table.separator)
        if (size := filled(row)) > MAX_SIDE + 1 or len(rows) > MAX_SIDE + 1 + table.start:
            raise table.error(line, f"over the limit of {MAX_SIDE} × {MAX_SIDE}. {ONE_FRAME}")
        if table.separator == SEPARATOR and size == MAX_COLUMNS:
            raise table.error(line, f"a sheet's limit is {size - 1} columns. Save it as CSV")
        rows[line] = row
    width = max(sizes := [filled(row) for row in table.sample] or [0], key=sizes.count)
    # What is mostly numbers is no title, but labels or a damaged row.
    counts = ((line, sum(map(is_number, row)), filled(row)) for line, row in rows.items())
    early = (line for line, count, size in counts if 2 * count >= max(size, width, 1))
    start = min(next(early, len(table.lines)), table.start + 1)
    header = [[], *(row for line, row in rows.items() if line < start)][-1]
    if not (rows := {line: row for line, row in rows.items() if line >= start}) or not width:
        raise InputError(f"{table.file}: it holds no matrix of numbers, of at least 2 × 2")
    rows, first = _without_labels(table, rows, header, width)
    _check_gaps(table, list(rows))
    for line, row in rows.items():
        if not any(map(is_number, row)) or re.match(r"(?i)frame|time", row[0]):
            raise table.error(line, f"{row[0][:40]!r} is among the readings. {ONE_FRAME}")
        if filled(row) != width:
            cause = f"{filled(row)} values, where most rows have {width}"
            raise table.error(line, f"{cause}. Is a cell empty, or the file cut off?")
    if max(len(rows), width - first) > MAX_SIDE:
        raise table.error(max(rows), f"over the limit of {MAX_SIDE} × {MAX_SIDE}. {ONE_FRAME}")
    return rows, first


def _without_labels(table: Table, rows: Rows, header: Row, width: int) -> tuple[Rows, int]:
    """Labels are dropped where they cannot be readings, and refused where they might be."""
    (line, top), *below = rows.items()
    first = min(next(at for at, c in enumerate([*row, "end"]) if c) for row in rows.values())
    top, side = top[first : filled(top)], ["".join(row[first:][:1]) for row in rows.values()]
    corner, short = not is_number(side[0]), len(top) == width - first - 1
    if _counts_up(top if short else top[1:]) and _counts_up(side[1:]) and (corner or short):
        if not short and len(top) != width - first:
            raise table.error(line, "the labels do not fit the rows. Is a column empty?")
        return dict(below), first + 1
    names = [plain(name) for name in header[first : filled(header)]]
    if len(names) > width - first and _counts_up([re.sub(r"\D", "", n) for n in names if n]):
        raise table.error(line, "the header names more columns than this row has. Is one empty?")
    if len(names) == width - first:
        _check_names(table, line, names)
    unnamed = len(names) == width - first - 1 > 1 and table.separator != " "  # as R writes
    named = len(names) == width - first and re.fullmatch(r"|row|index|unnamed: 0", names[0])
    if _counts_up(side) and (corner or named or (unnamed and len(set(names)) == len(names))):
        first, side = first + 1, []
        top = top[1:]
    both = _counts_up(top[1:]) and _counts_up(side[1:]) and max(len(top), len(side)) > 2
    if both or _counts_up(top) or _counts_up(side):
        raise table.error(
            line,
            f"the first {'column' if _counts_up(side) else 'row'} counts up, so it may be labels "
            "or readings. Remove labels, or number both rows and columns, with an empty corner",
        )
    return rows, first


def _check_names(table: Table, line: int, names: Row) -> None:
    """What a header, as wide as the matrix that starts on this line, gives away."""
    if len(names) < 5 and sum(bool(AXIS.match(name)) for name in names) == 2:
        raise table.error(line, LIST)
    if len(set(names)) == 1 and not re.search("press|count", names[0]) and not units_in(names[0]):
        raise table.error(line, f"the row of {names[0]!r} above may stand for lost readings")
    for name in names if table.separator != " " or len(names) > 4 else []:  # else a short title
        if re.match(r"time|frame", name) or STATISTIC.fullmatch(name):
            raise table.error(line, f"the column {name!r} holds no readings. Remove it")


def _counts_up(cells: Sequence[str]) -> bool:
    """Whether they run 0, 1, 2... or 1, 2, 3..."""
    numbers = [int(found[1]) if (found := LABEL.fullmatch(cell)) else -1 for cell in cells]
    return len(cells) > 1 and numbers in ([*range(len(cells))], [*range(1, len(cells) + 1)])


def _even(values: Floats) -> bool:
    """Whether five or more rise or fall in equal steps, but for rounding."""
    steps = np.diff(values)
    return len(values) > 4 and bool(np.ptp(steps) < 0.1 * abs(steps.mean()))


def _check_gaps(table: Table, lines: list[int]) -> None:
    """A gap may part two frames, or stand for a lost row. A remark, or double spacing, is none."""
    gaps = {at: table.lines[a : b - 1] for at, (a, b) in enumerate(pairwise(lines), 1) if b > a + 1}
    if len(gaps) == len(lines) - 1 and not any("".join(gap).strip() for gap in gaps.values()):
        return
    for at, gap in gaps.items():
        remark = all(re.search(r"\w", text) and "frame" not in text.lower() for text in gap)
        if not remark or (at > 1 and (2 * at in gaps or 2 * at == len(lines))):
            cause = "a gap in the matrix may start another frame, or be a row of empty cells"
            raise table.error(lines[at - 1] + 1, f"{cause}. {ONE_FRAME}, with no gaps")


def _check_unit(table: Table, rows: Rows, unit: str) -> None:
    """No note may name another unit, but for a figure such as "Peak 9 psi" if one names ours."""
    notes = {line: plain(text) for line, text in enumerate(table.lines, 1) if line not in rows}
    stated = [
        (line, name, SCALE.get(name, name) == SCALE.get(unit, unit))
        for line, text in notes.items()
        for name in units_in(text, ("pressure",)) + FOREIGN.findall(text)
        or ["counts"] * bool(COUNTS.search(text))
    ]
    confirmed = any(agrees for *_, agrees in stated)
    for line, name, agrees in stated:
        if not agrees and not (confirmed and re.search(r"\b\d", notes[line])):
            raise table.error(line, f"it says {name}, but unit={unit!r}. Correct one of them")
