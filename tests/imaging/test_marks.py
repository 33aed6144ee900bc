"""Where a stencil's dots fall on tops that are not flat, evenly meshed squares."""

from dataclasses import replace

import numpy as np
import pytest

import bladderlib as bl
from bladderlib.forcebed import bed_unit
from bladderlib.imaging import Scene, measure
from bladderlib.imaging._marks import marks_on_top
from bladderlib.mesh._box import even_top
from bladderlib.surface import Surface

PITCH, RADIUS = 0.009, 0.15
WALL = bl.Shell.preset("Dragon Skin 10", 2e-3)
CUSHION = bed_unit().model.mesh


def mapped(place, n=9):
    """A sheet whose point (x, y), each from −1 to 1, is moved to RADIUS·place(x, y)."""
    sheet = bl.sheet_mesh(n, (2, 2, 1))
    return replace(sheet, points=RADIUS * np.column_stack(place(*sheet.points.T[:2])))


def disc(x, y):
    return x * np.sqrt(1 - y * y / 2), y * np.sqrt(1 - x * x / 2), np.ones_like(x)


def hill(x, y):
    return x, y, 1 + 0.3 * np.exp(-4 * ((x - 0.3) ** 2 + (y - 0.2) ** 2))


def lattice(rows, columns):
    return PITCH * (np.dstack(np.indices((rows, columns))) - (np.array([rows, columns]) - 1) / 2)


def laid(mesh, offsets):
    uv = marks_on_top(mesh, offsets)
    return Surface(even_top(mesh, mesh.points))(uv[..., 0], uv[..., 1])


def spacings(points):
    return np.hstack([np.linalg.norm(np.diff(points, axis=a), axis=2).ravel() for a in (0, 1)])


@pytest.mark.parametrize("grading", [0, 0.9])
def test_on_a_box_places_are_in_proportion_to_distance(grading):
    box, offsets = bl.box_mesh(7, 3, (0.3, 0.2, 0.1), grading=grading), lattice(30, 30)
    np.testing.assert_allclose(marks_on_top(box, offsets), offsets / [0.2, 0.3], rtol=1e-15)


@pytest.mark.parametrize("n", [9, 10])
def test_on_a_flat_disc_the_lattice_is_exact(n):
    offsets = lattice(21, 19) + np.array([0.011, -0.007])
    expected = np.dstack([offsets[..., 1], -offsets[..., 0], np.full((21, 19), RADIUS)])
    np.testing.assert_allclose(laid(mapped(disc, n), offsets), expected, atol=1e-12)


def test_on_a_cylinder_the_offsets_are_arcs():
    def cylinder(x, y):
        angle = x + 0.2 * x**3  # unevenly meshed
        return np.sin(angle), y, np.cos(angle)

    offsets = lattice(32, 32)
    x, y, z = np.moveaxis(laid(mapped(cylinder, 21), offsets), -1, 0)
    np.testing.assert_allclose(np.dstack([-y, RADIUS * np.arctan2(x, z)]), offsets, atol=5e-5)


@pytest.mark.parametrize("mesh", [CUSHION, mapped(hill)], ids=["cushion", "hill"])
def test_on_a_curved_top_the_dots_keep_their_pitch(mesh):
    points = laid(mesh, lattice(28, 28))
    assert np.abs(spacings(points) - PITCH).max() < 1e-5
    diagonals = np.linalg.norm(points[1:, 1:] - points[:-1, :-1], axis=2)
    assert np.abs(diagonals / (np.sqrt(2) * PITCH) - 1).max() < 0.12


def test_a_hill_off_the_middle_does_not_turn_the_lattice():
    offsets = lattice(28, 28)[::27, ::27]
    x, y, _ = np.moveaxis(laid(mapped(hill), offsets), -1, 0)
    np.testing.assert_allclose(np.dstack([-y, x]), offsets, atol=3e-3)


def test_only_marks_that_miss_the_top_are_past_its_edge():
    offsets = (
        np.random.default_rng(0).normal(0, RADIUS, (4000, 2)) * np.geomspace(0.5, 5, 4000)[:, None]
    )
    radii = np.linalg.norm(offsets, axis=1) / RADIUS
    off = np.abs(marks_on_top(mapped(disc), offsets)).max(axis=1) > 0.5
    assert off[radii > 1.005].all() and not off[radii < 0.995].any()


@pytest.mark.parametrize("mesh", [CUSHION, mapped(disc)], ids=["cushion", "disc"])
def test_places_are_smooth_enough_to_difference(mesh):
    path = lattice(20, 20) + np.linspace(0, 1e-3, 201)[:, None, None, None] * [1, 0.6]
    assert np.abs(np.diff(marks_on_top(mesh, path), 4, axis=0)).max() < 1e-10


def test_a_top_that_takes_no_lattice_is_refused():
    with pytest.raises(bl.InputError, match="no top face"):
        marks_on_top(bl.revolved_mesh([(0, 0), (0.05, 0)], edge=0.02), lattice(3, 3))
    box = bl.box_mesh(5, 3)
    with pytest.raises(bl.InputError, match="row by row"):
        marks_on_top(replace(box, top=box.top[[0, 3, 2, 1, 4]]), lattice(3, 3))


@pytest.mark.parametrize("mesh", [CUSHION, mapped(disc)], ids=["cushion", "disc"])
def test_a_scene_draws_its_dots_at_their_pitch(mesh):
    rest = bl.Shape(bl.Bladder(mesh, WALL), mesh.points, 0)
    scene = Scene(rest, shape=(23, 23), noise=0, holes=0)
    assert np.abs(spacings(scene.dots.points) - PITCH).max() < 1e-5
    assert scene.dots.points[11, 11] == pytest.approx([0, 0, 0.55], abs=1e-9)
    assert np.abs(measure(scene.render(), (23, 23)).points - scene.dots.points).max() < 1e-3
    with pytest.raises(bl.InputError, match="overrun the top"):
        Scene(rest)
