"""A body on the bed: one solve, the relief, and a finer mesh. It takes a quarter of an hour."""

import sys
from time import process_time

import numpy as np

import bladderlib as bl
from bladderlib import forcebed as fb
from bladderlib.forcebed.lying import POSES

BED, FINE = fb.Bed(), fb.Bed(fb.bed_unit(13, 7))
PRESSURE = 3400  # Pa, under the random poses


def refined(patient: fb.Solid, setting: fb.Setting | float) -> str:
    """The patient is lowered afresh onto each mesh."""
    began = process_time()
    coarse = BED.solve(patient, setting)
    seconds = process_time() - began
    fine = FINE.solve(patient, setting)
    return (
        f"{seconds:.1f} s, out of balance by {max(*coarse.imbalance, *fine.imbalance):.0e}, "
        f"peak {coarse.mat.peak:.0f} Pa, {fine.mat.peak / coarse.mat.peak - 1:+.1%} when refined"
    )


def relief() -> None:
    for pose in POSES:
        level = BED.best_level(patient := fb.patient(pose=pose))
        began = process_time()
        relieved = fb.relieve(level)
        gain = 1 - relieved.mat.peak / level.mat.peak
        print(f"On the {pose}: relief takes {process_time() - began:.0f} s, and gains {gain:.0%}")
        for support in (level, relieved):
            print(support, "\n  from cold:", refined(patient, support.setting), flush=True)


def rounding(count: int = 6) -> None:
    """The same relief, for masses that differ only in their twelfth digit."""
    for pose in POSES:
        levels = (BED.best_level(fb.patient(mass=70 + i * 1e-10, pose=pose)) for i in range(count))
        gains = [1 - fb.relieve(level).mat.peak / level.mat.peak for level in levels]
        print(f"On the {pose}, the gains are", *(f"{gain:.0%}" for gain in gains), flush=True)


def random_poses(count: int = 20) -> None:
    """The named poses in turn, with every limb's angles astray, and of any build and place."""
    rng = np.random.default_rng(1)
    for name in list(POSES) * (count // len(POSES)):
        joints = ["ROOT", "NP", "LH", "RH", "LK", "RK", "LS", "RS", "LE", "RE"]
        astray = {j: POSES[name].get(j, 0) + rng.uniform(-10, 10, 3) for j in joints}
        astray["ROOT"] = POSES[name]["ROOT"] + rng.uniform(-5, 5, 3)
        stature, mass = rng.uniform(1.55, 1.9), rng.uniform(50, 85)
        patient = fb.patient(stature, mass, POSES[name] | astray)
        try:
            outcome = refined(patient.moved([*rng.uniform(-0.1, 0.1, 2), 0]), PRESSURE)
        except (bl.InputError, bl.SolverError) as refusal:
            outcome = str(refusal)
        print(f"{name}, {stature:.2f} m, {mass:.0f} kg: {outcome}", flush=True)


if __name__ == "__main__":
    BED.solve(fb.patient(mass=5), 2000)  # compiles the kernels, or loads them
    for part in (relief, rounding, random_poses):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
