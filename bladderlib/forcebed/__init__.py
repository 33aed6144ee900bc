"""The force bed: air bladders on moving plates, which carry, relieve and turn a patient.

A `Unit` is one bladder on a `Platform` of three actuators. It can be brought to rest or simulated
under a `Solid`, and `steer`, `regulate` and `closed_loop` put it under feedback control. A `Bed` is
a grid of units: `Bed.solve` lays a `patient` on it, and `relieve`, `cycle` and `turn` choose its
settings. A foam `Mattress` is there to compare with. Each result has a `PressureMap`, which is what
a sensor mat would read.

Units are SI, and pressures are gauge. This is a research model, not validated for clinical use.
"""

from importlib import import_module
from typing import Any

from ..dynamics.contact.law import Contact
from ..dynamics.contact.solid import Solid
from .bed import Bed, Support
from .control import closed_loop, regulate, steer
from .cushion import bed_unit
from .lying import patient
from .mat import PressureMap
from .mattress import Mattress
from .platform import Move, Platform, Pose
from .relief import Cycle, cycle, relieve
from .setting import Setting
from .turning import Turn, turn
from .unit import Motion, State, Unit

__all__ = [
    "Bed",
    "Contact",
    "Cycle",
    "Mattress",
    "Motion",
    "Move",
    "Platform",
    "Pose",
    "PressureMap",
    "Setting",
    "Solid",
    "State",
    "Support",
    "Turn",
    "Unit",
    "bed_unit",
    "closed_loop",
    "cycle",
    "patient",
    "read_mat",
    "regulate",
    "relieve",
    "steer",
    "turn",
]
_MODULES = ("body", "mechanism", "smartmesh", "surface_deck")  # the last three have moved


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{name}", __name__)
    if name == "read_mat":  # io imports this package, so it loads on first use
        return import_module("..io", __name__).read_mat
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
