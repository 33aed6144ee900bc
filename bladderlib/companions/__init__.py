"""Systems that stand beside the force bed, and that the bed itself does not use."""

from importlib import import_module
from typing import Any

__all__ = ["mechanism", "smartmesh", "surface_deck"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
