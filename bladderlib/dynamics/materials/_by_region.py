"""From a wall's values by region to its values by face."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from ... import _checks as check
from ..._values import Floats
from ...errors import InputError
from ...mesh import Mesh
from ._material import Constant


def spread(name: str, value: Constant, mesh: Mesh) -> Floats:
    if isinstance(value, dict):
        shares = covering(name, value, mesh)
        return np.sum([shares[region] * one for region, one in value.items()], axis=0)
    if isinstance(value, np.ndarray) and len(value) != len(mesh.faces):
        raise InputError(f"{name} has {len(value)} values for {len(mesh.faces)} faces")
    return np.full(len(mesh.faces), value)


def covering(name: str, regions: Mapping[str, Any], mesh: Mesh) -> dict[str, Floats]:
    """`shares_of`, of regions that must cover the mesh."""
    for region in regions:
        check.option(f"{name}'s region", region, [*mesh._shares, "other"])
    shares = shares_of(mesh, regions)
    if "other" not in regions and (left := (shares["other"] > 1e-9).sum()):
        raise InputError(f"{name} has no value for {left} faces: add their region, or 'other'")
    return shares


def shares_of(mesh: Mesh, regions: Container[str]) -> dict[str, Floats]:
    """How much of each face falls to each of these regions, and how much to none."""
    shares: dict[str, Floats] = {"other": np.ones(len(mesh.faces))}
    for name in filter(regions.__contains__, reversed(mesh._shares)):
        shares[name] = shares["other"] * mesh._shares[name]
        shares["other"] -= shares[name]
    return shares
