"""From measured points to a checked surface."""

from .analysis import Repeatability, Strain, SurfaceFit, fit_surface, repeatability, strain
from .grid import Grid, level, to_grid
from .scan_repair import repair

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
