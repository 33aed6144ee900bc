"""The stiffnesses, and how a run is driven."""

from dataclasses import dataclass, fields

from ... import _checks as check
from ..._values import Value
from ...errors import InputError

MAX_STEPS = 10**9


@dataclass(frozen=True, eq=False)
class Material(Value):
    """The k of each condition's energy ½kC².

    penalty  of the mechanism's constraints, and of contact
    damping  k_d, which adds the force −k_d Ċ ∂C/∂x to each condition that acts
    link     of the spring in each link
    area, volume   of the tetrahedra between the layers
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
    """How the unit masses are driven.

    dt, end_time  the step, and the last time, which is rounded to a whole step
    drag          the force on a node for each unit of its speed
    gravity       downward; it grows, and the target travels, linearly over the time `ramp`
    output_every  steps between the rows of the plan
    attract       stiffness that draws a bottom node to the target, where that is nearer than z = 0
    flatten       stiffness that draws the other bottom nodes down to z = 0
    max_force     if any node's force is greater, all are scaled down together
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
        return round(self.end_time / self.dt)

    def _ramp_fraction(self, t: float) -> float:
        """How far the ramp has come."""
        return t / self.ramp if t < self.ramp else 1.0
