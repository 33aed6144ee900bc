"""A wall of real rubber, whose constants do not depend on the mesh."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

import numpy as np

from ... import _checks as check
from ..._threads import one_thread
from ..._values import Floats, Points
from ...errors import InputError
from ...mesh import Mesh
from .._term import Term
from ._bending import BendingTerm
from ._hinges import Hinges, hinges_of, stiffness_for
from ._material import REGIONS, Constant, Material, brief, constant, rim_of
from ._membrane import MembraneTerm, Quads, quads_of

# Neo-Hookean shear moduli in Pa, up to a stretch of 2, for the tensile tests of Marechal et al.,
# "Toward a Common Framework and Database of Materials for Soft Robotics" (2021).
PRESETS = {
    "Ecoflex 00-30": 16e3,
    "Ecoflex 00-50": 22e3,
    "Dragon Skin 10": 56e3,
    "Dragon Skin 20": 160e3,
    "Dragon Skin 30": 223e3,
}
RIM = 0.1  # of the top's shorter side: how far the rim reaches from its edges, across and down
BY_REGION = {"shear_modulus": "Pa", "thickness": "m"}


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Shell(Material):
    """An incompressible membrane that also bends like a plate, about the shape it was cast in.

    shear_modulus  μ in Pa; Young's modulus is 3μ
    thickness      t in m; the plate's rigidity is μ·t³/3
    density        in kg/m³, which with the thickness gives the model its mass
    damping_time   viscosity over modulus in s, like c/k for springs
    yeoh           (C₂, C₃) in Pa, for the energy μ/2·J + C₂·J² + C₃·J³ with J = I₁ − 3

    The first two are each a number, a dict for the regions "top", "walls" and "rim", or one value
    for each of `mesh.quads`. Without "rim", the top and the walls go on to their edges.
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
        """The shear modulus and the thickness of each of the mesh's quads, (Q,) each."""
        modulus, thickness = (_spread(name, getattr(self, name), mesh) for name in BY_REGION)
        return modulus, thickness

    def _terms(self, mesh: Mesh) -> tuple[Term, ...]:
        quads, hinges = _geometry(mesh)
        modulus, thickness = self.per_quad(mesh)
        if thickness.max() > (side := np.ptp(mesh.points, axis=0).max()) / 2:
            raise InputError(
                f"thickness is {thickness.max():g} m, on a mesh {side:g} m across. Is it in metres?"
            )
        constants = np.column_stack(np.broadcast_arrays(modulus / 2, *self.yeoh))
        bending = stiffness_for(hinges, modulus * thickness**3 / 3)
        return (
            MembraneTerm(quads, constants * thickness[:, None], self.damping_time),
            BendingTerm(hinges, mesh.points, bending, self.damping_time),
        )

    def _masses(self, mesh: Mesh) -> Floats:
        each = self.density * self.per_quad(mesh)[1][:, None] * _geometry(mesh)[0].areas
        return np.bincount(mesh.quads.ravel(), each.ravel(), len(mesh.points)).astype(float)

    def _units(self) -> dict[str, str]:
        suffixes = ["", *(f".{region}" for region in REGIONS)]
        units = {name + suffix: unit for name, unit in BY_REGION.items() for suffix in suffixes}
        return units | {"density": "kg/m³", "damping_time": "s"}

    def _value(self, mesh: Mesh, name: str) -> float:
        symbol, _, region = name.partition(".")
        value = getattr(self, symbol)
        if isinstance(value, float) or (isinstance(value, dict) and region in value):
            return value if isinstance(value, float) else value[region]
        shares = _shares(mesh, True)[region] if region else np.ones(len(mesh.quads))
        return float(np.average(_spread(symbol, value, mesh), weights=shares + 1e-12))

    def _replace(self, mesh: Mesh, changes: Mapping[str, Any]) -> "Shell":
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        for name in sorted(changes):  # "thickness" before "thickness.rim": the narrower name wins
            symbol, _, region = name.partition(".")
            old = values[symbol]
            if not region:
                values[symbol] = (
                    _constant(name, changes[name]) if name in BY_REGION else changes[name]
                )
                continue
            new = check.number(name, changes[name], "positive")
            if isinstance(old, np.ndarray):
                values[symbol] = old + _shares(mesh, True)[region] * (
                    new - _spread(name, old, mesh)
                )
            else:
                regions = old if isinstance(old, dict) else {"top": old, "walls": old}
                values[symbol] = {**regions, region: new}
        return Shell(**values)

    def _elements(self, mesh: Mesh, name: str) -> tuple[Points, Floats]:
        return mesh.points[mesh.quads].mean(axis=1), _spread(name, getattr(self, name), mesh)

    def __repr__(self) -> str:
        shown = [field.name for field in fields(self) if field.name != "yeoh" or any(self.yeoh)]
        return f"Shell({', '.join(f'{name}={brief(getattr(self, name))}' for name in shown)})"


def _constant(name: str, value: Any) -> Constant:
    result = constant(name, value, REGIONS, ("region", "quad"), "positive")
    if isinstance(result, dict) and not {"top", "walls"} <= set(result):
        raise InputError(f"{name} by region needs both 'top' and 'walls'")
    return result


def _spread(name: str, value: Constant, mesh: Mesh) -> Floats:
    if isinstance(value, dict):
        shares = _shares(mesh, "rim" in value)
        return np.sum([shares[region] * one for region, one in value.items()], axis=0)
    if isinstance(value, np.ndarray) and len(value) != len(mesh.quads):
        raise InputError(f"{name} has {len(value)} values for {len(mesh.quads)} quads")
    return np.full(len(mesh.quads), value)


@lru_cache(maxsize=8)
def _shares(mesh: Mesh, with_rim: bool) -> dict[str, Floats]:
    """How much of each quad lies in each region. The rim's width does not depend on the mesh."""
    ends = mesh.points[[[edge[0], edge[-1]] for edge in rim_of(mesh)]]
    spans = ends[:, 1] - ends[:, 0]
    sides = np.linalg.norm(spans, axis=1)
    arms = mesh.points[mesh.quads][:, :, None] - ends[:, 0]
    distance = np.linalg.norm(np.cross(arms, spans / sides[:, None]), axis=3)  # (Q, corner, edge)
    near, far = distance.min(axis=1), distance.max(axis=1)
    within = ((RIM * sides.min() - near) / np.maximum(far - near, 1e-12)).clip(0, 1)
    rim = with_rim * (1 - (1 - within).prod(axis=1))
    top = np.isin(mesh.quads, mesh.top).all(axis=1)
    return {"top": top * (1 - rim), "walls": ~top * (1 - rim), "rim": rim}


@lru_cache(maxsize=8)
@one_thread()
def _geometry(mesh: Mesh) -> tuple[Quads, Hinges]:
    if len(np.unique(mesh.quads)) < len(mesh.points):
        raise InputError("Shell needs a mesh in which every node belongs to a quad")
    corners = mesh.points[mesh.quads]
    arms = np.roll(corners, 1, axis=1) - corners, np.roll(corners, -1, axis=1) - corners
    if not (areas := np.linalg.norm(np.cross(*arms), axis=2)).min() > 1e-9 * areas.max():
        raise InputError(f"mesh: quad {areas.min(axis=1).argmin()} has a corner with no area")
    quads = quads_of(mesh.points, mesh.quads)
    return quads, hinges_of(mesh, quads.areas)
