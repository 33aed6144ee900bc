import numpy as np
import pytest

import bladderlib as bl
from bladderlib.dynamics import _linear
from bladderlib.dynamics._system import System


@pytest.mark.parametrize("work", [0, np.inf], ids=["dissection", "band"])
@pytest.mark.parametrize("mesh", [bl.box_mesh(9, 6), bl.sheet_mesh(13)], ids=["box", "sheet"])
def test_each_factorisation_agrees_with_dense_algebra(monkeypatch, mesh, work):
    monkeypatch.setattr(_linear, "MOST_BAND_WORK", work)
    model = bl.Bladder(mesh, bl.Springs(1000), air=bl.Air("thesis", "equal"), mass=0.2)
    system, rng = System(model), np.random.default_rng(0)
    system.pattern = _linear.Pattern(mesh, [term.stencil for term in system.terms])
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
