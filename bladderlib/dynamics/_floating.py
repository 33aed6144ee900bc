"""The rigid motions of a bladder that nothing holds, which a rest search leaves out."""

import numpy as np
from scipy.linalg import null_space

from .._values import Floats, Points
from ._term import Term
from .contact.fixtures import Ball, Plate
from .model import Bladder


class Floating(Term):
    """Keeps a shape from drifting or turning in any way that would change none of its forces.

    `steadied` holds it in every way that no plate's normal resists, until friction can take over.
    """

    def __init__(self, model: Bladder, x: Points, steadied: bool = False) -> None:
        self.start, self.size = x, np.ptp(model.mesh.points, axis=0).max()
        masses = model.node_masses / model.node_masses.sum()

        def moves(points: Points) -> Floats:
            """Under each of three shifts and three rotations, (6, points, 3)."""
            turns = np.cross(np.eye(3)[:, None], (points - masses @ x) / self.size)
            return np.concatenate([np.eye(3)[:, None] + 0 * points, turns])

        felt = [np.zeros((6, 1)), model.gravity * (not steadied) * moves(x)[..., 2]]
        for fixture in model.fixtures.values():
            if fixture.friction and not steadied:
                felt.append(np.eye(6))
            elif isinstance(fixture, Plate):
                felt.append(moves(x) @ fixture._direction)
            elif isinstance(fixture, Ball) and not steadied:
                felt.append(moves(fixture.centre[None])[:, 0])
        free = null_space(sum(one @ one.T for one in felt), rcond=1e-12)
        self.modes = np.tensordot(free.T, moves(x), 1) * masses[:, None]
        self.constrains = len(self.modes) > 0

    def constraints(self, x: Points) -> tuple[Floats, Floats]:
        return np.tensordot(self.modes, self.start - x), self.modes

    def load(self) -> float:
        """The sum of the forces with which it holds the nodes, in N."""
        forces = np.tensordot(self.reactions, self.modes, 1) if self.constrains else [[0.0]]
        return float(np.linalg.norm(forces, axis=1).sum())

    def fault(self, x: Points) -> str | None:
        if np.abs(x - self.start).min(axis=0).max() > 20 * self.size:
            return "nothing holds the bladder, and it falls or slides away. Fix some of its nodes"
        return None
