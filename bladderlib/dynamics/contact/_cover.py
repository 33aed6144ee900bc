"""A loose, quilted sheet over a bed of bladders, which keeps a limb from falling between them.

It lies on each bladder's skin, and hangs into the gaps half-way down the walls. Each half of a span
is taken to rise and sink with the wall that it hangs from, and hands its load to that wall. The
sheet has no tension of its own, and does not join one bladder to the next.
"""

from functools import lru_cache

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from ..._values import Points
from ...mesh import Mesh
from .._term import State
from ._skin import Samples, skin_of

QUILT = 1e6  # Pa/m: its padding's stiffness, as of 15 mm of foam
GIVE = 0.6  # how firm the sheet is over a gap, against the skin
SPAN = 0.8  # of a gap, from each side: the halves overlap, so that a tilt opens no slit


class Cover:
    """Samples `spacing` apart: the skin's own, and then the sheet's, over a `gap`.

    ties     the skin's sample that each moves with
    follows  (P, 3): 1 along each axis on which it does, and otherwise 0
    areas    in m², and less where the sheet gives
    """

    def __init__(self, mesh: Mesh, spacing: float, gap: float) -> None:
        self.skin = skin_of(mesh, spacing)
        samples = Samples(self.skin, State(mesh.points, 0 * mesh.points))
        skin, half = samples.values[:3].T, np.ptp(mesh.points[:, :2], axis=0) / 2 + SPAN * gap
        counts = np.ceil(2 * half / spacing) if gap else [0, 0]
        axes = (h * ((2 * np.arange(n) + 1) / n - 1) for h, n in zip(half, counts, strict=True))
        plan = np.stack(np.meshgrid(*axes, [skin[:, 2].max() / 2]), axis=-1).reshape(-1, 3)
        edges = ConvexHull(skin[:, :2]).equations
        sheet = plan[(plan[:, :2] @ edges[:, :2].T + edges[:, 2]).max(axis=1) > 0]
        hung = KDTree(skin * [1, 1, 10]).query(sheet * [1, 1, 10])[1]
        self.ties = np.append(np.arange(len(skin)), hung)
        self.follows = np.vstack([np.ones(skin.shape), np.tile([0, 0, 1], (len(sheet), 1))])
        self.offsets = np.vstack([skin, sheet]) - self.follows * skin[self.ties]
        self.areas = np.append(samples.areas, np.full(len(sheet), GIVE * spacing**2))
        self.overhang = SPAN * gap

    def points(self, samples: Samples) -> Points:
        """Where they all are, given the whole skin's `samples`."""
        return self.follows * samples.values[:3].T[self.ties] + self.offsets


cover_of = lru_cache(maxsize=8)(Cover)
