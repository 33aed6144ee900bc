"""The model's shape under each load, and how it changes with each parameter."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._values import Floats, Indices, Points
from ..dynamics.model import Bladder
from ..dynamics.motion import Stepping, motion_at
from ..dynamics.rest import rest_shape
from ..dynamics.results import Shape
from ..dynamics.schedule import Schedule
from ..dynamics.sensitivity import nudged
from ..errors import Interrupted
from ._data import Data, Load, Values
from ._parameters import Parameters

STEP = 1e-7  # in z, for a derivative
MOTION_STEP = 1e-3
TOLERANCES = Stepping(rtol=1e-6, atol=1e-8)  # of a motion
LEAP = 0.02  # of the mesh's size: the furthest that a first-order guess at a shape is trusted


class Forward:
    """The shapes are those at rest, each found once however often it was seen, then those timed.

    Each search starts from the last accepted shapes, moved along their derivatives. That keeps the
    fit on one branch, and takes only a step or two. `start` is the nodes' displacement at t = 0.
    """

    def __init__(
        self, parameters: Parameters, data: Sequence[Data], schedule: Any, start: Points | None
    ) -> None:
        self.parameters, self.data, self.schedule, self.start = parameters, data, schedule, start
        # Loads that are equal for arbitrary parameters are always equal.
        values = parameters.values(np.random.default_rng(0).random(len(parameters.names)) / 100)
        loads = self._all_loads(values)
        keys = list(map(repr, loads))
        distinct = dict.fromkeys(keys.index(key) for key in keys)
        self.firsts = sorted(distinct, key=lambda at: -1 if (t := loads[at].time) is None else t)
        self.resting = sum(loads[at].time is None for at in self.firsts)
        self.index = [self.firsts.index(keys.index(key)) for key in keys]
        self.ends = np.cumsum([0, *(len(one.loads(values)) for one in data)])
        self.anchor: tuple[Floats, list[Shape], Floats] | None = None

    def shared_out(self, shapes: list[Shape]) -> list[list[Shape]]:
        """For each of the data, a shape for each of its loads."""
        spans = zip(self.ends[:-1], self.ends[1:], strict=True)
        return [[shapes[at] for at in self.index[first:last]] for first, last in spans]

    def shapes(self, z: Floats, cold: bool = False) -> list[Shape]:
        """From `cold`, they are those that `equilibrium` finds with no start."""
        model, values = self.parameters.model(z), self.parameters.values(z)
        guesses = [
            self._guess(z, at) if load.follows or not cold else None
            for at, load in enumerate(self._loads(values)[: self.resting])
        ]
        return self.solved(model, values, guesses, self.start)

    def solved(
        self,
        model: Bladder,
        values: Values,
        guesses: Sequence[Any],
        start: Points | None,
        tick: Callable[[], Any] = lambda: None,
    ) -> list[Shape]:
        """Of any model, from a guess (or None) at the nodes' displacement in each rest shape."""
        loads, shapes = self._loads(values), list[Shape]()
        for load, guess in zip(loads[: self.resting], guesses, strict=False):
            (loaded, drive), near = load.on(model), shapes[-1] if load.follows else None
            if guess is not None:
                held = loaded._held.fixed[:, None]
                near = Shape(
                    loaded, np.where(held, loaded._holding(0.0)[0], model.mesh.points + guess), 0
                )
            found = rest_shape(loaded, drive, near)
            shapes.append(Shape(loaded, found.x, found.commanded))
            tick()
        if not (timed := loads[self.resting :]):
            return shapes
        schedule, zero = self.schedule, timed[0].pressure
        if isinstance(schedule, Schedule):
            schedule = Schedule(schedule.times, schedule.pressures + zero)
        elif zero:
            schedule = lambda t: self.schedule(t) + zero  # noqa: E731
        first = shapes[self.index[-1]] if start is None else model.mesh.points + start
        times = np.unique([0.0, *(load.time or 0.0 for load in timed)])
        try:
            run = motion_at(times, model, schedule, first, TOLERANCES)
        except Interrupted:  # being a SolverError, it would pass for a failed trial
            raise KeyboardInterrupt from None
        return shapes + [Shape(model, run.x[at], run.commanded[at]) for at in range(-len(timed), 0)]

    def stepped(self, z: Floats, shapes: list[Shape], columns: Indices) -> list[list[Shape]]:
        """The shapes after a STEP in each of these parameters."""
        parameters, steps = self.parameters, np.eye(len(z))[columns]
        model, loads = parameters.model(z), self._loads(parameters.values(z))
        models = [
            parameters.model(z + STEP * step) if step[parameters.physical].any() else model
            for step in steps
        ]
        others = [self._loads(parameters.values(z + STEP * step)) for step in steps]
        found = [list(shapes) for _ in steps]
        for at, load in enumerate(loads[: self.resting]):
            due = [c for c, own in enumerate(others) if models[c] is not model or own[at] != load]
            changed = [others[c][at].on(models[c]) for c in due]
            for c, shape in zip(due, nudged(shapes[at], load.on(model)[1], changed), strict=True):
                found[c][at] = shape
        slopes = np.zeros((self.resting, len(z), *model.mesh.points.shape))
        for column, own in zip(columns, found, strict=True):
            for at, slope in enumerate(slopes):
                slope[column] = (_displacement(own[at]) - _displacement(shapes[at])) / STEP
        self.anchor = z.copy(), shapes, slopes

        # A motion is too rough for so small a step, so a longer one is scaled down.
        for c, step in enumerate(steps if len(loads) > self.resting else []):
            if models[c] is not model or others[c][-1] != loads[-1]:
                moved = self.shapes(z + MOTION_STEP * step)
                for at in range(self.resting, len(loads)):
                    x = shapes[at].x + (moved[at].x - shapes[at].x) * STEP / MOTION_STEP
                    found[c][at] = Shape(models[c], x, shapes[at].commanded)
        return found

    def _all_loads(self, values: Values) -> list[Load]:
        """The last is the one before a motion, if that starts from rest."""
        loads = [load for one in self.data for load in one.loads(values)]
        if self.schedule is not None and self.start is None:
            loads.append(Load(float(self.schedule(0.0)) + values["pressure_zero"]))
        return loads

    def _loads(self, values: Values) -> list[Load]:
        loads = self._all_loads(values)
        return [loads[at] for at in self.firsts]

    def _guess(self, z: Floats, at: int) -> Points | None:
        if self.anchor is None:
            return None
        before, shapes, slopes = self.anchor
        move = np.tensordot(z - before, slopes[at], 1)
        most = LEAP * np.ptp(shapes[at].x, axis=0).max()
        return _displacement(shapes[at]) + move * (most / max(np.abs(move).max(), most))


def _displacement(shape: Shape) -> Points:
    return shape.x - shape.model.mesh.points
