"""A trust-region search over the units' controls, on the bed's linear response."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from .._kernels import interruptible
from .._values import Floats, Mask
from ..dynamics.contact.jointed import Jointed
from ..dynamics.solvers._system import Stalled
from ..errors import Interrupted
from ._response import UNITS, Readings, Response, readings
from .bed import Bed, Support, _left_by
from .lying import worst
from .setting import Setting

POWERS = 8, 20  # of the norm that stands for the peak, at the first step and the last
# The trust region in UNITS, at first and at most: for a rigid body, and for a jointed one, whose
# limbs answer a change less linearly.
RADII = (0.8, 1.5), (0.5, 0.7)
CLEARANCE = 0.3  # of a bladder's height. Pressed lower, its rim folds, and the readings are rough
INTRUSION = 0.005  # m of lost clearance, or of overlap, that costs as much as the peak
SHEAR = 0.02  # of the weight: a sideways force that does
LEVER = 0.05  # m: the arm at which that force makes a rolling moment that does
SPARING = 6.0  # how much more a pascal costs in a row that is to rest
PATIENCE = 25  # Newton steps for a trial
LEAST_PRESSURE = 200.0  # Pa


def improve(support: Support, setting: Setting, steps: int, spared: Mask, bar: Any) -> Support:
    """From a setting near the support's own. `spared` marks rows of units to unload."""
    bed, weight = support.bed, support.patient.mass * support.bed.unit.model.gravity
    shapes = support.shapes.reshape(bed.rows * bed.columns, -1, 3)
    system = bed._settle(support.patient, setting, shapes, bar, trial=np.inf)
    sparing = np.repeat(spared, bed.columns)
    jointed = isinstance(support.patient, Jointed)
    (radius, widest), response, accepted = RADII[jointed], None, [(setting, *_left_by(system))]
    powers, retries = list(np.geomspace(*POWERS, steps)), jointed * (steps // 2)
    with interruptible(lambda: Interrupted("interrupted while improving the setting", setting)):
        while powers:
            controls, power = setting._controls, powers.pop(0)
            response = response or Response(bed, system, controls)
            cost = _Cost(bed, response, power, weight, sparing)
            trial, hoped = cost.best(controls, radius)
            solid, nodes = response.guess(((trial - controls)[response.active] / UNITS).ravel())
            try:
                tried = bed._settle(solid, setting._with(trial), nodes, bar, PATIENCE)
                left = np.linalg.norm(cost.residuals(readings(bed, tried))) / cost.size
                gain = (1 - left) / max(1 - hoped, 1e-9)
            except Stalled:
                gain = -1.0
            if gain > 0:
                system, setting, response = tried, setting._with(trial), None
                accepted.append((setting, *_left_by(system)))
            elif retries:
                powers, retries = [power, *powers], retries - 1
            radius = min(radius * (0.5 if gain < 0.25 else 1.5 if gain > 0.7 else 1.0), widest)
        # Trials hold the patient. A limb can slump on being let go, so the last few are compared.
        released = [
            (bed._settle(solid, kept, rested, bar), kept)
            for kept, solid, rested in accepted[-3 if jointed and not spared.any() else -1 :]
        ]
        return bed._support(*min(released, key=lambda pair: worst(*bed._read(pair[0]))))


@dataclass
class _Cost:
    """Residuals whose squares are to be small."""

    bed: Bed
    response: Response
    power: float
    weight: float
    spared: Mask  # by unit

    def __post_init__(self) -> None:
        self.peak = Readings.of(self.response.values).cells.sum(axis=0).max()
        self.size = np.linalg.norm(self.residuals(self.response.values))

    def linear(self, values: Floats) -> Floats:
        """The mat twice, the sideways wrench, the clearances and the overlaps, each to scale."""
        now = Readings.of(values)
        cells, spared = (
            now.cells.sum(0) / self.peak,
            SPARING * now.cells[self.spared].sum(0) / self.peak,
        )
        # What the hands that hold the patient must resist: sliding, rolling over, and swivelling.
        x, y, _, roll, _, yaw = now.wrench.sum(0) / (SHEAR * self.weight)
        sideways = np.array([x, y, roll / LEVER, yaw])
        gaps = -now.clearance / INTRUSION, self.bed._overlaps(now.extents) / INTRUSION
        return np.concatenate([cells, spared, sideways, -sideways, *gaps])

    def excess(self, values: Floats) -> tuple[Floats, Floats]:
        """How far each of those is over its bound, and the power that it is raised to."""
        over, cells, units = self.linear(values), Readings.of(values).cells.shape[1], len(values)
        height = self.bed.unit.model.mesh.points[:, 2].max()
        over[2 * cells + 8 : 2 * cells + 8 + units] += CLEARANCE * height / INTRUSION
        return over.clip(0), np.where(np.arange(len(over)) < cells, self.power / 2, 1)

    def residuals(self, values: Floats) -> Floats:
        return np.power(*self.excess(values))

    def best(self, controls: Floats, radius: float) -> tuple[Floats, float]:
        """The controls that the linear response likes best, and the share of the cost left."""
        values, slopes, active = self.response.values, self.response.slopes, self.response.active
        low, high = ((end - controls[active]) / UNITS for end in limits(self.bed, controls[active]))
        bounds = np.clip(low, -radius, -1e-9).ravel(), np.clip(high, 1e-9, radius).ravel()
        by, restraint = self.linear(slopes), 0.03 / radius * np.eye(slopes.shape[-1])
        live = by.any(axis=1) | (self.residuals(values) > 0)

        def residuals(change: Floats) -> Floats:
            own = self.residuals(values + slopes @ change)[live] / self.size
            return np.append(own, restraint @ change)

        def jacobian(change: Floats) -> Floats:
            over, power = self.excess(values + slopes @ change)
            steepness = (over > 0) * power * over ** (power - 1) / self.size
            return np.vstack([steepness[live, None] * by[live], restraint])

        found = least_squares(residuals, np.zeros(len(restraint)), jacobian, bounds, max_nfev=12)
        trial = controls.copy()
        trial[active] += found.x.reshape(-1, 4) * UNITS
        for at in active:
            trial[at, :3] = self.bed.unit.platform._towards(controls[at, :3], trial[at, :3])
        return trial, float(np.sqrt(2 * found.cost))


def limits(bed: Bed, controls: Floats) -> tuple[Floats, Floats]:
    """Each control's range, with the others as they are."""
    platform, height = bed.unit.platform, controls[:, 0]
    out = np.array([platform._lengths(pose) for pose in controls[:, :3]]) - platform.shortest
    tilt = platform.travel / 4
    low = np.broadcast_arrays(height - out.min(axis=1), -tilt, -tilt, LEAST_PRESSURE)
    high = np.broadcast_arrays(height + platform.stroke - out.max(1), tilt, tilt, bed.max_pressure)
    return np.transpose(low), np.transpose(high)
