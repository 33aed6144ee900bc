"""The thesis's model in plain NumPy, as a first-order system for a general ODE solver."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

import bladderlib as bl

Array = NDArray[np.float64]


def skew(vectors: Array) -> Array:
    """The matrices of `vector × ·`."""
    return np.cross(np.eye(3), vectors[..., None, :])


class NumpyModel:
    """y = (free positions, free velocities, work), with law="thesis" and area="equal"."""

    def __init__(self, case: bl.thesis.Case) -> None:
        model, mesh = case.model, case.model.mesh
        self.pressure, self.rest, self.volume = case.pressure, mesh.points, mesh.volume
        k, c = model.material.per_spring(mesh)
        used = (k > 0) | (c > 0)
        self.k, self.c, self.lengths = k[used], c[used], mesh.lengths[used]
        self.springs = mesh.springs[used]
        self.triangles = mesh.quads[:, [[0, 1, 2], [0, 2, 3], [0, 1, 3], [1, 2, 3]]].reshape(-1, 3)
        width, depth, height = np.ptp(mesh.points, axis=0)
        self.share = (width * depth + 2 * height * (width + depth)) / len(mesh.points)
        self.weight = np.outer(model.node_masses, [0, 0, -model.gravity])
        self.free = np.flatnonzero(np.repeat(~mesh.fixed, 3))
        self.mass = np.repeat(model.node_masses, 3)[self.free]
        self.to_ends = self.incidence(self.springs, [1, -1])
        self.to_corners = self.incidence(self.triangles, [1, 1, 1])
        self.y0 = np.concatenate([self.rest.ravel()[self.free], np.zeros(len(self.free) + 1)])

    def incidence(self, elements: NDArray[np.int64], signs: list[int]) -> sparse.csr_array:
        columns = np.repeat(np.arange(len(elements)), len(signs))
        return sparse.csr_array((np.tile(signs, len(elements)) * 1.0, (elements.ravel(), columns)))

    def nodes(self, y: Array) -> tuple[Array, Array]:
        x, v = self.rest.copy(), np.zeros(self.rest.shape)
        x.ravel()[self.free], v.ravel()[self.free] = y[:-1].reshape(2, -1)
        return x, v

    def cloth(self, x: Array, v: Array) -> tuple[Array, Array, Array, Array]:
        """Each spring's length, direction, tension, and relative velocity across itself."""
        i, j = self.springs.T
        span, relative = x[j] - x[i], v[j] - v[i]
        length = np.linalg.norm(span, axis=1)
        u = span / length[:, None]
        rate = (u * relative).sum(axis=1)
        tension = self.k * (length - self.lengths) + self.c * rate
        return length, u, tension, relative - rate[:, None] * u

    def air(self, t: float, x: Array) -> tuple[float, Array, Array]:
        """The force on a node, its direction, and the size of the vector area."""
        a, b, c = x[self.triangles.T]
        normals = np.cross(b - a, c - a) / 12
        volume = (a + b + c)[:, 2] @ normals[:, 2]
        areas = self.to_corners @ normals
        size = np.linalg.norm(areas, axis=1, keepdims=True)
        return self.pressure(t) * self.volume / volume * self.share, areas / size, size

    def rate(self, t: float, y: Array) -> Array:
        x, v = self.nodes(y)
        _, u, tension, _ = self.cloth(x, v)
        push, normal, _ = self.air(t, x)
        force = self.to_ends @ (tension[:, None] * u) + push * normal + self.weight
        force, speed = force.ravel()[self.free], v.ravel()[self.free]
        return np.concatenate([speed, force / self.mass, [force @ speed]])

    def jacobian(self, t: float, y: Array) -> sparse.csc_array:
        """Exact, but for two dense parts that would only slow a sparse LU.

        They are the gas law's rank-one term, and the row of the work, on which nothing depends.
        """
        x, v = self.nodes(y)
        length, u, tension, across = self.cloth(x, v)
        along = u[:, :, None] * u[:, None, :]
        k, c, tension, length = (a[:, None, None] for a in (self.k, self.c, tension, length))
        turning = c * u[:, :, None] * across[:, None, :] + tension * (np.eye(3) - along)
        ends = np.array([[-1, 1], [1, -1]])[:, :, None, None]
        by_x = self.assemble(self.springs, ends * (k * along + turning / length)[:, None, None])
        by_v = self.assemble(self.springs, ends * (c * along)[:, None, None])

        push, normal, size = self.air(t, x)
        project = (np.eye(3) - normal[:, :, None] * normal[:, None, :]) * push / size[..., None]
        opposite = x[self.triangles[:, [2, 0, 1]]] - x[self.triangles[:, [1, 2, 0]]]
        blocks = project[self.triangles][:, :, None] @ skew(opposite / 12)[:, None]
        by_x += self.assemble(self.triangles, blocks)

        per_mass = sparse.diags_array(1 / self.mass)
        top = [None, sparse.eye_array(len(self.free)), None]
        rows = [top, [per_mass @ by_x, per_mass @ by_v, None], [None, None, np.zeros((1, 1))]]
        return sparse.block_array(rows, format="csc")

    def assemble(self, elements: NDArray[np.int64], blocks: Array) -> sparse.csr_array:
        dofs = 3 * elements[:, :, None] + np.arange(3)
        rows, columns = np.broadcast_arrays(dofs[:, :, None, :, None], dofs[:, None, :, None, :])
        matrix = sparse.csr_array((blocks.ravel(), (rows.ravel(), columns.ravel())))
        return matrix[self.free][:, self.free]
