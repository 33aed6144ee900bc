"""A bladder: a mesh, its material, its air and its weight."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Floats, Value
from ..errors import InputError
from ..mesh import Mesh
from ._term import Term
from .air import Air, AirTerm
from .gravity import GravityTerm
from .springs import Springs

STANDARD_GRAVITY = 9.80665


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Bladder(Value):
    """Everything in Eq. 2.4 but the commanded pressure.

    `mass` is the total in kg, shared equally by all nodes (the fixed ones too), or one value for
    each node. `gravity` is in m/s², along −z.
    """

    mesh: Mesh
    material: Springs
    air: Air
    mass: float | Floats
    gravity: float

    def __init__(
        self,
        mesh: Mesh,
        material: Springs,
        *,
        air: Air | None = None,
        mass: Any = None,
        gravity: float = STANDARD_GRAVITY,
    ) -> None:
        air = Air() if air is None else air
        check.instance("mesh", mesh, Mesh)
        check.instance("material", material, Springs)
        check.instance("air", air, Air)
        if mass is None:
            raise InputError("mass is needed, in kg: Springs have none of their own")
        masses = check.array("mass", mass, "positive")
        if masses.shape not in ((), (len(mesh.points),)):
            raise InputError(
                f"mass must be a total, or one value for each of {len(mesh.points)} nodes"
            )
        self._set(
            mesh=mesh,
            material=material,
            air=air,
            mass=masses if masses.ndim else float(masses),
            gravity=check.number("gravity", gravity),
        )
        gas = AirTerm(mesh, air)
        weight = GravityTerm(mesh, self.node_masses, self.gravity)
        self._gas: AirTerm
        self._terms: tuple[Term, ...]
        self._set(_gas=gas, _terms=(material._term(mesh), gas, weight))

    @property
    def node_masses(self) -> Floats:
        """(N,) in kg."""
        count = len(self.mesh.points)
        return self.mass if isinstance(self.mass, np.ndarray) else np.full(count, self.mass / count)

    def replace(self, changes: Mapping[str, Any]) -> "Bladder":
        """A copy with some parameters changed, as in `model.replace({"k.shear": 400})`.

        The names are "k", "c", "k.<family>", "c.<family>", "mass", "gravity" and "air". A number
        for "k" or "c" sets structural, shear and bend, and leaves the ridge as it is.
        """
        check.instance("changes", changes, Mapping)
        own: dict[str, Any] = {"air": self.air, "mass": self.mass, "gravity": self.gravity}
        for name in changes:
            check.option("a parameter's name", name, [*self.material._names(), *own])
        material = {name: value for name, value in changes.items() if name not in own}
        own = {name: changes.get(name, value) for name, value in own.items()}
        return Bladder(self.mesh, self.material._replace(self.mesh, material), **own)

    def __repr__(self) -> str:
        weight = f"mass={self.node_masses.sum():g} kg, gravity={self.gravity:g} m/s²"
        return f"Bladder(\n  {self.mesh},\n  {self.material},\n  {self.air},\n  {weight}\n)"
