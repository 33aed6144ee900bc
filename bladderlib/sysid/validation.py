"""Refitting to parts of the data: errors on unseen points, and a full bootstrap."""

import warnings
from concurrent.futures import Executor
from dataclasses import astuple

import numpy as np
import pandas as pd

from .. import _checks as check
from .._files import PathLike
from .._jobs import MAX_CASES, Arrays, run_cases
from .._progress import progress_bar
from .._values import Floats
from ..errors import InputError, ModelWarning
from ._data import BLOCKS, is_stray
from ._problem import Problem, Solution
from ._search import searched
from .log import Log
from .result import Fit

ROW, COLUMN = np.divmod(np.arange(BLOCKS**2), BLOCKS)
FOLDS = (ROW + 2 * COLUMN) % 4


def held_out(fit: Fit) -> Floats:
    """Cross-validate a fit: find each observation's error on points that the fit was not shown.

    A grid or a cloud is cut into 4 × 4 blocks, and block (i, j) goes to fold (i + 2j) mod 4. A log
    is cut into eight. Each fold in turn is left out of every observation, and everything is fitted
    again, the pose included. An error well above the fit's own is a sign of overfitting.

    Parameters
    ----------
    fit
        What `fit` or `load_fit` returned.

    Returns
    -------
    ndarray
        One root mean square error for each observation. It is in m for the dots' heights and for a
        cloud (without its strays), and in Pa or N for a log.
    """
    problem, best = _search_of(fit)
    errors = [np.zeros(len(one.block)) for one in best.data]
    with progress_bar("holding out: {n} of {total} folds |{bar}|", 4) as bar:
        for fold in range(4):
            solution = _refit(problem, best, 1.0 * (fold != FOLDS))
            if not solution.finished:
                warnings.warn(f"the fit without fold {fold} did not converge", ModelWarning, 2)
            for one, own, residuals in zip(best.data, errors, solution.residuals, strict=True):
                unseen = FOLDS[one.block] == fold
                own[unseen] = residuals[unseen, -1]
            bar.update()
    found = np.zeros(len(fit.comparisons))
    for one, own in zip(best.data, errors, strict=True):
        for member, at in enumerate(one.members):
            rows = own[one.member == member]
            rows = rows[~is_stray(rows)] if one.background else rows
            found[at] = np.sqrt(np.mean(rows**2))
    return found


def bootstrap(
    fit: Fit,
    repeats: int = 200,
    seed: int = 0,
    *,
    executor: Executor | None = None,
    folder: PathLike | None = None,
) -> pd.DataFrame:
    """Repeat a whole fit on resampled data, to see how far its parameters scatter.

    The observations are cut into the blocks of `held_out`, and each resample draws from those with
    replacement. `fit.table` takes a single Newton step for each resample; this checks that
    shortcut.

    Parameters
    ----------
    fit
        What `fit` or `load_fit` returned.
    repeats
        The number of resamples, each of which costs a new search.
    seed
        The seed of the resampling.
    executor
        What runs the searches: any `concurrent.futures.Executor` or a Dask client. By default,
        local processes.
    folder
        Where to save each result as it comes. The same call then resumes from there.

    Returns
    -------
    pandas.DataFrame
        A row for each resample, with a column for each parameter, in its own unit, and
        `converged`. A resample that fails has NaN, and False under `converged`.
    """
    if check.count("repeats", repeats, 1) > MAX_CASES:
        raise InputError(f"repeats is over the limit of {MAX_CASES:,}")
    rng = np.random.default_rng(check.count("seed", seed, 0))
    problem, best = _search_of(fit)
    parameters, shown = problem.parameters, best.free & problem.parameters.shown

    def job(counts: Floats) -> Arrays:
        solution = _refit(problem, best, counts)
        return {"row": np.append(parameters.numbers(solution.z)[shown], solution.finished)}

    cases = list(rng.multinomial(BLOCKS**2, [BLOCKS**-2] * BLOCKS**2, repeats))
    seen = [
        [{n: c.to_numpy() for n, c in one.table.items()}, *astuple(one)[1:]]
        if isinstance(one, Log)
        else one
        for one in fit._given["observations"]
    ]
    identity = fit._given | {"observations": seen}
    lost = np.full(len(fit.table) + 1, np.nan)

    def tabulate(outcomes: list[Arrays | Exception]) -> pd.DataFrame:
        rows = [lost if isinstance(found, Exception) else found["row"] for found in outcomes]
        table = pd.DataFrame(rows, columns=[*fit.table.index, "converged"])
        return table.assign(converged=table.converged == 1)

    table = tabulate(run_cases("resampling", job, cases, identity, executor, folder, tabulate))
    if failed := (~table.converged).sum():
        warnings.warn(f"{failed} of {repeats} resamples did not converge", ModelWarning, 2)
    return table


def _search_of(fit: Fit) -> tuple[Problem, Solution]:
    """A fit that was read from a file is searched for again."""
    check.instance("fit", fit, Fit)
    if fit._problem and fit._solution:
        return fit._problem, fit._solution
    problem, linear, _ = searched(**fit._given)
    return problem, linear.solution


def _refit(problem: Problem, best: Solution, by_block: Floats) -> Solution:
    """The search again, with each block weighted, from where the whole fit ended."""
    other = problem.weighted(by_block)
    return other.solve(other.at(best.z, best.shapes, best.data, best.free))
