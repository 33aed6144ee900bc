"""The control file, .acf."""

import math
from dataclasses import dataclass

from ..._files import PathLike
from ._model import Model
from ._syntax import Entry, read

MAX_STEPS, MAX_CELLS = 10_000_000, 50_000_000
MOTIONS = {"position": "x y phi", "velocity": "vx vy omega", "acceleration": "ax ay alpha"}


@dataclass(frozen=True)
class Control:
    dynamics: bool
    t_end: float
    intervals: int  # between rows of output
    steps: int  # in each interval
    wanted: set[tuple[str, int]]  # quantities, by body id


def read_control(path: PathLike, model: Model) -> Control:
    top, _ = read(path)
    top.title = "a control file"
    top.allow(["simulation", "tend", "stepSize", "outputSteps", "output"])
    dynamics = top.get("simulation").option(("kinematics", "dynamics")) == "dynamics"
    t_end, step, _ = (top.get(key).positive() for key in ("tend", "stepSize", "outputSteps"))
    intervals = top.get("outputSteps").whole()
    if (intervals + 1) * (9 * len(model.bodies) + 6 * len(model.constraints)) > MAX_CELLS:
        raise top.get("outputSteps").error(f"the table would exceed {MAX_CELLS:,} numbers")
    if t_end / step > MAX_STEPS:
        raise top.get("stepSize").error(f"tend / stepSize is over {MAX_STEPS:,} steps")
    steps = max(math.ceil(t_end / intervals / step - 1e-9), 1)

    ids, wanted = [body.id for body in model.bodies], set[tuple[str, int]]()
    for entry in top.all("output"):
        for request in entry.value if isinstance(entry.value, list) else [entry.value]:
            wanted |= _output(Entry(entry.where, entry.key, request), ids)
    everything = {(quantity, number) for quantity in MOTIONS for number in ids}
    return Control(dynamics, t_end, intervals, steps, wanted or everything)


def _output(entry: Entry, ids: list[int]) -> set[tuple[str, int]]:
    words = entry.value.replace(",", " ").split() if isinstance(entry.value, str) else []
    if len(words) != 2:
        raise entry.must("a quantity and a body, as in 'position, 1' or 'velocity, all'")
    quantity = Entry(entry.where, "the quantity", words[0]).option([*MOTIONS, "reaction"])
    if words[1].lower() == "all":
        return {(quantity, number) for number in ids}
    if (number := Entry(entry.where, "the body", words[1]).whole()) not in ids:
        raise entry.error(f"undefined body {number}")
    return {(quantity, number)}
