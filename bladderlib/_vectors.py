"""3-vectors as tuples, which a kernel keeps in registers.

Called from Python they run as written, which spares the compiling of a way in.
"""

from math import cos, hypot, sin, sqrt

import numpy as np

from ._kernels import helper
from ._values import Floats

Vector = tuple[float, float, float]
ZERO = 0.0, 0.0, 0.0


@helper
def row(x: Floats, i: int) -> Vector:
    return x[i, 0], x[i, 1], x[i, 2]


@helper
def put(x: Floats, i: int, scale: float, a: Vector) -> None:
    x[i, 0], x[i, 1], x[i, 2] = scale * a[0], scale * a[1], scale * a[2]


@helper
def add_to(x: Floats, i: int, scale: float, a: Vector) -> None:
    x[i, 0] += scale * a[0]
    x[i, 1] += scale * a[1]
    x[i, 2] += scale * a[2]


@helper
def plus(a: Vector, scale: float, b: Vector) -> Vector:
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@helper
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@helper
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def unit(a: Vector) -> tuple[Vector, float]:
    """Its direction and its length."""
    length = sqrt(dot(a, a))
    inverse = 1 / length
    return (a[0] * inverse, a[1] * inverse, a[2] * inverse), length


def rotation(x: float, y: float, z: float) -> Floats:
    """A rotation vector's matrix. SciPy's takes ten times as long, and runs ask at every step."""
    angle = hypot(x, y, z) or 1e-300
    x, y, z, c, s = x / angle, y / angle, z / angle, cos(angle), sin(angle)
    v = 1 - c
    return np.array(
        [
            [c + v * x * x, v * x * y - s * z, v * x * z + s * y],
            [v * x * y + s * z, c + v * y * y, v * y * z - s * x],
            [v * x * z - s * y, v * y * z + s * x, c + v * z * z],
        ]
    )
