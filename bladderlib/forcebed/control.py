"""Feedback on one unit: sampled, noisy, and within the actuators' limits."""

import warnings
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Floats
from ..dynamics.air import gauge
from ..dynamics.model import Bladder
from ..dynamics.motion import Stepping
from ..errors import InputError, ModelWarning
from .unit import Motion, State, Unit

Law = Callable[[float, State], tuple[Any, float]]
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
    """The motion when `law(t, state)` is asked `rate` times a second for a pose and a pressure.

    Each answer is cut back to what the platform can reach in one sample, and to `pump` Pa/s. The
    drives then follow the cubic B-spline of those commands, which keeps within the same limits,
    and lags by two samples.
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
    target: Any,
    t_end: float,
    *,
    belief: Bladder | None = None,
    gains: Any = (45.0, 20.0, 7.0),
    noise: float = 2e-4,
    seed: int = 0,
    rate: float = 25.0,
    **options: Any,
) -> Motion:
    """Tilt the plate to roll the state's ball to a `target`: (x, y) in m, or a function of time.

    A function is read 1.3 s ahead. Places are measured in the plate's frame, with `noise` m of
    standard deviation. The tilt cancels the slope that the model `belief` (by default the true one)
    gives at the target, and adds feedback. Its proportional, integral and derivative `gains` turn
    metres into m/s². The defaults suit a gentle dome, and a ball too light to sink far into it.
    `options` go to `closed_loop`.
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

    def law(t: float, state: State) -> tuple[Any, float]:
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
    peak: Any,
    t_end: float,
    *,
    bandwidth: float = 2.0,
    noise: float = 20.0,
    seed: int = 0,
    rate: float = 10.0,
    **options: Any,
) -> Motion:
    """Work the air to hold the mat's `peak` under the state's solid: Pa, or a function of time.

    The reading has `noise` Pa of standard deviation. Feedback is integral, at `bandwidth` rad/s if
    a pascal of air adds a pascal to the peak. `options` go to `closed_loop`.
    """
    measure = _sensor(start, noise, seed)
    gain = check.number("bandwidth", bandwidth, "positive") / check.number("rate", rate, "positive")
    if not callable(peak):
        check.number("peak", peak, "positive")

    miss, smoothing = 0.0, 1 - np.exp(-2 * gain)

    def law(t: float, state: State) -> tuple[Any, float]:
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
