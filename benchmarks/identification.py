"""How often the 95 % intervals hold the truth, and the fits to the real scans.

python benchmarks/identification.py [seeds]
"""

import sys
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation
from tqdm import trange

import bladderlib as bl
from bladderlib.sysid import Observation, fit, held_out

PRESSURES = (0, 125, 250, 375, 500)
FAMILIES = ["k.structural", "k.shear", "k.bend"]
REGIONS = ["k.top", "k.walls", "k.rim", "k.ridge"]


def coverage(seeds: int) -> None:
    """Simulated dots with 0.8 mm of noise, a random pose, and a start three times off."""
    truth = bl.Bladder(bl.box_mesh(10, 10), bl.Springs(1000, 800), mass=0.1785)
    dots = [bl.imaging.Scene(bl.equilibrium(truth, p)).dots.points for p in PRESSURES]
    rows = []
    for seed in trange(seeds, leave=False):
        rng = np.random.default_rng(seed)
        turn = Rotation.from_rotvec(rng.uniform(-1, 1, 3) * [0.2, 0.2, np.pi]).as_matrix()
        noisy = dots @ turn + rng.uniform(-0.05, 0.05, 3) + rng.normal(0, 8e-4, np.shape(dots))
        seen = list(map(Observation, noisy, PRESSURES))
        for free in (["k"], FAMILIES):
            began = perf_counter()
            table = fit(truth.replace({"k": 1000 * 3.0 ** (-1) ** seed}), seen, free).table
            rows.append(table.assign(seconds=perf_counter() - began))
    table = pd.concat(rows)
    error = (table.value / 10 - 100).abs()
    summary = {
        "covered": ((table.low <= 1000) & (table.high >= 1000)).groupby("parameter").sum(),
        "RMS error, %": (error**2).groupby("parameter").mean() ** 0.5,
        "worst error, %": error.groupby("parameter").max(),
        "median time, s": table.seconds.groupby("parameter").median(),
    }
    print(f"{seeds} simulated campaigns", pd.DataFrame(summary).round(2), sep="\n", flush=True)


def real_scans() -> None:
    """Each model's held-out error beside a polynomial's, and the converged shell's budget."""
    low, high = bl.thesis.scan(101), bl.thesis.scan(132)

    def polynomial(scan: bl.imaging.Grid) -> float:
        """A plane and three symmetric terms, on the folds of `held_out`."""
        row, column = np.nonzero(scan.placed)
        a, b = row / 15.5 - 1, column / 15.5 - 1
        terms = np.column_stack([a**0, a, b, a**2 + b**2, a**2 * b**2, a**4 + b**4])
        heights, folds = scan.points[scan.placed] @ scan.up, (row // 8 + 2 * (column // 8)) % 4
        errors = [
            heights[hidden] - terms[hidden] @ np.linalg.lstsq(terms[~hidden], heights[~hidden])[0]
            for hidden in folds == np.arange(4)[:, None]
        ]
        return np.sqrt(np.mean(np.concatenate(errors) ** 2))

    def scored(
        name: str, model: bl.Bladder, free: list[str], pressure: float | None = None, **options: Any
    ) -> bl.sysid.Fit:
        result = fit(model, [Observation(low, 0), Observation(high, pressure)], free, **options)
        errors = (1e3 * held_out(result)).round(2)
        print(f"\n{name}: held out {errors} mm", result, sep="\n", flush=True)
        return result

    print(f"polynomial: held out {np.round([1e3 * polynomial(s) for s in (low, high)], 2)} mm")
    for pressure in 31_000, 500:
        scored(f"thesis at {pressure} Pa", bl.thesis.case("A.3").model, [], pressure)

    springs = bl.Bladder(bl.box_mesh(10, 5), bl.Springs(1000, 800), mass=0.1785)
    scored("springs, one K", springs, ["k"])
    springs = scored("springs by region", springs, REGIONS).model
    for smoothing in 1, 0.1:
        name = f"springs with a map, smoothing {smoothing}"
        scored(name, springs, [*REGIONS, "k.map"], smoothing=smoothing)

    rubber = ["shear_modulus", "thickness"]
    shell = bl.Bladder(bl.box_mesh(13, 7, grading=0.9), bl.Shell(3e5, 4e-3))
    shell = scored("shell, n = 13", shell, rubber, mesh_error=False).model
    scored("shell, n = 13, with a map", shell, [*rubber, "thickness.map"], mesh_error=False)

    tolerances = {"pressure_zero": 20, "width": 0.01, "height": 0.005}  # see docs/results.md
    tolerances |= {"pitch": 1e-4, "camera_scale": 0.01, "density": 50}
    shell = bl.Bladder(bl.box_mesh(25, 13, grading=0.9), shell.material)
    result = scored("shell, n = 25", shell, rubber, tolerances=tolerances)
    percent = 100 * result.budget.T / result.table.value
    print("Its budget, in % of each value", percent.round(1), sep="\n", flush=True)


if __name__ == "__main__":
    real_scans()
    coverage(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
