"""The constraints Φ(q, t), their derivatives, and the applied forces Q.

Every constraint is a few rows of one form, so that all are evaluated at once:

    Φ = u·d + distance d·d + angle θ + parallel sin(θ + offset) − C^(1 + distance)

Here d = P_J − P_I and θ = φ_J − φ_I. The direction u is fixed in the ground or in body I, and each
row has just one of the four terms. Coordinates are (bodies + 1, 3): the last row is the ground's.
"""

from cmath import phase
from typing import NamedTuple

import numpy as np

from ..._values import Floats
from ...errors import SolverError
from ._expression import Expression
from ._model import Element, Model


class Row(NamedTuple):
    drive: Expression = Expression()
    u: complex = 0j
    rotates: bool = False  # whether u is fixed in body I
    distance: bool = False
    angle: bool = False
    parallel: bool = False


def _rows(joint: Element) -> list[Row]:
    drive = joint.functions.get("fun", Expression())
    if joint.kind == "RevoluteJoint":
        rows = [Row(u=1), Row(u=1j), Row(drive, angle=True)]
    elif joint.kind == "TranslationalJoint":
        rows = [Row(u=1j * joint.vi, rotates=True), Row(parallel=True), Row(drive, joint.vi, True)]
    else:
        kind = joint.kind.removeprefix("Absolute").removeprefix("Relative")
        u = {"X": 1, "Y": 1j}.get(kind, 0j)
        return [Row(drive, u, distance=kind == "Distance", angle=kind == "Angle")]
    return rows if joint.functions else rows[:2]


class Equations:
    def __init__(self, model: Model) -> None:
        self.model, self.ground = model, len(model.bodies)
        found = [(at, row) for at, joint in enumerate(model.constraints) for row in _rows(joint)]
        self.owner = np.array([at for at, _ in found], int)
        self.joints, rows = [model.constraints[at] for at, _ in found], [row for _, row in found]
        self.i = np.array(model.places([joint.i for joint in self.joints]), int)
        self.j = np.array(model.places([joint.j for joint in self.joints]), int)
        self.si = np.array([joint.si for joint in self.joints], complex)
        self.sj = np.array([joint.sj for joint in self.joints], complex)
        self.offset = np.array([phase(joint.vj / joint.vi) for joint in self.joints])
        self.u = np.array([row.u for row in rows], complex)
        self.rotates, self.distance, self.angle, self.parallel = (
            np.array([row[2:] for row in rows], float).reshape(-1, 4).T
        )
        self.frame = np.where(self.rotates, self.i, self.ground)
        self.columns = np.repeat(3 * np.column_stack([self.i, self.j]), 3, axis=1) + [0, 1, 2] * 2

        self.drives = [row.drive for row in rows]
        self.varying = [at for at, drive in enumerate(self.drives) if not drive.constant]
        self.targets, self.time = np.zeros((3, len(rows))), np.nan
        self.mass = np.array([(body.mass, body.mass, body.jbar) for body in model.bodies])
        self.weight = np.vstack([self.mass * [*model.gravity, 0], np.zeros(3)])
        self.loads = [(force, model.places([force.i, force.j])) for force in model.forces]
        # The longest lever on any body: an arm to a joint, or the travel of a slide on it.
        centres = np.array([*(complex(*body.q[:2]) for body in model.bodies), 0])
        travel = (centres[self.j] - centres[self.i])[self.frame < self.ground]
        arms = np.abs(np.r_[self.si[self.i < self.ground], self.sj[self.j < self.ground], travel])
        self.length = arms.max(initial=0) or np.abs(self.si - self.sj).max(initial=0) or 1.0

    def target(self, t: float) -> Floats:
        """Each row's C or C², and two derivatives, (3, rows). The first derivative is ν."""
        if t != self.time:
            for at in range(len(self.drives)) if np.isnan(self.time) else self.varying:
                c, dc, ddc = self.drives[at](t)
                if not np.isfinite(c + dc + ddc):
                    cause = "or one of its two derivatives is not finite"
                    raise SolverError(f"the function of {self.joints[at]} {cause}")
                if self.distance[at]:
                    if c <= 0:
                        raise SolverError(f"{self.joints[at]} needs a positive distance, not {c:g}")
                    c, dc, ddc = c * c, 2 * c * dc, 2 * (dc * dc + c * ddc)
                self.targets[:, at] = c, dc, ddc
            self.time = t
        return self.targets

    def forces(self, t: float, q: Floats, v: Floats) -> Floats:
        """Q, (bodies, 3): force and torque about each centre of mass."""
        total = self.weight.copy()
        for force, (i, j) in self.loads:
            value = {key: function(t)[0] for key, function in force.functions.items()}
            if not np.isfinite(sum(value.values())):
                raise SolverError(f"the function of {force} is not finite")
            if force.kind == "PointForce":
                rotation = np.exp(1j * q[j, 2])
                load = complex(value.get("funX", 0), value.get("funY", 0)) * rotation**force.local
                total[j] += load.real, load.imag, (np.conj(force.sj * rotation) * load).imag
                continue
            torque = value.get("fun", 0)
            if force.kind != "Torque":
                rest, k, c = force.spring
                torque = -(k * (q[j, 2] - q[i, 2] - rest) + c * (v[j, 2] - v[i, 2]) + torque)
            total[j, 2] += torque
            total[i, 2] -= torque
        return total[:-1]


class Configuration:
    """The equations at one time and pose."""

    def __init__(self, equations: Equations, t: float, q: Floats) -> None:
        e = self.equations = equations
        self.t, self.q = t, q
        rotation, centre = np.exp(1j * q[:, 2]), q[:, 0] + 1j * q[:, 1]
        self.a, self.b, self.u = e.si * rotation[e.i], e.sj * rotation[e.j], e.u * rotation[e.frame]
        self.d = centre[e.j] + self.b - centre[e.i] - self.a
        self.theta = q[e.j, 2] - q[e.i, 2]
        self.sine = e.parallel * np.sin(self.theta + e.offset)
        # With complex numbers, conj(a) b holds the dot product and then the cross product.
        self.by_d = g = np.conj(self.u + 2 * e.distance * self.d)
        by_theta = e.angle + e.parallel * np.cos(self.theta + e.offset)
        by_i = (g * (self.a + e.rotates * self.d)).imag - by_theta
        by_j = by_theta - (g * self.b).imag
        # Φ_q, (rows, 6): by body I's coordinates, and then by body J's.
        self.jacobian = np.array([-g.real, g.imag, by_i, g.real, -g.imag, by_j]).T

    def residual(self) -> Floats:
        e = self.equations
        lengths = (np.conj(self.u + e.distance * self.d) * self.d).real
        return lengths + e.angle * self.theta + self.sine - e.target(self.t)[0]

    def gamma(self, v: Floats) -> Floats:
        """The right side of Φ_q q̈ = γ."""
        e = self.equations
        omega, velocity = v[:, 2], v[:, 0] + 1j * v[:, 1]
        wi, wj, wu = omega[e.i], omega[e.j], omega[e.frame]
        rate = velocity[e.j] - velocity[e.i] + 1j * (wj * self.b - wi * self.a)
        quadratic = (
            self.by_d * (wi * wi * self.a - wj * wj * self.b)
            - np.conj(self.u) * wu * (2j * rate + wu * self.d)
            + 2 * e.distance * np.conj(rate) * rate
        )
        return e.target(self.t)[2] - quadratic.real + self.sine * (wj - wi) ** 2
