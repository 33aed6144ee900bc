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

    Each is one step of Newton's method, K·δx = δF, and all share one factoring of K. A chamber
    under a Volume changes its pressure so as to keep to it. Friction is left out.
    """
    if not others:
        return []
    model, x = shape.model, shape.x
    held = [name for name, one in by_chamber(model, drive).items() if isinstance(one, Volume)]

    def unbalanced(other: Bladder, air: Any) -> tuple[Points, dict[str, float], Points, Floats]:
        drives, moved = by_chamber(other, air), x + other._holding(0.0)[0] - model._holding(0.0)[0]
        pressures = drives | {name: shape._by_chamber[name] for name in held}
        gaps = [drives[name].volume - other._gas[name].enclosed(moved)[0] for name in held]
        return moved, pressures, net_force(other, moved, pressures), np.array(gaps)

    *_, force, gap = unbalanced(model, drive)
    moved, pressures, forces, gaps = zip(*(unbalanced(*other) for other in others), strict=True)
    system = System.of(model, lambda t: shape.commanded)
    system.force(0.0, *system.coordinates([x]), resting=True)
    matrix, dofs = system.walls[0].tangent(0.0, {}), system.walls[0].dofs
    normals = [model._gas[name].enclosed(x.copy())[1] for name in held]
    normals += [] if model._held.fixed.any() else list(Floating(model, x).modes)
    slack = SLACK * matrix.scale()
    if not (solve := (system.symmetric and matrix.cholesky(slack)) or matrix.lu(slack)):
        raise SolverError("a rest shape has no stiffness")
    steps = solve(np.array([(one - force).take(dofs) for one in forces]).T)
    reactions = np.zeros((len(normals), len(others)))
    if normals:
        rows = np.array([normal.take(dofs) for normal in normals])
        reactions[: len(held)] = (gaps - gap).T
        yielding = solve(rows.T)
        reactions = np.linalg.solve(rows @ yielding, reactions - rows @ steps)
        steps += yielding @ reactions
    found = []
    for at, (other, _) in enumerate(others):
        moved[at].reshape(-1)[dofs] += steps[:, at]
        for name, rise in zip(held, reactions[:, at], strict=False):
            pressures[at][name] += rise
        found.append(Shape(other, moved[at], pressures[at]))
    return found
