"""The equations of a deck's point bodies. Their state y is B displacements, then B velocities."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._values import Floats, Points
from ...errors import InputError, SolverError
from ...surface import Nearest, Surface
from ._deck import Deck, Link
from ._drive import Drive


@dataclass
class Contact:
    """How one link's marker stands to its surface at an instant."""

    link: Link
    foot: Nearest  # the point of the surface that is nearest to the marker
    normal: Points  # (3,): a positive force pushes the marker this way
    height: float  # of the marker over the foot, along the normal
    shares: Floats  # (N,) of the force: 1 at the marker, and −w at the surface's
    force: float = 0.0


@dataclass
class State:
    """Position, velocity, acceleration and the links' force at each marker, (N, 3)."""

    x: Points
    v: Points
    a: Points
    force: Points
    contacts: list[Contact]
    rate: Floats  # dy/dt


class Mechanics:
    def __init__(self, deck: Deck, drive: Drive) -> None:
        self.deck, self.drive = deck, drive
        self.constraints = [link for link in deck.links if link.law is None]
        for link in self.constraints:
            if (deck.bodies[deck.grids[link.surface]] == deck.bodies[link.marker]).all():
                raise InputError(
                    f"{link.origin}no reaction can move the point relative to the surface; "
                    "put it on a Body_Point of its own"
                )
        self.start = np.append(np.zeros_like(deck.velocities), deck.velocities)
        moving = deck.bodies < len(deck.masses)
        for _, places, _ in drive.paths:
            moving[places] = True
        self.deforming = {key for key, grid in deck.grids.items() if moving[grid].any()}
        self.last: dict[str, tuple[float, float]] = {}

    def follow(self, state: State) -> None:
        """Start later searches for the nearest points from this state's."""
        self.last = {c.link.name: (c.foot.u, c.foot.v) for c in state.contacts}

    def rate(self, t: float, y: Floats) -> Floats:
        # A trial step that has overflowed is one for the integrator to reject.
        return self.state(t, y).rate if (np.abs(y) < 1e60).all() else np.full_like(y, np.nan)

    def state(self, t: float, y: Floats) -> State:
        deck = self.deck
        x, v, driven = self._markers(t, y)
        contacts = [self._contact(link, x) for link in deck.links]
        force = np.zeros_like(x)
        for contact in contacts:
            if contact.link.law and (depth := contact.link.radius - contact.height) > 0:
                contact.force = contact.link.law(depth, -float(contact.shares @ v @ contact.normal))
                force += np.outer(contact.shares, contact.force * contact.normal)
        free = deck.gravity + self._gather(force.T).T / deck.masses[:, None]
        if constrained := [contact for contact in contacts if not contact.link.law]:
            a = driven + self._scatter(free)
            shortfall = [self._gamma(c, v) - c.shares @ a @ c.normal for c in constrained]
            reactions, change = self._reactions(constrained, shortfall)
            free += change
            for contact, reaction in zip(constrained, reactions, strict=True):
                contact.force = reaction
                force += np.outer(contact.shares, reaction * contact.normal)
        rate = np.append(y[len(y) // 2 :], free)
        return State(x, v, driven + self._scatter(free), force, contacts, rate)

    def project(self, t: float, y: Floats) -> Floats:
        """The nearest state, weighted by mass, that meets the constraints. Momentum is kept."""
        if not self.constraints:
            return y
        y = y.copy()
        displacement, velocity = y.reshape(2, -1, 3)
        for _ in range(50):
            x, v, _ = self._markers(t, y)
            constrained = [self._contact(link, x) for link in self.constraints]
            worst = max(constrained, key=lambda contact: abs(contact.height))
            if abs(worst.height) <= 1e-12 * np.abs(x).max():
                closing = [-c.shares @ v @ c.normal for c in constrained]
                velocity += self._reactions(constrained, closing)[1]
                return y
            displacement += self._reactions(constrained, [-c.height for c in constrained])[1]
        raise SolverError(
            f"{worst.link.origin}the point stays {abs(worst.height):.3g} m off its surface; "
            "the constraints may contradict each other"
        )

    def longest_step(self, state: State) -> float:
        """A step in which no point can jump over a patch, or a sphere through an edge."""
        longest = np.inf
        for contact in state.contacts:
            surface, radius = self.deck.surfaces[contact.link.surface], contact.link.radius
            reach = surface.size / (max(surface.markers.shape[:2]) - 1) / 4
            if contact.foot.held.any() and radius:
                reach = min(reach, radius / 4)
            reach += max(contact.foot.distance - radius, 0)
            if not contact.link.law:  # the straight continuation past an edge has no patches
                past = np.abs([contact.foot.u, contact.foot.v] / surface.spans).max() - 0.5
                reach += max(past, 0) * surface.size
            v, a = (np.linalg.norm(contact.shares @ rate) for rate in (state.v, state.a))
            if reach and (v or a):
                longest = min(longest, 2 * reach / (v + np.sqrt(v**2 + 2 * a * reach)))
        return longest

    def _markers(self, t: float, y: Floats) -> tuple[Points, Points, Points]:
        """Positions, velocities, and the accelerations of the driven markers alone."""
        shift, v, a = self.drive(t)
        displacement, velocity = y.reshape(2, len(self.deck.masses), 3)
        return (
            self.deck.positions + shift + self._scatter(displacement),
            v + self._scatter(velocity),
            a,
        )

    def _scatter(self, per_body: Floats) -> Points:
        return np.concatenate([per_body, np.zeros((1, 3))])[self.deck.bodies]

    def _gather(self, rows: Floats) -> Floats:
        """Sums over each body's markers: (K, N) to (K, B)."""
        count = len(self.deck.masses)
        return np.array([np.bincount(self.deck.bodies, row, count + 1)[:count] for row in rows])

    def _contact(self, link: Link, x: Points) -> Contact:
        grid, p = self.deck.grids[link.surface], x[link.marker]
        surface = self.deck.surfaces[link.surface]
        try:
            if link.surface in self.deforming:
                surface = surface.moved(x[grid])
            foot = self._foot(link, surface, p)
            if link.law and foot.held.any() and foot.distance:
                normal = (p - foot.point) / foot.distance
            else:
                normal = -foot.normal if link.flip_normal else foot.normal
        except (InputError, SolverError) as error:
            raise SolverError(f"{link.origin}{error}") from None
        shares = -1.0 * np.bincount(grid.ravel(), foot.weights.ravel(), len(x))
        shares[link.marker] += 1
        return Contact(link, foot, normal, float((p - foot.point) @ normal), shares)

    def _foot(self, link: Link, surface: Surface, p: Points) -> Nearest:
        last = self.last.get(link.name)
        foot = surface.nearest(p, last, extended=not link.law)
        if link.law and last and foot.distance > link.radius:
            # A sphere in flight may be closing on another part of the surface than the one it left.
            other = surface.nearest(p)
            if other.distance < foot.distance - 1e-9 * surface.size:
                return other
        return foot

    def _gamma(self, contact: Contact, v: Points) -> float:
        """The normal acceleration, in m/s², that keeps a sliding point on its surface.

        γ = n·(S_uu·u̇² + 2·S_uv·u̇·v̇ + S_vv·v̇² + 2·u̇·Σ w_u·Ẋ + 2·v̇·Σ w_v·Ẋ)
        """
        s = contact.foot.derivatives
        s_dot = contact.foot.interpolate(v[self.deck.grids[contact.link.surface]])
        tangents = s[[1, 0], [0, 1]]
        du, dv = np.linalg.solve(tangents @ tangents.T, tangents @ (contact.shares @ v))
        bending = s[2, 0] * du**2 + 2 * s[1, 1] * du * dv + s[0, 2] * dv**2
        return float(contact.normal @ (bending + 2 * du * s_dot[1, 0] + 2 * dv * s_dot[0, 1]))

    def _reactions(self, constrained: list[Contact], wanted: list[Any]) -> tuple[Floats, Floats]:
        """The reactions that change each gap by `wanted`, and each body's change, (B, 3).

        Least squares shares a load evenly among redundant constraints.
        """
        shares = self._gather(np.array([contact.shares for contact in constrained]))
        normals = np.array([contact.normal for contact in constrained])
        mobility = shares / self.deck.masses
        matrix = (mobility @ shares.T) * (normals @ normals.T)
        reactions = np.linalg.lstsq(matrix, np.array(wanted), rcond=1e-13)[0]
        return reactions, mobility.T @ (reactions[:, None] * normals)
