"""Interface pressure, as a sensor mat would read it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import _checks as check
from .._values import Floats, Points, Value
from ..dynamics._carrying import ContactSystem
from ..errors import InputError

CELL = 0.05  # m
MMHG = 133.322387415  # Pa
THRESHOLD = 32 * MMHG
# Where each part ends, from 0 at the head's centre of pressure to 1 at the heels'.
PARTS = {"head": 0.08, "upper trunk and arms": 0.33, "pelvis and upper thighs": 0.62, "legs": 0.92}
END = 0.1  # of the loaded length: the head's part of it, and the heels'


@dataclass(frozen=True, eq=False, repr=False)
class PressureMap(Value):
    """Interface pressure, as a sensor mat under the load would read it.

    Each reading is the vertical force on one square of the plan, over its area. So the readings
    times their areas add up to the weight.

    Parameters
    ----------
    x, y
        The squares' centres along the bed and across it, evenly spaced, in m.
    pressure
        The readings in Pa, (len(x), len(y)).

    Examples
    --------
    >>> import numpy as np
    >>> import bladderlib as bl
    >>> x = y = np.array([0, 0.1])
    >>> mat = bl.forcebed.PressureMap(x, y, np.array([[1000, 2000], [0, 5000]]))
    >>> mat.peak, round(mat.force, 3), round(mat.area_above(1500), 3)
    (5000.0, 80.0, 0.02)
    """

    x: Floats
    y: Floats
    pressure: Floats

    def __post_init__(self) -> None:
        x, y = (check.shaped(name, getattr(self, name), (None,)) for name in "xy")
        self._set(x=x, y=y, pressure=check.shaped("pressure", self.pressure, (len(x), len(y))))
        super().__post_init__()

    @property
    def cell(self) -> tuple[float, float]:
        """A square's sides along x and y, in m: the spacing of their centres."""
        sides = [float(np.ptp(a) / (len(a) - 1)) for a in (self.x, self.y) if len(a) > 1] or [CELL]
        return sides[0], sides[-1]

    @property
    def peak(self) -> float:
        """The highest reading, in Pa."""
        return float(self.pressure.max())

    @property
    def force(self) -> float:
        """The sum of pressure times area, in N."""
        return float(self.pressure.sum() * np.prod(self.cell))

    def area_above(self, threshold: float = THRESHOLD) -> float:
        """The area, in m², of the squares that read over a threshold.

        Parameters
        ----------
        threshold
            In Pa. The default is the conventional 32 mmHg (4266 Pa), which is no safe limit.
        """
        threshold = check.number("threshold", threshold, "non-negative")
        return float(np.prod(self.cell) * (self.pressure > threshold).sum())

    @property
    def shares(self) -> pd.Series:
        """The share of the load under each part of someone on their back, head towards −x.

        The parts are stretches of the line from the head's centre of pressure to the heels'.
        """
        if not self.peak > 0:
            raise InputError("the map is empty, so it has no shares")
        loads = self.pressure.sum(axis=1)
        edges = np.append(self.x, self.x[-1] + self.cell[0]) - self.cell[0] / 2
        below = np.append(0, np.cumsum(loads)) / loads.sum()  # the share before each edge
        first, last = np.interp([0.002, 0.998], below, edges)
        reach = END * (last - first)
        ends = self.x < first + reach, self.x > last - reach
        head, heels = (np.average(self.x, weights=loads * end + 1e-300) for end in ends)
        cuts = np.interp(head + (heels - head) * np.array([*PARTS.values()]), edges, below)
        return pd.Series(np.diff([0, *cuts, 1]), [*PARTS, "heels"], name="share")

    def __repr__(self) -> str:
        return (
            f"PressureMap(peak {self.peak / 1e3:.2f} kPa or {self.peak / MMHG:.1f} mmHg, "
            f"{1e4 * self.area_above():.0f} cm² above 32 mmHg)"
        )


def checked_cell(cell: float) -> float:
    if not 0.005 <= (cell := check.number("cell", cell, "positive")) <= 0.5:
        raise InputError(f"cell must be from 0.005 to 0.5 m, not {cell:g}. Is it in metres?")
    return cell


def squares(half_sides: Floats, cell: float = CELL) -> list[Floats]:
    """The centres in x and in y of the squares that cover a plan, with one on the origin."""
    return [cell * np.arange(-count, count + 1) for count in np.ceil(half_sides / cell)]


class Loads(NamedTuple):
    """Downward `forces` (P,) in N at some `places`, each on a little square of a `width` in m."""

    places: Points
    forces: Floats
    width: float

    @classmethod
    def on(cls, system: ContactSystem, units: Iterable[int] | None = None) -> "Loads":
        """Under all units, or some."""
        touches = system.touches if units is None else [system.touches[at] for at in units]
        pressed = [np.zeros((2, 0, 3)), *(touch.pressed for touch in touches if touch.active)]
        places, forces = np.concatenate(pressed, axis=1)
        loaded = forces[:, 2] != 0
        return cls(places[loaded], -forces[loaded, 2], touches[0].skin.spacing if touches else 0.0)

    def pressure(self, grid: Sequence[Floats], shares: Floats | float = 1.0) -> Floats:
        """On each square of a grid, counting those `shares` of the forces."""
        cell = grid[0][1] - grid[0][0]
        rows, columns = (
            ((cell + self.width) / 2 - np.abs(along[:, None] - centres)).clip(
                0, min(cell, self.width)
            )
            for along, centres in zip(self.places.T, grid, strict=False)
        )
        return rows.T * (shares * self.forces) @ columns / ((cell * self.width) ** 2 or 1)

    def map(self, grid: Sequence[Floats]) -> PressureMap:
        """A mat reads no pull, as of friction on a steep wall. The other squares make up for it."""
        pressure = self.pressure(grid)
        pushes = pressure.clip(0)
        return PressureMap(grid[0], grid[1], pushes * max(pressure.sum(), 0) / (pushes.sum() or 1))
