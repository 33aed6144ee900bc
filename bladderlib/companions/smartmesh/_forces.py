"""Each condition C has the energy ½kC², and exerts −(kC + k_d Ċ) ∂C/∂x."""

import math
from itertools import combinations

import numpy as np

from ..._kernels import kernel
from ..._values import Floats, Indices
from ..._vectors import Vector, add_to, cross, dot, minus, plus, put, row
from ._linkage import Linkage
from ._settings import Material, Run
from ._targets import Target

KINDS = ("perpendicular", "link_length", "right_angle", "angle_limit")


class Forces:
    """Call it for the energy. It leaves the `force`, (nodes, 3), and the `deviation` by kind."""

    def __init__(
        self, linkage: Linkage, material: Material, run: Run, target: Target | None = None
    ) -> None:
        self.material, self.run, self.target = material, run, target
        flat, members = linkage.flat.reshape(-1, 3), linkage._members
        self.force, self.deviation = np.zeros_like(flat), np.zeros(len(KINDS))
        self._mechanism = (
            # Unsigned, so that the kernel need not allow for indices that count from the end.
            *(
                at.astype(np.uint32)
                for at in (members, linkage._right_angle_pairs, linkage._angle_pairs)
            ),
            linkage.counts["links"],
            (linkage.perpendicular, linkage.min_length, linkage.max_length),
            (math.radians(linkage.min_angle), math.radians(linkage.max_angle)),
            (material.penalty, material.link, material.damping),
            *(np.empty(len(members)), *np.zeros((3, len(members), 3)), self.force, self.deviation),
        )
        # Of each bottom node: the signed distance to the target, and its gradient.
        self._s, self._normal = np.full(linkage.n**2, np.inf), np.zeros((linkage.n**2, 3))
        self._attracts = bool(run.attract or run.flatten)
        self._measure = target._distance_field(linkage.n**2, self._attracts) if target else None
        self._solids = []
        if material.area or material.volume:
            tetrahedra = linkage._tetrahedra()
            faces = tetrahedra[:, list(combinations(range(4), 3))].reshape(-1, 3)
            faces = np.unique(faces, axis=0)
            edges, sides = (flat[at[:, 1:]] - flat[at[:, :1]] for at in (tetrahedra, faces))
            areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
            self._solids = [
                (_areas, faces, areas, material.area),
                (_volumes, tetrahedra, np.linalg.det(edges), material.volume),
            ]

    def __call__(self, x: Floats, v: Floats, t: float) -> float:
        material, run = self.material, self.run
        energy = _mechanism(x, v, *self._mechanism)
        for term, nodes, rest, k in self._solids:
            if k:
                energy += term(x, v, nodes, rest, k, material.damping, self.force)
        contact, speed = 0.0, (0.0, 0.0, 0.0)
        if self.target and self._measure:
            self._measure(x, self.target._place(run._ramp_fraction(t)), self._s, self._normal)
            contact = material.penalty
            if material.damping and t < run.ramp:
                speed = tuple((self.target.end - self.target.start) / run.ramp)
        if contact or self._attracts:
            constants = (contact, run.attract, run.flatten, material.damping)
            energy += _target_and_floor(x, v, self._s, self._normal, speed, constants, self.force)
        return energy


@kernel
def _mechanism(
    x: Floats,
    v: Floats,
    members: Indices,
    right_angles: Indices,
    angle_pairs: Indices,
    links: int,
    lengths: Vector,
    angles: tuple[float, float],
    constants: Vector,
    length: Floats,
    unit: Floats,
    rate: Floats,
    end_force: Floats,
    force: Floats,
    deviation: Floats,
) -> float:
    """Every condition here depends only on the members' vectors.

    So each member's `length`, `unit` vector and `rate` are found once, and the `end_force` on its
    far end is summed before it goes to the nodes.
    """
    (h, shortest, longest), (k, spring, kd) = lengths, constants
    twice_energy = worst_h = worst_stroke = worst_square = worst_angle = 0.0
    for m in range(len(members)):
        a, b = members[m, 0], members[m, 1]
        d = minus(row(x, b), row(x, a))
        size = length[m] = math.sqrt(dot(d, d))
        inverse, damper = 1 / size, 0.0
        if kd > 0:
            put(rate, m, 1.0, minus(row(v, b), row(v, a)))
            damper = kd * dot(d, row(rate, m)) * inverse
        if m < links:
            c, bound = size - shortest, shortest if size < shortest else longest
            twice_energy += spring * c * c
            tension = spring * c + (damper if spring > 0 else 0.0)
            c = size - bound
            acts = size < shortest or size > longest
            if acts:
                worst_stroke = max(worst_stroke, abs(c) / bound)
        else:
            c, tension, acts = size - h, 0.0, True
            worst_h = max(worst_h, abs(c) / h)
        if acts and k > 0:
            twice_energy += k * c * c
            tension += k * c + damper
        put(unit, m, inverse, d)
        put(end_force, m, -tension * inverse, d)

    for at in range(len(right_angles)):
        a, b = right_angles[at, 0], right_angles[at, 1]
        p, q = row(unit, a), row(unit, b)
        worst_square = max(worst_square, abs(dot(p, q)))
        c = length[a] * length[b] * dot(p, q)
        twice_energy += k * c * c
        multiplier = k * c
        if kd * k > 0:
            multiplier += kd * (length[b] * dot(q, row(rate, a)) + length[a] * dot(p, row(rate, b)))
        add_to(end_force, a, -multiplier * length[b], q)
        add_to(end_force, b, -multiplier * length[a], p)

    most, least = math.cos(angles[0]), math.cos(angles[1])
    safe = min(most, -least)
    for at in range(len(angle_pairs)):
        a, b = angle_pairs[at, 0], angle_pairs[at, 1]
        p, q = row(unit, a), row(unit, b)
        along = dot(p, q)
        if abs(along) <= safe:
            continue
        sign = -1.0 if angle_pairs[at, 2] else 1.0
        cosine = sign * along
        if cosine > most or cosine < least:
            bound = angles[0] if cosine > most else angles[1]
            c = math.acos(min(max(cosine, -1.0), 1.0)) - bound
            worst_angle = max(worst_angle, abs(c) / bound)
            twice_energy += k * c * c
            slope = -sign / math.sqrt(max(1 - cosine * cosine, 1e-16))
            by_a, by_b = plus(q, -along, p), plus(p, -along, q)
            cosine_rate = dot(by_a, row(rate, a)) / length[a] + dot(by_b, row(rate, b)) / length[b]
            multiplier = k * c + kd * slope * cosine_rate if k > 0 else 0.0
            add_to(end_force, a, -multiplier * slope / length[a], by_a)
            add_to(end_force, b, -multiplier * slope / length[b], by_b)

    for node in range(len(force)):
        force[node, 0] = force[node, 1] = force[node, 2] = 0.0
    for m in range(len(members)):
        add_to(force, members[m, 0], -1.0, row(end_force, m))
        add_to(force, members[m, 1], 1.0, row(end_force, m))
    deviation[0], deviation[1] = worst_h, worst_stroke
    deviation[2], deviation[3] = worst_square, worst_angle
    return twice_energy / 2


@kernel
def _areas(
    x: Floats, v: Floats, faces: Indices, rest: Floats, k: float, kd: float, force: Floats
) -> float:
    """C = A/A₀ − 1, where `rest` is 2A₀."""
    energy = 0.0
    for at in range(len(faces)):
        o, a, b = faces[at, 0], faces[at, 1], faces[at, 2]
        p, q = minus(row(x, a), row(x, o)), minus(row(x, b), row(x, o))
        normal = cross(p, q)
        size = math.sqrt(dot(normal, normal))
        c, scale = size / rest[at] - 1, 1 / (size * rest[at])
        by_a, by_b = cross(q, normal), cross(normal, p)
        rate = dot(by_a, minus(row(v, a), row(v, o))) + dot(by_b, minus(row(v, b), row(v, o)))
        multiplier = (k * c + kd * scale * rate) * scale
        add_to(force, a, -multiplier, by_a)
        add_to(force, b, -multiplier, by_b)
        add_to(force, o, multiplier, plus(by_a, 1.0, by_b))
        energy += k * c * c / 2
    return energy


@kernel
def _volumes(
    x: Floats, v: Floats, cells: Indices, rest: Floats, k: float, kd: float, force: Floats
) -> float:
    """C = V/V₀ − 1, where `rest` is 6V₀, with its sign."""
    energy = 0.0
    for at in range(len(cells)):
        o = cells[at, 0]
        p = minus(row(x, cells[at, 1]), row(x, o))
        q = minus(row(x, cells[at, 2]), row(x, o))
        r = minus(row(x, cells[at, 3]), row(x, o))
        by = (cross(q, r), cross(r, p), cross(p, q))
        c, rate = dot(p, by[0]) / rest[at] - 1, 0.0
        for i in range(3):
            rate += dot(by[i], minus(row(v, cells[at, i + 1]), row(v, o))) / rest[at]
        multiplier = (k * c + kd * rate) / rest[at]
        for i in range(3):
            add_to(force, cells[at, i + 1], -multiplier, by[i])
            add_to(force, o, multiplier, by[i])
        energy += k * c * c / 2
    return energy


@kernel
def _target_and_floor(
    x: Floats,
    v: Floats,
    s: Floats,
    normal: Floats,
    speed: Vector,
    constants: tuple[float, float, float, float],
    force: Floats,
) -> float:
    """What the target and the floor do to the bottom nodes, which come first."""
    contact, attract, flatten, kd = constants
    twice_energy = 0.0
    for i in range(len(s)):
        z = x[i, 2]
        k = contact if s[i] < 0 else attract if s[i] < z else 0.0
        if k > 0:
            rate = dot(row(normal, i), minus(row(v, i), speed))
            add_to(force, i, -k * s[i] - kd * rate, row(normal, i))
            twice_energy += k * s[i] * s[i]
        k = contact if z < 0 else flatten if 0 < z <= s[i] else 0.0
        if k > 0:
            force[i, 2] -= k * z + kd * v[i, 2]
            twice_energy += k * z * z
    return twice_energy / 2
