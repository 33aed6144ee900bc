"""A syringe pump's or a test frame's log, of pressure, volume, force and travel."""

import re
import warnings

import pandas as pd

from .. import _checks as check
from .._files import PathLike, readable
from ..errors import InputError
from ._numbers import Numbers
from ._table import MAX_BYTES, Choice, Column, Table
from ._units import FACTORS, NAMES, plain


def _word(pattern: str) -> str:
    return f"(?<![a-z])({pattern})(?![a-z])"


TRAVEL = "travel|displacement|position|height|extension|elongation|deflection|crosshead|stroke"
# For each column: its kind of unit, its names, its symbol, and its largest sensible size in SI.
QUANTITIES = {
    "pressure": ("pressure", f"pressure|{_word('press?')}", "p", 1e6),
    "volume": ("volume", f"volume|{_word('vol|infused|dispensed|injected')}", "v", 1),
    "force": ("force", f"force|{_word('load')}", "f", 1e5),
    "travel": ("length", f"{TRAVEL}|{_word('disp|pos|distance')}", None, 10),
}
NOT_A_READING = _word(
    "target|set(.?point)?|command(ed)?|limit|max|peak|pre.?load|ambient|atmospheric|barometric"
    "|supply|capacity|temp(erature)?|status|id|units?"
)
RATE = _word("flow|(flow)?rate|speed|velocity") + r"|(/|per) ?(s|sec|min|h|hr)\b|(s|min|h)[-−]1"
ABSOLUTE = _word("abs(olute)?|(psi|m?bar|kpa)a") + r"|\(a\)"
ROOM_PRESSURE = 80e3, 110e3  # Pa absolute, from a mountain town to sea level


def read_log(
    path: PathLike,
    *,
    units: dict[str, str] | None = None,
    columns: Choice = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read the log of a syringe pump or a test frame, in SI units.

    Parameters
    ----------
    path
        A text, CSV or .xlsx file, whose header names at least two of pressure, volume, force (or
        load) and travel (or displacement, position, height, extension). Other columns are ignored.
    units
        For columns with no unit in the file, as ``{"pressure": "kPa", "volume": "mL"}``.
    columns
        The only columns to read, by name or by place from 0. A dict also says what each one is, as
        ``{"pressure": "P2", "volume [mL]": 0}``.
    sheet
        The workbook's sheet, if several hold numbers.
    decimal
        "." or ",", if the file leaves its decimal mark in doubt.

    Returns
    -------
    pandas.DataFrame
        Those that the file has of `pressure` (gauge, in Pa), `volume` (added, in m³), `force` (N)
        and `travel` (m). The rows keep their order, but one with a gap is left out. Signs and zeros
        are as logged.

    Examples
    --------
    >>> import tempfile
    >>> import bladderlib as bl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with open(f"{folder}/pump.csv", "w") as file:
    ...         print("Infused (mL),Pressure (kPa)", "0,0", "5,1.5", "10,2.5", sep="\\n", file=file)
    ...     log = bl.io.read_log(file.name)
    >>> log.pressure.tolist()  # Pa
    [0.0, 1500.0, 2500.0]
    """
    check.instance("units", units := {} if units is None else units, dict)
    for name in units:
        check.option("each name in units", name, QUANTITIES)
    wanted = [_column(name, units.get(name)) for name in QUANTITIES]
    table = Table(file := readable(path, MAX_BYTES), wanted, columns, sheet, some=True)
    _check_header(table, chosen=len(columns or ()))
    names = [column.name for column in table.columns]
    for name in sorted(units.keys() - names):
        raise InputError(f"{file}: units= names a {name}, but only {names} were found")
    try:
        numbers = Numbers(table, decimal)
    except InputError as error:
        advice = ', in the header or as in units={"pressure": "kPa"}'
        raise InputError(f"{error}{advice * ('states no unit' in str(error))}") from None
    log = pd.DataFrame(numbers.read()[0], columns=names).dropna(axis=1, how="all")
    log = log.dropna(ignore_index=True)
    if log.empty or log.shape[1] < 2:
        raise InputError(f"{file}: no row has a number for each of {names}")
    if "pressure" in log and ROOM_PRESSURE[0] < (least := log.pressure.min()) < ROOM_PRESSURE[1]:
        warnings.warn(
            f"{file}: its pressure never falls below {least / 1e3:.4g} kPa, so it may be absolute. "
            "If it is, subtract the room's pressure from the result",
            stacklevel=2,
        )
    return log


def _column(name: str, unit: str | None) -> Column:
    kind, words, symbol, most = QUANTITIES[name]
    if unit is not None:
        unit = check.option(f"units[{name!r}]", NAMES.get(plain(str(unit)), unit), FACTORS[kind])
    if symbol:  # alone, or with a number or its own kind of unit: "V (V)" is a voltage
        words += rf"|^{symbol}_?\d?($|[\W_]+({plain('|'.join(FACTORS[kind]))})g?\b)"
    other = "|volume" if name == "travel" else ""  # as in "volume displacement"
    reading = f"^(?!.*({NOT_A_READING}|{RATE}{other}))"
    patterns = [f"{reading}(?!.*({ABSOLUTE}))"] * (name == "pressure") + [reading]
    return Column(name, [f"{start}.*({words})" for start in patterns], (kind,), unit, None, most)


def _check_header(table: Table, chosen: int) -> None:
    """Refuse a column that is not what it would be taken for, and a file with too few."""
    for column in table.columns:
        where = f"{table.file}: {(label := table.header[column.at])!r}"
        if column.name == "pressure" and re.search(ABSOLUTE, label):
            raise InputError(
                f"{where} is an absolute pressure, and a gauge pressure is needed. Subtract the "
                "room's pressure, about 101 kPa, and rename the column"
            )
        if re.search(RATE, label):
            raise InputError(f"{where} is a rate, and no {column.name}. Integrate it over time")
        if column.name == "volume" and re.search("withdrawn|remaining", label):
            raise InputError(f"{where} is not the volume added to the body. Convert it to that")
    if len(table.columns) < max(chosen, 2):
        found = [column.name for column in table.columns]
        rates = [name for name in table.header if re.search(RATE, name)]
        raise InputError(
            f"{table.file}: a log needs {max(chosen, 2)} columns named among {list(QUANTITIES)}, "
            f"and this has {found or 'none'}. "
            + (f"{rates[0]!r} is a rate: integrate it over time. " if rates else "")
            + 'To say which is which, pass columns=, as in {"pressure [kPa]": 0, "volume [mL]": 1}'
        )
