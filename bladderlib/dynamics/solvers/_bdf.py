"""Backward differentiation, orders 1 to 5, for M·ẍ = F(t, x, ẋ).

SciPy's BDF sees only a first-order system, and factors a general matrix of twice the size
(benchmarks/peers.py measures what that costs). Here the formula for ẋ = v is solved for the
positions beforehand, which leaves Newton's method one banded matrix, α²M + αC + K.
"""

from math import isfinite, sqrt, ulp

import numpy as np

from ..._kernels import kernel
from ..._values import Floats
from ._linear import Solve
from ._system import Stalled, System

MAX_ORDER = 5
NEWTON_TOLERANCE = 0.1  # in units of the local error allowed
NEWTON_STEPS = 6
SAFETY = 0.8
STALE = 3  # further Newton steps that show the matrix to be out of date
DRIFT = 2.0  # the factor by which α may change before the matrix is made anew


class Integrator:
    """Steps y = (positions, velocities, work of all forces, each term's own work) through time.

    The past is kept as the divided differences of y over `times`, newest first. They give the
    predictor, the error estimates and the output between steps.
    """

    def __init__(self, system: System, q: Floats, u: Floats, rtol: float, atol: float) -> None:
        self.system, self.rtol, self.atol = system, rtol, atol
        size = len(q)
        self.q, self.u, self.work = slice(size), slice(size, 2 * size), slice(2 * size, None)
        self.t, self.table = 0.0, np.zeros((MAX_ORDER + 3, 2 * size + 1 + len(system.works)))
        self.table[0, self.q], self.table[0, self.u] = q, u
        # With contact, the border weighs as much in the error as all the nodes, and the work more.
        self.emphasis = np.full(len(self.y), 1.0 if system.smooth else sqrt(size / 6))
        self.emphasis[: 2 * size].reshape(2, -1)[:, : system.border.start] = 1.0
        self.emphasis[self.work] *= 1.0 if system.smooth else 10.0
        for block, span in system.block_spans:
            if (
                not block.mechanical
            ):  # what has no mass follows from the rest, and so does its error
                self.emphasis[span], self.emphasis[self.u][span] = 0.0, block.mass * sqrt(size / 6)
        self.solve: Solve | None = None
        self.alpha = 0.0  # at which the smooth terms' matrix was made
        self.rate = 0.5  # of Newton's convergence, when last seen
        self.restart()

    @property
    def y(self) -> Floats:
        return self.table[0]

    def restart(self) -> None:
        """Forget the past, as at the start or after a jump in the pressure."""
        u = self.y[self.u]
        force, powers = self.system.force(self.t, self.y[self.q], u)
        mass, power = self.system.mass, force @ (self.system.mechanical * u)
        self.table[1] = np.concatenate([u, force / np.where(mass, mass, np.inf), [power], powers])
        if not np.isfinite(self.table[1]).all():
            raise Stalled("the forces are not finite")
        self.times = np.array([self.t, self.t])
        self.order, self.held = 1, 0
        self.h = 1 / max(sqrt(np.mean((self.table[1] * self._weights()) ** 2)), 1e3)

    def interpolate(self, t: float) -> Floats:
        """y at a time within the last step."""
        return _basis(t, self.times, self.order)[0] @ self.table[: self.order + 1]

    def step(self, until: float) -> None:
        """Take one step that meets the tolerances and does not pass `until`."""
        weights, self.h = self._weights(), min(self.h, self.system.longest_time_step())
        shortest, failures = 4 * ulp(max(self.t, 1e-9)), 0
        while True:
            h, left = max(self.h, shortest), until - self.t
            t = until if left <= 1.05 * h else self.t + min(h, left / 2)
            h = t - self.t
            y = self._correct(t, weights)
            if y is not None:
                table, gains = _advance(self.table, self.times, t, y, weights, self.order)
                # A jump in the pressure fails every step that spans it, down to the shortest.
                jump = gains[1] < SAFETY and self.h <= shortest
                if gains[1] >= SAFETY or jump:
                    break
            elif self.h <= shortest:
                raise Stalled("the step size has shrunk to nothing")
            failures, self.held = failures + 1, 0
            self.h = h * (0.25 if y is None else max(0.1, gains[1]))
            if failures > 1:
                self.order = max(1, self.order - 1)
        self.t, self.table = t, table
        self.times = np.concatenate([[t], self.times[: MAX_ORDER + 1]])
        self.system.accept()
        if jump:
            self.restart()
        else:
            self._plan(h, gains)

    def _weights(self) -> Floats:
        return self.emphasis / (self.atol + self.rtol * np.abs(self.y))

    def _plan(self, h: float, gains: Floats) -> None:
        """Choose the next step and order. Both stay put for a while, which keeps BDF stable."""
        self.held, best = self.held + 1, int(gains.argmax())
        if self.held <= self.order:
            self.h = h * min(gains[1] / SAFETY * 0.9, 1.0)
        elif best == 1 and 0.95 < gains[1] < 1.15:
            self.h = h
        else:
            self.order += best - 1
            self.h, self.held = h * min(gains[best], 5.0), 0

    def _correct(self, t: float, weights: Floats) -> Floats | None:
        """Solve the implicit formula ẏ = slope + α·(y − guess) at time t."""
        basis = _basis(t, self.times, self.order)
        (guess, slope), alpha = basis @ self.table[: self.order + 1], basis[1, -1] / basis[0, -1]
        stale = self.solve is None or not 1 / DRIFT < alpha / self.alpha < DRIFT
        y = None if stale else self._newton(t, guess, slope, alpha, weights, fresh=False)
        return self._newton(t, guess, slope, alpha, weights, fresh=True) if y is None else y

    def _newton(
        self, t: float, guess: Floats, slope: Floats, alpha: float, weights: Floats, fresh: bool
    ) -> Floats | None:
        system, y = self.system, guess.copy()
        q, u = y[self.q], y[self.u]
        q += (u - slope[self.q]) / alpha
        offset, inertia = system.mass * (slope[self.u] - alpha * u), alpha * system.mass
        # A predicted slip is too rough to tell sticking from sliding, so with contact the matrix
        # and a first step, which cannot count as converged, use the last step's drag. Contact's
        # stiffness changes a thousandfold, so its part of the matrix is never kept.
        contact = not system.smooth
        force, _ = system.force(t, q, u, lagged=contact)
        if fresh or contact:
            self.alpha = alpha if fresh else self.alpha
            self.solve, self.rate = self._factor(alpha, keep=not fresh), 0.5
        if self.solve is None:
            return None
        previous = 0.0
        for iteration in range(-contact, NEWTON_STEPS):
            size = _update(y, self.solve(force - offset - inertia * u), self.alpha, alpha, weights)
            if iteration > 0:
                self.rate = size / previous
            if not size < np.inf or self.rate > 0.9:
                return None
            force, powers = system.force(t, q, u)
            rate = self.rate if iteration else max(self.rate, 0.2)
            if iteration >= 0 and size * rate / (1 - rate) < NEWTON_TOLERANCE:
                break
            previous = size
        else:
            return None
        if iteration >= STALE - contact:
            self.solve = None
        y[self.work] += (
            np.array([force @ (system.mechanical * u), *powers]) - slope[self.work]
        ) / alpha
        return y if isfinite(sum(y[self.work].tolist())) else None

    def _factor(self, alpha: float, keep: bool) -> Solve | None:
        """Solves with α²M + αC + K. With `keep`, it is scaled to the α of the part that is kept."""
        system, inertia, parts = self.system, self.alpha**2 * self.system.mass, {}
        corner = np.diag(inertia[system.border] * alpha / self.alpha)
        for at, (wall, span) in enumerate(zip(system.walls, system.spans, strict=False)):
            matrix = wall.tangent(alpha, system.columns, keep)
            if not (solve := matrix.cholesky(inertia[span]) or matrix.lu(inertia[span])):
                return None
            parts[at] = matrix, solve
        return system.joined(parts, lambda schur: np.linalg.inv(schur + corner))


@kernel
def _update(y: Floats, step: Floats, scale: float, alpha: float, weights: Floats) -> float:
    """Add scale·step to the velocities, and move the positions with them. Returns its RMS size."""
    count, total = len(step), 0.0
    for i in range(count):
        speed, move = scale * step[i], scale / alpha * step[i]
        y[i], y[count + i] = y[i] + move, y[count + i] + speed
        total += (move * weights[i]) ** 2 + (speed * weights[count + i]) ** 2
    return np.sqrt(total / (2 * count))


@kernel
def _basis(t: float, times: Floats, order: int) -> Floats:
    """Newton's basis polynomials at t, and their derivatives: (2, order + 1)."""
    basis = np.zeros((2, order + 1))
    basis[0, 0] = 1.0
    for j in range(order):
        basis[0, j + 1] = basis[0, j] * (t - times[j])
        basis[1, j + 1] = basis[1, j] * (t - times[j]) + basis[0, j]
    return basis


@kernel
def _advance(
    table: Floats, times: Floats, t: float, y: Floats, weights: Floats, order: int
) -> tuple[Floats, Floats]:
    """The table with y added, and how much the step could grow at each of the orders about this."""
    new, gains = np.empty(table.shape), np.zeros(3)
    for i in range(len(y)):
        new[0, i] = y[i]
    span = t - times[0]
    for j in range(len(times)):
        inverse, total = 1 / (t - times[j]), 0.0
        for i in range(len(y)):
            new[j + 1, i] = (new[j, i] - table[j, i]) * inverse
        if 1 <= j <= MAX_ORDER and abs(j - order) <= 1:
            for i in range(len(y)):
                total += (new[j + 1, i] * weights[i]) ** 2
            error = max(span * np.sqrt(total / len(y)), 1e-12)
            gains[j - order + 1] = SAFETY * error ** (-1 / (j + 1))
        span *= t - times[j]
    return new, gains
