"""The model's shape for each observation, and its derivative by each parameter."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._values import Floats
from ..dynamics.model import Bladder
from ..dynamics.motion import Stepping, motion_at
from ..dynamics.rest import rest_shape
from ..dynamics.results import Shape
from ..dynamics.sensitivity import net_force, response
from ..errors import Interrupted
from ._parameters import Parameters
from .observations import Observation

FORCE_STEP = 1e-6  # the force is linear in most constants, and then the difference is exact
MOTION_STEP = 1e-3
TOLERANCES = Stepping(rtol=1e-6, atol=1e-8)  # of a motion
LEAP = 0.02  # of the mesh's size: the furthest that a first-order guess at a shape is trusted


class Forward:
    """Captures at one known pressure share a *state*: one rest shape, to be found once.

    Each search starts from the last accepted shapes, moved along their derivatives. That keeps the
    fit on one branch, and takes only a step or two.
    """

    def __init__(
        self, parameters: Parameters, seen: Sequence[Observation], schedule: Any, start: Any
    ) -> None:
        self.parameters, self.schedule, self.start = parameters, schedule, start
        self.times = np.unique([0.0, *(one.time for one in seen if one.time is not None)])
        keys = [
            None if one.time is not None else (one.pressure or 0.0, parameters.pressure_at.get(at))
            for at, one in enumerate(seen)
        ]
        self.timed = None in keys
        self.initial = (schedule(0.0), None) if self.timed and start is None else None
        self.states = list(dict.fromkeys(key for key in [*keys, self.initial] if key))
        # Each observation's place among the shapes: the states, and then the instants.
        self.index = [
            self.states.index(key)
            if key
            else len(self.states) + int(self.times.searchsorted(one.time or 0))
            for key, one in zip(keys, seen, strict=True)
        ]
        self.anchor: tuple[Floats, list[Shape], list[Floats]] | None = None

    def shapes(self, z: Floats, cold: bool = False) -> list[Shape]:
        model, values = self.parameters.model(z), self.parameters.values(z)
        shapes = [
            rest_shape(
                model, known if at is None else values[at], None if cold else self._guess(z, i)
            )
            for i, (known, at) in enumerate(self.states)
        ]
        start = shapes[self.states.index(self.initial)] if self.initial else self.start
        return shapes + self._motion(model, start)

    def slopes(self, z: Floats, shapes: list[Shape]) -> list[Floats]:
        """∂x/∂z of each shape, (parameters, N, 3). At rest it is K⁻¹·∂F/∂z, with K the Jacobian."""
        parameters, resting = self.parameters, shapes[: len(self.states)]
        steps = np.eye(len(z))[: parameters.physical]
        loads = np.zeros((len(resting), len(z), *shapes[0].x.shape))
        for row, step in enumerate(FORCE_STEP * steps):
            model = parameters.model(z + step)
            for load, shape in zip(loads, resting, strict=True):
                load[row] = net_force(model, shape.x, shape.commanded)
        for load, shape, (_, at) in zip(loads, resting, self.states, strict=True):
            now = net_force(shape.model, shape.x, shape.commanded)
            load[: len(steps)] = (load[: len(steps)] - now) / np.expm1(FORCE_STEP)
            if at is not None:  # every air law is linear in the commanded pressure
                rate = float(parameters.lift * np.cosh(z[at]))
                load[at] = net_force(shape.model, shape.x, shape.commanded + rate) - now
        slopes = list(map(response, resting, loads))
        self.anchor = z.copy(), shapes, slopes

        moving = np.zeros((len(shapes) - len(resting), *loads.shape[1:]))
        for row, step in enumerate(MOTION_STEP * steps if self.timed else []):
            model, start = parameters.model(z + step), self.start
            if self.initial:
                guess = self._guess(z + step, self.states.index(self.initial))
                start = rest_shape(model, self.initial[0], guess)
            pairs = zip(self._motion(model, start), shapes[len(resting) :], strict=True)
            moving[:, row] = [(moved.x - shape.x) / MOTION_STEP for moved, shape in pairs]
        return [*slopes, *moving]

    def _guess(self, z: Floats, state: int) -> Floats | None:
        if self.anchor is None:
            return None
        before, shapes, slopes = self.anchor
        move = np.tensordot(z - before, slopes[state], 1)
        most = LEAP * np.ptp(shapes[state].x, axis=0).max()
        return shapes[state].x + move * (most / max(np.abs(move).max(), most))

    def _motion(self, model: Bladder, start: Any) -> list[Shape]:
        if not self.timed:
            return []
        try:
            run = motion_at(self.times, model, self.schedule, start, TOLERANCES)
        except Interrupted:  # being a SolverError, it would pass for a failed trial
            raise KeyboardInterrupt from None
        return [Shape(model, x, p) for x, p in zip(run.x, run.commanded, strict=True)]
