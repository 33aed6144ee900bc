"""Stable rest shapes, without integrating the motion."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from scipy.sparse.linalg import ArpackError

from .. import _checks as check
from .._kernels import interruptible
from .._progress import progress_bar
from .._threads import one_thread
from .._values import Points
from ..errors import InputError, SolverError
from ._validity import warn_if_unphysical
from .air import gauge
from .model import Bladder
from .results import Shape, starting_shape
from .solvers._search import Search
from .solvers._system import Stalled, System


def equilibrium(model: Bladder, pressure: float, start: Any = None) -> Shape:
    """A stable shape at rest under a commanded gauge pressure in Pa (Eq. 2.21).

    At low pressures a box has several. From `start`, an earlier shape, the search goes downhill to
    a nearby one. Without it, the result is the one that slow loading of the undeformed mesh
    reaches with the walls bowed outward.

    Raises SolverError if the bladder turns inside out or inflates without bound.
    """
    check.instance("model", model, Bladder)
    shape = rest_shape(model, gauge("pressure", pressure), start)
    warn_if_unphysical(model.mesh, shape.x)
    return shape


def rest_shape(model: Bladder, pressure: float, start: Any = None) -> Shape:
    """`equilibrium` without its checks and warnings, for a search that passes through many."""
    if model.gravity and not model.mesh.fixed.any():
        raise InputError("no node is fixed, so the bladder would fall: use mesh.fix, or gravity=0")
    x = starting_shape(model, start)
    with searching(f"no rest shape at {pressure:g} Pa") as bar:
        if start is None and pressure < (lift := lifting_pressure(model)):
            # Under its weight alone a flat wall buckles either way, so let the air choose.
            with suppress(Stalled):
                x = _settled(model, lift, x, bar)
        return Shape(model, _settled(model, pressure, x, bar), pressure)


@contextmanager
def searching(failure: str, task: str = "finding the rest shape") -> Iterator[Any]:
    """Gives a search its progress bar, and turns a stall into a SolverError."""
    shown = progress_bar(task + ": step {n}, {elapsed}")
    try:
        with shown as bar, one_thread(), np.errstate(all="ignore"), interruptible():
            yield bar
    except (Stalled, ArpackError) as cause:
        raise SolverError(f"{failure}: {cause}") from None


def lifting_pressure(model: Bladder) -> float:
    """The whole weight, spread over the plan of the mesh."""
    if model.mesh.volume <= 0 or model.gravity <= 0:
        return -np.inf
    plan = np.ptp(model.mesh.points[:, :2], axis=0).prod()
    return float(model.node_masses.sum() * model.gravity / plan)


def _settled(model: Bladder, pressure: float, x: Points, bar: Any) -> Points:
    system = System.of(model, lambda t: pressure)
    Search(system, system.coordinates([x])[0], bar).settle()
    return system.walls[0].x
