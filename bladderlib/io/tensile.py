"""A tensile test's table, of strain and stress or of travel and force."""

import re
import warnings

import numpy as np
import pandas as pd

from .. import _checks as check
from .._files import PathLike, readable
from ..errors import InputError
from ._numbers import Numbers
from ._table import MAX_BYTES, Choice, Column, Table
from ._units import FACTORS, QUANTITY

TRUE = "true|cauchy|hencky"
LOGARITHMIC = rf"{TRUE}|(?<![a-z])(log(arithmic|strain)?|ln|natural)(?![a-z])"
STRETCH = "stretch|lambda|(extension|elongation).ratio"
TRAVEL = "travel|extension|displacement|elongation|stroke|crosshead|distance"
# The names to look for, with the best first. A rate is none, and nor is a result such as a peak.
CURVE = r"^(?!.*(?<![a-z])(max|peak|ultimate|break|yield|rate|speed|pre.?load))"
STRAINS = [
    f"{CURVE}(?!.*({LOGARITHMIC})).*(strain|{STRETCH})",
    f"{CURVE}.*strain",
    f"{CURVE}.*({TRAVEL})",
]
STRESSES = [f"{CURVE}(?!.*({TRUE})).*stress", f"{CURVE}.*stress", f"{CURVE}.*(force|load)"]
MOST_STRAIN, MOST_STRESS = 25, 1e8  # no rubber goes further; Pa


def read_tensile(
    path: PathLike,
    *,
    unit: str | None = None,
    sheet: str | None = None,
    area: float | None = None,
    length: float | None = None,
    columns: Choice = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a uniaxial tensile test, as stretch and engineering stress.

    Parameters
    ----------
    path
        A text, CSV or .xlsx file. It has a strain, a stretch or a travel, and a stress or a force.
        Those marked "true" are converted, and others are taken as engineering values.
    unit
        That of the stress or the force, such as "MPa" or "N", if the header names none.
    sheet
        The name of the sheet, if a workbook has several with numbers.
    area
        The specimen's undeformed cross-section in m², for a file of force.
    length
        Its undeformed gauge length in m, for a file of travel.
    columns
        The two to read, by name or by place from 0. A dict also says what each one is, as in
        ``{"stretch": 1, "force [N]": "F"}``.
    decimal
        The decimal mark, "." or ",", if the file leaves it in doubt.

    Returns
    -------
    pandas.DataFrame
        The columns `stretch`, L/L₀, and `stress`, the force over the undeformed area in Pa.

    Examples
    --------
    >>> import tempfile
    >>> import bladderlib as bl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with open(f"{folder}/pull.csv", "w") as file:
    ...         print("Travel (mm),Force (N)", "0,0", "10,0.6", "20,1.1", sep="\\n", file=file)
    ...     test = bl.io.read_tensile(file.name, length=0.02, area=1e-5)
    >>> test.stretch.tolist(), test.stress.round().tolist()
    ([1.0, 1.5, 2.0], [0.0, 60000.0, 110000.0])
    """
    unit = unit and check.option("unit", unit, FACTORS["pressure"] | FACTORS["force"])
    for name, size, most in (("area", area, 0.1), ("length", length, 2)):
        if size is not None and check.number(name, size, "positive") > most:
            raise InputError(f"{name} = {size:g} is too large for a specimen. Give it in SI units")
    x = Column("strain", STRAINS, ("strain", "length"), None, "m/m", length or MOST_STRAIN)
    y = Column("stress", STRESSES, ("pressure", "force"), unit, None, MOST_STRESS)
    table = Table(file := readable(path, MAX_BYTES), [x, y], columns, sheet)
    numbers, name = Numbers(table, decimal), table.names[x.at]
    if x.unit_from == "default" and (length or not re.search(f"strain|{STRETCH}", name)):
        raise InputError(
            f"{file}: {name!r} may be a strain or a travel. Give its unit, or no length="
        )
    travel, force = QUANTITY[x.unit] == "length", QUANTITY[y.unit] == "force"
    if (travel and not length) or (force and not area):
        raise InputError(
            f"{file}: its columns are in {x.unit} and {y.unit}. For a travel, pass the specimen's "
            "length= in m, and for a force its area= in m²"
        )
    values = numbers.read()[0] / [length if travel else 1, area if force else 1]
    strain, stress = values[np.isfinite(values).all(axis=1)].T
    if strain.max(initial=0) > MOST_STRAIN:
        cause = "Check length=" if travel else "If that is per cent, put % in the header"
        raise InputError(f"{file}: its strain reaches {strain.max():g}. {cause}")
    if name.startswith("%") and not x.at and strain.max(initial=0) < MOST_STRAIN / 100:
        warnings.warn(f"{file}: {name!r} is read as per cent, and not as a comment", stacklevel=2)
    stretch = 1 + strain
    if not travel and re.search(f"{STRETCH}|{LOGARITHMIC}", name):
        stretch = strain if re.search(STRETCH, name) else np.exp(strain)
    if not len(stretch) or stretch.min() <= 0:
        raise InputError(f"{file}: it needs rows with a stress, and a stretch above 0")
    true = not force and re.search(TRUE, table.names[y.at])
    return pd.DataFrame({"stretch": stretch, "stress": stress / stretch if true else stress})
