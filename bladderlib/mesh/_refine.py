"""The same surface with every face cut in four, to see how much a result owes to its mesh."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from .._values import Indices, Points
from ._faces import sides_of, twins_of, vector_areas
from ._mesh import Mesh, check_size
from ._remesh import SHARP, _sums, _unit


def refined(mesh: Mesh) -> tuple[Mesh, Any]:
    """The finer mesh, and the sparse matrix that carries values from the old nodes to its own.

    The old nodes keep their numbers, and face f becomes faces 4f to 4f + 3. New nodes lie on the
    curves that the old ones suggest, so a polygon comes nearer to its circle.
    """
    x, faces, count = mesh.points, mesh.faces, len(mesh.points)
    edges, first, edge_of = np.unique(
        np.sort(sides_of(faces), axis=1), axis=0, return_index=True, return_inverse=True
    )
    quads = faces if faces.shape[1] == 4 else np.zeros((0, 4), int)
    check_size(count + len(edges) + len(quads))
    carry = vstack([eye_array(count), _means(edges, count), _means(quads, count)]).tocsr()
    middles, centres = count + edge_of.reshape(faces.shape), np.arange(len(quads))
    centres += count + len(edges)
    points = carry @ x
    points[count : count + len(edges)] += (bulges := _bulges(mesh, edges, first))
    before = np.roll(middles, 1, axis=1)
    if len(quads):
        points[centres] += bulges[middles - count].sum(axis=1) / 2
        parts = np.dstack([faces, middles, centres[:, None].repeat(4, axis=1), before])
    else:
        parts = np.hstack([np.dstack([faces, middles, before]), middles[:, None]])

    top = mesh.top
    if top.size:
        pairs = np.vstack([edges, quads[:, ::2], quads[:, 1::2]])
        numbers = np.r_[count : count + len(edges), centres, centres]
        links = csr_array((numbers, tuple(pairs.T)), (count, count))

        def between(a: Indices, b: Indices) -> Indices:
            return (links + links.T)[a.ravel(), b.ravel()].reshape(a.shape)

        old, top = top, np.zeros(2 * np.array(top.shape) - 1, int)
        top[::2, ::2], top[1::2, ::2] = old, between(old[:-1], old[1:])
        top[::2, 1::2] = between(old[:, :-1], old[:, 1:])
        top[1::2, 1::2] = np.maximum(
            between(old[:-1, :-1], old[1:, 1:]), between(old[:-1, 1:], old[1:, :-1])
        )
    changes: Any = {
        "quads" if len(quads) else "triangles": parts.reshape(-1, faces.shape[1]),
        "marks": {name: mask.repeat(4) for name, mask in mesh.marks.items()},
    }
    return replace(mesh, points=points, fixed=carry @ mesh.fixed > 0.99, top=top, **changes), carry


def _means(nodes: Indices, count: int) -> Any:
    rows, width = nodes.shape
    where = np.arange(rows).repeat(width), nodes.ravel()
    return csr_array((np.full(nodes.size, 1 / width), where), (rows, count))


def _bulges(mesh: Mesh, edges: Indices, first: Indices) -> Points:
    """How far each edge's middle is from the cubic curve through its ends' tangents."""
    x, faces, width = mesh.points, mesh.faces, mesh.faces.shape[1]
    normals = _unit(vector_areas(x, faces)).repeat(width, axis=0)  # by corner, and so by side
    ahead, behind = ((x[np.roll(faces, k, axis=1)] - x[faces]).reshape(-1, 3) for k in (-1, 1))
    # Max's weights give a sphere's normals exactly. A corner looks no further than a crease.
    weighted = np.cross(ahead, behind)
    weighted /= (np.vecdot(ahead, ahead) * np.vecdot(behind, behind))[:, None]
    at_node = _means(faces.reshape(-1, 1), len(x))
    own, other = (at_node @ at_node.T).tocoo().coords
    smooth = np.vecdot(normals[own], normals[other]) > SHARP
    start = _unit(_sums(own[smooth], weighted[other[smooth]], faces.size))
    end = np.roll(start.reshape(-1, width, 3), -1, axis=1).reshape(-1, 3)
    bulges = (np.vecdot(ahead, end)[:, None] * end - np.vecdot(ahead, start)[:, None] * start)[
        first
    ]

    # A boundary, a crease or a region's border follows its own course.
    twins = twins_of(faces)[first]
    sharp = (twins < 0) | (np.vecdot(normals[first], normals[twins]) < SHARP)
    border = [mask[first // width] != mask[twins // width] for mask in mesh.marks.values()]
    line = np.flatnonzero(np.any([sharp, *border], axis=0))
    a, b = np.vstack([edges[line], edges[line, ::-1]]).T
    lengths = np.linalg.norm(x[b] - x[a], axis=1, keepdims=True)
    turn = _sums(a, (x[b] - x[a]) / lengths, len(x))
    gentle = (np.bincount(a, minlength=len(x)) == 2) & (1 - np.vecdot(turn, turn) / 2 > SHARP)
    curvature = 2 * turn * gentle[:, None] / _sums(a, lengths, len(x)).clip(1e-300)
    own_course = sharp[line] | gentle[edges[line]].all(axis=1)
    along = -curvature[edges[line]].mean(axis=1) * lengths[: len(line)] ** 2
    bulges[line[own_course]] = along[own_course]
    return bulges / 8
