"""Named parts of a surface."""

import numpy as np

from .._values import Floats, Indices, Points

BOX_REGIONS = ("top", "walls", "rim")
RIM = 0.1  # of the top's shorter side: how far the rim reaches from its edges, across and down


def edges_of(top: Indices) -> list[Indices]:
    """The nodes along each of the top's four edges."""
    return [np.rot90(top, side)[0] for side in range(4)]


def box_regions(points: Points, faces: Indices, top: Indices) -> dict[str, Floats]:
    """How much of each face lies in each region. The rim's width does not depend on the mesh."""
    ends = points[[[edge[0], edge[-1]] for edge in edges_of(top)]]
    spans = ends[:, 1] - ends[:, 0]
    sides = np.linalg.norm(spans, axis=1, keepdims=True).clip(1e-300)
    arms = points[faces][:, :, None] - ends[:, 0]
    distance = np.linalg.norm(np.cross(arms, spans / sides), axis=3)  # (F, corner, edge)
    near, far = distance.min(axis=1), distance.max(axis=1)
    within = ((RIM * sides.min() - near) / np.maximum(far - near, 1e-12)).clip(0, 1)
    on_top = np.isin(faces, top).all(axis=1).astype(float)
    return {"top": on_top, "walls": 1 - on_top, "rim": 1 - (1 - within).prod(axis=1)}
