"""The one thing that solvers know about physics: a term of Eq. 2.4."""

from typing import NamedTuple

import numpy as np

from .._values import Floats, Indices, Points


class State(NamedTuple):
    x: Points
    v: Points
    pressure: float = 0.0


class Tangent(NamedTuple):
    """A derivative of minus the force: sparse blocks, plus outer products u·wᵀ."""

    blocks: Floats  # (E, k, k, 3, 3): force on node a of an element, by the motion of its node b
    low_rank: tuple[tuple[Points, Points], ...] = ()


class Term:
    """One physical effect on a mesh. Positions and velocities are (N, 3), fixed nodes included.

    Terms that name the same ledger column are summed in it.
    """

    stencil: Indices = np.zeros((0, 1), dtype=np.int64)  # (E, k): the nodes of each element
    stores: str | None = None  # ledger column for `energy`
    works: str | None = None  # ledger column for the integral of the power that `force` returns
    symmetric = True  # at rest, is the stiffness symmetric?

    def force(self, state: State, out: Points) -> float:
        """Add the force to `out`. Return the power in W of the part that `energy` leaves out."""
        raise NotImplementedError

    def tangent(self, state: State, damping: float) -> Tangent:
        """K + damping·C, where K = −∂F/∂x and C = −∂F/∂v."""
        return Tangent(np.zeros((0, 1, 1, 3, 3)))

    def energy(self, x: Points) -> float:
        """Stored energy in J, zero when undeformed."""
        return 0.0

    def fault(self, x: Points) -> str | None:
        """Why the model has stopped making sense at this shape, if it has."""
        return None
