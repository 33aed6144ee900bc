"""From measured points to a checked surface."""

from .analysis import Repeatability, Strain, SurfaceFit, fit_surface, repeatability, strain
from .dots import find_dots
from .frame import Frame, Intrinsics
from .grid import Grid, level, to_grid
from .scan_repair import repair
from .scene import Scene

__all__ = [
    "Grid",
    "Repeatability",
    "Strain",
    "SurfaceFit",
    "fit_surface",
    "level",
    "repair",
    "repeatability",
    "strain",
    "to_grid",
]
