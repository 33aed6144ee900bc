"""Commanded pressure over time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Floats, Value
from ..errors import InputError
from .air import gauge


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Schedule(Value):
    """Gauge pressures in Pa at increasing times in s: linear between them, level beyond them."""

    times: Floats
    pressures: Floats

    def __init__(self, times: Any, pressures: Any) -> None:
        times = check.times("times", times)
        pressures = check.shaped("pressures", pressures, (None,))
        if len(times) != len(pressures):
            raise InputError(f"there are {len(times)} times but {len(pressures)} pressures")
        gauge("a pressure", pressures.min())
        self._set(times=times, pressures=pressures)

    def __call__(self, t: Any) -> Any:
        """The pressure at a time, or at each of an array of times."""
        return np.interp(t, self.times, self.pressures)

    def __repr__(self) -> str:
        times, pressures = (
            np.array2string(a, threshold=12, separator=", ", formatter={"all": "{:g}".format})
            for a in (self.times, self.pressures)
        )
        return f"Schedule({times} s, {pressures} Pa)"
