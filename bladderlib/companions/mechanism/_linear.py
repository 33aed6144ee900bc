"""Solving W x + Φ_qᵀ λ = f and Φ_q x = g, for a diagonal W.

With the masses for W these are the equations of motion. With ones, x is a least-norm correction.
"""

import numpy as np
from scipy.linalg import lapack, svd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ..._values import Floats
from ...errors import SolverError
from ._equations import Equations

# Below this singular value of the scaled Φ_q, rounding decides which way an equation points.
CUTOFF = 1e-6
REGULAR = 1e-4  # and above this one, rounding does not spoil the accelerations
DIVERGED = "the motion is no longer finite: try a shorter stepSize"


class Layout:
    """An order of the unknowns in which the matrix is a band, narrow for a chain of bodies."""

    def __init__(self, equations: Equations) -> None:
        self.rows, self.size = len(equations.columns), 3 * equations.ground
        self.moving = equations.columns < self.size
        self.row, self.column = np.nonzero(self.moving)[0], equations.columns[self.moving]
        # Angles are measured as arcs, so that rank does not depend on the unit of length.
        self.scale = np.tile([1, 1, 1 / equations.length], equations.ground)
        self.max_rank = self.rows  # the rank that Φ_q has on the constraints, if some are redundant

        total, diagonal = self.size + self.rows, np.arange(self.size)
        down = np.r_[diagonal, self.size + self.row, self.column]
        across = np.r_[diagonal, self.column, self.size + self.row]
        pattern = csr_array((np.ones(len(down)), (down, across)), (total, total))
        self.order = reverse_cuthill_mckee(pattern, symmetric_mode=True).astype(int)
        self.place = np.argsort(self.order)
        down, across = self.place[down], self.place[across]
        self.width = int(np.abs(down - across).max())
        self.band_index = 2 * self.width + down - across, across
        self.probe = np.r_[np.zeros(self.size), np.random.default_rng(0).normal(size=self.rows)]
        self.probe = self.probe[self.order]


class Factored:
    """A banded LU where Φ_q has full rank, and least squares by the SVD where it has not."""

    def __init__(self, layout: Layout, jacobian: Floats, weights: Floats | float) -> None:
        s = self.layout = layout
        entries = jacobian[s.moving] * s.scale[s.column]
        self.norms = np.sqrt(np.bincount(s.row, entries * entries, s.rows))
        if not np.isfinite(self.norms.sum()):
            raise SolverError(DIVERGED)
        self.norms[self.norms == 0] = 1
        entries /= self.norms[s.row]
        scaled = weights * s.scale**2
        self.heaviest = np.abs(scaled).max() or 1.0
        self.weights, self.rank = scaled / self.heaviest, s.rows

        self.banded = s.max_rank == s.rows
        if self.banded:
            band = np.zeros((3 * s.width + 1, len(s.order)), order="F")
            band[s.band_index] = np.concatenate([self.weights, entries, entries])
            self.lu, self.pivots, singular = lapack.dgbtrf(band, s.width, s.width, overwrite_ab=1)
            # The answer to an arbitrary right side grows as 1 / σ² for the least singular value.
            growth = np.inf if singular else np.abs(self._back_substitute(s.probe)).max()
            self.banded, self.regular = growth < 0.01 / CUTOFF**2, growth < 1 / REGULAR**2
        if not self.banded:
            dense = np.zeros((s.rows, s.size))
            dense[s.row, s.column] = entries
            left, values, right = svd(dense, full_matrices=s.rows < s.size, lapack_driver="gesvd")
            self.rank = r = min(int((values > CUTOFF).sum()), s.max_rank)
            self.regular = (values > REGULAR).sum() >= s.max_rank
            self.inverse, self.free = right[:r].T / values[:r] @ left[:, :r].T, right[r:]

    def _back_substitute(self, right_side: Floats) -> Floats:
        width = self.layout.width
        return lapack.dgbtrs(self.lu, width, width, right_side, self.pivots)[0]

    def solve(self, f: Floats | float, g: Floats) -> tuple[Floats, Floats]:
        """x as coordinates, (bodies + 1, 3), and λ, (rows,). `f` is flat, (3 bodies,)."""
        s = self.layout
        load, g = f * s.scale / self.heaviest, g / self.norms
        if self.banded:
            both = self._back_substitute(np.concatenate([load, g])[s.order])[s.place]
            x, multipliers = both[: s.size], both[s.size :]
        else:
            x, inertia = self.inverse @ g, self.free * self.weights @ self.free.T
            x += np.linalg.solve(inertia, self.free @ (load - self.weights * x)) @ self.free
            multipliers = (load - self.weights * x) @ self.inverse
        padded = np.concatenate([x * s.scale, np.zeros(3)]).reshape(-1, 3)
        return padded, multipliers * self.heaviest / self.norms
