"""A bladder's surface, from a CAD program or a mesher."""

import re
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import _checks as check
from .._files import PathLike, readable
from .._values import Indices, Mask, Points
from ..errors import InputError, ModelWarning
from ..mesh import Mesh, surface_mesh
from ..mesh._faces import BOUNDARY, sides_of, turned_outward, twins_of, vector_areas
from ..mesh._mesh import MAX_NODES, RESERVED, check_edge, edge_for
from ..mesh._quality import flaw
from ..mesh._remesh import remeshed
from ..mesh._repair import repaired, triangles_of
from ..mesh._solid import refuse_solid
from ._mesh_formats import READERS, read_polygons
from ._units import FACTORS

MAX_BYTES, MAX_REGIONS = 25_000_000, 100
SMALLEST, LARGEST = 1e-3, 3.0  # m across
UNITS = FACTORS["length"]
CAD = (".step", ".stp", ".iges", ".igs", ".brep", ".sldprt", ".ipt", ".x_t", ".f3d", ".fcstd")


def read_mesh(path: PathLike, unit: str | None = None, edge: float | None = None) -> Mesh:
    """The wall in a mesh file, welded and turned outward. Its boundary, if it has one, is fixed.

    The file must hold one surface, such as the wall's mid-surface or the cavity, and not a solid
    wall with two skins. Gmsh's physical names and OBJ's groups become regions.

    Parameters
    ----------
    path
        An .stl, .obj, .ply, .msh (Gmsh) or .vtu file, of at most 25 MB.
    unit
        The file's unit of length, such as "mm", "cm", "m" or "in". It must be given.
    edge
        Make new, even triangles with sides of about this length in m, whatever the file's unit.
        Boundaries, sharp edges and regions are kept. None keeps the file's faces, but those from
        CAD are mostly too long and thin to trust.

    Returns
    -------
    Mesh
        The surface in m, with no springs, for a `Shell`.

    Examples
    --------
    >>> import bladderlib as bl
    >>> dome = bl.read_mesh(bl.io.example("dome.stl"), unit="mm", edge=0.004)
    >>> round(dome.volume * 1000, 2)  # litres
    0.26
    """
    file = readable(path, MAX_BYTES)
    with check.located(file):
        if (kind := file.suffix.lower()) not in READERS:
            cause = "it is a CAD model, not a mesh" if kind in CAD else "its kind is not known"
            raise InputError(f"{cause}. Export the surface as one of {', '.join(READERS)}")
        if unit is None:
            raise InputError("a mesh file states no unit. Give one, as in unit='mm'")
        points, faces, names, marks = _faces_in(file, check.option("unit", unit, UNITS))
        triangles = turned_outward(points, triangles_of(points, faces), upward=False)
        refuse_solid(points, triangles)
        area = _area(points, faces)
        advice = f"Remesh it: edge={np.sqrt(area / 1000):.2g} gives some 2,000 even triangles"
        if edge is not None:
            edge = edge_for(edge, np.ptp(points, axis=0).max())
            check_edge(2 / np.sqrt(3) * area / edge**2)
            marks = marks.repeat(faces.shape[1] - 2, axis=0)
            kinds, labels = np.unique(marks, axis=0, return_inverse=True)
            points, faces, labels = remeshed(points, triangles, labels.ravel(), edge)
            check_edge(len(points), ", or smooth away fine creases, which keep their nodes")
            marks, advice = kinds[labels], "Try a shorter edge, or smooth it first if it is rough"
        if len(points) > MAX_NODES:
            raise InputError(f"its {len(points):,} nodes pass the limit of {MAX_NODES:,}. {advice}")
        if len(np.unique(sides_of(faces)[twins_of(faces) == BOUNDARY])) == len(points):
            raise InputError(f"every node is on the boundary, so none can move. {advice}")
        with warnings.catch_warnings(action="ignore", category=ModelWarning):  # said better below
            mesh = surface_mesh(points, faces)
    lost = 1 - _area(points, faces) / area
    if doubt := f"remeshing lost {lost:.0%} of its area" if lost > 0.05 else flaw(points, faces):
        warnings.warn(f"{file}: {doubt}. {advice}", ModelWarning, stacklevel=2)
    return replace(mesh, marks={n: m for n, m in zip(names, marks.T, strict=True) if m.any()})


def _faces_in(file: Path, unit: str) -> tuple[Points, Indices, list[str], Mask]:
    """Points in m, sound faces, the regions' names, and which faces are in each, (F, regions)."""
    given, found = read_polygons(file)
    blocks = [(np.array(faces), {*map(_word, groups)}) for faces, groups in found if len(faces)]
    if not blocks:
        raise InputError("it has no faces. Export a surface mesh, not only points or lines")
    used = np.concatenate([faces.ravel() for faces, _ in blocks])
    if used.min() < 0 or used.max() >= len(given) or (used % 1).any():
        raise InputError(
            f"it is damaged: a face names a point that is not among its {len(given):,}"
        )
    points, used = np.array(given, dtype=float) * UNITS[unit], used.astype(np.int64)
    points = np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
    if not np.isfinite(points[used]).all():
        raise InputError("a coordinate is NaN or infinite. Export it again")
    if not SMALLEST <= (size := np.ptp(points[used], axis=0).max()) <= LARGEST:
        fits = [
            u
            for u in ("m", "mm", "cm", "um")
            if SMALLEST <= size / UNITS[unit] * UNITS[u] <= LARGEST
        ]
        raise InputError(
            f"with unit={unit!r} it is {size:.3g} m across, which suggests the wrong unit. "
            + (f"Is it in {fits[0]!r}? " if fits else "")
            + "If the size is right, give its points and faces to surface_mesh"
        )
    names = sorted(set().union(*(groups for _, groups in blocks)) - {""})
    names = names if len(names) <= MAX_REGIONS else []
    quads = all(faces.shape[1] == 4 for faces, _ in blocks)
    parts = [
        f.astype(np.int64) if quads else triangles_of(points, f.astype(np.int64)) for f, _ in blocks
    ]
    marks = np.array([[name in groups for name in names] for _, groups in blocks], dtype=bool)
    points, faces, marks = repaired(points, np.vstack(parts), marks.repeat([*map(len, parts)], 0))
    if not len(faces):
        raise InputError("it has no faces with any area")
    return points, faces, names, marks


def _word(name: str) -> str:
    """A name that a region may have."""
    word = re.sub(r"\W+", "_", name).strip("_")
    return f"region_{word}" if word in RESERVED or word[:1].isdigit() else word


def _area(points: Points, faces: Indices) -> float:
    return float(np.linalg.norm(vector_areas(points, faces), axis=1).sum())
