"""Cameras of any build on the SDK's software device, looking at surfaces that are known exactly."""

import numpy as np
from scipy.spatial.transform import Rotation

from bladderlib.imaging import Intrinsics
from bladderlib.imaging.camera import live
from bladderlib.imaging.camera._sdk import sdk
from bladderlib.imaging.camera._software import SoftwareCamera

UNIT = 1e-4  # m for each count of depth
DEPTH = Intrinsics(848, 480, 426.0, 425.0, 421.3, 242.6, "brown_conrady")
COLOR = Intrinsics(640, 480, 612.0, 613.0, 322.4, 237.1, "inverse_brown_conrady")


def attach(rs, monkeypatch):
    """A context where `capture` looks for cameras, with any real ones hidden."""
    context = rs.context('{"dds":{"enabled":false},"device-mask":256}')
    monkeypatch.setattr(live, "attached", lambda: context)
    return context


def pinhole(width, height):
    return Intrinsics(width, height, width / 2, width / 2, width / 2, height / 2)


def pixels_of(lens):
    return np.dstack(np.meshgrid(range(lens.width), range(lens.height)))


def plane(at=0.55, slope=(0, 0)):
    """z = at + slope · (x, y). Like each surface, it gives how far along each ray it is met."""
    normal = np.array([-slope[0], -slope[1], 1])
    return lambda origin, rays: (at - normal @ origin) / (rays @ normal)


class MadeUpCamera(SoftwareCamera):
    """`depths` and `colors` list (lens, fps), and `surface` is in the colour camera's frame.

    The depth camera is turned by the rotation vector `degrees`, and stands at `shift`.
    """

    def __init__(
        self,
        context,
        depths=((DEPTH, 30),),
        colors=((COLOR, 30),),
        surface=None,
        degrees=(0.1, -0.7, 0.2),
        shift=(0.015, 0.0004, 0.0006),
        holes=False,
        one_sensor=False,
        usb="3.2",
        calibrated=True,
    ):
        rs = sdk()
        self.context, self.surface, self.holes = context, surface or plane(), holes
        self.rotation = Rotation.from_rotvec(np.broadcast_to(degrees, 3), degrees=True).as_matrix()
        self.shift, self.opened, self.images = np.array(shift), set(), {}
        self.device = rs.software_device()
        for name, value in {"name": "D4", "serial_number": "1", "usb_type_descriptor": usb}.items():
            self.device.register_info(getattr(rs.camera_info, name), value)
        self.sensors = [self.device.add_sensor(n) for n in ("Stereo", "RGB")[: 2 - one_sensor]]
        self.sensors[0].add_read_only_option(rs.option.depth_units, UNIT)
        first, *others = [self.add("depth", *mode) for mode in depths]
        for profile in others + [self.add("color", *mode) for mode in colors]:
            moved, pose = profile.stream_type().name == "color", rs.extrinsics()
            pose.rotation = (self.rotation if moved else np.eye(3)).ravel("F").tolist()
            pose.translation = (moved * self.shift).tolist()
            if calibrated:
                first.register_extrinsics_to(profile, pose)

    def truth(self, lens):
        return self.surface(np.zeros(3), lens.deproject(pixels_of(lens), 1.0))

    def add(self, kind, lens, fps):
        rs = sdk()
        video, optics = rs.video_stream(), rs.intrinsics()
        video.width, video.height = optics.width, optics.height = lens.width, lens.height
        optics.fx, optics.fy, optics.ppx, optics.ppy = lens.fx, lens.fy, lens.cx, lens.cy
        optics.model, optics.coeffs = getattr(rs.distortion, lens.model), lens.coefficients
        video.uid, video.index, video.fps, video.intrinsics = len(self.images) + 1, 0, fps, optics
        if kind == "color":
            video.type, video.fmt, video.bpp = rs.stream.color, rs.format.rgb8, 3
            self.images[video.uid] = np.zeros((lens.height, lens.width, 3), np.uint8)
            return self.sensors[-1].add_video_stream(video)
        video.type, video.fmt, video.bpp = rs.stream.depth, rs.format.z16, 2
        z = self.surface(self.shift, lens.deproject(pixels_of(lens), 1.0) @ self.rotation.T)
        z = np.where(self.holes | ~(z > 0) | (z > 6), 0, z)
        self.images[video.uid] = np.rint(z / UNIT).astype(np.uint16)
        return self.sensors[0].add_video_stream(video)

    def push(self, sensor, profile, number):
        rs = sdk()
        video, image = profile.as_video_stream_profile(), self.images[profile.unique_id()]
        self.opened.add((video.stream_type().name, video.width(), video.height(), video.fps()))
        frame = rs.software_video_frame()
        frame.pixels, frame.profile, frame.depth_units = image, video, UNIT
        frame.stride, frame.bpp = image.strides[:2]
        frame.frame_number, frame.timestamp = number, 33.0 * number
        frame.domain = rs.timestamp_domain.hardware_clock
        sensor.on_video_frame(frame)
