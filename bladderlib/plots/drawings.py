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
from ..errors import InputError
from ..imaging.scan_repair import COLOR_F
from ..mesh import PROTOTYPE, box_mesh
from ..surface import Surface
from ._scene import patches, scene, solid
from ._style import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    INK,
    RED,
    SKIN,
    Plot,
    Trace,
    dots,
    grid_quads,
    lines,
    note,
)

SILICONE, ALUMINIUM, STEEL = "#6fb1d8", "#c3cad0", "#56626d"
WIDTH, _, HEIGHT = PROTOTYPE
PLATE_HEIGHT = 0.30
ACTUATOR_RADIUS = 0.11
JOINT_DROP = 0.06  # from the plate's top down to a ball joint's centre
MOTOR = np.array([0, -0.065, 0.035])  # from an actuator's foot to the end of its motor
CAMERA_DISTANCE = 0.55
BOX_FACES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)


class _Parts:
    """Solids, gathered into one trace for each colour so that a whole bed stays light."""

    def __init__(self) -> None:
        self.groups: dict[str, list[tuple[Points, Indices]]] = defaultdict(list)
        self.seams: list[Points] = []  # the box edges of the bladders that `bladder` has added

    def add(self, points: Points, quads: Indices, color: str, rest: Points | None = None) -> None:
        """A surface, shaded with a crisp edge wherever it has a sharp one, or had one at `rest`."""
        points = points.reshape(-1, 3)
        nodes, quads, _ = patches(points if rest is None else rest, quads)
        offset = sum(len(earlier) for earlier, _ in self.groups[color])
        self.groups[color].append((points[nodes], quads + offset))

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
        if not mesh.top.size:
            raise InputError(
                "shape: this drawing is of the thesis's unit, and needs a mesh with a top face, "
                "as box_mesh makes it. plots.shape draws any mesh"
            )
        x = centre + turn.apply(np.array(mesh.points if shape is None else shape.x))
        self.add(x, mesh.faces, SILICONE, mesh.points)
        outside = x + 0.004 * (x - x.mean(axis=0))  # or the surface would hide half of each line
        self.seams.append(outside[patches(mesh.points, mesh.faces)[2]])
        self.block(centre + turn.apply([0, 0, -0.005]), (0.32, 0.32, 0.01), ALUMINIUM, turn)
        return x[mesh.top]

    def unit(
        self, shape: Shape | None, at: Any = (0, 0), lift: float = 0, tilt: float = 0
    ) -> Points:
        """Returns the positions of the bladder's top nodes."""
        floor, turn = np.array([*at, 0.0]), Rotation.from_euler("y", tilt, degrees=True)
        self.block(floor + np.array([0, 0, 0.006]), (0.32, 0.3, 0.012), ALUMINIUM)
        for joint in floor + _joints(lift, turn):
            foot = joint * [1, 1, 0]
            self.block(foot + np.array([0, 0, 0.035]), (0.046, 0.046, 0.046), STEEL)
            self.strut(foot + MOTOR * [1, 0, 1], foot + MOTOR, 0.017, BLUE)
            self.rod(foot, 0.014, 0.13, GREY)
            self.rod(foot, 0.006, joint[2], ALUMINIUM)
            self.ball(joint, 0.015, AMBER, sides=16)
            self.strut(joint, joint + turn.apply([0, 0, JOINT_DROP - 0.008]), 0.006, STEEL)
        return self.bladder(shape, floor + np.array([0, 0, PLATE_HEIGHT + lift]), turn)

    def traces(self) -> list[Trace]:
        solids = [
            solid(np.vstack([p for p, _ in group]), np.vstack([q for _, q in group]), color)
            for color, group in self.groups.items()
        ]
        return [*solids, lines(np.vstack(self.seams), "#2f5f80", 2.5)] if self.seams else solids


def unit(shape: Shape | None = None, title: str = "", tilt: float = 0.0) -> Plot:
    """Draw one unit of the force bed, with its parts named (Fig. 3.1).

    Parameters
    ----------
    shape
        The bladder's shape, on a mesh from `box_mesh`. By default it is the undeformed box.
    title
        The panel's title.
    tilt
        The plate's tilt about y, in degrees. A positive one lowers the +x side.
    """
    parts, tilt = _Parts(), check.number("tilt", tilt)
    top, turn = parts.unit(_optional(shape), tilt=tilt), Rotation.from_euler("y", tilt, True)
    front, right, _ = joints = _joints(0, turn)
    rim = turn.apply([0.16, -0.16, -0.005]) + np.array([0, 0, PLATE_HEIGHT])
    foot = right * [1, 1, 0]
    notes = [
        note(top[len(top) // 2, len(top) // 2], "silicone air bladder", 0, 35),
        note(rim, "aluminium<br>plate", 18, 8),
        note(right, "ball joint", 55, -8),
        note(foot + np.array([0, 0, (right[2] + 0.11) / 2]), "lead screw", 55, -4),
        note(foot + np.array([0, 0, 0.095]), "housing", 55, 0),
        note(foot + np.array([0.015, -0.023, 0.052]), "worm gear", 45, 4),
        note(front * [1, 1, 0] + MOTOR, "DC motor", 0, -50),
        note([0.15, -0.15, 0.006], "base", 25, -4),
    ]
    up = np.linspace(0, 1, 200)[:, None]
    helix = 0.0065 * np.hstack([np.cos(100 * up), np.sin(100 * up), 0 * up])
    threads = [helix + j * [1, 1, 0] + (0.13 + up * (j[2] - 0.145)) * [0, 0, 1] for j in joints]
    traces = [*parts.traces(), lines(threads, STEEL, 2)]
    room = [[-0.21, 0, 0], [0.21, 0, 0.49]]  # so that the scale stays put as the plate tilts
    return scene(
        traces, title, "schematic", np.array(room), (-0.6, -1.7, 0.2), False, notes, height=520
    )


def bed(shape: Shape | None = None, gap: float = 0.04) -> Plot:
    """Draw the seven by four units of the force bed (Fig. 1.5). For a solved bed, see `support`.

    Parameters
    ----------
    shape
        Every bladder's shape, on a mesh from `box_mesh`. By default it is the undeformed box.
    gap
        The space between two undeformed bladders, in m.
    """
    parts, step = _Parts(), WIDTH + check.number("gap", gap, "non-negative")
    for i, j in product(range(7), range(4)):
        parts.unit(_optional(shape), ((i - 3) * step, (j - 1.5) * step))
    return scene(parts.traces(), "", "schematic", height=560)


def manipulation(
    shape: Shape, title: str = "", tilt: float = 0.0, lift: float = 0.0, place: float = 0.0
) -> Plot:
    """Draw a ball on a unit (Fig. 1.6). This is a sketch: no contact is solved for.

    Parameters
    ----------
    shape
        The bladder's shape, on a mesh from `box_mesh`.
    title
        The panel's title.
    tilt
        The plate's tilt about y, in degrees. A positive one lowers the +x side.
    lift
        How far the plate is raised, in m.
    place
        Where the ball is across the top: from −½ at one edge to ½ at the other.
    """
    check.instance("shape", shape, Shape)
    parts, radius = _Parts(), 0.045
    top = Surface(
        parts.unit(shape, lift=check.number("lift", lift), tilt=check.number("tilt", tilt))
    )
    parts.ball(top(0, place) + radius * top.normal(0, place), radius, RED, sides=32)
    return scene(parts.traces(), title, "schematic", _around(0.21, 0.6), "low")


def prototype() -> Plot:
    """Draw the undeformed bladder on its plate, with its dots and dimensions (Fig. 3.2)."""
    parts = _Parts()
    parts.bladder(None, np.zeros(3), Rotation.identity())
    half, out = WIDTH / 2, WIDTH / 2 + 0.04
    # Each dimension line, between the two corners that it measures.
    spans = np.array(
        [
            [[-half, -half, 0], [-half, -out, 0], [half, -out, 0], [half, -half, 0]],
            [[-half, -half, 0], [-out, -half, 0], [-out, half, 0], [-half, half, 0]],
            [[half, -half, 0], [out, -half, 0], [out, -half, HEIGHT], [half, -half, HEIGHT]],
        ]
    )
    notes = [
        note(span[1:3].mean(axis=0), f"{1e3 * side:g} mm", xshift=dx, yshift=dy)
        for span, side, dx, dy in zip(spans, PROTOTYPE, (24, -40, 38), (-16, -10, 0), strict=True)
    ]
    notes += [
        note([0.1035, 0.1395, HEIGHT], "32 × 32 white dots, 9 mm apart", 0, 35),
        note([0, -half, HEIGHT / 2], "silicone", font={"color": "white", "size": 17}),
        note([-0.16, -0.16, -0.005], "aluminium plate", 0, -35),
    ]
    marks = [lines(spans, GREY, 2), lines(spans[:, 1:3], INK, 3), dots(spans[:, 1:3], INK, 2.5)]
    traces = [*parts.traces(), _marks(HEIGHT, 1.6), *marks]
    return scene(traces, "", "schematic", rulers=False, notes=notes)


def camera_rig() -> Plot:
    """Draw a unit under the depth camera, with its air supply and its instruments (Fig. 3.3)."""
    parts = _Parts()
    parts.unit(None)
    top = PLATE_HEIGHT + HEIGHT
    lens = np.array([0, 0, top + CAMERA_DISTANCE])
    beam, post = lens[2] + 0.04, 0.37
    parts.block([-post, 0, beam / 2], (0.025, 0.025, beam), ALUMINIUM)
    parts.block([-post, 0, 0.01], (0.1, 0.2, 0.02), ALUMINIUM)
    parts.block([0.03 - post / 2, 0, beam], (post + 0.085, 0.025, 0.025), ALUMINIUM)
    parts.block([0, 0, lens[2] + 0.0125], (0.09, 0.025, 0.025), INK)
    pixels = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0], [-1, -1, 0]]) * [320, 240, 0]
    view = pixels * CAMERA_DISTANCE / COLOR_F + [0, 0, top]
    cable = [[-0.045, 0, beam - 0.025], [0.03 - post, 0, beam - 0.025], [0.03 - post, 0, 0.03]]
    cable += [[-0.25, 0.25, 0], [0.36, 0.25, 0], [0.36, -0.57, 0.01]]  # round behind the unit
    strokes = [
        lines([[lens, corner] for corner in view], AMBER, 2.5),
        lines(view, AMBER, 2.5),
        lines([lens, [0, 0, top]], INK, 2.5, "dash"),
        lines(cable, GREEN, 4, name="signal cable"),
    ]
    notes = [
        note(lens + np.array([0.03, -0.0125, 0.0125]), "RealSense D435 depth camera", 0, 40),
        note([0, 0, top + 0.13], f"{1e3 * CAMERA_DISTANCE:g} mm", bgcolor="white"),
        note((lens + view[1]) / 2, "field of view", 40, 10),
        note([-post, 0, 0.75], "aluminium<br>frame", -22, 0),
        note([0.13, -0.15, 0.36], "bladder", 45, 0),
        note([0.11, -0.015, PLATE_HEIGHT - JOINT_DROP], "ball joint", 45, 0),
        note([0.11, -0.006, 0.17], "actuator", 45, 0),
    ]
    hoses, names = _instruments(parts)
    traces = [*parts.traces(), _marks(top, 1.2, every=4), *strokes, *hoses]
    return scene(
        traces,
        "",
        "schematic",
        eye=(-0.3, -1.7, 0.36),
        rulers=False,
        notes=notes + names,
        height=680,
    )


def _instruments(parts: _Parts) -> tuple[list[Trace], list[dict[str, Any]]]:
    """Add the air supply and the computer to `parts`. Returns their connections and labels."""
    y = -0.65  # a row in front of the frame
    tank, valve, sensor, board, laptop = np.array(
        [
            [-0.67, y, 0.055],
            [-0.56, -1.1, 0.02],
            [-0.25, y, 0.02],
            [0.06, y, 0.008],
            [0.41, y, 0.006],
        ]
    )
    x, z = np.array([1.0, 0, 0]), np.array([0, 0, 1.0])
    parts.strut(tank - 0.09 * x, tank + 0.09 * x, 0.055, RED)
    parts.block(tank + 0.08 * z, (0.09, 0.06, 0.06), STEEL)
    parts.block(valve, (0.055, 0.04, 0.04), AMBER)
    parts.rod(valve, 0.016, 0.06, STEEL)
    parts.strut(valve, valve - 0.06 * x, 0.008, INK)  # its outlet, open to the room
    parts.block(sensor, (0.035, 0.03, 0.03), GREY)
    parts.rod(sensor, 0.012, 0.065, ALUMINIUM)
    parts.block(board, (0.09, 0.06, 0.01), GREEN)
    parts.block(board + 0.008 * z, (0.035, 0.025, 0.01), INK)
    parts.block(laptop, (0.22, 0.15, 0.012), GREY)
    screen = laptop + np.array([0, 0.075, 0.075])
    parts.block(screen, (0.22, 0.008, 0.15), STEEL)
    parts.block(screen, (0.195, 0.012, 0.125), SKIN)
    tee = sensor - 0.08 * x
    hoses = [
        lines([tank - 0.035 * z, sensor], BLUE, 7, name="air hose"),
        lines([[-0.48, y, 0.02], valve + 0.08 * x, valve], BLUE, 7),
        lines([tee, tee + 0.25 * z, [-0.15, -0.1, PLATE_HEIGHT - 0.005]], BLUE, 7),
        lines(
            [sensor + 0.06 * z, sensor + 0.06 * z + 0.05 * x, board - 0.22 * x, laptop], GREEN, 4
        ),
    ]
    return hoses, [
        note(tank + 0.1 * z, "air<br>compressor", 0, 55),
        note(valve - 0.01 * z, "solenoid valve", 0, -30),
        note(sensor - 0.01 * z, "pressure<br>transducer", 4, -52),
        note(board - [0, 0.02, 0], "micro-<br>controller", 0, -50),
        note(laptop - [0, 0.06, 0], "computer", 0, -40),
    ]


def _joints(lift: float, turn: Rotation) -> Points:
    """The centres of a unit's three ball joints, from the middle of its base."""
    angle = np.radians([-120, 0, 120])
    ring = ACTUATOR_RADIUS * np.column_stack([np.cos(angle), np.sin(angle), np.zeros(3)])
    return turn.apply(ring - [0, 0, JOINT_DROP]) + np.array([0, 0, PLATE_HEIGHT + lift])


def _marks(height: float, size: float, every: int = 1) -> Trace:
    line = 0.009 * (np.arange(every // 2, 32, every) - 15.5)
    return dots(list(product(line, line, [height + 0.002])), "white", size, hoverinfo="skip")


def _around(half_width: float, height: float) -> Points:
    return np.array([[-half_width, -half_width, 0], [half_width, half_width, height]])


def _optional(shape: Shape | None) -> Shape | None:
    if shape is not None:
        check.instance("shape", shape, Shape)
    return shape
