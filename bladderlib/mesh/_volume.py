"""The volume inside a surface, by the divergence theorem."""

from collections.abc import Iterable

import numpy as np

from .._kernels import kernel
from .._values import Indices, Points


def enclosed_volume(x: Points, faces: Indices, caps: Iterable[Indices] = ()) -> float:
    """The volume in m³. An opening that has no cap reaches straight down to the plate, z = 0."""
    volume, areas = volume_and_areas(x, faces)
    return volume + sum(cap_volume(x, sides, areas) for sides in caps)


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
            ux, uy, uz = x[b, 0] - x[a, 0], x[b, 1] - x[a, 1], x[b, 2] - x[a, 2]
            wx, wy, wz = x[c, 0] - x[a, 0], x[c, 1] - x[a, 1], x[c, 2] - x[a, 2]
            normal = uy * wz - uz * wy, uz * wx - ux * wz, ux * wy - uy * wx
            volume += (x[a, 2] + x[b, 2] + x[c, 2]) * normal[2]
            for i in range(3):
                areas[a, i] += share * normal[i]
                areas[b, i] += share * normal[i]
                areas[c, i] += share * normal[i]
    return share * volume, areas


@kernel
def cap_volume(x: Points, sides: Indices, gradient: Points) -> float:
    """∫ z n_z dA over triangles from a loop's sides to its centre. Adds their part of ∂V/∂x."""
    cx = cy = cz = volume = ax = ay = az = 0.0
    for s in range(len(sides)):
        a = sides[s, 0]
        cx, cy, cz = cx + x[a, 0] / len(sides), cy + x[a, 1] / len(sides), cz + x[a, 2] / len(sides)
    for s in range(len(sides)):
        a, b = sides[s, 0], sides[s, 1]
        ux, uy, uz = x[b, 0] - cx, x[b, 1] - cy, x[b, 2] - cz
        wx, wy, wz = x[a, 0] - cx, x[a, 1] - cy, x[a, 2] - cz
        third = (uy * wz - uz * wy) / 6, (uz * wx - ux * wz) / 6, (ux * wy - uy * wx) / 6
        volume += (x[a, 2] + x[b, 2] + cz) * third[2]
        ax, ay, az = ax + third[0], ay + third[1], az + third[2]
        for i in range(3):
            gradient[a, i] += third[i]
            gradient[b, i] += third[i]
    for s in range(len(sides)):  # each node moves the centre a little
        for i in range(3):
            gradient[sides[s, 0], i] += (ax, ay, az)[i] / len(sides)
    return volume
