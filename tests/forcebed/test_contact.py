from dataclasses import replace

import numpy as np
import pytest

import bladderlib as bl
from bladderlib import forcebed as fb

G = 9.80665
RUBBER = fb.Unit(bl.Bladder(bl.box_mesh(7, 4), bl.Shell(2.9e5, 4.3e-3)))
CLOTH = fb.Unit(bl.Bladder(bl.box_mesh(6, 4), bl.Springs(1000, 800), mass=0.1785))
BOARD = bl.Bladder(bl.box_mesh(4, 3), bl.Shell(1e10, 0.02, damping_time=1e-3))
BLOCK = fb.Solid([(x, y, 0) for x in (-0.04, 0.04) for y in (-0.04, 0.04)], 0.02, 0.2)
TOP = 0.275 + 0.127


def tilted(angle):
    return fb.Pose(0.275, pitch=angle)


@pytest.mark.parametrize("air", [bl.Air(), bl.Air("sealed"), bl.Air("thesis", "equal")], ids=repr)
@pytest.mark.parametrize("unit", [RUBBER, CLOTH], ids=["rubber", "cloth"])
def test_a_weight_at_rest_is_carried_and_the_mat_reads_it(unit, air):
    state = fb.Unit(unit.model.replace({"air": air})).rest(
        400, BLOCK.moved([0.01, 0, 5]), tilted(0.05)
    )
    np.testing.assert_allclose(state.force, [0, 0, 0.2 * G], atol=1e-5)
    assert state.mat.force == pytest.approx(0.2 * G, rel=1e-3)


def test_a_ball_on_a_plane_sinks_as_the_law_says():
    state = fb.Unit(BOARD).rest(0, fb.Solid.ball(0.03, 2.0, (0.05, 0, 0)))
    share = 0.03 / (0.03 + 2e-3)  # of a sinking that the smooth maximum counts, to first order
    depth = (2 * G / share / 1e6) ** (2 / 3) / share
    assert TOP + 0.03 - state.solid.centre[2] == pytest.approx(depth, rel=0.01)
    assert state.mat.pressure[state.mat.x.round(3) == 0.05].max() == state.mat.peak
    assert state.mat.area_above(5000) == pytest.approx(0.0025)


def test_the_ring_follows_the_plate_and_alone_the_bladder_rests_as_ever():
    mesh, pose = RUBBER.model.mesh, (0.3, 0.2, -0.1)
    np.testing.assert_allclose(
        RUBBER.rest(300).shape.x, bl.equilibrium(RUBBER.model, 300).x, atol=1e-8
    )
    state, (centre, turn) = RUBBER.rest(300, pose=pose), RUBBER.platform.frame(pose)
    np.testing.assert_allclose(state.x[mesh.fixed], centre + mesh.points[mesh.fixed] @ turn.T)
    downhill = np.array([0, 0, -1]) @ turn
    assert state.shape.top.mean(axis=(0, 1))[:2] @ downhill[:2] > 1e-6


@pytest.mark.parametrize("friction", [0.2, 0.5])
def test_a_block_slips_at_the_angle_of_friction(friction):
    unit, angle = fb.Unit(BOARD, contact=fb.Contact(friction)), np.arctan(friction)
    held = unit.rest(0, BLOCK, tilted(angle - np.radians(0.25)))
    with pytest.raises(bl.SolverError, match="slides"):
        unit.rest(0, BLOCK, tilted(angle + np.radians(0.25)))
    assert np.abs(unit.simulate(held, 0.3).table.vx).max() < 1e-3
    steeper = angle + np.radians(1)
    run = unit.simulate(held, 0.9, move=fb.Move([0, 0.4], [held.pose, tilted(steeper)]))
    gained = np.diff(np.hypot(run.table.vx, run.table.vz)[[0.6, 0.9]])[0] / 0.3
    assert gained == pytest.approx(G * (np.sin(steeper) - friction * np.cos(steeper)), rel=0.02)


def test_a_ball_slides_and_then_rolls_at_five_sevenths_of_its_speed():
    unit = fb.Unit(BOARD)
    start = unit.rest(0, fb.Solid.ball(0.03, 0.1))
    thrown = fb.Solid.ball(0.03, 0.1, start.solid.centre, velocity=(0.35, 0, 0))
    end = unit.simulate(start, 0.1, solid=thrown).at(0.1).solid
    assert end.velocity[0] == pytest.approx(0.25, rel=5e-3)
    assert 0.03 * end.spin[1] == pytest.approx(0.25, rel=5e-3)


@pytest.mark.parametrize("restitution", [0.4, 0.9])
def test_a_ball_rebounds_and_lifts_off(restitution):
    unit = fb.Unit(BOARD.replace({"gravity": 0}), contact=fb.Contact(restitution=restitution))
    ball = fb.Solid.ball(0.03, 0.05, (0, 0, TOP + 0.3), velocity=(0, 0, -2))
    end = unit.simulate(unit.rest(0), 0.2, solid=ball, output_step=0.2).at(0.2)
    assert end.solid.velocity[2] == pytest.approx(2 * restitution, rel=0.01)
    assert not end.force.any()


def test_a_tumbling_body_keeps_its_angular_momentum():
    unit = fb.Unit(BOARD.replace({"gravity": 0}))
    body = fb.Solid([(0, 0, 1), (0.1, 0, 1), (0, 0.2, 1)], 0.03, 1, spin=(9, 2, 5))
    end = unit.simulate(unit.rest(0), 1, solid=body, rtol=1e-7, atol=1e-7).at(1).solid
    np.testing.assert_allclose(end.inertia @ end.spin, body.inertia @ body.spin, rtol=1e-4)
    assert np.abs(end.centres - body.centres).max() > 0.05


def test_the_ledger_closes_for_a_dropped_ball():
    ball = fb.Solid.ball(0.03, 0.1, (0.02, 0.01, 0.5), spin=(0, 20, 0))
    table = bl.energy.audit(RUBBER.simulate(RUBBER.rest(100), 0.3, solid=ball))
    put_in = 0.1 * G * (0.5 - 0.03 - RUBBER.rest(100).x[:, 2].max())
    assert table.dissipated.iloc[-1] > 0.3 * put_in
    assert table.ledger.abs().max() < 1e-3 * put_in


def test_the_ledger_closes_for_a_moving_plate():
    start = CLOTH.rest(200, BLOCK)
    run = CLOTH.simulate(start, 1.1, move=fb.Move([0, 1], [start.pose, (0.285, 0.1, -0.05)]))
    table, lifted = (
        bl.energy.audit(run),
        0.2 + CLOTH.model.node_masses[~CLOTH.model.mesh.fixed].sum(),
    )
    assert table.plate_work.iloc[-1] == pytest.approx(lifted * G * 0.01, rel=0.1)
    assert table.ledger.abs().max() < 1e-3 * table.plate_work.iloc[-1]


def test_the_plate_stops_the_bladder_at_rest_and_in_motion():
    limp = fb.Unit(bl.Bladder(bl.box_mesh(5, 3), bl.Springs(30, 3), mass=0.5))
    state = limp.rest(0, fb.Solid.ball(0.08, 2.0))
    assert -1e-3 < state.shape.x[:, 2].min() < 0
    run = limp.simulate(
        limp.rest(100), 0.5, pressure=-30, solid=fb.Solid.ball(0.08, 2.0, (0, 0, 0.56))
    )
    table = bl.energy.audit(run)
    deepest = (-table.gravitational.min() / 0.4e6) ** 0.4  # if one node took the whole fall
    assert -deepest < min(s.shape.x[:, 2].min() for s in run.states) < 0
    assert table.ledger.abs().max() < 1e-3 * -table.gravitational.min()


def test_a_ball_cannot_push_the_top_through_the_plate_between_nodes():
    unit = fb.Unit(bl.Bladder(bl.box_mesh(4, 3), RUBBER.model.material))
    start = unit.rest(0, fb.Solid.ball(0.03, 5))
    assert start.solid.centre[2] - 0.03 == pytest.approx(0.275, abs=3e-3)
    run = unit.simulate(start, 0.5, move=fb.Move([0, 0.5], [start.pose, (0.285, 0, 0)]))
    table = bl.energy.audit(run)
    assert table.ledger.abs().max() < 1e-3 * table.plate_work.iloc[-1]


def test_the_mat_reads_the_whole_weight_of_a_large_soft_ball():
    unit = fb.Unit(BOARD, contact=fb.Contact(softness=0.02))
    mat = unit.rest(0, fb.Solid.ball(0.5, 2)).mat
    assert mat.force == pytest.approx(2 * G, rel=1e-4)


def test_a_ball_may_start_beside_a_wall_and_bounce_off_it():
    unit = fb.Unit(BOARD.replace({"gravity": 0}))
    ball = fb.Solid.ball(0.03, 0.1, (0.19, 0, 0.34), velocity=(-0.2, 0, 0))
    assert unit.simulate(unit.rest(0), 0.1, solid=ball).table.vx.iloc[-1] == pytest.approx(0.1, 0.1)


def test_a_wall_that_passes_through_itself_is_warned_of():
    with pytest.warns(bl.ModelWarning, match="through itself") as caught:
        state = CLOTH.rest(-600)
        CLOTH.simulate(state, 0.01)
    assert [warning.filename for warning in caught] == [__file__] * 2
    assert "in 2 of 2 frames, from t = 0 to 0.01 s" in str(caught[1].message)


def test_a_ball_may_not_start_inside_a_bladder_that_stands_off_centre():
    mesh = RUBBER.model.mesh
    aside = fb.Unit(
        bl.Bladder(replace(mesh, points=mesh.points - [0, 0.3, 0]), bl.Shell(3e5, 4e-3))
    )
    with pytest.raises(bl.InputError, match="too low"):
        aside.simulate(aside.rest(100), 0.1, solid=fb.Solid.ball(0.03, 0.1, (0, -0.3, 0.35)))


def test_a_ball_too_heavy_for_the_penalty_is_reported():
    unit = fb.Unit(BOARD, contact=fb.Contact(penalty=1e3))
    with pytest.raises(bl.SolverError, match="sinking through the wall"):
        unit.rest(0, fb.Solid.ball(0.03, 1))


def test_a_ball_that_rolls_off_keeps_its_run():
    unit = fb.Unit(BOARD)
    ball = fb.Solid.ball(0.03, 0.1, (0.13, 0, TOP + 0.03), velocity=(0.3, 0, 0), spin=(0, 10, 0))
    with pytest.raises(bl.SolverError, match="fallen off") as stop:
        unit.simulate(unit.rest(0), 2, solid=ball)
    assert stop.value.run.table.x.iloc[-1] > 0.18


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda _: fb.Contact(friction=-1), "friction must not be negative"),
        (lambda _: fb.Contact(restitution=2), "between 0 and 1"),
        (lambda _: fb.Solid.ball(0, 1), "radius must be positive"),
        (lambda _: fb.Solid(np.zeros((2, 3)), [1, 1, 1], 1), "each of 2 spheres"),
        (lambda _: fb.Solid(np.zeros((2001, 3)), 1, 1), "1 to 2000"),
        (lambda _: fb.Unit(bl.Bladder(bl.sheet_mesh(), bl.Springs(1), mass=1)), "on its plate"),
        (lambda _: fb.Unit(bl.Bladder(bl.box_mesh(32), bl.Springs(1), mass=1)), "1,700 nodes"),
        (lambda _: RUBBER.rest(100, fb.Solid.ball(1e-3, 1e-3)), "too small"),
        (lambda _: RUBBER.rest(100, fb.Solid.ball(0.03, 1, (1, 0, 0))), "not over"),
        (lambda _: RUBBER.rest(100, pose=(0.5, 0, 0)), "stroke"),
        (lambda s: RUBBER.simulate(s, 1, solid=fb.Solid.ball(0.03, 1, (0, 0, 0.2))), "too low"),
        (lambda s: RUBBER.simulate(s, 1, move=fb.Move([0], [(0.3, 0, 0)])), "must begin"),
        (lambda s: RUBBER.simulate(s, 1e9), "too large"),
        (lambda s: CLOTH.simulate(s, 1), "another mesh"),
    ],
)
def test_bad_input_is_refused_by_cause(attempt, cause):
    with pytest.raises(bl.InputError, match=cause):
        attempt(RUBBER.rest(100))
