"""A human body made of spheres: poses, pictures and collisions. Angles are in degrees."""

from .angles import Frame, inbetween, read_angles, write_angles
from .calspan import read_calspan
from .camera import Camera
from .contacts import collisions
from .model import Body, Posed, Segment, read_body
from .outlines import draw
from .pictures import Picture, render, write_pictures
from .polygons import Polygon, read_scene
from .standard import default

__all__ = [
    "Body",
    "Camera",
    "Frame",
    "Picture",
    "Polygon",
    "Posed",
    "Segment",
    "collisions",
    "default",
    "draw",
    "inbetween",
    "read_angles",
    "read_body",
    "read_calspan",
    "read_scene",
    "render",
    "write_angles",
    "write_pictures",
]
