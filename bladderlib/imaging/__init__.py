"""From a camera, or from measured points, to a checked surface."""

from .analysis import Repeatability, Strain, SurfaceFit, fit_surface, repeatability, strain
from .camera import Camera, cameras, capture, choose_camera
from .dots import find_dots
from .frame import Frame, Intrinsics
from .frame_files import read_frame
from .grid import Grid, level, to_grid
from .measuring import measure
from .scan_repair import repair
from .scene import Scene

__all__ = [
    "Camera",
    "Frame",
    "Grid",
    "Intrinsics",
    "Repeatability",
    "Scene",
    "Strain",
    "SurfaceFit",
    "cameras",
    "capture",
    "choose_camera",
    "find_dots",
    "fit_surface",
    "level",
    "measure",
    "read_frame",
    "repair",
    "repeatability",
    "strain",
    "to_grid",
]
