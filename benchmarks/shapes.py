"""A dome of about 2,000 triangles: its pressure-volume curve, and a slider's step along it."""

from time import process_time

import numpy as np
from threadpoolctl import threadpool_limits

import bladderlib as bl

ROUNDS = 3


def times(model: bl.Bladder) -> tuple[float, float, float]:
    """Of a 20-point curve, and the median and the worst of steps of 4 % from each of its points."""
    began = process_time()
    curve = bl.inflation_curve(model, model.mesh.volume * np.linspace(1.1, 6, 20))
    whole, steps = process_time() - began, []
    if not 0 < curve.pressure.argmax() < len(curve) - 1:
        raise SystemExit("The curve does not pass through a peak.")
    for volume, shape in zip(curve.volume, curve["shape"], strict=True):
        began = process_time()
        bl.equilibrium(model, bl.Volume(1.04 * volume), start=shape)
        steps.append(process_time() - began)
    return whole, float(np.median(steps)), max(steps)


def main() -> None:
    mesh = bl.read_mesh(bl.io.example("dome.stl"), unit="mm", edge=0.0046)
    print(f"{mesh}\n{'in s':14}   curve    step   worst\n{'target':14}{5:8.2f}{0.1:8.3f}")
    for name, bending in ("membrane", False), ("with bending", True):
        model = bl.Bladder(mesh, bl.Shell(1e5, 5e-4, bending=bending))
        with threadpool_limits(1):
            whole, step, worst = np.median([times(model) for _ in range(ROUNDS + 1)][1:], axis=0)
        print(f"{name:14}{whole:8.2f}{step:8.3f}{worst:8.3f}", flush=True)


if __name__ == "__main__":
    main()
