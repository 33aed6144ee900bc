"""A capture of dots, and the checks on a list of observations."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from ..dynamics.model import Bladder
from ..errors import InputError
from ..imaging import Grid, to_grid
from ..mesh import Mesh
from ._data import Data, checked_pressure
from ._dots import FreeDots, Lattice
from .comparison import check_pitch

MAX_DOTS = 10**6


@dataclass(frozen=True, init=False)
class Observation:
    """One capture of the dots on a bladder, as an observation for `fit`.

    Parameters
    ----------
    grid
        A Grid, or its points in m in the camera's frame: (rows, columns, 3), or a 32 × 32 grid's
        in any order. All the captures of a fit must come from one camera position.
    pressure
        For a capture at rest: the commanded gauge pressure in Pa, a dict of them by chamber, or
        None to have it fitted.
    time
        For a capture in motion: the time in s on the fit's schedule. It cannot go with `pressure`.
    """

    grid: Grid
    pressure: float | dict[str, float] | None
    time: float | None

    def __init__(
        self,
        grid: Grid | ArrayLike,
        pressure: float | Mapping[str, float] | None = None,
        time: float | None = None,
    ) -> None:
        if not isinstance(grid, Grid):
            points = check.array("grid", grid, holes=True)
            grid = to_grid(points) if points.ndim == 2 else Grid(points)
        if pressure is not None and time is not None:
            raise InputError("give pressure or time, not both: the schedule sets a timed pressure")
        values = {
            "grid": grid,
            "pressure": checked_pressure(pressure),
            "time": None if time is None else check.number("time", time, "non-negative"),
        }
        for name, value in values.items():
            object.__setattr__(self, name, value)

    @classmethod
    def _data(
        cls, model: Bladder, seen: Mapping[int, "Observation"], pitch: float | None
    ) -> list[Data]:
        pitch = pitch if model.mesh.top.size else None
        check_dots(seen, model.mesh, pitch)
        return [Lattice(model, seen, pitch) if pitch else FreeDots(model, seen)]


def listed(observations: Any, *kinds: type) -> list[Any]:
    """One or more observations of these kinds."""
    observations = [observations] if isinstance(observations, kinds) else observations
    check.instance("observations", observations, Iterable)
    if not (seen := list(observations)):
        raise InputError("observations is empty: a fit needs at least one capture or log")
    for at, one in enumerate(seen):
        check.instance(f"observations[{at}]", one, *kinds)
    return seen


def check_dots(seen: Mapping[int, Observation], mesh: Mesh, pitch: float | None) -> None:
    """Refuse captures that one camera could not have made of one bladder."""
    first = next(iter(seen.values())).grid
    for at, one in seen.items():
        shape = one.grid.placed.shape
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
        if pitch:
            with check.located(f"observations[{at}]"):
                check_pitch(mesh, one.grid, pitch)
    if len(seen) * first.placed.size > MAX_DOTS:
        raise InputError(f"observations hold more than the limit of {MAX_DOTS:,} dots")
    firsts: dict[bytes, int] = {}
    for at, one in seen.items():
        before = firsts.setdefault(np.nan_to_num(one.grid.points).tobytes(), at)
        if before != at and one.time is None and seen[before].time is None:
            raise InputError(f"observations[{before}] and [{at}] are the same capture")
