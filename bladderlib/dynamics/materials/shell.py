"""A wall of real rubber, whose constants do not depend on the mesh."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, fields
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ... import _checks as check
from ..._threads import one_thread
from ..._values import Floats, Points
from ...errors import InputError
from ...mesh import Mesh
from ...mesh._regions import BOX_REGIONS
from .._term import Term
from ._bending import BendingTerm
from ._hinges import Hinges
from ._material import Constant, Material, constant
from ._membrane import Elements, MembraneTerm, elements_of
from .laws import Law, Yeoh

# Neo-Hookean shear moduli in Pa, up to a stretch of 2, for the tensile tests of Marechal et al.,
# "Toward a Common Framework and Database of Materials for Soft Robotics" (2021).
PRESETS = {
    "Ecoflex 00-30": 16e3,
    "Ecoflex 00-50": 22e3,
    "Dragon Skin 10": 56e3,
    "Dragon Skin 20": 160e3,
    "Dragon Skin 30": 223e3,
}
BY_REGION = {"shear_modulus": "Pa", "thickness": "m"}
_constant = partial(constant, nouns=("region", "face"), sign="positive")


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Shell(Material):
    """An incompressible membrane that also bends like a plate, about the shape it was cast in.

    shear_modulus  μ in Pa; Young's modulus is 3μ
    thickness      t in m; the plate's rigidity is μ·t³/3
    density        in kg/m³, which with the thickness gives the model its mass
    damping_time   viscosity over modulus in s, like c/k for springs
    yeoh           (C₂, C₃) in Pa, for the energy μ/2·J + C₂·J² + C₃·J³ with J = I₁ − 3

    The first two are each a number, one value for each of `mesh.faces`, or a dict by region. A box
    has "top", "walls" and "rim", and `mesh.mark` adds more. The smaller of two regions wins where
    they overlap, and "other" stands for all that the dict leaves out.
    """

    shear_modulus: Constant
    thickness: Constant
    density: float
    damping_time: float
    yeoh: tuple[float, ...]
    _stiffness, _damping = "shear_modulus", "damping_time"
    _mapped = tuple(BY_REGION)

    def __init__(
        self,
        shear_modulus: Any,
        thickness: Any,
        density: float = 1070.0,
        *,
        damping_time: float = 0.05,
        yeoh: Any = (0.0, 0.0),
    ) -> None:
        self._set(
            shear_modulus=_constant("shear_modulus", shear_modulus),
            thickness=_constant("thickness", thickness),
            density=check.number("density", density, "positive"),
            damping_time=check.number("damping_time", damping_time, "non-negative"),
            yeoh=tuple(check.shaped("yeoh", yeoh, (2,)).tolist()),
        )

    @classmethod
    def preset(cls, name: str, thickness: Any) -> "Shell":
        """A Smooth-On silicone: "Ecoflex 00-30" or "00-50", or "Dragon Skin 10", "20" or "30".

        The moduli are fits up to a stretch of 2 to the data of Marechal et al. (2021).
        """
        return cls(PRESETS[check.option("name", name, PRESETS)], thickness)

    def per_quad(self, mesh: Mesh) -> tuple[Floats, Floats]:
        """The shear modulus and the thickness of each of the mesh's faces, (F,) each."""
        modulus, thickness = (_spread(name, getattr(self, name), mesh) for name in BY_REGION)
        return modulus, thickness

    def _law(self, mesh: Mesh) -> Law:
        return Yeoh(self.per_quad(mesh)[0] / 2, *self.yeoh)

    def _terms(self, mesh: Mesh) -> tuple[Term, ...]:
        elements, hinges = _geometry(mesh)
        law, thickness = self._law(mesh), self.per_quad(mesh)[1]
        if thickness.max() > (side := np.ptp(mesh.points, axis=0).max()) / 2:
            raise InputError(
                f"thickness is {thickness.max():g} m, on a mesh {side:g} m across. Is it in metres?"
            )
        rigidity = law.shear_modulus * thickness**3 / 3
        return (
            MembraneTerm(elements, law, thickness, self.damping_time),
            BendingTerm(hinges, mesh.points, rigidity, self.damping_time),
        )

    def _masses(self, mesh: Mesh) -> Floats:
        each = _geometry(mesh)[0].corner_areas * self.density * self.per_quad(mesh)[1][:, None]
        return np.bincount(mesh.faces.ravel(), each.ravel()).astype(float)

    def _units(self, mesh: Mesh) -> dict[str, str]:
        suffixes = ["", *(f".{region}" for region in mesh._shares)]
        units = {name + suffix: unit for name, unit in BY_REGION.items() for suffix in suffixes}
        return units | {"density": "kg/m³", "damping_time": "s"}

    def _value(self, mesh: Mesh, name: str) -> float:
        symbol, _, region = name.partition(".")
        value = getattr(self, symbol)
        if isinstance(value, float) or (isinstance(value, dict) and region in value):
            return value if isinstance(value, float) else value[region]
        weights = _shares(mesh, (*BOX_REGIONS, region))[region] + 1e-12 if region else None
        return float(np.average(_spread(symbol, value, mesh), weights=weights))

    def _replace(self, mesh: Mesh, changes: Mapping[str, Any]) -> "Shell":
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        for name in sorted(changes):  # "thickness" before "thickness.rim": the narrower name wins
            symbol, _, region = name.partition(".")
            old, new = values[symbol], changes[name]
            if region and isinstance(old, np.ndarray):
                change = check.number(name, new, "positive") - _spread(symbol, old, mesh)
                new = old + _shares(mesh, (*BOX_REGIONS, region))[region] * change
            elif region:
                everywhere = dict.fromkeys(("top", "walls") if mesh.top.size else ("other",), old)
                new = {**(old if isinstance(old, dict) else everywhere), region: new}
            values[symbol] = _constant(symbol, new) if symbol in BY_REGION else new
        return type(self)(**values)

    def _elements(self, mesh: Mesh, name: str) -> tuple[Points, Floats]:
        return mesh.points[mesh.faces].mean(axis=1), _spread(name, getattr(self, name), mesh)


def _spread(name: str, value: Constant, mesh: Mesh) -> Floats:
    if isinstance(value, dict):
        for region in value:
            check.option(f"{name}'s region", region, [*mesh._shares, "other"])
        shares = _shares(mesh, value)
        if "other" not in value and (left := (shares["other"] > 1e-9).sum()):
            raise InputError(f"{name} has no value for {left} faces: add their region, or 'other'")
        return np.sum([shares[region] * one for region, one in value.items()], axis=0)
    if isinstance(value, np.ndarray) and len(value) != len(mesh.faces):
        raise InputError(f"{name} has {len(value)} values for {len(mesh.faces)} faces")
    return np.full(len(mesh.faces), value)


def _shares(mesh: Mesh, regions: Container[str]) -> dict[str, Floats]:
    """How much of each face falls to each of these regions, and how much to none."""
    shares: dict[str, Floats] = {"other": np.ones(len(mesh.faces))}
    for name in filter(regions.__contains__, reversed(mesh._shares)):
        shares[name] = shares["other"] * mesh._shares[name]
        shares["other"] -= shares[name]
    return shares


@lru_cache(maxsize=8)
@one_thread()
def _geometry(mesh: Mesh) -> tuple[Elements, Hinges]:
    if len(np.unique(mesh.faces)) < len(mesh.points):
        raise InputError("Shell needs a mesh in which every node belongs to a triangle or a quad")
    corners = mesh.points[mesh.faces]
    arms = np.roll(corners, 1, axis=1) - corners, np.roll(corners, -1, axis=1) - corners
    if not (areas := np.linalg.norm(np.cross(*arms), axis=2)).min() > 1e-9 * areas.max():
        raise InputError(f"mesh: face {areas.min(axis=1).argmin()} has a corner with no area")
    elements = elements_of(mesh.points, mesh.faces)
    return elements, Hinges(mesh, elements.corner_areas)
