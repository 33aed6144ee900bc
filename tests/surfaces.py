"""Meshes of triangles."""

import numpy as np
from scipy.spatial import ConvexHull, Delaunay

import bladderlib as bl


def dome(rings=5, radius=0.05, rise=1.0, at=(0, 0, 0), flat=False):
    """A hemisphere, whose height `rise` scales, or a `flat` disc of evenly spaced rings."""
    polar = [
        (r / rings, 2 * np.pi * i / (6 * r)) for r in range(1, rings + 1) for i in range(6 * r)
    ]
    r, angle = np.transpose([(0, 0), *polar])
    around, slope = np.c_[np.cos(angle), np.sin(angle)], r[:, None] * np.pi / 2
    plan = r[:, None] * around
    x = np.c_[plan, 0 * r] if flat else np.c_[np.sin(slope) * around, rise * np.cos(slope)]
    return bl.surface_mesh(radius * x + at, Delaunay(plan).simplices)


def ball(count=150, radius=0.05):
    """Nodes on a spiral, so that no two triangles are alike."""
    z, angle = np.linspace(-1, 1, 2 * count + 1)[1::2], 2.399963 * np.arange(count)
    x = radius * np.c_[np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z]
    return bl.surface_mesh(x, ConvexHull(x).simplices)


def triangulated(sheet, scatter=0.0):
    """A flat sheet's inner nodes, moved by up to `scatter` of their spacing, and joined anew."""
    points, grid = sheet.points.copy(), sheet.top
    inner = np.setdiff1d(grid[1:-1, 1:-1], grid.size // 2)
    spacing = np.linalg.norm(points[inner + 1] - points[inner], axis=1, keepdims=True)
    points[inner, :2] += (
        scatter * spacing * np.random.default_rng(1).uniform(-1, 1, (len(inner), 2))
    )
    return bl.surface_mesh(points, Delaunay(points[:, :2]).simplices).fix(sheet.fixed)
