"""The volume inside a surface, by the divergence theorem."""

from collections.abc import Iterable

import numpy as np

from .._kernels import kernel
from .._values import Indices, Points
from .._vectors import add_to, cross, minus, row


def capped_volume(x: Points, faces: Indices, caps: Iterable[Indices]) -> tuple[float, Points]:
    """The volume in m³, and ∂V/∂x. A cap is a fan of triangles from an opening's sides to its
    centre. An opening that has none reaches straight down to the plate, z = 0.
    """
    volume, gradient = volume_and_areas(x, faces)
    for sides in caps:
        ring, fan = sides[:, 0], np.column_stack([sides[:, ::-1], np.full(len(sides), len(x))])
        fan.flags.writeable = False  # like a mesh's faces, or numba would compile a second time
        part, areas = volume_and_areas(np.vstack([x, x[ring].mean(axis=0)]), fan)
        volume, gradient = volume + part, gradient + areas[:-1]
        np.add.at(gradient, ring, areas[-1] / len(ring))
    return volume, gradient


@kernel
def volume_and_areas(x: Points, faces: Indices) -> tuple[float, Points]:
    """V = ∫ z n_z dA in m³, and the outward area carried by each node, (N, 3) in m².

    Away from the boundary the areas are ∂V/∂x, so a pressure p does exactly p·dV of work through
    them. A bent quad is the mean of its two triangulations: four triangles, which count half.
    """
    volume, areas = 0.0, np.zeros(x.shape)
    count, share = (1, 1 / 6) if faces.shape[1] == 3 else (4, 1 / 12)
    for f in range(len(faces)):
        for first in range(count):
            a, b, c = faces[f, first], faces[f, (first + 1) % 4], faces[f, (first + 2) % 4]
            normal = cross(minus(row(x, b), row(x, a)), minus(row(x, c), row(x, a)))
            volume += (x[a, 2] + x[b, 2] + x[c, 2]) * normal[2]
            for corner in a, b, c:
                add_to(areas, corner, share, normal)
    return share * volume, areas
