"""Contact between spheres and a bladder's smooth skin, in the plate's frame.

A sphere overlaps sample i by δᵢ, and the skin by the smooth maximum δ = ε·log Σ (aᵢ/a₀)·exp(δᵢ/ε),
in which aᵢ is the sample's area and a₀ makes δ vanish as a plane is touched. The force is shared
out by the terms of that sum. So a ball rolls over no edges, and a soft skin wraps round it without
poking through.
"""

import numpy as np

from ..._kernels import kernel
from ..._values import Floats, Indices, Points
from .._term import State, Tangent
from ._body import RigidBody
from ._skin import Samples, Skin, near_boxes
from .law import Contact, ContactTerm, friction_force, normal_force

REACH = 18.0  # times ε: beyond this gap a sample's share is lost in rounding
THROUGH = 0.55  # of a sphere's radius: a little deeper, and the wall would push it inward


class SphereTerm(ContactTerm):
    """The forces between a wall's skin and the spheres of the block "body". In the last state:

    wrench       (2, 3) force and torque on the body, about its centre of mass, in the world
    loads        (P,) the normal force on each of the `samples`, if it is `active`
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
        self.slips, self.wrench = self.exact, np.zeros((2, 3))
        centres = frame.to_plate(body.centres)
        near = near_boxes(state.x, self.skin.all_nodes, centres, body.radii, 0.1)[0]
        if not near.any():
            return 0.0
        radii, softness = body.radii[near], self.softness[near]
        self.samples = samples = Samples(self.skin, state, centres[near], radii, REACH * softness)
        carried = [frame.origin, frame.velocity_at(body.motion[0]), frame.spin]
        spheres = centres[near], radii, softness, (body.motion - carried) @ frame.rotation
        law, lagged = self.laws[state.resting], self.lagged(state)[near]
        self.arguments = samples.values, samples.areas, *spheres, lagged, law
        found, _ = _touch(*self.arguments, np.zeros(0, int), 0.0)
        forces, wrench, self.stored, power, slips, self.penetration = found
        self.slips = self.exact.copy()
        self.slips[near], self.loads = slips, forces[3]
        # A sphere could push a curved top through the plate between two nodes.
        depth = (-samples.values[2, : samples.on_top]).clip(0)
        self.floor = np.zeros(len(self.loads))
        if depth.any():
            self.floor[: len(depth)] = law[0] * depth**1.5
            self.stored += 0.4 * self.floor[: len(depth)] @ depth
            forces[2] += self.floor
        self.active = bool(self.loads.any() or depth.any())
        if self.active:
            samples.collect(forces[:3], out)
            self.wrench = wrench.reshape(2, 3) @ frame.rotation.T
            body.apply(self.wrench)
        return power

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
            _spread_blocks(weights, blocks[mine], at, whole)
        # Each sphere's depth and slip are sums over its samples, which adds four outer products.
        rows = np.zeros((pairs, 4, len(nodes), 3))
        rows[:, 0] = -spread[..., :3].swapaxes(0, 1)
        for a in range(3):
            rows[:, 1 + a, :, a] = -spread[..., 3].T
        used = 4 if damping and law[2] else 1
        outer = np.concatenate([rows.reshape(pairs, 4, size), levers], axis=2)[:, :used]
        scaled = slopes[:, :used, :used] @ outer
        whole += outer.reshape(-1, size + 6).T @ scaled.reshape(-1, size + 6)
        into = self.body.into(state.frame.rotation)
        whole[:, size:] = whole[:, size:] @ into
        whole[size:] = into.T @ whole[size:]
        return Tangent(patch=(nodes, whole))

    def energy(self, x: Points) -> float:
        return self.stored

    def fault(self, x: Points) -> str | None:
        if self.penetration > THROUGH:
            return "a sphere is sinking through the wall. Raise the contact's penalty"
        return None


@kernel
def _spread_blocks(weights: Floats, blocks: Floats, at: Indices, whole: Floats) -> None:
    """Add Wᵀ·B·W, where each sample's B is (3, 3 + 6): by its own motion, and by the body's."""
    body, count = len(whole) - 6, len(at)
    scaled = np.empty((len(weights), count + 6))
    for a in range(3):
        for b in range(a, 3):
            for p in range(len(weights)):
                for j in range(count):
                    scaled[p, j] = blocks[p, a, b] * weights[p, j]
                for j in range(6):
                    scaled[p, count + j] = blocks[p, a, 3 + j]
            product = weights.T @ scaled
            for i in range(count):
                for j in range(count):
                    whole[3 * at[i] + a, 3 * at[j] + b] += product[i, j]
                    if a != b:
                        whole[3 * at[j] + b, 3 * at[i] + a] += product[i, j]
                for j in range(6 if a == b else 0):
                    whole[3 * at[i] + a, body + j] += product[i, count + j]
                    whole[body + j, 3 * at[i] + a] += product[i, count + j]


@kernel
def _lever(arm: Points) -> Floats:
    """(3, 6): the velocity of a point of the body, by the body's velocity and spin."""
    lever = np.zeros((3, 6))
    for a in range(3):
        b, c = (a + 1) % 3, (a + 2) % 3
        lever[a, a], lever[a, 3 + b], lever[a, 3 + c] = 1.0, arm[c], -arm[b]
    return lever


@kernel
def _overlap(
    samples: Floats,
    areas: Floats,
    centre: Points,
    radius: float,
    soft: float,
    near: Indices,
    found: Floats,
) -> tuple[float, int]:
    """A sphere's δ. Lists the samples `near` it, each with its direction, share and distance."""
    count, total, (x, y, z) = 0, 0.0, centre
    for i in range(len(areas)):
        dx, dy, dz = x - samples[0, i], y - samples[1, i], z - samples[2, i]
        square = dx * dx + dy * dy + dz * dz
        if square < (radius + REACH * soft) ** 2:
            distance = np.sqrt(square)
            share = areas[i] * np.exp(min((radius - distance) / soft, 600.0))
            near[count], total = i, total + share
            found[count, 0], found[count, 1] = dx / distance, dy / distance
            found[count, 2], found[count, 3], found[count, 4] = dz / distance, share, distance
            count += 1
    for j in range(count):
        found[j, 3] /= total
    return soft * np.log(total / (2 * np.pi * soft * (radius + soft)) + 1e-300), count


@kernel
def _touch(
    samples: Floats,
    areas: Floats,
    centres: Points,
    radii: Floats,
    soft: Floats,
    motion: Floats,
    lagged: Floats,
    law: Floats,
    loaded: Indices,
    damping: float,
) -> tuple:
    """The forces, and if the `loaded` samples are given, the parts of their stiffness."""
    forces, wrench, energy, power = np.zeros((4, len(areas))), np.zeros(6), 0.0, 0.0
    near, found = np.empty(len(areas), np.int64), np.empty((len(areas), 5))
    place, most = np.empty(len(areas), np.int64), len(radii) if len(loaded) else 0
    for j in range(len(loaded)):
        place[loaded[j]] = j
    blocks, shares = np.zeros((len(loaded), 3, 9)), np.zeros((len(loaded), 4 * most))
    levers, slopes, own = np.zeros((most, 4, 6)), np.zeros((most, 4, 4)), np.zeros((6, 6))
    twist, pair, slips, penetration = motion[1:].ravel(), 0, np.full(len(radii), np.nan), 0.0
    for s in range(len(radii)):
        depth, count = _overlap(samples, areas, centres[s], radii[s], soft[s], near, found)
        if not depth > 0:
            continue
        mean, point, carried, rate = np.zeros(3), np.zeros(3), np.zeros(3), 0.0
        for j in range(count):
            for a in range(3):
                mean[a] += found[j, 3] * found[j, a]
                point[a] += found[j, 3] * samples[a, near[j]]
                carried[a] += found[j, 3] * samples[3 + a, near[j]]
                rate += found[j, 3] * found[j, a] * samples[3 + a, near[j]]
        arm = centres[s] - motion[0]
        at_centre, at_point = _lever(arm), _lever(point - motion[0])
        rate -= mean @ (at_centre @ twist)
        force, elastic, by_depth, by_rate = normal_force(law, depth, rate)
        size, sliding = np.sqrt(mean @ mean), at_point @ twist - carried
        # One that slips between the samples gets no deeper, but is pushed from all sides.
        penetration = max(penetration, float(depth / radii[s]), float(0.8 - size))
        friction, slope, slips[s] = friction_force(
            law, force * size, mean / size, sliding, lagged[s]
        )
        wrench += force * (mean @ at_centre) + friction @ at_point
        energy += 0.4 * elastic * depth
        power += friction @ sliding - (force - elastic) * rate
        for j in range(count):
            forces[3, near[j]] += force * found[j, 3]
            for a in range(3):
                forces[a, near[j]] -= found[j, 3] * (force * found[j, a] + friction[a])
        if not most or not force:
            continue
        total, along = np.zeros((3, 3)), np.empty(6)
        for j in range(count):
            at, share = place[near[j]], found[j, 3]
            turning = force * share / found[j, 4]
            pressing = force * share / soft[s] + turning
            for k in range(6):
                along[k] = 0.0
                for a in range(3):
                    along[k] += found[j, a] * at_centre[a, k]
            shares[at, 4 * pair + 3] = share
            for a in range(3):
                shares[at, 4 * pair + a] = share * found[j, a]
                for b in range(3):
                    entry = pressing * found[j, a] * found[j, b] - turning * (a == b)
                    blocks[at, a, b] += entry
                    total[a, b] += entry
                for k in range(6):
                    blocks[at, a, 3 + k] -= (
                        pressing * found[j, a] * along[k] - turning * at_centre[a, k]
                    )
        own += at_centre.T @ total @ at_centre
        for a in range(3):
            levers[pair, 1 + a] = at_point[a]
            for b in range(3):
                turn = (mean @ arm) * (a == b) - (mean[a] * arm[b] + arm[a] * mean[b]) / 2
                own[3 + a, 3 + b] += force * turn
                slopes[pair, 1 + a, 1 + b] = damping * slope[a, b]
        levers[pair, 0] = mean @ at_centre
        slopes[pair, 0, 0] = by_depth + damping * by_rate - force / soft[s]
        pair += 1
    parts = blocks, shares, levers[:pair], slopes[:pair], own
    return (forces, wrench, energy, power, slips, penetration), parts
