"""The SDK, and the frames that its sensors send.

Cameras and recordings are both read sensor by sensor. The SDK's pipeline would block for 15 s with
no camera, pair new depth with stale colour, and lose the first frames of a recording.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from time import monotonic
from typing import Any

import numpy as np

from ...errors import CameraError

Pair = dict[str, Any]  # the SDK's frames, under "depth" and "color", and readings under "accel"
Streams = dict[str, tuple[Any, Any]]  # likewise, a sensor and one of its profiles
COLOR_FORMATS = ("rgb8", "bgr8", "rgba8", "bgra8", "yuyv", "y8")
SOFTWARE = "bladderlib software camera, "  # then its frames' label, which a recording keeps
PATIENCE = 5.0  # s to wait for a new pair
TOGETHER = 500  # ms within which a recording's last frames still belong together
STILL = 10  # the fewest pairs over which the accelerometer is read


class Stalled(Exception):
    """No frames come. Not a TimeoutError, which is an OSError and passes for a file's fault."""


def sdk() -> Any:
    try:
        import pyrealsense2
    except ModuleNotFoundError:
        raise CameraError(
            "pyrealsense2 is not installed. Try `pip install pyrealsense2`; "
            "it has no wheel for macOS, nor for Arm Linux on every Python"
        ) from None
    except ImportError as error:
        cure = "`sudo apt install libusb-1.0-0`" if "libusb" in str(error) else "reinstalling it"
        raise CameraError(
            f"pyrealsense2 is installed, but cannot be loaded ({error}). Try {cure}"
        ) from None
    return pyrealsense2


def new_context() -> Any:
    return sdk().context('{"dds":{"enabled":false}}')  # DDS would search the network


def info(device: Any, name: str) -> str:
    key = getattr(sdk().camera_info, name)
    return str(device.get_info(key)) if device.supports(key) else ""


def label_of(device: Any) -> str:
    name = info(device, "name")
    return name.removeprefix(SOFTWARE) if name.startswith(SOFTWARE) else "measured"


def offered(device: Any, kind: str) -> list[tuple[Any, Any]]:
    """The device's readable "depth" or "color" streams, in order of their format's merit."""
    return [
        (sensor, profile.as_video_stream_profile())
        for wanted in (("z16",) if kind == "depth" else COLOR_FORMATS)
        for sensor in device.query_sensors()
        for profile in sensor.profiles
        if (profile.stream_type().name, profile.format().name) == (kind, wanted)
    ]


def accelerometer(device: Any) -> Streams:
    """The device's slowest "accel" stream, which is its least noisy, if it has any."""
    found = [
        (sensor, profile)
        for sensor in device.query_sensors()
        for profile in sensor.profiles
        if (profile.stream_type().name, profile.format().name) == ("accel", "motion_xyz32f")
    ]
    return {"accel": min(found, key=lambda stream: stream[1].fps())} if found else {}


@contextmanager
def started(
    streams: Streams, room: int, opened: Callable[[], None] = lambda: None
) -> Iterator[Any]:
    """A queue of the streams' frames. Whatever happens, the sensors are released afterwards."""
    queue = sdk().frame_queue(room, True)
    sensors: dict[str, tuple[Any, list[Any]]] = {}
    for sensor, profile in streams.values():  # some cameras give both streams from one sensor
        sensors.setdefault(sensor.name, (sensor, []))[1].append(profile)

    def attempt(name: str, action: Callable[[Any], None], argument: Any, undoing: Any) -> None:
        try:
            action(argument)
            undo.callback(quietly, undoing)
        except RuntimeError:
            if "accel" not in streams or name != streams["accel"][0].name:
                raise
            del sensors[name]  # pictures can do without it, and its silence is reported

    with ExitStack() as undo:
        undo.callback(sensors.clear)  # a recorder's file stays open while its sensors are held
        for name, (sensor, profiles) in list(sensors.items()):
            attempt(name, sensor.open, profiles, sensor.close)
        opened()
        for name, (sensor, _) in list(sensors.items()):
            attempt(name, sensor.start, queue, sensor.stop)
        yield queue


def quietly(action: Callable[..., None], *arguments: Any) -> None:
    """Clean up after a camera that may have been unplugged, without hiding the first error."""
    with suppress(RuntimeError):
        action(*arguments)


def pairs(
    queue: Any, streams: Streams, frames: int, ended: Callable[[], bool] | None = None
) -> Iterator[Pair]:
    """The newest frame of each image stream, whenever all of them have moved on.

    With them come the accelerometer's readings during the last `frames` pairs, or STILL at least.
    `ended` says when a recording has. A live camera has none, and frames that are late are skipped.
    """
    images = set(streams) - {"accel"}
    latest: Pair = {}
    last: Pair = {}
    readings: deque[list[tuple[float, ...]]] = deque([[]], maxlen=max(frames, STILL))
    waiting, since = set(images), monotonic()
    while True:
        over = ended and ended()
        arrived, frame = queue.try_wait_for_frame(50)
        if arrived:
            kind = frame.profile.stream_type().name
            if kind == "accel":
                reading = frame.as_motion_frame().get_motion_data()
                readings[-1].append((reading.x, reading.y, reading.z))
            elif kind not in latest or frame.frame_number != latest[kind].frame_number:
                latest[kind] = frame
                waiting.discard(kind)
            if not waiting and (ended or not queue.size()):
                yield (last := latest | {"accel": list(chain(*readings))})
                readings.append([])
                waiting, since = set(images), monotonic()
        elif over:
            if last and np.ptp([frame.timestamp for frame in latest.values()]) < TOGETHER:
                last.update(latest, accel=last["accel"] + readings[-1])
            return
        if monotonic() - since > PATIENCE:
            raise Stalled(f"no new {' or '.join(sorted(waiting))} frame came in {PATIENCE:g} s")
