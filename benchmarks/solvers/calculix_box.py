"""A quarter of the rubber box as a solid of 20-node bricks, written for CalculiX and read back."""

import os
import resource
import subprocess
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from . import Array

SIZE, MODULUS, THICKNESS, DENSITY = (0.3, 0.3, 0.127), 290e3, 0.0043, 1070.0
PRESSURE, GRAVITY = 235.0, 9.80665

# A brick's nodes, in half steps from its first corner and in CalculiX's order.
CORNERS = np.array([(x, y, z) for z in (0, 2) for x, y in ((0, 0), (2, 0), (2, 2), (0, 2))])
ENDS = [0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3], [1, 2, 3, 0, 5, 6, 7, 4, 4, 5, 6, 7]
BRICK = np.vstack([CORNERS, (CORNERS[ENDS[0]] + CORNERS[ENDS[1]]) // 2])
LOW_FACES = "P6", "P3", "P1"  # the faces that look towards −x, −y and −z


# These are chosen for CalculiX's speed. A Poisson's ratio of 0.499 takes half as many iterations
# again, for 0.3 % less rise. The controls let an increment iterate longer and grow sooner, and
# loosen the tolerances, which saves a third of the iterations and moves the rise by under 0.01 %.
POISSON = 0.495
INCREMENTS = """\
*CONTROLS, PARAMETERS=TIME INCREMENTATION
8, 12, 12, 16, 12, 10, , 5
0.25, 0.5, 0.75, 0.85, , , 1.5
*CONTROLS, PARAMETERS=FIELD
1.0, 0.3
*STATIC
0.02, 1.0, 1e-6, 1.0"""


class Bricks(NamedTuple):
    """How many bricks there are each way, and how many times shorter they become at an edge."""

    across: int  # from the top's centre to a wall
    up: int  # from the foot to the top
    through: int  # the thickness
    across_ratio: float
    up_ratio: float


def _lines(lengths: Array, inner: float, through: int) -> Array:
    """Where the nodes lie along one axis: up to the wall's inner side, and then through it."""
    ends = np.append(0, lengths.cumsum() / lengths.sum() * inner)
    ends = np.append(ends, inner + THICKNESS * np.arange(1, through + 1) / through)
    return np.interp(np.arange(2 * len(ends) - 1) / 2, np.arange(len(ends)), ends)


def deck(mesh: Bricks) -> tuple[str, Array]:
    """The input file, and the undeformed nodes. The box's size is that of its mid-surface."""
    inside = np.array([mesh.across, mesh.across, mesh.up])
    flat = mesh.across_ratio ** np.linspace(1, 0, mesh.across)
    upright = mesh.up_ratio ** -np.abs(np.linspace(-1, 1, mesh.up))
    inner = np.multiply(SIZE, [0.5, 0.5, 1]) - THICKNESS / 2
    lines = [_lines(*row, mesh.through) for row in zip((flat, flat, upright), inner, strict=True)]
    cells = np.array(list(product(*map(range, inside + mesh.through))))
    cells = cells[(cells >= inside).any(axis=1)]
    places, bricks = np.unique((2 * cells[:, None] + BRICK).reshape(-1, 3), False, True, axis=0)
    points = np.column_stack([line[at] for line, at in zip(lines, places.T, strict=True)])

    text = ["*NODE, NSET=NODES"]
    text += [f"{i}, {x:.9g}, {y:.9g}, {z:.9g}" for i, (x, y, z) in enumerate(points, 1)]
    text += ["*ELEMENT, TYPE=C3D20R, ELSET=WALL"]  # fully integrated bricks lock
    for i, nodes in enumerate((bricks.reshape(-1, 20) + 1).astype(str), 1):
        text += [f"{i}, {', '.join(nodes[:15])},", ", ".join(nodes[15:])]
    for axis, name in enumerate(("X0", "Y0", "FOOT")):
        text += [f"*NSET, NSET={name}", *map(str, np.flatnonzero(places[:, axis] == 0) + 1)]
    bulk = 2 * MODULUS * (1 + POISSON) / (3 - 6 * POISSON)
    text += ["*MATERIAL, NAME=RUBBER", "*HYPERELASTIC, NEO HOOKE", f"{MODULUS / 2}, {2 / bulk:.9e}"]
    text += ["*DENSITY", f"{DENSITY}", "*SOLID SECTION, ELSET=WALL, MATERIAL=RUBBER"]
    text += ["*BOUNDARY", "X0, 1, 1", "Y0, 2, 2", "FOOT, 1, 3"]
    text += ["*STEP, NLGEOM, INC=1000", INCREMENTS]
    text += ["*DLOAD", f"WALL, GRAV, {GRAVITY}, 0, 0, -1"]
    for axis, face in enumerate(LOW_FACES):
        wet = (cells[:, axis] == inside[axis]) & ((cells < inside).sum(axis=1) == 2)
        text += [f"{i}, {face}, {PRESSURE}" for i in np.flatnonzero(wet) + 1]
    text += ["*NODE PRINT, NSET=Y0, FREQUENCY=1000", "U", "*END STEP", ""]
    return "\n".join(text), points


def solve(mesh: Bricks) -> tuple[float, Array, Array, float]:
    """The centre's rise, heights up the middle of a wall, its outward movement there, and seconds.

    Lengths are in m, and movements are the mean of the two sides. The time is CalculiX's alone.
    """
    text, points = deck(mesh)
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "NUMBER_OF_CPUS": "1"}
    with TemporaryDirectory() as folder:
        Path(folder, "box.inp").write_text(text)
        began = _seconds()
        run = subprocess.run(
            ["ccx", "box"], cwd=folder, env=one_thread, capture_output=True, text=True
        )
        took = _seconds() - began
        if run.returncode or "*ERROR" in run.stdout:
            raise RuntimeError(f"CalculiX failed on {mesh}:\n{run.stdout[-500:]}{run.stderr}")
        table = np.loadtxt(Path(folder, "box.dat").read_text().split("time")[-1].splitlines()[1:])
    (x, _, z), (outward, _, upward) = points[table[:, 0].astype(int) - 1].T, table[:, 1:].T
    inner, outer = (np.isclose(x, (SIZE[0] + side * THICKNESS) / 2) for side in (-1, 1))
    return upward[x == 0][[0, -1]].mean(), z[inner], (outward[inner] + outward[outer]) / 2, took


def _seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
