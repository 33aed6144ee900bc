"""What a depth camera would see of a bladder, with dots or without."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from scipy.spatial.transform import Rotation

from .. import _checks as check
from .._values import Floats, Points
from ..errors import InputError
from ..surface import Surface
from ._d435 import d435_color
from ._mesh_view import MeshView
from ._shape import ShapeLike
from ._top_view import TopView, top_of_grid, top_of_shape
from .frame import Frame, Intrinsics
from .grid import Grid, direction, lattice_shape

SKIN, TABLE = (84, 124, 156), (74, 68, 62)
WHITE, BLACK = np.array([250, 250, 245]), np.array([22, 22, 26])
HOLE_SIZE = 1.5  # px: holes and depth noise come in patches, as a stereo camera's do


class Scene:
    """A bladder under a simulated depth camera, to `render` or to pass to `capture`.

    Parameters
    ----------
    surface
        A simulated `Shape`, which the camera looks down on. Or a `Grid`, which is smoothed and
        keeps its own dots; one in the camera's frame keeps its place as well.
    shape
        The (rows, columns) of dots on a Shape's top face, which is then all that is drawn. None
        shows the whole bladder with no marks, on a table at the undeformed mesh's lowest point.
        "auto" is (32, 32) for a mesh with a top face, such as a box, and otherwise None.
    pitch
        How far apart the dots are along the undeformed top, flat or curved, in m.
    distance
        The camera's height in m above the top of the undeformed mesh. It stays there as the
        bladder inflates.
    turn, tilt
        The bladder's rotation in radians: about the camera's axis, and then about a line along x
        at `distance` from the camera.
    dot
        The dots' width in m.
    dark
        True makes the dots black, and not white.
    missing
        The share of the dots that have rubbed off, from 0 to 1.
    speckles
        How many stray spots there are, of the dots' own size and colour.
    noise
        The depth's standard deviation in m.
    holes
        The share of the pixels that have no depth, from 0 to 1.
    seed
        The seed of all that is random: the missing dots, the speckles, the noise and the holes.
    skin, table
        The colours of the surface and of what lies behind it: (red, green, blue), from 0 to 255.
    falloff
        The share of the light that is lost from the image's right edge to its left, from 0 to 1.
    gravity
        Which way is down in the camera's frame, for a camera with an accelerometer: (0, 0, 1) if
        it looks straight down.

    Attributes
    ----------
    dots
        The true positions of the dots: a Grid in the camera's frame, with NaN for the missing
        ones. It is None if there are no marks.

    Examples
    --------
    >>> import numpy as np
    >>> import bladderlib as bl
    >>> y, x = 0.009 * np.mgrid[-4:4, -4:4]
    >>> scene = bl.imaging.Scene(bl.imaging.Grid(np.dstack([x, y, 0 * x + 0.5])), noise=0, holes=0)
    >>> frame = scene.render(bl.imaging.Intrinsics(160, 120, fx=600, fy=600, cx=80, cy=60))
    >>> frame.color.shape, round(float(frame.depth[60, 80]), 3)
    ((120, 160, 3), 0.5)
    """

    def __init__(
        self,
        surface: ShapeLike | Grid,
        *,
        shape: tuple[int, int] | Literal["auto"] | None = "auto",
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
        skin: ArrayLike = SKIN,
        table: ArrayLike = TABLE,
        falloff: float = 0.4,
        gravity: ArrayLike | None = None,
    ) -> None:
        self._ink = BLACK if dark else WHITE
        self._skin = check.shaped("skin", skin, (3,), "non-negative")
        self._table = check.shaped("table", table, (3,), "non-negative")
        self._falloff = _share("falloff", falloff)
        self._noise = check.number("noise", noise, "non-negative")
        self._holes = _share("holes", holes)
        self._rng = rng = np.random.default_rng(check.count("seed", seed, 0))
        distance = check.number("distance", distance, "positive")
        angles = [check.number("turn", turn), check.number("tilt", tilt)]
        rotation = Rotation.from_euler("zx", angles).as_matrix()
        middle = np.array([0, 0, distance])  # not the surface's own, which moves as it inflates
        missing, dot = _share("missing", missing), check.number("dot", dot, "positive")
        if check.count("speckles", speckles, 0) > 10_000:
            raise InputError(f"speckles: {speckles:,} is over the limit of 10,000")
        self._gravity = None if gravity is None else direction("gravity", gravity)
        self._label = "synthetic" if isinstance(surface, Grid) else "simulated"

        self._subject: TopView | MeshView
        self.dots: Grid | None = None
        if (top := _marked_top(surface, shape, pitch, distance)) is None:
            if speckles or missing:
                raise InputError("speckles and missing go with dots, but this scene has none")
            assert not isinstance(surface, Grid)  # a grid always has dots
            self._subject = MeshView(surface, lambda p: (p * [1, -1, -1]) @ rotation.T + middle)
        else:
            markers, places = (top[0] - middle) @ rotation.T + middle, top[1]
            if markers[..., 2].min() < 0.01:
                raise InputError("surface reaches the camera; raise distance")
            face = Surface(markers)
            gone = rng.permutation(places[0].size) < round(missing * places[0].size)
            points = np.where(gone.reshape(*places[0].shape, 1), np.nan, face(*places))
            self.dots = Grid(points, label=self._label, gravity=self._gravity)
            spots = [places.reshape(2, -1)[:, ~gone], rng.uniform(-0.5, 0.5, (2, speckles))]
            self._subject = TopView(face, np.hstack(spots), dot)
        self._view, self._picture = lru_cache(2)(self._subject.trace), lru_cache(2)(self._paint)

    def render(self, intrinsics: Intrinsics | None = None) -> Frame:
        """Draw what the camera sees, with new noise each time.

        Parameters
        ----------
        intrinsics
            The lens. The default is that of a RealSense D435's colour image, 640 × 480.

        Returns
        -------
        Frame
            The colour image, and the depth in m, rounded to whole millimetres as a D435's is.
        """
        intrinsics = d435_color(640, 480) if intrinsics is None else intrinsics
        check.instance("intrinsics", intrinsics, Intrinsics)
        color, counts = self._color(intrinsics), self._counts(intrinsics)
        return Frame(color, 0.001 * counts, intrinsics, 0.001, self._label, self._gravity)

    def __repr__(self) -> str:
        count = "no" if self.dots is None else self.dots.placed.sum()
        return f"Scene({self._label}, {count} dots)"

    def _color(self, lens: Intrinsics) -> NDArray[np.uint8]:
        clean = self._picture(lens)
        grain = 2 * self._rng.standard_normal((*clean.shape[:2], 1), dtype=np.float32)
        return (clean + grain + 0.5).clip(0, 255).astype(np.uint8)

    def _counts(self, lens: Intrinsics, from_depth_camera: bool = False) -> NDArray[np.uint16]:
        """Depth in whole millimetres."""
        clean = self._view(lens, from_depth_camera)[0]
        white = self._rng.standard_normal((2, *clean.shape), dtype=np.float32)
        error, gaps = ndimage.gaussian_filter(white, HOLE_SIZE, axes=(1, 2))
        counts = np.rint(1e3 * (clean + error * (self._noise / error.std()))).clip(1, 65535)
        counts[clean == 0] = 0
        if self._holes:
            counts[gaps < np.quantile(gaps[::2, ::2], self._holes)] = 0
        return counts.astype(np.uint16)

    def _paint(self, lens: Intrinsics) -> Floats:
        """The colour image without noise, lit from one side."""
        facing = self._view(lens, False)[1]
        on = np.isfinite(facing)
        color = np.where(on[..., None], self._skin, self._table)
        color = color + self._subject.ink(lens)[..., None] * (self._ink - color)
        light = np.linspace(1 - self._falloff, 1, lens.width) * np.where(on, 0.3 + 0.7 * facing, 1)
        color = ndimage.gaussian_filter(color * light[..., None], 0.5, axes=(0, 1))
        return color.astype(np.float32)


def _marked_top(
    surface: ShapeLike | Grid, shape: Any, pitch: float, distance: float
) -> tuple[Points, Floats] | None:
    """The face with the dots on it and their places, or None if there are to be no dots."""
    if isinstance(surface, Grid):
        return top_of_grid(surface, distance)
    if np.ndim(getattr(surface, "x", 0)) != 2 or not hasattr(surface, "model"):
        raise InputError(f"surface must be a Shape or a Grid, not {type(surface).__name__}")
    if isinstance(shape, str) and shape == "auto":
        shape = (32, 32) if surface.model.mesh.top.size else None
    return None if shape is None else top_of_shape(surface, lattice_shape(shape), pitch, distance)


def _share(name: str, value: float) -> float:
    if (share := check.number(name, value, "non-negative")) > 1:
        raise InputError(f"{name} is a share, from 0 to 1, not {share:g}")
    return share
