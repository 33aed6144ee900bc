"""Shapes for the mesh to imitate. Each is known by its signed distance, negative inside."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks as check
from ..._kernels import kernel
from ..._values import Floats, Value
from ..._vectors import Vector, dot, minus, put, row
from ...errors import InputError

MAX_PROFILE = 1000
DEEP = 1e6  # how far a wave's ends reach down

# Given points and the target's place, fills in the first points' distances and their gradients.
DistanceField = Callable[[Floats, Vector, Floats, Floats], None]


@dataclass(frozen=True, eq=False, init=False, kw_only=True)
class Target(Value, ABC):
    """A solid whose origin travels in a straight line: a `Sphere`, `Wave` or `Polyhedron`.

    Parameters
    ----------
    start, end
        Where its origin is at the start and at the end of the ramp, (3,), in the linkage's lengths.
    """

    start: Floats
    end: Floats

    def __init__(self, *, start: ArrayLike, end: ArrayLike) -> None:
        self._set(start=check.shaped("start", start, (3,)), end=check.shaped("end", end, (3,)))

    def distance(self, points: ArrayLike, share: float = 1.0) -> Floats:
        """Measure how far points are from the target's surface.

        Parameters
        ----------
        points
            Positions, (..., 3), in the linkage's lengths.
        share
            How far the target has travelled, from 0 at its start to 1 at its end.

        Returns
        -------
        numpy.ndarray
            One distance for each point, negative inside the target.
        """
        points = check.array("points", points)
        check.shaped("points", points, (*[None] * (points.ndim - 1), 3))
        s, place = np.empty(points.size // 3), self._place(check.number("share", share))
        self._distance_field(len(s), None)(points.reshape(-1, 3), place, s, np.empty((len(s), 3)))
        return s.reshape(points.shape[:-1])

    def _place(self, share: float) -> Vector:
        (x, y, z), (u, v, w) = self.start.tolist(), self.end.tolist()
        return x + share * (u - x), y + share * (v - y), z + share * (w - z)

    @abstractmethod
    def _distance_field(self, count: int, attracts: bool | None) -> DistanceField:
        """Unless `attracts` is None, it may give infinity for a node that the target cannot affect.

        That is one outside it and, if the run `attracts` nodes, nearer to the floor as well.
        """


@dataclass(frozen=True, eq=False, init=False)
class Sphere(Target):
    """A ball for the mesh to imitate. Its origin is its centre.

    Parameters
    ----------
    radius
        In the linkage's lengths.
    start, end
        Where its origin is at the start and at the end of the ramp, (3,), in the linkage's lengths.

    Examples
    --------
    >>> from bladderlib.companions import smartmesh as sm
    >>> ball = sm.Sphere(3, start=(7, 7, -3), end=(7, 7, 0))
    >>> ball.distance([(7, 7, 5), (7, 7, 2)]).tolist()
    [2.0, -1.0]
    """

    radius: float

    def __init__(self, radius: float, *, start: ArrayLike, end: ArrayLike) -> None:
        super().__init__(start=start, end=end)
        self._set(radius=check.number("radius", radius, "positive"))

    def _distance_field(self, count: int, attracts: bool | None) -> DistanceField:
        return lambda x, place, s, normal: _sphere(x, place, s, normal, self.radius)


@dataclass(frozen=True, eq=False, init=False)
class Wave(Target):
    """A ridge for the mesh to imitate: what lies under a profile, extruded along y.

    Parameters
    ----------
    profile
        2 to 1000 points (x, z) from its origin, in the linkage's lengths. The line may overhang,
        but not cross itself. Its ends drop straight down, unless they meet.
    width
        Its extent along y, centred on its origin. None makes it endless.
    start, end
        Where its origin is at the start and at the end of the ramp, (3,), in the linkage's lengths.

    Examples
    --------
    >>> from bladderlib.companions import smartmesh as sm
    >>> ridge = sm.Wave([(-2, 0), (0, 1), (2, 0)], width=4, start=(0, 0, -1), end=(0, 0, 0))
    >>> float(ridge.distance((0, 0, 3)))
    2.0
    """

    profile: Floats
    width: float | None = None

    def __init__(
        self, profile: ArrayLike, width: float | None = None, *, start: ArrayLike, end: ArrayLike
    ) -> None:
        super().__init__(start=start, end=end)
        self._set(
            profile=check.shaped("profile", profile, (None, 2)),
            width=None if width is None else check.number("width", width, "positive"),
        )
        if not 2 <= len(self.profile) <= MAX_PROFILE:
            raise InputError(
                f"profile must have 2 to {MAX_PROFILE} points, not {len(self.profile)}"
            )
        if np.abs(self.profile).max() >= DEEP:
            raise InputError(f"profile must lie within {DEEP:g} of its origin")
        corners = self._outline() @ [1, 1j]
        a, side = corners[:-1], np.diff(corners)
        left = ((corners - a[:, None]) * side.conj()[:, None]).imag
        left[np.abs(left) < 1e-9 * np.abs(side)[:, None]] = 0
        straddles = left[:, :-1] * left[:, 1:] < 0
        if (straddles & straddles.T).any():
            raise InputError("profile must not cross itself, or pass under its own ends")
        if not left.any():
            raise InputError("profile must enclose an area")

    def _outline(self) -> Floats:
        """The section as a closed polygon with no side of zero length, (corners + 1, 2)."""
        first, last = self.profile[0], self.profile[-1]
        feet = [] if np.allclose(first, last, 0, 1e-9) else [(last[0], -DEEP), (first[0], -DEEP)]
        corners = np.vstack([self.profile, *feet, first])
        return corners[np.append(True, np.abs(np.diff(corners, axis=0)).max(axis=1) > 1e-12)]

    def _distance_field(self, count: int, attracts: bool | None) -> DistanceField:
        outline, half = self._outline(), (self.width or math.inf) / 2
        x, z = outline.T
        if x[:-1] @ z[1:] > x[1:] @ z[:-1]:
            outline = outline[::-1].copy()
        return lambda x, place, s, normal: _wave(x, place, s, normal, outline, half)


@kernel
def _sphere(x: Floats, place: Vector, s: Floats, normal: Floats, radius: float) -> None:
    for i in range(len(s)):
        d = minus(row(x, i), place)
        size = math.sqrt(dot(d, d))
        s[i] = size - radius
        put(normal, i, 1 / max(size, 1e-300), d)


@kernel
def _wave(
    x: Floats, place: Vector, s: Floats, normal: Floats, outline: Floats, half: float
) -> None:
    """`outline` runs clockwise, with x to the right and z up."""
    sides = np.empty((len(outline) - 1, 3))
    for at in range(len(sides)):
        ex, ez = outline[at + 1, 0] - outline[at, 0], outline[at + 1, 1] - outline[at, 1]
        sides[at, 0], sides[at, 1], sides[at, 2] = ex, ez, 1 / (ex * ex + ez * ez)
    for i in range(len(s)):
        px, py, pz = minus(row(x, i), place)
        best, nx, nz, side, inside = math.inf, 0.0, 0.0, 0, False
        for at in range(len(sides)):
            ex, ez, inverse = row(sides, at)
            dx, dz = px - outline[at, 0], pz - outline[at, 1]
            if (dx < 0) != (px < outline[at + 1, 0]) and (dz * ex < dx * ez) == (ex > 0):
                inside = not inside  # this side passes overhead
            along = min(max((dx * ex + dz * ez) * inverse, 0.0), 1.0)
            dx, dz = dx - along * ex, dz - along * ez
            if dx * dx + dz * dz < best:
                best, nx, nz, side = dx * dx + dz * dz, dx, dz, at
        across, beyond = math.sqrt(best) * (-1.0 if inside else 1.0), abs(py) - half
        if best > 1e-18:
            nx, nz = nx / across, nz / across
        else:
            ex, ez, inverse = row(sides, side)
            nx, nz = -ez * math.sqrt(inverse), ex * math.sqrt(inverse)
        if across > 0 and beyond > 0:
            s[i] = math.sqrt(best + beyond * beyond)
            p, q = across / s[i], beyond / s[i]
        else:
            s[i] = max(across, beyond)
            p, q = (1.0, 0.0) if across >= beyond else (0.0, 1.0)
        normal[i, 0], normal[i, 1], normal[i, 2] = p * nx, math.copysign(q, py), p * nz
