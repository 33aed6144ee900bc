"""Identification by shape: the parameters whose model lies closest to the dots."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks as check
from .._values import Floats
from ..dynamics._validity import warn_if_unphysical
from ..dynamics.air import ATMOSPHERE, gauge
from ..dynamics.model import Bladder
from ..dynamics.rest import rest_shape
from ..dynamics.results import Shape
from ..dynamics.schedule import Schedule
from ..errors import InputError, ModelWarning, SolverError
from ._forward import Forward
from ._parameters import Parameters
from ._problem import Problem, Solution
from ._verdict import judge
from .comparison import Comparison, Pose, compare
from .observations import Observation, checked

MAX_JACOBIAN_BYTES = 5 * 10**8


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """What `fit` found.

    table        by parameter: `value`, its 95 % interval `low` and `high`, and `identifiable`
    model        the fitted model, and `pitch` the dots' spacing in m
    comparisons  each observation laid on its fitted shape, all with the one `pose`
    map          if one was fitted, its factor under each dot of the first grid
    converged    whether the search ended at a minimum, and on no bound
    notes        in words: what went wrong, what the data leave open, and what is assumed
    """

    table: pd.DataFrame
    model: Bladder
    pitch: float
    pose: Pose
    comparisons: list[Comparison]
    map: Floats | None
    converged: bool
    notes: list[str]
    _problem: Problem = field(repr=False)
    _solution: Solution = field(repr=False)

    @property
    def pressures(self) -> Floats:
        """Each observation's commanded gauge pressure in Pa, given or fitted."""
        return np.array([one.shape.commanded for one in self.comparisons])

    @property
    def residuals(self) -> Floats:
        """Measured less predicted, (observations, rows, columns, 3) in m, in the model's frame."""
        first = self.comparisons[0].residuals.shape
        return np.array(
            [np.rot90(c.residuals, c.residuals.shape != first) for c in self.comparisons]
        )

    @property
    def rms(self) -> float:
        """Root mean square of all the residuals in z, in m."""
        return np.sqrt(np.nanmean(self.residuals[..., 2] ** 2))

    def __repr__(self) -> str:
        table = [self._shown().to_string()] * bool(len(self.table))
        return "\n".join([self._summary(), *table, *self.notes])

    def _repr_html_(self) -> str:
        table = self._shown().to_html() * bool(len(self.table))
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        return f"<p>{escape(self._summary())}</p>{table}<ul>{notes}</ul>"

    def _summary(self) -> str:
        errors = [f"{1e3 * one.rms:.2f}" for one in self.comparisons]
        each = " and ".join(errors) if len(errors) < 3 else f"{1e3 * self.rms:.2f}"
        state = "" if self.converged else ", NOT CONVERGED"
        return (
            f"Fit of {len(errors)} capture{'s' * (len(errors) > 1)}{state}: z error {each} mm RMS"
        )

    def _shown(self) -> pd.DataFrame:
        def brief(x: float) -> str:
            return np.format_float_positional(x, 4, fractional=False, trim="-")

        numbers = self.table[["value", "low", "high"]].map(brief)
        units = [self._problem.parameters.units[name] for name in self.table.index]
        return numbers.assign(unit=units, identifiable=self.table.identifiable).rename_axis(None)


def fit(
    model: Bladder,
    observations: Sequence[Observation],
    free: Sequence[str] | None = None,
    pitch: float = 0.009,
    *,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    schedule: Any = None,
    start: Any = None,
    smoothing: float = 1.0,
    max_steps: int = 100,
) -> Fit:
    """Fit the `free` parameters, any unknown pressures, and one camera pose for all observations.

    `free` takes the names of `model.replace`, whose values in `model` are the first guess; by
    default it is the stiffness alone. It may also hold "pitch", "pressure" (to doubt each one that
    is not zero), and one of "k.map", "shear_modulus.map" and "thickness.map": a smooth factor,
    held the closer to 1 the greater `smoothing` is. `bounds` gives (low, high) by name.

    Timed observations need the `schedule` of the pressure. At t = 0 the bladder is still, in the
    shape `start`, or else in its rest shape under the schedule's first pressure.

    A fit that fails, ends on a bound or misses the dots gives a ModelWarning, and unbounded
    intervals. Read its `notes`.
    """
    check.instance("model", model, Bladder)
    pitch = check.number("pitch", pitch, "positive")
    seen = checked(observations, model.mesh, pitch)
    free = [model.material._stiffness] if free is None else free
    free = [free] if isinstance(free, str) else free
    check.instance("free", free, list, tuple)
    if "pressure" in free:
        seen = [Observation(one.grid) if one.pressure else one for one in seen]
    unknown = [at for at, one in enumerate(seen) if one.pressure is None and one.time is None]
    smoothing = check.number("smoothing", smoothing, "positive")
    parameters = Parameters(
        model, free, pitch, unknown, {} if bounds is None else bounds, smoothing
    )
    forward = Forward(parameters, seen, _checked_schedule(schedule, start, seen), start)
    problem = Problem(forward, seen, check.count("max_steps", max_steps, 1))
    dots, unknowns = len(problem.points), len(parameters.names) + 6
    if dots < 2 * unknowns:
        raise InputError(f"observations: {dots} dots are too few for {unknowns} unknowns")
    if 24 * dots * unknowns > MAX_JACOBIAN_BYTES:
        raise InputError(
            f"{dots:,} dots and {unknowns} unknowns are too many: their derivatives are over the "
            f"limit of {MAX_JACOBIAN_BYTES / 1e6:g} MB"
        )

    z, shapes = _first_guess(problem, seen)
    solution, notes = _best_branch(problem, problem.solve(z, shapes, *problem.posed(z, shapes)))
    z = solution.z
    found = problem.comparisons(z, solution.shapes, solution.pose, solution.turn)
    verdict = judge(problem, solution, found)
    for failure in verdict.failures:
        warnings.warn(f"The fit is not to be trusted. {failure}", ModelWarning, stacklevel=2)
    for shape in solution.shapes[: len(forward.states)]:
        warn_if_unphysical(model, shape.x)
    fitted = parameters.model(z)
    notes = verdict.failures + verdict.notes + notes + _assumptions(fitted, parameters, seen)
    laid = (
        parameters.pitch(z),
        solution.pose,
        found,
        parameters.map(z, problem.on_top(z, solution.turn)[0]),
    )
    return Fit(verdict.table, fitted, *laid, verdict.converged, notes, problem, solution)


def _checked_schedule(schedule: Any, start: Any, seen: list[Observation]) -> Any:
    times = [one.time for one in seen if one.time is not None]
    if not times:
        if schedule is not None or start is not None:
            raise InputError("schedule and start are for observations that have a time")
        return None
    if schedule is None:
        raise InputError("observations that have a time need the pressure's schedule=")
    if not max(times):
        raise InputError("observations: at least one time must be after 0")
    return schedule if callable(schedule) else Schedule([0], [gauge("schedule", schedule)])


def _first_guess(problem: Problem, seen: list[Observation]) -> tuple[Floats, list[Shape]]:
    """The model as given, or stiffer if that has no rest shape, with a rough pressure for each."""
    parameters = problem.parameters
    stiffness = parameters.start_model.material._stiffness
    stiffer = np.log(4) * np.array(
        [name.partition(".")[0] == stiffness for name in parameters.names]
    )
    margin = 0.02 * np.minimum(parameters.high - parameters.low, 1)
    inside = parameters.low + margin, parameters.high - margin
    for tries in range(5 if stiffer.any() else 1):
        z = (tries * stiffer).clip(*inside)
        try:
            rough = _rough_pressures(parameters, z, seen)
            z[list(parameters.pressure_at.values())] = np.arcsinh(rough / parameters.lift)
            return z.clip(*inside), problem.forward.shapes(z.clip(*inside))
        except SolverError as error:
            failure = error
    raise SolverError(f"the fit cannot start from this model: {failure}")


def _rough_pressures(parameters: Parameters, z: Floats, seen: list[Observation]) -> Floats:
    """Climb a ladder of pressures for as long as any capture is matched better."""
    grids = [seen[at].grid for at in parameters.pressure_at]
    best, least = np.zeros(len(grids)), np.full(len(grids), np.inf)
    model, pressure, shape = parameters.model(z), 0.0, None
    while grids and pressure < ATMOSPHERE:
        try:
            shape = rest_shape(model, pressure, shape)
        except SolverError:
            if shape is not None:  # otherwise it may yet stand with more air
                break
        else:
            errors = np.array([compare(shape, grid, parameters.start_pitch).rms for grid in grids])
            if (errors > 1.2 * least).all():
                break
            best, least = np.where(errors < least, pressure, best), np.minimum(errors, least)
        pressure = 3 * pressure or 1.5 * parameters.lift
    return best


def _best_branch(problem: Problem, solution: Solution) -> tuple[Solution, list[str]]:
    """The search keeps to the shapes and the corner that it began with. See if those were right.

    The shapes that `equilibrium` finds from cold are preferred, since a user can find them again.
    """
    size = np.ptp(problem.mesh.points, axis=0).max()
    for _ in range(3):
        if not solution.finished:
            break
        try:
            cold = problem.forward.shapes(solution.z, cold=True)
        except SolverError:
            break
        apart = max(np.abs(a.x - b.x).max() for a, b in zip(cold, solution.shapes, strict=True))
        turn, pose = problem.posed(solution.z, cold)
        if apart < 1e-5 * size and turn == solution.turn:
            return solution, []
        other = problem.solve(solution.z, cold, turn, pose)
        if not other.finished or other.cost > (1.02 if apart >= 1e-5 * size else 1) * solution.cost:
            if apart < 1e-5 * size:
                return solution, []
            break
        solution = other
    note = (
        "The model has several rest shapes, and from cold `equilibrium` may find another than the "
        "fit's. Give it start=fit.comparisons[i].shape."
    )
    return solution, [note] * solution.finished


def _assumptions(model: Bladder, parameters: Parameters, seen: list[Observation]) -> list[str]:
    notes = []
    if model._own_mass and any(n.startswith(("thickness", "density")) for n in parameters.names):
        notes.append(f"The fitted wall weighs {model.mass:.3g} kg.")
    weighed = model.gravity and not {"mass", "density"} & set(parameters.names)
    if parameters.names and weighed and not any(one.pressure or one.time for one in seen):
        given = f"a mass of {np.sum(model.mass):g} kg"
        if model._own_mass:
            given = f"a density of {model.material._value(model.mesh, 'density'):g} kg/m³"
        notes.append(
            f"No pressure but zero was given, so only the weight sets the scale. Stiffness and "
            f"pressure assume {given}, and are in proportion to it."
        )
    return notes
