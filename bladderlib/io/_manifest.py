"""A campaign's list of captures and their pressures, which its owner may edit in a spreadsheet."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from .._archive import check_version
from .._files import lines, readable
from ..dynamics.air import gauge
from ..errors import InputError
from ._table import SAMPLE, Row, is_comment, split, to_number

MANIFEST = "manifest.csv"
FORMAT, VERSION = "bladderlib.campaign", 1
MAX_BYTES = 10**7
NEW = f"# {FORMAT},{VERSION}\nfile,pressure [Pa],time\n"
PRESSURE = re.compile(r"(?:gauge[\W_]*)?pressure(?:[\W_]+(.*?))?[\W_]*")
UNITS = {"pa": 1.0, "hpa": 100.0, "mbar": 100.0, "kpa": 1e3}


@dataclass(frozen=True)
class Manifest:
    """`columns` gives the places of "file", "pressure" and, if it is there, "time"."""

    file: Path
    separator: str
    columns: dict[str, int]
    width: int
    unit: float  # Pa
    rows: list[Row]

    def entries(self) -> list[tuple[str, float, str]]:
        """Each capture's file name, gauge pressure in Pa, and time."""
        entries = {}
        for line, cells in self.rows:
            own = {n: cells[at] if at < len(cells) else "" for n, at in self.columns.items()}
            name, where = own["file"].replace("\\", "/"), f"{self.file}, line {line}"
            if any(cells[self.width :]):
                raise InputError(f"{where}: it has more cells than the header")
            if not name or name in entries or Path(name).anchor or ".." in Path(name).parts:
                raise InputError(f"{where}: {name!r} must be a file in this folder, listed once")
            if self._in_doubt(own["pressure"]):
                raise InputError(
                    f"{where}: the mark in {own['pressure']!r} may mark decimals or thousands"
                )
            value = self.unit * to_number(own["pressure"], self.file, line)
            entries[name] = name, gauge(f"{where}: the pressure", value), own.get("time", "")
        return list(entries.values())

    def append(self, name: str, pressure: float, time: str) -> None:
        """Add a line in the file's own style, and touch nothing that is there."""
        cells = [""] * self.width
        own = {"file": name, "pressure": f"{pressure / self.unit:.12g}", "time": time}
        own["pressure"] += "0" * self._in_doubt(own["pressure"])
        for column, at in self.columns.items():
            cells[at] = own[column]
        content, encoding = self.file.read_bytes(), "ascii"
        if content[0] >= 0xFE:
            encoding = "utf-16-le" if content[0] == 0xFF else "utf-16-be"
        lead = "" if content.endswith("\n".encode(encoding)) else "\n"
        try:
            with self.file.open("ab") as stream:
                stream.write(f"{lead}{self.separator.join(cells)}\n".encode(encoding))
        except OSError as error:
            raise InputError(
                f"{self.file}: cannot be written ({error.strerror}); is it open in a spreadsheet? "
                f"The capture is saved as {name}: add its line by hand"
            ) from None

    def _in_doubt(self, number: str) -> bool:
        marks = "," if self.separator == "," else ",."
        return bool(re.fullmatch(rf"-?[1-9]\d{{0,2}}[{marks}]\d{{3}}", number))


def read_manifest(path: Path) -> Manifest:
    file = readable(path, MAX_BYTES)
    numbered = list(lines(file))
    for separator in ",;\t":
        rows = list(split(numbered, separator))
        for at, (line, cells) in enumerate(islice(rows, SAMPLE)):
            if cells[0] == f"# {FORMAT}":
                try:
                    check_version("".join(cells[1:]), VERSION)
                except InputError as error:
                    raise InputError(f"{file}: {error}") from None
            names = [cell.lower()[:100] for cell in cells]
            found = [(i, m[1]) for i, name in enumerate(names) if (m := PRESSURE.fullmatch(name))]
            if "file" not in names or not found:
                continue
            if len(found) > 1 or (unit := found[0][1] or "pa") not in UNITS:
                raise InputError(
                    f"{file}, line {line}: it needs one column of gauge pressure, "
                    "as 'pressure [Pa]', in Pa, hPa, mbar or kPa"
                )
            columns: dict[str, int] = {
                name: names.index(name) for name in ("file", "time") if name in names
            }
            body = [row for row in rows[at + 1 :] if not is_comment(row[1])]
            columns["pressure"] = found[0][0]
            return Manifest(file, separator, columns, len(cells), UNITS[unit], body)
    raise InputError(f"{file}: it has no header with the columns 'file' and 'pressure [Pa]'")
