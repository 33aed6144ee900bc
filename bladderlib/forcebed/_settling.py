"""A body coming to rest on bladders, without integrating the motion.

Where friction holds something, its resting place depends on how it got there. Here a hand lowers
the body, free to tip but not to move sideways or to turn about the vertical, and then lets go.
From then on friction resists slip as it resists speed in a run.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist

from .._values import Floats, Points
from ..dynamics._linear import Solve
from ..dynamics._system import Stalled
from ..dynamics.model import Bladder
from ..errors import InputError
from ._assembly import Assembly
from ._bordered import Band, joined
from ._station import Plate
from .contact import Contact
from .solid import Solid

MAX_ITERATIONS = 300
GIVE = 1e-4  # m: the slip that stands for the contact's creep
SLIDING = 0.02  # m, by every sphere that touches
LONGEST_STEP = 0.05  # of the bladder's size
STRIDE, DEEP = 0.7, 0.4  # of a sphere's radius: its longest step, and a depth that calls for care


def lowered(
    model: Bladder, plates: Sequence[Plate], shapes: Sequence[Points], solid: Solid
) -> Solid:
    """The solid, moved up or down until it is about to touch."""
    quads, ends = model.mesh.quads, np.linspace(0, 1, 5)[:, None, None]
    drops = []
    for plate, x in zip(plates, shapes, strict=True):
        a, b, c, d = (plate.origin + x @ plate.rotation.T)[quads.T]
        left, right = a + ends * (b - a), d + ends * (c - d)
        points = (left + ends[..., None] * (right - left)).reshape(-1, 3)
        near = np.abs(solid.centres - plate.origin)[:, :2].max(axis=1) < solid.radii + 2 * x.max()
        centres, radii = solid.centres[near], solid.radii[near]
        room = radii[:, None] ** 2 - cdist(centres[:, :2], points[:, :2], "sqeuclidean")
        i, j = np.nonzero(room > 0)
        drops.append((centres[i, 2] - np.sqrt(room[i, j]) - points[j, 2]).min(initial=np.inf))
    if not np.isfinite(drop := min(drops, default=np.inf)):
        raise InputError(
            "the body is not over any bladder: its x and y are in metres from the middle"
        )
    return solid.moved([0, 0, -drop])


def settle(
    model: Bladder,
    contact: Contact,
    plates: Sequence[Plate],
    shapes: Sequence[Points],
    solid: Solid | None,
    bar: Any,
    tolerance: float = 1e-7,
    held: bool = False,
    watch: Callable[[Assembly], None] | None = None,
) -> "Search":
    """`shapes` are in the plates' frames, and `tolerance` is a share of the weight.

    A body that is `held` is not let go. `watch` sees the state after each step.
    """
    search = Search(
        Assembly(model, contact, lambda _: plates, solid, still=True), shapes, bar, watch
    )
    search.run(tolerance if held or not solid else max(tolerance, 1e-4))
    if solid and not held:
        search.anchor, search.rate = search.q, contact.creep / GIVE
        search.held = False
        search.run(tolerance)
    return search


class Search:
    """Newton's method, with a shift where a matrix is indefinite, and a search along the step."""

    def __init__(self, assembly: Assembly, shapes: Sequence[Points], bar: Any, watch: Any) -> None:
        self.watch = watch
        self.assembly, self.bar, body = assembly, bar, assembly.body
        self.q = self.anchor = assembly.coordinates(shapes)[0]
        self.rate, self.held = 0.0, True  # the speed that stands for each metre of slip
        self.shifts = np.zeros(len(assembly.stations))
        self.memories: list[Floats] = [np.zeros(0) for _ in assembly.stations]
        self.longest = LONGEST_STEP * np.ptp(assembly.model.mesh.points, axis=0).max()
        if body:
            self.longest = min(self.longest, STRIDE * body.solid.radii.min())
        mass = body.solid.mass if body else assembly.model.node_masses.sum()
        self.weight = mass * max(assembly.model.gravity, 1.0)

    def freedoms(self) -> Floats:
        """(6, k): the directions in which the body may move."""
        body = self.assembly.body
        if not (body and self.held):
            return np.eye(6)
        return block_diag([[0], [0], [1]], body.turn[:2].T)

    def force(self, q: Floats) -> Floats:
        force = self.assembly.force(q, self.rate * (q - self.anchor), 0.0)[0]
        free = self.freedoms()
        force[-6:] = free @ (force[-6:] @ free)
        return force

    def run(self, tolerance: float) -> None:
        force, limit = self.force(self.q), tolerance * self.weight
        solve, before = None, 0.0
        for _ in range(MAX_ITERATIONS):
            if not np.isfinite(force).all():
                raise Stalled("the forces are not finite")
            misses = np.linalg.norm(self.assembly.split(force), axis=(1, 2))
            if max(misses.max(), np.abs(force[-6:]).max()) < limit:
                return
            self.bar.update()
            # A matrix that has just served well serves again.
            if not solve or np.linalg.norm(force) > before / 4:
                solve = self.factor(misses > limit / 4, force)
            before = float(np.linalg.norm(force))
            force = self.advance(force, solve(force))
            self.assembly.accept()
            self.check_grip()
            if self.watch:
                self.watch(self.assembly)
        raise Stalled(f"the search had not settled after {MAX_ITERATIONS} steps")

    def check_grip(self) -> None:
        """Where a sliding body would end up is a question for its motion."""
        stations = self.assembly.stations
        slips = np.concatenate([station.slips[len(station.x) :] for station in stations])
        rubbing = stations[0].floor.law[2] > 0 and np.isfinite(slips).any()
        if rubbing and np.nanmin(slips) > self.rate * SLIDING:
            raise Stalled("the body slides, since friction cannot hold it on this slope")

    def factor(self, unsettled: Any, force: Floats) -> Solve:
        stations = enumerate(self.assembly.stations)
        parts = {at: self.linearised(at) for at, s in stations if unsettled[at] or s.touch}
        free = self.freedoms()

        def invert(schur: Floats) -> Floats:
            values, modes = np.linalg.eigh(free.T @ (schur + schur.T) @ free / 2)
            modes = free @ modes
            least = (np.abs(force[-6:] @ modes) + 1e-6 * self.weight) / self.longest
            return modes / np.maximum(np.abs(values), least) @ modes.T

        return joined(self.assembly, parts, invert)

    def linearised(self, at: int) -> tuple[Band, Solve]:
        """A station's matrix, and solves with it once it is shifted to be definite."""
        part = Band(self.assembly.stations[at], self.rate, self.memories[at])
        self.memories[at] = part.memory
        least = max(np.abs(self.assembly.stations[at].force).max() / self.longest / 10, 1e-6)
        self.shifts[at] /= 4
        for _ in range(40):
            if solve := part.cholesky(self.shifts[at]):
                return part, solve
            self.shifts[at] = max(4 * self.shifts[at], least)
        raise Stalled("the stiffness is not finite")

    def sunk(self) -> float:
        return max((s.touch.sunk for s in self.assembly.stations if s.touch), default=0.0)

    def advance(self, force: Floats, step: Floats) -> Floats:
        """Go along a step while the forces do not push back harder than they pushed on."""
        # A sphere that jumped through the skin would feel no push back.
        deepest, body = max(DEEP, self.sunk() + 0.05), self.assembly.body
        size = max(
            np.abs(step).max() / self.longest, body.travel(step[-6:]) / STRIDE if body else 0
        )
        part, slope = min(1.0, (0.25 if deepest > DEEP else 1) / size), force @ step
        for _ in range(30):
            after = self.force(self.q + part * step)
            if after @ step > -slope and self.sunk() < deepest:
                self.q = self.q + part * step
                return after
            part /= 2
        raise Stalled("no step leads downhill")
