"""A plate's resistance to bending away from the shape that it was cast in."""

import numpy as np

from ..._kernels import kernel
from ..._values import Floats, Indices, Points
from ..._vectors import cross, dot
from .._term import State, Tangent, Term
from ._hinges import Hinges


class BendingTerm(Term):
    """½·θᵀ·stiffness·θ for each triangle, θ being the changes in the angles across its sides."""

    stores = "elastic"
    works = "damping"

    def __init__(
        self, hinges: Hinges, cast: Points, stiffness: Floats, damping_time: float
    ) -> None:
        self.stencil, self.ghosts, self.cast = hinges.nodes, hinges.ghosts, cast
        self.stiffness, self.time = stiffness, damping_time
        self.rest: Floats | None = (
            None  # found on first use, so that making a model compiles nothing
        )

    def force(self, state: State, out: Points) -> float:
        return self._run(state.x, state.v, 0.0, out, 0)[1]

    def tangent(self, state: State, damping: float) -> Tangent:
        return Tangent(
            self._run(state.x, state.v, damping, np.zeros(state.x.shape), len(self.stencil))[2]
        )

    def energy(self, x: Points) -> float:
        return self._run(x.copy(), np.zeros(x.shape), 0.0, np.zeros(x.shape), 0)[0]

    def _run(
        self, x: Points, v: Points, damping: float, out: Points, room: int
    ) -> tuple[float, float, Floats]:
        if self.rest is None:
            self.rest = _angles(self.cast.copy(), self.stencil, self.ghosts)
        blocks = np.zeros((room, 6, 6, 3, 3))
        data = self.stencil, self.ghosts, self.rest, self.stiffness, self.time
        energy, power = _evaluate(x, v, *data, damping, out, blocks)
        return energy, power, blocks


@kernel
def _hinge(x: Points, nodes: Indices, ghosts: Floats, e: int, side: int, frames: Floats) -> float:
    """The angle across a side, which grows as either wing moves outward.

    For each wing, `frames` gets the side's direction t, the direction m from it to the wing's tip,
    the normal n, and (the tip's place along the side from 0 to 1, its height, the side's length).
    """
    i, j = nodes[e, side], nodes[e, (side + 1) % 3]
    t = x[j, 0] - x[i, 0], x[j, 1] - x[i, 1], x[j, 2] - x[i, 2]
    length = np.sqrt(dot(t, t))
    t = t[0] / length, t[1] / length, t[2] / length
    for wing in range(2):
        k = nodes[e, 3 + side] if wing else nodes[e, (side + 2) % 3]
        r = x[k, 0] - x[i, 0], x[k, 1] - x[i, 1], x[k, 2] - x[i, 2]
        if k == i:
            held = ghosts[e, side]
            r = held[0] - x[i, 0], held[1] - x[i, 1], held[2] - x[i, 2]
        s = dot(r, t)
        m = r[0] - s * t[0], r[1] - s * t[1], r[2] - s * t[2]
        height = np.sqrt(dot(m, m))
        m = m[0] / height, m[1] / height, m[2] / height
        n = cross(m, t) if wing else cross(t, m)
        sizes = s / length, height, length
        for a in range(3):
            frames[side, wing, 0, a], frames[side, wing, 1, a] = t[a], m[a]
            frames[side, wing, 2, a], frames[side, wing, 3, a] = n[a], sizes[a]
    sine = cosine = 0.0
    for a in range(3):
        sine += frames[side, 0, 2, a] * frames[side, 1, 1, a]
        cosine += frames[side, 0, 2, a] * frames[side, 1, 2, a]
    return np.arctan2(sine, cosine)


@kernel
def _angles(x: Points, nodes: Indices, ghosts: Floats) -> Floats:
    angles, frames = np.empty((len(nodes), 3)), np.empty((3, 2, 4, 3))
    for e in range(len(nodes)):
        for side in range(3):
            angles[e, side] = _hinge(x, nodes, ghosts, e, side, frames)
    return angles


@kernel
def _evaluate(
    x: Points,
    v: Points,
    nodes: Indices,
    ghosts: Floats,
    rest: Floats,
    stiffness: Floats,
    time: float,
    damping: float,
    out: Points,
    blocks: Floats,
) -> tuple[float, float]:
    """Adds the force to `out`, and the tangent to `blocks` if it has room. Gives energy, power."""
    energy = power = 0.0
    frames, angle, rate, moment = np.empty((3, 2, 4, 3)), np.empty(3), np.empty(3), np.empty(3)
    slope, turning = np.empty((3, 6, 3)), np.empty((3, 6, 3))  # ∂θ/∂x, and ∂θ̇/∂x
    for e in range(len(nodes)):
        slope[:] = rate[:] = 0.0
        for side in range(3):
            change = _hinge(x, nodes, ghosts, e, side, frames) - rest[e, side]
            angle[side] = change - 2 * np.pi * np.rint(change / (2 * np.pi))
            for wing in range(2):
                s, height = frames[side, wing, 3, 0], frames[side, wing, 3, 1]
                for a in range(3):
                    g = frames[side, wing, 2, a] / height
                    slope[side, 3 + side if wing else (side + 2) % 3, a] += g
                    slope[side, (side + 1) % 3, a] -= s * g
                    slope[side, side, a] -= (1 - s) * g
            for p in range(6):
                for a in range(3):
                    rate[side] += slope[side, p, a] * v[nodes[e, p], a]
        for side in range(3):
            elastic = viscous = 0.0
            for other in range(3):
                elastic += stiffness[e, side, other] * angle[other]
                viscous += stiffness[e, side, other] * rate[other] * time
            energy += elastic * angle[side] / 2
            power -= viscous * rate[side]
            moment[side] = elastic + viscous
            for p in range(6):
                for a in range(3):
                    out[nodes[e, p], a] -= moment[side] * slope[side, p, a]
        if not len(blocks):
            continue
        _add_second_derivatives(v, nodes[e], frames, moment, turning, blocks[e])
        for q in range(6):
            for b in range(3):
                for side in range(3):
                    column = 0.0
                    for other in range(3):
                        both = (1 + damping * time) * slope[other, q, b] + time * turning[
                            other, q, b
                        ]
                        column += stiffness[e, side, other] * both
                    for p in (0, 1, 2, 3 + side):
                        for a in range(3):
                            blocks[e, p, q, a, b] += slope[side, p, a] * column
    return energy, power


@kernel
def _add_second_derivatives(
    v: Points, nodes: Indices, frames: Floats, moment: Floats, turning: Floats, block: Floats
) -> None:
    """Adds moment·∂²θ/∂x² to `block`, and puts ∂²θ/∂x²·v in `turning`."""
    turning[:] = 0.0
    for side in range(3):
        for wing in range(2):
            f = frames[side, wing]
            s, height, length = f[3, 0], f[3, 1], f[3, 2]
            places = side, (side + 1) % 3, 3 + side if wing else (side + 2) % 3
            lift, tilt = (s - 1, -s, 1.0), (-1.0, 1.0, 0.0)  # of the tip, and of the side's far end
            for a in range(3):
                for b in range(3):
                    mn, nm = f[1, a] * f[2, b], f[2, a] * f[1, b]
                    tips, sides = -(mn + nm) / height**2, -nm / length**2
                    tn, nt = (
                        f[0, a] * f[2, b] / (height * length),
                        f[2, a] * f[0, b] / (height * length),
                    )
                    for p in range(3):
                        for q in range(3):
                            entry = lift[p] * (lift[q] * tips - tilt[q] * tn)
                            entry += tilt[p] * (tilt[q] * sides - lift[q] * nt)
                            block[places[p], places[q], a, b] += moment[side] * entry
                            turning[side, places[p], a] += entry * v[nodes[places[q]], b]
