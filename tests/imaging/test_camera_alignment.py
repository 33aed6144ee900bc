"""Depth is z in the colour camera's frame, whatever the camera's build and whatever it sees."""

from dataclasses import replace

import numpy as np
import pytest
from made_up_cameras import COLOR, DEPTH, MadeUpCamera, attach, pixels_of, plane
from scipy import ndimage

import bladderlib as bl
from bladderlib.imaging import Intrinsics, Scene, capture, read_frame
from bladderlib.imaging.camera import _sdk

pytestmark = pytest.mark.usefixtures("rs")
TENTH = 1e-4  # m: a tenth of a millimetre
WIDE = Intrinsics(640, 480, 386, 385, 318.2, 243.7, "inverse_brown_conrady")
context = pytest.fixture(attach)
SLOPE = plane(0.3, (0.58, 0))


def errors(context, color=COLOR, depth=DEPTH, record=None, **build):
    """Of each pixel's depth, NaN at holes; and the true depth."""
    with MadeUpCamera(context, [(depth, 30)], [(color, 30)], **build) as camera:
        frame = capture(size=(color.width, color.height), warmup=1, frames=1, record=record)
    if record:
        frame = read_frame(record)
    truth = camera.truth(color)
    return np.where(frame.depth > 0, frame.depth - truth, np.nan), truth


def ball(origin, rays, centre=(0, 0, 0.9), radius=0.5):
    towards, squared = rays @ (centre - origin), (rays**2).sum(axis=-1)
    with np.errstate(invalid="ignore"):
        chord = np.sqrt(towards**2 - squared * (((centre - origin) ** 2).sum() - radius**2))
    return (towards - chord) / squared


def disc(origin, rays, height):
    """A disc that hangs `height` above a sloping table."""
    near, far = (plane(at, (0.1, 0.05))(origin, rays) for at in (0.55 - height, 0.55))
    x, y, _ = np.moveaxis(origin + near[..., None] * rays, -1, 0)
    return np.where(np.hypot(x, y) < 0.08, near, far)


@pytest.mark.parametrize(
    "build",
    [
        {},
        {"surface": plane(0.55, (0.58, 0))},
        {"surface": plane(0.4, (-0.5, 0.8)), "degrees": (-1.5, 2, 3)},
        {"surface": plane(0.6, (0, -0.3)), "shift": (-0.059, 0.001, -0.002)},  # as on a D455
        {"surface": ball, "color": replace(COLOR, fx=900, fy=900)},
        {"color": Intrinsics(1920, 1080, 1380, 1380, 955, 545), "surface": SLOPE},
        {"color": Intrinsics(320, 180, 230, 230, 160, 90), "surface": SLOPE},
    ],
)
def test_every_pixel_is_right_to_a_tenth_of_a_millimetre(context, build):
    assert np.abs(errors(context, **build)[0]).max() < TENTH


def test_so_is_every_pixel_of_a_recording(context, tmp_path):
    color = replace(COLOR, coefficients=(-0.05, 0.06, 0.001, -0.002, -0.02))
    error, _ = errors(context, color, record=tmp_path / "slope.db3", surface=SLOPE)
    assert np.abs(error).max() < TENTH


@pytest.mark.parametrize(
    "lenses",
    [
        {"color": replace(WIDE, coefficients=(-0.05, 0.06, 0, 0, -0.02))},
        {"color": replace(WIDE, model="brown_conrady", coefficients=(0.1, 0, 0.004, -0.003, 0))},
        {"color": replace(WIDE, model="modified_brown_conrady", coefficients=(0.1, 0, 0.01, 0, 0))},
        {"color": WIDE, "depth": replace(DEPTH, coefficients=(-0.04, 0.03, 0.002, 0.001, 0))},
        # Beyond the colour image's edge, this polynomial turns back into the image.
        {"color": replace(COLOR, coefficients=(0.1, -0.1, 0, 0, -0.3))},
    ],
)
def test_distortion_adds_no_error(context, lenses):
    plain = {name: replace(lens, coefficients=(0,) * 5) for name, lens in lenses.items()}
    bent, straight = (errors(context, surface=SLOPE, **each)[0] for each in (lenses, plain))
    assert np.isfinite(bent).mean() > 0.85 and np.nanmax(np.abs(bent)) < TENTH
    assert np.nanstd(bent) == pytest.approx(np.nanstd(straight), rel=0.1)


@pytest.mark.parametrize(("baseline", "height"), [(0.015, 0.127), (-0.059, 0.127), (0.015, 0.02)])
def test_beside_an_edge_there_are_holes_but_no_wrong_depths(context, baseline, height):
    error, truth = errors(context, surface=lambda *r: disc(*r, height), shift=(baseline, 0, 0))
    assert np.nanmax(np.abs(error)) < TENTH
    edge = ndimage.morphological_gradient(truth, 3) > height / 2
    parallax = COLOR.fx * abs(baseline) * (1 / (0.54 - height) - 1 / 0.54)  # px
    assert 0 < ndimage.distance_transform_edt(~edge)[np.isnan(error)].max() < parallax + 3


def test_holes_stay_holes_and_spoil_no_neighbour(context):
    holes = np.random.default_rng(0).random((DEPTH.height, DEPTH.width)) < 0.02
    holes[200:280, 380:460] = True
    error, _ = errors(context, surface=lambda *rays: disc(*rays, 0.127), holes=holes)
    assert np.nanmax(np.abs(error)) < TENTH
    assert np.isnan(error[190:280, 295:385]).all()
    assert np.isnan(error[:80]).mean() < 0.045


def test_a_camera_with_no_extrinsics_is_refused(context):
    with MadeUpCamera(context, calibrated=False), pytest.raises(bl.CameraError, match="extrinsics"):
        capture()


def test_the_software_camera_is_built_like_a_real_one(rs, tmp_path):
    flat = np.dstack(
        [0.009 * (pixels_of(replace(COLOR, width=32, height=32)) - 15.5), np.ones((32, 32))]
    )
    scene = Scene(bl.imaging.Grid(flat * [1, 1, 0.55]), noise=0, holes=0)
    frame = capture(scene, warmup=1, frames=1, record=tmp_path / "flat.db3")
    device = _sdk.new_context().load_device(str(tmp_path / "flat.db3"))
    depth, color = (_sdk.offered(device, kind)[0][1] for kind in ("depth", "color"))
    pose = depth.get_extrinsics_to(color)
    assert np.degrees(np.arccos((sum(pose.rotation[::4]) - 1) / 2)) == pytest.approx(0.74, abs=0.01)
    assert pose.translation == pytest.approx([0.015, 0, 0.0006], abs=1e-6)
    # It counts whole millimetres, so only the mean of a patch can be held to a tenth.
    quarters = frame.depth[100:380, 180:460].reshape(2, 140, 2, 140).mean(axis=(1, 3))
    np.testing.assert_allclose(quarters, 0.55, atol=TENTH, rtol=0)


def test_the_real_recording_agrees_with_the_sdks_own_geometry(rs, public):
    file = public / "realsense/single_depth_color_640x480.bag"
    aligned = read_frame(file).depth
    device = _sdk.new_context().load_device(str(file))
    device.set_real_time(False)
    streams = {kind: _sdk.offered(device, kind)[0] for kind in ("depth", "color")}
    with _sdk.started(streams, 100, opened=device.pause) as queue:
        device.resume()
        [pair] = _sdk.pairs(queue, streams, 1, lambda: device.current_status().name == "stopped")
    raw = pair["depth"].as_depth_frame()
    depth, color = (profile for _, profile in streams.values())
    pose, found = depth.get_extrinsics_to(color), []
    for u, v in pixels_of(COLOR)[100:380:2, 150:490:2].reshape(-1, 2).tolist():
        point = rs.rs2_deproject_pixel_to_point(depth.intrinsics, (u, v), raw.get_distance(u, v))
        point = rs.rs2_transform_point_to_point(pose, point)
        found.append([*rs.rs2_project_point_to_pixel(color.intrinsics, point), point[2]])
    u, v, z = np.transpose(found)
    ours = ndimage.map_coordinates(np.where(aligned, aligned, np.nan), [v, u], order=1, cval=np.nan)
    for side in (u < 200, u > 440):  # the depth camera's own z is millimetres out, at either side
        assert np.isfinite(ours[side]).sum() > 3000
        assert abs(np.nanmedian((ours - z)[side])) < TENTH / 10
