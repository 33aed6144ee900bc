"""Compiling the inner loops with numba, and keeping the machine code for the next run."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

# Division by zero gives inf or NaN, which the solvers answer with a shorter step.
OPTIONS: dict[str, Any] = {"error_model": "numpy"}
# For a small function that only kernels need compiled. It becomes part of each of them.
helper = register_jitable(forceinline=True, **OPTIONS)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function on its first call, unless numba's cache holds it.

    numba notices an edit only in the function's own file, though it compiles in the functions and
    constants of other files too. It names the cache's files after the function, so a hash of all
    those goes into that name.
    """
    # The functions further down its file do not exist yet, but their code does.
    in_file = {c.co_name: c for c in sys._getframe(1).f_code.co_consts if isinstance(c, CodeType)}
    contents = repr([OPTIONS, *_contents(function, {}, in_file, set())])
    function.__qualname__ += "_" + hashlib.sha256(contents.encode()).hexdigest()[:12]
    try:
        return njit(cache=True, **OPTIONS)(function)
    except RuntimeError:  # no folder can be written, so each process compiles for itself
        return njit(**OPTIONS)(function)


@contextmanager
def interruptible(instead: Callable[[], KeyboardInterrupt] | None = None) -> Iterator[None]:
    """Let Ctrl-C out of a block that calls kernels, as itself or as what `instead` makes.

    If it comes while a kernel is returning an array, numba wraps it in a SystemError.
    """
    try:
        yield
    except BaseException as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, KeyboardInterrupt):
            cause = cause.__cause__
        if cause is None:
            raise
        raise instead() if instead else cause from None


def _contents(
    value: Any, scope: dict[str, Any], in_file: dict[str, CodeType], seen: set[int]
) -> Iterator[Any]:
    """All of our own that would be compiled along with `value`, whose global names are `scope`."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType) and _is_ours(value.__globals__):
        yield [getattr(kind, "_fields", ()) for kind in value.__annotations__.values()]
        yield value.__defaults__
        yield from _contents(value.__code__, value.__globals__, in_file, seen)
    elif isinstance(value, CodeType) and id(value) not in seen:
        seen.add(id(value))
        yield value.co_code, value.co_names
        later = in_file if value in in_file.values() else {}
        used = [scope.get(name, later.get(name)) for name in value.co_names]
        modules = [vars(m) for m in used if isinstance(m, ModuleType) and _is_ours(vars(m))]
        used += [module.get(name) for module in modules for name in value.co_names]
        for part in (*value.co_consts, *used):
            yield from _contents(part, scope, in_file, seen)
    elif isinstance(value, np.ndarray):
        yield value.tolist()
    elif isinstance(value, int | float | str | tuple | np.generic):
        yield value


def _is_ours(scope: dict[str, Any]) -> bool:
    return scope["__name__"].partition(".")[0] == __package__
