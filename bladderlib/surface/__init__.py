"""The bicubic spline surface through a grid of markers."""

from copy import copy

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Floats, Points
from ..errors import InputError
from ._axis import Axis, axis_of
from ._nearest import Nearest, search

__all__ = ["END_TYPES", "Nearest", "Surface"]

#: The conditions that a `Surface` may have at its open ends.
END_TYPES = ("natural", "parabolic", "cantilever", "periodic")


class Surface:
    """A smooth surface through a grid of points, which are called its markers.

    It is a cubic spline in each of two parameters: u runs from the first row of markers to the
    last, and v from the first column to the last. Each point is a weighted sum of the markers,
    S(u, v) = Σ wᵢⱼ(u, v)·Xᵢⱼ. Call the surface with u and v to get that point.

    Parameters
    ----------
    markers
        The positions X, (rows, columns, 3) in m. There are at least 2 × 2.
    spans
        The ranges of u and of v. Each runs over ± half its span, with the markers evenly spaced.
    end_type
        The second derivative at an open end. It is zero if "natural", that at the next marker if
        "parabolic", and a fraction of that if "cantilever". If "periodic", the first and second
        derivatives match those at the other end.
    cantilever
        That fraction, from 0 to 1.
    closed
        Whether the surface joins up with itself in u, and in v. A closed direction needs at least
        4 markers, of which the last repeats the first. It is periodic, and its parameter wraps.
    flip_normal
        Whether to reverse the normal.

    Attributes
    ----------
    size : float
        The longest side of the box that holds the markers, in m.

    Examples
    --------
    >>> from bladderlib.surface import Surface
    >>> trough = [[(x, y, x**2) for y in (0, 1)] for x in (-1, 0, 1)]
    >>> surface = Surface(trough, end_type="parabolic")
    >>> surface(0.25, 0).round(3).tolist()
    [0.5, 0.5, 0.25]
    """

    def __init__(
        self,
        markers: ArrayLike,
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

    def moved(self, markers: ArrayLike) -> "Surface":
        """Make the same surface on markers that have moved. Its splines need not be fitted again.

        Parameters
        ----------
        markers
            The new positions, (rows, columns, 3) in m.

        Returns
        -------
        Surface
            A copy, with the same spans and ends.
        """
        other = copy(self)
        other._place(check.shaped("markers", markers, self.markers.shape))
        return other

    def __call__(self, u: ArrayLike, v: ArrayLike, du: int = 0, dv: int = 0) -> Points:
        """Give points of the surface, or their derivatives.

        Parameters
        ----------
        u, v
            The parameters: numbers, or arrays that broadcast together.
        du, dv
            How many times to differentiate by u, and by v.

        Returns
        -------
        numpy.ndarray
            S(u, v) or its derivative, (..., 3) in m.
        """
        return self._blend(self.markers, u, v, du, dv)

    def velocity(self, u: ArrayLike, v: ArrayLike, velocities: ArrayLike) -> Points:
        """Give the velocity of points of the surface, Σ wᵢⱼ·Ẋᵢⱼ, as its markers move.

        Parameters
        ----------
        u, v
            The parameters: numbers, or arrays that broadcast together.
        velocities
            The markers' velocities Ẋ, (rows, columns, 3) in m/s.

        Returns
        -------
        numpy.ndarray
            The velocities, (..., 3) in m/s.
        """
        return self._blend(check.shaped("velocities", velocities, self.markers.shape), u, v, 0, 0)

    def weights(self, u: ArrayLike, v: ArrayLike) -> Floats:
        """Give each marker's share in points of the surface, and so in a force that acts there.

        Parameters
        ----------
        u, v
            The parameters: numbers, or arrays that broadcast together.

        Returns
        -------
        numpy.ndarray
            The weights w, (..., rows, columns). A point's sum to 1, and some may be negative.
        """
        alpha, beta = self._bases(u, v, 0, 0)
        return alpha[..., :, None] * beta[..., None, :]

    def normal(self, u: ArrayLike, v: ArrayLike) -> Points:
        """Give the unit normal, which lies along ∂S/∂u × ∂S/∂v unless `flip_normal` reverses it.

        Parameters
        ----------
        u, v
            The parameters: numbers, or arrays that broadcast together.

        Returns
        -------
        numpy.ndarray
            Unit vectors, (..., 3).

        Raises
        ------
        InputError
            Where that product vanishes, as at a fold.
        """
        return self._normal(self(u, v, du=1), self(u, v, dv=1), u, v)

    def nearest(
        self, point: ArrayLike, start: ArrayLike | None = None, *, extended: bool = False
    ) -> Nearest:
        """Find the place on the surface that is nearest to a point, by Newton's method.

        Parameters
        ----------
        point
            One point, (3,) in m.
        start
            A (u, v) to search from, which gives the local minimum of the distance. By default
            the search starts from the best of 4 × 4 samples in each cell of the grid.
        extended
            Whether the surface goes on along its tangents past an open edge. If not, u and v
            are held at the edge.

        Returns
        -------
        Nearest
            The place, with its distance, normal and weights.

        Examples
        --------
        >>> from bladderlib.surface import Surface
        >>> square = Surface([[(x, y, 0) for y in (0, 1)] for x in (0, 1)])
        >>> square.nearest((0.75, 0.25, 2))
        Nearest(u=0.25, v=-0.25, distance=2)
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

    def _basis(self, axis: int, parameter: ArrayLike, derivative: int) -> Floats:
        name, half = "uv"[axis], self.spans[axis] / 2
        values = check.array(name, parameter)
        if self.closed[axis]:
            values = np.where(np.abs(values) > half, (values + half) % (2 * half) - half, values)
        elif (np.abs(values) > half * (1 + 2e-12)).any():
            raise InputError(f"{name} must lie between {-half:g} and {half:g}")
        return self._axes[axis].spline(values, check.count(f"d{name}", derivative, 0))

    def _bases(self, u: ArrayLike, v: ArrayLike, du: int, dv: int) -> tuple[Floats, Floats]:
        alpha, beta = self._basis(0, u, du), self._basis(1, v, dv)
        try:
            np.broadcast_shapes(alpha.shape[:-1], beta.shape[:-1])
        except ValueError:
            shapes = f"{np.shape(u)} and {np.shape(v)}"
            raise InputError(f"u and v must broadcast together, but have shapes {shapes}") from None
        return alpha, beta

    def _blend(self, values: Points, u: ArrayLike, v: ArrayLike, du: int, dv: int) -> Points:
        alpha, beta = self._bases(u, v, du, dv)
        return (np.tensordot(alpha, values, 1) * beta[..., None]).sum(axis=-2)

    def _normal(self, s_u: Points, s_v: Points, u: ArrayLike, v: ArrayLike) -> Points:
        # The same as np.cross, without its overhead, which an integrator would pay at every call.
        ahead, behind = [1, 2, 0], [2, 0, 1]
        normal = s_u[..., ahead] * s_v[..., behind] - s_u[..., behind] * s_v[..., ahead]
        size = np.linalg.norm(normal, axis=-1)
        flat = size * self.spans.prod() <= 1e-12 * self.size**2
        if flat.any():
            u, v = (np.broadcast_to(a, flat.shape)[flat][0] for a in (u, v))
            raise InputError(f"the surface has no normal at (u, v) = ({u:g}, {v:g})")
        return normal / (-size if self.flip_normal else size)[..., None]
