"""The geometry of bending: from the angles across a triangle's sides to its curvature."""

from typing import NamedTuple

import numpy as np

from ..._values import Floats, Indices, Mask
from ...errors import InputError
from ...mesh import Mesh
from ._membrane import CORNERS, unfolded

# The plate's energy is ½·D·κᵀ·PLATE·κ for κ = (xx, yy, xy), at Poisson's ratio ½.
PLATE = np.array([[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]])


class Hinges(NamedTuple):
    """Each corner of a quad is a triangle. Beyond each of its sides lies a wing: the nearest node
    of the next quad, or the quad's own fourth. On a regular mesh the angles are second differences.
    """

    nodes: Indices  # (E, 6): the triangle, then its three wings
    ghosts: Floats  # (E, 3, 3): where a clamped side's wing is held; NaN elsewhere
    beyond: Indices  # (E, 3): the wing's quad, or −1 at the mesh's boundary
    heights: Floats  # (E, 3, 2): of the triangle and of the wing, above the side
    stiffness: Floats  # (E, 3, 3): the energy is ½·D·θᵀ·stiffness·θ


def hinges_of(mesh: Mesh, areas: Floats) -> Hinges:
    quads, corner = mesh.quads, mesh.quads[:, CORNERS].reshape(-1, 3)
    twin = _twins(quads)  # side k of a quad runs from its corner k to k + 1
    after, before = twin.ravel(), np.roll(twin, 1, axis=1).ravel()
    own = np.arange(len(quads)).repeat(4)
    beyond = np.column_stack([after // 4, own, before // 4])
    wings = np.column_stack(
        [
            quads[after // 4, (after + 2) % 4],
            np.roll(quads, 2, axis=1).ravel(),
            quads[before // 4, (before + 3) % 4],
        ]
    )
    edge = beyond < 0
    wings[edge] = corner[edge]  # a placeholder, on which no force acts

    start, end, apex = (mesh.points[np.roll(corner, -k, axis=1)] for k in range(3))
    along = (end - start) / np.linalg.norm(end - start, axis=2, keepdims=True)
    mirrored = 2 * (start + along * ((apex - start) * along).sum(axis=2, keepdims=True)) - apex
    tips = np.where(edge[..., None], mirrored, mesh.points[wings])
    inner, outer = (
        unfolded(np.stack([start, end, tip], axis=2).reshape(-1, 3, 3)).reshape(-1, 3, 3, 2)
        for tip in (apex, tips)
    )
    heights = np.dstack([inner[..., 2, 1], outer[..., 2, 1]])

    # Unfold the patch, and see what angles a uniform curvature would give it. Across a side that
    # runs along t, a point at (s, h) stands above the side's chord by ½·κ(r, r) − ½·κ(t, t)·s·L.
    flat = unfolded(mesh.points[corner])
    t = np.roll(flat, -1, axis=1) - flat
    t /= np.linalg.norm(t, axis=2, keepdims=True)
    n = t[..., ::-1] * [-1, 1]
    angles = np.zeros((len(corner), 3, 3))
    for side, laid in ((1, inner), (-1, outer)):
        length, s, h = laid[..., 1, :1], laid[..., 2, :1], laid[..., 2, 1:]
        angles += (_form(s * t + side * h * n) - s * length * _form(t)) / (2 * h)
    to_curvature = np.linalg.pinv(angles, rcond=0.02)
    stiffness = areas.reshape(-1, 1, 1) * to_curvature.mT @ PLATE @ to_curvature
    clamped = edge & mesh.fixed[corner] & mesh.fixed[np.roll(corner, -1, axis=1)]
    ghosts = np.where(edge[..., None], mirrored, np.nan)
    nodes = np.hstack([corner, wings])
    return Hinges(nodes, ghosts, beyond, heights, _released(stiffness, edge & ~clamped))


def stiffness_for(hinges: Hinges, rigidity: Floats) -> Floats:
    """With each quad's D in N·m. The moment is the same on both sides of a hinge, so the thinner
    side takes more of the angle, and beside a clamp all of it.
    """
    own = rigidity.repeat(4)[:, None]
    ratio = np.where(hinges.beyond < 0, 0, own / rigidity[hinges.beyond])
    share = hinges.heights.sum(axis=2) / (hinges.heights[..., 0] + ratio * hinges.heights[..., 1])
    return own[..., None] * hinges.stiffness * share[:, :, None] * share[:, None, :]


def _form(r: Floats) -> Floats:
    """κ(r, r), as coefficients of κ's (xx, yy, xy)."""
    x, y = r[..., 0], r[..., 1]
    return np.stack([x * x, y * y, 2 * x * y], axis=-1)


def _released(stiffness: Floats, free: Mask) -> Floats:
    """A free edge carries no moment, so its angle takes the value that costs least."""
    for side in range(3):
        k = stiffness[free[:, side]]
        pivot = np.maximum(k[:, side, side], 1e-300)[:, None, None]
        stiffness[free[:, side]] = k - k[:, :, side, None] * k[:, None, side] / pivot
    return stiffness


def _twins(quads: Indices) -> Indices:
    """For each side of each quad, 4·quad + side of the one that runs back along it, or −4."""
    sides = np.dstack([quads, np.roll(quads, -1, axis=1)]).reshape(-1, 2).tolist()
    number = {(a, b): at for at, (a, b) in enumerate(sides)}
    if len(number) < len(sides):
        raise InputError("mesh: its quads must all face one way, and meet at most two to a side")
    return np.array([number.get((b, a), -4) for a, b in sides]).reshape(-1, 4)
