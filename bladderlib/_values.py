"""Array types, and the base of everything immutable that holds arrays."""

from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Points = Floats  # (..., 3), in metres
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]


class Value:
    """For a frozen dataclass declared with eq=False: compares by content, and locks its arrays."""

    def __post_init__(self) -> None:
        """Views are locked, so that the caller's own arrays are not."""
        self._set(**{name: a.view() for name, a in vars(self).items() if isinstance(a, np.ndarray)})

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
            object.__setattr__(self, name, value)

    def _content(self) -> list[Any]:
        return [getattr(self, field.name) for field in fields(self)]  # type: ignore[arg-type]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Value) or type(other) is not type(self):
            return NotImplemented
        return self is other or all(map(_same, self._content(), other._content()))

    def __hash__(self) -> int:
        return hash(tuple(a.shape for a in self._content() if isinstance(a, np.ndarray)))


class Frozen(dict[str, Any]):
    """A value for each family or region. It refuses changes, as many models may share it."""

    def _refuse(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("a mesh or material cannot be changed; use mesh.mark or model.replace")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return Frozen, (dict(self),)


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.array_equal(a, b, equal_nan=a.dtype.kind == b.dtype.kind == "f")
    return type(a) is type(b) and bool(a == b)
