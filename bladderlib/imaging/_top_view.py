"""A camera's view of one smooth face, and of the spots of ink on it."""

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from skimage.draw import polygon2mask

from .. import _checks as check
from .._threads import one_thread
from .._values import Floats, Points
from ..errors import InputError
from ..mesh._box import even_top
from ..surface import Surface
from ._d435 import DEPTH_POSITION, DEPTH_ROTATION
from ._marks import marks_on_top
from ._shape import ShapeLike
from .analysis import fit_surface
from .frame import Intrinsics
from .grid import Grid, upright

TABLE_BELOW = 0.127  # m behind the surface's furthest point


class TopView:
    """A `face` in the camera's frame, with a spot `dot` m wide at each (u, v) of `spots` (2, N)."""

    def __init__(self, face: Surface, spots: Floats, dot: float) -> None:
        along = face(spots[0], spots[1], du=1)
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        radii = np.stack([along, np.cross(face.normal(*spots), along)], axis=1)
        self._surface, self._spots, self._radii = face, face(*spots), radii * dot / 2

    @one_thread()
    def trace(self, lens: Intrinsics, from_depth_camera: bool) -> tuple[Floats, Floats]:
        """Depth without noise, and how squarely the surface faces the camera (NaN beside it)."""
        u, v = np.meshgrid(*[np.linspace(-0.5, 0.5, 64)] * 2)
        points = self._surface(u, v).reshape(-1, 3)
        table = points[:, 2].max() + TABLE_BELOW
        facing = np.abs(self._surface.normal(u, v)[..., 2]).ravel()
        y, x = np.mgrid[: lens.height, : lens.width]
        if from_depth_camera:
            points = (points - DEPTH_POSITION) @ DEPTH_ROTATION
            rays = lens.deproject(np.dstack([x, y]), 1.0)
            table = (table - DEPTH_POSITION[2]) / (rays @ DEPTH_ROTATION[2])
        # Across a flat triangle it is 1/z that is linear in the image.
        known = np.column_stack([1 / points[:, 2], facing])
        inverse, facing = LinearNDInterpolator(lens.project(points), known)(x, y).transpose(2, 0, 1)
        # The triangles fill the convex hull, but an inflated top's edges bow inward.
        pixels = lens.project(points).reshape(64, 64, 2)
        outline = np.vstack([np.rot90(pixels, turn)[0, :-1:3] for turn in range(4)])
        beside = ~polygon2mask(y.shape, outline[:, ::-1])
        inverse[beside] = facing[beside] = np.nan
        depth = np.where(np.isnan(inverse), table, 1 / inverse)
        return depth.astype(np.float32), facing

    @one_thread()
    def ink(self, lens: Intrinsics) -> Floats:
        """The share of each pixel that is ink, from 4 × 4 samples."""
        centres = lens.project(self._spots)
        ellipses = lens.project(self._spots[:, None] + self._radii) - centres[:, None]
        ink = np.zeros((lens.height, lens.width))
        for centre, axes, back in zip(centres, ellipses, np.linalg.pinv(ellipses), strict=True):
            reach = np.linalg.norm(axes, axis=0) + 1
            low = np.maximum(np.floor(centre - reach), 0).astype(int)
            high = np.minimum(np.ceil(centre + reach) + 1, [lens.width, lens.height]).astype(int)
            if (high > low).all():
                y, x = (np.mgrid[4 * low[1] : 4 * high[1], 4 * low[0] : 4 * high[0]] - 1.5) / 4
                radius = np.linalg.norm((np.dstack([x, y]) - centre) @ back, axis=2)
                inside = (0.5 + 4 * (1 - radius) / np.linalg.norm(back, axis=0).mean()).clip(0, 1)
                patch = ink[low[1] : high[1], low[0] : high[0]]
                patch += inside.reshape(len(patch), 4, -1, 4).mean(axis=(1, 3))
        return ink.clip(0, 1)


def top_of_shape(
    surface: ShapeLike, shape: tuple[int, int], pitch: float, distance: float
) -> tuple[Points, Floats]:
    """Markers in the camera's frame, and each dot's (u, v) on their spline, (2, rows, columns)."""
    if not (mesh := surface.model.mesh).top.size:
        raise InputError(
            "surface: its mesh has no top face to draw the dots on. Pass shape=None for no dots"
        )
    spans = (np.array(shape) - 1) * check.number("pitch", pitch, "positive")
    offsets = np.moveaxis(_even(shape), 0, -1) * spans
    places = np.moveaxis(marks_on_top(mesh, offsets), -1, 0)
    if np.abs(places).max() >= 0.5:
        raise InputError(f"{shape[0]} × {shape[1]} dots at a pitch of {pitch:g} m overrun the top")
    rest = mesh.points[mesh.top]
    middle = np.append(rest[..., :2].mean(axis=(0, 1)), rest[..., 2].max())
    markers = (even_top(mesh, surface.x) - middle) * [1, -1, -1] + [0, 0, distance]
    return markers, places


def top_of_grid(grid: Grid, distance: float) -> tuple[Points, Floats]:
    """The same for a scan, which is smoothed."""
    if grid.up[2] > -0.5 or np.nanmin(grid.points[..., 2]) < 0.05:
        standing = (grid.points - np.nanmean(grid.points, axis=(0, 1))) @ upright(grid.up).T
        grid = Grid(standing * [1, -1, -1] + [0, 0, distance])
    smooth = Surface(fit_surface(grid).resample(33))(*_even(grid.placed.shape))
    # The skin goes on for one pitch beyond the outer dots.
    markers = np.pad(smooth, [(1, 1), (1, 1), (0, 0)], mode="reflect", reflect_type="odd")
    places = _even(markers.shape[:2])[:, 1:-1, 1:-1]
    # Slide each dot over the smooth surface, to where the camera saw the real one.
    seen = grid.points * smooth[..., 2:] / grid.points[..., 2:]
    face = Surface(markers)
    u, v = places
    steps = np.stack([face(u, v, du=1), face(u, v, dv=1), smooth], axis=-1)
    slide = np.linalg.solve(steps, np.nan_to_num(seen - smooth)[..., None])[..., :2, 0]
    return markers, (places + np.moveaxis(slide, -1, 0)).clip(-0.5, 0.5)


def _even(shape: tuple[int, ...]) -> Floats:
    return np.array(np.meshgrid(*(np.linspace(-0.5, 0.5, n) for n in shape), indexing="ij"))
