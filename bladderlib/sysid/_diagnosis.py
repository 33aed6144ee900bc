"""Whether a fit's search succeeded, and which parameters the data leave open."""

import numpy as np

from .._values import Floats
from ._data import in_words, spread
from ._linear import FEW, Linear

MISFIT = 4  # times the noise


class Diagnosis:
    """Each of `failures` makes every number unreliable. A `loose` parameter is not identifiable.

    `deviations` are the parameters' standard deviations, and `reach` is how far the scatter of the
    data could move them. Both are in z.
    """

    def __init__(self, linear: Linear, deviations: Floats, reach: Floats, max_steps: int) -> None:
        self.linear, self.solution = linear, (solution := linear.solution)
        self.parameters = parameters = solution.forward.parameters
        self.names, self.shown = np.array(parameters.names), solution.free & parameters.shown
        self.deviations, self.loose = deviations, self.shown & (deviations > 3)
        self.failures, self.notes = list[str](), list[str]()

        self._check_search(reach, max_steps)
        self.converged = not self.failures
        self._check_misses()
        self._explain_loose()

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
