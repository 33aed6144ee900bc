"""The bladder's own integrator, on a unit with a body."""

from typing import Any

import numpy as np
from scipy.linalg import lu_factor, lu_solve

from .._values import Floats
from ..dynamics._bdf import DRIFT, STALE, Integrator
from ..dynamics._linear import Solve
from ._assembly import Assembly


class Stepper(Integrator):
    trial_steps = 1  # in which friction lags

    def __init__(self, assembly: Assembly, q: Floats, u: Floats, rtol: float, atol: float) -> None:
        # The body, and the work, each weigh as much in the error as all the nodes together.
        self.emphasis = np.full(2 * len(q) + 1 + len(assembly.works), np.sqrt(len(q) / 6))
        self.emphasis[: 2 * len(q)].reshape(2, -1)[:, : assembly.nodal] = 1.0
        system: Any = _Linearised(assembly)
        super().__init__(system, float, q, rtol, atol)
        self.table[0, self.u], self.accept = u, system.accept
        self.restart()

    def step(self, until: float) -> None:
        super().step(until)
        self.accept()

    def _weights(self) -> Floats:
        return self.emphasis * super()._weights()

    def _correct(self, t: float, weights: Floats) -> Floats | None:
        self.solve = None  # `_Linearised` decides which part of the matrix to keep
        return super()._correct(t, weights)


class _Linearised:
    """An assembly of one station, as the integrator sees a system and its matrix.

    Touching, parting, sticking and slipping change the contact's stiffness a thousandfold, and an
    old one that is too stiff makes Newton's steps look converged. So that small part is made anew
    for every step, and joined by Woodbury's formula to the bladder's, which can be kept.
    """

    def __init__(self, assembly: Assembly) -> None:
        self.assembly, self.mass, self.works = assembly, assembly.mass, assembly.works
        (self.station,) = assembly.stations
        self.first: tuple[Floats, Floats] | None = None
        self.kept: Solve | None = None
        self.alpha = self.kept_alpha = 1.0
        self.calls, self.accepted, self.grounded = 0, False, False

    def force(self, q: Floats, u: Floats, t: float) -> tuple[Floats, Floats]:
        self.calls += 1
        first, self.first = self.first, None
        return first or self.assembly.force(q, u, t)

    def accept(self) -> None:
        self.assembly.accept()
        self.accepted = True

    def tangent(self, q: Floats, u: Floats, t: float, alpha: float) -> "_Linearised":
        # A predicted slip is far less exact than the contact's creep, so Newton's method would
        # mistake sticking for sliding. Its matrix and its first step use the last step's drag.
        self.first, self.alpha = self.assembly.force(q, u, t, lag=True), alpha
        slow = self.calls > STALE + 1 or not self.accepted
        grounded = self.station.x[self.station.free, 2].min() < 0
        if slow or grounded or self.grounded or not 1 / DRIFT < alpha / self.kept_alpha < DRIFT:
            self.kept = None
        self.calls, self.accepted, self.grounded = 0, False, grounded
        return self

    def cholesky(self, inertia: Floats) -> Solve | None:
        station, body, nodal = self.station, self.assembly.body, self.assembly.nodal
        if not self.kept:
            matrix, own = station.tangent(self.alpha), inertia[station.ours]
            self.kept, self.kept_alpha = matrix.cholesky(own) or matrix.lu(own), self.alpha
        if not (kept := self.kept):
            return None
        turn, back = station.plate.rotation, np.argsort(station.ours)

        def alone(right: Floats) -> Floats:
            return kept(right[station.ours])[back] * (self.kept_alpha / self.alpha)

        modes, small = np.zeros((nodal, 0)), np.diag(inertia[nodal:])
        if body and station.touch:
            nodes, basis, dense = station.touch.stiffness(self.alpha, brief=True)
            spread = np.zeros((len(station.x), basis.shape[1]))
            spread[nodes] = basis
            modes, into = np.zeros((nodal, len(dense) - 6)), np.eye(len(dense))
            modes[::3, ::3] = modes[1::3, 1::3] = modes[2::3, 2::3] = spread[station.free]
            into[-6:, -6:] = body.into(turn)
            small = into.T @ dense @ into
            small[-6:, -6:] += np.diag(inertia[nodal:])
        count = modes.shape[1]
        response = alone(modes) if count else modes
        top = np.eye(count, len(small)) + modes.T @ response @ small[:count]
        factor = lu_factor(np.vstack([top, small[count:]]), check_finite=False)

        def solve(right: Floats) -> Floats:
            x = alone((right[:nodal].reshape(-1, 3) @ turn).ravel())
            few = lu_solve(factor, np.append(x @ modes, right[nodal:]), check_finite=False)
            x -= response @ (small[:count] @ few)
            return np.append(x.reshape(-1, 3) @ turn.T, few[count:])

        return solve

    def lu(self, inertia: Floats) -> None:
        self.first = None
