"""Motion under a commanded pressure."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import _checks as check
from .._kernels import interruptible
from .._progress import progress_bar
from .._threads import one_thread
from .._values import Floats, Points
from ..errors import InputError, Interrupted, SolverError
from ._validity import warn_if_unphysical
from .air import gauge
from .model import Bladder
from .results import MAX_OUTPUT_BYTES, Run, starting_shape
from .schedule import Schedule
from .solvers._bdf import Integrator
from .solvers._system import Stalled, System

Result = TypeVar("Result")


class Stepping(NamedTuple):
    rtol: float
    atol: float
    max_steps: int = 50_000
    progress: bool = False


def simulate(
    model: Bladder,
    pressure: float | Schedule | Callable[[float], float],
    t_end: float,
    output_step: float = 0.1,
    rtol: float = 1e-8,
    atol: float = 1e-9,
    start: Any = None,
    *,
    max_steps: int = 50_000,
    progress: bool = True,
) -> Run:
    """Integrate Eq. 2.4 from rest at t = 0 to `t_end`, and keep a state every `output_step` s.

    `pressure` is gauge pascals: a number, a Schedule, or a function of time, which is consulted at
    least once in each output step. `start` is an earlier shape; the default is the undeformed
    mesh. A run that takes more than a few seconds shows a progress bar, unless `progress` is off.

    Raises SolverError, with the computed part as its `run`, if the bladder turns inside out or
    inflates without bound, if `max_steps` steps are not enough, or if it is interrupted.
    """
    check.instance("model", model, Bladder)
    t = output_times(t_end, output_step, len(model.mesh.points))
    limits = *check.tolerances(rtol, atol), check.count("max_steps", max_steps, 1)
    run = motion_at(t, model, pressure, start, Stepping(*limits, progress))
    warn_if_unphysical(model.mesh, run.x, t)
    return run


def motion_at(t: Floats, model: Bladder, pressure: Any, start: Any, stepping: Stepping) -> Run:
    """`simulate` without its checks and warnings, at any increasing times from 0."""
    command, stops = command_and_stops(pressure, t)
    system, shape = System.of(model, command), starting_shape(model, start)
    (x, v), commanded = np.zeros((2, len(t), *shape.shape)), np.zeros(len(t))
    commanded[0], (wall,) = command(0.0), system.walls

    def until(now: float, q: Floats, u: Floats) -> float:
        return stops[np.searchsorted(stops, now, side="right")]

    def record(i: int, q: Floats, u: Floats) -> None:
        wall.place(q, u)
        x[i], v[i], commanded[i] = wall.x, wall.v, command(t[i])

    def result(n: int, work: dict[str, Floats]) -> Run:
        schedule = command if isinstance(command, Schedule) else Schedule(t[:n], commanded[:n])
        return Run(model, schedule, t[:n], x[:n], v[:n], work)

    return integrate(system, [shape], t, until, record, result, stepping)


def integrate(
    system: System,
    shapes: Sequence[Points],
    t: Floats,
    until: Callable[[float, Floats, Floats], float],
    record: Callable[[int, Floats, Floats], None],
    result: Callable[[int, dict[str, Floats]], Result],
    stepping: Stepping,
) -> Result:
    """Step a system from its walls' still `shapes` at time 0, through the output times `t`.

    `until(now, q, u)` names a time that no step may pass, and is asked again on reaching it.
    `record(i, q, u)` gets the i-th output. `result(count, work)` makes a run of the first `count`
    outputs; if the run stops early, the SolverError carries it.
    """
    rtol, atol, max_steps, progress = stepping
    now, stop, done, work = 0.0, 0.0, 0, np.zeros((1 + len(system.works), len(t)))

    def so_far() -> Any:
        works = dict(zip(["total", *system.works], work[:, :done], strict=True))
        return result(done, works) if done else None

    shown = progress_bar("simulating: {n:.3g} of {total:g} s |{bar}|", t[-1], progress)
    try:
        with shown as bar, one_thread(), np.errstate(all="ignore"), interruptible():
            record(0, *(start := system.coordinates(shapes)))
            done = 1
            solver = Integrator(system, *start, rtol, atol)
            for _ in range(max_steps):
                if now >= stop:
                    stop = min(until(now, solver.y[solver.q], solver.y[solver.u]), t[-1])
                solver.step(stop)
                bar.update(solver.t - now)
                now = solver.t
                while done < len(t) and t[done] <= now:
                    y = solver.interpolate(t[done])
                    record(done, y[solver.q], y[solver.u])
                    work[:, done] = y[solver.work]
                    done += 1
                if done == len(t):
                    return so_far()
            raise Stalled(
                f"max_steps = {max_steps:,} is used up. Light damping needs many steps: "
                "raise c or damping_time, loosen rtol and atol, or raise max_steps"
            )
    except KeyboardInterrupt:
        raise Interrupted(f"interrupted at t = {now:.6g} s of {t[-1]:g}", so_far()) from None
    except (Stalled, InputError) as cause:
        message = f"stopped at t = {now:.6g} s of {t[-1]:g}: {cause}"
        raise SolverError(message, so_far()) from cause.__cause__


def output_times(t_end: float, step: float, nodes: int) -> Floats:
    t_end = check.number("t_end", t_end, "positive")
    step = check.number("output_step", step, "positive")
    count = max(np.ceil(t_end / step - 1e-9), 1)
    if (size := (count + 1) * nodes * 48) > MAX_OUTPUT_BYTES:
        raise InputError(
            f"the output is too large: {size / 1e9:.3g} GB, and the limit is "
            f"{MAX_OUTPUT_BYTES / 1e9:g} GB. Raise output_step or lower t_end"
        )
    # Dividing by the rate makes 0.3 come out as 0.3, so that tables can be indexed by time.
    return np.append(np.arange(count) / (1 / step), t_end)


def command_and_stops(pressure: Any, t: Floats) -> tuple[Callable[[float], float], Floats]:
    """The pressure as a checked function, and the times that no step may straddle."""
    if not callable(pressure):
        pressure = Schedule([0], [gauge("pressure", pressure)])
    if isinstance(pressure, Schedule):
        slopes = np.pad(np.diff(pressure.pressures) / np.diff(pressure.times), 1)
        corners = pressure.times[np.diff(slopes) != 0]
        return pressure, np.append(corners[corners < t[-1]], t[-1])
    return lambda now: gauge(f"pressure({now:g})", check.called("pressure", pressure, now)), t
