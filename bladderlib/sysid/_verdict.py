"""How far a fit's numbers can be trusted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from .._values import Floats, Indices
from ..imaging._smooth import default_degree, smooth
from ._problem import BLOCKS, Problem, Solution
from .comparison import Comparison

WIDEST = 10  # the ratio of an interval's ends, beyond which it says next to nothing
FINEST = 1e-5  # m: no camera is better, whatever the residuals say
MISFIT = 4, 0.35  # times the noise, and times the pitch
RESAMPLES = 2000


@dataclass(frozen=True)
class Verdict:
    table: pd.DataFrame
    converged: bool
    failures: list[str]  # each makes every number unreliable
    notes: list[str]


def judge(problem: Problem, solution: Solution, found: list[Comparison]) -> Verdict:
    parameters, z = problem.parameters, solution.z
    names, count = np.array(parameters.names, dtype=str), len(z)
    shown = names != ""
    root = np.sqrt(1 + (solution.distances / problem.soft) ** 2)
    scores = np.einsum("da,dap->dp", solution.distances / root, solution.slopes)
    scaled = solution.slopes / root[..., None] ** 1.5
    prior = np.pad(parameters.prior, [(0, 0), (0, 6)])
    pull = prior.T @ parameters.prior @ z
    curvatures = np.array([_gram(scaled[problem.block == b]) for b in range(BLOCKS**2)])
    inverse = np.linalg.inv(curvatures.sum(axis=0) + prior.T @ prior + 1e-14 * np.eye(count + 6))

    noise = max(np.sqrt(np.mean(solution.distances**2)), FINEST)
    loose = noise * np.sqrt(np.abs(inverse.diagonal()))[:count] > 3
    if correlated := _correlated(found):
        by_block = _sums(scores, problem.block, BLOCKS**2)
        reach = _block_bootstrap(by_block, curvatures, prior.T @ prior, problem.block)[:count]
    else:  # a dot is one draw however often it is seen, since a misplaced one stays misplaced
        by_dot = _sums(scores, problem.dot, problem.dot.max() + 1) @ inverse
        dots = len(np.unique(problem.dot))
        spare = max(dots - (count + 6) / 3, 1)
        reach = stats.t.ppf(0.975, spare) * np.sqrt((by_dot**2).sum(axis=0) * dots / spare)[:count]
    if parameters.knots:  # a resample cannot show how much the smoothing has held back
        reach = np.maximum(reach, 1.96 * noise * np.sqrt(np.abs(inverse.diagonal()))[:count])

    failures = []
    left = np.abs(inverse @ (scores.sum(axis=0) + pull))[:count]
    bounded = np.minimum(z - parameters.low, parameters.high - z) < 0.01 * np.minimum(
        parameters.high - parameters.low, 1
    )
    for name in names[bounded & shown]:
        failures.append(f"{name} ended on a bound, so the best value lies beyond it.")
    settled = solution.finished and (left < np.maximum(reach / 2, 1e-3))[shown & ~loose].all()
    if not failures and not settled:
        why = "stalled" if solution.finished else f"used up its {problem.max_steps} steps"
        failures.append(f"The search {why} before it reached a minimum. Try another start.")
    converged = not failures
    failures += _misfits(found, parameters.start_pitch) if count else []

    notes = _undetermined(problem, solution, names, loose & shown)
    wide = shown & ~loose & (2 * reach > np.log(WIDEST))
    if wide.any() and not failures:
        notes.append(f"The data say little of {_listed(names[wide])}.")
    if (shown & ~loose).any() and not failures:
        how = (
            "a block bootstrap, as the residuals are correlated"
            if correlated
            else "the dots' scatter"
        )
        notes.append(f"The 95 % intervals come from {how}. They take the model to be right.")
    reach = np.where(loose | bool(failures), np.inf, reach)
    columns = {
        "value": parameters.values(z),
        "low": parameters.values(z - reach),
        "high": parameters.values(z + reach),
        "identifiable": 2 * reach <= np.log(WIDEST),
    }
    table = pd.DataFrame(columns, pd.Index(parameters.names, name="parameter"))[shown]
    return Verdict(table, converged, failures, notes)


def _gram(slopes: Floats) -> Floats:
    rows = slopes.reshape(-1, slopes.shape[-1])
    return rows.T @ rows


def _sums(values: Floats, groups: Indices, count: int) -> Floats:
    return np.column_stack([np.bincount(groups, column, count) for column in values.T])


def _correlated(found: list[Comparison]) -> bool:
    """Whether neighbouring dots err alike, in any direction."""
    pairs = [np.moveaxis(c.residuals, axis, 0) for c in found for axis in (0, 1)]
    products = np.vstack([(r[1:] * r[:-1]).reshape(-1, 3) for r in pairs])
    variance = np.nanmean(np.vstack([c.residuals.reshape(-1, 3) for c in found]) ** 2, axis=0)
    chance = 4 / np.sqrt(np.isfinite(products[:, 0]).sum())
    return bool((np.nanmean(products, axis=0) > max(chance, 0.05) * variance.max()).any())


def _block_bootstrap(scores: Floats, curvatures: Floats, prior: Floats, blocks: Indices) -> Floats:
    """Half of each 95 % interval. A resample's fit is one Newton step from the whole data's."""
    filled = np.unique(blocks)
    counts = np.random.default_rng(0).multinomial(
        len(filled), [1 / len(filled)] * len(filled), RESAMPLES
    )
    matrices = np.tensordot(counts, curvatures[filled], 1) + prior + 1e-14 * np.eye(len(prior))
    steps = np.linalg.solve(matrices, ((counts - 1) @ scores[filled])[..., None])[..., 0]
    few = stats.t.ppf(0.975, max(len(filled) - 1, 1)) / 1.96
    return few * np.quantile(np.abs(steps), 0.95, axis=0)


def _misfits(found: list[Comparison], pitch: float) -> list[str]:
    missed = {}
    for at, one in enumerate(found):
        known = one.grid.placed
        rough = one.residuals - smooth(one.residuals, known, default_degree(known.shape))
        noise, error = (
            np.sqrt(np.mean(r[known] ** 2, axis=0)).max() for r in (rough, one.residuals)
        )
        if error > max(MISFIT[0] * noise, MISFIT[1] * pitch):
            missed[at] = error
    if not missed:
        return []
    return [
        f"The best model still misses observations {list(missed)} by up to "
        f"{1e3 * max(missed.values()):.1f} mm RMS, far more than their noise. Check their "
        "pressures, the bladder's size, and that the camera did not move."
    ]


def _undetermined(problem: Problem, solution: Solution, names: Floats, loose: Floats) -> list[str]:
    sizes = np.sqrt((solution.slopes**2).sum(axis=(0, 1)))
    idle = loose & (sizes[: len(names)] < 1e-7 * sizes.max())
    notes = []
    if idle.any():
        damping = problem.parameters.start_model.material._damping
        why = any(name.partition(".")[0] == damping for name in names[idle])
        hint = " Rest shapes say nothing of damping: that takes captures in motion." * why
        notes.append(f"Not identifiable: no dot's place depends on {_listed(names[idle])}.{hint}")
    if (tied := loose & ~idle).any():
        notes.append(
            f"Not identifiable: {_listed(names[tied])} can change together and leave the fit as "
            "good. Rest shapes fix stiffness and pressure only relative to the weight. Fix one of "
            "them, or add captures at known pressures."
        )
    return notes


def _listed(names: Floats) -> str:
    *most, last = names.tolist()
    return f"{', '.join(most)} and {last}" if most else last
