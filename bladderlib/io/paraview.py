"""Shapes and runs for ParaView."""

from pathlib import Path
from typing import TYPE_CHECKING, Union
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

if TYPE_CHECKING:
    from ..forcebed import Motion, State

BY_FACE = ("stretches", "stresses", "thickness")


def write_paraview(
    result: Shape | Run | Union["State", "Motion"], path: PathLike, *, overwrite: bool = False
) -> Path:
    """Write a shape or a motion for the viewer ParaView.

    The cells are the surface's faces and the springs. Each node has its `displacement` in m and
    `velocity` in m/s, and each spring its `strain`. A `Shell`'s faces have their `stretches`,
    `stresses` in Pa and `thickness` in m.

    Parameters
    ----------
    result
        A `Shape` or a `Run`. Or a force-bed unit's `State` or `Motion`, which is written in the
        world's frame, with a point of some `radius` for each of its solid's spheres.
    path
        ``name.vtu`` for a shape or a state. ``name.pvd`` for a run or a motion, whose frames go in
        the folder ``name_frames`` beside it.
    overwrite
        Whether files of those names may be replaced.

    Returns
    -------
    pathlib.Path
        The file to open in ParaView.
    """
    from ..forcebed import Motion, State  # which the readers of points need not load

    check.instance("result", result, Shape, Run, State, Motion)
    file = writable(path, overwrite)
    if file.suffix != (suffix := ".vtu" if isinstance(result, Shape | State) else ".pvd"):
        raise InputError(f"{file}: the name for a {type(result).__name__} must end in {suffix}")
    if isinstance(result, Shape | State):
        _write_frame(result, np.zeros(result.x.shape), file)
        return file

    velocities = result.v if isinstance(result, Run) else result._v
    names = [f"{file.stem}_frames/{i:05}.vtu" for i in range(len(result.t))]
    frames = [writable(file.parent / name, overwrite) for name in names]
    root = ElementTree.Element("VTKFile", type="Collection", version="0.1")
    collection = ElementTree.SubElement(root, "Collection")
    with progress_bar("writing: {n} of {total} frames |{bar}|", len(names)) as bar:
        for t, velocity, name, frame in zip(result.t, velocities, names, frames, strict=True):
            _write_frame(result.at(t), velocity, frame)
            ElementTree.SubElement(collection, "DataSet", timestep=str(t), file=name)
            bar.update()
    with atomic(file) as scratch:
        ElementTree.ElementTree(root).write(scratch, encoding="utf-8", xml_declaration=True)
    return file


def _write_frame(instant: "Shape | State", velocity: Points, file: Path) -> None:
    import meshio

    shape = instant if isinstance(instant, Shape) else instant.shape
    mesh = shape.model.mesh
    used = mesh.family == "structural"  # on a shell, these lines show its strain
    if isinstance(shape.model.material, Springs):
        used = np.any(shape.model.material.per_spring(mesh), axis=0)
    family = (mesh.family[used, None] == FAMILIES).argmax(axis=1) + 1
    kind, count = "quad" if len(mesh.quads) else "triangle", len(mesh.faces)
    blocks = [
        (kind, mesh.faces, np.zeros(count, dtype=int), np.zeros(count)),
        ("line", mesh.springs[used], family, shape.strain[used]),
    ]
    points, moved = instant.x, shape.x - mesh.points
    data = {"displacement": moved, "velocity": velocity, "fixed": mesh.fixed.astype(np.uint8)}
    if not isinstance(instant, Shape) and (solid := instant.solid):
        count, none = len(solid.radii), np.zeros(len(solid.radii), np.uint8)
        spheres = len(points) + np.arange(count)[:, None]
        blocks.append(("vertex", spheres, none.astype(int), none.astype(float)))
        moving = solid.velocity + np.cross(solid.spin, solid.centres - solid.centre)
        more = {"displacement": np.zeros((count, 3)), "velocity": moving, "fixed": none}
        data = {name: np.concatenate([data[name], more[name]]) for name in data}
        data["radius"] = np.pad(solid.radii, (len(points), 0))
        points = np.vstack([points, solid.centres])
    blocks = [block for block in blocks if len(block[1])]
    by_cell = {"family": [b[2] for b in blocks], "strain": [b[3] for b in blocks]}
    for name in () if isinstance(shape.model.material, Springs) else BY_FACE:
        values = getattr(shape, name)
        by_cell[name] = [
            values,
            *(np.full((len(b[1]), *values.shape[1:]), np.nan) for b in blocks[1:]),
        ]
    with atomic(file) as scratch:
        meshio.Mesh(points, [b[:2] for b in blocks], data, by_cell).write(scratch, "vtu")
