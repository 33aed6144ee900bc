"""The bicubic spline surface through a grid of markers."""

from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline, PPoly

from . import _checks as check
from ._values import Floats, Mask, Points
from .errors import InputError, SolverError

__all__ = ["END_TYPES", "Nearest", "Surface"]

END_TYPES = ("natural", "parabolic", "cantilever", "periodic")


class Surface:
    """S(u, v) = Σ αᵢ(u)·βⱼ(v)·Xᵢⱼ through markers X, (rows, columns, 3).

    u follows the rows and v the columns, each over ± half its span with evenly spaced knots. Both
    may be arrays, which broadcast together. A `closed` direction repeats its first markers as its
    last, is periodic, and wraps its parameter. `end_type` governs the open ones; at a "cantilever"
    end the second derivative is `cantilever` times that at the next knot.
    """

    def __init__(
        self,
        markers: Any,
        *,
        spans: tuple[float, float] = (1.0, 1.0),
        end_type: str = "natural",
        cantilever: float = 0.5,
        closed: tuple[bool, bool] = (False, False),
        flip_normal: bool = False,
    ) -> None:
        markers = check.shaped("markers", markers, (None, None, 3))
        if min(markers.shape[:2]) < 2:
            raise InputError(f"markers must be at least 2 × 2, not {markers.shape[:2]}")
        self.spans = check.shaped("spans", spans, (2,), "positive")
        if not isinstance(closed, tuple | list) or len(closed) != 2:
            raise InputError(f"closed must be a pair, for u and for v, not {closed!r}")
        self.closed = tuple(check.option("closed", c, (False, True)) for c in closed)
        self.flip_normal = check.option("flip_normal", flip_normal, (False, True))
        spelled = end_type.lower() if isinstance(end_type, str) else end_type
        self.end_type = check.option("end_type", spelled, END_TYPES)
        if not 0 <= (cantilever := check.number("cantilever", cantilever)) <= 1:
            raise InputError(f"cantilever must lie between 0 and 1, not {cantilever:g}")
        ratio = {"natural": 0.0, "parabolic": 1.0, "cantilever": cantilever}.get(self.end_type)
        self._splines = [
            _cardinal(markers.shape[axis], self.spans[axis], None if self.closed[axis] else ratio)
            for axis in (0, 1)
        ]
        self._place(markers)

    def moved(self, markers: Any) -> "Surface":
        """This surface with its markers somewhere else. Nothing is solved again."""
        other = copy(self)
        other._place(check.shaped("markers", markers, self.markers.shape))
        return other

    def __call__(self, u: Any, v: Any, du: int = 0, dv: int = 0) -> Points:
        """The point, or its `du`-th derivative by u and `dv`-th by v: (..., 3)."""
        return self._blend(self.markers, u, v, du, dv)

    def velocity(self, u: Any, v: Any, velocities: Any) -> Points:
        """Σ wᵢⱼ·Ẋᵢⱼ, (..., 3) in m/s, from the markers' velocities, (rows, columns, 3)."""
        return self._blend(check.shaped("velocities", velocities, self.markers.shape), u, v, 0, 0)

    def weights(self, u: Any, v: Any) -> Floats:
        """Each marker's share in S(u, v), (..., rows, columns). They sum to 1."""
        return self._basis(0, u, 0)[..., :, None] * self._basis(1, v, 0)[..., None, :]

    def normal(self, u: Any, v: Any) -> Points:
        """S_u × S_v, normalised, and reversed by `flip_normal`."""
        return self._normal(self(u, v, du=1), self(u, v, dv=1), u, v)

    def nearest(self, point: Any, start: Any = None, *, extended: bool = False) -> "Nearest":
        """The place nearest to one point, (3,), by a safeguarded Newton's method.

        It descends from `start`, a (u, v), or else from the best of 4 × 4 samples of each patch.
        An open parameter is held at its edge, unless the surface is `extended` along its tangents.
        """
        p = check.shaped("point", point, (3,))
        patches = np.array(self.markers.shape[:2]) - 1
        cell, half, opened = self.spans / patches, self.spans / 2, ~np.array(self.closed)
        edge = np.where(opened & (not extended), half, np.inf)
        q = self._best_sample(p) if start is None else check.shaped("start", start, (2,))
        q = q.clip(-edge, edge)
        rounding = 1e-14 * (np.abs(self.markers).max() + np.abs(p).max())
        bases, s, distance = self._probe(q, p)
        for _ in range(200 + 2 * patches.sum()):
            # Derivatives are per patch, so that neither the spans nor the grid set the scale.
            r, tangents = p - s[0, 0], s[[1, 0], [0, 1]] * cell[:, None]
            bending = s[[[2, 1], [1, 0]], [[0, 1], [1, 2]]] @ r * cell * cell[:, None]
            metric, pull = tangents @ tangents.T, tangents @ r
            noise = rounding * (metric.trace() ** 0.5 + distance)
            outward = np.sign(q) * (np.abs(q) >= edge)
            step = _descent(metric - bending, pull, outward, noise) * cell
            if not step.any():
                break
            step /= max(1, np.abs(step / (cell + opened * (np.abs(q) - half).clip(0))).max())
            for axis in np.flatnonzero(np.abs(q + step) > edge):
                room = edge[axis] - np.sign(step[axis]) * q[axis]
                step *= min(1, (room + 1e-14 * half[axis]) / abs(step[axis]))
            for _ in range(40):
                trial = self._probe(to := (q + step).clip(-edge, edge), p)
                if trial[2] <= distance + rounding:
                    break
                step /= 2
            else:
                break
            q, (bases, s, distance) = to, trial
        else:
            raise SolverError(f"no point of the surface was found to be nearest to {p}")
        held = opened & (np.abs(q) > half * (1 + 1e-9)) | (pull * outward > 1e4 * noise)
        u, v = np.where(opened, q, (q + half) % self.spans - half).tolist()
        return Nearest(u, v, s[0, 0], distance, held, s, bases, self)

    def _place(self, markers: Points) -> None:
        self.markers, self.size = markers, float(np.ptp(markers, axis=(0, 1)).max())
        for axis in np.flatnonzero(self.closed):
            lines, fault = ("rows", "columns")[axis], f"a surface closed in {'uv'[axis]} needs"
            if markers.shape[axis] < 4:
                raise InputError(f"{fault} at least 4 {lines}, the repeated one included")
            if np.abs(markers.take(0, axis) - markers.take(-1, axis)).max() > 1e-9 * self.size:
                raise InputError(f"{fault} the same markers in its first and last {lines}")

    def _basis(self, axis: int, parameter: Any, derivative: int) -> Floats:
        name, half = "uv"[axis], self.spans[axis] / 2
        values = check.array(name, parameter)
        if self.closed[axis]:
            values = np.where(np.abs(values) > half, (values + half) % (2 * half) - half, values)
        elif (np.abs(values) > half * (1 + 2e-12)).any():
            raise InputError(f"{name} must lie between {-half:g} and {half:g}")
        return self._splines[axis][0](values, check.count(f"d{name}", derivative, 0))

    def _blend(self, values: Points, u: Any, v: Any, du: int, dv: int) -> Points:
        alpha, beta = self._basis(0, u, du), self._basis(1, v, dv)
        return (np.tensordot(alpha, values, 1) * beta[..., None]).sum(axis=-2)

    def _normal(self, s_u: Points, s_v: Points, u: Any, v: Any) -> Points:
        normal = np.cross(s_u, s_v)
        size = np.linalg.norm(normal, axis=-1)
        flat = size * self.spans.prod() <= 1e-12 * self.size**2
        if flat.any():
            u, v = (np.broadcast_to(a, flat.shape)[flat][0] for a in (u, v))
            raise InputError(f"the surface has no normal at (u, v) = ({u:g}, {v:g})")
        return normal / (-size if self.flip_normal else size)[..., None]

    def _best_sample(self, p: Points) -> Floats:
        u, v = (
            span * ((np.arange(4 * count - 4) + 0.5) / (4 * count - 4) - 0.5)
            for span, count in zip(self.spans, self.markers.shape, strict=False)
        )
        offsets = _combine([self._splines[0][0](u), self._splines[1][0](v)], self.markers - p)
        i, j = divmod(int((offsets**2).sum(axis=-1).argmin()), len(v))
        return np.array([u[i], v[j]])

    def _probe(self, q: Floats, p: Points) -> tuple[list[Floats], Floats, float]:
        """The bases and derivatives at q, continued straight past an edge; the distance to p."""
        bases = []
        for axis, (value, span) in enumerate(zip(q.tolist(), self.spans.tolist(), strict=True)):
            if self.closed[axis]:
                value = (value + span / 2) % span - span / 2
            inside = min(max(value, -span / 2), span / 2)
            bases.append(basis := self._splines[axis][1](inside))
            if value != inside:
                basis[0] += (value - inside) * basis[1]
                basis[2] = 0
        s = _combine(bases, self.markers)
        return bases, s, float(np.linalg.norm(p - s[0, 0]))


@dataclass(frozen=True, eq=False, repr=False)
class Nearest:
    """The place on a surface that is nearest to a point."""

    u: float
    v: float
    point: Points  # (3,)
    distance: float
    held: Mask  # (2,): whether the point lies past an edge in u, and in v
    derivatives: Floats  # (3, 3, 3): [i, j] is the i-th by u and j-th by v
    _bases: list[Floats]
    _surface: Surface

    @property
    def normal(self) -> Points:
        return self._surface._normal(self.derivatives[1, 0], self.derivatives[0, 1], self.u, self.v)

    @property
    def weights(self) -> Floats:
        """Each marker's share in the point, (rows, columns)."""
        return np.outer(self._bases[0][0], self._bases[1][0])

    def interpolate(self, vectors: Floats) -> Floats:
        """Vectors at the markers, (rows, columns, 3), carried here, arranged as `derivatives`."""
        return _combine(self._bases, vectors)

    def __repr__(self) -> str:
        return f"Nearest(u={self.u:g}, v={self.v:g}, distance={self.distance:g})"


def _combine(bases: list[Floats], vectors: Floats) -> Floats:
    return (bases[0] @ vectors.transpose(2, 0, 1) @ bases[1].T).transpose(1, 2, 0)


def _descent(hessian: Floats, pull: Floats, outward: Floats, noise: float) -> Floats:
    """Newton's step, turned downhill where the distance is not convex; zero at a minimum."""
    free = pull * outward <= 0
    curvatures, axes = np.linalg.eigh(hessian * free * free[:, None])
    along = (pull * free) @ axes
    along = np.where(np.abs(along) > noise, along, 0) / (np.abs(curvatures) + noise + 1e-300)
    if not along.any() and curvatures[0] < -1e6 * noise:
        # On a ridge nothing pulls, so step off it, and away from any edge.
        along[0] = -0.25 if axes[:, 0] @ outward > 0 else 0.25
    step = axes @ along * free
    return np.where(step * outward > 0, 0, step)


@lru_cache(maxsize=32)
def _cardinal(count: int, span: float, ratio: float | None) -> tuple[CubicSpline, PPoly]:
    """The splines through each unit vector, alone and stacked with their first two derivatives.

    The fit is linear, so moving markers need no other. An end's second derivative is `ratio` times
    its neighbour's; None is periodic. SciPy lacks these ends, so we solve for the ends' values.
    """
    knots, h = np.linspace(-span / 2, span / 2, count, retstep=True)
    y, ends = np.eye(count), np.zeros((2, count))
    if count > 2 and ratio != 0:
        system = 4 * y + np.eye(count, k=1) + np.eye(count, k=-1)
        jumps = np.pad(np.diff(y, 2, axis=0), ((1, 1), (0, 0)))
        if ratio is None:
            system[[0, -1]] = 4 * y[0] + y[1] + y[-2], y[0] - y[-1]
            jumps[0] = (y[1] - y[0]) - (y[-1] - y[-2])
        else:
            system[[0, -1]] = y[[0, -1]] - ratio * y[[1, -2]]
        ends = np.linalg.solve(system, 6 * jumps / h**2)[[0, -1]]
    spline = CubicSpline(knots, y, bc_type=((2, ends[0]), (2, ends[1])))
    stack = [np.pad(spline.derivative(n).c, ((n, 0), (0, 0), (0, 0))) for n in range(3)]
    return spline, PPoly(np.stack(stack, axis=2), knots)
