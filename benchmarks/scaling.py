"""How a rest shape at 500 Pa from cold grows with the mesh. Give sizes as arguments, or none."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import process_time

from cases import AIRS, cloth

import bladderlib as bl


def solve(n: int, air: str) -> tuple[float, float]:
    """Seconds and peak megabytes. It needs a process of its own."""
    bl.equilibrium(cloth(min(n, 24), air), 500)  # compiles the kernels, or loads them
    began = process_time()
    bl.equilibrium(cloth(n, air), 500)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return process_time() - began, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    print("  n   nodes  air       seconds  times the first  peak MB")
    for air in AIRS:
        first = 0.0
        for n in map(int, sys.argv[1:] or (10, 16, 24, 32, 48, 64)):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                seconds, megabytes = pool.submit(solve, n, air).result()
            first = first or seconds
            print(
                f"{n:3} {n * n + 4 * (n - 1) ** 2:7}  {air:8} "
                f"{seconds:8.2f} {seconds / first:16.0f} {megabytes:8.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
