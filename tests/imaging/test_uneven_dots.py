"""Dots whose size varies across the picture, and dots round a dent."""

from pathlib import Path

import numpy as np
import pytest
from dot_pictures import FAMILIES, cells, draw, errors, pressed, warped
from PIL import Image

import bladderlib as bl
from bladderlib.imaging import find_dots, measure, to_grid

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.mark.parametrize(("name", "side"), [("near_dots", 6), ("dent", 9)])
def test_drawn_samples_and_their_negatives(name, side):
    image = np.array(Image.open(SAMPLES / f"{name}.png"))
    true = np.loadtxt(SAMPLES / f"{name}.txt").reshape(side, side, 2)
    for each in (image, 255 - image):
        assert np.linalg.norm(find_dots(each, (side, side)) - true, axis=2).max() < 0.1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "family", ["perspective", "round", "crowded", "small", "dent", "narrow dent", "deep dent"]
)
def test_every_dot_is_found_in_its_cell(family, seed):
    assert errors(*FAMILIES[family](seed)).max() < 0.5


@pytest.mark.parametrize("seed", range(4))
def test_a_partly_hidden_dot_is_right_or_missing(seed):
    misses = errors(*FAMILIES["hidden"](seed))
    assert np.nanmax(misses) < 1 and np.isnan(misses).mean() < 0.2


@pytest.mark.parametrize("seed", range(7))
def test_warped_photographs(public, seed):
    misses = errors(*warped(seed, public))
    assert misses.max() < 1 and np.sqrt(np.mean(misses**2)) < 0.5


@pytest.mark.parametrize("width", [2.5, 10])
def test_a_speckle_near_a_missing_dot_is_no_dent(width):
    true = np.loadtxt(SAMPLES / "dent.txt").reshape(9, 9, 2)
    spots = true.copy()
    spots[1, 7] += 5  # as far as the dots in the dent have moved
    true[1, 7] = np.nan
    image = draw(spots.reshape(-1, 2), [np.eye(2) * width / 2] * 81, np.random.default_rng(0))
    np.testing.assert_allclose(find_dots(image, (9, 9)), true, atol=0.2)


@pytest.mark.parametrize("seed", [1, 4, 5])
def test_a_dent_keeps_its_dots_in_three_dimensions(seed):
    frame, true = pressed(seed)
    assert np.linalg.norm(measure(frame).points - true, axis=2).max() < 0.003
    shuffled = np.random.default_rng(seed).permutation(true.reshape(-1, 3))
    np.testing.assert_array_equal(to_grid(shuffled).points, true)


@pytest.mark.parametrize(("side", "error"), [(1, 0.008), (2, 0.01), (3, 0.012), (2, 0.1)])
def test_a_patch_of_wrong_depths_is_no_dent(side, error):
    xy = 0.009 * cells((32, 32))
    dots = np.dstack([xy, 0.55 + 0.02 * np.exp(-((xy - 0.06) ** 2).sum(axis=2) / 0.02**2)])
    wrong = np.zeros((32, 32), dtype=bool)
    wrong[8 : 8 + side, 9 : 9 + side] = True
    dots[wrong, 2] += error
    np.testing.assert_array_equal(to_grid(dots.reshape(-1, 3)).placed, ~wrong)


@pytest.mark.parametrize("seed", range(10))
def test_noise_does_not_make_a_patch_of_wrong_depths_a_dent(seed):
    depths = np.random.default_rng(seed).normal(0.55, 0.001, (32, 32))
    depths[15:17, 15:17] += 0.014
    grid = to_grid(np.dstack([0.009 * cells((32, 32)), depths]).reshape(-1, 3))
    assert not grid.placed[15:17, 15:17].any()


@pytest.mark.parametrize(("scatter", "missing"), [(0.1, 0), (0.06, 0.25)])
def test_scatter_is_not_followed_as_if_it_were_a_dent(scatter, missing):
    rng = np.random.default_rng(0)
    dots = np.dstack([cells((20, 20)) + rng.normal(0, scatter, (20, 20, 2)), np.full((20, 20), 50)])
    dots[rng.random((20, 20)) < missing] = np.nan
    np.testing.assert_array_equal(to_grid(dots.reshape(-1, 3), (20, 20)).points, dots)


def test_no_lattice_is_threaded_through_noise():
    with pytest.raises(bl.InputError, match="no 12 × 12 lattice"):
        find_dots(np.random.default_rng(0).normal(100, 30, (80, 80)), (12, 12))
