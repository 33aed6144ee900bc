"""Telling the skin of a solid part from a bladder's surface."""

import numpy as np

from .._values import Indices, Points
from ..errors import InputError
from ._faces import pieces_of, sides_of, twins_of, vector_areas

RAYS = 200
THIN = 0.012  # times the root of the area: skins closer than this hold rubber, not air
ADVICE = (
    "A bladder is one surface, with no thickness. In CAD, export the wall's mid-surface, or only "
    "its inner faces, or the cavity as a body; then give the thickness to Shell"
)


def refuse_solid(points: Points, faces: Indices) -> None:
    """Look inward from the closed pieces of these outward triangles, for a second skin."""
    piece = pieces_of(len(points), *sides_of(faces).T)[faces[:, 0]]
    faces = faces[~np.isin(piece, piece[np.flatnonzero(twins_of(faces) < 0) // 3])]
    x = points - points.mean(axis=0)
    areas, corners = vector_areas(x, faces), x[faces]
    sizes, cones = np.linalg.norm(areas, axis=1), (areas * corners[:, 0]).sum(axis=1)
    volume, area = cones.sum() / 3, sizes.sum()
    if volume <= 1e-9 * area**1.5:
        return
    ahead = np.roll(corners, -1, axis=1)
    sides = np.dstack([np.cross(corners, ahead), ahead - corners]).reshape(-1, 6)  # Plücker's form
    depths, gaps, facing = np.zeros((3, RAYS))  # to the next face inward and outward; its cosine
    for k, face in enumerate(np.random.default_rng(0).choice(len(faces), RAYS, p=sizes / area)):
        start, ray = [0.29, 0.33, 0.38] @ corners[face], -areas[face] / sizes[face]
        passes = (sides @ np.r_[ray, np.cross(start, ray)] > 0).reshape(-1, 3)
        hit = np.flatnonzero((passes[:, 0] == passes[:, 1]) & (passes[:, 1] == passes[:, 2]))
        hit = hit[(hit != face) & (abs(areas[hit] @ ray) > 1e-6 * sizes[hit])]
        depth = (cones[hit] - areas[hit] @ start) / (areas[hit] @ ray)
        gaps[k] = -depth.max(where=depth < 0, initial=-(area**0.5))
        depths[k] = depth.min(where=depth > 0, initial=np.inf)
        facing[k] = (areas[hit] @ ray / sizes[hit])[depth == depths[k]].sum()
    if (facing < 0).mean() > 0.2:
        raise InputError(f"it is a hollow solid, with one closed skin inside another. {ADVICE}")

    # Volume is depth times half the area for a wall, half that for a tube, and a third for a ball.
    # Two cavities are like a wall in this: a cushion, which lies flat, and a stack of close fins.
    wall = np.median(depths)
    is_wall = (facing > 0.95).mean() > 0.75 and 2 * volume > 0.85 * wall * area
    thinnest = np.linalg.eigh(np.cov(corners.mean(axis=1).T, aweights=sizes, ddof=0))[1][:, 0]
    may_be_cavity = np.ptp(corners @ thinnest) < 2.5 * wall or (gaps < 2 * wall).mean() > 0.35
    if is_wall and (wall < THIN * area**0.5 or not may_be_cavity):
        raise InputError(
            f"it is a solid, with two skins {1000 * wall:.2g} mm apart. {ADVICE}. "
            "If it is a thin cavity after all, give its points and faces to surface_mesh"
        )
