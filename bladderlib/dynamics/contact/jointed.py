"""A body of spheres whose joints give, and whose flesh is soft."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ... import _checks as check
from ..._values import Floats, Indices, Mask, Points, Value
from .solid import Solid

ORDER = "YXZ"  # a joint's three angles: flexion, then bending to the side, then twist


@dataclass(frozen=True, eq=False)
class Anatomy(Value):
    """What never changes. There are S segments, each after its parent, and K spheres.

    Spheres without mass come last. They are bones, which lie just under the skin.
    """

    parents: Indices  # (S,), and −1 for the root
    pivots: Points  # (S, 3): each joint's place in its parent's frame
    root: Floats  # (3, 3): the root's rotation, when its own three angles are zero
    resting: Floats  # (S, 3) angles in rad, at which the joints carry no torque
    stiffness: Floats  # (S, 3) in N·m/rad
    stops: Floats  # (2, S, 3): the least and the greatest angles
    owners: Indices  # (K,): each sphere's segment
    spheres: Floats  # (K, 4): centres in their segments' frames, and radii
    masses: Floats  # (K,)
    flesh: Floats  # (K,): the pressure per depth of indentation, in Pa/m

    @cached_property
    def carries(self) -> Mask:
        """(S, S): whether the first segment's joint moves the second."""
        carries = np.eye(len(self.parents), dtype=bool)
        for child, parent in enumerate(self.parents.tolist()[1:], 1):
            carries[:, child] |= carries[:, parent]
        return carries

    def posture(self, origin: Points, angles: Floats) -> "Posture":
        """With the root's joint at `origin`, and the joints at `angles` (S, 3)."""
        own = Rotation.from_euler(ORDER, angles).as_matrix()
        axes = np.zeros((len(own), 3, 3))
        axes[:, 0, 1], axes[:, 2] = 1.0, own[:, :, 2]
        axes[:, 1, 0], axes[:, 1, 2] = np.cos(angles[:, 0]), -np.sin(angles[:, 0])
        rotations, joints = own.copy(), np.tile(origin, (len(own), 1))
        rotations[0] = own[0] @ self.root
        for child, parent in enumerate(self.parents.tolist()[1:], 1):
            rotations[child] = rotations[parent] @ own[child]
            joints[child] = joints[parent] + rotations[parent] @ self.pivots[child]
        axes[1:] = axes[1:] @ rotations[self.parents[1:]].swapaxes(1, 2)
        arms = np.einsum("kab,kb->ka", rotations[self.owners], self.spheres[:, :3])
        return Posture(joints, rotations, axes, joints[self.owners] + arms)


@dataclass(frozen=True, eq=False)
class Posture(Value):
    """Where everything is in the world."""

    joints: Points  # (S, 3)
    rotations: Floats  # (S, 3, 3), from each segment's frame
    axes: Floats  # (S, 3 angles, 3)
    centres: Points  # (K, 3)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Jointed(Solid):
    """A Solid in one of its postures. `_laid` is where its root's joint was first put."""

    _anatomy: Anatomy
    _origin: Points
    _angles: Floats
    _laid: Points

    def __init__(self, anatomy: Anatomy, origin: Points, angles: Floats, laid: Points) -> None:
        self._set(_anatomy=anatomy, _origin=origin.copy(), _angles=angles.copy(), _laid=laid.copy())
        real = anatomy.masses > 0
        super().__init__(
            self._posture.centres[real], anatomy.spheres[real, 3], anatomy.masses[real]
        )

    @classmethod
    def of(cls, solid: Solid, flesh: float) -> "Jointed":
        """A rigid body is one segment."""
        count, none = len(solid.radii), np.zeros((1, 3))
        joint = np.array([-1]), none, np.eye(3), none, none, np.array([none - 9, none + 9])
        spheres = np.column_stack([solid.centres - solid.centre, solid.radii])
        anatomy = Anatomy(
            *joint, np.zeros(count, int), spheres, solid.masses, np.full(count, flesh)
        )
        return cls(anatomy, solid.centre, none, solid.centre)

    @cached_property
    def _posture(self) -> Posture:
        return self._anatomy.posture(self._origin, self._angles)

    def moved(self, by: ArrayLike) -> "Jointed":
        """The same body in the same posture, shifted by (x, y, z) in m."""
        by = check.shaped("by", by, (3,))
        return type(self)(self._anatomy, self._origin + by, self._angles, self._laid + by)
