"""SmartMesh: two square layers of extendable links, shaped by draping them over a target.

After A. Mazzone and A. Kunz, *Sketching the Future of the SmartMesh Wide Area Haptic Feedback
Device* (2005). As there, no quantity has a unit.
"""

from ._command import command
from ._linkage import Linkage
from ._polyhedron import Polyhedron
from ._reading import read
from ._results import Plan, Shape, from_top
from ._settings import Material, Run
from ._simulation import hang, simulate
from ._targets import Sphere, Wave

__all__ = [
    "Linkage",
    "Material",
    "Plan",
    "Polyhedron",
    "Run",
    "Shape",
    "Sphere",
    "Wave",
    "command",
    "from_top",
    "hang",
    "read",
    "simulate",
]
