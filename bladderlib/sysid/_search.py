"""From a fit's arguments to its best solution: the first guess, the search, and second tries."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._values import Floats, Mask
from ..dynamics.model import Bladder
from ..errors import InputError, SolverError
from ._data import Data, Quantity, in_words
from ._forward import Forward
from ._linear import Linear
from ._parameters import Parameters
from ._problem import Problem, Solution
from .cloud import Cloud
from .log import Log
from .observations import Observation

KINDS: tuple[Any, ...] = Observation, Cloud, Log
MAX_JACOBIAN_BYTES = 5 * 10**8
STIFFENING = ("k", "shear_modulus", "limit", "c10", "young", "mu", "thickness")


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
    usual += [name for one in data for name in sum(one.optional, one.suspects)]
    free = [name for name in free if name != "pressure"]
    parameters = Parameters(model, free, others, [*tolerances, *usual], bounds, smoothing)
    _check_counts(parameters, data, tolerances)
    forward = Forward(
        parameters, data, schedule, None if start is None else start - model.mesh.points
    )
    problem = Problem(forward, max_steps)

    solution, notes = _best_branch(problem, problem.solve(_first_guess(problem, data)))
    linear = Linear(solution)
    for names in (group for one in data for group in one.optional):
        if better := _with_more(problem, linear, np.isin(parameters.names, names)):
            linear = better
            notes.append(
                f"The dots are not centred on the top, so {in_words(list(names))} had to be fitted."
            )
    return problem, linear, notes


def _with_more(problem: Problem, linear: Linear, more: Mask) -> Linear | None:
    """The fit with `more` parameters free, if that removes over half of the residuals' pattern."""
    now, residuals = linear.solution, linear.residuals
    after = linear.after(linear.step(now.free | more, residuals), residuals)
    pattern = linear.pattern(residuals)
    if not now.finished or linear.squares(residuals) - linear.squares(after) < max(25, pattern / 4):
        return None
    other = Linear(problem.solve(problem.at(now.z, now.shapes, now.data, now.free | more)))
    left = other.pattern(other.residuals) * np.exp(2 * (other.solution.misfit - now.misfit))
    return other if other.solution.finished and left < pattern / 2 else None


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
