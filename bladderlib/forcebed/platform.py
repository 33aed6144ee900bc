"""The three actuators under a unit's plate.

The thesis gives their number and their rod ends' 65° of travel. The layout and sizes are ours:
each actuator is hinged to the base so that it swings in a vertical plane through the unit's axis,
and meets the plate in a ball joint. That leaves the plate exactly three freedoms.
"""

from dataclasses import dataclass
from math import hypot, radians
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import root

from .. import _checks as check
from .._values import Floats, Points, Value
from .._vectors import rotation
from ..dynamics._term import Frame
from ..errors import InputError

ANGLES = np.radians([0, 120, 240])
SPOKES = np.column_stack([np.cos(ANGLES), np.sin(ANGLES), np.zeros(3)])
SLACK = 1e-9


class Pose(NamedTuple):
    """The height and tilt of a unit's plate.

    The tilt is the rotation vector (roll, pitch, 0). Wherever a pose goes, so do three numbers.

    Parameters
    ----------
    height
        The height of the plate's centre above the base, in m.
    roll
        The rotation about x, in rad. A positive roll raises the +y side.
    pitch
        The rotation about y, in rad. A positive pitch lowers the +x side.
    """

    height: float
    roll: float = 0.0
    pitch: float = 0.0


@dataclass(frozen=True, eq=False)
class Platform(Value):
    """Three linear actuators, 120° apart, which raise and tilt a unit's plate.

    Each is hinged to the base, and meets the plate in a ball joint (a rod end). That leaves the
    plate three degrees of freedom: the height, roll and pitch of a `Pose`.

    Parameters
    ----------
    radius
        The radius of the circles of hinges and ball joints, in m. The first actuator is on +x.
    shortest
        An actuator's length when drawn in, in m.
    stroke
        How far it extends, in m.
    speed
        Its greatest speed, in m/s.
    travel
        A rod end's whole swing, in rad: half of it to any side of the plate's normal.

    Examples
    --------
    >>> import bladderlib as bl
    >>> platform = bl.forcebed.Platform()
    >>> lengths = platform.lengths(bl.forcebed.Pose(height=0.25, pitch=0.1))
    >>> lengths.round(3).tolist()
    [0.24, 0.255, 0.255]
    >>> round(platform.pose(lengths).pitch, 6)
    0.1
    """

    radius: float = 0.1
    shortest: float = 0.2
    stroke: float = 0.15
    speed: float = 0.05
    travel: float = radians(65)

    def __post_init__(self) -> None:
        self._set(**{name: check.number(name, v, "positive") for name, v in vars(self).items()})
        if self.travel > radians(120):
            raise InputError(f"travel is in radians, and at most 2.09 (120°), not {self.travel:g}")

    @property
    def home(self) -> Pose:
        """The pose in which the plate is level, with every actuator at half stroke."""
        return Pose(self.shortest + self.stroke / 2)

    def frame(self, pose: ArrayLike) -> tuple[Points, Floats]:
        """Where the plate is at a pose. The hinges pull a tilted plate a little off the axis.

        Parameters
        ----------
        pose
            The height in m, and the roll and pitch in rad. One out of reach is refused.

        Returns
        -------
        centre : ndarray
            The plate's centre, (3,) in m.
        rotation : ndarray
            A matrix, (3, 3). The plate's point p is at ``centre + rotation @ p`` in the world.
        """
        return self._frame(*self.check(pose))

    def ends(self, pose: ArrayLike) -> Points:
        """The positions of each actuator's hinge and ball joint, (3, 2, 3) in m.

        Parameters
        ----------
        pose
            The height in m, and the roll and pitch in rad. One out of reach is refused.
        """
        return self._ends(self.check(pose))

    def lengths(self, pose: ArrayLike) -> Floats:
        """The actuators' lengths at a pose, (3,) in m: the inverse kinematics.

        Parameters
        ----------
        pose
            The height in m, and the roll and pitch in rad. One out of reach is refused.
        """
        return self._lengths(self.check(pose))

    def pose(self, lengths: ArrayLike) -> Pose:
        """The pose that three lengths give: the forward kinematics, which undoes `lengths`.

        Parameters
        ----------
        lengths
            The actuators' lengths, (3,) in m. Any beyond the platform's limits are refused.
        """
        lengths = check.shaped("lengths", lengths, (3,))
        if fault := self._stroke_fault(lengths):
            raise InputError(f"lengths: {fault}")
        across, along = 2 / 3 * lengths @ SPOKES[:, :2] / self.radius
        guess = [lengths.mean(), along, -across]
        found = root(lambda pose: self._lengths(pose) - lengths, guess, tol=1e-14)
        if np.abs(found.fun).max() > 1e-12:
            raise InputError("lengths: they differ by more than the plate can span")
        return self.check(found.x)

    def check(self, pose: ArrayLike) -> Pose:
        """Return a pose as a `Pose`, if the actuators can reach it.

        Parameters
        ----------
        pose
            The height in m, and the roll and pitch in rad.

        Raises
        ------
        InputError
            If an actuator's stroke or a rod end's swing would be exceeded. It says which.
        """
        pose = Pose(*check.shaped("pose", pose, (3,)).tolist())
        if fault := self._fault(pose):
            tilt = f"roll {np.degrees(pose.roll):.3g}°, pitch {np.degrees(pose.pitch):.3g}°"
            raise InputError(f"height {pose.height:.4g} m, {tilt} is out of reach: {fault}")
        return pose

    def _frame(self, height: float, roll: float, pitch: float) -> tuple[Points, Floats]:
        tilt = rotation(roll, pitch, 0.0)
        drift = (tilt[0, 0] - tilt[1, 1]) / 2, -tilt[0, 1]
        return np.array([self.radius * drift[0], self.radius * drift[1], height]), tilt

    def _moving_frame(self, pose: Floats, rate: Floats) -> Frame:
        (centre, tilt), ahead, behind = (self._frame(*pose + h * rate) for h in (0, 1e-4, -1e-4))
        velocity, tilting = ((a - b) / 2e-4 for a, b in zip(ahead, behind, strict=True))
        return Frame(centre, tilt, velocity, (tilting @ tilt.T)[[2, 0, 1], [1, 2, 0]])

    def _ends(self, pose: Any) -> Points:
        hinges = self.radius * SPOKES
        return np.stack([hinges, Frame(*self._frame(*pose)).to_world(hinges)], axis=1)

    def _lengths(self, pose: Any) -> Floats:
        return np.linalg.norm(np.diff(self._ends(pose), axis=1)[:, 0], axis=1)

    def _fault(self, pose: Any) -> str | None:
        if pose[0] <= 0 or hypot(*pose[1:]) > np.pi / 2:
            return "the plate must be above the base and face up (angles are in radians)"
        rods = np.diff(self._ends(pose), axis=1)[:, 0]
        lengths = np.linalg.norm(rods, axis=1)
        swings = np.arccos((rods @ self._frame(*pose)[1][:, 2] / lengths).clip(-1, 1))
        if swings.max() > self.travel / 2 + SLACK:
            return (
                f"the rod end of actuator {swings.argmax() + 1} would swing "
                f"{np.degrees(swings.max()):.1f}°, and its joint allows "
                f"{np.degrees(self.travel / 2):.1f}° each way"
            )
        return self._stroke_fault(lengths)

    def _stroke_fault(self, lengths: Floats) -> str | None:
        beyond = np.abs(lengths - self.home.height) - self.stroke / 2
        if beyond.max() <= SLACK:
            return None
        return (
            f"actuator {beyond.argmax() + 1} would be {1e3 * lengths[beyond.argmax()]:.1f} mm "
            f"long, and its stroke runs from {1e3 * self.shortest:g} to "
            f"{1e3 * (self.shortest + self.stroke):g} mm"
        )

    def _towards(self, pose: Floats, wanted: Floats, seconds: float = np.inf) -> Floats:
        """As far from a reachable pose towards another as the limits and the time allow."""
        before, low = self._lengths(pose), 0.0
        part = high = 1 / max(np.abs(wanted - pose).max(), 1)  # none is a metre or a radian off
        for _ in range(16):
            trial = pose + part * (wanted - pose)
            travel = np.abs(self._lengths(trial) - before).max()
            # The margin is for the lengths' slight curvature between two poses.
            if self._fault(trial) or travel > 0.98 * self.speed * seconds:
                high = part
            elif (low := part) == high:
                break
            part = (low + high) / 2
        return pose + low * (wanted - pose)


@dataclass(frozen=True, eq=False, init=False)
class Move(Value):
    """A planned motion of the plate through some poses, easing to a stop at each.

    When a fraction s of the time between two poses has passed, the plate has gone
    10s³ − 15s⁴ + 6s⁵ of the way (a minimum-jerk path). It is still before the first time and after
    the last. ``move(t)`` gives the pose and its rate of change.

    Parameters
    ----------
    times
        Increasing times, (K,) in s.
    poses
        The `Pose` at each, (K, 3): the height in m, and the roll and pitch in rad.

    Examples
    --------
    >>> import bladderlib as bl
    >>> move = bl.forcebed.Move([0, 2], [(0.25, 0, 0), (0.29, 0, 0)])
    >>> pose, rate = move(1.0)
    >>> pose.round(4).tolist(), rate.round(4).tolist()
    ([0.27, 0.0, 0.0], [0.0375, 0.0, 0.0])
    """

    times: Floats
    poses: Floats

    def __init__(self, times: ArrayLike, poses: ArrayLike) -> None:
        times = check.times("times", times)
        self._set(times=times, poses=check.shaped("poses", poses, (len(times), 3)))

    def __call__(self, t: float) -> tuple[Floats, Floats]:
        """The pose, (3,) in m and rad, and its rate of change per second, at a time `t` in s."""
        at = int(np.searchsorted(self.times, t))
        if at in (0, len(self.times)):
            return self.poses[max(at - 1, 0)], np.zeros(3)
        span, change = self.times[at] - self.times[at - 1], self.poses[at] - self.poses[at - 1]
        s = (t - self.times[at - 1]) / span
        eased, rate = s**3 * (10 - 15 * s + 6 * s * s), 30 * (s * (1 - s)) ** 2 / span
        return self.poses[at - 1] + eased * change, rate * change

    def _check(self, platform: Platform) -> None:
        legs = [np.linspace(a, b, 33) for a, b in zip(self.times, self.times[1:], strict=False)]
        for t in np.concatenate([self.times, *legs]):
            pose, rate = self(t)
            with check.located(f"move, at t = {t:g} s"):
                lengths = platform.lengths(pose)
            speeds = np.abs(platform._lengths(pose + 1e-6 * rate) - lengths) / 1e-6
            if speeds.max() > 1.0001 * platform.speed:
                raise InputError(
                    f"move, at t = {t:g} s: actuator {speeds.argmax() + 1} would run at "
                    f"{1e3 * speeds.max():.1f} mm/s, and its speed is at most "
                    f"{1e3 * platform.speed:g} mm/s. Allow more time"
                )
