"""Kernels that find each segment's deepest contact.

Spheres and bounds are rows of (x, y, z, radius), and `firsts` says where each segment's spheres
begin. Results are rows of (rank, depth, x, y, z), which start as zeros: no contact.
"""

import math

from ..._kernels import kernel
from ..._values import Floats, Indices

EDGE, TOUCH, OVERLAP = 1, 2, 3


@kernel
def with_polygons(
    spheres: Floats,
    bounds: Floats,
    firsts: Indices,
    planes: Floats,
    edges: Floats,
    starts: Indices,
    tolerance: float,
    found: Floats,
) -> None:
    """Fill `found` (P, S, 5). `planes` (P, 6, 3) holds each polygon's centre, axes and box."""
    for p in range(len(planes)):
        plane = planes[p]
        for s in range(len(bounds)):
            if not _in_plane_axes(plane, bounds, s, tolerance)[0]:
                continue
            best = found[p, s]
            for k in range(firsts[s], firsts[s + 1]):
                reaches, u, v, height = _in_plane_axes(plane, spheres, k, tolerance)
                if not reaches:
                    continue
                inside, square, du, dv = False, math.inf, 0.0, 0.0
                for e in range(starts[p], starts[p + 1]):
                    ax, ay = edges[e, 0, 0] - u, edges[e, 0, 1] - v
                    bx, by = edges[e, 1, 0] - u, edges[e, 1, 1] - v
                    if (ay > 0) != (by > 0) and (ax * by > ay * bx) == (by > 0):
                        inside = not inside  # the edge crosses a ray from the centre along +u
                    ex, ey = bx - ax, by - ay
                    part = min(max(-(ax * ex + ay * ey) / (ex * ex + ey * ey + 1e-300), 0.0), 1.0)
                    x, y = ax + part * ex, ay + part * ey
                    if x * x + y * y < square:
                        square, du, dv = x * x + y * y, x, y
                rank = TOUCH if inside and square > tolerance * tolerance else EDGE
                if inside:
                    square = du = dv = 0.0
                if _keep_deepest(
                    best, spheres[k, 3] - math.sqrt(square + height * height), rank, tolerance
                ):
                    for i in range(3):
                        best[2 + i] = plane[0, i] + (u + du) * plane[1, i] + (v + dv) * plane[2, i]


@kernel
def with_itself(
    spheres: Floats,
    bounds: Floats,
    firsts: Indices,
    parents: Indices,
    rest: Floats,
    tolerance: float,
    found: Floats,
) -> None:
    """Fill `found` (S, S, 5) above its diagonal. `rest` holds the spheres at zero angles."""
    for s in range(len(bounds)):
        for t in range(s + 1, len(bounds)):
            if parents[t] == s or _overlap(bounds, s, bounds, t) < -2 * tolerance:
                continue
            best = found[s, t]
            for a in range(firsts[s], firsts[s + 1]):
                if _overlap(spheres, a, bounds, t) < -2 * tolerance:
                    continue
                for b in range(firsts[t], firsts[t + 1]):
                    depth = _overlap(spheres, a, spheres, b)
                    if depth < -tolerance or _overlap(rest, a, rest, b) >= -tolerance:
                        continue
                    if _keep_deepest(best, depth, TOUCH, tolerance):
                        ra, rb = spheres[a, 3], spheres[b, 3]
                        gap = max(ra + rb - depth, 1e-300)
                        # The middle of what both hold of their axis, even if one holds the other.
                        part = (max(-ra, gap - rb) + min(ra, gap + rb)) / (2 * gap)
                        for i in range(3):
                            best[2 + i] = spheres[a, i] + part * (spheres[b, i] - spheres[a, i])


@kernel
def _in_plane_axes(
    plane: Floats, spheres: Floats, k: int, tolerance: float
) -> tuple[bool, float, float, float]:
    """Whether the plane cuts the sphere into a disc that meets the box; and the sphere's place."""
    u = v = height = 0.0
    for i in range(3):
        away = spheres[k, i] - plane[0, i]
        u, v, height = u + away * plane[1, i], v + away * plane[2, i], height + away * plane[3, i]
    du = u - min(max(u, plane[4, 0]), plane[5, 0])
    dv = v - min(max(v, plane[4, 1]), plane[5, 1])
    reach = spheres[k, 3] + 2 * tolerance
    return du * du + dv * dv + height * height <= reach * reach, u, v, height


@kernel
def _overlap(these: Floats, a: int, those: Floats, b: int) -> float:
    x, y, z = these[a, 0] - those[b, 0], these[a, 1] - those[b, 1], these[a, 2] - those[b, 2]
    return these[a, 3] + those[b, 3] - math.sqrt(x * x + y * y + z * z)


@kernel
def _keep_deepest(best: Floats, depth: float, rank: int, tolerance: float) -> bool:
    """Record a contact if it outdoes the best so far. `rank` is its rank should it only graze."""
    if depth > max(tolerance, best[1]):
        best[0], best[1] = OVERLAP, depth
    elif depth >= -tolerance and rank > best[0]:
        best[0] = rank
    else:
        return False
    return True
