"""How a settled bed would answer a small change of its controls."""

from typing import NamedTuple

import numpy as np

from .._values import Floats, Indices, Points
from ..dynamics._carrying import ContactSystem
from ..dynamics.contact._skeleton import Skeleton
from ..dynamics.contact._skin import clearance
from ..dynamics.contact.solid import Solid
from ..dynamics.solvers._system import Stalled
from .anatomy import site_shares
from .bed import Bed
from .mat import Loads, squares

UNITS = np.array([0.02, 0.15, 0.15, 400.0])  # a brisk change of height, roll, pitch and pressure
NUDGE = 1e-4  # of those
OFF_SITE = 0.7  # how much a pascal counts on thick flesh, against one on a bony site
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
        self.body, self.place = system.body, system.body.q
        self.shapes = np.array([wall.x for wall in system.walls])
        self.active: Indices = np.flatnonzero([touch.active for touch in system.touches])
        self.values, usual = readings(bed, system), system.inputs
        q, still = system.coordinates(self.shapes)[0], np.zeros(len(system.mass))
        base, parts = system.force(0.0, q, still, resting=True)[0], {}
        for at in self.active.tolist():
            matrix = system.walls[at].tangent(0.0, system.columns)
            if not (solve := matrix.cholesky(0.0) or matrix.lu(0.0)):
                raise Stalled("a bladder has no stiffness")
            parts[at] = matrix, solve
        free = self.body.freedoms()
        solve = system.joined(
            parts, lambda schur: free @ np.linalg.pinv(free.T @ schur @ free) @ free.T
        )
        count = 4 * len(self.active)
        self.slopes, self.moves = (np.zeros((*a.shape, count)) for a in (self.values, self.shapes))
        self.follows = np.zeros((len(self.place), count))
        # One Newton step from the rest state, with a control nudged, is its first-order change.
        for column, (at, nudge) in enumerate(
            (a, n) for a in self.active for n in NUDGE * np.diag(UNITS)
        ):
            inputs = list(usual(0.0))
            inputs[at] = bed._inputs(at, controls[at] + nudge)
            system.inputs, nudged = lambda t, inputs=inputs: inputs, q.copy()
            nudged[system.spans[at]] = (
                inputs[at].frame.to_world(self.shapes[at]).take(system.walls[at].dofs)
            )
            step = solve(system.force(0.0, nudged, still, resting=True)[0] - base)
            system.force(0.0, nudged + step, still, resting=True)
            changes = readings(bed, system, self.active) - self.values[self.active]
            self.slopes[self.active, :, column] = changes / NUDGE
            self.moves[..., column] = ([wall.x for wall in system.walls] - self.shapes) / NUDGE
            self.follows[:, column] = step[system.border] / NUDGE
        system.inputs = usual
        system.force(0.0, q, still, resting=True)

    def guess(self, change: Floats) -> tuple[Solid, Points]:
        """Where the body and the nodes would go."""
        self.body.load(0.0, self.place + self.follows @ change, 0 * self.place, True)
        moved = self.body.now()
        self.body.load(0.0, self.place, 0 * self.place, True)
        return moved, self.shapes + self.moves @ change
