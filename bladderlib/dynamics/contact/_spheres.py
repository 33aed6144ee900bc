"""Contact between spheres and a bladder's smooth skin, in the plate's frame.

A sphere overlaps sample i by δᵢ, and the skin by the smooth maximum δ = ε·log Σ (aᵢ/a₀)·exp(δᵢ/ε),
in which aᵢ is the sample's area and a₀ makes δ vanish as a plane is touched. The force is shared
out by the terms of that sum. So a ball rolls over no edges, and a soft skin wraps round it without
poking through.
"""

import numpy as np

from ..._kernels import helper, kernel
from ..._values import Floats, Indices, Points
from ..._vectors import ZERO, Vector, add_to, cross, dot, minus, plus, put, row, unit
from .._term import State, Tangent
from ._body import RigidBody
from ._skin import Samples, Skin, near_boxes
from .law import Contact, ContactTerm, friction_force, normal_force

REACH = 18.0  # times ε: beyond this gap a sample's share is lost in rounding
THROUGH = 0.55  # of a sphere's radius: a little deeper, and the wall would push it inward


class SphereTerm(ContactTerm):
    """The forces between a wall's skin and the spheres of the block "body". In the last state:

    wrench       (2, 3) force and torque on the body, about its centre of mass, in the world
    pressed      the places (P, 3) of the skin's samples and the forces on them, if it is `active`
    penetration  the deepest sphere's δ over its radius, and 0.8 when its centre is in the skin
    """

    block = "body"

    def __init__(self, skin: Skin, body: RigidBody, contact: Contact) -> None:
        super().__init__(contact, len(body.radii))
        self.skin, self.body = skin, body
        self.softness = contact._softness(body.radii)

    def force(self, state: State, out: Points) -> float:
        body, frame = self.body, state.frame
        self.active, self.penetration, self.stored = False, 0.0, 0.0
        (law, lagged), self.wrench = self.begin(state), np.zeros((2, 3))
        centres = frame.to_plate(body.centres)
        near = near_boxes(state.x, self.skin.all_nodes, centres, body.radii, 0.1)[0]
        if not near.any():
            return 0.0
        radii, softness = body.radii[near], self.softness[near]
        self.samples = samples = Samples(self.skin, state, centres[near], radii, REACH * softness)
        carried = [frame.origin, frame.velocity_at(body.motion[0]), frame.spin]
        spheres = centres[near], radii, softness, (body.motion - carried) @ frame.rotation
        self.arguments = samples.values, samples.areas, (*spheres, lagged[near], law)
        found, _ = _touch(*self.arguments, np.zeros(0, int), 0.0)
        forces, wrench, self.stored, power, self.slips[near], self.penetration = found
        # A sphere could push a curved top through the plate between two nodes.
        depth = (-samples.values[2, : samples.on_top]).clip(0)
        self.loads, self.floor = forces[3], np.zeros(len(samples.areas))
        self.forces, self.frame = forces[:3], frame
        if depth.any():
            forces = forces.copy()
            self.floor[: len(depth)] = law[0] * depth**1.5
            self.stored += 0.4 * self.floor[: len(depth)] @ depth
            forces[2] += self.floor
        self.active = bool(self.loads.any() or depth.any())
        if self.active:
            samples.collect(forces[:3], out)
            self.wrench = wrench @ frame.rotation.T
            body.apply(self.wrench)
        return power

    @property
    def pressed(self) -> tuple[Points, Points]:
        return self.frame.to_world(self.samples.values[:3].T), self.forces.T @ self.frame.rotation.T

    def least_slip(self, rate: float) -> float:
        """In m, in a rest search whose speeds are `rate` times the slips. NaN if none touches."""
        return np.fmin.reduce(self.slips) / rate if rate else np.nan

    def tangent(self, state: State, damping: float) -> Tangent:
        """Exact at rest and without friction. Otherwise it omits how the shape alters friction."""
        if not self.active:
            return Tangent()
        law, loaded = self.laws[state.resting], np.flatnonzero(self.loads + self.floor)
        _, (blocks, shares, levers, slopes, own) = _touch(*self.arguments, loaded, damping)
        blocks[:, 2, 2] += 1.5 * np.cbrt(law[0] ** 2 * self.floor[loaded])
        nodes, parts = self.samples.weights(loaded)
        size, pairs = 3 * len(nodes), len(levers)
        whole, spread = np.zeros((size + 6, size + 6)), np.zeros((len(nodes), pairs, 4))
        whole[size:, size:] = own
        for mine, at, weights in parts:
            spread[at] += (weights.T @ shares[mine, : 4 * pairs]).reshape(len(at), pairs, 4)
            spread_blocks(weights, blocks[mine], at, whole)
        # Each sphere's depth and slip are sums over its samples, which adds four outer products.
        rows = np.zeros((pairs, 4, len(nodes), 3))
        rows[:, 0] = -spread[..., :3].swapaxes(0, 1)
        for a in range(3):
            rows[:, 1 + a, :, a] = -spread[..., 3].T
        used = 4 if damping and law[2] else 1
        outer = np.concatenate([rows.reshape(pairs, 4, size), levers], axis=2)[:, :used]
        scaled = slopes[:, :used, :used] @ outer
        whole += outer.reshape(-1, size + 6).T @ scaled.reshape(-1, size + 6)
        jacobian = self.body.jacobian(state.frame.rotation)
        whole[:, size:] = whole[:, size:] @ jacobian
        whole[size:] = jacobian.T @ whole[size:]
        return Tangent(patch=(nodes, whole))

    def energy(self, x: Points) -> float:
        return self.stored

    def fault(self, x: Points) -> str | None:
        words = "a sphere is sinking through the wall. Raise the contact's penalty"
        return words if self.penetration > THROUGH else None


@kernel
def spread_blocks(weights: Floats, blocks: Floats, at: Indices, whole: Floats) -> None:
    """Add Wᵀ·B·W, where each sample's B is (3, 3 + k): by its own motion, and by the body's."""
    extra, count = blocks.shape[2] - 3, len(at)
    body = len(whole) - extra
    for a, b in (0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2):
        scaled = np.empty((len(weights), count + extra * (a == b)))
        for p in range(len(weights)):
            for j in range(count):
                scaled[p, j] = blocks[p, a, b] * weights[p, j]
            for j in range(extra * (a == b)):
                scaled[p, count + j] = blocks[p, a, 3 + j]
        product = weights.T @ scaled
        for i, j in np.ndindex(product.shape):
            line, column = 3 * at[i] + a, 3 * at[j] + b if j < count else body + j - count
            whole[line, column] += product[i, j]
            if a != b or j >= count:
                whole[column, line] += product[i, j]


@helper
def lever(arm: Vector) -> tuple:
    """(3, 6): the velocity of a point of the body, by the body's velocity and spin."""
    x, y, z = arm
    return (1.0, 0.0, 0.0, 0.0, z, -y), (0.0, 1.0, 0.0, -z, 0.0, x), (0.0, 0.0, 1.0, y, -x, 0.0)


@kernel
def _touch(
    samples: Floats, areas: Floats, spheres: tuple, loaded: Indices, damping: float
) -> tuple:
    """The forces, and if the `loaded` samples are given, the parts of K + damping·C."""
    centres, radii, soft, motion, lagged, law = spheres
    forces, wrench, energy, power = np.zeros((len(areas), 4)), np.zeros((2, 3)), 0.0, 0.0
    near, found = np.empty(len(areas), np.int64), np.empty((len(areas), 5))
    place, most = np.empty(len(areas), np.int64), len(radii) if len(loaded) else 0
    for j in range(len(loaded)):
        place[loaded[j]] = j
    blocks, shares = np.zeros((len(loaded), 3, 9)), np.zeros((len(loaded), 4 * most))
    levers, slopes, own = np.zeros((most, 4, 6)), np.zeros((most, 4, 4)), np.zeros((6, 6))
    pair, slips, penetration = 0, np.full(len(radii), np.nan), 0.0
    x, v = samples[:3].T, samples[3:].T
    middle, velocity, spin = row(motion, 0), row(motion, 1), row(motion, 2)
    for s in range(len(radii)):
        count, total, rate, mean, point, carried = 0, 0.0, 0.0, ZERO, ZERO, ZERO
        centre, reach = row(centres, s), (radii[s] + REACH * soft[s]) ** 2
        for i in range(len(areas)):  # list those near, each with its direction, weight and distance
            apart = minus(centre, row(x, i))
            if dot(apart, apart) < reach:
                n, distance = unit(apart)
                weight = areas[i] * np.exp(min((radii[s] - distance) / soft[s], 600.0))
                put(found, count, 1.0, n)
                near[count], found[count, 3], found[count, 4] = i, weight, distance
                count, total = count + 1, total + weight
        depth = soft[s] * np.log(total / (2 * np.pi * soft[s] * (radii[s] + soft[s])) + 1e-300)
        if not depth > 0:
            continue
        for j in range(count):
            found[j, 3] = share = found[j, 3] / total
            mean, point = plus(mean, share, row(found, j)), plus(point, share, row(x, near[j]))
            carried = plus(carried, share, row(v, near[j]))
            rate += share * dot(row(found, j), row(v, near[j]))
        arm, to_point = minus(centre, middle), minus(point, middle)
        rate -= dot(mean, plus(velocity, 1.0, cross(spin, arm)))
        force, elastic, by_depth, by_rate = normal_force(law, depth, rate)
        sliding = plus(minus(velocity, carried), 1.0, cross(spin, to_point))
        normal, size = unit(mean)
        # One that slips between the samples gets no deeper, but is pushed from all sides.
        penetration = max(penetration, float(depth / radii[s]), 0.8 - size)
        friction, slope, slips[s] = friction_force(law, force * size, normal, sliding, lagged[s])
        add_to(wrench, 0, 1.0, plus(friction, force, mean))
        add_to(wrench, 1, 1.0, plus(cross(to_point, friction), force, cross(arm, mean)))
        energy += 0.4 * elastic * depth
        power += dot(friction, sliding) - (force - elastic) * rate
        for j in range(count):
            add_to(forces, near[j], -found[j, 3], plus(friction, force, row(found, j)))
            forces[near[j], 3] += force * found[j, 3]
        if not most or not force:
            continue
        pushing, sliding_lever, summed = lever(arm), lever(to_point), np.zeros((3, 6))
        for j in range(count):
            at, share = place[near[j]], found[j, 3]
            turning = force * share / found[j, 4]
            pressing = force * share / soft[s] + turning
            shares[at, 4 * pair + 3] = share
            for a in range(3):
                shares[at, 4 * pair + a] = share * found[j, a]
                for b in range(3):
                    entry = pressing * found[j, a] * found[j, b] - turning * (a == b)
                    blocks[at, a, b] += entry
                    for k in range(6):
                        blocks[at, a, 3 + k] -= entry * pushing[b][k]
                        summed[a, k] += entry * pushing[b][k]
        for a, k in np.ndindex(3, 6):
            levers[pair, 0, k] += mean[a] * pushing[a][k]
            levers[pair, 1 + a, k] = sliding_lever[a][k]
            for j in range(6):
                own[j, k] += pushing[a][j] * summed[a, k]
        for a, b in np.ndindex(3, 3):
            turn = dot(mean, arm) * (a == b) - (mean[a] * arm[b] + arm[a] * mean[b]) / 2
            own[3 + a, 3 + b] += force * turn
            slopes[pair, 1 + a, 1 + b] = damping * slope[a, b]
        slopes[pair, 0, 0] = by_depth + damping * by_rate - force / soft[s]
        pair += 1
    parts = blocks, shares, levers[:pair], slopes[:pair], own
    return (forces.T, wrench, energy, power, slips, penetration), parts
