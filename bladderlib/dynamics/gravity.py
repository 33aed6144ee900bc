"""Weight."""

from .._values import Floats, Points
from ..mesh import Mesh
from ._term import State, Term


class GravityTerm(Term):
    stores = "gravitational"

    def __init__(self, mesh: Mesh, masses: Floats, gravity: float) -> None:
        self.weights = masses * gravity
        self.rest_heights = mesh.points[:, 2]

    def force(self, state: State, out: Points) -> float:
        out[:, 2] -= self.weights
        return 0.0

    def energy(self, x: Points) -> float:
        return float(self.weights @ (x[:, 2] - self.rest_heights))
