"""A bladder's smooth skin: the spline surface through each face's nodes, sampled finely."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._values import Floats, Indices, Points
from ..errors import InputError
from ..mesh import Mesh, box_faces, box_of
from ..surface import Surface

MAX_SAMPLES = 60_000


class Face(NamedTuple):
    nodes: Indices  # (rows, columns)
    down: Floats  # (samples, rows) weights
    across: Floats  # (samples, columns)
    span: slice  # of all samples


class Skin:
    """Samples at most `spacing` apart on the five faces of a box."""

    def __init__(self, mesh: Mesh, spacing: float) -> None:
        self.faces: list[Face] = []
        self.count, self.spacing, end = len(mesh.points), spacing, 0
        areas = []
        for nodes in box_faces(*box_of(mesh, reshaped=True)):
            markers = mesh.points[nodes]
            links = (np.linalg.norm(np.diff(markers, axis=a), axis=2).max() for a in (0, 1))
            sides = np.multiply(list(links), np.subtract(nodes.shape, 1))
            counts = np.maximum(np.ceil(sides / spacing - 1e-9), 2 * np.array(nodes.shape)).astype(
                int
            )
            start, end = end, end + int(counts.prod())
            if end > MAX_SAMPLES:
                raise InputError(
                    f"contact would need over {MAX_SAMPLES:,} points on the bladder: "
                    "the smallest sphere, or the contact's softness, is too small for it"
                )
            u, v = ((np.arange(count) + 0.5) / count - 0.5 for count in counts)
            surface = Surface(markers)
            down, across = surface.weights(u, 0).sum(axis=2), surface.weights(0, v).sum(axis=1)
            self.faces.append(Face(nodes, down, across, slice(start, end)))
            along = np.gradient(surface(u[:, None], v), axis=(0, 1))
            areas.append(np.linalg.norm(np.cross(*along), axis=2).ravel())
        self.areas = np.concatenate(areas)
        self.spans = np.array([(face.span.start, face.span.stop) for face in self.faces])

    def sample(self, nodal: Floats, faces: Indices) -> Floats:
        """Values (N, k) at the samples of some faces, as (k, P). The others are left unset."""
        values = np.empty((nodal.shape[1], len(self.areas)))
        for nodes, down, across, span in (self.faces[i] for i in faces):
            values[:, span] = (down @ nodal.T[:, nodes] @ across.T).reshape(len(values), -1)
        return values

    def collect(self, forces: Floats, faces: Indices) -> Points:
        """The nodal forces (N, 3) that do the same work as forces (3, P) on the samples."""
        nodal = np.zeros((self.count, 3))
        for nodes, down, across, span in (self.faces[i] for i in faces):
            grid = forces[:, span].reshape(3, len(down), -1)
            nodal[nodes] += (down.T @ grid @ across).transpose(1, 2, 0)
        return nodal


skin_of = lru_cache(maxsize=8)(Skin)


def clearance(mesh: Mesh, x: Points) -> float:
    """The least height of a top above its plate."""
    top = skin_of(mesh, 0.015).faces[0]
    return float((top.down @ x[top.nodes, 2] @ top.across.T).min())
