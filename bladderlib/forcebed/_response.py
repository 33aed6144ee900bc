"""How a settled bed would answer a small change of its controls."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from .._values import Floats, Indices, Points
from ..dynamics._carrying import ContactSystem
from ..dynamics.contact._skeleton import Skeleton
from ..dynamics.contact._skin import clearance
from ..dynamics.contact.solid import Solid
from ..dynamics.solvers._linear import Solve
from ..dynamics.solvers._system import Inputs, Stalled
from .anatomy import site_shares
from .bed import Bed
from .lying import OFF_SITE
from .mat import Loads, squares

UNITS = np.array([0.02, 0.15, 0.15, 400.0])  # a brisk change of height, roll, pitch and pressure
NUDGE = 1e-4  # of those
FINEST = 0.025  # m: a finer mat would only slow the search


class Readings(NamedTuple):
    """Of each unit, or with a further axis their derivatives."""

    cells: Floats  # the mat's, in Pa
    wrench: Floats  # (6,) on the body
    clearance: Floats
    extents: Floats  # (low or high, x or y)

    @classmethod
    def of(cls, values: Floats) -> "Readings":
        """From rows of `readings`, (units, readings, ...)."""
        extents = values[:, -4:].reshape(len(values), 2, 2, *values.shape[2:])
        return cls(values[:, :-11], values[:, -11:-5], values[:, -5], extents)


def readings(bed: Bed, system: ContactSystem, units: Indices | None = None) -> Floats:
    """A row of Readings for each unit, or for some."""
    rows, body, grid = [], system.body, squares(bed._half_sides, max(bed.cell, FINEST))
    for at in range(len(system.walls)) if units is None else units:
        wall, loads, counted = system.walls[at], Loads.on(system, [at]), 1.0
        if isinstance(body, Skeleton):
            bony = site_shares(body.anatomy, body.posture, loads.places).max(axis=0)
            counted = OFF_SITE + (1 - OFF_SITE) * bony
        plan, wrench = wall.frame.to_world(wall.x)[:, :2], system.touches[at].wrench
        parts = loads.pressure(grid, counted), wrench, clearance(wall.mesh, wall.x)
        rows.append(np.concatenate([*parts, plan.min(0), plan.max(0)], axis=None))
    return np.array(rows)


class Response:
    """The linear model of a system that has settled with the body held. Changes are in UNITS.

    active  the units that touch the body: the controls are four for each of them
    slopes  (units, readings, controls)
    """

    def __init__(self, bed: Bed, system: ContactSystem, controls: Floats) -> None:
        assert system.body
        self.system, self.body, self.place = system, system.body, system.body.q
        self.shapes = np.array([wall.x for wall in system.walls])
        self.active: Indices = np.flatnonzero([touch.active for touch in system.touches])
        self.values, usual, solve = readings(bed, system), system.inputs(0.0), self._factored()
        q, count = system.coordinates(list(self.shapes))[0], 4 * len(self.active)
        self.slopes, self.moves = (np.zeros((*a.shape, count)) for a in (self.values, self.shapes))
        self.follows = np.zeros((len(self.place), count))
        # With a control nudged, one Newton step from rest is the first-order change of everything.
        for column, (at, nudge) in enumerate(product(self.active, NUDGE * np.diag(UNITS))):
            inputs, nudged = list(usual), q.copy()
            inputs[at] = bed._inputs(at, controls[at] + nudge)
            carried = inputs[at].frame.to_world(self.shapes[at])
            nudged[system.spans[at]] = carried.take(system.walls[at].dofs)
            step = solve(self._force([at], nudged, inputs) - self._force([at], q, usual))
            self._force(self.active, nudged + step, inputs)
            changes = readings(bed, system, self.active) - self.values[self.active]
            self.slopes[self.active, :, column] = changes / NUDGE
            self.moves[..., column] = ([wall.x for wall in system.walls] - self.shapes) / NUDGE
            self.follows[:, column] = step[system.border] / NUDGE
        self._force(self.active, q, usual)

    def _factored(self) -> Solve:
        parts, free = {}, self.body.freedoms()
        for at in self.active.tolist():
            matrix = self.system.walls[at].tangent(0.0, self.system.columns)
            if not (solve := matrix.cholesky(0.0) or matrix.lu(0.0)):
                raise Stalled("a bladder has no stiffness")
            parts[at] = matrix, solve
        return self.system.joined(
            parts, lambda k: free @ np.linalg.pinv(free.T @ k @ free) @ free.T
        )

    def _force(self, units: Iterable[int], q: Floats, inputs: Sequence[Inputs]) -> Floats:
        """The system's force at rest, as if it had only these units."""
        system, force, still = self.system, np.zeros(len(q)), np.zeros(len(q))
        self.body.load(0.0, q[system.border], still[system.border], True)
        for at in units:
            span, shared = system.spans[at], (0.0, system.blocks, True)
            force[span] = system.walls[at].load(q[span], still[span], inputs[at], shared, Counter())
        force[system.border] = self.body.force
        return force

    def guess(self, change: Floats) -> tuple[Solid, Points]:
        """Where the body and the nodes would go."""
        self.body.load(0.0, self.place + self.follows @ change, 0 * self.place, True)
        moved = self.body.now()
        self.body.load(0.0, self.place, 0 * self.place, True)
        return moved, self.shapes + self.moves @ change
