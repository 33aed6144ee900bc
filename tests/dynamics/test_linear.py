import numpy as np
import pytest
from systems import loaded

import bladderlib as bl
from bladderlib.dynamics.solvers import _linear


@pytest.fixture
def dissect(monkeypatch):
    """Makes even a small mesh take the route of a large one."""

    def switch():
        monkeypatch.setattr(_linear, "MOST_BAND_WORK", 0)
        monkeypatch.setattr(_linear, "_cached_pattern", _linear._cached_pattern.__wrapped__)

    return switch


@pytest.mark.parametrize("large", [False, True], ids=["band", "dissection"])
@pytest.mark.parametrize("mesh", [bl.box_mesh(9, 6), bl.sheet_mesh(13)], ids=["box", "sheet"])
def test_each_factorisation_agrees_with_dense_algebra(dissect, mesh, large):
    if large:
        dissect()
    model = bl.Bladder(mesh, bl.Springs(1000), air=bl.Air("thesis", "equal"), mass=0.2)
    rng = np.random.default_rng(0)
    system, q = loaded(model, 500.0, mesh.points + 0.002 * rng.normal(size=mesh.points.shape))
    matrix, right = system.walls[0].tangent(0.0, {}), rng.normal(size=(len(q), 2))
    assert bool(matrix.pattern.dissection) == large
    blocks, outer = matrix.sparse.toarray(), np.outer(*matrix.low_rank[0])
    lowest = np.linalg.eigvalsh((blocks + blocks.T) / 2)[0]
    assert lowest < 0 and matrix.cholesky(-0.99 * lowest) is None
    diagonal = -lowest * rng.uniform(1.01, 2, len(q))
    symmetric = (blocks + blocks.T) / 2 + outer + np.diag(diagonal)
    for b in (right, right[:, 0]):
        np.testing.assert_allclose(symmetric @ matrix.cholesky(diagonal)(b), b, atol=1e-9)
        np.testing.assert_allclose((blocks + outer) @ matrix.lu(0.0)(b), b, atol=1e-7)


@pytest.mark.parametrize("air", [bl.Air(), bl.Air("sealed"), bl.Air("thesis", "equal")], ids=repr)
def test_the_large_mesh_route_finds_the_same_rest_shape(dissect, air):
    model = bl.Bladder(bl.box_mesh(8, 7), bl.Springs(1000), air=air, mass=0.2)
    expected = bl.equilibrium(model, 2000)
    dissect()
    np.testing.assert_allclose(bl.equilibrium(model, 2000).x, expected.x, atol=1e-9)


def test_steps_between_factorisations_reach_the_same_shape_with_fewer(monkeypatch):
    model = bl.Bladder(bl.box_mesh(9, 6), bl.Shell(2e5, 0.003))
    made, cholesky = [], _linear.Matrix.cholesky
    monkeypatch.setattr(_linear.Matrix, "cholesky", lambda *a: made.append(1) or cholesky(*a))
    expected, plain = bl.equilibrium(model, 500), len(made)
    monkeypatch.setattr("bladderlib.dynamics.solvers._search.FINE", 0)
    np.testing.assert_allclose(bl.equilibrium(model, 500).x, expected.x, atol=1e-9)
    assert len(made) - plain < plain
