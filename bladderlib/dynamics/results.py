"""What the solvers return."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._archive import Archive, flat
from .._files import PathLike
from .._values import Floats, Points, Value
from ..errors import InputError
from ..mesh import spring_lengths
from ._term import State
from .drives import as_given
from .materials.shell import Shell, stretches
from .model import Bladder
from .schedule import Schedule

MAX_OUTPUT_BYTES = 2 * 10**9
RUN = Archive("run", version=3, max_bytes=2 * MAX_OUTPUT_BYTES)


class _Result(Value):
    model: Bladder
    x: Points

    @property
    def top(self) -> Points:
        """Positions of the top face's nodes, (..., rows, columns, 3) in m."""
        return self.x[..., self.model.mesh.top, :]

    @property
    def height(self) -> Any:
        """Height in m of the top's middle node, or the mean of its middle four."""
        if not self.model.mesh.top.size:
            raise InputError("this mesh has no top face")
        i, j = (slice((side - 1) // 2, side // 2 + 1) for side in self.model.mesh.top.shape)
        return self.top[..., i, j, 2].mean(axis=(-2, -1))

    @property
    def strain(self) -> Floats:
        """Each spring's strain L/L₀ − 1, where L₀ is its rest length, (..., S)."""
        return spring_lengths(self.x, self.model.mesh.springs) / self.model.mesh.lengths - 1

    @property
    def stretches(self) -> Floats:
        """Each face's principal stretches λ₁ ≥ λ₂ (length over undeformed length), (..., F, 2)."""
        return self._each(lambda x: stretches(self.model.mesh, x))

    @property
    def stresses(self) -> Floats:
        """Each face's principal true (Cauchy) stresses in Pa, (..., F, 2). Bending adds more."""
        return self._each(lambda x: self._shell._stresses(self.model.mesh, x)[0])

    @property
    def thickness(self) -> Floats:
        """Each face's thickness as it is stretched, in m, (..., F)."""
        return self._each(lambda x: self._shell._stresses(self.model.mesh, x)[1])

    @property
    def volume(self) -> Any:
        """Enclosed volume in m³, or a dict of them by chamber. A run has one for each time."""
        return as_given({n: self._each(gas.mesh._volume_at) for n, gas in self.model._gas.items()})

    @property
    def _shell(self) -> Shell:
        if not isinstance(self.model.material, Shell):
            raise InputError("Springs have no stress or thickness: see `strain`, or use a Shell")
        return self.model.material

    def _each(self, measure: Callable[[Points], Any]) -> Any:
        return measure(self.x) if self.x.ndim == 2 else np.array([measure(x) for x in self.x])


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Shape(_Result):
    """A bladder at one instant, as `equilibrium` and `Run.at` return it.

    Its properties measure it. In their array shapes N counts the nodes, S the springs and F the
    faces. Only a `Shell` has `stresses` and a `thickness`.

    Parameters
    ----------
    model
        The bladder.
    x
        The nodes' positions, (N, 3) in m.
    commanded
        The commanded gauge pressure in Pa, or with chambers a dict of them. Under a `Volume` or a
        `Valve`, it is the pressure that came about. `pressure` is the one that acts, which differs
        if the model's `Air` is not regulated.

    Examples
    --------
    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.box_mesh(3, 3), bl.Springs(k=1000), mass=0.2)
    >>> shape = bl.equilibrium(model, 500)
    >>> shape.x.shape, round(1000 * shape.volume, 1)  # litres
    ((25, 3), 13.5)
    """

    model: Bladder
    x: Points
    commanded: Any
    _forces: dict[str, Points] | None = field(default=None, metadata={"optional": True})

    def __init__(
        self,
        model: Bladder,
        x: ArrayLike,
        commanded: float | dict[str, float],
        _forces: dict[str, Points] | None = None,
    ) -> None:
        check.instance("model", model, Bladder)
        given = commanded if isinstance(commanded, dict) else {}
        each = {name: given.get(name, commanded) for name in model._gas}
        self._by_chamber: dict[str, float]
        self._set(
            model=model,
            x=check.shaped("x", x, model.mesh.points.shape),
            _by_chamber={name: check.number("commanded", p) for name, p in each.items()},
            _forces=_forces or None,
        )
        self._set(commanded=as_given(self._by_chamber))

    @property
    def pressure(self) -> Any:
        """The gauge pressure that acts in Pa, or a dict of them by chamber."""
        x, gases = self.x.copy(), self.model._gas.items()
        return as_given({name: gas.acting(x, self.commanded) for name, gas in gases})

    @property
    def forces(self) -> dict[str, Points]:
        """What the wall and its air exert on each fixture, (3,) in N, by its name."""
        still = State(self.x.copy(), np.zeros(self.x.shape), self.commanded, resting=True)
        forces = self._forces or self.model._at(0.0)._forces(still)
        return {name: force.copy() for name, force in forces.items()}

    def __repr__(self) -> str:
        if self.model.chambers:
            each = (
                f"{n} at {p:.4g} Pa, {_litres(self.volume[n])}" for n, p in self.pressure.items()
            )
            return f"Shape({len(self.x)} nodes; {'; '.join(each)})"
        pressure = f"{self.pressure:.4g} Pa acting of {self.commanded:g} commanded"
        height = f", centre {1e3 * self.height:.1f} mm high" if self.top.size else ""
        return f"Shape({len(self.x)} nodes, {pressure}, {_litres(self.volume)}{height})"


def _litres(volume: float) -> str:
    return f"{1e3 * volume:.2f} L" if abs(volume) >= 1e-3 else f"{1e6 * volume:.4g} mL"


class History(Value):
    """What every motion has: its times, the work done so far, its stored energies, and a file."""

    t: Floats
    work: dict[str, Floats]
    _energies: dict[str, Floats]  # by the ledger's column, (T,) in J

    def save(self, path: PathLike) -> None:
        """Write the motion, its model and its pressure to one file, which `load_run` reads.

        Parameters
        ----------
        path
            The file, which is a NumPy .npz archive. An earlier run of that name is replaced. Any
            other file is refused.
        """
        work = {f"work.{name}": values for name, values in self.work.items()}
        RUN.save(path, {"t": self.t, **work, **self._entries()})

    def _entries(self) -> dict[str, Any]:
        raise NotImplementedError

    def _nearest(self, t: float) -> int:
        t = check.number("t", t)
        if not self.t[0] - 1e-9 <= t <= self.t[-1] + 1e-9:
            raise InputError(f"t = {t:g} s is outside the run, {self.t[0]:g} to {self.t[-1]:g} s")
        return int(np.abs(self.t - t).argmin())


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Run(_Result, History):
    """A bladder's motion, as `simulate` returns it.

    It has the measures of a `Shape`, such as `height` and `volume`, with time as their first axis.
    T counts the output times, N the nodes, S the springs and F the faces.

    Parameters
    ----------
    model
        The bladder.
    schedule
        The commanded gauge pressure, or with chambers a dict of them. A function is kept as its
        values at `t`, and so is the pressure that a `Volume` or a `Valve` brings about.
    t
        The output times, (T,) in s.
    x
        The nodes' positions, (T, N, 3) in m.
    v
        Their velocities, (T, N, 3) in m/s.
    work
        The work done on the nodes so far, (T,) in J, by name: "total", and where they are known
        "damping", "air" and "fixture".
    """

    model: Bladder
    schedule: Any
    t: Floats
    x: Points
    v: Points
    work: dict[str, Floats]

    def __init__(
        self,
        model: Bladder,
        schedule: Schedule | dict[str, Schedule],
        t: Floats,
        x: Points,
        v: Points,
        work: dict[str, Floats],
    ) -> None:
        vars(self).update(model=model, schedule=schedule, t=t, x=x, v=v, work=work)
        self.__post_init__()

    @cached_property
    def commanded(self) -> Any:
        """Commanded gauge pressure in Pa, (T,), or a dict of them by chamber."""
        return self._commanded_at(self.t)

    @cached_property
    def volume(self) -> Any:
        """Enclosed volume in m³, (T,), or a dict of them by chamber."""
        return super().volume

    @cached_property
    def pressure(self) -> Any:
        """The gauge pressure that acts in Pa, (T,), or a dict of them by chamber."""
        states, gases = list(map(self._state, range(len(self.t)))), self.model._gas.items()
        return as_given(
            {n: np.array([g.acting(s.x, s.pressure) for s in states]) for n, g in gases}
        )

    @cached_property
    def forces(self) -> dict[str, Points]:
        """What the wall and its air exert on each fixture, (T, 3) in N, by its name."""
        each = [self.model._forces(self._state(i)) for i in range(len(self.t))]
        return {name: np.array([one[name] for one in each]) for name in self.model.fixtures}

    def at(self, t: float) -> Shape:
        """The `Shape` at one of the output times. It does not interpolate between them.

        Parameters
        ----------
        t
            A time within the run, in s. The nearest output time is taken.
        """
        state = self._state(self._nearest(t))
        return Shape(self.model._at(state.t), state.x, state.pressure, self.model._forces(state))

    def _commanded_at(self, t: Any) -> Any:
        if isinstance(self.schedule, dict):
            return {name: schedule(t) for name, schedule in self.schedule.items()}
        return self.schedule(t)

    def _state(self, i: int) -> State:
        return State(self.x[i].copy(), self.v[i].copy(), self._commanded_at(self.t[i]), t=self.t[i])

    @cached_property
    def _energies(self) -> dict[str, Floats]:  # type: ignore[override]
        model = self.model
        masses = model.node_masses * ~model._held.fixed  # a grip bears its own nodes
        stored = {"kinetic": np.einsum("n,tni,tni->t", masses, self.v, self.v) / 2}
        for i, (t, x) in enumerate(zip(self.t, self.x, strict=True)):
            for term in (*model._terms, *model._at(t)._contacts().values()):
                if term.stores:
                    stored.setdefault(term.stores, np.zeros(len(self.t)))[i] += term.energy(x)
        lifted = self.x[..., 2] - model.mesh.points[:, 2]
        return stored | {"gravitational": model.gravity * lifted @ masses}

    def _entries(self) -> dict[str, Any]:
        entries = self.model._entries() | {"x": self.x, "v": self.v}
        for name, one in (self.schedule if self.model.chambers else {"": self.schedule}).items():
            entries |= flat(f"schedule.{name}".rstrip("."), one)
        return entries

    def __repr__(self) -> str:
        span = f"{len(self.t)} instants from {self.t[0]:g} to {self.t[-1]:g} s"
        return f"Run({span}, ending at {self.at(self.t[-1])})"


Start = Shape | Run | ArrayLike  # a shape, a run's last one, or (N, 3) positions in m


def starting_shape(model: Bladder, start: Start | None) -> Points:
    """The positions that a solver's `start` argument stands for."""
    mesh = model.mesh
    if start is None:
        return mesh.points
    if isinstance(start, Run):
        start = start.at(start.t[-1])
    x = check.shaped("start", start.x if isinstance(start, Shape) else start, mesh.points.shape)
    gripped = np.concatenate([np.zeros(0, int), *model._grips.values()])
    if (
        np.abs(x - mesh.points)[np.setdiff1d(np.flatnonzero(mesh.fixed), gripped)].max(initial=0)
        > 1e-6
    ):
        raise InputError("start is a shape of another mesh: its fixed nodes lie elsewhere")
    if not spring_lengths(x, mesh.springs).all():
        raise InputError("start puts both ends of a spring in one place")
    for term in model._terms:
        if fault := term.fault(x.copy()):
            raise InputError(f"start: {fault}")
    return x
