"""Do the intervals hold the truth when the mesh, the dots or what the fit is told are wrong?"""

from dataclasses import replace

import numpy as np
import pytest
from rehearsal import dome, dots, holds, observe

import bladderlib as bl
from bladderlib.forcebed import bed_unit
from bladderlib.mesh._refine import refined
from bladderlib.sysid import Observation, compare, fit

WALL = ["shear_modulus", "thickness"]
PRESSURES = (0, 150, 400)
CLOTH = bl.Bladder(bl.box_mesh(6, 4), bl.Springs(1000, 800), mass=0.1785)


def box(n, size=(0.3, 0.3, 0.127), modulus=2.9e5, thickness=5e-3):
    return bl.Bladder(bl.box_mesh(n, (n + 1) // 2, size), bl.Shell(modulus, thickness))


@pytest.fixture(scope="module")
def fine():
    return [bl.equilibrium(box(19), p) for p in PRESSURES]


def scans(shapes, seed=0, **lattice):
    return [
        Observation(dots(s, seed=[seed, at], **lattice), s.commanded) for at, s in enumerate(shapes)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_scans_from_a_mesh_twice_as_fine(fine, seed):
    result = fit(box(10, modulus=2e5, thickness=4e-3), scans(fine, seed), WALL)
    table = result.table
    assert holds(result, [2.9e5, 5e-3]).all() and (table.high - table.low < 0.2 * table.value).all()
    assert table.value.shear_modulus > 3.05e5 and "The mesh is coarse" in repr(result)
    assert result.budget.loc["shear_modulus"].idxmax() == "mesh"


def test_without_the_meshs_error_the_truth_is_missed_and_a_note_says_why(fine):
    result = fit(box(10), scans(fine), WALL, mesh_error=False)
    assert not holds(result, [2.9e5, 5e-3]).all() and "mesh's error is not in" in repr(result)


@pytest.mark.parametrize(
    ("mesh", "exact"),
    [
        (dome(0.01), 2 / 3 * np.pi * 0.05**3),
        (bl.sphere_mesh(7, 0.05), 4 / 3 * np.pi * 0.05**3),
        (bl.revolved_mesh([(0, 0.1), (0.05, 0.1), (0.05, 0)], 0.012), np.pi * 0.05**2 * 0.1),
    ],
)
def test_a_refined_mesh_comes_four_times_nearer_to_its_curved_surface(mesh, exact):
    finer, carry = refined(mesh)
    assert (mesh.volume - exact) / (finer.volume - exact) == pytest.approx(4, rel=0.2)
    assert (carry @ mesh.points)[: len(mesh.points)].tolist() == mesh.points.tolist()


def test_a_refined_mesh_keeps_its_edges_its_top_and_its_regions():
    finer, same = refined(bl.box_mesh(5, 3))[0], bl.box_mesh(9, 5)
    np.testing.assert_allclose(finer.points[finer.top], same.points[same.top], atol=1e-15)
    assert finer.fixed.sum() == same.fixed.sum() and finer.volume == pytest.approx(same.volume)
    rings = bl.revolved_mesh([(0, 0), (0.02, 0), (0.05, 0)], 0.008)
    finer = refined(rings.mark("cap", lambda c: np.hypot(c[:, 0], c[:, 1]) < 0.02))[0]
    radii = np.linalg.norm(finer.points, axis=1)
    np.testing.assert_allclose(radii[finer.fixed], 0.05, rtol=1e-4)
    border = np.intersect1d(*(finer.faces[finer.regions["cap"] == side] for side in (True, False)))
    np.testing.assert_allclose(radii[border], 0.02, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "tolerance", "moved"),
    [
        ("width", 0.002, lambda seen: (box(7, (0.302, 0.302, 0.127)), seen)),
        ("density", 50, lambda seen: (box(7).replace({"density": 1120}), seen)),
        (
            "pressure_zero",
            3,
            lambda seen: (box(7), [replace(o, pressure=o.pressure + 3) for o in seen]),
        ),
        (
            "camera_scale",
            0.003,
            lambda seen: (box(7), [replace(o, grid=1.003 * o.grid.points) for o in seen]),
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:A wrong")
def test_a_tolerances_part_of_the_budget_is_what_a_refit_moves(name, tolerance, moved):
    seen = observe(box(7), PRESSURES)
    told = fit(box(7), seen, WALL, tolerances={name: tolerance}, mesh_error=False)
    change = (fit(*moved(seen), WALL, mesh_error=False).table.value - told.table.value).abs()
    np.testing.assert_allclose(told.budget[name], change, rtol=0.25)
    reach = np.hypot(told.budget[name], told.budget.scatter)
    np.testing.assert_allclose((told.table.high - told.table.low) / 2, reach, rtol=0.01)


@pytest.mark.parametrize(
    ("name", "size", "pitch"),
    [("width", (0.31, 0.31, 0.127), 0.009), ("pitch", (0.3, 0.3, 0.127), 0.0092)],
)
def test_a_wrong_size_or_pitch_is_named(fine, name, size, pitch):
    with pytest.warns(bl.ModelWarning) as caught:
        result = fit(box(10, size), scans(fine), pitch=pitch)
    assert any(f"A wrong {name} is a possible cause" in str(one.message) for one in caught)
    assert holds(result, 2.9e5).all()


@pytest.mark.parametrize("noise", [1e-4, 8e-4])
def test_wild_dots_move_the_constants_by_less_than_their_intervals(noise):
    free, rng = ["k.structural", "k.shear", "k.bend"], np.random.default_rng(1)
    seen = observe(CLOTH, (0, 125, 250, 500), noise=noise)
    wild = [
        replace(o, grid=o.grid.points + [0, 0, 0.02] * (rng.random((32, 32, 1)) < 0.02))
        for o in seen
    ]
    clean, rough = (fit(CLOTH, each, free).table for each in (seen, wild))
    assert ((rough.value - clean.value).abs() < (clean.high - clean.low) / 4).all()


@pytest.mark.parametrize("corner", [(0, 4), (12, 11)])
def test_dots_that_are_off_centre(corner):
    (i, j), whole = corner, observe(CLOTH, (0, 125, 500), noise=3e-4)
    seen = [replace(o, grid=o.grid.points[i : i + 20, j : j + 20]) for o in whole]
    result = fit(CLOTH.replace({"k": 2500}), seen)
    assert fit(CLOTH, seen, []).rms < 3.3e-4 and "offset.angle" not in result.table.index
    value, centre = result.table.value, 0.009 * (np.array(corner) - 6)
    assert value.k == pytest.approx(1000, rel=0.01) and "not centred" in repr(result)
    assert np.hypot(value["offset.x"], value["offset.y"]) == pytest.approx(
        np.hypot(*centre), abs=1e-3
    )


def test_dots_whose_pitch_is_not_known(fine):
    result = fit(
        box(13, modulus=1e5), scans(fine, shape=(16, 16), pitch=0.015, noise=3e-4), pitch=None
    )
    assert holds(result, 2.9e5).all() and result.table.identifiable.all() and result.pitch is None


def test_dots_on_the_beds_rounded_cushion():
    coarse, lattice = bed_unit(9, 5).model, {"shape": (24, 24)}
    flat = bl.Shape(coarse, coarse.mesh.points, 0)
    laid = compare(flat, bl.imaging.Scene(flat, **lattice).dots).predicted
    np.testing.assert_allclose(np.linalg.norm(np.diff(laid, axis=0), axis=2), 0.009, rtol=2e-3)
    seen = observe(bed_unit(17, 9).model, (500, 1500), **lattice)
    result = fit(coarse.replace({"shear_modulus": 1.5e5}), seen)
    assert holds(result, 56e3).all() and result.table.value.iloc[0] == pytest.approx(56e3, rel=0.1)
