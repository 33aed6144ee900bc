"""A jointed body, as a block of coordinates. Only a rest search can move it."""

import numpy as np
from scipy.spatial.distance import cdist

from ..._values import Floats, Indices, Points
from .._term import Block
from ._body import STRIDE
from .jointed import Jointed

STOP = 40.0  # N·m/rad² for each kg of the body: past a stop, torque grows as the angle squared
GUIDING = 0.02  # m: how far a held sphere goes sideways under a force as large as its weight
CROWDING = 2e5  # N/m²: between two of its own spheres, force grows as the overlap squared


class Skeleton(Block):
    """The root's place, and then each joint's three angles times the length of what it carries.

    Besides its weight and its joints' springs, it feels its own limbs where they meet. While it is
    `held`, springs guide each sphere straight down, as the hands of those who lower a patient do.
    """

    def __init__(self, solid: Jointed, gravity: float) -> None:
        self.solid, self.anatomy, self.held = solid, (anatomy := solid._anatomy), True
        self.radii, self.weights = anatomy.spheres[:, 3].copy(), gravity * anatomy.masses
        laid = anatomy.posture(solid._laid, anatomy.resting)
        self.laid, self.carried = laid.centres, anatomy.carries[:, anatomy.owners]
        squares = cdist(laid.joints, laid.centres, "sqeuclidean") + self.radii**2
        self.lengths = np.sqrt((squares * self.carried).sum(1) / self.carried.sum(1))[:, None]
        self.q = np.append(solid._origin, solid._angles * self.lengths)
        self.u, self.weight = np.zeros((2, len(self.q)))
        self.mass = np.full(len(self.q), solid.mass)
        self.longest_step = STRIDE * self.radii.min()
        # (segments, coordinates): whether the one moves with the other.
        self.moves = np.pad(anatomy.carries.T.repeat(3, 1), [(0, 0), (3, 0)], constant_values=True)
        # Spheres of different segments keep apart, or no nearer than they were laid. Neighbours in
        # the tree are left to their joint's stops.
        apart = np.minimum(self.radii[:, None] + self.radii, 0.9 * cdist(self.laid, self.laid))
        own, parent, real = anatomy.owners, anatomy.parents[anatomy.owners], anatomy.masses > 0
        self.apart = apart * (
            (own[:, None] < own) & (own[:, None] != parent) & np.outer(real, real)
        )
        self.load(0.0, self.q, self.u, True)

    def load(self, t: float, q: Floats, u: Floats, resting: bool) -> None:
        super().load(t, q, u, resting)
        anatomy, self.angles = self.anatomy, q[3:].reshape(-1, 3) / self.lengths
        self.posture = posture = anatomy.posture(q[:3], self.angles)
        joints, axes, self.centres = posture.joints, posture.axes, posture.centres
        # (6, coordinates): the velocity at the world's origin, and the spin, that each one gives.
        self.spins = spins = axes / self.lengths[..., None]
        screws = np.concatenate([np.cross(joints[:, None], spins), spins], axis=2).reshape(-1, 6)
        self.screws = np.vstack([np.eye(3, 6), screws]).T
        self.beyond = self.angles - self.angles.clip(*anatomy.stops)
        torques = anatomy.stiffness * (self.angles - anatomy.resting)
        torques += STOP * self.solid.mass * self.beyond * np.abs(self.beyond)
        self.force[3:] -= (torques / self.lengths).ravel()

        forces = self.held * self.weights[:, None] / GUIDING * (self.laid - self.centres)
        forces[:, 2] = -self.weights
        self.pairs = i, j = np.nonzero(cdist(self.centres, self.centres) < self.apart)
        distances = np.linalg.norm(between := self.centres[i] - self.centres[j], axis=1)
        self.normals, self.overlaps = between / distances[:, None], self.apart[i, j] - distances
        pushes = CROWDING * self.overlaps[:, None] ** 2 * self.normals
        np.add.at(forces, np.append(i, j), np.vstack([pushes, -pushes]))
        self.on_centres, self.sunk = np.zeros(forces.shape), np.zeros(len(forces))
        self.apply(np.arange(len(forces)), forces, np.cross(self.centres, forces))

    def apply(self, spheres: Indices, forces: Points, moments: Points) -> None:
        """Add forces on some spheres, with their moments about the world's origin."""
        self.on_centres[spheres] += forces
        wrenches = np.hstack([forces, moments]).T @ self.moves[self.anatomy.owners[spheres]]
        self.force += (wrenches * self.screws).sum(axis=0)

    def jacobian(self, segments: Indices) -> Floats:
        """(6 for each segment, coordinates): its velocity at the world's origin, and its spin."""
        return (self.screws * self.moves[segments, None]).reshape(-1, len(self.q))

    def levers(self, spheres: Indices | slice = slice(None)) -> Floats:
        """(spheres, 3, coordinates): the velocity of each centre."""
        swept = np.cross(self.screws[3:].T, self.centres[spheres, None]).swapaxes(1, 2)
        return (self.screws[:3] + swept) * self.moves[self.anatomy.owners[spheres], None]

    def tangent(self) -> Floats:
        anatomy, levers, (i, j) = self.anatomy, self.levers(), self.pairs
        springs = anatomy.stiffness + 2 * STOP * self.solid.mass * np.abs(self.beyond)
        matrix = np.diag(np.append([0, 0, 0], springs / self.lengths**2))
        guided = (levers[:, :2] * np.sqrt(self.weights / GUIDING)[:, None, None]).reshape(
            -1, len(matrix)
        )
        matrix += self.held * guided.T @ guided
        # Two spheres that touch resist coming nearer, and tend to slide round one another.
        relative = levers[i] - levers[j]
        closing = np.einsum("pa,pak->pk", self.normals, relative)
        sliding = CROWDING * self.overlaps**2 / (self.apart[i, j] - self.overlaps)
        matrix += closing.T * (2 * CROWDING * self.overlaps + sliding) @ closing
        matrix -= np.tensordot(relative * sliding[:, None, None], relative, ((0, 1), (0, 1)))
        # A steady force f stiffens or softens a pair of angles, as gravity does a pendulum: its
        # work is f·(a × (b × r)), where the axis a carries b, and r runs from b's joint.
        arms = self.carried[..., None] * (self.centres - self.posture.joints[:, None])
        dyads = arms.swapaxes(1, 2) @ self.on_centres
        dyads -= np.trace(dyads, axis1=1, axis2=2)[:, None, None] * np.eye(3)
        work = self.spins.reshape(-1, 3) @ (self.spins @ dyads.swapaxes(1, 2)).reshape(-1, 3).T
        work = np.triu(work * anatomy.carries.repeat(3, 0).repeat(3, 1))
        matrix[3:, 3:] -= work + np.triu(work, 1).T
        return matrix

    def inertia(self) -> Floats:
        shares = self.anatomy.masses / self.solid.mass
        spins = self.screws[3:] * (self.moves[self.anatomy.owners] * self.radii[:, None])[:, None]
        rates = np.hstack([self.levers(), 0.4**0.5 * spins]) * np.sqrt(shares)[:, None, None]
        # Two of a joint's axes can line up, and a sphere at the root's joint does not feel it turn.
        return np.tensordot(rates, rates, ((0, 1), (0, 1))) + 1e-4 * np.eye(len(self.q))

    def reach(self, step: Floats) -> float:
        twists = (self.screws * step @ self.moves.T).T[self.anatomy.owners]
        moves = twists[:, :3] + np.cross(twists[:, 3:], self.centres)
        room = self.radii * (1 - self.sunk)  # so that no centre steps through a support
        return float((np.abs(moves).max(axis=1) / room).max()) / STRIDE

    def now(self) -> Jointed:
        return type(self.solid)(self.anatomy, self.q[:3], self.angles, self.solid._laid)
