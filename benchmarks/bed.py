"""The jointed patient: foam, relief, turning and a finer mesh. It takes a quarter of an hour."""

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
    sites = (
        f"{site} {before:.0f} Pa {after / max(before, 1) - 1:+.0%}"
        for (site, before), after in zip(coarse.sites.peak.items(), fine.sites.peak, strict=True)
        if before or after
    )
    return (
        f"{seconds:.1f} s, out of balance by {max(*coarse.imbalance, *fine.imbalance):.0e}, map "
        f"{coarse.mat.force / patient.mass / 9.80665 - 1:+.0e}; when refined: {', '.join(sites)}"
    )


def relief() -> None:
    for pose in POSES:
        level = BED.best_level(patient := fb.patient(pose=pose, jointed=True))
        began = process_time()
        relieved = fb.relieve(level)
        print(f"On the {pose}, relief takes {process_time() - began:.0f} s")
        foams = [fb.Mattress(k, 0.25).solve(patient) for k in (8e4, 3e4)]
        for support in (*foams, level, relieved):
            print(support, support.sites.peak.round().to_dict())
        print("  shares on foam:", (100 * foams[0].mat.shares).round(1).to_list())
        for support in (level, relieved):
            print("  from cold:", refined(patient, support.setting), flush=True)


def finer_relief() -> None:
    """Both searches again, on the finer mesh."""
    level = FINE.best_level(fb.patient(jointed=True))
    for support in (level, fb.relieve(level)):
        print(support, support.sites.peak.round().to_dict(), flush=True)


def turning() -> None:
    start = BED.solve(fb.patient(jointed=True), 2000)
    for degrees in (20, 30):
        began = process_time()
        turned = fb.turn(start, degrees)
        print(f"{process_time() - began:.0f} s:", turned)
        print(turned.table.round(3).to_string(), turned.farthest.sites.peak.round().to_dict())
    print("At the start:", start.sites.peak.round().to_dict(), flush=True)


def random_poses(count: int = 20) -> None:
    """The named poses in turn, with every limb's angles astray, and of any build and place."""
    rng = np.random.default_rng(4)
    for name in list(POSES) * (count // len(POSES)):
        joints = ["ROOT", "NP", "LH", "RH", "LK", "RK", "LS", "RS", "LE", "RE"]
        astray = {j: POSES[name].get(j, 0) + rng.uniform(-10, 10, 3) for j in joints}
        astray["ROOT"] = POSES[name]["ROOT"] + rng.uniform(-5, 5, 3)
        stature, mass = rng.uniform(1.55, 1.9), rng.uniform(50, 85)
        patient = fb.patient(stature, mass, POSES[name] | astray, jointed=True)
        try:
            outcome = refined(patient.moved([*rng.uniform(-0.1, 0.1, 2), 0]), PRESSURE)
        except (bl.InputError, bl.SolverError) as refusal:
            outcome = str(refusal)
        print(f"{name}, {stature:.2f} m, {mass:.0f} kg: {outcome}", flush=True)


if __name__ == "__main__":
    BED.solve(fb.patient(mass=5, jointed=True), 2000)  # compiles the kernels, or loads them
    for part in (relief, finer_relief, turning, random_poses):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
