"""Motion under a commanded pressure, a syringe or a valve."""

from collections.abc import Callable, Sequence
from math import cos, pi
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import _checks as check
from .._kernels import interruptible
from .._progress import progress_bar
from .._threads import one_thread
from .._values import Floats, Points
from ..errors import InputError, Interrupted, SolverError
from ._filling import Filling, Inlet, Pressure, Syringe
from ._loading import in_the_way
from ._validity import warn_if_unphysical
from .air import ATMOSPHERE, gauge
from .drives import Valve, Volume, as_given, by_chamber
from .model import Bladder
from .rest import rest_shape
from .results import MAX_OUTPUT_BYTES, Run, Shape, starting_shape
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
    pressure: Any,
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
    least once in each output step. It may also be a Volume or a Valve, or a dict of any of these by
    chamber. A Volume that differs from the start's is made up during the first output step.

    `start` is an earlier shape. The default is the undeformed mesh, or the rest shape if a fixture
    is in that mesh's way. A run that takes more than a few seconds shows a progress bar, unless
    `progress` is off.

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
    drives, start = (
        by_chamber(model, pressure),
        start.at(start.t[-1]) if isinstance(start, Run) else start,
    )
    stops = [
        t[-1:],
        [one.until for one in model.fixtures.values() if (one.until or np.inf) < t[-1]],
    ]
    commands, fillings, blocks = {}, dict[str, Filling](), {}
    for name, drive in drives.items():
        commands[name], own = command_and_stops(
            drive.supply if isinstance(drive, Valve) else 0 if isinstance(drive, Volume) else drive,
            t,
        )
        stops.append(own)
    shape = _first_shape(model, drives, commands, start)
    for name, drive in drives.items():
        gas = model._gas[name]
        if isinstance(drive, Valve):
            fillings[name] = Inlet(gas, commands[name], drive)
        elif isinstance(drive, Volume):
            fillings[name] = Syringe(gas, _joining(drive, gas.enclosed(shape.x.copy())[0], t[1]))
            stops.append(_stops(drive.volume, t))
        if name in fillings:
            before = gas.acting(shape.x.copy(), shape.commanded)
            blocks[fillings[name].block] = Pressure(before, float(isinstance(drive, Valve)))
    corners = np.unique(np.concatenate(stops))

    def command(now: float) -> Any:
        return as_given({n: 0.0 if n in fillings else one(now) for n, one in commands.items()})

    system = System.of(model, command, list(fillings.values()), blocks)
    (x, v), (wall,) = np.zeros((2, len(t), *shape.x.shape)), system.walls
    commanded = {name: np.zeros(len(t)) for name in drives}

    def until(now: float, q: Floats, u: Floats) -> float:
        return corners[np.searchsorted(corners, now, side="right")]

    def record(i: int, q: Floats, u: Floats) -> None:
        wall.place(q[system.spans[0]], u[system.spans[0]], t=t[i])
        x[i], v[i] = wall.x, wall.v
        found = dict(zip(fillings, ATMOSPHERE * u[system.border], strict=True))
        for name, values in commanded.items():
            values[i] = found[name] if name in found else commands[name](t[i])

    def result(n: int, work: dict[str, Floats]) -> Run:
        exact = {
            n: one for n, one in commands.items() if isinstance(one, Schedule) and n not in fillings
        }
        schedules = {
            name: exact.get(name) or Schedule(t[:n], commanded[name][:n]) for name in drives
        }
        return Run(model, as_given(schedules), t[:n], x[:n], v[:n], work)

    return integrate(system, [shape.x], t, until, record, result, stepping)


def _first_shape(model: Bladder, drives: dict, commands: dict, start: Any) -> Shape:
    """The start, with the pressure that it has. If a fixture is in its way, the rest shape."""
    x = starting_shape(model, start)
    same = isinstance(start, Shape) and start.model.chambers == model.chambers
    shape = Shape(model, x, start.pressure if same else 0.0)
    first = {
        name: Volume(drive._at(0.0))
        if isinstance(drive, Volume)
        else shape._by_chamber[name]
        if isinstance(drive, Valve)
        else commands[name](0.0)
        for name, drive in drives.items()
    }
    return rest_shape(model, as_given(first), start) if in_the_way(model, x, start) else shape


def _joining(drive: Volume, first: float, time: float) -> Callable[[float], float]:
    """The volume by time. It leaves the `first` smoothly, and has joined the drive's by `time`."""
    gap = first - drive._at(0.0)
    return lambda now: drive._at(now) + gap * (1 + cos(pi * min(now / time, 1))) / 2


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
        return pressure, _stops(pressure, t)
    return lambda now: gauge(f"pressure({now:g})", check.called("pressure", pressure, now)), t


def _stops(value: Any, t: Floats) -> Floats:
    if not isinstance(value, Schedule):
        return t if callable(value) else t[1:2]
    slopes = np.pad(np.diff(value.pressures) / np.diff(value.times), 1)
    corners = value.times[np.diff(slopes) != 0]
    return np.append(corners[corners < t[-1]], t[-1])
