from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bladderlib as bl
from bladderlib.mesh import FAMILIES, volume_and_areas

sides = st.integers(3, 9)
sizes = st.tuples(*[st.floats(0.01, 3)] * 3)


def counts(mesh):
    return [int((mesh.family == name).sum()) for name in FAMILIES]


@pytest.mark.parametrize(
    ("n", "nodes", "springs"), [(5, 89, [168, 160, 126, 24]), (10, 424, [828, 810, 736, 64])]
)
def test_the_thesis_counts(n, nodes, springs):
    mesh = bl.box_mesh(n, n)
    assert mesh.points.shape == (nodes, 3)
    assert counts(mesh) == springs


def test_the_thesis_numbering():
    mesh = bl.box_mesh(3, 3, (2, 4, 2))
    assert mesh.points[:4].tolist() == [[-1, 2, 2], [0, 2, 2], [1, 2, 2], [-1, 0, 2]]
    assert mesh.points[9:12].tolist() == [[-1, -2, 1], [-1, -2, 0], [-1, 0, 1]]
    assert mesh.points[-1].tolist() == [0, -2, 0]


@given(sides, sides, sizes)
def test_any_box_is_whole(n, m, size):
    mesh = bl.box_mesh(n, m, size)
    quads = (n - 1) ** 2 + 4 * (n - 1) * (m - 1)
    assert len(np.unique(mesh.points, axis=0)) == n * n + 4 * (n - 1) * (m - 1)
    assert len(np.unique(mesh.springs, axis=0)) == len(mesh.springs)
    assert counts(mesh) == [
        len(mesh.points) + quads - 1,  # Euler's formula
        2 * quads,
        2 * n * (n - 2) + 4 * (m - 1) * (n - 2) + 4 * (n - 1) * (m - 2),
        4 * (n - 2) + 4 * (m - 2),
    ]
    assert np.array_equal(mesh.fixed, mesh.points[:, 2] == 0)
    assert mesh.volume == pytest.approx(np.prod(size))


@given(sides, sides)
def test_each_family_spans_its_own_steps(n, m):
    mesh = bl.box_mesh(n, m, (n - 1, n - 1, m - 1))
    for name, length in zip(FAMILIES, [1, 2**0.5, 2, 2**0.5], strict=True):
        np.testing.assert_allclose(mesh.lengths[mesh.family == name], length)


def test_vector_areas_are_the_gradient_of_the_volume(small):
    mesh, rng = small.mesh, np.random.default_rng(0)
    free = ~mesh.fixed[:, None]
    x = mesh.points + 0.01 * rng.normal(size=mesh.points.shape) * free
    step = 1e-6 * rng.normal(size=x.shape) * free
    ahead, behind = (volume_and_areas(x + s, mesh.quads)[0] for s in (step, -step))
    areas = volume_and_areas(x, mesh.quads)[1]
    assert (ahead - behind) / 2 == pytest.approx(np.vdot(areas, step), rel=1e-7)


def test_a_sheet_is_held_by_its_edges():
    sheet = bl.sheet_mesh(5)
    assert np.array_equal(np.flatnonzero(~sheet.fixed), sheet.top[1:-1, 1:-1].ravel())


def test_a_mesh_cannot_be_changed(small):
    with pytest.raises(ValueError, match="read-only"):
        small.mesh.points[0] = 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"n": 2}, "n must be at least 3"),
        ({"m": 2}, "m must be at least 3"),
        ({"n": 4.5}, "n must be a whole number"),
        ({"n": 10**6}, "limit is 25,000"),
        ({"m": 10**12}, "limit is 25,000"),
        ({"size": (0.3, 0, 0.1)}, "size must be positive"),
        ({"size": (0.3, np.nan, 0.1)}, "size must be finite"),
        ({"size": 0.3}, "size must have shape"),
    ],
)
def test_a_bad_box_is_refused(arguments, words):
    with pytest.raises(bl.InputError, match=words):
        bl.box_mesh(**arguments)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"springs": [[0, 2]]}, "node numbers from 0 to 1"),
        ({"springs": [[1, 1]]}, "coincide"),
        ({"fixed": [0, 1]}, "leave one free"),
        ({"family": "warp"}, "family must be one of"),
    ],
)
def test_a_bad_mesh_is_refused(changes, words):
    good = {"points": [[0, 0, 0], [1, 0, 0]], "springs": [[0, 1]], "fixed": [0]}
    with pytest.raises(bl.InputError, match=words):
        bl.Mesh(**good | changes)


@pytest.mark.parametrize("kind", [bool, int, float, np.uint8])
def test_fixed_may_be_a_mask_of_0s_and_1s(kind):
    box = bl.box_mesh(3, 3)
    assert replace(box, fixed=box.fixed.astype(kind)) == box
    assert replace(box, fixed=box.fixed.astype(kind).tolist()) == box
    assert not replace(box, fixed=np.zeros(len(box.points), kind)).fixed.any()


@pytest.mark.parametrize("nodes", [[], [0], [1], [0, 1], [1, 0, 1], [0, 1, 1, 0, 1, 7]])
def test_fixed_may_be_node_numbers(nodes):
    assert set(np.flatnonzero(replace(bl.box_mesh(3, 3), fixed=nodes).fixed)) == set(nodes)


def test_what_could_be_a_mask_or_node_numbers_is_refused():
    box = bl.box_mesh(3, 3)
    with pytest.raises(bl.InputError, match="24 values, all 0 or 1, so it could be a mask"):
        replace(box, fixed=box.fixed[1:].astype(int))
    with pytest.raises(bl.InputError, match="True or False for each of the 2 nodes"):
        bl.Mesh([[0, 0, 0], [1, 0, 0]], [[0, 1]], fixed=[0, 0])
    with pytest.raises(bl.InputError, match="top must hold node numbers"):
        replace(box, top=np.ones((3, 3), int))
