"""An incompressible rubber sheet, stretched in its own plane.

A quad's strain is sampled by five triangles. One joins the middles of its sides and counts most.
The four at its corners would lock on their own, and only keep it from folding like an hourglass. A
triangle's strain is linear in its three squared side lengths, so it acts as three coupled springs.
"""

from typing import NamedTuple

import numpy as np

from ..._kernels import kernel
from ..._values import Floats, Indices, Points
from .._term import State, Tangent, Term

CORNERS = np.array([[0, 1, 3], [1, 2, 0], [2, 3, 1], [3, 0, 2]])
MIDDLE = 0.9  # the share of the middle triangle
_VERTICES = np.array([*np.eye(4)[CORNERS], [[0.5, 0.5, 0, 0], [0, 0.5, 0.5, 0], [0.5, 0, 0, 0.5]]])
SIDES = np.roll(_VERTICES, -1, axis=1) - _VERTICES  # (5, 3, 4): each, from the quad's nodes


class Quads(NamedTuple):
    nodes: Indices  # (Q, 4)
    areas: Floats  # (Q, 4) that each corner stands for, in m²
    squares: Floats  # (Q, 5, 3) the sides' squared rest lengths
    to_strain: Floats  # (Q, 5, 3, 3): from changes in those to C − I, as (xx, yy, xy)


def unfolded(corners: Points) -> Floats:
    """Triangles, (E, 3, 3), each laid in a plane with its first side along x: (E, 3, 2)."""
    arms = corners - corners[:, :1]
    along = arms[:, 1] / np.linalg.norm(arms[:, 1], axis=1, keepdims=True)
    x = np.einsum("eki,ei->ek", arms, along)
    return np.dstack([x, np.linalg.norm(arms - x[..., None] * along[:, None], axis=2)])


def quads_of(points: Points, nodes: Indices) -> Quads:
    flat = unfolded((_VERTICES @ points[nodes][:, None]).reshape(-1, 3, 3)).reshape(-1, 5, 3, 2)
    x, y = np.moveaxis(np.roll(flat, -1, axis=2) - flat, 3, 0)
    to_strain = np.linalg.inv(np.stack([x * x, y * y, 2 * x * y], axis=3))
    return Quads(nodes, flat[:, :4, 1, 0] * flat[:, :4, 2, 1] / 4, x * x + y * y, to_strain)


class MembraneTerm(Term):
    """W = Σ Cₙ·(I₁ − 3)ⁿ for each unit of volume, with I₁ = tr C + 1/det C (Yeoh).

    `constants` (Q, 3) are C₁, C₂ and C₃ times the quad's thickness. The viscous stress is the
    small-strain elastic one, of the strain's rate, times `damping_time`.
    """

    stores = "elastic"
    works = "damping"

    def __init__(self, quads: Quads, constants: Floats, damping_time: float) -> None:
        areas = np.column_stack([(1 - MIDDLE) * quads.areas, MIDDLE * quads.areas.sum(axis=1)])
        self.stencil, constants = quads.nodes, areas[..., None] * constants[:, None]
        self.data = quads.nodes, quads.squares, quads.to_strain, constants, damping_time

    def force(self, state: State, out: Points) -> float:
        return _evaluate(state.x, state.v, *self.data, 0.0, out, np.empty((0, 4, 4, 3, 3)))[1]

    def tangent(self, state: State, damping: float) -> Tangent:
        blocks = np.zeros((len(self.stencil), 4, 4, 3, 3))
        _evaluate(state.x, state.v, *self.data, damping, np.zeros(state.x.shape), blocks)
        return Tangent(blocks)

    def energy(self, x: Points) -> float:
        still, none = np.zeros((2, *x.shape))
        return _evaluate(x.copy(), still, *self.data, 0.0, none, np.empty((0, 4, 4, 3, 3)))[0]


@kernel
def _evaluate(
    x: Points,
    v: Points,
    nodes: Indices,
    squares: Floats,
    to_strain: Floats,
    constants: Floats,
    time: float,
    damping: float,
    out: Points,
    blocks: Floats,
) -> tuple[float, float]:
    """Adds the force to `out`, and the tangent to `blocks` if it has room. Gives energy, power."""
    energy = power = 0.0
    d, w = np.empty((3, 3)), np.empty((3, 3))  # each side, and its rate
    g, rate, slope, pull = np.empty(3), np.empty(3), np.empty(3), np.empty(3)
    block = np.empty((3, 3))
    for triangle in range(5 * len(nodes)):
        e, k = triangle // 5, triangle % 5
        t = to_strain[e, k]
        g[:] = rate[:] = d[:] = w[:] = 0.0
        for s in range(3):
            square = growth = 0.0
            for a in range(3):
                for p in range(4):
                    d[s, a] += SIDES[k, s, p] * x[nodes[e, p], a]
                    w[s, a] += SIDES[k, s, p] * v[nodes[e, p], a]
                square += d[s, a] * d[s, a]
                growth += 2 * d[s, a] * w[s, a]
            for i in range(3):
                g[i] += t[i, s] * (square - squares[e, k, s])
                rate[i] += t[i, s] * growth
        trace, minor = g[0] + g[1], g[0] * g[1] - g[2] * g[2]
        inverse = 1 / (1 + trace + minor)
        excess = (trace * trace + (trace - 1) * minor) * inverse  # I₁ − 3, without cancellation
        c1, c2, c3 = constants[e, k, 0], constants[e, k, 1], constants[e, k, 2]
        energy += excess * (c1 + excess * (c2 + excess * c3))
        first, second = c1 + excess * (2 * c2 + 3 * c3 * excess), 2 * c2 + 6 * c3 * excess
        viscous = time * c1
        drag = 2 * rate[0] + rate[1], rate[0] + 2 * rate[1], 2 * rate[2]
        power -= viscous * (drag[0] * rate[0] + drag[1] * rate[1] + drag[2] * rate[2])
        for s in range(3):
            slope[s] = t[0, s] * (1 + g[1]) + t[1, s] * (1 + g[0]) - 2 * t[2, s] * g[2]  # of det C
            pull[s] = first * (t[0, s] + t[1, s] - slope[s] * inverse**2)
            pull[s] += viscous * (t[0, s] * drag[0] + t[1, s] * drag[1] + t[2, s] * drag[2])
            for p in range(4):
                for a in range(3):
                    out[nodes[e, p], a] -= 2 * SIDES[k, s, p] * pull[s] * d[s, a]
        for pair in range(9 if len(blocks) else 0):
            s, r = pair // 3, pair % 3
            bend = t[0, s] * t[1, r] + t[1, s] * t[0, r] - 2 * t[2, s] * t[2, r]  # of det C
            own, other = t[0, s] + t[1, s], t[0, r] + t[1, r]
            elastic = first * inverse**2 * (2 * inverse * slope[s] * slope[r] - bend)
            elastic += second * (own - slope[s] * inverse**2) * (other - slope[r] * inverse**2)
            sticky = viscous * (2 * own * other - bend)
            for a in range(3):
                for b in range(3):
                    along = (elastic + damping * sticky) * d[r, b] + sticky * w[r, b]
                    block[a, b] = 4 * d[s, a] * along + (2 * pull[s] if s == r and a == b else 0.0)
            for p in range(4):
                for q in range(4):
                    weight = SIDES[k, s, p] * SIDES[k, r, q]
                    for a in range(3 if weight else 0):
                        for b in range(3):
                            blocks[e, p, q, a, b] += weight * block[a, b]
    return energy, power
