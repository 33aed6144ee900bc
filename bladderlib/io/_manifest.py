"""A campaign's list of captures and their pressures, which its owner may edit in a spreadsheet."""

import re
from pathlib import Path

from .._archive import check_version
from .._files import readable
from ..dynamics.air import gauge
from ..errors import InputError
from ._numbers import STATISTIC, THOUSANDS, Numbers
from ._table import Column, Table, no_options
from ._units import SCALE

MANIFEST = "manifest.csv"
FORMAT, VERSION = "bladderlib.campaign", 1
NEW = f"# {FORMAT},{VERSION}\nfile,pressure [Pa],time\n".encode()
MAX_BYTES = 10**7
# As "pressure", "Pressure (kPa)" or "gauge_pressure_mbar", but not "pressure sensor".
PRESSURE = r"^(?!.*abs)(gauge.?)?pressure(.gauge|.in)?(\W*$| ?[\[(]|[\W_]+\w*(pa|bar|psi|hg)\b)"


class Manifest:
    """`entries` has each capture's gauge pressure in Pa and its time, by its file's name."""

    @no_options()
    def __init__(self, file: Path) -> None:
        names = Column("file", ["^file$"])
        pressures = Column("gauge pressure", [PRESSURE], ("pressure",), default="Pa", most=1e6)
        self.table = table = Table(readable(file, MAX_BYTES), [names, pressures])
        for version in re.findall(rf"{FORMAT}\W+(\w+)", "\n".join(table.lines[: table.start])):
            check_version(version, VERSION, f"{file}: ")
        self.numbers = Numbers(table)
        self.time, self.entries = table.find("time", "^time$"), dict[str, tuple[float, str]]()
        for line, row in table.rows():
            name, where = row[names.at].replace("\\", "/"), f"{file}, line {line}"
            if STATISTIC.fullmatch(name) and "." not in name:
                continue
            if not name or name in self.entries or Path(name).anchor or ".." in Path(name).parts:
                raise InputError(f"{where}: {name!r} must be a file in this folder, listed once")
            if len(row) < len(table.names) and re.match(rf"pa_{re.escape(row[-1])}[\d.]+-", name):
                raise InputError(
                    f"{where}: its pressure seems cut off. Write it whole, then a comma"
                )
            time = "" if self.time is None else "".join(row[self.time :][:1])
            pressure = gauge(f"{where}: the pressure", self.numbers.cell(line, row, pressures))
            self.entries[name] = pressure, time

    def append(self, name: str, pressure: float, time: str) -> None:
        """Add a line in the file's own style, whole or not at all."""
        table, (names, column) = self.table, self.table.columns
        number = f"{pressure / SCALE[column.unit]:.12g}"
        number += "0" * bool(THOUSANDS.fullmatch(number))
        if self.numbers.marks == {","} and table.separator != ",":
            number = number.replace(".", ",")
        unit = column.unit if column.unit_from == "cells" else ""
        cells = {names.at: name, self.time: time, self.numbers.unit_column: unit}
        cells[column.at] = number + unit if self.numbers.unit_column is None else number
        empty = "NA" if table.separator == " " else ""
        line = table.separator.join(cells.get(at) or empty for at in range(len(table.names)))
        mark = table.file.read_bytes()[:2]
        encoding = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(mark, "ascii")
        text = (f"\n{line}\n" if table.lines[-1] else f"{line}\n").encode(encoding)
        with table.file.open("ab", buffering=0) as stream:
            if (written := stream.write(text)) < len(text):
                stream.truncate(stream.tell() - written)
                raise OSError("there is no room for another line")
