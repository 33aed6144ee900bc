"""Meshes other than the box, and a model on them."""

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


def circle(radius, count=200):
    angle = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return radius * np.c_[np.cos(angle), np.sin(angle)]


def disc(edge=0.01, radius=0.05):
    return bl.revolved_mesh([(0, 0), (radius, 0)], edge)


def globe(edge=0.012, radius=0.05):
    angle = np.linspace(0, np.pi, 400)
    return bl.revolved_mesh(radius * np.c_[np.sin(angle), np.cos(angle)], edge)


def twin_tubes(across=3, along=8, edge=0.005):
    """Two square tubes along x, open at x = 0, that share a wall at y = 0."""
    (x, y, z), faces = np.eye(3, dtype=int), []
    sheets = [((0, at, 0), x, z, along, across) for at in (-across, 0, across)]
    sheets += [((0, -across, at), x, y, along, 2 * across) for at in (0, across)]
    for corner, u, v, *counts in [*sheets, ((along, -across, 0), y, z, 2 * across, across)]:
        square = np.array([0 * u, u, u + v, v])
        faces += [corner + i * u + j * v + square for i, j in np.ndindex(*counts)]
    points, quads = np.unique(np.reshape(faces, (-1, 3)), axis=0, return_inverse=True)
    mesh = bl.surface_mesh(edge * points, quads.reshape(-1, 4))
    mesh = mesh.mark("left", lambda c: c[:, 1] > 0).mark("right", lambda c: c[:, 1] < 0)
    return mesh.mark("septum", lambda c: c[:, 1] == 0)


TWO_CHAMBERS = {"left": ["left", "septum"], "right": ["right", "septum"]}


def membrane(mesh, law=None, thickness=5e-4, wrinkling=False, **parts):
    """With no weight and no bending, as closed forms have it. By default μ is 100 kPa."""
    law = law or bl.laws.NeoHooke(1e5)
    wall = bl.Shell(law=law, thickness=thickness, bending=False, wrinkling=wrinkling)
    return bl.Bladder(mesh, wall, gravity=0, **parts)


def triangulated(sheet, scatter=0.0):
    """A flat sheet's inner nodes, moved by up to `scatter` of their spacing, and joined anew."""
    points, grid = sheet.points.copy(), sheet.top
    inner = np.setdiff1d(grid[1:-1, 1:-1], grid.size // 2)
    spacing = np.linalg.norm(points[inner + 1] - points[inner], axis=1, keepdims=True)
    points[inner, :2] += (
        scatter * spacing * np.random.default_rng(1).uniform(-1, 1, (len(inner), 2))
    )
    return bl.surface_mesh(points, Delaunay(points[:, :2]).simplices).fix(sheet.fixed)
