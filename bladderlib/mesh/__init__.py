"""The wall's surface: nodes, faces, named regions, springs, and the volume that it encloses.

A `Mesh` is a bladder's undeformed shape, in metres, with z upward. `box_mesh`, `sheet_mesh` and
`sphere_mesh` make quads with springs between their nodes, and suit either `Springs` or a `Shell`.
`revolved_mesh`, `pouch_mesh` and `surface_mesh` make other shapes, for a `Shell` alone. A mesh
never changes: `Mesh.fix` and `Mesh.mark` return copies.
"""

from ._box import PROTOTYPE, box_faces, box_mesh, box_of, sheet_mesh, sphere_mesh  # noqa: F401
from ._mesh import FAMILIES, Mesh, spring_lengths, surface_mesh  # noqa: F401
from ._pouch import pouch_mesh
from ._revolved import revolved_mesh
from ._volume import volume_and_areas  # noqa: F401

__all__ = [
    "FAMILIES",
    "Mesh",
    "box_mesh",
    "pouch_mesh",
    "revolved_mesh",
    "sheet_mesh",
    "sphere_mesh",
    "surface_mesh",
]
