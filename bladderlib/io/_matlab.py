"""MATLAB's .mat files."""

from collections.abc import Collection
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat

from .. import _checks as check
from .._files import readable
from .._values import Points
from ..errors import InputError

MAX_BYTES = 500 * 10**6
MAX_VALUES = 10**7
MATRICES = ("xMat", "yMat", "zMat")


def read_matlab(path: Path, names: Collection[str]) -> dict[str, Any]:
    """Those of the named variables that the file holds. A whole workspace may lie beside them."""
    file = readable(path, MAX_BYTES)
    try:
        sizes = {name: prod(shape) for name, shape, _ in whosmat(file) if name in names}
        if max(sizes.values(), default=0) <= MAX_VALUES:
            values = loadmat(file, variable_names=list(sizes), simplify_cells=True)
            return {name: values[name] for name in sizes}
    except NotImplementedError:
        raise InputError(f"{file}: MATLAB's v7.3 format is not read; save it with '-v7'") from None
    except Exception as error:  # SciPy has no one error for a damaged file
        raise InputError(f"{file}: not a MATLAB file, or cut off ({error})") from error
    raise InputError(f"{file}: a variable is over the limit of {MAX_VALUES:,} values")


def matlab_points(file: Path) -> Points:
    """The points that listing C.6 saves: three matrices, or failing those the state vector Q."""
    values = read_matlab(file, [*MATRICES, "Q"])
    with check.located(file):
        if all(name in values for name in MATRICES):
            x, y, z = (check.array(name, values[name], holes=True) for name in MATRICES)
            if not x.shape == y.shape == z.shape:
                raise InputError("xMat, yMat and zMat differ in shape")
            return np.column_stack([x.ravel(), y.ravel(), z.ravel()])
        if "Q" not in values:
            raise InputError("it holds neither xMat, yMat and zMat, nor Q")
        state = check.shaped("Q", values["Q"], (None,), holes=True)
        if len(state) % 6 or state[len(state) // 2 :].any():
            raise InputError("Q must be all x, all y, all z, and then as many zeros")
        return state.reshape(6, -1)[:3].T
