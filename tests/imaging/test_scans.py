"""The thesis's two measured scans, and the model laid on them."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import bladderlib as bl
from bladderlib.imaging import Grid, fit_surface, repair, to_grid
from bladderlib.surface import Surface

THESIS = bl.thesis.case("A.3").model


@pytest.mark.parametrize(
    ("kpa", "placed", "spacing", "rise", "scatter"),
    [(101, 1018, 9.03, -20.0, 0.84), (132, 1019, 9.06, 28.7, 0.82)],
)
def test_the_repaired_scans(scans, kpa, placed, spacing, rise, scatter):
    grid = scans[kpa]
    assert abs(grid.placed.sum() - placed) <= 3
    assert grid.placed.sum() + len(grid.rejected) == 1024
    assert 1e3 * grid.spacing == pytest.approx(spacing, abs=0.03)
    assert 1e3 * np.nanmean(grid.heights[14:18, 14:18]) == pytest.approx(rise, abs=0.3)
    assert 1e3 * fit_surface(grid).rms == pytest.approx(scatter, abs=0.03)


@pytest.mark.parametrize(("method", "low", "high"), [("intrinsics", 0, 1), ("scale", 8, 11)])
def test_only_the_repair_stops_the_centre_sliding(method, low, high):
    scans = [repair(bl.read_points(bl.thesis.scan_path(kpa)), method) for kpa in (101, 132)]
    before, after = (np.nanmean(to_grid(s).points[14:18, 14:18], axis=(0, 1)) for s in scans)
    assert low < 1e3 * np.linalg.norm((after - before)[:2]) < high


def test_a_scan_is_not_repaired_twice():
    with pytest.raises(bl.InputError, match="already repaired"):
        repair(repair(bl.read_points(bl.thesis.scan_path(101))))


@pytest.mark.parametrize(("pressure", "errors"), [(500, [5.6, 4.6]), (31_000, [22, 23])])
def test_the_thesis_model_misses_the_scans(scans, pressure, errors):
    shapes = [bl.equilibrium(THESIS, p) for p in (0, pressure)]
    found = bl.sysid.compare(shapes, [scans[101], scans[132]])
    np.testing.assert_allclose([1e3 * c.rms for c in found], errors, rtol=0.025)
    assert 1e3 * bl.sysid.compare(shapes[0], scans[101]).rms == pytest.approx(3.6, abs=0.1)


@pytest.mark.parametrize("turn", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_shape_matches_its_own_dots_in_any_pose_and_order(small, turn, mirrored):
    shape = bl.equilibrium(small, 800)
    u, v = (np.arange(12) - 5.5)[:, None] * 0.01 / 0.2, (np.arange(20) - 9.5) * 0.01 / 0.3
    dots = np.rot90(Surface(shape.top)(u, v), turn)[:: -1 if mirrored else 1]
    camera = Rotation.from_euler("xyz", [3.0, 0.1, 0.7]).as_matrix()
    grid = Grid(dots @ camera.T + [0.02, 0, 0.7], label="simulated")
    assert np.abs(bl.sysid.compare(shape, grid, pitch=0.01).residuals).max() < 1e-9


def test_an_unrepaired_scan_is_refused():
    raw = to_grid(bl.read_points(bl.thesis.scan_path(132)))
    with pytest.raises(bl.InputError, match=r"12\.9 mm apart, but pitch is 9"):
        bl.sysid.compare(bl.equilibrium(THESIS, 500), raw)
