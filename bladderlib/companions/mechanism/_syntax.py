"""Both dialects as records of values that know their file and line."""

import json
import math
import re
import reprlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from ..._files import PathLike, lines, readable
from ...errors import InputError
from ._expression import NUMBER, Expression, parse

MAX_BYTES, MAX_DEPTH = 1_000_000, 32
_JSON_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"?|[][{}:\n]')


@dataclass(frozen=True)
class Entry:
    """A key and its value: text, or whatever JSON holds. `where` is its file and line."""

    where: str
    key: str
    value: Any

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}")

    def must(self, be: str) -> InputError:
        return self.error(f"{self.key} must be {be}, not {reprlib.repr(self.value)}")

    def number(self) -> float:
        value = self.value
        if isinstance(value, str) and re.fullmatch(f"[-+]?{NUMBER}", value):
            value = float(value)
        if not (isinstance(value, float) and math.isfinite(value)):
            comma = isinstance(value, str) and "," in value
            raise self.must("a finite number" + comma * ", with a point for decimals and no comma")
        return value

    def positive(self) -> float:
        if self.number() <= 0:
            raise self.must("positive")
        return self.number()

    def whole(self) -> int:
        if not (self.number().is_integer() and 0 <= self.number() <= 1e9):
            raise self.must("a whole number from 0 to 1e9")
        return int(self.number())

    def vector(self, size: int) -> list[float]:
        # A comma between two digits may be a decimal one, so it separates nothing.
        text = isinstance(self.value, str)
        parts = re.split(r",?\s+|,(?=[-+])", self.value) if text else self.value
        if not isinstance(parts, list) or len(parts) != size:
            raise self.must(f"{size} numbers")
        return [Entry(self.where, self.key, part).number() for part in parts]

    def option(self, options: Collection[str]) -> str:
        if isinstance(self.value, str) and (known := spelled(self.value.strip(), options)):
            return known
        raise self.must(f"one of {', '.join(options)}")

    def expression(self) -> Expression | None:
        """None stands for "NONE"."""
        if not isinstance(self.value, str):
            return Expression((self.number(),))
        try:
            return None if self.value.strip().upper() == "NONE" else parse(self.value)
        except InputError as error:
            raise self.error(f"{self.key}: {error}") from None

    def records(self) -> list["Record"]:
        items = self.value if isinstance(self.value, list) else [self.value]
        if not all(isinstance(item, Record) for item in items):
            raise self.must("a list of {...} objects")
        return [item for item in items if item.entries]


@dataclass(repr=False)
class Record:
    """A block of text, or a JSON object. Keys ignore case."""

    where: str
    entries: list[Entry] = field(default_factory=list)
    title: str = "the file"

    def __repr__(self) -> str:
        return "{...}"

    def all(self, key: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.key.lower() == key.lower()]

    def get(self, key: str, default: Any = None) -> Entry:
        """The one entry of that key, which is required if it has no default."""
        found = self.all(key)
        if len(found) > 1:
            raise found[1].error(f"{key} is repeated in {self.title}")
        if not found and default is None:
            raise InputError(f"{self.where}: {key} is missing from {self.title}")
        return found[0] if found else Entry(self.where, key, default)

    def allow(self, keys: Collection[str], hints: Iterable[str] = ()) -> None:
        for entry in self.entries:
            if not spelled(entry.key, keys):
                names = {name.lower(): name for name in (*keys, *hints)}
                close = get_close_matches(entry.key.lower()[:50], names, 1)
                hint = f"did you mean {names[close[0]]}?" if close else f"use {', '.join(keys)}"
                raise entry.error(f"unknown key {reprlib.repr(entry.key)} in {self.title}: {hint}")


def spelled(word: str, names: Iterable[str]) -> str | None:
    """The name that `word` is, in whatever case."""
    return next((name for name in names if name.lower() == word.lower()), None)


def read(path: PathLike) -> tuple[Record, bool]:
    """A file's entries, and whether it is JSON."""
    file = readable(path, MAX_BYTES)
    # Word processors and PDF handouts write a true minus sign, and spaces that do not break.
    plain = str.maketrans("\u2212\xa0", "- ")
    numbered = {number: line.translate(plain) for number, line in lines(file)}
    if "".join(numbered.values()).lstrip().startswith("{"):
        text = "\n".join(numbered.get(number + 1, "") for number in range(max(numbered)))
        return _json(text, str(file)), True
    record = Record(f"{file}, line {min(numbered, default=1)}")
    for number, line in numbered.items():
        key, colon, value = (part.strip() for part in line.partition("%")[0].partition(":"))
        entry = Entry(f"{file}, line {number}", key, value)
        if colon:
            record.entries.append(entry)
        elif key:
            raise entry.error(f"expected 'Key: value' or a % comment, not {reprlib.repr(key)}")
    return record, False


def _json(text: str, file: str) -> Record:
    # The json module keeps no places, but builds objects in the order in which they close.
    line, closed = 1, []
    opened: list[list[str]] = []
    for token in _JSON_TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token in ("{", "["):
            opened.append([f"{file}, line {line}"])
            if len(opened) > MAX_DEPTH:
                raise InputError(f"{file}, line {line}: JSON nests at most {MAX_DEPTH} deep")
        elif opened and token == ":":
            opened[-1].append(f"{file}, line {line}")
        elif opened and token == "]":
            opened.pop()
        elif opened and token == "}":
            closed.append(opened.pop())
    places = iter(closed)

    def record(pairs: list[tuple[str, Any]]) -> Record:
        start, *keys = next(places)
        return Record(start, [Entry(at, *pair) for at, pair in zip(keys, pairs, strict=True)])

    try:
        return json.loads(text, object_pairs_hook=record, parse_int=float)
    except json.JSONDecodeError as error:
        cause = f"invalid JSON at column {error.colno}: {error.msg}"
        raise InputError(f"{file}, line {error.lineno}: {cause}") from None
