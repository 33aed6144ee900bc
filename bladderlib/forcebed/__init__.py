"""The force bed: one unit, the whole bed, and the systems that serve them."""

from importlib import import_module
from typing import Any

from .contact import Contact
from .control import closed_loop, regulate, steer
from .mat import PressureMap
from .platform import Move, Platform, Pose
from .results import Motion, State
from .solid import Solid
from .unit import Unit

__all__ = [
    "Contact",
    "Motion",
    "Move",
    "Platform",
    "Pose",
    "PressureMap",
    "Solid",
    "State",
    "Unit",
    "closed_loop",
    "regulate",
    "steer",
]
_COMPANIONS = ("body", "mechanism", "smartmesh", "surface_deck")


def __getattr__(name: str) -> Any:
    if name in _COMPANIONS:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
