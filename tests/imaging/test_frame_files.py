import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import bladderlib as bl
from bladderlib.imaging import Frame, Intrinsics, read_frame

LENS = Intrinsics(8, 6, 10.5, 11.5, 3.25, 2.75)
COUNTS = np.arange(48, dtype=np.uint16).reshape(6, 8) * 50
COLOR = np.arange(144, dtype=np.uint8).reshape(6, 8, 3)
FRAME = Frame(COLOR, 0.001 * COUNTS, LENS, 0.001)
OPEN3D = {"width": 8, "height": 6, "intrinsic_matrix": [10.5, 0, 0, 0, 11.5, 0, 3.25, 2.75, 1]}
VIEWER = (
    "Frame Info: \nType,Depth\nFormat,Z16\nResolution x,8\nResolution y,6\n\nIntrinsic:,\n"
    "Fx,10.5\nFy,11.5\nPPx,3.25\nPPy,2.75\nDistorsion,None\n"
)


def open3d(folder, color="a_color.png", depth="a_depth.png", **changes):
    for name, pixels in ((color, COLOR), (depth, COUNTS)):
        (folder / name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / name)
    (folder / "camera.json").write_text(json.dumps(OPEN3D | changes))
    return folder / color, folder / depth


def viewer(folder, metadata=VIEWER):
    (folder / "1_Depth_metadata.csv").write_text(metadata)
    COUNTS.astype("<u2").tofile(folder / "1_Depth.raw")
    return folder / "1_Depth.raw"


@pytest.mark.parametrize(
    "names",
    [
        ("a_color.png", "a_depth.png"),
        ("0.bmp", "0.png"),
        ("image/0.png", "depth/0.tif"),
        ("RGB.PNG", "Depth.PNG"),
    ],
)
def test_either_image_of_a_pair_finds_the_other(tmp_path, names):
    for file in open3d(tmp_path, *names):
        with pytest.warns(
            UserWarning, match="no depth scale is stated, so 1 mm a count is assumed"
        ):
            assert read_frame(file) == FRAME


@pytest.mark.filterwarnings("error")
def test_a_depth_scale_comes_from_the_file_or_the_caller(tmp_path):
    _, depth = open3d(tmp_path, depth_scale=4000)
    np.testing.assert_allclose(read_frame(depth).depth, COUNTS / 4000)
    np.testing.assert_allclose(read_frame(depth, depth_scale=1e-4).depth, COUNTS / 1e4)


@pytest.mark.parametrize("metadata", [VIEWER, VIEWER.replace(",", ";").replace(".", ",").upper()])
def test_the_viewers_snapshot_says_that_its_scale_is_assumed(tmp_path, metadata):
    with pytest.warns(UserWarning, match="no depth scale"):
        frame = read_frame(viewer(tmp_path, metadata))
    assert frame == replace(FRAME, color=None)
    with pytest.raises(bl.InputError, match="no colour image"):
        bl.imaging.measure(frame)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"width": 848}, "another image size: 848 × 6"),
        ({"intrinsic_matrix": [10.5, 0, 3.25, 0, 11.5, 2.75, 0, 0, 1]}, "column by column"),
        ({"intrinsic_matrix": "none"}, "numeric"),
        ({"depth_scale": 0.001}, "counts in a metre"),
    ],
)
def test_bad_open3d_intrinsics_are_refused(tmp_path, changes, words):
    with pytest.raises(bl.InputError, match=words):
        read_frame(open3d(tmp_path, **changes)[0])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("None", "Kannala Brandt4", "'kannala_brandt4' is not implemented"),
        ("x,8", "x,9", "another image size"),
        ("Fx", "Gain", "no intrinsics"),
        ("Z16", "RGB8", "not depth"),
    ],
)
def test_bad_viewer_metadata_is_refused(tmp_path, old, new, words):
    with pytest.raises(bl.InputError, match=words):
        read_frame(viewer(tmp_path, VIEWER.replace(old, new)))


@pytest.mark.parametrize("name", ["lens_ros.yaml", "lens_opencv.yml", "lens_bop.json"])
def test_other_programs_intrinsics_are_refused_with_the_formats_that_are_read(name):
    exports = Path(__file__).parents[1] / "samples" / "exports"
    with pytest.raises(bl.InputError, match=r"Open3D.*Viewer.*intrinsics=Intrinsics\("):
        read_frame(exports / "depth_8x6.png", intrinsics=exports / name)
    lens = Intrinsics(8, 6, 9, 9, 3.5, 2.5)
    assert (
        read_frame(exports / "depth_8x6.png", intrinsics=lens, depth_scale=1e-3).intrinsics == lens
    )


def test_every_truncation_is_refused(tmp_path):
    _, depth = open3d(tmp_path)
    FRAME.save(saved := tmp_path / "frame.npz")
    for file in (depth, saved, viewer(tmp_path)):
        content = file.read_bytes()
        for size in range(0, len(content) - 30, 7):
            file.write_bytes(content[:size])
            with pytest.raises(bl.InputError, match=file.name):
                read_frame(file)


def test_an_image_past_the_limit_is_refused_by_its_header(tmp_path):
    _, depth = open3d(tmp_path)
    Image.new("I;16", (6000, 5000)).save(depth)
    depth.write_bytes(depth.read_bytes()[:200])
    with pytest.raises(bl.InputError, match="limit of 25 megapixels"):
        read_frame(depth)


def test_a_saved_frame_comes_back_whole_and_is_not_overwritten(tmp_path):
    for name, frame in {
        "a.npz": FRAME,
        "b.npz": replace(FRAME, color=None, label="simulated"),
    }.items():
        frame.save(tmp_path / name)
        assert read_frame(tmp_path / name) == frame
    with pytest.raises(bl.InputError, match="already exists"):
        FRAME.save(tmp_path / "b.npz")


def test_version_1_still_opens():
    lens = Intrinsics(4, 3, 5, 6, 1.5, 1, "brown_conrady", (0.1, 0, 0, 0, 0))
    color, depth = np.arange(36).reshape(3, 4, 3), np.arange(12).reshape(3, 4) / 10
    saved = read_frame(Path(__file__).parents[1] / "samples/frame_v1.npz")
    assert saved == Frame(color, depth, lens, 0.001, "synthetic")


def test_depth_in_counts_is_refused():
    with pytest.raises(bl.InputError, match="must be in metres"):
        Frame(COLOR, COUNTS, LENS)


@pytest.mark.parametrize(
    ("name", "fx", "median", "holes"),
    [("open3d/000000.jpg", 615.23, 1.812, 0.265), ("viewer/1_Depth.raw", 600.86, 3.139, 0.108)],
)
def test_real_snapshots(public, name, fx, median, holes):
    frame = read_frame(public / "realsense" / name, depth_scale=0.001)
    assert frame.intrinsics.fx == pytest.approx(fx, abs=0.01)
    assert np.median(frame.depth[frame.depth > 0]) == pytest.approx(median)
    assert (frame.depth == 0).mean() == pytest.approx(holes, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("viewer/1_Depth.png", "8-bit picture of depth"),
        ("rs-save-to-disk-output-DEPTH-metadata.csv", "no intrinsics"),
    ],
)
def test_real_files_that_hold_no_frame(public, name, words):
    with pytest.raises(bl.InputError, match=words):
        read_frame(public / "realsense" / name)
