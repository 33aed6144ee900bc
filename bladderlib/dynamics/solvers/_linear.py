"""One bladder's matrix, and its factorisations."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from ..._kernels import kernel
from ..._values import Floats, Indices
from ...errors import InputError
from ...mesh import Mesh
from .._term import Tangent
from ._dissection import Dissection, unknowns

Solve = Callable[[Floats], Floats]
MAX_BYTES = 2 * 10**9
MOST_BAND_WORK = 1e9  # operations, beyond which dissection is quicker


class Pattern:
    """Where each element's 3 × 3 blocks go.

    The free nodes are renumbered for a narrow band, unless an `order` of all nodes is given.
    """

    def __init__(self, mesh: Mesh, stencils: Sequence[Indices], order: Indices) -> None:
        fixed = mesh.fixed
        free = np.flatnonzero(~fixed)
        count = len(free)
        pairs = [np.broadcast_arrays(s[:, :, None], s[:, None, :]) for s in stencils]
        rows, columns = (np.concatenate([free, *(p[i].ravel() for p in pairs)]) for i in (0, 1))
        graph = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(fixed),) * 2)
        nodes = order[~fixed[order]]
        if not len(order):
            nodes = free[reverse_cuthill_mckee(graph[free][:, free], symmetric_mode=True)]
        self.place = place = np.full(len(fixed), -1)
        place[nodes] = np.arange(count)

        def key(i: Indices, j: Indices) -> Indices:
            return np.where(fixed[i] | fixed[j], -1, place[i] * count + place[j])

        keys = np.setdiff1d(key(rows, columns), [-1])
        self.dofs = unknowns(nodes)
        self.rows, self.columns = np.divmod(keys, count)
        self.starts = np.searchsorted(self.rows, np.arange(count + 1))
        self.width = 3 * int(np.abs(self.rows - self.columns).max()) + 2
        wanted = [key(i, j) for i, j in pairs]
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


def pattern_of(mesh: Mesh, stencils: Sequence[Indices], order: Indices | None = None) -> Pattern:
    """Cached, because a slider makes many models on one mesh."""
    keys = tuple((stencil.astype(np.int64).tobytes(), stencil.shape[1]) for stencil in stencils)
    return _cached_pattern(mesh, keys, b"" if order is None else order.tobytes())


@lru_cache(maxsize=8)
def _cached_pattern(mesh: Mesh, keys: tuple[tuple[bytes, int], ...], order: bytes) -> Pattern:
    stencils = [np.frombuffer(data, np.int64).reshape(-1, width) for data, width in keys]
    return Pattern(mesh, stencils, np.frombuffer(order, np.int64))


class Band:
    """Cholesky's factor of one matrix at a time: fresh memory costs as much as the factoring.

    Where a matrix differs from the last only by patches on its last unknowns, only the last
    triangle of the factor does. That is factored anew, from its Schur complement.
    """

    def __init__(self) -> None:
        self.memory: Floats = np.zeros(0)
        self.last: tuple | None = None  # the last matrix's data, width, diagonal and patches
        self.complement: Floats | None = None  # without the patches

    def factor(self, matrix: "Matrix", diagonal: Floats | float) -> Floats | None:
        """Of the sparse part made symmetric, with the patches and a diagonal, if definite."""
        pattern, rows, last = matrix.pattern, matrix.width + 1, self.last
        size = len(pattern.dofs)
        if len(self.memory) < rows * size:
            self.memory = np.empty(rows * size)
        band, first = self.memory[: rows * size].reshape(size, rows).T, size - rows
        at_end = all(((at < 0) | (at >= first)).all() for at, _, _ in matrix.patches)
        same = last and last[0] is matrix.data and last[1] == matrix.width
        if last and same and at_end and np.array_equal(last[2], diagonal):
            if self.complement is None:
                diagonals = band[:, first:], -np.arange(rows)
                lower = sparse.dia_array(diagonals, (rows, rows)).toarray()
                product, (k, j) = lower @ lower.T, np.ogrid[:rows, :rows]
                self.complement = np.asfortranarray(product[np.minimum(j + k, rows - 1), j])
                for at, _, dense in last[3]:
                    _add_patch(-dense, at - first, self.complement)
            band[:, first:] = self.complement
        else:
            band[:], first, self.complement = 0.0, 0, None
            _fill_symmetric(matrix.data, pattern.rows, pattern.columns, band)
            band[0] += diagonal
        for at, _, dense in matrix.patches:
            _add_patch(dense, at - first, band[:, first:])
        failed = lapack.dpbtrf(band[:, first:], lower=1, overwrite_ab=1)[1]
        kept = matrix.data, matrix.width, diagonal, matrix.patches
        self.last = kept if at_end and not failed else None
        return None if failed else band


class Matrix:
    """A = (sparse blocks) + Σ u·wᵀ + (dense patches), in a pattern's numbering, with a border."""

    def __init__(self, pattern: Pattern, band: Band) -> None:
        self.pattern, self.band, self.width = pattern, band, pattern.width
        self.data = np.zeros((len(pattern.rows), 3, 3))
        self.low_rank: list[tuple[Floats, Floats]] = []
        self.patches: list[tuple[Indices, slice, Floats]] = []  # unknowns (< 0 if fixed), columns
        self.borders: list[tuple[slice, Floats, Floats, float]] = []

    def add(self, tangent: Tangent, slots: Indices, columns: slice, scale: float) -> None:
        """`slots` are the term's in the pattern, and `columns` are its block's in the border."""
        dofs = self.pattern.dofs
        if len(tangent.blocks):
            self.data = np.require(self.data, requirements="W")  # a kept matrix's is copied
            _scatter(tangent.blocks, slots, scale, self.data)
        for u, w in tangent.low_rank:
            self.low_rank = [*self.low_rank, (scale * u.take(dofs), w.take(dofs))]
        if tangent.border:
            column, row, corner = tangent.border
            border = columns, scale * column.take(dofs), scale * row.take(dofs), scale * corner
            self.borders = [*self.borders, border]
        if tangent.patch:
            at = unknowns(self.pattern.place[tangent.patch[0]])
            self.patches = [*self.patches, (at, columns, scale * tangent.patch[1])]
            self.width = max(self.width, int(np.ptp(at[at >= 0])) if (at >= 0).any() else 0)

    def border(self, width: int) -> tuple[Floats, Floats, Floats]:
        """The columns to the right of A, the rows below it, and the corner where they meet."""
        size = len(self.pattern.dofs)
        right, below, corner = map(np.zeros, [(size, width), (width, size), (width, width)])
        for at, columns, dense in self.patches:
            free, own = np.flatnonzero(at >= 0), slice(len(at), None)
            right[at[free], columns] += dense[free, own]
            below[columns, at[free]] += dense[own, free]
            corner[columns, columns] += dense[own, own]
        for columns, column, row, entry in self.borders:
            right[:, columns], below[columns], corner[columns, columns] = (
                column[:, None],
                row,
                entry,
            )
        return right, below, corner

    @cached_property
    def sparse(self) -> Any:
        """All but the outer products and the border."""
        size = len(self.pattern.dofs)
        layout = self.data, self.pattern.columns, self.pattern.starts
        whole = sparse.bsr_array(layout, shape=(size, size))
        for at, _, dense in self.patches:
            i, j = np.nonzero(np.outer(at >= 0, at >= 0))
            whole = whole.tocsr() + sparse.csr_array((dense[i, j], (at[i], at[j])), whole.shape)
        return whole

    def __matmul__(self, vector: Floats) -> Floats:
        return self.sparse @ vector + sum(u * (w @ vector) for u, w in self.low_rank)

    def scale(self) -> float:
        """About the size of the largest entry."""
        outer = (np.abs(u).max() * np.abs(w).sum() for u, w in self.low_rank)
        return float(max(self.data.max(), -self.data.min()) + sum(outer))

    def contrast(self) -> Floats:
        """For each unknown, how many times stiffer than its node the stiffest is."""
        own = np.abs(self.data[self.pattern.rows == self.pattern.columns]).sum(axis=(1, 2))
        return np.divide(own.max(), own, np.ones(len(own)), where=own > 0).repeat(3)

    def cholesky(self, diagonal: Floats | float) -> Solve | None:
        """Solves with A + diagonal, the sparse part made symmetric. None if that is indefinite.

        The result is good until the next such call on the same Band.
        """
        p = self.pattern
        if p.dissection and not self.patches:
            solve = p.dissection.cholesky(self.data, diagonal)
            return solve and self._with_low_rank(solve)
        if (factor := self.band.factor(self, diagonal)) is None:
            return None
        return self._with_low_rank(lambda b: lapack.dpbtrs(factor, b, lower=1)[0])

    def lu(self, diagonal: Floats | float) -> Solve | None:
        """Solves with A + diagonal exactly, at several times the cost. None if it is singular."""
        p, width = self.pattern, self.width
        if p.dissection:
            return self._sparse_lu(p.dissection, diagonal)
        band = np.zeros((3 * width + 1, len(p.dofs)), order="F")
        entries = self.sparse.tocoo()
        band[2 * width + entries.row - entries.col, entries.col] = entries.data
        band[2 * width] += diagonal
        factor, pivots, failed = lapack.dgbtrf(band, width, width, overwrite_ab=1)
        if failed:
            return None
        return self._with_low_rank(lambda b: lapack.dgbtrs(factor, width, width, b, pivots)[0])

    def _sparse_lu(self, by: Dissection, diagonal: Floats | float) -> Solve | None:
        whole = self.sparse.tocsr() + sparse.diags_array(np.broadcast_to(diagonal, len(by.order)))
        try:
            factor = splu(whole[by.order][:, by.order].tocsc(), "NATURAL", diag_pivot_thresh=1e-3)
        except RuntimeError:
            return None
        return self._with_low_rank(lambda b: factor.solve(b[by.order])[by.back])

    def _with_low_rank(self, solve: Solve) -> Solve:
        """By Woodbury's identity."""
        if not self.low_rank:
            return solve
        u, w = map(np.array, zip(*self.low_rank, strict=True))
        response = solve(u.T)
        response = response @ np.linalg.inv(np.eye(len(w)) + w @ response)
        return lambda b: (x := solve(b)) - response.dot(w @ x)


@kernel
def _scatter(blocks: Floats, slots: Indices, scale: float, data: Floats) -> None:
    stride = 3 if blocks.shape[1] > 3 else 0
    for e in range(len(slots)):
        for p in range(slots.shape[1]):
            for q in range(slots.shape[1]):
                slot, signed = slots[e, p, q], scale if stride or p == q else -scale
                if slot >= 0:
                    for a in range(3):
                        for b in range(3):
                            data[slot, a, b] += signed * blocks[e, stride * p + a, stride * q + b]


@kernel
def _fill_symmetric(data: Floats, rows: Indices, columns: Indices, band: Floats) -> None:
    for slot in range(len(data)):
        for a in range(3):
            for b in range(3):
                i, j = 3 * rows[slot] + a, 3 * columns[slot] + b
                band[abs(i - j), min(i, j)] += data[slot, a, b] * (1.0 if i == j else 0.5)


@kernel
def _add_patch(dense: Floats, at: Indices, band: Floats) -> None:
    for column in range(len(at)):
        if at[column] >= 0:
            for row in range(len(at)):
                if at[row] >= at[column]:
                    band[at[row] - at[column], at[column]] += dense[column, row]
