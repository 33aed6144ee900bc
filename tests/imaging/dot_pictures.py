"""Seeded families of pictures of dots whose true centres are known. They owe nothing to Scene.

Run this file to measure the finder on them:

    python tests/imaging/dot_pictures.py [pictures] [family ...]
"""

import io
import os
import re
import sys
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.transform import ProjectiveTransform, warp

import bladderlib as bl

SIZE = np.array([640, 480])
PHOTOGRAPHS = (1, 3, 5, 6, 9, 10, 13)
LENS = bl.imaging.Intrinsics(640, 480, 613.2, 613.2, 319.5, 239.5)


def rotation(angle):
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def cells(shape):
    """(column, row) of each dot, from the middle of the lattice."""
    return np.dstack(np.mgrid[: shape[0], : shape[1]][::-1]) - (np.array(shape[::-1]) - 1) / 2


def steps(place, at):
    """The pixels moved for a step along a row and along a column: (..., 2, 2)."""
    return np.stack([(place(at + h) - place(at - h)) / 2e-3 for h in 1e-3 * np.eye(2)], axis=-2)


def draw(centres, radii, rng):
    """Ellipses, each with two radii as vectors: light or dark, blurred, shaded and noisy."""
    ink = np.zeros(SIZE[::-1])
    for centre, axes in zip(centres, radii, strict=True):
        reach = np.linalg.norm(axes, axis=0) + 1
        low = np.maximum(centre - reach, 0).astype(int)
        high = np.minimum(centre + reach + 2, SIZE).astype(int)
        if (high > low).all():
            y, x = (np.mgrid[4 * low[1] : 4 * high[1], 4 * low[0] : 4 * high[0]] - 1.5) / 4
            inside = np.linalg.norm((np.dstack([x, y]) - centre) @ np.linalg.inv(axes), axis=2) < 1
            patch = ink[low[1] : high[1], low[0] : high[0]]
            patch += inside.reshape(len(patch), 4, -1, 4).mean(axis=(1, 3))
    ink = ndimage.gaussian_filter(ink.clip(0, 1), rng.uniform(0.4, 0.7))
    image = 200 - 140 * ink if rng.random() < 0.5 else 70 + 140 * ink
    image *= np.linspace(rng.uniform(0.5, 1), 1, SIZE[0])
    return (image + rng.normal(0, rng.uniform(0, 3), image.shape)).clip(0, 255).astype(np.uint8)


def picture(place, shape, fill, rng, spoilt=False, foreshortened=True):
    """The image and true centres of dots `fill` of a pitch wide, which `place` takes to pixels.

    If `spoilt`, 2 % of the dots are missing, and there is a speckle like them for every 20 dots.
    """
    at = cells(shape)
    seen = rng.random(shape) >= 0.02 * spoilt
    speckles = rng.uniform(at[0, 0], at[-1, -1], (spoilt * max(seen.size // 20, 3), 2))
    spots = np.vstack([at[seen], speckles])
    radii = steps(place, spots) * fill / 2
    if not foreshortened:
        radii = np.linalg.svd(radii)[1][:, 1, None, None] * np.eye(2)
    return draw(place(spots), radii, rng), np.where(seen[..., None], place(at), np.nan)


def perspective(seed, sides=(6, 10), widths=(12, 40), fills=(0.2, 0.8), gap=2.5, **options):
    """A card whose nearest dot, of one of these `widths`, is 1.3 to 3 times its furthest's size."""
    rng = np.random.default_rng(seed)
    while True:
        shape = tuple(rng.integers(*sides, 2))
        at, fill, ratio = cells(shape), rng.uniform(*fills), rng.uniform(1.3, 3)
        away, turn = rotation(rng.uniform(0, 2 * np.pi)), rotation(rng.uniform(-0.5, 0.5))
        slope = away[0] * (ratio - 1) / (ratio + 1) / (at @ away[0]).max()
        view = away.T @ np.diag([rng.uniform(0.6, 1), 1]) @ away @ turn

        def seen(at, view=view, slope=slope):
            return at @ view / (1 + at @ slope)[..., None]

        sizes = fill * np.linalg.svd(steps(seen, at))[1]
        scale = rng.uniform(*widths) / sizes.max()
        low, high = seen(at).min(axis=(0, 1)), seen(at).max(axis=(0, 1))
        fits = (scale * (high - low + sizes.max()) < SIZE - 10).all()
        least = scale * sizes.min()
        apart = least / fill - least >= gap
        if fits and apart and least >= 2 and (sizes[..., 0] < 3 * sizes[..., 1]).all():
            shift = SIZE / 2 - scale * (low + high) / 2
            return picture(lambda at: scale * seen(at) + shift, shape, fill, rng, **options)  # noqa: B023


def dent(seed, sides=(8, 15), shifts=(0.1, 0.5), widest=3, **options):
    """Dots pushed apart, drawn together or dragged sideways by `shifts` of a pitch, anywhere."""
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(*sides, 2))
    pitch = min(rng.uniform(20, 36), 340 / max(shape))
    middle, turn = rng.uniform(-1, 1, 2) * cells(shape)[-1, -1], rotation(rng.uniform(-0.4, 0.4))
    shift, sign = rng.uniform(*shifts), rng.integers(-1, 2)
    narrowest = max(0.4, (2.5 if sign < 0 else 1.4) * shift)  # any narrower, and it would fold
    width = rng.uniform(narrowest, max(narrowest, widest))
    drag = rotation(rng.uniform(0, 2 * np.pi))[0]

    def place(at):
        r = (at - middle) / width
        bell = np.exp(-(r**2).sum(axis=-1, keepdims=True) / 2)
        return (
            at + shift * bell * (sign * np.e**0.5 * r if sign else drag)
        ) @ turn * pitch + SIZE / 2

    fill = rng.uniform(0.22, 0.45 if pitch > 15 else 0.3)
    return picture(place, shape, fill, rng, foreshortened=False, **options)


def pressed(seed, side=32):
    """A Frame, and its true points, of dots 9 mm apart with a dent or a bump 5 to 40 mm deep."""
    rng = np.random.default_rng(seed)
    distance, turn = 0.55 * max(side / 32, 0.5), rotation(rng.uniform(-0.4, 0.4))
    depth = 0.005 * 8 ** rng.random() * rng.choice([-1, 1])
    width = max(0.005, 0.55 * abs(depth)) * rng.uniform(1, 1.5)  # no wall steeper than 48°
    middle = 0.009 * rng.uniform(-1, 1, 2) * (side - 1) / 2 @ turn

    def z(xy):
        return distance + depth * np.exp(-((xy - middle) ** 2).sum(axis=-1) / (2 * width**2))

    def points(at):
        xy = 0.009 * at @ turn
        return np.concatenate([xy, z(xy)[..., None]], axis=-1)

    image, _ = picture(lambda at: LENS.project(points(at)), (side, side), 0.25, rng)
    rays = (np.dstack(np.mgrid[:480, :640][::-1]) - [LENS.cx, LENS.cy]) / LENS.fx
    seen = np.full(image.shape, distance)
    for _ in range(8):
        seen = z(rays * seen[..., None])
    seen = (seen + rng.normal(0, 0.001, seen.shape)).round(3)
    return bl.imaging.Frame(np.dstack([image] * 3), seen, LENS), points(cells((side, side)))


def photograph(folder, number):
    """One of OpenCV's photographs of a 7 × 7 card, and the centres listed for it."""
    listed = (folder / f"dot_photos/circles_corners{number}.dat").read_text()
    true = np.array(re.findall(r"[\d.]+e[+-]\d+", listed), dtype=float).reshape(7, 7, 2)
    return np.array(Image.open(folder / f"dot_photos/circles{number}.png")), true


def warped(seed, folder=None):
    """A photograph turned, tilted, rescaled and cropped, then shaded, blurred and compressed."""
    rng = np.random.default_rng(seed)
    image, true = photograph(
        folder or Path(os.environ["BLADDERLIB_SAMPLES"]), PHOTOGRAPHS[seed % 7]
    )
    at = true.reshape(-1, 2) - (middle := true.mean(axis=(0, 1)))
    away, ratio = rotation(rng.uniform(0, 2 * np.pi)), rng.uniform(1, 2)
    matrix = np.eye(3)
    matrix[:2, :2] = (
        rotation(rng.uniform(-3, 3)) @ away.T @ np.diag([rng.uniform(0.7, 1), 1]) @ away
    )
    matrix[2, :2] = away[0] * (ratio - 1) / (ratio + 1) / np.abs(at @ away[0]).max()
    view = ProjectiveTransform(np.array([[1, 0, -middle[0]], [0, 1, -middle[1]], [0, 0, 1]]))
    view += ProjectiveTransform(matrix)
    at = view(true.reshape(-1, 2))
    scale = rng.uniform(150, 600) / np.ptp(at, axis=0).max()
    margin = scale * np.ptp(at, axis=0).max() * rng.uniform(0.08, 0.3)
    u, v = margin - scale * at.min(axis=0)
    view += ProjectiveTransform(np.array([[scale, 0, u], [0, scale, v], [0, 0, 1]]))
    true = view(true.reshape(-1, 2))
    size = (true.max(axis=0) + margin).astype(int)[::-1]
    image = warp(image, view.inverse, output_shape=size, order=3, mode="edge", preserve_range=True)
    shade = ndimage.zoom(rng.uniform(0.4, 1, (3, 3)), size / 3, order=2)
    image = ndimage.gaussian_filter(image * shade, rng.uniform(0, 1) * size.max() / 300)
    image = (image + rng.normal(0, rng.uniform(0, 4), size)).clip(0, 255).astype(np.uint8)
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(30, 95)))
    image = np.array(Image.open(file))
    return (255 - image if seed % 2 else image), true.reshape(7, 7, 2)


def faint(seed):
    """A mild perspective, blurred by up to a third of a dot, with noise of 10 to 33 grey levels."""
    rng = np.random.default_rng(seed)
    width = np.exp(rng.uniform(np.log(3), np.log(22)))
    pitch, slope = min(width * rng.uniform(2, 4), 44), rng.uniform(-0.03, 0.03, 2)
    image, true = picture(
        lambda at: pitch * at / (1 + at @ slope)[..., None] + SIZE / 2, (7, 8), width / pitch, rng
    )
    image = ndimage.gaussian_filter(image * 1.0, rng.uniform(0, width / 3))
    return image + rng.normal(0, 100 / rng.uniform(3, 10), image.shape), true


def hidden(seed):
    """A perspective with a rod across it, and cropped through its outermost dots."""
    image, true = perspective(seed)
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:480, :640]
    across = (np.dstack([x, y]) - true[2, 2]) @ rotation(rng.uniform(0, np.pi))
    rod = (np.abs(across[..., 0] - rng.uniform(-9, 9)) < rng.uniform(2, 8)) & (across[..., 1] > 0)
    image[rod] = rng.integers(0, 255)
    return image[: int(true[..., 1].max()) + 5, : int(true[..., 0].max()) + 5], true


FAMILIES = {
    "perspective": perspective,
    "round": partial(perspective, foreshortened=False),
    "crowded": partial(perspective, widths=(20, 40), fills=(0.8, 0.93), gap=1),
    "small": partial(perspective, sides=(7, 20), widths=(4, 12)),
    "small, crowded": partial(
        perspective, sides=(7, 20), widths=(4, 10), fills=(0.4, 0.75), gap=1.5
    ),
    "perspective, spoilt": partial(perspective, sides=(7, 16), widths=(5, 30), spoilt=True),
    "dent": dent,
    "narrow dent": partial(dent, shifts=(0.15, 0.4), widest=0.8),
    "deep dent": partial(dent, shifts=(0.5, 1)),
    "dent, spoilt": partial(dent, spoilt=True),
    "fine dent, spoilt": partial(dent, sides=(32, 33), spoilt=True),
    "faint": faint,
    "hidden": hidden,
    "warped": warped,
}


def errors(image, true):
    """Each centre's error in px: NaN if it is missing, and infinite if there is no such dot.

    A lattice has no mark to tell which way up it is, so the best quarter turn or mirror counts.
    """
    found = bl.imaging.find_dots(image, true.shape[:2])
    turns = [np.rot90(f, k) for f in (found, found[::-1]) for k in range(4)]
    turns = [f for f in turns if f.shape == true.shape]
    found = min(turns, key=lambda f: np.nanmean(np.abs(f - true)))
    invented = np.isnan(true[..., 0]) & np.isfinite(found[..., 0])
    return np.where(invented, np.inf, np.linalg.norm(found - true, axis=2))[
        np.isfinite(true[..., 0]) | invented
    ]


if __name__ == "__main__":
    for name in sys.argv[2:] or FAMILIES:
        results = []
        for seed in range(1000, 1000 + int(sys.argv[1]) if sys.argv[1:] else 1040):
            try:
                results.append(errors(*FAMILIES[name](seed)))
            except bl.InputError:
                results.append(np.zeros(0))
        every = np.concatenate(results)
        print(
            f"{name}: {sum(not len(e) for e in results)} pictures refused. Of {len(every)} dots, "
            f"{np.isnan(every).sum()} missing and {(every > 1).sum()} over 1 px off; "
            f"the rest {np.sqrt(np.mean(every[every <= 1] ** 2)):.2f} px RMS"
        )
