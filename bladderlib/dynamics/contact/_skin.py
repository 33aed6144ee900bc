"""A bladder's skin: the surface between its nodes, sampled finely enough for contact.

It is made of patches, each a grid of nodes with weights that interpolate down and across it. A box
has five, which are splines. On any other mesh each face is a patch of 2 × 2 nodes.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..._kernels import kernel
from ..._values import Floats, Indices, Mask, Points
from ...errors import InputError
from ...mesh import Mesh, box_faces, box_mesh, box_of
from ...surface import Surface
from .._term import State

MAX_SAMPLES = 60_000


class Patches(NamedTuple):
    """Some patches that share their weights."""

    nodes: Indices  # (F, rows, columns)
    areas: Floats  # (F, S, T) that each sample stands for, in m²
    down: Floats  # (S, rows)
    across: Floats  # (T, columns)

    def sample(self, nodal: Floats) -> Floats:
        """Values (N, k) at the samples, as (k, F·S·T)."""
        return (self.down @ nodal.T[:, self.nodes] @ self.across.T).reshape(nodal.shape[1], -1)


def face_grids(mesh: Mesh) -> Indices:
    """Each face's nodes, (F, 2, 2). A triangle is a quad with two corners in one place."""
    return mesh.faces[:, [[0, 1], [-1, 2]]]


class Skin:
    """Samples at most `spacing` m apart. `order` numbers a box's nodes for a narrow band."""

    def __init__(self, mesh: Mesh, spacing: float) -> None:
        self.spacing, self.all_nodes = spacing, np.arange(len(mesh.points))[None]
        self.groups: list[Patches] = []
        self.order: Indices | None = None
        try:
            n, m = box_of(mesh, reshaped=True)
        except InputError:
            self.curved, grids = False, [face_grids(mesh)]
        else:
            self.curved, grids = True, [nodes[None] for nodes in box_faces(n, m)]
            # A spline couples all of its nodes. Rings from the plate up keep the top's together.
            x, y, z = box_mesh(n, m).points.T
            inward = -np.maximum(np.abs(x) / x.max(), np.abs(y) / y.max()).round(9)
            self.order = np.lexsort((np.arctan2(y, x), inward, z.round(12)))
        for nodes in grids:
            self.groups.append(self._patches(mesh.points, nodes))

    def _patches(self, points: Points, nodes: Indices) -> Patches:
        markers, shape = points[nodes], np.array(nodes.shape[1:])
        links = [np.linalg.norm(np.diff(markers, axis=a), axis=3).max() for a in (1, 2)]
        counts = np.ceil(links * (shape - 1) / self.spacing - 1e-9).clip(shape * (1 + self.curved))
        if len(nodes) * counts.prod() + sum(g.areas.size for g in self.groups) > MAX_SAMPLES:
            raise InputError(
                f"contact would need over {MAX_SAMPLES:,} points on the bladder: "
                "the smallest sphere, or the contact's softness, is too small for it"
            )
        u, v = ((np.arange(count) + 0.5) / count - 0.5 for count in counts)
        if self.curved:
            surface = Surface(markers[0])
            down, across = surface.weights(u, 0).sum(axis=2), surface.weights(0, v).sum(axis=1)
        else:
            down, across = (np.column_stack([0.5 - s, 0.5 + s]) for s in (u, v))
        du, dv = np.gradient(down @ np.moveaxis(markers, 3, 0) @ across.T, axis=(2, 3))
        return Patches(nodes, np.linalg.norm(np.cross(du, dv, axis=0), axis=0), down, across)


skin_of = lru_cache(maxsize=8)(Skin)


class Samples:
    """The skin's patches that are near some spheres, in one state.

    values  (6, P) each sample's position and velocity
    areas   (P,) in m²
    on_top  how many of the first samples lie on a box's top
    """

    def __init__(self, skin: Skin, state: State, *spheres: Floats) -> None:
        """`spheres` are centres, radii and the gaps across which they feel. Without, it is all."""
        self.groups, self.on_top = skin.groups, 0
        if spheres:
            (centres, radii, gaps), self.groups = spheres, []
            # A spline strays a little from the box round its nodes. That margin covers the gap.
            reach, stray = (radii, 0.1) if skin.curved else (radii + gaps, 0.0)
            for group in skin.groups:
                nodes = group.nodes.reshape(len(group.nodes), -1)
                if (near := near_boxes(state.x, nodes, centres, reach, stray).any(axis=1)).any():
                    self.groups.append(Patches(group.nodes[near], group.areas[near], *group[2:]))
                    self.on_top += group.areas.size * (skin.curved and group is skin.groups[0])
        nodal = np.hstack([state.x, state.v])
        self.values = np.hstack([np.zeros((6, 0)), *(g.sample(nodal) for g in self.groups)])
        self.areas = np.concatenate([[], *(group.areas.ravel() for group in self.groups)])
        self.starts = np.cumsum([0, *(group.areas.size for group in self.groups)])

    def collect(self, forces: Floats, out: Points) -> None:
        """Add the nodal forces that do the same work as forces (3, P) on the samples."""
        for (nodes, areas, down, across), start in zip(self.groups, self.starts, strict=False):
            if (grid := forces[:, start : start + areas.size]).any():
                nodal = down.T @ grid.reshape(3, *areas.shape) @ across
                np.add.at(out, nodes, nodal.transpose(1, 2, 3, 0))

    def weights(self, chosen: Indices) -> tuple[Indices, list[tuple[slice, Indices, Floats]]]:
        """The nodes that move some samples, and by group: which samples, which of those nodes, and
        each one's weight in each sample."""
        parts = []
        for (nodes, areas, down, across), start in zip(self.groups, self.starts, strict=False):
            mine = slice(*np.searchsorted(chosen, [start, start + areas.size]))
            if mine.stop > mine.start:
                patch, i, j = np.unravel_index(chosen[mine] - start, areas.shape)
                weights = (down[i, :, None] * across[j, None]).reshape(len(i), -1)
                used = nodes[patch[0]].ravel()
                if len(nodes) > 1 or len(set(used)) < len(used):
                    used, columns = np.unique(nodes[patch].reshape(len(i), -1), return_inverse=True)
                    weights, each = np.zeros((len(i), len(used))), weights
                    np.add.at(weights, (np.arange(len(i))[:, None], columns), each)
                parts.append((mine, used, weights))
        every = np.unique(np.concatenate([used for _, used, _ in parts]))
        return every, [(mine, np.searchsorted(every, used), w) for mine, used, w in parts]


def clearance(mesh: Mesh, x: Points) -> float:
    """The least height of the top above the plate. But for a box, that is the top quarter."""
    if not (skin := skin_of(mesh, 0.015)).curved:
        return float(x[mesh.points[:, 2] >= 0.75 * mesh.points[:, 2].max(), 2].min())
    return float(skin.groups[0].sample(x[:, 2:]).min())


@kernel
def near_boxes(x: Points, nodes: Indices, centres: Points, radii: Floats, stray: float) -> Mask:
    """(rows of nodes, spheres): does it reach the box round them, grown by a share of its size?"""
    near, low, high = np.empty((len(nodes), len(radii)), np.bool_), np.empty(3), np.empty(3)
    for row in range(len(nodes)):
        margin = 0.0
        for a in range(3):
            low[a], high[a] = np.inf, -np.inf
            for node in nodes[row]:
                low[a], high[a] = min(low[a], x[node, a]), max(high[a], x[node, a])
            margin = max(margin, stray * (high[a] - low[a]))
        for s in range(len(radii)):
            square = 0.0
            for a in range(3):
                square += max(low[a] - centres[s, a], centres[s, a] - high[a], 0.0) ** 2
            near[row, s] = square < (radii[s] + margin) ** 2
    return near
