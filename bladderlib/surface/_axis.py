"""The cubic splines along one direction of a surface."""

from functools import lru_cache

import numpy as np
from scipy.interpolate import CubicSpline

from .._values import Floats


class Axis:
    """The splines through each unit vector. The fit is linear, so moving markers need no other.

    An end's second derivative is `ratio` times that at the next knot; None is periodic.
    """

    def __init__(self, count: int, span: float, ratio: float | None, closed: bool) -> None:
        self.patches, self.half, self.closed = count - 1, span / 2, closed
        self.cell = span / self.patches
        # SciPy has none of these ends for open data, but takes the second derivatives they imply.
        first, last = _end_moments(count, ratio) / self.cell**2
        knots = np.linspace(-self.half, self.half, count)
        self.spline = CubicSpline(knots, np.eye(count), bc_type=((2, first), (2, last)))
        self._coefficients = self.spline.c
        self.samples = (np.arange(4 * self.patches) + 0.5) / 4  # in patches from the low end
        self.sampled = self.spline(self.samples * self.cell - self.half)

    def basis(self, at: float) -> Floats:
        """The weights and their first two derivatives by the parameter, (3, count).

        `at` counts patches from the low end. Past an open end, the splines go straight on.
        """
        if self.closed:
            at %= self.patches
        inside = min(max(at, 0), self.patches)
        patch = min(int(inside), self.patches - 1)
        x, past = (inside - patch) * self.cell, (at - inside) * self.cell
        powers = [
            [x * x * (x + 3 * past), x * (x + 2 * past), x + past, 1],
            [3 * x * x, 2 * x, 1, 0],
            [0, 0, 0, 0] if past else [6 * x, 2, 0, 0],
        ]
        return np.array(powers) @ self._coefficients[:, patch]


axis_of = lru_cache(maxsize=32)(Axis)


def _end_moments(count: int, ratio: float | None) -> Floats:
    """The second derivatives at both ends, for knots one apart: (2, count)."""
    if count == 2 or ratio == 0:
        return np.zeros((2, count))
    y = np.eye(count)
    system = 4 * y + np.eye(count, k=1) + np.eye(count, k=-1)
    second_differences = np.pad(np.diff(y, 2, axis=0), ((1, 1), (0, 0)))
    if ratio is None:
        system[[0, -1]] = 4 * y[0] + y[1] + y[-2], y[0] - y[-1]
        second_differences[0] = (y[1] - y[0]) - (y[-1] - y[-2])
    else:
        system[[0, -1]] = y[[0, -1]] - ratio * y[[1, -2]]
    return np.linalg.solve(system, 6 * second_differences)[[0, -1]]
