"""From the polygons in a file to faces that join up."""

import numpy as np
from scipy.spatial import KDTree

from .._values import Indices, Mask, Points
from ..errors import InputError
from ._faces import flipped, pieces_of, sides_of, twins_of, vector_areas

TOLERANCE = 1e-5  # of the mesh's size: text files often keep only six digits


def triangles_of(points: Points, polygons: Indices) -> Indices:
    """Each polygon as a fan of triangles, from a corner that sees all the others."""
    count = polygons.shape[1]
    if count == 3:
        return polygons
    fan = np.array([(0, k, k + 1) for k in range(1, count - 1)])
    triangles, due = polygons[:, fan], np.arange(len(polygons))
    for start in range(min(count, 100)):
        triangles[due] = polygons[due][:, (fan + start) % count]
        areas = vector_areas(points, triangles[due].reshape(-1, 3)).reshape(len(due), len(fan), 3)
        whole = areas.sum(axis=1, keepdims=True)
        due = due[((areas * whole).sum(axis=2) < -1e-9 * (whole**2).sum(axis=2)).any(axis=1)]
    if len(due):
        raise InputError(f"a face of {count} corners is too winding. Export it as triangles")
    return triangles.reshape(-1, 3)


def repaired(points: Points, faces: Indices, marks: Mask) -> tuple[Points, Indices, Mask]:
    """Weld the open sides, and drop what has no area or comes twice. `marks` is (F, regions)."""
    tiny = TOLERANCE * np.ptp(points[faces.ravel()], axis=0).max()
    faces, marks = _distinct(faces, marks)
    loose = np.unique(sides_of(faces)[twins_of(faces) < 0])
    cells = np.rint((points[loose] - points[faces[0, 0]]) / tiny * 2).astype(np.int64)
    _, first, cell = np.unique(
        cells @ [1 << 40, 1 << 20, 1], return_index=True, return_inverse=True
    )
    pairs = KDTree(points[loose[first]]).query_pairs(tiny, output_type="ndarray")
    group, number = pieces_of(len(first), *pairs.T)[cell], np.arange(len(points))
    number[loose] = loose[np.unique(group, return_index=True)[1]][group]
    faces = number[faces]
    pinched = (faces == np.roll(faces, 1, axis=1)).any(axis=1)
    if faces.shape[1] == 4 and pinched.any():
        return repaired(points, triangles_of(points, faces), marks.repeat(2, axis=0))
    faces, marks = _distinct(faces[~pinched], marks[~pinched])

    # Dropping a flat triangle would leave a slit, so first let it divide its neighbour.
    for _ in range(20):
        lengths = np.linalg.norm(points[faces] - points[np.roll(faces, -1, axis=1)], axis=2)
        flat = np.linalg.norm(vector_areas(points, faces), axis=1) <= tiny / 20 * lengths.max(
            axis=1
        )
        if faces.shape[1] == 4 or not flat.any():
            break
        twins, at = twins_of(faces), 3 * np.flatnonzero(flat) + lengths[flat].argmax(axis=1)
        at = at[(twins[at] >= 0) & ~flat[twins[at] // 3]]
        if not len(at):
            break
        marks[at // 3], faces = marks[twins[at] // 3], flipped(faces, twins, at)
    used, faces = np.unique(faces[~flat], return_inverse=True)
    return points[used], faces, marks[~flat]


def _distinct(faces: Indices, marks: Mask) -> tuple[Indices, Mask]:
    """Each face once, in the regions of all its copies."""
    _, first, copy = np.unique(np.sort(faces), axis=0, return_index=True, return_inverse=True)
    np.logical_or.at(marks := marks.copy(), first[copy.ravel()], marks.copy())
    return faces[np.sort(first)], marks[np.sort(first)]
