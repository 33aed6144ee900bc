"""The thesis's cases and measurements, by name.

C. Almendariz, *Simulation of a Soft Body Non-Grasp Manipulator Using a Spring-Mass-Damper Cloth
Model*, MS thesis, University of Texas at Arlington, 2021.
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
    """One of the thesis's simulations. Its tolerances are `simulate`'s defaults."""

    model: Bladder
    pressure: Schedule
    t_end: float


def case(name: str) -> Case:
    """Table "A.1" (structural springs alone), "A.2" (settling) or "A.3" (inflation in steps)."""
    name = check.option("name", name, ("A.1", "A.2", "A.3"))
    n = 10 if name == "A.3" else 5
    cloth = Springs(k={"structural": 1000} if name == "A.1" else 1000, c=800)
    model = Bladder(box_mesh(n, n), cloth, air=Air("thesis", "equal"), mass=0.1785)
    if name != "A.3":
        return Case(model, Schedule([0], [0]), 10.0)
    times = [0, 10, 15, 25, 30, 40, 45, 55, 60, 70]
    return Case(model, Schedule(times, [0, 0, 125, 125, 250, 250, 375, 375, 500, 500]), 70.0)


def scan_path(absolute_kpa: int) -> Path:
    """The file of the scan at 101 or 132 kPa, as Appendix B has it. No others were published."""
    return bundled("data") / f"kpa_{check.option('absolute_kpa', absolute_kpa, (101, 132))}.txt"


def scan(absolute_kpa: int) -> Grid:
    """The measured top face at 101 or 132 kPa: repaired, on its lattice, in the camera's frame."""
    return to_grid(repair(read_points(scan_path(absolute_kpa))), shape=(32, 32))


def campaign() -> pd.DataFrame:
    """Table 3.1: by absolute kPa, the gauge `pressure` in Pa and the number of `repeats`."""
    absolute = pd.Index([101, 105, 107, 110, 112, 117, 130, 132, 145], name="absolute_kpa")
    columns = {"pressure": 1e3 * (absolute - AMBIENT_KPA), "repeats": [5] * 7 + [2] * 2}
    return pd.DataFrame(columns, absolute)
