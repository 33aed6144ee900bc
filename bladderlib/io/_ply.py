"""The vertices of a PLY file.

meshio's reader never returns from a header that is cut off, and needs x, y and z to come first.
"""

import re
import warnings
from pathlib import Path

import numpy as np

from .._values import Points
from ..errors import InputError

MAX_HEADER = 2**16
ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
TYPES |= {"float": "f4", "double": "f8"}
TYPES |= {np.dtype(code).name: code for code in TYPES.values()}


def read_ply(file: Path) -> tuple[Points, list[str]]:
    """The vertices, and the header's comments."""
    with file.open("rb") as stream:
        start = rb"(?:\xef\xbb\xbf)?ply\s(.*?\n)end_header[ \t]*\r?\n"
        if not (header := re.match(start, stream.read(MAX_HEADER), re.DOTALL)):
            raise InputError(f"{file}: not a PLY file, or its header is cut off")
        text = header[1].decode("latin-1")
        form = re.search(rf"^format\s+({'|'.join(ORDERS)})\s", text, re.MULTILINE)
        first = "".join(re.split(r"(?m)^element\s+", text)[1:2])
        count = re.match(r"vertex\s+(\d{1,18})\s", first)
        fields = re.findall(r"(?m)^property\s+(\S+)\s+(\S+)", first)
        names = [name.lower() for _, name in fields]
        if not (form and count and all(kind in TYPES for kind, _ in fields)) or not all(
            names.count(axis) == 1 for axis in "xyz"
        ):
            raise InputError(f"{file}: its first element must be vertices, each with x, y and z")
        wanted, columns = int(count[1]), [names.index(axis) for axis in "xyz"]
        stream.seek(header.end())
        row = np.dtype([("", ORDERS[form[1]] + TYPES[kind]) for kind, _ in fields])
        most = min(wanted, file.stat().st_size // (row.itemsize if form[1] != "ascii" else 6))
        if form[1] == "ascii":
            try:
                with warnings.catch_warnings(action="ignore"):  # of blank lines
                    points = np.loadtxt(stream, max_rows=most, ndmin=2, encoding="latin-1")
                points = points.reshape(len(points), len(fields))[:, columns]
            except ValueError as error:
                raise InputError(f"{file}: a vertex is damaged, or cut off ({error})") from None
        else:
            rows = np.fromfile(stream, row, most)
            with np.errstate(invalid="ignore"):  # a signalling NaN
                points = np.column_stack([rows[f"f{i}"].astype(float) for i in columns])
    if len(points) < wanted:
        raise InputError(f"{file}: it is cut off after {len(points):,} of {wanted:,} vertices")
    return points, re.findall(r"(?m)^comment\s(.*)", text)
