"""The search for the constants with which a law best follows some material tests."""

from dataclasses import astuple
from itertools import combinations
from typing import Any

import numpy as np
from scipy.optimize import approx_fprime, least_squares, nnls

from .._values import Floats
from ..dynamics.materials._law import Law
from ..dynamics.materials.laws import Film, Gent, MooneyRivlin, NeoHooke, Ogden
from ..errors import InputError
from ._specimens import Specimen, squares

POWERS = (1.3, -2.0, 5.0, 2.5, 10.0, -5.0)  # Ogden's searches start from combinations of these
MOST_POWER, STARTS, TINY = 25.0, 4, 1e-9
IDLE = 1e-4  # an Ogden term's share of the stress, below which it is left out


class LawSearch:
    """Least squares in coordinates x that are of order 1, and whose bounds keep the law valid.

    Moduli are in units of the tests' own. Gent's limit is its reciprocal, so that "no limit" is
    0 and not infinity. An Ogden term's size is what it gives at the tests' extreme stretches.
    """

    def __init__(self, kind: Any, specimens: list[Specimen]) -> None:
        self.kind, self.specimens = kind, specimens
        self.weight = np.concatenate([one.weight for one in specimens])
        self.measured = self.weight * np.concatenate([one.stress for one in specimens])
        unit = self._weighted(NeoHooke(1))
        self.modulus = float(np.abs(self.measured).sum() / np.abs(unit).sum())
        a, b = np.hstack([squares(NeoHooke(1), one.mode, one.stretch) for one in specimens])
        stretches = np.sqrt([a, b, 1 / (a * b)])
        self.extremes = stretches.min(), stretches.max()
        self.least_limit = float((stretches**2).sum(axis=0).max() - 3)

    def constants(self, x: Floats) -> Floats:
        """The law's constants, in the order of its arguments."""
        if self.kind is Ogden:
            sizes, alpha = x.reshape(2, -1)
            return np.concatenate([sizes * self._mu_of_unit_size(alpha), alpha])
        first, *others = self.modulus * x
        if self.kind is Gent:
            return np.array([first, self.least_limit / x[1]])
        if self.kind is Film:
            return np.array([first, x[1]])
        return np.array([first - others[0] if self.kind is MooneyRivlin else first, *others])

    def law(self, x: Floats) -> Law:
        values = self.constants(x)
        return self.kind(*(values.reshape(2, -1) if self.kind is Ogden else values))

    def solve(self, count: int, start: Law | None) -> Any:
        """SciPy's result for `count` constants, the best of a few searches."""
        if start is not None:
            starts = [self._coordinates(start)]
        elif self.kind is Ogden:
            each = map(self._ogden_start, combinations(POWERS, count // 2))
            starts = sorted(each, key=lambda x: np.square(self._residuals(x)).sum())[:STARTS]
        else:
            starts = [np.array([1, 0.3 * (self.kind in (Gent, Film)), 0][:count])]
        best = min(map(self._descend, starts), key=lambda result: result.cost)
        return self._without_idle_terms(best) if self.kind is Ogden else best

    def intervals(self, x: Floats, spread: Floats) -> tuple[Floats, Floats]:
        """The constants' lows and highs, where x's own 95 % covariance is spread·spreadᵀ."""
        slopes = approx_fprime(x, self.constants, 1e-7 * np.maximum(np.abs(x), TINY))
        reach = np.linalg.norm(slopes.reshape(len(x), -1) @ spread, axis=1)
        low, high = self.constants(x) - reach, self.constants(x) + reach
        if self.kind is Gent:  # the interval is even about the reciprocal
            least, most = x[1] + np.linalg.norm(spread[1]) * np.array([-1, 1])
            low[1] = self.least_limit / min(most, 1)
            high[1] = self.least_limit / least if least > 0 else np.inf
        if self.kind is Film:
            low[1], high[1] = max(low[1], 0), min(high[1], 0.5)
        return low, high

    def _weighted(self, law: Law) -> Floats:
        return self.weight * np.concatenate([one.predicted(law) for one in self.specimens])

    def _residuals(self, x: Floats) -> Floats:
        try:
            return self._weighted(self.law(x)) - self.measured
        except InputError:  # terms of both signs left no shear modulus, so the search must go back
            return np.full_like(self.measured, 1e6)

    def _descend(self, x: Floats) -> Any:
        low, high = np.full(len(x), -np.inf), np.full(len(x), np.inf)
        if self.kind is Ogden:  # each term keeps its sign
            terms = len(x) // 2
            low[:terms][x[:terms] >= 0], high[:terms][x[:terms] < 0] = 0, 0
            low[terms:], high[terms:] = -MOST_POWER, MOST_POWER
        else:
            low[0] = TINY
        if self.kind in (Gent, Film):
            low[1], high[1] = (TINY, 1 - 1e-6) if self.kind is Gent else (0, 0.5)
        x = np.clip(x, low, high)
        return least_squares(self._residuals, x, "3-point", (low, high), ftol=1e-7, max_nfev=300)

    def _without_idle_terms(self, result: Any) -> Any:
        """A term that adds nothing has an arbitrary power, and could explode beyond the tests."""
        sizes, powers = terms = result.x.reshape(2, -1)
        shares = np.abs(sizes) * np.linalg.norm(self._unit_terms(powers), axis=0)
        needed = shares > IDLE * shares.max()
        return result if needed.all() else self._descend(terms[:, needed].ravel())

    def _unit_terms(self, powers: Any) -> Floats:
        """With the powers held, the stress is linear in the terms' sizes."""
        return np.column_stack([self._weighted(self.law(np.array([1, each]))) for each in powers])

    def _mu_of_unit_size(self, alpha: Floats) -> Floats:
        return self.modulus / (alpha * sum(stretch**alpha for stretch in self.extremes))

    def _ogden_start(self, powers: tuple[float, ...]) -> Floats:
        sizes = nnls(self._unit_terms(powers), self.measured)[0]
        return np.concatenate([np.maximum(sizes, 1e-3), powers])

    def _coordinates(self, law: Any) -> Floats:
        """The inverse of `law`."""
        values = np.ravel(astuple(law))
        if self.kind is Ogden:
            mu, alpha = values.reshape(2, -1)
            alpha = alpha.clip(-MOST_POWER, MOST_POWER)
            return np.concatenate([mu / self._mu_of_unit_size(alpha), alpha])
        x = values / self.modulus
        if self.kind is MooneyRivlin:
            x[0] += x[1]
        elif self.kind in (Gent, Film):
            x[1] = min(self.least_limit / values[1], 0.9) if self.kind is Gent else values[1]
        return x
