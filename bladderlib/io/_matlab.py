"""MATLAB's .mat files."""

from collections.abc import Collection
from math import prod
from pathlib import Path
from typing import Any

from scipy.io import loadmat, whosmat

from .._files import readable
from ..errors import InputError

MAX_BYTES = 500 * 10**6
MAX_VALUES = 10**7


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
