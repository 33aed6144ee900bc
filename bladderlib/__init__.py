"""Simulate, measure and identify an inflatable soft body.

Units are SI. A pressure is gauge pascals unless its name says otherwise.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .dynamics.air import Air
from .dynamics.model import Bladder
from .dynamics.motion import simulate
from .dynamics.rest import equilibrium
from .dynamics.results import Run, Shape
from .dynamics.schedule import Schedule
from .dynamics.shell import Shell
from .dynamics.springs import Springs
from .dynamics.storage import load_run
from .errors import CameraError, InputError, ModelWarning, SolverError
from .mesh import Mesh, box_mesh, sheet_mesh, sphere_mesh

if TYPE_CHECKING:
    from .io import read_points

__version__ = "0.1.0"
__all__ = [
    "Air",
    "Bladder",
    "CameraError",
    "InputError",
    "Mesh",
    "ModelWarning",
    "Run",
    "Schedule",
    "Shape",
    "Shell",
    "SolverError",
    "Springs",
    "box_mesh",
    "equilibrium",
    "load_run",
    "read_points",
    "sheet_mesh",
    "simulate",
    "sphere_mesh",
]

# These bring pandas or plotly with them, so they load on first use.
_LATE = ("energy", "imaging", "io", "plots", "surface", "sysid", "thesis")


def __getattr__(name: str) -> Any:
    if name in _LATE:
        return import_module(f".{name}", __name__)
    if name == "read_points":
        return import_module(".io", __name__).read_points
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_LATE]
