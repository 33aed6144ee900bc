"""The SDK's software device, fed with a scene's frames."""

from itertools import count
from threading import Event, Thread
from typing import Any, Self

import numpy as np
from scipy.constants import g

from .._d435 import DEPTH_POSITION, DEPTH_ROTATION, d435_color
from ..frame import Intrinsics
from ..scene import Scene
from ._sdk import SOFTWARE, new_context, sdk

FPS = 30
READINGS = 2  # of the accelerometer, for each frame
ACCELEROMETER_NOISE = 0.01  # m/s²
USUAL_EXPOSURE = 156
COLOR_SIZES = ((640, 480), (848, 480), (1280, 720), (1920, 1080))
DEPTH_LENSES = (
    Intrinsics(848, 480, 424.2, 424.2, 423.4, 239.5),
    Intrinsics(640, 480, 384.1, 384.1, 319.5, 239.5),
    Intrinsics(1280, 720, 640.3, 640.3, 639.4, 359.5),
)


class SoftwareCamera:
    """A D435 look-alike in `context`, for as long as the `with` block lasts.

    If the scene has gravity, it has an accelerometer too, as a D435i does.
    Rendering is slower than the frame rate, so each stream goes round `takes` images.
    """

    def __init__(
        self,
        scene: Scene,
        takes: int = 7,
        context: Any = None,
        serial: str = "0",
        usb: str = "3.2",
        color_format: str = "rgb8",
    ) -> None:
        rs = sdk()
        self.scene, self.takes, self.context = scene, takes, context or new_context()
        self.images: dict[tuple[Any, ...], Any] = {}
        self.lenses: dict[int, Intrinsics] = {}
        self.device = rs.software_device()
        about = {"name": SOFTWARE + scene._label, "serial_number": serial}
        for name, value in (about | {"usb_type_descriptor": usb}).items():
            self.device.register_info(getattr(rs.camera_info, name), value)
        self.depth, self.color = map(self.device.add_sensor, ("Stereo Module", "RGB Camera"))
        self.depth.add_read_only_option(rs.option.depth_units, 0.001)
        _add_option(self.depth, "emitter_enabled", 0, 2, 1)
        _add_option(self.depth, "laser_power", 0, 360, 150)
        _add_option(self.color, "exposure", 1, 10_000, USUAL_EXPOSURE)
        _add_option(self.color, "enable_auto_exposure", 0, 1, 1)

        def carried(lenses: Any) -> list[Intrinsics]:
            return [lens for lens in lenses if not usb.startswith("2") or lens.width == 640]

        depths = [self._add(self.depth, "depth", "z16", lens) for lens in carried(DEPTH_LENSES)]
        colors = [
            self._add(self.color, "color", color_format, lens)
            for lens in carried(d435_color(*size) for size in COLOR_SIZES)
        ]
        self.sensors = [self.depth, self.color]
        along_depth = depths[1:]
        if scene._gravity is not None:
            self.sensors.append(self.device.add_sensor("Motion Module"))
            motion = rs.motion_stream()
            motion.type, motion.fmt = rs.stream.accel, rs.format.motion_xyz32f
            motion.uid, motion.index, motion.fps = len(self.lenses) + 1, 0, READINGS * FPS
            along_depth.append(self.sensors[-1].add_motion_stream(motion))
        for profile in along_depth:
            depths[0].register_extrinsics_to(profile, _extrinsics(np.eye(3), np.zeros(3)))
        for profile in colors:
            depths[0].register_extrinsics_to(profile, _extrinsics(DEPTH_ROTATION, DEPTH_POSITION))

    def __enter__(self) -> Self:
        # The context keeps only a weak reference, and this list holds the strong one.
        held: list[Any] = []
        self.context.set_devices_changed_callback(
            lambda event: held.append(event.get_new_devices())
        )
        self.device.add_to(self.context)
        self._held, self._done = held, Event()
        self._feeder = Thread(target=self._feed, daemon=True)
        self._feeder.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._feeder.join()
        self._held.clear()

    def push(self, sensor: Any, profile: Any, number: int) -> None:
        rs = sdk()
        key = profile.unique_id(), number % self.takes
        if key not in self.images:
            self.images[key] = self.image(profile)
        pixels = self.images[key]
        frame = rs.software_video_frame()  # a new one each time: the SDK crashes on reuse
        frame.pixels = pixels
        frame.stride, frame.bpp = pixels.strides[:2]
        frame.frame_number, frame.timestamp = number, 1e3 * number / FPS
        frame.domain, frame.depth_units = rs.timestamp_domain.hardware_clock, 0.001
        frame.profile = profile.as_video_stream_profile()
        sensor.on_video_frame(frame)

    def image(self, profile: Any) -> Any:
        lens, option = self.lenses[profile.unique_id()], sdk().option
        if profile.stream_type().name == "depth":
            return self.scene._counts(lens, from_depth_camera=True)
        pixels = self.scene._color(lens)
        if not self.color.get_option(option.enable_auto_exposure):
            gain = self.color.get_option(option.exposure) / USUAL_EXPOSURE
            pixels = (gain * pixels).clip(0, 255).astype(np.uint8)
        return np.ascontiguousarray(pixels[..., :: -1 if profile.format().name == "bgr8" else 1])

    def acceleration(self, number: int) -> Any:
        """The accelerometer's reading in m/s², along the depth camera's axes."""
        noise = np.random.default_rng(number).normal(0, ACCELEROMETER_NOISE, 3)
        return -g * DEPTH_ROTATION.T @ self.scene._gravity + noise

    def push_readings(self, sensor: Any, profile: Any, number: int) -> None:
        rs = sdk()
        for reading in range(READINGS * number, READINGS * (number + 1)):
            frame, vector = rs.software_motion_frame(), rs.vector()
            vector.x, vector.y, vector.z = self.acceleration(reading)
            frame.data, frame.profile = vector, profile.as_motion_stream_profile()
            frame.frame_number, frame.timestamp = reading, 1e3 * reading / (READINGS * FPS)
            frame.domain = rs.timestamp_domain.hardware_clock
            sensor.on_motion_frame(frame)

    def _feed(self) -> None:
        for number in count(1):
            if self._done.wait(1 / FPS):
                return
            for sensor in self.sensors:
                for profile in sensor.get_active_streams():
                    push = self.push if profile.is_video_stream_profile() else self.push_readings
                    push(sensor, profile, number)

    def _add(self, sensor: Any, kind: str, layout: str, lens: Intrinsics) -> Any:
        rs = sdk()
        optics, video = rs.intrinsics(), rs.video_stream()
        optics.width, optics.height = video.width, video.height = lens.width, lens.height
        optics.fx, optics.fy, optics.ppx, optics.ppy = lens.fx, lens.fy, lens.cx, lens.cy
        video.type, video.fmt = getattr(rs.stream, kind), getattr(rs.format, layout)
        video.uid, video.index, video.fps = len(self.lenses) + 1, 0, FPS
        video.bpp, video.intrinsics = 2 if kind == "depth" else 3, optics
        self.lenses[video.uid] = lens
        return sensor.add_video_stream(video)


def _extrinsics(rotation: Any, translation: Any) -> Any:
    result = sdk().extrinsics()
    result.rotation, result.translation = rotation.T.ravel().tolist(), translation.tolist()
    return result


def _add_option(sensor: Any, name: str, low: float, high: float, usual: float) -> None:
    rs = sdk()
    span = rs.option_range()
    span.min, span.max, span.step, span.default = low, high, 1, usual
    sensor.add_option(getattr(rs.option, name), span)
