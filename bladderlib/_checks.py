"""Argument checks. Each returns the clean value, or raises an InputError that names it."""

import reprlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Literal, TypeVar

import numpy as np

from ._values import Floats
from .errors import InputError

MIN_RTOL = 1e-13
T = TypeVar("T")
Sign = Literal["any", "positive", "non-negative"]


def array(name: str, value: Any, sign: Sign = "any", holes: bool = False) -> Floats:
    """A new float array of finite numbers. With `holes`, NaN passes too."""
    try:
        given = np.asarray(value)
    except (TypeError, ValueError):
        given = np.asarray(None)
    if given.dtype.kind not in "iuf":
        raise InputError(f"{name} must be numeric, not {reprlib.repr(value)}")
    result = np.array(given, dtype=np.float64, order="C")
    bad = np.isinf(result) if holes else ~np.isfinite(result)
    if bad.any():
        raise InputError(f"{name} must be finite, but holds {result[bad][0]}")
    if sign == "positive" and (result <= 0).any():
        raise InputError(f"{name} must be positive, not {result.min():g}")
    if sign == "non-negative" and (result < 0).any():
        raise InputError(f"{name} must not be negative, but is {result.min():g}")
    return result


def number(name: str, value: Any, sign: Sign = "any") -> float:
    result = array(name, value, sign)
    if result.ndim:
        raise InputError(f"{name} must be one number, not {reprlib.repr(value)}")
    return float(result)


def shaped(
    name: str, value: Any, shape: tuple[int | None, ...], sign: Sign = "any", holes: bool = False
) -> Floats:
    """An array of a given shape, in which None stands for any length."""
    result = array(name, value, sign, holes)
    if result.ndim != len(shape) or any(
        want not in (None, got) for want, got in zip(shape, result.shape, strict=True)
    ):
        wanted = str(shape).replace("None", "any")
        raise InputError(f"{name} must have shape {wanted}, not {result.shape}")
    return result


def times(name: str, value: Any) -> Floats:
    result = shaped(name, value, (None,))
    if not len(result):
        raise InputError(f"{name} must hold at least one time")
    for at in np.flatnonzero(np.diff(result) <= 0)[:1]:
        raise InputError(f"{name} must increase, but {result[at + 1]:g} follows {result[at]:g}")
    return result


def tolerances(rtol: Any, atol: Any) -> tuple[float, float]:
    rtol, atol = number("rtol", rtol, "positive"), number("atol", atol, "positive")
    if not MIN_RTOL <= rtol < 1:
        raise InputError(f"rtol must be below 1, and at least {MIN_RTOL:g}, not {rtol:g}")
    return rtol, atol


def count(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {reprlib.repr(value)}")
    if int(value) < least:
        raise InputError(f"{name} must be at least {least}, not {value}")
    return int(value)


def option(name: str, value: Any, options: Collection[T]) -> T:
    for known in options:
        if np.isscalar(value) and value == known:
            return known
    raise InputError(
        f"{name} must be one of {', '.join(map(repr, options))}, not {reprlib.repr(value)}"
    )


def instance(name: str, value: Any, *kinds: type) -> None:
    if not isinstance(value, kinds):
        names = (kind.__name__ for kind in kinds)
        wanted = " or ".join(f"{'an' if n[0] in 'AEIO' else 'a'} {n}" for n in names)
        raise InputError(f"{name} must be {wanted}, not {type(value).__name__}")


def called(name: str, function: Callable[..., Any], t: float, *others: Any) -> Any:
    """What a user's function gives at a time."""
    try:
        return function(t, *others)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name}({t:g}) raised {error!r}") from error


@contextmanager
def located(place: object, line: int | None = None) -> Iterator[None]:
    """Begins any InputError with where it arose, such as a file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}{'' if line is None else f', line {line}'}: {error}") from None
