"""One unit of the bed: a bladder on a plate that three actuators carry."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import _checks as check
from .._kernels import interruptible
from .._progress import progress_bar
from .._threads import one_thread
from .._values import Floats, Points, Value
from ..dynamics._system import Stalled
from ..dynamics._validity import warn_if_crossed
from ..dynamics.air import gauge
from ..dynamics.model import Bladder
from ..dynamics.motion import _command, output_times
from ..dynamics.rest import rest_shape
from ..dynamics.schedule import Schedule
from ..errors import InputError, SolverError
from ..mesh import box_of
from ._running import run
from ._settling import lowered, settle
from ._station import Plate
from .contact import Contact
from .platform import Move, Platform
from .results import Motion, State, state_of
from .solid import Solid

MAX_NODES = 1700


@dataclass(frozen=True, eq=False, repr=False)
class Unit(Value):
    """A `model` on a box mesh, its `platform`, and the law of its `contact`.

    In the world's frame the platform's base is z = 0, and the unit's axis is x = y = 0.
    """

    model: Bladder
    platform: Platform = field(default_factory=Platform)
    contact: Contact = field(default_factory=Contact)

    def __post_init__(self) -> None:
        for name, kind in (("model", Bladder), ("platform", Platform), ("contact", Contact)):
            check.instance(name, getattr(self, name), kind)
        box_of(self.model.mesh, reshaped=True)
        if (nodes := len(self.model.mesh.points)) > MAX_NODES:
            raise InputError(f"a unit's mesh may have {MAX_NODES:,} nodes, not {nodes:,}")

    def rest(self, pressure: float, solid: Solid | None = None, pose: Any = None) -> State:
        """At rest under a commanded pressure in Pa, with the plate at a pose (by default, home).

        A `solid` is lowered onto the bladder from straight above and let go, so its own height
        does not matter. Raises SolverError if it then slides or rolls off.
        """
        state = self._rest(pressure, solid, pose, held=False)
        warn_if_crossed([state.shape.x], self.model.mesh.quads, stacklevel=3)
        return state

    def simulate(
        self,
        start: State,
        t_end: float,
        *,
        solid: Solid | None = None,
        move: Move | None = None,
        pressure: Any = None,
        output_step: float = 0.02,
        rtol: float = 1e-5,
        atol: float = 3e-6,
        max_steps: int = 50_000,
    ) -> Motion:
        """The motion from a state, with the bladder and the plate still at first.

        `solid` replaces the state's own, and starts where it is, as it moves. `move` takes the
        plate from the state's pose through others. `pressure` is as for `bl.simulate`, and is by
        default the state's. Raises SolverError, with the computed part as its `run`, if the solid
        falls off or the run cannot go on.
        """
        t = self._times(start, t_end, output_step)
        move = Move([0], [start.pose]) if move is None else move
        check.instance("move", move, Move)
        move._check(self.platform)
        if np.abs(np.ravel(move(0.0)) - [*start.pose, 0, 0, 0]).max() > 1e-9:
            raise InputError(f"move must begin at rest at the start's pose, {start.pose}")
        if not callable(pressure):
            level = start.shape.commanded if pressure is None else gauge("pressure", pressure)
            pressure = Schedule([0], [level])
        command, stops = _command(pressure, t)
        if solid is not None:
            self._check_clear(start, solid)
        drive = _Planned(move, command, np.union1d(stops, move.times))
        tolerances = check.tolerances(rtol, atol)
        most = check.count("max_steps", max_steps, 1)
        return run(self, drive, start.shape.x, solid or start.solid, t, *tolerances, most)

    def _rest(self, pressure: float, solid: Solid | None, pose: Any, held: bool) -> State:
        pressure = gauge("pressure", pressure)
        pose = self.platform.check(self.platform.home if pose is None else pose)
        plates = [Plate(*self.platform._frame(*pose), pressure)]
        if solid is not None:
            check.instance("solid", solid, Solid)
        shown = progress_bar("finding the rest shape: step {n}, {elapsed}")
        try:
            with shown as bar, one_thread(), np.errstate(all="ignore"), interruptible():
                shapes = [self._unloaded(pressure)]
                solid = solid and lowered(self.model, plates, shapes, solid)
                search = settle(self.model, self.contact, plates, shapes, solid, bar, held=held)
        except Stalled as cause:
            raise SolverError(f"no rest at {pressure:g} Pa: {cause}") from None
        return state_of(self, search.assembly, pose)

    def _unloaded(self, pressure: float) -> Points:
        """A first guess. Where the bladder would sink through a missing plate, it is undeformed."""
        try:
            x = rest_shape(self.model, pressure).x
        except SolverError:
            return self.model.mesh.points
        return x if x[:, 2].min() >= 0 else self.model.mesh.points

    def _times(self, start: State, t_end: float, output_step: float) -> Floats:
        check.instance("start", start, State)
        if start.unit.model.mesh != self.model.mesh:
            raise InputError("start is a state of another mesh")
        self.platform.check(start.pose)
        spheres = len(start.solid.radii) if start.solid else 0
        return output_times(t_end, output_step, len(self.model.mesh.points) + spheres + 100)

    def _check_clear(self, start: State, solid: Solid) -> None:
        check.instance("solid", solid, Solid)
        plates = [Plate(*self.platform._frame(*start.pose), start.shape.commanded)]
        plan = ((solid.centres - plates[0].origin) @ plates[0].rotation)[:, :2]
        if not (np.abs(plan) < self.model.mesh.points[:, :2].max(axis=0)).all(axis=1).any():
            return  # it starts off to one side
        above = lowered(self.model, plates, [start.shape.x], solid)
        if (depth := above.centre[2] - solid.centre[2]) > 0.1 * solid.radii.min():
            raise InputError(
                f"solid starts {1e3 * depth:.1f} mm too low, in or under the bladder. Heights "
                f"are from the platform's base, and the top is at {start.x[:, 2].max():.3f} m"
            )

    def __repr__(self) -> str:
        return f"Unit({self.model},\n{self.platform},\n{self.contact})"


@dataclass
class _Planned:
    move: Move
    pressure: Callable[[float], float]
    stops: Floats

    def __call__(self, t: float) -> tuple[Floats, Floats, float]:
        return *self.move(t), float(self.pressure(t))

    def extend(self, t: float, state: Callable[[], State]) -> float:
        return float(self.stops[self.stops > t][0])
