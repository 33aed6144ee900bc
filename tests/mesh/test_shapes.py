"""Surfaces of revolution and pouches, against their closed forms."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import bladderlib as bl
from bladderlib import pouch_mesh, revolved_mesh
from bladderlib.mesh._faces import sides_of, twins_of, vector_areas

SQUARE = np.array([(0, 0), (0.08, 0), (0.08, 0.08), (0, 0.08)])
ELL = 0.01 * np.array([(0, 0), (9, 0), (9, 2), (2, 2), (2, 7), (0, 7)])


def arc(count, turn=np.pi, radius=0.05):
    angle = np.linspace(0, turn, count)
    return radius * np.column_stack([np.sin(angle), np.cos(angle)])


def area(mesh):
    return np.linalg.norm(vector_areas(mesh.points, mesh.faces), axis=1).sum()


def angles(mesh):
    sides = np.roll(mesh.points[mesh.faces], -1, axis=1) - mesh.points[mesh.faces]
    sides /= np.linalg.norm(sides, axis=2, keepdims=True)
    return np.degrees(np.arccos(-(sides * np.roll(sides, 1, axis=1)).sum(axis=2)))


@pytest.mark.parametrize("order", [1, -1])
def test_a_disc_faces_up_and_has_a_ring_at_each_point(order):
    mesh = revolved_mesh([(0, 0), (0.0254, 0), (0.044, 0), (0.07, 0)][::order], edge=0.003)
    radius = np.hypot(*mesh.points[:, :2].T)
    assert (vector_areas(mesh.points, mesh.faces)[:, 2] > 0).all()
    assert (mesh.fixed == np.isclose(radius, 0.07)).all() and (radius == 0).sum() == 1
    cap = mesh.mark("cap", lambda c: np.hypot(c[:, 0], c[:, 1]) < 0.0254).regions["cap"]
    assert radius[mesh.faces[cap]].max() == pytest.approx(radius[mesh.faces[~cap]].min())
    assert area(mesh) == pytest.approx(np.pi * 0.07**2, rel=1e-3)
    assert angles(mesh).min() > 30
    centres = mesh.points[mesh.faces].mean(axis=1)
    for mirror in [-1, 1, 1], [1, -1, 1]:
        assert KDTree(centres).query(centres * mirror)[0].max() < 1e-12


def test_a_spheres_volume_converges_at_second_order():
    spheres = [revolved_mesh(arc(n + 1), edge=0.2 / n) for n in (12, 24, 48)]
    errors = [1 - mesh.volume / (4 / 3 * np.pi * 0.05**3) for mesh in spheres]
    assert np.diff(np.log2(errors)) == pytest.approx(-2, abs=0.2)
    assert not any(mesh.fixed.any() for mesh in spheres)


@pytest.mark.parametrize(
    ("profile", "volume"),
    [
        ([(0, 0), (0.02, 0), (0.02, 0.1), (0, 0.1)], np.pi * 0.02**2 * 0.1),
        (arc(40, 2 * np.pi, 0.02) + np.array([0.05, 0]), 2 * np.pi**2 * 0.05 * 0.02**2),
        *((arc(count), 4 / 3 * np.pi * 0.05**3) for count in (100, 300, 20_000)),
    ],
)
def test_closed_profiles_hold_their_volume_however_densely_sampled(profile, volume):
    mesh = revolved_mesh(profile, edge=0.004)
    assert mesh.volume == pytest.approx(volume, rel=0.012)
    assert (twins_of(mesh.faces) >= 0).all() and angles(mesh).min() > 14


def test_any_profile_has_the_area_of_its_cones():
    rng = np.random.default_rng(0)
    for _ in range(20):
        r, z = rng.uniform(0.02, 0.05, 6), np.sort(rng.uniform(0, 0.1, 6))
        mesh = revolved_mesh(np.column_stack([r, z]), edge=0.005)
        cones = np.pi * (r[1:] + r[:-1]) @ np.hypot(np.diff(r), np.diff(z))
        assert area(mesh) == pytest.approx(cones, rel=0.005)
        assert (mesh.fixed == np.isin(mesh.points[:, 2], z[[0, -1]])).all()


def check_pouch(outline, edge, rel=1e-9):
    mesh = pouch_mesh(outline, edge)
    upper, lower = mesh.regions["upper"], mesh.regions["lower"]
    plan = vector_areas(mesh.points, mesh.faces)[:, 2]
    x, y = np.transpose(outline)
    assert plan[upper].sum() == pytest.approx(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2, rel)
    assert (plan[upper] > 0).all() and (plan[lower] < 0).all() and (upper ^ lower).all()
    assert mesh.volume == 0 and not mesh.fixed.any() and not mesh.points[:, 2].any()
    assert (twins_of(mesh.faces) >= 0).all()  # a weld would join four faces on one side
    seam = np.intersect1d(mesh.faces[upper], mesh.faces[lower])
    assert np.isin(sides_of(mesh.faces[upper]), seam).all(axis=1).sum() == len(seam)
    assert len(np.unique(mesh.faces)) == len(mesh.points)
    return mesh


@pytest.mark.parametrize("outline", [SQUARE, SQUARE[::-1], SQUARE[[0, 1, 2, 3, 0]], ELL, ELL + 3])
@pytest.mark.parametrize("edge", [0.004, 0.03])
def test_a_pouch_fills_its_outline_and_keeps_the_corners(outline, edge):
    mesh = check_pouch(outline, edge)
    assert KDTree(mesh.points[:, :2]).query(outline)[0].max() < 1e-12
    assert angles(mesh).min() > 20


@pytest.mark.parametrize("count", [30, 100, 150, 5000])
def test_a_finely_sampled_circle_gives_no_slivers(count):
    assert angles(check_pouch(arc(count, 2 * np.pi), 0.004, rel=2e-3)).min() > 20


def test_any_star_is_a_pouch():
    rng = np.random.default_rng(0)
    for count in range(5, 35):
        turns = (np.arange(count) + rng.uniform(0, 0.8, count)) / count
        star = rng.uniform(0.01, 0.06, count) * np.exp(2j * np.pi * turns)
        check_pouch(np.column_stack([star.real, star.imag]), rng.uniform(0.004, 0.01), rel=1e-3)


@pytest.mark.parametrize(
    ("make", "line", "edge", "cause"),
    [
        (pouch_mesh, SQUARE[[0, 2, 1, 3]], 0.004, "crosses"),
        (pouch_mesh, SQUARE[[0, 2, 1, 3]], 0.03, "crosses"),
        (pouch_mesh, [(0, 0), (0.1, 0), (0.2, 0)], 0.01, "crosses"),
        (pouch_mesh, SQUARE[:2], 0.004, "at least 3"),
        (pouch_mesh, SQUARE * 1000, 0.004, "in metres"),
        (pouch_mesh, SQUARE, 1e-4, "edge is too small"),
        (pouch_mesh, SQUARE, 4, "edge is 4 m"),
        (revolved_mesh, [(0, 0), (0.05, 0)], 3, "edge is 3 m"),
        (revolved_mesh, [(0, 0), (50, 0)], 0.003, "in metres"),
        (revolved_mesh, [(0, 0), (0.05, 0)], 0, "edge must be positive"),
        (revolved_mesh, [(-0.05, 0), (0.05, 0)], 0.01, "r ≥ 0"),
        (revolved_mesh, [(0.05, 0), (0, 0.05), (0.05, 0.1)], 0.01, "only at its two ends"),
        (revolved_mesh, [(0, 0), (0, 0.1)], 0.01, "only at its two ends"),
        (revolved_mesh, [(0, 0), (0.05, 0), (0.02, 0)], 0.01, "crosses"),
        (revolved_mesh, [(0.05, 0)], 0.01, "at least 2"),
    ],
)
def test_bad_lines_are_refused_by_cause(make, line, edge, cause):
    with pytest.raises(bl.InputError, match=cause):
        make(line, edge)


def test_a_crowded_profile_is_warned_of():
    angle = np.linspace(0, np.pi, 150)
    with pytest.warns(bl.ModelWarning, match="fewer points"):
        bl.revolved_mesh(0.05 * np.c_[np.sin(angle), np.cos(angle)], edge=0.006)
