"""A unit's motion: the bladder's own integrator, with a rigid body and a moving plate added."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Protocol

import numpy as np

from .._progress import progress_bar
from .._threads import one_thread
from .._values import Floats, Points
from ..dynamics._system import Stalled
from ..errors import InputError, Interrupted, SolverError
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

    def state(time: float) -> State:
        y = solver.interpolate(time)
        assembly.force(y[solver.q], y[solver.u], time)
        return state_of(unit, assembly, drive(time)[0])

    def so_far() -> Motion:
        return Motion(t[: len(rows)], states[: len(rows)], rows)

    now, stop = 0.0, 0.0
    shown = progress_bar("simulating: {n:.3g} of {total:g} s |{bar}|", t[-1])
    try:
        with shown as bar, one_thread(), np.errstate(all="ignore"):
            solver = Stepper(assembly, *assembly.coordinates([x]), rtol, atol)
            for _ in range(max_steps):
                while len(rows) < len(t) and (time := t[len(rows)]) <= now:
                    states.append(state(time))
                    y = solver.interpolate(time)
                    rows.append(energies(assembly, y[solver.q], y[solver.u], y[solver.work]))
                if len(rows) == len(t):
                    return so_far()
                if now >= stop:
                    stop = min(drive.extend(now, lambda: state(solver.t)), t[-1])
                solver.h = min(solver.h, _longest_step(assembly))
                solver.step(until=stop)
                bar.update(solver.t - now)
                now = solver.t
            raise Stalled(
                f"max_steps = {max_steps:,} is used up: loosen rtol and atol, or raise it"
            )
    except KeyboardInterrupt:
        raise Interrupted(f"interrupted at t = {now:.6g} s of {t[-1]:g}", so_far()) from None
    except (Stalled, InputError) as cause:
        message = f"stopped at t = {now:.6g} s of {t[-1]:g}: {cause}"
        raise SolverError(message, so_far()) from cause.__cause__


def _longest_step(assembly: Assembly) -> float:
    """Free fall is integrated exactly, so a step could otherwise jump right through the skin."""
    if not (body := assembly.body) or assembly.stations[0].touch:
        return np.inf
    radius, reach = body.solid.radii.min(), np.linalg.norm(body.arms, axis=1).max()
    speed = np.linalg.norm(body.u[:3]) + np.linalg.norm(body.u[3:]) * reach / body.scale
    return float(0.5 * radius / (speed + np.sqrt(10 * radius)))
