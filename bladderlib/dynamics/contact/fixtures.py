"""Rigid things that press on a bladder, or hold it, as a test frame does."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks as check
from ..._values import Floats, Mask, Points, Value
from ..._vectors import ZERO
from ...errors import InputError
from ...mesh import Mesh
from .law import Contact, RigidTerm

SINKING = 3e-5  # m that the wall sinks into a fixture, under a force like its own tension
SMALL = 0.03  # m: a mesh smaller than this sinks less, in proportion
RAMP = 1e-3  # s that a grip takes to start or stop: a jerk would give a liquid infinite pressure
MAX_DIVISIONS = 30  # of a face's side, for the points at which a ball touches it


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Fixture(Value):
    velocity: Points
    until: float | None

    kinds: ClassVar[dict[str, type["Fixture"]]] = {}
    _position: ClassVar[str]  # the name of the field that says where it is

    def __init_subclass__(cls) -> None:
        Fixture.kinds[cls.__name__] = cls

    def _keep(self, **arguments: Any) -> None:
        """Check the constructor's arguments, and set them."""
        for name, value in arguments.items():
            if name in (self._position, "velocity", "normal"):
                self._set(**{name: check.shaped(name, value, (3,))})
            elif name == "friction":
                self._set(friction=check.number(name, value, "non-negative"))
            elif name == "radius" or (name == "until" and value is not None):
                self._set(**{name: check.number(name, value, "positive")})
            else:
                self._set(**{name: value})

    @property
    def _place(self) -> Points:
        return getattr(self, self._position)

    def _motion(self, t: float) -> tuple[Points, Points]:
        """Its position and its velocity at a time."""
        stop = self.until or np.inf
        return self._place + min(t, stop) * self.velocity, self.velocity * (t <= stop)

    def _placed(self, place: Points, velocity: Any = ZERO) -> Self:
        changes: Any = {self._position: place, "velocity": velocity, "until": None}
        return replace(self, **changes)

    def _check(self, mesh: Mesh) -> None:
        """Refuse a mesh that it cannot go with."""

    def _covers(self, points: Points) -> Mask:
        """Which points lie inside it, by more than a wall would sink."""
        return np.zeros(len(points), bool)

    def _term(self, mesh: Mesh, stiffness: Floats) -> RigidTerm | None:
        """Its contact with a wall, whose `stiffness` at each node is in N/m."""
        return None

    def _clear_of(self, x: Points, outward: Points) -> Points:
        """A place from which it can close in on a wall, whose nodes have `outward` areas."""
        return self._place

    def _stride(self, size: float) -> float:
        """How far it may move between two rest shapes of a mesh of this size."""
        return size / 8

    def __repr__(self) -> str:
        shown = {n: v for n, v in vars(self).items() if n not in ("velocity", "until")}
        shown |= {"velocity": self.velocity, "until": self.until} if self.velocity.any() else {}
        texts = (f"{name}={np.asarray(value).tolist()!r}" for name, value in shown.items())
        return f"{type(self).__name__}({', '.join(texts)})"


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Plate(Fixture):
    """A rigid plane without edges, which the wall cannot pass.

    Parameters
    ----------
    point
        Any (x, y, z) on it, in m.
    normal
        The direction (x, y, z) from the plate towards the bladder, of any length.
    friction
        Coulomb's coefficient of friction between it and the wall.
    velocity, until
        In `simulate` it moves at this (x, y, z) velocity in m/s, until this time in s or else to
        the end.

    Examples
    --------
    >>> import bladderlib as bl
    >>> platen = bl.Plate(point=(0, 0, 0.13), normal=(0, 0, -1))
    >>> model = bl.Bladder(bl.box_mesh(5, 3), bl.Springs(1000), mass=0.2, fixtures={"top": platen})
    >>> round(float(bl.equilibrium(model, 500).forces["top"][2]))  # N, upward
    24
    """

    point: Points
    normal: Points
    friction: float
    _position = "point"

    def __init__(
        self,
        point: ArrayLike,
        normal: ArrayLike,
        friction: float = 0.0,
        *,
        velocity: ArrayLike = ZERO,
        until: float | None = None,
    ) -> None:
        self._keep(velocity=velocity, until=until, point=point, normal=normal, friction=friction)
        if not self.normal.any():
            raise InputError("normal must not be (0, 0, 0)")

    @property
    def _direction(self) -> Points:
        return self.normal / np.linalg.norm(self.normal)

    def _covers(self, points: Points) -> Mask:
        return (self.point - points) @ self._direction > SINKING

    def _check(self, mesh: Mesh) -> None:
        behind = self._covers(mesh.points)
        if behind.all() or behind[mesh.fixed].any():
            raise InputError(
                f"{'the whole mesh' if behind.all() else 'a fixed node'} lies behind the plate. "
                "Its point is in metres, and its normal must face the bladder"
            )

    def _term(self, mesh: Mesh, stiffness: Floats) -> RigidTerm:
        nodes, spacing = np.arange(len(mesh.points)), np.sqrt(mesh._area / len(mesh.points))
        samples = nodes[:, None], np.ones((1, 1)), _penalty(mesh, stiffness * spacing)
        return RigidTerm(Contact(self.friction), samples, self._motion, self._direction)

    def _clear_of(self, x: Points, outward: Points) -> Points:
        return self.point - self._direction * ((self.point - x) @ self._direction).max(initial=0)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Ball(Fixture):
    """A rigid ball that is held in place, such as a probe's tip. It presses from outside.

    Parameters
    ----------
    centre
        (x, y, z) in m. If the wall is in the way, the ball is pushed in along the wall's normal.
    radius
        In m. It needs a mesh whose faces are smaller than this where it touches.
    friction
        Coulomb's coefficient of friction between it and the wall.
    velocity, until
        In `simulate` it moves at this (x, y, z) velocity in m/s, until this time in s or else to
        the end.
    """

    centre: Points
    radius: float
    friction: float
    _position = "centre"

    def __init__(
        self,
        centre: ArrayLike,
        radius: float,
        friction: float = 0.0,
        *,
        velocity: ArrayLike = ZERO,
        until: float | None = None,
    ) -> None:
        self._keep(velocity=velocity, until=until, centre=centre, radius=radius, friction=friction)

    def _divisions(self, mesh: Mesh) -> int:
        """Enough that the ball bulges between the points by no more than it sinks."""
        spacing = min(np.sqrt(4 * self.radius * SINKING), self.radius / 4)
        return int(np.ceil(1.5 * np.sqrt(mesh._area / len(mesh.points)) / spacing))

    def _check(self, mesh: Mesh) -> None:
        if self._divisions(mesh) > MAX_DIVISIONS:
            raise InputError(f"a radius of {self.radius:g} m is too small for the mesh: refine it")
        inside = self._covers(mesh.points)
        if inside.all() or inside[mesh.fixed].any():
            raise InputError(
                f"{'the whole mesh' if inside.all() else 'a fixed node'} lies inside the ball. "
                "Are its centre and radius in m?"
            )

    def _covers(self, points: Points) -> Mask:
        return np.linalg.norm(points - self.centre, axis=1) < self.radius - SINKING

    def _term(self, mesh: Mesh, stiffness: Floats) -> RigidTerm:
        count = self._divisions(mesh)
        u, v = np.indices((count + 1, count + 1)).reshape(2, -1) / count
        if mesh.faces.shape[1] == 3:
            weights = np.column_stack([u, v, 1 - u - v])[u + v < 1 + 1e-9]
        else:
            weights = np.column_stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v])
        spacing = np.sqrt(mesh._area / len(mesh.faces)) / len(weights) ** 0.5
        samples = mesh.faces, weights, _penalty(mesh, stiffness[mesh.faces].max(axis=1) * spacing)
        return RigidTerm(Contact(self.friction), samples, self._motion, radius=self.radius)

    def _clear_of(self, x: Points, outward: Points) -> Points:
        sizes, arms = np.linalg.norm(outward, axis=1), self.centre - x
        distances = np.where(sizes > 1e-9 * sizes.max(), np.linalg.norm(arms, axis=1), np.inf)
        nearest = np.flatnonzero(distances < distances.min() + 1e-9)  # a flat pouch has two
        heights = np.vecdot(arms[nearest], normals := outward[nearest] / sizes[nearest, None])
        if heights.max() > 0 and distances.min() > self.radius:
            return self.centre
        normal = normals[heights.argmax()]
        return self.centre + normal * max(self.radius - heights.max(), 0)

    def _stride(self, size: float) -> float:
        return min(self.radius / 3, size / 8)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Grip(Fixture):
    """Holds all the nodes of a region, as a rigid cap or a clamp does.

    Parameters
    ----------
    region
        The name of one of `mesh.regions`.
    shift
        (x, y, z) in m, by which the region is moved. With none, its force is the blocked force.
    velocity, until
        In `simulate` it moves at this (x, y, z) velocity in m/s, until this time in s or else to
        the end.
    """

    region: str
    shift: Points
    _position = "shift"

    def __init__(
        self,
        region: str,
        shift: ArrayLike = ZERO,
        *,
        velocity: ArrayLike = ZERO,
        until: float | None = None,
    ) -> None:
        self._keep(velocity=velocity, until=until, region=region, shift=shift)

    def _motion(self, t: float) -> tuple[Points, Points]:
        since = np.maximum([t, t - (self.until or np.inf)], 0)
        speeds = np.minimum(since / RAMP, 1)
        travels = speeds * (since - speeds * RAMP / 2)
        return self.shift + self.velocity * (travels @ [1, -1]), self.velocity * (speeds @ [1, -1])

    def _check(self, mesh: Mesh) -> None:
        if not mesh.regions:
            raise InputError(f"the mesh has no region {self.region!r}: name it with mesh.mark")
        check.option("region", self.region, mesh.regions)
        if np.abs(self.shift).max() > 10 * (size := np.ptp(mesh.points, axis=0).max()):
            raise InputError(f"shift is far beyond a mesh {size:g} m across. Is it in metres?")


def _penalty(mesh: Mesh, force: Floats) -> Floats:
    """In N/m^1.5, for points that sink by SINKING under a `force`."""
    return force / (SINKING * min(np.ptp(mesh.points, axis=0).max() / SMALL, 1)) ** 1.5
