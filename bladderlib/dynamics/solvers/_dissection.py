"""Cholesky's factorisation by nested dissection, for meshes too large for a band.

SciPy has no sparse Cholesky, and its SuperLU is slower than the band. A cut
through the mesh parts it in two, and each half is cut again. Every cut and every last piece is one
dense *front*, which LAPACK factors.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from ..._kernels import kernel
from ..._values import Floats, Indices, Points

PIECE = 48  # nodes: smaller pieces save less than their overhead


class Front(NamedTuple):
    own: slice  # of the reordered unknowns
    beyond: Indices  # the later unknowns that those are coupled to
    slots: Indices  # of the matrix's blocks that enter here
    places: Indices  # (slots, 2): their rows and columns in the front, by node
    children: list[Indices]  # where each child's `beyond` lies in the front


class Dissection:
    """For matrices with 3 × 3 blocks at `rows` and `columns`, on nodes at `points`."""

    def __init__(self, points: Points, rows: Indices, columns: Indices) -> None:
        graph = sparse.csr_array((np.ones(len(rows)), (rows, columns)))
        parts = _cut(points, graph, np.arange(len(points)))
        nodes = np.concatenate([own for own, _ in parts])
        self.order, self.back = unknowns(nodes), unknowns(np.argsort(nodes))
        pairs = np.argsort(nodes)[np.column_stack([rows, columns])]
        slots = np.argsort(first := pairs.min(axis=1), kind="stable")
        first = first[slots]
        self.fronts, waiting, end = list[Front](), list[Indices](), 0
        for own, count in parts:
            start, end = end, end + len(own)
            mine = slots[slice(*np.searchsorted(first, [start, end]))]
            below = [waiting.pop() for _ in range(count)]
            every = np.unique(np.concatenate([pairs[mine].ravel(), *below]))
            waiting.append(every[every >= end])
            children = [unknowns(np.searchsorted(every, child)) for child in below]
            span, places = slice(3 * start, 3 * end), np.searchsorted(every, pairs[mine])
            self.fronts.append(Front(span, unknowns(waiting[-1]), mine, places, children))
        sizes = np.array([(f.own.stop - f.own.start, len(f.beyond)) for f in self.fronts])
        self.bytes = 8 * int(sizes[:, 0] @ sizes.sum(axis=1) + 2 * sizes.sum(axis=1).max() ** 2)

    def cholesky(self, data: Floats, diagonal: Any) -> Callable[[Floats], Floats] | None:
        """Solves with the blocks' symmetric part + diagonal. None if that is indefinite."""
        diagonal = np.broadcast_to(diagonal, len(self.order))[self.order]
        factors, updates = [], list[Floats]()
        for front in self.fronts:
            own, rest = front.own.stop - front.own.start, len(front.beyond)
            a, b, c = (np.zeros(s, order="F") for s in ((own, own), (rest, own), (rest, rest)))
            _add_blocks(data, front.slots, front.places, a.T, b.T)
            for places in front.children:
                _add_update(updates.pop().T, places, a.T, b.T, c.T)
            a[np.diag_indices(own)] += diagonal[front.own]
            if own:
                a, failed = lapack.dpotrf(a, lower=1, overwrite_a=1, clean=0)
                if failed:
                    return None
                if rest:
                    b = blas.dtrsm(1.0, a, b, side=1, lower=1, trans_a=1, overwrite_b=1)
                    c = blas.dsyrk(-1.0, b, beta=1.0, c=c, lower=1, overwrite_c=1)
                factors.append((front.own, front.beyond, a, b))
            updates.append(c)

        def solve(right: Floats) -> Floats:
            x = right[self.order]
            for own, beyond, a, b in factors:
                x[own] = lapack.dtrtrs(a, x[own], lower=1)[0]
                x[beyond] -= b @ x[own]
            for own, beyond, a, b in reversed(factors):
                x[own] = lapack.dtrtrs(a, x[own] - b.T @ x[beyond], lower=1, trans=1)[0]
            return x[self.back]

        return solve


def unknowns(nodes: Indices) -> Indices:
    return (3 * nodes[:, None] + np.arange(3)).ravel()


def _cut(points: Points, graph: Any, nodes: Indices) -> list[tuple[Indices, int]]:
    """The nodes of each front and its number of children, children first."""
    options = []
    if len(nodes) > PIECE:
        links = graph[nodes][:, nodes]
        for along in points[nodes].T:
            for side in (along < np.median(along), along > np.median(along)):
                seam = ~side & (links @ side > 0)
                if fewer := min(side.sum(), (~side & ~seam).sum()):
                    options.append((seam.sum() / fewer, side, seam))
    if not options:
        return [(nodes, 0)]
    _, side, seam = min(options, key=lambda option: option[0])
    halves = (_cut(points, graph, nodes[half]) for half in (side, ~side & ~seam))
    return [*next(halves), *next(halves), (nodes[seam], 2)]


# These take the transposes, so that they run along memory. Only the lower triangles are filled.
@kernel
def _add_blocks(data: Floats, slots: Indices, places: Indices, a: Floats, b: Floats) -> None:
    own = len(a)
    for at in range(len(slots)):
        for p in range(3):
            for q in range(3):
                i, j = 3 * places[at, 0] + p, 3 * places[at, 1] + q
                value = data[slots[at], p, q] * (1.0 if i == j else 0.5)
                i, j = max(i, j), min(i, j)
                if i < own:
                    a[j, i] += value
                else:
                    b[j, i - own] += value


@kernel
def _add_update(update: Floats, places: Indices, a: Floats, b: Floats, c: Floats) -> None:
    own = len(a)
    split = int(np.searchsorted(places, own))
    for j in range(len(places)):
        for i in range(j, split):
            a[places[j], places[i]] += update[j, i]
        row = b[places[j]] if j < split else c[places[j] - own]
        for i in range(max(j, split), len(places)):
            row[places[i] - own] += update[j, i]
