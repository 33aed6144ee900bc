"""The mesh itself, and the checks on what it is made from."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks as check
from .._values import Floats, Frozen, Indices, Mask, Points, Value
from ..errors import InputError, ModelWarning
from ._faces import BOUNDARY, FLAT, openings, sides_of, turned_outward, twins_of, vector_areas
from ._quality import doubts
from ._regions import BOX_REGIONS, box_regions
from ._volume import capped_volume

FAMILIES = ("structural", "shear", "bend", "ridge")
MAX_NODES = 25_000
RESERVED = ("other", "map")  # not names for regions
Selection = ArrayLike | Callable[[Points], ArrayLike]  # a mask, or one as a function of position


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Mesh(Value):
    """Nodes at rest, the surface that air pushes on, and any springs between the nodes.

    Most meshes come from a function such as `box_mesh`, `surface_mesh` or `read_mesh`. Below, N
    counts the nodes, S the springs and F the faces. Nodes are numbered from 0.

    Parameters
    ----------
    points
        The nodes' undeformed positions, (N, 3) in m. The plate that a box stands on is z = 0.
    springs
        The two nodes that each spring joins, (S, 2): the spring map of Eq. 2.13.
    fixed
        True or 1 where a node is held in place, (N,). It may be given as node numbers instead.
    family
        Each spring's family, (S,), or one for all: "structural", "shear", "bend" or "ridge".
    quads
        Each face's nodes, (F, 4). They are turned to run anticlockwise seen from outside.
    top
        The nodes of the face that a camera sees, (rows, columns).
    triangles
        Each face's nodes, (F, 3), in place of `quads`.
    marks
        The regions that `mark` has named: a dict of (F,) masks by name.
    as_given
        True leaves the faces as they are, and measures the volume down to z = 0.

    Examples
    --------
    A mass that hangs from one spring:

    >>> import bladderlib as bl
    >>> mesh = bl.Mesh([(0, 0, 1), (0, 0, 0.75)], springs=[(0, 1)], fixed=[True, False])
    >>> mesh.lengths.tolist()
    [0.25]
    """

    points: Points
    springs: Indices
    fixed: Mask
    family: NDArray[np.str_]
    quads: Indices
    top: Indices
    triangles: Indices = field(metadata={"optional": True})
    marks: dict[str, Mask] = field(metadata={"optional": True})
    as_given: bool = field(default=False, metadata={"optional": True})

    def __init__(
        self,
        points: ArrayLike,
        springs: ArrayLike = (),
        fixed: ArrayLike = (),
        family: ArrayLike = "structural",
        quads: ArrayLike = (),
        top: ArrayLike = (),
        triangles: ArrayLike = (),
        marks: Mapping[str, ArrayLike] | None = None,
        as_given: bool = False,
    ) -> None:
        points = check.shaped("points", points, (None, 3))
        count = len(points)
        check_size(count)
        springs = _nodes("springs", springs, (None, 2), count)
        names = np.array(family, dtype=str)
        if names.shape not in ((), (len(springs),)):
            raise InputError(f"family must be one name, or one for each of {len(springs)} springs")
        for name in np.unique(names).tolist():
            check.option("family", name, FAMILIES)
        held = _held(fixed, count)
        if held.shape != (count,) or held.all():
            raise InputError(f"fixed must mark some of the {count} nodes, and leave one free")
        self._set(
            points=points,
            springs=springs,
            fixed=held,
            family=np.broadcast_to(names, len(springs)).copy(),
            quads=_nodes("quads", quads, (None, 4), count),
            top=_nodes("top", top, (None, None), count),
            triangles=_nodes("triangles", triangles, (None, 3), count),
            as_given=bool(as_given),
        )
        if self.top.size > 2 and self.top.max() <= 1:
            raise InputError("top must hold node numbers, row by row, not a mask of 0s and 1s")
        if not self.lengths.all():
            raise InputError(f"springs: both ends of spring {self.lengths.argmin()} coincide")
        if len(self.quads) and len(self.triangles):
            raise InputError("a mesh has quads or triangles, not both: cut each quad in two")
        if len(self.faces) and not as_given:
            outward = turned_outward(points, self.faces, self._raised and self.top.size == count)
            self._set(**{"quads" if len(self.quads) else "triangles": outward})
        elif not len(springs) + len(self.faces):
            raise InputError("a mesh needs faces, or springs with at least one pair of nodes")
        check.instance("marks", marks := {} if marks is None else marks, dict)
        self._set(marks=Frozen({name: self._region(name, marks[name]) for name in marks}))

    @property
    def faces(self) -> Indices:
        """The triangles, (F, 3), or the quads, (F, 4)."""
        return self.triangles if len(self.triangles) else self.quads

    @property
    def regions(self) -> dict[str, Mask]:
        """Masks (F,) of the faces in each marked region, and a box's "top", "walls" and "rim"."""
        return {name: share > 1e-9 for name, share in self._shares.items()}

    @cached_property
    def lengths(self) -> Floats:
        """Rest length of each spring, (S,) in m."""
        lengths = spring_lengths(self.points, self.springs)
        lengths.flags.writeable = False
        return lengths

    @cached_property
    def volume(self) -> float:
        """Undeformed volume V₀ in m³, with a cap on each opening (but see `sheet_mesh`)."""
        volume = self._volume_at(self.points)
        return volume if volume > 1e-10 * self._area**1.5 else 0.0

    def fix(self, where: Selection) -> "Mesh":
        """A copy in which exactly these nodes are fixed.

        Parameters
        ----------
        where
            True or False for each node, or a function that gives that from the (N, 3) points in m.

        Examples
        --------
        >>> import bladderlib as bl
        >>> int(bl.box_mesh(3, 3).fix(lambda p: p[:, 2] > 0.1).fixed.sum())
        9
        """
        fixed: Any = where(self.points) if callable(where) else where  # the constructor checks it
        return replace(self, fixed=fixed)

    def mark(self, name: str, where: Selection) -> "Mesh":
        """A copy with a named region, in which a Shell may have other constants.

        Parameters
        ----------
        name
            One word. An earlier region of that name is replaced.
        where
            True or False for each face, or a function that gives that from the (F, 3) centres in m.

        Examples
        --------
        >>> import bladderlib as bl
        >>> int(bl.sheet_mesh(3).mark("left", lambda c: c[:, 0] < 0).regions["left"].sum())
        2
        """
        check.instance("name", name, str)
        chosen: Any = where(self.points[self.faces].mean(axis=1)) if callable(where) else where
        return replace(self, marks={**self.marks, name: chosen})

    def _region(self, name: str, where: Any) -> Mask:
        taken = (*RESERVED, *(BOX_REGIONS if self.top.size else ()))
        if not str(name).isidentifier() or name in taken:
            raise InputError(f"a region's name must be one word, and none of {taken}, not {name!r}")
        mask, count = np.array(where), len(self.faces)
        if mask.dtype != bool or mask.shape != (count,) or not mask.any():
            raise InputError(f"region {name!r} needs {count} True or False, by face, and some True")
        mask.flags.writeable = False
        return mask

    @cached_property
    def _shares(self) -> dict[str, Floats]:
        """How much of each face is in each region. Of two that overlap, the later one wins."""
        shares = box_regions(self.points, self.faces, self.top) if self.top.size else {}
        shares |= {name: self.marks[name].astype(float) for name in sorted(self.marks)}
        areas = np.linalg.norm(vector_areas(self.points, self.faces), axis=1)
        sizes = {name: round(share @ areas / self._area, 9) for name, share in shares.items()}
        sizes["rim"] = min(
            sizes.get(name, np.inf) for name in BOX_REGIONS
        )  # it beats the other two
        return {name: shares[name] for name in sorted(shares, key=lambda name: -sizes[name])}

    @cached_property
    def _area(self) -> float:
        return float(np.linalg.norm(vector_areas(self.points, self.faces), axis=1).sum())

    @property
    def _raised(self) -> bool:
        """Is it a cloth that hangs above the plate, as `sheet_mesh` does?"""
        return len(self.springs) > 0 and self.points[:, 2].min() > 0

    @cached_property
    def _caps(self) -> list[Indices]:
        """The openings to close. A raised cloth has rigid walls instead, unless cast as a dome."""
        caps = openings(self.faces)
        is_dome = capped_volume(self.points.copy(), self.faces, caps)[0] > FLAT * self._area**1.5
        return [] if self.as_given or (self._raised and not is_dome) else caps

    def _volume_at(self, x: Points) -> float:
        return capped_volume(x.copy(), self.faces, self._caps)[0]

    def __repr__(self) -> str:
        size = " × ".join(f"{side:g}" for side in np.ptp(self.points, axis=0))
        counts = {name: int((self.family == name).sum()) for name in FAMILIES}
        parts = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
        parts = parts or f"{len(self.faces)} {'quads' if len(self.quads) else 'triangles'}"
        parts += f"; marked {', '.join(self.marks)}" if self.marks else ""
        return f"Mesh({size} m; {len(self.points)} nodes, {self.fixed.sum()} fixed; {parts})"


def surface_mesh(points: ArrayLike, faces: ArrayLike) -> Mesh:
    """A wall of any shape, for a Shell. Its boundary, if it has one, is fixed.

    Parameters
    ----------
    points
        (N, 3) positions in m.
    faces
        Node numbers from 0: (F, 3) for triangles, or (F, 4) for quads. They may run either way
        round, and are turned outward. A nearly flat sheet has its air beneath it.

    Returns
    -------
    Mesh
        The surface, with no springs.

    Examples
    --------
    >>> import bladderlib as bl
    >>> tent = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]
    >>> bl.surface_mesh(tent, [[0, 1, 3], [1, 2, 3], [0, 2, 3]])
    Mesh(1 × 1 × 1 m; 4 nodes, 3 fixed; 3 triangles)
    """
    check_size(count := len(check.shaped("points", points, (None, 3))))
    faces = _nodes("faces", faces, (None, None), count)
    if faces.shape[1] not in (3, 4):
        raise InputError(f"faces must have shape (any, 3) or (any, 4), not {faces.shape}")
    if len(stray := np.setdiff1d(np.arange(count), faces)):
        raise InputError(f"point {stray[0]} belongs to no face: remove the stray points")
    mesh = Mesh(points, triangles=faces) if faces.shape[1] == 3 else Mesh(points, quads=faces)
    sides = sides_of(faces)[twins_of(faces) == BOUNDARY]
    if (boundary := np.isin(np.arange(count), sides[sides[:, 0] != sides[:, 1]])).all():
        raise InputError("every point is on the boundary: neighbouring faces must share points")
    for doubt in doubts(mesh.points, faces, boundary):
        warnings.warn(doubt, ModelWarning, stacklevel=2)
    return mesh.fix(boundary)


def spring_lengths(x: Points, springs: Indices) -> Floats:
    """(..., S) lengths in m, for (..., N, 3) positions."""
    return np.sqrt((x.take(springs[:, 1], -2) - x.take(springs[:, 0], -2)) ** 2 @ np.ones(3))


def check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise InputError(f"a mesh of {nodes:,} nodes is too large: the limit is {MAX_NODES:,}")


def edge_for(edge: Any, size: float) -> float:
    """The argument `edge`, for a shape that is `size` across."""
    if (length := check.number("edge", edge, "positive")) > size:
        raise InputError(
            f"edge is {length:g} m, but the shape is only {size:.3g} m across. "
            "Give a shorter edge, in metres: 4 mm is 0.004"
        )
    return length


def check_edge(nodes: float, advice: str = "") -> None:
    """Refuse an `edge` that would give about this many nodes, before they are made."""
    if nodes > MAX_NODES:
        raise InputError(
            f"edge is too small: it would give {nodes:,.0f} nodes or more, and the limit is "
            f"{MAX_NODES:,}. Check that all lengths are in metres, then use a larger edge{advice}"
        )


def _nodes(name: str, value: Any, shape: tuple[int | None, ...], count: int) -> Indices:
    if not check.array(name, value).size:
        return np.zeros([side or 0 for side in shape], dtype=np.int64)
    nodes = check.shaped(name, value, shape)
    if len(nodes) > 100 * MAX_NODES:
        raise InputError(f"{name} is too large, with {len(nodes):,} rows")
    if (nodes % 1).any() or nodes.min() < 0 or nodes.max() >= count:
        raise InputError(f"{name} must hold node numbers from 0 to {count - 1}")
    return nodes.astype(np.int64)


def _held(fixed: Any, count: int) -> Mask:
    """`fixed` as a mask. More than a few 0s and 1s are no likely list of node numbers."""
    if (given := np.array(fixed)).dtype == bool:
        return given
    nodes = _nodes("fixed", fixed, (None,), count)
    if (nodes <= 1).all():
        if len(nodes) == count > 2:
            return nodes == 1
        if len(nodes) == count or len(nodes) > 4:
            raise InputError(
                f"fixed has {len(nodes)} values, all 0 or 1, so it could be a mask or node "
                f"numbers. Give True or False for each of the {count} nodes, or name each fixed "
                "node once, and leave one free"
            )
    return np.isin(np.arange(count), nodes)
