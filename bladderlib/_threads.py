"""Keeping BLAS to one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 (SciPy's own BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """On small matrices more threads gain nothing, and on a busy machine they lose fifty-fold."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
