"""The unknowns of a fit, and what it is told, as one vector z that is zero at the start."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Floats, Mask
from ..dynamics.contact.fixtures import Grip
from ..dynamics.model import Bladder
from ..errors import InputError
from ..mesh import Mesh
from ..surface import Surface
from ._data import Quantity

REACH = 1000  # the factor by which a parameter may move from its start, unless it has bounds
KNOTS = 7  # each way, in a stiffness map
# Residuals in units of the noise, for each unit of z:
ANCHOR = 1e-3  # holds still what the data leave free, and moves nothing else
POSE_ANCHOR = 2.0  # keeps a round body from spinning in search of a better fit to its facets
SMOOTHING = 10.0
SIZES = {"size": [1, 1, 1], "width": [1, 1, 0], "height": [0, 0, 1]}  # the axes that each scales
SIGNED = {"c01": 0.03, "c20": 3e-3, "c30": 1e-4}  # each one's scale, over the shear modulus


class Parameters:
    """z is the logarithm of a value over its start, or with a scale s, goes as asinh(value/s).

    It holds those that are `free`, a map's knots, and then those that are only `told`.
    """

    def __init__(
        self,
        model: Bladder,
        free: Sequence[str],
        others: Mapping[str, Quantity] = {},
        told: Iterable[str] = (),
        bounds: Mapping[str, Any] = {},
        smoothing: float = 1.0,
    ) -> None:
        material, sides = model.material, np.ptp(model.mesh.points, axis=0)
        units = material._units(model.mesh) | ({} if model._own_mass else {"mass": "kg"})
        maps = [f"{name}.map" for name in material._mapped if model.mesh.top.size]
        sizes = {name: float((sides * axes).max()) for name, axes in SIZES.items()}
        known = {n: Quantity(x, "m", limits=(x / 2, 2 * x)) for n, x in sizes.items() if x}
        known |= others
        self.options = [*units, *(name for name, one in known.items() if one.shown)]
        free = self.named("each name in free", free, maps)
        if len(maps := [name for name in maps if name in free]) > 1:
            raise InputError(f"free: only one of {' and '.join(maps)} can be fitted at a time")
        self.mapped = "".join(maps).removesuffix(".map")
        knots = {f"knot {at}": Quantity(1.0, "", shown=False) for at in range(KNOTS**2 * len(maps))}
        free = [name for name in free if name not in maps]
        free += [*knots, *(n for n, one in known.items() if one.fitted and n not in free)]
        told = self.named("each name in tolerances", told)
        self.names = list(dict.fromkeys([*free, *told]))
        self.free: Mask = np.isin(self.names, free)
        self.knots: Mask = np.isin(self.names, list(knots))
        self.constants = [name for name in self.names if name in units]
        self.physical: Mask = self.knots | np.isin(self.names, [*units, *SIZES])
        self.start_model = model
        self._last: tuple[list[float] | None, Bladder] = None, model

        known |= knots | {name: _constant(model, name, units[name]) for name in self.constants}
        self.given = {name: one.start for name, one in known.items()}
        self.quantities = [known[name] for name in self.names]
        self.starts = np.array([one.start for one in self.quantities])
        self.scales = np.array([one.scale or np.nan for one in self.quantities])
        self.shown: Mask = np.array([one.shown for one in self.quantities], bool)
        self.low, self.high = self._bounds(bounds)
        self.prior = np.diag(np.where(self.shown | self.knots, ANCHOR, POSE_ANCHOR))
        if knots:
            self.blend = _shares(model.mesh, material._elements(model.mesh, self.mapped)[0])
            one, bend = np.eye(KNOTS), np.diff(np.eye(KNOTS), 2, axis=0)
            rows = np.vstack([np.kron(one, one), np.kron(one, bend), np.kron(bend, one)])
            rows = SMOOTHING * smoothing * rows @ np.eye(len(self.names))[self.knots]
            self.prior = np.vstack([self.prior, rows])

    def named(self, argument: str, names: Iterable[str], more: Sequence[str] = ()) -> list[str]:
        """A name such as "mu" or "offset" stands for "mu1", "mu2" or "offset.x" and so on."""
        options, found = [*self.options, *more], []
        for name in names:
            parts = [
                one
                for one in options
                if name in (symbol := one.partition(".")[0], symbol.rstrip("0123456789"))
            ]
            whole = name in options or not parts or name == "c"
            found += [check.option(argument, name, options)] if whole else parts
        return list(dict.fromkeys(found))

    def numbers(self, z: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            signed = self.scales * np.sinh(z + np.arcsinh(self.starts / self.scales))
            return np.where(np.isnan(self.scales), self.starts * np.exp(z), signed)

    def values(self, z: Floats) -> dict[str, float]:
        return self.given | dict(zip(self.names, self.numbers(z).tolist(), strict=True))

    def coordinates(self, numbers: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            signed = np.arcsinh(numbers / self.scales) - np.arcsinh(self.starts / self.scales)
            return np.where(np.isnan(self.scales), np.log(numbers / self.starts), signed)

    def model(self, z: Floats) -> Bladder:
        if (key := z[self.physical].tolist()) == self._last[0]:
            return self._last[1]
        model, values, changes = self.start_model, self.values(z), dict[str, Any]()
        for name in self.constants:
            at = self.names.index(name)
            if self.free[at] and name != "mass":
                changes[name] = values[name]
            elif z[at]:  # it keeps its distribution
                old = model.mass if name == "mass" else getattr(model.material, name, None)
                changes[name] = values[name] if old is None else _times(old, np.exp(z[at]))
        model = model.replace(changes) if changes else model
        if self.knots.any():
            plain = model.material._elements(model.mesh, self.mapped)[1]
            model = model.replace({self.mapped: plain * np.exp(self.blend @ z[self.knots])})
        sized = [z[at] * np.array(SIZES[n]) for at, n in enumerate(self.names) if n in SIZES]
        if np.any(sized):
            model = _scaled(model, np.exp(np.sum(sized, axis=0)))
        self._last = key, model
        return model

    def map(self, z: Floats, points: Floats) -> Floats | None:
        """The map's factor over (..., 3) points."""
        if not self.knots.any():
            return None
        return np.exp(_shares(self.start_model.mesh, points) @ z[self.knots])

    def _bounds(self, bounds: Mapping[str, Any]) -> Floats:
        limits = np.zeros((2, len(self.names)))
        for at, one in enumerate(self.quantities):
            wide = REACH * max(one.scale, abs(one.start))
            usual = (-wide, wide) if one.scale else (one.start / REACH, one.start * REACH)
            limits[:, at] = one.limits or usual
        check.instance("bounds", bounds, Mapping)
        fitted = np.array(self.names)[self.shown & self.free].tolist()
        each = {
            n: ends for name, ends in bounds.items() for n in self.named("a name in bounds", [name])
        }
        for name, given in each.items():
            check.option("a name in bounds", name, fitted)
            one = self.quantities[at := self.names.index(name)]
            sign: check.Sign = "any" if one.scale or one.start < 0 else "positive"
            limits[:, at] = low, high = check.shaped(f"bounds[{name!r}]", given, (2,), sign)
            if low >= high:
                raise InputError(f"bounds[{name!r}] must be (low, high), not ({low:g}, {high:g})")
            if not one.scale and one.start < 0 <= high:
                raise InputError(f"bounds[{name!r}] must be negative, as it is in the model")
        return np.sort(self.coordinates(limits), axis=0)


def on_mesh(model: Bladder, mesh: Mesh, material: Any, fixtures: Mapping[str, Any]) -> Bladder:
    """A model with the same air, weight and chambers."""
    mass = None if model._own_mass else model.mass
    same: Any = {"air": model.air, "gravity": model.gravity, "chambers": model.chambers}
    return Bladder(mesh, material, mass=mass, fixtures=fixtures, **same)


def _scaled(model: Bladder, factors: Floats) -> Bladder:
    fixtures = {
        name: one if isinstance(one, Grip) else one._placed(one._place * factors)
        for name, one in model.fixtures.items()
    }
    mesh = replace(model.mesh, points=model.mesh.points * factors)
    return on_mesh(model, mesh, model.material, fixtures)


def _times(value: Any, factor: float) -> Any:
    return {n: x * factor for n, x in value.items()} if isinstance(value, dict) else value * factor


def _constant(model: Bladder, name: str, unit: str) -> Quantity:
    if name == "mass":
        return Quantity(float(np.sum(model.mass)), unit)
    material: Any = model.material
    symbol, value = name.partition(".")[0], material._value(model.mesh, name)
    if symbol in SIGNED:
        return Quantity(value, unit, SIGNED[symbol] * float(material.per_quad(model.mesh)[0].min()))
    if not (value := value or material._value(model.mesh, symbol)):
        raise InputError(f"{name} is 0 in the model. Give it a guess to start from")
    return Quantity(value, unit, limits=(1e-3, 0.4999) if symbol == "poisson" else None)


def _shares(mesh: Mesh, points: Floats) -> Floats:
    """Each knot's share in each point. The map lies over the plan, so a wall takes its edge's."""
    rest = mesh.points[mesh.top]
    axes = np.array([rest[-1, 0] - rest[0, 0], rest[0, -1] - rest[0, 0]])
    u, v = np.moveaxis(((points - rest[0, 0]) @ np.linalg.pinv(axes) - 0.5).clip(-0.5, 0.5), -1, 0)
    return Surface(np.zeros((KNOTS, KNOTS, 3))).weights(u, v).reshape(*u.shape, -1)
