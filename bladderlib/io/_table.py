"""The one reader of tables, in text or in a workbook. docs/formats.md gives its rules."""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .. import _checks as check
from .._files import read_text
from .._progress import progress_bar
from .._values import Floats, Indices
from ..errors import InputError
from ._header import CELL, COMMENT, MISSING, filled, find_start, is_number, split
from ._sheets import SEPARATOR, WORKBOOKS, sheet_lines
from ._units import QUANTITY, SCALE, declared, plain, unit_of, units_in

MAX_BYTES = 250 * 10**6
OURS = re.compile(r"# bladderlib\.|x \[m],y \[m],z \[m]$")  # how the tables that we write begin
THOUSANDS = re.compile(r"[+−-]?[1-9]\d{0,2}([.,])\d{3}")  # or three decimals
STATISTIC = re.compile(
    r"(?i)((min|max)(imum)?|(grand |sub)?totals?|sum|mean|average|avg|median|range|count|rms|sd"
    r"|std|st(an)?d?(ard)?\W*(dev|err).*|variance|summe|mittelwert|moyenne)\W*"
)


@dataclass
class Column:
    """A column to look for. `Table` fills in the last three fields."""

    name: str
    patterns: Sequence[str] = ()  # for its name in a header, with the best first
    quantities: tuple[str, ...] = ()  # that it may hold; none for text or a count
    given: str | None = None  # the unit that the user passed
    default: str | None = None  # the unit if none is stated
    most: float = np.inf  # the largest size that makes sense, in SI units
    at: int = 0
    unit: str = "m"
    unit_from: str = "header"  # or "cells", or "default"


class Table:
    """A file's `wanted` columns, or all of them. The other arguments are as in `read_points`."""

    def __init__(
        self,
        file: Path,
        wanted: list[Column],
        columns: Any = None,
        sheet: Any = None,
        decimal: Any = None,
    ) -> None:
        check.instance("columns", columns := () if columns is None else columns, list, tuple)
        self.file, self.decimal = file, decimal and check.option("decimal", decimal, (".", ","))
        workbook = file.suffix.lower() in WORKBOOKS
        self.lines = sheet_lines(file, sheet) if workbook else read_text(file).split("\n")
        named = {c: rf"^{re.escape(plain(c))}( ?[\[(].*)?$" for c in columns if isinstance(c, str)}
        roles = [*named.values()] or ["|".join(column.patterns) for column in wanted]
        start = find_start(self.lines, SEPARATOR if workbook else "\t;| ,", roles)
        self.separator, self.names, self.notes, self.sample = start
        places = self._places(wanted, columns, named)
        self.columns = wanted or [Column("") for _ in places]
        self.unit_column = self.find("column of units", r"^(\w+[ _])?units?$")
        for column, at in zip(self.columns, places, strict=True):
            column.at = at
            column.unit = self._unit(column, places) if column.quantities else "m"
        # Three digits after a mark may be decimals or thousands. Any other count shows which.
        cells = [m[1] for row in self.sample for c in row[:20] if (m := CELL.fullmatch(c))]
        shown = [re.findall("[.,]", cell)[-1:] for cell in cells if not THOUSANDS.fullmatch(cell)]
        self.decimal_marks = {decimal} if decimal else set().union(*shown)

    def find(self, what: str, *patterns: str) -> int | None:
        """The place of the one column whose name matches the earliest pattern, if there is one."""
        matches = ([i for i, name in enumerate(self.names) if re.search(p, name)] for p in patterns)
        if len(found := next(filter(None, matches), [])) > 1:
            doubt = f"{self.file}: any of {[self.names[at] for at in found]} may be its {what}"
            raise InputError(f"{doubt}. Name them once each, keep one column, or pass columns=")
        return found[0] if found else None

    def rows(self, comments: bool = True) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and cells. In a first column of labels, "#1" is no comment."""
        width, places = len(self.names), [column.at for column in self.columns]
        # A row may stop after the last wanted column, if that cannot hide a cell left out before.
        sure = max(places) < len(places) or any(len(row) >= width for row in self.sample)
        least = max(places) + 1 if sure and self.separator != " " else width
        labelled = 0 not in places and not (comments and any(r[0].isdigit() for r in self.sample))
        for line, text in enumerate(self.lines[len(self.notes) :], len(self.notes) + 1):
            row = split(text, self.separator)
            if COMMENT.match(text):
                fits = labelled and len(row) >= least and is_number(row[places[-1]])
                if not (fits and (row[0][1:].isdigit() or not comments)):
                    continue
            if len(row) < least:
                raise self._error(line, f"{len(row)} values, where {width} are due. Is it cut off?")
            if any(row[width:]) and (row[0].isdigit() or any(map(is_number, row[width:]))):
                raise self._error(
                    line, "it has more cells than the header. Name all, or pass columns="
                )
            if line == len(self.lines) and len(row) - 1 in places and self._is_cut(row):
                raise self._error(line, f"{row[-1]!r} may be cut off. If not, add a line break")
            yield line, row

    def numbers(self) -> tuple[Floats, Indices]:
        """The columns in SI units, NaN where a cell is empty, and each row's line number."""
        # A plain row is read several times faster. Any doubt spoils it, and so leads to `number`.
        spoilt = "_iI" + "".join(mark for mark in ".," if self.decimal_marks != {mark})
        signs = str.maketrans({",": "."} | dict.fromkeys(spoilt, "?"))
        by_cell = self.unit_column is not None or any(c.unit_from == "cells" for c in self.columns)
        scales = [] if by_cell else [(column.at, SCALE[column.unit]) for column in self.columns]
        values, lines = array("d"), array("q")
        with progress_bar("reading: {n:,} rows, {elapsed}") as bar:
            for line, row in self._above_summary():
                try:
                    some = [float(row[at].translate(signs)) * scale for at, scale in scales]
                except ValueError:
                    some = []
                values.extend(some or [self.number(line, row, column) for column in self.columns])
                lines.append(line)
                bar.update()
        if not lines:
            raise InputError(f"{self.file}: it holds no rows of numbers")
        return np.frombuffer(values).reshape(len(lines), -1), np.asarray(lines)

    def number(self, line: int, row: list[str], column: Column) -> float:
        """One cell in SI units."""
        if (cell := row[column.at][:100]).lower() in MISSING:
            return np.nan
        if not (found := CELL.fullmatch(cell)) or not is_number(cell):
            raise self._error(line, f"{cell!r} is not {'finite' if 'inf' in cell else 'a number'}")
        text = found[1].replace("−", "-")
        text = re.sub(rf"[^\d{self.decimal}eE+-](?=\d{{3}}\b)", "", text) if self.decimal else text
        doubt = bool(re.search(r"['\s]|[.,].*[.,]", text))
        usual = self.decimal_marks or (set() if self.separator in ";\t" else {"."})
        if (mark := THOUSANDS.fullmatch(text)) and usual != {mark[1]}:
            possible = abs(int(text.replace(mark[1], ""))) * SCALE[column.unit] < column.most
            doubt = possible or self.decimal_marks == {"."}
        if doubt:
            advice = "Pass decimal='.' or ',', or save it with no thousands separator"
            raise self._error(line, f"{cell!r} may hold decimals or thousands. {advice}")
        number, own = float(text.replace(",", ".")), self._own_unit(row, column.at)
        given, where = column.unit * (column.unit_from != "cells"), f"{self.file}, line {line}"
        return number and number * SCALE[unit_of(own, (QUANTITY[column.unit],), given, None, where)]

    def _places(self, wanted: list[Column], columns: Any, named: dict[str, str]) -> list[int]:
        if not any(self.names) and len(named) == len(self.names) > 0:  # the user gives a header
            self.names, columns = list(map(plain, named)), ()
        elif columns and not named and self.sample and filled(self.sample[0]) != len(self.names):
            self.names = ["(?)"] * max(map(len, self.sample))  # so no unit is taken for granted
        found: list[Any] = [self.find(c, named[c]) if isinstance(c, str) else c for c in columns]
        found = found or [self.find(column.name, *column.patterns) for column in wanted]
        every = range(len(self.names))
        numeric = [at for at in every if any(is_number(r[at]) for r in self.sample if r[at:])]
        if set(found) <= {None} and not columns and len({c.quantities for c in wanted}) < 2:
            found = numeric  # columns of one quantity, such as x, y and z, may go unnamed
        if not 0 < len({*found} & {*every}) == len(found) == len(wanted or found):
            raise InputError(
                f"{self.file}: it has {len(numeric)} columns of numbers, and no header that names "
                f"{columns or [column.name for column in wanted]}. Add one, or pass columns="
            )
        return found

    def _unit(self, column: Column, places: list[int]) -> str:
        """The unit in a column's name; or else the user's, its cells', a title's or the default."""
        label, default, kinds = self.names[column.at], None, column.quantities
        own = [self._own_unit(row, column.at) for row in self.sample if row[column.at :]]
        labels = " ".join(self.names[at] for at in places)
        hint = re.search(r"[\[(].*[a-z?]", labels) or units_in(labels, kinds)
        if column.given or units_in(label, kinds):
            pass
        elif any(own):
            label, column.unit_from = next(filter(None, own)), "cells"
        elif title := declared(self.notes, kinds):
            label += f" {title}"
        elif column.default == "m/m" or not hint:  # a strain has no unit, whatever its name says
            default, column.unit_from = column.default, "default"
        return unit_of(label, kinds, column.given, default, str(self.file))

    def _own_unit(self, row: list[str], at: int) -> str:
        """What a row says of one cell's unit: after its number, or in a column of units."""
        if (found := CELL.fullmatch(row[at])) and units_in(found[2]):
            return f"[{found[2]}]"
        beside = "" if self.unit_column is None else "".join(row[self.unit_column :][:1])
        return "" if beside.isdigit() else beside

    def _above_summary(self) -> Iterator[tuple[int, list[str]]]:
        """Means and totals may end a table. Elsewhere, "min" and "max" are names like any other."""
        labels = [i for i, n in enumerate(self.names) if not i or re.search("name|label|id$", n)]
        held, kinds = list[tuple[int, list[str]]](), set[str]()
        for line, row in self.rows():
            held.append((line, row))
            if words := [m for at in labels if row[at:] and (m := STATISTIC.fullmatch(row[at]))]:
                kinds.add((words[0][2] or "other").lower())
            elif "other" in kinds:
                kinds.add("data")
                break
            else:
                yield from held
                held, kinds = [], set()
        if held and kinds not in ({"other"}, {"other", "min", "max"}):
            raise self._error(held[0][0], "it may be data or a summary. Rename it, or remove it")

    def _is_cut(self, last: list[str]) -> bool:
        if OURS.match(self.lines[0]):  # past 14 decimals, a cut changes nothing that was measured
            return not re.fullmatch(r"-?0\.\d{14,}", last[-1])
        others = last[:-1] if len(last) > 10 else [row[-1] for row in self.sample[:-1]]
        *usual, own = (len("".join(re.split("[.,]", cell)[1:])) for cell in [*others, last[-1]])
        return len(usual) > 9 and own < min(usual) == max(usual) and is_number(last[-1])

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.file}, line {line}: {cause}")
