"""One unit of the bed: a bladder on a plate that three actuators carry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import _checks as check
from .._archive import flat
from .._values import Floats, Points, Value
from ..dynamics._carrying import ContactSystem, lowered
from ..dynamics._term import Frame
from ..dynamics._validity import warn_if_unphysical
from ..dynamics.air import gauge
from ..dynamics.contact.jointed import Jointed
from ..dynamics.contact.law import Contact
from ..dynamics.contact.solid import Solid
from ..dynamics.model import Bladder
from ..dynamics.motion import Stepping, command_and_stops, integrate, output_times
from ..dynamics.rest import rest_shape, searching
from ..dynamics.results import History, Shape
from ..dynamics.solvers._system import Inputs
from ..errors import InputError, SolverError
from .mat import Loads, PressureMap, squares
from .platform import Move, Platform, Pose

MAX_NODES = 1700
Drive = Callable[[float], tuple[Floats, Floats, float]]  # by time: the pose, its rate, the pressure
Extend = Callable[[float, Callable[[], "State"]], float]  # readies a drive, and says until when


@dataclass(frozen=True, eq=False, repr=False)
class Unit(Value):
    """One unit of the bed: a bladder on a plate that three actuators raise and tilt.

    In the world's frame the platform's base is z = 0, and the unit's axis is x = y = 0.

    Parameters
    ----------
    model
        The bladder. Its mesh stands on the plate, z = 0, where fixed nodes hold it, and has at most
        1,700 nodes.
    platform
        The actuators under the plate.
    contact
        The law of contact and friction between the bladder and what lies on it.
    """

    model: Bladder
    platform: Platform = field(default_factory=Platform)
    contact: Contact = field(default_factory=Contact)

    def __post_init__(self) -> None:
        for name, kind in (("model", Bladder), ("platform", Platform), ("contact", Contact)):
            check.instance(name, getattr(self, name), kind)
        mesh = self.model.mesh
        self.model._check_plain("a unit")
        if not (len(mesh.faces) and mesh.fixed.any()):
            raise InputError("model: a unit's mesh needs faces, and fixed nodes to hold it")
        if abs(lowest := mesh.points[:, 2].min()) > 1e-6 and mesh.top.size in (0, len(mesh.points)):
            raise InputError(f"model: the mesh must stand on its plate, z = 0, not at {lowest:g} m")
        if (nodes := len(mesh.points)) > MAX_NODES:
            raise InputError(f"a unit's mesh may have {MAX_NODES:,} nodes, not {nodes:,}")

    def rest(
        self, pressure: float, solid: Solid | None = None, pose: ArrayLike | None = None
    ) -> "State":
        """Find the unit's state at rest, bare or with a solid lying on it.

        Parameters
        ----------
        pressure
            The commanded gauge pressure, in Pa.
        solid
            It is lowered onto the bladder from straight above and let go, so its own height does
            not matter.
        pose
            The plate's height in m, and its roll and pitch in rad. The default is `Platform.home`.

        Returns
        -------
        State
            The bladder's shape, the solid's place, the force on it and the interface pressure.

        Raises
        ------
        SolverError
            If the solid slides or rolls off.

        Examples
        --------
        At rest, the bladder carries the ball's weight, in N:

        >>> import bladderlib as bl
        >>> ball = bl.forcebed.Solid.ball(radius=0.08, mass=2)
        >>> state = bl.forcebed.bed_unit(5, 3).rest(500, ball)
        >>> round(float(state.force[2]), 1)
        19.6
        """
        state = self._rest(pressure, solid, pose, held=False)
        warn_if_unphysical(self.model, state.shape.x, plate=False)
        return state

    def simulate(
        self,
        start: "State",
        t_end: float,
        *,
        solid: Solid | None = None,
        move: Move | None = None,
        pressure: float | Callable[[float], float] | None = None,
        output_step: float = 0.02,
        rtol: float = 1e-5,
        atol: float = 3e-6,
        max_steps: int = 50_000,
    ) -> "Motion":
        """Simulate the unit's motion from a state, with the bladder and the plate still at first.

        Parameters
        ----------
        start
            The state at t = 0, as from `rest`.
        t_end
            When to stop, in s.
        solid
            A rigid body to replace the state's own. It starts where it is, with its own velocity
            and spin, so it can be dropped or thrown.
        move
            The plate's motion, which must begin at the state's pose. By default it stays there.
        pressure
            Gauge pressure in Pa: a number, a `Schedule`, or a function of time. The default is the
            state's.
        output_step
            How often to keep a state, in s.
        rtol, atol
            The error allowed in each time step, relative and absolute (in m and m/s).
        max_steps
            The most time steps to take.

        Returns
        -------
        Motion
            The state at each output time.

        Raises
        ------
        SolverError
            If the solid falls off, or the run cannot go on. Its `run` is the computed part.
        """
        t = self._times(start, t_end, output_step)
        move = Move([0], [start.pose]) if move is None else move
        check.instance("move", move, Move)
        move._check(self.platform)
        if np.abs(np.ravel(move(0.0)) - [*start.pose, 0, 0, 0]).max() > 1e-9:
            raise InputError(f"move must begin at rest at the start's pose, {start.pose}")
        limits = *check.tolerances(rtol, atol), check.count("max_steps", max_steps, 1)
        air, stops = command_and_stops(start.shape.commanded if pressure is None else pressure, t)
        if solid is not None:
            self._check_clear(start, solid)
        start, stops = replace(start, solid=solid or start.solid), np.union1d(stops, move.times)
        drive = lambda now: (*move(now), float(air(now))), lambda now, state: stops[stops > now][0]
        return self._run(start, t, *drive, Stepping(*limits, progress=True))

    def _rest(
        self, pressure: float, solid: Solid | None, pose: ArrayLike | None, held: bool
    ) -> "State":
        pressure = gauge("pressure", pressure)
        pose = self.platform.check(self.platform.home if pose is None else pose)
        inputs = [Inputs(pressure, Frame(*self.platform._frame(*pose)))]
        if solid is not None:
            check.instance("solid", solid, Solid)
        with searching(f"no rest at {pressure:g} Pa") as bar:
            solid, shapes = self._lowered(inputs, solid)
            system = ContactSystem(self.model, self.contact, lambda t: inputs, solid)
            system.settle(shapes, bar, 1e-7, held, watch=lambda: None)
        return self._state(system, pose)

    def _lowered(self, inputs: list[Inputs], solid: Solid | None) -> tuple[Solid | None, list]:
        """A solid about to touch some of these units, and their unloaded shapes."""
        pressures, frames = zip(*inputs, strict=True)
        shapes = list(map(lru_cache(self._unloaded), pressures))
        return solid and lowered(self.model.mesh, frames, shapes, solid), shapes

    def _run(
        self, start: "State", t: Floats, drive: Drive, extend: Extend, stepping: Stepping
    ) -> "Motion":
        def inputs(time: float) -> list[Inputs]:
            pose, rate, pressure = drive(time)
            return [Inputs(pressure, self.platform._moving_frame(pose, rate))]

        def state(time: float, q: Floats, u: Floats) -> State:
            system.force(time, q, u)
            return self._state(system, drive(time)[0])

        def until(time: float, q: Floats, u: Floats) -> float:
            return extend(time, lambda: state(time, q, u))

        def record(i: int, q: Floats, u: Floats) -> None:
            states.append(state(t[i], q, u))
            rows.append(system.energies(q, u))
            wall, frame = system.walls[0], system.walls[0].frame
            v[i] = wall.v @ frame.rotation.T + frame.velocity_at(frame.to_world(wall.x))

        def result(n: int, work: dict[str, Floats]) -> Motion:
            stored = {name: np.array([row[name] for row in rows[:n]]) for name in system.stores}
            stored["gravitational"] -= stored["gravitational"][:1]
            return Motion(t[:n], states[:n], stored, v[:n], work)

        if isinstance(start.solid, Jointed):
            raise InputError(
                "a jointed body can only be brought to rest. For motion, use a rigid one"
            )
        system, shape = ContactSystem(self.model, self.contact, inputs, start.solid), start.shape.x
        states, rows, v = list[State](), list[dict[str, float]](), np.zeros((len(t), *shape.shape))
        motion = integrate(system, [shape], t, until, record, result, stepping)
        warn_if_unphysical(self.model, [s.shape.x for s in states], t, 4, plate=False)
        return motion

    def _state(self, system: ContactSystem, pose: Any) -> "State":
        """Of what the system has loaded."""
        (wall,), points = system.walls, self.model.mesh.points
        return State(
            self,
            Pose(*map(float, pose)),
            Shape(self.model, wall.x, wall.state.pressure),
            system.body.now() if system.body else None,
            system.touches[0].wrench[0] if system.body else np.zeros(3),
            Loads.on(system).map(squares(np.abs(points[:, :2]).max(axis=0) + points[:, 2].max())),
        )

    def _unloaded(self, pressure: float) -> Points:
        """A first guess. Where the bladder would sink through a missing plate, it is undeformed."""
        try:
            x = rest_shape(self.model, pressure).x
        except SolverError:
            return self.model.mesh.points
        return x if x[:, 2].min() >= 0 else self.model.mesh.points

    def _times(self, start: "State", t_end: float, output_step: float) -> Floats:
        check.instance("start", start, State)
        if start.unit.model.mesh != self.model.mesh:
            raise InputError("start is a state of another mesh")
        self.platform.check(start.pose)
        spheres = len(start.solid.radii) if start.solid else 0
        return output_times(t_end, output_step, len(self.model.mesh.points) + spheres + 100)

    def _check_clear(self, start: "State", solid: Solid) -> None:
        check.instance("solid", solid, Solid)
        plan, cast = start._frame.to_plate(solid.centres)[:, :2], self.model.mesh.points[:, :2]
        if not ((cast.min(axis=0) < plan) & (plan < cast.max(axis=0))).all(axis=1).any():
            return  # it starts off to one side
        above = lowered(self.model.mesh, [start._frame], [start.shape.x], solid)
        if (depth := above.centre[2] - solid.centre[2]) > 0.1 * solid.radii.min():
            raise InputError(
                f"solid starts {1e3 * depth:.1f} mm too low, in or under the bladder. Heights "
                f"are from the platform's base, and the top is at {start.x[:, 2].max():.3f} m"
            )

    def __repr__(self) -> str:
        return f"Unit({self.model},\n{self.platform},\n{self.contact})"


@dataclass(frozen=True, eq=False, repr=False)
class State(Value):
    """A unit at one instant, as `Unit.rest` and `Motion.at` return it.

    Parameters
    ----------
    unit
        The unit that it is a state of.
    pose
        The plate's height and tilt.
    shape
        The bladder's shape, in the plate's frame, with its pressure.
    solid
        What lies on the bladder, where it now is and how it moves, or None.
    force
        The force that the bladder exerts on the solid, (3,) in N.
    mat
        The interface pressure: that between the solid and the bladder.
    """

    unit: Unit
    pose: Pose
    shape: Shape
    solid: Solid | None
    force: Points
    mat: PressureMap

    @property
    def x(self) -> Points:
        """The bladder's nodes in the world, (N, 3) in m. The platform's base is z = 0."""
        return self._frame.to_world(self.shape.x)

    @property
    def place(self) -> Floats:
        """(x, y) of the solid's centre of mass, in the plate's frame, in m."""
        if not self.solid:
            raise InputError("this state has no solid")
        return self._frame.to_plate(self.solid.centre)[:2]

    @property
    def _frame(self) -> Frame:
        return Frame(*self.unit.platform._frame(*self.pose))

    def __repr__(self) -> str:
        roll, pitch = np.degrees(self.pose[1:]).round(2) + 0.0
        plate = f"plate {1e3 * self.pose.height:.1f} mm high, roll {roll:g}°, pitch {pitch:g}°"
        load = f";\n  {self.solid} carried by {self.force[2]:.4g} N;\n  {self.mat}"
        return f"State({plate}; {self.shape.pressure:.4g} Pa{load if self.solid else ''})"


@dataclass(frozen=True, eq=False, repr=False)
class Motion(History):
    """A unit's states over time, as `Unit.simulate` and the controllers return them.

    Like a `Run`, it can be saved, audited with `bl.energy.audit`, and written for ParaView.

    Parameters
    ----------
    t
        The output times, (T,) in s.
    states
        The `State` at each.
    work
        The work done so far, (T,) in J, by name. It has a `Run`'s entries, such as "total",
        "damping" and "air", and also "plate" for the work of the moving plate.
    """

    t: Floats
    states: Sequence[State]
    _energies: dict[str, Floats]
    _v: Points = field(default_factory=lambda: np.zeros(0))  # of the nodes, in the world
    work: dict[str, Floats] = field(default_factory=dict)

    def at(self, t: float) -> State:
        """The state at the output time nearest to `t`.

        Parameters
        ----------
        t
            A time within the motion, in s.
        """
        return self.states[self._nearest(t)]

    @property
    def table(self) -> pd.DataFrame:
        """The motion as a table, with a row for each time, in SI units.

        It has the pose (height, roll, pitch), the actuators' lengths (actuator_1 to actuator_3) and
        the acting pressure. With a solid it also has its centre of mass (x, y, z), its velocity
        (vx, ...), its spin (spin_x, ...), the force on it (fx, ...), its place on the plate
        (place_x, place_y) and the mat's peak.
        """
        return self._table.copy()

    @cached_property
    def _table(self) -> pd.DataFrame:
        return pd.DataFrame(map(_row, self.states), pd.Index(self.t, name="t"))

    def _entries(self) -> dict[str, Any]:
        unit, rows = self.states[0].unit, [_entries(state) for state in self.states]
        return {
            **unit.model._entries(),
            **flat("platform", unit.platform),
            **flat("contact", unit.contact),
            **{f"energy.{name}": values for name, values in self._energies.items()},
            **{name: np.array([row[name] for row in rows]) for name in rows[0]},
            "v": self._v,
        }

    def __repr__(self) -> str:
        return f"Motion({len(self.t)} instants to {self.t[-1]:g} s, ending at {self.states[-1]})"


def _entries(state: State) -> dict[str, Any]:
    own = {"x": state.shape.x, "commanded": state.shape.commanded, "pose": state.pose}
    solid = flat("solid", state.solid) if state.solid else {}
    return own | {"force": state.force} | flat("mat", state.mat) | solid


def _row(state: State) -> dict[str, float]:
    lengths = state.unit.platform._lengths(state.pose)
    row = state.pose._asdict() | {f"actuator_{i + 1}": lengths[i] for i in range(3)}
    row["pressure"] = state.shape.pressure
    if solid := state.solid:
        vectors = {"": solid.centre, "v": solid.velocity, "spin_": solid.spin, "f": state.force}
        for name, vector in vectors.items():
            row |= {name + axis: value for axis, value in zip("xyz", vector, strict=True)}
        row |= {"place_x": state.place[0], "place_y": state.place[1], "peak": state.mat.peak}
    return row
