"""RealSense cameras and their recordings. Nothing else in bladderlib knows pyrealsense2."""

from .live import NO_CAMERA, Camera, cameras, capture, choose_camera, stream
from .recordings import read_recording

__all__ = ["NO_CAMERA", "Camera", "cameras", "capture", "choose_camera", "read_recording", "stream"]
