"""Lowering the peak pressure, and unloading each region in turn."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks as check
from ..dynamics._carrying import lowered
from ..dynamics.contact.jointed import Jointed
from ..errors import InputError, Interrupted
from ._optimiser import CLEARANCE, LEAST_PRESSURE, improve, limits
from .bed import Bottomed, Support
from .setting import Setting


def relieve(support: Support, steps: int = 10) -> Support:
    """Choose each unit's height, tilt and pressure to lower the peak.

    For a jointed patient, that is the peak at the worst bony site, and a pressure anywhere else
    counts 60 % as much. The search is local. It keeps to the actuators' limits, stays clear of the
    plates and of the neighbours, and avoids sliding or rolling the patient. If it finds nothing
    better, it returns the support as it is.

    Parameters
    ----------
    support
        The patient at rest, as `Bed.solve` or `Bed.best_level` gives it. The search starts here.
    steps
        How many changes to try. For a jointed patient, some that fail are tried again, smaller.

    Raises
    ------
    SolverError
        On Ctrl-C. Its `run` is the best Setting so far.
    """
    check.instance("support", support, Support)
    bed, steps = support.bed, check.count("steps", steps, 1)
    with bed._working("relieving") as bar:
        start = _firmed(support) if isinstance(support.patient, Jointed) else _reaching(support)
        found = improve(support, start, steps, np.zeros(bed.rows, bool), bar)
    return found if found._worst < support._worst else support


@dataclass(frozen=True, eq=False)
class Cycle:
    """A plan that rests each loaded row of units in turn.

    Parameters
    ----------
    phases
        The patient at rest in each phase.
    table
        By the row that rests: the phase's `start`, and the actuators' `travel` time into it, in s;
        the row's share of the weight and its own peak in Pa, before and during its rest
        (`share_before`, `share_during`, `peak_before`, `peak_during`); and the `peak_anywhere`.
    """

    phases: Sequence[Support]
    table: pd.DataFrame


def cycle(support: Support, steps: int = 3, dwell: float = 600.0) -> Cycle:
    """Unload each row of units under the patient in turn.

    The row sinks and lets out air, and the others rise and firm up to share its load.

    Parameters
    ----------
    support
        The patient at rest, as `Bed.solve` or `relieve` gives it.
    steps
        How many changes to try in each phase, as `relieve` does, to lower the other rows' peak.
    dwell
        How long each phase lasts, in s.

    Raises
    ------
    SolverError
        If the other rows cannot carry the patient. On Ctrl-C, its `run` is the phases so far.
    """
    check.instance("support", support, Support)
    bed, steps = support.bed, check.count("steps", steps, 0)
    dwell = check.number("dwell", dwell, "positive")
    loaded = np.flatnonzero(support.forces[..., 2].sum(axis=1) > 0)
    if len(loaded) < 3:
        raise InputError("a cycle needs the patient on three rows of units or more")
    phases = []
    try:
        with bed._working("planning the cycle") as bar:
            for row in loaded.tolist():
                phases.append(_unload(support, row, steps, bar))
    except KeyboardInterrupt:
        message = f"interrupted after {len(phases)} of {len(loaded)} phases"
        raise Interrupted(message, phases) from None
    travel = bed._travel_times([phase.setting for phase in (phases[-1], *phases)])
    table = pd.DataFrame(
        {"start": np.append(0, np.cumsum(dwell + travel)[:-1]), "travel": travel},
        pd.Index(loaded, name="row"),
    )
    for name, states in (("before", [support] * len(loaded)), ("during", phases)):
        pairs = list(zip(loaded, states, strict=True))
        table[f"share_{name}"] = [
            s.forces[row, :, 2].sum() / s.forces[..., 2].sum() for row, s in pairs
        ]
        table[f"peak_{name}"] = [s._row_peaks[row] for row, s in pairs]
    return Cycle(phases, table.assign(peak_anywhere=[phase.mat.peak for phase in phases]))


def _unload(support: Support, row: int, steps: int, bar: Any) -> Support:
    """The row sinks and softens and the others rise, as far as the patient does not bottom out."""
    bed, rows, before = support.bed, np.arange(support.bed.rows), support.setting._controls
    mine, beside = (np.repeat(np.abs(rows - row) == apart, bed.columns) for apart in (0, 1))
    loads = support.forces[..., 2].ravel()
    used, beside = (loads > 0) & ~mine, (loads > 0) & beside
    rise = (limits(bed, before[used])[1][:, 0] - before[used, 0]).min()
    firmer = 1 + 1.5 * loads[mine].sum() / max(loads[beside].sum(), 1e-9)
    attempts = [(1.0, firmer), (1.0, np.inf), (0.5, np.inf), (0.25, np.inf)]
    while True:
        (part, firmer), controls = attempts.pop(0), before.copy()
        controls[mine, :3] += part * ([bed.unit.platform.shortest, 0, 0] - before[mine, :3])
        controls[mine, 3] += part * (LEAST_PRESSURE - before[mine, 3])
        controls[used, 0] += part * rise
        controls[beside, 3] = np.minimum(firmer * controls[beside, 3], bed.max_pressure)
        lifted = replace(support, patient=support.patient.moved([0, 0, part * rise]))
        try:
            return improve(lifted, support.setting._with(controls), steps, rows == row, bar)
        except Bottomed:
            if not attempts:
                raise


def _firmed(support: Support) -> Setting:
    """Bladders that are nearly flat get more air first, which the search would spend steps on."""
    height = support.bed.unit.model.mesh.points[:, 2].max()
    return Setting(support.setting.poses, support._firmed(CLEARANCE * height, 1.2))


def _reaching(support: Support) -> Setting:
    """Idle units under the patient are raised to touch, since until then they have no gradient."""
    bed, patient, controls = support.bed, support.patient, support.setting._controls
    shapes = support.shapes.reshape(len(controls), -1, 3)
    for at in np.flatnonzero(support.forces[..., 2] == 0).tolist():
        with suppress(InputError):
            frame = bed._inputs(at, controls[at]).frame
            touching = lowered(bed.unit.model.mesh, [frame], [shapes[at]], patient)
            raised = controls[at, :3] + [patient.centre[2] - touching.centre[2] + 0.005, 0, 0]
            controls[at, :3] = bed.unit.platform.check(raised)
    return support.setting._with(controls)
