"""What a fit is given."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _checks as check
from ..dynamics.air import gauge
from ..errors import InputError
from ..imaging import Grid, to_grid
from ..mesh import Mesh
from .comparison import check_pitch

MAX_DOTS = 10**6


@dataclass(frozen=True, init=False)
class Observation:
    """One capture of the top face.

    `grid` is a Grid, or its points in the camera's frame: (rows, columns, 3), or a 32 × 32 grid's
    in any order. A capture at rest has a commanded gauge `pressure` in Pa, or None to have it
    fitted. A capture in motion has instead a `time` in s on the fit's schedule.
    """

    grid: Grid
    pressure: float | None
    time: float | None

    def __init__(self, grid: Any, pressure: float | None = None, time: float | None = None) -> None:
        if not isinstance(grid, Grid):
            points = check.array("grid", grid, holes=True)
            grid = to_grid(points) if points.ndim == 2 else Grid(points)
        if pressure is not None and time is not None:
            raise InputError("give pressure or time, not both: the schedule sets a timed pressure")
        values = {
            "grid": grid,
            "pressure": None if pressure is None else gauge("pressure", pressure),
            "time": None if time is None else check.number("time", time, "non-negative"),
        }
        for name, value in values.items():
            object.__setattr__(self, name, value)


def checked(observations: Any, mesh: Mesh, pitch: float) -> list[Observation]:
    """Observations that one camera could have made of one bladder."""
    if isinstance(observations, Observation):
        observations = [observations]
    check.instance("observations", observations, Iterable)
    seen = list(observations)
    if not seen:
        raise InputError("observations is empty: a fit needs at least one capture")
    for at, one in enumerate(seen):
        check.instance(f"observations[{at}]", one, Observation)
        shape, first = one.grid.placed.shape, seen[0].grid
        if sorted(shape) != sorted(first.placed.shape):
            raise InputError(
                f"observations[{at}] has {shape[0]} × {shape[1]} dots, but the first has "
                f"{' × '.join(map(str, first.placed.shape))}. They must be of one marked bladder"
            )
        if one.grid.up @ first.up < 0.9:
            raise InputError(
                f"observations[{at}] is in another frame than the first: its `up` differs. "
                "Give them all as the camera saw them, without levelling"
            )
        with check.located(f"observations[{at}]"):
            check_pitch(mesh, one.grid, pitch)
    if len(seen) * first.placed.size > MAX_DOTS:
        raise InputError(f"observations hold more than the limit of {MAX_DOTS:,} dots")
    firsts: dict[bytes, int] = {}
    for at, one in enumerate(seen):
        before = firsts.setdefault(np.nan_to_num(one.grid.points).tobytes(), at)
        if before != at and one.time is None and seen[before].time is None:
            raise InputError(f"observations[{before}] and [{at}] are the same capture")
    return seen
