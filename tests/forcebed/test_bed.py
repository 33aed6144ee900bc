"""Notebook 15 holds the whole bed to its targets. These use a strip of it, and a coarser mesh."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import bladderlib as bl
from bladderlib import forcebed as fb
from bladderlib.dynamics.contact._body import RigidBody
from bladderlib.forcebed import body
from bladderlib.forcebed._response import UNITS, Readings, Response, readings

UNIT = fb.bed_unit(7, 4)
STRIP, BED = fb.Bed(UNIT, rows=3, columns=1), fb.Bed(UNIT)
THIN = fb.Bed(replace(UNIT, model=UNIT.model.replace({"thickness": 0.001})), 3, 1)
ALONG = np.linspace(-0.42, 0.42, 13)
LOG = fb.Solid([(x, y, 0.1 * x * x) for x in ALONG for y in (-0.05, 0.05)], 0.06, 16)


@pytest.fixture(scope="module")
def level():
    return STRIP.solve(LOG, 1800)


def test_a_bed_of_one_unit_is_that_unit():
    block = fb.Solid([(x, y, 0) for x in (-0.04, 0.05) for y in (-0.04, 0.04)], 0.05, 4)
    alone, bed = UNIT.rest(1500, block), fb.Bed(UNIT, 1, 1).solve(block, 1500)
    np.testing.assert_allclose(bed.shapes[0, 0], alone.shape.x, atol=1e-6)
    assert bed.mat.peak == pytest.approx(alone.mat.peak, rel=1e-3)


def test_the_air_carries_what_the_mat_reads(level):
    weight = 16 * 9.80665
    assert level.forces[..., 2].sum() == pytest.approx(weight, rel=1e-4)
    assert level.mat.pressure.sum() * 0.05**2 == pytest.approx(weight, rel=1e-4)
    np.testing.assert_allclose(level.forces[0, 0], level.forces[2, 0] * [-1, -1, 1], atol=0.05)


def test_a_pose_from_a_file_is_balanced(tmp_path):
    angles = {"ROOT": (8, -90, 0), "LH": (0, -20, 10), "LK": (0, 40, 0), "RS": (0, 0, -25)}
    body.write_angles([body.Frame("askew", angles, (0.05, 0, 0))], tmp_path / "pose.txt")
    patient = fb.patient(1.6, 55, tmp_path / "pose.txt")
    np.testing.assert_allclose(
        patient.centre - fb.patient(1.6, 55, angles).centre, [0.05, 0, 0], atol=1e-7
    )
    assert max(BED.solve(patient, 3000).imbalance) < 0.005


def test_a_patient_on_the_side_stays_on_it():
    laid = fb.patient(pose="side")
    lying = BED.solve(laid, 2800).patient
    turn, _ = Rotation.align_vectors(lying.centres - lying.centre, laid.centres - laid.centre)
    assert np.degrees(turn.magnitude()) < 5


def test_a_body_that_tips_cannot_swing_a_small_part_through_a_wall(monkeypatch):
    trunk = [(x, y, 0) for x in (-0.36, -0.3) for y in (-0.05, 0.05)]
    tipping = fb.Solid([*trunk, (0.4, 0, 0.1)], [0.1] * 4 + [0.02], [2] * 4 + [1])
    toes, accept = [], RigidBody.accept
    monkeypatch.setattr(
        RigidBody,
        "accept",
        lambda b: toes.append(b.q[:3] + b.orientation @ b.arms[-1]) or accept(b),
    )
    STRIP.solve(tipping, 3000)
    assert np.ptp(toes, axis=0)[2] > 0.1 and np.abs(np.diff(toes, axis=0)).max() < 0.015


def test_a_box_with_more_nodes_fixed_does_not_seem_to_bottom_out():
    model = fb.bed_unit(5, 4).model
    held = bl.Bladder(model.mesh.fix(lambda p: p[:, 2] < 0.05), model.material)
    assert fb.Bed(fb.Unit(held), 1, 1).solve(fb.Solid.ball(0.08, 2.0), 1000).clearance > 0.05


def test_the_linear_response_predicts_a_small_change(level, quiet, monkeypatch):
    def settled(setting):
        return STRIP._settle(level.patient, setting, list(level.shapes[:, 0]), quiet, np.inf)

    monkeypatch.setattr("bladderlib.forcebed.bed.ROUGH", 1e-8)
    controls = level.setting._controls
    response = Response(STRIP, settled(level.setting), controls)
    change = 0.001 * np.random.default_rng(0).normal(size=(3, 4))
    system = settled(level.setting._with(controls + change * UNITS))
    true = Readings.of(readings(STRIP, system) - response.values)
    predicted = Readings.of(response.slopes @ change.ravel())
    moved = np.array([wall.x for wall in system.walls]) - response.shapes
    for a, b in ((predicted.cells, true.cells), (response.moves @ change.ravel(), moved)):
        assert np.linalg.norm(a - b) < 0.02 * np.linalg.norm(b)


@pytest.fixture
def quiet():
    with STRIP._working() as bar:
        yield bar


def test_the_best_level_beats_its_neighbours():
    best = STRIP.best_level(LOG)
    pressure = best.setting.pressures[0, 0]
    assert best.mat.peak < STRIP.solve(LOG, 1.15 * pressure).mat.peak
    assert best.mat.peak == pytest.approx(STRIP.solve(LOG, pressure).mat.peak, rel=0.05)


def test_relief_lowers_the_peak_within_the_limits_and_can_be_set_again(level):
    relieved = fb.relieve(level, steps=5)
    assert relieved.mat.peak < 0.8 * level.mat.peak and relieved.clearance > 0.005
    assert relieved.table.load.sum() == pytest.approx(16 * 9.80665, rel=1e-4)
    assert tuple(relieved.table.loc[2, 0][:3]) == tuple(relieved.setting.poses[2, 0])
    again = STRIP.solve(relieved.patient, relieved.setting)  # which checks each limit
    assert again.mat.peak == pytest.approx(relieved.mat.peak, rel=0.1)


def test_a_cycle_unloads_each_row_in_turn():
    long = fb.Solid(
        [(x, y, 0) for x in np.linspace(-0.85, 0.85, 21) for y in (-0.05, 0.05)], 0.06, 15
    )
    table = fb.cycle(fb.Bed(UNIT, 5, 1).solve(long, 1500), steps=0, dwell=300).table
    assert list(table.index) == [0, 1, 2, 3, 4] and table.share_before.sum() == pytest.approx(1)
    assert (table.share_before > 0.1).all() and (table.share_during == 0).all()
    np.testing.assert_allclose(np.diff(table.start), 300 + table.travel[:-1])


@pytest.mark.parametrize(
    ("attempt", "kind", "cause"),
    [
        (lambda: THIN.best_level(LOG), bl.SolverError, "too heavy for this wall"),
        (lambda: STRIP.solve(LOG, 200), bl.SolverError, r"bottoms out .* unit \(\d, 0\)"),
        (lambda: BED.solve(fb.patient().moved([0, 0.6, 0]), 2000), bl.InputError, "off the bed"),
        (lambda: BED.best_level(fb.patient(stature=2.9)), bl.InputError, "off the bed"),
        (lambda: STRIP.solve(LOG, 31e3), bl.InputError, "swell into its neighbour"),
        (lambda: STRIP.solve(LOG, BED.level(900)), bl.InputError, "not this bed's"),
        (
            lambda: STRIP.solve(LOG, fb.Setting(np.full((3, 1, 3), 0.4), np.ones((3, 1)))),
            bl.InputError,
            r"unit \(0, 0\).*out of reach",
        ),
        (lambda: fb.patient(pose="front"), bl.InputError, "'back', 'side'"),
        (lambda: fb.patient(pose={"ROOT": (0, 0, 0)}), bl.InputError, "upright"),
        (lambda: fb.Bed(gap=80), bl.InputError, "in metres"),
        (lambda: fb.Bed(rows=70), bl.InputError, "100 units"),
    ],
)
def test_what_the_bed_cannot_do_is_reported(attempt, kind, cause):
    with pytest.raises(kind, match=cause):
        attempt()


def test_ctrl_c_keeps_what_a_search_has_found(level, monkeypatch):
    def interrupted(solves, search, *arguments):
        counter = itertools.count()

        def settle(*given, **named):
            if next(counter) == solves:
                raise KeyboardInterrupt
            return usual(*given, **named)

        monkeypatch.setattr(fb.Bed, "_settle", settle)
        with pytest.raises(KeyboardInterrupt) as stopped:
            search(*arguments)
        monkeypatch.undo()
        return stopped.value.run

    usual = fb.Bed._settle
    assert STRIP.solve(LOG, interrupted(3, fb.relieve, level)).mat.peak < level.mat.peak
    assert np.ptp(interrupted(1, STRIP.best_level, LOG).pressures) == 0
    assert interrupted(0, fb.cycle, level) == []
