"""A human body made of spheres: poses, pictures and collisions. Angles are in degrees."""

from .angles import Frame, inbetween, read_angles, write_angles
from .model import Body, Posed, Segment, read_body
from .standard import default

__all__ = [
    "Body",
    "Frame",
    "Posed",
    "Segment",
    "default",
    "inbetween",
    "read_angles",
    "read_body",
    "write_angles",
]
