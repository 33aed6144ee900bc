"""Reading and writing the files of instruments and of other programs.

There are readers for measured points, meshes, tensile tests, pump logs, pressure mats, and
campaigns: folders of scans at known pressures. Each returns SI units, whatever the file's own.
What a file leaves in doubt raises an `InputError`, which names the file and the argument that
settles it. The writers serve ParaView, MATLAB and spreadsheets, and replace a file only with
``overwrite=True``. The page docs/formats.md has the details of each format.
"""

from .campaigns import read_campaign, save_capture
from .examples import example
from .grids import read_grid, write_points
from .logs import read_log
from .mats import read_mat
from .meshes import read_mesh
from .paraview import write_paraview
from .points import read_points
from .tensile import read_tensile
from .thesis_runs import read_thesis_run, write_thesis_run

__all__ = [
    "example",
    "read_campaign",
    "read_grid",
    "read_log",
    "read_mat",
    "read_mesh",
    "read_points",
    "read_tensile",
    "read_thesis_run",
    "save_capture",
    "write_paraview",
    "write_points",
    "write_thesis_run",
]
