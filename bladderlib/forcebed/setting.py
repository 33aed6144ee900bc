"""What a bed is told to do."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Floats, Value


@dataclass(frozen=True, eq=False, init=False)
class Setting(Value):
    """What a bed is told to do: a pose and a pressure for each unit.

    Parameters
    ----------
    poses
        Each plate's height in m, and its roll and pitch in rad, as in a `Pose`: (rows, columns, 3).
    pressures
        Each bladder's gauge pressure in Pa, above 0: (rows, columns).

    Examples
    --------
    Soften the fourth row of a level bed:

    >>> import bladderlib as bl
    >>> level = bl.forcebed.Bed().level(3000)
    >>> pressures = level.pressures.copy()
    >>> pressures[3] = 2000
    >>> bl.forcebed.Setting(level.poses, pressures).pressures[2:5, 0].tolist()
    [3000.0, 2000.0, 3000.0]
    """

    poses: Floats
    pressures: Floats

    def __init__(self, poses: ArrayLike, pressures: ArrayLike) -> None:
        pressures = check.shaped("pressures", pressures, (None, None), "positive")
        self._set(poses=check.shaped("poses", poses, (*pressures.shape, 3)), pressures=pressures)

    @property
    def _controls(self) -> Floats:
        """(units, 4)."""
        return np.column_stack([self.poses.reshape(-1, 3), self.pressures.ravel()])

    def _with(self, controls: Floats) -> "Setting":
        table = controls.reshape(*self.pressures.shape, 4)
        return Setting(table[..., :3], table[..., 3])
