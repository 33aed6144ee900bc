"""Identification: the parameters whose model best explains what was measured."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _checks as check
from .._threads import one_thread
from .._values import Floats
from ..dynamics._validity import warn_if_unphysical
from ..dynamics.air import gauge
from ..dynamics.model import Bladder
from ..dynamics.results import starting_shape
from ..dynamics.schedule import Schedule
from ..errors import InputError, ModelWarning, SolverError
from ._data import Data, Quantity
from ._doubts import suspect
from ._forward import Forward
from ._linear import Linear
from ._parameters import Parameters
from ._problem import Problem, Solution
from ._verdict import Verdict
from .cloud import USED, Cloud
from .log import Log
from .observations import Observation, listed
from .result import Fit

KINDS: tuple[Any, ...] = Observation, Cloud, Log
MAX_JACOBIAN_BYTES = 5 * 10**8
STIFFENING = ("k", "shear_modulus", "limit", "c10", "young", "mu", "thickness")


@one_thread()
def fit(
    model: Bladder,
    observations: Sequence[Observation | Cloud | Log],
    free: Sequence[str] | None = None,
    pitch: float | None = 0.009,
    *,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    schedule: Any = None,
    start: Any = None,
    smoothing: float = 1.0,
    max_steps: int = 100,
    tolerances: Mapping[str, float] | None = None,
    mesh_error: bool = True,
) -> Fit:
    """Find a bladder's constants from dots, clouds and logs, in any mix, with 95 % intervals.

    The camera's pose and any unknown pressures are fitted too. Each kind of observation is weighted
    by its own noise, which is estimated from its residuals, and strays count for little.

    Parameters
    ----------
    model
        The bladder. Its constants are the first guess.
    observations
        Any of `Observation` (dots), `Cloud` and `Log`.
    free
        The names to fit, as in `model.replace`; by default the stiffness alone. It may also hold
        any name that can have a tolerance, "offset" for dots that are off centre, "pressure" to
        doubt each capture's that is not zero, and one of "k.map", "shear_modulus.map" and
        "thickness.map": a smooth factor over a box's plan.
    pitch
        The dots' spacing in m on the mesh's `top`. With None, or a mesh that has no top, the dots
        may lie anywhere, and each one's place on the wall is fitted.
    bounds
        (low, high) by name.
    schedule, start
        For dots that have a time: the pressure through time, and the shape at t = 0, which is by
        default the rest shape.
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
    A `Fit`. One that fails, ends on a bound or misses the data gives a ModelWarning, and unbounded
    intervals. Read its `notes`.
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
    notes = [
        *verdict.failures,
        *verdict.alarms,
        *verdict.notes,
        *notes,
        *_assumptions(solution, seen),
    ]
    pose = next((one.pose for one in found if hasattr(one, "pose")), None)
    if callable(own := given["schedule"]) and not isinstance(
        own, Schedule
    ):  # so that it can be saved
        times = np.linspace(0, max(getattr(one, "time", 0) or 0 for one in seen), 2001)
        given["schedule"] = Schedule(times, [own(t) for t in times])
    given["bounds"] = {name: np.array(ends, float) for name, ends in given["bounds"].items()}
    laid = solution.values.get("pitch", given["pitch"]), pose, found, _map(solution)
    return Fit(
        verdict.table,
        fitted,
        *laid,
        verdict.converged,
        notes,
        problem,
        solution,
        verdict.budget,
        given,
    )


def searched(
    model: Bladder,
    observations: list[Any],
    free: list[str],
    pitch: float | None,
    bounds: Mapping[str, Any],
    schedule: Any,
    start: Floats | None,
    smoothing: float,
    max_steps: int,
    tolerances: Mapping[str, float],
) -> tuple[Problem, Linear, list[str]]:
    """The search of `fit`, from its checked arguments, with any notes on it."""
    if model._rubs:
        raise InputError(
            "model: friction makes a shape depend on its whole history, which a fit does not know. "
            "Give each fixture friction=0, and lubricate the real ones"
        )
    seen = dict(enumerate(observations))
    if "pressure" in free:
        seen |= {
            at: replace(one, pressure=None)
            for at, one in seen.items()
            if getattr(one, "pressure", 0)
        }
    data: list[Data] = []
    for kind in KINDS:
        own = {at: one for at, one in seen.items() if isinstance(one, kind)}
        data += kind._data(model, own, pitch) if own else []
    others = {name: quantity for one in data for name, quantity in one.quantities.items()}
    others["pressure_zero"] = Quantity(0.0, "Pa", _greatest_pressure(observations))
    usual = ["size", *["width"] * bool(model.mesh.top.size), "pressure_zero"]
    usual += [name for one in data for name in (*one.suspects, *one.optional)]
    free = [name for name in free if name != "pressure"]
    parameters = Parameters(model, free, others, [*tolerances, *usual], bounds, smoothing)
    _check_counts(parameters, data, tolerances)
    forward = Forward(
        parameters, data, schedule, None if start is None else start - model.mesh.points
    )
    problem = Problem(forward, max_steps)

    solution, notes = _best_branch(problem, problem.solve(_first_guess(problem, data)))
    linear = Linear(solution)
    for names in (list(one.optional) for one in data if one.optional and free):
        if (found := suspect(linear, names)) and found.share > 0.5:
            more = solution.free | np.isin(parameters.names, names)
            linear = Linear(
                problem.solve(problem.at(solution.z, solution.shapes, solution.data, more))
            )
            notes.append("The dots are not centred on the top, so their offset was fitted too.")
    return problem, linear, notes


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


def _greatest_pressure(seen: list[Any]) -> float:
    each = [
        one.table.get("pressure", 0) if isinstance(one, Log) else one.pressure or 0 for one in seen
    ]
    return max(100.0, *(np.abs([*p.values()] if isinstance(p, dict) else p).max() for p in each))


def _check_counts(
    parameters: Parameters, data: list[Data], tolerances: Mapping[str, float]
) -> None:
    rows, unknowns = sum(len(one.member) for one in data), int(parameters.free.sum())
    if rows < (2 * unknowns if any(one.strays for one in data) else unknowns + 1):
        raise InputError(f"observations: {rows} points are too few for {unknowns} unknowns")
    if 24 * rows * len(parameters.names) > MAX_JACOBIAN_BYTES:
        raise InputError(
            f"{rows:,} points and {unknowns} unknowns are too many: their derivatives are over the "
            f"limit of {MAX_JACOBIAN_BYTES / 1e6:g} MB"
        )
    for given, tolerance in tolerances.items():
        for at in map(parameters.names.index, parameters.named("", [given])):
            one = parameters.quantities[at]
            if parameters.free[at]:
                raise InputError(f"tolerances: {given} is fitted, so it needs no tolerance")
            if not one.scale and tolerance > abs(one.start) / 2:
                raise InputError(
                    f"tolerances: {given} is {one.start:g} ± {tolerance:g} {one.unit}. Give a "
                    "tolerance of less than half of it, in the same unit, or fit it"
                )


def _first_guess(problem: Problem, data: list[Data]) -> Solution:
    """The model as given, or stiffer if that has no rest shape, with a rough pressure for each."""
    parameters = problem.parameters
    symbols = [name.partition(".")[0] for name in parameters.names]
    stiffer = parameters.free & [s in STIFFENING or s[:-1] == "mu" for s in symbols]
    if (but_thickness := stiffer & (np.array(symbols) != "thickness")).any():
        stiffer = but_thickness
    margin = 0.02 * np.minimum(parameters.high - parameters.low, 1)
    inside = parameters.low + margin, parameters.high - margin
    for tries in range(5 if stiffer.any() else 1):
        z = (tries * np.log(4) * stiffer).clip(*inside)
        try:
            for one in data:
                for name, value in one.guesses(parameters.model(z)).items():
                    at = parameters.names.index(name)
                    z[at] = parameters.coordinates(np.full(len(z), value))[at]
            shapes = problem.forward.shapes(z := z.clip(*inside))
        except SolverError as error:
            failure = error
        else:
            return _aligned(problem, z, shapes, data, parameters.free)
    raise SolverError(f"the fit cannot start from this model: {failure}")


def _aligned(
    problem: Problem, z: Floats, shapes: list[Any], data: list[Data], free: Any
) -> Solution:
    parameters, z = problem.parameters, z.copy()
    each = zip(data, problem.forward.shared_out(shapes), strict=True)
    laid = [one.aligned(parameters.values(z), own) for one, own in each]
    for one in set(laid) - set(data):  # its pose starts afresh
        z[np.isin(parameters.names, list(one.quantities)) & ~parameters.shown] = 0
    return problem.at(z, shapes, laid, free)


def _best_branch(problem: Problem, solution: Solution) -> tuple[Solution, list[str]]:
    """The search keeps to the shapes and the pose that it began with. See if those were right.

    The shapes that `equilibrium` finds from cold are preferred, since a user can find them again.
    """
    size = np.ptp(problem.parameters.start_model.mesh.points, axis=0).max()
    for _ in range(3 * solution.finished):
        try:
            cold = problem.forward.shapes(solution.z, cold=True)
        except SolverError:
            break
        apart = max(np.abs(a.x - b.x).max() for a, b in zip(cold, solution.shapes, strict=True))
        same = apart < 1e-4 * size
        other = _aligned(problem, solution.z, cold, solution.data, solution.free)
        if same and other.data == solution.data:
            return solution, []
        other = problem.solve(other)
        if not other.finished or other.misfit > solution.misfit + (0 if same else 0.01):
            if same:
                return solution, []
            break
        solution = other
    note = (
        "The model has several rest shapes, and from cold `equilibrium` may find another than the "
        "fit's. Give it start=fit.comparisons[i].shape."
    )
    return solution, [note] * solution.finished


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
    if any(isinstance(one, Cloud) and len(one.points) > USED for one in seen):
        notes.append(f"Of each cloud, at most {USED:,} points were used, drawn at random.")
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
