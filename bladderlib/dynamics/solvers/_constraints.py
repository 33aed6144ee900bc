"""The search for rest among the shapes that keep something as it is, such as a volume."""

from typing import Any

import numpy as np

from ..._values import Floats
from ._linear import Matrix, Solve
from ._search import DEEP, Search
from ._system import Stalled, System

SHORT = 0.01  # of the mesh's size: after a step like this, the matrix has hardly changed


class ConstrainedSearch(Search):
    """For one wall, some of whose terms have constraints. Every step keeps to them.

    A start that does not meet them is led there by degrees: `left` is what remains of each gap.
    """

    def __init__(self, system: System, q: Floats, bar: Any) -> None:
        super().__init__(system, q, bar)
        (self.wall,) = system.walls
        self.terms = [term for term in system.terms if term.constrains]
        gaps, self.normals = self.measure(q)
        self.left = gaps * (np.abs(gaps) > 1e-12 * self.size * np.abs(self.normals).sum(axis=1))
        self.guide: Solve | None = None
        self.stiffer = 1.25  # see `factor`

    def measure(self, q: Floats) -> tuple[Floats, Floats]:
        """The gaps (k,), and the gradients (k, coordinates) along which they close."""
        x = self.wall.x.copy()
        x.reshape(-1)[self.wall.dofs] = q
        gaps, normals = zip(*(term.constraints(x) for term in self.terms), strict=True)
        self.ends = np.cumsum([len(gap) for gap in gaps])
        rows = np.concatenate(normals).reshape(self.ends[-1], -1)
        return np.concatenate(gaps), rows.take(self.wall.dofs, axis=1)

    def settle(self, tolerance: float = 0.0, near: float = 0.0) -> None:
        while self.left.any():
            self.force = self.force_at(self.q)
            solve = self.factor(0, matrix := self.wall.tangent(self.rate, {}))
            self.advance()
            if self.left.any():
                super().settle(near=SHORT)
            elif self.length < 2 * SHORT and not near:
                self.broyden(solve, [], self.rounding(matrix.scale()) / 2)
        super().settle(tolerance, near)

    def advance(self) -> None:
        """Close as much of the gaps as one step can."""
        step = self.yielding @ (left := self.left)
        part = min(1.0, 2 * self.longest / np.abs(step).max())
        deepest = max(DEEP, self.system.penetration + 0.05)
        for _ in range(12):
            self.left = (1 - part) * left
            after = self.force_at(self.q + (move := self.allowed(part * step)))
            if np.isfinite(after).all() and self.system.penetration < deepest:
                return self.move(move, after)
            part /= 2
        raise Stalled("the wall cannot stretch to that volume")

    def force_at(self, q: Floats) -> Floats:
        """With the reactions that leave least of it. Each term is told its own."""
        force, self.normals = super().force_at(q), self.measure(q)[1]
        reactions = _small_solve(self.normals @ self.normals.T, -self.normals @ force)
        for term, own in zip(self.terms, np.split(reactions, self.ends), strict=False):
            term.reactions = own
        self.reaction = reactions @ self.normals
        return force + self.reaction

    def allowed(self, step: Floats) -> Floats:
        """Bent back to meet the constraints, in the way that strains the wall least."""
        for _ in range(20):
            gaps, normals = self.measure(self.q + step)
            more = self.yielding @ _small_solve(normals @ self.yielding, gaps - self.left)
            step = step + more
            if not np.abs(more).max() > max(1e-9 * np.abs(step).max(), 1e-14 * self.size):
                break
        return step

    def follow(self, solve: Solve, move: Floats, relief: Floats, tolerance: float) -> None:
        if self.length < SHORT and not self.left.any():
            self.broyden(solve, [move], tolerance)

    def factor(self, at: int, matrix: Matrix) -> Solve:
        """Past a balloon's peak, the matrix is definite only among the allowed steps, and so has no
        Cholesky factor. One that is stiffer by about pressure over size does, and is the guide.
        A bulge on a long tube is far smaller than the mesh, and needs more.
        """
        loads = np.linalg.norm(self.reaction.reshape(-1, 3), axis=1).repeat(3)
        lacking = self.stiffer * loads.clip(loads.max() / 10) / self.size
        lacking = lacking.clip(max(1e-10 * matrix.scale(), 1e-12))
        for _ in range(100):
            if guide := matrix.cholesky((shift := self.shifts[at]) + lacking):
                self.guide_by(guide)
                return lambda force: self.conjugate_gradients(matrix, shift, force, 1e-2)[0]
            if self.length < SHORT and self.stiffer < 100:
                self.stiffer, lacking = 4 * self.stiffer, 4 * lacking
            else:
                self.raise_shift(at)
                self.shifts[at] = max(self.shifts[at], lacking.max())
        raise Stalled("the stiffness is not finite")

    def guide_by(self, guide: Solve) -> None:
        """`yielding` is how the wall gives way as each of the gaps closes."""
        self.guide, self.factored, responses = guide, self.normals, guide(self.normals.T)
        self.yielding = _small_solve(self.normals @ responses, responses.T).T

    def conjugate_gradients(
        self, matrix: Matrix, shift: float, force: Floats, rtol: float
    ) -> tuple[Floats, Floats | None]:
        """The allowed step under a force. If it meets a direction with no stiffness, it ends there,
        and gives that too. SciPy's does not.
        """
        assert self.guide
        step, direction, size = 0 * force, 0 * force, np.inf
        for count in range(60):
            force = force - (force @ self.yielding) @ self.factored
            eased = self.guide(force)
            eased -= self.yielding @ (self.factored @ eased)
            before, size = size, float(force @ eased)
            if not count:
                enough = rtol**2 * size
            if not size > enough:
                break
            direction = eased + size / before * direction
            stiffness = direction @ (resistance := matrix @ direction + shift * direction)
            step += size / abs(stiffness) * direction
            if not stiffness > 0:
                return step, direction
            force = force - size / stiffness * resistance
        return step, None

    def unstable_mode(self, matrix: Matrix, margin: float) -> Floats | None:
        """Solving for a random load runs into one, if there is any."""
        if not margin:
            return None
        if self.guide:
            self.guide_by(self.guide)
        else:
            self.factor(0, matrix)
        load = np.random.default_rng(0).normal(size=len(self.q))
        mode = self.conjugate_gradients(matrix, margin, load, 1e-4)[1]
        return None if mode is None else mode / np.abs(mode).max()


def _small_solve(matrix: Floats, right: Floats) -> Floats:
    """NaN if there is no solution, which the search answers with a shorter step."""
    try:
        return np.linalg.solve(matrix, right)
    except np.linalg.LinAlgError:
        return np.full(right.shape, np.nan)
