"""A table's cells as numbers in SI units."""

import re
from array import array
from contextlib import suppress
from typing import Any

import numpy as np

from .. import _checks as check
from .._progress import progress_bar
from .._values import Floats, Indices
from ..errors import InputError
from ._header import CELL, MISSING, Row, is_number
from ._table import Column, Table
from ._units import EVERY, QUANTITY, SCALE, declared, unit_of, units_in

THOUSANDS = re.compile(r"[+−-]?[1-9]\d{0,2}([.,])\d{3}")  # or three decimals
LABEL = re.compile("name|label|id$|^(dot|point|marker|)$")  # a column that may say "Mean"
STATISTIC = re.compile(
    r"(?i)(min|max)(imum)?\W*|((grand |sub)?totals?|sum|median|range|count|rms|sd|std|variance)\W*"
    r"|(mean|average|avg|centroid|st(an)?d?(ard)?\W*(dev|err)\w*|summe|mittelwert|moyenne|media)\b.*"
)
UNCLEAR = "it may be data or a summary. Rename it, or remove it"


class Numbers:
    """Settles each column's unit, and the decimal `marks`. `decimal` is the user's choice."""

    def __init__(self, table: Table, decimal: str | None = None) -> None:
        self.table, self.decimal = table, decimal and check.option("decimal", decimal, (".", ","))
        noun = table.columns[-1].name.split()[-1]
        self.unit_column = table.find("column of units", rf"^({noun}.)?units?$")
        for at in range(len(table.names) if table.sample and self.unit_column is None else 0):
            if all("".join(row[at : at + 1]) in SCALE for row in table.sample):  # by any name
                self.unit_column = at
        for column in table.columns:
            column.unit = self._unit(column) if column.kinds else "m"
        # A mark is a decimal one if it stands in a number that cannot be read as thousands.
        shown = set()
        for row in table.sample:
            for at, found in enumerate(map(CELL.fullmatch, row[:20])):
                if found and not self._may_be_thousands(found[1], at):
                    shown.update(re.findall("[.,]", found[1])[-1:])
        usual = set() if table.separator in ";\t" else {"."}
        self.marks = {decimal} if decimal else shown or usual

    def read(self) -> tuple[Floats, Indices]:
        """The wanted columns, NaN where a cell is empty, and each row's line number."""
        with progress_bar("reading: {n:,} rows, {elapsed}") as bar:
            with suppress(ValueError):
                return self._at_once(bar)
            bar.n = 0
            return self._row_by_row(bar)

    def cell(self, line: int, row: Row, column: Column) -> float:
        if (cell := row[column.at][:100]).lower() in MISSING:
            return np.nan
        if not (found := CELL.fullmatch(cell)) or (found[2] and not is_number(cell)):
            cause = "finite" if "inf" in cell else "a number"
            raise self.table.error(line, f"{cell!r} is not {cause}")
        text, unit = found[1].replace("−", "-"), column.unit
        if self.decimal:  # so any other sign between digits separates thousands
            text = re.sub(rf"[^\d{self.decimal}eE+-](?=\d{{3}}\b)", "", text)
        doubt = bool(re.search(r"['\s]|[.,].*[.,]", text))
        if (mark := THOUSANDS.fullmatch(text)) and self.marks != {mark[1]}:
            doubt = mark[1] == "," or self._may_be_thousands(text, column.at)
        if doubt:
            advice = "Save it with no thousands separator, or pass decimal='.' or ','"
            raise self.table.error(line, f"{cell!r} may hold decimals or thousands. {advice}")
        number, by_cell = float(text.replace(",", ".")), column.unit_from == "cells"
        if number and (by_cell or found[2] or self.unit_column is not None):
            own, where = self._own_unit(row, column), f"{self.table.file}, line {line}"
            unit = unit_of(own, (QUANTITY[unit],), None if by_cell else unit, None, where)
        return number * SCALE[unit]

    def _at_once(self, bar: Any) -> tuple[Floats, Indices]:
        """Whole rows of nothing but plain numbers, several times faster; otherwise ValueError."""
        table, swap = self.table, str.maketrans(".,", ",.") if self.marks == {","} else {}
        *body, last = table.lines[table.start :] or [""]
        if (
            last
            or not (body and all(map(str.strip, body)))
            or len(self.marks) != 1
            or self.unit_column is not None
        ):
            raise ValueError
        parts, step = [], 1 + 50_000 // len(table.names)
        for at in range(0, len(body), step):
            block = "\n".join(body[at : at + step]).translate(swap).split("\n")
            parts.append(
                np.loadtxt(block, float, None, table.separator.strip(" ") or None, ndmin=2)
            )
            bar.update(len(block))
        values = np.concatenate(parts)
        if values.shape != (len(body), len(table.names)) or np.isinf(values).any():
            raise ValueError
        wanted = [values[:, column.at] * SCALE[column.unit] for column in table.columns]
        return np.column_stack(wanted), np.arange(len(body)) + table.start + 1

    def _row_by_row(self, bar: Any) -> tuple[Floats, Indices]:
        """A closing summary is left out. Above that, "min" and "max" are names like any other."""
        table, values, lines = self.table, array("d"), array("q")
        labels = [at for at, name in enumerate(table.names) if not at or LABEL.search(name)]
        summary, extremes = 0, list[str]()
        for line, row in table.rows():
            words = [m for at in labels if row[at:] and (m := STATISTIC.fullmatch(row[at]))]
            if words and not words[0][1]:
                summary = line
                continue
            if summary and not words:
                raise table.error(summary, UNCLEAR)
            extremes = [*extremes, words[0][1].lower()] if words else []
            values.extend([self.cell(line, row, column) for column in table.columns])
            lines.append(line)
            bar.update()
        if not (end := len(lines) - len(extremes)):
            raise InputError(f"{table.file}: it holds no rows of numbers")
        numbers = np.frombuffer(values).reshape(len(lines), -1)
        for at, kind in enumerate(extremes, end):
            extreme = np.fmin if kind == "min" else np.fmax
            if not np.allclose(numbers[at], extreme.reduce(numbers[:end])):
                raise table.error(lines[at], UNCLEAR)
        return numbers[:end], np.asarray(lines)[:end]

    def _unit(self, column: Column) -> str:
        """The unit in a column's name; or else the user's, its cells', a title's or the default."""
        table, kinds, where = self.table, column.kinds, str(self.table.file)
        if units_in(label := table.names[column.at], kinds) or column.given:
            return unit_of(label, kinds, column.given, None, where)
        for row in table.sample:
            if row[column.at :] and (own := self._own_unit(row, column)):
                column.unit_from = "cells"
                return unit_of(own, kinds, None, None, where)
        if title := declared(table.lines[: table.start], kinds[:1], where):
            return unit_of(f"{label} {title}", kinds, None, None, where)
        # A neighbour's unit, a word in brackets or another alphabet may say what is not understood.
        names, column.unit_from = " ".join(table.names[c.at] for c in table.columns), "default"
        doubt = "strain" not in kinds and (
            units_in(names, kinds) or re.search(r"[\[(].*[a-z]|[^ -~]", names)
        )
        return unit_of(label, kinds, None, None if doubt else column.default, where)

    def _own_unit(self, row: Row, column: Column) -> str:
        """What a row says of one cell's unit: after its number, or in a column of units."""
        if (found := CELL.fullmatch(row[column.at])) and units_in(found[2], EVERY):
            return f"[{found[2]}]"
        beside = "" if self.unit_column is None else "".join(row[self.unit_column :][:1])
        if beside.isdigit() or (units_in(beside, EVERY) and not units_in(beside, column.kinds)):
            return ""  # a device's number, or another column's unit
        return "absolute" if re.search(r"abs|\(a\)", beside) else beside

    def _may_be_thousands(self, text: str, at: int) -> bool:
        """Whether a number such as 105,556 would make sense as thousands, in its column."""
        limits = (c.most / SCALE[c.unit] for c in self.table.columns if c.at == at)
        return bool(THOUSANDS.fullmatch(text)) and int(re.sub(r"\D", "", text)) < next(
            limits, np.inf
        )
