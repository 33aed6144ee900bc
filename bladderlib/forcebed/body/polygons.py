"""The body's surroundings: flat polygons, which may be concave."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks as check
from ..._files import PathLike
from ..._values import Floats, Points, Value
from ...errors import InputError
from . import _text

MAX_VERTICES, MAX_POLYGONS = 500, 10_000
FLATNESS, ROUNDOFF = 1e-6, 1e-12  # of a polygon's size


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Polygon(Value):
    """A flat, filled, two-sided piece of the body's surroundings. It may be concave.

    Parameters
    ----------
    name
        What reports call it. Several polygons may share one.
    vertices
        Its 3 to 500 corners in order, (V, 3) in m. Its edges must not cross.

    Examples
    --------
    >>> from bladderlib.forcebed import body
    >>> body.Polygon("rail", [(0, 0, 0), (2, 0, 0), (2, 2, 0)])
    Polygon('rail', 3 vertices)
    """

    name: str
    vertices: Points
    _plane: Floats  # (6, 3): centre, two directions in it, normal, and the box's ends along those
    _edges: Floats  # (V, 2, 2): both ends of each, along those two directions from the centre

    def __init__(self, name: str, vertices: ArrayLike) -> None:
        name = _text.name("name", name)
        points = _text.lengths(f"the vertices of {name!r}", vertices, (None, 3))
        # Many programs close a ring by repeating its first vertex.
        points = points[(points != np.roll(points, -1, axis=0)).any(axis=1)]
        if not 3 <= len(points) <= MAX_VERTICES:
            raise InputError(
                f"polygon {name!r} must have 3 to {MAX_VERTICES} distinct vertices, "
                f"not {len(points)}"
            )
        centre = points.mean(axis=0)
        axes = np.linalg.svd(points - centre, full_matrices=False).Vh
        local = (points - centre) @ axes.T
        size, flat = np.ptp(local, axis=0).max(), local[:, :2]
        if np.ptp(flat[:, 1]) <= ROUNDOFF * max(size, abs(points).max(), 1e-100):
            raise InputError(f"polygon {name!r} has no area: its vertices lie on one line")
        if (bulge := abs(local[:, 2]).max()) > FLATNESS * size:
            raise InputError(
                f"polygon {name!r} is out of plane by {bulge:.3g} m; cut it into triangles"
            )
        edges = np.stack([flat, np.roll(flat, -1, axis=0)], axis=1)
        if _crosses_itself(edges / size):
            raise InputError(f"polygon {name!r} has crossing edges")
        plane = np.array([centre, *axes, local.min(axis=0), local.max(axis=0)])
        self._set(name=name, vertices=points, _plane=plane, _edges=edges)

    def __repr__(self) -> str:
        return f"Polygon({self.name!r}, {len(self.vertices)} vertices)"


def read_scene(path: PathLike) -> list[Polygon]:
    """Read the body's surroundings.

    Parameters
    ----------
    path
        A JSON file, ``{"polygons": [{"name": "rail", "vertices": [[x, y, z], ...]}, ...]}``, in m.

    Returns
    -------
    list of Polygon
        The polygons, in the file's order.
    """
    file, entries = _text.entries(path, "polygons", ("name", "vertices"))
    for line, _ in entries[MAX_POLYGONS:]:
        raise InputError(f"{file}, line {line}: a scene has at most {MAX_POLYGONS:,} polygons")
    polygons = []
    for line, values in entries:
        with check.located(file, line):
            polygons.append(Polygon(*values))
    return polygons


def scene_of(polygons: Iterable[Polygon]) -> list[Polygon]:
    check.instance("polygons", polygons, Iterable, Polygon)
    listed: list[Polygon] = [polygons] if isinstance(polygons, Polygon) else list(polygons)
    for polygon in listed:
        check.instance("each polygon", polygon, Polygon)
    return listed


def _crosses_itself(edges: Floats) -> bool:
    """Whether two edges cross, or a vertex lies on an edge that is not its own."""
    along, away = edges[:, 1] - edges[:, 0], edges[:, None, 0] - edges[:, 0]  # by vertex and edge
    part = (away * along).sum(axis=2) / (along**2).sum(axis=1).clip(1e-300)
    gaps = away - part.clip(0, 1)[..., None] * along
    own = np.eye(len(edges), dtype=bool)
    touching = np.linalg.norm(gaps, axis=2)[~(own | np.roll(own, -1, axis=1))] <= ROUNDOFF
    side = along[:, 0] * away[..., 1] - along[:, 1] * away[..., 0]
    side[abs(side) <= ROUNDOFF * np.linalg.norm(along, axis=1)] = 0
    straddles = side * np.roll(side, -1, axis=0) < 0
    return bool(touching.any() or (straddles & straddles.T).any())
