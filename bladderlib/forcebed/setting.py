"""What a bed is told to do."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Floats, Value


@dataclass(frozen=True, eq=False, init=False)
class Setting(Value):
    """Each unit's pose (rows, columns, 3), as a Pose has it, and pressure (rows, columns) in Pa."""

    poses: Floats
    pressures: Floats

    def __init__(self, poses: Any, pressures: Any) -> None:
        pressures = check.shaped("pressures", pressures, (None, None), "positive")
        self._set(poses=check.shaped("poses", poses, (*pressures.shape, 3)), pressures=pressures)

    @property
    def _controls(self) -> Floats:
        """(units, 4)."""
        return np.column_stack([self.poses.reshape(-1, 3), self.pressures.ravel()])

    def _with(self, controls: Floats) -> "Setting":
        table = controls.reshape(*self.pressures.shape, 4)
        return Setting(table[..., :3], table[..., 3])
