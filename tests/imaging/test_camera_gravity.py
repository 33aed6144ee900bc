"""A camera's accelerometer, on the SDK's software device."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from made_up_cameras import attach

from bladderlib.imaging import Scene, capture, level, measure, read_frame
from bladderlib.imaging.camera import stream
from bladderlib.imaging.camera._software import SoftwareCamera

pytestmark = pytest.mark.usefixtures("rs")
TILT = np.radians(10)
DOWN = np.array([0, -np.sin(TILT), np.cos(TILT)])
QUICK = {"warmup": 1, "frames": 1}
CLOSE = 0.1  # degrees; the depth camera's axes are 0.74° from the colour camera's
context = pytest.fixture(attach)


@pytest.fixture(scope="module")
def tilted(scans):
    return Scene(scans[132], tilt=TILT, gravity=DOWN)


@pytest.fixture
def plug(context, tilted):
    """A camera whose reading is `change(the true one, its number)`."""

    def camera(change=lambda reading, _: reading):
        class Changed(SoftwareCamera):
            def acceleration(self, number):
                return change(super().acceleration(number), number)

        return Changed(tilted, 1, context)

    return camera


def degrees_from(down, frame):
    return np.degrees(np.arccos(frame.gravity @ down))


def test_gravity_reaches_the_grid_and_levels_it(tilted, scans):
    grid = measure(capture(tilted, warmup=2))
    assert degrees_from(DOWN, grid) < CLOSE
    heights = -Scene(scans[132]).dots.points[..., 2]  # under a camera that looks straight down
    assert np.nanstd(level(grid, gravity=True).points[..., 2] - heights) < 5e-4
    assert np.nanstd(-grid.points[..., 2] - heights) > 0.01


def test_the_reading_points_up_as_the_sdks_manual_says(plug):
    with plug(lambda *_: (0, -9.8, 0)):  # a camera that stands on a table, and so has y down
        assert degrees_from([0, 1, 0], capture(**QUICK)) < 0.74


def test_an_accelerometer_with_axes_of_its_own_is_turned_by_its_extrinsics(plug, rs):
    quarter_turn, pose = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]), rs.extrinsics()
    pose.rotation = quarter_turn.ravel("F").tolist()
    camera = plug(lambda reading, _: quarter_turn @ reading)
    camera.depth.profiles[0].register_extrinsics_to(camera.sensors[-1].profiles[0], pose)
    with camera:
        assert degrees_from(DOWN, capture(**QUICK)) < CLOSE


def test_a_recording_and_a_saved_frame_keep_gravity(tilted, tmp_path):
    frame = capture(tilted, record=tmp_path / "take.db3", **QUICK)
    for options in ({}, {"warmup": 0, "frames": 1}):
        played = read_frame(tmp_path / "take.db3", **options)
        assert degrees_from(DOWN, played) < CLOSE
        assert played == read_frame(tmp_path / "take.db3", **options)
    frame.save(tmp_path / "frame.npz")
    assert read_frame(tmp_path / "frame.npz") == frame != replace(frame, gravity=None)


def test_without_an_accelerometer_there_is_no_gravity_and_no_warning(scene):
    with warnings.catch_warnings(action="error"):
        assert measure(capture(scene, **QUICK)).gravity is None
    assert read_frame(Path(__file__).parents[1] / "samples/frame_v1.npz").gravity is None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda reading, n: reading + np.array([np.sin(n), 0, 0]), "was moving"),
        (lambda reading, n: reading + np.array([0.01 * n, 0, 0]), "was moving"),  # 3.5° a second
        (lambda reading, _: 0.9 * reading, r"reads 8\.8. m/s², not 9\.81"),
        (lambda reading, _: 0 * reading, r"reads 0\.00"),
        (lambda reading, _: np.nan * reading, "not finite"),
    ],
)
def test_doubtful_readings_give_a_warning_and_no_gravity(plug, tmp_path, change, words):
    with plug(change), pytest.warns(UserWarning, match=words):
        frame = capture(record=tmp_path / "take.db3", **QUICK)
    with pytest.warns(UserWarning, match=words):
        played = read_frame(tmp_path / "take.db3")
    assert frame.gravity is None and played.gravity is None and frame.depth.any()


def test_a_noisy_accelerometer_that_keeps_still_is_believed(plug):
    with plug(lambda reading, n: 0.97 * reading + np.random.default_rng([1, n]).normal(0, 0.05, 3)):
        assert degrees_from(DOWN, capture(**QUICK)) < 0.4


def test_a_stream_has_gravity_once_the_camera_has_come_to_rest(plug):
    shake = np.array([1.0, 0, 0])
    with plug(lambda reading, n: reading + (-1) ** n * shake), stream(None) as frames:
        with warnings.catch_warnings(action="error"):
            assert next(frames).gravity is None
        shake[:] = 0
        assert degrees_from(DOWN, [next(frames) for _ in range(30)][-1]) < CLOSE


def test_an_accelerometer_that_cannot_be_opened_costs_only_gravity(plug):
    with plug() as camera:
        motion = camera.sensors[-1]
        motion.open(motion.profiles[0])
        motion.start(lambda _: None)
        with pytest.warns(UserWarning, match="too few readings"):
            frame = capture(**QUICK)
        assert frame.gravity is None and frame.depth.any()
        assert motion.get_active_streams()  # it is still its first reader's
        motion.stop()
