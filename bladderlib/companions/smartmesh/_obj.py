"""The triangles of a Wavefront OBJ file.

meshio's reader names no line, misreads indices that count from the end, and refuses a file whose
normals or texture coordinates are not one for each vertex.
"""

import math
import reprlib
from collections import defaultdict
from pathlib import Path

import numpy as np

from ..._files import lines
from ..._values import Floats, Indices
from ...errors import InputError

MAX_BYTES = 20_000_000
MAX_TRIANGLES = 200_000
MAX_CORNERS = 256
MAX_COORDINATE = 1e9


def read_obj(file: Path) -> tuple[Floats, Indices]:
    """Vertices, (V, 3), and triangles, (T, 3). Statements other than `v` and `f` are skipped."""
    points: list[list[float]] = []
    faces: dict[int, list[list[int]]] = defaultdict(list)  # by size: the line, then the corners
    held, triangles = "", 0
    for line, text in lines(file):
        text = held + text.partition("#")[0].strip()
        if held := text[:-1] + " " if text.endswith("\\") and len(text) < 1e5 else "":
            continue
        key, *words = text.split() or [""]
        try:
            if key == "v":
                # A fourth number is a weight, and three more are a colour.
                x, y, z, *_ = (float(word) for word in words)
                if not math.hypot(x, y, z) <= MAX_COORDINATE:
                    raise ValueError
                points.append([x, y, z])
            elif key == "f":
                given = [int(word.partition("/")[0]) for word in words]
                if not 3 <= len(given) <= MAX_CORNERS or not all(0 < abs(i) < 1e9 for i in given):
                    raise ValueError
                faces[len(given)].append(
                    [line, *(i - 1 if i > 0 else len(points) + i for i in given)]
                )
                triangles += len(given) - 2
        except ValueError:
            wanted = {
                "v": f"a vertex needs three numbers like 1.5, within {MAX_COORDINATE:g}",
                "f": f"a face needs 3 to {MAX_CORNERS} vertex numbers, counted from 1",
            }
            raise InputError(
                f"{file}, line {line}: {wanted[key]}, not {reprlib.repr(text)}"
            ) from None
        if triangles > MAX_TRIANGLES:
            raise InputError(f"{file}, line {line}: over the limit of {MAX_TRIANGLES:,} triangles")
    if not faces:
        raise InputError(f"{file}: holds no faces; is it an OBJ file?")
    vertices = np.reshape(points, (-1, 3))
    return vertices, np.concatenate(
        [_fans(file, vertices, np.array(rows)) for rows in faces.values()]
    )


def _fans(file: Path, x: Floats, rows: Indices) -> Indices:
    """Cut each polygon into a fan, from a corner that sees all of it."""
    line, corners = rows[:, 0], rows[:, 1:]
    for at in line[((corners < 0) | (corners >= len(x))).any(axis=1)][:1]:
        raise InputError(
            f"{file}, line {at}: the face names a vertex that is not among the {len(x)}"
        )
    size, done = corners.shape[1], []
    for first in range(size):
        fans = corners[:, (np.array([[0, i, i + 1] for i in range(1, size - 1)]) + first) % size]
        a, b, c = np.moveaxis(x[fans], 2, 0)
        areas = np.cross(b - a, c - a)
        whole = areas.sum(axis=1, keepdims=True)
        good = (np.vecdot(areas, whole) >= -1e-9 * np.vecdot(whole, whole)).all(axis=1)
        done.append(fans[good].reshape(-1, 3))
        line, corners = line[~good], corners[~good]
        if not len(line):
            return np.concatenate(done)
    raise InputError(f"{file}, line {line[0]}: the face is too concave; export it as triangles")
