"""Frames from a camera, or from a scene in its place."""

import os
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import count, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy.constants import g

from ... import _checks as check
from ..._files import PathLike, as_path, atomic
from ..._progress import progress_bar
from ...errors import CameraError, InputError
from .._d435 import d435_color
from ..frame import Frame
from ..scene import Scene
from . import _sdk
from ._alignment import COINCIDENT
from ._modes import Size, choose_streams, no_such_size
from ._sdk import sdk
from ._snapshots import Calibration, Snapshot, calibration_of, snapshot, to_frame
from ._software import COLOR_SIZES, SoftwareCamera

T = TypeVar("T")
NO_CAMERA = "BLADDERLIB_NO_CAMERA"
MAX_FRAMES = 100
MAX_WARMUP = 10_000
ROOM = 32  # frames and accelerometer readings in the queue, which drops its oldest
attached = cache(_sdk.new_context)


@dataclass(frozen=True)
class Camera:
    """An attached RealSense camera, as `cameras` lists it. Pass it to `capture`.

    Parameters
    ----------
    name
        The model's name, as the camera reports it.
    serial
        Its serial number.
    usb
        The version of its USB connection, such as "3.2".
    """

    name: str
    serial: str
    usb: str


def cameras() -> list[Camera]:
    """List the RealSense cameras that are attached.

    Returns
    -------
    list of Camera
        Empty if there is none.

    Raises
    ------
    CameraError
        If the RealSense SDK (pyrealsense2) cannot be loaded.
    """
    with _explained():
        return [_describe(device) for device in attached().query_devices()]


def choose_camera(otherwise: T) -> Camera | T:
    """Pick the first attached camera, or a stand-in if there is none, and print which and why.

    With the environment variable BLADDERLIB_NO_CAMERA set, as for the gallery and the tests,
    cameras are left alone.

    Parameters
    ----------
    otherwise
        What to return if there is no camera or no RealSense SDK, such as a `Scene`.

    Returns
    -------
    Camera or the stand-in
        What to pass to `capture`.
    """
    try:
        found = cameras() if sdk() and not os.environ.get(NO_CAMERA) else []
    except CameraError as error:
        print(f"{error}.\nCarrying on with rendered frames: nothing below is measured.")
        return otherwise
    if not found:
        print(
            "There is no camera to use. The SDK's software device stands in for one.\n"
            "It is fed rendered frames: nothing below is measured."
        )
        return otherwise
    print(f"Using {found[0]}.")
    return found[0]


def capture(
    camera: Camera | str | Scene | None = None,
    *,
    size: tuple[int, int] = (640, 480),
    depth_size: tuple[int, int] | None = None,
    exposure: float | None = None,
    laser_power: float | None = None,
    warmup: int = 50,
    frames: int = 5,
    record: PathLike | None = None,
) -> Frame:
    """Take one frame from a RealSense camera, with its depth aligned to its colour image.

    Depth is z in the colour camera's own frame. A camera with an accelerometer, such as a D435i,
    gives the frame its `gravity` too. If it moved, or reads wrongly, a warning says so instead.
    The camera is released before this returns.

    Parameters
    ----------
    camera
        One of `cameras()` or its serial number. It may be left out if there is only one. A Scene
        is played through the SDK's software device, or rendered directly if there is no SDK.
    size
        The colour image's (width, height) in pixels, and so the frame's.
    depth_size
        The depth image's, before it is aligned. The default is (848, 480), which suits a D435; a
        D415 is best at (1280, 720). A D405 always takes depth at `size`.
    exposure, laser_power
        The colour camera's exposure and the projector's power, in the RealSense Viewer's units.
        They are put back afterwards.
    warmup, frames
        How many frames to discard while the exposure settles, and how many to take the median of.
    record
        A new .db3 file for the raw streams. It is kept only if the capture succeeds.

    Returns
    -------
    Frame
        The median of `frames` frames, taken after `warmup` others, with its depth in m.

    Raises
    ------
    CameraError
        If there is no such camera, or it is busy, or it stalls.
    """
    warmup, frames = frame_counts(warmup, frames)
    settings = size, depth_size, exposure, laser_power, warmup, record
    with (
        _opened(camera, *settings, frames=frames, takes=frames + 2) as (source, calibration, label),
        progress_bar("capturing: {n} of {total} frames |{bar}|", frames) as bar,
    ):
        taken = []
        for one in islice(source, frames):
            taken.append(one)
            bar.update()
    return to_frame(taken, calibration, label)


def frame_counts(warmup: int, frames: int) -> tuple[int, int]:
    if (
        check.count("warmup", warmup, 0) > MAX_WARMUP
        or check.count("frames", frames, 1) > MAX_FRAMES
    ):
        raise InputError(f"the limits are {MAX_WARMUP:,} for warmup, and {MAX_FRAMES} for frames")
    return int(warmup), int(frames)


@contextmanager
def stream(
    camera: Camera | str | Scene | None,
    size: tuple[int, int] = (640, 480),
    exposure: float | None = None,
    laser_power: float | None = None,
    warmup: int = 0,
    record: PathLike | None = None,
    takes: int = 7,
    depth_size: tuple[int, int] | None = None,
) -> Iterator[Iterator[Frame]]:
    """Frame after frame, for as long as the `with` block lasts. The arguments are `capture`'s.

    While the camera moves, the frames have no `gravity`, and there is no warning.
    """
    settings = size, depth_size, exposure, laser_power, warmup, record
    with _opened(camera, *settings, frames=1, takes=takes) as (source, calibration, label):
        yield (to_frame([one], calibration, label, warn=False) for one in source)


@contextmanager
def _opened(
    camera: Camera | str | Scene | None,
    size: Size,
    depth_size: Size | None,
    exposure: float | None,
    laser_power: float | None,
    warmup: int,
    record: PathLike | None,
    *,
    frames: int,
    takes: int,
) -> Iterator[tuple[Iterator[Snapshot], Calibration, str]]:
    """The camera's snapshots after its warm-up, its calibration, and its frames' label."""
    size = _checked_size("size", size)
    depth_size = None if depth_size is None else _checked_size("depth_size", depth_size)
    for name, value in {"exposure": exposure, "laser_power": laser_power}.items():
        if value is not None:
            check.number(name, value, "non-negative")
    file = None if record is None else _new_recording(record)
    if isinstance(camera, Scene) and file is None and not _have_sdk():
        yield _rendered(camera, size)
        return
    with _explained(), ExitStack() as undo:
        if isinstance(camera, Scene):
            software = undo.enter_context(SoftwareCamera(camera, takes))
            streams = choose_streams(device := _pick(software.context, None), size, depth_size)
            for kind in ("color", "depth"):  # the first is slow, and would pass for a stall
                software.image(streams[kind][1])
        else:
            streams = choose_streams(device := _pick(attached(), camera), size, depth_size)
        calibration = calibration_of(streams)
        if exposure is not None:
            _set(streams["color"][0], "enable_auto_exposure", 0, undo)
            _set(streams["color"][0], "exposure", exposure, undo)
        if laser_power is not None:
            # Setting the power switches the projector on, and so does putting the power back.
            if streams["depth"][0].supports(sdk().option.emitter_enabled):
                _set(streams["depth"][0], "emitter_enabled", 1, undo)
            _set(streams["depth"][0], "laser_power", laser_power, undo)
        if file is not None:
            streams = undo.enter_context(_recorded(device, streams, file))
        if "accel" in streams:
            warmup = max(warmup, _sdk.STILL - frames)
        fresh = _sdk.pairs(undo.enter_context(_sdk.started(streams, ROOM)), streams, frames)
        undo.callback(fresh.close)  # type: ignore[attr-defined]
        yield map(snapshot, islice(fresh, warmup, None)), calibration, _sdk.label_of(device)


def _rendered(scene: Scene, size: Size) -> tuple[Iterator[Snapshot], Calibration, str]:
    """What `_opened` gives, without the SDK."""
    if size not in COLOR_SIZES:
        raise no_such_size("size", size, COLOR_SIZES)
    lens, gravity = d435_color(*size), scene._gravity
    readings = np.zeros((0, 3)) if gravity is None else np.tile(-g * gravity, (_sdk.STILL, 1))
    frames = (scene.render(lens) for _ in count())
    source = (Snapshot(frame.color, frame.depth, 0.001, readings) for frame in frames)
    calibration = Calibration(lens, lens, COINCIDENT, None if gravity is None else COINCIDENT)
    return source, calibration, scene._label


def _checked_size(name: str, size: Any) -> Size:
    check.shaped(name, size, (2,))
    width, height = (check.count(f"each side of {name}", side, 1) for side in size)
    return width, height


@contextmanager
def _explained() -> Iterator[None]:
    """The SDK raises nothing but RuntimeError, so its words are all that there is to go on."""
    try:
        yield
    except CameraError:
        raise
    except _sdk.Stalled as error:
        raise CameraError(
            f"the camera has stalled: {error}. Unplug it, and try a USB 3 port with no hub"
        ) from None
    except RuntimeError as error:
        raise CameraError(
            f"the camera is busy, or out of reach ({error}). Stop any preview, shut down other "
            "notebooks' kernels, and close the RealSense Viewer. On Linux, check the udev rules"
        ) from None


def _have_sdk() -> bool:
    try:
        return bool(sdk())
    except CameraError:
        return False


def _describe(device: Any) -> Camera:
    return Camera(*(_sdk.info(device, n) for n in ("name", "serial_number", "usb_type_descriptor")))


def _pick(context: Any, camera: Camera | str | None) -> Any:
    if not isinstance(camera, Camera | str | None):
        raise InputError(
            "camera must be one of cameras(), a serial number in quotes, or a Scene, "
            f"not {type(camera).__name__}"
        )
    devices = {_describe(device).serial: device for device in context.query_devices()}
    serial = camera.serial if isinstance(camera, Camera) else camera
    if not devices:
        raise CameraError(
            "no RealSense camera is attached. Plug one into a USB 3 port, or pass a Scene"
        )
    if serial is None and len(devices) == 1:
        return devices.popitem()[1]
    if serial is None or serial not in devices:
        problem = "there are several cameras" if serial is None else f"there is no camera {serial}"
        raise CameraError(f"{problem}. Pass one of these serial numbers: {', '.join(devices)}")
    return devices[serial]


def _set(sensor: Any, name: str, value: float, undo: ExitStack) -> None:
    option = getattr(sdk().option, name)
    if not sensor.supports(option):
        raise CameraError(f"this camera has no {name} to set. Leave it out")
    span = sensor.get_option_range(option)
    if not span.min <= value <= span.max:
        raise InputError(f"{name} must be from {span.min:g} to {span.max:g}, not {value:g}")
    undo.callback(_sdk.quietly, sensor.set_option, option, sensor.get_option(option))
    sensor.set_option(option, value)


def _new_recording(path: PathLike) -> Path:
    file = as_path(path)
    if file.suffix != ".db3":
        raise InputError(f"{file}: the SDK records only to a name that ends in .db3")
    if file.exists():
        raise InputError(f"{file}: already exists; choose another name")
    return file


@contextmanager
def _recorded(device: Any, streams: _sdk.Streams, file: Path) -> Iterator[_sdk.Streams]:
    """The same streams through a recorder, which finishes its file when nothing refers to it."""
    with atomic(file) as scratch:
        scratch.touch()  # or the SDK's complaint would be taken for the camera's
        scratch.unlink()
        recorder = sdk().recorder(str(scratch), device)
        sensors = {sensor.name: sensor for sensor in recorder.query_sensors()}
        through = {kind: (sensors[s.name], profile) for kind, (s, profile) in streams.items()}
        try:
            yield through
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)  # whose variables refer to its sensors
            raise
        finally:
            through.clear()
            del recorder, sensors
