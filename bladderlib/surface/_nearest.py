"""The place on a surface that is nearest to a point.

An integrator asks for it at every call, so the two unknowns are plain floats, not arrays. They
count patches, so that neither the spans nor the grid set the scale of a step.
"""

from dataclasses import dataclass
from math import atan2, cos, hypot, inf, sin
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Floats, Mask, Points
from ..errors import SolverError
from ._axis import Axis

Pair = list[float]


@dataclass(frozen=True, eq=False, repr=False)
class Nearest:
    """The place on a surface that is nearest to a point, as `Surface.nearest` found it.

    Parameters
    ----------
    u, v
        The surface's parameters there.
    point
        Its position, (3,) in m.
    distance
        How far it is from the given point, in m.
    held
        Whether the given point lies past an edge in u, and in v: (2,).
    derivatives
        The surface's derivatives there, (3, 3, 3) in m. Entry ``[i, j]`` is the vector
        differentiated i times by u and j times by v.
    """

    u: float
    v: float
    point: Points
    distance: float
    held: Mask
    derivatives: Floats
    _bases: list[Floats]
    _surface: Any

    @property
    def normal(self) -> Points:
        """The surface's unit normal here, (3,)."""
        return self._surface._normal(self.derivatives[1, 0], self.derivatives[0, 1], self.u, self.v)

    @property
    def weights(self) -> Floats:
        """Each marker's share in the point, (rows, columns)."""
        return self._bases[0][0, :, None] * self._bases[1][0]

    def interpolate(self, vectors: ArrayLike) -> Floats:
        """Interpolate vectors that are known at the markers, such as their velocities, here.

        Parameters
        ----------
        vectors
            One for each marker, (rows, columns, 3), in any unit.

        Returns
        -------
        numpy.ndarray
            The vector and its derivatives, (3, 3, 3), arranged as in `derivatives`. Entry
            ``[0, 0]`` is the vector itself.
        """
        return _combine(self._bases, check.shaped("vectors", vectors, self._surface.markers.shape))

    def __repr__(self) -> str:
        return f"Nearest(u={self.u:g}, v={self.v:g}, distance={self.distance:g})"


def search(surface: Any, p: Points, start: Pair | None, extended: bool) -> Nearest:
    """Newton's method on (p − S)·S_u = (p − S)·S_v = 0, with every step made to go downhill."""
    axes: list[Axis] = surface._axes
    offsets, (hu, hv) = surface.markers - p, (axis.cell for axis in axes)
    bounds = [(-inf, inf) if extended or a.closed else (0, a.patches) for a in axes]
    rounding = 1e-14 * float(np.abs(offsets).max())

    def evaluate(q: Pair) -> tuple[Pair, list[Floats], Floats, float]:
        q = [min(max(q[i], bounds[i][0]), bounds[i][1]) for i in (0, 1)]
        bases = [axes[0].basis(q[0]), axes[1].basis(q[1])]
        s = _combine(bases, offsets)
        return q, bases, s, hypot(*s[0, 0].tolist())

    if start is None:
        samples = _combine([axis.sampled for axis in axes], offsets)
        best = np.unravel_index((samples**2).sum(axis=-1).argmin(), samples.shape[:2])
        q, bases, s, distance = evaluate([float(axes[i].samples[best[i]]) for i in (0, 1)])
    else:
        q, bases, s, distance = evaluate([(start[i] + axes[i].half) / axes[i].cell for i in (0, 1)])
    for _ in range(200 + 2 * (axes[0].patches + axes[1].patches)):
        flat = s.reshape(9, 3)
        r, s_v, _, s_u = (flat[:4] @ flat.T).tolist()  # each one's products with all nine
        downhill = [-r[3] * hu, -r[1] * hv]
        hessian = (s_u[3] + r[6]) * hu * hu, (s_u[1] + r[4]) * hu * hv, (s_v[1] + r[2]) * hv * hv
        noise = rounding * (s_u[3] ** 0.5 * hu + s_v[1] ** 0.5 * hv + distance)
        outward = [(q[i] >= bounds[i][1]) - (q[i] <= bounds[i][0]) for i in (0, 1)]
        step = _descent(hessian, downhill, outward, noise)
        if not any(step):
            break
        fraction = min(_step_fraction(axes[i], q[i], step[i], bounds[i]) for i in (0, 1))
        for _ in range(40):
            trial = evaluate([q[0] + fraction * step[0], q[1] + fraction * step[1]])
            if trial[3] <= distance + rounding:
                break
            fraction /= 2
        if trial[0] == q or trial[3] > distance + rounding:
            break
        q, bases, s, distance = trial
    else:
        raise SolverError(f"no point of the surface was found to be nearest to {p}")
    held, uv = [], []
    for i, axis in enumerate(axes):
        at = q[i] % axis.patches if axis.closed else q[i]
        held.append(downhill[i] * outward[i] > 1e4 * noise or not -1e-9 < at < axis.patches + 1e-9)
        uv.append((2 * at / axis.patches - 1) * axis.half)
    s[0, 0] += p
    return Nearest(uv[0], uv[1], s[0, 0], distance, np.array(held), s, bases, surface)


def _combine(bases: list[Floats], vectors: Floats) -> Floats:
    return (bases[0] @ vectors.transpose(2, 0, 1) @ bases[1].T).transpose(1, 2, 0)


def _descent(hessian: tuple[float, ...], downhill: Pair, outward: list[int], noise: float) -> Pair:
    """Newton's step, turned downhill where the distance is not convex; zero at a minimum."""
    free = [downhill[i] * outward[i] <= noise for i in (0, 1)]
    uu, uv, vv = hessian[0] * free[0], hessian[1] * all(free), hessian[2] * free[1]
    angle, step = atan2(2 * uv, uu - vv) / 2, [0.0, 0.0]
    for x, y in (cos(angle), sin(angle)), (-sin(angle), cos(angle)):
        curvature = uu * x * x + 2 * uv * x * y + vv * y * y
        along = x * downhill[0] * free[0] + y * downhill[1] * free[1]
        if abs(along) > noise:
            along /= abs(curvature) + noise + 1e-300
        elif curvature < -1e6 * noise:
            # On a ridge the gradient is zero, so step off it, and away from any edge.
            along = -0.25 if x * outward[0] + y * outward[1] > 0 else 0.25
        else:
            continue
        step = [step[0] + along * x, step[1] + along * y]
    return [step[i] if free[i] and step[i] * outward[i] <= 0 else 0.0 for i in (0, 1)]


def _step_fraction(axis: Axis, at: float, step: float, bounds: tuple[float, float]) -> float:
    """The fraction of a step that ends on an edge or within a patch; an extension allows more."""
    reach = 1 if axis.closed else 1 + max(-at, at - axis.patches, 0)
    room = bounds[1] - at if step > 0 else at - bounds[0]
    return min(1, min(reach, room + 1e-12) / abs(step)) if step else 1
