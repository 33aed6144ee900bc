"""Where a table begins: its separator, its header, and its first row."""

import csv
import re
from collections import Counter
from itertools import accumulate, takewhile

from ._units import plain, units_in

Row = list[str]
NUMBER = r"[+−-]?(?:\d+(?:[.,'\s]\d{3})*(?:\.\d*|,\d+)?|[.,]\d+)(?:[eE][+−-]?\d+)?"
CELL = re.compile(rf"({NUMBER})(?!\d)\s?([^\s.,;(]{{0,20}})")  # a number, and perhaps its unit
MISSING = {"", "nan", "na", "n/a", "#n/a", "null"}
# A comment, or a line with nothing in its cells. A spreadsheet's #DIV/0! is neither.
COMMENT = re.compile(r'\s*"?(%|//|#(?!N/A|NV|[A-Z/0]+[!?]))|[\s,;|"\x1a]*$')
# Between spaces, a name is one word with its unit, or else words up to a bracket or a wider gap.
WORDS = r'"[^"]*"|[^\s,;]+(?:\s+[\[(][^\])]{0,30}[\])]|\s/\s\S+)*', r"\S(?: ?[^\s\])])*[\])]?"


def split(text: str, separator: str) -> list[str]:
    if '"' in text and len(text) < csv.field_size_limit():
        text = text.strip().replace("\t", " ") if separator == " " else text
        return [
            c.strip() for c in next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        ]
    return list(map(str.strip, text.split(None if separator == " " else separator)))


def is_number(cell: str) -> bool:
    return len(cell) < 100 and bool((m := CELL.fullmatch(cell)) and (not m[2] or units_in(m[2])))


def filled(cells: list[str]) -> int:
    """A row's width, less the empty cells at its end."""
    return max((at for at, cell in enumerate(cells, 1) if cell), default=0)


def find_start(text: list[str], marks: str, roles: list[str]) -> tuple[str, Row, Row, list[Row]]:
    """The separator, the columns' names, the lines above the rows, and the first rows.

    Those end after 500 rows or 10,000 comments. `roles` has a pattern for each wanted name.
    """
    sizes = accumulate(1 if COMMENT.match(t) else min(20 + len(t) // 25, 999) for t in text)
    head = text[: len(list(takewhile(lambda size: size < 10_000, sizes)))]
    choices = []
    for mark in marks:
        rows = [[] if COMMENT.match(text) else split(text, mark) for text in head]
        kinds = Counter((min(sum(map(is_number, r[:20])), 3), len(r)) for r in rows[::-1] if r[1:])
        usual, width = max(kinds, key=lambda kind: kinds[kind] * kind[0], default=(0, 0))
        score = kinds[usual, width] * usual  # the numbers in the commonest kind of row
        named = mark != " " and any(_wanted(_names(t, mark, 0), roles) for t in head if mark in t)
        choices.append(((named and score > 0, score, named), mark, rows, width))
    _, separator, rows, width = max(choices, key=lambda choice: choice[0])
    lines = [_names(text, separator, width) for text in head]
    if (header := _header(lines, rows, width, roles)) is None:
        at = next((at for at, row in enumerate(rows) if _is_data(row, width)), len(rows))
        above = (
            lines[at - 1] if 0 < at < len(rows) and len(lines[at - 1]) == filled(rows[at]) else []
        )
        return separator, [*above, *[""] * width][:width], head[:at], [*filter(None, rows[at:])]
    names, wanted = lines[header], _wanted(lines[header], roles)
    for at in range(header + 1, len(head)):
        row = (
            [] if separator == " " == head[at][1:2] and not rows[at] else split(head[at], separator)
        )
        cells = [row[i].lower() for i in wanted if row[i:] and any(row)]
        holes = len(cells) == len(wanted) and set(cells) <= MISSING
        if holes or any(re.search(r"^[-+−.,]*\d|\w\.\w{3,}$", cell) for cell in cells):
            sample = [*filter(None, rows[at:])]
            unnamed = _has_row_names(head[at], sample, len(names), 0 in wanted)
            return separator, [""] * unnamed + names, head[:at], sample
        if len(lines[at]) == len(names) or separator != " ":  # perhaps a row of units
            for i, cell in enumerate(lines[at][: len(names)]):
                if cell.startswith(("[", "(")) or (units_in(cell) and " " not in cell):
                    names[i] += f" [{cell.strip('[]()')}]"
    return separator, names, head, []


def _is_data(row: Row, width: int) -> bool:
    """A damaged first row is data too, and must not be passed over as a title."""
    numbers = sum(is_number(cell) or cell.lower() == "nan" for cell in row[:20])
    wordless = (
        numbers > 0 and len(row) > 1 and all(is_number(c) or c.lower() in MISSING for c in row)
    )
    return wordless or (len(row) == width and numbers > 1)


def _header(lines: list[Row], rows: list[Row], width: int, roles: list[str]) -> int | None:
    """Of the lines that name each role, the one with the most rows of numbers under it."""
    if rows and len(rows[0]) == width > 0 and all(map(is_number, rows[0])):
        return None
    under, last, best, wanted = dict[int, int](), -1, (False, False), list[int]()
    for at, (names, row) in enumerate(zip(lines, rows, strict=True)):
        rank = width - len(names) in (0, 1), bool(row)  # it fits the rows; it is no comment
        found = _wanted(names, roles)
        prose = len(names) > width + bool(row) and width == 3 and found == sorted(found)
        if found and not prose and (row if under.get(last) else rank >= best):
            last, best, wanted, under[at] = at, rank, found, 0
        elif under:
            under[last] += any(is_number(row[i]) for i in wanted if row[i:])
    # Where a header is repeated, the first is taken. Then the second is refused, and none is lost.
    bare = {at: re.sub(r"[\d\W]", "", "".join(lines[at])) for at in under}
    most = max(under, key=lambda at: (under[at], at), default=None)
    return next((at for at in under if under[at] and bare[at] == bare[most or 0]), most)


def _has_row_names(text: str, rows: list[Row], width: int, first_is_wanted: bool) -> bool:
    """R starts each row with a name or a count, for which its header has no cell."""
    wider = max(map(filled, rows), default=0) == width + 1
    if re.match(r'"\d+"', text) and text.count('"') < 2 * filled(rows[0]):
        return wider or (first_is_wanted and len(rows[0]) == width + 1)
    return wider and first_is_wanted and bool(re.fullmatch(r"1|(?!NaN)[^\W\d][\w ]*", rows[0][0]))


def _names(text: str, separator: str, width: int) -> list[str]:
    if not re.search(r"[^\W\deE]|%", text := text[:30_000]):
        return []
    if separator != " " and separator in text:
        names = split(re.sub(r'^("?)(?:#+|% |//) *(?=\w)', r"\1", text), separator)
    else:
        text = re.sub(r"(?i)^\s*(#+|%|//)?\s*(columns:|fields\b:?)?", "", text)
        words, phrases = (re.findall(name, text) for name in WORDS)
        names = phrases if len(words) > width == len(phrases) and '"' not in text else words
    names = [plain(name).strip('" ') for name in names[: filled(names)]]
    return [] if any(map(is_number, names)) else names


def _wanted(names: list[str], roles: list[str]) -> list[int]:
    """The columns that have a role, in the roles' order, if there is one for each."""
    found = [[at for at, name in enumerate(names) if re.search(role, name)] for role in roles]
    columns = list(dict.fromkeys(at for some in found for at in some))
    return columns if all(found) and len(columns) >= len(roles) else []
