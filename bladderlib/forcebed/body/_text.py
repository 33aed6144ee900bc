"""What the readers share: fields, numbers, JSON, and errors that name the file and the line."""

import json
import math
import re
import reprlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ... import _checks as check
from ..._files import PathLike, lines, read_text, readable
from ..._values import Floats
from ...errors import InputError

MAX_TEXT_BYTES = 50_000_000
MAX_JSON_BYTES = 5_000_000
MAX_NESTING = 16
MAX_LENGTH = 1e9  # far from where a squared area overflows
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|[+-]?(nan|inf|infinity)")
_SPELLINGS = str.maketrans("d−", "e-")  # Fortran's exponent, and a typeset minus
_DECIMAL_COMMA = re.compile(r"[^,.]+|[+−-]?\d+,\d+([eEdD][+-]?\d+)?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\\n]|\\.)*"?|[][{}\n]')


def name(what: str, value: Any) -> str:
    """A tab or a line break in a name would forge a column or a row of a report."""
    if not isinstance(value, str) or not value.strip() or _CONTROL.search(value):
        raise InputError(f"{what} must be one line of printable text, not {reprlib.repr(value)}")
    return str(value)


def lengths(what: str, value: Any, shape: tuple[int | None, ...]) -> Floats:
    result = check.shaped(what, value, shape)
    if (abs(result) > MAX_LENGTH).any():
        raise InputError(f"{what} must lie within ±{MAX_LENGTH:g} m")
    return result


def is_blank(line: str) -> bool:
    """Empty cells, or a comment. That needs a space after its #, since #N/A is a spoilt cell."""
    return line.split()[:1] == ["#"] or not re.search(r'[^\s,;"]', line)


def rows(path: PathLike) -> tuple[Path, list[tuple[int, str]]]:
    """The numbered lines that are not blank. There is at least one."""
    file = readable(path, MAX_TEXT_BYTES)
    found = [(at, line.strip()) for at, line in lines(file) if not is_blank(line)]
    if not found:
        raise InputError(f"{file}: the file is empty")
    return file, found


def fields(line: str) -> list[str]:
    """Commas separate, unless something else does and each comma can be a decimal mark."""
    words = re.findall(r'[^\s;"]+', line)
    if "," not in line:
        return words
    if len(words) > 1 and all(map(_DECIMAL_COMMA.fullmatch, words)):
        return [word.replace(",", ".") for word in words]
    return re.findall(r'[^\s;",]+', line)


def is_number(word: str) -> bool:
    return bool(_NUMBER.fullmatch(word.lower().translate(_SPELLINGS)))


def numbers(words: Sequence[str]) -> list[float]:
    values = []
    for word in words:
        values.append(float(word.lower().translate(_SPELLINGS)) if is_number(word) else math.nan)
        if not math.isfinite(values[-1]):
            raise InputError(f"{reprlib.repr(word)} is not a finite number")
    return values


def entries(path: PathLike, key: str, wanted: Sequence[str]) -> tuple[Path, list[tuple[int, Any]]]:
    """The objects that a JSON file lists under `key`: each one's first line and `wanted` values."""
    file = readable(path, MAX_JSON_BYTES)
    text = read_text(file)
    starts = iter(_object_lines(file, text))

    def numbered(pairs: list[tuple[str, Any]]) -> tuple[int, dict[str, Any]]:
        line, values = next(starts), {}
        for word, value in pairs:
            if word in values:
                raise InputError(f"{file}, line {line}: {reprlib.repr(word)} is given twice")
            values[word] = value
        return line, values

    try:
        top = json.loads(text, object_pairs_hook=numbered, parse_int=float)
    except json.JSONDecodeError as error:
        raise InputError(f"{file}, line {error.lineno}: not valid JSON: {error.msg}") from None
    listed = top[1].get(key) if isinstance(top, tuple) else None
    if not isinstance(listed, list) or not all(isinstance(item, tuple) for item in listed):
        raise InputError(f'{file}, line 1: expected {{"{key}": [{{…}}, …]}}')
    for line, values in listed:
        if missing := [word for word in wanted if word not in values]:
            raise InputError(f'{file}, line {line}: this entry has no "{missing[0]}"')
    return file, [(line, [values[word] for word in wanted]) for line, values in listed]


def _object_lines(file: Path, text: str) -> list[int]:
    """Where each object opens, in the order that they close. The json module does not say."""
    line, closed = 1, []
    opened: list[int] = []
    for token in _STRING_OR_BRACKET.findall(text):
        line += token == "\n"
        if token in "[{":
            opened.append(line)
            if len(opened) > MAX_NESTING:
                raise InputError(f"{file}, line {line}: nested over {MAX_NESTING} levels deep")
        elif token in "]}" and opened:
            start = opened.pop()
            closed += [start] * (token == "}")
    return closed
