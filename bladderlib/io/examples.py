"""Files that come with the library. data/README.md describes and credits each."""

from pathlib import Path

from .. import _checks as check
from .._files import bundled


def example(name: str) -> Path:
    """The path of "dome.stl", a CAD file in mm, or of Campbell et al.'s "lifting_discs.csv"."""
    return bundled("data") / check.option("name", name, ("dome.stl", "lifting_discs.csv"))
