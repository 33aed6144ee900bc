"""The search for the parameters whose residuals are least, each kind weighed by its own noise."""

from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from .._progress import progress_bar
from .._threads import one_thread
from .._values import Floats, Indices, Mask
from ..dynamics.results import Shape
from ..errors import InputError, SolverError
from ._data import BLOCKS, Data
from ._forward import STEP, Forward

STRAY = 3.8  # times the noise: the scale of Geman and McClure's loss that is 95 % efficient


class Solution:
    """The model laid on the `data` at one z, of which the `free` part may move."""

    finished = False  # whether a search came to its end here

    def __init__(
        self, forward: Forward, data: list[Data], free: Mask, z: Floats, shapes: list[Shape]
    ) -> None:
        self.forward, self.data, self.free, self.z, self.shapes = forward, data, free, z, shapes
        self.values = forward.parameters.values(z)
        self.each = list(zip(data, forward.shared_out(shapes), strict=True))
        self.matches = [one.match(self.values, own) for one, own in self.each]
        self.residuals = self._residuals(z, shapes)
        self.noise = [one.noise(own) for one, own in zip(data, self.residuals, strict=True)]

    @cached_property
    def slopes(self) -> list[Floats]:
        return self.slopes_by(np.flatnonzero(self.free))

    def slopes_by(self, columns: Indices) -> list[Floats]:
        """The residuals' derivatives, (rows, components, columns) for each of the data."""
        slopes: list[Floats] = [np.zeros((*own.shape, len(columns))) for own in self.residuals]
        for at, shapes in enumerate(self.forward.stepped(self.z, self.shapes, columns)):
            moved = self._residuals(self.z + STEP * np.eye(len(self.z))[columns[at]], shapes)
            for slope, after, before in zip(slopes, moved, self.residuals, strict=True):
                slope[..., at] = (after - before) / STEP
        return slopes

    @property
    def misfit(self) -> float:
        """The logarithm of a typical residual, by which two solutions can be ranked."""
        sizes = [own.size for own in self.residuals]
        return float(np.average([np.log(noise).mean() for noise in self.noise], weights=sizes))

    def comparisons(self) -> list[Any]:
        """In the order of the observations."""
        found: dict[int, Any] = {}
        for one, own in self.each:
            found |= zip(one.members, one.comparisons(self.values, own), strict=True)
        return [found[at] for at in sorted(found)]

    def _residuals(self, z: Floats, shapes: list[Shape]) -> list[Floats]:
        values = self.forward.parameters.values(z)
        each = zip(self.data, self.forward.shared_out(shapes), self.matches, strict=True)
        return [one.residuals(values, own, match) for one, own, match in each]


class Problem:
    """The loss of a residual r is r²/(1 + (r/STRAY)²), with r in units of the noise."""

    def __init__(self, forward: Forward, max_steps: int) -> None:
        self.forward, self.parameters, self.max_steps = forward, forward.parameters, max_steps
        self.weights: Floats = np.ones(BLOCKS**2)

    def weighted(self, by_block: Floats) -> "Problem":
        other = copy(self)
        other.forward, other.weights = copy(self.forward), by_block
        return other

    def at(self, z: Floats, shapes: list[Shape], data: list[Data], free: Mask) -> Solution:
        return Solution(self.forward, data, free, z, shapes)

    @one_thread()
    def solve(self, now: Solution) -> Solution:
        """The noise is known only from the residuals, so search roughly until it settles."""
        left, rough = self.max_steps, True
        with progress_bar("fitting: step {n}, {elapsed}") as bar:
            while now.free.any():
                before = np.hstack(now.noise)
                now, steps, ended = self._descend(now, left, rough, bar)
                if not ended or not (left := left - steps):
                    return now
                change = np.abs(np.log(np.hstack(now.noise) / before)).max()
                # Between several kinds, the balance matters more than the scale of one's loss.
                if not rough and change < (0.03 if now.data[1:] else 0.15):
                    break
                rough = change > 0.15
        now.finished = True
        return now

    def _descend(
        self, start: Solution, steps: int, rough: bool, bar: Any
    ) -> tuple[Solution, int, bool]:
        free, prior, tried, accepted = start.free, self.parameters.prior, start, start
        scales = [
            (np.sqrt(self.weights[one.block])[:, None] / noise, one.strays / (STRAY * noise))
            for one, noise in zip(start.data, start.noise, strict=True)
        ]
        rows = sum(own.size for own in start.residuals)

        def residuals(step: Floats) -> Floats:
            nonlocal tried
            z = start.z.copy()
            z[free] += step
            if not np.array_equal(z, tried.z):
                bar.update()
                with suppress(SolverError, InputError):
                    tried = self.at(z, self.forward.shapes(z), start.data, free)
                if tried.z is not z:  # the optimiser answers with a shorter step
                    return np.full(rows + len(prior), np.nan)
            each = zip(tried.residuals, scales, strict=True)
            return np.concatenate(
                [a * r / np.hypot(1, b * r) for r, (a, b) in each] + [prior @ z], None
            )

        def jacobian(_: Floats) -> Floats:
            nonlocal accepted
            accepted = tried
            each = zip(tried.slopes, tried.residuals, scales, strict=True)
            parts = [slope * (a / np.hypot(1, b * r) ** 3)[..., None] for slope, r, (a, b) in each]
            return np.vstack([part.reshape(-1, free.sum()) for part in parts] + [prior[:, free]])

        result = least_squares(
            residuals,
            np.zeros(free.sum()),
            jacobian,
            bounds=[
                (limit - start.z)[free] for limit in (self.parameters.low, self.parameters.high)
            ],
            ftol=0.03 if rough else np.clip(0.02 / rows, 1e-6, 1e-4),
            xtol=1e-7,
            gtol=1e-9,
            max_nfev=steps + 1,
        )
        return accepted, result.nfev - 1, result.status > 0
