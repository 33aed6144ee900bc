"""Every public name says what it is, and gives each argument a description and a real type."""

import inspect
import re
from importlib import import_module

import pytest

PACKAGES = """ .mesh .energy .surface .thesis .laws .imaging .io .sysid .plots .forcebed
.forcebed.body .companions.mechanism .companions.smartmesh .companions.surface_deck"""


def public():
    """Each function, class, method and property once, by the module that defines it."""
    found = {}
    for package in ["", *PACKAGES.split()]:
        module = import_module(f"bladderlib{package}")
        for thing in filter(callable, (getattr(module, name) for name in module.__all__)):
            found[f"{thing.__module__}.{thing.__qualname__}"] = thing
            for owner in getattr(thing, "__mro__", ()):
                for name in vars(owner) if owner.__module__.startswith("bladderlib") else ():
                    member = getattr(owner, name, None)
                    if name[0] != "_" and (
                        inspect.isroutine(member) or isinstance(member, property)
                    ):
                        found[f"{owner.__module__}.{owner.__qualname__}.{name}"] = member
    return found


PUBLIC = public()


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_documented(name):
    thing = PUBLIC[name]
    text = inspect.getdoc(thing) or ""
    assert text and not text.startswith(f"{name.rpartition('.')[2]}("), "it has no docstring"
    try:
        parameters = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):  # a property, or an exception with no arguments of its own
        return
    # In NumPy's style, names stand alone on a line, and their description is indented below.
    described = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^([\w*, ]+)\n +\S", text))))
    for p in parameters:
        if p.name != "self" and p.name[0] != "_":
            assert p.name in described, f"{p.name} is not described"
            assert p.annotation is not p.empty, f"{p.name} has no type"
            assert not re.search(r"(^|\| )(typing\.)?Any\b", str(p.annotation)), f"{p.name} is Any"
