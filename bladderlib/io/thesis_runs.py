"""The thesis's run files: a .txt of states, and a .mat of parameters (listings C.1 and C.2)."""

import re
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import savemat

from .. import _checks as check
from .._files import PathLike, as_path, atomic, readable, writable
from .._values import Floats, Points
from ..dynamics.air import Air
from ..dynamics.materials.springs import Springs
from ..dynamics.model import Bladder
from ..dynamics.results import Run
from ..dynamics.schedule import Schedule
from ..errors import InputError
from ..mesh import Mesh, box_mesh, box_of
from ._matlab import read_matlab
from ._numbers import Numbers
from ._table import Table, no_options

MAX_BYTES = 2 * 10**9
LISTED_GRAVITY = 9.81
LISTED_AIR = ("thesis", "equal", "hull")

# For each family: stiffness, damping, rest length, node pairs (from 1) and incidence matrix.
VARIABLES = {
    "structural": ("KSt", "dampSt", "LoSt", "springCntST", "springMap_ST"),
    "shear": ("KSh", "dampSh", "LoSh", "springCntSH", "springMap_SH"),
    "bend": ("KBe", "dampBe", "LoBe", "springCntBE", "springMap_BE"),
    "ridge": ("KRi", "dampRI", "LoRi", "springCntRI", "springMap_RI"),
}
SIZE = ("xLength", "yLength", "zLength")


def write_thesis_run(run: Run, path: PathLike, *, overwrite: bool = False) -> Path:
    """Write a run for the thesis's MATLAB listings: a .txt of states, and a .mat of parameters.

    Parameters
    ----------
    run
        The motion of a `box_mesh` with `Springs`, one chamber and no fixtures.
    path
        A name that ends in .txt, or a folder, in which the run gets the thesis's kind of name:
        ``10x10_press_500_t70_k1000.txt``. The .mat goes beside it.
    overwrite
        Whether files of those names may be replaced.

    Returns
    -------
    pathlib.Path
        The .txt file.
    """
    check.instance("run", run, Run)
    model, mesh = run.model, run.model.mesh
    model._check_plain("a file for the thesis's listings")
    n, m = box_of(mesh)
    if not isinstance(model.material, Springs):
        raise InputError("run: the thesis's files hold only Springs. Use run.save for a Shell")
    k, c = model.material.per_spring(mesh)
    file = as_path(path)
    if file.is_dir() or not file.suffix:
        stiffness = k[mesh.family == "structural"].mean()
        file /= f"{n}x{m}_press_{run.commanded.max():g}_t{run.t[-1]:g}_k{stiffness:g}.txt"
    if file.suffix != ".txt":
        raise InputError(f"{file}: the name must end in .txt")
    file, beside = (writable(f, overwrite) for f in (file, file.with_suffix(".mat")))

    masses = model.node_masses
    values: dict[str, Any] = {
        "N": float(n),
        "M": float(m),
        **dict(zip(SIZE, np.ptp(mesh.points, axis=0), strict=True)),
        "pressure": run.commanded.max(),
        "mass": masses if np.ptp(masses) else masses[0],
        "grav": model.gravity,
        "air": " ".join(astuple(model.air)),
    }
    for family, names in VARIABLES.items():
        own = mesh.family == family
        pairs, count = mesh.springs[own], own.sum()
        entries = np.tile([1.0, -1.0], count), (pairs.ravel(), np.arange(count).repeat(2))
        incidence = sparse.csc_matrix(entries, shape=(len(masses), count))
        values |= zip(
            names, (k[own], c[own], mesh.lengths[own], pairs + 1.0, incidence), strict=True
        )
    with atomic(file) as text, atomic(beside) as matlab:
        savemat(matlab, values, oned_as="column")
        with text.open("w", encoding="ascii") as stream:
            for t, p, x, v, work in zip(
                run.t, run.commanded, run.x, run.v, run.work["total"], strict=True
            ):
                np.savetxt(stream, [np.concatenate([[t, p], *x.T, *v.T, [-work]])], fmt="%.12E")
    return file


def read_thesis_run(path: PathLike, model: Bladder | None = None) -> Run:
    """Read a run that the thesis's MATLAB listings, or `write_thesis_run`, wrote.

    Parameters
    ----------
    path
        The .txt file of states, or the .mat file of the same name beside it.
    model
        The bladder that was simulated. By default it is rebuilt from the .mat file.

    Returns
    -------
    Run
        The motion. Its `work` has only the "total", since the files hold no more.
    """
    file = as_path(path)
    file = readable(file.with_suffix(".txt") if file.suffix == ".mat" else file, MAX_BYTES)
    beside = file.with_suffix(".mat")
    if model is not None:
        check.instance("model", model, Bladder)
    elif not beside.is_file():
        raise InputError(
            f"{file}: its parameters, {beside.name}, are missing. Supply it, or pass model="
        )
    with no_options():
        rows, lines = Numbers(Table(file, [])).read()
    for line in lines[np.isnan(rows).any(axis=1)][:1]:
        raise InputError(f"{file}, line {line}: a value is missing or NaN")
    for line in lines[1:][np.diff(rows[:, 0]) <= 0][:1]:
        raise InputError(f"{file}, line {line}: the time does not increase")
    if rows.shape[1] % 6 != 3 or rows.shape[1] < 9:
        raise InputError(
            f"{file}, line {lines[0]}: {rows.shape[1]} values, "
            "but a row of a run has 6 for each node and 3 more"
        )
    x, v = rows[:, 2:-1].reshape(len(rows), 2, 3, -1).transpose(1, 0, 3, 2).copy()
    if model is None:
        names = [name for names in VARIABLES.values() for name in names[:4]]
        values = read_matlab(beside, [*names, *SIZE, "N", "M", "mass", "grav", "air"])
        try:
            model = _model(values, _mesh(values, file.name, x[0]))
        except KeyError as name:
            raise InputError(f"{beside}: the variable {name} is missing") from None
        except InputError as error:
            raise InputError(f"{beside}: {error}") from None
    mesh = model.mesh
    if x.shape[1] != len(mesh.points):
        raise InputError(f"{file}: it has {x.shape[1]} nodes, but the model has {len(mesh.points)}")
    if np.abs(x[:, mesh.fixed] - mesh.points[mesh.fixed]).max(initial=0) > 1e-5:
        raise InputError(f"{file}: its fixed nodes are not where the model's are")
    t = rows[:, 0].copy()
    return Run(model, Schedule(t, rows[:, 1]), t, x, v, {"total": -rows[:, -1]})


def _mesh(values: dict[str, Any], name: str, first: Points) -> Mesh:
    if "N" in values and "M" in values:
        n, m = (round(check.number(side, values[side])) for side in "NM")
    elif named := re.search(r"(\d+)x(\d+)_press", name):
        n, m = int(named[1]), int(named[2])
    else:  # a renamed file: the fixed ring, 4·(n − 1) nodes, still lies on the plate
        n = max(int((first[:, 2] == 0).sum()) // 4, 1) + 1
        m = (len(first) - n * n) // (4 * (n - 1)) + 1
    mesh = box_mesh(n, m)
    if len(mesh.points) != len(first):
        raise InputError(
            f"a {n} × {m} box has {len(mesh.points)} nodes, but the run has {len(first)}"
        )
    if all(side in values for side in SIZE):
        return box_mesh(n, m, [check.number(side, values[side]) for side in SIZE])
    height = first[:, 2].max()
    if "LoSt" in values:  # the first row may be later than t = 0, so trust the rest lengths
        upright = np.ptp(mesh.points[mesh.springs, 2], axis=1) > 0
        lengths = _by_spring(values, "LoSt", mesh, "structural")
        height = (m - 1) * np.median(lengths[upright[mesh.family == "structural"]])
    return box_mesh(n, m, [*np.ptp(first[mesh.fixed, :2], axis=0), height])


def _model(values: dict[str, Any], mesh: Mesh) -> Bladder:
    k, c = np.zeros((2, len(mesh.springs)))
    for family, names in VARIABLES.items():
        for constants, name in zip((k, c), names, strict=False):
            if family != "ridge" or np.size(values.get(name, [])):
                constants[mesh.family == family] = _by_spring(values, name, mesh, family)
    mass = check.array("mass", values["mass"], "positive")
    return Bladder(
        mesh,
        Springs(k, c),
        air=Air(*str(values["air"]).split()[:3]) if "air" in values else Air(*LISTED_AIR),
        mass=mass if mass.ndim else mass * len(mesh.points),
        gravity=values.get("grav", LISTED_GRAVITY),
    )


def _by_spring(values: dict[str, Any], name: str, mesh: Mesh, family: str) -> Floats:
    """One family's values, moved from the file's order of springs to the mesh's."""
    given = check.array(name, values[name], "non-negative").ravel()
    ours = mesh.springs[mesh.family == family]
    if len(given) and not np.ptp(given):
        return np.full(len(ours), given[0])
    listed = VARIABLES[family][3]
    pairs = np.sort(check.shaped(listed, values[listed], (len(given), 2)), axis=1) - 1
    order = np.lexsort(pairs.T[::-1])
    if not np.array_equal(pairs[order], ours):
        raise InputError(f"{listed} does not list the {len(ours)} {family} springs of this box")
    return given[order]
