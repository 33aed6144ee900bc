"""Finding, reading and safely writing files."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from stat import S_ISDIR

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
    file = Path(path).expanduser()
    try:
        if S_ISDIR(file.stat().st_mode) and not os.access(file, os.R_OK | os.X_OK):
            raise InputError(f"{file}: no permission to open this folder")
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:  # as when a folder on the way may not be entered
        raise InputError(f"{file}: cannot be reached: {error.strerror}") from None
    return file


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
        raise InputError(f"{file}: its {size:,} bytes are over the limit of {limit / 1e6:,g} MB")
    return file


def read_text(file: Path) -> str:
    """A file in UTF-8, UTF-16 or Windows-1252, less the end mark that DOS programs add."""
    from bs4 import UnicodeDammit

    encodings = ["utf-8", "cp1252", "latin-1"]
    text = UnicodeDammit(file.read_bytes(), user_encodings=encodings).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{file}: this is not a text file")
    return re.sub(r"\r\n?", "\n", text).rstrip("\x1a")


def lines(file: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a text file that are not blank."""
    numbered = enumerate(read_text(file).split("\n"), 1)
    return ((number, line) for number, line in numbered if line.strip(" \t\x1a"))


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
