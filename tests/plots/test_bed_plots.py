"""The patient, the mattress, the maps and the turn, as they are drawn."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from bladderlib import forcebed as fb
from bladderlib import plots
from bladderlib.errors import InputError
from bladderlib.plots._person import person
from bladderlib.plots._turns import BANDS


def points(traces):
    return np.hstack([[trace[axis] for axis in "xyz"] for trace in traces]).T / 1e3


def darkest(frame):
    """The number of the last band of colour that has any squares."""
    bands = [trace for trace in frame.data if trace.type == "scatter"][1 : BANDS + 1]
    return max(i for i, band in enumerate(bands) if len(band.x))


def on_bed(foam, roll=0.0):
    """The foam's patient and map over two empty units, which takes no solving."""
    bed, lying = fb.Bed(fb.bed_unit(7, 4), 1, 2, offset=-0.18), foam.patient
    angles = lying._angles.copy()
    angles[0, 1] += np.radians(roll)
    rolled = type(lying)(lying._anatomy, lying._origin, angles, lying._laid)
    shapes, none = np.tile(bed.unit.model.mesh.points, (1, 2, 1, 1)), np.zeros((1, 2, 3))
    reading = replace(foam.mat, pressure=(1 + roll / 100) * foam.mat.pressure)
    return fb.Support(bed, bed.level(2000), rolled, shapes, none, none, reading, foam._sites)


@pytest.fixture(scope="module")
def foam():
    return fb.Mattress().solve(fb.patient(jointed=True))


@pytest.mark.parametrize("jointed", [True, False])
@pytest.mark.parametrize(("pose", "stature"), [("back", 1.55), ("side", 1.9)])
def test_the_figure_stays_on_its_spheres(pose, stature, jointed):
    lying = fb.patient(stature, 70, pose, jointed)
    drawn = points(person(lying))
    outside = (cdist(drawn, lying.centres) - lying.radii).min(axis=1)
    assert np.median(np.abs(outside)) < 0.01
    assert outside.max() < 0.03 * stature  # a thumb
    assert abs(drawn[:, 2].min() - (lying.centres[:, 2] - lying.radii).min()) < 0.012


def test_another_solid_is_not_a_person():
    assert person(fb.Solid.ball(0.1, 2)) == []


def test_foam_is_dented_about_as_far_as_the_patient_sinks(foam):
    sunk = (foam.patient.radii - foam.patient.centres[:, 2]).max()
    assert 0.7 * sunk < -plots.support(foam).data[1].z.min() / 1e3 <= sunk


def test_bed_foam_and_mat_share_a_window(foam):
    maps = plots.bed_map(foam), plots.bed_map(on_bed(foam, 10)), plots.mat(foam.mat)
    assert len({(m.layout.xaxis.range, m.layout.yaxis.range) for m in maps}) == 1


def test_only_the_sites_that_are_lain_on_are_named(foam):
    named = {note.text for note in plots.bed_map(foam).layout.annotations}
    assert named == {"occiput", "scapulae", "sacrum", "heels"}
    assert not plots.bed_map(foam, names=False).layout.annotations


def test_a_mat_says_where_its_readings_come_from(foam):
    assert "measured" in plots.mat(foam.mat, label="measured").layout.title.text
    with pytest.raises(InputError, match="label"):
        plots.mat(foam.mat, label="guessed")
    with pytest.raises(InputError, match="within"):
        plots.mat(foam.mat, within=[[0, 0], [0, 1]])


def test_a_turn_opens_at_its_farthest_step_even_with_few_frames(foam):
    turn = fb.Turn([on_bed(foam, roll) for roll in (0, 20, 10, 5, 1)])
    plot = plots.play(turn, frames=3)
    opening = plot.frames[plot.layout.sliders[0].active]
    assert opening.name == "step 1: the pelvis has rolled 20°"
    assert plot.layout.coloraxis.cmax == pytest.approx(turn.farthest.mat.peak / 1e3)
    assert darkest(opening) == BANDS - 1
    assert darkest(plot.frames[0]) == round((BANDS - 1) / 1.2)
    for frame in plot.frames:
        assert [trace.type for trace in frame.data] == [trace.type for trace in plot.data]


def test_a_solid_that_is_not_the_default_body_gets_a_skin_on_its_spheres():
    ball = fb.Mattress().solve(fb.Solid.ball(radius=0.1, mass=2))
    assert np.ptp(plots.support(ball).data[-1].x) == pytest.approx(200, abs=4)


def test_the_level_beds_explorer_follows_its_controls():
    explorer = plots.explore_bed(fb.Bed(fb.bed_unit(7, 4)), 3600)
    before = explorer.status.value
    explorer.controls["mass"].value = 50
    assert explorer.error is None
    assert explorer.status.value.startswith("Peak")
    assert explorer.status.value != before
