"""The thesis's cases and measurements, by name.

C. Almendariz, *Simulation of a Soft Body Non-Grasp Manipulator Using a Spring-Mass-Damper Cloth
Model*, MS thesis, University of Texas at Arlington, 2021.

`case` sets up the simulations of its Appendix A. `scan` gives its two published measurements of the
prototype's top face, and `campaign` lists all the pressures at which that face was measured.
"""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from . import _checks as check
from ._files import bundled
from .dynamics.air import Air
from .dynamics.materials.springs import Springs
from .dynamics.model import Bladder
from .dynamics.schedule import Schedule
from .imaging import Grid, repair, to_grid
from .io import read_points
from .io.campaigns import AMBIENT_KPA
from .mesh import box_mesh

__all__ = ["Case", "campaign", "case", "scan", "scan_path"]


@dataclass(frozen=True)
class Case:
    """One of the thesis's simulations. Its tolerances are `simulate`'s defaults.

    Parameters
    ----------
    model
        The bladder.
    pressure
        The commanded gauge pressure in Pa, over time.
    t_end
        How long the simulation lasts, in s.
    """

    model: Bladder
    pressure: Schedule
    t_end: float


def case(name: str) -> Case:
    """Set up one of the thesis's simulations, by the number of its table.

    Parameters
    ----------
    name
        "A.1" (structural springs alone), "A.2" (settling under its own weight) or "A.3" (inflation
        in steps, to 500 Pa).

    Returns
    -------
    Case
        The `model`, `pressure` and `t_end` to give to `simulate`.

    Examples
    --------
    >>> import bladderlib as bl
    >>> case = bl.thesis.case("A.2")
    >>> round(float(bl.equilibrium(case.model, 0).height), 4)  # m
    0.1155
    """
    name = check.option("name", name, ("A.1", "A.2", "A.3"))
    n = 10 if name == "A.3" else 5
    cloth = Springs(k={"structural": 1000} if name == "A.1" else 1000, c=800)
    model = Bladder(box_mesh(n, n), cloth, air=Air("thesis", "equal"), mass=0.1785)
    if name != "A.3":
        return Case(model, Schedule([0], [0]), 10.0)
    times = [0, 10, 15, 25, 30, 40, 45, 55, 60, 70]
    return Case(model, Schedule(times, [0, 0, 125, 125, 250, 250, 375, 375, 500, 500]), 70.0)


def scan_path(absolute_kpa: int) -> Path:
    """Find the file of one of the thesis's scans, as its Appendix B has it.

    Parameters
    ----------
    absolute_kpa
        The absolute pressure in kPa: 101 (ambient) or 132. No other scans were published.

    Returns
    -------
    pathlib.Path
        A text file that comes with the library, for `read_points`.
    """
    return bundled("data") / f"kpa_{check.option('absolute_kpa', absolute_kpa, (101, 132))}.txt"


def scan(absolute_kpa: int) -> Grid:
    """Load the thesis's measurement of the prototype's top face.

    Parameters
    ----------
    absolute_kpa
        The absolute pressure in kPa: 101 (ambient) or 132. No other scans were published.

    Returns
    -------
    Grid
        The dots in m, in the camera's frame: repaired, and placed on their 32 × 32 lattice.
    """
    return to_grid(repair(read_points(scan_path(absolute_kpa))), shape=(32, 32))


def campaign() -> pd.DataFrame:
    """List the pressures at which the thesis scanned its prototype (Table 3.1).

    Returns
    -------
    pandas.DataFrame
        Indexed by absolute pressure in kPa: the gauge `pressure` in Pa, and how many `repeats`.

    Examples
    --------
    >>> import bladderlib as bl
    >>> float(bl.thesis.campaign().pressure[132])
    31000.0
    """
    absolute = pd.Index([101, 105, 107, 110, 112, 117, 130, 132, 145], name="absolute_kpa")
    columns = {"pressure": 1e3 * (absolute - AMBIENT_KPA), "repeats": [5] * 7 + [2] * 2}
    return pd.DataFrame(columns, absolute)
