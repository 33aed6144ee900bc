"""A sheet that is stretched in its own plane, whatever its law.

The stretch is sampled on triangles. A quad has five. One joins the middles of its sides and counts
most. The four at its corners would lock on their own, and only keep it from folding like an
hourglass.
"""

from typing import NamedTuple

import numpy as np

from ..._kernels import helper, kernel
from ..._values import Floats, Indices, Points
from ..._vectors import Vector, add_to, dot, plus, row
from .._term import State, Tangent, Term
from ._law import Law

CORNERS = np.array([[0, 1, 3], [1, 2, 0], [2, 3, 1], [3, 0, 2]])  # a quad's corner triangles
MIDDLE = [[0.5, 0.5, 0, 0], [0, 0.5, 0.5, 0], [0.5, 0, 0, 0.5]]  # the fifth, from the quad's nodes
MIDDLE_SHARE = 0.9


class Elements(NamedTuple):
    nodes: Indices  # (F, k)
    corner_areas: Floats  # (F, k) that each corner stands for, in m²
    areas: Floats  # (samples, F) that each sample stands for
    gradients: Floats  # (samples, F, k, 2): of each node's shape function, in the sample's plane


def unfolded(corners: Points) -> Floats:
    """Triangles, (..., 3, 3), each laid in a plane with its first side along x: (..., 3, 2)."""
    arms = corners - corners[..., :1, :]
    along = arms[..., 1:2, :] / np.linalg.norm(arms[..., 1:2, :], axis=-1, keepdims=True)
    x = (arms * along).sum(axis=-1)
    return np.stack([x, np.linalg.norm(arms - x[..., None] * along, axis=-1)], axis=-1)


def elements_of(points: Points, faces: Indices) -> Elements:
    quads = faces.shape[1] == 4
    vertices = np.array([*np.eye(4)[CORNERS], MIDDLE] if quads else [np.eye(3)])[:, None]
    sides = unfolded(vertices @ points[faces])[..., 1:, :]
    gradients = (np.linalg.inv(sides) @ (vertices[:, :, 1:] - vertices[:, :, :1])).mT.copy()
    areas = np.linalg.det(sides) / 2
    corners = areas[:4] / 2 if quads else areas.repeat(3, axis=0) / 3
    if quads:
        areas = np.vstack([(1 - MIDDLE_SHARE) * corners, MIDDLE_SHARE * corners.sum(axis=0)])
    return Elements(faces, corners.T, areas, gradients)


def squared_stretches(elements: Elements, x: Points) -> Floats:
    """λ₁² ≥ λ₂², (2, samples, faces). A face's last sample is at its middle."""
    return _eigenvalues(x, elements.nodes, elements.gradients)


class MembraneTerm(Term):
    """The viscous stress is that of an incompressible fluid, whose `viscosity` is in Pa·s."""

    stores = "elastic"
    works = "damping"

    def __init__(self, elements: Elements, law: Law, thickness: Floats, viscosity: Floats) -> None:
        self.elements, self.stencil, self.law = elements, elements.nodes, law
        self.volumes = elements.areas * thickness
        self.viscous = self.volumes * viscosity / 2

    def force(self, state: State, out: Points) -> float:
        return self._evaluate(state, 0.0, out, np.empty((0, 0, 0)))

    def tangent(self, state: State, damping: float) -> Tangent:
        count, k = self.stencil.shape
        blocks = np.zeros((count, 3 * k, 3 * k))
        self._evaluate(state, damping, np.zeros(state.x.shape), blocks)
        return Tangent(blocks)

    def energy(self, x: Points) -> float:
        squares = squared_stretches(self.elements, x.copy())
        return float((self.volumes * self.law.energy(*squares)).sum())

    def _evaluate(self, state: State, damping: float, out: Points, blocks: Floats) -> float:
        law, squares = self.law, squared_stretches(self.elements, state.x)
        slopes = *law.stress(*squares), *(law.tangent(*squares) if len(blocks) else ())
        scaled = np.array([self.viscous, *(self.volumes * slope for slope in slopes)])
        samples = self.stencil, self.elements.gradients, scaled
        return _evaluate(state.x, state.v, samples, damping, out, blocks)


@helper
def _columns(x: Points, nodes: Indices, gradients: Floats, s: int, e: int) -> tuple[Vector, Vector]:
    """Of the deformation gradient F: what the sample's two axes have become."""
    f = g = (0.0, 0.0, 0.0)
    for p in range(nodes.shape[1]):
        node = row(x, nodes[e, p])
        f, g = plus(f, gradients[s, e, p, 0], node), plus(g, gradients[s, e, p, 1], node)
    return f, g


@helper
def _mohr(f: Vector, g: Vector) -> tuple[float, float, float, float]:
    """Mohr's circle of C = FᵀF: its centre, its radius, and the cosine and sine of its angle."""
    half, xy = (dot(f, f) - dot(g, g)) / 2, dot(f, g)
    radius = np.sqrt(half * half + xy * xy)
    cosine, sine = (half / radius, xy / radius) if radius else (1.0, 0.0)
    return dot(g, g) + half, radius, cosine, sine


@kernel
def _eigenvalues(x: Points, nodes: Indices, gradients: Floats) -> Floats:
    out = np.empty((2, len(gradients), len(nodes)))
    for s in range(len(gradients)):
        for e in range(len(nodes)):
            f, g = _columns(x, nodes, gradients, s, e)
            centre, radius, _, _ = _mohr(f, g)
            out[0, s, e], out[1, s, e] = centre + radius, centre - radius
    return out


@kernel
def _evaluate(
    x: Points, v: Points, samples: tuple, damping: float, out: Points, blocks: Floats
) -> float:
    """Adds the force to `out`, and the tangent to `blocks` if it has room. Returns the power.

    `law` is the viscosity and then W's derivatives. Vectors of three are C's (xx, yy, xy).
    """
    nodes, gradients, law = samples
    power, k = 0.0, nodes.shape[1]
    slope, change = np.empty((3, 3 * k)), np.empty((3, 3 * k))  # of C and of the stress, by x
    for at in range(len(nodes) * len(gradients)):
        e, s = at // len(gradients), at % len(gradients)
        f, g = _columns(x, nodes, gradients, s, e)
        df, dg = _columns(v, nodes, gradients, s, e)
        rate = 2 * dot(f, df), 2 * dot(g, dg), dot(f, dg) + dot(g, df)
        _, radius, cos, sin = _mohr(f, g)
        # The derivatives by C of λ₁², of λ₂², and of the shear between their directions.
        of_a, of_b = ((1 + cos) / 2, (1 - cos) / 2, sin), ((1 - cos) / 2, (1 + cos) / 2, -sin)
        of_shear, shearing = (-sin / 2, sin / 2, cos), 0.0
        if len(blocks):  # where λ₁ = λ₂, the quotient is replaced by its limit
            limit = law[3, s, e] + law[5, s, e] - 2 * law[4, s, e]
            shearing = (law[1, s, e] - law[2, s, e]) / radius if radius > 1e-9 else limit
        drag = _viscous(law[0, s, e], rate)
        stress = plus(plus(drag, law[1, s, e], of_a), law[2, s, e], of_b)
        power -= dot(drag, rate)
        for p in range(k):
            m, n = gradients[s, e, p, 0], gradients[s, e, p, 1]
            on_f, on_g = 2 * m * stress[0] + n * stress[2], 2 * n * stress[1] + m * stress[2]
            add_to(out, nodes[e, p], -on_f, f)
            add_to(out, nodes[e, p], -on_g, g)
            for a in range(3 if len(blocks) else 0):
                d = 2 * m * f[a], 2 * n * g[a], m * g[a] + n * f[a]
                d_rate = 2 * m * df[a], 2 * n * dg[a], m * dg[a] + n * df[a]
                da, db = dot(of_a, d), dot(of_b, d)
                total = _viscous(law[0, s, e], plus(d_rate, damping, d))
                total = plus(total, shearing * dot(of_shear, d), of_shear)
                total = plus(total, law[3, s, e] * da + law[4, s, e] * db, of_a)
                total = plus(total, law[4, s, e] * da + law[5, s, e] * db, of_b)
                for i in range(3):
                    slope[i, 3 * p + a], change[i, 3 * p + a] = d[i], total[i]
                for q in range(k):  # the stress turns with the sheet
                    turning = on_f * gradients[s, e, q, 0] + on_g * gradients[s, e, q, 1]
                    blocks[e, 3 * p + a, 3 * q + a] += turning
        for i in range(3 * k if len(blocks) else 0):
            one, two, three = slope[0, i], slope[1, i], slope[2, i]
            for j in range(3 * k):
                blocks[e, i, j] += one * change[0, j] + two * change[1, j] + three * change[2, j]
    return power


@helper
def _viscous(c: float, rate: Vector) -> Vector:
    return c * (2 * rate[0] + rate[1]), c * (rate[0] + 2 * rate[1]), 2 * c * rate[2]
