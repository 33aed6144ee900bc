"""Sparse matrices over the free nodes, and their factorisations."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from .._kernels import kernel
from .._values import Floats, Indices
from ..errors import InputError
from ..mesh import Mesh
from . import _cholmod
from ._dissection import Dissection

Solve = Callable[[Floats], Floats]
MAX_BYTES = 2 * 10**9
MOST_BAND_WORK = 1e9  # operations, beyond which dissection is quicker


class Pattern:
    """Where each element's 3 × 3 blocks go, with the free nodes renumbered for a narrow band."""

    def __init__(self, mesh: Mesh, stencils: Sequence[Indices]) -> None:
        fixed = mesh.fixed
        free = np.flatnonzero(~fixed)
        count = len(free)
        pairs = [np.broadcast_arrays(s[:, :, None], s[:, None, :]) for s in stencils]
        rows, columns = (np.concatenate([free, *(p[i].ravel() for p in pairs)]) for i in (0, 1))
        graph = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(fixed),) * 2)
        nodes = free[reverse_cuthill_mckee(graph[free][:, free], symmetric_mode=True)]
        place = np.full(len(fixed), -1)
        place[nodes] = np.arange(count)

        def key(i: Indices, j: Indices) -> Indices:
            return np.where(fixed[i] | fixed[j], -1, place[i] * count + place[j])

        keys = np.setdiff1d(key(rows, columns), [-1])
        self.dofs = (3 * nodes[:, None] + np.arange(3)).ravel()
        self.rows, self.columns = np.divmod(keys, count)
        self.starts = np.searchsorted(self.rows, np.arange(count + 1))
        self.width = 3 * int(np.abs(self.rows - self.columns).max()) + 2
        wanted = [key(i.ravel(), j.ravel()) for i, j in pairs]
        self.slots = [np.where(w < 0, -1, np.searchsorted(keys, w)) for w in wanted]
        size, self.dissection = 8 * len(self.dofs) * self.width, None
        if len(self.dofs) * self.width**2 > MOST_BAND_WORK:
            self.dissection = Dissection(mesh.points[nodes], self.rows, self.columns)
            size = self.dissection.bytes
        if size > MAX_BYTES:
            raise InputError(
                f"the mesh is too large to solve: its matrix needs {size / 1e9:.1f} GB, "
                f"and the limit is {MAX_BYTES / 1e9:g} GB"
            )
        self.sparse_solver: Dissection | _cholmod.Cholmod | None = self.dissection
        if self.dissection and _cholmod.library():
            self.sparse_solver = _cholmod.Cholmod(self.rows, self.columns)


class Matrix:
    """A = (sparse blocks) + Σ u·wᵀ, in a pattern's numbering."""

    def __init__(
        self, pattern: Pattern, blocks: Sequence[Floats], low_rank: Sequence[tuple[Floats, Floats]]
    ) -> None:
        self.pattern, self.low_rank = pattern, low_rank
        self.data = np.zeros((len(pattern.rows), 3, 3))
        for slots, values in zip(pattern.slots, blocks, strict=True):
            _scatter(values.reshape(-1, 9), slots, self.data.reshape(-1, 9))

    @cached_property
    def sparse(self) -> Any:
        size = len(self.pattern.dofs)
        layout = self.data, self.pattern.columns, self.pattern.starts
        return sparse.bsr_array(layout, shape=(size, size))

    def __matmul__(self, vector: Floats) -> Floats:
        return self.sparse @ vector + sum(u * (w @ vector) for u, w in self.low_rank)

    def scale(self) -> float:
        """About the size of the largest entry."""
        outer = (np.abs(u).max() * np.abs(w).sum() for u, w in self.low_rank)
        return float(np.abs(self.data).max() + sum(outer))

    def cholesky(self, diagonal: Floats | float) -> Solve | None:
        """Solves with A + diagonal, the sparse part made symmetric. None if that is indefinite."""
        p = self.pattern
        if p.sparse_solver:
            solve = p.sparse_solver.cholesky(self.data, diagonal)
            return solve and self._with_low_rank(solve)
        band = np.zeros((p.width + 1, len(p.dofs)), order="F")
        _fill_symmetric(self.data, p.rows, p.columns, band)
        band[0] += diagonal
        factor, failed = lapack.dpbtrf(band, lower=1, overwrite_ab=1)
        if failed:
            return None
        return self._with_low_rank(lambda b: lapack.dpbtrs(factor, b, lower=1)[0])

    def lu(self, diagonal: Floats | float) -> Solve | None:
        """Solves with A + diagonal exactly, at several times the cost. None if it is singular."""
        p = self.pattern
        if p.dissection:
            return self._sparse_lu(p.dissection.order, diagonal)
        band = np.zeros((3 * p.width + 1, len(p.dofs)), order="F")
        entries = self.sparse.tocoo()
        band[2 * p.width + entries.row - entries.col, entries.col] = entries.data
        band[2 * p.width] += diagonal
        factor, pivots, failed = lapack.dgbtrf(band, p.width, p.width, overwrite_ab=1)
        if failed:
            return None
        return self._with_low_rank(lambda b: lapack.dgbtrs(factor, p.width, p.width, b, pivots)[0])

    def _sparse_lu(self, order: Indices, diagonal: Floats | float) -> Solve | None:
        whole = self.sparse.tocsr() + sparse.diags_array(np.broadcast_to(diagonal, len(order)))
        try:
            factor = splu(whole[order][:, order].tocsc(), "NATURAL", diag_pivot_thresh=1e-3)
        except RuntimeError:
            return None
        back = np.argsort(order)
        return self._with_low_rank(lambda b: factor.solve(b[order])[back])

    def _with_low_rank(self, solve: Solve) -> Solve:
        for u, w in self.low_rank:
            solve = _sherman_morrison(solve, u, w)
        return solve


def _sherman_morrison(solve: Solve, u: Floats, w: Floats) -> Solve:
    response = solve(u)
    response /= 1 + w @ response

    def updated(b: Floats) -> Floats:
        x = solve(b)
        return x - np.multiply.outer(response, w @ x)

    return updated


@kernel
def _scatter(blocks: Floats, slots: Indices, data: Floats) -> None:
    for block in range(len(slots)):
        slot = slots[block]
        if slot >= 0:
            for entry in range(9):
                data[slot, entry] += blocks[block, entry]


@kernel
def _fill_symmetric(data: Floats, rows: Indices, columns: Indices, band: Floats) -> None:
    for slot in range(len(data)):
        for a in range(3):
            for b in range(3):
                i, j = 3 * rows[slot] + a, 3 * columns[slot] + b
                band[abs(i - j), min(i, j)] += data[slot, a, b] * (1.0 if i == j else 0.5)
