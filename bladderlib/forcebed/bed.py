"""The whole bed under a patient. It is a research model, and is not validated for clinical use."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import fminbound
from scipy.spatial import KDTree

from .. import _checks as check
from .._kernels import interruptible
from .._values import Floats, Points, Value
from ..dynamics._carrying import ContactSystem
from ..dynamics._term import Frame
from ..dynamics._validity import warn_if_unphysical
from ..dynamics.contact._flesh import Grip
from ..dynamics.contact._skin import clearance
from ..dynamics.contact.jointed import Jointed
from ..dynamics.contact.solid import Solid
from ..dynamics.rest import rest_shape, searching
from ..dynamics.solvers._system import Inputs, Stalled
from ..errors import InputError, Interrupted, ModelWarning, SolverError
from .cushion import bed_unit
from .lying import Lying, read_sites, worst
from .mat import CELL, Loads, PressureMap, checked_cell, squares
from .platform import Pose
from .setting import Setting
from .unit import Unit

MAX_UNITS = 100
BOTTOM = 5e-3  # m: a top that is nearer than this to its plate has bottomed out
OVERLAP = 0.01  # m, of two bladders' outlines, whose widest parts seldom meet
HANGING = 0.05  # m below the lowest plate
TOLERANCE, ROUGH = 1e-5, 1e-3  # of the weight


class Bottomed(Stalled):
    """Its arguments are the words for it, and that unit's pressure."""


@dataclass(frozen=True, eq=False, repr=False)
class Bed(Value):
    """A grid of units. The patient lies along x, about the line y = 0.

    Parameters
    ----------
    unit
        The bladder, platform and contact of each. It needs regulated air, and gravity.
    rows, columns
        How many units there are along x, and along y: at most 100 in all.
    gap
        The space between two empty bladders, in m.
    offset
        The y of the bed's middle, in m. By default a jointed patient is laid along a column, so
        that the spine is carried, with the spare column on their right (−y). A rigid body is laid
        along the middle. The result's `bed` has the offset that was used.
    cell
        The side of the sensor mat's squares, in m.

    Examples
    --------
    >>> import bladderlib as bl
    >>> bed = bl.forcebed.Bed(rows=7, columns=3)
    >>> bed
    Bed(7 × 3 units, 65 mm apart)
    >>> bed.level(3000).pressures.shape
    (7, 3)
    """

    unit: Unit = field(default_factory=bed_unit)
    rows: int = 7
    columns: int = 4
    gap: float = 0.065
    offset: float | None = None
    cell: float = CELL

    def __post_init__(self) -> None:
        check.instance("unit", self.unit, Unit)
        self._set(gap=check.number("gap", self.gap, "positive"), cell=checked_cell(self.cell))
        if self.offset is not None and abs(check.number("offset", self.offset)) > 10:
            raise InputError(f"offset is {self.offset:g} m. Is it in metres?")
        count = check.count("rows", self.rows, 1) * check.count("columns", self.columns, 1)
        if count > MAX_UNITS:
            raise InputError(f"a bed may have {MAX_UNITS} units, not {count}")
        if self.gap > self.spacing.min() / 2:
            raise InputError(f"gap is {self.gap:g} m, wider than a unit. Is it in metres?")
        if self.unit.model.air.law != "regulated" or self.unit.model.gravity <= 0:
            raise InputError("unit: a bed needs regulated air, and gravity")

    @property
    def spacing(self) -> Floats:
        """The distance from one unit's centre to the next, along x and along y, (2,) in m."""
        return np.ptp(self.unit.model.mesh.points[:, :2], axis=0) + self.gap

    @property
    def centres(self) -> Points:
        """The centre of each unit's base, (rows, columns, 3) in m."""
        cells = np.moveaxis(np.indices((self.rows, self.columns)), 0, -1)
        plan = (cells - cells.mean(axis=(0, 1))) * self.spacing + [0, self.offset or 0]
        return np.pad(plan, [(0, 0), (0, 0), (0, 1)])

    @property
    def max_pressure(self) -> float:
        """The highest pressure allowed, in Pa, found to 10 %.

        Beyond it an unloaded bladder would swell into the next, or burst.
        """
        return _max_pressure(self.unit, *self.spacing / 2)

    def level(self, pressure: float) -> Setting:
        """The setting of a level bed: every plate at home, and one pressure in every bladder.

        Parameters
        ----------
        pressure
            Gauge pressure in Pa.
        """
        shape = self.rows, self.columns
        pressures = np.full(shape, check.number("pressure", pressure, "positive"))
        return Setting(np.tile(self.unit.platform.home, (*shape, 1)), pressures)

    def solve(self, patient: Solid, setting: Setting | float) -> "Support":
        """Lower a patient onto the bed from straight above, and find where they come to rest.

        Parameters
        ----------
        patient
            What `patient` makes, or any other `Solid`.
        setting
            Each unit's pose and pressure. A number is the gauge pressure in Pa of a `level` bed.

        Returns
        -------
        Support
            The patient at rest, the bladders' shapes and forces, and the interface pressure.

        Raises
        ------
        InputError
            If the patient is off the bed, a pose is out of reach, or a pressure is too high.
        SolverError
            If the patient bottoms out on a plate, or is too heavy for the wall.
        """
        bed, setting = self._under(patient), self._checked(setting)
        bed._check_on(patient)
        with bed._working() as bar:
            return bed._support(bed._settle(patient, setting, None, bar), setting)

    def best_level(self, patient: Solid) -> "Support":
        """Find the one pressure, to 3 %, at which a level bed has the lowest peak on its mat.

        For a jointed patient, that is the peak at the worst bony site. Pressures that leave the
        patient within about 10 mm of a plate are passed over.

        Parameters
        ----------
        patient
            What `patient` makes, or any other `Solid`.

        Returns
        -------
        Support
            The patient at rest at that pressure, which is in its `setting`.

        Raises
        ------
        SolverError
            As `solve` does, and on Ctrl-C during the search. Its `run` is then the best `Setting`
            so far.
        """
        if (bed := self._under(patient)) is not self:
            return bed.best_level(patient)
        found: dict[float, ContactSystem] = {}
        peaks: dict[float, float] = {}

        def peak(log: float) -> float:
            nearest = found[min(found, key=lambda known: abs(known - log))] if found else None
            solid, shapes = _left_by(nearest) if nearest else (patient, None)
            with suppress(Bottomed):
                system = self._settle(solid, self.level(np.exp(log)), shapes, bar, trial=np.inf)
                # Without a margin, the patient may yet bottom out on being let go.
                if min(clearance(wall.mesh, wall.x) for wall in system.walls) > 2 * BOTTOM:
                    found[log], peaks[log] = system, worst(*self._read(system))
            return peaks.get(log, 1e9 * (20 - log))

        def stopped() -> Interrupted:
            best = min(peaks, key=lambda log: peaks[log], default=None)
            setting = None if best is None else self.level(np.exp(best))
            return Interrupted("interrupted while searching for a pressure", setting)

        self._check_on(patient)
        with self._working() as bar:
            # The best is near the weight over the outline, or lower if the wall takes much of it.
            high = np.log(min(3 * self._mean_pressure(patient), self.max_pressure))
            with interruptible(stopped):
                for low in high - np.log([4.5, 20, 90]):
                    fminbound(peak, low, high, xtol=0.045)
                    best = min(peaks, key=lambda log: peaks[log], default=high)
                    if best > low + 0.1:
                        break
                    high = best
            solid, shapes = _left_by(found[best]) if found else (patient, None)
            setting = self.level(np.exp(best))
            return self._support(self._settle(solid, setting, shapes, bar), setting)

    def _under(self, patient: Solid) -> "Bed":
        if self.offset is not None or not isinstance(patient, Jointed):
            return self
        return replace(self, offset=(self.columns % 2 - 1) * self.spacing[1] / 2)

    @cached_property
    def _half_sides(self) -> Floats:
        """Of the mat, which is centred on x = y = 0."""
        return np.abs(self.centres).max(axis=(0, 1))[:2] + self.spacing / 2 + self.gap

    def _read(self, system: ContactSystem) -> tuple[PressureMap, Floats | None]:
        """The mat, and the sites."""
        loads, grid = Loads.on(system), squares(self._half_sides, self.cell)
        return loads.map(grid), read_sites(_left_by(system)[0], loads, grid)

    def _checked(self, setting: Setting | float) -> Setting:
        setting = setting if isinstance(setting, Setting) else self.level(setting)
        if setting.pressures.shape != (self.rows, self.columns):
            raise InputError(f"setting is for {setting.pressures.shape} units, not this bed's")
        for row, column in np.ndindex(self.rows, self.columns):
            with check.located(f"setting, unit ({row}, {column})"):
                self.unit.platform.check(setting.poses[row, column])
        if (most := setting.pressures.max()) > 1.0001 * self.max_pressure:
            raise InputError(
                f"a pressure of {most:.0f} Pa is over the {self.max_pressure:.0f} Pa at which this "
                "wall would swell into its neighbour, or burst"
            )
        return setting

    def _check_on(self, patient: Solid) -> None:
        check.instance("patient", patient, Solid)
        half, middle = self.spacing * [self.rows, self.columns] / 2 - self.gap / 2, self.offset or 0
        if (beyond := (np.abs(patient.centres[:, :2] - [0, middle]) - half).max()) > 0:
            raise InputError(
                f"the patient is off the bed by {1e3 * beyond:.0f} mm. The bed reaches "
                f"±{half[0]:.2f} m along x, and from {middle - half[1]:.2f} to "
                f"{middle + half[1]:.2f} m along y"
            )

    @contextmanager
    def _working(self, task: str = "settling") -> Iterator[Any]:
        with searching("the patient does not come to rest", task) as bar:
            try:
                yield bar
            except Bottomed as cause:
                (words, pressure), most = cause.args, self.max_pressure
                if pressure > 0.9 * most:
                    advice = f"is too heavy for this wall, which holds {most:.0f} Pa, and {words}"
                else:
                    advice = f"{words}. Raise its pressure, to {most:.0f} Pa at most"
                raise SolverError(f"the patient {advice}") from None

    def _mean_pressure(self, patient: Solid, pixel: float = 0.005) -> float:
        """The weight over the outline seen from above."""
        plan, reach = patient.centres[:, :2], patient.radii.max()
        axes = (np.arange(a.min() - reach, a.max() + reach, pixel) for a in plan.T)
        pixels = KDTree(np.reshape(np.meshgrid(*axes), (2, -1)).T)
        covered = set().union(*pixels.query_ball_point(plan, patient.radii))
        return patient.mass * self.unit.model.gravity / (max(len(covered), 1) * pixel**2)

    def _inputs(self, at: int, controls: Floats) -> Inputs:
        """Of the `at`-th unit, from its height, roll, pitch and pressure."""
        centre, tilt = self.unit.platform._frame(*controls[:3])
        return Inputs(float(controls[3]), Frame(self.centres.reshape(-1, 3)[at] + centre, tilt))

    def _settle(
        self,
        solid: Solid,
        setting: Setting,
        shapes: Any,
        bar: Any,
        trial: float = 0,
        grips: Sequence[Grip] = (),
    ) -> ContactSystem:
        """From `shapes` with the solid where it is, or if there are none, from empty bladders.

        A `trial` holds the solid, stops at a rough tolerance, and gives up after that many steps.
        With `grips`, the solid has been let go of already.
        """
        model, low = self.unit.model, [False] * 3
        inputs = [self._inputs(at, controls) for at, controls in enumerate(setting._controls)]
        lying, shapes = self.unit._lowered(inputs, solid) if shapes is None else (solid, shapes)
        system = ContactSystem(model, self.unit.contact, lambda t: inputs, lying, self.gap)
        if grips:
            system.grip(grips)

        def watch(last: bool = False) -> None:
            heights = [clearance(model.mesh, wall.x) for wall in system.walls]
            low.append(min(heights) < BOTTOM)
            if 0 < trial < len(low):
                raise Stalled("the trial is too far off")
            if all(low[-1 if last else -3 :]):  # a step may overshoot
                row, column = divmod(int(np.argmin(heights)), self.columns)
                words = f"bottoms out on the plate of unit ({row}, {column})"
                raise Bottomed(words, setting.pressures[row, column])

        system.settle(shapes, bar, ROUGH if trial else TOLERANCE, trial > 0, watch)
        watch(last=True)
        return system

    def _travel_times(self, settings: Sequence[Setting]) -> Floats:
        """From each setting to the next, in s, with the actuators at full speed."""
        platform = self.unit.platform
        lengths = [[platform._lengths(c[:3]) for c in setting._controls] for setting in settings]
        return np.abs(np.diff(lengths, axis=0)).max(axis=(1, 2), initial=0) / platform.speed

    def _overlaps(self, extents: Floats) -> Floats:
        """How far each pair of neighbours intrudes, from `extents` (units, low or high, x or y)."""
        boxes = extents.reshape(self.rows, self.columns, 2, 2, *extents.shape[3:])
        pairs = boxes[:-1, :, 1, 0] - boxes[1:, :, 0, 0], boxes[:, :-1, 1, 1] - boxes[:, 1:, 0, 1]
        return np.concatenate([pair.reshape(-1, *extents.shape[3:]) for pair in pairs])

    def _support(self, system: ContactSystem, setting: Setting) -> "Support":
        (solid, shapes), shape = _left_by(system), (self.rows, self.columns, -1, 3)
        x = np.array([wall.frame.to_world(wall.x) for wall in system.walls])
        extents = np.stack([x.min(axis=1), x.max(axis=1)], axis=1)[..., :2]
        if (overlap := self._overlaps(extents).max(initial=0)) > OVERLAP:
            warnings.warn(
                f"neighbouring bladders reach {1e3 * overlap:.0f} mm past each other. The model "
                "has no contact between them, so a real bed may differ",
                ModelWarning,
                stacklevel=3,
            )
        if isinstance(solid, Jointed) and solid.centres[:, 2].min() < x[..., 2].min() - HANGING:
            words = "a limb has fallen over the edge, or between two units, and hangs there"
            warnings.warn(words, ModelWarning, stacklevel=3)
        warn_if_unphysical(self.unit.model, shapes, stacklevel=4, plate=False)
        forces, moments = np.moveaxis(np.reshape([t.wrench for t in system.touches], shape), 2, 0)
        (mat, sites), rows = self._read(system), np.arange(len(x)).reshape(self.rows, -1)
        peaks = np.array([Loads.on(system, row).pressure([mat.x, mat.y]).max() for row in rows])
        extras = sites, peaks, system.grips()
        return Support(
            self, setting, solid, np.reshape(shapes, shape), forces, moments, mat, *extras
        )

    def __repr__(self) -> str:
        return f"Bed({self.rows} × {self.columns} units, {1e3 * self.gap:g} mm apart)"


@dataclass(frozen=True, eq=False, repr=False)
class Support(Lying):
    """A patient at rest on a bed, as `Bed.solve` returns it.

    Parameters
    ----------
    bed
        The bed, with the offset that was used.
    setting
        Each unit's pose and pressure.
    patient
        The body, where it has come to lie.
    shapes
        Each bladder's nodes in its plate's frame, (rows, columns, N, 3) in m.
    forces
        The force that each unit exerts on the patient, (rows, columns, 3) in N.
    moments
        Each unit's moment about the patient's centre of mass, (rows, columns, 3) in N·m.
    mat
        The interface pressure: that between the patient and the bed.
    """

    bed: Bed
    setting: Setting
    patient: Solid
    shapes: Points
    forces: Points
    moments: Points
    mat: PressureMap
    _sites: Floats | None = None
    _row_peaks: Floats = field(default_factory=lambda: np.zeros(0))  # of each row's own bladders
    _grips: Sequence[Grip] = ()

    @property
    def table(self) -> pd.DataFrame:
        """Each unit's setting and the weight that it carries, by row and column.

        The columns are height (m), roll and pitch (rad), pressure (Pa) and load (N).
        """
        loads = self.forces[..., 2]
        units = pd.MultiIndex.from_tuples(np.ndindex(loads.shape), names=["row", "column"])
        table = pd.DataFrame(self.setting._controls, units, [*Pose._fields, "pressure"])
        return table.assign(load=loads.ravel())

    @property
    def clearance(self) -> float:
        """The least height of any bladder's top above its plate, in m."""
        return float(self._clearances.min())

    @property
    def _clearances(self) -> Floats:
        mesh = self.bed.unit.model.mesh
        return np.array([[clearance(mesh, x) for x in row] for row in self.shapes])

    def _firmed(self, within: float, factor: float) -> Floats:
        """The pressures, times a `factor` where a top is `within` so many m of its plate."""
        pressures = self.setting.pressures
        firmer = np.minimum(factor * pressures, self.bed.max_pressure)
        return np.where(self._clearances < within, firmer, pressures)

    @property
    def imbalance(self) -> tuple[float, float]:
        """How far the patient is from equilibrium, as two ratios that should be near 0.

        They are the net force over the weight, and the net moment over the weight times 0.1 m.
        """
        weight = self.patient.mass * self.bed.unit.model.gravity
        force = self.forces.sum(axis=(0, 1)) - [0, 0, weight]
        moment = self.moments.sum(axis=(0, 1)) / 0.1
        return float(np.linalg.norm(force) / weight), float(np.linalg.norm(moment) / weight)

    def __repr__(self) -> str:
        used, pressures = self.forces[..., 2] > 0, self.setting.pressures
        span = "{:.0f} to {:.0f}" if np.ptp(pressures[used]) else "{:.0f}"
        return (
            f"Support({self.patient.mass:.3g} kg on {used.sum()} units at "
            f"{span.format(pressures[used].min(), pressures[used].max())} Pa, "
            f"{1e3 * self.clearance:.0f} mm clear of the plates;\n  {self.mat})"
        )


@lru_cache(maxsize=16)
def _max_pressure(unit: Unit, *room: float) -> float:
    pressure, x = 100.0, None
    while pressure < 1e5:
        try:
            x = rest_shape(unit.model, 1.1 * pressure, x).x
        except SolverError:
            break
        if (x[:, :2] > room).any():
            break
        pressure *= 1.1
    return pressure


def _left_by(system: ContactSystem) -> tuple[Solid, list[Points]]:
    assert system.body
    return system.body.now(), [wall.x.copy() for wall in system.walls]
