"""The sphere body, laid on a bed."""

from collections.abc import Mapping, Sequence
from os import PathLike

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import _checks as check
from .._files import as_path
from .._values import Floats, Value
from ..dynamics.contact.jointed import Jointed
from ..dynamics.contact.solid import Solid
from ..errors import InputError
from . import body
from .anatomy import SITES, anatomy_of, site_shares
from .mat import Loads, PressureMap

OFF_SITE = 0.6  # how much a pascal counts elsewhere, against one on a bony site
MOST_STATURE, MOST_MASS = 10.0, 1e3  # m, kg
POSES: dict[str, Mapping[str, ArrayLike]] = {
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


def patient(
    stature: float = 1.75,
    mass: float = 70.0,
    pose: str | PathLike[str] | Mapping[str, ArrayLike] = "back",
    jointed: bool = False,
) -> Solid:
    """Make a patient: a body of spheres, centred on x = y = 0 with its head towards −x.

    Parameters
    ----------
    stature
        Its standing height, in m.
    mass
        Its mass, in kg.
    pose
        "back", "side" (the right one), a dict of joint angles in degrees, or an angle file, whose
        first frame is taken. A dict without ROOT is on its back. A file's ORIGIN shifts the body.
    jointed
        If True, each joint gives about its angle in the pose, and the body has soft flesh and bony
        sites. Its trunk, and not its outline, is then centred on y = 0. If False it is rigid.

    Returns
    -------
    Solid
        The body, ready for `Bed.solve` or `Mattress.solve`.

    Examples
    --------
    >>> import bladderlib as bl
    >>> round(bl.forcebed.patient(1.6, 55, "side", jointed=True).mass)
    55
    """
    check.instance("jointed", jointed, bool, np.bool_)
    origin: ArrayLike = (0, 0, 0)
    if isinstance(pose, str) and pose in POSES:
        pose = POSES[pose]
    elif isinstance(pose, Mapping):
        pose = {**POSES["back"], **pose}
    else:
        if not (isinstance(pose, str | PathLike) and as_path(pose).exists()):
            raise InputError(f"pose must be 'back', 'side', joint angles or a file, not {pose!r}")
        frame = body.read_angles(pose)[0]
        pose, origin = frame.angles, frame.origin
    posed = (adult := body.default(stature, mass)).pose(pose)
    if stature > MOST_STATURE or mass > MOST_MASS:
        raise InputError(f"stature is {stature:g} and mass is {mass:g}. Are they in m and kg?")
    if np.ptp(posed.centres[:, 2]) > 0.75 * stature:
        raise InputError("pose: the body is upright. A ROOT of (0, -90, 0) lays it on its back")
    middle = (posed.centres.min(axis=0) + posed.centres.max(axis=0)) * [0.5, 0.5, 0]
    if not jointed:
        return Solid(posed.centres - middle + np.asarray(origin), posed.radii, posed.masses)
    middle[1] = posed.centres[np.isin(posed.segments, ["LT", "CT", "UT"]), 1].mean()
    anatomy, root = anatomy_of(adult, pose, stature), np.asarray(origin) - middle
    return Jointed(anatomy, root, anatomy.resting, root)


class Lying(Value):
    """What a bed's result and a mattress's have in common."""

    patient: Solid
    mat: PressureMap
    _sites: Floats | None

    @property
    def sites(self) -> pd.DataFrame:
        """By bony site: the mat's `peak` under it in Pa, and the `load` on it in N.

        A site is the skin within about 65 mm of a bone's tip. Left and right count as one.
        Only the force on it counts, so a mat whose squares are wider than that reads it too low.
        """
        if self._sites is None:
            raise InputError("a rigid body has no bony sites. Use patient(jointed=True)")
        return pd.DataFrame(self._sites, pd.Index(SITES, name="site"), ["peak", "load"], copy=True)

    @property
    def _worst(self) -> float:
        return worst(self.mat, self._sites)


def read_sites(lying: Solid, loads: Loads, grid: Sequence[Floats]) -> Floats | None:
    """Each site's peak and load, (sites, 2). A rigid body has none."""
    if not isinstance(lying, Jointed):
        return None
    shares, whole = site_shares(lying._anatomy, lying._posture, loads.places), loads.map(grid)
    peaks = [np.minimum(loads.pressure(grid, share), whole.pressure).max() for share in shares]
    return np.column_stack([peaks, shares @ loads.forces]).clip(0) + 0.0


def worst(mat: PressureMap, sites: Floats | None) -> float:
    """The pressure to be relieved: at the worst site, unless it is far higher somewhere else."""
    return mat.peak if sites is None else max(float(sites[:, 0].max()), OFF_SITE * mat.peak)
