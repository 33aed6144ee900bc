"""The loop of a run: its outputs, its progress, and what is kept if it stops early."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from .._kernels import interruptible
from .._progress import progress_bar
from .._threads import one_thread
from .._values import Floats
from ..errors import InputError, Interrupted, SolverError
from ._bdf import Integrator
from ._system import Stalled

Result = TypeVar("Result")


def march(
    t: Floats,
    begin: Callable[[], Integrator],
    step: Callable[[Integrator], None],
    record: Callable[[Integrator, float], None],
    so_far: Callable[[], Result],
    max_steps: int,
    progress: bool = True,
) -> Result:
    """Step a solver from 0, and record each of the times `t` once it is reached."""
    now, done = 0.0, 0
    shown = progress_bar("simulating: {n:.3g} of {total:g} s |{bar}|", t[-1], progress)
    try:
        with shown as bar, one_thread(), np.errstate(all="ignore"), interruptible():
            solver = begin()
            for left in range(max_steps, -1, -1):
                while done < len(t) and t[done] <= now:
                    record(solver, t[done])
                    done += 1
                if done == len(t):
                    return so_far()
                if left:
                    step(solver)
                    bar.update(solver.t - now)
                    now = solver.t
            raise Stalled(
                f"max_steps = {max_steps:,} is used up. Light damping needs many steps: "
                "raise c, loosen rtol and atol, or raise max_steps"
            )
    except KeyboardInterrupt:
        raise Interrupted(f"interrupted at t = {now:.6g} s of {t[-1]:g}", so_far()) from None
    except (Stalled, InputError) as cause:
        message = f"stopped at t = {now:.6g} s of {t[-1]:g}: {cause}"
        raise SolverError(message, so_far()) from cause.__cause__
