"""What a wall needs of its law, and two laws that are made from others."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks as check
from ..._values import Floats, Value

GATHERING, SHALLOW = 0.05, 0.8  # see TensionField
Square = float | Floats  # of a principal stretch, at one place or at many


class Law(Value):
    """The energy W of an isotropic sheet, in J for each m³ of it undeformed.

    The methods take a = λ₁² and b = λ₂², the squares of the principal stretches. A frozen dataclass
    that derives from this is listed in `kinds`, and can be saved.
    """

    kinds: ClassVar[dict[str, type["Law"]]] = {}

    def __init_subclass__(cls) -> None:
        Law.kinds[cls.__name__] = cls

    def energy(self, a: Square, b: Square) -> Any:
        """The strain energy W, in J for each m³ of undeformed wall.

        Parameters
        ----------
        a, b
            The squared principal stretches, λ₁² and λ₂²: numbers, or arrays of one shape.
        """
        raise NotImplementedError

    def stress(self, a: Square, b: Square) -> Any:
        """The first derivatives of the strain energy W.

        The force over undeformed area along the first stretch is 2·λ₁·∂W/∂a.

        Parameters
        ----------
        a, b
            The squared principal stretches, λ₁² and λ₂²: numbers, or arrays of one shape.

        Returns
        -------
        tuple or numpy.ndarray
            The pair ∂W/∂a and ∂W/∂b, in Pa.
        """
        raise NotImplementedError

    def tangent(self, a: Square, b: Square) -> Any:
        """The second derivatives of the strain energy W, which give the wall's stiffness.

        Parameters
        ----------
        a, b
            The squared principal stretches, λ₁² and λ₂²: numbers, or arrays of one shape.

        Returns
        -------
        tuple or numpy.ndarray
            The three values ∂²W/∂a², ∂²W/∂a∂b and ∂²W/∂b², in Pa.
        """
        raise NotImplementedError

    def thinning(self, a: Square, b: Square) -> Any:
        """The stretch through the thickness, λ₃. For rubber it is 1/(λ₁·λ₂).

        Parameters
        ----------
        a, b
            The squared principal stretches, λ₁² and λ₂²: numbers, or arrays of one shape.
        """
        return (a * b) ** -0.5

    def natural_width(self, a: Square) -> Any:
        """The squared stretch λ₂² across a strip that is pulled lengthwise, with its sides free.

        At that width there is no stress across the strip. For rubber, λ₂² = 1/λ₁.

        Parameters
        ----------
        a
            The squared stretch along the strip, λ₁²: a number or an array.
        """
        return a**-0.5

    def uniaxial(self, stretch: ArrayLike) -> Floats:
        """The stress in a tensile test, of a strip that is pulled with its sides free.

        Parameters
        ----------
        stretch
            The strip's length over its undeformed length: a number or an array.

        Returns
        -------
        numpy.ndarray
            The engineering stress at each stretch: force over undeformed area, in Pa.
        """
        stretch = check.array("stretch", stretch, "positive")
        return 2 * stretch * self.stress(stretch**2, self.natural_width(stretch**2))[0]

    def small_strain(self, shape: tuple[int, ...] = ()) -> tuple[Any, Any]:
        """The elastic constants at small strain, which set a wall's bending and damping.

        Parameters
        ----------
        shape
            The shape of the arrays to return. The default gives plain numbers.

        Returns
        -------
        shear_modulus : float or numpy.ndarray
            In Pa.
        poisson : float or numpy.ndarray
            Poisson's ratio, which is 0.5 for rubber.
        """
        along, mixed, _ = self.tangent(np.ones(shape), np.ones(shape))
        return 2 * (along - mixed), mixed / along

    def _constants(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    def _numbers(self) -> dict[str, float]:
        """Its constants one by one: the terms of a list such as `mu` are "mu1", "mu2" and so on."""
        numbers = {}
        for name, value in self._constants().items():
            if isinstance(value, float):
                numbers[name] = value
            elif name != "steps":  # of a formula
                numbers |= {f"{name}{term}": one for term, one in enumerate(value, 1)}
        return numbers

    def _with(self, name: str, value: Any) -> "Law":
        """A copy with one of those changed."""
        if name not in (constants := self._constants()):
            terms = list(constants[field := name.rstrip("0123456789")])
            terms[int(name.removeprefix(field)) - 1] = value
            name, value = field, terms
        return replace(self, **{name: value})  # type: ignore[type-var]


class Patchwork(Law):
    """Several laws, each with its share of every face. The arrays' last axis is by face."""

    def __init__(self, parts: Sequence[tuple[Law, Floats]]) -> None:
        self.parts = [(law, np.flatnonzero(share), share[share != 0]) for law, share in parts]

    def _mixed(self, method: str, count: tuple[int, ...], *squares: Any) -> Floats:
        total = np.zeros((*count, *squares[0].shape))
        for law, faces, share in self.parts:
            values = getattr(law, method)(*(square[..., faces] for square in squares))
            total[..., faces] += share * np.array(values)
        return total

    def energy(self, a: Square, b: Square) -> Floats:
        return self._mixed("energy", (), a, b)

    def stress(self, a: Square, b: Square) -> Floats:
        return self._mixed("stress", (2,), a, b)

    def tangent(self, a: Square, b: Square) -> Floats:
        return self._mixed("tangent", (3,), a, b)

    def thinning(self, a: Square, b: Square) -> Floats:
        return self._mixed("thinning", (), a, b)

    def natural_width(self, a: Square) -> Floats:
        return self._mixed("natural_width", (), a)


class TensionField(Law):
    """A sheet that wrinkles where it would be compressed: Pipkin's relaxed energy, for a ≥ b.

    Wrinkles take up the slack, so the material between them is never narrower than its natural
    width, nor shorter than it was made. Nothing would then say how the wrinkles are spread, and a
    mesh would gather them into a few folds. So deep wrinkles also shorten the sheet a little: a
    grows by GATHERING·d², where d = ln(b·√a / SHALLOW) if that is negative.
    """

    def __init__(self, law: Law) -> None:
        self.law = law

    def taut(self, a: Square, b: Square) -> tuple[Floats, Floats]:
        """The material's own a and b."""
        a = np.maximum(a + GATHERING * _depth(a, b) ** 2, 1.0)
        return a, np.maximum(b, self.law.natural_width(a))

    def energy(self, a: Square, b: Square) -> Floats:
        return self.law.energy(*self.taut(a, b))

    def stress(self, a: Square, b: Square) -> Any:
        along, across = self.law.stress(*self.taut(a, b))
        gathering = GATHERING * _depth(a, b) * along
        return along + gathering / a, across + 2 * gathering / b

    def tangent(self, a: Square, b: Square) -> Any:
        own, depth = self.taut(a, b), _depth(a, b)
        along, mixed, across = self.law.tangent(*own)
        pulled, smooth = own[0] < a + GATHERING * depth**2 + 1e-13, own[1] < b + 1e-13
        along = pulled * (along - ~smooth * mixed**2 / across)
        by_a, by_b = 1 + GATHERING * depth / a, 2 * GATHERING * depth / b
        bend = GATHERING * (depth < 0) * self.law.stress(*own)[0]
        return (
            along * by_a**2 + bend * (0.5 - depth) / a**2,
            along * by_a * by_b + bend / (a * b) + smooth * mixed,
            along * by_b**2 + 2 * bend * (1 - depth) / b**2 + smooth * across,
        )


def _depth(a: Square, b: Square) -> Floats:
    return np.minimum(np.log(b * np.sqrt(a) / SHALLOW), 0.0)
