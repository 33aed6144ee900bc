"""The model as plain arrays, with compiled forces and exact Jacobians, for the other solvers."""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

import bladderlib as bl
from bladderlib.mesh import volume_and_areas

from . import Array

Indices = NDArray[np.int64]


def skew(vectors: Array) -> Array:
    """The matrices of `vector × ·`."""
    return np.cross(np.eye(3), vectors[..., None, :])


@njit
def pull(x: Array, v: Array, springs: Indices, k: Array, c: Array, lengths: Array) -> Array:
    force, span = np.zeros(x.shape), np.empty(3)
    for s in range(len(springs)):
        i, j, square, rate = springs[s, 0], springs[s, 1], 0.0, 0.0
        for a in range(3):
            span[a] = x[j, a] - x[i, a]
            square += span[a] ** 2
            rate += span[a] * (v[j, a] - v[i, a])
        length = np.sqrt(square)
        per_length = (k[s] * (length - lengths[s]) + c[s] * rate / length) / length
        for a in range(3):
            force[i, a] += per_length * span[a]
            force[j, a] -= per_length * span[a]
    return force


class NumpyModel:
    """The air is either "thesis" and "equal", or "regulated" and "exact".

    The free nodes are in reverse Cuthill–McKee order. As a first-order system, y has each
    coordinate followed by its velocity, which keeps the band narrow. Unlike bladderlib, it does not
    integrate the work. Jacobians leave out the gas law's rank-one term, which is dense.
    """

    def __init__(self, case: bl.thesis.Case) -> None:
        model, mesh = case.model, case.model.mesh
        self.pressure, self.rest, self.volume = case.pressure, mesh.points, mesh.volume
        self.thesis = model.air.law == "thesis"
        k, c = model.material.per_spring(mesh)
        used = (k > 0) | (c > 0)
        self.k, self.c, self.lengths = k[used], c[used], mesh.lengths[used]
        self.springs, self.quads = mesh.springs[used], mesh.quads
        self.triangles = mesh.quads[:, [[0, 1, 2], [0, 2, 3], [0, 1, 3], [1, 2, 3]]].reshape(-1, 3)
        width, depth, height = np.ptp(mesh.points, axis=0)
        self.share = (width * depth + 2 * height * (width + depth)) / len(mesh.points)
        self.weight = np.outer(model.node_masses, [0, 0, -model.gravity])

        shape = (len(self.rest),) * 2
        links = sparse.csr_array((self.lengths, tuple(self.springs.T)), shape)
        free = np.flatnonzero(~mesh.fixed)
        self.links = (links + links.T + sparse.eye_array(*shape))[free][:, free]
        order = reverse_cuthill_mckee(self.links, symmetric_mode=True)
        self.free, self.links = free[order], self.links[order][:, order]
        self.dofs = (3 * self.free[:, None] + np.arange(3)).ravel()
        self.mass = np.repeat(model.node_masses[self.free], 3)
        self.y0 = np.kron(self.rest[self.free].ravel(), [1, 0])
        self.pattern = sparse.csc_array(sparse.kron(self.links, np.ones((3, 3))))
        self.from_springs, self.from_triangles = map(self.scatter, (self.springs, self.triangles))

    def scatter(self, elements: Indices) -> sparse.csr_array:
        """The matrix that sums the elements' 3 × 3 blocks into the entries of `pattern`."""
        slots = np.full((self.rest.size,) * 2, -1)
        rows, columns = self.pattern.tocoo().coords
        slots[self.dofs[rows], self.dofs[columns]] = np.arange(len(rows))
        dofs = 3 * elements[:, :, None] + np.arange(3)
        slot = slots[dofs[:, :, None, :, None], dofs[:, None, :, None, :]].ravel()
        kept = np.flatnonzero(slot >= 0)
        return sparse.csr_array((np.ones(len(kept)), (slot[kept], kept)), (len(rows), len(slot)))

    def matrix(self, entries: Array) -> sparse.csc_array:
        return sparse.csc_array((entries, self.pattern.indices, self.pattern.indptr))

    def displaced(self, displacements: Array) -> Array:
        x = self.rest.copy()
        x.ravel()[self.dofs] += displacements
        return x

    def nodes(self, y: Array) -> tuple[Array, Array]:
        x, v = self.rest.copy(), np.zeros(self.rest.shape)
        x.ravel()[self.dofs], v.ravel()[self.dofs] = y[::2], y[1::2]
        return x, v

    def air(self, t: float, x: Array) -> tuple[Array, Array]:
        """What multiplies each node's vector area to give the force on it, and those areas."""
        volume, areas = volume_and_areas(x, self.quads)
        if not self.thesis:
            return np.full((len(x), 1), self.pressure(t)), areas
        size = np.sqrt(np.einsum("ij,ij->i", areas, areas))[:, None]
        return self.pressure(t) * self.volume / volume * self.share / size, areas

    def push(self, t: float, x: Array) -> Array:
        """The air's force and the weight, on the free coordinates."""
        return (np.multiply(*self.air(t, x)) + self.weight).ravel()[self.dofs]

    def push_by_x(self, t: float, x: Array) -> Array:
        scale, areas = self.air(t, x)
        normal = areas / np.linalg.norm(areas, axis=1, keepdims=True)
        project = np.eye(3) - self.thesis * normal[:, :, None] * normal[:, None, :]
        opposite = x[self.triangles[:, [2, 0, 1]]] - x[self.triangles[:, [1, 2, 0]]]
        outer = (project * scale[..., None])[self.triangles][:, :, None]
        return self.from_triangles @ (outer @ skew(opposite / 12)[:, None]).ravel()

    def rate(self, t: float, y: Array) -> Array:
        x, v = self.nodes(y)
        cloth = pull(x, v, self.springs, self.k, self.c, self.lengths).ravel()[self.dofs]
        return np.column_stack([y[1::2], (cloth + self.push(t, x)) / self.mass]).ravel()

    def slopes(self, t: float, y: Array) -> tuple[Array, Array]:
        """The derivatives of the force by position and by velocity, as entries of `pattern`."""
        x, v = self.nodes(y)
        i, j = self.springs.T
        span, relative = (x[j] - x[i])[:, :, None], (v[j] - v[i])[:, None, :]
        k, c, rest = (a[:, None, None] for a in (self.k, self.c, self.lengths))
        length = np.linalg.norm(span, axis=1, keepdims=True)
        u = span / length
        along, rate = u * u.mT, relative @ u
        tension = k * (length - rest) + c * rate
        turning = c * (u * relative - rate * along) + tension * (np.eye(3) - along)
        ends = np.array([[-1, 1], [1, -1]])[:, :, None, None]
        by_x, by_v = (
            self.from_springs @ (ends * block[:, None, None]).ravel()
            for block in (k * along + turning / length, c * along)
        )
        return by_x + self.push_by_x(t, x), by_v

    def jacobian(self, t: float, y: Array) -> sparse.csc_array:
        """Of `rate`. Zeros are kept, so that the pattern never changes."""
        rows, columns = self.pattern.tocoo().coords
        by_x, by_v = self.slopes(t, y) / self.mass[rows]
        each = np.arange(0, len(y), 2)
        at = np.r_[each, 2 * rows + 1, 2 * rows + 1, each]
        of = np.r_[each + 1, 2 * columns, 2 * columns + 1, each]
        entries = np.r_[np.ones(len(each)), by_x, by_v, np.zeros(len(each))]
        return sparse.csc_array((entries, (at, of)))
