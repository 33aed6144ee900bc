"""The box whose nodes crowd towards its edges, and everything that takes a box for granted."""

import numpy as np
import pytest
from scipy.interpolate import RectBivariateSpline

import bladderlib as bl
from bladderlib import forcebed as fb
from bladderlib import plots
from bladderlib.dynamics.contact._skin import Skin
from bladderlib.imaging import Grid, Scene
from bladderlib.io import write_thesis_run
from bladderlib.sysid import Observation, compare, fit

RUBBER = bl.Shell(290e3, 0.0043, density=1070)
GRADED = bl.box_mesh(9, 5, grading=0.9)
MODEL = bl.Bladder(GRADED, RUBBER)


def areas(mesh):
    a, b, _, d = mesh.points[mesh.faces.T]
    return np.linalg.norm(np.cross(b - a, d - a), axis=1)


def test_full_grading_puts_the_nodes_at_chebyshev_points():
    graded, even = (bl.box_mesh(7, 5, (0.4, 0.2, 0.1), grading=g) for g in (1, 0))
    middle, half = np.array([0, 0, 0.05]), np.array([0.2, 0.1, 0.05])
    expected = middle + half * np.sin(np.pi / 2 * (even.points - middle) / half)
    np.testing.assert_allclose(graded.points, expected, atol=1e-15)
    for part in ("faces", "fixed", "top"):
        np.testing.assert_array_equal(getattr(graded, part), getattr(even, part))
    assert graded.volume == pytest.approx(0.008) and (graded.points[graded.fixed, 2] == 0).all()


def test_with_no_grading_the_nodes_are_exactly_even():
    mesh = bl.box_mesh(10, 7)
    assert set(mesh.points[:, 0]) == set(0.3 * np.linspace(-0.5, 0.5, 10))
    assert set(mesh.points[:, 2]) == set(0.127 * np.linspace(1, 0, 7))


@pytest.mark.parametrize("grading", [-0.1, 4, np.nan, "fine", (0.5, 0.5)])
def test_a_bad_grading_is_refused(grading):
    with pytest.raises(bl.InputError, match="grading must"):
        bl.box_mesh(grading=grading)


def test_the_rubber_box_rises_as_a_solid_does_and_converges_sooner():
    def errors(n, m, grading):
        shape = bl.equilibrium(bl.Bladder(bl.box_mesh(n, m, grading=grading), RUBBER), 235)
        return shape.height - 0.127 - 0.02816  # CalculiX 2.20, with 20-node bricks

    coarse, fine = errors(13, 7, 0.9), errors(17, 9, 0.9)
    assert 0 < fine < 0.04 * 0.02816
    assert fine < coarse < errors(17, 9, 0)


def test_the_rim_keeps_its_width():
    shell = bl.Shell({"rim": 2.0, "other": 1.0}, 0.004)
    rim = (shell.per_quad(GRADED)[0] - 1) @ areas(GRADED)
    assert rim == pytest.approx(0.3**2 - 0.24**2 + 4 * 0.3 * 0.03, rel=0.03)


def test_the_smaller_region_is_the_one_with_less_area_not_fewer_faces():
    mesh = GRADED.mark("band", lambda c: (c[:, 0] < -0.05) & (c[:, 2] > 0.126))
    mesh = mesh.mark("middle", lambda c: np.abs(c[:, :2]).max(axis=1) < 0.1)
    band, middle = mesh.regions["band"], mesh.regions["middle"]
    assert band.sum() > middle.sum() and areas(mesh) @ band < areas(mesh) @ middle
    modulus = bl.Shell({"band": 3.0, "middle": 2.0, "other": 1.0}, 0.004).per_quad(mesh)[0]
    assert set(modulus[band & middle]) == {3.0}


def test_what_needs_the_even_cloth_refuses(tmp_path):
    with pytest.raises(bl.InputError, match="no springs"):
        bl.Bladder(GRADED, bl.Springs(1000), mass=0.2)
    with pytest.raises(bl.InputError, match="no springs"):
        plots.spring_pattern(GRADED)
    with pytest.raises(bl.InputError, match="no grading"):
        plots.flat_net(GRADED)
    with pytest.raises(bl.InputError, match="no grading"):
        write_thesis_run(bl.simulate(MODEL, 235, 0.01), tmp_path)


def test_a_saved_run_keeps_its_grading(tmp_path):
    bl.simulate(MODEL, 235, 0.01).save(tmp_path / "run.npz")
    assert bl.load_run(tmp_path / "run.npz").model == MODEL


@pytest.mark.parametrize("n", [4, 5, 9])
def test_the_skin_is_smooth_and_covers_the_box_once(n):
    skin = Skin(bl.box_mesh(n, n, grading=1), 0.01)
    assert skin.curved
    covered = [group.areas.sum() for group in skin.groups]
    np.testing.assert_allclose(covered, [0.3 * 0.3, *[0.3 * 0.127] * 4], rtol=0.02)


def test_a_ball_rests_as_high_as_on_the_even_box():
    models = MODEL, bl.Bladder(bl.box_mesh(13, 7), RUBBER)
    graded, even = (fb.Unit(m).rest(235, fb.Solid.ball(0.03, 0.05)).shape.height for m in models)
    assert graded == pytest.approx(even, abs=1e-3)
    assert graded < bl.equilibrium(MODEL, 235).height - 1.5e-3


def test_dots_are_drawn_and_compared_at_their_true_pitch():
    meshes = GRADED, bl.box_mesh(9, 5)
    graded, even = (bl.Shape(bl.Bladder(mesh, RUBBER), mesh.points, 0) for mesh in meshes)
    dots = Scene(even).dots
    np.testing.assert_allclose(Scene(graded).dots.points, dots.points, atol=1e-12)
    assert np.abs(compare(graded, dots).residuals).max() < 1e-12


def test_a_fit_finds_the_modulus_and_the_pitch():
    def dots(pressure):
        top, x = bl.equilibrium(MODEL, pressure).top[::-1], GRADED.points[:9, 0]
        at = 0.0091 * (np.arange(32) - 15.5)
        return np.dstack([RectBivariateSpline(x, x, top[..., a])(at, at) for a in range(3)])

    seen = [Observation(Grid(dots(p), (0, 0, 1)), p) for p in (235, 500)]
    found = fit(MODEL.replace({"shear_modulus": 2e5}), seen, ["shear_modulus", "pitch"])
    np.testing.assert_allclose(found.table.value[["shear_modulus", "pitch"]], [290e3, 0.0091], 5e-3)
    assert found.rms < 3e-5
