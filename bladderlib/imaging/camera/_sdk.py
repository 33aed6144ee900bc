"""The SDK, and the way from its sensors to a Frame.

Cameras and recordings are both read sensor by sensor. The SDK's pipeline would block for 15 s with
no camera, pair new depth with stale colour, and lose the first frames of a recording.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import monotonic
from typing import Any

import numpy as np

from ...errors import CameraError, InputError
from ..frame import Frame, Intrinsics

Pair = dict[str, Any]  # the SDK's frames, under "depth" and "color"
Streams = dict[str, tuple[Any, Any]]  # likewise, a sensor and one of its profiles
COLOR_FORMATS = ("rgb8", "bgr8", "rgba8", "bgra8", "yuyv", "y8")
SOFTWARE = "bladderlib software camera, "  # then its frames' label, which a recording keeps
PATIENCE = 5.0  # s to wait for a new pair
TOGETHER = 500  # ms within which a recording's last frames still belong together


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


@contextmanager
def started(
    streams: Streams, room: int = 4, opened: Callable[[], None] = lambda: None
) -> Iterator[Any]:
    """A queue of the streams' frames. Whatever happens, the sensors are released afterwards."""
    queue = sdk().frame_queue(room, True)
    sensors: dict[str, tuple[Any, list[Any]]] = {}
    for sensor, profile in streams.values():  # some cameras give both streams from one sensor
        sensors.setdefault(sensor.name, (sensor, []))[1].append(profile)
    with ExitStack() as undo:
        for sensor, profiles in sensors.values():
            sensor.open(profiles)
            undo.callback(quietly, sensor.close)
        opened()
        for sensor, _ in sensors.values():
            sensor.start(queue)
            undo.callback(quietly, sensor.stop)
        yield queue


def quietly(action: Callable[..., None], *arguments: Any) -> None:
    """Clean up after a camera that may have been unplugged, without hiding the first error."""
    with suppress(RuntimeError):
        action(*arguments)


def pairs(
    queue: Any, streams: Streams, ended: Callable[[], bool] = lambda: False
) -> Iterator[Pair]:
    """The newest frame of each stream, whenever all of them have moved on."""
    latest: Pair = {}
    last: Pair = {}
    waiting, since = set(streams), monotonic()
    while True:
        over = ended()
        arrived, frame = queue.try_wait_for_frame(50)
        if arrived:
            kind = frame.profile.stream_type().name
            if kind not in latest or frame.frame_number != latest[kind].frame_number:
                latest[kind] = frame
                waiting.discard(kind)
            if not waiting:
                yield (last := dict(latest))
                waiting, since = set(streams), monotonic()
        elif over:
            if last and np.ptp([frame.timestamp for frame in latest.values()]) < TOGETHER:
                last.update(latest)
            return
        if monotonic() - since > PATIENCE:
            raise TimeoutError(
                f"no new {' or '.join(sorted(waiting))} frame came in {PATIENCE:g} s"
            )


def to_frame(pair: Pair, label: str) -> Frame:
    """Depth aligned to colour. Frame copies the arrays, so the SDK gets its buffers back."""
    depth, color = pair["depth"].as_depth_frame(), None
    scale = float(f"{depth.get_units():.7g}")  # the SDK keeps it in single precision
    if "color" in pair:
        depth, color = _aligned(pair), _rgb(pair["color"])
    lens = depth.profile.as_video_stream_profile().intrinsics
    model = lens.model.name
    intrinsics = Intrinsics(
        *(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy, model),
        coefficients=(0,) * 5 if model == "none" else tuple(lens.coeffs),
    )
    if not scale > 0:
        raise InputError("its depth frames have no depth scale")
    return Frame(color, scale * np.asarray(depth.get_data()), intrinsics, scale, label)


def _aligned(pair: Pair) -> Any:
    rs = sdk()
    both, queue = [pair["depth"], pair["color"]], rs.frame_queue(1)
    join = rs.processing_block(lambda _, out: out.frame_ready(out.allocate_composite_frame(both)))
    join.start(queue.enqueue)
    join.invoke(both[0])
    return rs.align(rs.stream.color).process(queue.wait_for_frame().as_frameset()).get_depth_frame()


def _rgb(frame: Any) -> Any:
    layout = frame.profile.format().name
    if layout == "yuyv":
        return np.array(sdk().yuy_decoder().process(frame).get_data())
    pixels = np.asarray(frame.get_data())
    return pixels[..., 2::-1] if layout.startswith("bgr") else pixels
