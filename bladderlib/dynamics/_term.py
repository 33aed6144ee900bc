"""All that the solvers know about physics: blocks of coordinates, and terms that push on them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._values import Floats, Indices, Points


class Frame(NamedTuple):
    """Where a bladder's plate is in the world, and how it moves."""

    origin: Points
    rotation: Floats
    velocity: Points = np.zeros(3)
    spin: Points = np.zeros(3)

    def to_world(self, points: Points) -> Points:
        return self.origin + points @ self.rotation.T

    def to_plate(self, points: Points) -> Points:
        return (points - self.origin) @ self.rotation

    def along_plate(self, vectors: Floats) -> Floats:
        """Vectors laid end to end, from the world's axes to the plate's."""
        return (vectors.reshape(-1, 3) @ self.rotation).ravel()

    def along_world(self, vectors: Floats) -> Floats:
        return (vectors.reshape(-1, 3) @ self.rotation.T).ravel()

    def velocity_at(self, points: Points) -> Points:
        """The velocity that points of the world would have, were they fixed to the plate."""
        x, y, z = self.spin.tolist()
        return self.velocity + (points - self.origin) @ [[0, z, -y], [-z, 0, x], [y, -x, 0]]


WORLD = Frame(np.zeros(3), np.eye(3))


class Block:
    """Coordinates in metres that are not a bladder's nodes, such as a rigid body's."""

    mass: Floats  # of each coordinate, in kg
    weight: Floats  # gravity's force on each, in N
    q: Floats  # their values at the start
    u: Floats  # and their rates
    force: Floats  # `load` resets it, and terms add to it
    mechanical = True  # if not, only its rates mean anything, and its force does no work
    longest_step = np.inf  # in m, that a rest search may move anything

    def load(self, t: float, q: Floats, u: Floats, resting: bool) -> None:
        """Take up a trial state."""
        self.q, self.u, self.force = q.copy(), u.copy(), self.weight.copy()

    def tangent(self) -> Floats | float:
        """Its own stiffness at rest, once the terms have added their forces."""
        return 0.0

    def accept(self) -> None:
        """Take the last trial state as true."""

    def freedoms(self) -> Floats:
        """Orthonormal columns: the directions in which a rest search may move it."""
        return np.eye(len(self.mass))

    def inertia(self) -> Floats:
        """Its mass matrix, over its mass. A rest search holds soft modes back by this."""
        return np.eye(len(self.mass))

    def reach(self, step: Floats) -> float:
        """A step's length, as a share of the longest that is safe."""
        return 0.0

    def rates_on(self, frame: Frame) -> Floats:
        """Its rates, were it fixed to a moving plate."""
        return np.zeros(len(self.mass))


class State(NamedTuple):
    """What a term sees: one bladder in its plate's frame, the inputs, and the other blocks."""

    x: Points  # (N, 3), fixed nodes included
    v: Points
    pressure: Any = 0.0  # commanded, in Pa: one for all the air, or a dict by chamber
    frame: Frame = WORLD
    t: float = 0.0
    blocks: Mapping[str, Block] = {}
    resting: bool = False  # in a rest search v only measures slip, and smooth terms see v = 0
    lagged: bool = False  # friction is to be linear, with the drag of the last accepted state


class Tangent(NamedTuple):
    """A derivative of minus the force: sparse blocks, outer products u·wᵀ, and a dense patch.

    On a stencil of two nodes, a 3 × 3 block B stands for [[B, −B], [−B, B]]. The patch is some
    nodes, which may differ from call to call, and a matrix on three coordinates for each of them
    and then on those of the term's `block`. A block of one coordinate that touches all the nodes
    has a `border` instead: its column, its row, and the entry where they meet.
    """

    blocks: Floats = np.zeros((0, 3, 3))  # (E, 3k, 3k): on x, y and z of each node of the stencil
    low_rank: tuple[tuple[Points, Points], ...] = ()
    patch: tuple[Indices, Floats] | None = None
    border: tuple[Points, Points, float] | None = None


class Term:
    """One physical effect in Eq. 2.4. Terms that name the same ledger column are summed in it."""

    stencil: Indices = np.zeros((0, 1), dtype=np.int64)  # (E, k): the nodes of each element
    block: str | None = None  # the name of a block that it also pushes on
    stores: str | None = None  # ledger column for `energy`
    works: str | None = None  # ledger column for the integral of the power that `force` returns
    symmetric = True  # at rest, is the stiffness symmetric?
    smooth = True  # contact is not: its stiffness jumps as things touch, stick and slip
    active = False  # True while it exerts a force on its block
    penetration = 0.0  # how far something has sunk through the wall, from 0 to 1
    supplied = 0.0  # the power in W that a moving fixture puts in through it
    constrains = False  # True if it has `constraints`, which only a rest search keeps
    reactions: Floats  # which the search finds: each adds its gradient times this to the force

    def force(self, state: State, out: Points) -> float:
        """Add the force to `out`. Return the power in W of the part that `energy` leaves out."""
        return 0.0

    def constraints(self, x: Points) -> tuple[Floats, Floats]:
        """How far each of k quantities is below its given value, and their gradients (k, N, 3)."""
        raise NotImplementedError

    def tangent(self, state: State, damping: float) -> Tangent:
        """K + damping·C, where K = −∂F/∂x and C = −∂F/∂v, in the state that `force` last saw."""
        return Tangent()

    def energy(self, x: Points) -> float:
        """Stored energy in J, zero when undeformed."""
        return 0.0

    def accept(self) -> None:
        """Take the state that `force` last saw as true."""

    def fault(self, x: Points) -> str | None:
        """Why the model has stopped making sense at this shape, if it has."""
        return None
