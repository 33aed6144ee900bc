"""Laying unmarked points on a wall: the nearest place on it, and a first guess at the pose."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from .._kernels import kernel
from .._values import Floats, Indices, Points
from ..dynamics.results import Shape
from ..imaging.grid import upright
from ..mesh import Mesh
from ..mesh._faces import vector_areas
from ._camera import Camera
from ._data import Values
from .comparison import Pose

CANDIDATES = 8  # the triangles nearest to a point by their centres, among which its foot is sought
SPINS, SAMPLE, ROUNDS = 12, 450, 12  # of the search for a pose


class Unmarked(Camera):
    """Points whose places on the wall are not known beforehand.

    `ups` are guesses at the direction, in the camera's frame, of the model's `side`.
    """

    ups: Points
    side: Points = np.array([0.0, 0.0, 1.0])

    def aligned(self, values: Values, shapes: list[Shape]) -> Self:
        error, pose = self._register(np.arange(len(self.points)), shapes, None)
        if self.base:
            own = self._register(np.arange(len(self.points)), shapes, self.pose(values))[0]
            if own < 1.2 * error + self.finest:
                return self
        return self.posed(pose)

    def alone(self, member: int, shape: Shape) -> float:
        rows = np.flatnonzero(self.member == member)
        return self._register(rows, [shape] * len(self.members), None)[0]

    def _register(
        self, rows: Indices, shapes: Sequence[Shape], start: Pose | None
    ) -> tuple[float, Pose]:
        """The best of many searches by iterated closest points, all made at once."""
        rows = np.random.default_rng(0).permutation(rows)[:SAMPLE]
        member, middle = self.member[rows], np.median(self.points[rows], axis=0)
        walls, arms = {at: Wall(shapes[at]) for at in np.unique(member)}, self.points[rows] - middle
        if start:
            turns, centres = start.rotation[None], start.apply(middle)[None]
        else:
            # With no pressure to go by, a dome could pass for a dish that is seen from behind.
            ups = self.ups[:1] if self.unknown else self.ups
            spins = Rotation.from_rotvec(np.outer(np.arange(SPINS) / SPINS, [0, 0, 2 * np.pi]))
            turns = np.vstack(
                [upright(self.side).T @ spins.as_matrix() @ upright(up) for up in ups]
            )
            # The middles are matched, or for a partial view, the summits.
            facing = np.mean([wall.facing(self.side) for wall in walls.values()], axis=0)
            summit = _summit(np.vstack([wall.tree.data for wall in walls.values()]), self.side)
            centres = np.array(
                [facing] * len(turns)
                + [summit - _summit(arms @ turn.T, self.side) for turn in turns]
            )
            turns = np.vstack([turns, turns])
        for round_ in range(ROUNDS):
            turned = arms @ turns.mT
            distances, directions = np.zeros(turned.shape[:2]), np.zeros(turned.shape)
            for at, wall in walls.items():
                own = turned[:, member == at] + centres[:, None]
                *_, direction, distance = wall.feet(own.reshape(-1, 3), 4)
                directions[:, member == at] = direction.reshape(own.shape)
                distances[:, member == at] = distance.reshape(own.shape[:2])
            errors = np.quantile(np.abs(distances), 0.7, axis=1) + self.finest
            weights = 1 / (1 + (distances / (2 * errors[:, None])) ** 2) ** 2
            slopes = np.dstack([np.cross(turned, directions) / self.size, directions])
            # A wall of the wrong size tells little of the tilt, so turning is held back.
            curvature = (slopes.mT * weights[:, None]) @ slopes + len(rows) * np.diag(
                [2e-3] * 3 + [1e-3] * 3
            )
            step = -np.linalg.solve(curvature, slopes.mT @ (weights * distances)[..., None])[..., 0]
            turns = Rotation.from_rotvec(step[:, :3] / self.size).as_matrix() @ turns
            centres = centres + step[:, 3:]
            if round_ == ROUNDS // 3:
                errors, turns, centres = (
                    a[errors.argsort()[:SPINS]] for a in (errors, turns, centres)
                )
        best = errors.argmin()
        return float(errors[best]), Pose(turns[best], centres[best] - turns[best] @ middle)


class Feet(NamedTuple):
    """The nearest place on a wall to each of some points."""

    faces: Indices
    nodes: Indices  # of a triangle, (P, 3)
    shares: Floats  # of those nodes in the place
    directions: Points  # of unit length and outward, along the line to the point
    distances: Floats


class Wall:
    """A shape's triangles, ready to be searched."""

    def __init__(self, shape: Shape) -> None:
        self.x, self.triangles = shape.x.copy(), triangles_of(shape.model.mesh)
        self.faces = len(shape.model.mesh.faces)
        self.areas = vector_areas(self.x, self.triangles)
        self.tree = KDTree(self.x[self.triangles].mean(axis=1))

    def facing(self, side: Points) -> Points:
        """The middle of what is seen from that side."""
        return np.average(self.tree.data, axis=0, weights=(self.areas @ side).clip(1e-30))

    def near(self, points: Points, count: int = CANDIDATES) -> Indices:
        return self.tree.query(points, range(1, 1 + min(count, len(self.triangles))), eps=0.2)[1]

    def feet(self, points: Points, count: int = CANDIDATES) -> Feet:
        near = self.near(points, count)
        face, shares = closest(points, np.ones(points.shape), self.x, self.triangles, near)
        nodes, normals = self.triangles[face], self.areas[face]
        arms = points - np.einsum("pk,pka->pa", shares, self.x[nodes])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        directions = np.copysign(1, np.vecdot(arms, normals))[:, None] * arms + 1e-12 * normals
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return Feet(face % self.faces, nodes, shares, directions, np.vecdot(arms, directions))


def _summit(points: Points, up: Points) -> Points:
    return np.median(points[(points @ up).argsort()[-len(points) // 7 :]], axis=0)


def triangles_of(mesh: Mesh) -> Indices:
    faces = mesh.faces
    return faces.copy() if faces.shape[1] == 3 else np.vstack([faces[:, :3], faces[:, [0, 2, 3]]])


@kernel
def closest(
    points: Floats, known: Floats, x: Floats, triangles: Indices, near: Indices
) -> tuple[Indices, Floats]:
    """Each point's closest triangle among those `near` it, and its corners' shares in the foot.

    The space has any number of dimensions, of which only those that are `known` count.
    """
    faces, shares = np.zeros(len(points), np.int64), np.zeros((len(points), 3))
    for p in range(len(points)):
        least = np.inf
        for face in near[p]:
            i, j, k = triangles[face]
            a = b = c = d = e = f = 0.0
            for axis in range(x.shape[1]):
                if known[p, axis]:
                    one, other = x[j, axis] - x[i, axis], x[k, axis] - x[i, axis]
                    arm = points[p, axis] - x[i, axis]
                    a, b, c = a + one * one, b + one * other, c + other * other
                    d, e, f = d + one * arm, e + other * arm, f + arm * arm
            along = min(max((a - b - d + e) / (a - 2 * b + c), 0.0), 1.0)
            for u, v in (
                ((c * d - b * e) / (a * c - b * b), (a * e - b * d) / (a * c - b * b)),
                (min(max(d / a, 0.0), 1.0), 0.0),
                (0.0, min(max(e / c, 0.0), 1.0)),
                (1 - along, along),
            ):
                square = f - 2 * (u * d + v * e) + u * u * a + 2 * u * v * b + v * v * c
                if square < least and u >= 0 and v >= 0 and u + v <= 1 + 1e-12:
                    least, faces[p] = square, face
                    shares[p, 0], shares[p, 1], shares[p, 2] = 1 - u - v, u, v
    return faces, shares
