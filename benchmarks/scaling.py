"""How a rest shape at 500 Pa from cold grows with the mesh. Give sizes as arguments, or none."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import process_time

import bladderlib as bl
from bladderlib.dynamics import _cholmod, _linear

AIRS = {"default": bl.Air(), "thesis": bl.Air("thesis", "equal")}


def model(n: int, air: str) -> bl.Bladder:
    return bl.Bladder(bl.box_mesh(n, n), bl.Springs(1000, 800), air=AIRS[air], mass=0.1785)


def solve(n: int, air: str, method: str) -> tuple[float, float]:
    """Seconds and peak megabytes. It needs a process of its own."""
    if method != "CHOLMOD":
        _cholmod.library = lambda: None
    by_size, _linear.MOST_BAND_WORK = _linear.MOST_BAND_WORK, 0
    bl.equilibrium(model(8, air), 500)  # compiles the kernels of both routes, or loads them
    _linear.MOST_BAND_WORK = by_size
    bl.equilibrium(model(5, air), 500)
    began = process_time()
    bl.equilibrium(model(n, air), 500)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return process_time() - began, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    methods = ["built in", "CHOLMOD"] if _cholmod.library() else ["built in"]
    print("  n   nodes  air      factorisation  seconds  times the first  peak MB")
    for air in AIRS:
        first = 0.0
        for n in map(int, sys.argv[1:] or (10, 16, 24, 32, 48, 64)):
            for method in methods:
                with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                    seconds, megabytes = pool.submit(solve, n, air, method).result()
                first = first or seconds
                print(
                    f"{n:3} {n * n + 4 * (n - 1) ** 2:7}  {air:8} {method:13} "
                    f"{seconds:8.2f} {seconds / first:16.0f} {megabytes:8.0f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
