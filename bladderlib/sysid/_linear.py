"""A fit near its end, where the residuals are linear in every parameter."""

from copy import copy

import numpy as np
from scipy import stats

from .._values import Floats, Indices, Mask
from ._problem import STRAY, Solution

RESAMPLES = 2000
FEW = 30  # draws, below which their own scatter may flatter a fit


class Linear:
    """Residuals and slopes are in units of the noise, with a list entry for each of the data.

    A method's `free` says which parameters may move. Its result is zero for the others.
    """

    def __init__(self, solution: Solution) -> None:
        self.solution, self.data = solution, solution.data
        self.prior = (prior := solution.forward.parameters.prior).T @ prior
        self.residuals = self.scaled(solution.residuals)
        raw = zip(solution.slopes_by(np.arange(len(solution.z))), solution.noise, strict=True)
        self.slopes = [slope / noise[:, None] for slope, noise in raw]
        each = zip(solution.each, solution.matches, strict=True)
        self.pairs = [one.neighbours(shapes, match) for (one, shapes), match in each]
        self.weights, self.curvatures = list[Floats](), list[Floats]()
        for one, residuals, slopes in zip(self.data, self.residuals, self.slopes, strict=True):
            u = one.strays * (residuals / STRAY) ** 2
            self.weights.append(weights := (1 + u) ** -2)
            # The loss curves less than its weights suggest, by its second derivative's mean.
            flatter = max(np.mean((1 - 3 * u) / (1 + u) ** 3) / weights.mean(), 0.3)
            scaled = slopes * np.sqrt(flatter * weights)[..., None]
            blocks = (
                scaled[one.block == b].reshape(-1, len(prior.T)) for b in np.unique(one.block)
            )
            self.curvatures.append(np.array([rows.T @ rows for rows in blocks]))
        self.whole = sum(own.sum(axis=0) for own in self.curvatures) + self.prior

    def without(self, at: int) -> "Linear":
        """As if one of the data had not been given."""
        other = copy(self)
        other.weights = [own * (i != at) for i, own in enumerate(self.weights)]
        other.curvatures = [own * (i != at) for i, own in enumerate(self.curvatures)]
        other.whole = sum(own.sum(axis=0) for own in other.curvatures) + self.prior
        return other

    def scaled(self, residuals: list[Floats]) -> list[Floats]:
        return [own / noise for own, noise in zip(residuals, self.solution.noise, strict=True)]

    def inverse(self, free: Mask) -> Floats:
        inverse, both = np.zeros(self.whole.shape), np.ix_(free, free)
        inverse[both] = np.linalg.inv(self.whole[both])
        return inverse

    def step(self, free: Mask, residuals: list[Floats]) -> Floats:
        """The change in z that best cancels some residuals."""
        step, matrix, pull = np.zeros(len(free)), self.prior.copy(), np.zeros(len(free))
        for slopes, weights, own in zip(self.slopes, self.weights, residuals, strict=True):
            rows = slopes.reshape(-1, len(free))
            matrix += (weighted := rows.T * weights.ravel()) @ rows
            pull += weighted @ own.ravel()
        step[free] = -np.linalg.solve(matrix[np.ix_(free, free)], pull[free])
        return step

    def after(self, step: Floats, residuals: list[Floats]) -> list[Floats]:
        return [own + slopes @ step for own, slopes in zip(residuals, self.slopes, strict=True)]

    def squares(self, residuals: list[Floats]) -> float:
        return np.sum([np.vdot(w, r**2) for w, r in zip(self.weights, residuals, strict=True)])

    def pattern(self, residuals: list[Floats]) -> float:
        """The part of their sum of `squares` that neighbours have in common, and so is no noise."""
        each = zip(self.weights, residuals, self.pairs, strict=True)
        return sum(np.prod((w**0.5 * own)[pairs], axis=0).mean() * w.size for w, own, pairs in each)

    def correlated(self, at: int, residuals: Floats) -> bool:
        """Whether neighbours err alike, in any component."""
        pulls, pairs = self.weights[at] * residuals, self.pairs[at]
        chance = max(4 / np.sqrt(len(pairs.T)), 0.05)
        alike = np.prod(pulls[pairs], axis=0).mean(axis=0)
        return bool(len(pulls) >= FEW and (alike > chance * np.mean(pulls**2, axis=0).max()).any())

    def scatter(self, free: Mask, residuals: list[Floats]) -> Floats:
        """Half of each 95 % interval in z that is due to each of the data: (data, parameters)."""
        inverse, reach = self.inverse(free), []
        for at, (one, own) in enumerate(zip(self.data, residuals, strict=True)):
            scores = np.einsum("ra,rap->rp", self.weights[at] * own, self.slopes[at])
            if self.correlated(at, own):
                reach.append(self._bootstrap(free, _sums(scores, one.block), self.curvatures[at]))
                continue
            moves, explained = (
                _sums(scores, one.draw) @ inverse,
                inverse @ self.curvatures[at].sum(0),
            )
            variances, draws = (moves**2).sum(axis=0), len(moves)
            if draws < FEW or np.abs(own).max() < 1:  # the noise is then at its floor
                variances = np.maximum(variances, (explained @ inverse).diagonal())
            spare = max(draws - np.trace(explained) / own.shape[1], 1)
            reach.append(stats.t.ppf(0.975, spare) * np.sqrt(variances * draws / spare))
        return np.array(reach)

    def _bootstrap(self, free: Mask, scores: Floats, curvatures: Floats) -> Floats:
        """Resample one kind's blocks. A resample's fit is one Newton step from the whole data's."""
        count, reach = len(scores), np.zeros(len(free))
        extra = np.random.default_rng(0).multinomial(count, [1 / count] * count, RESAMPLES) - 1
        both = np.ix_(free, free)
        matrices = self.whole[both] + np.tensordot(1.0 * extra, curvatures[:, free][..., free], 1)
        steps = np.linalg.solve(matrices, (extra @ scores[:, free])[..., None])[..., 0]
        few = stats.t.ppf(0.975, max(count - 1, 1)) / 1.96
        reach[free] = few * np.quantile(np.abs(steps), 0.95, axis=0)
        return reach


def _sums(values: Floats, groups: Indices) -> Floats:
    groups = np.unique(groups, return_inverse=True)[1]
    return np.column_stack([np.bincount(groups, column) for column in values.T])
