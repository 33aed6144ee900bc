"""Polynomials over a lattice."""

import numpy as np
from numpy.polynomial.legendre import legvander2d

from .._threads import one_thread
from .._values import Floats, Mask


def default_degree(shape: tuple[int, ...]) -> tuple[int, int]:
    """6 × 6, or less where a side has too few dots to hold it down."""
    rows, columns = (min(6, max(2, side // 2)) for side in shape[:2])
    return rows, columns


def design(shape: tuple[int, ...], degree: tuple[int, int]) -> Floats:
    """Each basis polynomial at each cell, (rows, columns, terms)."""
    u, v = np.meshgrid(*(np.linspace(-1, 1, side) for side in shape[:2]), indexing="ij")
    return legvander2d(u, v, degree)


@one_thread()
def smooth(values: Floats, known: Mask, degree: tuple[int, int]) -> Floats:
    """The least-squares polynomial through the known cells, at every cell."""
    basis = design(known.shape, degree)
    return basis @ np.linalg.lstsq(basis[known], values[known])[0]
