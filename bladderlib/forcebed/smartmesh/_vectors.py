"""3-vectors as tuples, which a kernel keeps in registers."""

from ..._values import Floats
from ...mesh import kernel

Vector = tuple[float, float, float]


@kernel
def row(x: Floats, i: int) -> Vector:
    return x[i, 0], x[i, 1], x[i, 2]


@kernel
def put(x: Floats, i: int, scale: float, a: Vector) -> None:
    x[i, 0], x[i, 1], x[i, 2] = scale * a[0], scale * a[1], scale * a[2]


@kernel
def add_to(x: Floats, i: int, scale: float, a: Vector) -> None:
    x[i, 0] += scale * a[0]
    x[i, 1] += scale * a[1]
    x[i, 2] += scale * a[2]


@kernel
def plus(a: Vector, scale: float, b: Vector) -> Vector:
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@kernel
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
