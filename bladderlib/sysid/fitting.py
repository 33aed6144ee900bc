"""Identification: the parameters whose model best explains what was measured."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._threads import one_thread
from .._values import Floats
from ..dynamics._validity import warn_if_unphysical
from ..dynamics.air import gauge
from ..dynamics.model import Bladder
from ..dynamics.results import Run, Shape, starting_shape
from ..dynamics.schedule import Schedule
from ..errors import InputError, ModelWarning
from ._problem import Solution
from ._search import KINDS, searched
from ._verdict import Verdict
from .cloud import USED, Cloud
from .log import Log
from .observations import Observation, listed
from .result import Fit


@one_thread()
def fit(
    model: Bladder,
    observations: Sequence[Observation | Cloud | Log],
    free: Sequence[str] | None = None,
    pitch: float | None = 0.009,
    *,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    schedule: float | Schedule | Callable[[float], float] | None = None,
    start: Shape | Run | ArrayLike | None = None,
    smoothing: float = 1.0,
    max_steps: int = 100,
    tolerances: Mapping[str, float] | None = None,
    mesh_error: bool = True,
) -> Fit:
    """Find a bladder's constants from dots, clouds and logs, in any mix, with 95 % intervals.

    The camera's pose and any unknown pressures are fitted too. Each kind of observation is weighted
    by its own noise, which is estimated from its residuals, and strays count for little.

    With r a residual divided by that noise, the search minimises Σ r² over the logs, plus
    Σ r²/(1 + (r/3.8)²) over the dots and clouds. That is Geman and McClure's robust loss.

    Parameters
    ----------
    model
        The bladder. Its constants are the first guess.
    observations
        What was measured: any of `Observation` (dots), `Cloud` and `Log`.
    free
        The names to fit, as in `model.replace`; by default the stiffness alone. It may also hold
        any name that can have a tolerance, "offset" for dots that are off centre, "pressure" to
        doubt each capture's that is not zero, and one of "k.map", "shear_modulus.map" and
        "thickness.map": a smooth factor over a box's plan.
    pitch
        The dots' spacing in m on the mesh's `top`. With None, or a mesh that has no top, the dots
        may lie anywhere, and each one's place on the wall is fitted.
    bounds
        (low, high) by name, in each parameter's own unit. Without one, a positive constant stays
        within a factor of 1000 of its first guess.
    schedule
        For dots that have a time: the gauge pressure in Pa, as a number, a `Schedule` or a function
        of the time in s.
    start
        For dots that have a time: the shape at t = 0, which is by default the rest shape. It is a
        `Shape`, a `Run` (for its last shape) or the nodes' positions, (N, 3) in m.
    smoothing
        The greater it is, the closer a map is held to 1.
    max_steps
        The most trials of the model, in each search.
    tolerances
        How far from the truth something that is not fitted could be (at 95 %), in its own unit, as
        in {"thickness": 1e-4, "size": 0.002, "pressure_zero": 20}. The names are the model's
        constants, "size" (its greatest side, with the rest in proportion), "width", "height",
        "pitch", "camera_scale" (0.01 is 1 %), "pressure_zero", "volume_zero" and "travel_zero".
    mesh_error
        False spares the time of solving a Shell once more, on a mesh that is twice as fine. The
        intervals then leave out the mesh's error.

    Returns
    -------
    Fit
        The constants with their intervals, and the fitted model. Read its `notes`.

    Warns
    -----
    ModelWarning
        If the search fails, ends on a bound or misses the data. The intervals are then unbounded.
        Also if the observations disagree, or something that was given seems to be wrong.

    Examples
    --------
    Simulate a pump's log with k = 500 N/m, and find that again from a first guess of 300:

    >>> import bladderlib as bl
    >>> true = bl.Bladder(bl.sheet_mesh(4), bl.Springs(k=500), mass=0.1)
    >>> pressures = [50, 100, 150, 200, 250]
    >>> added = [bl.equilibrium(true, p).volume - true.mesh.volume for p in pressures]
    >>> log = bl.sysid.Log({"pressure": pressures, "volume": added}, label="simulated")
    >>> found = bl.sysid.fit(true.replace({"k": 300}), [log], free=["k"])
    >>> round(float(found.table.value["k"]))
    500
    """
    check.instance("model", model, Bladder)
    free = [model.material._stiffness] if free is None else free
    check.instance("free", free := [free] if isinstance(free, str) else free, list, tuple)
    check.instance("tolerances", tolerances := {} if tolerances is None else tolerances, Mapping)
    seen = listed(observations, *KINDS)
    given = {
        "model": model,
        "observations": seen,
        "free": list(free),
        "pitch": None if pitch is None else check.number("pitch", pitch, "positive"),
        "bounds": {} if bounds is None else bounds,
        "schedule": _checked_schedule(schedule, start, seen),
        "start": None if start is None else starting_shape(model, start),
        "smoothing": check.number("smoothing", smoothing, "positive"),
        "max_steps": check.count("max_steps", max_steps, 1),
        "tolerances": {
            n: check.number(f"tolerances[{n!r}]", x, "non-negative") for n, x in tolerances.items()
        },
    }
    problem, linear, notes = searched(**given)
    parameters, solution = problem.parameters, linear.solution
    told = {one: x for n, x in given["tolerances"].items() for one in parameters.named("", [n])}
    verdict = Verdict(linear, told, mesh_error, max_steps)
    for failure in verdict.failures:
        warnings.warn(f"The fit is not to be trusted. {failure}", ModelWarning, stacklevel=3)
    for alarm in verdict.alarms:
        warnings.warn(alarm, ModelWarning, stacklevel=3)
    fitted, found = parameters.model(solution.z), solution.comparisons()
    warn_if_unphysical(fitted, [shape.x for shape in solution.shapes[: problem.forward.resting]])
    notes = verdict.failures + verdict.alarms + verdict.notes + notes + _assumptions(solution, seen)
    pose = next((one.pose for one in found if hasattr(one, "pose")), None)
    laid = solution.values.get("pitch", given["pitch"]), pose, found, _map(solution)
    kept = problem, solution, verdict.budget, _savable(given)
    return Fit(verdict.table, fitted, *laid, verdict.converged, notes, *kept)


def _savable(given: dict[str, Any]) -> dict[str, Any]:
    schedule = given["schedule"]
    if schedule is not None and not isinstance(schedule, Schedule):
        end = max(getattr(one, "time", 0) or 0 for one in given["observations"])
        schedule = Schedule(times := np.linspace(0, end, 2001), list(map(schedule, times)))
    bounds = {name: np.array(ends, float) for name, ends in given["bounds"].items()}
    return given | {"schedule": schedule, "bounds": bounds}


def _checked_schedule(schedule: Any, start: Any, seen: list[Any]) -> Any:
    times = [one.time for one in seen if getattr(one, "time", None) is not None]
    if not times:
        if schedule is not None or start is not None:
            raise InputError("schedule and start are for observations that have a time")
        return None
    if schedule is None:
        raise InputError("observations that have a time need the pressure's schedule=")
    if not max(times):
        raise InputError("observations: at least one time must be after 0")
    return schedule if callable(schedule) else Schedule([0], [gauge("schedule", schedule)])


def _map(solution: Solution) -> Floats | None:
    """Under the dots of the first grid, or with none, at the nodes of the top."""
    parameters, (one, shapes) = solution.forward.parameters, solution.each[0]
    if not parameters.knots.any():
        return None
    mesh = parameters.start_model.mesh
    points = mesh.points[mesh.top]
    if hasattr(one, "pitch"):
        flat = [replace(shape, x=mesh.points) for shape in shapes]
        points = one.comparisons(solution.values, flat)[0].predicted
    return parameters.map(solution.z, points)


def _assumptions(solution: Solution, seen: list[Any]) -> list[str]:
    parameters, notes = solution.forward.parameters, []
    model = parameters.model(solution.z)
    names = np.array(parameters.names)[solution.free & parameters.shown].tolist()
    if any(isinstance(one, Observation) for one in seen) and "pitch" not in solution.values:
        notes.append("No pitch was used: each dot's place on the wall was fitted.")
    if any(isinstance(one, Cloud) and len(one.points) > USED for one in seen):
        notes.append(f"Of each cloud, at most {USED:,} points were used, drawn at random.")
    if model._own_mass and any(
        isinstance(one, Cloud) and one.label == "measured" and not one.outside for one in seen
    ):
        notes.append(
            "The clouds are taken to lie on the mesh. If that is the middle of the wall, and they "
            "are from a real camera, give each outside=True."
        )
    if model._own_mass and any(name.startswith(("thickness", "density")) for name in names):
        notes.append(f"The fitted wall weighs {model.mass:.3g} kg.")
    known = [
        isinstance(one, Log)
        or getattr(one, "time", 0)
        or (one.pressure and f"pressure.{at}" not in names)
        for at, one in enumerate(seen)
    ]
    if names and model.gravity and not {"mass", "density"} & set(names) and not any(known):
        given = f"a mass of {np.sum(model.mass):g} kg"
        if model._own_mass:
            given = f"a density of {model.material._value(model.mesh, 'density'):g} kg/m³"
        notes.append(
            f"No pressure but zero was given, so only the weight sets the scale. Stiffness and "
            f"pressure assume {given}, and are in proportion to it."
        )
    return notes
