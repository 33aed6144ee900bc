"""The points and polygons in each kind of mesh file. Materials and textures are never opened."""

import io
import re
import warnings
from collections import defaultdict
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

import numpy as np

from .._files import read_text
from ..errors import InputError
from ..mesh._solid import ADVICE

Blocks = list[tuple[Any, list[str]]]  # faces with equally many corners, and the regions they are in


def read_polygons(file: Path) -> tuple[Any, Blocks]:
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            return READERS[file.suffix.lower()](file)
    except InputError as error:  # the caller names the file
        raise InputError(str(error).removeprefix(f"{file}: ")) from None
    except ImportError:
        raise
    except Exception as error:  # the libraries raise all kinds
        detail = f" ({str(error)[:80]})" if type(error) is ValueError else ""
        cause = f"it is damaged, cut off or not a {file.suffix} file{detail}"
        raise InputError(f"{cause}. Export it again") from None


def _stl(file: Path) -> tuple[Any, Blocks]:
    from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

    data = file.read_bytes()
    if len(data) == 84 + 50 * int.from_bytes(data[80:84], "little"):
        found, count = load_stl_binary(io.BytesIO(data)), (len(data) - 84) // 50
    elif b"\0\0" in data:
        raise ValueError("its length does not match its number of triangles")
    elif (text := read_text(file).lower()).rfind("endsolid") <= text.rfind("endfacet"):
        raise ValueError("it lacks its last line, endsolid")
    else:
        text = re.sub(r"(?m)^[ \t]*((?:end)?solid).*", r"\1", text)  # a name may hold any word
        found, count = load_stl_ascii(io.BytesIO(text.encode())), text.count("endfacet")
    solids = found.get("geometry", {"": found}).values()
    points = np.vstack([np.zeros((0, 3)), *(solid["vertices"] for solid in solids)])
    if len(points) != 3 * count:
        raise ValueError(f"{count} triangles have {len(points)} corners")
    return points, [(np.arange(len(points)).reshape(-1, 3), [])]


def _obj(file: Path) -> tuple[Any, Blocks]:
    """trimesh would cut up the quads, and meshio misreads node numbers that count backwards."""
    points: list[tuple[float, ...]] = []
    blocks: dict[tuple[int, str], list[list[int]]] = defaultdict(list)
    group, begun = "", list[str]()
    for number, line in enumerate([*read_text(file).split("\n"), ""], 1):
        text, comment, _ = line.partition("#")
        if text.endswith("\\") and not comment:  # it goes on in the next line
            begun += text[:-1].split()
            continue
        kind, *words = (begun + text.split()) or [""]
        begun = []
        try:
            if kind in ("v", "f") and len(words) < 3:
                raise ValueError
            if kind == "v":
                points.append(tuple(map(float, words[:3])))
            elif kind == "f":
                nodes = [int(word.partition("/")[0]) for word in words]
                blocks[len(nodes), group].append(
                    [n + (len(points) if n < 0 else -1) for n in nodes]
                )
            elif kind in ("g", "o"):
                group = " ".join(words)
        except ValueError:
            raise ValueError(f"line {number} is {line.strip()!r}") from None
    return points, [(faces, [name]) for (_, name), faces in blocks.items()]


def _ply(file: Path) -> tuple[Any, Blocks]:
    from meshio import ply
    from trimesh.exchange.ply import load_ply

    data = file.read_bytes()
    header, ended, _ = data.partition(b"\nend_header")
    if not ended:
        raise ValueError("its header has no end")
    if not (stated := re.search(rb"element\s+face\s+([1-9]\d*)", header)):
        return [], []
    try:
        found = load_ply(io.BytesIO(data), fix_texture=False, skip_materials=True)
    except ValueError:
        if b"format binary" not in header:
            raise
        # Only meshio reads binary faces of mixed sizes. It would hang on a header with no end.
        mesh = ply.read(io.BytesIO(data))
        points, faces = mesh.points, [face for block in mesh.cells for face in block.data]
    else:
        lists = found["metadata"]["_ply_raw"]["face"]["data"]
        points, faces = found["vertices"], found["faces"]
        if isinstance(lists, dict):  # text: take the faces as they were written
            faces = lists["vertex_index" if "vertex_index" in lists else "vertex_indices"]
    sizes = sorted({len(face) for face in faces})
    if len(faces) < int(stated[1]) or sizes[0] < 3:
        raise ValueError(f"it should have {int(stated[1]):,} whole faces")
    return points, [([face for face in faces if len(face) == size], []) for size in sizes]


def _gmsh(file: Path) -> tuple[Any, Blocks]:
    from meshio import gmsh

    if b"$EndElements" not in (data := file.read_bytes()) and not data.endswith(b"\n"):
        raise ValueError("it ends in the middle of a line")
    mesh = gmsh.read(file)
    names = {tag: name for name, (tag, dimension) in mesh.field_data.items() if dimension == 2}
    tags = mesh.cell_data.get("gmsh:physical") or [np.zeros(len(block)) for block in mesh.cells]
    blocks = []
    for k, faces in _surface_cells(mesh).items():
        sets = [
            name
            for name in names.values()
            if name in mesh.cell_sets and len(mesh.cell_sets[name][k])
        ]
        blocks += [(faces[tags[k] == t], sets or [names.get(t, "")]) for t in np.unique(tags[k])]
    return mesh.points, blocks


def _vtu(file: Path) -> tuple[Any, Blocks]:
    from meshio import vtu

    mesh = vtu.read(file)
    return mesh.points, [(faces, []) for faces in _surface_cells(mesh).values()]


def _surface_cells(mesh: Any) -> dict[int, Any]:
    """The faces of each of meshio's blocks, by its place. A curved face keeps only its corners."""
    if solids := [block.type for block in mesh.cells if block.dim == 3]:
        raise InputError(f"it is a solid, filled with {solids[0]} cells (mesh it in 2D). {ADVICE}")
    corners = {"tria": 3, "quad": 4}
    return {k: b.data[:, : corners.get(b.type[:4])] for k, b in enumerate(mesh.cells) if b.dim == 2}


READERS = {".stl": _stl, ".obj": _obj, ".ply": _ply, ".msh": _gmsh, ".vtu": _vtu}
