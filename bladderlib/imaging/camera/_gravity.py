"""Which way is down, from a camera's accelerometer."""

import numpy as np
from scipy.constants import g

from ..._values import Floats

FEWEST = 5  # readings
SHAKE = 0.2  # m/s² RMS: sideways, that is a tilt of 1.2°
DRIFT = 0.03  # m/s² between the readings' two halves, beyond what their noise explains
TOLERANCE = 0.05  # of g


def doubt(readings: Floats) -> str | None:
    """Why the readings, (N, 3) in m/s², do not show gravity alone, if they do not."""
    if len(readings) < FEWEST:
        return "the accelerometer sent too few readings. On Linux, check the udev rules"
    if not np.isfinite(readings).all():
        return "the accelerometer's readings are not finite"
    mean = readings.mean(axis=0)
    shake = _rms(readings - mean)
    early, late = (half.mean(axis=0) for half in np.array_split(readings, 2))
    standard_error = _rms(np.diff(readings, axis=0)) * np.sqrt(2 / len(readings))
    if shake > SHAKE or np.linalg.norm(late - early) > DRIFT + 3 * standard_error:
        return f"the camera was moving: its acceleration varied by {shake:.2f} m/s². Fix it firmly"
    if abs((strength := np.linalg.norm(mean)) - g) > TOLERANCE * g:
        return (
            f"the accelerometer reads {strength:.2f} m/s², not {g:.2f}. "
            "Calibrate it with the SDK's rs-imu-calibration tool"
        )
    return None


def _rms(vectors: Floats) -> float:
    return float(np.sqrt((vectors**2).sum(axis=1).mean()))
