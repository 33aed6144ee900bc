"""Nested dataclasses, tables and arrays as the entries of an Archive. See docs/formats.md."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..dynamics.model import Bladder
from ..errors import InputError


def packed(whole: Any) -> dict[str, Any]:
    """Its arrays by name, and its "objects", each once and after those that it holds."""
    entries: dict[str, Any] = {"objects": []}
    places: dict[int, int] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {"dict": {name: plain(one) for name, one in value.items()}}
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        if isinstance(value, np.ndarray):
            entries[name := f"array.{len(entries)}"] = value
            return {"array": name}
        if not (isinstance(value, pd.DataFrame) or is_dataclass(value)):
            return value.item() if isinstance(value, np.generic) else value
        if id(value) not in places:
            kind = "Table" if isinstance(value, pd.DataFrame) else type(value).__name__
            entries["objects"].append([kind, plain(_arguments(value))])
            places[id(value)] = len(entries["objects"]) - 1
        return {"object": places[id(value)]}

    plain(whole)
    return entries


def unpacked(entries: dict[str, Any], classes: Sequence[type]) -> Any:
    """The inverse, which makes only these `classes`. The whole must be of the first."""
    kinds: dict[str, Any] = {kind.__name__: kind for kind in classes} | {"Table": _table}
    objects: list[Any] = []

    def made(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(made, value))
        if not isinstance(value, dict):
            return value
        if "dict" in value:
            return {name: made(one) for name, one in value["dict"].items()}
        return entries[value["array"]] if "array" in value else objects[value["object"]]

    for kind, arguments in entries["objects"]:
        if kind not in kinds:
            raise InputError(f"it holds a {kind!r:.40}, which this bladderlib does not know")
        objects.append(kinds[kind](**made(arguments)))
    if not isinstance(objects[-1], classes[0]):
        raise InputError(f"it holds no {classes[0].__name__}")
    return objects[-1]


def _arguments(value: Any) -> dict[str, Any]:
    if isinstance(value, pd.DataFrame):
        return {
            "columns": {name: np.array(column.tolist()) for name, column in value.items()},
            "index": value.index.tolist() if value.index.name else None,
            "names": [value.index.name, value.columns.name],
        }
    arguments = {field.name: getattr(value, field.name) for field in fields(value)}
    return arguments | ({"mass": None} if isinstance(value, Bladder) and value._own_mass else {})


def _table(columns: dict[str, Any], index: list[str] | None, names: list[Any]) -> pd.DataFrame:
    labels = None if index is None else pd.Index(index, dtype=str)
    return pd.DataFrame(columns, labels).rename_axis(index=names[0], columns=names[1])
