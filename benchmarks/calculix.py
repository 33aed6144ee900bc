"""A rubber box at rest, in bladderlib and in CalculiX, each at the same accuracy. About 3 minutes.

Each program's own converged rise and bulge are extrapolated from two fine meshes. Then its meshes
are tried from the cheapest up, and the first within 1 % of that rise and 5 % of that bulge is
timed. bladderlib solves the whole box, and CalculiX a quarter. Time is CPU time on one thread.
Ours includes building the mesh and the model, but not loading Python and the compiled kernels.
"""

import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import process_time
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from solvers import Array, calculix_box
from solvers.calculix_box import DENSITY, GRAVITY, MODULUS, PRESSURE, SIZE, THICKNESS, Bricks
from threadpoolctl import threadpool_limits

import bladderlib as bl

TOLERANCES, ROUNDS = np.array([0.01, 0.05]), 5  # of the rise and the bulge
Result = tuple[float, Array, Array, float]  # as `calculix_box.solve` gives it


class Quads(NamedTuple):
    across: int  # the top
    up: int  # a wall
    grading: float = 0.85


def rest(mesh: Quads) -> Result:
    with threadpool_limits(1):
        began = process_time()
        box = bl.box_mesh(mesh.across + 1, mesh.up + 1, SIZE, grading=mesh.grading)
        model = bl.Bladder(box, bl.Shell(MODULUS, THICKNESS, DENSITY), gravity=GRAVITY)
        shape = bl.equilibrium(model, PRESSURE)
        took = process_time() - began
    x, y, z = box.points.T
    wall = np.flatnonzero(np.isclose(x, SIZE[0] / 2) & np.isclose(y, 0))[::-1]
    return shape.height - SIZE[2], z[wall], shape.x[wall, 0] - x[wall], took


def ours(mesh: Quads) -> Result:
    """In a new process, so that nothing is remembered of this mesh."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(rest, Quads(24, 13)).result()  # compiles the kernels, or loads them
        return pool.submit(rest, mesh).result()


class Program(NamedTuple):
    solve: Callable[[Any], Result]
    fine: tuple[Any, Any]  # graded alike
    cheap: list[Any]


PROGRAMS = {
    "bladderlib": Program(
        ours,
        (Quads(36, 18), Quads(48, 24)),
        [Quads(*counts) for counts in ((14, 10), (16, 10), (16, 11), (16, 12), (18, 12), (24, 12))],
    ),
    "CalculiX": Program(
        calculix_box.solve,
        (Bricks(10, 10, 2, 40, 40), Bricks(14, 14, 2, 40, 40)),
        [Bricks(across, 6, 1, 1.5, 100) for across in (3, 4, 5, 6)] + [Bricks(8, 8, 1, 4, 40)],
    ),
}


def measure(program: Program, mesh: Any) -> Array:
    """The centre's rise, and the most that the middle of a wall moves outward, in mm."""
    rise, heights, outward, seconds = program.solve(mesh)
    bulge = CubicSpline(heights, outward)(np.linspace(0, SIZE[2], 1000)).max()
    print(f"{mesh!s:72}{1e3 * rise:7.2f}{1e3 * bulge:7.2f}{seconds:9.2f}", flush=True)
    return 1e3 * np.array([rise, bulge])


def cheapest(name: str, program: Program) -> Any:
    print(f"\n{name + ', in mm':72}   rise  bulge  seconds")
    coarser, finer = (measure(program, mesh) for mesh in program.fine)
    ratio = program.fine[1].across / program.fine[0].across
    limit = finer + (finer - coarser) / (ratio**2 - 1)  # Richardson's, for errors that go as h²
    print(f"{'converged':72}{limit[0]:7.2f}{limit[1]:7.2f}")
    for mesh in program.cheap:
        errors = measure(program, mesh) / limit - 1
        if (np.abs(errors) <= TOLERANCES).all():
            print(f"That one will do: its errors are {errors[0]:+.2%} and {errors[1]:+.2%}.")
            return mesh
    sys.exit(f"None of {name}'s meshes is accurate enough.")


def main() -> None:
    if not shutil.which("ccx"):
        print("Skipped: CalculiX's ccx is not on the PATH. Debian's package is calculix-ccx.")
        return
    chosen = {name: cheapest(name, program) for name, program in PROGRAMS.items()}
    times = [[PROGRAMS[name].solve(chosen[name])[-1] for name in PROGRAMS] for _ in range(ROUNDS)]
    own, other = np.median(times, axis=0)
    print(f"\nMedians of {ROUNDS} runs in turn: bladderlib {own:.2f} s, CalculiX {other:.2f} s.")
    print(f"CalculiX takes {other / own:.1f} times as long.")


if __name__ == "__main__":
    main()
