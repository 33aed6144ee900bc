"""From the SDK's frames to a Frame."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._values import Floats
from ...errors import CameraError, InputError
from ..frame import Frame, Intrinsics
from ._alignment import COINCIDENT, Extrinsics, align
from ._gravity import doubt
from ._sdk import Pair, Streams, sdk


class Calibration(NamedTuple):
    """How a camera's sensors relate to its colour camera, or its depth camera if that is alone."""

    depth_lens: Intrinsics
    lens: Intrinsics
    from_depth: Extrinsics = COINCIDENT
    from_accelerometer: Extrinsics | None = None


class Snapshot(NamedTuple):
    """Copies of a pair of images, so that the SDK gets its buffers back."""

    color: Any
    depth: Floats  # m, not yet aligned
    depth_scale: float
    accelerations: Floats  # (N, 3) in m/s²


def calibration_of(streams: Streams) -> Calibration:
    profiles = {kind: profile for kind, (_, profile) in streams.items()}
    depth, color = profiles["depth"], profiles.get("color", profiles["depth"])
    from_depth = COINCIDENT if color is depth else _extrinsics(depth, color)
    if from_depth is None:
        raise CameraError(
            "the camera does not say where its colour lens is from its depth lens (its "
            "extrinsics), so the images cannot be aligned. Recalibrate it"
        )
    # An accelerometer's readings are along the depth camera's axes, unless it says otherwise.
    accelerometer = profiles.get("accel") and (_extrinsics(profiles["accel"], color) or from_depth)
    return Calibration(_lens(depth), _lens(color), from_depth, accelerometer)


def snapshot(pair: Pair) -> Snapshot:
    depth = pair["depth"].as_depth_frame()
    scale = float(f"{depth.get_units():.7g}")  # the SDK keeps it in single precision
    if not scale > 0:
        raise InputError("its depth frames have no depth scale")
    color = _rgb(pair["color"]) if "color" in pair else None
    accelerations = np.reshape(pair["accel"], (-1, 3))
    return Snapshot(color, scale * np.asarray(depth.get_data()), scale, accelerations)


def to_frame(
    taken: Sequence[Snapshot], calibration: Calibration, label: str, warn: bool = True
) -> Frame:
    """Each pixel's median, with depth aligned to colour, and gravity if it can be trusted."""
    last, gravity = taken[-1], None
    color = None if last.color is None else np.sort([s.color for s in taken], 0)[len(taken) // 2]
    depth_lens, lens, from_depth, from_accelerometer = calibration
    depth = align(_median([s.depth for s in taken]), depth_lens, lens, from_depth)
    if from_accelerometer is not None:
        if (reason := doubt(last.accelerations)) is None:
            # At rest an accelerometer feels the push of its support, which points up.
            gravity = -from_accelerometer.rotation @ last.accelerations.mean(axis=0)
        elif warn:
            warnings.warn(f"the frame has no direction of gravity, because {reason}", stacklevel=3)
    return Frame(color, depth, lens, last.depth_scale, label, gravity)


def _median(depths: list[Floats]) -> Floats:
    """A hole in some of the images is filled from the others."""
    ordered = np.sort(depths, axis=0)[::-1]
    valid = np.maximum((ordered > 0).sum(axis=0, keepdims=True), 1)
    middle = [np.take_along_axis(ordered, at, axis=0)[0] for at in ((valid - 1) // 2, valid // 2)]
    return np.mean(middle, axis=0)


def _lens(profile: Any) -> Intrinsics:
    lens = profile.intrinsics
    model = lens.model.name
    return Intrinsics(
        *(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy, model),
        coefficients=(0,) * 5 if model == "none" else tuple(lens.coeffs),
    )


def _extrinsics(source: Any, target: Any) -> Extrinsics | None:
    try:
        given = source.get_extrinsics_to(target)
    except RuntimeError:
        return None
    rotation = np.reshape(given.rotation, (3, 3)).T  # the SDK lists it column by column
    sound = np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01)
    sound &= bool(np.isfinite(given.translation).all())
    return Extrinsics(rotation, np.array(given.translation)) if sound else None


def _rgb(frame: Any) -> Any:
    layout = frame.profile.format().name
    if layout == "yuyv":
        return np.array(sdk().yuy_decoder().process(frame).get_data())
    pixels = np.array(frame.get_data())
    return pixels[..., 2::-1] if layout.startswith("bgr") else pixels
