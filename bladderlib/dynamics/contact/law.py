"""The law of contact, and a wall's contact with a rigid plane or ball."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import _checks as check
from ..._kernels import helper, kernel
from ..._values import Floats, Indices, Points, Value
from ..._vectors import ZERO, Vector, add_to, dot, minus, plus, row, unit
from ...errors import InputError
from ...mesh import Mesh
from .._term import State, Tangent, Term

REBOUND_SPEED = 0.01  # m/s: v₀ of the normal force


@dataclass(frozen=True, eq=False)
class Contact(Value):
    """The normal force and the friction between two things that touch.

    Where they overlap by δ, close at the rate δ′ and slip at the velocity s::

        normal force  N = penalty·δ^1.5·(1 + tanh(δ′/v₀)·(1 − e²)/(1 + e²)),  v₀ = 0.01 m/s
        friction      F = −μ·N·s/√(s² + creep²)

    Parameters
    ----------
    friction
        Coulomb's coefficient of friction, μ.
    restitution
        The share e of its speed with which a ball would rebound from a rigid wall, from 0 to 1.
    penalty
        The contact's stiffness in N/m^1.5. The higher it is, the less things overlap.
    creep
        In m/s. What is held by friction still slips at about this speed.
    softness
        In m. Under a sphere, the pressure falls by a factor of 2.718 where the gap widens by this
        much, or by a twelfth of the radius if that is less.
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


class RigidTerm(ContactTerm):
    """A plane with a `normal`, or a ball with a `radius`, keeps points of the wall out.

    `samples` is the stencil (E, k), each point's weights on an element's nodes (S, k), and each
    element's penalty (E,). `motion` gives the plane's or the ball's position and velocity by time.
    """

    def __init__(
        self,
        contact: Contact,
        samples: tuple[Indices, Floats, Floats],
        motion: Callable[[float], tuple[Points, Points]],
        normal: Any = ZERO,
        radius: float = 0.0,
    ) -> None:
        super().__init__(contact, len(samples[0]) * len(samples[1]))
        self.stencil, self.motion, self.radius = samples[0].copy(), motion, radius
        self.samples, self.normal = (self.stencil, *samples[1:]), normal
        self.t, self.touching, self.contact = np.nan, False, contact
        # Each point's normal force and direction: as `force` last saw them, and as friction is to.
        self.seen, self.frozen = np.zeros((len(self.slips), 4)), np.zeros((0, 4))
        self._move_to(0.0)

    @classmethod
    def floor(cls, mesh: Mesh, contact: Contact) -> "RigidTerm":
        """The plane z = 0 holds up any node that reaches it."""
        nodes, still = np.arange(len(mesh.points)), (np.zeros(3), np.zeros(3))
        samples = nodes[:, None], np.ones((1, 1)), np.full(len(nodes), contact.penalty)
        return cls(contact, samples, lambda t: still, (0.0, 0.0, 1.0))

    def freeze(self) -> float:
        """Let friction keep the last normal forces. Returns their relative change."""
        before, self.frozen = self.frozen, self.seen.copy()
        total = max(self.seen[:, 0].sum(), 1e-100)
        return np.abs(self.seen - before)[:, 0].sum() / total if len(before) else np.inf

    def force(self, state: State, out: Points) -> float:
        self._move_to(state.t)
        _, power, self.supplied, depth = self._evaluate(state, 0.0, out, np.empty((0, 0, 0)))
        self.touching, self.penetration = (
            depth > 0 or len(self.frozen) > 0,
            depth / (self.radius or np.inf),
        )
        return power

    def tangent(self, state: State, damping: float) -> Tangent:
        if not self.touching:
            return Tangent()
        blocks = np.zeros((len(self.stencil), *[3 * self.stencil.shape[1]] * 2))
        self._evaluate(state, damping, np.zeros(state.x.shape), blocks)
        return Tangent(blocks)

    def energy(self, x: Points) -> float:
        slips, still = self.slips, State(x.copy(), np.zeros(x.shape))
        energy = self._evaluate(still, 0.0, np.zeros(x.shape), np.empty((0, 0, 0)))[0]
        self.slips = slips
        return energy

    def _move_to(self, t: float) -> None:
        if t != self.t:
            self.t, self.solid = t, np.array([*self.motion(t), self.normal, [self.radius] * 3])

    def _evaluate(self, state: State, damping: float, out: Points, blocks: Floats) -> Any:
        contact = *self.begin(state), self.slips, self.solid, self.seen, self.frozen
        return _on_rigid(state.x, state.v, self.samples, contact, damping, out, blocks)


@kernel
def _on_rigid(
    x: Points,
    v: Points,
    samples: tuple,
    contact: tuple,
    damping: float,
    out: Points,
    blocks: Floats,
) -> tuple[float, float, float, float]:
    """The energy, the power lost, the power that the solid supplies, and the greatest depth."""
    (stencil, weights, penalties), (law, lagged, slips, solid, seen, frozen) = samples, contact
    energy, power, supplied, deepest, radius = 0.0, 0.0, 0.0, 0.0, solid[3, 0]
    for at in range(len(slips)):
        e, s = at // len(weights), at % len(weights)
        arm, velocity = minus(ZERO, row(solid, 0)), minus(ZERO, row(solid, 1))
        for p in range(stencil.shape[1]):
            arm = plus(arm, weights[s, p], row(x, stencil[e, p]))
        normal, distance = unit(arm) if radius else (row(solid, 2), dot(arm, row(solid, 2)))
        depth, seen[at, 0] = max(radius - distance, 0.0), 0.0
        if not (depth > 0 or (len(frozen) and frozen[at, 0] > 0)):
            continue
        for p in range(stencil.shape[1]):
            velocity = plus(velocity, weights[s, p], row(v, stencil[e, p]))
        scale, parting = penalties[e] / law[0], dot(velocity, normal)
        force, elastic, by_depth, by_rate = normal_force(law, max(depth, 1e-100), -parting)
        seen[at, 0], seen[at, 1], seen[at, 2], seen[at, 3] = force, normal[0], normal[1], normal[2]
        own = frozen[at] if len(frozen) else seen[at]
        rubbed = own[1], own[2], own[3]
        friction, slope, slips[at] = friction_force(law, own[0], rubbed, velocity, lagged[at])
        total, turning = plus(friction, force, normal), force / distance if radius else 0.0
        energy, deepest = energy + 0.4 * scale * elastic * depth, max(deepest, depth)
        power += scale * ((force - elastic) * parting + dot(friction, velocity))
        supplied += scale * dot(total, row(solid, 1))
        for p in range(stencil.shape[1]):
            add_to(out, stencil[e, p], scale * weights[s, p], total)
            for q, a, b in np.ndindex(stencil.shape[1] if len(blocks) else 0, 3, 3):
                entry = normal[a] * normal[b] * (by_depth + damping * by_rate + turning)
                entry += damping * slope[a, b] - turning * (a == b)
                blocks[e, 3 * p + a, 3 * q + b] += scale * weights[s, p] * weights[s, q] * entry
    return energy, power, supplied, deepest
