"""The whole bed under a patient. It is a research model, and is not validated for clinical use."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial import KDTree

from .. import _checks as check
from .._kernels import interruptible
from .._progress import progress_bar
from .._threads import one_thread
from .._values import Floats, Points, Value
from ..dynamics._system import Stalled
from ..dynamics._validity import warn_if_crossed
from ..dynamics.rest import rest_shape
from ..errors import InputError, Interrupted, ModelWarning, SolverError
from ._assembly import Assembly
from ._settling import Search, lowered, settle
from ._skin import clearance
from ._station import Plate
from .cushion import bed_unit
from .mat import read, squares
from .solid import Solid
from .support import Setting, Support
from .unit import Unit

MAX_UNITS = 100
BOTTOM = 5e-3  # m: a top that is nearer than this to its plate has bottomed out
OVERLAP = 0.01  # m, of two bladders' outlines, whose widest parts seldom meet
TOLERANCE = 1e-5  # of the weight


class Bottomed(Stalled):
    """Its arguments are the words for it, and that unit's pressure."""


@dataclass(frozen=True, eq=False, repr=False)
class Bed(Value):
    """`rows` of units along x by `columns` along y, `gap` m apart, and centred on x = y = 0."""

    unit: Unit = field(default_factory=bed_unit)
    rows: int = 7
    columns: int = 4
    gap: float = 0.065

    def __post_init__(self) -> None:
        check.instance("unit", self.unit, Unit)
        self._set(gap=check.number("gap", self.gap, "positive"))
        count = check.count("rows", self.rows, 1) * check.count("columns", self.columns, 1)
        if count > MAX_UNITS:
            raise InputError(f"a bed may have {MAX_UNITS} units, not {count}")
        if self.gap > self.spacing.min() / 2:
            raise InputError(f"gap is {self.gap:g} m, wider than a unit. Is it in metres?")
        if self.unit.model.air.law != "regulated" or self.unit.model.gravity <= 0:
            raise InputError("unit: a bed needs regulated air, and gravity")

    @property
    def spacing(self) -> Floats:
        """From one unit to the next along x and along y, in m."""
        return np.ptp(self.unit.model.mesh.points[:, :2], axis=0) + self.gap

    @property
    def centres(self) -> Points:
        """The centre of each unit's base, (rows, columns, 3)."""
        cells = np.moveaxis(np.indices((self.rows, self.columns)), 0, -1)
        return np.pad((cells - cells.mean(axis=(0, 1))) * self.spacing, [(0, 0), (0, 0), (0, 1)])

    @cached_property
    def max_pressure(self) -> float:
        """In Pa, to 10 %: beyond it an empty bladder would swell into the next, or burst."""
        pressure, x = 100.0, None
        while pressure < 1e5:
            try:
                x = rest_shape(self.unit.model, 1.1 * pressure, x).x
            except SolverError:
                break
            if (x[:, :2] > self.spacing / 2).any():
                break
            pressure *= 1.1
        return pressure

    def level(self, pressure: float) -> Setting:
        """Every plate at home, and one pressure in Pa."""
        shape = self.rows, self.columns
        pressures = np.full(shape, check.number("pressure", pressure, "positive"))
        return Setting(np.tile(self.unit.platform.home, (*shape, 1)), pressures)

    def solve(self, patient: Solid, setting: Setting | float) -> Support:
        """The patient at rest, lowered from straight above. A number stands for `level`.

        Raises InputError if the patient is off the bed, and SolverError if the patient bottoms out
        on a plate or is too heavy for the wall.
        """
        setting = self._checked(setting)
        with self._working(patient) as bar:
            return self._support(self._settle(patient, setting, None, bar), setting)

    def best_level(self, patient: Solid) -> Support:
        """The level bed at the one pressure, to 3 %, that gives the lowest peak.

        Pressures that leave the patient within 10 mm of a plate are passed over. Ctrl-C during the
        search raises SolverError, whose `run` is the best Setting so far.
        """
        found: dict[float, Search] = {}
        peaks: dict[float, float] = {}

        def peak(log: float) -> float:
            nearest = found[min(found, key=lambda known: abs(known - log))] if found else None
            solid, shapes = _left_by(nearest) if nearest else (patient, None)
            with suppress(Bottomed):
                search = self._settle(solid, self.level(np.exp(log)), shapes, bar, 1e-3, True)
                stations = search.assembly.stations
                # Without a margin, the patient may yet bottom out on being let go.
                if min(clearance(s.mesh, s.x) for s in stations) > 2 * BOTTOM:
                    found[log], peaks[log] = search, read(stations, self._grid).peak
            return peaks.get(log, 1e9 * (20 - log))

        def stopped() -> Interrupted:
            best = min(peaks, key=lambda log: peaks[log], default=None)
            setting = None if best is None else self.level(np.exp(best))
            return Interrupted("interrupted while searching for a pressure", setting)

        with self._working(patient) as bar:
            # The best is near the weight over the outline, or lower if the wall takes much of it.
            high = np.log(min(3 * self._mean_pressure(patient), self.max_pressure))
            with interruptible(stopped):
                for low in high - np.log([4.5, 20, 90]):
                    minimize_scalar(
                        peak, bounds=(low, high), method="bounded", options={"xatol": 0.045}
                    )
                    best = min(peaks, key=lambda log: peaks[log], default=high)
                    if best > low + 0.1:
                        break
                    high = best
            solid, shapes = _left_by(found[best]) if found else (patient, None)
            setting = self.level(np.exp(best))
            return self._support(self._settle(solid, setting, shapes, bar), setting)

    @cached_property
    def _grid(self) -> list[Floats]:
        return squares(self.spacing * [self.rows, self.columns] / 2 + self.gap)

    def _checked(self, setting: Setting | float) -> Setting:
        setting = setting if isinstance(setting, Setting) else self.level(setting)
        if setting.pressures.shape != (self.rows, self.columns):
            raise InputError(f"setting is for {setting.pressures.shape} units, not this bed's")
        for row, column in np.ndindex(self.rows, self.columns):
            try:
                self.unit.platform.check(setting.poses[row, column])
            except InputError as error:
                raise InputError(f"setting, unit ({row}, {column}): {error}") from None
        if (most := setting.pressures.max()) > 1.0001 * self.max_pressure:
            raise InputError(
                f"a pressure of {most:.0f} Pa is over the {self.max_pressure:.0f} Pa at which this "
                "wall would swell into its neighbour, or burst"
            )
        return setting

    @contextmanager
    def _working(self, patient: Solid, text: str = "settling: step {n}") -> Iterator[Any]:
        check.instance("patient", patient, Solid)
        half = self.spacing * [self.rows, self.columns] / 2 - self.gap / 2
        if (beyond := (np.abs(patient.centres[:, :2]) - half).max()) > 0:
            raise InputError(
                f"the patient is off the bed by {1e3 * beyond:.0f} mm. It reaches "
                f"±{half[0]:.2f} m along x and ±{half[1]:.2f} m along y"
            )
        try:
            with (
                progress_bar(text + ", {elapsed}") as bar,
                one_thread(),
                np.errstate(all="ignore"),
                interruptible(),
            ):
                yield bar
        except Bottomed as cause:
            (words, pressure), most = cause.args, self.max_pressure
            if pressure > 0.9 * most:
                advice = f"is too heavy for this wall, which holds {most:.0f} Pa, and {words}"
            else:
                advice = f"{words}. Raise its pressure, to {most:.0f} Pa at most"
            raise SolverError(f"the patient {advice}") from None
        except Stalled as cause:
            raise SolverError(f"the patient does not come to rest: {cause}") from None

    def _mean_pressure(self, patient: Solid, pixel: float = 0.005) -> float:
        """The weight over the outline seen from above."""
        plan, reach = patient.centres[:, :2], patient.radii.max()
        axes = (np.arange(a.min() - reach, a.max() + reach, pixel) for a in plan.T)
        pixels = KDTree(np.reshape(np.meshgrid(*axes), (2, -1)).T)
        covered = set().union(*pixels.query_ball_point(plan, patient.radii))
        return patient.mass * self.unit.model.gravity / (max(len(covered), 1) * pixel**2)

    def _plate(self, at: int, controls: Floats) -> Plate:
        """Of the `at`-th unit, from its height, roll, pitch and pressure."""
        centre, turn = self.unit.platform._frame(*controls[:3])
        return Plate(self.centres.reshape(-1, 3)[at] + centre, turn, float(controls[3]))

    def _settle(
        self,
        solid: Solid,
        setting: Setting,
        shapes: Sequence[Points] | None,
        bar: Any,
        tolerance: float = TOLERANCE,
        held: bool = False,
        patience: float = np.inf,
    ) -> Search:
        """From `shapes` with the solid where it is, or else from empty bladders."""
        model, low = self.unit.model, [False] * 3
        plates = [self._plate(at, controls) for at, controls in enumerate(setting._controls)]
        if shapes is None:
            empty = {p: self.unit._unloaded(p) for p in np.unique(setting.pressures)}
            shapes = [empty[p] for p in setting.pressures.flat]
            solid = lowered(model, plates, shapes, solid)

        def watch(assembly: Assembly, last: bool = False) -> None:
            heights = [clearance(model.mesh, station.x) for station in assembly.stations]
            low.append(min(heights) < BOTTOM)
            if len(low) > patience:
                raise Stalled("the trial is too far off")
            if all(low[-1 if last else -3 :]):  # a step may overshoot
                row, column = divmod(int(np.argmin(heights)), self.columns)
                words = f"bottoms out on the plate of unit ({row}, {column})"
                raise Bottomed(words, setting.pressures[row, column])

        search = settle(
            model, self.unit.contact, plates, shapes, solid, bar, tolerance, held, watch
        )
        watch(search.assembly, last=True)
        return search

    def _overlaps(self, extents: Floats) -> Floats:
        """How far each pair of neighbours intrudes, from `extents` (units, low or high, x or y)."""
        boxes = extents.reshape(self.rows, self.columns, 2, 2, *extents.shape[3:])
        pairs = boxes[:-1, :, 1, 0] - boxes[1:, :, 0, 0], boxes[:, :-1, 1, 1] - boxes[:, 1:, 0, 1]
        return np.concatenate([pair.reshape(-1, *extents.shape[3:]) for pair in pairs])

    def _support(self, search: Search, setting: Setting) -> Support:
        stations, shape = search.assembly.stations, (self.rows, self.columns, -1, 3)
        solid, shapes = _left_by(search)
        x = np.array([station.world(station.x) for station in stations])
        extents = np.stack([x.min(axis=1), x.max(axis=1)], axis=1)[..., :2]
        if (overlap := self._overlaps(extents).max(initial=0)) > OVERLAP:
            warnings.warn(
                f"neighbouring bladders reach {1e3 * overlap:.0f} mm past each other. The model "
                "has no contact between them, so a real bed may differ",
                ModelWarning,
                stacklevel=3,
            )
        warn_if_crossed(shapes, self.unit.model.mesh.quads, stacklevel=4)
        forces, moments = np.reshape([s.wrench for s in stations], shape).transpose(2, 0, 1, 3)
        mat = read(stations, self._grid)
        return Support(self, setting, solid, np.reshape(shapes, shape), forces, moments, mat)

    def __repr__(self) -> str:
        return f"Bed({self.rows} × {self.columns} units, {1e3 * self.gap:g} mm apart)"


def _left_by(search: Search) -> tuple[Solid, list[Points]]:
    assert search.assembly.body
    return search.assembly.body.now(True), [s.x.copy() for s in search.assembly.stations]
