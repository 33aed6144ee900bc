"""A person in pyjamas, drawn over the default body's spheres. It is only a picture.

The figure is modelled standing, with x forward, y to its left and z up from between the hips, in
thousandths of its stature. Most of it is tubes, whose rings follow the body's segments.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from .._values import Floats, Points
from ..dynamics.contact.jointed import Jointed
from ..forcebed import Solid, body
from ._scene import solid
from ._style import Trace, grid_quads

FLESH, HAIR, LIPS, SHIRT, TROUSERS = "#e3b08c", "#4d3628", "#b9705f", "#f6f0e2", "#4a5878"
ADULT = body.default(1.0)
NAMES = [segment.name for segment in ADULT.segments]
REST = ADULT.pose({})
JOINTS = np.array([REST.joints[joint] for joint in ADULT.joints])

# A tube is its colour, its segments, how square its section is, and its rings. A ring is its place
# along those segments (0.5 follows the first two equally), its centre, and its two half widths.
# fmt: off
TRUNK = [
    (SHIRT, "LT CT UT", 2.6, [
        (0, 1, 0, 28, 50, 88), (0, 1, 0, 24, 60, 98), (0.1, 0, 0, 55, 58, 93),
        (0.7, -1, 0, 105, 54, 83), (1.1, 1, 0, 160, 58, 87), (1.9, 3, 0, 215, 63, 96),
        (2, -1, 0, 262, 56, 99), (2, -5, 0, 296, 42, 84), (2, -5, 0, 314, 30, 46),
        (2, -4, 0, 319, 20, 24)]),
    (TROUSERS, "LT", 2.5, [
        (0, 0, 0, 45, 53, 88), (0, -2, 0, 5, 56, 94), (0, -5, 0, -28, 48, 84),
        (0, -4, 0, -48, 28, 48), (0, -3, 0, -54, 0, 0)]),
    (FLESH, "UT N H", 2, [
        (0, -1, 0, 296, 37, 38), (0.6, -2, 0, 320, 29, 30), (1.2, -1, 0, 342, 28, 28),
        (2, -2, 0, 375, 32, 32)]),
    (TROUSERS, "UT", 2, [  # the collar
        (0, 0, 0, 303, 43, 56), (0, -3, 0, 316, 37, 46), (0, -3, 0, 322, 32, 34),
        (0, -3, 0, 316, 27, 28)]),
    (FLESH, "H", 2, [  # the nose
        (0, 50, 0, 381, 0, 0), (0, 51, 0, 383, 9, 9), (0, 52, 0, 388, 12, 8.5),
        (0, 49, 0, 399, 9, 5.5), (0, 46, 0, 414, 5, 4)]),
]
LEFT = [
    (TROUSERS, "LT LUL LLL", 2, [
        (0, 0, 46, 30, 40, 40), (0.6, -1, 49, -8, 51, 47), (1, 1, 50, -70, 46, 44),
        (1, 1, 50, -150, 39, 38), (1, 1, 50, -210, 34, 33), (1.5, 2, 50, -245, 34, 32),
        (2, 0, 50, -280, 32, 31), (2, -1, 50, -330, 31, 30), (2, 0, 50, -445, 25, 25),
        (2, 0, 50, -446, 15, 15)]),
    (FLESH, "LLL LF", 2, [
        (0, 0, 50, -435, 20, 18), (0.2, -1, 50, -472, 19, 16), (1, 0, 50, -505, 27, 18)]),
    (FLESH, "LLA LHD", 2, [
        (0, 0, 129.5, -5, 17, 17), (0.4, 0, 129.5, -40, 14, 14), (1, 0, 129.5, -60, 9, 9)]),
    (TROUSERS, "LLA", 2, [  # the cuff
        (0, 0, 129.5, -4, 21, 21), (0, 0, 129.5, -17, 20.5, 20.5), (0, 0, 129.5, -17, 14, 14)]),
    (FLESH, "H", 2, [  # the ear
        (0, 2, 42, 383, 0, 0), (0, 1, 44, 387, 6, 4), (0, -2, 47, 402, 9, 5),
        (0, -2, 47, 411, 7, 4), (0, -2, 45, 415, 0, 0)]),
]
SLEEVE = [  # from the neck over the shoulder, so its rings also tilt, by the last number in degrees
    (0, -4, 20, 280, 32, 30, 90), (0.6, -3, 70, 281, 37, 31, 85), (1.2, -1, 111, 282, 33, 30, 60),
    (1.9, 0, 127, 260, 32, 31, 15), (2, 0, 129.5, 205, 28, 27, 0), (2, 0, 129.5, 135, 25, 25, 0),
    (2.5, 0, 129.5, 102, 25, 24, 0), (3, 0, 129.5, 68, 24, 24, 0), (3, 0, 129.5, -6, 20, 20, 0)]
FOOT = [  # from the heel to the toes, so the first half width is upwards
    (0, -38, 50, -512, 0, 0), (0, -34, 50, -512, 12, 12), (0, -18, 50, -508, 22, 19),
    (0, 12, 50, -503, 25, 20), (0, 45, 50, -511, 17, 23), (0, 76, 50, -518, 12, 27),
    (0, 97, 47, -519, 8, 24), (0, 108, 43, -519, 6, 15), (0, 112, 40, -519, 0, 0)]
PALM = [  # from the wrist
    (0, 0, 0, 8, 12, 11), (0, 0, 0, -10, 16, 11), (0, 1, 0, -32, 23, 10), (0, 0, -1, -56, 23, 7),
    (0, 0, -2, -63, 19, 2)]
DIGITS = [  # root, tip and radius
    ((12, -3, -14), (32, -7, -62), 8), ((16, -1, -50), (18, -4, -102), 6.2),
    ((5.5, 0, -50), (6.5, -4, -108), 6.2), ((-5.5, 0, -50), (-6, -3, -103), 6),
    ((-16, -1, -48), (-17, -1, -92), 5.5)]
HEAD = np.array([  # height, how far forward, and the half depth and width
    (343, 28, 0, 0), (346, 26, 17, 14), (356, 17, 32, 28), (374, 7, 45, 38), (398, 1, 50, 44),
    (422, 1, 51, 46), (444, 0, 43, 39), (460, -1, 27, 25), (467, -2, 10, 9), (468, -2, 0, 0)])
HAIRLINE = (0, 30, 52, 68, 78, 86, 102, 122, 180), (441, 441, 433, 418, 400, 415, 412, 380, 368)
FEATURES = [  # colour, degrees round from the nose, height, how far its middle rises, and thickness
    (HAIR, (12, 37), 407, -3, 2.2), (HAIR, (10, 41), 417, 2.5, 3),
    (LIPS, (-21, 21), 371, -1.5, 4.5)]
# fmt: on
PALM_DOWN = Rotation.from_euler("z", -72, degrees=True)  # as a resting forearm turns it

Piece = tuple[
    str, str, Floats, Points
]  # colour, segments, each ring's place on them, and the rings


def person(lying: Solid) -> list[Trace]:
    """A trace for each colour, or none if this is not the default body."""
    if len(lying.radii) != len(REST.radii) or np.ptp(REST.radii / lying.radii) > 1e-9:
        return []
    stature = lying.radii[0] / REST.radii[0]
    joints, rotations = _frames(lying, stature)
    groups: dict[str, list[tuple[Points, Any]]] = defaultdict(list)
    for color, segments, along, rings in _figure():
        chain = [NAMES.index(name) for name in segments.split()]
        weights = (1 - np.abs(along[:, None] - np.arange(len(chain)))).clip(0)
        middles = rings.mean(axis=1, keepdims=True)
        arms = np.einsum("sab,rsb->rsa", rotations[chain], stature * (middles - JOINTS[chain]))
        u, _, v = np.linalg.svd(np.tensordot(weights, rotations[chain], 1))  # or elbows would pinch
        points = (
            weights[:, None] @ (joints[chain] + arms) + stature * (rings - middles) @ (u @ v).mT
        )
        index = np.arange(rings[..., 0].size).reshape(rings.shape[:2])
        closed = np.c_[index, index[:, 0]]
        offset = sum(len(earlier) for earlier, _ in groups[color])
        quads = offset + closed.ravel()[grid_quads(*closed.shape)]
        groups[color].append((points.reshape(-1, 3), quads))
    return [
        solid(np.vstack([p for p, _ in group]), np.vstack([q for _, q in group]), color)
        for color, group in groups.items()
    ]


def _frames(lying: Solid, stature: float) -> tuple[Points, Floats]:
    """Each segment's joint and rotation. A rigid body's are fitted to its spheres."""
    if isinstance(lying, Jointed):
        return lying._posture.joints, lying._posture.rotations
    joints, rotations = [], dict[str | None, Floats]({None: np.eye(3)})
    for segment in ADULT.segments:
        own, world = stature * segment.spheres[:, :3], lying.centres[REST.segments == segment.name]
        # A row of spheres does not show its twist, so it takes its parent's.
        u, _, v = np.linalg.svd((world - world.mean(0)).T @ own + 1e-7 * rotations[segment.parent])
        rotations[segment.name] = u * [1, 1, np.linalg.det(u @ v)] @ v
        joints.append(world.mean(0) - rotations[segment.name] @ own.mean(0))
    return np.array(joints), np.array([rotations[name] for name in NAMES])


@cache
def _figure() -> list[Piece]:
    """Standing, in shares of the stature."""
    left = list(_left_side())
    right = [(c, f" {s}".replace(" L", " R").replace("RT", "LT"), a, r) for c, s, a, r in left]
    pieces = [*_middle(), *left, *((c, s, a, r[:, ::-1] * [1, -1, 1]) for c, s, a, r in right)]
    return [(color, segments, along, rings / 1e3) for color, segments, along, rings in pieces]


def _middle() -> Iterator[Piece]:
    for color, segments, square, rings in TRUNK:
        yield color, segments, *_tube(rings, 28 if square > 2 else 14, square)
    around, up = np.arange(-180, 180, 9), np.sin(np.linspace(0, np.pi / 2, 12))[:, None]
    heights = np.interp(np.arange(0, 9.1, 0.5), range(10), HEAD[:, 0])
    yield FLESH, "H", np.zeros(19), _scalp(around[::2], heights[:, None], 0)
    edge = np.interp(np.abs(around), *HAIRLINE)
    lift = np.interp(up, (0, 0.14, 0.5), (-1.5, 3, 4.5)) * (1 + 0.35 * np.cos(np.radians(around)))
    yield HAIR, "H", np.zeros(12), _scalp(around, edge + (HEAD[-1, 0] - edge) * up, lift)
    for along, x, z in (
        (0.2, 57.5, 65),
        (0.8, 55.5, 118),
        (1.3, 62, 172),
        (1.9, 66, 226),
        (2, 52, 274),
    ):
        button = [(along, x, 0, z + dz, r / 2, r) for dz, r in [(-5, 0), (-3, 4), (3, 4), (5, 0)]]
        yield TROUSERS, "LT CT UT", *_tube(button, 6)


def _left_side() -> Iterator[Piece]:
    for color, segments, square, rings in LEFT:
        yield color, segments, *_tube(rings, 14, square)
    yield SHIRT, "UT LSM LUA LLA", *_tube(SLEEVE, 14)
    yield FLESH, "LF", *_tube(FOOT, 14, 2.5, first=(0, 0, 1))
    hand = [_tube(PALM, 12, 2.5)]
    for root, tip, radius in DIGITS:
        stops = (0, radius), (0.92, 0.8 * radius), (1, 0)
        hand.append(
            _tube([(0, *np.add(root, t * np.subtract(tip, root)), r, r) for t, r in stops], 6)
        )
    for along, points in hand:
        wrist = 1e3 * REST.joints["LW"]
        yield FLESH, "LHD", along, wrist + points @ PALM_DOWN.as_matrix().T
    t, turn = np.linspace(-1, 1, 7)[:, None], np.arange(4) * np.pi / 2
    for color, ends, height, rise, thickness in FEATURES:
        z = height + (1 - t**2) * rise + (1 - t**4) * thickness / 2 * np.cos(turn)
        yield color, "H", np.zeros(7), _scalp(np.interp(t, (-1, 1), ends), z, 0.3 + np.sin(turn))


def _tube(
    rings: Any, sides: int, square: float = 2, first: Any = (1, 0, 0)
) -> tuple[Floats, Points]:
    """The rings and one between each two: their places along the segments, and their points."""
    smooth = PchipInterpolator(range(len(rings)), rings)(np.arange(0, len(rings) - 0.9, 0.5))
    tilt = np.radians(smooth[:, 6]) if smooth.shape[1] > 6 else np.zeros(len(smooth))
    second = np.c_[0 * tilt, np.cos(tilt), np.sin(tilt)][:, None]
    angle = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    circle = np.array([np.cos(angle), np.sin(angle)])
    c, s = circle / np.linalg.norm(circle, square, axis=0)
    a, b = smooth[:, 4, None, None], smooth[:, 5, None, None]
    return smooth[:, 0], smooth[:, None, 1:4] + a * c * first + b * s * second


def _scalp(degrees: Any, heights: Any, lift: Any) -> Points:
    """Points on the head, so far round from the nose, and lifted off it."""
    angle, z, lift = np.broadcast_arrays(np.radians(degrees), heights, lift)
    x, a, b = np.moveaxis(PchipInterpolator(HEAD[:, 0], HEAD[:, 1:])(z), -1, 0)
    points = np.stack([x + a * np.cos(angle), b * np.sin(angle), z], axis=-1)
    outward = points - [0, 0, 410]
    return points + lift[..., None] * outward / np.linalg.norm(outward, axis=-1, keepdims=True)
