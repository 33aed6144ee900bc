"""The air inside: how hard it pushes, and on what."""

from dataclasses import dataclass

import numpy as np

from .. import _checks as check
from .._kernels import kernel
from .._values import Floats, Indices, Points
from ..errors import InputError
from ..mesh import TRIANGLES, Mesh, enclosed_volume, volume_and_areas
from ._term import State, Tangent, Term

ATMOSPHERE = 101_325.0  # Pa
RUNAWAY = 1000  # times V₀
COLLAPSED = 1e-3  # times V₀


@dataclass(frozen=True)
class Air:
    """How a commanded gauge pressure p becomes a force on each node.

    law     "regulated"  p acts, whatever the volume
            "sealed"     (p + 101325)·V₀/V − 101325 acts: p is the charge when undeformed
            "thesis"     p·V₀/V acts (Eq. 2.12), which is Boyle's law on a gauge pressure
    area    "exact"      node i carries the vector area gᵢ = ∂V/∂xᵢ
            "equal"      every node carries an equal share of the undeformed area, along gᵢ
    volume  "enclosed"   V is what the surface encloses
            "hull"       V in the law is the convex hull's, as in the thesis; slow
    """

    law: str = "regulated"
    area: str = "exact"
    volume: str = "enclosed"

    def __post_init__(self) -> None:
        check.option("law", self.law, ("regulated", "sealed", "thesis"))
        check.option("area", self.area, ("exact", "equal"))
        check.option("volume", self.volume, ("enclosed", "hull"))
        if (self.law, self.volume) == ("sealed", "hull"):
            raise InputError(
                "volume='hull' cannot go with law='sealed': the hull does not see a dent, "
                "so the sealed air would not resist one"
            )


def gauge(name: str, pressure: object) -> float:
    """One pressure that air can have."""
    value = check.number(name, pressure)
    if value <= -ATMOSPHERE:
        raise InputError(f"{name} of {value:g} Pa is at or below vacuum ({-ATMOSPHERE:g} Pa gauge)")
    return value


class AirTerm(Term):
    works = "air"

    def __init__(self, mesh: Mesh, air: Air) -> None:
        self.air, self.stencil, self.rest_volume = air, mesh.quads, mesh.volume
        self.equal = air.area == "equal"
        self.hull = air.volume == "hull" and air.law != "regulated"
        self.symmetric = not (self.equal or self.hull)
        if self.rest_volume <= 0 and air.law != "regulated":
            raise InputError(f"law={air.law!r} needs a mesh that encloses a volume")
        a, b, c, d = mesh.points[mesh.quads.T]
        self.share = np.linalg.norm(np.cross(c - a, d - b), axis=1).sum() / 2 / len(mesh.points)
        self.reference = _hull(mesh.points)[0] if self.hull else self.rest_volume

    def acting(self, x: Points, pressure: float) -> float:
        """The gauge pressure that acts at this shape, in Pa."""
        return self._state(x, pressure)[0]

    def force(self, state: State, out: Points) -> float:
        x, v, pressure = state.x, state.v, state.pressure
        acting, _, areas, _ = self._state(x, pressure)
        force = acting * self._carried(areas)
        out += force
        return float(np.vdot(force, v))

    def tangent(self, state: State, damping: float) -> Tangent:
        x, pressure = state.x, state.pressure
        acting, slope, areas, gradient = self._state(x, pressure)
        blocks = _blocks(x, self.stencil, areas, -acting, self.share if self.equal else 0.0)
        return Tangent(blocks, ((-slope * self._carried(areas), gradient),) if slope else ())

    def fault(self, x: Points) -> str | None:
        if self.rest_volume <= 0:
            return None
        ratio = enclosed_volume(x, self.stencil) / self.rest_volume
        if ratio > RUNAWAY:
            return (
                f"the bladder inflates without bound (past {RUNAWAY} times its volume). "
                "Lower the pressure or stiffen the wall"
            )
        if ratio < COLLAPSED:
            return (
                "the bladder has no volume left, and is turning inside out. "
                "Raise the pressure or stiffen the wall"
            )
        return None

    def _state(self, x: Points, pressure: float) -> tuple[float, float, Points, Points]:
        """Acting pressure, its derivative by V, the vector areas, and ∂V/∂x for the law's V."""
        volume, areas = volume_and_areas(x, self.stencil)
        offset = ATMOSPHERE if self.air.law == "sealed" else 0.0
        if self.air.law == "regulated" or pressure + offset == 0:
            return pressure, 0.0, areas, areas
        volume, gradient = _hull(x) if self.hull else (volume, areas)
        if not volume > 0:
            return np.nan, np.nan, areas, gradient
        gas = (pressure + offset) * self.reference / volume
        return gas - offset, -gas / volume, areas, gradient

    def _carried(self, areas: Points) -> Points:
        return _rescaled(areas, self.share) if self.equal else areas


def _hull(x: Points) -> tuple[float, Points]:
    """The convex hull's volume, and its derivative by the positions."""
    from scipy.spatial import ConvexHull, QhullError

    gradient = np.zeros(x.shape)
    try:
        hull = ConvexHull(x)
    except (QhullError, ValueError):
        return np.nan, gradient
    a, b, c = x[hull.simplices.T]
    thirds = np.linalg.norm(np.cross(b - a, c - a), axis=1, keepdims=True) / 6
    np.add.at(gradient, hull.simplices, (thirds * hull.equations[:, :3])[:, None])
    return hull.volume, gradient


@kernel
def _rescaled(areas: Points, share: float) -> Points:
    result = np.zeros(areas.shape)
    for i in range(len(areas)):
        size = np.sqrt(areas[i, 0] ** 2 + areas[i, 1] ** 2 + areas[i, 2] ** 2)
        if size:
            for a in range(3):
                result[i, a] = areas[i, a] * (share / size)
    return result


@kernel
def _blocks(x: Points, quads: Indices, areas: Points, scale: float, share: float) -> Floats:
    """scale·∂g/∂x by quad; with a share, the same for share·g/‖g‖."""
    blocks = np.empty((len(quads), 4, 4, 3, 3))
    edges = np.empty((4, 4, 3))
    for q in range(len(quads)):
        # Moving a triangle's corner by d changes its normal by (the opposite edge) × d.
        edges[:] = 0.0
        for triangle in TRIANGLES:
            for corner in range(3):
                tail = quads[q, triangle[(corner + 1) % 3]]
                head = quads[q, triangle[(corner + 2) % 3]]
                for i in triangle:
                    for a in range(3):
                        edges[i, triangle[corner], a] += x[head, a] - x[tail, a]
        for i in range(4):
            weight, n = scale / 12, (0.0, 0.0, 0.0)
            if share:
                g = areas[quads[q, i]]
                size = np.sqrt(g[0] ** 2 + g[1] ** 2 + g[2] ** 2)
                weight, n = weight * share / size, (g[0] / size, g[1] / size, g[2] / size)
            for j in range(4):
                ex, ey, ez = edges[i, j, 0], edges[i, j, 1], edges[i, j, 2]
                for b, column in enumerate(((0.0, ez, -ey), (-ez, 0.0, ex), (ey, -ex, 0.0))):
                    normal = n[0] * column[0] + n[1] * column[1] + n[2] * column[2]
                    for a in range(3):
                        blocks[q, i, j, a, b] = weight * (column[a] - n[a] * normal)
    return blocks
