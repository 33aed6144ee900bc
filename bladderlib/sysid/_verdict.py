"""How far a fit's numbers can be trusted, and why."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from .._values import Floats, Mask
from ..dynamics.materials.shell import Shell
from ..errors import InputError, SolverError
from ._data import brief, spread
from ._doubts import BEYOND, disagreement, mesh_error, suspect
from ._linear import FEW, Linear
from ._parameters import SIZES

WIDEST = 10  # the ratio of an interval's ends, beyond which it says next to nothing
MISFIT = 4  # times the noise


class Verdict:
    """Each of `failures` makes every number unreliable, and each of `alarms` deserves a warning.

    An interval reaches out by the root sum of squares of the `spreads`, which could go either way,
    and further on one side by the `shifts`, whose direction is known. Both are in z, by cause.
    """

    def __init__(
        self, linear: Linear, tolerances: Mapping[str, float], refine: bool, max_steps: int
    ) -> None:
        self.linear, self.solution = linear, (solution := linear.solution)
        self.parameters = parameters = solution.forward.parameters
        self.names, self.shown = np.array(parameters.names), solution.free & parameters.shown
        self.failures, self.alarms, self.notes = list[str](), list[str](), list[str]()
        self.deviations = np.sqrt(np.abs(linear.inverse(solution.free).diagonal()))
        self.loose = self.shown & (self.deviations > 3)
        self.spreads, self.shifts = dict[str, Floats](), dict[str, Floats]()

        self._check_search(self._scatter(linear.residuals), max_steps)
        self.converged = not self.failures
        self._check_misses()
        self._explain_loose()
        if (self.shown & ~self.loose).any():
            mesh = self._mesh(refine and not self.failures)
            self._tolerances(tolerances)
            self._suspects(tolerances, mesh)
            self._disagreements(mesh)
        self._tabulate(tolerances)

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

    def _check_search(self, reach: Floats, max_steps: int) -> None:
        parameters, z, linear = self.parameters, self.solution.z, self.linear
        room = np.minimum(z - parameters.low, parameters.high - z)
        bounded = self.shown & (room < 0.01 * np.minimum(parameters.high - parameters.low, 1))
        self.loose &= ~bounded | (reach > 3)
        for name in self.names[bounded & ~self.loose]:
            self.failures.append(
                f"{name} ended on a bound, so the best value lies beyond it. Check every unit."
            )
        free = self.solution.free
        left = linear.step(free, linear.residuals) - linear.inverse(free) @ linear.prior @ z
        near = (np.abs(left) < np.maximum(reach / 2, 1e-3))[self.shown & ~self.loose].all()
        if not self.failures and not (self.solution.finished and near):
            why = "stalled" if self.solution.finished else f"used up its {max_steps} steps"
            advice = "Try another start."
            if (vague := self.shown & (self.deviations > 0.3)).sum() > 1:
                advice = f"The data hardly tell {in_words(self.names[vague])} apart, so fit fewer."
            self.failures.append(f"The search {why} before it reached a minimum. {advice}")
        far = (
            self.shown
            & ~self.loose
            & ~bounded
            & np.isnan(parameters.scales)
            & (np.abs(z) > np.log(50))
        )
        if far.any():
            self.notes.append(
                f"{in_words(self.names[far])} ended over 50 times away from the first guess. "
                "If that surprises you, a unit may be wrong, such as kPa for Pa."
            )

    def _check_misses(self) -> None:
        each = zip(self.solution.data, self.solution.residuals, self.linear.pairs, strict=True)
        for one, residuals, pairs in each if self.shown.any() else ():
            noise = spread(residuals[pairs[0]] - residuals[pairs[1]]).max() / np.sqrt(2)
            misses = one.misses(residuals).max(axis=1)
            missed = misses > np.clip(
                MISFIT * noise * (len(residuals) >= FEW), one.tolerable, 5 * one.tolerable
            )
            if missed.any():
                which, size = np.array(one.members)[missed].tolist(), one.written(misses.max())
                self.failures.append(
                    f"The best model still misses observations {which} by about {size}, far more "
                    f"than noise would. {one.advice}"
                )

    def _explain_loose(self) -> None:
        effects = np.sqrt(np.abs((self.linear.whole - self.linear.prior).diagonal()))
        idle, model = self.loose & (effects < 1 / 3), self.parameters.start_model
        symbols = np.array([name.partition(".")[0] for name in self.names])
        if idle.any():
            why = ""
            if model.material._damping in symbols[idle]:
                why = " Rest shapes say nothing of damping: that takes captures in motion."
            elif {"limit", "c20", "c30"} & set(symbols[idle]):
                why = " The wall has not been stretched far enough to stiffen."
            self.notes.append(
                f"Not identifiable: nothing that was measured depends on "
                f"{in_words(self.names[idle])}, beyond its noise.{why}"
            )
        if (tied := self.loose & ~idle).any():
            why = "Fix one of them, or add observations under other loads."
            if "thickness" in symbols[tied] and "density" not in symbols[tied]:
                why = "A stretched wall shows only its modulus times its thickness. Measure that."
            elif {"mass", "density", "pressure"} & set(symbols[tied]):
                why = (
                    "Rest shapes fix stiffness and pressure only relative to the weight. Fix one "
                    "of them, or add captures at known pressures."
                )
            how = "can change together" if tied.sum() > 1 else "can change greatly"
            self.notes.append(
                f"Not identifiable: {in_words(self.names[tied])} {how} and leave the fit as good. "
                + why
            )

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

    def _tabulate(self, tolerances: Mapping[str, float]) -> None:
        numbers, z, shown = self.parameters.numbers, self.solution.z, self.shown
        reach = np.linalg.norm([*self.spreads.values()], axis=0)
        reach[self.loose | bool(self.failures)] = np.inf
        mesh = self.shifts.get("mesh", 0 * z)
        doubts = np.array([0 * z, *(step for name, step in self.shifts.items() if name != "mesh")])
        low = z - reach + mesh.clip(max=0) + doubts.min(axis=0)
        high = z + reach + mesh.clip(min=0) + doubts.max(axis=0)
        known = high - low <= np.log(WIDEST)
        ends = np.sort([numbers(low), numbers(high)], axis=0)
        units = [one.unit for one in self.parameters.quantities]
        columns = {"value": numbers(z), "low": ends[0], "high": ends[1], "identifiable": known}
        index = pd.Index(self.parameters.names, str, name="parameter")
        self.table = pd.DataFrame(columns | {"unit": units}, index)[shown]
        slope = np.hypot(numbers(z), np.nan_to_num(self.parameters.scales))
        parts = {name: slope * own for name, own in self.spreads.items()}
        parts |= {name: np.abs(numbers(z + own) - numbers(z)) for name, own in self.shifts.items()}
        self.budget = pd.DataFrame(parts, index).rename_axis(columns="cause")
        self.budget[np.isinf(reach)] = np.nan
        self.budget = self.budget[shown]

        if self.failures or not (shown & ~self.loose).any():
            return
        if (wide := shown & ~self.loose & ~known).any():
            self.notes.append(f"The data say little of {in_words(self.names[wide])}.")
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


def in_words(names: Floats | list[str]) -> str:
    *most, last = map(str, names)
    return f"{', '.join(most)} and {last}" if most else last
