"""A bladder: a mesh, its material, its air and its weight."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from .. import _checks as check
from .._archive import flat
from .._values import Floats, Value
from ..errors import InputError
from ..mesh import Mesh
from ._term import Term
from .air import Air, AirTerm
from .materials._material import Material

STANDARD_GRAVITY = 9.80665
_air_term = lru_cache(maxsize=8)(AirTerm)  # sliders and fits make many models that share one


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Bladder(Value):
    """Everything in Eq. 2.4 but the commanded pressure.

    `mass` is the total in kg, shared equally by all nodes (the fixed ones too), or one value for
    each node. A Shell brings its own. `gravity` is in m/s², along −z.
    """

    mesh: Mesh
    material: Material
    air: Air
    mass: float | Floats
    gravity: float

    def __init__(
        self,
        mesh: Mesh,
        material: Material,
        *,
        air: Air | None = None,
        mass: Any = None,
        gravity: float = STANDARD_GRAVITY,
    ) -> None:
        air = Air() if air is None else air
        check.instance("mesh", mesh, Mesh)
        if not isinstance(material, Material):
            raise InputError(f"material must be Springs or a Shell, not {type(material).__name__}")
        check.instance("air", air, Air)
        own = material._masses(mesh)
        if mass is None and own is None:
            raise InputError("mass is needed, in kg: Springs have none of their own")
        if mass is not None and own is not None:
            raise InputError("mass cannot be set: a Shell's comes from its density and thickness")
        masses = check.array("mass", mass if own is None else own, "positive")
        if masses.shape not in ((), (count := len(mesh.points),)):
            raise InputError(f"mass must be a total, or one value for each of {count} nodes")
        self._set(
            mesh=mesh,
            material=material,
            air=air,
            mass=masses if masses.ndim and own is None else float(masses.sum()),
            _masses=np.full(count, masses if masses.ndim else masses / count),
            _own_mass=own is not None,
            gravity=check.number("gravity", gravity),
        )
        self._gas: AirTerm
        self._masses: Floats
        self._own_mass: bool
        self._terms: tuple[Term, ...]
        self._set(_gas=(gas := _air_term(mesh, air)), _terms=(*material._terms(mesh), gas))

    @property
    def node_masses(self) -> Floats:
        """(N,) in kg."""
        return self._masses

    def replace(self, changes: Mapping[str, Any]) -> "Bladder":
        """A copy with some parameters changed, as in `model.replace({"k.shear": 400})`.

        Every model has "gravity" and "air". With Springs there are "mass", and "k" and "c" alone
        or with a family or region. Only its own name sets the ridge. With a Shell there are
        "density", "damping_time", and "shear_modulus" and "thickness" alone or with a region. The
        regions are a box's "top", "walls" and "rim", and for a Shell any that the mesh marks.
        """
        check.instance("changes", changes, Mapping)
        mass = None if self._own_mass else self.mass
        own: dict[str, Any] = {"air": self.air, "mass": mass, "gravity": self.gravity}
        for name in changes:
            check.option("a parameter's name", name, [*self.material._units(self.mesh), *own])
        material = {name: value for name, value in changes.items() if name not in own}
        own = {name: changes.get(name, value) for name, value in own.items()}
        return Bladder(self.mesh, self.material._replace(self.mesh, material), **own)

    def _entries(self) -> dict[str, Any]:
        """As a saved run holds it. See docs/formats.md."""
        kind, mass = type(self.material).__name__.lower(), None if self._own_mass else self.mass
        own = {"air": asdict(self.air), "gravity": self.gravity, "mass": mass, "material": kind}
        return own | flat("material", self.material) | flat("mesh", self.mesh)

    def __repr__(self) -> str:
        weight = f"mass={self.node_masses.sum():g} kg, gravity={self.gravity:g} m/s²"
        return f"Bladder(\n  {self.mesh},\n  {self.material},\n  {self.air},\n  {weight}\n)"
