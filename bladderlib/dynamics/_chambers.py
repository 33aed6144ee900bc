"""Dividing a mesh's air into chambers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Frozen, Mask
from ..errors import InputError
from ..mesh import Mesh
from .air import Air, AirTerm


def air_terms(
    mesh: Mesh, air: Air, chambers: Mapping[str, Any], gripped: Mask
) -> tuple[Frozen, dict[str, AirTerm]]:
    """Each chamber's regions, checked, and its air. With no chambers, all the air is under ""."""
    regions, terms = {}, {}
    for name, given in chambers.items():
        with check.located(f"chamber {name!r}"):
            listed = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
            if not listed or not mesh.regions:
                raise InputError("it needs a list of the mesh's regions: name them with mesh.mark")
            regions[name] = tuple(check.option("each region", one, mesh.regions) for one in listed)
            terms[name] = _air_term(mesh, air, name, regions[name], gripped.tobytes())
            if terms[name].leaks:
                raise InputError(
                    "it leaks: its regions end, or branch, at nodes that are not fixed. List all "
                    "its walls, with any that it shares, and none that lies inside it"
                )
    return Frozen(regions), terms or {"": _air_term(mesh, air, "", (), gripped.tobytes())}


@lru_cache(maxsize=8)  # sliders and fits make many models that share one
def _air_term(mesh: Mesh, air: Air, name: str, regions: tuple[str, ...], gripped: bytes) -> AirTerm:
    if regions:  # the new mesh turns these faces away from the air that they enclose
        faces = mesh.faces[np.any([mesh.regions[region] for region in regions], axis=0)]
        own: Any = {"quads" if len(mesh.quads) else "triangles": faces, "top": (), "marks": {}}
        mesh = replace(mesh, **own)
    return AirTerm(mesh, air, name, np.frombuffer(gripped, bool))
