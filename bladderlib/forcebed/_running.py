"""A unit's motion: the bladder's own integrator, with a rigid body and a moving plate added."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Protocol

import numpy as np

from .._values import Floats, Points
from ..dynamics._bdf import Integrator
from ..dynamics._marching import march
from ..dynamics._validity import warn_if_crossed
from ._assembly import Assembly
from ._station import Plate
from ._stepping import Stepper
from .results import Motion, State, energies, state_of
from .solid import Solid

if TYPE_CHECKING:
    from .unit import Unit


class Drive(Protocol):
    """The plate's pose, its rate of change and the air's pressure, known one stretch at a time."""

    def __call__(self, t: float) -> tuple[Floats, Floats, float]: ...

    def extend(self, t: float, state: Callable[[], State]) -> float:
        """Be ready for times after t, and say until when."""


def run(
    unit: "Unit",
    drive: Drive,
    x: Points,
    solid: Solid | None,
    t: Floats,
    rtol: float,
    atol: float,
    max_steps: int,
) -> Motion:
    @lru_cache(maxsize=1)
    def plates(time: float) -> list[Plate]:
        pose, rate, pressure = drive(time)
        (centre, turn), ahead, behind = (
            unit.platform._frame(*pose + h * rate) for h in (0, 1e-4, -1e-4)
        )
        velocity, turning = ((a - b) / 2e-4 for a, b in zip(ahead, behind, strict=True))
        spin = (turning @ turn.T)[[2, 0, 1], [1, 2, 0]]
        return [Plate(centre, turn, pressure, velocity, spin)]

    assembly = Assembly(unit.model, unit.contact, plates, solid)
    states: list[State] = []
    rows: list[dict[str, float]] = []
    stop = 0.0

    def begin() -> Stepper:
        return Stepper(assembly, *assembly.coordinates([x]), rtol, atol)

    def state(solver: Integrator, time: float, y: Floats) -> State:
        assembly.force(y[solver.q], y[solver.u], time)
        return state_of(unit, assembly, drive(time)[0])

    def step(solver: Integrator) -> None:
        nonlocal stop
        if (now := solver.t) >= stop:
            stop = min(drive.extend(now, lambda: state(solver, now, solver.y)), t[-1])
        solver.h = min(solver.h, _longest_step(assembly))
        solver.step(until=stop)

    def record(solver: Integrator, time: float) -> None:
        states.append(state(solver, time, y := solver.interpolate(time)))
        rows.append(energies(assembly, y[solver.q], y[solver.u], y[solver.work]))

    def so_far() -> Motion:
        return Motion(t[: len(rows)], states[: len(rows)], rows)

    motion = march(t, begin, step, record, so_far, max_steps)
    warn_if_crossed((s.shape.x for s in states), unit.model.mesh.quads, stacklevel=4, t=t)
    return motion


def _longest_step(assembly: Assembly) -> float:
    """Free fall is integrated exactly, so a step could otherwise jump right through the skin."""
    if not (body := assembly.body) or assembly.stations[0].touch:
        return np.inf
    radius, reach = body.solid.radii.min(), np.linalg.norm(body.arms, axis=1).max()
    speed = np.linalg.norm(body.u[:3]) + np.linalg.norm(body.u[3:]) * reach / body.scale
    return float(0.5 * radius / (speed + np.sqrt(10 * radius)))
