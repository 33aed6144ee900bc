"""An Excel sheet as lines of text, for the table reader."""

import re
import warnings
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

from ..errors import InputError
from ._header import is_number
from ._units import EVERY, units_in

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers", ".obj")  # only two are read
SEPARATOR = "\x1f"  # a sign that no cell holds
MAX_UNPACKED = 500 * 10**6
MAX_COLUMNS = 200  # any further ones are not read


def sheet_lines(file: Path, sheet: str | None) -> list[str]:
    """The rows of the named sheet, or else of the only one that has rows of numbers."""
    from openpyxl import load_workbook

    if file.suffix.lower() not in WORKBOOKS[:2]:
        raise InputError(f"{file}: {file.suffix} is not read. Save it as .xlsx or CSV")
    try:
        with zipfile.ZipFile(file) as archive, warnings.catch_warnings(action="ignore"):
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
                raise ValueError(f"it unpacks to more than the limit of {MAX_UNPACKED / 1e6:g} MB")
            content = file.read_bytes()
            stored, typed = (load_workbook(BytesIO(content), True, data_only=d) for d in (1, 0))
            for each in stored.worksheets + typed.worksheets:
                each.reset_dimensions()  # some programs state them wrongly
            names = [each.title for each in stored.worksheets]
            filled = [sheet] if sheet else [name for name in names if _has_numbers(typed[name])]
            if len(filled) > 1 or (name := [*filled, *names][0]) not in names:
                raise ValueError(f"its table may be on any of these. Pass sheet=, one of {names}")
            pairs = zip(stored[name].rows, typed[name].rows, strict=True)
            rows = [list(map(_text, values[:MAX_COLUMNS], formulas)) for values, formulas in pairs]
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
    except Exception as error:  # zipfile, the XML parser and openpyxl each fail in several ways
        raise InputError(f"{file}: not an .xlsx workbook, or cut off ({error!r})") from error
    width = max(map(len, rows), default=0)  # a sheet stores no empty cells at a row's end
    return [*(SEPARATOR.join(row + [""] * (width - len(row))) for row in rows), ""]


def _has_numbers(sheet: Any) -> bool:
    return any(sum(is_number(str(value)) for value in row) > 1 for row in sheet.values)


def _text(cell: Any, typed: Any) -> str:
    """A cell as it is shown, but with all its digits: 0.5 in a per cent format is "50%"."""
    if cell.value is None and typed.data_type == "f":
        raise ValueError(f"row {typed.row}: a formula has no stored value. Save it again in Excel")
    if type(cell.value) in (int, float) and (style := cell.number_format) != "General":
        if "%" in re.sub(r'".*?"|\\.', "", style):
            return f"{100 * cell.value:.15g}%"
        units = units_in(style.split(";")[0].lstrip("#0., "), EVERY)
        return f"{cell.value}{''.join(units[:1])}"
    return "" if cell.value is None else " ".join(str(cell.value).replace('"', "″").split())
