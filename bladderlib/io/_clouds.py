"""The points of a PLY or PCD file.

meshio's PLY reader never returns from a header that is cut off, and needs x, y and z to come first.
"""

import re
import warnings
from pathlib import Path

import numpy as np

from .._values import Points
from ..errors import InputError

CLOUDS = (".ply", ".pcd")
MAX_HEADER = 2**16
ORDERS = {"ascii": "=", "binary": "<", "binary_little_endian": "<", "binary_big_endian": ">"}
TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
TYPES |= {"float": "f4", "double": "f8"}
TYPES |= {np.dtype(code).name: code for code in TYPES.values()}


def read_cloud(file: Path) -> tuple[Points, list[str]]:
    """The points, and the header's comments."""
    with file.open("rb") as stream, warnings.catch_warnings(action="ignore"):  # of blank lines
        header = re.match(rb"(?s).*?\n(end_header|DATA \w+)[ \t]*\r?\n", stream.read(MAX_HEADER))
        text = header[0].decode("latin-1") if header else ""
        stream.seek(len(text))
        try:
            form, count, fields = (_pcd if file.suffix.lower() == ".pcd" else _ply)(text)
            axes = [[name.lower() for name, _ in fields].index(axis) for axis in "xyz"]
            row = np.dtype([("", ORDERS[form] + kind) for _, kind in fields])
            most = min(count, file.stat().st_size // (6 if form == "ascii" else row.itemsize))
            if form == "ascii":
                rows = np.loadtxt(
                    stream, "f8," * len(fields), max_rows=most, ndmin=1, encoding="latin-1"
                )
            else:
                rows = np.fromfile(stream, row, most)
        except (LookupError, ValueError, TypeError) as error:
            raise InputError(
                f"{file}: it is damaged, cut off, compressed or lacks x, y and z ({error})"
            ) from None
        if len(rows) < count:
            raise InputError(f"{file}: it is cut off after {len(rows):,} of {count:,} points")
        points = np.column_stack([rows[f"f{at}"].astype(float) for at in axes])
    return points, ["units: m"] if "realsense" in text.lower() else re.findall(
        r"(?m)^(?:comment|#)(.*)", text
    )


def _ply(text: str) -> tuple[str, int, list[tuple[str, str]]]:
    form, vertices = re.findall(r"(?ms)^format\s+(\w+).*?^element\s+(.*?)^(?:element|end_)", text)[
        0
    ]
    fields = [
        (name, TYPES[kind]) for kind, name in re.findall(r"property\s+(\S+)\s+(\S+)", vertices)
    ]
    return form, int(re.findall(r"^vertex\s+(\d+)", vertices)[0]), fields


def _pcd(text: str) -> tuple[str, int, list[tuple[str, str]]]:
    says = {key: words.split() for key, words in re.findall(r"(?m)^([A-Z]+) (.*)", text)}
    counts = says.get("COUNT", ["1"] * len(says["FIELDS"]))
    each = zip(says["FIELDS"], says["TYPE"], says["SIZE"], counts, strict=True)
    fields = [
        (name, kind.lower() + size) for name, kind, size, n in each for _ in range(int(n[:4]))
    ]
    return says["DATA"][0], int(says["POINTS"][0]), fields
