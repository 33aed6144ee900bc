"""A reader's own law, from a function of the two stretches."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import _checks as check
from ...errors import InputError
from ._law import Law

_NAMES = "add subtract multiply divide power negative positive square sqrt exp expm1 log log1p"
_NAMES += " sin cos tan arctan sinh cosh tanh arcsinh arctanh maximum minimum"
OPERATIONS: dict[str, np.ufunc] = {name: getattr(np, name) for name in _NAMES.split()}
MAX_STEPS = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Formula(Law):
    """W as the arithmetic that a function did. A saved run can hold that, with no code in it.

    Each step is a number, or the name of one of OPERATIONS and the places of its arguments. The
    places count λ₁, λ₂ and then the steps. The last step is W.
    """

    steps: tuple[Any, ...]

    def __post_init__(self) -> None:
        if len(self.steps) > MAX_STEPS:
            raise InputError(f"law: its formula may have up to {MAX_STEPS:,} operations")
        self._set(steps=tuple(map(_checked, self.steps)))
        with np.errstate(all="ignore"):
            modulus, at_rest = self.small_strain()[0], self.stress(1.0, 1.0)[0]
            swapped = self.energy(1.01, 1.02) - self.energy(1.02, 1.01)
        if not np.isfinite(modulus + at_rest + swapped):
            raise InputError("law: its energy is not finite near stretches of 1")
        if abs(swapped) > 1e-9 * abs(modulus):
            raise InputError(
                "law: its energy must stay the same when the two stretches are swapped"
            )
        if not abs(at_rest) < 1e-9 * modulus:
            raise InputError(
                "law: its energy must be least at stretches of 1. For rubber, include the stretch "
                "through the thickness, 1 / (λ₁·λ₂)"
            )

    @classmethod
    def of(cls, function: Callable[[Any, Any], Any]) -> "Formula":
        steps: list[Any] = []
        try:
            one, other = _Value(steps, 0), _Value(steps, 1)
            np.add(function(one, other), 0 * one)  # the last step, whatever the function did last
        except Exception as error:
            raise InputError(
                "law must be a function of two stretches that returns the energy in J/m³, by "
                "arithmetic and NumPy's functions such as np.log, with no `if` and no `math`. "
                f"This one raised {error!r}"
            ) from error
        return cls(tuple(steps))

    def _at(self, a: Any, b: Any) -> Any:
        values = [np.sqrt(a), np.sqrt(b)]
        for step in self.steps:
            if isinstance(step, tuple):
                step = OPERATIONS[step[0]](*(values[place] for place in step[1:]))
            values.append(step)
        return values[-1]

    def energy(self, a: Any, b: Any) -> Any:
        return self._at(a, b) - self._at(1.0, 1.0)

    def stress(self, a: Any, b: Any) -> Any:
        """By a step along the imaginary axis, which loses no digits."""
        by_a, by_b = self._at(np.array([a + 1e-30j, a]), np.array([b, b + 1e-30j])).imag / 1e-30
        return np.where(np.isfinite(self._at(a, b)), [by_a, by_b], np.nan)

    def tangent(self, a: Any, b: Any) -> Any:
        here = self.stress(a, b)
        along, mixed = (self.stress(a * (1 + 1e-8), b) - here) / (1e-8 * a)
        return along, mixed, (self.stress(a, b * (1 + 1e-8)) - here)[1] / (1e-8 * b)

    def natural_width(self, a: Any) -> Any:
        """By Newton's method, from that of an incompressible sheet."""
        b = a**-0.5
        for _ in range(20):
            b = b - (step := self.stress(a, b)[1] / self.tangent(a, b)[2])
            if not (np.abs(step) > 1e-9).any():
                break
        return b

    def __repr__(self) -> str:
        return f"a formula with a shear modulus of {self.small_strain()[0]:.4g} Pa"


def _checked(step: Any) -> Any:
    if not isinstance(step, list | tuple):
        return check.number("each constant of the law", step)
    name = check.option("each operation of the law", step[0], OPERATIONS)
    return name, *(int(step[1 + i]) for i in range(OPERATIONS[name].nin))


class _Value(np.lib.mixins.NDArrayOperatorsMixin):
    """Stands in for a stretch, and notes what is done with it."""

    def __init__(self, steps: list[Any], place: int) -> None:
        self.steps, self.place = steps, place

    def __array_ufunc__(self, operation: np.ufunc, method: str, *inputs: Any, **_: Any) -> "_Value":
        if operation.__name__ not in OPERATIONS or method != "__call__":
            raise TypeError(f"{operation.__name__} is not among {', '.join(OPERATIONS)}")
        places = [(x if isinstance(x, _Value) else self._noted(float(x))).place for x in inputs]
        return self._noted((operation.__name__, *places))

    def _noted(self, step: Any) -> "_Value":
        self.steps.append(step)
        return _Value(self.steps, len(self.steps) + 1)
