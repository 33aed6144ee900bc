"""The search for rest: Newton's method, kept going downhill."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.linalg import block_diag, eigh
from scipy.sparse.linalg import LinearOperator, eigs, gmres

from ..._values import Floats
from ._linear import Matrix, Solve
from ._system import Stalled, System

Watch = Callable[[], None]
MAX_ITERATIONS = 1000
ROUNDING = 3e-15  # of each force, over the largest stiffness times the largest coordinate
FINE = 24_000  # coordinates, beyond which each factorisation is worth several steps
DEEP = 0.4  # a penetration that calls for short steps

# Lengths, as fractions of the mesh's size.
NEAR = 1e-3
NEARER = 1e-5
NUDGE = 1e-3
LONGEST_STEP = 0.05


class Search:
    """Newton's method on (K + shift·I)·step = F, with a shift for each wall.

    A flat face has no stiffness across its plane, so plain Newton fails at once, or ends on a
    saddle. The shift keeps each step downhill, which means that the forces do positive work along
    it. That also serves for area="equal" and for friction, where there is no energy to lower.

    `q` and `force` are where the search stands. Friction resists the slip from `anchor` as it would
    resist a speed of `rate` times that slip. `watch` is called after each step.
    """

    def __init__(self, system: System, q: Floats, bar: Any, watch: Watch = lambda: None) -> None:
        self.system, self.bar, self.watch = system, bar, watch
        self.q = self.start = self.anchor = q
        sizes = [np.ptp(wall.mesh.points, axis=0).max() for wall in system.walls]
        self.size = self.mesh_size = max(sizes, default=1.0)
        self.shifts, self.weights = np.zeros(len(system.walls)), np.ones(len(q))
        self.rate, self.length = 0.0, np.inf  # the length is the last step's

    def settle(self, tolerance: float = 0.0, near: float = 0.0) -> None:
        """Until each block's force is below a tolerance in N, or is lost in rounding.

        With no tolerance, the shape must be stable too. A stage on the way may end sooner, with a
        step shorter than `near`, as a share of the mesh's size.
        """
        system, self.force = self.system, self.force_at(self.q)
        for _ in range(MAX_ITERATIONS):
            residuals = self.residuals()
            if residuals.max() < tolerance:
                return
            matrices = {
                at: wall.tangent(self.rate, system.columns)
                for at, wall in enumerate(system.walls)
                if not residuals[at] < tolerance / 4 or any(term.active for term in wall.terms)
            }
            stiffness = np.max([matrix.scale() for matrix in matrices.values()], initial=0)
            if not np.isfinite(residuals.max() + (rounding := self.rounding(stiffness))):
                raise Stalled("the forces are not finite")
            if residuals.max() <= rounding:  # but a sliver's noise must not hide forces elsewhere
                for at, matrix in matrices.items():
                    self.weights[system.spans[at]] = np.sqrt(matrix.contrast() / 1e3).clip(1)
            if self.residuals().max() > max(tolerance, rounding):
                self.step(matrices, np.inf if near else max(tolerance, rounding / 2))
                if self.length < near:
                    return
            elif tolerance or near or not self.nudge(matrices, 3e3 * ROUNDING * stiffness):
                return
        raise Stalled(f"the search had not settled after {MAX_ITERATIONS} steps")

    def rounding(self, stiffness: float) -> float:
        """The force that is lost in it, under the largest stiffness."""
        return ROUNDING * stiffness * max(np.abs(self.q).max(), self.mesh_size) * len(self.q) ** 0.5

    def allowed(self, step: Floats) -> Floats:
        """The step that is taken in place of this one."""
        return step

    def force_at(self, q: Floats) -> Floats:
        force = self.system.force(0.0, q, self.rate * (q - self.anchor), resting=True)[0]
        for block, span in self.system.block_spans:
            free = block.freedoms()
            force[span] = free @ (force[span] @ free)
        return force

    def residuals(self) -> Floats:
        force = self.weights * self.force
        return np.sqrt([force[span] @ force[span] for span in self.system.spans])

    @property
    def longest(self) -> float:
        blocks = self.system.blocks.values()
        return min([LONGEST_STEP * self.size, *(block.longest_step for block in blocks)])

    def move(self, step: Floats, force: Floats) -> None:
        self.q, self.force, self.length = self.q + step, force, np.abs(step).max() / self.size
        swelling = np.abs(self.q - self.start)[: self.system.border.start].max(initial=0)
        self.size = max(self.mesh_size, swelling)
        self.bar.update()
        self.system.accept()
        self.watch()

    def step(self, matrices: dict[int, Matrix], tolerance: float) -> None:
        """Go downhill, by one step or as far as one factorisation leads."""
        system, q, force, length = self.system, self.q, self.force, self.length
        for attempt in range(100):
            parts = {at: (matrix, self.factor(at, matrix)) for at, matrix in matrices.items()}
            solve = system.joined(parts, self.invert_border)
            # A larger shift turns a step as it shortens it. Where contact begins, that is no help.
            if not system.smooth and (part := self.backtrack(step := solve(force))):
                self.shifts[list(matrices)] /= 4
                if part == 1 and np.linalg.norm(self.force) < np.linalg.norm(force) / 4:
                    self.broyden(solve, [step], tolerance)
                return
            if system.smooth:
                if not attempt and tolerance < np.inf and not NEARER < length < np.inf:
                    if self.broyden(solve, [], tolerance):
                        return
                    self.q, self.force, self.length = q, force, length  # it may have led astray
                exact = system.lone and not system.symmetric
                if self.try_whole(self.exact_step(matrices[0], solve) if exact else solve(force)):
                    self.follow(solve, self.q - q, force - self.force, tolerance)
                    return
            for at in matrices:
                self.raise_shift(at)
        raise Stalled("no step leads downhill")

    def follow(self, solve: Solve, move: Floats, relief: Floats, tolerance: float) -> None:
        """After a whole step, take more with the same factorisation where that pays."""
        if self.length > NEARER and len(self.q) > FINE:
            self.lbfgs(solve, [(move, relief)])

    def broyden(self, solve: Solve, steps: list[Floats], tolerance: float) -> bool:
        """Broyden's method, while its steps shrink briskly. Did it reach the tolerance?"""
        while self.residuals().max() > tolerance:
            step = solve(self.force)
            for earlier, later in pairwise(steps):
                step += later * (earlier @ step / (earlier @ earlier))
            if steps:
                step /= 1 - steps[-1] @ step / (steps[-1] @ steps[-1])
                if not step @ step < steps[0] @ steps[0] / 4 ** len(steps):
                    return False
            if self.backtrack(step, tries=1) < 1:
                return False
            steps.append(step)
        return True

    def lbfgs(self, solve: Solve, moves: list[tuple[Floats, Floats]], count: int = 16) -> None:
        """L-BFGS from one factorisation, with earlier `moves` and the force that each relieved.

        A fine mesh wrinkles in many short steps, and its matrix costs as much as twenty of these.
        """

        def direction(force: Floats, known: list[tuple[Floats, Floats]]) -> Floats:
            if not known:
                return solve(force)
            move, relief = known[-1]
            rest = direction(force - (share := move @ force / (move @ relief)) * relief, known[:-1])
            return rest + move * (share - relief @ rest / (move @ relief))

        for _ in range(count):
            q, force = self.q, self.force
            if not self.backtrack(direction(force, [m for m in moves if np.dot(*m) > 0]), tries=4):
                break
            moves.append((self.q - q, force - self.force))

    def exact_step(self, matrix: Matrix, guide: Solve) -> Floats:
        """For a matrix that is not symmetric: GMRES, guided by its symmetric part."""
        shifted = _operator(lambda x: matrix @ x + self.shifts[0] * x, matrix)
        rtol, guiding = 1e-2 if matrix.pattern.dissection else 1e-4, _operator(guide, matrix)
        return gmres(shifted, self.force, M=guiding, rtol=rtol, restart=30, maxiter=1)[0]

    def try_whole(self, step: Floats) -> bool:
        """Take a step if the forces do a fair share of the work that the matrix predicted."""
        if not np.abs(step).max() < self.longest:
            return False
        step = self.allowed(step)
        middle, after = self.force_at(self.q + step / 2), self.force_at(self.q + step)
        work = (self.force + 4 * middle + after) @ step / 6  # Simpson's rule
        squares = [step[span] @ step[span] for span in self.system.spans[: len(self.shifts)]]
        predicted = (self.force @ step + self.shifts @ squares) / 2
        if not work > 0.1 * predicted > 0:
            return False
        self.move(step, after)
        if work > 0.7 * predicted:
            self.shifts /= 10 if self.length < NEAR else 4
        return True

    def backtrack(self, step: Floats, tries: int = 30) -> float:
        """A line search: halve the step until it ends less steep uphill than it began downhill."""
        system = self.system
        # What jumped through the wall would feel no push back.
        deepest = max(DEEP, system.penetration + 0.05)
        reaches = [block.reach(step[span]) for block, span in system.block_spans]
        reach = max([np.abs(step).max() / self.longest, *reaches])
        part, slope = min(1.0, (0.25 if deepest > DEEP else 1) / reach), self.force @ step
        for _ in range(tries if slope > 0 else 0):
            after = self.force_at(self.q + (move := self.allowed(part * step)))
            if after @ step > -slope and system.penetration < deepest:
                self.move(move, after)
                return part
            part /= 2
        self.force_at(self.q)
        return 0.0

    def raise_shift(self, at: int) -> None:
        force = np.abs(self.force[self.system.spans[at]]).max()
        if self.system.smooth:
            self.shifts[at] = max(3 * self.shifts[at], force / self.size)
        else:
            self.shifts[at] = max(4 * self.shifts[at], force / self.longest / 10, 1e-6)

    def factor(self, at: int, matrix: Matrix) -> Solve:
        """Solves with a wall's matrix, once that is shifted enough to be definite."""
        lu_within = NEARER if matrix.pattern.dissection else NEAR
        for _ in range(100):
            if solve := matrix.cholesky(shift := self.shifts[at]):
                return solve
            # A gas, or a load with no potential, can hold up a shape whose sparse symmetric part
            # is indefinite. Far from rest, though, such a matrix would lead to saddles.
            if self.system.smooth and self.length < lu_within and (solve := matrix.lu(shift)):
                return solve
            self.raise_shift(at)
        raise Stalled("the stiffness is not finite")

    def invert_border(self, schur: Floats) -> Floats:
        """Each mode is made stiff enough to go downhill, and the step short enough to be safe.

        Soft modes are held back by inertia, as in a fall. Shortening the whole step instead would
        leave the stiff modes, those of contact, uncorrected.
        """
        system, force, step = self.system, self.force[self.system.border], 0 * self.force
        free = block_diag(*(block.freedoms() for block in system.blocks.values()))
        inertia = block_diag(*(block.inertia() for block in system.blocks.values()))
        values, modes = eigh(free.T @ (schur + schur.T) @ free / 2, free.T @ inertia @ free)
        modes, slight = free @ modes, 1e-5 * system.mass[system.border].max()
        driving = np.abs(force @ modes)
        if len(values) > 6:  # the moves of a jointed body's many modes add up: hold all back alike
            driving = np.linalg.norm(driving) / 4
        for growth in 1.25 ** np.arange(30):
            least = growth * (driving + slight) / self.longest
            inverse = modes / np.abs(values).clip(least) @ modes.T
            step[system.border] = inverse @ force
            if max(block.reach(step[span]) for block, span in system.block_spans) <= 1:
                break
        return inverse

    def nudge(self, matrices: dict[int, Matrix], margin: float) -> bool:
        """Push an unstable wall off its saddle, if there is one."""
        for at, matrix in matrices.items():
            if (mode := self.unstable_mode(matrix, margin)) is not None:
                mode, self.q = self.system.walls[at].frame.along_world(mode), self.q.copy()
                self.q[self.system.spans[at]] += self.allowed(NUDGE * self.mesh_size * mode)
                self.force, self.length = self.force_at(self.q), np.inf
                return True
        return False

    def unstable_mode(self, matrix: Matrix, margin: float) -> Floats | None:
        """An eigenvector whose eigenvalue has a real part below −margin, if there is one."""
        if not margin or matrix.cholesky(margin):
            return None
        shift = margin
        while not matrix.cholesky(shift):
            shift *= 10
        # Every eigenvalue lies to the right of −shift, so those nearest to it are the least stable.
        if not (solve := matrix.lu(2 * shift)):
            raise Stalled("its stability could not be decided")
        guess = np.random.default_rng(0).normal(size=len(matrix.pattern.dofs))
        values, modes = eigs(_operator(solve, matrix), min(4, len(guess) - 2), v0=guess, tol=1e-10)
        stiffness = (1 / values).real - 2 * shift
        if stiffness.min() > -margin:
            return None
        mode = modes[:, stiffness.argmin()]
        return (mode / mode[np.abs(mode).argmax()]).real


def _operator(apply: Solve, like: Matrix) -> LinearOperator:
    return LinearOperator((len(like.pattern.dofs),) * 2, matvec=apply, dtype=float)
