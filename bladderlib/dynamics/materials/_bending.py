"""A plate's resistance to bending away from the shape that it was cast in."""

from functools import cached_property

import numpy as np

from ..._kernels import kernel
from ..._values import Floats, Indices, Points
from ..._vectors import cross, dot, minus, plus, row, unit
from .._term import State, Tangent, Term
from ._hinges import Hinges


class BendingTerm(Term):
    """½·θᵀ·stiffness·θ for each element, θ being the changes in its hinges' angles."""

    stores = "elastic"
    works = "damping"

    def __init__(self, hinges: Hinges, cast: Points, stiffness: Floats, time: float) -> None:
        self.hinges, self.stencil, self.cast = hinges, hinges.stencil, cast
        self.stiffness, self.time = stiffness, time

    @cached_property
    def rest(self) -> Floats:
        """Found on first use, so that making a model compiles nothing."""
        x, hinges = self.cast.copy(), self.hinges
        return _angles(x, x, hinges.nodes, hinges.ghosts, False)[0][0]

    def force(self, state: State, out: Points) -> float:
        (angles, rates), slopes, _ = self._measure(state.x, state.v, False)
        viscous = self._moments(self.time * rates)
        pushes = (self._moments(angles) + viscous)[:, None] * slopes
        out -= np.bincount(self.hinges.dofs, pushes.ravel(), out.size).reshape(-1, 3)
        return -float(viscous @ rates)

    def tangent(self, state: State, damping: float) -> Tangent:
        (angles, rates), slopes, second = self._measure(state.x, state.v, True)
        hinges, v = self.hinges, state.v[self.hinges.nodes].reshape(-1, 12, 1)
        change = (1 + damping * self.time) * slopes + self.time * (second @ v)[..., 0]
        measured = self._moments(angles + self.time * rates), slopes, change, second
        blocks = np.empty((len(self.stencil), *[3 * self.stencil.shape[1]] * 2))
        _fill_blocks(hinges.used, hinges.places, self.stiffness, measured, blocks)
        return Tangent(blocks)

    def energy(self, x: Points) -> float:
        angles = self._measure(x.copy(), x.copy(), False)[0][0]
        return float(self._moments(angles) @ angles / 2)

    def _measure(self, x: Points, v: Points, second: bool) -> tuple[Floats, Floats, Floats]:
        found = _angles(x, v, self.hinges.nodes, self.hinges.ghosts, second)
        change = found[0][0] - self.rest
        found[0][0] = change - 2 * np.pi * np.rint(change / (2 * np.pi))
        return found

    def _moments(self, angles: Floats) -> Floats:
        each = np.einsum("eij,ej->ei", self.stiffness, angles[self.hinges.used])
        return np.bincount(self.hinges.used.ravel(), each.ravel()).astype(float)


@kernel
def _angles(
    x: Points, v: Points, nodes: Indices, ghosts: Points, with_second: bool
) -> tuple[Floats, Floats, Floats]:
    """θ and its rate (2, H), ∂θ/∂x (H, 12), and ∂²θ/∂x². θ grows as either tip moves outward."""
    angles, slopes = np.zeros((2, len(nodes))), np.zeros((len(nodes), 12))
    second = np.zeros((len(nodes) * with_second, 12, 12))
    for h in range(len(nodes)):
        start = row(x, nodes[h, 0])
        t, length = unit(minus(row(x, nodes[h, 1]), start))
        n = t
        for wing in range(2):
            tip = nodes[h, 2 + wing]
            r = row(ghosts, h) if tip == nodes[h, 0] else minus(row(x, tip), start)
            m, height = unit(plus(r, -dot(r, t), t))  # from the side to the tip
            before, n = n, cross(m, t) if wing else cross(t, m)
            if wing:
                angles[0, h] = np.arctan2(dot(before, m), dot(before, n))
            # By each node's move along n: how far the tip lifts, and how far the side tilts.
            s, places = dot(r, t) / length, (0, 1, 2 + wing)
            lift = (s - 1) / height, -s / height, 1 / height
            tilt = -1 / length, 1 / length, 0.0
            for p in range(3):
                angles[1, h] += lift[p] * dot(n, row(v, nodes[h, places[p]]))
                for a in range(3):
                    slopes[h, 3 * places[p] + a] += lift[p] * n[a]
                for q in range(3 * with_second):
                    across = plus(plus((0.0, 0.0, 0.0), lift[p] * lift[q], m), lift[p] * tilt[q], t)
                    along = plus((0.0, 0.0, 0.0), lift[p] * lift[q] + tilt[p] * tilt[q], m)
                    along = plus(along, tilt[p] * lift[q], t)
                    for a in range(3):
                        for b in range(3):
                            entry = across[a] * n[b] + n[a] * along[b]
                            second[h, 3 * places[p] + a, 3 * places[q] + b] -= entry
    return angles, slopes, second


@kernel
def _fill_blocks(
    used: Indices, places: Indices, stiffness: Floats, measured: tuple, blocks: Floats
) -> None:
    """A hinge pushes with moment·∂θ/∂x, and both of those change as the nodes move."""
    moments, slopes, change, second = measured
    by_x, at = np.empty(blocks.shape[1]), np.empty((used.shape[1], 12), np.uint64)
    for e in range(len(used)):
        blocks[e] = 0.0
        for i in range(at.size):
            at[i // 12, i % 12] = 3 * places[e, i // 12, i % 12 // 3] + i % 3
        for one in range(used.shape[1]):
            h = used[e, one]
            by_x[:] = 0.0
            for other in range(used.shape[1]):
                k, j = stiffness[e, one, other], used[e, other]
                for i in range(12):
                    by_x[at[other, i]] += k * change[j, i]
            for i in range(12):
                line, slope = at[one, i], slopes[h, i]
                for j in range(len(by_x)):
                    blocks[e, line, j] += slope * by_x[j]
                for j in range(12 if moments[h] else 0):
                    blocks[e, line, at[one, j]] += moments[h] * second[h, i, j]
            moments[h] = 0.0  # the first element to use a hinge has taken all of its moment
