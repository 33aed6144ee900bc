import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bladderlib as bl
from bladderlib.surface import Surface

inside = st.floats(-0.5, 0.5)


def markers(heights):
    heights = np.asarray(heights, dtype=float)
    return np.dstack([*np.indices(heights.shape), heights])


def test_a_natural_spline_along_u():
    surface = Surface(markers(np.tile([[0], [1], [0], [2], [1]], 2)))
    np.testing.assert_allclose(surface([-0.4, 0.3], 0)[:, 2], [0.67, 2.103429], atol=1e-6)
    np.testing.assert_allclose(surface([-0.5, 0.5], 0, du=2), 0, atol=1e-10)


def test_a_point_its_normal_and_its_weights():
    surface = Surface(markers([[0, 0, 0], [0, 1, 0], [0, 2, 1], [0, 0, 0]]))
    weights = surface.weights(0.1, -0.2)
    np.testing.assert_allclose(surface(0.1, -0.2), [1.8, 0.6, 1.491648], atol=1e-6)
    normal = [-0.124009, -0.881063, 0.456453]
    np.testing.assert_allclose(surface.normal(0.1, -0.2), normal, atol=1e-6)
    np.testing.assert_allclose([weights[2, 1], weights.min()], [0.709632, -0.086016], atol=1e-6)


@given(rows=st.integers(2, 7), columns=st.integers(2, 7), u=inside, v=inside)
def test_it_passes_through_its_markers_with_weights_that_sum_to_one(rows, columns, u, v):
    x = np.random.default_rng(0).normal(size=(rows, columns, 3))
    surface = Surface(x)
    knots = np.linspace(-0.5, 0.5, rows)[:, None], np.linspace(-0.5, 0.5, columns)
    np.testing.assert_allclose(surface(*knots), x, atol=1e-12)
    assert surface.weights(u, v).sum() == pytest.approx(1)
    np.testing.assert_allclose(np.tensordot(surface.weights(u, v), x), surface(u, v), atol=1e-12)


def test_bad_input_is_refused():
    with pytest.raises(bl.InputError, match="at least 2 × 2"):
        Surface(np.zeros((1, 4, 3)))
    with pytest.raises(bl.InputError, match="v must lie between"):
        Surface(markers(np.eye(3)))(0, 0.6)
    with pytest.raises(bl.InputError, match="no normal"):
        Surface(markers(np.eye(3)) * [1, 0, 0]).normal(0, 0)
