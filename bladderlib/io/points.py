"""Files of points."""

import re
from pathlib import Path

import numpy as np

from .. import _checks as check
from .._files import PathLike, readable
from .._values import Floats, Points
from ..errors import InputError
from ._matlab import matlab_points
from ._ply import read_ply
from ._sheets import WORKBOOKS, open_sheet
from ._table import Row, Table, read_table, to_numbers

MAX_BYTES = 250 * 10**6
UNITS = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "in": 0.0254}
SPELLINGS = {
    "m": r"m|met(er|re)s?",
    "cm": r"cm|centimet(er|re)s?",
    "mm": r"mm|millimet(er|re)s?",
    "um": r"[uµμ]m|microns?|micromet(er|re)s?",
    "in": r"in|inch(es)?",
}
FURTHEST = 10.0  # m: a depth camera's range
AXIS = re.compile(r"(?:(?:pos|position|point|coord)[\W_]*)?([xyz])(?:[\W_]+(.*?))?[\W_]*", re.I)


def read_points(
    path: PathLike, *, unit: str | None = None, layout: str | None = None, sheet: str | None = None
) -> Points:
    """The points in a file, (P, 3) in metres, in the file's own frame and order.

    It may be text or CSV, .xlsx, .ply or the thesis's .mat. In a table, the separator, a decimal
    comma, title rows and a header with x, y and z in any order are recognised. A point with an
    empty cell comes back as NaN.

    `unit` ("m", "cm", "mm", "um" or "in") comes from the header, and is otherwise metres. `layout`
    is "rows" (x y z on each line) or "blocks" (all x, then all y, then all z, as the thesis's
    script wrote them). `sheet` names one in a workbook. Where the file leaves any of these in
    doubt, InputError asks for it.
    """
    if unit is not None:
        check.option("unit", unit, UNITS)
    if layout is not None:
        check.option("layout", layout, ("rows", "blocks"))
    file = readable(path, MAX_BYTES)
    kind = file.suffix.lower()
    stated: list[str | None]
    if kind == ".ply":
        values, comments = read_ply(file)
        sdk = "m" if re.search("realsense", " ".join(comments), re.I) else None
        stated = [_stated([(0, [comment]) for comment in comments]) or sdk] * 3
    elif kind == ".mat":
        values, stated = matlab_points(file), [None] * 3
    elif kind in (".xls", ".ods", ".xlsb", ".numbers"):
        raise InputError(f"{file}: {kind} is not read. Save it as .xlsx or CSV")
    elif kind in WORKBOOKS:
        with open_sheet(file, sheet) as table:
            values, stated = _from_table(file, table, layout)
    else:
        values, stated = _from_table(file, read_table(file), layout)
    if np.isinf(values).any():
        raise InputError(f"{file}: a coordinate is not finite")
    if np.isnan(values).any(axis=1).all():
        raise InputError(f"{file}: no row has all of x, y and z")
    points = values * _scales(file, values, stated, unit)
    points[np.isnan(points).any(axis=1)] = np.nan
    return np.ascontiguousarray(points)


def _from_table(file: Path, table: Table, layout: str | None) -> tuple[Floats, list[str | None]]:
    columns, stated = _header(file, table)
    values, _ = to_numbers(file, table, columns)
    if columns is None:
        values = values[:, ~np.isnan(values).all(axis=0)]
        if values.shape[1] != 3:
            raise InputError(
                f"{file}: it has {values.shape[1]} columns of numbers. "
                "Three are needed, or a header that names x, y and z"
            )
    if (layout or _layout(file, values, named=columns is not None)) == "rows":
        return values, stated
    _, y, z = blocks = values.reshape(3, -1)
    depths = z[len(z) // 2 :][np.abs(z[len(z) // 2 :]) > 0]
    # With lines missing from the end, the last third begins among the y.
    if len(depths) > 10 and z[:2].all():
        far = np.abs(z[:2] - np.median(depths)) > np.abs(z[:2] - np.nanmedian(y))
        if far.all() and np.abs(np.median(depths) - np.nanmedian(y)) > 3 * np.ptp(
            np.percentile(depths, [5, 95])
        ):
            raise InputError(f"{file}: it lists fewer z than x and y. Is it cut off?")
    return blocks.T, stated


def _header(file: Path, table: Table) -> tuple[list[int] | None, list[str | None]]:
    """The columns of x, y and z if a header names them, and the unit that is stated for each."""
    for at, (line, cells) in reversed(list(enumerate(table.above))):
        cells = _names(cells)
        found = [
            (m[1].lower(), i, m[2]) for i, c in enumerate(cells) if (m := AXIS.fullmatch(c[:100]))
        ]
        if len({axis for axis, _, _ in found}) < 2:
            continue
        if (axes := sorted(axis for axis, _, _ in found)) != ["x", "y", "z"]:
            raise InputError(
                f"{file}, line {line}: the header must name x, y and z once each, "
                f"but names {', '.join(axes)}"
            )
        others = table.above[:at] + table.above[at + 1 :]
        units = [_unit(file, line, text) or _stated(others) for _, _, text in sorted(found)]
        return [i for _, i, _ in sorted(found)], units
    if table.above:
        line, cells = table.above[-1]
        if (
            len([c for c in cells if c]) == 3
            and any(re.search(r"[xyz]", c, re.I) for c in cells)
            and all(len(c) < 4 for c in cells)
        ):
            raise InputError(f"{file}, line {line}: the header must name x, y and z")
    return None, [_stated(table.above)] * 3


def _names(cells: list[str]) -> list[str]:
    """Header cells without a comment mark, and with "x [mm]" rejoined where spaces split it."""
    names: list[str] = []
    for i, cell in enumerate(cells):
        if names and cell.startswith(("[", "(")):
            names[-1] += f" {cell}"
        elif i or not cell or (cell := cell.lstrip("#%/ ")):
            names.append(cell)
    return names


def _unit(file: Path, line: int, text: str | None) -> str | None:
    if not text or re.fullmatch(r"pos(ition)?|coord(inate)?s?|axis|value", text, re.I):
        return None
    last = re.split(r"[\W_]+", text)[-1]
    for unit, spellings in SPELLINGS.items():
        if re.fullmatch(spellings, last, re.I):
            return unit
    raise InputError(f"{file}, line {line}: {text!r} is not one of the units {', '.join(UNITS)}")


def _stated(rows: list[Row]) -> str | None:
    """The unit in a title such as "units: mm" or "Scan (mm)", or in a row of units."""
    for _, cells in reversed(rows):
        text = " ".join(cells).strip()
        for unit, word in SPELLINGS.items():
            phrase = rf"(\bunits?\W+|\bin\s+|[\[(])({word})\b|^(({word})\s*){{3,}}$"
            if re.search(
                phrase if unit != "in" else r"\binch(es)?\b|[\[(]in[\])]", text[:500], re.I
            ):
                return unit
    return None


def _scales(file: Path, values: Floats, stated: list[str | None], unit: str | None) -> list[float]:
    given = set(filter(None, stated))
    if unit and given - {unit}:
        raise InputError(
            f"{file}: it says {' and '.join(sorted(given))}, but unit={unit!r} was given"
        )
    if not unit and given and None in stated:
        raise InputError(f"{file}: only some columns state a unit; name it in all, or pass unit=")
    if not (unit or given) and (furthest := np.nanpercentile(np.abs(values), 95)) > FURTHEST:
        raise InputError(
            f"{file}: values reach {furthest:.4g}, which is too far for metres. "
            "Name the unit in the header, as in 'x [mm]', or pass unit='mm' (or 'm')"
        )
    return [UNITS[one or unit or "m"] for one in stated]


def _layout(file: Path, values: Floats, named: bool) -> str:
    """Depth has a range of its own, so see whether it fills a column or a third of the file."""
    if len(values) < 4:
        return "rows"
    by_column, by_third = _contrast(values.T), _contrast(values.reshape(3, -1))
    chance = 3 / np.sqrt(len(values))
    if by_third <= max(by_column, chance) or (named and (by_third < 0.9 or len(values) < 30)):
        return "rows"
    if by_third > 0.6 and by_column < min(chance + 0.1, 0.4) and len(values) >= 30 and not named:
        return "blocks"
    raise InputError(
        f"{file}: its layout is unclear. Pass layout='rows' if each line is one point, or "
        "layout='blocks' if it lists all x, then all y, then all z"
    )


def _contrast(groups: Floats) -> float:
    """The largest gap between the groups' distributions (Kolmogorov–Smirnov): 0 alike, 1 apart."""
    probes = np.nanquantile(groups, np.linspace(0, 1, 61))
    shares = [np.searchsorted(np.sort(group), probes, side="right") for group in groups]
    return float(np.ptp(shares, axis=0).max() / groups.shape[1])
