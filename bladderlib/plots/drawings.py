"""The hardware, drawn to scale.

The thesis gives the bladder's size, its dots and the camera's distance. The other dimensions here
are ours, chosen to look like the machine that it describes.
"""

from collections import defaultdict
from itertools import product
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from .. import _checks as check
from .._values import Indices, Points
from ..dynamics.results import Shape
from ..imaging.scan_repair import COLOR_F
from ..mesh import PROTOTYPE, box_mesh
from ..surface import Surface
from ._style import AMBER, GREY, INK, RED, Plot, Trace, dots, grid_quads, lines, scene, solid, words

SILICONE, ALUMINIUM = "#6fb1d8", "#c3cad0"
WIDTH, _, HEIGHT = PROTOTYPE
PLATE_HEIGHT = 0.30
ACTUATOR_RADIUS = 0.11
CAMERA_DISTANCE = 0.55
BOX_FACES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)


class _Parts:
    """Solids, gathered into one trace for each colour so that a whole bed stays light."""

    def __init__(self) -> None:
        self.groups: dict[str, list[tuple[Points, Indices]]] = defaultdict(list)

    def add(self, points: Points, quads: Indices, color: str) -> None:
        offset = sum(len(earlier) for earlier, _ in self.groups[color])
        self.groups[color].append((points.reshape(-1, 3), quads + offset))

    def block(self, centre: Any, size: Any, color: str, turn: Rotation | None = None) -> None:
        corners = np.array(list(product((-0.5, 0.5), repeat=3))) * size
        self.add(centre + (corners if turn is None else turn.apply(corners)), BOX_FACES, color)

    def turned(self, base: Any, radii: Any, heights: Any, color: str, sides: int = 12) -> None:
        """A solid of revolution about the vertical."""
        angle = np.linspace(0, 2 * np.pi, sides + 1)
        r, z = np.array(radii)[:, None], np.array(heights)[:, None]
        rings = np.stack(np.broadcast_arrays(r * np.cos(angle), r * np.sin(angle), z), axis=-1)
        self.add(base + rings, grid_quads(*rings.shape[:2]), color)

    def strut(self, start: Points, end: Points, radius: float, color: str) -> None:
        length = np.linalg.norm(end - start)
        self.rod(np.zeros(3), radius, float(length), color)
        points, quads = self.groups[color][-1]
        turn = Rotation.align_vectors(end - start, [0, 0, 1])[0]
        self.groups[color][-1] = start + turn.apply(points), quads

    def rod(self, base: Any, radius: float, length: float, color: str) -> None:
        self.turned(base, [0, radius, radius, 0], [0, 0, length, length], color)

    def ball(self, centre: Any, radius: float, color: str, sides: int = 8) -> None:
        angle = np.linspace(0, np.pi, sides // 2 + 1)
        self.turned(centre, radius * np.sin(angle), radius * np.cos(angle), color, sides)

    def bladder(self, shape: Shape | None, centre: Any, turn: Rotation) -> Points:
        mesh = box_mesh(3, 3) if shape is None else shape.model.mesh
        x = centre + turn.apply(np.array(mesh.points if shape is None else shape.x))
        self.add(x, mesh.quads, SILICONE)
        self.block(centre + turn.apply([0, 0, -0.005]), (0.32, 0.32, 0.01), ALUMINIUM, turn)
        return x[mesh.top]

    def unit(
        self, shape: Shape | None, at: Any = (0, 0), lift: float = 0, tilt: float = 0
    ) -> Points:
        """Returns the positions of the bladder's top nodes."""
        floor, turn = np.array([*at, 0.0]), Rotation.from_euler("y", tilt, degrees=True)
        centre = floor + np.array([0, 0, PLATE_HEIGHT + lift])
        self.block(floor + np.array([0, 0, 0.006]), (0.3, 0.3, 0.012), ALUMINIUM)
        for angle in np.radians([-120, 0, 120]):
            joint = centre + turn.apply(
                [ACTUATOR_RADIUS * np.cos(angle), ACTUATOR_RADIUS * np.sin(angle), -0.024]
            )
            foot = joint * [1, 1, 0]
            self.block(foot + np.array([0, 0, 0.037]), (0.07, 0.05, 0.05), INK)
            self.rod(foot, 0.016, 0.17, GREY)
            self.rod(foot, 0.007, joint[2], ALUMINIUM)
            self.ball(joint, 0.015, AMBER)
        return self.bladder(shape, centre, turn)

    def traces(self) -> list[Trace]:
        return [
            solid(
                np.vstack([p for p, _ in group]),
                np.vstack([q for _, q in group]),
                color,
                flatshading=color != RED and (color != SILICONE or len(group[0][0]) < 50),
            )
            for color, group in self.groups.items()
        ]


def unit(shape: Shape | None = None, title: str = "", tilt: float = 0.0) -> Plot:
    """One unit, carrying a shape or the undeformed box, with its plate tilted by `tilt` degrees."""
    parts = _Parts()
    parts.unit(_optional(shape), tilt=check.number("tilt", tilt))
    return scene(parts.traces(), title, "schematic", _around(0.2, 0.48), "low", height=500)


def bed(shape: Shape | None = None, gap: float = 0.04) -> Plot:
    """The seven by four units of the bed (Fig. 1.5), `gap` m apart."""
    parts, step = _Parts(), WIDTH + check.number("gap", gap, "non-negative")
    for i, j in product(range(7), range(4)):
        parts.unit(_optional(shape), ((i - 3) * step, (j - 1.5) * step))
    return scene(parts.traces(), "", "schematic", height=560)


def manipulation(
    shape: Shape, title: str = "", tilt: float = 0.0, lift: float = 0.0, place: float = 0.0
) -> Plot:
    """A ball on a unit (Fig. 1.6), at a `place` from −½ to ½ across its top."""
    check.instance("shape", shape, Shape)
    parts, radius = _Parts(), 0.045
    top = Surface(
        parts.unit(shape, lift=check.number("lift", lift), tilt=check.number("tilt", tilt))
    )
    parts.ball(top(0, place) + radius * top.normal(0, place), radius, RED, sides=32)
    return scene(parts.traces(), title, "schematic", _around(0.21, 0.6), "low")


def prototype() -> Plot:
    """The undeformed bladder on its plate, with its dots and dimensions (Fig. 3.2)."""
    parts = _Parts()
    parts.bladder(None, np.zeros(3), Rotation.identity())
    half, out = WIDTH / 2, WIDTH / 2 + 0.035
    spans = np.array(
        [
            [[-half, -out, 0], [half, -out, 0]],
            [[-out, -half, 0], [-out, half, 0]],
            [[out, -half, 0], [out, -half, HEIGHT]],
        ]
    )
    sizes = [f"<b>{1e3 * side:g} mm</b>" for side in PROTOTYPE]
    marks = [
        lines(spans, RED, 3),
        dots(spans, RED, 2.5),
        words(spans.mean(axis=1) * [1.25, 1.25, 1], sizes, 13, RED),
    ]
    return scene([*parts.traces(), _marks(HEIGHT, 1.8), *marks], "", "schematic", height=520)


def camera_rig() -> Plot:
    """A unit under the camera, with the colour camera's field of view (Fig. 3.3)."""
    parts = _Parts()
    parts.unit(None)
    top = PLATE_HEIGHT + HEIGHT
    lens = np.array([0, 0, top + CAMERA_DISTANCE])
    beam = lens[2] + 0.04
    for side in (-0.36, 0.36):
        parts.block([side, 0, beam / 2], (0.03, 0.03, beam), ALUMINIUM)
        parts.block([side, 0, 0.015], (0.03, 0.5, 0.03), ALUMINIUM)
    parts.block([0, 0, beam], (0.75, 0.03, 0.03), ALUMINIUM)
    parts.block([0, 0, lens[2] + 0.0125], (0.09, 0.025, 0.025), INK)
    pixels = np.array(
        [[-320, -240, 0], [320, -240, 0], [320, 240, 0], [-320, 240, 0], [-320, -240, 0]]
    )
    view = pixels * CAMERA_DISTANCE / COLOR_F + [0, 0, top]
    notes = [
        lines([[lens, corner] for corner in view], AMBER, 2),
        lines(view, AMBER, 2),
        lines([lens, [0, 0, top]], RED, 3),
        words(
            [[0, 0, top + 0.25]],
            [f"<b> {1e3 * CAMERA_DISTANCE:g} mm</b>"],
            13,
            RED,
            textposition="middle right",
        ),
        words([[0, 0, beam + 0.11]], ["RealSense D435"]),
    ]
    return scene(
        [*parts.traces(), _marks(top, 0.8), *notes], "", "schematic", eye="low", height=620
    )


def _marks(height: float, size: float) -> Trace:
    line = 0.009 * (np.arange(32) - 15.5)
    return dots(list(product(line, line, [height + 0.002])), "white", size, hoverinfo="skip")


def _around(half_width: float, height: float) -> Points:
    return np.array([[-half_width, -half_width, 0], [half_width, half_width, height]])


def _optional(shape: Shape | None) -> Shape | None:
    if shape is not None:
        check.instance("shape", shape, Shape)
    return shape
