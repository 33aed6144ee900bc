"""How far a fit's numbers can be trusted, and why."""

from collections.abc import Mapping

import numpy as np

from .._values import Floats, Mask
from ..dynamics.materials.shell import Shell
from ..errors import InputError, SolverError
from ._data import brief, in_words
from ._diagnosis import Diagnosis
from ._doubts import BEYOND, disagreement, mesh_error, suspect
from ._intervals import tabulate
from ._linear import Linear
from ._parameters import SIZES


class Verdict:
    """Each of `failures` makes every number unreliable, and each of `alarms` deserves a warning.

    It gathers the causes of error that `tabulate` makes the intervals from: the `spreads`, which
    could go either way, and the `shifts`, whose direction is known. Both are in z, by cause.
    """

    def __init__(
        self, linear: Linear, tolerances: Mapping[str, float], refine: bool, max_steps: int
    ) -> None:
        self.linear, self.solution = linear, (solution := linear.solution)
        self.parameters = parameters = solution.forward.parameters
        self.names, self.shown = np.array(parameters.names), solution.free & parameters.shown
        self.deviations = np.sqrt(np.abs(linear.inverse(solution.free).diagonal()))
        self.spreads, self.shifts = dict[str, Floats](), dict[str, Floats]()

        found = Diagnosis(linear, self.deviations, self._scatter(linear.residuals), max_steps)
        self.converged, self.loose = found.converged, found.loose
        self.failures, self.alarms, self.notes = found.failures, list[str](), found.notes
        if (self.shown & ~self.loose).any():
            mesh = self._mesh(refine and not self.failures)
            self._tolerances(tolerances)
            self._suspects(tolerances, mesh)
            self._disagreements(mesh)
        unbounded = self.loose | bool(self.failures)
        self.table, self.budget = tabulate(solution, self.spreads, self.shifts, unbounded)
        self._explain_intervals(tolerances)

    def _scatter(self, residuals: list[Floats]) -> Floats:
        linear, data = self.linear, self.solution.data
        parts = linear.scatter(self.solution.free, residuals)
        if self.parameters.knots.any():  # a resample cannot show what the smoothing has held back
            parts *= np.maximum(
                1, 1.96 * self.deviations / np.linalg.norm(parts, axis=0).clip(1e-99)
            )
        causes = [f"scatter of the {one.name}" for one in data] if data[1:] else ["scatter"]
        self.spreads |= zip(causes, parts, strict=True)
        self.correlated = any(linear.correlated(*one) for one in enumerate(residuals))
        return np.linalg.norm(parts, axis=0)

    def _mesh(self, refine: bool) -> list[Floats] | None:
        if not isinstance(self.parameters.start_model.material, Shell):
            self.notes.append("A spring's constants hold for this mesh alone.")
            return None
        if not refine:
            self.notes += ["The mesh's error is not in the intervals."] * (not self.failures)
            return None
        try:
            change = self.linear.scaled(mesh_error(self.solution))
        except (InputError, SolverError) as error:
            self.alarms.append(
                f"The mesh's error is not in the intervals. On a finer mesh, {error}."
            )
            return None
        self.shifts["mesh"] = step = self.linear.step(self.solution.free, change)
        # A pattern that the finer mesh removes is the mesh's error, and not scatter as well.
        coarse = self.linear.residuals
        finer = [
            a + b / BEYOND for a, b in zip(coarse, self.linear.after(step, change), strict=True)
        ]
        self._scatter(min(coarse, finer, key=self.linear.squares))
        if (moved := self.shown & ~self.loose & (np.abs(step) > 0.02)).any():
            self.notes.append(
                "The mesh is coarse: a very fine one would give about "
                f"{self._values(step, moved)}. The intervals reach that far."
                + " That estimate is rough, so refine the mesh, or grade a box's."
                * bool(np.abs(step[moved]).max() > 0.05)
            )
        return change

    def _tolerances(self, tolerances: Mapping[str, float]) -> None:
        parameters, linear = self.parameters, self.linear
        for name, tolerance in tolerances.items():
            at = parameters.names.index(name)
            one = parameters.quantities[at]
            change = [
                slopes[..., at] * tolerance / np.hypot(one.start, one.scale)
                for slopes in linear.slopes
            ]
            self.spreads[name] = np.abs(linear.step(self.solution.free, change))

    def _suspects(self, tolerances: Mapping[str, float], mesh: list[Floats] | None) -> None:
        data, told = self.solution.data, self.names[~self.solution.free].tolist()
        usual = [*SIZES, "pressure_zero", *(name for one in data for name in one.suspects)]
        groups = [[name] for name in usual] + [
            list(one.optional[-1]) for one in data if one.optional
        ]
        for names in filter(None, ([name for name in group if name in told] for group in groups)):
            if not (found := suspect(self.linear, names, mesh)):
                continue
            own, name = np.isin(self.names, names), names[0] if len(names) == 1 else "offset"
            change = self.parameters.numbers(found.step) - self.parameters.starts
            if np.abs(change[own]).max() < tolerances.get(name, 0):
                continue
            # An unchecked mesh's error can look much like a wrong size.
            sure = mesh or not isinstance(self.parameters.start_model.material, Shell)
            (self.alarms if sure and found.share > 0.5 else self.notes).append(
                f"A wrong {name} is a possible cause of {100 * found.share:.0f} % of the pattern "
                f"in the residuals, which would shrink with {self._values(found.step, own, 4)}. "
                "Check it, or add it to `free`."
                + " The intervals allow for that."
                * (not self.failures)
            )
            self.shifts[f"{name} in doubt"] = found.step * ~own

    def _disagreements(self, mesh: list[Floats] | None) -> None:
        data = self.solution.data
        for at, one in enumerate(data if data[1:] and not self.failures else []):
            if (step := disagreement(self.linear, at, mesh)) is not None:
                self.shifts[f"{one.name} in doubt"] = step
                self.alarms.append(
                    f"The observations disagree: without the {one.name}, the fit would give about "
                    f"{self._values(step, step != 0)}. The intervals reach that far."
                )

    def _explain_intervals(self, tolerances: Mapping[str, float]) -> None:
        determined = ~self.loose[self.shown]
        if self.failures or not determined.any():
            return
        if (wide := determined & ~self.table.identifiable.to_numpy()).any():
            self.notes.append(f"The data say little of {in_words(self.names[self.shown][wide])}.")
        causes = ["the scatter of the data"]
        if self.correlated:
            causes[0] += " (by a block bootstrap, as the residuals are correlated)"
        causes += ["the mesh"] * ("mesh" in self.shifts)
        causes += [f"the tolerance of {in_words(list(tolerances))}"] if tolerances else []
        self.notes.append(
            f"The 95 % intervals allow for {in_words(causes)}: see `budget`. They take the kind of "
            "model to be right, and all else that has no tolerance to be exact."
        )

    def _values(self, step: Floats, which: Mask, digits: int = 3) -> str:
        numbers = self.parameters.numbers(self.solution.z + step)
        each = zip(self.names, numbers, self.parameters.quantities, which, strict=True)
        return in_words(
            [f"{n} = {brief(x, digits)} {one.unit}".strip() for n, x, one, due in each if due]
        )
