"""Cases that several benchmarks share. They use public names alone, so any release can run them."""

from collections.abc import Callable
from time import perf_counter

import numpy as np

import bladderlib as bl
from bladderlib import forcebed as fb

AIRS = {"default": bl.Air(), "thesis": bl.Air("thesis", "equal")}
USUAL = {"k": 1000.0, "c": 800.0, "pressure": 500.0}
MODULUS, TARGET = 290e3, (0.064, 0.048)  # Pa, of the rubber; m, where a ball is steered
Slider = Callable[[str, float], object]


def cloth(n: int = 10, air: str = "default") -> bl.Bladder:
    springs = bl.Springs(USUAL["k"], USUAL["c"])
    return bl.Bladder(bl.box_mesh(n, n), springs, air=AIRS[air], mass=0.1785)


def rubber() -> bl.Bladder:
    return bl.Bladder(bl.box_mesh(10, 10), bl.Shell(MODULUS, 0.0043))


def pressure_step() -> bl.thesis.Case:
    return bl.thesis.Case(cloth().replace({"gravity": 0}), bl.Schedule([0], [1000]), 0.2)


def resting_ball() -> fb.State:
    return fb.Unit(rubber()).rest(80, fb.Solid.ball(0.03, 0.01))


def rest_slider(model: bl.Bladder) -> Slider:
    """Moving it finds the new rest shape, from the last."""
    shape = bl.equilibrium(model, USUAL["pressure"])

    def move(name: str, value: float) -> None:
        nonlocal shape
        now = USUAL | {name: value}
        shape = bl.equilibrium(model.replace({"k": now["k"]}), now["pressure"], start=shape)

    return move


def median_move(slider: Slider, name: str) -> float:
    """Seconds for a step of 10 %, up and down from the usual value and back to it."""
    times = []
    for value in USUAL[name] * 1.1 ** np.array([1, 2, 3, 2, 1, 0, -1, -2, -3, -2, -1, 0] * 2):
        start = perf_counter()
        slider(name, value)
        times.append(perf_counter() - start)
    return float(np.median(times))
