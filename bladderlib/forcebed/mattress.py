"""A plain foam mattress, which any cleverer bed has to be compared with."""

from dataclasses import dataclass

import numpy as np

from .. import _checks as check
from .._values import Floats, Value
from ..dynamics.contact._flesh import SPACING, Pressing
from ..dynamics.contact._skeleton import Skeleton
from ..dynamics.contact.jointed import Jointed
from ..dynamics.contact.solid import Solid
from ..dynamics.rest import searching
from ..dynamics.solvers._search import Search
from ..dynamics.solvers._system import System
from ..errors import InputError, SolverError
from .anatomy import MODULUS
from .lying import Lying, read_sites
from .mat import CELL, Loads, PressureMap, checked_cell, squares

GRAVITY = 9.80665
CRUSHED = 0.7  # of its thickness: pressed farther, foam's cells have closed and it turns hard
MAX_REACH = 2.0  # m, from the middle


@dataclass(frozen=True, eq=False)
class Mattress(Value):
    """Foam as an elastic foundation: pressure = stiffness × indentation, at each point alone.

    Its top is the plane z = 0. It has no edges, no cover and no friction.

    Parameters
    ----------
    stiffness
        In Pa/m. The default is a slab 150 mm thick with a modulus of 12 kPa.
    thickness
        In m. A patient who sinks through 70 % of it has bottomed out.
    cell
        The side of the sensor mat's squares, in m.
    """

    stiffness: float = 8e4
    thickness: float = 0.15
    cell: float = CELL

    def __post_init__(self) -> None:
        self._set(**{name: check.number(name, v, "positive") for name, v in vars(self).items()})
        checked_cell(self.cell)
        if self.thickness > 1:
            raise InputError(f"thickness is {self.thickness:g} m. Is it in metres?")

    def solve(self, patient: Solid) -> "FoamSupport":
        """Lower a patient from straight above, until the foam carries them.

        Parameters
        ----------
        patient
            What `patient` makes, jointed or rigid, or any other `Solid`.

        Returns
        -------
        FoamSupport
            Like a bed's `Support`, it has the `patient` at rest, the interface pressure as `mat`,
            and for a jointed patient the bony `sites`.

        Raises
        ------
        SolverError
            If the patient bottoms out.

        Examples
        --------
        The mat under a ball of 2 kg reads its weight, in N:

        >>> import bladderlib as bl
        >>> ball = bl.forcebed.Solid.ball(radius=0.1, mass=2)
        >>> round(bl.forcebed.Mattress().solve(ball).mat.force, 1)
        19.6
        """
        check.instance("patient", patient, Solid)
        half = (np.abs(patient.centres[:, :2]) + patient.radii[:, None]).max(axis=0) + 0.1
        if half.max() > MAX_REACH:
            raise InputError(f"the patient must lie within {MAX_REACH:g} m of x = y = 0")
        above = patient.moved([0, 0, (patient.radii - patient.centres[:, 2]).max()])
        jointed = above if isinstance(above, Jointed) else Jointed.of(above, MODULUS / 0.03)
        body = _OnFoam(jointed, self.stiffness, half)

        def watch() -> None:
            depths = body.radii - body.centres[:, 2]
            if depths.max() > margin * CRUSHED * self.thickness:
                x, y = body.centres[depths.argmax(), :2]
                raise SolverError(
                    f"the patient bottoms out at x = {x:z.2f} and y = {y:z.2f} m, through over "
                    f"{CRUSHED:.0%} of the foam. Raise its stiffness, in Pa/m, or its thickness, "
                    "or change a pose that digs a limb in"
                )

        with searching("the patient does not come to rest", "settling") as bar:
            margin = 1.5  # a step may overshoot
            search = Search(System([], lambda t: [], {"body": body}), body.q, bar, watch)
            search.settle(1e-6 * patient.mass * GRAVITY)
        margin, now, grid = 1.0, body.now(), squares(half, self.cell)
        watch()
        loaded = body.pressing.loaded
        loads = Loads(body.points[loaded], -body.pressing.forces[loaded, 2], SPACING)
        # A site lies as far down as it has sunk, which is where the force on it acts.
        loads.places[:, 2] -= loads.forces / SPACING**2 / self.stiffness
        lying = now if isinstance(patient, Jointed) else Solid(now.centres, now.radii, now.masses)
        return FoamSupport(self, lying, loads.map(grid), read_sites(lying, loads, grid))


@dataclass(frozen=True, eq=False, repr=False)
class FoamSupport(Lying):
    """A patient at rest on foam, as `Mattress.solve` returns it.

    Parameters
    ----------
    mattress
        The foam.
    patient
        The body, where it has come to lie.
    mat
        The interface pressure: that between the patient and the foam.
    """

    mattress: Mattress
    patient: Solid
    mat: PressureMap
    _sites: Floats | None

    def __repr__(self) -> str:
        depth = (self.patient.radii - self.patient.centres[:, 2]).max()
        return f"FoamSupport({self.patient.mass:.3g} kg, {1e3 * depth:.0f} mm deep;\n  {self.mat})"


class _OnFoam(Skeleton):
    """The foam has no coordinates of its own, so it is one more force on the body."""

    def __init__(self, solid: Jointed, stiffness: float, half: Floats) -> None:
        plan = np.stack(np.meshgrid(*squares(half, SPACING), [0.0]), axis=-1)
        self.points, self.foam = plan.reshape(-1, 3), stiffness
        super().__init__(solid, GRAVITY)

    def load(self, t: float, q: Floats, u: Floats, resting: bool) -> None:
        super().load(t, q, u, resting)
        every, areas = np.arange(len(self.radii)), np.full(len(self.points), SPACING**2)
        self.pressing = Pressing(self, every, self.points, areas, self.foam, vertical=True)

    def tangent(self) -> Floats:
        _, own, jacobian = self.pressing.stiffness()
        return super().tangent() + jacobian.T @ own @ jacobian
