"""What dots and clouds share: points, seen from a camera whose pose has to be fitted."""

from collections.abc import Mapping
from copy import copy
from typing import Any, Self

import numpy as np
from scipy.spatial.transform import Rotation

from .._values import Points
from ..dynamics.air import ATMOSPHERE
from ..dynamics.model import Bladder
from ..dynamics.rest import lifting_pressure, rest_shape
from ..dynamics.results import Shape
from ..errors import InputError, SolverError
from ._data import Data, Load, Quantity, Values, brief
from .comparison import Pose

HIGHEST = 10**6  # Pa


class Camera(Data):
    """The pose is a small turn about the points' middle, and a shift, from that of `aligned`."""

    finest = 1e-5  # m
    suspects: tuple[str, ...] = ("camera_scale",)
    base: Pose | None = None

    def __init__(self, model: Bladder, seen: Mapping[int, Any], points: list[Points]) -> None:
        self.members, self.seen = list(seen), list(seen.values())
        self.points = np.vstack(points)
        self.member = np.arange(len(points)).repeat(list(map(len, points)))
        self.middle, self.size = np.median(self.points, axis=0), np.ptp(model.mesh.points, 0).max()
        across = 3 * np.median(np.linalg.norm(self.points - self.middle, axis=1))
        if not 0.02 < across / self.size < 20:
            raise InputError(
                f"the {self.name} are about {across:.2g} m across, and the model "
                f"{self.size:.2g} m. Check that the unit of both is the metre, and "
                "crop away any background"
            )
        self.unknown = [
            at
            for at, one in seen.items()
            if one.pressure is None and getattr(one, "time", None) is None
        ]
        self.lift, self.pose_names = (
            max(lifting_pressure(model), 1.0),
            [f"{self.name} {at}" for at in range(6)],
        )
        self.quantities = {
            "camera_scale": Quantity(1.0, "", limits=(0.5, 2)),
            **dict.fromkeys(self.pose_names, Quantity(0.0, "", 1.0, fitted=True, shown=False)),
            **{
                f"pressure.{at}": Quantity(0.0, "Pa", self.lift, (-1e5, HIGHEST), fitted=True)
                for at in self.unknown
            },
        }

    def loads(self, values: Values) -> list[Load]:
        zero, loads = values["pressure_zero"], []
        for at, one in zip(self.members, self.seen, strict=True):
            if at in self.unknown:
                loads.append(Load(values[f"pressure.{at}"]))
            elif isinstance(one.pressure, dict):
                loads.append(Load({name: p + zero for name, p in one.pressure.items()}))
            else:
                loads.append(Load((one.pressure or 0.0) + zero, time=getattr(one, "time", None)))
        return loads

    def guesses(self, model: Bladder) -> dict[str, float]:
        """Climb a ladder of pressures for as long as any capture is matched better."""
        best, least = np.zeros(len(self.unknown)), np.full(len(self.unknown), np.inf)
        pressure, shape = 0.0, None
        while self.unknown and pressure < ATMOSPHERE:
            try:
                shape = rest_shape(model, pressure, shape)
            except SolverError:
                if shape is not None:  # otherwise it may yet stand with more air
                    break
            else:
                errors = np.array(
                    [self.alone(self.members.index(at), shape) for at in self.unknown]
                )
                if (errors > 1.2 * least).all():
                    break
                best, least = np.where(errors < least, pressure, best), np.minimum(errors, least)
            pressure = 3 * pressure or 1.5 * self.lift
        return {f"pressure.{at}": p for at, p in zip(self.unknown, best.tolist(), strict=True)}

    def alone(self, member: int, shape: Shape) -> float:
        """The error in m of one capture, posed by itself on a shape."""
        raise NotImplementedError

    def written(self, residual: float) -> str:
        return f"{brief(1e3 * residual, 2)} mm"

    def posed(self, base: Pose) -> Self:
        (other := copy(self)).base = base
        return other

    def pose(self, values: Values) -> Pose:
        assert self.base
        turn, shift = np.reshape([values[name] for name in self.pose_names], (2, 3))
        rotation = Rotation.from_rotvec(turn).as_matrix() @ self.base.rotation
        return Pose(
            rotation, self.base.apply(self.middle) + self.size * shift - rotation @ self.middle
        )

    def placed(self, values: Values, points: Points | None = None) -> Points:
        """The points in the model's frame."""
        arms = (self.points if points is None else points) - self.middle
        return self.pose(values).apply(self.middle + values["camera_scale"] * arms)
