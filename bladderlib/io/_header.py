"""Where a table begins: its separator, its header, and its first row."""

import csv
import re
from collections import Counter
from itertools import accumulate, takewhile

from ._units import EVERY, plain, units_in

Row = list[str]
SAMPLE = 600  # lines that show how a table is written
NUMBER = r"[+−-]?(?:\d+(?:[.,'\s]\d{3})*(?:\.\d*|,\d+)?|[.,]\d+)(?:[eE][+−-]?\d+)?"
CELL = re.compile(rf"({NUMBER})(?!\d)\s?([^\s.,;(]{{0,20}})")  # a number, and perhaps its unit
MISSING = {"", "nan", "na", "n/a", "#n/a", "null"}
# A comment, or a line with nothing in its cells. A spreadsheet's #DIV/0! is neither.
COMMENT = re.compile(r'\s*"?(%|//|#(?!N/A|NV|[A-Z/0]+[!?]))|[\s,;|"\x1a]*$')
# Between spaces, a name is one word with its unit, or else words up to a bracket or a wider gap.
WORDS = (
    r'"[^"]*"|(?:% )?[^\s,;]+(?:\s+[\[(][^\])]{0,30}[\])]|\s/\s\S+)*',
    r"\S(?: ?[^\s\])])*[\])]?",
)


def split(text: str, separator: str) -> Row:
    cells = text.split(None if separator == " " else separator)
    if '"' in text and len(text) < csv.field_size_limit():
        text = text.strip().replace("\t", " ") if separator == " " else text
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    return list(map(str.strip, cells))


def is_number(cell: str) -> bool:
    """With or without a unit. "1L" is more often a label than a litre, and "1 L" is not."""
    if len(cell) >= 100 or not (m := CELL.fullmatch(cell)):
        return False
    return not m[2] or (bool(units_in(m[2], EVERY)) and not re.fullmatch(r"\d+[lL]", cell))


def filled(row: Row) -> int:
    """A row's width, less the empty cells at its end."""
    return max((at for at, cell in enumerate(row, 1) if cell), default=0)


def find_start(lines: list[str], marks: str, roles: list[str]) -> tuple[str, Row, int, list[Row]]:
    """The separator, the columns' names, the first row's place, and a sample of the rows."""
    # A very long line counts as up to 50, and a comment as a twentieth.
    sizes = accumulate(0.05 if COMMENT.match(t) else min(1 + len(t) / 500, 50) for t in lines)
    head, choices = lines[: len(list(takewhile(lambda size: size < SAMPLE, sizes)))], []
    for mark in marks:  # the best one splits a header, and gives the most rows of numbers
        rows = [[] if COMMENT.match(text) else split(text, mark) for text in head]
        kinds = Counter((min(_numbers(row), 3), filled(row)) for row in rows[::-1] if row[1:])
        count, width = max(kinds, key=lambda kind: kinds[kind] * kind[0], default=(0, 0))
        named = mark != " " and any(_wanted(_names(t, mark, 0), roles) for t in head if mark in t)
        score = named and count > 0, kinds[count, width] * count, named
        choices.append((score, mark, rows, width))
    _, separator, rows, width = max(choices, key=lambda choice: choice[0])
    words = [_names(text, separator, width) for text in head]
    if (header := _header(words, rows, width, roles)) is None:
        at = next((at for at, row in enumerate(rows) if _is_data(row, width)), len(rows))
        # pandas numbers the columns that have no names.
        at += rows[at : at + 1] == [["0", "1", "2"]] and "." in "".join(head[at + 1 : at + 2])
        names = next(filter(any, words[:at][::-1]), [])
        names = names if filled(names) == width and not _numbers(names) else [""] * width
        return separator, names, at, list(filter(None, rows[at:]))
    names, wanted = words[header], _wanted(words[header], roles)
    for i, group in enumerate(words[header - 1][: len(names)] if header else []):
        names[i] += " true" * (group == "true")  # a first row of the header, above strain or stress
    at = header + 1 + _add_units(names, head[header + 1 :], separator, wanted)
    sample = list(filter(None, rows[at:]))
    unnamed = [""] if sample and _has_row_names(head[at], sample, names, wanted) else []
    return separator, unnamed + names, at, sample


def _add_units(names: Row, below: list[str], separator: str, wanted: list[int]) -> int:
    """Add to the names what any lines between them and the data say, and count those lines."""
    for at, text in enumerate(below):
        row = split(text, separator)
        if text.strip().isdigit() or (separator == " " and row[:1] == ["#"]):
            continue  # a count of the rows, or a comment
        cells = [row[i].lower() for i in wanted if row[i:] and any(row)]
        holes = len(cells) == len(wanted) and set(cells) <= MISSING
        if holes or any(
            re.search(r"^[-+−.,]*\d|\w\.\w{3,}$", c) for c in cells
        ):  # or a file's name
            return at
        for i, cell in enumerate(row if len(row) == len(names) or separator != " " else []):
            if names[i:] and (units_in(cell) or (cell.strip("-= ") and not COMMENT.match(text))):
                names[i] += f" [{plain(cell).strip('[]()')}]"
    return len(below)


def _header(words: list[Row], rows: list[Row], width: int, roles: list[str]) -> int | None:
    """The last line above the data that names every role. One that fits the rows comes first."""
    data = [at for at, row in enumerate(rows) if filled(row) == width and _numbers(row)]
    headers, first = [], rows[data[0]] if data else []
    for at, names in enumerate(words):
        wanted = _wanted(names, roles) if _numbers(names) < 2 else []
        # A sentence such as "the x y z of each dot", above three columns, is no header.
        wordy = len(names) > len(first) + bool(rows[at]) and wanted == sorted(wanted)
        if wanted and not (wordy and first and width == 3):
            headers.append(at)
    if not (headers := [at for at in headers if width - filled(words[at]) in (0, 1)] or headers):
        return None
    above, under = [at for at in data if at < headers[0]], [at for at in data if at > headers[0]]
    results = len(above) < len(under) + 3 and width in map(filled, words[: min(above, default=0)])
    if above and _numbers(first) == width and not results:
        return None  # the data began earlier, with no header
    # A table of one row holds results, not data. A second table of data is refused further on.
    return max(at for at in headers if not under[1:] or at < under[1])


def _is_data(row: Row, width: int) -> bool:
    """A damaged first row is data too, and must not be passed over as a title."""
    wordless = len(row) > 1 and all(is_number(cell) or cell.lower() in MISSING for cell in row)
    return wordless or (filled(row) == width and _numbers(row) > 1)


def _has_row_names(text: str, rows: list[Row], names: Row, wanted: list[int]) -> bool:
    """R starts each row with a name or a count, for which its header has no cell."""
    if len(rows[0]) != len(names) + 1 or max(map(filled, rows)) <= filled(names):
        return False
    quoted = re.match(r'"\d+"', text) and text.count('"') < 2 * filled(rows[0])
    counts = " ".join(row[0] for row in rows[:3]) in ("1 2", "1 2 3")
    named = re.fullmatch(r"(?!NaN)[^\W\d][\w ]*", rows[0][0])
    return bool(quoted or (0 in wanted and (counts or named)))


def _names(text: str, separator: str, width: int) -> Row:
    if not re.search(r"[^\W\deE]", text := text[:30_000]):
        return []
    if separator != " " and separator in text:
        return list(map(plain, split(re.sub(r'^("?)(?:#+|//) *(?=\w)', r"\1", text), separator)))
    text = re.sub(r"(?i)^\s*(#+|%(?! ?strain)|//)?\s*(columns:|fields\b:?)?", "", text)
    words, phrases = (re.findall(name, text) for name in WORDS)
    names = phrases if len(words) > width == len(phrases) and '"' not in text else words
    return [plain(name).strip('" ') for name in names]


def _wanted(names: Row, roles: list[str]) -> list[int]:
    """The columns whose names match the `roles`, which are patterns, if there is one for each."""
    found = [[at for at, name in enumerate(names) if re.search(role, name)] for role in roles]
    columns = list(dict.fromkeys(at for some in found for at in some))
    return columns if all(found) and len(columns) >= len(roles) else []


def _numbers(row: Row) -> int:
    return sum(map(is_number, row[:20]))
