"""From a camera, or from measured points, to a checked surface.

A depth camera gives a `Frame`: a colour image, and the depth of each pixel. `capture` takes one
from a RealSense camera, `read_frame` from a file, and a `Scene` renders one from a simulation.
`measure` finds the dots drawn on the bladder and returns their positions as a `Grid`, and `to_grid`
does the same for points that were measured already. `level`, `fit_surface`, `strain` and
`repeatability` then work on grids.

Lengths are in metres. The camera's frame has x to the right, y down and z forward. A pixel is
(u, v), counted to the right and downward from the image's top left corner.
"""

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
