"""SUNDIALS CVODE's BDF, with the exact Jacobian and LAPACK's banded LU.

That took half the time of its sparse solver, SuperLU_MT.
"""

from typing import Any

import numpy as np
from sksundae.cvode import CVODE

import bladderlib as bl

from . import Array, Solve
from .numpy_model import NumpyModel


def prepare(case: bl.thesis.Case, t: Array, rtol: float) -> Solve:
    model = NumpyModel(case)
    pattern = model.jacobian(0, model.y0)
    rows, columns = pattern.tocoo().coords
    band = int(np.abs(rows - columns).max())

    def jacobian(t: float, y: Array, _: Array, out: Array) -> None:
        out[rows, columns] = model.jacobian(t, y).data

    options = {"linsolver": "lapackband", "lband": band, "uband": band, "jacfn": jacobian}
    return integrator(model, t, rtol, **options)


def integrator(model: NumpyModel, t: Array, rtol: float, **options: Any) -> Solve:
    def rate(t: float, y: Array, out: Array) -> None:
        out[:] = model.rate(t, y)

    solver = CVODE(rate, rtol=rtol, atol=rtol / 10, max_num_steps=50_000, **options)

    def solve() -> Array:
        result = solver.solve(t, model.y0)
        if not result.success:
            raise RuntimeError(result.message)
        return np.array([model.nodes(y)[0] for y in result.y])

    return solve
