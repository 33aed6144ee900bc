"""Readying the process for many small matrices."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import scipy.linalg  # noqa: F401 (SciPy's own BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController


@cache
def _controller() -> ThreadpoolController:
    # glibc hands freed memory back to the system above twice the largest block yet freed. Freeing
    # this one, which is never touched, spares each matrix its page faults: a quarter of the time.
    np.empty(30_000_000, np.uint8)
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """On small matrices more threads gain nothing, and on a busy machine they lose fifty-fold."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
