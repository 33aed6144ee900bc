"""Error against time, for bladderlib and other solvers, on case A.3 and on a step of 1 kPa.

python benchmarks/peers.py [scipy] [cvode] [cvode-krylov] [mujoco] [exudyn]

bladderlib always runs. With no names so do all the others, and docs/peers.* are written anew.
Time is the process's CPU time on one thread, without setting up or compiling. Error is the farthest
that any node is, at any output time, from bladderlib's run at a tolerance of 1e-10.
"""

import platform
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from cases import pressure_step
from solvers import Array, Solve, ours
from solvers.numpy_model import NumpyModel
from threadpoolctl import threadpool_limits

import bladderlib as bl
from bladderlib.plots import _layout, _style, export

DOCS = Path(__file__).parents[1] / "docs"
TARGET, THESIS = 1e-4, 1e-8  # the error in m at which times are compared; the thesis's rtol
WHOLE, SHORT, STEP = "A.3", "A.3, first 2 s", "1 kPa step"
CASES = {
    WHOLE: (bl.thesis.case("A.3"), np.linspace(0, 70, 701)),
    SHORT: (bl.thesis.case("A.3"), np.linspace(0, 2, 21)),
    STEP: (pressure_step(), np.linspace(0, 0.2, 21)),
}
SOLVERS = {  # the module, and the name in the figure
    "bladderlib": ("ours", "bladderlib"),
    "cvode": ("cvode", "CVODE, banded"),
    "cvode-krylov": ("cvode_krylov", "CVODE, preconditioned"),
    "mujoco": ("mujoco_tendons", "MuJoCo"),
    "exudyn": ("exudyn_alpha", "Exudyn"),
    "scipy": ("scipy_bdf", "SciPy BDF"),
}
LADDERS = {  # tolerances; for MuJoCo and Exudyn, steps in s
    WHOLE: {
        "bladderlib": [1e-3, 1e-4, 1e-5, 1e-6, THESIS],
        "scipy": [THESIS],
        "cvode": [1e-4, 1e-5],
        "cvode-krylov": [1e-4, 1e-5, 1e-6],
    },
    SHORT: {
        "bladderlib": [1e-3, 1e-4, 1e-5, 1e-6],
        "cvode-krylov": [1e-4, 1e-5, 1e-6],
        "mujoco": [5e-3, 2e-3, 1e-3],
        "exudyn": [5e-3, 2e-3, 1e-3],
    },
    STEP: {
        "bladderlib": [1e-2, 1e-3, 1e-4, 1e-6],
        "scipy": [1e-3, 1e-4],
        "cvode": [1e-2, 1e-3, 1e-4],
        "cvode-krylov": [1e-2, 1e-3, 1e-4],
        "mujoco": [1e-3, 2e-4, 5e-5],
        "exudyn": [2e-3, 1e-3, 5e-4],
    },
}


def distance(a: Array, b: Array) -> float:
    return float(np.linalg.norm(a - b, axis=-1).max())


def timed(solve: Solve) -> tuple[float, Array]:
    with threadpool_limits(1):
        began = process_time()
        x = solve()
        return process_time() - began, x


def measure(name: str, solvers: list[str]) -> list[tuple[str, str, float, float, float]]:
    """Run a case's ladders, and print each result as it comes."""
    case, t = CASES[name]
    print(f"\n{name:16}setting   time (s)  error (m)", flush=True)
    reference = ours.prepare(case, t, 1e-10)()  # this and the next line compile the kernels
    (model := NumpyModel(case)).rate(0, model.y0)
    rows, at_thesis = [], {}
    for solver in filter(LADDERS[name].get, solvers):
        prepare = import_module(f"solvers.{SOLVERS[solver][0]}").prepare
        for setting in LADDERS[name][solver]:
            print(f"{solver:16}{setting:7.0e}", end="", flush=True)
            seconds: list[float] = []
            try:
                while len(seconds) < 3 and sum(seconds) < 6:  # short runs are repeated
                    took, x = timed(prepare(case, t, setting))
                    seconds.append(took)
            except RuntimeError as failure:
                print(f"  failed: {failure}")
                continue
            took, error = float(np.median(seconds)), distance(x, reference)
            print(f"{took:11.2f}{error:11.1e}", flush=True)
            rows.append((name, solver, setting, took, error))
            if setting == THESIS:
                at_thesis[solver] = took, x
    if len(at_thesis) == 2:
        (fast, x), (slow, other) = at_thesis.values()
        print(f"At the thesis's tolerances bladderlib is {slow / fast:.0f} times faster", end=" ")
        print(f"than SciPy; the two differ by at most {distance(x, other):.1e} m.")
    return rows


def time_at_target(ladder: pd.DataFrame) -> tuple[str, float]:
    """Interpolated on log scales, or else a bound, with "<" or ">"."""
    error, seconds = np.log(ladder[["error", "seconds"]].to_numpy().T)
    within = np.flatnonzero(ladder.error <= TARGET)
    if not len(within):
        return ">", ladder.seconds.max()
    if not within[0]:
        return "<", ladder.seconds.min()
    pair = [within[0], within[0] - 1]
    return "", float(np.exp(np.interp(np.log(TARGET), error[pair], seconds[pair])))


def compare(table: pd.DataFrame) -> None:
    print(f"\nTime for an error of {1e3 * TARGET:g} mm, and its ratio to bladderlib's")
    for name, runs in table.groupby("case", sort=False):
        times = {s: time_at_target(ladder) for s, ladder in runs.groupby("solver", sort=False)}
        for solver, (bound, seconds) in times.items():
            ratio = seconds / times["bladderlib"][1]
            print(f"{name:16}{solver:14}{bound:1}{seconds:7.2f} s  {bound:1}{ratio:6.1f}")


def draw(table: pd.DataFrame) -> bytes:
    colors = dict(zip(SOLVERS, _style.CURVE_COLORS, strict=False))
    traces: dict[str, list] = {name: [] for name in CASES}
    for (name, solver), ladder in table.groupby(["case", "solver"], sort=False):
        trace = {"type": "scatter", "mode": "lines+markers", "name": SOLVERS[solver][1]}
        trace |= {"x": list(ladder.seconds), "y": list(1e3 * ladder.error)}
        trace |= {"line": {"color": colors[solver], "dash": "dot" if name == SHORT else "solid"}}
        traces[name].append(trace | {"showlegend": name == STEP})
    line = {"type": "line", "x0": 0, "x1": 1, "y0": 1e3 * TARGET, "y1": 1e3 * TARGET}
    log = {"type": "log", "dtick": 1}
    panels = {"A.3 (dotted: its first 2 s)": traces[WHOLE] + traces[SHORT], STEP: traces[STEP]}
    plots = [
        _style.chart(shown, title, "simulated", "CPU time (s)", "error (mm)", xaxis=log, yaxis=log)
        for title, shown in panels.items()
    ]
    figure = _layout.panels(*plots)
    for axis in ("", "2"):
        refs = {"xref": f"x{axis} domain", "yref": f"y{axis}"}
        figure.add_shape(line | refs, line={"color": _style.GREY, "width": 1})
    return export.small_png(export.render([figure.to_dict()])[0])


def main(names: list[str]) -> None:
    if set(names) - set(SOLVERS):
        sys.exit(f"The solvers are {', '.join(SOLVERS)}.")
    solvers = [s for s in SOLVERS if not names or s in ("bladderlib", *names)]
    print(f"{platform.platform()}, Python {platform.python_version()}")
    print(*(f"{p} {version(p)}" for p in ("scipy", "scikit-sundae", "mujoco", "exudyn")), sep=", ")
    rows = [row for name in CASES for row in measure(name, solvers)]
    table = pd.DataFrame(rows, columns=["case", "solver", "setting", "seconds", "error"])
    compare(table)
    if not names:
        table.to_csv(DOCS / "peers.csv", index=False, float_format="%.4g")
        if not export.find_browser():
            sys.exit(f"The figure was not drawn: {export.NO_BROWSER}.")
        (DOCS / "peers.png").write_bytes(draw(table))


if __name__ == "__main__":
    main(sys.argv[1:])
