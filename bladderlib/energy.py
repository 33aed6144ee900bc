"""The work-energy audit (Eqs. 2.14–2.19)."""

from typing import Any

import numpy as np
import pandas as pd

from . import _checks as check
from .dynamics.results import Run

__all__ = ["audit"]


def audit(run: Any) -> pd.DataFrame:
    """Where the energy went: a table in J, indexed by time in s.

    kinetic        ½·Σ m·v²
    work           ∫ F·v dt of all forces, integrated along with the motion
    residual       kinetic − work: the thesis's check, zero for an exact solution
    elastic        stored in the springs, or the shell
    gravitational  relative to the undeformed shape
    dissipated     lost in the dampers so far
    air_work       ∫ F·v dt of the air; under area="equal" this is not ∫ p dV
    ledger         the gain in kinetic, elastic and gravitational, + dissipated − air_work: zero
                   for an exact solution, and a sharper test than `residual`

    The thesis's run files hold only the total work, so their tables lack the last three.

    A force-bed unit's motion adds "contact", stored where things overlap, and "plate_work", which
    the plate does as it moves. Friction and impacts count as dissipated.
    """
    if isinstance(getattr(run, "_audit", None), pd.DataFrame):
        return run._audit.copy()
    check.instance("run", run, Run)
    kinetic = np.einsum("n,tni,tni->t", run.model.node_masses, run.v, run.v) / 2
    table = pd.DataFrame({"kinetic": kinetic, "work": run.work["total"]}, pd.Index(run.t, name="t"))
    table["residual"] = table.kinetic - table.work
    stored = kinetic.copy()
    for term in run.model._terms:
        if term.stores:
            energy = np.array([term.energy(x) for x in run.x])
            table[term.stores] = table.get(term.stores, 0.0) + energy
            stored += energy
    if len(run.work) > 1:
        table["dissipated"] = 0.0 - run.work["damping"]
        table["air_work"] = run.work["air"]
        table["ledger"] = stored - stored[0] + table.dissipated - table.air_work
    return table
