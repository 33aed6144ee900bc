"""A tree of rigid segments, each a union of spheres, and its poses."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks as check
from ..._files import PathLike
from ..._values import Floats, Indices, Points, Value
from ...errors import InputError
from . import _text
from ._turns import Angles, matrix, table, unknown

MAX_SEGMENTS, MAX_SPHERES = 200, 2000
ORIGIN = "ORIGIN"


@dataclass(frozen=True, eq=False, init=False)
class Segment(Value):
    """A rigid part of a body, made of spheres that may overlap.

    Parameters
    ----------
    name
        What reports and its children call it.
    joint
        The name of the joint that carries it: one word.
    parent
        The name of the segment on the other side of that joint, or None for the root.
    pivot
        The joint's place in the parent's frame, (3,) in m.
    mass
        In kg. Its spheres share it by volume.
    spheres
        (K, 4) in m: each sphere's x, y and z from the joint, and its radius.
    """

    name: str
    joint: str
    parent: str | None
    pivot: Points
    mass: float
    spheres: Floats

    def __init__(
        self,
        name: str,
        joint: str,
        parent: str | None,
        pivot: ArrayLike,
        mass: float,
        spheres: ArrayLike,
    ) -> None:
        if re.search(r'^#|[\s,;"]', _text.name("joint", joint)) or joint.upper() == ORIGIN:
            raise InputError(f"joint must be one word other than {ORIGIN}, not {joint!r}")
        spheres = _text.lengths("spheres", spheres, (None, 4))
        check.count("the number of spheres", len(spheres), 1)
        check.array("each radius", spheres[:, 3], "positive")
        self._set(
            name=_text.name("name", name),
            joint=joint,
            parent=None if parent is None else _text.name("parent", parent),
            pivot=_text.lengths("pivot", pivot, (3,)),
            mass=check.number("mass", mass, "positive"),
            spheres=spheres,
        )


@dataclass(frozen=True, init=False, repr=False)
class Body:
    """A figure of rigid segments, joined into one tree. `default` makes a human one.

    At zero angles, the frames of all its segments are parallel.

    Parameters
    ----------
    segments
        At most 200, with 2000 spheres in all, in any order. The body keeps each after its parent.

    Examples
    --------
    >>> from bladderlib.forcebed import body
    >>> ball = body.Segment("ball", "ROOT", None, (0, 0, 0), mass=2, spheres=[(0, 0, 0, 0.1)])
    >>> body.Body([ball])
    Body(1 segments, 1 spheres, 0.2 m, 2 kg)
    """

    segments: tuple[Segment, ...]  # each after its parent

    def __init__(self, segments: Iterable[Segment]) -> None:
        check.instance("segments", segments, Iterable)
        listed = list(segments)
        for segment in listed:
            check.instance("each segment", segment, Segment)
        places = [f"segments[{i}]" for i in range(len(listed))]
        object.__setattr__(self, "segments", _tree(listed, places, "segments"))

    @property
    def joints(self) -> tuple[str, ...]:
        """The joints' names, in the order of the segments that they carry."""
        return tuple(segment.joint for segment in self.segments)

    @property
    def mass(self) -> float:
        """The whole mass, in kg."""
        return sum(segment.mass for segment in self.segments)

    @cached_property
    def _rest(self) -> "Posed":
        return self.pose()

    @cached_property
    def stature(self) -> float:
        """The extent along z at zero angles, in m."""
        return float(np.ptp(self._rest.box[:, 2]))

    @cached_property
    def _owners(self) -> Indices:
        """The number of each sphere's segment, (K,), in rising order."""
        return np.repeat(np.arange(len(self.segments)), [len(s.spheres) for s in self.segments])

    def pose(self, angles: Angles | None = None, origin: ArrayLike = (0, 0, 0)) -> "Posed":
        """Turn the joints, and place the body.

        Parameters
        ----------
        angles
            (yaw, pitch, roll) in degrees, by joint. Yaw turns x to y, pitch z to x, and roll y to
            z, in that order and about the moving axes. A joint that is absent is at zero.
        origin
            The point from which the root's pivot is measured, (3,) in m.

        Returns
        -------
        Posed
            Where every sphere and joint then is.

        Examples
        --------
        >>> from bladderlib.forcebed import body
        >>> posed = body.default(stature=1).pose({"LH": (0, -60, 0)})  # raise the left thigh
        >>> posed.joints["LK"].round(2).tolist()
        [0.21, 0.05, -0.12]
        """
        rotations = matrix(table("angles", angles, self.joints))
        frames: dict[str | None, tuple[Points, Floats]]
        frames = {None: (_text.lengths("origin", origin, (3,)), np.eye(3))}
        centres, masses = [], []
        for segment, rotation in zip(self.segments, rotations, strict=True):
            place, axes = frames[segment.parent]
            place, axes = frames[segment.name] = place + axes @ segment.pivot, axes @ rotation.T
            centres.append(place + segment.spheres[:, :3] @ axes.T)
            volumes = (segment.spheres[:, 3] / segment.spheres[:, 3].max()) ** 3
            masses.append(segment.mass * (volumes / volumes.sum()))
        return Posed(
            self,
            np.vstack(centres),
            np.concatenate([s.spheres[:, 3] for s in self.segments]),
            np.concatenate(masses),
            np.array([s.name for s in self.segments])[self._owners],
            {s.joint: frames[s.name][0] for s in self.segments},
        )

    def __repr__(self) -> str:
        parts = f"{len(self.segments)} segments, {len(self._owners)} spheres"
        return f"Body({parts}, {self.stature:.4g} m, {self.mass:.4g} kg)"


@dataclass(frozen=True, eq=False, repr=False)
class Posed(Value):
    """A body's K spheres in the world, as `Body.pose` gives them.

    Parameters
    ----------
    body
        The body that was posed.
    centres
        The spheres' centres, (K, 3) in m.
    radii
        Their radii, (K,) in m.
    masses
        Their masses, (K,) in kg.
    segments
        The name of each sphere's segment, (K,).
    joints
        Each joint's place by name, (3,) in m.
    """

    body: Body
    centres: Points
    radii: Floats
    masses: Floats
    segments: np.ndarray  # of str
    joints: dict[str, Points]

    @property
    def centre(self) -> Points:
        """The centre of mass, (3,) in m."""
        return self.masses @ self.centres / self.masses.sum()

    @property
    def box(self) -> Points:
        """The lowest and the highest corner of the bounding box, (2, 3) in m."""
        reach = self.radii[:, None]
        return np.array([(self.centres - reach).min(axis=0), (self.centres + reach).max(axis=0)])

    def __repr__(self) -> str:
        centre = ", ".join(f"{1e3 * c:z.1f}" for c in self.centre)
        return f"Posed({len(self.radii)} spheres, {self.body.mass:.4g} kg, at ({centre}) mm)"


def read_body(path: PathLike) -> Body:
    """Read a body of your own.

    Parameters
    ----------
    path
        A JSON file, ``{"segments": [...]}``. Each entry has the six arguments of a `Segment`.

    Returns
    -------
    Body
        The segments, joined into a tree.
    """
    wanted = ("name", "joint", "parent", "pivot", "mass", "spheres")
    file, entries = _text.entries(path, "segments", wanted)
    segments = []
    for line, values in entries:
        with check.located(file, line):
            segments.append(Segment(*values))
    places = [f"{file}, line {line}" for line, _ in entries]
    return Body(_tree(segments, places, f"{file}, line 1"))


def _tree(segments: Sequence[Segment], places: Sequence[str], whole: str) -> tuple[Segment, ...]:
    """The segments, each after its parent. `places` and `whole` begin the error messages."""
    spheres = sum(len(segment.spheres) for segment in segments)
    if not 1 <= len(segments) <= MAX_SEGMENTS or spheres > MAX_SPHERES:
        raise InputError(
            f"{whole}: a body has 1 to {MAX_SEGMENTS} segments and at most {MAX_SPHERES} spheres, "
            f"not {len(segments)} and {spheres}"
        )
    named = {segment.name: segment for segment in segments}
    for at, (segment, place) in enumerate(zip(segments, places, strict=True)):
        if segment.parent is not None and segment.parent not in named:
            raise InputError(f"{place}: {unknown('segment', segment.parent, named)}")
        for other in segments[:at]:
            if other.name == segment.name:
                fault = "is repeated" if other.parent == segment.parent else "has two parents"
                raise InputError(f"{place}: segment {segment.name!r} {fault}")
            if other.joint == segment.joint:
                raise InputError(f"{place}: joint {segment.joint!r} is repeated")
            if other.parent is None and segment.parent is None:
                raise InputError(f"{place}: {other.name!r} and {segment.name!r} are both roots")
    ordered: dict[str, Segment] = {}
    for segment, place in zip(segments, places, strict=True):
        chain = [segment.name]
        while (parent := named[chain[-1]].parent) is not None and parent not in ordered:
            if parent in chain:
                raise InputError(f"{place}: a cycle of parents: {' → '.join([*chain, parent])}")
            chain.append(parent)
        ordered |= {name: named[name] for name in reversed(chain)}
    return tuple(ordered.values())
