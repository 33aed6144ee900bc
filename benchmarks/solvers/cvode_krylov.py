"""CVODE's GMRES, given bladderlib's own idea as a preconditioner.

The velocities are eliminated, so that only M − γ ∂F/∂v − γ² ∂F/∂x is factored, as a band.
"""

import numpy as np
from scipy.linalg.lapack import dgbtrf, dgbtrs
from sksundae.cvode import CVODEPrecond

import bladderlib as bl

from . import Array, Solve
from .cvode import integrator
from .numpy_model import NumpyModel


def prepare(case: bl.thesis.Case, t: Array, rtol: float) -> Solve:
    model, kept = NumpyModel(case), {}
    rows, columns = model.pattern.tocoo().coords
    width = int(np.abs(rows - columns).max())

    def factor(t: float, y: Array, _: Array, reuse: bool, renewed: list, gamma: float) -> None:
        renewed[0] = not reuse
        if not reuse:
            kept["slopes"] = model.slopes(t, y)
        by_x, by_v = kept["slopes"]
        band = np.zeros((3 * width + 1, len(model.mass)), order="F")
        band[2 * width + rows - columns, columns] = -gamma * (by_v + gamma * by_x)
        band[2 * width] += model.mass
        lu, pivots, _ = dgbtrf(band, width, width, overwrite_ab=True)
        kept["factors"] = lu, pivots, gamma, model.matrix(by_x)

    def apply(
        t: float, y: Array, _: Array, r: Array, z: Array, gamma: float, delta: float, side: int
    ) -> None:
        lu, pivots, gamma, by_x = kept["factors"]
        load = model.mass * r[1::2] + gamma * (by_x @ r[::2])
        z[1::2] = dgbtrs(lu, width, width, load, pivots)[0]
        z[::2] = r[::2] + gamma * z[1::2]

    return integrator(model, t, rtol, linsolver="gmres", precond=CVODEPrecond(factor, apply))
