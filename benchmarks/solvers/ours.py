"""bladderlib, called as a user would call it."""

import bladderlib as bl

from . import Array, Solve


def prepare(case: bl.thesis.Case, t: Array, rtol: float) -> Solve:
    given = case.model, case.pressure, t[-1], t[1], rtol, rtol / 10
    return lambda: bl.simulate(*given, progress=False).x
