"""Our choice of a unit that can carry a person."""

from dataclasses import replace

import numpy as np

from ..dynamics.contact.law import Contact
from ..dynamics.materials.shell import Shell
from ..dynamics.model import Bladder
from ..mesh import box_mesh
from .unit import Unit


def bed_unit(n: int = 9, m: int = 5) -> Unit:
    """Make the unit that a `Bed` has by default: a cushion that can carry a person.

    It has the size of the thesis's prototype. It is cast 9 mm thick in Dragon Skin 10, with its
    edges rounded to x⁶ + y⁶ + z⁶ = 1: a square edge is a hard spot that a mesh cannot resolve. Its
    contact is soft, to stand for flesh.

    Parameters
    ----------
    n, m
        How many nodes lie along each side of the top, and down each wall, as for `box_mesh`.
    """
    box = box_mesh(n, m)
    reach = np.linalg.norm(box.points / box.points.max(axis=0), 6, axis=1, keepdims=True)
    mesh, wall = replace(box, points=box.points / reach), Shell.preset("Dragon Skin 10", 9e-3)
    return Unit(Bladder(mesh, wall), contact=Contact(penalty=1.5e5, softness=6e-3))
