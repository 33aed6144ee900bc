import numpy as np
import pytest
from bladderlib.dynamics._system import System

import bladderlib as bl
from bladderlib.dynamics import _cholmod, _linear, _system


@pytest.mark.parametrize("method", ["band", "dissection", "cholmod"])
@pytest.mark.parametrize("mesh", [bl.box_mesh(9, 6), bl.sheet_mesh(13)], ids=["box", "sheet"])
def test_each_factorisation_agrees_with_dense_algebra(monkeypatch, mesh, method):
    if method == "cholmod":
        pytest.importorskip("sksparse.cholmod", reason="scikit-sparse is optional")
    else:
        monkeypatch.setattr(_cholmod, "library", lambda: None)
    monkeypatch.setattr(_linear, "MOST_BAND_WORK", np.inf if method == "band" else 0)
    model = bl.Bladder(mesh, bl.Springs(1000), air=bl.Air("thesis", "equal"), mass=0.2)
    system, rng = System(model), np.random.default_rng(0)
    system.pattern = _linear.Pattern(mesh, [term.stencil for term in system.terms])
    assert type(system.pattern.sparse_solver).__name__.lower() == method.replace("band", "nonetype")
    q = system.gather(mesh.points) + 0.002 * rng.normal(size=len(system.dofs))
    matrix, right = system.tangent(q, 0.0, 500.0), rng.normal(size=(len(q), 2))
    blocks, outer = matrix.sparse.toarray(), np.outer(*matrix.low_rank[0])
    lowest = np.linalg.eigvalsh((blocks + blocks.T) / 2)[0]
    assert lowest < 0 and matrix.cholesky(-0.99 * lowest) is None
    diagonal = -lowest * rng.uniform(1.01, 2, len(q))
    symmetric = (blocks + blocks.T) / 2 + outer + np.diag(diagonal)
    for b in (right, right[:, 0]):
        np.testing.assert_allclose(symmetric @ matrix.cholesky(diagonal)(b), b, atol=1e-9)
        np.testing.assert_allclose((blocks + outer) @ matrix.lu(0.0)(b), b, atol=1e-7)


@pytest.mark.parametrize("air", [bl.Air(), bl.Air("sealed"), bl.Air("thesis", "equal")], ids=repr)
def test_the_large_mesh_route_finds_the_same_rest_shape(monkeypatch, air):
    model = bl.Bladder(bl.box_mesh(8, 7), bl.Springs(1000), air=air, mass=0.2)
    expected = bl.equilibrium(model, 2000)
    monkeypatch.setattr(_linear, "MOST_BAND_WORK", 0)
    monkeypatch.setattr(_system, "_pattern", _system._pattern.__wrapped__)
    assert System(model).pattern.dissection
    np.testing.assert_allclose(bl.equilibrium(model, 2000).x, expected.x, atol=1e-9)
