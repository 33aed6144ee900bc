"""The air inside: how hard it pushes, and on what."""

from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from .. import _checks as check
from .._kernels import kernel
from .._values import Floats, Indices, Mask, Points
from .._vectors import add_to, cross, dot, plus, put, row, unit
from ..errors import InputError
from ..mesh import Mesh, volume_and_areas
from ..mesh._faces import BRANCH, FLAT, openings, twins_of
from ..mesh._volume import capped_volume
from ._term import State, Tangent, Term

ATMOSPHERE = 101_325.0  # Pa
RUNAWAY = 1000  # times V₀
COLLAPSED = 1e-3  # times V₀
LARGE = 5.0  # m: a mesh beyond this is more likely in the wrong unit


@dataclass(frozen=True)
class Air:
    """How a commanded gauge pressure p becomes a force on each node.

    The force is the pressure that acts, times the area that the node carries, along the outward
    normal. Below, V is the volume and V₀ the undeformed volume.

    Parameters
    ----------
    law
        Which pressure acts, in Pa:

        - "regulated": p, whatever the volume.
        - "sealed": (p + 101325)·V₀/V − 101325. This is Boyle's law for trapped air, and p is the
          charge when undeformed.
        - "thesis": p·V₀/V (Eq. 2.12), which is Boyle's law on a gauge pressure.
    area
        Which area it acts on:

        - "exact": node i carries the vector area gᵢ = ∂V/∂xᵢ.
        - "equal": every node carries an equal share of the undeformed area, along gᵢ.
    volume
        Which V the law uses:

        - "enclosed": what the surface encloses.
        - "hull": the convex hull's, as in the thesis. It is slow, and cannot go with "sealed".

    Examples
    --------
    >>> import bladderlib as bl
    >>> sealed = bl.Bladder(bl.box_mesh(3, 3), bl.Springs(1000), air=bl.Air("sealed"), mass=0.2)
    >>> round(float(bl.equilibrium(sealed, 5000).pressure))  # Pa left, once the wall has yielded
    14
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
    """The air of one `chamber`, whose mesh has only the faces around it. `movable` are the fixed
    nodes that a grip holds.
    """

    works = "air"

    def __init__(
        self, mesh: Mesh, air: Air, chamber: str = "", movable: Mask | None = None
    ) -> None:
        self.air, self.mesh, self.stencil, self.chamber = air, mesh, mesh.faces, chamber
        self.hull = air.volume == "hull" and air.law != "regulated"
        self.share = mesh._area / len(mesh.points) if air.area == "equal" else 0.0
        self.symmetric = not (self.share or self.hull)
        if not mesh.volume and air.law != "regulated":
            raise InputError(
                f"law={air.law!r} needs a mesh that encloses a volume, and this one is flat or has "
                "no faces, so it holds no air to begin with. Use law='regulated'"
            )
        self.table = _opposite_sides(mesh.faces.shape[1])
        self.reference = _hull(mesh.points)[0] if self.hull else mesh.volume
        self.flat = mesh.volume <= FLAT * mesh._area**1.5
        self.capacity = mesh._area**1.5 if self.flat else mesh.volume
        # A cap on nodes that never move adds the same volume to every shape.
        still = mesh.fixed if movable is None else mesh.fixed & ~movable
        self.caps = [sides for sides in mesh._caps if not still[sides].all()]
        rim = np.concatenate([np.zeros((0, 2), int), *openings(mesh.faces)])
        self.leaks, self.sheet = (
            not mesh.fixed[rim].all(),
            self.flat and (len(rim) > 0 or not mesh._area),
        )
        # A sheet may bulge either way, and a pouch may be empty.
        self.least = -np.inf if self.sheet else COLLAPSED * self.capacity * (-1 if self.flat else 1)
        self.branches = not (chamber or mesh.as_given) and (twins_of(mesh.faces) == BRANCH).any()
        self.added = mesh.volume - capped_volume(mesh.points.copy(), mesh.faces, self.caps)[0]

    def enclosed(self, x: Points) -> tuple[float, Points]:
        """The volume in m³, and its derivative by the positions."""
        volume, gradient = capped_volume(x, self.stencil, self.caps)
        return volume + self.added, gradient

    def acting(self, x: Points, pressure: Any) -> float:
        """The gauge pressure that acts at this shape, in Pa."""
        return self._state(x, pressure)[0]

    def force(self, state: State, out: Points) -> float:
        acting, _, areas, _ = self._state(state.x, state.pressure)
        return _push(areas, self.share, acting, state.v, out)

    def tangent(self, state: State, damping: float) -> Tangent:
        acting, slope, areas, gradient = self._state(state.x, state.pressure)
        if not acting and not slope:
            return Tangent()
        blocks = _blocks(state.x, self.stencil, -acting * self.table, areas, self.share)
        _push(areas, self.share, -slope, state.v, by_volume := np.zeros(areas.shape))
        return Tangent(blocks, ((by_volume, gradient),) if slope else ())

    def fault(self, x: Points) -> str | None:
        volume = self.enclosed(x)[0]
        it = f"chamber {self.chamber!r}" if self.chamber else "the bladder"
        if abs(volume) > RUNAWAY * self.capacity and (self.sheet or volume > 0):
            trouble = "inflates without bound"
            advice = "Lower the pressure or stiffen the wall, or give a Volume to pass the peak"
        elif volume < self.least:
            trouble = "has no volume left, and is turning inside out"
            advice = "Raise the pressure or stiffen the wall"
        else:
            return None
        if (size := np.ptp(self.mesh.points, axis=0).max()) > LARGE:
            advice = f"Its mesh is {size:.3g} m across: is that in millimetres?"
        return f"{it} {trouble}. {advice}"

    def _state(self, x: Points, pressure: Any) -> tuple[float, float, Points, Points]:
        """Acting pressure, its derivative by V, the vector areas, and ∂V/∂x for the law's V."""
        pressure = pressure[self.chamber] if isinstance(pressure, dict) else pressure
        volume, gradient = self.enclosed(x)
        # The air pushes on a cap that a grip holds, but not on one across a free opening.
        areas = volume_and_areas(x, self.stencil)[1] if self.leaks and self.caps else gradient
        offset = ATMOSPHERE if self.air.law == "sealed" else 0.0
        if self.air.law == "regulated" or pressure + offset == 0:
            return pressure, 0.0, areas, areas
        if self.hull:
            volume, gradient = _hull(x)
        if not volume > 0:
            return np.nan, np.nan, areas, gradient
        gas = (pressure + offset) * self.reference / volume
        return gas - offset, -gas / volume, areas, gradient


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
def _push(areas: Points, share: float, pressure: float, v: Points, out: Points) -> float:
    """Add the pressure's force on each node's area, or on an equal share. Return its power."""
    power = 0.0
    for i in range(len(areas)):
        area = row(areas, i)
        load = pressure * share / np.sqrt(dot(area, area) + 1e-300) if share else pressure
        add_to(out, i, load, area)
        power += load * dot(area, row(v, i))
    return power


def _opposite_sides(corners: int) -> Floats:
    """Moving a face's corner j by d adds (Σₚ table[i, j, p]·xₚ) × d to the area of its corner i."""
    table = np.zeros((corners,) * 3)
    for triangle in combinations(range(corners), 3):
        for i, turn in product(triangle, range(3)):
            j, tail, head = np.roll(triangle, turn)
            table[i, j, [tail, head]] += -1, 1
    return table / (6 if corners == 3 else 12)


@kernel
def _blocks(x: Points, faces: Indices, table: Floats, areas: Points, share: float) -> Floats:
    """∂g/∂x by face, times the table's scale. With a share, the same for share·g/‖g‖."""
    blocks = np.empty((len(faces), 3 * len(table), 3 * len(table)))
    for f in range(len(faces)):
        for i in range(len(table)):
            n, size = unit(row(areas, faces[f, i])) if share else ((0.0, 0.0, 0.0), 1.0)
            for j in range(len(table)):
                e, weight = (0.0, 0.0, 0.0), share / size if share else 1.0
                for p in range(len(table)):
                    e = plus(e, weight * table[i, j, p], row(x, faces[f, p]))
                block, along = blocks[f, 3 * i :, 3 * j :], cross(n, e)
                put(block, 0, 1.0, plus((0.0, -e[2], e[1]), -n[0], along))
                put(block, 1, 1.0, plus((e[2], 0.0, -e[0]), -n[1], along))
                put(block, 2, 1.0, plus((-e[1], e[0], 0.0), -n[2], along))
    return blocks
