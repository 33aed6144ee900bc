"""Surfaces of revolution."""

import warnings
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from .._values import Floats, Indices
from ..errors import InputError, ModelWarning
from ._lines import divided, line_of, shortest_side
from ._mesh import MAX_NODES, Mesh, check_edge, edge_for, surface_mesh


def revolved_mesh(profile: ArrayLike, edge: float) -> Mesh:
    """The wall that a line sweeps as it turns about the z axis. Its boundary, if any, is fixed.

    Parameters
    ----------
    profile
        (r, z) points in m, in order along the line. Each gets a ring of nodes, so a region marked
        by radius has a clean border. An end at r = 0 closes the wall there, and repeating the first
        point makes a ring-shaped tube. Only a smooth curve whose points are far closer than `edge`
        gets fewer rings than points.
    edge
        The length of a triangle's side in m. Triangles are smaller where the points are close.

    Returns
    -------
    Mesh
        A surface of triangles, with no springs, for a `Shell`.

    Examples
    --------
    >>> import bladderlib as bl
    >>> bl.revolved_mesh([(0, 0), (0.02, 0), (0.05, 0)], edge=0.01)
    Mesh(0.1 × 0.1 × 0 m; 133 nodes, 32 fixed; 232 triangles)
    """
    given = line_of("profile", profile)
    edge = edge_for(edge, max(2 * given.real.max(), np.ptp(given.imag)))
    given.real[abs(given.real) < 1e-7 * abs(given - given[0]).max()] = 0
    if given.real.min() < 0:
        raise InputError(f"profile must have r ≥ 0, not {given.real.min():g}: give (r, z) points")
    closed = bool(given[0] == given[-1])
    if not given.real[0 if closed else 1 : -1].all() or not given.real.any():
        raise InputError("profile may touch the axis, r = 0, only at its two ends")
    for crowded in edge / 8, edge / 2:
        line = divided("profile", given, edge * np.sqrt(3) / 2, crowded)
        if len(line) == 2 and line.real.all():  # one strip would have no free node
            line = np.linspace(line[0], line[1], 3)
        around = 2 * np.pi * line.real / np.minimum(edge, 3.5 * shortest_side(line))
        counts = np.where(line.real > 0, 4 * np.ceil(around / 4 - 0.25).clip(2), 1)
        if counts.sum() <= MAX_NODES:
            break
    check_edge(counts.sum(), ", or leave out points of the profile that nearly coincide")

    # Every other ring is turned by half a step, which keeps x = 0 and y = 0 as mirrors.
    rings, points, total = [], [], 0
    unturned = 0 if closed else line.real.argmax()
    for k, count in enumerate(counts[: len(line) - closed].astype(int)):
        angles = 2 * np.pi * (np.arange(count) + (k - unturned) % 2 / 2) / count
        circle = line[k].real * np.exp(1j * angles).round(15)
        points.append(np.column_stack([circle.real, circle.imag, np.full(count, line[k].imag)]))
        rings.append((total + np.arange(count), angles))
        total += count
    strips = [_strip(*one, *other) for one, other in pairwise(rings + rings[:closed])]
    mesh = surface_mesh(np.vstack(points), np.vstack(strips))
    if total > max(4000, 6 * mesh._area / edge**2):
        warnings.warn(
            f"the mesh has {total:,} nodes and will be slow, since each point of the profile gets "
            f"a ring of them. Give fewer points, about {edge:g} m apart",
            ModelWarning,
            stacklevel=2,
        )
    return mesh


def _strip(one: Indices, one_angles: Floats, other: Indices, other_angles: Floats) -> Indices:
    """A triangle on each side of two rings, with its tip at the other ring's nearest node."""
    triangles = []
    for ring, angles, tips, at, lean in (
        (one, one_angles, other, other_angles, 1e-9),
        (other, other_angles, one, one_angles, -1e-9),
    ):
        middle = angles + np.pi / len(ring)
        middle += lean * (np.sin(4 * middle) + np.sin(2 * middle) / 9)  # ties must not all go left
        nearest = np.rint((middle - at[0]) * len(tips) / (2 * np.pi)).astype(int) % len(tips)
        if len(ring) > 1:
            triangles.append(np.column_stack([ring, np.roll(ring, -1), tips[nearest]]))
    return np.vstack(triangles)
