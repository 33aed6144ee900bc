"""A wall of real rubber, whose constants do not depend on the mesh."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks as check
from ..._threads import one_thread
from ..._values import Floats, Frozen, Points
from ...errors import InputError
from ...mesh import Mesh
from ...mesh._regions import BOX_REGIONS
from .._term import Term
from ._bending import BendingTerm
from ._by_region import covering, shares_of, spread
from ._formula import Formula
from ._hinges import Hinges
from ._law import Law, Patchwork, TensionField
from ._material import Constant, ConstantLike, Material, constant
from ._membrane import Elements, MembraneTerm, elements_of, squared_stretches
from .laws import Gent, Yeoh

# Fits to the tensile tests of Marechal et al., "Toward a Common Framework and Database of Materials
# for Soft Robotics" (2021). Neo-Hookean shear moduli in Pa, up to a stretch of 2:
PRESETS = {
    "Ecoflex 00-30": 16e3,
    "Ecoflex 00-50": 22e3,
    "Dragon Skin 10": 56e3,
    "Dragon Skin 20": 160e3,
    "Dragon Skin 30": 223e3,
}
STIFFENING = {  # and up to a stretch of 4
    "Ecoflex 00-30": Gent(16e3, 62),
    "Ecoflex 00-50": Gent(23e3, 46),
    "Dragon Skin 10": Gent(71e3, 33),
    "Dragon Skin 20": Gent(191e3, 33),
    "Dragon Skin 30": Gent(260e3, 37),
}
BY_REGION = {"shear_modulus": "Pa", "thickness": "m"}
WRINKLE_MODULUS = 1e5  # Pa: the most that sets a wrinkling wall's viscosity, or a film would creep
_constant = partial(constant, nouns=("region", "face"), sign="positive")
LawLike = Law | Callable[[Floats, Floats], Floats]  # or the energy, from the two stretches


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Shell(Material):
    """A thin wall that stretches by a law, and bends like a plate about the shape it was cast in.

    Parameters
    ----------
    shear_modulus
        μ in Pa, for neo-Hookean rubber. Give either this or `law`.
    thickness
        In m. This and μ are each a number, one value for each face, or a dict by region. The
        smaller of two regions wins where they overlap, and "other" stands for all the rest.
    density
        In kg/m³, which with the thickness gives the model its mass.
    damping_time
        Viscosity over modulus in s, like c/k for springs.
    yeoh
        (C₂, C₃) in Pa, which add C₂·J² + C₃·J³ to the energy μ/2·J of `shear_modulus`. Here
        J = λ₁² + λ₂² + λ₃² − 3, of the principal stretches.
    law
        One of `bladderlib.laws`, or your own function from the two principal stretches to the
        energy in J/m³, or a dict of those by region.
    bending
        False makes it a membrane, which is quicker, and right for a thin wall under tension.
    wrinkling
        True lets it carry no compression, as a film that wrinkles more finely than the mesh.

    Examples
    --------
    >>> import bladderlib as bl
    >>> bl.Shell(law=bl.laws.Gent(6e4, limit=30), thickness=5e-4).law
    Gent(shear_modulus=60000.0, limit=30.0)
    """

    shear_modulus: Any
    thickness: Constant
    density: float
    damping_time: float
    yeoh: tuple[float, ...]
    law: Any = field(default=None, metadata={"optional": True})
    bending: bool = field(default=True, metadata={"optional": True})
    wrinkling: bool = field(default=False, metadata={"optional": True})
    _stiffness, _damping = "shear_modulus", "damping_time"
    _mapped = tuple(BY_REGION)

    def __init__(
        self,
        shear_modulus: ConstantLike | None = None,
        thickness: ConstantLike | None = None,
        density: float = 1070.0,
        *,
        damping_time: float = 0.05,
        yeoh: ArrayLike = (0.0, 0.0),
        law: LawLike | Mapping[str, LawLike] | None = None,
        bending: bool = True,
        wrinkling: bool = False,
    ) -> None:
        if (law is None) == (shear_modulus is None) or isinstance(shear_modulus, Law):
            raise InputError("give a Shell either shear_modulus in Pa, or a law as law=...")
        if isinstance(law, Mapping):
            law = Frozen({region: _as_law(f"law.{region}", one) for region, one in law.items()})
        elif law is not None:
            law = _as_law("law", law)
        self._set(
            shear_modulus=_constant("shear_modulus", shear_modulus) if law is None else None,
            thickness=_constant("thickness", thickness),
            density=check.number("density", density, "positive"),
            damping_time=check.number("damping_time", damping_time, "non-negative"),
            yeoh=tuple(check.shaped("yeoh", yeoh, (2,)).tolist()),
            law=law,
            bending=check.option("bending", bending, (True, False)),
            wrinkling=check.option("wrinkling", wrinkling, (True, False)),
        )
        if law is not None:
            if any(self.yeoh):
                raise InputError("yeoh goes with shear_modulus: use law=laws.Yeoh(c10, c20, c30)")
            self._set(_stiffness=[*self._law_constants(), "thickness"][0], _mapped=("thickness",))

    @classmethod
    def preset(cls, name: str, thickness: ConstantLike, stiffening: bool = False) -> "Shell":
        """A Smooth-On silicone, fitted to the tensile tests of Marechal et al. (2021).

        Parameters
        ----------
        name
            "Ecoflex 00-30" or "00-50", or "Dragon Skin 10", "20" or "30".
        thickness
            In m: a number, one value for each face, or a dict by region.
        stiffening
            False gives a neo-Hookean wall, fitted up to a stretch of 2. True gives Gent's law,
            which stiffens as it balloons, fitted up to a stretch of 4.

        Examples
        --------
        >>> import bladderlib as bl
        >>> bl.Shell.preset("Ecoflex 00-30", thickness=2e-3).shear_modulus  # Pa
        16000.0
        """
        name = check.option("name", name, PRESETS)
        return (
            cls(None, thickness, law=STIFFENING[name])
            if stiffening
            else cls(PRESETS[name], thickness)
        )

    def per_quad(self, mesh: Mesh) -> tuple[Floats, Floats]:
        """The shear modulus and the thickness of each face, whether quad or triangle.

        Parameters
        ----------
        mesh
            A mesh with F faces.

        Returns
        -------
        shear_modulus : numpy.ndarray
            At small strain, (F,) in Pa.
        thickness : numpy.ndarray
            Undeformed, (F,) in m.
        """
        thickness = spread("thickness", self.thickness, mesh)
        if self.law is None:
            return spread("shear_modulus", self.shear_modulus, mesh), thickness
        return self._law(mesh).small_strain(thickness.shape)[0], thickness

    def _law(self, mesh: Mesh) -> Law:
        if self.law is None:
            return _YeohByFace(self.per_quad(mesh)[0] / 2, *self.yeoh)  # type: ignore[arg-type]
        if isinstance(self.law, Law):
            return self.law
        shares = covering("law", self.law, mesh)
        return Patchwork([(law, shares[region]) for region, law in self.law.items()])

    def _terms(self, mesh: Mesh) -> tuple[Term, ...]:
        elements, law, thickness = _elements(mesh), self._law(mesh), self.per_quad(mesh)[1]
        if thickness.max() > (side := np.ptp(mesh.points, axis=0).max()) / 2:
            raise InputError(
                f"thickness is {thickness.max():g} m, on a mesh {side:g} m across. Is it in metres?"
            )
        (modulus, poisson), time = law.small_strain(thickness.shape), self.damping_time
        viscous = modulus.clip(max=WRINKLE_MODULUS) if self.wrinkling else modulus
        law = TensionField(law) if self.wrinkling else law
        membrane = MembraneTerm(elements, law, thickness, viscous * time)
        if not self.bending:
            return (membrane,)
        stiffness = _hinges(mesh).stiffness(modulus * thickness**3 / 6 / (1 - poisson), poisson)
        return membrane, BendingTerm(_hinges(mesh), mesh.points, stiffness, time)

    def _stresses(self, mesh: Mesh, x: Points) -> tuple[Floats, Floats]:
        """Each face's principal Cauchy stresses (F, 2), and its thickness now (F,)."""
        law, squares = self._law(mesh), stretches(mesh, x).T ** 2
        if self.wrinkling:
            squares = np.array(TensionField(law).taut(*squares))
        thinning = law.thinning(*squares)
        stresses = 2 * squares * law.stress(*squares) / (np.sqrt(squares.prod(axis=0)) * thinning)
        return stresses.T, thinning * self.per_quad(mesh)[1]

    def _masses(self, mesh: Mesh) -> Floats:
        each = _elements(mesh).corner_areas * self.density * self.per_quad(mesh)[1][:, None]
        return np.bincount(mesh.faces.ravel(), each.ravel()).astype(float)

    def _stretching(self, mesh: Mesh) -> Floats:
        stiffest = np.zeros(len(mesh.points))
        np.maximum.at(stiffest, mesh.faces, np.prod(self.per_quad(mesh), axis=0)[:, None])
        return stiffest

    def _law_constants(self) -> dict[str, float]:
        """By name. With several laws, the name ends in the region."""
        laws = self.law if isinstance(self.law, dict) else {"": self.law} if self.law else {}
        return {
            f"{name}.{region}".rstrip("."): value
            for region, law in laws.items()
            for name, value in law._numbers().items()
        }

    def _units(self, mesh: Mesh) -> dict[str, str]:
        suffixes = ["", *(f".{region}" for region in mesh._shares)]
        units = {name + suffix: BY_REGION[name] for name in self._mapped for suffix in suffixes}
        for name in self._law_constants():
            units[name] = "" if name.startswith(("limit", "poisson", "alpha")) else "Pa"
        return units | {"density": "kg/m³", "damping_time": "s"}

    def _value(self, mesh: Mesh, name: str) -> float:
        symbol, _, region = name.partition(".")
        for known, constant_ in self._law_constants().items():
            if name in (known, known.partition(".")[0]):
                return constant_
        value = getattr(self, symbol)
        if isinstance(value, float) or (isinstance(value, dict) and region in value):
            return value if isinstance(value, float) else value[region]
        weights = shares_of(mesh, (*BOX_REGIONS, region))[region] + 1e-12 if region else None
        return float(np.average(spread(symbol, value, mesh), weights=weights))

    def _replace(self, mesh: Mesh, changes: Mapping[str, Any]) -> "Shell":
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        for name in sorted(changes):  # "thickness" before "thickness.rim": the narrower name wins
            symbol, _, region = name.partition(".")
            if name in self._law_constants():
                law = values["law"]
                changed = (law[region] if region else law)._with(symbol, changes[name])
                values["law"] = {**law, region: changed} if region else changed
                continue
            old, new = values[symbol], changes[name]
            if region and isinstance(old, np.ndarray):
                change = check.number(name, new, "positive") - spread(symbol, old, mesh)
                new = old + shares_of(mesh, (*BOX_REGIONS, region))[region] * change
            elif region:
                everywhere = dict.fromkeys(("top", "walls") if mesh.top.size else ("other",), old)
                new = {**(old if isinstance(old, dict) else everywhere), region: new}
            values[symbol] = _constant(symbol, new) if symbol in BY_REGION else new
        return type(self)(**values)

    def _elements(self, mesh: Mesh, name: str) -> tuple[Points, Floats]:
        return mesh.points[mesh.faces].mean(axis=1), spread(name, getattr(self, name), mesh)


def stretches(mesh: Mesh, x: Points) -> Floats:
    """The principal stretches at each face's middle, the greater first: (F, 2)."""
    return np.sqrt(squared_stretches(_elements(mesh), x.copy())[:, -1].T.clip(0))


class _YeohByFace(Yeoh):
    def __post_init__(self) -> None:
        """Its c10 is an array, which the Shell has checked."""


def _as_law(name: str, law: Any) -> Law:
    if isinstance(law, Law):
        return law
    if not callable(law) or isinstance(law, type):
        raise InputError(
            f"{name} must be a law with its constants, such as laws.Gent(6e4, 30), or a function "
            f"of two stretches, not {law!r:.60}"
        )
    return Formula.of(law)


@lru_cache(maxsize=8)
@one_thread()
def _elements(mesh: Mesh) -> Elements:
    if len(np.unique(mesh.faces)) < len(mesh.points):
        raise InputError("Shell needs a mesh in which every node belongs to a triangle or a quad")
    corners = mesh.points[mesh.faces]
    arms = np.roll(corners, 1, axis=1) - corners, np.roll(corners, -1, axis=1) - corners
    if not (areas := np.linalg.norm(np.cross(*arms), axis=2)).min() > 1e-9 * areas.max():
        raise InputError(f"mesh: face {areas.min(axis=1).argmin()} has a corner with no area")
    return elements_of(mesh.points, mesh.faces)


@lru_cache(maxsize=8)
@one_thread()
def _hinges(mesh: Mesh) -> Hinges:
    return Hinges(mesh, _elements(mesh).corner_areas)
