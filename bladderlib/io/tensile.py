"""A tensile test's table of strain and stress."""

import re
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd

from .. import _checks as check
from .._files import PathLike, readable
from ..errors import InputError
from ._sheets import WORKBOOKS, open_sheet
from ._table import Table, read_table, to_numbers
from .points import MAX_BYTES

UNITS = {"Pa": 1.0, "kPa": 1e3, "MPa": 1e6, "GPa": 1e9, "N/mm2": 1e6, "N/m2": 1.0, "psi": 6894.757}
PERCENT = r"%|percent"
MOST_STRAIN = 25  # no rubber stretches further


def read_tensile(
    path: PathLike, *, unit: str | None = None, sheet: str | None = None
) -> pd.DataFrame:
    """A uniaxial test as the columns `stretch` (L/L₀) and `stress` (force over first area, in Pa).

    The file is text, CSV or .xlsx, with a column of strain or stretch and one of stress. Those
    marked "true" are converted, and others are taken as engineering values. `unit` is the
    stress's, for a header that names none.
    """
    if unit is not None:
        check.option("unit", unit, UNITS)
    file = readable(path, MAX_BYTES)
    workbook = file.suffix.lower() in WORKBOOKS
    with open_sheet(file, sheet) if workbook else nullcontext(read_table(file)) as table:
        (first, strain_name), (second, stress_name) = _columns(file, table)
        values = to_numbers(file, table, [first, second])[0]
    strain, stress = values[np.isfinite(values).all(axis=1)].T
    strain = strain / (100 if re.search(PERCENT, strain_name) else 1)
    if strain.max(initial=0) > MOST_STRAIN:
        raise InputError(
            f"{file}: its strain reaches {strain.max():g}. If that is per cent, put % in the header"
        )
    stretch = (
        strain if "stretch" in strain_name else np.exp(strain) if _true(strain_name) else 1 + strain
    )
    if not len(stretch) or stretch.min() <= 0:
        raise InputError(f"{file}: it needs rows with a stress, and a stretch above 0")
    stress = stress * _pascals(file, stress_name, unit) / (stretch if _true(stress_name) else 1)
    return pd.DataFrame({"stretch": stretch, "stress": stress})


def _true(name: str) -> bool:
    return bool(re.search(r"(?<![a-z])(true|cauchy|hencky|log)", name))


def _columns(file: Path, table: Table) -> list[tuple[int, str]]:
    """The place and the name of the strain's column, and of the stress's."""
    for at, (line, cells) in reversed(list(enumerate(table.above))):
        below = [row for _, row in table.above[at + 1 : at + 2]]  # perhaps a row of units
        names = [
            " ".join([cell, *(u for row in below for u in row[i : i + 1])]).lower()
            for i, cell in enumerate(cells)
        ]
        chosen = []
        for words in (r"strain(?![\W_]*rate)|stretch", "stress"):
            found = [(i, name) for i, name in enumerate(names) if re.search(words, name)]
            chosen.append([column for column in found if not _true(column[1])] or found)
        if all(chosen) and chosen[0] != chosen[1]:
            if len(chosen[0]) + len(chosen[1]) > 2:
                raise InputError(
                    f"{file}, line {line}: keep one column of strain, and one of stress"
                )
            return [chosen[0][0], chosen[1][0]]
    raise InputError(f"{file}: it has no header that names a strain (or stretch) and a stress")


def _pascals(file: Path, name: str, given: str | None) -> float:
    name = re.sub(r"\b([kmg])\s+pa\b", r"\1pa", name).replace("²", "2").replace("^", "")
    stated = [u for u in UNITS if re.search(rf"(?<![a-z]){u.lower()}(?![a-z0-9])", name)]
    if not (units := {UNITS[u] for u in [*stated, given] if u}):
        raise InputError(
            f"{file}: the stress has no unit that is known. "
            f"Put one in its header, or pass unit=: {', '.join(UNITS)}"
        )
    if len(units) > 1:
        raise InputError(f"{file}: it says {' and '.join(stated)}, but unit={given!r} was given")
    return units.pop()
