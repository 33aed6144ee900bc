"""Newton's matrix at rest: a band for each bladder, joined to the others only through the body."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from .._kernels import kernel
from .._values import Floats, Indices
from ..dynamics._linear import Solve, _fill_symmetric, _sherman_morrison
from ._assembly import Assembly
from ._station import Station


class Band:
    """A station's K + damping·C in its plate's frame, with a `border` for the body."""

    def __init__(self, station: Station, damping: float, memory: Floats) -> None:
        """It works in `memory` if that is enough: fresh memory costs as much as the factoring."""
        matrix, size = station.tangent(damping), len(station.ours)
        self.turn, order = station.plate.rotation, np.argsort(station.ours)
        rows, columns = (
            station.ours[3 * i] // 3 for i in (matrix.pattern.rows, matrix.pattern.columns)
        )
        self.blocks = matrix.data, rows, columns
        self.low_rank = [(u[order], w[order]) for u, w in matrix.low_rank]
        width = np.abs(rows - columns).max()
        self.border = np.zeros((size, 6))
        self.own: Floats = np.zeros((6, 6))
        self.touched: tuple[Floats, Indices] | None = None
        if station.touch:
            nodes, _, dense = station.touch.stiffness(damping)
            free = (at := station.place[nodes]) >= 0
            width, self.own, self.touched = (
                max(width, np.ptp(at[free])),
                dense[-6:, -6:],
                (dense, at),
            )
            self.border.reshape(-1, 3, 6)[at[free]] = dense[:-6, -6:].reshape(-1, 3, 6)[free]
        needed = (3 * width + 3) * size
        self.memory = memory if len(memory) >= needed else np.empty(needed)
        self.band = self.memory[:needed].reshape(size, -1).T

    def cholesky(self, shift: float) -> Solve | None:
        """Solves with the band + shift·I. None if that is indefinite."""
        band = self.band
        band.fill(0.0)
        _fill_symmetric(*self.blocks, band)
        if self.touched:
            _add_dense(*self.touched, band)
        band[0] += shift
        factor, failed = lapack.dpbtrf(band, lower=1, overwrite_ab=1)
        if failed:
            return None

        def solve(right: Floats) -> Floats:
            return lapack.dpbtrs(factor, right, lower=1)[0]

        whole: Solve = solve
        for u, w in self.low_rank:
            whole = _sherman_morrison(whole, u, w)
        return whole


def joined(
    assembly: Assembly, parts: dict[int, tuple[Band, Solve]], invert: Callable[[Floats], Floats]
) -> Solve:
    """A solve of the whole, from those of some stations and an inverse of the body's 6 × 6."""
    body, schur, active = assembly.body, np.zeros((6, 6)), []
    for at, (part, solve) in parts.items():
        into = body.into(part.turn) if body else np.zeros((6, 6))
        border = part.border @ into
        response = solve(border) if border.any() else border
        schur += into.T @ part.own @ into - border.T @ response
        active.append((at, part.turn, solve, border, response))
    inverse = invert(schur) if body else schur

    def whole(right: Floats) -> Floats:
        result, rights = np.zeros(len(right)), assembly.split(right)
        own, alone = right[-6:].copy(), []
        for at, turn, solve, border, _ in active:
            alone.append(solve((rights[at] @ turn).ravel()))
            own -= alone[-1] @ border
        result[-6:] = own = inverse @ own
        for (at, turn, _, _, response), x in zip(active, alone, strict=True):
            assembly.split(result)[at] = (x - response @ own).reshape(-1, 3) @ turn.T
        return result

    return whole


@kernel
def _add_dense(dense: Floats, places: Indices, band: Floats) -> None:
    size = 3 * len(places)
    for column in range(size):
        j = 3 * places[column // 3] + column % 3
        if j >= 0:
            for row in range(size):
                i = 3 * places[row // 3] + row % 3
                if i >= j:
                    band[i - j, j] += dense[column, row]
