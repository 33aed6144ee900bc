"""Sub-pixel centres of dots: a wide one from its outline, and a small one from its brightness."""

import numpy as np
from scipy import ndimage
from skimage.measure import find_contours

from .._values import Floats
from ._blobs import Blobs
from ._lattice import regular_patches
from .grid import link_lengths

WIDE = 5.5  # px: a dot this wide has a flat middle, and an outline
SAMPLES = 48  # points on each outline


def outlined(gray: Floats, blobs: Blobs, count: int) -> Blobs | None:
    """The spots whose outlines are ellipses, or None if no lattice of them has wide dots.

    The `count` strongest of `blobs` give only a rough size and contrast, so each dot may have its
    own. A spot's strength is its radius times the root of its contrast, which glare may lower.
    """
    sigma, peaks = blobs.sigma, blobs.xy[:count]
    grain = np.median(np.abs(np.diff(gray[::3]))) / np.median(blobs.strength[:count])
    # Blur no more than the noise demands, or close dots would run together.
    smooth = ndimage.gaussian_filter(
        blobs.sign * gray, np.clip(6 * grain, max(0.4, sigma / 12), sigma / 2)
    )
    ink = ndimage.white_tophat(
        smooth, int(12 * sigma) | 1
    )  # takes away what is far wider than a dot
    noise = np.quantile(ink[::3, ::3], 0.3)
    contrast = ndimage.maximum_filter(ink, int(2 * sigma + 3) | 1) - noise
    least = max(0.3 * np.median(_at(contrast, peaks)), 3 * noise)
    ink -= noise + np.maximum(contrast, least) / 2  # zero halfway up each dot's edge
    if np.quantile(_at(ndimage.uniform_filter((ink > 0).astype(ink.dtype), 5), peaks), 0.95) < 0.7:
        return None  # hardly a spot fills 5 × 5 pixels, so spare the cost of outlines

    points = _outlines(ink)
    xy, radius, roughness = _ellipses(points)
    strength = radius * np.sqrt(np.median(_at(contrast, points), axis=1))
    margin = np.minimum(xy, np.array(gray.shape[::-1]) - 1 - xy).min(axis=1)
    kept = (roughness < 0.25) & (margin > 0.75 * radius)  # the image's edge may cut off a little
    xy, radius, roughness, strength = (a[kept] for a in (xy, radius, roughness, strength))
    regular = regular_patches(xy, strength)
    if not regular.size and sigma > 3 and len(xy) > count / 2:
        regular = np.arange(len(xy))  # plainly wide dots, even if no lattice will be found in them
    if 2 * radius[regular].max(initial=0) < WIDE:
        return None
    # A dot that is partly hidden, or has run into another spot, is rougher than the rest.
    kept = roughness < np.maximum(6 * np.median(roughness[regular]), 0.04 + 0.1 / radius)
    sigma = np.median(radius[regular]) / np.sqrt(2)  # the blur at which such a disc stands out most
    return Blobs(sigma, blobs.sign, xy[kept], strength[kept])


def _at(image: Floats, xy: Floats) -> Floats:
    return ndimage.map_coordinates(image, [xy[..., 1], xy[..., 0]], order=0, mode="nearest")


def _outlines(image: Floats) -> Floats:
    """Points (u, v) round each patch where the image is positive: (patches, SAMPLES, 2)."""
    lines = [line for line in find_contours(image, 0, positive_orientation="high") if len(line) > 6]
    points = np.array([line[np.arange(SAMPLES) * (len(line) - 1) // SAMPLES] for line in lines])
    v, u = np.moveaxis(points.reshape(-1, SAMPLES, 2), 2, 0)
    area = (u * np.roll(v, 1, axis=1) - v * np.roll(u, 1, axis=1)).sum(axis=1) / 2
    return np.dstack([u, v])[area > 0]  # the outline of a hole, such as a glint, runs backwards


def _ellipses(points: Floats) -> tuple[Floats, Floats, Floats]:
    """The centre, mean radius and roughness of the best ellipse through each row of points.

    Four fifths of the points lie within `roughness` radii of it. Those far off count for little.
    """
    middle = points.mean(axis=1, keepdims=True)
    u, v = np.moveaxis(points - middle, 2, 0)
    terms = np.dstack([u * u, 2 * u * v, v * v, -2 * u, -2 * v])  # on a conic, terms @ fit = 1
    weights = np.ones_like(u)
    for _ in range(5):
        weighted = terms.mT * weights[:, None]
        fit = np.linalg.solve(weighted @ terms + 1e-9 * np.eye(5), weighted.sum(axis=2)[..., None])
        form = fit[:, [[0, 1], [1, 2]], 0]
        centre = (np.linalg.pinv(form) @ fit[:, 3:]).mT
        form /= 1 + centre @ form @ centre.mT
        spokes = points - middle - centre
        miss = np.abs(np.sqrt(np.abs((spokes @ form * spokes).sum(axis=2))) - 1)
        weights = 1 / (1 + (miss / (3 * np.median(miss, axis=1, keepdims=True) + 0.01)) ** 2) ** 2
    low, high = np.linalg.eigvalsh(form).T  # 1 / the square of each semi-axis
    roughness = np.where(low > high / 25, np.quantile(miss, 0.8, axis=1), np.inf)
    return (middle + centre)[:, 0], (np.abs(low * high) + 1e-30) ** -0.25, roughness


def refine(gray: Floats, rough: Floats, sigma: float) -> Floats:
    """Centres of small light dots, (rows, columns, 2), from `rough` ones at the scale `sigma`."""
    known = np.isfinite(rough[..., 0])
    pitch = min(float(np.nanpercentile(links, 10)) for links in link_lengths(rough))
    radius = max(min(2.5 * sigma + 0.3, 0.5 * pitch), 2.0)
    centres = rough.copy()
    centres[known] = _balance(gray, rough[known], radius)
    return centres


def _balance(gray: Floats, start: Floats, radius: float) -> Floats:
    """The point about which a dot's brightness balances, once the light's slope is taken away."""
    reach = int(radius + 2.5)
    offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T.astype(np.float32)
    origin = np.rint(start).astype(int)
    x, y = np.moveaxis(origin[:, None] + offsets.astype(int), 2, 0)
    patches = gray[y.clip(0, gray.shape[0] - 1), x.clip(0, gray.shape[1] - 1)]
    centre = (start - origin).astype(np.float32)

    distance = np.linalg.norm(offsets - centre[:, None], axis=2)
    plane = np.column_stack([np.ones(len(offsets)), offsets])
    ring = np.abs(distance - radius - 0.3) < 1.2
    weights, level = ring * 1.0, np.nanmedian(np.where(ring, patches, np.nan), axis=1)[:, None]
    contrast = np.abs(np.where(distance < radius, patches - level, 0).max(axis=1, keepdims=True))
    for _ in range(2):
        weights = (
            ring / (1 + ((patches - level) / (0.1 * contrast + 1e-30)).clip(-1e3, 1e3) ** 2) ** 2
        )
        weighted = plane.T * weights[:, None]
        level = (
            np.linalg.solve(weighted @ plane + 1e-12 * np.eye(3), weighted @ patches[..., None])
        )[..., 0] @ plane.T
    spots = (patches - level).astype(np.float32)

    for _ in range(6):
        d = offsets - centre[:, None]
        taper = (1 - (d[..., 0] ** 2 + d[..., 1] ** 2) / radius**2).clip(0)
        mass = (spots * taper**2).sum(axis=1)
        # Newton's step: the window moves with the centre, which takes back part of each move.
        slope = mass - 2 * (spots * taper * (1 - taper)).sum(axis=1)
        moment = np.einsum("pk,pki->pi", spots * taper**2, d)
        step = moment / np.maximum(np.maximum(slope, 0.25 * mass), 1e-30)[:, None]
        centre = centre + step.clip(-radius / 4, radius / 4)
    return origin + centre
