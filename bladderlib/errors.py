"""What bladderlib raises and warns."""

from typing import Any


class InputError(ValueError):
    """An argument or a file cannot be used. The message names it, and the cause."""


class SolverError(RuntimeError):
    """A solver could not go on. The message says where it stopped, and why.

    Parameters
    ----------
    message
        What went wrong.
    run
        The part that was computed, which is kept as the attribute `run`: a simulation's motion so
        far, or the table so far of a sweep or an inflation curve. A search for one rest shape has
        no such part, and leaves it None.
    """

    def __init__(self, message: str, run: object = None) -> None:
        super().__init__(message)
        self.run: Any = run  # its type depends on the solver


class Interrupted(SolverError, KeyboardInterrupt):
    """The user stopped a simulation. Left uncaught, it ends the program as Ctrl-C does."""


class CameraError(RuntimeError):
    """A camera, or the RealSense SDK, cannot be used. The message says what to try."""


class ModelWarning(UserWarning):
    """A result solves the equations, but lies where they no longer describe a bladder."""
