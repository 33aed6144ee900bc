"""Motion under a commanded pressure."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Floats
from ..errors import InputError
from ._bdf import Integrator
from ._marching import march
from ._system import System
from ._validity import warn_if_unphysical
from .air import gauge
from .model import Bladder
from .results import Run, starting_point
from .schedule import Schedule

MAX_OUTPUT_BYTES = 2 * 10**9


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
    rtol, atol = check.tolerances(rtol, atol)
    max_steps = check.count("max_steps", max_steps, 1)
    if not callable(pressure):
        pressure = Schedule([0], [gauge("pressure", pressure)])
    run = motion_at(t, model, pressure, start, rtol, atol, max_steps, progress)
    warn_if_unphysical(run)
    return run


def motion_at(
    t: Floats,
    model: Bladder,
    pressure: Callable[[float], float],
    start: Any,
    rtol: float,
    atol: float,
    max_steps: int = 50_000,
    progress: bool = False,
) -> Run:
    """`simulate` without its checks and warnings, at any increasing times from 0."""
    command, stops = _command(pressure, t)
    system = System(model)
    q = starting_point(system, start)

    x, v = np.zeros((2, len(t), *model.mesh.points.shape))
    work, commanded = np.zeros((1 + len(system.works), len(t))), np.zeros(len(t))
    x[0], commanded[0] = system.nodal(q)[0], command(0.0)
    done = 1

    def so_far() -> Run:
        schedule = (
            pressure if isinstance(pressure, Schedule) else Schedule(t[:done], commanded[:done])
        )
        works = dict(zip(["total", *system.works], work[:, :done], strict=True))
        return Run(model, schedule, t[:done], x[:done], v[:done], works)

    def step(solver: Integrator) -> None:
        solver.step(until=stops[np.searchsorted(stops, solver.t, side="right")])
        system.verify(solver.y[solver.q])

    def record(solver: Integrator, time: float) -> None:
        nonlocal done
        y = solver.interpolate(time)
        x[done], v[done] = system.nodal(y[solver.q], y[solver.u])
        work[:, done], commanded[done] = y[solver.work], command(time)
        done += 1

    begin = partial(Integrator, system, command, q, rtol, atol)
    return march(t[1:], begin, step, record, so_far, max_steps, progress)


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


def _command(
    pressure: Callable[[float], float], t: Floats
) -> tuple[Callable[[float], float], Floats]:
    """The pressure as a checked function, and the times that no step may straddle."""
    if isinstance(pressure, Schedule):
        slopes = np.pad(np.diff(pressure.pressures) / np.diff(pressure.times), 1)
        corners = pressure.times[np.diff(slopes) != 0]
        return pressure, np.append(corners[corners < t[-1]], t[-1])

    def checked(time: float) -> float:
        try:
            value = pressure(time)
        except Exception as error:
            raise InputError(f"pressure({time:g}) raised {error!r}") from error
        return gauge(f"pressure({time:g})", value)

    return checked, t
