"""How the energy of rubber, or of a film, depends on its stretch.

W is in J for each m³ of undeformed wall. Rubber is incompressible, so a sheet that is stretched by
λ₁ and λ₂ thins by λ₃ = 1/(λ₁λ₂). J stands for I₁ − 3 = λ₁² + λ₂² + λ₃² − 3.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import _checks as check
from ...errors import InputError
from ._law import Law, Square


class _Checked(Law):
    """Each constant is a number, and the law must resist a small strain."""

    def __post_init__(self) -> None:
        for name, value in self._constants().items():
            sign: check.Sign = "positive" if name in ("shear_modulus", "limit", "young") else "any"
            self._set(**{name: check.number(name, value, sign)})
        self._check_modulus()

    def _check_modulus(self) -> None:
        with np.errstate(invalid="ignore"):
            if not (modulus := self.small_strain()[0]) > 0:
                raise InputError(
                    f"{self} has a shear modulus of {modulus:g} Pa: it must be positive"
                )


class _OfFirstInvariant(_Checked):
    def _slopes(self, j: Any) -> tuple[Any, Any]:
        """W's first and second derivatives by J."""
        raise NotImplementedError

    def stress(self, a: Square, b: Square) -> Any:
        c = 1 / (a * b)
        slope = self._slopes(a + b + c - 3)[0]
        return slope * (1 - c / a), slope * (1 - c / b)

    def tangent(self, a: Square, b: Square) -> Any:
        c = 1 / (a * b)
        (slope, bend), by_a, by_b = self._slopes(a + b + c - 3), 1 - c / a, 1 - c / b
        return (
            bend * by_a**2 + 2 * slope * c / a**2,
            bend * by_a * by_b + slope * c**2,
            bend * by_b**2 + 2 * slope * c / b**2,
        )


def _j(a: Any, b: Any) -> Any:
    return a + b + 1 / (a * b) - 3


@dataclass(frozen=True, eq=False)
class NeoHooke(_OfFirstInvariant):
    """The simplest rubber, W = μ/2·J. It never stiffens, so trust it up to a stretch of about 2.

    W is the strain energy in J/m³, and J = λ₁² + λ₂² + λ₃² − 3. The λ are the principal stretches,
    with λ₃ = 1/(λ₁·λ₂) through the thickness.

    Parameters
    ----------
    shear_modulus
        μ in Pa. Young's modulus is 3μ.

    Examples
    --------
    In a tensile test the stress is μ·(λ − 1/λ²):

    >>> import bladderlib as bl
    >>> bl.laws.NeoHooke(6e4).uniaxial([1, 2]).round().tolist()  # Pa
    [0.0, 105000.0]
    """

    shear_modulus: float

    def energy(self, a: Square, b: Square) -> Any:
        return self.shear_modulus / 2 * _j(a, b)

    def _slopes(self, j: Any) -> tuple[Any, Any]:
        return self.shear_modulus / 2, 0.0


@dataclass(frozen=True, eq=False)
class Yeoh(_OfFirstInvariant):
    """Rubber with W = c10·J + c20·J² + c30·J³.

    W is the strain energy in J/m³, and J = λ₁² + λ₂² + λ₃² − 3. The λ are the principal stretches,
    with λ₃ = 1/(λ₁·λ₂) through the thickness.

    Parameters
    ----------
    c10, c20, c30
        In Pa. The shear modulus is 2·c10, and the other two shape the curve at large stretches.
    """

    c10: float
    c20: float = 0.0
    c30: float = 0.0

    def energy(self, a: Square, b: Square) -> Any:
        j = _j(a, b)
        return j * (self.c10 + j * (self.c20 + j * self.c30))

    def _slopes(self, j: Any) -> tuple[Any, Any]:
        return self.c10 + j * (2 * self.c20 + 3 * self.c30 * j), 2 * self.c20 + 6 * self.c30 * j


@dataclass(frozen=True, eq=False)
class Gent(_OfFirstInvariant):
    """Rubber that stiffens as its molecules pull straight: W = −μ·Jₘ/2·ln(1 − J/Jₘ).

    W is the strain energy in J/m³, and J = λ₁² + λ₂² + λ₃² − 3. The λ are the principal stretches,
    with λ₃ = 1/(λ₁·λ₂) through the thickness.

    Parameters
    ----------
    shear_modulus
        μ in Pa.
    limit
        Jₘ, which J cannot reach. A strip can be stretched about √(Jₘ + 3) times.

    Examples
    --------
    >>> import bladderlib as bl
    >>> bl.laws.Gent(6e4, limit=30).uniaxial([2, 5]).round().tolist()  # Pa
    [112500.0, 1174737.0]
    """

    shear_modulus: float
    limit: float

    def energy(self, a: Square, b: Square) -> Any:
        return -self.shear_modulus * self.limit / 2 * np.log(self._room(_j(a, b)))

    def _slopes(self, j: Any) -> tuple[Any, Any]:
        slope = self.shear_modulus / 2 / (room := self._room(j))
        return slope, slope / (room * self.limit)

    def _room(self, j: Any) -> Any:
        """NaN past the limit, which the solvers answer with a shorter step."""
        return np.where(j < self.limit, 1 - j / self.limit, np.nan)


@dataclass(frozen=True, eq=False)
class MooneyRivlin(_Checked):
    """Rubber with W = c10·J + c01·(I₂ − 3), where I₂ = λ₁⁻² + λ₂⁻² + λ₃⁻².

    W is the strain energy in J/m³, and J = λ₁² + λ₂² + λ₃² − 3. The λ are the principal stretches,
    with λ₃ = 1/(λ₁·λ₂) through the thickness.

    Parameters
    ----------
    c10, c01
        In Pa. The shear modulus is 2·(c10 + c01). c01 stiffens a sheet that is pulled both ways.
    """

    c10: float
    c01: float

    def energy(self, a: Square, b: Square) -> Any:
        return self.c10 * _j(a, b) + self.c01 * _j(1 / a, 1 / b)

    def stress(self, a: Square, b: Square) -> Any:
        c = 1 / (a * b)
        return (self.c10 + self.c01 * b) * (1 - c / a), (self.c10 + self.c01 * a) * (1 - c / b)

    def tangent(self, a: Square, b: Square) -> Any:
        c, with_a, with_b = 1 / (a * b), self.c10 + self.c01 * a, self.c10 + self.c01 * b
        return 2 * with_b * c / a**2, self.c10 * c**2 + self.c01, 2 * with_a * c / b**2


@dataclass(frozen=True, eq=False)
class Ogden(_Checked):
    """Rubber with W = Σ μᵢ/αᵢ·(λ₁^αᵢ + λ₂^αᵢ + λ₃^αᵢ − 3). The shear modulus is Σ μᵢ·αᵢ/2.

    W is the strain energy in J/m³. The λ are the principal stretches, with λ₃ = 1/(λ₁·λ₂) through
    the thickness.

    Parameters
    ----------
    mu
        μᵢ in Pa, one for each term. This is Ogden's own form: multiply Abaqus's μᵢ by 2/αᵢ.
    alpha
        The powers αᵢ, none of them 0.
    """

    mu: tuple[float, ...]
    alpha: tuple[float, ...]

    def __post_init__(self) -> None:
        mu, alpha = (check.array(name, x).ravel() for name, x in self._constants().items())
        if len(mu) != len(alpha) or not len(mu) or not alpha.all():
            raise InputError("mu and alpha need one value for each term, and no alpha may be 0")
        self._set(mu=tuple(mu.tolist()), alpha=tuple(alpha.tolist()))
        self._check_modulus()

    def _powers(self, a: Any, b: Any) -> list[tuple[float, float, Any, Any, Any]]:
        """For each term: μ/2, α/2, λ₁^α, λ₂^α and λ₃^α."""
        halves = np.divide([self.mu, self.alpha], 2).T
        return [(m, n, (x := a**n), (y := b**n), 1 / (x * y)) for m, n in halves]

    def energy(self, a: Square, b: Square) -> Any:
        return sum(m / n * (x + y + z - 3) for m, n, x, y, z in self._powers(a, b))

    def stress(self, a: Square, b: Square) -> Any:
        each = [(m * (x - z) / a, m * (y - z) / b) for m, _, x, y, z in self._powers(a, b)]
        return np.sum(each, axis=0)

    def tangent(self, a: Square, b: Square) -> Any:
        each = [
            (m * ((n - 1) * x + (n + 1) * z), m * n * z, m * ((n - 1) * y + (n + 1) * z))
            for m, n, x, y, z in self._powers(a, b)
        ]
        return np.sum(each, axis=0) / [a * a, a * b, b * b]


@dataclass(frozen=True, eq=False)
class Film(_Checked):
    """A film that bends freely but stretches little, such as TPU, Mylar or coated cloth.

    It is Hooke's law in plane stress, on the Green strains e = (λ² − 1)/2 (St Venant–Kirchhoff):
    W = E/(1 − ν²)·(e₁² + 2ν·e₁·e₂ + e₂²)/2. W is the strain energy in J/m³, and λ a principal
    stretch. Trust it up to strains of about 10 %.

    Parameters
    ----------
    young
        Young's modulus E in Pa.
    poisson
        Poisson's ratio ν, from 0 to 0.5.
    """

    young: float
    poisson: float

    def _check_modulus(self) -> None:
        if not 0 <= self.poisson <= 0.5:
            raise InputError(f"poisson must lie between 0 and 0.5, not {self.poisson:g}")

    def energy(self, a: Square, b: Square) -> Any:
        by_a, by_b = self.stress(a, b)
        return (by_a * (a - 1) + by_b * (b - 1)) / 2

    def stress(self, a: Square, b: Square) -> Any:
        along, mixed, _ = self.tangent(1.0, 1.0)
        return along * (a - 1) + mixed * (b - 1), mixed * (a - 1) + along * (b - 1)

    def tangent(self, a: Square, b: Square) -> Any:
        along = np.full(np.shape(a), self.young / (1 - self.poisson**2) / 4)
        return along, self.poisson * along, along

    def thinning(self, a: Square, b: Square) -> Any:
        return np.sqrt(np.maximum(1 - self.poisson / (1 - self.poisson) * (a + b - 2), 1e-12))

    def natural_width(self, a: Square) -> Any:
        return 1 - self.poisson * (a - 1)
