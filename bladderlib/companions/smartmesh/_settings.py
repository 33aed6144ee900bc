"""The stiffnesses, and how a run is driven."""

from dataclasses import dataclass, fields

from ... import _checks as check
from ..._values import Value
from ...errors import InputError

MAX_STEPS = 10**9


@dataclass(frozen=True, eq=False)
class Material(Value):
    """The stiffnesses of the simulated mesh. None has a unit, and none may be negative.

    Each rule is a condition C that should be zero. It has the energy ½kC², and exerts the force
    −(kC + c dC/dt) ∂C/∂x.

    Parameters
    ----------
    penalty
        k of the mechanism's constraints, and of contact. A greater one needs a smaller time step.
    damping
        c, for each condition that acts.
    link
        k of the spring that draws each link to its shortest.
    area
        k of the relative change in area of each face of the tetrahedra between the layers.
    volume
        k of the relative change in volume of each of those tetrahedra.
    """

    penalty: float = 1e4
    damping: float = 0.0
    link: float = 10.0
    area: float = 0.0
    volume: float = 0.0

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            self._set(**{name: check.number(name, getattr(self, name), "non-negative")})


@dataclass(frozen=True, eq=False)
class Run(Value):
    """How a simulation is driven. Each node has a mass of 1, and nothing has a unit.

    Parameters
    ----------
    dt
        The time step.
    drag
        The force that opposes a node, for each unit of its speed.
    gravity
        The downward acceleration, once the ramp is over.
    ramp
        The time over which gravity grows, and the target travels, at a steady rate.
    end_time
        The last time. It is rounded to a whole step.
    output_every
        The number of steps between the rows of the plan.
    attract
        The stiffness that draws a bottom node to the target, where that is nearer than the floor.
    flatten
        The stiffness that draws the other bottom nodes down to the floor, z = 0.
    max_force
        If any node's force is greater, all forces are scaled down together. None sets no cap.
    """

    dt: float = 0.002
    drag: float = 1.0
    gravity: float = 0.0
    ramp: float = 20.0
    end_time: float = 40.0
    output_every: int = 250
    attract: float = 0.0
    flatten: float = 0.0
    max_force: float | None = None

    def __post_init__(self) -> None:
        for name in ["dt", "end_time"] + ["max_force"] * (self.max_force is not None):
            self._set(**{name: check.number(name, getattr(self, name), "positive")})
        for name in ("drag", "ramp", "attract", "flatten"):
            self._set(**{name: check.number(name, getattr(self, name), "non-negative")})
        self._set(
            gravity=check.number("gravity", self.gravity),
            output_every=check.count("output_every", self.output_every, 1),
        )
        if not 1 <= self.end_time / self.dt <= MAX_STEPS:
            raise InputError(
                f"dt must divide end_time into 1 to {MAX_STEPS:,} steps, "
                f"not {self.end_time / self.dt:.3g}"
            )

    @property
    def steps(self) -> int:
        """The number of time steps."""
        return round(self.end_time / self.dt)

    def _ramp_fraction(self, t: float) -> float:
        """How far the ramp has come."""
        return t / self.ramp if t < self.ramp else 1.0
