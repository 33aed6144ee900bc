"""Fits to simulated data from meshes twice as fine as their own: accuracy, time and memory."""

import resource
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from tqdm import trange

import bladderlib as bl
from bladderlib.sysid import Cloud, Observation, fit

sys.path.append(str(Path(__file__).parents[1] / "tests" / "sysid"))
from rehearsal import cloud, dots, holds

SEEDS = 20


def dome(edge: float, modulus: float) -> bl.Bladder:
    mesh = bl.read_mesh(bl.io.example("dome.stl"), unit="mm", edge=edge)
    return bl.Bladder(mesh, bl.Shell(modulus, 1e-3))


def box(n: int, modulus: float = 2.9e5, thickness: float = 5e-3) -> bl.Bladder:
    return bl.Bladder(bl.box_mesh(n, (n + 1) // 2), bl.Shell(modulus, thickness))


def report(title: str, fits: list[bl.sysid.Fit], truth: list[float]) -> None:
    table = pd.concat(one.table.assign(truth=truth, held=holds(one, truth)) for one in fits)
    percent = {
        "error, %": 100 * (table.value / table.truth - 1).abs(),
        "half-width, %": 50 * (table.high - table.low) / table.value,
    }
    worst = pd.DataFrame(percent).groupby("parameter").max().add_prefix("worst ")
    held = table.held.groupby("parameter").sum()
    print(
        f"\n{title}", worst.assign(**{f"held of {len(fits)}": held}).round(2), sep="\n", flush=True
    )


def clouds() -> None:
    """Three pressures, 0.8 mm of noise, a tenth table and strays, tilted 10°, start 3 times off."""
    truth = dome(0.0025, 1e5)
    shapes = [bl.equilibrium(truth, p) for p in (800, 1600, 2200)]
    starts = dome(0.005, 3e5), dome(0.005, 1e5 / 3)

    def seen(count: int, seed: int) -> list[Cloud]:
        return [Cloud(cloud(s, count, [seed, at]), s.commanded) for at, s in enumerate(shapes)]

    fit(starts[0], seen(500, 0))  # compiles
    large, began = seen(300_000, 0), perf_counter()
    modulus = fit(starts[0], large).table.value.iloc[0]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
    print(f"Three clouds of 300,000 points on {len(starts[0].mesh.faces)} triangles:", end=" ")
    print(
        f"{modulus:.0f} Pa in {perf_counter() - began:.1f} s; the process peaked at {peak:.0f} MB"
    )
    fits = [fit(starts[seed % 2], seen(3000, seed)) for seed in trange(SEEDS, leave=False)]
    report("Clouds of a dome", fits, [1e5])


def scans() -> None:
    """Dots at three pressures with 0.8 mm of noise, simulated at n = 19 and fitted at n = 10."""
    shapes = [bl.equilibrium(box(19), p) for p in (0, 150, 400)]
    clean, moves = [], []
    for seed in trange(SEEDS, leave=False):
        points, rng = (
            [dots(s, seed=[seed, at]) for at, s in enumerate(shapes)],
            np.random.default_rng(seed),
        )
        wild = points + np.array([0, 0, 0.02]) * (rng.random((3, 32, 32, 1)) < 0.02)
        a, b = (
            fit(
                box(10, 2e5, 4e-3),
                list(map(Observation, own, (0, 150, 400))),
                ["shear_modulus", "thickness"],
            )
            for own in (points, wild)
        )
        clean.append(a)
        moves.append((a.table.value - b.table.value).abs() / a.budget.scatter)
    report("Dots on a box", clean, [2.9e5, 5e-3])
    print(f"2 % of dots 20 mm off move a constant by at most {np.max(moves):.2f} of its scatter")


if __name__ == "__main__":
    clouds()
    scans()
