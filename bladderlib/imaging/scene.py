"""What a depth camera would see of a marked surface."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial.transform import Rotation
from skimage.draw import polygon2mask

from .. import _checks as check
from .._threads import one_thread
from .._values import Floats, Points
from ..errors import InputError
from ..mesh._box import even_top
from ..surface import Surface
from .analysis import fit_surface
from .frame import Frame, Intrinsics
from .grid import Grid, lattice_shape, upright

SKIN, TABLE = (84, 124, 156), (74, 68, 62)
WHITE, BLACK = np.array([250, 250, 245]), np.array([22, 22, 26])
TABLE_BELOW = 0.127  # m behind the surface's furthest point
HOLE_SIZE = 1.5  # px: holes and depth noise come in patches, as a stereo camera's do
# As on a real D435, the depth camera is beside the colour camera, and 0.74° from parallel to it.
# Its point p is at DEPTH_ROTATION @ p + DEPTH_POSITION in the colour camera's frame, in m.
DEPTH_ROTATION = Rotation.from_rotvec([0.1, 0.7, 0.22], degrees=True).as_matrix()
DEPTH_POSITION = np.array([0.015, 0.0, 0.0006])


def d435_color(width: int, height: int) -> Intrinsics:
    """A typical D435's colour camera, whose field of view from top to bottom is fixed."""
    focal = 613.2 * height / 480
    return Intrinsics(width, height, focal, focal, width / 2 - 0.1, height / 2 - 0.8)


class Scene:
    """A marked surface under a camera, to `render` or to pass to `capture` in a camera's place.

    `surface` is a simulated Shape, whose top gets `shape` dots `pitch` m apart, and whose
    undeformed top is `distance` m from the camera. Or it is a Grid, which is smoothed and keeps
    its own dots; one in the camera's frame keeps its place as well.

    turn, tilt  about the camera's axis, and about x at `distance`, in radians
    dot, dark   the dots' width in m, and whether they are black and not white
    missing     the share of the dots that have rubbed off
    speckles    how many stray spots there are, of the dots' own size and colour
    noise       the depth's standard deviation in m
    holes       the share of the pixels that have no depth
    skin, table the colours of the surface and of what lies behind it: (red, green, blue), 0 to 255
    falloff     the share of the light that is lost from the image's right edge to its left
    gravity     which way is down in the camera's frame, for a camera with an accelerometer:
                (0, 0, 1) if it looks straight down

    `dots` is the truth: a Grid in the camera's frame, with NaN for the missing dots.
    """

    def __init__(
        self,
        surface: Any,
        *,
        shape: tuple[int, int] = (32, 32),
        pitch: float = 0.009,
        distance: float = 0.55,
        turn: float = 0.0,
        tilt: float = 0.0,
        dot: float = 0.002,
        dark: bool = False,
        missing: float = 0.0,
        speckles: int = 0,
        noise: float = 0.001,
        holes: float = 0.02,
        seed: int = 0,
        skin: Any = SKIN,
        table: Any = TABLE,
        falloff: float = 0.4,
        gravity: Any = None,
    ) -> None:
        self._ink = BLACK if dark else WHITE
        self._skin = check.shaped("skin", skin, (3,), "non-negative")
        self._table = check.shaped("table", table, (3,), "non-negative")
        self._falloff = _share("falloff", falloff)
        self._noise = check.number("noise", noise, "non-negative")
        self._holes = _share("holes", holes)
        self._rng = rng = np.random.default_rng(check.count("seed", seed, 0))
        distance = check.number("distance", distance, "positive")
        if isinstance(surface, Grid):
            markers, places, label = _from_grid(surface, distance)
        else:
            markers, places, label = _from_shape(surface, lattice_shape(shape), pitch, distance)
        angles = [check.number("turn", turn), check.number("tilt", tilt)]
        middle = np.array([0, 0, distance])  # not the surface's own, which moves as it inflates
        markers = (markers - middle) @ Rotation.from_euler("zx", angles).as_matrix().T + middle
        if markers[..., 2].min() < 0.01:
            raise InputError("surface reaches the camera; raise distance")
        self._surface = face = Surface(markers)

        gone = rng.permutation(places[0].size) < round(_share("missing", missing) * places[0].size)
        points = np.where(gone.reshape(*places[0].shape, 1), np.nan, face(*places))
        self.dots = Grid(points, label=label, gravity=gravity)
        if check.count("speckles", speckles, 0) > 10_000:
            raise InputError(f"speckles: {speckles:,} is over the limit of 10,000")
        spots = np.hstack([places.reshape(2, -1)[:, ~gone], rng.uniform(-0.5, 0.5, (2, speckles))])
        along = face(spots[0], spots[1], du=1)
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        radii = np.stack([along, np.cross(face.normal(*spots), along)], axis=1)
        self._spots, self._radii = face(*spots), radii * check.number("dot", dot, "positive") / 2
        self._view, self._picture = lru_cache(2)(self._trace), lru_cache(2)(self._paint)

    def render(self, intrinsics: Intrinsics | None = None) -> Frame:
        """A frame, with new noise each time. The default is a D435's colour image, 640 × 480."""
        intrinsics = d435_color(640, 480) if intrinsics is None else intrinsics
        check.instance("intrinsics", intrinsics, Intrinsics)
        color, counts = self._color(intrinsics), self._counts(intrinsics)
        return Frame(color, 0.001 * counts, intrinsics, 0.001, self.dots.label, self.dots.gravity)

    def __repr__(self) -> str:
        return f"Scene({self.dots.label}, {self.dots.placed.sum()} dots)"

    def _color(self, lens: Intrinsics) -> Any:
        clean = self._picture(lens)
        grain = 2 * self._rng.standard_normal((*clean.shape[:2], 1), dtype=np.float32)
        return (clean + grain + 0.5).clip(0, 255).astype(np.uint8)

    def _counts(self, lens: Intrinsics, from_depth_camera: bool = False) -> Any:
        """Depth in whole millimetres."""
        clean = self._view(lens, from_depth_camera)[0]
        white = self._rng.standard_normal((2, *clean.shape), dtype=np.float32)
        error, gaps = ndimage.gaussian_filter(white, HOLE_SIZE, axes=(1, 2))
        counts = np.rint(1e3 * (clean + error * (self._noise / error.std()))).clip(1, 65535)
        if self._holes:
            counts[gaps < np.quantile(gaps[::2, ::2], self._holes)] = 0
        return counts.astype(np.uint16)

    @one_thread()
    def _trace(self, lens: Intrinsics, from_depth_camera: bool) -> tuple[Floats, Floats]:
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

    def _paint(self, lens: Intrinsics) -> Floats:
        """The colour image without noise, lit from one side."""
        facing = self._view(lens, False)[1]
        on = np.isfinite(facing)
        color = np.where(on[..., None], self._skin, self._table)
        color = color + self._coverage(lens)[..., None] * (self._ink - color)
        light = np.linspace(1 - self._falloff, 1, lens.width) * np.where(on, 0.3 + 0.7 * facing, 1)
        color = ndimage.gaussian_filter(color * light[..., None], 0.5, axes=(0, 1))
        return color.astype(np.float32)

    @one_thread()
    def _coverage(self, lens: Intrinsics) -> Floats:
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


def _share(name: str, value: float) -> float:
    if (share := check.number(name, value, "non-negative")) > 1:
        raise InputError(f"{name} is a share, from 0 to 1, not {share:g}")
    return share


def _from_shape(
    surface: Any, shape: tuple[int, int], pitch: float, distance: float
) -> tuple[Points, Floats, str]:
    """Markers in the camera's frame, each dot's (u, v) on their spline, and the label."""
    if np.ndim(getattr(surface, "top", 0)) != 3 or not hasattr(surface, "model"):
        raise InputError(f"surface must be a Shape or a Grid, not {type(surface).__name__}")
    if not (mesh := surface.model.mesh).top.size:
        raise InputError("surface: its mesh has no top face to draw the dots on")
    flat = mesh.points[mesh.top]
    sides = np.linalg.norm([flat[-1, 0] - flat[0, 0], flat[0, -1] - flat[0, 0]], axis=1)
    spans = (np.array(shape) - 1) * check.number("pitch", pitch, "positive") / sides
    if (spans >= 1).any():
        raise InputError(f"{shape[0]} × {shape[1]} dots at a pitch of {pitch:g} m overrun the top")
    axes = (np.linspace(-span / 2, span / 2, n) for span, n in zip(spans, shape, strict=True))
    markers = (even_top(mesh, surface.x) - flat.mean(axis=(0, 1))) * [1, -1, -1] + [0, 0, distance]
    return markers, np.array(np.meshgrid(*axes, indexing="ij")), "simulated"


def _from_grid(grid: Grid, distance: float) -> tuple[Points, Floats, str]:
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
    return markers, (places + np.moveaxis(slide, -1, 0)).clip(-0.5, 0.5), "synthetic"


def _even(shape: tuple[int, ...]) -> Floats:
    return np.array(np.meshgrid(*(np.linspace(-0.5, 0.5, n) for n in shape), indexing="ij"))
