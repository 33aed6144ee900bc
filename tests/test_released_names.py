"""Programs that were written for the last release still find what they import and call."""

import json
import pickle
import subprocess
import sys
from importlib import import_module
from inspect import Parameter, signature
from pathlib import Path
from pkgutil import resolve_name

import pytest

import bladderlib as bl
from bladderlib._moved import MOVED

RELEASED = json.loads((Path(__file__).parent / "expected/released_names.json").read_text())


def test_every_released_name_is_still_offered():
    def offered(path):
        home, name = path.rsplit(".", 1)
        owner = resolve_name(home)
        if isinstance(owner, type):
            return hasattr(owner, name) or name in getattr(owner, "__dataclass_fields__", ())
        return name in owner.__all__ and hasattr(owner, name)

    assert [path for path in RELEASED if not offered(path)] == []


def test_every_call_that_the_release_took_is_taken_and_means_the_same():
    def stands(now, arguments):
        """Try the shortest call, and the longest by place and by keyword. Values are names."""
        named = [(name, kind) for name, kind, _ in arguments if not kind.startswith("VAR")]
        needed = {name for name, _, required in arguments if required}
        for given, by_place in (
            ([pair for pair in named if pair[0] in needed], "POSITIONAL"),
            (named, "POSITIONAL"),
            (named, "POSITIONAL_ONLY"),
        ):
            places = [name for name, kind in given if kind.startswith(by_place)]
            try:
                bound = now.bind(*places, **{name: name for name, _ in given[len(places) :]})
            except TypeError:
                return False
            if any(bound.arguments.get(name) != name for name, _ in given):
                return False
        kinds = {parameter.kind for parameter in now.parameters.values()}
        return all(getattr(Parameter, k) in kinds for _, k, _ in arguments if k.startswith("VAR"))

    def function(path):
        home, name = path.rsplit(".", 1)
        return getattr(resolve_name(home), name)

    calls = {path: arguments for path, arguments in RELEASED.items() if arguments is not None}
    assert [path for path in calls if not stands(signature(function(path)), calls[path])] == []


@pytest.mark.parametrize(("old", "new"), MOVED.items())
def test_an_old_path_gives_the_same_objects(old, new):
    old, new = import_module(old), import_module(new)
    names = [name for name in vars(new) if not name.startswith("_")]
    assert names and all(getattr(old, name) is getattr(new, name) for name in names)


@pytest.mark.parametrize(
    "code",
    [
        "import bladderlib.forcebed.mechanism; found = bladderlib.forcebed.mechanism.solve",
        "from bladderlib.forcebed.mechanism import solve as found",
        "from bladderlib.forcebed import mechanism; found = mechanism.solve",
        "import bladderlib as bl; found = bl.forcebed.mechanism.solve",
    ],
)
def test_an_old_path_may_be_a_programs_first_import(code):
    check = "import bladderlib as bl; assert found is bl.companions.mechanism.solve"
    assert subprocess.run([sys.executable, "-c", f"{code}\n{check}"]).returncode == 0


def test_a_pickle_finds_its_class_inside_a_package_that_has_moved():
    stored = b"cbladderlib.forcebed.smartmesh._linkage\nLinkage\n."
    assert pickle.loads(stored) is bl.companions.smartmesh.Linkage


def test_a_module_that_never_was_is_still_missing():
    with pytest.raises(ModuleNotFoundError, match="gearbox"):
        import_module("bladderlib.forcebed.mechanism.gearbox")
