"""Refitting to parts of the data: errors on unseen dots, and a full bootstrap."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks as check
from .._files import PathLike
from .._jobs import MAX_CASES, Arrays, run_cases
from .._progress import progress_bar
from .._values import Floats
from ..errors import InputError, ModelWarning
from ._problem import BLOCKS, Solution
from .fitting import Fit

ROW, COLUMN = np.divmod(np.arange(BLOCKS**2), BLOCKS)
FOLDS = (ROW + 2 * COLUMN) % 4


def held_out(fit: Fit) -> Floats:
    """Each observation's RMS error in z, in m, on dots that the fit was not shown.

    The grid is cut into 4 × 4 blocks, and block (i, j) goes to fold (i + 2j) mod 4. Each fold in
    turn is left out of every observation, and everything is fitted again, the pose included.
    """
    check.instance("fit", fit, Fit)
    problem = fit._problem
    errors = np.zeros(len(problem.points))
    with progress_bar("holding out: {n} of {total} folds |{bar}|", 4) as bar:
        for fold in range(4):
            solution = refit(fit, 1.0 * (fold != FOLDS))
            if not solution.finished:
                warnings.warn(f"the fit without fold {fold} did not converge", ModelWarning, 2)
            unseen = FOLDS[problem.block] == fold
            errors[unseen] = solution.distances[unseen, 2]
            bar.update()
    return np.sqrt(np.bincount(problem.capture, errors**2) / np.bincount(problem.capture))


def bootstrap(
    fit: Fit,
    repeats: int = 200,
    seed: int = 0,
    *,
    executor: Any = None,
    folder: PathLike | None = None,
) -> pd.DataFrame:
    """The parameters of a whole new fit to each resample of the grid's 4 × 4 blocks.

    `fit.table` takes a single Newton step for each resample. This checks that shortcut. A resample
    that fails has NaN, and False under `converged`. `executor` and `folder` are as in `sweep`.
    """
    check.instance("fit", fit, Fit)
    if check.count("repeats", repeats, 1) > MAX_CASES:
        raise InputError(f"repeats is over the limit of {MAX_CASES:,}")
    rng = np.random.default_rng(check.count("seed", seed, 0))
    problem, parameters = fit._problem, fit._problem.parameters
    shown = np.array(parameters.names, dtype=str) != ""

    def job(counts: Floats) -> Arrays:
        solution = refit(fit, counts)
        return {"row": np.append(parameters.values(solution.z)[shown], solution.finished)}

    cases = list(rng.multinomial(BLOCKS**2, [BLOCKS**-2] * BLOCKS**2, repeats))
    limits = parameters.names, parameters.prior, parameters.low, parameters.high, problem.max_steps
    motion = problem.forward.schedule, problem.forward.times, problem.forward.index
    identity = [fit.model, problem.grids, fit.pressures, motion, limits]
    lost = np.full(len(fit.table) + 1, np.nan)

    def tabulate(outcomes: list[Arrays | Exception]) -> pd.DataFrame:
        rows = [lost if isinstance(found, Exception) else found["row"] for found in outcomes]
        table = pd.DataFrame(rows, columns=[*fit.table.index, "converged"])
        return table.assign(converged=table.converged == 1)

    table = tabulate(run_cases("resampling", job, cases, identity, executor, folder, tabulate))
    if failed := (~table.converged).sum():
        warnings.warn(f"{failed} of {repeats} resamples did not converge", ModelWarning, 2)
    return table


def refit(fit: Fit, by_block: Floats) -> Solution:
    """The search again, with each block weighted, from where the whole fit ended."""
    best = fit._solution
    return fit._problem.weighted(by_block).solve(best.z, best.shapes, best.turn, best.pose)
