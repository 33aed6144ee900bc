"""The one reader of tables: which columns are wanted, and the rows. See docs/formats.md."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from numbers import Integral
from pathlib import Path
from typing import Any

from .. import _checks as check
from .._files import read_text
from ..errors import InputError
from ._header import COMMENT, Row, filled, find_start, is_number, split
from ._sheets import SEPARATOR, WORKBOOKS, sheet_lines
from ._units import EVERY, Kinds, plain, units_in

Choice = Sequence[int | str] | dict[str, int | str] | None
MAX_BYTES = 250 * 10**6
OURS = re.compile(r"# bladderlib\.grid|x \[m],y \[m],z \[m]$")  # how `write_points` begins


@dataclass
class Column:
    """A column to look for. Reading it fills in the last three fields."""

    name: str
    patterns: Sequence[str] = ()  # for its name in a header, with the best first
    kinds: Kinds = ()  # of quantity that it may hold; none for text or a count
    given: str | None = None  # the unit that the user passed
    default: str | None = None  # the unit if none is stated
    most: float = inf  # the largest size that makes sense, in SI units
    at: int = 0
    unit: str = "m"
    unit_from: str = "header"  # or "cells", or "default"


class Table:
    """A file's `wanted` columns, or all of them. `columns` and `sheet` are the user's choices.

    With `some`, it takes whichever of the wanted columns the header names, and these may be none.
    `header` has the file's own names, and `names` those after the user's renaming.
    """

    def __init__(
        self,
        file: Path,
        wanted: list[Column],
        columns: Any = None,
        sheet: Any = None,
        some: bool = False,
    ) -> None:
        check.instance("columns", columns := () if columns is None else columns, list, tuple, dict)
        self.file, workbook = file, file.suffix.lower() in WORKBOOKS
        self.lines = sheet_lines(file, sheet) if workbook else read_text(file).split("\n")
        chosen = list(columns.values() if isinstance(columns, dict) else columns)
        named = {c: rf"^{re.escape(plain(c))}( ?[\[(].*)?$" for c in chosen if isinstance(c, str)}
        roles = ["|".join(column.patterns) for column in wanted]
        roles = [*named.values()] or (["|".join(roles)] * 2 if some else roles)
        start = find_start(self.lines, SEPARATOR if workbook else "\t;| ,", roles)
        self.separator, self.names, self.start, self.sample = start
        longest = max(map(filled, self.sample), default=0)
        if chosen and not named and longest > len(self.names):  # the header does not fit the rows
            self.names = ["(unnamed)"] * longest
        places: list[Any] = [self.find(c, named[c]) if isinstance(c, str) else c for c in chosen]
        if not all(isinstance(at, Integral) and 0 <= int(at) < len(self.names) for at in places):
            raise InputError(f"{file}: columns={columns} are not all among its own, {self.names}")
        self.header = self.names
        if isinstance(columns, dict):  # new names, which keep the old ones' units
            self.names = [""] * len(self.names)
            for name, at in zip(columns, places, strict=True):
                self.names[at] = plain(" ".join([str(name), *units_in(self.header[at], EVERY)]))
            places = []
        if some:
            self.names = [name * (at in places or not places) for at, name in enumerate(self.names)]
            wanted = [c for c in wanted if self.find(c.name, *c.patterns) is not None]
            self.columns = self._located(wanted, []) if wanted else []
        else:
            self.columns = self._located(wanted, places)

    def find(self, what: str, *patterns: str) -> int | None:
        """The place of the one column whose name matches the earliest pattern, if there is one."""
        matches = ([i for i, name in enumerate(self.names) if re.search(p, name)] for p in patterns)
        if len(found := next(filter(None, matches), [])) > 1:
            doubt = f"{self.file}: any of {[self.names[at] for at in found]} may be its {what}"
            raise InputError(f"{doubt}. Name them once each, keep one column, or pass columns=")
        return found[0] if found else None

    def rows(self) -> Iterator[tuple[int, Row]]:
        """Each row's line number and cells, held to the header's width."""
        width, places = len(self.names), [column.at for column in self.columns]
        longest, least = max(map(len, self.sample), default=width), max(places) + 1
        if self.separator == " " or longest < width:  # a missing cell would shift the later ones
            least = max(min(longest, width), least) if least == len(places) else width
        # Where the first column holds labels, "#1" is one of them, and starts no comment.
        labelled = 0 not in places and not any(row[0].isdigit() for row in self.sample)
        label = re.compile(r"[#%] ?\d" if self.columns[0].kinds else ".")
        for line, text in enumerate(self.lines[self.start :], self.start + 1):
            row = split(text, self.separator)
            fits = labelled and len(row) == width and label.match(row[0])
            if COMMENT.match(text) and not (fits and is_number(row[places[-1]])):
                continue
            if len(row) < least:
                raise self.error(line, f"{len(row)} values, where {width} are due. Is it cut off?")
            # Words after the last wanted number are a note. Anything else may mean a shifted row.
            extra = row[filled(self.names) or width :] if len(row) > width else []
            if any(extra) and (width - 1 not in places or any(map(is_number, extra))):
                advice = "Name every column, or pass columns="
                raise self.error(line, f"it has more cells than the header. {advice}")
            if line == len(self.lines) and len(row) - 1 in places and self._is_cut(row):
                raise self.error(line, f"{row[-1]!r} may be cut off. If not, add a line break")
            yield line, row

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.file}, line {line}: {cause}")

    def _located(self, wanted: list[Column], chosen: list[Any]) -> list[Column]:
        places = chosen or [self.find(column.name, *column.patterns) for column in wanted]
        numeric = sorted({i for row in self.sample for i, c in enumerate(row) if is_number(c)})
        if set(places) <= {None} and len({column.kinds for column in wanted}) < 2:
            places = list(numeric)  # columns of one kind, such as x, y and z, may go unnamed
        wanted = wanted or [Column("numbers") for _ in places or [0]]
        if len(places) != len(wanted) or len(set(places) & set(range(len(self.names)))) < len(
            wanted
        ):
            raise InputError(
                f"{self.file}: it has {len(numeric)} columns of numbers, and no header that names "
                f"{[column.name for column in wanted[:5]]}. Add one, or pass columns="
            )
        for column, at in zip(wanted, places, strict=True):
            column.at = at
        return wanted

    def _is_cut(self, last: Row) -> bool:
        """Whether the number that ends a file, with no line break after it, may be incomplete."""
        if OURS.match(self.lines[0]):  # past 14 decimals, a cut changes nothing that was measured
            return not re.fullmatch(r"-?0\.\d{14,}", last[-1])
        others = last[:-1] if len(last) > 10 else [row[-1] for row in self.sample[:-1]]
        *usual, own = (len("".join(re.split("[.,]", cell)[1:])) for cell in [*others, last[-1]])
        return len(usual) > 9 and own < min(usual) == max(usual) and is_number(last[-1])


@contextmanager
def no_options() -> Iterator[None]:
    """For a reader that takes no `columns=` or `decimal=`, so that its errors advise none."""
    try:
        yield
    except InputError as error:
        raise InputError(re.sub(r", or pass \w+=.*", "", str(error))) from None
