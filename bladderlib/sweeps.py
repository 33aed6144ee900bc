"""One model under many settings."""

import warnings
from collections.abc import Mapping
from concurrent.futures import Executor
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from . import _checks as check
from ._archive import part
from ._files import PathLike
from ._jobs import MAX_CASES, Arrays, run_cases
from .dynamics._validity import warn_if_unphysical
from .dynamics.air import gauge
from .dynamics.drives import Drive, Valve, Volume, as_given, by_chamber
from .dynamics.model import Bladder
from .dynamics.motion import MAX_OUTPUT_BYTES, motion_at, output_times, usual_stepping
from .dynamics.rest import rest_shape
from .dynamics.results import Run, Shape
from .dynamics.schedule import Schedule
from .errors import InputError, ModelWarning

__all__ = ["sweep"]


def sweep(
    model: Bladder,
    values: Mapping[str, ArrayLike],
    pressure: Drive = 0.0,
    t_end: float | None = None,
    output_step: float = 0.1,
    *,
    executor: Executor | None = None,
    folder: PathLike | None = None,
) -> pd.DataFrame:
    """Find a rest shape, or simulate a run, for every combination of some parameters' values.

    Parameters
    ----------
    model
        The bladder, of which each case changes a copy.
    values
        A list of numbers for each parameter, in its SI unit. The names are those of
        `Bladder.replace`, and "pressure" for the gauge pressure in Pa.
    pressure
        Unless it is among the `values`: a gauge pressure in Pa, a `Schedule` (with `t_end`), a
        `Volume` or a `Valve`, or a dict of them by chamber.
    t_end
        How long to simulate each case, in s. None finds its rest shape instead.
    output_step
        The time between the states that a run keeps, in s.
    executor
        Any `concurrent.futures.Executor`, or a Dask client. By default, local processes.
    folder
        Where to save each result as it comes. The same call then resumes from there.

    Returns
    -------
    pandas.DataFrame
        A row for each case. It has a column for each name in `values`, then the last `height` in m
        and `volume` in m³, the size of each fixture's force in N (as "platen.force"), the `Shape`
        or `Run` as `result`, and `error`. A case that fails has its message there, and the others
        go on.

    Raises
    ------
    SolverError
        On Ctrl-C. Its `run` is the table so far.

    Examples
    --------
    >>> from concurrent.futures import ThreadPoolExecutor
    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.box_mesh(3, 3), bl.Springs(k=1000), mass=0.2)
    >>> with ThreadPoolExecutor(1) as pool:  # for so little work, processes are slow to start
    ...     table = bl.sweep(model, {"k": [1000, 2000]}, pressure=500, executor=pool)
    >>> table.height.round(3).tolist()
    [0.175, 0.165]
    """
    check.instance("model", model, Bladder)
    check.instance("values", values, Mapping)
    axes = {n: check.shaped(f"values[{n!r}]", v, (None,)).tolist() for n, v in values.items()}
    if not axes or not 0 < (count := prod(map(len, axes.values()))) <= MAX_CASES:
        raise InputError(f"values must make from 1 to {MAX_CASES:,} cases")
    by_chamber(model, pressure)
    if isinstance(pressure, Schedule) and (t_end is None or "pressure" in axes):
        raise InputError("a Schedule needs t_end, and cannot go with a sweep of the pressure")
    if "pressure" in axes and isinstance(pressure, Mapping | Volume | Valve):
        raise InputError('pressure is given, so "pressure" cannot be among the values too')
    nodes = len(model.mesh.points)
    t = None if t_end is None else output_times(t_end, output_step, nodes)
    if 24 * count * nodes * (1 if t is None else 2 * len(t)) > MAX_OUTPUT_BYTES:
        raise InputError(f"the results would be over the limit of {MAX_OUTPUT_BYTES / 1e9:g} GB")

    def setting(case: dict[str, float]) -> tuple[Bladder, Any]:
        changed = model.replace({name: x for name, x in case.items() if name != "pressure"})
        if isinstance(pressure, Mapping | Schedule | Volume | Valve):
            return changed, pressure
        return changed, gauge("pressure", case.get("pressure", pressure))

    def job(case: dict[str, float]) -> Arrays:
        changed, drive = setting(case)
        if t is None:
            shape = rest_shape(changed, drive)
            found = {"x": shape.x} | {f"force.{name}": f for name, f in shape.forces.items()}
            commanded = shape.commanded
        else:
            run = motion_at(t, changed, drive, None, usual_stepping(changed))
            found = {"x": run.x, "v": run.v} | {f"work.{name}": w for name, w in run.work.items()}
            commanded = run.commanded
        each = commanded if model.chambers else {"": commanded}
        return found | {f"pressure.{name}": p for name, p in each.items()}

    for name, numbers in axes.items():  # refuse a bad value before any work is done
        for number in (min(numbers), max(numbers)):
            setting({name: number})
    cases = [dict(zip(axes, numbers, strict=True)) for numbers in product(*axes.values())]
    measures = ["height", "volume", *(f"{name}.force" for name in model.fixtures)]

    def row(case: dict[str, float], found: Arrays | Exception) -> dict[str, Any]:
        if isinstance(found, Exception):
            error = str(found) or repr(found)
            return case | dict.fromkeys(measures, np.nan) | {"result": None, "error": error}
        changed, drive = setting(case)
        result: Shape | Run
        plain, pressures = isinstance(drive, float | Schedule), part("pressure", found)
        if t is None:
            commanded = drive if plain else as_given(pressures)
            result = last = Shape(changed, found["x"], commanded, part("force", found))
        else:
            if plain:
                each = dict.fromkeys(
                    model._gas, drive if callable(drive) else Schedule([0], [drive])
                )
            else:
                each = {name: Schedule(t, values) for name, values in pressures.items()}
            result = Run(changed, as_given(each), t, found["x"], found["v"], part("work", found))
            last = result.at(t[-1])
        height = last.height if model.mesh.top.size else np.nan
        numbers = height, last.volume, *map(np.linalg.norm, last.forces.values())
        return case | dict(zip(measures, numbers, strict=True)) | {"result": result, "error": ""}

    def tabulate(outcomes: list[Arrays | Exception]) -> pd.DataFrame:
        return pd.DataFrame(map(row, cases, outcomes))

    identity = [model, pressure, t]
    table = tabulate(run_cases("sweeping", job, cases, identity, executor, folder, tabulate))
    for result in table.result.dropna():
        warn_if_unphysical(model, result.x, t)
    if failed := (table.error != "").sum():
        warnings.warn(f"{failed} of {count} cases failed; see `error`", ModelWarning, stacklevel=2)
    return table
