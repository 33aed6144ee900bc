"""The work-energy audit (Eqs. 2.14–2.19).

The work done on the nodes must equal their gain in kinetic energy. `audit` checks that a
simulation keeps this balance, and shows how much energy was stored and how much was lost.
"""

import pandas as pd

from .dynamics.results import History
from .errors import InputError

__all__ = ["audit"]


def audit(run: History) -> pd.DataFrame:
    """Tabulate where the energy of a motion went, and how well it balances.

    Parameters
    ----------
    run
        A `Run` from `simulate`, or a force-bed unit's `Motion`.

    Returns
    -------
    pandas.DataFrame
        Energies in J, indexed by time in s, in these columns:

        - `kinetic`: ½·Σ m·v².
        - `work`: ∫ F·v dt of all forces, integrated along with the motion.
        - `residual`: kinetic − work, less its first value. This is the thesis's check, and is zero
          for an exact solution.
        - `elastic`: stored in the springs, or the shell.
        - `gravitational`: relative to the undeformed shape.
        - `dissipated`: lost so far in the dampers, and in friction and impacts.
        - `air_work`: ∫ F·v dt of the air. Under ``Air(area="equal")`` this is not ∫ p dV.
        - `ledger`: the gain in kinetic, elastic and gravitational energy, plus `dissipated`, less
          `air_work`. It is zero for an exact solution, and a sharper test than `residual`.

    Notes
    -----
    The thesis's run files hold only the total work, so their tables lack the last three columns.

    A `Plate` or a `Ball` adds `contact`, the energy stored where things overlap. A moving fixture
    adds `fixture_work`, which in a force-bed unit's motion is `plate_work`. The ledger has these.

    Examples
    --------
    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.box_mesh(3, 3), bl.Springs(k=1000, c=50), mass=0.2)
    >>> last = bl.energy.audit(bl.simulate(model, 200, t_end=0.2)).iloc[-1]
    >>> round(float(last.air_work), 3), round(abs(float(last.ledger)), 5)
    (0.289, 0.0)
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
