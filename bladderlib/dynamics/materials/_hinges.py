"""The geometry of bending: from the angles across a triangle's sides to its curvature."""

import numpy as np

from ..._values import Floats, Indices, Mask
from ...mesh import Mesh
from ...mesh._faces import twins_of
from ._membrane import CORNERS, unfolded

# The plate's energy is ½·D·κᵀ·(PLATE[0] + ν·PLATE[1])·κ, for κ = (xx, yy, xy).
PLATE = np.array([np.diag([1, 1, 2]), [[0, 1, 0], [1, 0, 0], [0, 0, -2]]])
ROUND = (np.arange(3)[:, None] + np.arange(3)) % 3  # a triangle's sides, starting from each


class Hinges:
    """An element is a triangle, or a corner of a quad. Beyond each of its sides lies a *wing*: the
    nearest node of the next face, or the quad's own fourth. Side, element and wing make a hinge.

    On quads, an element's three angles are second differences, which give its curvature. On uneven
    triangles that would never converge, so those are Morley's element instead. It needs the slope
    across each side, which comes from the five nearest angles, and is exact for even curvature.

    nodes    (H, 4) each hinge's two ends and two tips; with no wing, the first end stands in
    ghosts   (H, 3) from that end to where such a wing is held, which clamps a fixed side
    used     (E, h) each element's hinges
    stencil  (E, k) their nodes
    places   (E, h, 4) where in the stencil each hinge's nodes are
    """

    def __init__(self, mesh: Mesh, corner_areas: Floats) -> None:
        faces, twin = mesh.faces, twins_of(mesh.faces)
        corner, wings, self.beyond = _neighbours(faces, twin)
        self.face, edge = np.arange(len(faces)).repeat(len(corner) // len(faces)), self.beyond < 0
        hinges = np.dstack([corner[:, ROUND], wings := np.where(edge, corner, wings)])
        start, end, apex, wing = np.moveaxis(mesh.points[hinges], 2, 0)
        along = (end - start) / np.linalg.norm(end - start, axis=2, keepdims=True)
        mirrored = 2 * (start + along * ((apex - start) * along).sum(axis=2, keepdims=True)) - apex
        tips = np.stack([apex, np.where(edge[..., None], mirrored, wing)])
        laid = unfolded(np.stack(np.broadcast_arrays(start, end, tips), axis=3))
        length, s, self.heights = laid[..., 1, 0], laid[..., 2, 0], laid[..., 2, 1]

        # How far an even curvature tilts each half of a hinge. κ is along, across and twisting.
        twist = (s - length / 2) * [[[1]], [[-1]]]
        own, other = np.stack([s * (s - length) / 2 / self.heights, self.heights / 2, twist], 3)
        to_side = _to_side(unfolded(mesh.points[corner]))
        tilts, angles = (np.einsum("esi,esij->esj", a, to_side) for a in (own, own + other))
        free = edge & ~mesh.fixed[hinges[..., :2]].all(axis=2)

        flipped = (hinges[..., 0] > hinges[..., 1]) & ~edge  # two elements see each hinge
        listed = np.where(flipped[..., None], hinges[..., [1, 0, 3, 2]], hinges).reshape(-1, 4)
        self.nodes, first, ids = np.unique(listed, True, True, axis=0)
        self.dofs = (3 * self.nodes[..., None] + np.arange(3)).ravel()
        self.ghosts, self.used = (mirrored - start).reshape(-1, 3)[first], ids.reshape(-1, 3)
        self.stencil, self.correction = np.hstack([corner, wings]), None
        if faces.shape[1] == 4:
            areas, to_curvature = corner_areas.ravel(), np.linalg.pinv(angles, rcond=0.02)
        else:
            areas, to_curvature = corner_areas.sum(axis=1), np.linalg.inv(tilts)
            sides, twin = np.arange(len(twin)), np.where(twin < 0, np.arange(len(twin)), twin)
            around = sides.reshape(-1, 3)[:, ROUND].reshape(-1, 3)
            self.nearest = np.hstack([around, around[twin, 1:]]).reshape(-1, 3, 5)
            seen = (angles * ~free[..., None])[:, ROUND] @ np.linalg.inv(to_side)
            seen = np.concatenate([seen, seen.reshape(-1, 3, 3)[twin, 1:].reshape(-1, 3, 2, 3)], 2)
            missing = own - (own + other) * (self.heights[0] / self.heights.sum(axis=0))[..., None]
            self.correction = np.einsum("esi,esij->esj", missing, np.linalg.pinv(seen, rcond=1e-3))
            far = self.nearest[..., 3:].reshape(-1, 6)
            self.used = np.hstack([self.used, ids.ravel()[far]])
            self.stencil = np.hstack([self.stencil, wings.ravel()[far]])
        self.places = (self.nodes[self.used][..., None] == self.stencil[:, None, None]).argmax(3)
        self.plate = areas[:, None, None] * to_curvature.mT @ PLATE[:, None] @ to_curvature
        self.free = free

    def stiffness(self, rigidity: Floats, poisson: Floats) -> Floats:
        """(E, h, h), for each face's D in N·m. The moment is the same on both sides of a hinge, so
        the thinner side takes more of the angle, and beside a clamp all of it.
        """
        plate = _released(self.plate[0] + poisson[self.face, None, None] * self.plate[1], self.free)
        own, (inner, outer) = rigidity[self.face, None], self.heights
        ratio = np.where(self.beyond < 0, 0, own / rigidity[self.beyond])
        share = (inner + outer) / (inner + ratio * outer)
        if self.correction is None:
            return own[..., None] * plate * share[:, :, None] * share[:, None, :]
        # The curvature is not even where D jumps, so there the correction fades.
        weights = self.correction * (4 * ratio / (1 + ratio) ** 2)[..., None]
        weights[..., 1:] *= share.ravel()[self.nearest[..., 1:]]
        weights[..., 0] += inner / (inner + ratio * outer)
        columns = np.hstack([ROUND, np.arange(3, 9).reshape(3, 2)])
        tilts = np.einsum("esj,sjh->esh", weights, np.eye(9)[columns])
        return own[..., None] * tilts.mT @ plate @ tilts


def _neighbours(faces: Indices, twin: Indices) -> tuple[Indices, Indices, Indices]:
    """Each element's corners, its wings, and the wings' faces, which are < 0 if there is none."""
    face, side = np.divmod(twin.reshape(faces.shape), count := faces.shape[1])
    wings = faces[face, (side + 2) % count]
    if count == 3:
        return faces, wings, face
    behind = np.roll(faces[face, side - 1], 1, axis=1)
    beyond = np.dstack([face, np.indices(faces.shape)[0], np.roll(face, 1, axis=1)])
    wings = np.dstack([wings, np.roll(faces, 2, axis=1), behind])
    return faces[:, CORNERS].reshape(-1, 3), wings.reshape(-1, 3), beyond.reshape(-1, 3)


def _to_side(flat: Floats) -> Floats:
    """(E, 3, 3, 3): from a curvature in a triangle's own axes to each side's."""
    t = np.roll(flat, -1, axis=1) - flat
    x, y = np.moveaxis(t / np.linalg.norm(t, axis=2, keepdims=True), 2, 0)
    rows = [x * x, y * y, 2 * x * y], [y * y, x * x, -2 * x * y], [-x * y, x * y, x * x - y * y]
    return np.moveaxis(np.array(rows), (0, 1), (2, 3))


def _released(stiffness: Floats, free: Mask) -> Floats:
    """A free edge carries no moment, so its angle takes the value that costs least."""
    for side in range(3):
        k = stiffness[free[:, side]]
        pivot = np.maximum(k[:, side, side], 1e-300)[:, None, None]
        stiffness[free[:, side]] = k - k[:, :, side, None] * k[:, None, side] / pivot
    return stiffness
