"""How a rest shape moves when its model or its air changes a little."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._threads import one_thread
from .._values import Floats, Points
from ..errors import SolverError
from ._floating import Floating
from ._term import State
from .drives import Volume, by_chamber
from .model import Bladder
from .results import Shape
from .solvers._system import System

SLACK = 1e-11  # of the greatest stiffness: added to the rest, since a slack wall has none


def net_force(model: Bladder, x: Points, pressure: Any) -> Points:
    """On each node at rest, (N, 3) in N."""
    state, total = State(x.copy(), np.zeros(x.shape), pressure, resting=True), np.zeros(x.shape)
    for term in (*model._terms, *model._contacts().values()):
        term.force(state, total)
    total[:, 2] -= model.gravity * model.node_masses
    return total


@one_thread()
def nudged(shape: Shape, drive: Any, others: Sequence[tuple[Bladder, Any]]) -> list[Shape]:
    """From a rest shape under a `drive`, those of `others` that differ very little from it.

    Each is a step of Newton's method, K·δx = δF, and all share one factoring of K. A chamber
    under a Volume changes its pressure so as to keep to it. Friction is left out.
    """
    if not others:
        return []
    model, x = shape.model, shape.x
    held = [name for name, one in by_chamber(model, drive).items() if isinstance(one, Volume)]

    def unbalanced(other: Bladder, air: Any, x: Points, pressures: Any) -> tuple[Floats, Floats]:
        drives = by_chamber(other, air)
        gaps = [drives[name].volume - other._gas[name].enclosed(x.copy())[0] for name in held]
        return net_force(other, x, pressures).take(dofs), np.array(gaps + [0.0] * len(modes))

    system = System.of(model, lambda t: shape.commanded)
    system.force(0.0, *system.coordinates([x]), resting=True)
    matrix, dofs = system.walls[0].tangent(0.0, {}), system.walls[0].dofs
    slack = SLACK * matrix.scale()
    if not (solve := (system.symmetric and matrix.cholesky(slack)) or matrix.lu(slack)):
        raise SolverError("a rest shape has no stiffness")
    modes = [] if model._held.fixed.any() else list(Floating(model, x).modes)
    normals = [model._gas[name].enclosed(x.copy())[1] for name in held] + modes
    rows = np.array([normal.take(dofs) for normal in normals]).reshape(-1, len(dofs))
    yielding = solve(rows.T) if normals else rows.T
    force, gap = unbalanced(model, drive, x, shape.commanded)

    found = []
    for other, air in others:
        moved = x + other._holding(0.0)[0] - model._holding(0.0)[0]
        pressures = by_chamber(other, air) | {name: shape._by_chamber[name] for name in held}
        for _ in range(3 if system.walls[0].contacts else 1):  # contact is far from linear
            forces, gaps = unbalanced(other, air, moved, pressures)
            step = solve(forces - force)
            reactions = np.linalg.solve(rows @ yielding, gaps - gap - rows @ step)
            moved.reshape(-1)[dofs] += step + yielding @ reactions
            for name, rise in zip(held, reactions, strict=False):
                pressures[name] += rise
        found.append(Shape(other, moved, pressures))
    return found
