"""Whole bladders with no dots, against rays traced in closed form."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

import bladderlib as bl
from bladderlib.imaging import Intrinsics, Scene, capture
from bladderlib.imaging.camera import live

RADIUS, DISTANCE = 0.06, 0.3
WALL = bl.Shell.preset("Dragon Skin 10", 1e-3)
CLEAN = {"distance": DISTANCE, "noise": 0, "holes": 0}
TURN, TILT = 0.7, 0.4
WARPED = Intrinsics(320, 240, 300, 310, 150, 125, "brown_conrady", (0.1, -0.05, 0.002, 0.001, 0))


def posed(mesh, x=None):
    return bl.Shape(bl.Bladder(mesh, WALL), mesh.points if x is None else x, 0)


@pytest.fixture(scope="module", params=["quads", "triangles"])
def swollen(request):
    """A ball far from the origin, grown by a quarter, lifted by 5 mm and moved 20 mm along y."""
    ball = bl.sphere_mesh(29, RADIUS)
    faces = ball.quads
    if request.param == "triangles":
        faces = np.vstack([faces[:, :3], faces[:, [0, 2, 3]]])
    away = np.array([1, -2, 3])
    mesh = bl.surface_mesh(ball.points + away, faces)
    return posed(mesh, 1.25 * ball.points + away + [0, 0.02, 0.005])


def traced(lens):
    """The depth of `swollen` on its table, where the ball is, and what is clear of its outline."""
    rotation = Rotation.from_euler("zx", [TURN, TILT])
    radius = 1.25 * RADIUS
    foot = rotation.apply([0, 0, 2 * RADIUS]) + np.array([0, 0, DISTANCE])
    centre = foot + rotation.apply([0, -0.02, -radius - 0.005])
    rays = lens.deproject(np.dstack(np.meshgrid(range(lens.width), range(lens.height))), 1.0)
    a, b = (rays**2).sum(axis=2), rays @ centre
    discriminant = b**2 - a * (centre @ centre - radius**2)
    ball, down = discriminant > 0, rotation.apply([0, 0, 1])
    depth = np.where(ball, (b - np.sqrt(np.abs(discriminant))) / a, foot @ down / (rays @ down))
    return depth, ball, ndimage.minimum_filter(ball, 13) == ndimage.maximum_filter(ball, 13)


@pytest.mark.parametrize("lens", [None, WARPED])
def test_a_ball_hides_its_far_side_and_the_table(swollen, lens):
    frame = Scene(swollen, turn=TURN, tilt=TILT, falloff=0, **CLEAN).render(lens)
    depth, ball, clear = traced(frame.intrinsics)
    error = frame.depth - depth
    assert np.abs(error[clear & ~ball]).max() < 0.501e-3  # depth comes in whole millimetres
    assert np.abs(error[clear & ball]).max() < 0.8e-3
    assert 0 < error[clear & ball].mean() < 1e-4  # flat faces lie just inside the sphere
    assert (np.abs(error) > 0.01).sum() < 0.002 * ball.sum()
    blue = frame.color[..., 2] > frame.color[..., 0]
    assert (blue == ball)[clear].all()


@pytest.mark.parametrize("with_sdk", [True, False])
def test_a_capture_is_in_the_colour_cameras_frame(swollen, with_sdk, request, monkeypatch):
    if with_sdk:
        request.getfixturevalue("rs")
    else:
        monkeypatch.setattr(live, "_have_sdk", lambda: False)
    scene = Scene(swollen, turn=TURN, tilt=TILT, gravity=(0, 0, 2), **CLEAN)
    frame = capture(scene, warmup=0, frames=1)
    depth, ball, clear = traced(frame.intrinsics)
    for part in (ball, ~ball):
        error = (frame.depth - depth)[clear & part & (frame.depth > 0)]
        assert len(error) > 0.9 * (clear & part).sum()
        assert np.sqrt(np.mean(error**2)) < 0.35e-3
    shadow = (frame.depth == 0)[~ball].sum()  # the table that only the colour camera sees
    assert shadow > 1000 if with_sdk else shadow == 0
    assert frame.label == "simulated"
    np.testing.assert_allclose(frame.gravity, [0, 0, 1], atol=0.005)


def test_a_box_is_seen_from_one_place_with_dots_or_without():
    box = posed(bl.box_mesh(4, 3, (0.2, 0.1, 0.05)))
    marked, plain = (Scene(box, shape=s, turn=TURN, tilt=TILT, **CLEAN) for s in [(9, 19), None])
    frame = plain.render()
    u, v = np.rint(frame.intrinsics.project(marked.dots.points)).astype(int).transpose(2, 0, 1)
    np.testing.assert_allclose(frame.depth[v, u], marked.dots.points[..., 2], atol=0.7e-3)
    assert plain.dots is None and repr(plain) == "Scene(simulated, no dots)"
    assert frame.color.max() < 180 < marked.render().color.max()


def test_a_flat_sheet_shows_on_its_table_and_the_sky_has_no_depth():
    sheet = posed(bl.revolved_mesh([(0, 0), (0.05, 0)], edge=0.01))
    frame = Scene(sheet, distance=DISTANCE, tilt=1.3, holes=0).render()
    assert (frame.color[230:250, 280:360, 2] > frame.color[230:250, 280:360, 0]).all()
    assert not frame.depth[-50:].any() and frame.depth[:300].all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"shape": (8, 8)}, "shape=None"),
        ({"speckles": 5}, "go with dots"),
        ({"tilt": 3}, "under the table"),
        ({"distance": 0.03}, "reaches the camera"),
        ({"distance": 300}, "reach of 10 m"),
    ],
)
def test_a_scene_that_cannot_be_is_refused(swollen, options, words):
    with pytest.raises(bl.InputError, match=words):
        Scene(swollen, **options)


def test_only_a_mesh_with_faces_can_be_seen_unmarked():
    spring = bl.Mesh([[0, 0, 0], [0, 0, 0.1]], [[0, 1]], [True, False])
    with pytest.raises(bl.InputError, match="no faces"):
        Scene(bl.Shape(bl.Bladder(spring, bl.Springs(k=1, c=1), mass=1), spring.points, 0))
