"""Two flat sheets, sealed along their outline."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import Delaunay, KDTree

from .._values import Indices
from ..errors import InputError, ModelWarning
from ._faces import sides_of
from ._lines import Plane, divided, line_of, xy
from ._mesh import Mesh, check_edge, edge_for
from ._quality import doubts

SMOOTHINGS = 8


def pouch_mesh(outline: ArrayLike, edge: float) -> Mesh:
    """An empty pouch: two flat sheets at z = 0, sealed along their outline. Nothing is fixed.

    The sheets are the regions "upper" and "lower", and they share the nodes of the seam.

    Parameters
    ----------
    outline
        The (x, y) corners of a polygon in m, in order, either way round. It must not cross itself.
    edge
        The length of a triangle's side in m.

    Returns
    -------
    Mesh
        A closed surface of triangles, with no volume yet and no springs, for a `Shell`.

    Examples
    --------
    >>> import bladderlib as bl
    >>> pouch = bl.pouch_mesh([(0, 0), (0.08, 0), (0.08, 0.08), (0, 0.08)], edge=0.01)
    >>> pouch.volume, list(pouch.regions)
    (0.0, ['lower', 'upper'])
    """
    line = line_of("outline", outline, close=True)
    edge = edge_for(edge, np.ptp(xy(line), axis=0).max())
    seam = divided("outline", line, edge, edge / 2)[:-1]
    area = abs((seam.conj() * np.roll(seam, -1)).imag.sum()) / 2
    check_edge(4 / np.sqrt(3) * area / edge**2)
    seam, inner, upper = _triangulated(seam, _lattice(seam, edge))
    lower = np.where(upper < len(seam), upper, upper + len(inner))[:, ::-1]
    points = np.pad(xy(np.r_[seam, inner, inner]), ((0, 0), (0, 1)))
    faces, is_upper = np.vstack([upper, lower]), np.arange(2 * len(upper)) < len(upper)
    check_edge(len(points))
    mesh = Mesh(points, triangles=faces, marks={"upper": is_upper, "lower": ~is_upper})
    for doubt in doubts(points, faces, mesh.fixed):
        warnings.warn(doubt, ModelWarning, stacklevel=2)
    return mesh


def _inside(seam: Plane, points: Plane) -> Any:
    from skimage.measure import points_in_poly

    return points_in_poly(xy(points), xy(seam))


def _lattice(seam: Plane, edge: float) -> Plane:
    """The corners of equilateral triangles that lie well inside the seam."""
    low, high = xy(seam).min(axis=0), xy(seam).max(axis=0)
    columns, rows = (np.arange(-n, n + 1) for n in ((high - low) / edge / 1.7).astype(int) + 1)
    grid = columns[:, None] + rows % 2 / 2 + 1j * np.sqrt(3) / 2 * rows
    grid = complex(*(low + high) / 2) + edge * grid.ravel()
    grid = grid[_inside(seam, grid)]
    return grid[
        KDTree(xy(np.r_[seam, (seam + np.roll(seam, 1)) / 2])).query(xy(grid))[0] > edge / 2
    ]


def _triangulated(seam: Plane, inner: Plane) -> tuple[Plane, Plane, Indices]:
    """Delaunay triangles, anticlockwise, with nodes added until they follow the seam."""
    centre, smoothed = seam.mean(), 0
    frame = 4 * abs(seam - centre).max() * 1j ** np.arange(4)  # keeps the seam off the convex hull
    for _ in range(60):
        count, nodes = len(seam), np.r_[seam, inner, centre + frame]
        faces = Delaunay(xy(nodes - centre)).simplices.astype(np.int64)
        a, b = sides_of(faces).T
        missing = np.setdiff1d(np.arange(count), a[b == (a + 1) % count])
        if len(missing):
            seam = np.insert(seam, missing + 1, (seam + np.roll(seam, -1))[missing] / 2)
            continue
        faces = faces[_inside(seam, nodes[faces].mean(axis=1))]
        a, b = sides_of(faces).T
        welds = (a + 1 < b) & (b < count) & (b - a < count - 1)
        if welds.any():
            inner = np.r_[inner, (nodes[a] + nodes[b])[welds] / 2]
        elif not len(inner):
            inner = np.array([centre])
        elif smoothed < SMOOTHINGS:
            sums = np.bincount(a, nodes[b].real) + 1j * np.bincount(a, nodes[b].imag)
            inner, smoothed = (sums / np.bincount(a).clip(1))[count:], smoothed + 1
            inner = inner[(np.bincount(a)[count:] > 0) & _inside(seam, inner)]
        else:
            return seam, inner, faces
    raise InputError("outline nearly touches itself: widen its narrowest gap or sharpest corner")
