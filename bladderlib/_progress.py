"""Progress bars that stay out of sight unless the work is long."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

_within = ContextVar("within a bar", default=False)


@contextmanager
def progress_bar(text: str, total: float | None = None, shown: bool = True) -> Iterator[Any]:
    """Of nested bars only the outermost shows, since a notebook cannot move its cursor up."""
    # A notebook paints standard error red, and a script's standard output may be its result.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    options = {"delay": 5, "mininterval": 1, "leave": False, "disable": _within.get() or not shown}
    outer = _within.set(True)
    try:
        with tqdm(total=total, bar_format=text, file=stream, **options) as bar:
            yield bar
    finally:
        _within.reset(outer)
