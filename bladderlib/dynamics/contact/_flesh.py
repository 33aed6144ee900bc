"""Contact with a jointed body's flesh, which is an elastic layer: pressure grows with indentation.

A sample of the support, of area a, lies dₛ inside sphere s, whose flesh has a stiffness kₛ. It
stores the energy ½·a·k·g², where g = ε·log(1 + Σ exp(dₛ·√(kₛ/k)/ε)) and k is the least stiffness.
That is a smooth form of the greatest ½·a·kₛ·dₛ², so spheres that overlap do not count twice. On a
bladder, flesh also hardens as it is squeezed: its force is multiplied by 1 + (g/HARD)⁴.

Friction has a memory. The skin shears with the support, by a few millimetres, and then slips.
"""

from dataclasses import dataclass

import numpy as np

from ..._kernels import kernel
from ..._values import Floats, Indices, Points, Value
from ..._vectors import ZERO, add_to, cross, dot, minus, plus, put, row, unit
from .._term import State, Tangent, Term
from ._cover import QUILT, Cover
from ._skeleton import Skeleton
from ._skin import Samples, near_boxes
from ._spheres import lever, spread_blocks
from .jointed import Posture
from .law import Contact, friction_force

SMOOTHING = 2.5e-3  # m: ε
REACH = 8 * SMOOTHING  # beyond this gap a sphere is not felt
HARD = 0.015  # m: the g at which flesh pushes twice as hard as a linear spring would
SHEAR = 2e-3  # m: with the skin sheared by s, friction is μ·N·s/√(s² + SHEAR²)
MOST_SHEAR = 4 * SHEAR  # the rest is slip, and is not sprung back
THROUGH = 0.8  # of a sphere's radius
TOUCHING = 0.01  # N on a sample
SPACING = 0.0125  # m, between samples


@dataclass(frozen=True, eq=False)
class Grip(Value):
    """What friction remembers: a posture, and the point of that body which each sample held."""

    posture: Posture
    anchors: Points
    slipped: float  # in m since the last grip, times this wall's share of the load


class Pressing:
    """The `near` spheres of a body, on samples of a support at `points` in the world.

    The support's own `padding`, a stiffness in Pa/m, gives too. If it is `vertical`, it gives only
    straight down, as foam does.

    forces       (P, 3) on the samples
    shear        (P, 3) how far each has moved along the skin from its anchor
    sunk         by sphere: its greatest depth, over its radius
    """

    def __init__(
        self,
        body: Skeleton,
        near: Indices,
        points: Points,
        areas: Floats,
        padding: float,
        vertical: bool = False,
        friction: float = 0.0,
        grip: Grip | None = None,
    ) -> None:
        self.body, stiffness = body, 1 / (1 / body.anatomy.flesh + 1 / padding)
        self.segments, owners = np.unique(body.anatomy.owners[near], return_inverse=True)
        then, now = grip.posture if grip else body.posture, body.posture
        back = (then.rotations @ now.rotations.swapaxes(1, 2))[self.segments]
        shift = then.joints[self.segments] - np.einsum(
            "sab,sb->sa", back, now.joints[self.segments]
        )
        scales = np.sqrt(stiffness[near] / stiffness.min())
        self.arguments = (
            (points, stiffness.min() * areas, grip.anchors if grip else points, vertical),
            (body.centres[near], body.radii[near], scales, owners, back, shift),
            np.array([0, 0, friction if grip else 0.0, SHEAR]),
        )
        found, _ = _press(*self.arguments, np.zeros(0, int))
        self.forces, self.shear, wrenches, self.energy, self.sunk = found
        body.sunk[near] = np.maximum(body.sunk[near], self.sunk)
        body.apply(near, wrenches[:, :3], wrenches[:, 3:])
        self.loaded = np.flatnonzero(np.abs(self.forces).max(axis=1) > 1e-5)

    def stiffness(self) -> tuple[Floats, Floats, Floats]:
        """Of each loaded sample by itself and by the segments, (L, 3, 3 + 6·S), and of the
        segments, (6·S, 6·S); and how the segments move with the body's coordinates."""
        blocks, rows, weighted, own = _press(*self.arguments, self.loaded)[1]
        return blocks, own + rows.T @ weighted, self.body.jacobian(self.segments)


class FleshTerm(Term):
    """The forces between a wall's skin and the flesh of the block "body". In the last state:

    wrench   (2, 3) force and torque on the body, about its centre of mass, in the world
    pressed  the places (P, 3) of the skin's samples and the forces on them, if it is `active`
    """

    block, stores, smooth = "body", "contact", False

    def __init__(self, cover: Cover, body: Skeleton, contact: Contact) -> None:
        self.cover, self.skin, self.body, self.friction = cover, cover.skin, body, contact.friction
        self.grip: Grip | None = None

    def force(self, state: State, out: Points) -> float:
        body, frame, self.state = self.body, state.frame, state
        self.active, self.penetration, self.wrench = False, 0.0, np.zeros((2, 3))
        centres, reach = frame.to_plate(body.centres), body.radii + REACH
        reach += self.cover.overhang
        near = np.flatnonzero(near_boxes(state.x, self.skin.all_nodes, centres, reach, 0.03)[0])
        if not len(near):
            return 0.0
        self.samples = samples = Samples(self.skin, state)
        points = frame.to_world(self.cover.points(samples))
        self.pressing = pressing = Pressing(
            body, near, points, self.cover.areas, QUILT, friction=self.friction, grip=self.grip
        )
        # Flesh is soft, so its depth counts half. The body shortens a sunk sphere's steps itself.
        self.active, self.penetration = len(pressing.loaded) > 0, pressing.sunk.max() / 2
        self.pressed = points, pressing.forces
        along_plate = pressing.forces @ frame.rotation * self.cover.follows
        samples.collect(np.array([np.bincount(self.cover.ties, f) for f in along_plate.T]), out)
        arms = points - body.weights @ body.centres / body.weights.sum()
        dyad = arms.T @ pressing.forces
        self.wrench = -np.array([pressing.forces.sum(0), (dyad - dyad.T)[[1, 2, 0], [2, 0, 1]]])
        return 0.0

    def tangent(self, state: State, damping: float) -> Tangent:
        """Exact without friction. With it, it omits how the normal force alters friction."""
        if not self.active:
            return Tangent()
        (blocks, own, jacobian), rotation = self.pressing.stiffness(), state.frame.rotation
        order = np.argsort(ties := self.cover.ties[self.pressing.loaded], kind="stable")
        follows = self.cover.follows[self.pressing.loaded[order]]
        blocks = follows[..., None] * (rotation.T @ blocks[order])
        blocks[..., :3] = blocks[..., :3] @ rotation * follows[:, None]
        nodes, parts = self.samples.weights(ties[order])
        size = 3 * len(nodes)
        whole = np.zeros((size + len(own),) * 2)
        for mine, at, weights in parts:
            spread_blocks(weights, blocks[mine], at, whole)
        right = whole[:size, size:] @ jacobian
        whole = np.block([[whole[:size, :size], right], [right.T, jacobian.T @ own @ jacobian]])
        return Tangent(patch=(nodes, whole))

    def energy(self, x: Points) -> float:
        return self.pressing.energy if self.active else 0.0

    def gripped(self) -> Grip:
        """What friction is to remember of the last state."""
        points = self.state.frame.to_world(self.cover.points(Samples(self.skin, self.state)))
        if not (self.active and self.grip):
            return Grip(self.body.posture, points, 0.0)
        shear, loads = self.pressing.shear, np.linalg.norm(self.pressing.forces, axis=1)
        sizes = np.linalg.norm(shear, axis=1)
        # Where the skin has let go of the support, its shear has sprung back.
        kept = np.minimum(loads / TOUCHING, 1) * MOST_SHEAR / sizes.clip(MOST_SHEAR)
        slipped = loads @ (sizes - MOST_SHEAR).clip(0) / self.body.weights.sum()
        return Grip(self.body.posture, points - kept[:, None] * shear, slipped)

    def least_slip(self, rate: float) -> float:
        """In m, since friction took its grip. NaN if it has none, or nothing touches."""
        if not (self.active and self.grip):
            return np.nan
        touching = np.linalg.norm(self.pressing.forces, axis=1) > TOUCHING
        return np.fmin.reduce(np.linalg.norm(self.pressing.shear[touching], axis=1), initial=np.nan)

    def fault(self, x: Points) -> str | None:
        return "a limb is sinking through a wall" if 2 * self.penetration > THROUGH else None


@kernel
def _press(support: tuple, spheres: tuple, law: Floats, loaded: Indices) -> tuple:
    """The forces, or if the `loaded` samples are given, the parts of the stiffness."""
    points, springs, anchors, vertical = support
    centres, radii, scales, owners, back, shift = spheres
    forces, shear = np.zeros((len(points), 3)), np.zeros((len(points), 3))
    wrenches, width = np.zeros((len(radii), 6)), 6 * len(back)
    blocks, own = np.zeros((len(loaded), 3, 3 + width)), np.zeros((width, width))
    rows, weighted = np.zeros((len(loaded), 4, width)), np.zeros((len(loaded), 4, width))
    near, found = np.empty(len(radii), np.int64), np.empty((len(radii), 9))
    summed = np.zeros((len(radii), 3, 3))
    energy, sunk = 0.0, np.zeros(len(radii))
    for at in range(len(loaded) if len(loaded) else len(points)):
        i = loaded[at] if len(loaded) else at
        point, count, total = row(points, i), 0, 1.0
        for s in range(len(radii)):
            apart, radius = minus(point, row(centres, s)), radii[s]
            square = apart[0] ** 2 + apart[1] ** 2 + (0.0 if vertical else apart[2] ** 2)
            if square > (radius + REACH / scales[s]) ** 2:
                continue
            # The depth has a `gradient` by the sample's place, and the Hessian bend·vvᵀ + sag·I.
            if vertical:  # a sphere's underside, √(1 − u), as a series that slopes at the rim
                u, v = square / radius**2, (apart[0], apart[1], 0.0)
                depth = apart[2] + radius * (1 - u / 2 - u**2 / 8 - u**3 / 16 - 5 * u**6 / 16)
                sag = -(1 + u / 2 + 3 * u**2 / 8 + 15 * u**5 / 4) / radius
                bend = -(1 + 3 * u / 2 + 75 * u**4 / 2) / radius**3
                gradient = sag * v[0], sag * v[1], 1.0
            else:
                v, distance = unit(apart)
                depth, sag, bend = radius - distance, -1 / distance, 1 / distance
                gradient, sunk[s] = minus(ZERO, v), max(sunk[s], depth / radius)
            if depth * scales[s] > -REACH:
                near[count], weight = s, np.exp(min(depth * scales[s] / SMOOTHING, 600.0))
                put(found, count, scales[s], gradient)
                put(found[:, 3:], count, 1.0, v)
                found[count, 6], found[count, 7], found[count, 8] = weight, sag, bend
                count, total = count + 1, total + weight
        if not count:
            continue
        indentation, mean, held = SMOOTHING * np.log(total), ZERO, ZERO
        hardening = 0.0 if vertical else (indentation / HARD) ** 4
        push = springs[i] * indentation * (1 + hardening)
        energy += springs[i] * indentation**2 * (3 + hardening) / 6
        for j in range(count):
            mean, g = plus(mean, found[j, 6] / total, row(found, j)), owners[near[j]]
            place = (
                dot(row(back[g], 0), point),
                dot(row(back[g], 1), point),
                dot(row(back[g], 2), point),
            )
            held = plus(held, found[j, 6] / (total - 1), plus(place, 1.0, row(shift, g)))
        (normal, size), moved = unit(mean), minus(held, row(anchors, i))
        friction, slope, _ = friction_force(law, push * size, normal, moved, np.nan)
        put(forces, i, 1.0, plus(friction, -push, mean))
        put(shear, i, 1.0, plus(moved, -dot(moved, normal), normal))
        for j in range(count):
            s, share, part = near[j], found[j, 6] / total, found[j, 6] / (total - 1)
            pressing = plus(ZERO, push * share, row(found, j))
            moment = plus(cross(row(centres, s), pressing), -part, cross(point, friction))
            add_to(wrenches, s, 1.0, plus(pressing, -part, friction))
            add_to(wrenches[:, 3:], s, 1.0, moment)
            if not len(loaded):
                continue
            centre, skin, first = lever(row(centres, s)), lever(point), 6 * owners[s]
            for a in range(3):
                for b in range(3):
                    flat = found[j, 7] * (a == b and not (vertical and a == 2))
                    curved = scales[s] * (flat + found[j, 8] * found[j, 3 + a] * found[j, 3 + b])
                    entry = push * share * (curved + found[j, a] * found[j, b] / SMOOTHING)
                    blocks[at, a, b] += entry
                    summed[s, a, b] += entry
                    for k in range(6):
                        blocks[at, a, 3 + first + k] -= entry * centre[b][k]
                for k in range(6):
                    rows[at, 0, first + k] += share * found[j, a] * centre[a][k]
                    rows[at, 1 + a, first + k] += part * skin[a][k]
        if len(loaded):  # the indentation and the shear are sums over spheres: four outer products
            steepness = springs[i] * (1 + 5 * hardening) - push / SMOOTHING
            for k in range(width):
                weighted[at, 0, k] = steepness * rows[at, 0, k]
                for a, b in np.ndindex(3, 3):
                    weighted[at, 1 + a, k] += slope[a, b] * rows[at, 1 + b, k]
                for a in range(3):
                    blocks[at, a, 3 + k] -= mean[a] * weighted[at, 0, k] + weighted[at, 1 + a, k]
            for a, b in np.ndindex(3, 3):
                blocks[at, a, b] += steepness * mean[a] * mean[b] + slope[a, b]
    for s in range(len(radii) if len(loaded) else 0):
        centre, first = lever(row(centres, s)), 6 * owners[s]
        for a, b, j, k in np.ndindex(3, 3, 6, 6):
            own[first + j, first + k] += centre[a][j] * summed[s, a, b] * centre[b][k]
    parts = blocks, rows.reshape(-1, width), weighted.reshape(-1, width), own
    return (forces, shear, wrenches, energy, sunk), parts
