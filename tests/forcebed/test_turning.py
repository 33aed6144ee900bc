"""Turning the patient, judged from the spheres and the settings rather than from the table."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import bladderlib as bl
from bladderlib import forcebed as fb

PERSON, BED = fb.patient(1.65, 60, jointed=True), fb.Bed(fb.bed_unit(7, 4))
SEGMENTS = fb.body.default().pose({}).segments


@pytest.fixture(scope="module")
def level():
    return BED.solve(PERSON, 2600)


@pytest.fixture(scope="module")
def turned(level):
    return fb.turn(level, -20)


def roll(step, first, segment):
    now, then = (s.patient.centres[segment == SEGMENTS] for s in (step, first))
    rotation = Rotation.align_vectors(now - now.mean(0), then - then.mean(0))[0]
    return rotation.as_rotvec(degrees=True)[0]


@pytest.mark.parametrize(("column", "segment"), [("pelvis", "LT"), ("chest", "UT")])
def test_the_trunk_rolls_to_the_side_asked_for_and_comes_back(level, turned, column, segment):
    rolls = [roll(step, level, segment) for step in turned.steps]
    assert -27 < min(rolls) <= -20
    assert abs(rolls[-1]) < 3
    np.testing.assert_allclose(turned.table[column], rolls, atol=0.5)


def test_the_patient_ends_where_they_began(level, turned):
    last, trunk = turned.steps[-1], np.isin(SEGMENTS, ["LT", "CT", "UT"])
    np.testing.assert_array_equal(last.setting.poses, level.setting.poses)
    assert np.abs(last.patient.centres - level.patient.centres)[trunk].max() < 0.02
    assert 0 < turned.table.slide.iloc[-1] < 0.05


def test_every_step_is_at_rest_and_within_the_actuators(turned):
    platform = BED.unit.platform
    for step, peak in zip(turned.steps, turned.table.peak, strict=True):
        lengths = np.array([platform.lengths(pose) for pose in step.setting.poses.reshape(-1, 3)])
        assert (
            platform.shortest
            <= lengths.min()
            <= lengths.max()
            <= platform.shortest + platform.stroke
        )
        assert max(step.imbalance) < 0.005
        assert step.mat.force == pytest.approx(60 * 9.80665, rel=0.005)
        assert peak == step.mat.pressure.max()
    assert (np.diff(turned.table.time) > 0).all()


def test_no_turn_is_one_step(level):
    assert len(fb.turn(level, 0).table) == 1


def on(**changes):
    return replace(BED, unit=replace(BED.unit, **changes)).solve(PERSON, 2600)


def test_a_turn_that_runs_out_of_travel_says_how_far_it_got():
    stiff = on(platform=replace(BED.unit.platform, stroke=0.02))
    with pytest.raises(bl.SolverError, match=r"stops at a roll of \d+°: .*beyond the act") as stop:
        fb.turn(stiff, 20)
    assert 0 < stop.value.run.table.pelvis.max() < 20


def test_on_a_slippery_bed_the_patient_slides():
    with pytest.raises(bl.SolverError, match="slid"):
        fb.turn(on(contact=replace(BED.unit.contact, friction=0.05)), 30)


def test_what_cannot_be_turned_is_refused(level):
    with pytest.raises(bl.InputError, match="beyond the actuators"):
        fb.turn(level, 60)
    with pytest.raises(bl.InputError, match="jointed=True"):
        fb.turn(replace(level, patient=fb.patient()))
    with pytest.raises(bl.InputError, match="support"):
        fb.turn(PERSON)
