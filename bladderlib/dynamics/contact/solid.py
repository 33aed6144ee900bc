"""What lies on a bladder: a rigid body made of spheres."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks as check
from ..._values import Floats, Points, Value
from ..._vectors import ZERO
from ...errors import InputError

MAX_SPHERES = 2000


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Solid(Value):
    """A rigid body made of uniform spheres, which are fixed to one another and may overlap.

    Parameters
    ----------
    centres
        The spheres' centres, (K, 3) in m.
    radii
        In m: one number, or one for each sphere.
    mass
        In kg: the total, which is shared by volume, or one value for each sphere. The attribute
        `masses` has each sphere's, (K,).
    velocity
        That of the centre of mass, (x, y, z) in m/s.
    spin
        The angular velocity, (x, y, z) in rad/s.

    Examples
    --------
    >>> import bladderlib as bl
    >>> dumbbell = bl.forcebed.Solid([(0, 0, 0.2), (0.1, 0, 0.2)], radii=0.02, mass=[1, 3])
    >>> dumbbell.mass, dumbbell.centre.round(3).tolist()
    (4.0, [0.075, 0.0, 0.2])
    """

    centres: Points
    radii: Floats
    masses: Floats
    velocity: Points
    spin: Points

    def __init__(
        self,
        centres: ArrayLike,
        radii: ArrayLike,
        mass: ArrayLike,
        velocity: ArrayLike = ZERO,
        spin: ArrayLike = ZERO,
    ) -> None:
        centres = check.shaped("centres", centres, (None, 3))
        if not 1 <= (count := len(centres)) <= MAX_SPHERES:
            raise InputError(f"centres must hold 1 to {MAX_SPHERES} spheres, not {count}")
        radii, mass = check.array("radii", radii, "positive"), check.array("mass", mass, "positive")
        for name, value in (("radii", radii), ("mass", mass)):
            if value.shape not in ((), (count,)):
                raise InputError(f"{name} must be one number, or one for each of {count} spheres")
        radii = np.full(count, radii)
        self._set(
            centres=centres,
            radii=radii,
            masses=mass if mass.ndim else mass * radii**3 / (radii**3).sum(),
            velocity=check.shaped("velocity", velocity, (3,)),
            spin=check.shaped("spin", spin, (3,)),
        )

    @classmethod
    def ball(
        cls,
        radius: float,
        mass: float,
        at: ArrayLike = ZERO,
        velocity: ArrayLike = ZERO,
        spin: ArrayLike = ZERO,
    ) -> "Solid":
        """A solid that is one sphere.

        Parameters
        ----------
        radius
            In m.
        mass
            In kg.
        at
            Its centre, (x, y, z) in m.
        velocity
            That of the centre of mass, (x, y, z) in m/s.
        spin
            The angular velocity, (x, y, z) in rad/s.
        """
        radius = check.number("radius", radius, "positive")
        return cls([check.shaped("at", at, (3,))], radius, mass, velocity, spin)

    @property
    def mass(self) -> float:
        """The total mass in kg."""
        return float(self.masses.sum())

    @property
    def centre(self) -> Points:
        """The centre of mass, (3,) in m."""
        return self.masses @ self.centres / self.mass

    @property
    def inertia(self) -> Floats:
        """The inertia tensor about the centre of mass, (3, 3) in kg·m²."""
        arms = self.centres - self.centre
        moments = arms.T * self.masses @ arms
        return (np.trace(moments) + 0.4 * self.masses @ self.radii**2) * np.eye(3) - moments

    def moved(self, by: ArrayLike) -> "Solid":
        """A copy of the body in another place, with the same velocity and spin.

        Parameters
        ----------
        by
            The shift, (x, y, z) in m.
        """
        centres = self.centres + check.shaped("by", by, (3,))
        return Solid(centres, self.radii, self.masses, self.velocity, self.spin)

    def __repr__(self) -> str:
        count, centre = len(self.radii), ", ".join(f"{1e3 * c:.1f}" for c in self.centre)
        return f"Solid({count} sphere{'s' * (count > 1)}, {self.mass:.4g} kg, at ({centre}) mm)"
