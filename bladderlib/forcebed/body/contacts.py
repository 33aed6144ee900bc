"""Where a posed body meets polygons, and itself."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ... import _checks as check
from ..._cells import as_text
from ..._files import PathLike, atomic, writable
from . import _search
from ._turns import Triple
from .model import Posed
from .polygons import Polygon, scene_of

TOLERANCE = 1e-9  # of the stature
KINDS = {_search.OVERLAP: "overlap", _search.TOUCH: "touch", _search.EDGE: "edge"}


class Collision(NamedTuple):
    """A segment's deepest contact with one polygon, or with another segment.

    Parameters
    ----------
    segment
        The segment's name.
    other
        The name of the polygon or segment that it meets.
    kind
        "overlap"; or at depth 0, "touch" on a face or a sphere and "edge" on a polygon's boundary.
    depth
        In m.
    point
        In m: the polygon's point nearest to the sphere's centre, or the middle of the overlap.
    polygon
        The polygon's index in the scene, since names may repeat. None if ``other`` is a segment.
    """

    segment: str
    other: str
    kind: str
    depth: float
    point: Triple
    polygon: int | None

    def __str__(self) -> str:
        figures = (f"{value:z.6f}" for value in (self.depth, *self.point))
        names = as_text(self.segment), as_text(self.other)
        return "\t".join(["COLLISION", *names, self.kind, *figures])


class Report(tuple[Collision, ...]):
    """A tuple of collisions, which print as one tab-separated line each."""

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def __repr__(self) -> str:
        return str(self) or "no collisions"

    def save(self, path: PathLike, *, overwrite: bool = False) -> Path:
        """Write the lines in UTF-8.

        Parameters
        ----------
        path
            The text file to write.
        overwrite
            Whether to replace a file that exists.

        Returns
        -------
        pathlib.Path
            The file.
        """
        with atomic(file := writable(path, overwrite)) as scratch:
            scratch.write_bytes("".join(f"{hit}\n" for hit in self).encode())
        return file


def collisions(posed: Posed, polygons: Iterable[Polygon] = (), *, itself: bool = True) -> Report:
    """Find where a posed body meets polygons, and itself.

    Parameters
    ----------
    posed
        The body in its pose.
    polygons
        The surroundings.
    itself
        Whether to test the segments against each other too. A segment never hits its parent, nor a
        sphere one that it already meets at zero angles.

    Returns
    -------
    Report
        A tuple of each segment's deepest contact with each polygon, and then with each other
        segment. A contact has ``segment`` and ``other`` (names), ``kind`` ("overlap", "touch" or
        "edge"), ``depth`` and ``point`` (in m), and ``polygon`` (an index, or None). The report
        prints a line for each, and its ``save(path)`` writes those.

    Examples
    --------
    >>> from bladderlib.forcebed import body
    >>> floor = body.Polygon("floor", [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    >>> standing = body.default(stature=1).pose(origin=(0, 0, 0.52))
    >>> [(hit.segment, round(hit.depth, 3)) for hit in body.collisions(standing, [floor])]
    [('LF', 0.01), ('RF', 0.01)]
    """
    check.instance("posed", posed, Posed)
    scene, body = scene_of(polygons), posed.body
    names, tolerance = [segment.name for segment in body.segments], TOLERANCE * body.stature
    firsts = body._owners.searchsorted(np.arange(len(names) + 1))
    middles = np.add.reduceat(posed.centres, firsts[:-1]) / np.diff(firsts)[:, None]
    spread = np.linalg.norm(posed.centres - middles[body._owners], axis=1) + posed.radii
    bounds = np.column_stack([middles, np.maximum.reduceat(spread, firsts[:-1])])
    shape = np.column_stack([posed.centres, posed.radii]), bounds, firsts

    found = np.zeros((len(scene) + len(names), len(names), 5))
    if scene:
        planes = np.array([polygon._plane for polygon in scene])
        edges = np.concatenate([polygon._edges for polygon in scene])
        starts = np.cumsum([0] + [len(polygon._edges) for polygon in scene])
        _search.with_polygons(*shape, planes, edges, starts, tolerance, found[: len(scene)])
    if itself:
        parents = np.array([names.index(s.parent) if s.parent else -1 for s in body.segments])
        rest = np.column_stack([body._rest.centres, posed.radii])
        _search.with_itself(*shape, parents, rest, tolerance, found[len(scene) :])

    hits, struck = [], found[..., 0] > 0
    for (row, s), (rank, depth, x, y, z) in zip(
        np.argwhere(struck).tolist(), found[struck].tolist(), strict=True
    ):
        contact = KINDS[rank], depth, (x, y, z)
        if row < len(scene):
            hits.append(Collision(names[s], scene[row].name, *contact, row))
        else:
            hits.append(Collision(names[row - len(scene)], names[s], *contact, None))
    return Report(hits)
