"""Sub-pixel centres of dots that have been roughly found."""

import numpy as np

from .._values import Floats
from .grid import link_lengths

WIDE = 7.0  # px: a window this large holds a dot with a flat middle


def refine(gray: Floats, rough: Floats, sigma: float) -> Floats:
    """Centres of light dots, (rows, columns, 2), from `rough` ones found at the scale `sigma`."""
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
    if radius > WIDE:  # only the outline counts, so that glints and uneven light inside do not
        top = np.nanquantile(
            np.where(distance < radius, spots, np.nan), 0.85, axis=1, keepdims=True
        )
        spots = spots.clip(0.2 * top, 0.8 * top) - 0.2 * top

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
