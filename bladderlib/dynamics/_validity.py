"""Warnings for results that solve the equations, but that no real bladder could take."""

import warnings
from functools import lru_cache
from typing import Any

import numpy as np

from .._kernels import helper, kernel
from .._values import Floats, Indices, Points
from .._vectors import Vector, cross, dot, minus, row
from ..errors import ModelWarning
from ..mesh import Mesh
from ..mesh._faces import sides_of, twins_of, vector_areas
from .contact.fixtures import Plate
from .materials.shell import Shell
from .model import Bladder

THICK = 0.25  # a wall's thickness times its curvature: a tube that is a quarter of its radius thick


def warn_if_unphysical(
    model: Bladder, x: Any, t: Floats | None = None, stacklevel: int = 3, plate: bool = True
) -> None:
    """Look for a wall that is thick or crosses itself, and nodes below a `plate` with no contact.

    `x` is one shape or several. With times `t` they are a run's frames, and the warning says when.
    """
    mesh, wall = model.mesh, model.material
    if isinstance(wall, Shell):
        thickness = wall.per_quad(mesh)[1] @ (sizes := _sizes(mesh)) / sizes.sum()
        if thickness * _curvature(mesh) > THICK:
            warnings.warn(
                f"the wall is {1e3 * thickness:.3g} mm thick, and its shape curves on a radius of "
                f"about {1e3 / _curvature(mesh):.2g} mm. A Shell is for thin walls: take the "
                "result as rough, or use a solid finite-element model",
                ModelWarning,
                stacklevel,
            )
    shapes = np.reshape(x, (-1, *mesh.points.shape))
    troubles, lowest = [], shapes[..., 2].min(axis=1)
    if plate and _stands(model) and (below := lowest < -1e-9).any():
        when = "" if t is None else f" from t = {t[below.argmax()]:g} s"
        base = "the plate" if mesh.top.size else "the plate at z = 0 that the mesh is clamped to"
        troubles.append(f"nodes are below {base}{when}, by up to {-1e3 * lowest.min():.3g} mm")
    if len(frames := np.flatnonzero([_crosses(one, mesh.faces) for one in shapes])):
        troubles.append("the wall has passed through itself")
        if t is not None:
            first, last = t[frames[[0, -1]]]
            span = f"from t = {first:g} to {last:g} s" if last > first else f"at t = {first:g} s"
            troubles[-1] += f" in {len(frames)} of {len(t)} frames, {span}"
    if troubles:
        unreal = ". Nothing in the model stops that, so a real bladder would differ"
        warnings.warn(", and ".join(troubles) + unreal, ModelWarning, stacklevel)


def _stands(model: Bladder) -> bool:
    """Is it clamped to the plane z = 0, with no Plate to hold it up?"""
    mesh, z = model.mesh, model.mesh.points[:, 2]
    clamped = mesh.fixed.any() and (mesh.top.size or z[mesh.fixed].max() < 1e-9)
    held_up = any(isinstance(one, Plate) and one.normal[2] > 0 for one in model.fixtures.values())
    return bool(clamped and z.min() >= 0 < mesh.volume and not held_up)


def _sizes(mesh: Mesh) -> Floats:
    return np.linalg.norm(vector_areas(mesh.points, mesh.faces), axis=1)


@lru_cache(maxsize=8)
def _curvature(mesh: Mesh) -> float:
    """The mean of |κ₁| + |κ₂| in 1/m, folds included. A flat sheet counts as curved by its span."""
    twins, corners = twins_of(mesh.faces), mesh.faces.shape[1]
    normals = vector_areas(mesh.points, mesh.faces) / _sizes(mesh)[:, None]
    side = np.flatnonzero(twins > np.arange(len(twins)))
    cosines = np.vecdot(normals[side // corners], normals[twins[side] // corners]).clip(-1, 1)
    start, end = mesh.points[sides_of(mesh.faces)[side].T]
    folding = np.arccos(cosines) @ np.linalg.norm(end - start, axis=1)
    return float(max(folding / mesh._area, np.sqrt(np.pi / mesh._area)))


def _crosses(x: Points, faces: Indices) -> bool:
    """By a sweep along a slanting line, which no wall of a box lies square to."""
    corners = np.column_stack([x @ [1, 0.7, 0.4], x]).take(faces.T, axis=0)
    low, high = corners.min(axis=0), corners.max(axis=0)
    order = np.argsort(low[:, 0])
    return _any_pierced(x.copy(), faces[order], low[order], high[order])


@kernel
def _any_pierced(x: Points, faces: Indices, low: Floats, high: Floats) -> bool:
    """Does any face go through another? Only those whose bounding boxes overlap can."""
    for i in range(len(faces)):
        for j in range(i + 1, len(faces)):
            if low[j, 0] > high[i, 0]:
                break
            apart = False
            for a in range(1, 4):
                apart |= (low[j, a] > high[i, a]) | (low[i, a] > high[j, a])
            for p in range(0 if apart else faces.shape[1]):
                for q in range(faces.shape[1]):
                    apart |= faces[i, p] == faces[j, q]  # neighbours touch anyway
            if not apart and (_pierces(x, faces[i], faces[j]) or _pierces(x, faces[j], faces[i])):
                return True
    return False


@helper
def _pierces(x: Points, one: Indices, face: Indices) -> bool:
    """Does a side of one face go through a triangle of the other?"""
    for second in range(1, len(face) - 1):
        a, b, c = row(x, face[0]), row(x, face[second]), row(x, face[second + 1])
        for side in range(len(one)):
            p, q = row(x, one[side - 1]), row(x, one[side])
            around = _sign(p, q, a, b) + _sign(p, q, b, c) + _sign(p, q, c, a)
            if abs(around) == 3 and _sign(a, b, c, p) * _sign(a, b, c, q) < 0:
                return True
    return False


@helper
def _sign(a: Vector, b: Vector, c: Vector, d: Vector) -> int:
    """Of a tetrahedron's volume: 0 if it is flat to within rounding."""
    u, v, w = minus(b, a), minus(c, a), minus(d, a)
    volume, size = dot(u, cross(v, w)), dot(u, u) + dot(v, v) + dot(w, w)
    return (1 if volume > 0 else -1) if volume * volume > 1e-20 * size * size * size else 0
