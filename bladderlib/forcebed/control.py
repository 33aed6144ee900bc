"""Feedback on one unit: sampled, noisy, and within the actuators' limits."""

import warnings
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Floats
from ..dynamics.air import gauge
from ..dynamics.model import Bladder
from ..dynamics.motion import Stepping
from ..errors import InputError, ModelWarning
from .unit import Motion, State, Unit

Law = Callable[[float, State], tuple[ArrayLike, float]]
BSPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
MAX_SAMPLES = 100_000
GLIDE, OBSERVER = 1.5, 15.0  # rad/s: how fast the aim follows the target, and the filter the ball
PROBES = (0.25, 0.35, 0.45)  # of the top's half width: where a model is asked for its slope


def closed_loop(
    start: State,
    law: Law,
    t_end: float,
    *,
    rate: float = 25.0,
    pump: float = 500.0,
    output_step: float = 0.04,
    rtol: float = 1e-3,
    atol: float = 5e-3,
) -> Motion:
    """Simulate a unit under a feedback law of your own, which is sampled at a fixed rate.

    Each command is cut back to what the platform and the pump can reach in one sample. The drives
    then follow the cubic B-spline of those commands, which keeps within the same limits, and lags
    by two samples.

    Parameters
    ----------
    start
        The state at t = 0, as from `Unit.rest`.
    law
        The controller. ``law(t, state)`` gets the time in s and the `State`, and returns the
        `Pose` and the gauge pressure in Pa that it wants.
    t_end
        When to stop, in s.
    rate
        How many times a second the law is asked.
    pump
        The fastest that the pressure may change, in Pa/s.
    output_step
        How often to keep a state, in s.
    rtol, atol
        The error allowed in each time step, relative and absolute (in m and m/s).

    Returns
    -------
    Motion
        The state at each output time.

    Examples
    --------
    The law asks for 1000 Pa at once, but the pump takes its time:

    >>> import bladderlib as bl
    >>> start = bl.forcebed.bed_unit(3, 3).rest(500)
    >>> motion = bl.forcebed.closed_loop(start, lambda t, state: (state.pose, 1000), t_end=0.2)
    >>> round(motion.at(0.2).shape.commanded)
    580
    """
    check.instance("start", start, State)
    t = start.unit._times(start, t_end, output_step)
    if not callable(law):
        raise InputError(f"law must be a function, not {type(law).__name__}")
    rate, pump = check.number("rate", rate, "positive"), check.number("pump", pump, "positive")
    if rate * t[-1] > MAX_SAMPLES:
        raise InputError(f"rate × t_end is {rate * t[-1]:g} samples; the limit is {MAX_SAMPLES:,}")
    drive, most = _Sampled(start, law, rate, pump), 50_000 + int(50 * rate * t[-1])
    stepping = Stepping(*check.tolerances(rtol, atol), most, progress=True)
    return start.unit._run(start, t, drive, drive.extend, stepping)


class _Sampled:
    def __init__(self, start: State, law: Law, rate: float, pump: float) -> None:
        self.platform, self.law, self.rate, self.pump = start.unit.platform, law, rate, pump
        self.commands = np.tile([*start.pose, start.shape.commanded], (4, 1))
        self.began, self.count = 0.0, 0

    def __call__(self, t: float) -> tuple[Floats, Floats, float]:
        s = (t - self.began) * self.rate
        value, slope = [[1, s, s * s, s**3], [0, 1, 2 * s, 3 * s * s]] @ BSPLINE @ self.commands
        return value[:3], self.rate * slope[:3], float(value[3])

    def extend(self, t: float, state: Callable[[], State]) -> float:
        answer = check.called("law", self.law, t, state())
        if not isinstance(answer, Collection) or len(answer) != 2:
            raise InputError("law must return a pose and a pressure")
        (pose, pressure), last, most = list(answer), self.commands[-1], self.pump / self.rate
        pose = check.shaped("the law's pose", pose, (3,))
        pose = self.platform._towards(last[:3], pose, 1 / self.rate)
        pressure = np.clip(gauge("the law's pressure", pressure), last[3] - most, last[3] + most)
        self.commands = np.vstack([self.commands[1:], [*pose, pressure]])
        self.began, self.count = t, self.count + 1
        return self.count / self.rate


def steer(
    start: State,
    target: ArrayLike | Callable[[float], ArrayLike],
    t_end: float,
    *,
    belief: Bladder | None = None,
    gains: ArrayLike = (45.0, 20.0, 7.0),
    noise: float = 2e-4,
    seed: int = 0,
    rate: float = 25.0,
    **options: float,
) -> Motion:
    """Tilt the plate, under PID control, to roll a ball to a target on the bladder's top.

    The tilt cancels the top's slope at the target, as a model predicts it, and adds feedback on the
    ball's measured place. Places are in the plate's frame.

    Parameters
    ----------
    start
        The state at t = 0, with one ball on the bladder, as from `Unit.rest`.
    target
        (x, y) in m, or a function of the time in s that gives it. A function is read 1.3 s ahead.
    t_end
        When to stop, in s.
    belief
        The model from which the controller predicts the slope. By default it is the true one.
    gains
        Proportional (1/s²), integral (1/s³) and derivative (1/s): they turn an error in m into an
        acceleration in m/s². The defaults suit a gentle dome, and a ball too light to sink far in.
    noise
        The standard deviation of each measured coordinate, in m.
    seed
        The seed of that random noise.
    rate
        How many times a second the controller measures and acts.
    **options
        `pump`, `output_step`, `rtol` and `atol`, as for `closed_loop`.

    Returns
    -------
    Motion
        The state at each output time. `plots.track` draws the ball's path.
    """
    measure = _sensor(start, noise, seed)
    gains = check.shaped("gains", gains, (3,), "non-negative")
    step = 1 / check.number("rate", rate, "positive")
    assert start.solid
    unit, half = start.unit, start.unit.model.mesh.points[:, :2].max(axis=0)
    if len(start.solid.radii) > 1 or unit.model.gravity <= 0:
        raise InputError("steer needs one ball, and gravity to roll it")

    def wanted(t: float) -> Floats:
        place = check.shaped("target", target(t) if callable(target) else target, (2,))
        if (np.abs(place) >= half).any():
            raise InputError(f"target {place.tolist()} m is off the bladder's top")
        return place

    wanted(0.0)
    check.instance("belief", belief or unit.model, Bladder)
    curvature = _curvature(start, unit.model if belief is None else belief, half)
    roll_gain = 5 / 7 * unit.model.gravity  # a solid ball's acceleration for each radian of slope
    # A tilt also swings the top from under the ball. Its place plus that sway feels only the slope.
    lever = 5 / 7 * (start.solid.centre[2] - start.pose.height)
    aim, glide, velocity, total = start.place, *np.zeros((3, 2))
    swayed, gain = aim + lever * _tilt(start), 1 - np.exp(-OBSERVER * step)  # of an α-β filter

    def law(t: float, state: State) -> tuple[ArrayLike, float]:
        place = measure(state.place)
        innovation = place + lever * _tilt(state) - swayed
        swayed[:] += gain * (2 - gain) * innovation
        velocity[:] += gain**2 * innovation / step
        # Look one sample ahead: that is the next reading's forecast, and makes up for some lag.
        rolling = roll_gain * (_tilt(state) + curvature * place)
        swayed[:] += step * (velocity + step * rolling / 2)
        velocity[:] += step * rolling
        # The aim is the target, smoothed so that the plate can keep up, and read ahead to match.
        acceleration = GLIDE**2 * (wanted(min(t + 2 / GLIDE, t_end)) - aim) - 2 * GLIDE * glide
        glide[:] += step * acceleration
        aim[:] += step * glide
        total[:] += step * (aim - place)
        scale = 1 - lever * curvature
        feedback = gains @ [scale * aim - swayed, total, scale * glide - velocity]
        x, y = (acceleration + feedback) / roll_gain - curvature * aim
        return (start.pose.height, -y, x), start.shape.commanded

    return closed_loop(start, law, t_end, rate=rate, **options)


def regulate(
    start: State,
    peak: float | Callable[[float], float],
    t_end: float,
    *,
    bandwidth: float = 2.0,
    noise: float = 20.0,
    seed: int = 0,
    rate: float = 10.0,
    **options: float,
) -> Motion:
    """Adjust the air, by integral feedback, to hold the peak interface pressure at a set value.

    The plate stays still. A `ModelWarning` says if the air runs out before the peak is that low.

    Parameters
    ----------
    start
        The state at t = 0, with a solid on the bladder, as from `Unit.rest`.
    peak
        The highest reading wanted on the mat, in Pa, or a function of the time in s that gives it.
    t_end
        When to stop, in s.
    bandwidth
        How fast the loop responds, in rad/s, if a pascal of air adds a pascal to the peak.
    noise
        The standard deviation of the measured peak, in Pa.
    seed
        The seed of that random noise.
    rate
        How many times a second the controller measures and acts.
    **options
        `pump`, `output_step`, `rtol` and `atol`, as for `closed_loop`.

    Returns
    -------
    Motion
        The state at each output time. Its `table` has the columns pressure and peak.
    """
    measure = _sensor(start, noise, seed)
    gain = check.number("bandwidth", bandwidth, "positive") / check.number("rate", rate, "positive")
    if not callable(peak):
        check.number("peak", peak, "positive")

    miss, smoothing = 0.0, 1 - np.exp(-2 * gain)

    def law(t: float, state: State) -> tuple[ArrayLike, float]:
        nonlocal miss
        wanted = check.number("peak", peak(t) if callable(peak) else peak, "positive")
        # Unsmoothed, the feedback would pump up the solid's bouncing.
        miss += smoothing * (wanted - measure(state.mat.peak) - miss)
        # Starting from the pressure reached, which lags two samples, the sum cannot wind up.
        return start.pose, max(state.shape.commanded + 2 * gain * miss, 0.0)

    motion = closed_loop(start, law, t_end, rate=rate, **options)
    if min(state.shape.commanded for state in motion.states[1:]) < 0.01 * start.shape.commanded:
        warnings.warn(
            "the air ran out before the peak fell to its setting. Below some pressure the wall "
            "carries the load, and less air no longer helps",
            ModelWarning,
            stacklevel=2,
        )
    return motion


def _sensor(start: State, noise: float, seed: int) -> Callable[[Any], Any]:
    check.instance("start", start, State)
    if start.solid is None:
        raise InputError("start has no solid on the bladder: give one to unit.rest")
    spread = check.number("noise", noise, "non-negative")
    rng = np.random.default_rng(check.count("seed", seed, 0))
    return lambda true: rng.normal(true, spread)


def _tilt(state: State) -> Floats:
    """How steeply the plate falls towards +x and +y."""
    return np.array([state.pose.pitch, -state.pose.roll])


def _curvature(start: State, belief: Bladder, half: Floats) -> Floats:
    """How fast the slope grows along x and y, in rad/m, from the force on a ball held in places."""
    assert start.solid
    unit, places = Unit(belief, start.unit.platform, start.unit.contact), np.outer(PROBES, half)
    balls = [start.solid.moved([x, y, 0] - start.solid.centre) for x, y in places]
    forces = np.array([unit._rest(start.shape.commanded, b, None, held=True).force for b in balls])
    return (places * forces[:, :2] / forces[:, 2:]).sum(axis=0) / (places**2).sum(axis=0)
