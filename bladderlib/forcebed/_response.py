"""How a settled bed would answer a small change of its controls."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from .._values import Floats, Indices, Points
from .._vectors import rotation
from ..dynamics._carrying import ContactSystem
from ..dynamics.contact._skin import clearance
from ..dynamics.contact.solid import Solid
from ..dynamics.solvers._system import Stalled
from .bed import Bed
from .mat import read

UNITS = np.array([0.02, 0.15, 0.15, 400.0])  # a brisk change of height, roll, pitch and pressure
NUDGE = 1e-4  # of those, and of 1 m or 1 rad for the body


class Readings(NamedTuple):
    """Of each unit, or with a further axis their derivatives."""

    cells: Floats  # the mat's, in Pa
    wrench: Floats  # (6,) on the body
    clearance: Floats | float
    extents: Floats  # (low or high, x or y)


def readings(bed: Bed, system: ContactSystem, at: int) -> Floats:
    """One unit's Readings, in a row."""
    wall, cells = system.walls[at], read(system, bed._grid, [at]).pressure
    plan, wrench = wall.frame.to_world(wall.x)[:, :2], system.touches[at].wrench
    parts = cells, wrench, clearance(wall.mesh, wall.x), plan.min(0), plan.max(0)
    return np.concatenate(parts, axis=None)


def all_readings(bed: Bed, system: ContactSystem) -> Floats:
    return np.array([readings(bed, system, at) for at in range(len(system.walls))])


def parted(values: Floats) -> Readings:
    """From (units, readings, ...), with the cells and the wrench summed over the units."""
    extents = values[:, -4:].reshape(len(values), 2, 2, *values.shape[2:])
    return Readings(values[:, :-11].sum(0), values[:, -11:-5].sum(0), values[:, -5], extents)


class Response:
    """The linear model of a system that has settled with the body held. Changes are in UNITS.

    active  the units that touch the body: the controls are four for each of them
    slopes  (units, readings, controls)
    """

    def __init__(self, bed: Bed, system: ContactSystem, controls: Floats) -> None:
        assert system.body
        self.solid, self.shapes = system.body.now(), np.array([wall.x for wall in system.walls])
        self.values = all_readings(bed, system)
        self.active: Indices = np.flatnonzero([touch.active for touch in system.touches])
        count = 4 * len(self.active)
        slopes = np.zeros((*self.values.shape, count + 3))
        self.moves = np.zeros((*self.shapes.shape, count + 3))
        for place, at in enumerate(self.active.tolist()):
            own = np.r_[4 * place : 4 * place + 4, count : count + 3]
            slopes[at][:, own], self.moves[at][..., own] = _slopes(bed, system, at, controls[at])
        # The body sinks, rolls and pitches until it is balanced again.
        unbalanced = parted(slopes).wrench[2:5]
        self.follows = -np.linalg.lstsq(unbalanced[:, count:], unbalanced[:, :count])[0]
        whole = np.vstack([np.eye(count), self.follows])
        self.slopes, self.moves = slopes @ whole, self.moves @ whole

    def guess(self, change: Floats) -> tuple[Solid, Points]:
        """Where the body and the nodes would go."""
        solid, (rise, roll, pitch) = self.solid, self.follows @ change
        arms = (solid.centres - solid.centre) @ rotation(roll, pitch, 0.0).T
        moved = Solid(solid.centre + arms + [0, 0, rise], solid.radii, solid.masses)
        return moved, self.shapes + self.moves @ change


def _slopes(bed: Bed, system: ContactSystem, at: int, controls: Floats) -> tuple[Floats, Floats]:
    """One unit's readings and nodes, by its four controls and the body's three freedoms."""
    assert system.body
    wall, body = system.walls[at], system.body
    x, place, still = wall.x.copy(), body.q, np.zeros(len(wall.dofs))
    freedoms = np.linalg.inv(body.jacobian(np.eye(3)))[:, 2:5]

    def force(nudge: Floats, x: Points) -> Floats:
        """On the nodes, in the plate's frame."""
        inputs = bed._inputs(at, controls + nudge[:4] * UNITS)
        body.load(0.0, place + freedoms @ nudge[4:] / 100, np.zeros(6), resting=True)
        q, shared = inputs.frame.to_world(x).take(wall.dofs), (0.0, system.blocks, True)
        return inputs.frame.along_plate(wall.load(q, still, inputs, shared, Counter()))

    base, before = force(np.zeros(7), x), readings(bed, system, at)
    matrix = wall.tangent(0.0, system.columns)
    if not (solve := matrix.cholesky(0.0) or matrix.lu(0.0)):
        raise Stalled("a bladder has no stiffness")
    slopes, moves = [], np.zeros((7, *x.shape))
    for nudge, move in zip(NUDGE * np.eye(7), moves, strict=True):
        move.flat[wall.dofs] = solve(force(nudge, x) - base)
        force(nudge, x + move)
        slopes.append(readings(bed, system, at) - before)
    force(np.zeros(7), x)
    scale = np.array([1, 1, 1, 1, 100, 100, 100]) / NUDGE
    return np.transpose(slopes) * scale, np.moveaxis(moves, 0, -1) * scale
