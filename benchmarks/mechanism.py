"""Benchmark A02 of González et al. (2006): ten seconds of 40 four-bars in a row."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

from bladderlib.companions import mechanism

PUBLISHED = (0.180513, 0.983573)  # the first top joint at t = 10


def four_bars(count: int) -> dict:
    """Uniform rods of unit length and mass: upright cranks, joined along a top that moves at 1."""
    cranks, tops = range(1, count + 2), range(count + 2, 2 * count + 2)
    states = [([i - 1, 0.5, np.pi / 2], [0.5, 0, -1]) for i in cranks]
    states += [([i + 0.5, 1, 0], [1, 0, 0]) for i in range(count)]
    pins = [(0, [i - 1, 0], i, [-0.5, 0]) for i in cranks]
    pins += [(i + k, [0.5, 0], top, [k - 0.5, 0]) for i, top in enumerate(tops, 1) for k in (0, 1)]
    return {
        "bodies": [
            {"id": i, "mass": 1, "jbar": 1 / 12, "q0": q, "qd0": v}
            for i, (q, v) in enumerate(states, 1)
        ],
        "constraints": [
            {"id": n, "type": "RevoluteJoint", "body1": i, "sP1": a, "body2": j, "sP2": b}
            for n, (i, a, j, b) in enumerate(pins, 1)
        ],
    }


def main() -> None:
    with TemporaryDirectory() as folder:
        model, control = Path(folder, "a02.adm"), Path(folder, "a02.acf")
        model.write_text(json.dumps(four_bars(40)))
        for step in (0.01, 0.005):
            control.write_text(
                f"simulation: dynamics\ntend: 10\nstepSize: {step}\noutputSteps: 200"
            )
            began = process_time()
            table = mechanism.solve(model, control)
            seconds = process_time() - began
            top = 2 * table[["b1.x", "b1.y"]].to_numpy()[-1]
            print(
                f"Steps of {step} s: {seconds:.1f} s (target 30); the first top joint ends "
                f"{np.abs(top - PUBLISHED).max():.1e} from the published place (target 1e-3)"
            )


if __name__ == "__main__":
    main()
