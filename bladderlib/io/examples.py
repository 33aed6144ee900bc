"""Files that come with the library. data/README.md describes and credits each."""

from pathlib import Path

from .. import _checks as check
from .._files import bundled


def example(name: str) -> Path:
    """Find an example file that comes with the library.

    Parameters
    ----------
    name
        "dome.stl", a CAD file in mm, or Campbell et al.'s measurements, "lifting_discs.csv".

    Returns
    -------
    pathlib.Path
        The file. The README.md beside it describes and credits it.
    """
    return bundled("data") / check.option("name", name, ("dome.stl", "lifting_discs.csv"))
