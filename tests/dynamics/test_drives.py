"""Syringes, valves and chambers."""

from itertools import permutations

import numpy as np
import pytest
from surfaces import TWO_CHAMBERS, ball, circle, disc, dome, membrane, twin_tubes

import bladderlib as bl

RT, ATMOSPHERE = 287.05 * 293.15, 101_325


def closes(run, share=1e-4):
    table = bl.energy.audit(run)
    return table.ledger.abs().max() < share * table.air_work.abs().max()


@pytest.fixture(scope="module")
def tank():
    return membrane(ball(80), bl.laws.Film(2e11, 0.3), 2e-3)


@pytest.fixture(scope="module")
def finger():
    return bl.Bladder(twin_tubes(), bl.Shell(1e5, 1e-3), gravity=0, chambers=TWO_CHAMBERS)


def test_a_choked_valve_fills_a_stiff_chamber_at_a_steady_rate(tank):
    run = bl.simulate(tank, bl.Valve(4e5, 1e-9), 1)
    rate = 1e-9 * 1.185 * (4e5 + ATMOSPHERE) * RT / tank.mesh.volume
    np.testing.assert_allclose(run.pressure, rate * run.t, rtol=1e-3)


@pytest.mark.parametrize("b", [0.2, 0.5])
def test_near_the_supply_the_pressure_follows_a_sine(tank, b):
    run = bl.simulate(tank, bl.Valve(2e4, 1e-9, b), 2)
    upstream, speed = 2e4 + ATMOSPHERE, 1e-9 * 1.185 * RT / tank.mesh.volume / (1 - b)
    angle = np.arcsin((ATMOSPHERE / upstream - b) / (1 - b)) + speed * run.t
    known = upstream * (b + (1 - b) * np.sin(angle.clip(max=np.pi / 2))) - ATMOSPHERE
    np.testing.assert_allclose(run.pressure, known, atol=60)


def test_a_choked_vent_empties_it_exponentially(tank):
    run = bl.simulate(tank, bl.Valve(0, 1e-9), 1, start=bl.equilibrium(tank, 4e5))
    known = (4e5 + ATMOSPHERE) * np.exp(-1e-9 * 1.185 * RT / tank.mesh.volume * run.t)
    np.testing.assert_allclose(run.pressure + ATMOSPHERE, known, rtol=1e-3)


def test_a_soft_balloon_holds_all_the_air_that_flowed_in_past_its_peak():
    model = membrane(ball(80))
    run = bl.simulate(model, bl.Valve(2e5, 2e-9), 4)
    mass = (run.pressure + ATMOSPHERE) * run.volume / RT
    np.testing.assert_allclose(mass - mass[0], 2e-9 * 1.185 * (2e5 + ATMOSPHERE) * run.t, 1e-4)
    assert run.pressure[-1] < 0.95 * run.pressure.max() and closes(run)


@pytest.mark.parametrize("mesh", [disc(0.02), dome(3), bl.pouch_mesh(circle(0.04), 0.02)])
def test_a_supply_that_is_switched_off_fills_and_then_vents(mesh):
    model, supply = membrane(mesh), bl.Schedule([0, 2, 2.01], [500, 500, 0])
    run = bl.simulate(model, bl.Valve(supply, 1e-8), 2.3)
    assert run.at(2).volume == pytest.approx(bl.equilibrium(model, 500).volume, rel=0.01)
    assert run.pressure[-1] < 400 and run.volume[-1] < run.at(2).volume and closes(run)


def test_a_valve_lifts_a_sheet_that_sags_below_its_rim():
    model = bl.Bladder(disc(0.02), bl.Shell(1e5, 5e-4))
    run = bl.simulate(model, bl.Valve(500, 1e-8), 2, start=bl.equilibrium(model, 0))
    assert run.volume[0] < -5e-6
    assert run.volume[-1] == pytest.approx(bl.equilibrium(model, 500).volume, rel=0.01)


def test_suction_does_not_turn_a_pouch_inside_out():
    with pytest.raises(bl.SolverError, match="inside out"):
        bl.equilibrium(membrane(bl.pouch_mesh(circle(0.04), 0.02)), -100)


@pytest.mark.parametrize("mesh", [disc(0.02), dome(3), ball(60)])
def test_a_slow_syringe_follows_the_inflation_curve(mesh):
    model = membrane(mesh)
    run = bl.simulate(model, bl.Volume(lambda t: mesh.volume + 2e-6 * t), 600, 100)
    np.testing.assert_allclose(run.volume, mesh.volume + 2e-6 * (run.t - 0.1).clip(0), rtol=1e-5)
    curve = bl.inflation_curve(model, run.volume[1:])
    np.testing.assert_allclose(run.pressure[1:], curve.pressure, rtol=0.005)
    assert closes(run)


def test_past_the_peak_only_a_volume_holds_the_shape():
    model = membrane(ball())
    past = bl.equilibrium(model, bl.Volume(6 * model.mesh.volume))
    assert past.volume == pytest.approx(6 * model.mesh.volume, rel=1e-9)
    with pytest.raises(bl.SolverError, match=r"without bound.*Volume"):
        bl.equilibrium(model, 1.001 * past.pressure, past)
    before = bl.equilibrium(model, past.pressure)
    assert bl.equilibrium(model, bl.Volume(before.volume)).pressure == pytest.approx(past.pressure)
    assert before.volume < past.volume / 3


def test_a_curve_that_fails_keeps_its_first_part():
    model = membrane(ball(60), bl.laws.Gent(1e5, 5))
    with pytest.raises(bl.SolverError, match="no rest shape") as stop:
        bl.inflation_curve(model, model.mesh.volume * np.array([2, 4, 9]))
    assert len(stop.value.run) == 2


def test_equal_pressures_leave_the_shared_wall_flat(finger):
    shape, septum = bl.equilibrium(finger, 2e3), finger.mesh.points[:, 1] == 0
    assert shape.pressure == {"left": 2e3, "right": 2e3}
    assert np.abs(shape.x[septum, 1]).max() < 1e-9
    assert shape.volume["left"] > 1.1 * 0.04 * 0.015**2


def test_swapping_the_pressures_mirrors_the_shape(finger):
    one, other = (bl.equilibrium(finger, {"left": p, "right": 3e3 - p}) for p in (3e3, 0))
    points = finger.mesh.points
    mirror = np.linalg.norm(points[:, None] * [1, -1, 1] - points, axis=2).argmin(axis=1)
    np.testing.assert_allclose(one.x[mirror] * [1, -1, 1], other.x, atol=1e-9)
    assert one.x[points[:, 1] == 0, 1].min() < -1e-3  # the wall bulges away from the air


def test_a_shared_wall_feels_only_the_difference(finger):
    rim, mesh = finger.mesh.fixed.copy(), finger.mesh
    rim[mesh.faces[~mesh.regions["septum"]]] = True
    model = membrane(finger.mesh.fix(rim), chambers=TWO_CHAMBERS)
    low, high = (bl.equilibrium(model, {"left": p + 500, "right": p}) for p in (0, 9e3))
    np.testing.assert_allclose(low.x, high.x, atol=1e-9)
    assert sum(low.volume.values()) == pytest.approx(2 * 0.04 * 0.015**2)
    assert low.volume["left"] > 1.05 * low.volume["right"]


def test_each_chamber_has_its_own_drive(finger):
    held = bl.Volume(0.04 * 0.015**2)
    run = bl.simulate(finger, {"left": bl.Valve(3e3, 1e-9), "right": held}, 1.5, 0.5)
    rest = bl.equilibrium(finger, {"left": 3e3, "right": held})
    np.testing.assert_allclose(run.volume["right"], held.volume, rtol=1e-5)
    assert run.pressure["right"][-1] == pytest.approx(rest.pressure["right"], rel=0.01)
    curve = bl.inflation_curve(finger, {"left": [rest.volume["left"]], "right": held})
    assert curve.pressure[0] == pytest.approx(3e3) and closes(run)


def layers(order, **parts):
    """One mesh of several, joined where their fixed nodes coincide, and each a region."""
    parts = {name: parts[name] for name in order}
    keys = [np.c_[part.points, at * ~part.fixed] for at, part in enumerate(parts.values())]
    points, numbers = np.unique(np.vstack(keys), axis=0, return_inverse=True)
    firsts = np.cumsum([0, *map(len, keys)])
    faces = [
        numbers[first + part.faces] for first, part in zip(firsts, parts.values(), strict=False)
    ]
    fixed = np.unique(numbers[np.concatenate([part.fixed for part in parts.values()])])
    owner = np.repeat(order, list(map(len, faces)))
    marks = {name: owner == name for name in order}
    return bl.Mesh(points[:, :3], fixed=fixed, triangles=np.vstack(faces), marks=marks)


@pytest.mark.parametrize("order", list(permutations(["upper", "middle", "lower"])))
def test_two_flat_chambers_lie_on_either_side_of_their_wall(order):
    mesh = layers(order, **dict.fromkeys(order, disc(0.02)))
    model = membrane(mesh, chambers={"a": ["upper", "middle"], "b": ["lower", "middle"]})
    shape, alone = bl.equilibrium(model, 500), bl.equilibrium(membrane(disc(0.02)), 500)
    assert shape.volume == pytest.approx({"a": alone.volume, "b": alone.volume})
    assert np.abs(shape.x[mesh.faces[mesh.regions["middle"]], 2]).max() < 1e-9
    assert shape.x[mesh.faces[mesh.regions["upper"]], 2].max() > 0.01


@pytest.mark.parametrize("inner", [dome(3, 0.03), disc(0.01, 0.03)])
def test_one_chamber_may_lie_within_another(inner):
    mesh = layers(["inner", "outer"], inner=inner, outer=dome(3))
    model = membrane(mesh, chambers={"gap": ["inner", "outer"], "core": ["inner"]})
    shape = bl.equilibrium(model, {"gap": 300, "core": 800})
    core, whole = (bl.equilibrium(membrane(m), p).volume for m, p in [(inner, 500), (dome(3), 300)])
    assert shape.volume == pytest.approx({"gap": whole - core, "core": core})


def test_a_tie_inside_one_chamber_holds_its_walls_together(finger):
    tied = membrane(finger.mesh, chambers={"air": ["left", "right"]})
    two = membrane(finger.mesh, chambers=TWO_CHAMBERS)
    np.testing.assert_allclose(bl.equilibrium(tied, 900).x, bl.equilibrium(two, 900).x, atol=1e-9)


def test_volumes_depend_on_neither_the_origin_nor_the_winding(finger):
    mesh, rng = finger.mesh, np.random.default_rng(0)
    faces = np.where(rng.random((len(mesh.faces), 1)) < 0.5, mesh.faces, mesh.faces[:, ::-1])
    moved = bl.surface_mesh(mesh.points + np.array([1, -2, 3]), faces)
    for name, region in mesh.regions.items():
        moved = moved.mark(name, region)
    shapes = [
        bl.equilibrium(membrane(one, chambers=TWO_CHAMBERS), {"left": 900, "right": 300})
        for one in (mesh, moved)
    ]
    assert shapes[0].volume == pytest.approx(shapes[1].volume)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda m: bl.equilibrium(membrane(m.mesh), 1), "three faces meet.*chambers="),
        (lambda m: membrane(m.mesh, chambers={"left": ["left"]}), "'left'.*leaks"),
        (lambda m: membrane(m.mesh, chambers={"left": ["lfet"]}), "lfet"),
        (lambda m: bl.equilibrium(m, {"left": 1}), "no value for 'right'"),
        (lambda m: bl.equilibrium(m, {"left": 1, "right": 1, "mid": 1}), "mid"),
        (lambda m: bl.equilibrium(m, bl.Volume(1e-5)), "by chamber"),
        (lambda m: bl.inflation_curve(m, [1e-5]), "dict with a list"),
        (lambda m: bl.equilibrium(membrane(ball()), {"left": 1}), "no chambers"),
        (lambda m: bl.equilibrium(membrane(ball()), bl.Volume(200)), "1 mL is 1e-6"),
        (lambda m: bl.equilibrium(membrane(ball()), bl.Volume(lambda t: 1e-3)), "use simulate"),
        (lambda m: bl.equilibrium(membrane(ball(), air=bl.Air("sealed")), bl.Volume(1e-3)), "Air"),
        (
            lambda m: bl.equilibrium(
                membrane(dome().fix(lambda p: p[:, 2] > 0.04)), bl.Volume(1e-3)
            ),
            "leaks",
        ),
        (lambda m: bl.equilibrium(membrane(ball()), bl.Volume(0)), "all that is enclosed"),
        (
            lambda m: membrane(m.mesh, chambers=TWO_CHAMBERS | {"all": ["left", "right"]}),
            "overlaps",
        ),
        (lambda m: bl.Volume(-1), "volume"),
        (lambda m: bl.Valve(2e4, 1.5), "data sheet"),
        (lambda m: bl.Valve(-2e5, 1e-9), "vacuum"),
        (lambda m: bl.Valve(2e4, 1e-9, 1), "critical_ratio"),
    ],
)
def test_a_bad_drive_or_chamber_is_refused_by_cause(finger, make, words):
    with pytest.raises(bl.InputError, match=words):
        make(finger)
