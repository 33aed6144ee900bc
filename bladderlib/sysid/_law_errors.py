"""How far a law's fitted constants may be off, when neighbouring rows share their errors.

A law misses a real curve smoothly, so a thousand rows say little more than thirty. Each test is
therefore averaged into a few bins, whose errors are taken to correlate as ρ^|i − j|.
"""

from itertools import product

import numpy as np
from scipy.linalg import block_diag, toeplitz
from scipy.special import softmax, stdtrit

from .._values import Floats
from ._specimens import Specimen

BINS = 30  # for each test
CORRELATIONS = (0, 0.2, 0.4, 0.6, 0.75, 0.85, 0.92, 0.97)
GROWTHS = (0, 0.5, 1)  # the error goes as the stress to this power
LEAST_ERROR = 0.005  # of the stress: no test is believed to be better than this


def spread(specimens: list[Specimen], residuals: Floats, jacobian: Floats) -> Floats:
    """A matrix, each of whose rows has the length of half of one unknown's 95 % interval.

    `residuals` are weighted, and `jacobian` is theirs. ρ and the error's growth with the stress are
    not known, so each choice counts by its restricted likelihood.
    """
    pooled, relative, scales = _pooled(specimens, np.column_stack([residuals, jacobian]))
    errors, slopes = pooled[:, 0], pooled[:, 1:]
    count, lengths = slopes.shape[1], np.maximum(np.linalg.norm(slopes, axis=0), 1e-30)
    u, singular, vt = np.linalg.svd(slopes / lengths)
    response = (vt.T / np.maximum(singular, 1e-12)) @ u[:, :count].T / lengths[:, None]
    unfitted = u[:, count:]  # the patterns of error that no change of the unknowns can absorb
    left, freedom = unfitted.T @ errors, unfitted.shape[1]
    covariances, likelihoods = [], []
    for rho, growth in product(CORRELATIONS, GROWTHS):
        sizes = relative * np.concatenate(scales) ** (growth - 1)
        shape = block_diag(*(toeplitz(rho ** np.arange(len(each))) for each in scales))
        shape = shape * np.outer(sizes, sizes)
        seen = unfitted.T @ shape @ unfitted
        variance = max(left @ np.linalg.solve(seen, left) / freedom, 1e-30)
        covariances.append(variance * shape)
        likelihoods.append(-(freedom * np.log(variance) + np.linalg.slogdet(seen)[1]) / 2)
    covariance = np.tensordot(softmax(likelihoods), covariances, 1)
    covariance += np.diag((LEAST_ERROR * relative) ** 2)
    return stdtrit(freedom, 0.975) * response @ np.linalg.cholesky(covariance)


def _pooled(specimens: list[Specimen], rows: Floats) -> tuple[Floats, Floats, list[Floats]]:
    """By bin: its rows pooled, what a relative error of 1 would give, and each test's stresses."""
    pooled, relative, scales, first = [], [], [], 0
    for one in specimens:
        count = len(one.stress)
        bins = np.array_split(np.arange(count), min(count, BINS))
        pooled += [rows[first + each].sum(axis=0) / np.sqrt(len(each)) for each in bins]
        relative += [np.sqrt(len(each) / count) for each in bins]
        scales.append(np.array([one.scale[each].mean() for each in bins]) / one.scale.max())
        first += count
    return np.array(pooled), np.array(relative), scales
