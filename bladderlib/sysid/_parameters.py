"""The unknowns of a fit, as one vector that is zero at the start."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Floats
from ..dynamics.model import Bladder
from ..dynamics.rest import lifting_pressure
from ..errors import InputError
from ..surface import Surface
from .comparison import PITCH_TOLERANCE

REACH = 1000  # the factor by which a parameter may move from its start, unless it has bounds
HIGHEST = 10**6  # Pa
KNOTS = 7  # each way, in a stiffness map
ANCHOR = 1e-6  # m for each e-fold: holds still what the data leave free, and moves nothing else


class Parameters:
    """z holds logarithms: of the model's constants, a map's knots, the pitch and the pressures.

    A pressure goes as asinh(p/lift), which is logarithmic above the lifting pressure, and passes
    through zero.
    """

    def __init__(
        self,
        model: Bladder,
        free: Sequence[str],
        pitch: float,
        unknown: Sequence[int],
        bounds: Mapping[str, Any],
        smoothing: float,
    ) -> None:
        model._check_plain("identification")
        material = model.material
        units = material._units(model.mesh) | ({} if model._own_mass else {"mass": "kg"})
        maps = [f"{name}.map" for name in material._mapped]
        known = [*units, *maps, "pitch", "pressure"]
        free = list(dict.fromkeys(check.option("each name in free", name, known) for name in free))
        if len(maps := [name for name in maps if name in free]) > 1:
            raise InputError(f"free: only one of {' and '.join(maps)} can be fitted at a time")
        self.mapped = "".join(maps).removesuffix(".map")
        self.start_model, self.start_pitch = model, pitch
        self._last: tuple[list[float], Bladder] = [], model
        self.constants = [name for name in free if name in units]
        self.knots = KNOTS**2 * len(maps)
        self.lift = max(lifting_pressure(model), 1.0)
        self.names = self.constants + [""] * self.knots + ["pitch"] * ("pitch" in free)
        self.pressure_at = {at: len(self.names) + i for i, at in enumerate(unknown)}
        self.names += [f"pressure.{at}" for at in unknown]
        self.units = units | {"pitch": "m"} | {f"pressure.{at}": "Pa" for at in unknown}
        self.physical = len(self.constants) + self.knots  # those that change the model
        self.starts = np.array([self._start(name) for name in self.names])
        self.linear = np.isin(np.arange(len(self.names)), list(self.pressure_at.values()))
        self.low, self.high = self._bounds(bounds)

        self.prior = ANCHOR * np.eye(len(self.names))
        if self.knots:
            self.blend = _blend(model, self.mapped)
            one, bend = np.eye(KNOTS), np.diff(np.eye(KNOTS), 2, axis=0)
            rows = np.vstack([np.kron(one, one), np.kron(one, bend), np.kron(bend, one)])
            padding = len(self.constants), len(self.names) - self.physical
            self.prior = np.vstack(
                [self.prior, smoothing * pitch * np.pad(rows, [(0, 0), padding])]
            )

    def values(self, z: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.where(self.linear, self.lift * np.sinh(z), self.starts * np.exp(z))

    def coordinates(self, values: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(
                self.linear, np.arcsinh(values / self.lift), np.log(values / self.starts)
            )

    def model(self, z: Floats) -> Bladder:
        values = self.values(z)[: len(self.constants)].tolist()
        known, model = self._last
        if values != known:  # a map's derivatives all share one set
            changes = dict(zip(self.constants, values, strict=True))
            model = self.start_model
            if "mass" in changes:  # keep its distribution
                changes["mass"] *= model.mass / np.sum(model.mass)
            self._last = values, (model := model.replace(changes))
        if not self.knots:
            return model
        factors = np.exp(self.blend @ z[len(self.constants) : self.physical])
        plain = model.material._elements(model.mesh, self.mapped)[1]
        return model.replace({self.mapped: plain * factors})

    def map(self, z: Floats, uv: Floats) -> Floats | None:
        """The map's factor at places (..., 2) on the top."""
        return np.exp(_shares(uv) @ z[len(self.constants) : self.physical]) if self.knots else None

    def pitch(self, z: Floats) -> float:
        return self.values(z)[self.physical] if "pitch" in self.names else self.start_pitch

    def _start(self, name: str) -> float:
        model = self.start_model
        if name not in self.constants:
            return self.start_pitch if name == "pitch" else 1.0
        if name == "mass":
            return float(np.sum(model.mass))
        value, whole = (
            model.material._value(model.mesh, n) for n in (name, name.partition(".")[0])
        )
        if not (value or whole):
            raise InputError(f"free: {name} is 0 in the model. Give it a guess to start from")
        return value or whole

    def _bounds(self, bounds: Mapping[str, Any]) -> Floats:
        limits = self.starts * np.array([[1 / REACH], [REACH]])
        limits[:, self.linear] = [[-1e5], [HIGHEST]]
        if "pitch" in self.names:
            limits[:, self.physical] = self.start_pitch * (1 + PITCH_TOLERANCE * np.array([-1, 1]))
        check.instance("bounds", bounds, Mapping)
        for name, given in bounds.items():
            check.option("a name in bounds", name, [name for name in self.names if name])
            at = self.names.index(name)
            sign: check.Sign = "any" if self.linear[at] else "positive"
            limits[:, at] = low, high = check.shaped(f"bounds[{name!r}]", given, (2,), sign)
            if low >= high:
                raise InputError(f"bounds[{name!r}] must be (low, high), not ({low:g}, {high:g})")
        return self.coordinates(limits)


def _blend(model: Bladder, name: str) -> Floats:
    """Each knot's share in each element. The map lies over the plan, so a wall takes its edge's."""
    rest = model.mesh.points[model.mesh.top]
    axes = np.array([rest[-1, 0] - rest[0, 0], rest[0, -1] - rest[0, 0]])
    uv = (model.material._elements(model.mesh, name)[0] - rest[0, 0]) @ np.linalg.pinv(axes) - 0.5
    return _shares(uv)


def _shares(uv: Floats) -> Floats:
    u, v = np.moveaxis(uv.clip(-0.5, 0.5), -1, 0)
    return Surface(np.zeros((KNOTS, KNOTS, 3))).weights(u, v).reshape(*u.shape, -1)
