"""What a unit's solvers return."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import _checks as check
from .._values import Floats, Points, Value
from ..dynamics.results import Shape
from ..errors import InputError
from ._assembly import Assembly
from .mat import PressureMap, read, squares
from .platform import Pose
from .solid import Solid

if TYPE_CHECKING:
    from .unit import Unit


@dataclass(frozen=True, eq=False, repr=False)
class State(Value):
    """A unit at one instant.

    pose   of the plate
    shape  of the bladder, in the plate's frame, with its pressure
    solid  where it now is and how it moves, or None
    force  (3,) in N: what the bladder exerts on the solid
    mat    the interface pressure
    """

    unit: "Unit"
    pose: Pose
    shape: Shape
    solid: Solid | None
    force: Points
    mat: PressureMap

    def __post_init__(self) -> None:
        self._set(force=self.force.copy())

    @property
    def x(self) -> Points:
        """The bladder's nodes in the world, (N, 3): the base is z = 0."""
        centre, rotation = self.unit.platform._frame(*self.pose)
        return centre + self.shape.x @ rotation.T

    @property
    def place(self) -> Floats:
        """(x, y) of the solid's centre of mass, in the plate's frame."""
        if not self.solid:
            raise InputError("this state has no solid")
        centre, rotation = self.unit.platform._frame(*self.pose)
        return ((self.solid.centre - centre) @ rotation)[:2]

    def __repr__(self) -> str:
        roll, pitch = np.degrees(self.pose[1:]).round(2) + 0.0
        plate = f"plate {1e3 * self.pose.height:.1f} mm high, roll {roll:g}°, pitch {pitch:g}°"
        load = f";\n  {self.solid} carried by {self.force[2]:.4g} N;\n  {self.mat}"
        return f"State({plate}; {self.shape.pressure:.4g} Pa{load if self.solid else ''})"


def state_of(unit: "Unit", assembly: Assembly, pose: Any) -> State:
    """Of what the assembly has loaded."""
    (station,), body = assembly.stations, assembly.body
    points = unit.model.mesh.points
    return State(
        unit,
        Pose(*map(float, pose)),
        Shape(unit.model, station.x, station.plate.pressure),
        body.now(assembly.still) if body else None,
        station.wrench[0],
        read([station], squares(points[:, :2].max(axis=0) + points[:, 2].max())),
    )


def energies(assembly: Assembly, q: Floats, u: Floats, work: Floats) -> dict[str, float]:
    """One row of the audit, for the state loaded. The fixed ring counts as part of the plate."""
    (station,), body = assembly.stations, assembly.body
    lifted = body.solid.mass * assembly.model.gravity * q[-4] if body else 0.0
    total, damping, air, rubbing, plate = work
    return {
        "kinetic": assembly.mass @ u**2 / 2,
        "work": total,
        "elastic": sum(term.energy(station.x) for term in station.system.terms),
        "gravitational": station.weights @ assembly.split(q)[0, :, 2] + lifted,
        "contact": station.floor.energy(station.x) + (station.touch.energy if station.touch else 0),
        "dissipated": 0.0 - damping - rubbing,
        "air_work": air,
        "plate_work": plate,
    }


@dataclass(frozen=True, eq=False, repr=False)
class Motion:
    """A unit's `states` at times `t`, (T,) in s. `bl.energy.audit` takes it."""

    t: Floats
    states: Sequence[State]
    _energies: Sequence[dict[str, float]]

    def at(self, t: float) -> State:
        """The state at the output time nearest to t."""
        t = check.number("t", t)
        if not -1e-9 <= t <= self.t[-1] + 1e-9:
            raise InputError(f"t = {t:g} s is outside the run, 0 to {self.t[-1]:g} s")
        return self.states[np.abs(self.t - t).argmin()]

    @property
    def table(self) -> pd.DataFrame:
        """By time, in SI units: the pose, the actuators' lengths and the acting pressure, and with
        a solid its centre of mass, its velocity and spin, the force on it, its place on the plate
        and the mat's peak."""
        return self._table.copy()

    @cached_property
    def _table(self) -> pd.DataFrame:
        return pd.DataFrame(map(_row, self.states), pd.Index(self.t, name="t"))

    @cached_property
    def _audit(self) -> pd.DataFrame:
        table = pd.DataFrame(self._energies, pd.Index(self.t, name="t"))
        table["gravitational"] -= table.gravitational.iloc[0]
        table.insert(2, "residual", table.kinetic - table.kinetic.iloc[0] - table.work)
        stored = table.kinetic + table.elastic + table.gravitational + table.contact
        given = table.air_work + table.plate_work
        return table.assign(ledger=stored - stored.iloc[0] + table.dissipated - given)

    def __repr__(self) -> str:
        return f"Motion({len(self.t)} instants to {self.t[-1]:g} s, ending at {self.states[-1]})"


def _row(state: State) -> dict[str, float]:
    lengths = state.unit.platform._lengths(state.pose)
    row = state.pose._asdict() | {f"actuator_{i + 1}": lengths[i] for i in range(3)}
    row["pressure"] = state.shape.pressure
    if solid := state.solid:
        for name, vector in (
            ("", solid.centre),
            ("v", solid.velocity),
            ("spin_", solid.spin),
            ("f", state.force),
        ):
            row |= {name + axis: value for axis, value in zip("xyz", vector, strict=True)}
        row |= {"place_x": state.place[0], "place_y": state.place[1], "peak": state.mat.peak}
    return row
