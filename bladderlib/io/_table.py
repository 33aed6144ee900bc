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
from .._values import Floats, Indices
from ..errors import InputError

Row = tuple[int, list[str]]  # a line's number, and its cells
SAMPLE = 200  # lines looked at to tell the separator, and the most that may stand above the numbers
MISSING = {"", "nan", "na", "n/a", "#n/a", "null"}
NUMBER = re.compile(r"[+-]?([0-9]+\.?|[0-9]*[.,][0-9]+)([eE][+-]?[0-9]+)?")
SEPARATORS = ("\t", ";", "|", " ", ",")  # the earlier wins a tie
FAILED_FORMULA = re.compile(r"#(N/A|NV|[\w/]+[!?])", re.I)  # as #DIV/0!, which is no comment
SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average", "min", "max", "std"}
COMMENT = ("#", "%", "//")


@dataclass(frozen=True)
class Table:
    """The rows above the numbers (titles and header), and the rows from there on, still unread."""

    above: list[Row]
    body: Iterable[Row]


def read_table(file: Path) -> Table:
    numbered = lines(file)
    sample = list(islice(numbered, SAMPLE))
    separator = max(SEPARATORS, key=lambda mark: prod(_typical(list(_split(sample, mark)))[:2]))
    return split_table(_split(chain(sample, numbered), separator))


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
    return Table(head[:first], (r for r in chain(head[first:], rows) if not _is_comment(r[1])))


def to_numbers(
    file: Path, rows: Iterable[Row], columns: list[int] | None
) -> tuple[Floats, Indices]:
    """Some or all columns as floats, NaN where empty, and each row's line number."""
    values, numbers = array("d"), array("q")
    width, marks = 0, set[str]()
    for number, cells in rows:
        width = width or len(cells)
        if len(cells) != width and (
            columns is None or len(cells) > width or len(cells) <= max(columns)
        ):
            raise InputError(
                f"{file}, line {number}: {len(cells)} values, where the first row has {width}. "
                "Is the file cut off, or the row damaged?"
            )
        chosen = cells if columns is None else [cells[i] if i < len(cells) else "" for i in columns]
        marks.update(filter("".join(chosen).__contains__, ".,"))
        if len(marks) > 1:
            raise InputError(
                f"{file}, line {number}: its numbers hold both points and commas. "
                "Save them with one decimal mark, and no thousands separator"
            )
        values.extend([_number(cell, file, number) for cell in chosen])
        numbers.append(number)
    if not numbers:
        raise InputError(f"{file}: it holds no rows of numbers")
    return np.frombuffer(values).reshape(len(numbers), -1), np.frombuffer(numbers, dtype=np.int64)


def _number(cell: str, file: Path, line: int) -> float:
    try:
        value = float(cell.replace(",", ".").replace("_", "?"))
    except ValueError:
        if cell.lower() in MISSING:
            return np.nan
        raise InputError(f"{file}, line {line}: {cell[:40]!r} is not a number") from None
    if value in (np.inf, -np.inf):
        raise InputError(f"{file}, line {line}: {cell[:40]!r} is not finite")
    return value


def _split(numbered: Iterable[tuple[int, str]], separator: str) -> Iterator[Row]:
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
    kinds = Counter((min(_numbers(c), 3), len(c)) for _, c in rows if not _is_comment(c))
    return max(
        ((count, numbers, width) for (numbers, width), count in kinds.items() if numbers > 1),
        key=lambda kind: (kind[0] * kind[1], -kind[2]),
        default=(0, 0, 0),
    )


def _is_title(cells: list[str], width: int) -> bool:
    """A title may hold numbers, as "Scan 2 of 7 at 125 Pa" does."""
    wordy = not _is_number(cells[0]) and cells[0].lower() not in MISSING
    return _is_comment(cells) or (wordy and len(cells) != width)


def _is_number(cell: str) -> bool:
    return len(cell) < 100 and (cell.lower() == "nan" or NUMBER.fullmatch(cell) is not None)


def _numbers(cells: list[str]) -> int:
    return sum(map(_is_number, cells[:20]))


def _is_comment(cells: list[str]) -> bool:
    if cells[0].startswith(COMMENT):
        return not FAILED_FORMULA.fullmatch(cells[0])
    return cells[0].lower().rstrip(":") in SUMMARIES
