"""Contact between spheres and a bladder's smooth skin, in the plate's frame.

A sphere overlaps sample i by δᵢ, and the skin by the smooth maximum δ = ε·log Σ (aᵢ/a₀)·exp(δᵢ/ε),
in which aᵢ is the sample's area and a₀ makes δ vanish as a plane is touched. The force is shared
out by the terms of that sum. So a ball rolls over no edges, and a soft skin wraps round it without
poking through.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from .._kernels import kernel
from .._values import Floats, Indices, Mask, Points
from ._skin import Skin
from .contact import Contact, push, rub

REACH = 18.0  # times ε: beyond this gap a sample's share is lost in rounding
FAINT = 3e-4  # a motion that the load feels less than this is left to Newton's later steps


def softness(contact: Contact, radii: Floats) -> Floats:
    """ε of each sphere."""
    return np.minimum(contact.softness, radii / 12)


class Spheres(NamedTuple):
    """A rigid body, as a plate sees it."""

    centres: Points
    radii: Floats
    softness: Floats
    motion: Floats  # (3, 3): its centre of mass, that point's velocity, and its spin
    lagged: Floats  # speeds of slip, as `rub` takes them


class Touch:
    """The forces between the spheres and the skin in one state.

    force    (N, 3) on the nodes
    wrench   (6,) force and torque on the body, about its centre of mass
    loads    (P,) the normal force on each sample, which lies at `samples[:3]`
    floor    (P,) the plate's push on each
    slips    (K,) how fast each sphere slips; NaN where it does not touch
    sunk     how far any sphere is through the skin: its δ over its radius, and 0.8 at its centre
    """

    def __init__(self, skin: Skin, x: Points, v: Points, body: Spheres, law: Floats) -> None:
        self.skin, self.body, self.law = skin, body, law
        self.faces = np.flatnonzero(
            [near_to(x, f.nodes, body.centres, body.radii).any() for f in skin.faces]
        )
        self.samples = skin.sample(np.hstack([x, v]), self.faces)
        found, _ = self._evaluate(np.zeros(0, int), 0.0)
        forces, self.wrench, self.energy, self.power, self.slips, self.sunk = found
        self.loads, self.floor = forces[3], np.zeros(len(skin.areas))
        if 0 in self.faces and self.samples[2, top := skin.faces[0].span].min() < 0:
            # A sphere could push the top through the plate between two nodes.
            depth = (-self.samples[2, top]).clip(0)
            self.floor[top] = law[0] * depth**1.5
            self.energy += 0.4 * self.floor[top] @ depth
            forces[2] += self.floor
        self.pressed = self.loads + self.floor
        self.faces = np.array(
            [i for i in self.faces if self.pressed[skin.faces[i].span].any()], int
        )
        self.force = skin.collect(forces[:3], self.faces)

    def stiffness(self, damping: float, brief: bool = False) -> tuple[Indices, Floats, Floats]:
        """The nodes touched, a basis (nodes, k) of their motions, and K + damping·C.

        The matrix is on three coordinates for each of the basis, and then on the body's shift and
        turn. The basis is the nodes themselves, or if `brief` the few motions that the loaded
        samples feel. At rest and without friction the matrix is exact. Otherwise it omits how the
        shape alters the rubbing.
        """
        skin, loaded = self.skin, np.flatnonzero(self.pressed)
        _, (blocks, shares, levers, slopes, own) = self._evaluate(loaded, damping)
        blocks[:, 2, 2] += 1.5 * np.cbrt(self.law[0] ** 2 * self.floor[loaded])
        nodes = np.unique(np.concatenate([skin.faces[i].nodes.ravel() for i in self.faces]))
        parts = []  # some samples, some coordinates, and the weight of each in each
        for face in (skin.faces[i] for i in self.faces):
            mine = slice(*np.searchsorted(loaded, [face.span.start, face.span.stop]))
            i, j = np.divmod(loaded[mine] - face.span.start, len(face.across))
            weights = (face.down[i, :, None] * face.across[j, None]).reshape(len(i), -1)
            parts.append((mine, np.searchsorted(nodes, face.nodes.ravel()), weights))
        basis = np.eye(len(nodes))
        if brief:
            every = np.vstack([weights @ basis[at] for _, at, weights in parts])
            gram = every.T * self.pressed[loaded] @ every
            factor, pivots, rank, _ = lapack.dpstrf(gram, tol=FAINT * gram.max(), lower=1)
            basis = np.linalg.qr(np.tril(factor[:, :rank])[np.argsort(pivots)])[0]
            parts = [(slice(None), np.arange(basis.shape[1]), every @ basis)]
        count, pairs = basis.shape[1], len(levers)
        size = 3 * count
        whole = np.zeros((size + 6, size + 6))
        whole[size:, size:] = own
        spread = np.zeros((count, pairs, 4))
        for mine, at, weights in parts:
            spread[at] += (weights.T @ shares[mine, : 4 * pairs]).reshape(len(at), pairs, 4)
            _spread_blocks(weights, blocks[mine], at, whole)
        # Each sphere's depth and slip are sums over its samples, which adds four outer products.
        rows = np.zeros((pairs, 4, count, 3))
        rows[:, 0] = -spread[..., :3].swapaxes(0, 1)
        for a in range(3):
            rows[:, 1 + a, :, a] = -spread[..., 3].T
        used = 4 if damping and self.law[2] else 1
        outer = np.concatenate([rows.reshape(pairs, 4, size), levers], axis=2)[:, :used]
        scaled = slopes[:, :used, :used] @ outer
        return nodes, basis, whole + outer.reshape(-1, size + 6).T @ scaled.reshape(-1, size + 6)

    def _evaluate(self, loaded: Indices, damping: float) -> tuple:
        spans = self.skin.spans[self.faces]
        return _touch(self.samples, self.skin.areas, spans, *self.body, self.law, loaded, damping)


@kernel
def near_to(x: Points, nodes: Indices, centres: Points, radii: Floats) -> Mask:
    """Which spheres may touch a spline through some nodes, which strays little from their box."""
    low, high = np.full(3, np.inf), np.full(3, -np.inf)
    for node in nodes.flat:
        for a in range(3):
            low[a], high[a] = min(low[a], x[node, a]), max(high[a], x[node, a])
    margin, near = 0.1 * (high - low).max(), np.empty(len(radii), np.bool_)
    for s in range(len(radii)):
        square = 0.0
        for a in range(3):
            square += max(low[a] - centres[s, a], centres[s, a] - high[a], 0.0) ** 2
        near[s] = square < (radii[s] + margin) ** 2
    return near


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
    spans: Indices,
    centre: Points,
    radius: float,
    soft: float,
    near: Indices,
    found: Floats,
) -> tuple[float, int]:
    """A sphere's δ. Lists the samples `near` it, each with its direction, share and distance."""
    count, total, (x, y, z) = 0, 0.0, centre
    for face in range(len(spans)):
        for i in range(spans[face, 0], spans[face, 1]):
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
    spans: Indices,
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
    twist, pair, slips, sunk = motion[1:].ravel(), 0, np.full(len(radii), np.nan), 0.0
    for s in range(len(radii)):
        depth, count = _overlap(samples, areas, spans, centres[s], radii[s], soft[s], near, found)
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
        force, elastic, by_depth, by_rate = push(law, depth, rate)
        size, sliding = np.sqrt(mean @ mean), at_point @ twist - carried
        # One that slips between the samples gets no deeper, but is pushed from all sides.
        sunk = max(sunk, float(depth / radii[s]), float(0.8 - size))
        friction, slope, slips[s] = rub(law, force * size, mean / size, sliding, lagged[s])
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
    return (forces, wrench, energy, power, slips, sunk), parts
