"""The bicubic spline surface through a grid of markers."""

from copy import copy
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Floats, Points
from ..errors import InputError
from ._axis import Axis, axis_of
from ._nearest import Nearest, search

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
        self._axes: list[Axis] = [
            axis_of(count, span, None if closed else ratio, closed)
            for count, span, closed in zip(
                markers.shape[:2], self.spans.tolist(), self.closed, strict=True
            )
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
        alpha, beta = self._bases(u, v, 0, 0)
        return alpha[..., :, None] * beta[..., None, :]

    def normal(self, u: Any, v: Any) -> Points:
        """S_u × S_v, normalised, and reversed by `flip_normal`."""
        return self._normal(self(u, v, du=1), self(u, v, dv=1), u, v)

    def nearest(self, point: Any, start: Any = None, *, extended: bool = False) -> Nearest:
        """The place nearest to one point, (3,), by a safeguarded Newton's method.

        It descends from `start`, a (u, v), or else from the best of 4 × 4 samples of each patch.
        An open parameter is held at its edge, unless the surface is `extended` along its tangents.
        """
        p = check.shaped("point", point, (3,))
        if start is not None:
            start = check.shaped("start", start, (2,)).tolist()
        return search(self, p, start, check.option("extended", extended, (False, True)))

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
        return self._axes[axis].spline(values, check.count(f"d{name}", derivative, 0))

    def _bases(self, u: Any, v: Any, du: int, dv: int) -> tuple[Floats, Floats]:
        alpha, beta = self._basis(0, u, du), self._basis(1, v, dv)
        try:
            np.broadcast_shapes(alpha.shape[:-1], beta.shape[:-1])
        except ValueError:
            shapes = f"{np.shape(u)} and {np.shape(v)}"
            raise InputError(f"u and v must broadcast together, but have shapes {shapes}") from None
        return alpha, beta

    def _blend(self, values: Points, u: Any, v: Any, du: int, dv: int) -> Points:
        alpha, beta = self._bases(u, v, du, dv)
        return (np.tensordot(alpha, values, 1) * beta[..., None]).sum(axis=-2)

    def _normal(self, s_u: Points, s_v: Points, u: Any, v: Any) -> Points:
        # The same as np.cross, without its overhead, which an integrator would pay at every call.
        ahead, behind = [1, 2, 0], [2, 0, 1]
        normal = s_u[..., ahead] * s_v[..., behind] - s_u[..., behind] * s_v[..., ahead]
        size = np.linalg.norm(normal, axis=-1)
        flat = size * self.spans.prod() <= 1e-12 * self.size**2
        if flat.any():
            u, v = (np.broadcast_to(a, flat.shape)[flat][0] for a in (u, v))
            raise InputError(f"the surface has no normal at (u, v) = ({u:g}, {v:g})")
        return normal / (-size if self.flip_normal else size)[..., None]
