"""The TOML file that describes a run."""

import re
import reprlib
import tomllib
from collections.abc import Callable, Collection
from dataclasses import MISSING, fields
from difflib import get_close_matches
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from ... import _checks as check
from ..._files import PathLike, read_text, readable
from ...errors import InputError
from ._linkage import Linkage
from ._polyhedron import Polyhedron
from ._settings import Material, Run
from ._simulation import check_setup
from ._targets import Sphere, Target, Wave

MAX_BYTES = 1_000_000
MAX_DEPTH = 8
MAX_DOTS = 64
TABLES = {"mesh": Linkage, "run": Run, "material": Material}
TARGETS = {"sphere": Sphere, "wave": Wave, "mesh": Polyhedron}


class Setup(NamedTuple):
    """The arguments of `simulate`, in its order."""

    linkage: Linkage
    target: Target | None
    run: Run
    material: Material


def read(path: PathLike) -> Setup:
    """Read the description of a run, for ``simulate(*read(path))``.

    Parameters
    ----------
    path
        A TOML file. Its tables ``mesh``, ``run`` and ``material`` hold the arguments of `Linkage`,
        `Run` and `Material`. Its ``target`` has a ``kind`` ("sphere", "wave" or "mesh") and the
        arguments of `Sphere`, `Wave` or `Polyhedron.read`. An OBJ's path is relative to the file.

    Returns
    -------
    tuple
        A named tuple of ``linkage``, ``target`` (None if there is none), ``run`` and ``material``.
    """
    file = readable(path, MAX_BYTES)
    text = read_text(file)
    code = re.sub("#.*", "", text)
    tables = _parse(file, text, code)

    def located(table: str, make: Callable[..., Any], *arguments: Any) -> Any:
        """Each refusal starts with the name of its key, which leads to its line."""
        try:
            return make(*arguments)
        except InputError as error:
            key = str(error).split()[0].rstrip(":")
            if make is check_setup:
                table = {"n": "mesh", "output_every": "run"}.get(key, "target")
            place = f"{file}{_line(code, table, key)}"
            raise InputError(f"{place}: {table}{'.' * bool(table)}{error}") from None

    located("", _known, tables, [*TABLES, "target"])
    for name, table in tables.items():
        located("", _is_table, name, table)
    linkage, run, material = (
        located(name, _build, kind, tables.get(name, {})) for name, kind in TABLES.items()
    )
    target = located("target", _target, tables["target"], file) if "target" in tables else None
    located("", check_setup, linkage, target, run, material)
    return Setup(linkage, target, run, material)


def _parse(file: Path, text: str, code: str) -> dict[str, Any]:
    # tomllib recurses into brackets, and its memory grows with the square of a dotted key's parts.
    depths = accumulate(1 if mark in "[{" else -1 for mark in re.findall(r"[\[\]{}]", code))
    too_deep = InputError(f"{file}: nested beyond {MAX_DEPTH} brackets or {MAX_DOTS} dotted parts")
    if max(depths, default=0) > MAX_DEPTH or re.search(rf"(\.[^.,=\n]*+){{{MAX_DOTS}}}", code):
        raise too_deep
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise InputError(f"{file}: not valid TOML: {error}") from None


def _line(code: str, table: str, key: str) -> str:
    """Where the key is set or, failing that, where its table opens."""
    found = None
    if table:
        found = re.search(rf"""^[ \t\["']*{table}["' \t]*[\].=]""", code, re.MULTILINE)
    setting = re.compile(rf"""(?<![\w-]){re.escape(key)}["' \t]*[=\].]""")
    if found or not table:
        found = setting.search(code, found.end() if found else 0) or found
    return f", line {1 + code.count(chr(10), 0, found.start())}" if found else ""


def _known(table: dict[str, Any], keys: Collection[str], needed: Collection[str] = ()) -> None:
    for key in table:
        if key not in keys:
            close = get_close_matches(key[:40].lower(), keys, 1)
            hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(keys)}"
            shown = key if re.fullmatch(r"[\w-]{1,40}", key) else reprlib.repr(key)
            raise InputError(f"{shown} is not a known key; {hint}")
    for key in needed:
        if key not in table:
            raise InputError(f"{key} is missing")


def _is_table(name: str, value: Any) -> None:
    if not isinstance(value, dict):
        raise InputError(f"{name} must be a table of keys, not {reprlib.repr(value)}")


def _build(kind: type, table: dict[str, Any]) -> Any:
    defaults = {field.name: field.default for field in fields(kind)}
    _known(table, defaults, [key for key, value in defaults.items() if value is MISSING])
    return kind(**table)


def _target(table: dict[str, Any], file: Path) -> Target:
    if "kind" not in table:
        raise InputError(f"kind is missing; it is one of {', '.join(TARGETS)}")
    kind = TARGETS[check.option("kind", table.pop("kind"), TARGETS)]
    if kind is not Polyhedron:
        return _build(kind, table)
    _known(table, ("path", "start", "end"), ("path", "start", "end"))
    way = {key: check.shaped(key, table[key], (3,)) for key in ("start", "end")}
    check.instance("path", table["path"], str)
    try:
        return Polyhedron.read(file.parent / Path(table["path"]).expanduser(), **way)
    except (ValueError, OSError, RuntimeError) as error:  # also a NUL, or an unknown ~user
        raise InputError(f"path: {error}") from None
