"""A user's words in a text table, marked so that a spreadsheet does not run them as a formula."""

import re

# A spreadsheet may start a cell after any comma or semicolon, and drops the quotes round it.
_CELL = r"(?:^|(?<=[,;]))"
_FORMULA = r"""(?!-(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?(?:[,;]|\Z))(?=[\s"']*[=+\-@\t\r])"""


def as_text(words: str) -> str:
    """An apostrophe goes before each would-be formula, as in '=1+1. A number like -1.5 stays."""
    return re.sub(_CELL + _FORMULA, "'", words)


def from_text(cell: str) -> str:
    """The words that `as_text` was given."""
    return re.sub(_CELL + "'" + _FORMULA, "", cell)
