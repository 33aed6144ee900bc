"""An XML file as a flat list of elements that know their line and check their attributes."""

import re
import reprlib
from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from xml.parsers.expat import errors
from xml.sax import ContentHandler, SAXParseException

from defusedxml import DefusedXmlException
from defusedxml.sax import parseString

from ..._checks import Sign
from ..._files import read_text
from ...errors import InputError

MAX_DEPTH = 64
MAX_ELEMENTS = 200_000
MAX_MAGNITUDE = 1e30  # keeps every product of a deck's numbers finite

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)


@dataclass(eq=False)
class Element:
    file: Path
    line: int
    tag: str
    parent: "Element | None"
    attributes: dict[str, str] = field(default_factory=dict)  # by lower-case name
    text: list[str] = field(default_factory=list)
    asked: set[str] = field(default_factory=set)

    def about(self, cause: str) -> str:
        given = self.attributes.get("id", "")[:20]
        return f"{self.file}, line {self.line}: {f'{self.tag} {given}'.strip()}: {cause}"

    def error(self, cause: str) -> InputError:
        return InputError(self.about(cause))

    def word(self, name: str, default: Any = None) -> str:
        """An attribute's text. With no default, it is required."""
        self.asked.add(name)
        if default is None and name not in self.attributes:
            raise self.error(f"the attribute {name} is missing")
        return self.attributes.get(name, str(default))

    def number(self, name: str, default: float | None = None, sign: Sign = "any") -> float:
        text = self.word(name, default)
        if not _NUMBER.fullmatch(text) or abs(value := float(text)) > MAX_MAGNITUDE:
            raise self.error(
                f"{name} must be a finite number such as 0.25, within ±{MAX_MAGNITUDE:g}, "
                f"not {reprlib.repr(text)}"
            )
        if sign == "positive" and value < 1 / MAX_MAGNITUDE:
            least = f" and at least {1 / MAX_MAGNITUDE:g}" if value > 0 else ""
            raise self.error(f"{name} must be positive{least}, not {value:g}")
        if sign == "non-negative" and value < 0:
            raise self.error(f"{name} must not be negative, but is {value:g}")
        return value

    def fraction(self, name: str, default: float | None = None) -> float:
        if not 0 <= (value := self.number(name, default)) <= 1:
            raise self.error(f"{name} must lie between 0 and 1, not {value:g}")
        return value

    def whole(self, name: str, least: int = 1, most: int = 10**18) -> int:
        value = self.as_whole(name, self.word(name))
        if value < least:
            raise self.error(f"{name} must be at least {least}, not {value}")
        if value > most:
            raise self.error(f"{name} is {value}, over the limit of {most:,}")
        return value

    def as_whole(self, name: str, text: str) -> int:
        if not re.fullmatch(r"[+-]?[0-9]{1,18}", text):
            raise self.error(
                f"{name} must be a whole number of up to 18 digits, not {reprlib.repr(text)}"
            )
        return int(text)

    def choice(self, name: str, options: Collection[str], default: str | None = None) -> str:
        text = self.word(name, default)
        if text.lower() not in options:
            known = ", ".join(options).upper()
            raise self.error(f"{name} must be one of {known}, not {reprlib.repr(text)}")
        return text.lower()

    def flag(self, name: str) -> bool:
        return self.choice(name, ("true", "false"), "false") == "true"

    def misspellings(self) -> list[str]:
        """Unused attributes that look like a misspelling of one that took its default."""
        absent = sorted(self.asked - self.attributes.keys())
        return [
            self.about(f"the attribute {name} is ignored; did you mean {meant}?")
            for name in sorted(self.attributes.keys() - self.asked)
            for meant in get_close_matches(name, absent, 1, 0.8)
        ]


class _Collector(ContentHandler):
    def __init__(self, file: Path, wrapped: bool) -> None:
        super().__init__()
        self.file, self.wrapped = file, wrapped
        self.elements: list[Element] = []
        self.open: list[Element] = []

    def setDocumentLocator(self, locator: Any) -> None:
        self.line = locator.getLineNumber

    def startElement(self, name: str, attrs: Any) -> None:
        parent = self.open[-1] if self.open else None
        element = Element(self.file, self.line(), name.rpartition(":")[2], parent)
        for key, value in attrs.items():
            if key.lower() in element.attributes:
                raise element.error(f"the attribute {key.lower()} is given twice")
            element.attributes[key.lower()] = value.strip()
        self.elements.append(element)
        self.open.append(element)
        if len(self.open) - self.wrapped > MAX_DEPTH:
            raise element.error(f"elements are nested past the limit of {MAX_DEPTH} levels")
        if len(self.elements) - self.wrapped > MAX_ELEMENTS:
            raise element.error(f"the deck is over the limit of {MAX_ELEMENTS:,} elements")

    def endElement(self, name: str) -> None:
        self.open.pop()

    def characters(self, content: str) -> None:
        if self.wrapped and len(self.open) == 1 and content.strip():
            raise self.refusal(self.line(), "malformed XML: text outside any element")
        self.open[-1].text.append(content)

    def refusal(self, line: int, cause: str) -> InputError:
        inside = self.open[self.wrapped :]
        where = f", inside the {inside[-1].tag} of line {inside[-1].line}" if inside else ""
        return InputError(f"{self.file}, line {line}: {cause}{where}")


def elements(file: Path) -> list[Element]:
    """Every element in the file's order, whether or not one root holds them all."""
    text = read_text(file)
    # Editors re-encode a file and leave its declaration, so that is dropped. Its lines stay.
    text = re.sub(r"\A\s*<\?xml\s[^>]*\?>", lambda found: re.sub(r"\S", " ", found[0]), text)
    return _parse(file, text.rstrip("\x1a \t\r\n"), wrapped=False)


def _parse(file: Path, text: str, wrapped: bool) -> list[Element]:
    collector = _Collector(file, wrapped)
    try:
        parseString((f"<_>{text}</_>" if wrapped else text).encode(), collector, forbid_dtd=True)
    except DefusedXmlException:
        raise collector.refusal(
            collector.line(), "a DTD is not allowed; remove <!DOCTYPE>"
        ) from None
    except SAXParseException as fault:
        if not wrapped and fault.getMessage() == errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT:
            return _parse(file, text, wrapped=True)
        cause = f"malformed XML: {fault.getMessage()}"
        raise collector.refusal(fault.getLineNumber() or 1, cause) from None
    return collector.elements[wrapped:]
