"""Finding, reading and safely writing files."""

import codecs
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

PathLike = str | os.PathLike[str]


def bundled(folder: str) -> Path:
    """`data` or `notebooks`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    inside = package / "_bundled" / folder
    return inside if inside.is_dir() else package.parent / folder


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a file name, not {type(path).__name__}")
    return Path(path).expanduser()


def readable(path: PathLike, limit: int) -> Path:
    """An existing file that holds something, and at most `limit` bytes."""
    file = as_path(path)
    if not file.is_file():
        raise InputError(f"{file}: {'is not a file' if file.exists() else 'no such file'}")
    if not os.access(file, os.R_OK):
        raise InputError(f"{file}: no permission to read it")
    size = file.stat().st_size
    if not size:
        raise InputError(f"{file}: the file is empty")
    if size > limit:
        raise InputError(f"{file}: {size / 1e6:,.0f} MB is over the limit of {limit / 1e6:,.0f} MB")
    return file


def encoding_of(file: Path) -> str:
    with file.open("rb") as raw:
        head = raw.read(4096)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in head:
        raise InputError(f"{file}: this is not a text file")
    return "utf-8-sig"


def lines(file: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a text file that are not blank, whatever its encoding and line ends."""
    # A legacy code page can only garble a title: digits and column names are ASCII in all.
    with file.open(encoding=encoding_of(file), errors="replace") as text:
        for number, line in enumerate(text, 1):
            if line.strip(" \t\n\x1a"):
                yield number, line.rstrip("\n\x1a")


def writable(path: PathLike, overwrite: bool) -> Path:
    file = as_path(path)
    if file.is_dir():
        raise InputError(f"{file}: is a folder; give a file name")
    if file.exists() and not overwrite:
        raise InputError(f"{file}: already exists; choose another name, or pass overwrite=True")
    return file


@contextmanager
def atomic(file: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `file` only if the block completes."""
    scratch = file.with_name(f".{uuid.uuid4().hex}{file.suffix}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(file)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{file}: cannot be written: {error.strerror or error}") from error
