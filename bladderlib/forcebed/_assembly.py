"""Bladders on their plates and one rigid body, as a system that the solvers can work on."""

from collections.abc import Callable, Sequence

import numpy as np

from .._values import Floats, Points
from .._vectors import cross
from ..dynamics._system import Stalled
from ..dynamics.model import Bladder
from ._skin import skin_of
from ._spheres import Spheres, softness
from ._station import WORKS, Plate, Station
from .contact import Contact
from .platform import rotation
from .solid import Solid


class Body:
    """A solid's six coordinates, all in metres.

    Three are its centre of mass. The others are its radius of gyration times the integral of its
    spin about each principal axis. Those do not fix an orientation by themselves, so that is
    carried forward from the last accepted state. In return the masses are constant, and no
    attitude is singular.
    """

    def __init__(self, solid: Solid, contact: Contact) -> None:
        self.solid, self.softness = solid, softness(contact, solid.radii)
        self.moments, axes = np.linalg.eigh(solid.inertia)
        self.axes = self.turn = axes * np.linalg.det(axes)
        self.arms = (solid.centres - solid.centre) @ self.axes
        self.scale = np.sqrt(self.moments.mean() / solid.mass)
        self.mass = np.concatenate([np.full(3, solid.mass), self.moments / self.scale**2])
        self.q = np.concatenate([solid.centre, np.zeros(3)])
        self.u = np.concatenate([solid.velocity, self.scale * solid.spin @ self.axes])
        self.t = 0.0

    def load(self, t: float, q: Floats, u: Floats) -> Spheres:
        # The cross product is the second term of Magnus's series.
        drift = (t - self.t) ** 2 / 12 / self.scale * _cross(self.u[3:], u[3:])
        turned = rotation(*((q[3:] - self.q[3:] + drift) / self.scale).tolist())
        self.turn, self.loaded = self.axes @ turned, (t, q.copy(), u.copy())
        motion = np.array([q[:3], u[:3], self.turn @ u[3:] / self.scale])
        self.spheres = Spheres(
            q[:3] + self.arms @ self.turn.T, self.solid.radii, self.softness, motion, np.zeros(0)
        )
        return self.spheres

    def travel(self, step: Floats) -> float:
        """The farthest that a small change of the coordinates takes a sphere, over its radius."""
        moves = step[:3] @ self.turn + np.cross(step[3:] / self.scale, self.arms)
        return float((np.abs(moves @ self.turn.T).max(axis=1) / self.solid.radii).max())

    def accept(self) -> None:
        self.axes, (self.t, self.q, self.u) = self.turn, self.loaded

    def now(self, still: bool = False) -> Solid:
        centres, radii, _, motion, _ = self.spheres
        return Solid(centres, radii, self.solid.masses, *(motion[1:] * (not still)))

    def into(self, frame: Floats) -> Floats:
        """(6, 6): from these coordinates to a shift and a turn in a frame."""
        into = np.zeros((6, 6))
        into[:3, :3], into[3:, 3:] = frame.T, frame.T @ self.turn / self.scale
        return into


def _cross(a: Points, b: Points) -> Points:
    """Many times quicker than NumPy's, for one pair."""
    return np.array(cross(a.tolist(), b.tolist()))


class Assembly:
    """Coordinates: each station's free nodes in turn, then the body's six, if there is a body.

    `plates` gives every plate's state at a time. The integrator passes the time where a lone
    bladder has its pressure.
    """

    works = WORKS

    def __init__(
        self,
        model: Bladder,
        contact: Contact,
        plates: Callable[[float], Sequence[Plate]],
        solid: Solid | None,
        still: bool = False,
    ) -> None:
        self.model, self.plates, self.still, skin = model, plates, still, None
        self.body = Body(solid, contact) if solid else None
        if self.body:
            # Samples as close as the width over which a sphere's load spreads leave no ripple.
            # A body of many spheres rests on its larger ones, and evens out the ripple of the rest.
            widths = np.sqrt(self.body.solid.radii * self.body.softness)
            spacing = min(1.3 * np.median(widths), 2 * widths.min(), 0.02)
            skin = skin_of(model.mesh, float(spacing))
        self.stations = [Station(model, contact, skin, still) for _ in plates(0.0)]
        masses = [station.masses.repeat(3) for station in self.stations]
        self.nodal = sum(map(len, masses))
        self.mass = np.concatenate([*masses, self.body.mass if self.body else []])

    def coordinates(self, shapes: Sequence[Points]) -> tuple[Floats, Floats]:
        """q and u at t = 0, for shapes that are still in their plates' frames."""
        parts = zip(shapes, self.stations, self.plates(0.0), strict=True)
        q = np.ravel([p.origin + x[station.free] @ p.rotation.T for x, station, p in parts])
        own = (self.body.q, self.body.u) if self.body else np.zeros((2, 0))
        return np.append(q, own[0]), np.append(np.zeros(len(q)), own[1])

    def split(self, vector: Floats) -> Points:
        """(stations, free nodes, 3)."""
        return vector[: self.nodal].reshape(len(self.stations), -1, 3)

    def force(self, q: Floats, u: Floats, t: float, lag: bool = False) -> tuple[Floats, Floats]:
        """The total force, and the power behind each of `works`. This loads the state."""
        body = self.body.load(t, q[-6:], u[-6:]) if self.body else None
        states = zip(self.stations, self.plates(t), self.split(q), self.split(u), strict=True)
        for station, plate, places, velocities in states:
            station.load(plate, places, velocities, body, lag)
        forces = [station.force.ravel() for station in self.stations]
        if self.body:
            push, torque = sum(station.wrench for station in self.stations)  # type: ignore[misc]
            spin = u[-3:] / self.body.scale * (not self.still)
            torque = torque @ self.body.turn - _cross(spin, self.body.moments * spin)
            weight = [0, 0, self.body.solid.mass * self.model.gravity]
            forces += [push - weight, torque / self.body.scale]
        return np.concatenate(forces), np.sum([s.powers for s in self.stations], axis=0)

    def accept(self) -> None:
        """Take the state last loaded as true, and stop if the model has ceased to make sense."""
        for station in self.stations:
            station.accept()
        if self.body:
            self.body.accept()
            plates = [station.plate for station in self.stations]
            if all((self.body.q[:3] - p.origin) @ p.rotation[:, 2] < 0 for p in plates):
                raise Stalled("the body has fallen off")
