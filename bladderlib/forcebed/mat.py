"""Interface pressure, as a sensor mat would read it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from .. import _checks as check
from .._values import Floats, Value
from ..dynamics._carrying import ContactSystem

CELL = 0.05  # m
MMHG = 133.322387415  # Pa
THRESHOLD = 32 * MMHG


@dataclass(frozen=True, eq=False, repr=False)
class PressureMap(Value):
    """The normal force on each 50 mm square of the plan, over its area.

    `pressure` is (len(x), len(y)) in Pa, and `x` and `y` are the squares' centres in m.
    """

    x: Floats
    y: Floats
    pressure: Floats

    @property
    def peak(self) -> float:
        return float(self.pressure.max())

    def area_above(self, threshold: float = THRESHOLD) -> float:
        """In m². The default is the conventional 32 mmHg, which is no safe limit."""
        threshold = check.number("threshold", threshold, "non-negative")
        return CELL**2 * int((self.pressure > threshold).sum())

    def __repr__(self) -> str:
        return (
            f"PressureMap(peak {self.peak / 1e3:.2f} kPa or {self.peak / MMHG:.1f} mmHg, "
            f"{1e4 * self.area_above():.0f} cm² above 32 mmHg)"
        )


def squares(half_sides: Floats) -> list[Floats]:
    """The centres in x and in y of the squares that cover a plan, with one on the origin."""
    return [CELL * np.arange(-count, count + 1) for count in np.ceil(half_sides / CELL)]


def read(
    system: ContactSystem, grid: Sequence[Floats], units: Iterable[int] | None = None
) -> PressureMap:
    """Under all units, or some. A sample is a small square, so that a reading never jumps."""
    force = np.zeros((len(grid[0]), len(grid[1])))
    for at in range(len(system.touches)) if units is None else units:
        if (touch := system.touches[at]).active:
            loaded, width = np.flatnonzero(touch.loads), touch.skin.spacing
            places = system.walls[at].frame.to_world(touch.samples.values[:3, loaded].T)
            rows, columns = (
                (((CELL + width) / 2 - np.abs(along[:, None] - centres)) / width).clip(0, 1)
                for along, centres in zip(places.T, grid, strict=False)
            )
            force += rows.T * touch.loads[loaded] @ columns
    return PressureMap(grid[0], grid[1], force / CELL**2)
