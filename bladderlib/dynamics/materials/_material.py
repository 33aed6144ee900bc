"""What a model needs of its material, and the regions that a material may vary by."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ... import _checks as check
from ..._values import Floats, Points, Value
from ...errors import InputError
from ...mesh import Mesh
from .._term import Term

REGIONS = ("top", "walls", "rim")


class Material(Value):
    """A frozen dataclass whose fields are its constructor's arguments, so that it can be saved."""

    _stiffness: str  # the names of its main constants
    _damping: str
    _mapped: tuple[str, ...]  # the constants that a fit may let vary smoothly

    def _terms(self, mesh: Mesh) -> tuple[Term, ...]:
        raise NotImplementedError

    def _masses(self, mesh: Mesh) -> Floats | None:
        """Of each node in kg, if the material has any."""
        return None

    def _units(self) -> dict[str, str]:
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


class Frozen(dict[str, float]):
    """A value for each family or region. It refuses changes, as models share their material."""

    def _refuse(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("a material cannot be changed; use model.replace")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return Frozen, (dict(self),)


Constant = float | Frozen | Floats


def constant(
    name: str, value: Any, keys: tuple[str, ...], nouns: tuple[str, str], sign: check.Sign
) -> Constant:
    """A number, a dict by one of the `nouns`, or one value for each of the other."""
    group, element = nouns
    if isinstance(value, Mapping):
        return Frozen(
            (check.option(f"{name}'s {group}", key, keys), check.number(f"{name}.{key}", x, sign))
            for key, x in value.items()
        )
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


def rim_of(mesh: Mesh) -> Any:
    """The nodes along the top's four edges, as four rows."""
    if not mesh.top.size:
        raise InputError("regions need a mesh with a top face")
    return [np.rot90(mesh.top, side)[0] for side in range(4)]
