"""The default body's joints, flesh and bony sites. docs/bed.md says where the numbers come from."""

import warnings

import numpy as np
from scipy.spatial.transform import Rotation

from .._values import Floats, Points
from ..dynamics.contact.jointed import ORDER, Anatomy, Posture
from ..errors import ModelWarning
from .body import Body
from .body._turns import Angles, matrix, table

# For flexion, bending to the side and twist: the stiffness in N·m/rad of 70 kg and 1.75 m, and the
# range in degrees. The signs are those of pitch, roll and yaw, on the left side.
SPINE = (60, 60, 80), (-12, 40), (-18, 18), (-22, 22)
NECK = (8, 8, 5), (-22, 22), (-22, 22), (-30, 30)
JOINTS = {
    "ROOT": ((0, 0, 0), (-720, 720), (-720, 720), (-720, 720)),
    **{"P": SPINE, "W": SPINE, "NP": NECK, "HP": NECK},
    "LC": ((60, 40, 40), (-5, 5), (-10, 30), (-25, 20)),
    "LS": ((6, 10, 3), (-180, 60), (-45, 180), (-70, 90)),
    "LE": ((3, 30, 2), (-150, 0), (0, 0), (-80, 80)),
    "LW": ((1.5, 1.5, 3), (-25, 25), (-75, 75), (0, 0)),
    "LH": ((20, 40, 10), (-120, 30), (-30, 45), (-45, 45)),
    "LK": ((8, 100, 15), (0, 135), (0, 0), (-10, 10)),
    "LA": ((15, 10, 10), (-20, 50), (-35, 15), (-10, 10)),
}
MODULUS = 2e4  # Pa: flesh of thickness t pushes back with MODULUS / t for each metre of indentation
THIN = 0.01  # m of flesh, over a bone
THICKNESS = {"LT": 0.04, "UL": 0.04, "CT": 0.03, "UT": 0.03, "LL": 0.03, "UA": 0.03}  # by segment
THICKNESS |= {"N": 0.02, "SM": 0.02, "LA": 0.02}
# The segment, and in its frame the bone's sphere, in shares of the stature, and the way it faces.
BONES = [
    ("occiput", "H", (0, 0, 0.072, 0.051), (-1, 0, 0)),
    ("scapulae", "UT", (-0.028, 0.045, 0.04, 0.031), (-1, 0, 0)),
    ("scapulae", "UT", (-0.028, -0.045, 0.04, 0.031), (-1, 0, 0)),
    ("sacrum", "LT", (-0.019, 0, 0.028, 0.04), (-1, 0, 0)),
    ("trochanters", "LUL", (0, 0.026, -0.008, 0.023), (0, 1, 0)),
    ("trochanters", "RUL", (0, -0.026, -0.008, 0.023), (0, -1, 0)),
    ("heels", "LF", (-0.018, 0, -0.019, 0.02), (-0.96, 0, -0.28)),
    ("heels", "RF", (-0.018, 0, -0.019, 0.02), (-0.96, 0, -0.28)),
]
SITES = list(dict.fromkeys(site for site, *_ in BONES))
# In m from a bone's tip: all of a force counts within the first distance, and none beyond the last.
SITE_REACH = 0.05, 0.08
# How far a bone points down, of 1: it is not lain on below the first, and is fully by the last.
FACING = 0.2, 0.4
STRAINED = 50.0  # degrees beyond a joint's range


def anatomy_of(body: Body, pose: Angles, stature: float) -> Anatomy:
    """The default `body`, with its joints resting at the angles of a pose."""
    names = [segment.name for segment in body.segments]
    rotations = matrix(table("pose", pose, body.joints)).swapaxes(1, 2)
    with warnings.catch_warnings(action="ignore"):  # with an arm straight out, any twist will do
        resting = Rotation.from_matrix([np.eye(3), *rotations[1:]]).as_euler(ORDER)
    stiffness, ranges = [], []
    for joint in body.joints:
        springs, *ends = JOINTS.get(joint) or JOINTS[f"L{joint[1:]}"]
        mirror = [[1], [1], [1]] if joint in JOINTS else [[1], [-1], [-1]]
        stiffness.append(np.multiply(springs, body.mass * stature / (70 * 1.75)))
        ranges.append(np.sort(np.radians(ends) * mirror).T)
    low, high = np.swapaxes(ranges, 0, 1)
    # Each rotation has two triples of angles, and an arm above the shoulder needs the second.
    both = np.array([resting, (resting * [1, -1, 1] + 2 * np.pi) % (2 * np.pi) - np.pi])
    beyond = np.degrees(np.abs(both - both.clip(low, high)).max(axis=2))
    resting, beyond = both[beyond.argmin(axis=0), np.arange(len(names))], beyond.min(axis=0)
    if beyond.max() > STRAINED:
        joint = body.joints[beyond.argmax()]
        words = f"pose: joint {joint} is {beyond.max():.0f}° beyond a person's range"
        warnings.warn(words, ModelWarning, stacklevel=3)
    depths = [THICKNESS.get(name, THICKNESS.get(name[1:], THIN)) for name in names]
    return Anatomy(
        np.array([names.index(s.parent) if s.parent else -1 for s in body.segments]),
        np.array([segment.pivot for segment in body.segments]),
        rotations[0],
        resting,
        np.array(stiffness),
        np.array([np.minimum(low, resting), np.maximum(high, resting)]),
        np.append(body._owners, [names.index(segment) for _, segment, _, _ in BONES]),
        np.vstack([*(s.spheres for s in body.segments), stature * np.array([b[2] for b in BONES])]),
        np.append(body._rest.masses, np.zeros(len(BONES))),
        MODULUS / np.append(np.take(depths, body._owners), [THIN] * len(BONES)),
    )


def bone_tips(anatomy: Anatomy, posture: Posture) -> tuple[Points, Points]:
    """Where each of the BONES comes nearest to the skin, in the world, and the way it faces."""
    last = slice(-len(BONES), None)
    outward = posture.rotations[anatomy.owners[last]] @ np.array([b[3] for b in BONES])[..., None]
    return posture.centres[last] + anatomy.spheres[last, 3:] * outward[..., 0], outward[..., 0]


def site_shares(anatomy: Anatomy, posture: Posture, points: Points) -> Floats:
    """(sites, points): how much of a force at each point counts as on each site, from 0 to 1."""
    tips, outward = bone_tips(anatomy, posture)
    distances = np.linalg.norm(points - tips[:, None], axis=2)
    shares = np.interp(distances, SITE_REACH, (1, 0)) * np.interp(-outward[:, 2:], FACING, (0, 1))
    return np.array([shares[[b[0] == site for b in BONES]].max(axis=0) for site in SITES])
