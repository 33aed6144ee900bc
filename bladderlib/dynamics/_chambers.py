"""Dividing a mesh's air into chambers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Frozen, Indices, Mask
from ..errors import InputError
from ..mesh import Mesh
from ..mesh._faces import FLAT, openings, pieces_of, turned_outward, twins_of, vector_areas
from ..mesh._volume import capped_volume
from .air import Air, AirTerm


def air_terms(
    mesh: Mesh, air: Air, chambers: Mapping[str, Any], gripped: Mask
) -> tuple[Frozen, dict[str, AirTerm]]:
    """Each chamber's regions, checked, and its air. With no chambers, all the air is under ""."""
    regions = {}
    for name, given in chambers.items():
        with check.located(f"chamber {name!r}"):
            listed = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
            if not listed or not mesh.regions:
                raise InputError("it needs a list of the mesh's regions: name them with mesh.mark")
            regions[name] = tuple(check.option("each region", one, mesh.regions) for one in listed)
    return Frozen(regions), _air_terms(mesh, air, tuple(regions.items()), gripped.tobytes())


@lru_cache(maxsize=8)  # sliders and fits make many models that share these
def _air_terms(mesh: Mesh, air: Air, chambers: tuple, gripped: bytes) -> dict[str, AirTerm]:
    movable, kind = np.frombuffer(gripped, bool), "quads" if len(mesh.quads) else "triangles"
    walls = {name: np.any([mesh.regions[r] for r in own], axis=0) for name, own in chambers}
    terms = {}
    for name, sides in _sides(mesh, walls).items():
        faces = np.where(sides[:, None] > 0, mesh.faces, mesh.faces[:, ::-1])[walls[name]]
        fields: Any = {kind: faces, "top": (), "marks": {}}
        (own := replace(mesh, **fields))._set(**{kind: faces})  # as they are, and not turned again
        with check.located(f"chamber {name!r}"):
            terms[name] = AirTerm(own, air, name, movable)
    return terms or {"": AirTerm(mesh, air, "", movable)}


def _sides(mesh: Mesh, walls: dict[str, Mask]) -> dict[str, Indices]:
    """For each chamber and face: 1 if the air is behind it, −1 if in front, and 0 if elsewhere.

    A chamber's air is surely inside its roomiest piece. But a flat piece has no inside, and one
    dome may lie within another. Those take the side that a neighbouring chamber leaves them.
    """
    pieces = []
    for name, wall in walls.items():
        with check.located(f"chamber {name!r}"):
            own = sorted(_pieces(mesh, wall), key=lambda piece: -piece[0])
        for rank, (volume, sides) in enumerate(own):
            pieces.append((name, sides, volume > 0 and not rank, rank))
    found = {name: np.zeros(len(mesh.faces), int) for name in walls}
    shared = sum(walls.values(), np.zeros(len(mesh.faces))) > 1
    upward = vector_areas(mesh.points, mesh.faces)[:, 2] * ~shared
    while pieces:
        taken = sum(found.values())
        order = [(not sure, not (taken * sides).any(), rank) for _, sides, sure, rank in pieces]
        name, sides, sure, _ = pieces.pop(order.index(min(order)))
        if not sure and (taken * sides).any():
            sides = -sides if taken @ sides > 0 else sides
        elif not sure and shared[sides != 0].any() and upward @ sides < 0:
            sides = -sides
        if any((other * sides > 0).any() for other in found.values()):
            raise InputError(f"chamber {name!r} overlaps another: a wall has only one on each side")
        found[name] += sides
    return found


def _pieces(mesh: Mesh, wall: Mask) -> list[tuple[float, Indices]]:
    """For each connected part of a wall: its volume, or 0 if it is flat, and its `_sides`."""
    numbers, given = np.flatnonzero(wall), mesh.faces[wall]
    if not all(mesh.fixed[sides].all() for sides in openings(given)):
        raise InputError(
            "it leaks: its regions end, or branch, at nodes that are not fixed. List all its "
            "walls, with any that it shares, and none that lies inside it"
        )
    faces, pieces = turned_outward(mesh.points, given, False), []
    joined = np.flatnonzero((twins := twins_of(faces)) >= 0)
    labels = pieces_of(len(faces), joined // faces.shape[1], twins[joined] // faces.shape[1])
    for own in labels == np.unique(labels)[:, None]:
        (part := faces[own]).flags.writeable = False
        volume = capped_volume(mesh.points.copy(), part, openings(part))[0]
        area = np.linalg.norm(vector_areas(mesh.points, part), axis=1).sum()
        sides = np.zeros(len(mesh.faces), int)
        sides[numbers[own]] = np.where((part == given[own]).all(axis=1), 1, -1)
        roomy = volume > (FLAT if openings(part) else 1e-10) * area**1.5
        pieces.append((volume * roomy, sides))
    return pieces
