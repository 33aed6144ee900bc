"""The sphere body, laid on a bed."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from .._files import as_path
from ..dynamics.contact.solid import Solid
from ..errors import InputError
from . import body

POSES: dict[str, dict[str, Any]] = {
    "back": {"ROOT": (0, -90, 0)},
    # On the right side. The lower shoulder is drawn forward, and the upper knee rests in front.
    "side": {
        "ROOT": (-90, 0, 90),
        **{"RH": (0, -20, 5), "RK": (0, 45, 0), "RA": (0, 20, 0)},
        **{"LH": (-10, -55, -5), "LK": (0, 75, 0), "LA": (0, 20, 0)},
        **{"RC": (70, 0, 0), "RS": (-60, -55, 10), "RE": (0, -105, 0)},
        **{"LC": (-20, 0, 0), "LS": (10, -20, -15), "LE": (0, -65, 0)},
    },
}


def patient(stature: float = 1.75, mass: float = 70.0, pose: Any = "back") -> Solid:
    """The default body of a stature in m and a mass in kg, centred on the bed, head towards −x.

    `pose` is "back", "side", a dict of joint angles in degrees, or an angle file, whose first frame
    is taken. A dict without ROOT is on its back. A file's ORIGIN shifts the body from the centre.
    """
    origin: Any = (0, 0, 0)
    if isinstance(pose, str) and pose in POSES:
        pose = POSES[pose]
    elif isinstance(pose, Mapping):
        pose = {**POSES["back"], **pose}
    else:
        if not (isinstance(pose, str | PathLike) and as_path(pose).exists()):
            raise InputError(f"pose must be 'back', 'side', joint angles or a file, not {pose!r}")
        frame = body.read_angles(pose)[0]
        pose, origin = frame.angles, frame.origin
    posed = body.default(stature, mass).pose(pose)
    if np.ptp(posed.centres[:, 2]) > 0.75 * stature:
        raise InputError("pose: the body is upright. A ROOT of (0, -90, 0) lays it on its back")
    middle = (posed.centres.min(axis=0) + posed.centres.max(axis=0)) * [0.5, 0.5, 0]
    return Solid(posed.centres - middle + np.asarray(origin), posed.radii, posed.masses)
