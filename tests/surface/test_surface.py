import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

import bladderlib as bl
from bladderlib.surface import END_TYPES, Surface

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


def along_u(values, **options):
    return Surface(markers(np.tile(np.reshape(values, (-1, 1)), 2)), **options)


def tube(**options):
    angle = np.arange(13) % 12 * np.pi / 6
    return Surface([[(np.cos(a), np.sin(a), z) for z in (0, 1)] for a in angle], **options)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"end_type": "PARABOLIC"}, [0.848, 2.194667]),
        ({"end_type": "cantilever"}, [0.770333, 2.154667]),
        ({"end_type": "cantilever", "cantilever": 0}, [0.67, 2.103429]),
        ({"end_type": "cantilever", "cantilever": 1}, [0.848, 2.194667]),
        ({"end_type": "periodic"}, [0.346, 1.98]),
    ],
)
def test_each_end_type(options, expected):
    surface = along_u([0, 1, 0, 2, 1], **options)
    np.testing.assert_allclose(surface([-0.4, 0.3], 0)[:, 2], expected, atol=1e-6)
    turned = Surface(surface.markers.swapaxes(0, 1), **options)
    np.testing.assert_allclose(turned(0, [-0.4, 0.3])[:, 2], expected, atol=1e-6)
    assert along_u([1, 3], **options)(0.25, 0)[2] == pytest.approx(2.5)


@pytest.mark.parametrize("count", [3, 4, 7])
def test_periodic_ends_are_scipys_about_the_trend(count):
    y, knots = np.random.default_rng(0).normal(size=count), np.linspace(0, 1, count)
    level, u = y - (y[-1] - y[0]) * knots, np.linspace(0, 1, 17)
    expected = CubicSpline(knots, level, bc_type="periodic")(u) + (y[-1] - y[0]) * u
    np.testing.assert_allclose(along_u(y, end_type="periodic")(u - 0.5, 0)[:, 2], expected)


def test_a_closed_ring_is_round_and_wraps():
    ring = tube(closed=(True, False))
    midway = (np.arange(-12, 24) + 0.5) / 12 - 0.5
    np.testing.assert_allclose(np.hypot(*ring(midway, 0).T[:2]), 0.999791, atol=1e-6)
    for order in range(3):
        np.testing.assert_allclose(ring(-0.5, 0, order), ring(0.5, 0, order), atol=1e-9)
    across = ring.nearest(ring(-0.45, 0) * [2, 2, 1], start=(0.45, 0))
    assert across.u == pytest.approx(-0.45, abs=1e-3)
    assert not across.held.any()


def test_a_repeated_end_folds():
    assert along_u([0, 1, 2, 3, 4, 5, 5])(0.5, 0, du=1)[2] == pytest.approx(-1.607692, abs=1e-6)


def test_spans_flip_and_velocity():
    x, velocities = np.random.default_rng(1).normal(size=(2, 4, 5, 3))
    unit, wide = Surface(x), Surface(x, spans=(2e6, 4e7), flip_normal=True)
    np.testing.assert_allclose(wide(2e5, -8e6, 1, 1) * 8e13, unit(0.1, -0.2, 1, 1))
    np.testing.assert_allclose(wide.normal(2e5, -8e6), -unit.normal(0.1, -0.2))
    later = unit.moved(x + velocities)
    np.testing.assert_allclose(unit.velocity(0.1, 0, velocities), later(0.1, 0) - unit(0.1, 0))


def test_the_nearest_point():
    surface = Surface(markers([[0, 0, 0], [0, 1, 0], [0, 2, 1], [0, 0, 0]]))
    found = surface.nearest([1.5, 1, 2.5])
    expected = [0.092072, 0.033862, 0.575369]
    np.testing.assert_allclose([found.u, found.v, found.distance], expected, atol=1e-6)
    np.testing.assert_allclose(found.weights, surface.weights(found.u, found.v), atol=1e-12)
    np.testing.assert_allclose(found.point + found.distance * found.normal, [1.5, 1, 2.5])


def test_the_nearest_point_past_an_edge_and_from_a_ridge():
    plane = Surface(markers(np.zeros((2, 2))))
    found = plane.nearest([4, 0.75, 4])
    np.testing.assert_allclose([found.u, found.v, found.distance], [0.5, 0.25, 5])
    assert found.held.tolist() == [True, False]
    assert plane.nearest([4, 0.75, 4], extended=True).u == pytest.approx(3.5)
    assert not plane.nearest([1, 1, 4]).held.any()
    ring = tube(closed=(True, False))
    assert ring.nearest([0.5, 0, 0.5], start=(0, 0)).distance == pytest.approx(0.5)


@given(st.integers(0, 10**6), st.sampled_from(END_TYPES), st.tuples(inside, inside) | st.none())
def test_any_search_ends_at_a_minimum(seed, end_type, start):
    rng = np.random.default_rng(seed)
    surface = Surface(markers(rng.normal(size=rng.integers(2, 7, 2))), end_type=end_type)
    p = rng.uniform(-2, 6, 3)
    found = surface.nearest(p, start)
    u, v = (np.clip(at + np.array([-1e-4, 0, 1e-4]), -0.5, 0.5) for at in (found.u, found.v))
    distances = np.linalg.norm(surface(u[:, None], v) - p, axis=-1)
    assert found.distance == pytest.approx(distances.min(), abs=1e-11)
    assert found.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"spans": (1, 0)}, "spans must be positive"),
        ({"end_type": "clamped"}, "end_type must be one of"),
        ({"cantilever": 1.5}, "between 0 and 1"),
        ({"closed": True}, "must be a pair"),
        ({"closed": (True, False)}, "same markers in its first and last rows"),
        ({"closed": (False, True)}, "at least 4 columns"),
        ({"flip_normal": "FALSE"}, "flip_normal must be one of"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(bl.InputError, match=message):
        along_u([0, 1, 2, 3], **options)


def test_bad_arguments_to_a_surface_are_named():
    plane = Surface(markers(np.zeros((2, 2))))
    for method in (plane, plane.weights, plane.normal):
        with pytest.raises(bl.InputError, match=r"u and v must broadcast.*\(2,\) and \(3,\)"):
            method([0, 0.1], [0, 0.1, 0.2])
    with pytest.raises(bl.InputError, match="extended must be one of"):
        plane.nearest([4, 0, 0], extended="FALSE")
    found = plane.nearest([0.5, 0.25, 1])
    np.testing.assert_allclose(found.interpolate(plane.markers.tolist())[0, 0], found.point)
    with pytest.raises(bl.InputError, match=r"vectors must have shape \(2, 2, 3\)"):
        found.interpolate(np.zeros((3, 3, 3)))
