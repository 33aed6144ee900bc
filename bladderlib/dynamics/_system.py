"""A model's terms, summed over the free coordinates."""

from functools import lru_cache

import numpy as np

from .._values import Floats, Points
from ..mesh import Mesh
from ._linear import Matrix, Pattern
from ._term import State
from .model import Bladder


class Stalled(Exception):
    """A solver cannot go on. The message says why."""


class System:
    """Forces and their derivatives on flat vectors q (positions) and u (velocities)."""

    def __init__(self, model: Bladder) -> None:
        self.mesh, self.terms = model.mesh, model._terms
        stencils = tuple((t.stencil.tobytes(), t.stencil.shape[1]) for t in self.terms)
        self.pattern = _pattern(model.mesh, stencils)
        self.dofs = self.pattern.dofs
        self.mass = model.node_masses[self.dofs // 3]
        self.works = list(dict.fromkeys(term.works for term in self.terms if term.works))
        self._x = model.mesh.points.copy()
        self._v = np.zeros_like(self._x)

    def gather(self, nodal: Points) -> Floats:
        return nodal.reshape(-1)[self.dofs]

    def nodal(self, q: Floats, u: Floats | float = 0.0) -> tuple[Points, Points]:
        """Positions and velocities of all nodes, in buffers that the next call reuses."""
        self._x.reshape(-1)[self.dofs] = q
        self._v.reshape(-1)[self.dofs] = u
        return self._x, self._v

    def force(self, q: Floats, u: Floats | float, pressure: float) -> tuple[Floats, list[float]]:
        """The total force, and the power behind each of `works`."""
        x, v = self.nodal(q, u)
        total = np.zeros(x.shape)
        powers = dict.fromkeys([*self.works, None], 0.0)
        for term in self.terms:
            powers[term.works] += term.force(State(x, v, pressure), total)
        return self.gather(total), [powers[name] for name in self.works]

    def tangent(
        self, q: Floats, u: Floats | float, pressure: float, damping: float = 0.0
    ) -> Matrix:
        """K + damping·C."""
        x, v = self.nodal(q, u)
        parts = [term.tangent(State(x, v, pressure), damping) for term in self.terms]
        outer = [(self.gather(a), self.gather(b)) for part in parts for a, b in part.low_rank]
        return Matrix(self.pattern, [part.blocks for part in parts], outer)

    def verify(self, q: Floats) -> None:
        """Stop where the model has stopped making sense."""
        x, _ = self.nodal(q)
        for term in self.terms:
            if fault := term.fault(x):
                raise Stalled(fault)


@lru_cache(maxsize=8)
def _pattern(mesh: Mesh, stencils: tuple[tuple[bytes, int], ...]) -> Pattern:
    """Cached, because a slider makes many models on one mesh."""
    arrays = [np.frombuffer(data, dtype=np.int64).reshape(-1, width) for data, width in stencils]
    return Pattern(mesh, arrays)
