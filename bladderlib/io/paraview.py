"""Shapes and runs for ParaView."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from .. import _checks as check
from .._files import PathLike, atomic, writable
from .._progress import progress_bar
from .._values import Points
from ..dynamics.materials.springs import Springs
from ..dynamics.results import Run, Shape
from ..errors import InputError
from ..mesh import FAMILIES


def write_paraview(result: Shape | Run, path: PathLike, *, overwrite: bool = False) -> Path:
    """Write a shape as `name.vtu`, or a run as `name.pvd` with its frames in `name_frames/`.

    The cells are the surface's quads and the springs. Returns the file to open.
    """
    check.instance("result", result, Shape, Run)
    file = writable(path, overwrite)
    if file.suffix != (suffix := ".vtu" if isinstance(result, Shape) else ".pvd"):
        raise InputError(f"{file}: the name for a {type(result).__name__} must end in {suffix}")
    if isinstance(result, Shape):
        _write_frame(result, np.zeros(result.x.shape), file)
        return file

    names = [f"{file.stem}_frames/{i:05}.vtu" for i in range(len(result.t))]
    frames = [writable(file.parent / name, overwrite) for name in names]
    root = ElementTree.Element("VTKFile", type="Collection", version="0.1")
    collection = ElementTree.SubElement(root, "Collection")
    with progress_bar("writing: {n} of {total} frames |{bar}|", len(names)) as bar:
        for t, velocity, name, frame in zip(result.t, result.v, names, frames, strict=True):
            _write_frame(result.at(t), velocity, frame)
            ElementTree.SubElement(collection, "DataSet", timestep=str(t), file=name)
            bar.update()
    with atomic(file) as scratch:
        ElementTree.ElementTree(root).write(scratch, encoding="utf-8", xml_declaration=True)
    return file


def _write_frame(shape: Shape, velocity: Points, file: Path) -> None:
    import meshio

    mesh = shape.model.mesh
    used = mesh.family == "structural"  # on a shell, these lines show its strain
    if isinstance(shape.model.material, Springs):
        used = np.any(shape.model.material.per_spring(mesh), axis=0)
    family = (mesh.family[used, None] == FAMILIES).argmax(axis=1) + 1
    blocks = [
        ("quad", mesh.quads, np.zeros(len(mesh.quads), dtype=int), np.zeros(len(mesh.quads))),
        ("line", mesh.springs[used], family, shape.strain[used]),
    ]
    blocks = [block for block in blocks if len(block[1])]
    frame = meshio.Mesh(
        shape.x,
        [block[:2] for block in blocks],
        point_data={
            "displacement": shape.x - mesh.points,
            "velocity": velocity,
            "fixed": mesh.fixed.astype(np.uint8),
        },
        cell_data={"family": [b[2] for b in blocks], "strain": [b[3] for b in blocks]},
    )
    with atomic(file) as scratch:
        frame.write(scratch, file_format="vtu")
