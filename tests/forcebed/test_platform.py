import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import bladderlib as bl
from bladderlib import forcebed as fb
from bladderlib._vectors import rotation
from bladderlib.forcebed.platform import SPOKES

PLATFORM = fb.Platform()
poses = st.tuples(st.floats(0.255, 0.295), st.floats(-0.3, 0.3), st.floats(-0.3, 0.3))


@given(poses)
def test_a_pose_comes_back_from_its_lengths(pose):
    np.testing.assert_allclose(PLATFORM.pose(PLATFORM.lengths(pose)), pose, rtol=0, atol=1e-9)


@given(poses)
def test_each_actuator_stays_in_the_plane_of_its_hinge(pose):
    joints = PLATFORM.ends(pose)[:, 1]
    np.testing.assert_allclose(np.cross(SPOKES, joints)[:, 2], 0, atol=1e-15)
    sides = np.linalg.norm(joints - np.roll(joints, 1, axis=0), axis=1)
    np.testing.assert_allclose(sides, 0.1 * np.sqrt(3))


@given(st.tuples(*[st.floats(-4, 4)] * 3))
def test_rotations_are_scipys(vector):
    np.testing.assert_allclose(
        rotation(*vector), Rotation.from_rotvec(vector).as_matrix(), atol=1e-14
    )


def test_pure_pitch_has_a_closed_form():
    c, s = np.cos(0.3), np.sin(0.3)
    expected = [np.hypot(0.27 - 0.1 * s, 0.15 * (1 - c)), 0.27 + 0.05 * s, 0.27 + 0.05 * s]
    np.testing.assert_allclose(PLATFORM.lengths(fb.Pose(0.27, pitch=0.3)), expected)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: PLATFORM.lengths((0.36, 0, 0)), "actuator 1 would be 360.0 mm.*200 to 350"),
        (lambda: PLATFORM.lengths((0.22, 0.3, 0)), "actuator 3 would be .* stroke"),
        (lambda: PLATFORM.lengths((0.275, 0, 0.6)), "rod end of actuator .* allows 32.5°"),
        (lambda: PLATFORM.lengths((0.275, 10, 0)), "radians"),
        (lambda: PLATFORM.lengths((-0.275, 0, 0)), "above the base"),
        (lambda: PLATFORM.lengths((np.nan, 0, 0)), "finite"),
        (lambda: PLATFORM.pose((0.1, 0.3, 0.3)), "actuator 1 would be 100.0 mm"),
        (lambda: PLATFORM.pose((0.2, 0.35, 0.35)), "rod end|span"),
        (lambda: fb.Platform(stroke=0), "stroke must be positive"),
        (lambda: fb.Platform(travel=65), "radians"),
        (lambda: fb.Move([0, 0], [PLATFORM.home] * 2), "must increase"),
        (lambda: fb.Move([0, 1], [(0.25, 0, 0), (0.3, 0, 0)])._check(PLATFORM), "at most 50 mm/s"),
        (lambda: fb.Move([0, 9], [(0.3, 0, 0), (0.4, 0, 0)])._check(PLATFORM), "t = .* stroke"),
    ],
)
def test_what_the_actuators_cannot_do_is_refused(attempt, cause):
    with pytest.raises(bl.InputError, match=cause):
        attempt()
