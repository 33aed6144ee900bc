"""Plates, balls and grips."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from surfaces import ball, disc, dome, globe, membrane

import bladderlib as bl

DOWN = (0, 0, -1)


def capped(edge=0.005):
    mesh = bl.revolved_mesh([(0, 0), (0.02, 0), (0.05, 0)], edge)
    return mesh.mark("cap", lambda c: np.hypot(c[:, 0], c[:, 1]) < 0.02)


def test_a_blocked_cap_takes_its_share_of_the_air():
    """At small slopes the sheet between cap and rim sags alike towards both."""
    mesh = bl.revolved_mesh([(0, 0), (0.046, 0), (0.05, 0)], 0.001 * np.pi / 2)
    mesh = mesh.mark("cap", lambda c: np.hypot(c[:, 0], c[:, 1]) < 0.0459)
    shape = bl.equilibrium(membrane(mesh, fixtures={"cap": bl.Grip("cap")}), 100)
    np.testing.assert_allclose(shape.forces["cap"], [0, 0, 100 * np.pi * 0.048**2], 5e-3, 1e-6)


@pytest.mark.parametrize(
    "fixture",
    [bl.Grip("cap", (0, 0, 0.01)), bl.Plate((0, 0, 0.015), DOWN), bl.Ball((0, 0, 0.03), 0.02)],
)
def test_the_force_is_the_slope_of_the_energy(fixture):
    def pressed(move):
        model = membrane(capped(0.008), fixtures={"it": fixture})
        model = model.replace({"it.z": fixture._place[2] + move})
        shape = bl.equilibrium(model, bl.Volume(8e-5))
        terms = model._terms[0], *model._contacts().values()
        return shape.forces["it"][2], sum(term.energy(shape.x) for term in terms)

    slope = (pressed(1e-5)[1] - pressed(-1e-5)[1]) / 2e-5
    assert pressed(0)[0] == pytest.approx(-slope, rel=1e-3) and slope < -0.1


@pytest.mark.parametrize("radius", [0.01, 0.03, 0.3])
@pytest.mark.parametrize("mesh", [dome(10), bl.box_mesh(13, 7, (0.1, 0.1, 0.05))])
def test_a_ball_of_any_size_sinks_less_than_a_tenth_of_a_millimetre(mesh, radius):
    centre = np.array([*mesh.points[:, :2].mean(axis=0), 0.042 + radius])
    shape = bl.equilibrium(membrane(mesh, fixtures={"probe": bl.Ball(centre, radius)}), 600)
    u, v = np.random.default_rng(0).random((2, 200))
    weights = np.c_[(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v]
    skin = weights @ shape.x[mesh.faces[:, [0, 1, 2, -1]]]
    assert 0 < radius - np.linalg.norm(skin - centre, axis=2).min() < 1e-4
    assert shape.forces["probe"][2] > 0


def test_a_free_balloon_rests_its_weight_on_a_plate():
    floor = {"floor": bl.Plate((0, 0, -0.05), (0, 0, 1))}
    model = bl.Bladder(globe(0.015), bl.Shell(1e5, 5e-4), fixtures=floor)
    weight = 9.80665 * model.node_masses.sum()
    np.testing.assert_allclose(bl.equilibrium(model, 600).forces["floor"], [0, 0, -weight], 0, 1e-6)


def test_a_turned_press_gives_the_turned_force():
    turn, mesh = Rotation.from_rotvec([0.3, -0.9, 0.5]).as_matrix(), dome()
    one, other = (
        bl.equilibrium(
            membrane(
                bl.surface_mesh(mesh.points @ by.T, mesh.faces),
                fixtures={"platen": bl.Plate(by @ (0, 0, 0.04), by @ DOWN, friction=0.4)},
            ),
            600,
        ).forces["platen"]
        for by in (np.eye(3), turn)
    )
    np.testing.assert_allclose(turn @ one, other, atol=0.005 * one[2])


@pytest.mark.parametrize("friction", [0, 0.1, 0.3])
def test_a_sliding_plate_feels_coulomb_s_friction(friction):
    plate = bl.Plate((0, 0, 0.045), DOWN, friction, velocity=(0.02, 0, 0))
    run = bl.simulate(membrane(dome(4), fixtures={"plate": plate}), 700, 1)
    drag, _, normal = run.forces["plate"][-1]
    assert -drag / normal == pytest.approx(friction, rel=0.02, abs=1e-9)


def test_friction_holds_the_wall_that_a_plate_presses():
    def spread(friction):
        model = membrane(dome(6), fixtures={"platen": bl.Plate((0, 0, 0.035), DOWN, friction)})
        first = bl.equilibrium(model, 200)
        return bl.equilibrium(model, 1500, first).x[1, 0] / first.x[1, 0] - 1

    assert abs(spread(1)) < 0.005 and 0.02 < spread(0.2) < 0.7 * spread(0)


@pytest.mark.parametrize(
    "fixture",
    [
        bl.Plate((0, 0, 0.025), DOWN, velocity=(0, 0, -0.002), until=5),
        bl.Ball((0, 0, 0.045), 0.02, velocity=(0, 0, -0.002), until=5),
        bl.Grip("cap", (0, 0, 0.02), velocity=(0, 0, -0.002), until=5),
    ],
)
def test_a_slow_press_ends_at_rest_and_the_ledger_closes(fixture):
    model, held = membrane(capped(0.012), fixtures={"it": fixture}), bl.Volume(8e-5)
    run = bl.simulate(model, held, 6, 0.25, start=bl.equilibrium(model, held))
    table = bl.sweep(model, {"it.z": [fixture._place[2] - 0.01]}, held)
    assert run.forces["it"][-1, 2] == pytest.approx(table["it.force"][0], rel=2e-3)
    audit = bl.energy.audit(run)
    pushing = 0.002 * np.trapezoid(run.forces["it"][:21, 2], run.t[:21])
    assert audit.fixture_work.iloc[-1] == pytest.approx(pushing, rel=0.05)
    assert audit.ledger.abs().max() < 1e-3 * audit.elastic.max()


def jaws(friction, gap):
    return {
        n: bl.Plate((s * gap / 2, 0, 0), (-s, 0, 0), friction) for n, s in [("a", 1), ("b", -1)]
    }


def test_friction_alone_holds_a_balloon_up_if_there_is_enough():
    def held(friction):
        model = bl.Bladder(globe(0.018), bl.Shell(1e5, 5e-4), fixtures=jaws(friction, 0.08))
        return bl.equilibrium(model, 500)

    shape = held(0.5)
    assert np.abs(shape.x.mean(axis=0)).max() < 1e-3
    assert shape.forces["a"][2] == pytest.approx(-shape.model.mass * 9.80665 / 2, rel=0.01)
    with pytest.raises(bl.SolverError, match="slides away"):
        held(0.02)


def test_a_loose_pouch_stays_under_the_probe_that_it_rises_to_meet():
    mesh = bl.pouch_mesh([(-0.04, -0.04), (0.04, -0.04), (0.04, 0.04), (-0.04, 0.04)], 0.01)
    press = {
        "table": bl.Plate((0, 0, -0.01), (0, 0, 1), 0.5),
        "probe": bl.Ball((0, 0, 0.03), 0.02, 0.5),
    }
    shape = bl.equilibrium(bl.Bladder(mesh, bl.Shell(1e5, 5e-4), gravity=0, fixtures=press), 1000)
    assert np.abs(shape.x[:, :2].mean(axis=0)).max() < 2e-3 and shape.forces["probe"][2] > 1


def test_static_friction_depends_on_neither_the_steps_nor_the_scale():
    def drag(steps, scale):
        plate = {"plate": bl.Plate((0, 0, 0.02 * scale), DOWN, 0.5)}
        model = membrane(disc(0.012 * scale, 0.05 * scale), thickness=5e-4 * scale, fixtures=plate)
        shape = bl.equilibrium(model, 1200)
        for x in np.linspace(0, 1e-3 * scale, steps + 1)[1:]:
            shape = bl.equilibrium(model.replace({"plate.x": x}), 1200, shape)
        return -shape.forces["plate"][0] / scale**2

    assert [drag(8, 1), drag(1, 0.1)] == pytest.approx([drag(1, 1)] * 2, rel=0.03)


def test_plates_hold_a_balloon_at_more_than_its_free_peak():
    model = membrane(globe(0.018), fixtures=jaws(0, 0.03))
    cold, warm = (
        bl.equilibrium(model, 1800),
        bl.equilibrium(model, 1800, bl.equilibrium(model, 800)),
    )
    assert cold.volume == pytest.approx(warm.volume, rel=0.01)


def test_a_grip_pulls_a_stiffening_wall_far_from_cold():
    model = membrane(
        capped(0.01), bl.laws.Gent(6e4, 30), fixtures={"cap": bl.Grip("cap", (0, 0, 0.13))}
    )
    assert bl.equilibrium(model, 100).stretches.max() > 4


def test_a_plate_may_not_run_into_the_fixed_nodes():
    model = membrane(dome(), fixtures={"platen": bl.Plate((0, 0, 0.06), DOWN, velocity=DOWN)})
    with pytest.raises(bl.InputError, match=r"platen.*t = 0.06.*until="):
        bl.simulate(model, 300, 0.1)


def test_an_open_body_that_nothing_holds_has_no_rest_shape():
    mesh = dome(3).fix(lambda p: p[:, 2] > 1)
    with pytest.raises(bl.SolverError, match="pushes it along"):
        bl.equilibrium(bl.Bladder(mesh, bl.Shell(1e5, 2e-3), gravity=0), 20)


def test_a_box_of_springs_can_be_pressed():
    model = bl.thesis.case("A.2").model
    press = {"platen": bl.Plate((0, 0, 0.135), DOWN)}
    shape = bl.equilibrium(bl.Bladder(model.mesh, model.material, mass=0.2, fixtures=press), 200)
    assert 0 < shape.x[:, 2].max() - 0.135 < 1e-4
    assert 0 < shape.forces["platen"][2] < 200 * 0.3**2


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: bl.Plate((0, 0, 0.1), (0, 0, 0)), "normal"),
        (lambda: bl.Plate((0, 0), DOWN), "point"),
        (lambda: bl.Plate((0, 0, 0.1), DOWN, friction=-1), "friction"),
        (lambda: bl.Plate((0, 0, 0.1), (0, 0, 1)), "normal must face the bladder"),
        (lambda: bl.Ball((0, 0, 60), 100), "in m"),
        (lambda: bl.Ball((0, 0, 0.06), 1e-4), "refine"),
        (lambda: bl.Grip("tip"), "mesh.mark"),
        (lambda: "plate", "must be a Plate"),
    ],
)
def test_a_bad_fixture_is_refused_by_cause(make, words):
    with pytest.raises(bl.InputError, match=words):
        membrane(dome(), fixtures={"it": make()})


def test_what_would_overlook_a_fixture_refuses_it(small, tmp_path):
    press = {"platen": bl.Plate((0, 0, 0.2), DOWN)}
    model = bl.Bladder(bl.box_mesh(4, 3), small.material, mass=0.2, fixtures=press)
    run = bl.simulate(model, 100, 0.1)
    for use in (
        lambda: bl.forcebed.Unit(model),
        lambda: bl.sysid.force_balance(run.at(0.1)),
        lambda: bl.io.write_thesis_run(run, tmp_path),
    ):
        with pytest.raises(bl.InputError, match="no fixtures"):
            use()


def test_a_free_body_with_weight_is_refused():
    with pytest.raises(bl.InputError, match="would fall"):
        bl.equilibrium(bl.Bladder(ball(), bl.Shell(1e5, 1e-3)), 100)
