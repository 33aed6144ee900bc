"""Even triangles, by Botsch and Kobbelt's method: split, collapse, flip and relax, in turn.

Each step changes many sides at once, chosen so that no two of them interfere. The
packaged remeshers hold GPL code, or lose boundaries, regions or walls that two chambers share.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from .._values import Floats, Indices, Points
from ._faces import flipped, sides_of, twins_of, vector_areas

SHARP = np.cos(np.radians(35))  # CAD's coarsest facets meet at 30°
SHORT, LONG = 0.75, 1.4  # in edges


def remeshed(
    points: Points, faces: Indices, labels: Indices, edge: float
) -> tuple[Points, Indices, Indices]:
    """New points, triangles and their labels. The faces must already be turned alike."""
    surface = _Surface(points / edge, faces, labels)
    for _ in range(10 + int(np.log2(1 + surface.lengths(sides_of(faces)).max()))):
        surface.split()
        while surface.collapse() > len(surface.faces) / 300:
            pass
        surface.flip()
        surface.relax()
    surface.flip()
    return surface.x * edge, surface.faces, surface.labels


class _Surface:
    """Its `lines` keep their course: boundaries, creases, and borders of labels or chambers."""

    def __init__(self, x: Points, faces: Indices, labels: Indices) -> None:
        self.x, self.faces, self.labels = x, faces, labels
        self.random = np.random.default_rng(0)
        twins, normals = twins_of(faces), _unit(vector_areas(x, faces))
        own, other = np.arange(len(twins)) // 3, twins // 3
        creased = _dot(normals[own], normals[other]) < SHARP
        kept = (twins < 0) | creased | (labels[own] != labels[other])
        self.lines = np.unique(np.sort(sides_of(faces)[kept], axis=1), axis=0)
        degree, turn = self.along_lines()
        arms = _unit(x[np.roll(faces, -1, axis=1)] - x[faces])
        angles = np.arccos(-_dot(arms, np.roll(arms, 1, axis=1)).clip(-1, 1))
        is_tip = np.bincount(faces.ravel(), angles.ravel(), len(x)) < 1.7 * np.pi
        self.corner = np.where(degree > 0, (degree != 2) | (turn < SHARP), is_tip)
        self.onto_faces = self.projector(x[faces])
        self.onto_lines = self.projector(x[self.lines[:, [0, 1, 1]]])

    def lengths(self, pairs: Indices) -> Floats:
        return np.linalg.norm(self.x[pairs[..., 0]] - self.x[pairs[..., 1]], axis=-1)

    def links(self, pairs: Indices) -> Any:
        """How many of these pairs join each two nodes, as a sparse matrix."""
        matrix = csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(self.x),) * 2)
        return matrix + matrix.T

    def along_lines(self) -> tuple[Indices, Floats]:
        """How many lines meet at each node, and where two do, the cosine of their turn."""
        a, b = np.vstack([self.lines, self.lines[:, ::-1]]).T
        pull = _sums(a, _unit(self.x[b] - self.x[a]), len(self.x))
        return np.bincount(a, minlength=len(self.x)), 1 - _dot(pull, pull) / 2

    def projector(self, triangles: Floats) -> Callable[[Points], Points]:
        """A function that moves points onto these triangles, which it finds by dots on them."""
        from trimesh.triangles import area, closest_point

        dots = 1 + 10 * area(triangles) + 3 * np.linalg.norm(np.ptp(triangles, axis=1), axis=1)
        owner = np.repeat(np.arange(len(triangles)), dots.astype(int))
        tree = KDTree(
            np.einsum("ij,ijk->ik", self.random.dirichlet([1] * 3, len(owner)), triangles[owner])
        )

        def project(x: Points) -> Points:
            if not len(x):
                return x
            near = owner[tree.query(x, 8)[1].clip(max=len(owner) - 1)]
            feet = closest_point(triangles[near.ravel()], x.repeat(8, axis=0)).reshape(-1, 8, 3)
            return feet[np.arange(len(x)), np.linalg.norm(feet - x[:, None], axis=2).argmin(axis=1)]

        return project

    def split(self) -> None:
        """Halve each long side."""
        sides = sides_of(self.faces)
        long = np.unique(np.sort(sides[self.lengths(sides) > LONG], axis=1), axis=0)
        self.x = np.vstack([self.x, self.x[long].mean(axis=1)])
        self.corner = np.pad(self.corner, (0, len(long)))
        keys, first = _keys(long), len(self.x) - len(long)
        cut = np.isin(_keys(self.lines), keys)
        middle = first + keys.searchsorted(_keys(self.lines[cut]))
        self.lines = np.vstack([self.lines[~cut], *(np.c_[e, middle] for e in self.lines[cut].T)])
        for _ in range(3):
            sides = sides_of(self.faces)
            due = (np.isin(_keys(sides), keys) * self.lengths(sides)).reshape(-1, 3)
            at = np.flatnonzero(due.any(axis=1))
            a, b, c = (self.faces[at, (due[at].argmax(axis=1) + k) % 3] for k in range(3))
            middle = first + keys.searchsorted(_keys(np.c_[a, b]))
            self.faces = np.vstack([self.faces, np.c_[middle, b, c]])
            self.faces[at], self.labels = np.c_[a, middle, c], np.r_[self.labels, self.labels[at]]

    def collapse(self) -> int:
        """Merge node a into node b along short sides. Gives the number of nodes removed."""
        x, faces, links = self.x, self.faces, self.links(sides_of(self.faces))
        pairs, sharing = np.column_stack(links.tocoo().coords).astype(np.int64), links.data
        (a, b), lengths, (degree, turn) = pairs.T, self.lengths(pairs), self.along_lines()
        slides = np.isin(_keys(pairs), _keys(self.lines)) & (turn[a] > SHARP)
        able = np.flatnonzero((lengths < SHORT) & ~self.corner[a] & ((degree[a] == 0) | slides))
        able = able[np.argsort(lengths[able] * self.random.uniform(1, 1.5, len(able)))]
        if len(able) > 20_000:  # there is plenty of choice, so try only one side of each node
            able = able[np.sort(np.unique(a[able], return_index=True)[1])]
        a, b, near = a[able], b[able], links.sign()
        fine = (near[a] * near[b]).sum(axis=1) == sharing[able]  # or the surface would be pinched

        # No face around a may turn far, or grow too long.
        fans = csr_array(
            (np.ones(faces.size), (faces.ravel(), np.arange(faces.size))), (len(x), faces.size)
        )
        trial, place = fans[a].tocoo().coords
        p, q = (faces[place // 3, (place + k) % 3] for k in (1, 2))
        old, new = (np.cross(x[p] - x[end[trial]], x[q] - x[end[trial]]) for end in (a, b))
        was, now = (self.lengths(np.c_[p, end[trial]]) for end in (a, b))
        bad = (_dot(_unit(old), _unit(new)) < 0.7) | (now > np.maximum(LONG, was + 0.2))
        bad |= _dot(new, new) < 1e-4 * _dot(old, old)
        fine[trial[bad & (p != b[trial]) & (q != b[trial])]] = False
        a, b = a[fine], b[fine]

        # The shortest side in each neighbourhood wins, and then the shortest of those still clear.
        wins, clear = np.zeros(len(a), dtype=bool), np.arange(len(a))
        for _ in range(4):
            first = np.full(len(x), len(a))
            np.minimum.at(first, a[clear], clear)
            np.minimum.at(first, pairs[:, 0], first[pairs[:, 1]])
            wins[clear] = (first[a[clear]] == clear) & (first[b[clear]] == clear)
            taken = near @ np.bincount(a[wins], minlength=len(x)) > 0
            clear = clear[~taken[a[clear]] & ~taken[b[clear]]]
        stays = ~np.isin(np.arange(len(x)), a[wins])
        number = stays.cumsum() - 1
        number[a[wins]] = number[b[wins]]
        faces, lines = number[faces], number[self.lines]
        whole = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
        self.x, self.corner, self.lines = x[stays], self.corner[stays], lines[np.ptp(lines, 1) > 0]
        self.faces, self.labels = faces[whole], self.labels[whole]
        return int(wins.sum())

    def flip(self) -> None:
        """Swap the diagonal of two triangles wherever Delaunay's rule asks for it."""
        for _ in range(5):
            x, faces, twins, sides = self.x, self.faces, twins_of(self.faces), sides_of(self.faces)
            tips = np.roll(faces, 1, axis=1).ravel()
            angles = np.arccos(_dot(*_unit(x[sides.T] - x[tips])).clip(-1, 1))
            due = (twins > np.arange(len(twins))) & (angles + angles[twins] > np.pi + 1e-6)
            at = np.flatnonzero(due & ~np.isin(_keys(sides), _keys(self.lines)))
            (a, b), c, d = sides[at].T, tips[at], tips[twins[at]]
            old, new = (
                _dot(_unit(vector_areas(x, one)), _unit(vector_areas(x, other)))
                for one, other in (
                    (np.c_[a, b, c], np.c_[b, a, d]),
                    (np.c_[c, a, d], np.c_[d, b, c]),
                )
            )
            self.faces = flipped(faces, twins, at[new > np.minimum(old, 0.5)])
            if (self.faces == faces).all():
                return

    def relax(self) -> None:
        """Move each node to the middle of its neighbours, and back onto the first surface."""
        x, faces, degree = self.x, self.faces, self.along_lines()[0]
        areas = vector_areas(x, faces)
        sizes = np.linalg.norm(areas, axis=1, keepdims=True)
        by_face = np.hstack([areas, sizes * x[faces].mean(axis=1), sizes])
        sums = _sums(faces.ravel(), by_face.repeat(3, axis=0), len(x))
        normals, step = _unit(sums[:, :3]), sums[:, 3:6] / sums[:, 6:].clip(1e-300) - x
        moved, free, slides = x.copy(), (degree == 0) & ~self.corner, (degree > 0) & ~self.corner
        moved[free] = self.onto_faces((x + step - normals * _dot(step, normals)[:, None])[free])
        moved[slides] = self.onto_lines((x / 2 + self.links(self.lines) @ x / 4)[slides])
        while (bad := _dot(vector_areas(moved, faces), areas) < 0.2 * sizes[:, 0] ** 2).any():
            moved[faces[bad]] = x[faces[bad]]
        self.x = moved


def _keys(pairs: Indices) -> Indices:
    return np.minimum(*pairs.T) << 32 | np.maximum(*pairs.T)


def _dot(one: Floats, other: Floats) -> Floats:
    return np.einsum("...i,...i", one, other)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(_dot(vectors, vectors)).clip(1e-300)[..., None]


def _sums(nodes: Indices, rows: Floats, count: int) -> Floats:
    return np.column_stack([np.bincount(nodes, column, count) for column in rows.T])
