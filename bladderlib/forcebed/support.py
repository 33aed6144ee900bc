"""What a bed is told to do, and how it then carries its patient."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import _checks as check
from .._values import Floats, Points, Value
from ._skin import clearance
from .mat import PressureMap
from .platform import Pose
from .solid import Solid

if TYPE_CHECKING:
    from .bed import Bed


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


@dataclass(frozen=True, eq=False, repr=False)
class Support(Value):
    """A patient at rest on a bed.

    patient  where the body has come to lie
    shapes   (rows, columns, N, 3) each bladder's nodes, in its plate's frame
    forces   (rows, columns, 3) what each unit exerts on the patient, in N
    moments  (rows, columns, 3) the same about the patient's centre of mass, in N·m
    mat      the interface pressure
    """

    bed: "Bed"
    setting: Setting
    patient: Solid
    shapes: Points
    forces: Points
    moments: Points
    mat: PressureMap

    def __post_init__(self) -> None:
        self._set(**vars(self))

    @property
    def table(self) -> pd.DataFrame:
        """By row and column, in SI units: each unit's setting, and the weight that it carries."""
        units = pd.MultiIndex.from_product(
            [*map(range, self.forces.shape[:2])], names=["row", "column"]
        )
        table = pd.DataFrame(self.setting._controls, units, [*Pose._fields, "pressure"])
        return table.assign(load=self.forces[..., 2].ravel())

    @property
    def clearance(self) -> float:
        """The least height of any bladder's top above its plate, in m."""
        return min(clearance(self.bed.unit.model.mesh, x) for row in self.shapes for x in row)

    @property
    def imbalance(self) -> tuple[float, float]:
        """The net force over the weight, and the net moment over the weight times 0.1 m."""
        weight = self.patient.mass * self.bed.unit.model.gravity
        force = self.forces.sum(axis=(0, 1)) - [0, 0, weight]
        moment = self.moments.sum(axis=(0, 1)) / 0.1
        return float(np.linalg.norm(force) / weight), float(np.linalg.norm(moment) / weight)

    def __repr__(self) -> str:
        used, pressures = self.forces[..., 2] > 0, self.setting.pressures
        span = "{:.0f} to {:.0f}" if np.ptp(pressures[used]) else "{:.0f}"
        return (
            f"Support({self.patient.mass:.3g} kg on {used.sum()} units at "
            f"{span.format(pressures[used].min(), pressures[used].max())} Pa, "
            f"{1e3 * self.clearance:.0f} mm clear of the plates;\n  {self.mat})"
        )
