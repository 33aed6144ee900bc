"""Refitting to parts of the data: errors on unseen dots, and a full bootstrap."""

import warnings

import numpy as np
import pandas as pd

from .. import _checks as check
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


def bootstrap(fit: Fit, repeats: int = 200, seed: int = 0) -> pd.DataFrame:
    """The parameters of a whole new fit to each resample of the grid's 4 × 4 blocks.

    `fit.table` takes a single Newton step for each resample. This checks that shortcut.
    """
    check.instance("fit", fit, Fit)
    if check.count("repeats", repeats, 1) > 10**5:
        raise InputError("repeats is over the limit of 100,000")
    rng = np.random.default_rng(check.count("seed", seed, 0))
    parameters, rows = fit._problem.parameters, []
    with progress_bar("resampling: {n} of {total} |{bar}|", repeats) as bar:
        for counts in rng.multinomial(BLOCKS**2, [BLOCKS**-2] * BLOCKS**2, repeats):
            solution = refit(fit, counts)
            values = dict(zip(parameters.names, parameters.values(solution.z), strict=True))
            rows.append({n: values[n] for n in fit.table.index} | {"converged": solution.finished})
            bar.update()
    return pd.DataFrame(rows)


def refit(fit: Fit, by_block: Floats) -> Solution:
    """The search again, with each block weighted, from where the whole fit ended."""
    best = fit._solution
    return fit._problem.weighted(by_block).solve(best.z, best.shapes, best.turn, best.pose)
