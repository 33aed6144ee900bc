"""How a settled bed would answer a small change of its controls."""

from typing import NamedTuple

import numpy as np

from .._values import Floats, Indices, Points
from ._settling import Search
from ._skin import clearance
from ._spheres import Spheres
from ._station import Plate, Station
from .bed import Bed
from .mat import read
from .platform import rotation
from .solid import Solid

UNITS = np.array([0.02, 0.15, 0.15, 400.0])  # a brisk change of height, roll, pitch and pressure
NUDGE = 1e-4  # of those, and of 1 m or 1 rad for the body


class Readings(NamedTuple):
    """Of each unit, or with a further axis their derivatives."""

    cells: Floats  # the mat's, in Pa
    wrench: Floats  # (6,) on the body
    clearance: Floats | float
    extents: Floats  # (low or high, x or y)


def readings(bed: Bed, station: Station) -> Readings:
    plan = station.world(station.x)[:, :2]
    cells, lowest = (
        read([station], bed._grid).pressure.ravel(),
        clearance(station.mesh, station.x),
    )
    return Readings(cells, station.wrench.ravel(), lowest, np.array([plan.min(0), plan.max(0)]))


def flat(parts: Readings) -> Floats:
    return np.concatenate([np.ravel(part) for part in parts])


def parted(values: Floats) -> Readings:
    """From (units, readings, ...), with the cells and the wrench summed over the units."""
    extents = values[:, -4:].reshape(len(values), 2, 2, *values.shape[2:])
    return Readings(values[:, :-11].sum(0), values[:, -11:-5].sum(0), values[:, -5], extents)


class Response:
    """The linear model of a search that ended with the body held. Changes are in UNITS.

    active  the units that touch the body: the controls are four for each of them
    slopes  (units, readings, controls)
    """

    def __init__(self, bed: Bed, search: Search, controls: Floats) -> None:
        stations, body = search.assembly.stations, search.assembly.body
        assert body
        self.solid, self.shapes = body.now(True), np.array([s.x for s in stations])
        self.values = np.array([flat(readings(bed, station)) for station in stations])
        self.active: Indices = np.flatnonzero([bool(station.touch) for station in stations])
        count = 4 * len(self.active)
        slopes = np.zeros((*self.values.shape, count + 3))
        self.moves = np.zeros((*self.shapes.shape, count + 3))
        for place, at in enumerate(self.active.tolist()):
            own = np.r_[4 * place : 4 * place + 4, count : count + 3]
            slopes[at][:, own], self.moves[at][..., own] = _differences(
                bed, search, at, controls[at]
            )
        # The body sinks, rolls and pitches until it is balanced again.
        unbalanced = parted(slopes).wrench[2:5]
        self.follows = -np.linalg.lstsq(unbalanced[:, count:], unbalanced[:, :count])[0]
        whole = np.vstack([np.eye(count), self.follows])
        self.slopes, self.moves = slopes @ whole, self.moves @ whole

    def guess(self, change: Floats) -> tuple[Solid, Points]:
        """Where the body and the nodes would go."""
        solid = self.solid
        centres = _displaced(solid.centres, solid.centre, self.follows @ change)
        return Solid(centres, solid.radii, solid.masses), self.shapes + self.moves @ change


def _displaced(points: Points, pivot: Points, by: Floats) -> Points:
    """Raised by the first, and turned about x and y by the others."""
    return pivot + (points - pivot) @ rotation(by[1], by[2], 0.0).T + [0, 0, by[0]]


def _differences(bed: Bed, search: Search, at: int, controls: Floats) -> tuple[Floats, Floats]:
    """One unit's readings and nodes, by its four controls and the body's three freedoms."""
    assert search.assembly.body
    station, spheres = search.assembly.stations[at], search.assembly.body.spheres
    solve, base, x = search.linearised(at)[1], station.plate, station.x[station.free]
    before, force = flat(readings(bed, station)), station.force @ base.rotation

    def load(plate: Plate, body: Spheres, x: Points) -> Points:
        station.load(plate, plate.origin + x @ plate.rotation.T, np.zeros(x.shape), body, False)
        return station.force @ plate.rotation

    slopes, moves = [], np.zeros((7, *station.x.shape))
    for nudge, move in zip(NUDGE * np.eye(7), moves, strict=True):
        plate, pivot = bed._plate(at, controls + nudge[:4] * UNITS), spheres.motion[0]
        body = spheres._replace(centres=_displaced(spheres.centres, pivot, nudge[4:] / 100))
        move[station.free] = solve((load(plate, body, x) - force).ravel()).reshape(-1, 3)
        load(plate, body, x + move[station.free])
        slopes.append(flat(readings(bed, station)) - before)
    load(base, spheres, x)
    scale = np.array([1, 1, 1, 1, 100, 100, 100]) / NUDGE
    return np.transpose(slopes) * scale, np.moveaxis(moves, 0, -1) * scale
