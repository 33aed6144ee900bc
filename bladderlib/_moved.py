"""Modules that have moved, and a hook that lets programs go on importing them by the old path."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from typing import Any

MOVED = {
    "bladderlib.dynamics.shell": "bladderlib.dynamics.materials.shell",
    "bladderlib.dynamics.springs": "bladderlib.dynamics.materials.springs",
    "bladderlib.dynamics.storage": "bladderlib.io.runs",
    "bladderlib.forcebed.contact": "bladderlib.dynamics.contact.law",
    "bladderlib.forcebed.results": "bladderlib.forcebed.unit",
    "bladderlib.forcebed.solid": "bladderlib.dynamics.contact.solid",
    "bladderlib.forcebed.support": "bladderlib.forcebed.bed",
    "bladderlib.forcebed.mechanism": "bladderlib.companions.mechanism",
    "bladderlib.forcebed.smartmesh": "bladderlib.companions.smartmesh",
    "bladderlib.forcebed.surface_deck": "bladderlib.companions.surface_deck",
}


class OldPaths:
    """Answers an old path, or any inside it, with a module that holds the new one's objects."""

    def find_spec(self: Any, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        for old, new in MOVED.items():
            if name == old or name.startswith(old + "."):
                return ModuleSpec(name, self, loader_state=new + name.removeprefix(old))
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Python then makes an empty module, which `exec_module` fills."""

    def exec_module(self, old: Any) -> None:
        new = import_module(old.__spec__.loader_state)
        vars(old).update(vars(new), __name__=old.__name__, __spec__=old.__spec__)


# It goes first, or Python's own finder would load a second copy of a moved package's modules.
sys.meta_path.insert(0, OldPaths())
