"""Our own binary files: NumPy .npz archives of plain arrays, with a JSON header."""

import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ._files import PathLike, atomic, readable, writable
from .errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Archive:
    """One kind of file. `noun` names it in the header, and in messages."""

    noun: str
    version: int
    max_bytes: int

    def save(self, path: PathLike, values: dict[str, Any], compress: bool = False) -> None:
        """Write to a user's path. An earlier file of this kind is replaced, and no other."""
        file = writable(path, overwrite=True)
        if file.exists() and file.stat().st_size and not self.is_in(file):
            raise InputError(
                f"{file}: already exists and is not a saved {self.noun}; choose another name"
            )
        self.write(file, values, compress)

    def write(self, file: Path, values: dict[str, Any], compress: bool = False) -> None:
        values = {"format": f"bladderlib.{self.noun}", "version": self.version} | values
        arrays = {name: a for name, a in values.items() if isinstance(a, np.ndarray)}
        others = {name: a for name, a in values.items() if name not in arrays}
        header = json.dumps(others, default=_plain)
        save = np.savez_compressed if compress else np.savez
        with atomic(file) as scratch, scratch.open("wb") as stream:
            save(stream, allow_pickle=False, header=header, **arrays)

    def read(self, path: PathLike, build: Callable[[dict[str, Any]], T]) -> T:
        file = readable(path, self.max_bytes)
        try:
            with self._open(file) as archive:
                values = self._header(archive)
                check_version(values["version"], self.version)
                values |= {name: archive[name] for name in archive.files}
            return build(values)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        except Exception as error:  # zipfile, NumPy and json each fail in several ways of their own
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise InputError(f"{file}: the saved {self.noun} is damaged: {cause}") from error

    def is_in(self, file: Path) -> bool:
        try:
            with self._open(file) as archive:
                return bool(self._header(archive))
        except Exception:
            return False

    def _open(self, file: Path) -> Any:
        if not zipfile.is_zipfile(file):
            raise InputError(f"it is not a saved {self.noun}, or its end is cut off")
        return np.lib.npyio.NpzFile(file.open("rb"), own_fid=True, allow_pickle=False)

    def _header(self, archive: Any) -> dict[str, Any]:
        if sum(entry.file_size for entry in archive.zip.infolist()) > self.max_bytes:
            raise InputError(f"it unpacks to more than the limit of {self.max_bytes / 1e9:g} GB")
        header = json.loads(str(archive["header"])) if "header" in archive else {}
        if header.get("format") != f"bladderlib.{self.noun}":
            raise InputError(f"it is not a saved {self.noun}")
        return header


def _plain(value: Any) -> Any:
    """For JSON: an array inside a dict as a list, and a dataclass as its name and its fields."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    return [type(value).__name__, {f.name: getattr(value, f.name) for f in fields(value)}]


def rebuilt(value: Any, kinds: dict[str, Any]) -> Any:
    """A dataclass of one of these kinds, or a dict of them, from the header."""
    if isinstance(value, dict):
        return {name: rebuilt(one, kinds) for name, one in value.items()}
    if value and value[0] not in kinds:
        raise InputError(f"it holds a {value[0]!r:.40}, which this bladderlib does not know")
    return value and kinds[value[0]](**value[1])


def check_version(version: Any, newest: int, where: str = "") -> None:
    if str(version) not in map(str, range(1, newest + 1)):
        raise InputError(
            f"{where}its format is version {version}, and this bladderlib reads up to version "
            f"{newest}; upgrade bladderlib"
        )


def flat(prefix: str, value: Any) -> dict[str, Any]:
    """A dataclass's fields, as `prefix.name`."""
    return {f"{prefix}.{field.name}": getattr(value, field.name) for field in fields(value)}


def part(prefix: str, values: dict[str, Any]) -> dict[str, Any]:
    """The inverse of `flat`."""
    return {n.partition(".")[2]: a for n, a in values.items() if n.startswith(f"{prefix}.")}
