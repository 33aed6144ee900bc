"""A 70 kg body on the bed: one solve, a finer mesh, and the relief. It takes several minutes."""

from time import process_time

from bladderlib import forcebed as fb


def main() -> None:
    bed, fine = fb.Bed(), fb.Bed(fb.bed_unit(13, 7))
    bed.solve(fb.patient(mass=5), 2000)  # compiles the kernels, or loads them
    for pose in ("back", "side"):
        patient = fb.patient(pose=pose)
        level = bed.best_level(patient)
        began = process_time()
        cold = bed.solve(patient, level.setting)
        seconds = process_time() - began
        relieved = fb.relieve(level)
        print(
            f"On the {pose}: one solve takes {seconds:.1f} s, and peaks at {cold.mat.peak:.0f} Pa"
        )
        print(f"The relief takes {process_time() - began - seconds:.0f} s", end=", ")
        print(f"and lowers the peak by {1 - relieved.mat.peak / level.mat.peak:.0%}")
        finer = []
        for support in (level, relieved):
            finer.append(fine.solve(patient, support.setting))
            print(
                support, "\n  force and moment out by {:.0e} and {:.0e}".format(*support.imbalance)
            )
            change = finer[-1].mat.peak / support.mat.peak - 1
            print(f"  at n = 13 and m = 7 the peak moves by {change:+.1%}", flush=True)
        change = fb.relieve(finer[-1], steps=4).mat.peak / relieved.mat.peak - 1
        print(f"  or by {change:+.1%} after four steps of relief on that mesh", flush=True)


if __name__ == "__main__":
    main()
