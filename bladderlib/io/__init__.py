"""Other programs' formats. docs/formats.md describes each."""

from .paraview import write_paraview
from .points import read_points
from .thesis_runs import read_thesis_run, write_thesis_run

__all__ = ["read_points", "read_thesis_run", "write_paraview", "write_thesis_run"]
