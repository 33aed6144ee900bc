"""RealSense cameras and their recordings. Nothing else in bladderlib knows pyrealsense2.

`cameras` lists those that are attached, `capture` takes one frame, and `stream` gives frame after
frame. A `Scene` can stand in for a camera in the last two.
"""

from .live import NO_CAMERA, Camera, cameras, capture, choose_camera, stream
from .recordings import read_recording

__all__ = ["NO_CAMERA", "Camera", "cameras", "capture", "choose_camera", "read_recording", "stream"]
