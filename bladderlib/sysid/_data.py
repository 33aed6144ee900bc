"""All that a fit knows of measurements: the loads that they were under, and their residuals."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from .. import _checks as check
from .._values import Floats, Indices, Mask
from ..dynamics.air import gauge
from ..dynamics.drives import Volume, as_given, by_chamber
from ..dynamics.model import Bladder
from ..dynamics.results import Shape

BLOCKS = 4  # each way
Values = Mapping[str, float]


class Quantity(NamedTuple):
    """Something that a fit may vary. It keeps its sign, unless it has a `scale`.

    With one, it varies evenly up to about that size either side of zero, and by factors beyond.
    """

    start: float
    unit: str
    scale: float = 0.0
    limits: tuple[float, float] | None = None
    fitted: bool = False  # whether or not it is named in `free`
    shown: bool = True


class Load(NamedTuple):
    """What was done to the bladder for one of its shapes."""

    pressure: Any = 0.0  # in Pa, or a dict by chamber. With a time, it is added to the schedule
    added: tuple[str, float] | None = None  # a chamber, and the m³ that a syringe has put in it
    travel: tuple[str, tuple[float, ...]] | None = None  # a fixture, and its shift in m
    time: float | None = None
    follows: bool = False  # it was reached from the load before

    def on(self, model: Bladder) -> tuple[Bladder, Any]:
        """The model and the drive whose rest shape it is."""
        drives = by_chamber(model, self.pressure)
        if self.added:
            chamber, volume = self.added
            gas = model._gas[chamber]
            least = 1e-5 * gas.capacity if gas.flat and not gas.sheet else 0.0  # an empty pouch
            drives[chamber] = Volume(max(gas.enclosed(model.mesh.points.copy())[0] + volume, least))
        if self.travel:
            name, shift = self.travel
            fixture = model.fixtures[name]
            model = model._placed({**model.fixtures, name: fixture._placed(fixture._place + shift)})
        return model, as_given(drives)


class Data:
    """Observations that share one noise, such as all the clouds, or one log.

    Their residuals are rows of one or more components. `values` holds each of `quantities` by name,
    and `shapes` has one for each of `loads`.
    """

    name: str
    members: list[int]  # their places among the observations
    member: Indices  # by row: its place among the members
    draw: Indices  # by row: rows that have the same number share their errors
    block: Indices  # by row, below BLOCKS²: a block is resampled or held out whole
    quantities: dict[str, Quantity]
    suspects: tuple[str, ...] = ()  # quantities that are often told wrongly
    optional: tuple[tuple[str, ...], ...] = ()  # groups that are fitted if the residuals ask
    finest: float  # the least noise to believe, whatever the residuals say
    tolerable: float  # a miss that is never alarming, however small the noise
    advice: str  # on what to check, after a larger miss
    background = False  # some rows may not be of the bladder at all
    strays = True  # a row that is far off is taken for a bad measurement

    def loads(self, values: Values) -> list[Load]:
        raise NotImplementedError

    def guesses(self, model: Bladder) -> dict[str, float]:
        """Rough values for the quantities that have no sensible start."""
        return {}

    def aligned(self, values: Values, shapes: list[Shape]) -> Self:
        """A copy that is laid on the shapes another way round, if there is a better one."""
        return self

    def match(self, values: Values, shapes: list[Shape]) -> Any:
        """Which part of the wall each row belongs to. It is kept while derivatives are taken."""

    def residuals(self, values: Values, shapes: list[Shape], match: Any) -> Floats:
        """Measured less predicted, (rows, components)."""
        raise NotImplementedError

    def neighbours(self, shapes: list[Shape], match: Any) -> Indices:
        """Pairs of rows, (2, any), whose residuals differ by noise alone."""
        raise NotImplementedError

    def comparisons(self, values: Values, shapes: list[Shape]) -> list[Any]:
        """One for each member."""
        raise NotImplementedError

    def written(self, residual: float) -> str:
        """With its unit."""
        raise NotImplementedError

    def misses(self, residuals: Floats) -> Floats:
        """The typical residual of each member, (members, components)."""
        if not self.strays:
            return np.sqrt(np.mean(residuals**2, axis=0, keepdims=True))
        return np.array([spread(residuals[self.member == at]) for at in range(len(self.members))])

    def noise(self, residuals: Floats) -> Floats:
        """By component. One that is far finer than the others would let the mesh's error rule."""
        noise = np.sqrt(np.mean(self.misses(residuals) ** 2, axis=0))
        return noise.clip(max(self.finest, noise.max() / 4))


def spread(residuals: Floats) -> Floats:
    """The standard deviation about zero, from the median so that strays do not count."""
    return 1.4826 * np.median(np.abs(residuals), axis=0)


def is_stray(residuals: Floats) -> Mask:
    """True for those that are over four times their `spread`."""
    return np.abs(residuals) > 4 * spread(residuals)


def brief(number: float, digits: int = 4) -> str:
    return np.format_float_positional(number, digits, fractional=False, trim="-")


def in_words(names: Floats | list[str]) -> str:
    *most, last = map(str, names)
    return f"{', '.join(most)} and {last}" if most else last


def checked_pressure(
    pressure: float | Mapping[str, float] | None,
) -> float | dict[str, float] | None:
    """One gauge pressure, a dict of them by chamber, or None."""
    if isinstance(pressure, Mapping):
        check.count("the number of chambers in pressure", len(pressure), 1)
        return {name: gauge(f"pressure[{name!r}]", one) for name, one in pressure.items()}
    return None if pressure is None else gauge("pressure", pressure)
