"""Stable rest shapes, without integrating the motion."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs, gmres

from .. import _checks as check
from .._kernels import interruptible
from .._progress import progress_bar
from .._threads import one_thread
from .._values import Floats
from ..errors import SolverError
from ._linear import Matrix, Solve
from ._system import Stalled, System
from ._validity import warn_if_unphysical
from .air import gauge
from .model import Bladder
from .results import Shape, starting_point

MAX_ITERATIONS = 1000
SHORTCUT_STEPS = 30
ROUNDING = 1e-14

# Lengths, as fractions of the mesh's size.
NEAR = 1e-3
NEARER = 1e-5
NUDGE = 1e-3
LONGEST_STEP = 0.05


def equilibrium(model: Bladder, pressure: float, start: Any = None) -> Shape:
    """A stable shape at rest under a commanded gauge pressure in Pa (Eq. 2.21).

    At low pressures a box has several. From `start`, an earlier shape, the search goes downhill to
    a nearby one. Without it, the result is the one that slow loading of the undeformed mesh
    reaches with the walls bowed outward.

    Raises SolverError if the bladder turns inside out or inflates without bound.
    """
    check.instance("model", model, Bladder)
    shape = rest_shape(model, gauge("pressure", pressure), start)
    warn_if_unphysical(shape)
    return shape


def rest_shape(model: Bladder, pressure: float, start: Any = None) -> Shape:
    """`equilibrium` without its checks and warnings, for a search that passes through many."""
    system = System(model)
    q = starting_point(system, start)
    progress = progress_bar("finding the rest shape: step {n}, {elapsed}")
    try:
        with progress as bar, one_thread(), np.errstate(all="ignore"), interruptible():
            if start is None and pressure < (lift := lifting_pressure(model)):
                # Under its weight alone a flat wall buckles either way, so let the air choose.
                with suppress(Stalled):
                    q = _Descent(system, lift).settle(q, bar)
            q = _Descent(system, pressure).settle(q, bar)
    except (Stalled, ArpackError) as cause:
        raise SolverError(f"no rest shape at {pressure:g} Pa: {cause}") from None
    return Shape(model, system.nodal(q)[0], pressure)


def lifting_pressure(model: Bladder) -> float:
    """The whole weight, spread over the plan of the mesh."""
    if model.mesh.volume <= 0 or model.gravity <= 0:
        return -np.inf
    plan = np.ptp(model.mesh.points[:, :2], axis=0).prod()
    return float(model.node_masses.sum() * model.gravity / plan)


class _Descent:
    """Newton's method on (K + shift·I)·step = F, with the shift chosen to keep going downhill.

    A flat face has no stiffness across its plane, so plain Newton fails at once, or ends on a
    saddle. "Downhill" means that the forces do positive work along the step, which also serves
    for area="equal", where there is no energy to lower.
    """

    def __init__(self, system: System, pressure: float) -> None:
        self.system, self.pressure = system, pressure
        self.symmetric = all(term.symmetric for term in system.terms)
        self.size = float(np.ptp(system.mesh.points, axis=0).max())
        self.shift = 0.0
        self.length = np.inf  # of the last step
        # A fine mesh wrinkles in many short steps. Exact solves do not hasten those, and cost most.
        self.lu_within, self.rtol = (NEARER, 1e-2) if system.pattern.dissection else (NEAR, 1e-4)

    def force(self, q: Floats) -> Floats:
        return self.system.force(q, 0.0, self.pressure)[0]

    def settle(self, q: Floats, bar: Any) -> Floats:
        force = self.force(q)
        for iteration in range(MAX_ITERATIONS):
            bar.update()
            matrix = self.system.tangent(q, 0.0, self.pressure)
            if not (np.isfinite(force).all() and np.isfinite(matrix.data).all()):
                raise Stalled("the forces are not finite")
            noise = ROUNDING * matrix.scale()
            if np.abs(force).max() > (tolerance := noise * max(np.abs(q).max(), self.size)):
                found = None if iteration else self.shortcut(q, force, matrix, tolerance)
                q, force = found or self.step(q, force, matrix)
                self.system.verify(q)
            elif (mode := _unstable_mode(matrix, 1e3 * noise)) is not None:
                q = q + NUDGE * self.size * mode
                force, self.length = self.force(q), np.inf
            else:
                return q
        raise Stalled(f"the search had not settled after {MAX_ITERATIONS} steps")

    def shortcut(
        self, q: Floats, force: Floats, matrix: Matrix, tolerance: float
    ) -> tuple[Floats, Floats] | None:
        """Rest, by Broyden's method on one factorisation, if q is already in its hollow."""
        solve = matrix.cholesky(0.0)
        if solve is None:
            return None
        steps = [solve(force)]
        squares = [steps[0] @ steps[0]]
        if not np.abs(steps[0]).max() < LONGEST_STEP * self.size:
            return None
        for count in range(SHORTCUT_STEPS):
            q = q + steps[-1]
            force = self.force(q)
            if np.abs(force).max() < tolerance / 2:
                return q, force
            step = solve(force)
            for j in range(count):
                step += steps[j + 1] * (steps[j] @ step / squares[j])
            step /= 1 - steps[-1] @ step / squares[-1]
            steps.append(step)
            squares.append(step @ step)
            # Steps that do not shrink briskly may be leaving for another shape.
            if not squares[-1] < squares[0] / 4 ** (count + 1):
                break
        return None

    def step(self, q: Floats, force: Floats, matrix: Matrix) -> tuple[Floats, Floats]:
        """The positions one step downhill, and the force there."""
        size = max(self.size, np.abs(q).max())
        least = np.abs(force).max() / size
        for _ in range(100):
            step = self.solve(matrix, force)
            if step is not None and (length := np.abs(step).max() / size) < LONGEST_STEP:
                after = self.force(q + step)
                work = (force + 4 * self.force(q + step / 2) + after) @ step / 6  # Simpson's rule
                expected = (force + self.shift * step) @ step / 2
                if work > 0.1 * expected > 0:
                    self.length = length
                    if work > 0.7 * expected:
                        self.shift /= 10 if length < NEAR else 4
                    return q + step, after
            self.shift = max(3 * self.shift, least)
        raise Stalled("no step leads downhill")

    def solve(self, matrix: Matrix, force: Floats) -> Floats | None:
        solve = matrix.cholesky(self.shift)
        if solve is None:
            # A gas, or a load with no potential, can hold up a shape whose sparse symmetric part
            # is indefinite. Far from rest, though, such a matrix would lead to saddles.
            solve = matrix.lu(self.shift) if self.length < self.lu_within else None
        elif not self.symmetric:
            shifted = _operator(lambda x: matrix @ x + self.shift * x, len(force))
            guide = _operator(solve, len(force))
            return gmres(shifted, force, M=guide, rtol=self.rtol, restart=30, maxiter=1)[0]
        return solve(force) if solve else None


def _unstable_mode(matrix: Matrix, margin: float) -> Floats | None:
    """An eigenvector whose eigenvalue has a real part below −margin, if there is one."""
    if not margin or matrix.cholesky(margin):
        return None
    shift = margin
    while not matrix.cholesky(shift):
        shift *= 10
    # Every eigenvalue lies to the right of −shift, so those nearest to it are the least stable.
    solve = matrix.lu(2 * shift)
    if solve is None:
        raise Stalled("its stability could not be decided")
    size = len(matrix.pattern.dofs)
    guess = np.random.default_rng(0).normal(size=size)
    values, modes = eigs(_operator(solve, size), k=min(4, size - 2), v0=guess, tol=1e-10)
    stiffness = (1 / values).real - 2 * shift
    if stiffness.min() > -margin:
        return None
    mode = modes[:, stiffness.argmin()]
    return (mode / mode[np.abs(mode).argmax()]).real


def _operator(apply: Solve, size: int) -> LinearOperator:
    return LinearOperator((size, size), matvec=apply, dtype=float)
