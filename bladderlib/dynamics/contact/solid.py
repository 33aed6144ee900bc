"""What lies on a bladder: a rigid body made of spheres."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import _checks as check
from ..._values import Floats, Points, Value
from ..._vectors import ZERO
from ...errors import InputError

MAX_SPHERES = 2000


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Solid(Value):
    """Uniform spheres, fixed to one another. They may overlap.

    centres   (K, 3) in m
    radii     in m: one number, or one for each sphere
    mass      in kg: the total, shared by volume, or one value for each sphere
    velocity  of the centre of mass, in m/s
    spin      angular velocity, in rad/s
    """

    centres: Points
    radii: Floats
    masses: Floats
    velocity: Points
    spin: Points

    def __init__(
        self, centres: Any, radii: Any, mass: Any, velocity: Any = ZERO, spin: Any = ZERO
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
        cls, radius: float, mass: float, at: Any = ZERO, velocity: Any = ZERO, spin: Any = ZERO
    ) -> "Solid":
        """One sphere, centred `at`."""
        radius = check.number("radius", radius, "positive")
        return cls([check.shaped("at", at, (3,))], radius, mass, velocity, spin)

    @property
    def mass(self) -> float:
        return float(self.masses.sum())

    @property
    def centre(self) -> Points:
        """The centre of mass, (3,)."""
        return self.masses @ self.centres / self.mass

    @property
    def inertia(self) -> Floats:
        """About the centre of mass, (3, 3) in kg·m²."""
        arms = self.centres - self.centre
        moments = arms.T * self.masses @ arms
        return (np.trace(moments) + 0.4 * self.masses @ self.radii**2) * np.eye(3) - moments

    def moved(self, by: Any) -> "Solid":
        """The same body, shifted by (x, y, z) in m."""
        centres = self.centres + check.shaped("by", by, (3,))
        return Solid(centres, self.radii, self.masses, self.velocity, self.spin)

    def __repr__(self) -> str:
        count, centre = len(self.radii), ", ".join(f"{1e3 * c:.1f}" for c in self.centre)
        return f"Solid({count} sphere{'s' * (count > 1)}, {self.mass:.4g} kg, at ({centre}) mm)"
