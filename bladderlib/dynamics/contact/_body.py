"""A rigid body, as a block of six coordinates."""

import numpy as np

from ..._values import Floats
from ..._vectors import cross, rotation
from .._term import Block, Frame
from .solid import Solid

STRIDE = 0.7  # of a sphere's radius: its longest step in a rest search


class RigidBody(Block):
    """Three coordinates are the centre of mass. The others are the radius of gyration times the
    integral of the spin about each principal axis.

    Those do not fix an orientation by themselves, so that is carried forward from the last accepted
    state. In return the masses are constant, and no attitude is singular. While it is `held`, a
    rest search lets it sink and tip, but not move sideways or turn about the vertical.
    """

    def __init__(self, solid: Solid, gravity: float) -> None:
        self.solid, self.radii, self.held = solid, solid.radii, True
        self.moments, axes = np.linalg.eigh(solid.inertia)
        self.orientation = axes * np.linalg.det(axes)
        self.arms = (solid.centres - solid.centre) @ self.orientation
        self.gyration = np.sqrt(self.moments.mean() / solid.mass)
        self.mass = np.concatenate([np.full(3, solid.mass), self.moments / self.gyration**2])
        self.weight = -solid.mass * gravity * np.eye(6)[2]
        self.longest_step = STRIDE * solid.radii.min()
        self.t, self.q = 0.0, np.concatenate([solid.centre, np.zeros(3)])
        self.u = np.concatenate([solid.velocity, self.gyration * solid.spin @ self.orientation])
        self.accept()

    def load(self, t: float, q: Floats, u: Floats, resting: bool) -> None:
        super().load(t, q, u, resting)
        then, before, rates, orientation = self.accepted
        spin = u[3:] / self.gyration
        magnus = np.multiply((t - then) ** 2 / 12, cross(rates[3:], spin))  # Magnus's second term
        turned = q[3:] - before[3:] + magnus
        self.t, self.resting = t, resting
        self.orientation = orientation @ rotation(*(turned / self.gyration).tolist())
        self.centres = q[:3] + self.arms @ self.orientation.T
        # The centre of mass, its velocity and the spin, in the world.
        self.motion = np.array([q[:3], u[:3], self.orientation @ spin])
        if not resting:
            self.force[3:] -= cross(spin, self.moments * spin) / self.gyration

    def apply(self, wrench: Floats) -> None:
        """Add a force and a torque, (2, 3) in the world."""
        self.force[:3] += wrench[0]
        self.force[3:] += wrench[1] @ self.orientation / self.gyration

    def accept(self) -> None:
        self.accepted = self.t, self.q, self.u, self.orientation

    def freedoms(self) -> Floats:
        if not self.held:
            return np.eye(6)
        free = np.zeros((6, 3))
        free[2, 0], free[3:, 1:] = 1.0, self.orientation[:2].T
        return free

    def reach(self, step: Floats) -> float:
        moves = step[:3] + np.cross(step[3:] / self.gyration, self.arms) @ self.orientation.T
        return float((np.abs(moves).max(axis=1) / self.radii).max()) / STRIDE

    def rates_on(self, frame: Frame) -> Floats:
        spin = self.gyration * frame.spin @ self.orientation
        return np.concatenate([frame.velocity_at(self.q[:3]), spin])

    def jacobian(self, axes: Floats) -> Floats:
        """(6, 6): from these coordinates to a shift along, and a rotation about, other axes."""
        matrix = np.zeros((6, 6))
        matrix[:3, :3], matrix[3:, 3:] = axes.T, axes.T @ self.orientation / self.gyration
        return matrix

    def now(self) -> Solid:
        rates = self.motion[1:] * (not self.resting)
        return Solid(self.centres, self.radii, self.solid.masses, *rates)
