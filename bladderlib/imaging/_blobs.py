"""Round spots in an image, at every size and of either polarity."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from skimage.filters import gaussian
from skimage.transform import downscale_local_mean

from .._values import Floats, Mask

SIGMAS = (1.1, 1.6)  # px, in each halving of the image
SIGNIFICANT = 3.5  # times the noise
SUMMIT = 2  # times sigma: how far slope and curvature may put a spot from its summit
FAINT = 0.3  # of the strength of the spots around


@dataclass(frozen=True)
class Blobs:
    """The spots of one size (`sigma`, in px) and `sign` (+1 for light)."""

    sigma: float
    sign: int
    xy: Floats
    strength: Floats

    def prominent(self) -> "Blobs":
        """Without the spots that are far fainter than several of their neighbours."""
        xy, strength = self.xy, self.strength
        for _ in range(2):
            if len(xy) > 12:
                around = strength[KDTree(xy).query(xy, k=13)[1]]
                kept = strength > FAINT * np.sort(around, axis=1)[:, -4]
                xy, strength = xy[kept], strength[kept]
        return Blobs(self.sigma, self.sign, xy, strength)

    def within(self, region: Mask | None) -> "Blobs":
        """Only the spots inside a region of the image, if there is one."""
        if region is None:
            return self
        at = np.rint(self.xy[:, ::-1]).astype(int).clip(0, np.array(region.shape) - 1)
        kept = region[tuple(at.T)]
        return Blobs(self.sigma, self.sign, self.xy[kept], self.strength[kept])


def find_blobs(gray: Floats, region: Mask | None, most: int, widest: float) -> Iterator[Blobs]:
    """Peaks of the Hessian's weaker curvature, which an edge or a line does not have.

    Each size and sign gives its `most` strongest, in order.
    """
    step = 1
    while step * SIGMAS[0] < widest / 2 and min(gray.shape) >= 8:
        for sigma in SIGMAS:
            smooth = gaussian(gray, sigma, preserve_range=True, truncate=3.5)
            mean, spread = _curvatures(smooth)
            # A drawn image has no noise but that of rounding, hence the floor.
            noise = max(1.48 * np.median(np.abs(mean[::3, ::3])), 2e-4 * np.ptp(smooth))
            for sign in (1, -1):
                response = -sign * mean - spread
                # Dots that fill the image would be taken for its noise.
                least = min(SIGNIFICANT * noise, 0.2 * response.max(initial=0))
                xy, strength = _peaks(response, least)
                # A step in a jagged edge curves like a dot, but it is on a slope, not a summit.
                kept = np.argsort(-strength)
                kept = kept[_slopes(smooth, xy[kept] + 1) < SUMMIT * sigma * strength[kept]]
                xy, strength = (xy[kept] + 1.5) * step - 0.5, strength[kept] * sigma**2
                blobs = Blobs(sigma * step, sign, xy, strength).within(region)
                yield replace(blobs, xy=blobs.xy[:most], strength=blobs.strength[:most])
        height, width = gray.shape
        gray, step = downscale_local_mean(gray[: height // 2 * 2, : width // 2 * 2], 2), 2 * step


def _curvatures(a: Floats) -> tuple[Floats, Floats]:
    """The Hessian's eigenvalues inside the border, as their mean and half their difference."""
    xx = a[1:-1, 2:] + a[1:-1, :-2] - 2 * a[1:-1, 1:-1]
    yy = a[2:, 1:-1] + a[:-2, 1:-1] - 2 * a[1:-1, 1:-1]
    xy = (a[2:, 2:] + a[:-2, :-2] - a[2:, :-2] - a[:-2, 2:]) / 4
    return (xx + yy) / 2, np.sqrt((xx - yy) ** 2 / 4 + xy**2)


def _slopes(a: Floats, xy: Floats) -> Floats:
    x, y = np.rint(xy).astype(int).T
    return np.hypot(a[y, x + 1] - a[y, x - 1], a[y + 1, x] - a[y - 1, x]) / 2


def _peaks(response: Floats, least: float) -> tuple[Floats, Floats]:
    """Local maxima, each moved to the top of a parabola. Of two that tie, the first counts."""
    y, x = np.nonzero(response[1:-1, 1:-1] > least)
    y, x = y + 1, x + 1
    for dy, dx in ((0, 1), (1, 0), (1, 1), (1, -1)):
        top = (response[y, x] > response[y - dy, x - dx]) & (
            response[y, x] >= response[y + dy, x + dx]
        )
        y, x = y[top], x[top]
    peak = response[y, x]
    before = np.column_stack([response[y, x - 1], response[y - 1, x]]) - peak[:, None]
    after = np.column_stack([response[y, x + 1], response[y + 1, x]]) - peak[:, None]
    return np.column_stack([x, y]) + (before - after) / (2 * (before + after)), peak
