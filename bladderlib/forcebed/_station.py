"""One bladder on a plate that moves.

Its coordinates are the free nodes' places in the world, so inertia needs no care. Its terms are
evaluated in the plate's frame, where they see the same fixed ring and floor as ever.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._values import Floats, Indices, Mask, Points
from ..dynamics._linear import Matrix
from ..dynamics._system import Stalled, System
from ..dynamics._term import State
from ..dynamics.model import Bladder
from ..mesh import Mesh, box_mesh, box_of
from ._skin import Skin
from ._spheres import Spheres, Touch, near_to
from .contact import Contact, PlateTerm

WORKS = ("damping", "air", "rubbing", "plate")
THROUGH = 0.55  # of a sphere's radius: a little deeper, and the wall would push it inward


class Plate(NamedTuple):
    """Where a plate is and how it moves, in the world, and the air's commanded pressure."""

    origin: Points
    rotation: Floats
    pressure: float
    velocity: Points = np.zeros(3)
    spin: Points = np.zeros(3)

    def carries(self, points: Points) -> Points:
        """The velocity of points of the world, if they were fixed to the plate."""
        x, y, z = self.spin
        return self.velocity + (points - self.origin) @ np.array(
            [[0, z, -y], [-z, 0, x], [y, -x, 0]]
        )


class Station:
    """Forces on a bladder's free nodes. `load` sets the state that the other methods speak of."""

    def __init__(self, model: Bladder, contact: Contact, skin: Skin | None, still: bool) -> None:
        """If `still`, velocities are only a measure of slip, which nothing but friction feels."""
        self.system, self.mesh = System(model.replace({"gravity": 0})), model.mesh
        self.skin, self.still, self.floor = skin, still, PlateTerm(model.mesh, contact)
        if still:
            self.floor.law[1] = 0.0
        self.free, self.place = _numbering(model.mesh)
        # Where each of the system's own coordinates lies among ours.
        self.ours = 3 * self.place[self.system.dofs // 3] + self.system.dofs % 3
        self.nodes = np.arange(len(self.place))[None]
        self.masses = model.node_masses[self.free]
        self.weights = model.gravity * self.masses
        self.x, self.v = model.mesh.points.copy(), np.zeros(model.mesh.points.shape)
        self.touch: Touch | None = None
        self.state: tuple = ()  # last loaded
        self.slips = self.accepted = np.full(len(self.x), np.nan)  # of the nodes, then the spheres

    def load(self, plate: Plate, q: Points, u: Points, body: Spheres | None, lag: bool) -> None:
        """Sets `force` (free nodes, 3), the `wrench` on the body (2, 3), and WORKS' `powers`.

        With `lag`, friction is linear, with the drag of the last accepted state.
        """
        state = plate, q.tobytes(), u.tobytes()
        idle = self.still and not self.touch and self.state and self.state[0] is plate
        if idle and self.state[1:] == state[1:] and not (body and self._near(body).any()):
            return  # most of a bed
        self.state, count = state, len(self.x)
        self.slips = np.full(count + (len(body.radii) if body else 0), np.nan)
        lagged = (
            self.accepted if lag and len(self.accepted) == len(self.slips) else self.slips.copy()
        )
        self.floor.lagged, self.floor.slips = lagged[:count], self.slips[:count]
        self.plate, turn = plate, plate.rotation
        carried = plate.carries(q) @ turn
        self.x[self.free], self.v[self.free] = (q - plate.origin) @ turn, u @ turn - carried
        v = np.zeros(self.v.shape) if self.still else self.v
        force, powers = np.zeros(self.x.shape), dict.fromkeys([*WORKS, None], 0.0)
        for term in self.system.terms:
            powers[term.works] += term.force(State(self.x, v, plate.pressure), force)
        powers["rubbing"] = self.floor.force(State(self.x, self.v), force)
        powers["plate"] = float(np.vdot(force[self.free], carried))
        self.touch, self.wrench = None, np.zeros((2, 3))
        if body and self.skin and (near := self._near(body)).any():
            seen = self._seen(body._replace(lagged=lagged[count:]), near)
            touch = Touch(self.skin, self.x, self.v, seen, self.floor.law)
            self.slips[count:][near] = touch.slips
            if len(touch.faces):
                self.touch, self.wrench = touch, touch.wrench.reshape(2, 3) @ turn.T
                force += touch.force
                powers["rubbing"] += touch.power
                # The plate also pushes the top directly, and takes what the ring is given.
                if len(touch.faces) > 1 or touch.faces[0] or touch.floor.any():
                    held = -touch.force * self.mesh.fixed[:, None]
                    held[:, 2] += self.skin.collect(np.tile(touch.floor, (3, 1)), touch.faces)[:, 2]
                    powers["plate"] += float(
                        np.vdot(held, plate.carries(self.world(self.x)) @ turn)
                    )
        self.force = force[self.free] @ turn.T
        self.force[:, 2] -= self.weights
        self.powers = np.array([powers[name] for name in WORKS])

    def world(self, points: Points) -> Points:
        return self.plate.origin + points @ self.plate.rotation.T

    def _near(self, body: Spheres) -> Mask:
        centres = (body.centres - self.plate.origin) @ self.plate.rotation
        return near_to(self.x, self.nodes, centres, body.radii)

    def _seen(self, body: Spheres, near: Mask) -> Spheres:
        """Some of the spheres, in the plate's frame."""
        origin, turn = self.plate.origin, self.plate.rotation
        relative = body.motion - [origin, self.plate.carries(body.motion[0]), self.plate.spin]
        centres = (body.centres[near] - origin) @ turn
        return Spheres(
            centres, body.radii[near], body.softness[near], relative @ turn, body.lagged[near]
        )

    def accept(self) -> None:
        self.accepted = self.slips
        if self.touch and self.touch.sunk > THROUGH:
            raise Stalled("a sphere is sinking through the wall. Raise the contact's penalty")
        for term in self.system.terms:
            if fault := term.fault(self.x):
                raise Stalled(fault)

    def tangent(self, damping: float) -> Matrix:
        """K + damping·C without the spheres, in the plate's frame and the system's numbering."""
        system, x, v = self.system, self.x, self.v
        felt = (0.0, 0.0) if self.still else (system.gather(v), damping)
        matrix = system.tangent(system.gather(x), felt[0], self.plate.pressure, felt[1])
        floor = self.floor.tangent(State(x, v), damping).blocks[system.dofs[::3] // 3, 0, 0]
        matrix.data[system.pattern.rows == system.pattern.columns] += floor
        return matrix


@lru_cache(maxsize=8)
def _numbering(mesh: Mesh) -> tuple[Indices, Indices]:
    """The free nodes ring by ring from the plate up and in, and each node's place among them.

    Contact couples every node of a face, and this keeps those of the top together.
    """
    x, y, z = box_mesh(*box_of(mesh, reshaped=True)).points.T
    inward = -np.maximum(np.abs(x) / x.max(), np.abs(y) / y.max()).round(9)
    order = np.lexsort((np.arctan2(y, x), inward, z.round(12)))
    free, place = order[~mesh.fixed[order]], np.full(len(z), -1)
    place[free] = np.arange(len(free))
    return free, place
