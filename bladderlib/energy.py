"""The work-energy audit (Eqs. 2.14–2.19)."""

import pandas as pd

from .dynamics.results import History
from .errors import InputError

__all__ = ["audit"]


def audit(run: History) -> pd.DataFrame:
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

    A Plate or a Ball adds "contact", stored where things overlap, and a moving fixture does
    "fixture_work". In a force-bed unit's motion that is "plate_work". Friction and impacts count as
    dissipated.
    """
    if not isinstance(run, History):
        raise InputError(f"run must be a Run or a Motion, not {type(run).__name__}")
    stored, work = dict(run._energies), dict(run.work)
    own = {"kinetic": stored.pop("kinetic"), "work": work.pop("total")}
    table = pd.DataFrame(own, pd.Index(run.t, name="t"))
    table["residual"] = table.kinetic - table.work - (table.kinetic - table.work).iloc[0]
    table = table.assign(**stored)
    if work:
        held = table.kinetic + sum(stored.values())
        table["dissipated"] = 0.0 - work.pop("damping", 0.0)
        table = table.assign(**{f"{name}_work": done for name, done in work.items()})
        table["ledger"] = held - held.iloc[0] + table.dissipated - sum(work.values())
    return table
