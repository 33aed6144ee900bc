"""Fits to bladders with no marks, or with dots anywhere. The data come from finer meshes."""

import numpy as np
import pytest
from rehearsal import (
    cloud,
    disc,
    dome,
    holds,
    membrane,
    pumped,
    seen_from_above,
    slopes_agree,
    stamped,
)

import bladderlib as bl
from bladderlib.sysid import Cloud, Log, Observation, fit, held_out
from bladderlib.sysid._table_top import off_the_table

PRESSURES = (800, 1600, 2200)
COARSE = dome(0.008)


@pytest.fixture(scope="module")
def shapes():
    return [bl.equilibrium(membrane(dome(0.003)), p) for p in PRESSURES]


def clouds(shapes, **options):
    return [Cloud(cloud(s, seed=at, **options), s.commanded) for at, s in enumerate(shapes)]


@pytest.mark.parametrize(
    ("start", "options"),
    [(3e5, {}), (3.3e4, {"tilt": 190}), (3e5, {"tilt": 25, "table": 0}), (2e5, {"table": 8})],
)
def test_the_modulus_of_an_unmarked_dome(shapes, start, options):
    result = fit(membrane(COARSE, start), clouds(shapes, **options))
    assert result.table.value["shear_modulus"] == pytest.approx(1e5, rel=0.03)
    assert holds(result, 1e5).all() and result.table.identifiable.all()
    assert result.rms == pytest.approx(8e-4, rel=0.1) and "3 captures" in repr(result)


@pytest.mark.parametrize("seed", range(6))
def test_the_table_is_found_only_if_it_is_there(shapes, seed):
    bare = [Cloud(cloud(s, seed=[seed, at], table=0)).points for at, s in enumerate(shapes)]
    assert off_the_table(bare, 0.1)[1] is None
    laid = [Cloud(cloud(s, seed=[seed, at])).points for at, s in enumerate(shapes)]
    clear, up = off_the_table(laid, 0.1)
    assert up @ [0, np.sin(np.radians(10)), -np.cos(np.radians(10))] > 0.999
    assert all(kept[:3000].mean() > 0.95 and kept[3000:3100].mean() < 0.35 for kept in clear)


@pytest.mark.parametrize(("table", "noise"), [(0, 8e-4), (1, 8e-4), (1, 1.5e-3)])
def test_taking_the_table_away_does_not_flatten_a_shallow_disc(table, noise):
    shallow = bl.equilibrium(membrane(disc(0.005)), 100)
    points = cloud(shallow, 4000, noise=noise, table=table, strays=0)
    result = fit(membrane(disc(0.01), 2e5), Cloud(points, 100))
    assert holds(result, 1e5).all() and result.table.value.iloc[0] == pytest.approx(1e5, rel=0.25)


def test_a_camera_sees_the_outside_of_a_thick_wall():
    """A ball's wall thins as 1/λ², and a neo-Hookean one holds 2μt/R·(1/λ − 1/λ⁷)."""
    rng, seen = np.random.default_rng(0), []
    for stretch in 1.03, 1.1:
        rays = rng.normal(size=(2000, 3))
        rays[:, 2] = np.abs(rays[:, 2])
        rays *= (0.05 * stretch + 0.001 / stretch**2) / np.linalg.norm(rays, axis=1, keepdims=True)
        seen.append((seen_from_above(rays, 2e-4, rng), 8e3 * (1 / stretch - stretch**-7)))
    sphere = bl.sphere_mesh(13, 0.05)
    model = membrane(sphere.fix(np.zeros(len(sphere.points), bool)), 2e5, 2e-3)
    outer, middle = (
        fit(model, [Cloud(*one, outside=outside) for one in seen], mesh_error=False)
        for outside in (True, False)
    )
    assert outer.table.value.iloc[0] == pytest.approx(1e5, rel=0.03) and outer.rms < 2.5e-4
    assert middle.table.value.iloc[0] < 0.96e5 and "outside=True" in repr(middle)


def test_half_a_dome(shapes):
    seen = []
    for at, shape in enumerate(shapes):
        half = shape.x[shape.x[:, 0] > 0]
        seen.append(Cloud(seen_from_above(half, 3e-4, np.random.default_rng(at)), shape.commanded))
    assert fit(membrane(COARSE, 2e5), seen).table.value.iloc[0] == pytest.approx(1e5, rel=0.05)


def test_an_oblong_box_under_its_weight_with_one_pressure_unknown():
    def box(n, modulus):
        return bl.Bladder(bl.box_mesh(n, n // 2, (0.3, 0.2, 0.1)), bl.Shell(modulus, 4e-3))

    *known, last = clouds([bl.equilibrium(box(17, 2e5), p) for p in (0, 300, 900, 600)], count=2000)
    result = fit(box(9, 6e5), [*known, Cloud(last.points)])
    assert holds(result, [2e5, 600]).all() and result.table.identifiable.all()
    assert (held_out(result) < 1.2e-3).all()


def test_a_view_from_the_side_of_a_free_ball():
    def ball(n, modulus):
        sphere = bl.sphere_mesh(n, 0.05)
        return membrane(sphere.fix(np.zeros(len(sphere.points), bool)), modulus)

    seen = [
        Cloud(cloud(bl.equilibrium(ball(13, 1e5), p), seed=p, table=0), p, side=(1, 0, 0))
        for p in PRESSURES
    ]
    assert fit(ball(7, 2e5), seen).table.value.iloc[0] == pytest.approx(1e5, rel=0.04)


@pytest.mark.parametrize(
    ("mesh", "centre"), [(disc, (0, 0)), (disc, (0.007, 0)), (dome, (0, 0.006))]
)
def test_dots_on_a_round_or_curved_face(mesh, centre):
    truth = membrane(mesh(0.003))
    seen = [
        Observation(stamped(bl.equilibrium(truth, p), centre=centre, seed=p), p) for p in PRESSURES
    ]
    seen[1] = Observation(np.rot90(seen[1].grid.points), seen[1].pressure)
    result = fit(membrane(mesh(0.006), 3e5), seen)
    assert result.table.value.iloc[0] == pytest.approx(1e5, rel=0.03) and holds(result, 1e5).all()
    assert result.residuals.shape == (3, 10, 10, 3) and result.rms < 3e-4


def test_all_three_kinds_at_once_each_with_its_own_noise():
    truth = membrane(dome(0.003), bl.laws.Gent(1e5, 30))
    shapes = [bl.equilibrium(truth, p) for p in PRESSURES]
    seen = [
        Log(pumped(truth, np.linspace(2e-5, 2e-3, 40), noise=20)),
        *clouds(shapes[::2], count=1000),
        *(Observation(stamped(shape), shape.commanded) for shape in shapes[1:]),
    ]
    result = fit(membrane(COARSE, bl.laws.Gent(2e5, 80)), seen, ["shear_modulus", "limit"])
    assert holds(result, [1e5, 30]).all() and (result.table.high < 1.2 * result.table.low).all()
    errors = [one.rms for one in result.comparisons]
    np.testing.assert_allclose(errors[:3], [20, 8e-4, 8e-4], rtol=0.4)
    assert list(result.budget) == [
        *(f"scatter of the {n}" for n in ("dots", "clouds", "log")),
        "mesh",
    ]
    assert np.isnan(result.pressures[0]) and result.pressures[1:3].tolist() == [800, 2200]


def test_derivatives_agree_with_finite_differences(shapes):
    slopes_agree(fit(membrane(COARSE), clouds(shapes[1:], count=500), mesh_error=False))


def test_a_wrong_size_is_named(shapes):
    small = bl.surface_mesh(0.96 * COARSE.points, COARSE.faces)
    with pytest.warns(bl.ModelWarning, match="A wrong (size|camera_scale) is a possible cause"):
        result = fit(membrane(small), clouds(shapes))
    assert holds(result, 1e5).all() and "size in doubt" in result.budget
    freed = fit(membrane(small), clouds(shapes), ["shear_modulus", "size"])
    np.testing.assert_allclose(freed.table.value, [1e5, 0.1], rtol=0.03)


def test_a_camera_that_moved_gives_no_confident_numbers(shapes):
    first, *others = clouds(shapes)
    moved = Cloud(first.points + np.array([0.03, 0, 0]), first.pressure)
    with pytest.warns(bl.ModelWarning, match="not to be trusted"):
        assert not fit(membrane(COARSE), [moved, *others]).table.identifiable.any()


def test_bad_clouds_are_refused(shapes):
    points = cloud(shapes[0])
    for make, words in [
        (lambda: [Cloud(1e3 * points, 800)], "unit of both is the metre"),
        (lambda: [Cloud(points[:, :2], 800)], r"shape \(any, 3\)"),
        (lambda: [Cloud(0 * points, 800)], "only 0 have a depth"),
        (lambda: [Cloud(points, -2e5)], "vacuum"),
        (lambda: [Cloud(points, 800), Cloud(points, 900)], "the same capture"),
        (lambda: [Cloud(points, {"left": 5})], "no chambers"),
        (lambda: [points], "an Observation or a Cloud or a Log"),
    ]:
        with pytest.raises(bl.InputError, match=words):
            fit(membrane(COARSE), make())
