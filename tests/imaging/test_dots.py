import numpy as np
import pytest
from dot_pictures import PHOTOGRAPHS, photograph
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import bladderlib as bl
from bladderlib.imaging import Frame, Scene, find_dots, level, measure


def rms(errors):
    return np.sqrt(np.nanmean(np.sum(errors**2, axis=-1)))


def lattice(shape, pitch, turn=0.1, centre=(320.3, 240.1)):
    cells = np.dstack(np.mgrid[: shape[0], : shape[1]][::-1]) - (np.array(shape[::-1]) - 1) / 2
    return pitch * cells @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]] + centre


def discs(centres, width, dark=False):
    """An image that owes nothing to Scene: drawn four times too large, and averaged down."""
    fine = np.zeros((4 * 480, 4 * 640), dtype=np.float32)
    reach = int(2 * width) + 2
    for u, v in 4 * centres.reshape(-1, 2) + 1.5:
        y, x = np.ogrid[int(v) - reach : int(v) + reach, int(u) - reach : int(u) + reach]
        fine[y, x] += np.hypot(x - u, y - v) < 2 * width
    ink = ndimage.gaussian_filter(fine.reshape(480, 4, 640, 4).mean(axis=(1, 3)), 0.5)
    image = (190 - 120 * ink if dark else 70 + 120 * ink) * np.linspace(0.35, 1.1, 640)
    return (image + np.random.default_rng(0).normal(0, 2, image.shape)).astype(np.uint8)


@pytest.mark.parametrize("kpa", [101, 132])
@pytest.mark.parametrize(
    ("dark", "turn", "tilt"), [(False, 30, 0), (True, -30, 0), (False, 0, 30), (True, 12, -20)]
)
def test_rendered_frames_of_the_real_surfaces(scans, kpa, dark, turn, tilt):
    turn, tilt = np.radians([turn, tilt])
    scene = Scene(scans[kpa], dark=dark, turn=turn, tilt=tilt, missing=0.02, speckles=50, seed=kpa)
    frame = scene.render()
    centres, true = find_dots(frame.color), frame.intrinsics.project(scene.dots.points)
    misses = np.linalg.norm(centres - true, axis=2)
    assert np.isfinite(misses).sum() >= 0.99 * scene.dots.placed.sum()
    assert np.nanmax(misses) < 3  # px, where the next cell is 10 away
    assert np.isnan(centres[~scene.dots.placed]).all()
    assert rms(centres - true) < 0.2
    grid = measure(frame)
    assert grid.placed.sum() >= 0.99 * scene.dots.placed.sum() and grid.label == "synthetic"
    assert rms(grid.points - scene.dots.points) < 0.001


@pytest.mark.parametrize("number", PHOTOGRAPHS)
def test_photographs_and_their_negatives(public, number):
    image, true = photograph(public, number)
    for each in (image, 255 - image):
        centres = find_dots(each, shape=(7, 7))
        assert np.isfinite(centres).all() and rms(centres - true) < 0.5


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize(
    ("width", "pitch", "shape"),
    [(2, 6, (40, 41)), (2, 50, (7, 7)), (5, 9, (12, 20)), (14, 40, (9, 5)), (40, 55, (7, 8))],
)
def test_dots_of_any_size_under_uneven_light(width, pitch, shape, dark):
    true = lattice(shape, pitch)
    centres = find_dots(discs(true, width, dark), shape)
    assert np.isfinite(centres).all() and rms(centres - true) < 0.15


@settings(max_examples=12)
@given(turn=st.floats(-0.7, 0.7), squeeze=st.floats(0.55, 1), slant=st.floats(0, 3.1))
def test_a_slanted_lattice_keeps_its_rows(turn, squeeze, slant):
    along = np.array([np.cos(slant), np.sin(slant)])
    true = lattice((8, 11), 30, turn, (0, 0)) @ (np.eye(2) - (1 - squeeze) * np.outer(along, along))
    assert rms(find_dots(discs(true + 240, 6), (8, 11)) - true - 240) < 0.15


def test_a_region_picks_one_of_two_lattices():
    left, right = (lattice((6, 6), 30, centre=(u, 240)) for u in (150, 480))
    image = discs(np.stack([left, right]), 8)
    assert rms(find_dots(image, (6, 6), [(0, 0), (300, 0), (300, 479), (0, 479)]) - left) < 0.1


@pytest.mark.parametrize("shape", [(6, 6), (8, 8), (7, 9)])
def test_another_shape_is_told_what_was_found(shape):
    with pytest.raises(bl.InputError, match="49 form one of 7 × 7"):
        find_dots(discs(lattice((7, 7), 30), 20), shape)


@pytest.mark.parametrize(
    ("image", "words"),
    [
        (np.zeros((480, 640)), "no regular patch"),
        (np.random.default_rng(0).integers(0, 255, (240, 320, 3)), "no 7 × 7 lattice"),
        (np.zeros((2, 2)), "no regular patch"),
        (np.full((9, 9), np.nan), "finite"),
        ("photo.png", "must be an array"),
        (np.broadcast_to(np.uint8(0), (6000, 6000)), "25 megapixels"),
    ],
)
def test_an_image_without_dots_is_refused(image, words):
    with pytest.raises(bl.InputError, match=words):
        find_dots(image, (7, 7))


def test_a_simulated_shape_is_measured_back_and_levelled():
    shape = bl.equilibrium(bl.thesis.case("A.3").model, 500)
    grid = measure(Scene(shape, tilt=0.2, noise=0, holes=0.1).render())
    assert grid.label == "simulated" and bl.sysid.compare(shape, grid).rms < 1e-4
    corners = level(grid).points[::31, ::31, 2]
    assert np.ptp(corners) < 5e-4 < 0.05 < np.ptp(grid.points[::31, ::31, 2])


def test_scenes_of_one_bladder_share_a_camera(small):
    shapes = [bl.equilibrium(small, p) for p in (0, 800)]
    grids = [Scene(shape, shape=(8, 8), turn=0.3, tilt=0.3).dots for shape in shapes]
    assert max(np.abs(c.residuals).max() for c in bl.sysid.compare(shapes, grids)) < 1e-12


def test_zero_depth_is_a_hole_and_wrong_depth_is_rejected(scene, photo):
    pixels = np.rint(photo.intrinsics.project(scene.dots.points)).astype(int)
    depth = photo.depth.copy()
    for (u, v), value in ((pixels[5, 5], 0), (pixels[20, 9], 0.8)):
        depth[v - 5 : v + 6, u - 5 : u + 6] = value
    grid = measure(Frame(photo.color, depth, photo.intrinsics))
    assert np.argwhere(~grid.placed).tolist() == [[5, 5], [20, 9]]
    np.testing.assert_allclose(grid.rejected[:, 2], [0.8])
    with pytest.raises(bl.InputError, match="only 0 of 1024 have a depth"):
        measure(Frame(photo.color, 0 * depth, photo.intrinsics))


@pytest.mark.parametrize(("pressure", "turn"), [(500, 0), (125, 0.1), (4000, 0.1)])
def test_the_jagged_outline_of_a_dark_bladder_is_no_row_of_dots(pressure, turn):
    shape = bl.equilibrium(bl.thesis.case("A.3").model, pressure)
    scene = Scene(shape, turn=turn, skin=(30, 42, 62), table=(205, 200, 190), falloff=0.3)
    frame = scene.render()
    misses = find_dots(frame.color) - frame.intrinsics.project(scene.dots.points)
    assert np.isfinite(misses).mean() > 0.99 and np.nanmax(np.abs(misses)) < 1


@pytest.mark.parametrize(("dot", "blur"), [(0.007, 0), (0.006, 1.5)])
def test_dots_that_run_together_are_found_by_their_peaks(scans, dot, blur):
    frame = (scene := Scene(scans[132], dot=dot)).render()
    centres = find_dots(ndimage.gaussian_filter(1.0 * frame.color, (blur, blur, 0)))
    misses = (centres - frame.intrinsics.project(scene.dots.points))[scene.dots.placed]
    assert np.isfinite(misses).mean() > 0.99 and rms(misses) < 0.2
