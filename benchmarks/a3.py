"""Case A.3 at the thesis's tolerances: bladderlib against SciPy's BDF, both on one thread."""

import platform
import resource
import sys
from time import perf_counter

import numpy as np
from numpy_model import NumpyModel
from scipy.integrate import solve_ivp
from threadpoolctl import threadpool_limits

import bladderlib as bl


def main() -> None:
    case = bl.thesis.case("A.3")
    bl.simulate(case.model, 1.0, 0.1)  # compiles the kernels, or loads them
    seconds = []
    for _ in range(3):
        began = perf_counter()
        run = bl.simulate(case.model, case.pressure, case.t_end)
        seconds.append(perf_counter() - began)
    ours = float(np.median(seconds))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(f"{platform.platform()}, Python {platform.python_version()}")
    print(f"bladderlib  {ours:6.2f} s (median of 3); the process peaked at {megabytes:.0f} MB")
    print("SciPy's BDF takes a minute or two...", flush=True)

    peer = NumpyModel(case)
    options = {"method": "BDF", "jac": peer.jacobian, "rtol": 1e-8, "atol": 1e-9}
    with threadpool_limits(1):
        began = perf_counter()
        result = solve_ivp(peer.rate, (0, case.t_end), peer.y0, t_eval=run.t, **options)
        theirs = perf_counter() - began
    if not result.success:
        sys.exit(result.message)
    apart = np.abs([peer.nodes(y)[0] for y in result.y.T] - run.x).max()
    print(f"SciPy BDF   {theirs:6.2f} s ({result.nfev} evaluations, {result.nlu} factorisations)")
    print(f"{theirs / ours:.0f} times faster; the two differ by at most {apart:.1e} m")


if __name__ == "__main__":
    main()
