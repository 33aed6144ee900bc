"""SciPy's BDF, with the exact sparse Jacobian."""

import numpy as np
from scipy.integrate import solve_ivp

import bladderlib as bl

from . import Array, Solve
from .numpy_model import NumpyModel


def prepare(case: bl.thesis.Case, t: Array, rtol: float) -> Solve:
    model = NumpyModel(case)
    options = {"jac": model.jacobian, "rtol": rtol, "atol": rtol / 10}

    def solve() -> Array:
        result = solve_ivp(model.rate, (0, t[-1]), model.y0, "BDF", t, **options)
        if not result.success:
            raise RuntimeError(result.message)
        return np.array([model.nodes(y)[0] for y in result.y.T])

    return solve
