"""Tables of numbers in text, as programs, people and spreadsheets save them."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from math import prod
from pathlib import Path

import numpy as np

from .._files import lines
from .._progress import progress_bar
from .._values import Floats, Indices
from ..errors import InputError

Row = tuple[int, list[str]]  # a line's number, and its cells
SAMPLE = 200  # lines looked at to tell the separator, and the most that may stand above the numbers
BLOCK = 60_000  # values converted at a time
MISSING = {"", "nan", "na", "n/a", "#n/a", "null"}
NUMBER = re.compile(r"[+-]?([0-9]+\.?|[0-9]*[.,][0-9]+)([eE][+-]?[0-9]+)?")
SEPARATORS = ("\t", ";", "|", " ", ",")  # the earlier wins a tie
FAILED_FORMULA = re.compile(r"#(N/A|NV|[\w/]+[!?])", re.I)  # as #DIV/0!, which is no comment
SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average", "min", "max", "std"}
COMMENT = ("#", "%", "//")


@dataclass(frozen=True)
class Table:
    """The rows above the numbers (titles and header), and the rows from there on, still unread.

    A text file's `body` is its first rows, and `rest` its other lines, not yet split.
    """

    above: list[Row]
    body: Iterable[Row]
    rest: Iterable[tuple[int, str]] = ()
    separator: str = ","


def read_table(file: Path) -> Table:
    numbered = lines(file)
    sample = list(islice(numbered, SAMPLE))
    separator = max(SEPARATORS, key=lambda mark: prod(_typical(list(split(sample, mark)))[:2]))
    start = split_table(split(sample, separator))
    body = list(start.body)
    _check_end(file, body, separator)
    return Table(start.above, body, numbered, separator)


def split_table(rows: Iterator[Row]) -> Table:
    """The numbers begin at the first row with three of them, or failing that with two."""
    head = list(islice(rows, SAMPLE))
    *_, width = _typical(head)
    data = [0 if _is_title(cells, width) else _numbers(cells) for _, cells in head]
    first = next((i for least in (3, 2) for i, n in enumerate(data) if n >= least), len(head))
    # A damaged first row is data too, and must not be skipped as a title.
    while first and (
        data[first - 1] > 1
        or (data[first - 1] and _is_number(head[first - 1][1][0]) and len(head[first - 1][1]) > 1)
    ):
        first -= 1
    return Table(head[:first], (r for r in chain(head[first:], rows) if not is_comment(r[1])))


def to_numbers(file: Path, table: Table, columns: list[int] | None) -> tuple[Floats, Indices]:
    """Some or all columns as floats, NaN where empty, and each row's line number."""
    numbers = _Numbers(file, columns)
    rows, rest = iter(table.body), iter(table.rest)
    with progress_bar("reading: {n:,} rows, {elapsed}") as bar:
        while some := list(islice(rows, 1000)):
            numbers.add_rows(some)
            bar.update(len(some))
        while block := list(islice(rest, max(BLOCK // max(numbers.width, 1), 1))):
            if not numbers.add_plain(block, table.separator):
                numbers.add_rows(r for r in split(block, table.separator) if not is_comment(r[1]))
            bar.update(len(block))
    if not numbers.lines:
        raise InputError(f"{file}: it holds no rows of numbers")
    values = np.frombuffer(numbers.values).reshape(len(numbers.lines), -1)
    return values, np.frombuffer(numbers.lines, dtype=np.int64)


class _Numbers:
    """The values read so far, and what later rows must agree with."""

    def __init__(self, file: Path, columns: list[int] | None) -> None:
        self.file, self.columns = file, columns
        self.values, self.lines = array("d"), array("q")
        self.width, self.marks = 0, set[str]()

    def add_rows(self, rows: Iterable[Row]) -> None:
        columns = self.columns
        for line, cells in rows:
            self.width = self.width or len(cells)
            if len(cells) != self.width and (
                columns is None or len(cells) > self.width or len(cells) <= max(columns)
            ):
                raise InputError(
                    f"{self.file}, line {line}: {len(cells)} values, where the first row has "
                    f"{self.width}. Is the file cut off, or the row damaged?"
                )
            if columns is not None:
                cells = [cells[i] if i < len(cells) else "" for i in columns]
            self.values.extend([to_number(cell, self.file, line) for cell in cells])
            self.lines.append(line)
            self.marks.update(filter("".join(cells).__contains__, ".,"))
            if len(self.marks) > 1:
                raise InputError(
                    f"{self.file}, line {line}: its numbers hold both points and commas. "
                    "Save them with one decimal mark, and no thousands separator"
                )

    def add_plain(self, block: list[tuple[int, str]], separator: str) -> bool:
        """Lines of nothing but numbers, several times faster. False if they need `add_rows`."""
        text = "\n".join(line for _, line in block)
        marks = self.marks | {mark for mark in ".," if mark != separator and mark in text}
        text = text if separator == "," else text.replace(",", ".")
        delimiter = None if separator == " " else separator
        try:
            values = np.loadtxt(text.split("\n"), delimiter=delimiter, comments=None, ndmin=2)
            chosen = values if self.columns is None else values[:, self.columns]
        except (ValueError, IndexError):
            return False
        if len(marks) > 1 or values.shape != (len(block), self.width) or np.isinf(values).any():
            return False
        self.marks = marks
        self.values.frombytes(chosen.tobytes())
        self.lines.extend([number for number, _ in block])
        return True


def _check_end(file: Path, body: list[Row], separator: str) -> None:
    """A file that was cut inside its last number would otherwise read as a slightly wrong one."""

    def digits(cell: str) -> int:
        return len(re.split("[.,]", cell)[-1]) if re.search("[.,]", cell) else 0

    usual = {digits(cells[-1]) for _, cells in body[:-1] if _is_number(cells[-1])}
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - 100, 0))
        tail = stream.read().decode("latin-1")
    last = tail.split(separator)[-1].split("\t")[-1].lstrip(" ")
    if len(body) > 10 and len(usual) == 1 and NUMBER.fullmatch(last) and digits(last) < max(usual):
        raise InputError(
            f"{file}: its last number, {last}, is shorter than the others, and ends no line. "
            "Is the file cut off? If not, add a line break"
        )


def to_number(cell: str, file: Path, line: int) -> float:
    try:
        value = float(cell.replace(",", ".").replace("_", "?"))
    except ValueError:
        if cell.lower() in MISSING:
            return np.nan
        raise InputError(f"{file}, line {line}: {cell[:40]!r} is not a number") from None
    if value in (np.inf, -np.inf):
        raise InputError(f"{file}, line {line}: {cell[:40]!r} is not finite")
    return value


def split(numbered: Iterable[tuple[int, str]], separator: str) -> Iterator[Row]:
    for number, line in numbered:
        line = line.replace("\N{MINUS SIGN}", "-")
        if '"' in line and len(line) < csv.field_size_limit():
            text = line.strip().replace("\t", " ") if separator == " " else line
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        else:
            cells = line.split(None if separator == " " else separator)
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield number, cells


def _typical(rows: list[Row]) -> tuple[int, int, int]:
    """The commonest kind of row: how many there are, its numbers (2 or 3), and its width."""
    kinds = Counter((min(_numbers(c), 3), len(c)) for _, c in rows if not is_comment(c))
    return max(
        ((count, numbers, width) for (numbers, width), count in kinds.items() if numbers > 1),
        key=lambda kind: (kind[0] * kind[1], -kind[2]),
        default=(0, 0, 0),
    )


def _is_title(cells: list[str], width: int) -> bool:
    """A title may hold numbers, as "Scan 2 of 7 at 125 Pa" does."""
    wordy = not _is_number(cells[0]) and cells[0].lower() not in MISSING
    return is_comment(cells) or (wordy and len(cells) != width)


def _is_number(cell: str) -> bool:
    return len(cell) < 100 and (cell.lower() == "nan" or NUMBER.fullmatch(cell) is not None)


def _numbers(cells: list[str]) -> int:
    return sum(map(_is_number, cells[:20]))


def is_comment(cells: list[str]) -> bool:
    if cells[0].startswith(COMMENT):
        return not FAILED_FORMULA.fullmatch(cells[0])
    return cells[0].lower().rstrip(":") in SUMMARIES
