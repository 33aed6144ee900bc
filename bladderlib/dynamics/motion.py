"""Motion under a commanded pressure, a syringe or a valve."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import _checks as check
from .._kernels import interruptible
from .._progress import progress_bar
from .._threads import one_thread
from .._values import Floats, Points
from ..errors import InputError, Interrupted, SolverError
from ._filling import Filling, Inlet, Syringe
from ._loading import in_the_way
from ._validity import warn_if_unphysical
from .air import ATMOSPHERE, gauge
from .drives import Drive, Valve, Volume, as_given, by_chamber
from .model import Bladder
from .rest import rest_shape
from .results import MAX_OUTPUT_BYTES, Run, Shape, Start, starting_shape
from .schedule import Schedule
from .solvers._bdf import Integrator
from .solvers._system import Stalled, System

Result = TypeVar("Result")


class Stepping(NamedTuple):
    rtol: float
    atol: float
    max_steps: int = 50_000
    progress: bool = False


def usual_stepping(model: Bladder) -> Stepping:
    """Each node that touches, sticks or slips would cost hundreds of steps at the tighter ones."""
    return Stepping(1e-5, 3e-6) if model._contacts() else Stepping(1e-8, 1e-9)


def simulate(
    model: Bladder,
    pressure: Drive,
    t_end: float,
    output_step: float = 0.1,
    rtol: float | None = None,
    atol: float | None = None,
    start: Start | None = None,
    *,
    max_steps: int = 50_000,
    progress: bool = True,
) -> Run:
    """Integrate the nodes' equation of motion, m·a = F (Eq. 2.4), from rest at t = 0.

    Parameters
    ----------
    model
        The bladder.
    pressure
        Gauge pressure in Pa: a number, a Schedule, or a function of time, which is consulted at
        least once in each output step. Or a `Valve` or a `Volume`, or a dict of these by chamber.
        A Volume that differs from the start's is made up during the first output step.
    t_end, output_step
        In s: when to stop, and how often to keep a state.
    rtol, atol
        The error allowed in each step, relative and absolute (in m and m/s). By default they are
        1e-8 and 1e-9, or 1e-5 and 3e-6 with a Plate or a Ball.
    start
        An earlier `Shape`, a `Run` (for its last shape), or (N, 3) positions in m. The default is
        the undeformed mesh, or the rest shape if a fixture is in that mesh's way.
    max_steps, progress
        The most steps to take, and whether a run of over a few seconds shows a progress bar.

    Returns
    -------
    Run
        The positions, velocities and work done, at each output time from 0 to `t_end`.

    Raises
    ------
    SolverError
        If the bladder turns inside out or inflates without bound, if `max_steps` are not enough, or
        if it is interrupted. Its `run` is the part that was computed.

    Examples
    --------
    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.box_mesh(3, 3), bl.Springs(k=1000, c=50), mass=0.2)
    >>> run = bl.simulate(model, bl.Schedule([0, 0.2], [0, 500]), t_end=0.2)
    >>> run.t.tolist(), run.height.round(3).tolist()
    ([0.0, 0.1, 0.2], [0.127, 0.16, 0.172])
    """
    check.instance("model", model, Bladder)
    t = output_times(t_end, output_step, len(model.mesh.points))
    usual = usual_stepping(model)
    rtol, atol = usual.rtol if rtol is None else rtol, usual.atol if atol is None else atol
    limits = *check.tolerances(rtol, atol), check.count("max_steps", max_steps, 1)
    run = motion_at(t, model, pressure, start, Stepping(*limits, progress))
    warn_if_unphysical(model, run.x, t)
    return run


def motion_at(t: Floats, model: Bladder, pressure: Any, start: Any, stepping: Stepping) -> Run:
    """`simulate` without its checks and warnings, at any increasing times from 0."""
    drives = by_chamber(model, pressure)
    _check_paths(model, t)
    shape = _first_shape(model, drives, start.at(start.t[-1]) if isinstance(start, Run) else start)
    commands, fillings = dict[str, Any](), dict[str, Filling]()
    stops: list[Any] = [[one.until or np.inf for one in model.fixtures.values()], t[-1:]]
    for name, drive in drives.items():
        gas, before = model._gas[name], shape._by_chamber[name]
        if isinstance(drive, Volume):
            own = _stops(drive.volume, t)
            fillings[name] = Syringe(gas, before, drive, gas.enclosed(shape.x.copy())[0], t[1])
        elif isinstance(drive, Valve):
            supply, own = command_and_stops(drive.supply, t)
            fillings[name] = Inlet(gas, before, drive, supply)
        else:
            commands[name], own = command_and_stops(drive, t)
        stops.append(own)
    corners = np.unique(np.concatenate(stops))

    def command(now: float) -> dict[str, float]:
        return {name: commands[name](now) if name in commands else 0.0 for name in drives}

    blocks = {one.block: one.unknown for one in fillings.values()}
    system = System.of(model, command, list(fillings.values()), blocks)
    (x, v), (wall,), seen = np.zeros((2, len(t), *shape.x.shape)), system.walls, []

    def until(now: float, q: Floats, u: Floats) -> float:
        return corners[np.searchsorted(corners, now, side="right")]

    def record(i: int, q: Floats, u: Floats) -> None:
        wall.place(q[system.spans[0]], u[system.spans[0]], t=t[i])
        x[i], v[i] = wall.x, wall.v
        seen.append(command(t[i]) | dict(zip(fillings, ATMOSPHERE * u[system.border], strict=True)))

    def result(n: int, work: dict[str, Floats]) -> Run:
        schedules = {name: Schedule(t[:n], [row[name] for row in seen[:n]]) for name in drives}
        schedules |= {name: one for name, one in commands.items() if isinstance(one, Schedule)}
        return Run(model, as_given(schedules), t[:n], x[:n], v[:n], work)

    return integrate(system, [shape.x], t, until, record, result, stepping)


def _check_paths(model: Bladder, t: Floats) -> None:
    for now in np.linspace(0, t[-1], 101) if model._moves else ():
        for name, fixture in model._at(now).fixtures.items():
            if fixture._covers(model.mesh.points[model.mesh.fixed]).any():
                raise InputError(
                    f"fixture {name!r} runs into a fixed node by t = {now:.3g} s: stop it sooner, "
                    "with until="
                )


def _first_shape(model: Bladder, drives: dict[str, Any], start: Any) -> Shape:
    """The start, with the pressure that it has. If a fixture is in its way, the rest shape."""
    x, same = starting_shape(model, start), getattr(start, "model", None)
    shape = Shape(model, x, start.pressure if same and same.chambers == model.chambers else 0.0)
    if not (model.fixtures and in_the_way(model, x, start)):
        return shape
    first = dict[str, Any](shape._by_chamber)
    for name, drive in drives.items():
        if isinstance(drive, Volume):
            first[name] = Volume(drive._at(0.0))
        elif not isinstance(drive, Valve):
            first[name] = check.called("pressure", drive, 0.0) if callable(drive) else drive
    return rest_shape(model, as_given(first), start)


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
