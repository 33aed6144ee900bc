"""Markers that the calling program moves."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import BPoly, BSpline, KroghInterpolator, PPoly

from ... import _checks as check
from ..._values import Floats
from ...errors import InputError
from ._deck import Deck

Motion = Mapping[int | tuple[int, ...] | range, Callable[[float], ArrayLike]]
DIFFERENCE_STEP = 1e-4  # s; near the fourth root of rounding error, as suits a second difference


class Drive:
    def __init__(self, deck: Deck, motion: Motion, t_end: float) -> None:
        check.instance("motion", motion, Mapping)
        self.deck, self.t_end = deck, t_end
        self.paths: list[tuple[str, list[int], Callable[..., Any]]] = []
        taken = set()
        for key, path in motion.items():
            ids = key if isinstance(key, tuple | range) else (key,)
            for marker in ids:
                if deck.bodies[deck.place(marker)] < len(deck.masses):
                    raise InputError(f"motion: marker {marker} is on a Body_Point, so it is free")
                if marker in taken:
                    raise InputError(f"motion: marker {marker} is moved twice")
                taken.add(marker)
            name = f"motion[{key!r:.40}]"
            if not callable(path):
                raise InputError(f"{name} must be a function of time, not {type(path).__name__}")
            self.paths.append((name, [deck.place(marker) for marker in ids], path))
        self(0.0)

    def __call__(self, t: float) -> Floats:
        """Displacement, velocity and acceleration, (3, N, 3); zero for every other marker."""
        result = np.zeros((3, *self.deck.positions.shape))
        for name, places, path in self.paths:
            if isinstance(path, PPoly | BPoly | BSpline):
                result[:, places] = [_sample(name, places, path, t, order) for order in range(3)]
                continue
            # A cubic through four samples, all inside the run: the function may know no others.
            h = min(DIFFERENCE_STEP, self.t_end / 100)
            centre = min(max(t, h), self.t_end - 2 * h)
            times = [min(centre + k * h, self.t_end) for k in (-1, 0, 1, 2)]
            samples = [_sample(name, places, path, time) for time in times]
            result[:, places] = KroghInterpolator(times, samples).derivatives(t, 3)
        return result


def _sample(name: str, places: list[int], path: Callable[..., Any], *arguments: float) -> Floats:
    call, given = f"{name}({arguments[0]:g})", check.called(name, path, *arguments)
    value, shape = check.array(call, given), (len(places), 3)
    if value.shape not in ((3,), shape):
        raise InputError(f"{call} must have shape (3,) or {shape}, not {value.shape}")
    return np.broadcast_to(value, shape)
