"""What the solvers return."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .. import _checks as check
from .._archive import Archive, flat
from .._files import PathLike, writable
from .._values import Floats, Points, Value
from ..errors import InputError
from ..mesh import spring_lengths
from .model import Bladder
from .schedule import Schedule

MAX_OUTPUT_BYTES = 2 * 10**9
RUN = Archive("run", version=2, max_bytes=2 * MAX_OUTPUT_BYTES)


class _Result(Value):
    model: Bladder
    x: Points

    @property
    def top(self) -> Points:
        """Positions of the top face's nodes, (..., n, n, 3)."""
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
        """L/L₀ − 1 of each spring, (..., S)."""
        return spring_lengths(self.x, self.model.mesh.springs) / self.model.mesh.lengths - 1


@dataclass(frozen=True, eq=False, repr=False)
class Shape(_Result):
    """Node positions `x`, (N, 3) in m, under a `commanded` gauge pressure in Pa."""

    model: Bladder
    x: Points
    commanded: float

    def __post_init__(self) -> None:
        check.instance("model", self.model, Bladder)
        self._set(
            x=check.shaped("x", self.x, self.model.mesh.points.shape),
            commanded=check.number("commanded", self.commanded),
        )

    @property
    def volume(self) -> float:
        """Enclosed volume in m³."""
        return self.model.mesh._volume_at(self.x)

    @property
    def pressure(self) -> float:
        """The gauge pressure that acts, in Pa."""
        return self.model._gas.acting(self.x.copy(), self.commanded)

    def __repr__(self) -> str:
        pressure = f"{self.pressure:.4g} Pa acting of {self.commanded:g} commanded"
        height = f", centre {1e3 * self.height:.1f} mm high" if self.top.size else ""
        return f"Shape({len(self.x)} nodes, {pressure}, {1e3 * self.volume:.2f} L{height})"


class History(Value):
    """What every motion has: its times, the work done so far, its stored energies, and a file."""

    t: Floats
    work: dict[str, Floats]
    _energies: dict[str, Floats]  # by the ledger's column, (T,) in J

    def save(self, path: PathLike) -> None:
        """Write the motion, its model and its pressure to one file, which `load_run` reads.

        An earlier run of that name is replaced. Any other file is refused.
        """
        file = writable(path, overwrite=True)
        if file.exists() and file.stat().st_size and not RUN.is_in(file):
            raise InputError(f"{file}: already exists and is not a saved run; choose another name")
        work = {f"work.{name}": values for name, values in self.work.items()}
        RUN.write(file, {"t": self.t, **work, **self._entries()})

    def _entries(self) -> dict[str, Any]:
        raise NotImplementedError

    def _nearest(self, t: float) -> int:
        t = check.number("t", t)
        if not self.t[0] - 1e-9 <= t <= self.t[-1] + 1e-9:
            raise InputError(f"t = {t:g} s is outside the run, {self.t[0]:g} to {self.t[-1]:g} s")
        return int(np.abs(self.t - t).argmin())


@dataclass(frozen=True, eq=False, repr=False)
class Run(_Result, History):
    """A motion: times `t` (T,) in s, positions `x` (T, N, 3) in m and velocities `v` in m/s.

    `work` maps "total", and where they are known "damping" and "air", to the work in J done on
    the nodes so far, (T,). `schedule` is the commanded pressure; a function is kept as its values
    at `t`.
    """

    model: Bladder
    schedule: Schedule
    t: Floats
    x: Points
    v: Points
    work: dict[str, Floats]

    @cached_property
    def commanded(self) -> Floats:
        """Commanded gauge pressure in Pa, (T,)."""
        return self.schedule(self.t)

    @cached_property
    def volume(self) -> Floats:
        """Enclosed volume in m³, (T,)."""
        return np.array([self.model.mesh._volume_at(x) for x in self.x])

    @cached_property
    def pressure(self) -> Floats:
        """The gauge pressure that acts, in Pa, (T,)."""
        states = zip(self.x, self.commanded, strict=True)
        return np.array([self.model._gas.acting(x.copy(), p) for x, p in states])

    def at(self, t: float) -> Shape:
        """The shape at the output time nearest to t."""
        i = self._nearest(t)
        return Shape(self.model, self.x[i], self.commanded[i])

    @cached_property
    def _energies(self) -> dict[str, Floats]:  # type: ignore[override]
        model, masses = self.model, self.model.node_masses
        stored = {"kinetic": np.einsum("n,tni,tni->t", masses, self.v, self.v) / 2}
        for term in model._terms:
            if name := term.stores:
                stored[name] = stored.get(name, 0.0) + np.array([term.energy(x) for x in self.x])
        lifted = self.x[..., 2] - model.mesh.points[:, 2]
        return stored | {"gravitational": model.gravity * lifted @ masses}

    def _entries(self) -> dict[str, Any]:
        return self.model._entries() | flat("schedule", self.schedule) | {"x": self.x, "v": self.v}

    def __repr__(self) -> str:
        span = f"{len(self.t)} instants from {self.t[0]:g} to {self.t[-1]:g} s"
        return f"Run({span}, ending at {self.at(self.t[-1])})"


def starting_shape(model: Bladder, start: Any) -> Points:
    """The positions that a solver's `start` argument stands for."""
    mesh = model.mesh
    if start is None:
        return mesh.points
    if isinstance(start, Run):
        start = start.at(start.t[-1])
    x = check.shaped("start", start.x if isinstance(start, Shape) else start, mesh.points.shape)
    if np.abs(x - mesh.points)[mesh.fixed].max(initial=0) > 1e-6:
        raise InputError("start is a shape of another mesh: its fixed nodes lie elsewhere")
    if not spring_lengths(x, mesh.springs).all():
        raise InputError("start puts both ends of a spring in one place")
    for term in model._terms:
        if fault := term.fault(x.copy()):
            raise InputError(f"start: {fault}")
    return x
