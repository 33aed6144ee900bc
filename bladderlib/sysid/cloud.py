"""A depth camera's view of a bladder that has no marks on it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from .. import _checks as check
from .._values import Floats, Indices, Mask, Points, Value
from ..dynamics.materials.shell import Shell
from ..dynamics.model import Bladder
from ..dynamics.results import Shape
from ..errors import InputError
from ..imaging import Frame
from ..imaging.grid import LABELS, direction, upright
from ._data import BLOCKS, Data, Values, checked_pressure, is_stray
from ._registration import Feet, Unmarked, Wall
from ._table_top import off_the_table
from .comparison import Pose

MAX_POINTS = 10**7
FEWEST = 50
USED = 10_000  # of each cloud: their noise then averages to a hundredth, far below other errors


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Cloud(Value):
    """A point cloud of a bladder at rest, from a depth camera, as an observation for `fit`.

    The bladder needs no marks. The fit shrinks the points' distances from the model's wall.

    Parameters
    ----------
    points
        (P, 3) in m, in the camera's frame, or a depth `Frame`. There may be holes (NaN, or points
        at the origin), strays, and the table that the bladder stands on. All the clouds of a fit
        must come from one camera position.
    pressure
        Gauge pressure in Pa, a dict of them by chamber, or None to have it fitted.
    side
        Roughly the direction in which the camera stands, in the model's frame: by default above.
    outside
        True if the points are on the outside of the wall, half its thickness beyond the mesh, as a
        real camera's are. By default that is so for a measured Frame, and other points are taken
        to be on the mesh itself.
    label
        "measured", "simulated" or "synthetic": what figures call it. A Frame brings its own.
    """

    points: Points
    pressure: float | dict[str, float] | None
    side: Floats
    outside: bool
    label: str

    def __init__(
        self,
        points: ArrayLike | Frame,
        pressure: float | Mapping[str, float] | None = None,
        *,
        side: ArrayLike = (0.0, 0.0, 1.0),
        outside: bool | None = None,
        label: str = "measured",
    ) -> None:
        if isinstance(frame := points, Frame):
            pixels = np.argwhere(frame.depth > 0)[:, ::-1]
            points = frame.intrinsics.deproject(pixels, frame.depth[frame.depth > 0])
            label = frame.label
        points = check.array("points", points, holes=True)
        if points.ndim < 2 or points.shape[-1] != 3:
            raise InputError(f"points must have shape (any, 3), not {points.shape}")
        if len(points := points.reshape(-1, 3)) > MAX_POINTS:
            raise InputError(f"points: {len(points):,} is over the limit of {MAX_POINTS:,}")
        points = points[np.isfinite(points).all(axis=1) & points.any(axis=1)]
        if len(points) < FEWEST:
            raise InputError(f"points: only {len(points)} have a depth, and a cloud needs {FEWEST}")
        self._set(
            points=points,
            pressure=checked_pressure(pressure),
            outside=isinstance(frame, Frame) and label == "measured"
            if outside is None
            else check.option("outside", outside, (True, False)),
            side=direction("side", side),
            label=check.option("label", label, LABELS),
        )

    def __repr__(self) -> str:
        pressure = "an unknown pressure" if self.pressure is None else f"{self.pressure} Pa"
        return f"Cloud({self.label}, {len(self.points):,} points at {pressure})"

    @classmethod
    def _data(cls, model: Bladder, seen: Mapping[int, "Cloud"], pitch: float | None) -> list[Data]:
        return [Clouds(model, seen)]


@dataclass(frozen=True, eq=False, repr=False)
class CloudComparison:
    """A point cloud laid on its fitted shape, as in a fit's `comparisons`.

    Parameters
    ----------
    shape
        The model's shape.
    cloud
        The observation.
    pose
        The rigid motion from the camera's frame to the model's.
    measured
        The points that the fit used, (P, 3) in m, in the model's frame.
    predicted
        The nearest place on the wall to each, (P, 3) in m.
    residuals
        Their distances from there, (P,) in m, positive outside the wall.
    """

    shape: Shape
    cloud: Cloud
    pose: Pose
    measured: Points
    predicted: Points
    residuals: Floats

    @property
    def strays(self) -> Mask:
        """True for each point that is over four times the usual distance from the wall, (P,)."""
        return is_stray(self.residuals)

    @property
    def rms(self) -> float:
        """Root mean square of the residuals in m, without the strays."""
        return float(np.sqrt(np.mean(self.residuals[~self.strays] ** 2)))

    def __repr__(self) -> str:
        counts = f"{len(self.measured):,} points, {self.strays.sum():,} of them strays"
        return f"CloudComparison({counts}; the rest {1e3 * self.rms:.2f} mm RMS from the wall)"


class Clouds(Unmarked):
    name, background = "clouds", True
    advice = (
        "Check their pressures and units, the bladder's size, that the camera did not move, and "
        "that it saw most of the bladder, from the Cloud's `side`. Crop away any "
        "background but the table."
    )

    def __init__(self, model: Bladder, seen: Mapping[int, Cloud]) -> None:
        if not len(model.mesh.faces):
            raise InputError("model: a Cloud needs a mesh that has faces")
        clouds, firsts = [one.points for one in seen.values()], dict[int, int]()
        self.side = next(iter(seen.values())).side
        size = np.ptp(model.mesh.points, axis=0).max()
        clear, up = off_the_table(clouds, size)
        used = []
        for (at, one), kept in zip(seen.items(), clear, strict=True):
            if (before := firsts.setdefault(hash(one.points.tobytes()), at)) != at:
                raise InputError(f"observations[{before}] and [{at}] are the same capture")
            if (one.side != self.side).any():
                raise InputError(
                    f"observations[{at}] has another `side`, but clouds share a camera"
                )
            if kept.sum() < FEWEST or kept.mean() < max(own.mean() for own in clear) / 8:
                raise InputError(
                    f"observations[{at}] shows nothing that stands clear of the table. Leave it out"
                )
            drawn = np.random.default_rng(at).permutation(np.flatnonzero(kept))[:USED]
            used.append(one.points[np.sort(drawn)])
        super().__init__(model, seen, used)
        self.tolerable, self.draw = 0.01 * size, np.arange(len(self.points))
        if up is None or self.side[2] < 0.999:
            up = np.array([0.0, 0.0, 1.0])
        self.ups = np.outer([-1, 1], np.copysign(1, up[2]) * up)  # towards the camera first
        across = (self.points @ upright(self.ups[0]).T)[:, :2]
        rows, columns = BLOCKS * across.argsort(axis=0).argsort(axis=0).T // len(across)
        self.block = BLOCKS * rows + columns

    def match(self, values: Values, shapes: list[Shape]) -> list[Feet]:
        placed = self.placed(values)
        return [Wall(shape).feet(placed[self.member == at]) for at, shape in enumerate(shapes)]

    def residuals(self, values: Values, shapes: list[Shape], match: list[Feet]) -> Floats:
        arms = self.placed(values) - np.vstack(self._feet(shapes, match))
        return np.vecdot(arms, np.vstack([own.directions for own in match]))[:, None]

    def neighbours(self, shapes: list[Shape], match: list[Feet]) -> Indices:
        """By their feet, since points that are close in space have similar noise."""
        firsts = np.searchsorted(self.member, range(len(shapes)))
        others = [KDTree(feet).query(feet, [6])[1][:, 0] for feet in self._feet(shapes, match)]
        return np.array([self.draw, np.concatenate(others) + firsts[self.member]])

    def comparisons(self, values: Values, shapes: list[Shape]) -> list[CloudComparison]:
        placed, match, found = self.placed(values), self.match(values, shapes), []
        for at, feet in enumerate(self._feet(shapes, match)):
            points = placed[self.member == at]
            laid = points, feet, np.vecdot(points - feet, match[at].directions)
            found.append(CloudComparison(shapes[at], self.seen[at], self.pose(values), *laid))
        return found

    def _feet(self, shapes: list[Shape], match: list[Feet]) -> list[Points]:
        found = []
        for cloud, shape, own in zip(self.seen, shapes, match, strict=True):
            found.append(np.einsum("pk,pka->pa", own.shares, shape.x[own.nodes]))
            if cloud.outside and isinstance(shape.model.material, Shell):
                found[-1] += shape.thickness[own.faces, None] / 2 * own.directions
        return found
