"""The units that a column's name, a cell or a title may state."""

import re
import unicodedata
import warnings
from functools import lru_cache

from ..errors import InputError

Kinds = tuple[str, ...]
FACTORS: dict[str, dict[str, float]] = {  # to SI
    "length": {"m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "nm": 1e-9, "in": 0.0254, "ft": 0.3048},
    "pressure": {"Pa": 1, "hPa": 100, "kPa": 1e3, "MPa": 1e6, "GPa": 1e9, "mbar": 100, "bar": 1e5}
    | {"N/m2": 1, "N/mm2": 1e6, "psi": 6894.757, "mmHg": 133.322387},
    "force": {"N": 1, "mN": 1e-3, "kN": 1e3, "kgf": 9.80665, "lbf": 4.448222},
    "volume": {"m3": 1, "L": 1e-3, "mL": 1e-6, "uL": 1e-9, "cm3": 1e-6, "cc": 1e-6, "mm3": 1e-9},
    "strain": {"m/m": 1, "%": 1e-2, "‰": 1e-3, "mm/m": 1e-3, "um/m": 1e-6},
    "refused": dict.fromkeys(["px", "V", "mV", "s", "g", "kg", "cm2", "mm2", "ksi", "factor"], 1),
}
EVERY = tuple(FACTORS)
USUAL = tuple(kind for kind in EVERY if kind != "volume")  # the L of "ΔL/L" or "x (L)" is no litre
SCALE = {name: factor for units in FACTORS.values() for name, factor in units.items()}
QUANTITY = {name: quantity for quantity, units in FACTORS.items() for name in units}
NAMES = {name.lower(): name for name in sorted(SCALE, key=len, reverse=True)}
SPELLINGS = {
    r"(?<=[\[(])\W*x?\W*(0[.,]\d|10|1e|1/)[^\])]*": "factor",  # as in "(x 1000 Pa)"
    r"per ?cent\w*|(?<![a-z])pct|%": " % ",
    r"uε|(?<![a-z])ue\b|microstrain": " um/m",
    r"microns?|micromet(er|re)s?": "um",
    r"(?:(m)illi|(c)enti|(?<![a-z]))met(?:er|re)s?": r"\1\2m",
    r"(?:(m)illi|(?<![a-z]))lit(?:er|re)s?": r"\1l",
    r"((?:[\[(]|(?:vol|force|load)\w*_)[kmu])[ _]([ln])\b": r"\1\2",  # "(m L)" or "force_k_n"
    r"[?\ufffd]l\b": "factor",  # a µL that lost its µ
    r"microlit(er|re)s?": "ul",
    r"(?<![a-z])(psi|bar|kpa)g\b": r"\1",  # gauge
    r"inch(es)?": "in",
    r"\bcm_(?=[xyz])": "",  # a centre of mass
    r"(?<![a-z])([cm]?m|in)(?:/|_|.per.)\1\b": "m/m",
    r"\bn[ /·]+(m?m)[-−]?2": r"n/\g<1>2",
    r"\b([kmg]|mm) (pa|hg)\b": r"\1\2",
}
DECLARATION = re.compile(  # "Units: length:mm", "Unit: mm", "Coordinates in mm" or "mm mm mm"
    r"\bunits?\b.*\blength\W+(\w+)|(?<!thickness )\bunits?\b[\s:=(]*([^\d:=(]*)"
    r"|(?:^|coordinates?|positions?|points|measurements|(?<!specimen )dimensions|lengths|pressures"
    r"|values|(?<!from )data|cloud|strain|scan[ \d]*|x ?y ?z)\W*(?:are |given |measured )*"
    r"(?:\bin |[\[(])([\w%]+)(?![\w%]|[^\w.]*\d)|^\W*(\w+)(?:\W+\4){2}\W*$"
)


def plain(text: str) -> str:
    """In lower case, with one spelling for each sign: "N/mm²" and "N/mm^2" become "n/mm2"."""
    return unicodedata.normalize("NFKC", text[:300]).lower().translate(str.maketrans("μ", "u", "^"))


@lru_cache(1000)
def units_in(text: str, kinds: Kinds = USUAL) -> list[str]:
    text = plain(text)
    for spelling, usual in SPELLINGS.items():
        text = re.sub(spelling, usual, text)
    unit = rf"(?:(?<![a-z])|(?<=^[xyz]))(?!in\s+[\w%])({'|'.join(NAMES)})(?![a-z\d]|/[a-z])"
    return [NAMES[name] for name in re.findall(unit, text) if QUANTITY[NAMES[name]] in kinds]


def unit_of(label: str, kinds: Kinds, given: str | None, default: str | None, where: str) -> str:
    """The unit that a label states, which must be of one of these kinds."""
    known, stated = [unit for kind in kinds for unit in FACTORS[kind]], units_in(label, kinds)
    if not stated and (others := [b for b in re.findall(r"[\[(].*?[\])]", label) if units_in(b)]):
        raise InputError(f"{where}: {others[0][1:-1]!r} is not one of the units {known}")
    if not (units := [*stated, *filter(None, [given])] or [*filter(None, [default])]):
        raise InputError(f"{where}: {label!r} states no unit that is known. Give one of {known}")
    if len({SCALE[unit] for unit in units}) > 1:
        raise InputError(f"{where}: in {label!r} it says {units[0]}, and elsewhere {units[-1]}")
    return units[0]


def declared(notes: list[str], kinds: Kinds, where: str) -> str:
    """The units that titles declare. A unit that they only mention is not believed."""
    said = " ; ".join("".join(each) for note in notes for each in DECLARATION.findall(plain(note)))
    for note in [] if (units := units_in(said, kinds)) else notes:
        # Less any measure such as "3 mm", or "(mm): 3".
        if units_in(re.sub(r"^%| in\b|(?<=\d)\W?[\w%]+|[\w%]+(?=\W*\d)", "", note[:300]), kinds):
            warnings.warn(f"{where}: the unit in {note[:60]!r} is not applied", stacklevel=5)
    return " ".join(units)
