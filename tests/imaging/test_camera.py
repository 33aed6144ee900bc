"""The live path, on the SDK's own software device."""

import gc
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest
from made_up_cameras import COLOR, MadeUpCamera, attach, pinhole

import bladderlib as bl
from bladderlib import plots
from bladderlib.imaging import Camera, cameras, capture, choose_camera, measure, read_frame
from bladderlib.imaging.camera import _sdk, stream
from bladderlib.imaging.camera._software import SoftwareCamera

pytestmark = pytest.mark.usefixtures("rs")
QUICK = {"warmup": 2, "frames": 2}
context = pytest.fixture(attach)


@pytest.fixture
def plug(context, scene):
    return lambda kind=SoftwareCamera, **options: kind(scene, 3, context, **options)


def error_of(frame, scene):
    return np.sqrt(np.nanmean((measure(frame).points - scene.dots.points) ** 2, axis=(0, 1)))


def test_a_scene_is_captured_with_depth_aligned_to_colour(scene):
    frame = capture(scene)
    assert (frame.label, frame.depth_scale) == ("synthetic", 0.001)
    assert (frame.intrinsics.width, frame.intrinsics.fx) == (640, pytest.approx(613.2))
    # Unaligned, the depth would be 15 mm to one side, and wrong by millimetres on the slopes.
    assert (error_of(frame, scene) < [2e-4, 2e-4, 6e-4]).all()


def test_with_no_camera_the_sdk_is_never_asked_to_stream(plug, capsys):
    with pytest.raises(bl.CameraError, match="no RealSense camera is attached"):
        capture()
    assert choose_camera(otherwise="scene") == "scene"
    assert "nothing below is measured" in capsys.readouterr().out


def test_cameras_are_listed_and_chosen(plug, monkeypatch):
    monkeypatch.delenv("BLADDERLIB_NO_CAMERA")
    with plug(serial="11"), plug(serial="22", usb="3.1"):
        assert sorted((c.serial, c.usb) for c in cameras()) == [("11", "3.2"), ("22", "3.1")]
        assert isinstance(choose_camera(None), Camera)
        with pytest.raises(bl.CameraError, match=r"several cameras.*11"):
            capture()
        with pytest.raises(bl.CameraError, match="no camera 33"):
            capture("33")
        assert capture("22", size=(848, 480), **QUICK).color.shape == (480, 848, 3)


def test_stalled_colour_is_not_paired_with_new_depth(plug, monkeypatch):
    class Stalling(SoftwareCamera):
        def push(self, sensor, profile, number):
            super().push(sensor, profile, 1 if sensor is self.color else number)

    with plug(Stalling) as camera:
        capture(warmup=0, frames=1)
        monkeypatch.setattr(_sdk, "PATIENCE", 2)
        with pytest.raises(bl.CameraError, match="no new color frame"):
            capture(**QUICK)
        assert not camera.color.get_active_streams()


def test_keeping_many_frames_does_not_empty_the_pool(plug):
    with plug(), stream(None) as frames:
        kept = [next(frames) for _ in range(40)]
    assert all(frame.color.flags.owndata and frame.depth.flags.owndata for frame in kept)


def test_the_camera_is_released_after_an_aborted_cell_and_busy_before(plug):
    with plug():
        with pytest.raises(KeyboardInterrupt), stream(None) as frames:
            next(frames)
            with pytest.raises(bl.CameraError, match=r"busy.*kernels.*Viewer"):
                capture()
            next(frames)
            raise KeyboardInterrupt
        assert capture(**QUICK).depth.any()


def test_usb_2_falls_back_and_says_so(plug, scene):
    with plug(usb="2.1"), pytest.warns(UserWarning, match="USB 2, which lacks depth at 848 × 480"):
        assert (error_of(capture(**QUICK), scene) < 1e-3).all()


SIZES = ((640, 480), (848, 480), (1280, 720))


@pytest.mark.parametrize("size", SIZES)
def test_a_d405_takes_both_streams_at_one_size_and_rate(context, size):
    # Only 15 fps is offered for both.
    depths, colors = ([(pinhole(*s), fps) for s in SIZES for fps in (n, 15)] for n in (30, 60))
    with MadeUpCamera(context, depths, colors, one_sensor=True, shift=(0, 0, 0), degrees=0) as d405:
        frame = capture(size=size, **QUICK)
        with pytest.raises(bl.InputError, match="colour and depth at one size"):
            capture(size=(848, 480), depth_size=(640, 480))
    assert d405.opened == {("color", *size, 15), ("depth", *size, 15)}
    np.testing.assert_allclose(frame.depth, d405.truth(frame.intrinsics), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("one_sensor", "depth", "words"),
    [
        (False, (848, 480, 10), "which lacks depth at 848 × 480 and 30 fps; using .* 10 fps"),
        (True, (640, 480, 15), "USB 2; using"),
    ],
)
def test_usb_2_warns_even_if_it_has_the_size(context, one_sensor, depth, words):
    modes = [(pinhole(848, 480), 10), (pinhole(640, 480), 30), (pinhole(640, 480), 15)]
    with (
        MadeUpCamera(context, modes, modes[1:], one_sensor=one_sensor, usb="2.1") as camera,
        pytest.warns(UserWarning, match=words) as caught,
    ):
        capture(**QUICK)
    assert [warning.filename for warning in caught] == [__file__]
    assert camera.opened == {("color", 640, 480, 15), ("depth", *depth)}


@pytest.mark.parametrize(("asked", "used"), [(None, (848, 480)), ((1280, 720), (1280, 720))])
def test_a_d415_can_have_its_own_depth_size(context, asked, used):
    with MadeUpCamera(context, [(pinhole(*size), 30) for size in SIZES]) as d415:
        frame = capture(depth_size=asked, **QUICK)
    assert d415.opened == {("color", 640, 480, 30), ("depth", *used, 30)}
    np.testing.assert_allclose(frame.depth, d415.truth(COLOR), atol=1e-4, rtol=0)


def test_red_and_blue_follow_the_frames_format(plug, photo):
    with plug(color_format="bgr8"):
        means = capture(**QUICK).color.mean(axis=(0, 1))
    np.testing.assert_allclose(means, photo.color.mean(axis=(0, 1)), atol=1.5)
    assert means[2] - means[0] > 5


def test_exposure_and_projector_are_set_and_put_back(plug, rs, photo):
    with plug() as camera:
        with stream(None, exposure=78, laser_power=30) as frames:
            assert camera.depth.get_option(rs.option.laser_power) == 30
            assert next(frames).color.mean() == pytest.approx(photo.color.mean() / 2, rel=0.03)
        assert camera.depth.get_option(rs.option.laser_power) == 150
        assert camera.color.get_option(rs.option.enable_auto_exposure) == 1


@pytest.mark.parametrize("before", [0, 1, 2])  # off, on and automatic
def test_the_projector_is_switched_on_for_a_laser_power_and_back(plug, rs, before):
    with plug() as camera:
        camera.depth.set_option(rs.option.emitter_enabled, before)
        with stream(None, laser_power=30):
            assert camera.depth.get_option(rs.option.emitter_enabled) == 1
        assert camera.depth.get_option(rs.option.emitter_enabled) == before
        with pytest.raises(bl.InputError, match="laser_power must be"):
            capture(laser_power=999)
        assert camera.depth.get_option(rs.option.emitter_enabled) == before


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"size": (641, 480)}, "not one of this camera's"),
        ({"depth_size": (641, 480)}, r"depth_size \(641, 480\) is not one.*1280, 720"),
        ({"depth_size": 720}, "depth_size must have shape"),
        ({"laser_power": 999}, "from 0 to 360"),
        ({"frames": 0}, "at least 1"),
        ({"frames": 101}, "100 for frames"),
        ({"record": "run.bag"}, "ends in .db3"),
    ],
)
def test_bad_settings_are_refused(scene, options, words):
    with pytest.raises(bl.InputError, match=words):
        capture(scene, **options)


@pytest.fixture(scope="module")
def recording(rs, scene, tmp_path_factory):
    file = tmp_path_factory.mktemp("recorded") / "take 1.db3"
    capture(scene, warmup=10, record=file)
    return file


@pytest.mark.parametrize("options", [{}, {"warmup": 0, "frames": 1}])
def test_a_recording_plays_back_with_its_label(recording, scene, options):
    frame = read_frame(recording, **options)
    assert frame.label == "synthetic" and (error_of(frame, scene) < 1e-3).all()
    assert read_frame(recording, **options) == frame


def test_a_recording_is_never_overwritten(recording, scene):
    before = recording.read_bytes()
    with pytest.raises(bl.InputError, match="already exists"):
        capture(scene, record=recording)
    gc.collect()
    assert recording.read_bytes() == before and list(recording.parent.iterdir()) == [recording]


def open_in(folder):
    """A file that is deleted while open still counts."""
    if sys.platform != "linux":
        return [file.path for file in psutil.Process().open_files() if str(folder) in file.path]
    links = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    return [link for link in links if str(folder) in link]


@pytest.mark.parametrize("sent", [0, 20])
def test_a_stall_while_recording_is_the_cameras_fault(plug, tmp_path, monkeypatch, sent):
    class Stalling(SoftwareCamera):
        left = sent

        def push(self, *frame):
            if self.left:
                self.left -= 1
                super().push(*frame)

    monkeypatch.setattr(_sdk, "PATIENCE", 2)
    with plug(Stalling):
        with pytest.raises(bl.CameraError, match="has stalled") as caught:
            capture(record=tmp_path / "take.db3")
        # A notebook keeps the last error, and all that it refers to.
        assert caught.value and not open_in(tmp_path) and not list(tmp_path.iterdir())


@pytest.mark.parametrize("taken", ["depth", "color"])
def test_a_busy_camera_leaves_no_recording_open(plug, tmp_path, taken):
    with plug() as camera:
        sensor = getattr(camera, taken)
        sensor.open(sensor.profiles[0])
        with pytest.raises(bl.CameraError, match="busy") as caught:
            capture(record=tmp_path / "take.db3")
        assert caught.value and not open_in(tmp_path) and not list(tmp_path.iterdir())
        sensor.close()
        with stream(None, record=tmp_path / "take.db3") as frames:
            next(frames)
            assert open_in(tmp_path)
        assert not open_in(tmp_path) and read_frame(tmp_path / "take.db3").depth.any()


def test_an_interrupted_recording_is_closed(plug, tmp_path):
    with plug():
        with (
            pytest.raises(KeyboardInterrupt) as caught,
            stream(None, record=tmp_path / "take.db3") as frames,
        ):
            next(frames)
            raise KeyboardInterrupt
        assert caught.type and not open_in(tmp_path) and not list(tmp_path.iterdir())


def test_an_empty_or_cut_recording_is_refused(recording, tmp_path):
    (file := tmp_path / "bad.db3").write_bytes(content := recording.read_bytes())
    with closing(sqlite3.connect(file)) as database, database:
        images = "select id from topics where name like '%/image/%'"
        database.execute(f"delete from messages where topic_id in ({images})")
    with pytest.raises(bl.InputError, match="holds no frames"):
        read_frame(file)
    file.write_bytes(content[: len(content) // 2])
    with pytest.raises(bl.InputError, match="cut off"):
        read_frame(file)


def test_the_real_recording_opens_every_time(public, tmp_path):
    file = public / "realsense/single_depth_color_640x480.bag"
    frames = [read_frame(file) for _ in range(20)]
    assert all(frame == frames[0] for frame in frames)
    depth = frames[0].depth
    assert frames[0].intrinsics.fx == pytest.approx(613.204, abs=1e-3)
    assert np.median(depth[depth > 0]) == pytest.approx(1.550, abs=5e-4)
    assert (depth == 0).mean() == pytest.approx(0.042, abs=5e-4)
    (tmp_path / "cut.bag").write_bytes(file.read_bytes()[:500_000])
    with pytest.raises(bl.InputError, match="cut off"):
        read_frame(tmp_path / "cut.bag")


@pytest.mark.parametrize("model", ["none", "brown_conrady", "inverse_brown_conrady"])
def test_deprojection_agrees_with_the_sdk(rs, model):
    coefficients = (0,) * 5 if model == "none" else (-0.056, 0.066, 0.004, -0.003, -0.021)
    ours = bl.imaging.Intrinsics(640, 480, 385.2, 384.7, 321.5, 243.1, model, coefficients)
    theirs = rs.intrinsics()
    theirs.fx, theirs.fy, theirs.ppx, theirs.ppy = ours.fx, ours.fy, ours.cx, ours.cy
    theirs.model, theirs.coeffs = getattr(rs.distortion, model), coefficients
    pixels = np.random.default_rng(0).uniform(0, [640, 480], (200, 2))
    points = [rs.rs2_deproject_pixel_to_point(theirs, pixel, 1.5) for pixel in pixels]
    np.testing.assert_allclose(ours.deproject(pixels, 1.5), points, atol=2e-6)
    np.testing.assert_allclose(ours.project(points), pixels, atol=1e-3)


def test_the_panel_previews_then_captures_twice(plug, tmp_path):
    with plug() as camera:
        panel = plots.CapturePanel(None, tmp_path, pressure=125)
        panel.preview.value = True
        while not panel.image.value:
            assert panel.preview.value, panel.error
            time.sleep(0.05)
        panel.button.click()
        panel.button.click()
        assert panel.error is None and "pa_125-2.csv" in panel.status.value
        assert not panel.preview.value and not camera.color.get_active_streams()
    assert bl.io.read_campaign(tmp_path).grid.iloc[1] == panel.grid
    panel = plots.CapturePanel("absent", tmp_path)
    panel.button.click()
    assert isinstance(panel.error, bl.CameraError) and not panel.button.disabled


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        ("ModuleNotFoundError('pyrealsense2')", "is not installed"),
        ("ImportError('libusb-1.0.so.0: cannot open shared object file')", "install libusb-1.0-0"),
    ],
)
def test_without_the_sdk_it_says_why_and_renders(tmp_path, failure, words):
    (tmp_path / "pyrealsense2.py").write_text(f"raise {failure}")
    script = """
import bladderlib as bl
camera = bl.imaging.choose_camera(bl.imaging.Scene(bl.thesis.scan(101)))
print(bl.imaging.measure(bl.imaging.capture(camera)))
"""
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).decode()
    assert words in said and "1024 dots placed" in said
