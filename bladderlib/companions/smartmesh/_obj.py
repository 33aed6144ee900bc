"""A target's triangles, by the OBJ reader of `io`, and the line to blame in a bad file."""

import re
from pathlib import Path

import numpy as np

from ... import _checks as check
from ..._files import lines
from ..._values import Floats, Indices
from ...errors import InputError
from ...io._mesh_formats import READERS
from ...mesh._repair import triangles_of

MAX_BYTES = 20_000_000
MAX_TRIANGLES = 200_000
MAX_COORDINATE = 1e9


def read_obj(file: Path) -> tuple[Floats, Indices]:
    """Vertices, (V, 3), and triangles, (T, 3)."""
    try:
        vertices, blocks = READERS[".obj"](file)
    except InputError:
        raise
    except ValueError as error:
        line, _, text = str(error).partition(" is ")
        wanted = "a vertex needs three numbers like 1.5, and a face three or more whole ones"
        raise InputError(f"{file}, {line}: {wanted}, not {text[:60]}") from None
    if not blocks:
        raise InputError(f"{file}: holds no faces; is it an OBJ file?")
    points, polygons = np.reshape(vertices, (-1, 3)), [np.array(faces) for faces, _ in blocks]
    for at in np.flatnonzero(~(abs(points) <= MAX_COORDINATE).all(axis=1))[:1]:
        line, _ = _statements(file, "v")[at]
        raise InputError(f"{file}, line {line}: a vertex needs numbers within {MAX_COORDINATE:g}")
    if sum(p.size - 2 * len(p) for p in polygons) > MAX_TRIANGLES or any(
        p.min() < 0 or p.max() >= len(points) for p in polygons
    ):
        _refuse_faces(file, len(points))
    with check.located(file):
        return points, np.vstack([triangles_of(points, p) for p in polygons])


def _statements(file: Path, keyword: str) -> list[tuple[int, str]]:
    return [
        (at, text.partition("#")[0]) for at, text in lines(file) if text.split()[:1] == [keyword]
    ]


def _refuse_faces(file: Path, vertices: int) -> None:
    """Raise at the first face that is one too many, or names no vertex."""
    triangles, missing = 0, f"names a vertex that is not among the {vertices}"
    for line, text in _statements(file, "f"):
        corners = [abs(float(word)) for word in re.findall(r"\s(-?\d+)", text)]
        with check.located(file, line):
            if 0 in corners:
                raise InputError("a face needs vertex numbers counted from 1")
            if max(corners, default=0) > vertices:
                raise InputError(f"the face {missing}")
            if (triangles := triangles + len(corners) - 2) > MAX_TRIANGLES:
                raise InputError(f"over the limit of {MAX_TRIANGLES:,} triangles")
    raise InputError(f"{file}: a face {missing}, or there are over {MAX_TRIANGLES:,} triangles")
