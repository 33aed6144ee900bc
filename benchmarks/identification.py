"""How often the 95 % intervals hold the truth, and how long the real scans take to fit.

python benchmarks/identification.py [seeds]
"""

import sys
from time import perf_counter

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
    low, high = bl.thesis.scan(101), bl.thesis.scan(132)
    thesis = bl.thesis.case("A.3").model
    springs = bl.Bladder(bl.box_mesh(10, 5), bl.Springs(1000, 800), mass=0.1785)
    shell = {n: bl.Bladder(bl.box_mesh(n, n // 2), bl.Shell(2e5, 3e-3)) for n in (10, 13, 19, 25)}
    rubber = ["shear_modulus", "thickness"]
    cases = {
        "thesis at 31 kPa": (thesis, [], 31_000),
        "thesis at 500 Pa": (thesis, [], 500),
        "springs, one K": (springs, ["k"], None),
        "springs by region": (springs, REGIONS, None),
        "springs with a map": (springs, [*REGIONS, "k.map"], None),
        **{f"shell, n = {n}": (model, rubber, None) for n, model in shell.items()},
        "shell, n = 13, with a map": (shell[13], [*rubber, "thickness.map"], None),
    }
    for name, (model, free, pressure) in cases.items():
        began = perf_counter()
        result = fit(model, [Observation(low, 0), Observation(high, pressure)], free)
        seconds = perf_counter() - began
        errors = (1e3 * held_out(result)).round(2)
        print(f"\n{name}: {seconds:.0f} s; held out {errors} mm", result, sep="\n", flush=True)


if __name__ == "__main__":
    real_scans()
    coverage(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
