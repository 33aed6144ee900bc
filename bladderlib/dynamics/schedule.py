"""Commanded pressure over time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Floats, Value
from ..errors import InputError
from .air import gauge


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Schedule(Value):
    """A gauge pressure that changes with time: linear between given points, and level beyond them.

    Call it with a time in s, or an array of times, to get the pressure in Pa.

    Parameters
    ----------
    times
        Increasing times in s.
    pressures
        The gauge pressure at each of them, in Pa.

    Examples
    --------
    >>> import bladderlib as bl
    >>> ramp = bl.Schedule([0, 2], [0, 500])
    >>> ramp([1, 2, 10]).tolist()
    [250.0, 500.0, 500.0]
    """

    times: Floats
    pressures: Floats

    def __init__(self, times: ArrayLike, pressures: ArrayLike) -> None:
        times = check.times("times", times)
        pressures = check.shaped("pressures", pressures, (None,))
        if len(times) != len(pressures):
            raise InputError(f"there are {len(times)} times but {len(pressures)} pressures")
        gauge("a pressure", pressures.min())
        self._set(times=times, pressures=pressures)

    def __call__(self, t: ArrayLike) -> Any:
        """The gauge pressure in Pa at a time `t` in s, or at each of an array of times."""
        return np.interp(np.asarray(t), self.times, self.pressures)

    def __repr__(self) -> str:
        times, pressures = (
            np.array2string(a, threshold=12, separator=", ", formatter={"all": "{:g}".format})
            for a in (self.times, self.pressures)
        )
        return f"Schedule({times} s, {pressures} Pa)"
