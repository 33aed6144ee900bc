"""Cholesky's factorisation by CHOLMOD, for those who have installed scikit-sparse.

CHOLMOD is under the GPL, so nothing here requires it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from .._values import Floats, Indices


def library() -> Any:
    """scikit-sparse's module, or None if it is absent or cannot load."""
    try:
        from sksparse import cholmod
    except ImportError:
        return None
    return cholmod


class Cholmod:
    """For matrices with 3 × 3 blocks at `rows` and `columns`, sorted and placed symmetrically."""

    def __init__(self, rows: Indices, columns: Indices) -> None:
        self.cholmod = library()
        entries = np.arange(1, 9 * len(rows) + 1).reshape(-1, 3, 3)
        starts = np.searchsorted(rows, np.arange(rows[-1] + 2))
        whole = sparse.bsr_array((entries, columns, starts))
        lower, upper = (sparse.tril(m, format="csc") for m in (whole, whole.T))
        self.below, self.above = lower.data - 1, upper.data - 1
        self.layout = lower.indices.astype(np.int32), lower.indptr.astype(np.int32)
        ones = sparse.csc_matrix((np.ones(lower.nnz), *self.layout))
        # The other mode makes LDLᵀ, which does not refuse an indefinite matrix.
        self.old = not hasattr(self.cholmod, "CholeskyFactor")  # before scikit-sparse 0.5
        if self.old:
            self.symbolic = self.cholmod.analyze(ones, mode="supernodal")
        else:
            self.symbolic = self.cholmod.CholeskyFactor(ones, supernodal_mode="supernodal")

    def cholesky(self, data: Floats, diagonal: Any) -> Callable[[Floats], Floats] | None:
        """Solves with the blocks' symmetric part + diagonal. None if that is indefinite."""
        values = (data.take(self.below) + data.take(self.above)) / 2
        values[self.layout[1][:-1]] += diagonal
        matrix = sparse.csc_matrix((values, *self.layout))
        try:
            if self.old:
                return self.symbolic.cholesky(matrix)
            factor = self.symbolic.copy()
            factor.factorize(matrix)
        except self.cholmod.CholmodNotPositiveDefiniteError:
            return None
        return factor.solve
