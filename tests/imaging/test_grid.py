import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import bladderlib as bl
from bladderlib.imaging import Grid, fit_surface, level, repeatability, strain, to_grid


def dome(rows=16, columns=16, rise=0.01):
    """Dots 9 mm apart, as a camera 0.55 m above them sees them."""
    y, x = np.meshgrid(*((np.arange(n) - (n - 1) / 2) for n in (rows, columns)), indexing="ij")
    bulge = (1 - (x / x.max()) ** 2) * (1 - (y / y.max()) ** 2)
    return np.dstack([0.009 * x, 0.009 * y, 0.55 - rise * bulge])


def turned(points, axes, angles):
    centre = [0, 0, 0.55]
    return (points - centre) @ Rotation.from_euler(axes, angles).as_matrix().T + centre


@given(
    rows=st.integers(8, 24),
    columns=st.integers(8, 24),
    angle=st.floats(-0.7, 0.7),
    seed=st.integers(0, 1000),
)
def test_shuffled_dots_with_holes_and_strays_find_their_cells(rows, columns, angle, seed):
    rng = np.random.default_rng(seed)
    dots = turned(dome(rows, columns), "zx", [angle, 0.2])
    dots += rng.normal(0, 4e-4, dots.shape)
    dots[rng.random((rows, columns)) < 0.04] = np.nan
    strays = rng.uniform([-0.2, -0.2, 0.7], [0.2, 0.2, 0.9], (3, 3))
    grid = to_grid(rng.permutation(np.vstack([dots.reshape(-1, 3), strays])), (rows, columns))
    np.testing.assert_array_equal(grid.points, dots)
    np.testing.assert_array_equal(grid.rejected, np.unique(strays, axis=0))


def test_zero_depth_is_a_hole():
    dots = dome()
    dots[3, 4] = 0
    grid = to_grid(dots.reshape(-1, 3), (16, 16))
    assert np.argwhere(~grid.placed).tolist() == [[3, 4]]
    assert grid.up.tolist() == [0, 0, -1]


@pytest.mark.parametrize(
    ("points", "shape", "words"),
    [
        (dome().reshape(-1, 3), (32, 32), "256 form one of 16 × 16"),
        (np.random.default_rng(0).random((500, 3)), (20, 20), "no 20 × 20 lattice"),
        (np.zeros((9, 3)), (3, 3), "no valid point"),
        (np.ones((100_001, 3)), (3, 3), "limit of 100,000"),
        (np.ones((9, 2)), (3, 3), "points must have shape"),
        (np.ones((9, 3)), (2, 3), "at least 3"),
    ],
)
def test_where_there_is_no_grid_it_says_what_it_found(points, shape, words):
    with pytest.raises(bl.InputError, match=words):
        to_grid(points, shape)


def test_levelling_removes_the_tilt_from_the_rim_or_from_given_angles():
    flat = level(Grid(dome()))
    assert flat.points[..., 2].max() == pytest.approx(0.01, rel=0.01)
    tilted = Grid(flat.points @ Rotation.from_euler("xy", [0.1, -0.05]).as_matrix().T, (0, 0, 1))
    np.testing.assert_allclose(level(tilted).heights, flat.heights, atol=1e-12)
    np.testing.assert_allclose(level(tilted, 0.1, -0.05).points, flat.points, atol=1e-12)


@pytest.mark.parametrize("angles", [(0, 0), (0.2, -0.1), (-0.9, 0.3)])
def test_levelling_by_gravity_removes_the_cameras_tilt_and_keeps_the_bladders(angles):
    leaning = turned(dome(), "x", 0.05)
    down = Rotation.from_euler("xy", angles).apply([0, 0, 9.8])
    grid = Grid(turned(leaning, "xy", angles), gravity=down)
    found = level(grid, gravity=True)
    np.testing.assert_allclose(found.points[..., 2], 0.55 - leaning[..., 2], atol=1e-12)
    np.testing.assert_allclose(found.gravity, [0, 0, -1], atol=1e-12)
    np.testing.assert_allclose(level(found, gravity=True).points, found.points, atol=1e-12)
    # By default the rim is levelled, and gravity is then what leans.
    assert np.array_equal(level(grid).points, level(Grid(grid.points)).points)
    assert np.arccos(-level(grid).gravity[2]) == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("down", "options", "words"),
    [
        (None, {}, "no direction of gravity"),
        ((0, 1, 0), {}, "90° from facing up"),
        ((0, 0, -1), {}, "180° from facing up"),
        ((0, 0, 1), {"roll": 0.1}, "not both"),
        ((0, 0, 1), {"gravity": (0, 0, 1)}, "gravity must be one of False, True"),
        ((0, 0, 0), {}, "gravity must be a direction"),
    ],
)
def test_levelling_by_gravity_is_refused_where_it_means_nothing(down, options, words):
    with pytest.raises(bl.InputError, match=words):
        level(Grid(dome(), gravity=down), **{"gravity": True} | options)


def test_repeats_share_their_gravity_unless_the_camera_moved():
    def mean(*directions):
        return repeatability(Grid(dome(), gravity=down) for down in directions).mean.gravity

    np.testing.assert_allclose(mean((0.01, 0, 1), None, (-0.01, 0, 1)), [0, 0, 1])
    assert mean(None, None) is None
    with pytest.warns(UserWarning, match=r"moved between the repeats.* 5\.7°"):
        assert mean((0, 0, 1), (0.1, 0, 1)) is None


def test_the_surface_fit_is_exact_on_a_polynomial():
    dots = dome()
    dots[5:7, 5] = np.nan
    fit = fit_surface(Grid(dots))
    assert fit.r_squared == pytest.approx(1)
    np.testing.assert_allclose(fit.resample(16), dome(), atol=1e-12)
    assert fit_surface(Grid(dots), degree=1).r_squared < 0.01


def test_strain_sees_a_stretch_through_the_noise_that_it_reports():
    rng = np.random.default_rng(0)
    flat = dome(32, 32, rise=0)
    before, after = (Grid(x + rng.normal(0, 5e-4, x.shape)) for x in (flat, flat * [1.02, 1, 1]))
    found = strain(after, before)
    truth = 0.02 * (np.diff(found.links).ravel() == 1)
    assert len(found.links) == 1984
    assert np.std(found.smooth - truth) == pytest.approx(found.noise, rel=0.3)
    assert np.std(found.raw - truth) == pytest.approx(found.raw_noise, rel=0.1)
    assert found.noise < 0.005 < 0.05 < found.raw_noise


def test_repeatability_is_a_standard_deviation_in_metres():
    repeats = dome() + np.array([-1e-3, 0, 1e-3])[:, None, None, None] * [0, 0, 1]
    repeats[:2, 0, 0] = np.nan
    found = repeatability(Grid(x) for x in repeats)
    np.testing.assert_allclose(found.deviation.ravel(), [np.nan] + [1e-3] * 255)
    np.testing.assert_allclose(found.mean.points[1:], dome()[1:])
