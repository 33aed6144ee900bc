"""Frames from a camera, or from a scene in its place."""

import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice, repeat
from pathlib import Path
from typing import Any, TypeVar

from ... import _checks as check
from ..._files import PathLike, as_path, atomic
from ..._progress import progress_bar
from ...errors import CameraError, InputError
from ..frame import Frame, median_frame
from ..scene import Scene, d435_color
from . import _sdk
from ._sdk import sdk
from ._software import COLOR_SIZES, SoftwareCamera

T = TypeVar("T")
DEPTH_SIZE = (848, 480)  # at which a D435 is most accurate
NO_CAMERA = "BLADDERLIB_NO_CAMERA"
MAX_FRAMES = 100
MAX_WARMUP = 10_000
attached = cache(_sdk.new_context)


@dataclass(frozen=True)
class Camera:
    """An attached camera. `usb` is the version of its connection, such as "3.2"."""

    name: str
    serial: str
    usb: str


def cameras() -> list[Camera]:
    """The RealSense cameras that are attached. Raises CameraError if the SDK cannot be loaded."""
    with _explained():
        return [_describe(device) for device in attached().query_devices()]


def choose_camera(otherwise: T) -> Camera | T:
    """The first camera, or failing that `otherwise`, such as a Scene. Prints which, and why.

    With BLADDERLIB_NO_CAMERA set, as for the gallery and the tests, cameras are left alone.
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
    exposure: float | None = None,
    laser_power: float | None = None,
    warmup: int = 50,
    frames: int = 5,
    record: PathLike | None = None,
) -> Frame:
    """The median of a few `frames`, after `warmup` others, with depth aligned to colour.

    `camera` is one of `cameras()` or its serial number, and may be left out if there is only one.
    A Scene is played through the SDK's software device, or rendered directly if there is no SDK.

    `size` is the colour image's (width, height). The colour `exposure` and the projector's
    `laser_power` are in the RealSense Viewer's units, and are put back afterwards. `record` names
    a new .db3 file for the raw streams. The camera is released before this returns.
    """
    warmup, frames = frame_counts(warmup, frames)
    with (
        stream(camera, size, exposure, laser_power, warmup, record, frames + 2) as source,
        progress_bar("capturing: {n} of {total} frames |{bar}|", frames) as bar,
    ):
        taken = []
        for frame in islice(source, frames):
            taken.append(frame)
            bar.update()
    return median_frame(taken)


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
) -> Iterator[Iterator[Frame]]:
    """Frame after frame, for as long as the `with` block lasts. The arguments are `capture`'s."""
    check.shaped("size", size, (2,))
    width, height = (check.count("each side of size", side, 1) for side in size)
    for name, value in {"exposure": exposure, "laser_power": laser_power}.items():
        if value is not None:
            check.number(name, value, "non-negative")
    file = None if record is None else _new_recording(record)
    if isinstance(camera, Scene) and file is None and not _have_sdk():
        if (width, height) not in COLOR_SIZES:
            raise _no_such_size(width, height, COLOR_SIZES)
        yield map(camera.render, repeat(d435_color(width, height)))
        return
    with _explained(), ExitStack() as undo:
        if isinstance(camera, Scene):
            software = undo.enter_context(SoftwareCamera(camera, takes))
            streams = _choose(device := _pick(software.context, None), width, height)
            for _, profile in streams.values():  # the first is slow, and would pass for a stall
                software.image(profile)
        else:
            streams = _choose(device := _pick(attached(), camera), width, height)
        label = _sdk.label_of(device)
        if exposure is not None:
            _set(streams["color"][0], "enable_auto_exposure", 0, undo)
            _set(streams["color"][0], "exposure", exposure, undo)
        if laser_power is not None:
            _set(streams["depth"][0], "laser_power", laser_power, undo)
        if file is not None:
            streams = undo.enter_context(_recorded(device, streams, file))
        queue = undo.enter_context(_sdk.started(streams))
        fresh = _sdk.pairs(queue, streams)
        undo.callback(fresh.close)  # type: ignore[attr-defined]
        yield (_sdk.to_frame(pair, label) for pair in islice(fresh, warmup, None))


@contextmanager
def _explained() -> Iterator[None]:
    """The SDK raises nothing but RuntimeError, so its words are all that there is to go on."""
    try:
        yield
    except CameraError:
        raise
    except TimeoutError as error:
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


def _choose(device: Any, width: int, height: int) -> _sdk.Streams:
    slow = _describe(device).usb.startswith("2")
    streams = {}
    for kind, wanted in {"color": (width, height), "depth": DEPTH_SIZE}.items():
        options = _sdk.offered(device, kind)
        if not options:
            raise CameraError(f"{_describe(device)} has no {kind} stream. Use a D435, or the like")
        streams[kind] = _, best = min(
            options,
            key=lambda o: (
                abs(o[1].width() - wanted[0]) + abs(o[1].height() - wanted[1]),
                abs(o[1].fps() - (15 if slow else 30)),
            ),
        )
        if (best.width(), best.height()) == wanted:
            continue
        if slow:
            warnings.warn(
                f"the camera is on USB 2, which lacks {kind} at {wanted[0]} × {wanted[1]}; "
                f"using {best.width()} × {best.height()}. A USB 3 port and cable do better",
                stacklevel=5,
            )
        elif kind == "color":
            raise _no_such_size(width, height, {(p.width(), p.height()) for _, p in options})
    return streams


def _no_such_size(width: int, height: int, sizes: Any) -> InputError:
    return InputError(f"size {width, height} is not one of this camera's: {sorted(sizes)}")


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
        recorder = sdk().recorder(str(scratch), device)
        sensors = {sensor.name: sensor for sensor in recorder.query_sensors()}
        through = {kind: (sensors[s.name], profile) for kind, (s, profile) in streams.items()}
        try:
            yield through
        finally:
            through.clear()
            del recorder, sensors
