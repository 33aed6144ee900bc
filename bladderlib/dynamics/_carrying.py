"""Bladders on their plates, with a body to carry."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .._values import Points
from ..errors import InputError
from ..mesh import Mesh
from ._term import Frame
from .contact._body import RigidBody
from .contact._cover import cover_of
from .contact._flesh import SPACING, FleshTerm, Grip
from .contact._skeleton import Skeleton
from .contact._skin import face_grids, skin_of
from .contact._spheres import SphereTerm
from .contact.jointed import Jointed
from .contact.law import Contact, RigidTerm
from .contact.solid import Solid
from .model import Bladder
from .solvers._search import Search, Watch
from .solvers._system import Prescribed, Stalled, System, Wall

STICK_SLIP = 1e-4  # m: the slip that stands for the contact's creep, at rest
SLIDING = 0.02  # m, by every sphere that touches


class ContactSystem(System):
    """A wall of one model for each of the `inputs`. With a `solid`, each has one of `touches`.

    Under a jointed body, a cover spans the `gap` between walls.
    """

    def __init__(
        self,
        model: Bladder,
        contact: Contact,
        inputs: Prescribed,
        solid: Solid | None,
        gap: float = 0.0,
    ) -> None:
        self.model, self.contact, count = model, contact, len(inputs(0.0))
        self.body: RigidBody | Skeleton | None = None
        self.touches: Sequence[SphereTerm | FleshTerm] = []
        if isinstance(solid, Jointed):
            self.body, cover = Skeleton(solid, model.gravity), cover_of(model.mesh, SPACING, gap)
            self.touches = [FleshTerm(cover, self.body, contact) for _ in range(count)]
            skin = cover.skin
        elif solid:
            self.body = RigidBody(solid, model.gravity)
            # Samples as close as the width over which a sphere's load spreads leave no ripple.
            # A body of many spheres rests on its larger ones, and evens out the ripple of the rest.
            widths = np.sqrt(solid.radii * contact._softness(solid.radii))
            skin = skin_of(model.mesh, float(min(1.3 * np.median(widths), 2 * widths.min(), 0.02)))
            self.touches = [SphereTerm(skin, self.body, contact) for _ in range(count)]
        order, blocks = (skin.order, {"body": self.body}) if self.body else (None, {})
        extras = (
            [RigidTerm.floor(model.mesh, contact), *self.touches[i : i + 1]] for i in range(count)
        )
        super().__init__([Wall(model, extra, order) for extra in extras], inputs, blocks)

    def settle(
        self, shapes: Sequence[Points], bar: Any, tolerance: float, held: bool, watch: Watch
    ) -> None:
        """Come to rest from `shapes`, to a `tolerance` that is a share of the weight.

        Where friction holds something, its resting place depends on how it got there. Here a hand
        lowers the body, and then lets go of it unless it is to be `held`. From then on friction
        resists slip: a rigid body's as it resists speed in a run, and flesh's by its `grip`.
        `watch` is called after each step.
        """

        def check_grip() -> None:
            """Where a sliding body would end up is a question for its motion."""
            slips = [np.nan, *(touch.least_slip(search.rate) for touch in self.touches)]
            if self.contact.friction and np.fmin.reduce(slips) > SLIDING:
                raise Stalled("the body slides, since friction cannot hold it on this slope")
            watch()

        search = Search(self, self.coordinates(shapes)[0], bar, check_grip)
        mass = self.body.solid.mass if self.body else self.model.node_masses.sum()
        weight = mass * max(self.model.gravity, 1.0)
        if self.body and self.body.held and not held:
            search.settle(max(tolerance, 1e-5) * weight)
            self.grip(self.grips())
            if not self._fleshes:
                search.anchor, search.rate = search.q, self.contact.creep / STICK_SLIP
        search.settle(tolerance * weight)

    @property
    def _fleshes(self) -> list[FleshTerm]:
        return [touch for touch in self.touches if isinstance(touch, FleshTerm)]

    def grips(self) -> tuple[Grip, ...]:
        """What friction is to remember on each wall, if the body has flesh."""
        return tuple(touch.gripped() for touch in self._fleshes)

    def grip(self, grips: Sequence[Grip]) -> None:
        """Let go of the body, and leave it to friction, with what that remembers on each wall."""
        assert self.body
        self.body.held = False
        for touch, grip in zip(self._fleshes, grips, strict=True):
            touch.grip = grip

    def accept(self) -> None:
        super().accept()
        if self.body and all(w.frame.to_plate(self.body.q[:3])[2] < 0 for w in self.walls):
            raise Stalled("the body has fallen off")

    def longest_time_step(self) -> float:
        """Free fall is integrated exactly, so a step could otherwise jump through the skin."""
        if not isinstance(body := self.body, RigidBody) or any(t.active for t in self.touches):
            return np.inf
        radius, arm = body.radii.min(), np.linalg.norm(body.arms, axis=1).max()
        speed = np.linalg.norm(body.motion[1:], axis=1) @ [1, arm]
        return float(0.5 * radius / (speed + np.sqrt(10 * radius)))


def lowered(mesh: Mesh, frames: Sequence[Frame], shapes: Sequence[Points], solid: Solid) -> Solid:
    """The solid, moved up or down until it is about to touch."""
    weights, drop = np.linspace([1, 0], [0, 1], 5), np.inf
    for frame, x in zip(frames, shapes, strict=True):
        points = (weights @ frame.to_world(x).T[:, face_grids(mesh)] @ weights.T).reshape(3, -1).T
        gaps = np.abs(solid.centres - frame.origin)[:, :2].max(axis=1) - solid.radii
        centres, radii = (a[gaps < 2 * np.abs(x).max()] for a in (solid.centres, solid.radii))
        room = radii[:, None] ** 2 - cdist(centres[:, :2], points[:, :2], "sqeuclidean")
        i, j = np.nonzero(room > 0)
        drop = (centres[i, 2] - np.sqrt(room[i, j]) - points[j, 2]).min(initial=drop)
    if not np.isfinite(drop):
        raise InputError(
            "the body is not over any bladder: its x and y are in metres from the middle"
        )
    return solid.moved([0, 0, -drop])
