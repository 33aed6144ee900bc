"""Turning a patient towards one side and back, with no hand on them."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from .. import _checks as check
from .._values import Floats
from ..dynamics.contact.jointed import Jointed
from ..dynamics.solvers._system import Stalled
from ..errors import InputError, Interrupted, SolverError
from ._optimiser import limits
from .bed import Support
from .setting import Setting

STEP = np.radians(4.0)  # of the plates' tilt
HALVINGS = 3  # of a move that fails
BEYOND = 0.3  # degrees: the last step aims this far past the target
SIDE = 0.2  # m: the other columns rise and sink as if on a lever this long
LOW, FIRMER = 0.02, 1.1  # a top within so many m of its plate gets that many times the air
MARGIN = 1e-3  # m, short of a stroke's ends
MOST_SLIDE = 0.1  # m


@dataclass(frozen=True, eq=False, repr=False)
class Turn:
    """A turn and the way back.

    Parameters
    ----------
    steps
        The patient at rest at the start, and after each move of the bed.
    """

    steps: Sequence[Support]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each step, with these columns.

        time
            In s, with the actuators at full speed. A real turn would be slower.
        pelvis, chest
            Their roll since the start in degrees, positive towards −y.
        slide
            How far the skin has slipped over the bed in m, out and back added together, and
            averaged by load.
        shift
            How far the centre of mass is from its start in m, seen from above. It moves with the
            tilting bladders, even if nothing slips.
        peak
            The mat's highest reading, in Pa.
        site, site_peak
            The bony site that is pressed hardest, if any is lain on, and its peak in Pa.
        clearance
            The least height of any bladder's top above its plate, in m.
        """
        return self._table.copy()

    @property
    def farthest(self) -> Support:
        """The step at which the pelvis has rolled most."""
        return self.steps[int(self._table.pelvis.abs().argmax())]

    @cached_property
    def _table(self) -> pd.DataFrame:
        first = self.steps[0]
        travel = first.bed._travel_times([step.setting for step in self.steps])
        slips = [sum(grip.slipped for grip in step._grips) for step in self.steps[1:]]
        rows = [
            dict(zip(("pelvis", "chest"), _roll(step, first), strict=True))
            | {"shift": np.linalg.norm((step.patient.centre - first.patient.centre)[:2])}
            | {"peak": step.mat.peak, "site": peaks.idxmax() if peaks.any() else None}
            | {"site_peak": peaks.max(), "clearance": step.clearance}
            for step in self.steps
            for peaks in [step.sites.peak]
        ]
        table = pd.DataFrame(rows).rename_axis("step")
        table.insert(0, "time", np.cumsum([0, *travel]))
        table.insert(3, "slide", np.cumsum([0, *slips]))
        return table

    def __repr__(self) -> str:
        table = self._table
        (pelvis, chest), last = table[["pelvis", "chest"]].abs().max(), table.iloc[-1]
        return (
            f"Turn({len(table)} steps: the pelvis rolls {pelvis:.1f}° and the chest {chest:.1f}°, "
            f"and they end at {last.pelvis:z.1f}° and {last.chest:z.1f}°;\n"
            f"  the skin slides {1e3 * last.slide:.0f} mm, "
            f"and the highest pressure is {table.peak.max() / 1e3:.1f} kPa)"
        )


def turn(support: Support, degrees: float = 20.0) -> Turn:
    """Roll a jointed patient towards one side, and back again.

    The plates under the patient tilt a few degrees at a time, while the column on the high side
    rises and the one on the low side sinks. Each step starts from the last, and friction remembers.
    When both the pelvis and the chest have rolled far enough, the bed retraces its settings.

    Parameters
    ----------
    support
        The patient at rest, as `Bed.solve` or `relieve` gives it.
    degrees
        How far to roll: positive towards −y, the right of someone on their back.

    Raises
    ------
    InputError
        If the roll asked for is more than a rod end can swing each way.
    SolverError
        If the actuators run out on the way, or the patient slides, falls or bottoms out, and on
        Ctrl-C. Its `run` is the Turn so far.
    """
    check.instance("support", support, Support)
    bed, degrees, steps = support.bed, check.number("degrees", degrees), [support]
    if not isinstance(support.patient, Jointed):
        raise InputError("only a jointed body can be turned. Use patient(jointed=True)")
    if abs(degrees) > (most := np.degrees(bed.unit.platform.travel / 2)):
        raise InputError(
            f"a turn of {degrees:g}° is beyond the actuators: no more is planned than the "
            f"{most:.1f}° that their rod ends can swing"
        )
    way, caught = "stops at", []
    try:
        with bed._working("turning") as bar, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for step in _out(support, degrees, bar):
                steps.append(step)
            way = "stops on its way back, after"
            for earlier in steps[-2::-1]:
                steps += _moved(steps[-1], earlier.setting, bar)
    except KeyboardInterrupt:
        raise Interrupted(f"interrupted after {len(steps) - 1} steps", Turn(steps)) from None
    except SolverError as cause:
        rolled = max(np.abs(_roll(step, support)).min() for step in steps)
        raise SolverError(f"the turn {way} a roll of {rolled:.0f}°: {cause}", Turn(steps)) from None
    finally:  # of warnings that differ only in their numbers, the last speaks for all the steps
        for warning in {re.sub(r"[\d.]+", "", str(w.message)): w for w in caught}.values():
            warnings.warn(warning.message, stacklevel=2)
    return Turn(steps)


def _out(start: Support, degrees: float, bar: Any) -> Iterator[Support]:
    """The steps of the way out. The roll so far tells how much more tilt it takes."""
    bed, side, last = start.bed, np.sign(degrees), start
    tilt, rolled, slid, gain = 0.0, 0.0, 0.0, np.degrees(1.2)  # degrees of roll per rad of tilt
    while rolled < abs(degrees):
        tilt += (more := np.clip((abs(degrees) + BEYOND - rolled) / gain, STEP / 8, STEP))
        setting = Setting(_tilted(start, side * tilt), last._firmed(LOW, FIRMER))
        if tilt > bed.unit.platform.travel / 2 + STEP or np.allclose(
            setting.poses, last.setting.poses
        ):
            raise SolverError("to roll farther is beyond the actuators' strokes and rod ends")
        for step in _moved(last, setting, bar):
            slid += sum(grip.slipped for grip in step._grips)
            yield (last := step)
        if slid > MOST_SLIDE:
            raise SolverError(f"the patient has slid {1e3 * slid:.0f} mm, and is sliding off")
        before, rolled = rolled, (side * _roll(last, start)).min()
        if rolled < before - 1:
            raise SolverError("the patient rolls back. Lay them along the middle of a column")
        gain = max((rolled - before) / more, 10.0)


def _moved(last: Support, setting: Setting, bar: Any, halvings: int = HALVINGS) -> list[Support]:
    """The steps to another setting: one, or more if that is too far for the search."""
    try:
        return [_settled(last, setting, bar)]
    except Stalled:
        if not halvings:
            raise
    halfway = setting._with((last.setting._controls + setting._controls) / 2)
    steps = _moved(last, halfway, bar, halvings - 1)
    return steps + _moved(steps[-1], setting, bar, halvings - 1)


def _settled(last: Support, setting: Setting, bar: Any) -> Support:
    """The patient at rest after a small move of the bed. Friction remembers."""
    bed, mesh = last.bed, last.bed.unit.model.mesh
    # The search starts with each top where it was, so that no limb is passed through.
    staying = (mesh.points[:, 2:] / mesh.points[:, 2].max()) * ~mesh.fixed[:, None]
    shapes = list(last.shapes.reshape(-1, *mesh.points.shape))
    for at, pair in enumerate(zip(last.setting._controls, setting._controls, strict=True)):
        old, new = (bed._inputs(at, controls).frame for controls in pair)
        shapes[at] = shapes[at] + staying * (new.to_plate(old.to_world(shapes[at])) - shapes[at])
    return bed._support(bed._settle(last.patient, setting, shapes, bar, grips=last._grips), setting)


def _roll(step: Support, first: Support) -> Floats:
    """Of the pelvis and the chest about the bed's length, in degrees since the first step."""
    bodies = (cast(Jointed, s.patient) for s in (step, first))
    now, then = (lying._posture.rotations[[0, 2], :, 1] for lying in bodies)
    turned = (now[:, 1] + 1j * now[:, 2]) / (then[:, 1] + 1j * then[:, 2])
    return np.angle(turned, deg=True)


def _tilted(start: Support, tilt: float) -> Floats:
    """Each plate's pose, tilted less if its rod ends need that, at a height within its strokes."""
    bed, found = start.bed, start.setting._controls
    across = bed.centres[..., 1].ravel() - start.patient.centre[1]
    for roll in np.linspace(0, tilt, 30):
        controls = start.setting._controls
        controls[np.abs(across) < 0.75 * bed.spacing[1], 1] += roll
        controls[:, 0] += across.clip(-SIDE, SIDE) * np.tan(tilt)
        low, high = limits(bed, controls)
        controls[:, 0] += (low[:, 0] - controls[:, 0]).max().clip(0)  # if one cannot sink, all rise
        controls[:, 0] = controls[:, 0].clip(low[:, 0] + MARGIN, high[:, 0] - MARGIN)
        reachable = [not bed.unit.platform._fault(pose) for pose in controls[:, :3]]
        found[reachable] = controls[reachable]
    return found[:, :3].reshape(start.setting.poses.shape)
