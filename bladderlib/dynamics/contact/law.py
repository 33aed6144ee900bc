"""The law of contact, and the bladder's contact with its own plate."""

from dataclasses import dataclass

import numpy as np

from ... import _checks as check
from ..._kernels import helper, kernel
from ..._values import Floats, Points, Value
from ..._vectors import ZERO, Vector, add_to, dot, plus, row
from ...errors import InputError
from ...mesh import Mesh
from .._term import State, Tangent, Term

REBOUND_SPEED = 0.01  # m/s: v₀ of the normal force


@dataclass(frozen=True, eq=False)
class Contact(Value):
    """The normal force and the friction where two things overlap by δ and slip at s.

        normal    N = penalty·δ^1.5·(1 + tanh(δ̇/v₀)·(1 − e²)/(1 + e²)),  v₀ = 0.01 m/s
        friction  −μ·N·s/√(s² + creep²)

    friction     Coulomb's μ
    restitution  e: the share of its speed with which a ball would rebound from a rigid wall
    penalty      in N/m^1.5
    creep        in m/s: what is held by friction still slips at about this speed
    softness     in m: under a sphere, pressure falls by a factor e where the gap widens by this
    """

    friction: float = 0.5
    restitution: float = 0.5
    penalty: float = 1e6
    creep: float = 1e-4
    softness: float = 2e-3

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            sign: check.Sign = "non-negative" if name in ("friction", "restitution") else "positive"
            self._set(**{name: check.number(name, value, sign)})
        if self.restitution > 1:
            raise InputError(f"restitution must lie between 0 and 1, not {self.restitution:g}")

    def _softness(self, radii: Floats) -> Floats:
        """ε under each sphere."""
        return np.minimum(self.softness, radii / 12)


@helper
def normal_force(law: Floats, depth: float, rate: float) -> tuple[float, float, float, float]:
    """The normal force, its elastic part, and its derivatives by the depth and by the rate."""
    elastic, closing = law[0] * depth**1.5, np.tanh(rate / REBOUND_SPEED)
    force = elastic * (1 + law[1] * closing)
    return force, elastic, 1.5 * force / depth, elastic * law[1] * (1 - closing**2) / REBOUND_SPEED


@helper
def friction_force(
    law: Floats, force: float, normal: Vector, velocity: Vector, lagged: float
) -> tuple[Vector, Floats, float]:
    """Friction at a relative velocity, minus its derivative by that (3, 3), and the slip's speed.

    Unless it is NaN, the speed `lagged` sets the drag instead, which makes the force linear.
    """
    slip = plus(velocity, -dot(velocity, normal), normal)
    speed, exact, slope = np.sqrt(dot(slip, slip)), np.isnan(lagged), np.empty((3, 3))
    square = (speed if exact else lagged) ** 2 + law[3] ** 2
    drag = law[2] * force / np.sqrt(square)
    for a, b in np.ndindex(3, 3):
        slope[a, b] = drag * ((a == b) - normal[a] * normal[b] - exact * slip[a] * slip[b] / square)
    return plus(ZERO, -drag, slip), slope, speed


class ContactTerm(Term):
    """A term that obeys a Contact at `count` places, and remembers how fast each one slips."""

    stores = "contact"
    works = "damping"
    smooth = False

    def __init__(self, contact: Contact, count: int) -> None:
        loss = (1 - contact.restitution**2) / (1 + contact.restitution**2)
        law = np.array([contact.penalty, loss, contact.friction, contact.creep])  # for the kernels
        self.laws = {False: law, True: law * [1, 0, 1, 1]}  # by `resting`, when nothing rebounds
        self.slips = self.accepted = self.exact = np.full(count, np.nan)  # NaN where none touches

    def begin(self, state: State) -> tuple[Floats, Floats]:
        """Forget the last state's slips. Returns the law, and `friction_force`'s lagged speeds."""
        self.slips = self.exact.copy()
        return self.laws[state.resting], self.accepted if state.lagged else self.exact

    def accept(self) -> None:
        self.accepted = self.slips


class PlateTerm(ContactTerm):
    """The plane z = 0 holds up any node that reaches it."""

    def __init__(self, mesh: Mesh, contact: Contact) -> None:
        super().__init__(contact, len(mesh.points))
        self.stencil, self.penalty = np.arange(len(mesh.points))[:, None], contact.penalty

    def force(self, state: State, out: Points) -> float:
        return self._evaluate(state, 0.0, out, np.empty((0, 3, 3)))

    def tangent(self, state: State, damping: float) -> Tangent:
        if not state.x[:, 2].min() < 0:
            return Tangent()
        blocks = np.zeros((len(state.x), 3, 3))
        self._evaluate(state, damping, np.zeros(state.x.shape), blocks)
        return Tangent(blocks)

    def energy(self, x: Points) -> float:
        return float(0.4 * self.penalty * ((-x[:, 2]).clip(0) ** 2.5).sum())

    def _evaluate(self, state: State, damping: float, out: Points, blocks: Floats) -> float:
        return _on_plate(state.x, state.v, (*self.begin(state), self.slips), damping, out, blocks)


@kernel
def _on_plate(
    x: Points, v: Points, contact: tuple, damping: float, out: Points, blocks: Floats
) -> float:
    (law, lagged, slips), power, up = contact, 0.0, (0.0, 0.0, 1.0)
    for i in range(len(x)):
        if x[i, 2] < 0:
            force, elastic, by_depth, by_rate = normal_force(law, -x[i, 2], -v[i, 2])
            friction, slope, slips[i] = friction_force(law, force, up, row(v, i), lagged[i])
            power += (force - elastic) * v[i, 2] + dot(friction, row(v, i))
            add_to(out, i, 1.0, plus(friction, force, up))
            for a, b in np.ndindex(3 if len(blocks) else 0, 3):
                normal = up[a] * up[b] * (by_depth + damping * by_rate)
                blocks[i, a, b] = normal + damping * slope[a, b]
    return power
