"""The bicubic spline surface through a grid of markers."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from . import _checks as check
from ._values import Floats, Points
from .errors import InputError

__all__ = ["Surface"]


class Surface:
    """S(u, v) = Σ αᵢ(u)·βⱼ(v)·Xᵢⱼ through markers X, (rows, columns, 3), with natural ends.

    u follows the rows and v the columns, each from −½ to ½ with evenly spaced knots. Both may be
    arrays, which broadcast together.
    """

    def __init__(self, markers: Any) -> None:
        self.markers = check.shaped("markers", markers, (None, None, 3))
        if min(self.markers.shape[:2]) < 2:
            raise InputError(f"markers must be at least 2 × 2, not {self.markers.shape[:2]}")

    def __call__(self, u: Any, v: Any, du: int = 0, dv: int = 0) -> Points:
        """The point, or its `du`-th derivative by u and `dv`-th by v: (..., 3)."""
        alpha, beta = self._bases(u, v, du, dv)
        return (np.tensordot(alpha, self.markers, 1) * beta[..., None]).sum(axis=-2)

    def weights(self, u: Any, v: Any) -> Floats:
        """Each marker's share in S(u, v), (..., rows, columns). They sum to 1."""
        alpha, beta = self._bases(u, v, 0, 0)
        return alpha[..., :, None] * beta[..., None, :]

    def normal(self, u: Any, v: Any) -> Points:
        """S_u × S_v, normalised."""
        normal = np.cross(self(u, v, du=1), self(u, v, dv=1))
        size = np.linalg.norm(normal, axis=-1)
        flat = size <= 1e-12 * np.ptp(self.markers, axis=(0, 1)).max() ** 2
        if flat.any():
            u, v = (np.broadcast_to(a, flat.shape)[flat][0] for a in (u, v))
            raise InputError(f"the surface has no normal at (u, v) = ({u:g}, {v:g})")
        return normal / size[..., None]

    def _bases(self, u: Any, v: Any, du: int, dv: int) -> tuple[Floats, Floats]:
        rows, columns = self.markers.shape[:2]
        return _basis("u", u, rows, du), _basis("v", v, columns, dv)


def _basis(name: str, parameter: Any, count: int, derivative: int) -> Floats:
    values = check.array(name, parameter)
    if (np.abs(values) > 0.5 + 1e-12).any():
        raise InputError(f"{name} must lie between -0.5 and 0.5")
    return _cardinal(count)(values, check.count(f"d{name}", derivative, 0))


@lru_cache(maxsize=32)
def _cardinal(count: int) -> CubicSpline:
    """The splines through each unit vector. The fit is linear, so moving markers need no other."""
    return CubicSpline(np.linspace(-0.5, 0.5, count), np.eye(count), bc_type="natural")
