"""Finding the table in a depth camera's view: a plane that reaches out round what stands on it."""

import numpy as np
from scipy.spatial import KDTree

from .._values import Indices, Mask, Points

SAMPLE, TRIALS, PATCH = 4000, 200, 12


def off_the_table(clouds: list[Points], size: float) -> tuple[list[Mask], Points | None]:
    """Which points stand clear of the table, and its upward normal, if there is a table.

    The clouds share a camera, and the bladder is about `size` m across.
    """
    rng = np.random.default_rng(0)
    samples = [points[rng.permutation(len(points))[:SAMPLE]] for points in clouds]
    pooled = np.vstack([points[: max(SAMPLE // len(clouds), PATCH)] for points in samples])
    thickness = np.linalg.svdvals(_patches(samples[0])[1])[:, 2]
    band = max(3.5 * np.median(thickness) / np.sqrt(PATCH - 3), 0.005 * size)
    neighbours, patches = _patches(pooled)
    facing = np.linalg.eigh(patches.mT @ patches)[1][..., 0]

    most, table = 0.015 * len(pooled), None
    for near in neighbours[rng.permutation(len(pooled))[:TRIALS]]:
        for _ in range(4):  # a patch's plane is rough, and grows by the points that lie along it
            middle = pooled[near].mean(axis=0)
            normal = np.linalg.eigh(np.cov(pooled[near].T))[1][:, 0]
            heights = (pooled - middle) @ normal
            along = (np.abs(heights) < band) & (np.abs(facing @ normal) > 0.9)
            if len(near := np.flatnonzero(along)) < PATCH:
                break
        above, below = ((band < h) & (h < 2 * size) for h in (heights, -heights))
        if below.sum() > above.sum():
            above, below, normal = below, above, -normal
        enough = len(near) > max(most, (np.abs(heights) < band).sum() / 3)
        if enough and above.sum() > max(6 * below.sum(), 0.01 * len(pooled)):
            flat = np.cross(pooled, normal)  # the points, as seen along the normal
            radii, own = (
                np.linalg.norm(flat - np.median(flat[about], axis=0), axis=1)
                for about in (above, near)
            )
            footprint = np.quantile(radii[above], 0.7)
            if min(np.median(radii[near]) / 1.2, np.median(own[near]) / 0.7) > footprint:
                most, table = len(near), (middle, normal)
    if table is None:
        return [np.ones(len(points), bool) for points in clouds], None
    return [_clear(*own, *table, band) for own in zip(clouds, samples, strict=True)], table[1]


def _clear(points: Points, sample: Points, middle: Points, up: Points, band: float) -> Mask:
    """A low point is judged by those around it. Its own height would keep only the upward noise."""
    plan = KDTree(np.cross(sample, up))
    around = plan.query(plan.data, 2 * PATCH)[1]
    raised = np.quantile(((sample - middle) @ up)[around], 0.25, axis=1) > band / 2
    nearest = plan.query(np.cross(points, up))[1]
    heights = (points - middle) @ up
    return (heights > 2.5 * band) | (raised[nearest] & (heights > -band))


def _patches(points: Points) -> tuple[Indices, Points]:
    """Each point's nearest neighbours, and their places about their own middle."""
    neighbours = KDTree(points).query(points, PATCH)[1]
    return neighbours, points[neighbours] - points[neighbours].mean(axis=1, keepdims=True)
