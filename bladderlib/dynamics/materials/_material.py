"""What a model needs of its material."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks as check
from ..._values import Floats, Frozen, Points, Value
from ...errors import InputError
from ...mesh import Mesh
from .._term import Term

Constant = float | Frozen | Floats
ConstantLike = ArrayLike | Mapping[str, float]  # one number, one for each element, or by name


class Material(Value):
    """A frozen dataclass whose fields are its constructor's arguments, so that it can be saved.

    Every subclass is listed in `kinds`, under the name by which a saved run knows it.
    """

    kinds: ClassVar[dict[str, type["Material"]]] = {}
    _stiffness: str  # the names of its main constants
    _damping: str
    _mapped: tuple[str, ...]  # the constants that a fit may let vary smoothly

    def __init_subclass__(cls) -> None:
        Material.kinds[cls.__name__.lower()] = cls

    def _terms(self, mesh: Mesh) -> tuple[Term, ...]:
        raise NotImplementedError

    def _masses(self, mesh: Mesh) -> Floats | None:
        """Of each node in kg, if the material has any."""
        return None

    def _stretching(self, mesh: Mesh) -> Floats:
        """Roughly how stiff the wall is in its plane, in N/m at each node."""
        raise NotImplementedError

    def _units(self, mesh: Mesh) -> dict[str, str]:
        """The unit of each parameter that `replace` and the fit know by name."""
        raise NotImplementedError

    def _value(self, mesh: Mesh, name: str) -> float:
        """A parameter's mean over the elements that it names."""
        raise NotImplementedError

    def _replace(self, mesh: Mesh, changes: Mapping[str, Any]) -> Self:
        raise NotImplementedError

    def _elements(self, mesh: Mesh, name: str) -> tuple[Points, Floats]:
        """The middle of each element, and its value of that constant."""
        raise NotImplementedError

    def __repr__(self) -> str:
        named = zip(fields(self), self._content(), strict=True)  # type: ignore[arg-type]
        shown = [f"{f.name}={brief(x)}" for f, x in named if x is not f.default and x is not None]
        shown = [text for text in shown if not text.endswith("(0, 0)")]
        return f"{type(self).__name__}({', '.join(shown)})"


def constant(
    name: str, value: Any, nouns: tuple[str, str], sign: check.Sign, keys: tuple[str, ...] = ()
) -> Constant:
    """A number, a dict by one of the `nouns`, or one value for each of the other."""
    group, element = nouns
    if isinstance(value, Mapping):
        for key in value:
            check.option(f"{name}'s {group}", key, keys or [str(key)])
        return Frozen({key: check.number(f"{name}.{key}", x, sign) for key, x in value.items()})
    values = check.array(name, value, sign)
    if values.ndim > 1 or not values.size:
        raise InputError(
            f"{name} must be a number, a dict by {group}, or one value for each {element}"
        )
    return values if values.ndim else float(values)


def brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{len(value)} values from {value.min():.4g} to {value.max():.4g}"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {brief(x)}" for key, x in value.items()) + "}"
    if isinstance(value, tuple):
        return f"({', '.join(map(brief, value))})"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
