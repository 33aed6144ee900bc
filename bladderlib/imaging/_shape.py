"""What a scene needs of a simulated `Shape`, since imaging does not import dynamics."""

from typing import Protocol

from .._values import Points
from ..mesh import Mesh


class _Model(Protocol):
    @property
    def mesh(self) -> Mesh: ...


class ShapeLike(Protocol):
    """The positions `x` of the nodes of a `model`, (N, 3) in m."""

    @property
    def x(self) -> Points: ...

    @property
    def model(self) -> _Model: ...
