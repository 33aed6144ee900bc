"""Simulate, measure and identify an inflatable soft body.

A model is a `Bladder`: a `Mesh` for its shape, and `Springs` or a `Shell` for its wall.
`equilibrium` finds its shape at rest, and `simulate` its motion. The subpackages measure a real
bladder with a depth camera (`imaging`), fit a model to the measurements (`sysid`), build a bed of
bladders (`forcebed`), and draw the results (`plots`).

Units are SI. A pressure is gauge pascals, that is, above the atmosphere's, unless its name says
otherwise. Numbered equations, figures and tables are those of the thesis that `thesis` cites.

Examples
--------
>>> import bladderlib as bl
>>> model = bl.Bladder(bl.box_mesh(5, 5), bl.Springs(k=1000), mass=0.1785)
>>> shape = bl.equilibrium(model, pressure=500)
>>> round(float(shape.height), 3)  # m
0.172
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import _moved  # noqa: F401
from .errors import CameraError, InputError, ModelWarning, SolverError

if TYPE_CHECKING:
    from .dynamics.air import Air
    from .dynamics.contact.fixtures import Ball, Grip, Plate
    from .dynamics.drives import Valve, Volume
    from .dynamics.materials.shell import Shell
    from .dynamics.materials.springs import Springs
    from .dynamics.model import Bladder
    from .dynamics.motion import simulate
    from .dynamics.rest import equilibrium, inflation_curve
    from .dynamics.results import Run, Shape
    from .dynamics.schedule import Schedule
    from .io import read_mesh, read_points
    from .io.runs import load_run
    from .mesh import (
        Mesh,
        box_mesh,
        pouch_mesh,
        revolved_mesh,
        sheet_mesh,
        sphere_mesh,
        surface_mesh,
    )
    from .sweeps import sweep

__version__ = "0.2.0"
__all__ = [
    "Air",
    "Ball",
    "Bladder",
    "CameraError",
    "Grip",
    "InputError",
    "Mesh",
    "ModelWarning",
    "Plate",
    "Run",
    "Schedule",
    "Shape",
    "Shell",
    "SolverError",
    "Springs",
    "Valve",
    "Volume",
    "box_mesh",
    "equilibrium",
    "inflation_curve",
    "load_run",
    "pouch_mesh",
    "read_mesh",
    "read_points",
    "revolved_mesh",
    "sheet_mesh",
    "simulate",
    "sphere_mesh",
    "surface_mesh",
    "sweep",
]

# Everything loads on first use, since numba, SciPy, pandas and plotly each take their time.
_MODULES = (
    "companions",
    "dynamics",
    "energy",
    "forcebed",
    "imaging",
    "io",
    "laws",
    "mesh",
    "plots",
    "surface",
    "sysid",
    "thesis",
)
_HOMES = {
    "Air": ".dynamics.air",
    "Bladder": ".dynamics.model",
    "simulate": ".dynamics.motion",
    "equilibrium": ".dynamics.rest",
    "inflation_curve": ".dynamics.rest",
    "Ball": ".dynamics.contact.fixtures",
    "Grip": ".dynamics.contact.fixtures",
    "Plate": ".dynamics.contact.fixtures",
    "Valve": ".dynamics.drives",
    "Volume": ".dynamics.drives",
    "Run": ".dynamics.results",
    "Shape": ".dynamics.results",
    "Schedule": ".dynamics.schedule",
    "Shell": ".dynamics.materials.shell",
    "Springs": ".dynamics.materials.springs",
    "load_run": ".io.runs",
    "read_mesh": ".io",
    "read_points": ".io",
    "Mesh": ".mesh",
    "box_mesh": ".mesh",
    "pouch_mesh": ".mesh",
    "revolved_mesh": ".mesh",
    "sheet_mesh": ".mesh",
    "sphere_mesh": ".mesh",
    "surface_mesh": ".mesh",
    "sweep": ".sweeps",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{name}", __name__)
    if name in _HOMES:
        return getattr(import_module(_HOMES[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_MODULES]
