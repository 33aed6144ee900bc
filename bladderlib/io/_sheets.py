"""Excel workbooks as tables."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from ._table import SAMPLE, Row, Table, split_table

WORKBOOKS = (".xlsx", ".xlsm")
MAX_UNPACKED = 500 * 10**6


@contextmanager
def open_sheet(file: Path, sheet: str | None) -> Iterator[Table]:
    """The named sheet, or else the only one that has rows of numbers."""
    try:
        with ExitStack() as stack, warnings.catch_warnings(action="ignore"):  # of unknown styles
            with zipfile.ZipFile(file) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
                    raise InputError(
                        f"{file}: it unpacks to more than the limit of {MAX_UNPACKED / 1e6:g} MB"
                    )

            @cache
            def book(values: bool) -> Any:
                from openpyxl import load_workbook

                stream = stack.enter_context(file.open("rb"))
                return stack.enter_context(
                    closing(load_workbook(stream, read_only=True, data_only=values))
                )

            names = [each.title for each in book(True).worksheets]
            if sheet is None:
                filled = [name for name in names if any(split_table(_rows(file, book, name)).body)]
                if len(filled) > 1:
                    raise InputError(
                        f"{file}: several sheets hold numbers. Pass sheet=, one of {filled}"
                    )
                sheet = (filled or names)[0]
            elif sheet not in names:
                raise InputError(f"{file}: it has no sheet {sheet!r}, only {names}")
            yield split_table(_rows(file, book, sheet))
    except InputError:
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl each fail in several ways
        raise InputError(f"{file}: not an .xlsx workbook, or cut off ({error!r})") from error


def _rows(file: Path, book: Any, name: str) -> Iterator[Row]:
    """Cells as text. A sheet stores no empty cells at a row's end, so those are put back."""
    rows = _filled_rows(file, book, name)
    head = list(islice(rows, SAMPLE))
    width = max((len(cells) for _, cells in head), default=0)
    for number, cells in chain(head, rows):
        yield number, (cells + [""] * width)[:width]


def _filled_rows(file: Path, book: Any, name: str) -> Iterator[Row]:
    def numbered(values: bool) -> Iterator[tuple[int, Any]]:
        book(values)[name].reset_dimensions()  # some programs state them wrongly
        yield from enumerate(book(values)[name].iter_rows(values_only=values), 1)

    formulas = numbered(False)
    for number, values in numbered(True):
        if None in values:  # which is also how a formula reads before Excel has computed it
            typed = next(cells for at, cells in formulas if at == number)
            if any(
                v is None and cell.data_type == "f" for v, cell in zip(values, typed, strict=False)
            ):
                raise InputError(
                    f"{file}, row {number}: a formula has no stored value. "
                    "Open the workbook in a spreadsheet, and save it again"
                )
        cells = ["" if value is None else str(value).strip() for value in values[:SAMPLE]]
        if any(cells):
            yield number, [cell.replace("\N{MINUS SIGN}", "-") for cell in cells]
