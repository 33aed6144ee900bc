"""How a rest shape moves when its model changes a little."""

import numpy as np

from .._threads import one_thread
from .._values import Floats, Points
from ..errors import SolverError
from ._term import State
from .model import Bladder
from .results import Shape
from .solvers._system import System


def net_force(model: Bladder, x: Points, pressure: float) -> Points:
    """On each node at rest, (N, 3) in N."""
    x, still, total = x.copy(), np.zeros(x.shape), np.zeros(x.shape)
    for term in model._terms:
        term.force(State(x, still, pressure), total)
    total[:, 2] -= model.gravity * model.node_masses
    return total


@one_thread()
def response(shape: Shape, loads: Floats) -> Floats:
    """K⁻¹·load for each small extra load on a rest shape: (loads, N, 3) in m."""
    moves = np.zeros((len(loads), shape.x.size))
    if len(loads):
        system = System.of(shape.model, lambda t: shape.commanded)
        system.force(0.0, *system.coordinates([shape.x]))
        matrix, dofs = system.walls[0].tangent(0.0, {}), system.walls[0].dofs
        if not (solve := (system.symmetric and matrix.cholesky(0.0)) or matrix.lu(0.0)):
            raise SolverError(f"the rest shape at {shape.commanded:g} Pa has no stiffness")
        moves[:, dofs] = solve(loads.reshape(len(loads), -1)[:, dofs].T).T
    return moves.reshape(len(loads), *shape.x.shape)
