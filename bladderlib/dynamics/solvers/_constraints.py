"""What a rest search must keep as it is, such as a volume."""

from collections.abc import Callable

import numpy as np

from ..._values import Floats
from ._linear import Matrix, Solve
from ._system import Wall


class Constraints:
    """Those of one wall's terms. The search stays among the shapes that meet them.

    A start that does not is led there by degrees: `left` is the part of each gap still allowed.
    """

    def __init__(self, wall: Wall, q: Floats) -> None:
        self.wall, self.terms = wall, [term for term in wall.terms if term.constrains]
        self.left = np.zeros(1)
        self.left, self.normals = self.measure(q)

    def measure(self, q: Floats) -> tuple[Floats, Floats]:
        """The gaps (k,), and the gradients (k, coordinates) along which each of them closes."""
        x = self.wall.x.copy()
        x.reshape(-1)[self.wall.dofs] = q
        gaps, normals = zip(*(term.constraints(x) for term in self.terms), strict=True)
        self.ends = np.cumsum([len(gap) for gap in gaps])
        rows = np.concatenate(normals).reshape(self.ends[-1], -1)[:, self.wall.dofs]
        return np.concatenate(gaps) - self.left, rows

    def balanced(self, q: Floats, force: Floats) -> Floats:
        """The force, with the reactions that leave least of it. Each term is told its own."""
        self.normals = normals = self.measure(q)[1]
        reactions = _small_solve(normals @ normals.T, -normals @ force)
        for term, own in zip(self.terms, np.split(reactions, self.ends), strict=False):
            term.reactions = own
        self.reaction = reactions @ normals
        return force + self.reaction

    def corrected(self, q: Floats, step: Floats) -> Floats:
        """The step, bent back to meet the constraints in the way that strains the wall least."""
        for _ in range(20):
            gaps, normals = self.measure(q + step)
            step = step + (more := self.yielding @ _small_solve(normals @ self.yielding, gaps))
            if not np.abs(more).max() > 1e-9 * np.abs(step).max():
                break
        return step

    def restricted(self, matrix: Matrix, shift: float, guide: Solve) -> Callable[..., Floats]:
        """Solves with matrix + shift among the allowed steps, by conjugate gradients.

        Past a balloon's peak the matrix is definite only among those, and so has no Cholesky
        factor. The `guide` solves with a stiffer matrix that has one. Where a direction turns out
        to have no stiffness, the solve ends with a step along it, which is kept as `unstable`.
        """
        normals, responses = self.normals, guide(self.normals.T)
        self.yielding = yielding = responses @ _small_solve(
            normals @ responses, np.eye(len(normals))
        )

        def solve(force: Floats, tolerance: float = 1e-2) -> Floats:
            step, direction, size, self.unstable = 0 * force, 0 * force, np.inf, None
            for count in range(40):
                force = force - (force @ yielding) @ normals
                eased = guide(force)
                eased -= yielding @ (normals @ eased)
                before, size = size, force @ eased
                if not count:
                    enough = tolerance**2 * size
                if not size > enough:
                    break
                direction = eased + size / before * direction
                stiffness = direction @ (resistance := matrix @ direction + shift * direction)
                step += size / abs(stiffness) * direction
                if not stiffness > 0:
                    self.unstable = direction
                    break
                force = force - size / stiffness * resistance
            return step

        self.unstable: Floats | None = None
        return solve

    def unstable_mode(self, matrix: Matrix, margin: float, stiffening: float) -> Floats | None:
        """An allowed direction whose stiffness is below −margin. A random load would find one."""
        while not (guide := matrix.cholesky(margin + stiffening)):
            stiffening *= 4
        load = np.random.default_rng(0).normal(size=len(self.wall.dofs))
        self.restricted(matrix, margin, guide)(load, 1e-4)
        return None if self.unstable is None else self.unstable / np.abs(self.unstable).max()


def _small_solve(matrix: Floats, right: Floats) -> Floats:
    """NaN if there is no solution, which the search answers with a shorter step."""
    try:
        return np.linalg.solve(matrix, right)
    except np.linalg.LinAlgError:
        return np.full(right.shape, np.nan)
