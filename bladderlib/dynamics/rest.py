"""Stable rest shapes, without integrating the motion."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import ArpackError

from .. import _checks as check
from .._kernels import interruptible
from .._progress import progress_bar
from .._threads import one_thread
from .._values import Points
from ..errors import InputError, Interrupted, SolverError
from ._filling import HeldVolume
from ._floating import Floating
from ._loading import Stage, gripped, slip_rate, stages
from ._term import Term
from ._validity import warn_if_unphysical
from .air import ATMOSPHERE, gauge
from .drives import ChamberDrive, Drive, Valve, Volume, as_given, by_chamber
from .model import Bladder
from .results import Shape, Start, starting_shape
from .solvers._constraints import ConstrainedSearch
from .solvers._search import Search
from .solvers._system import Stalled, System

if TYPE_CHECKING:
    import pandas as pd

ROUGHLY = 1e-3  # of the mesh's size: the step at which a stage on the way is left


def equilibrium(model: Bladder, pressure: Drive, start: Start | None = None) -> Shape:
    """Find a stable shape at rest, where the forces on every free node cancel (Eq. 2.21).

    Parameters
    ----------
    model
        The bladder.
    pressure
        Commanded gauge pressure in Pa, or a `Volume`, or a dict of them by chamber. A `Valve`
        stands for its supply's pressure.
    start
        An earlier shape to search from. A soft box has several rest shapes, and you get one nearby.
        Without it, you get the one that slow loading reaches with the walls bowed outward.
        It may be a `Shape`, a `Run` (for its last shape), or (N, 3) positions in m.

    Returns
    -------
    Shape
        The nodes' positions, with measures such as `height`, `volume` and `pressure`.

    Raises
    ------
    SolverError
        If the bladder turns inside out, or inflates without bound.

    Examples
    --------
    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.box_mesh(3, 3), bl.Springs(k=1000), mass=0.2)
    >>> round(float(bl.equilibrium(model, 500).height), 3)  # m, from 0.127 undeformed
    0.175
    """
    check.instance("model", model, Bladder)
    shape = rest_shape(model, pressure, start)
    warn_if_unphysical(model, shape.x)
    return shape


def inflation_curve(
    model: Bladder, volumes: ArrayLike | Mapping[str, ArrayLike | ChamberDrive]
) -> "pd.DataFrame":
    """Fill a bladder as a syringe would, and find its pressure at each volume, past any peak.

    Parameters
    ----------
    model
        The bladder.
    volumes
        Enclosed volumes in m³, each searched from the last. With chambers, a dict that has such a
        list for one of them, and a pressure or a `Volume` for each of the others.

    Returns
    -------
    pandas.DataFrame
        A row for each volume: the `volume` in m³, the gauge `pressure` in Pa, and the `shape`.

    Raises
    ------
    SolverError
        If the search fails part way. Its `run` is the table so far.

    Examples
    --------
    A rubber balloon's pressure rises to a peak, and then falls:

    >>> import bladderlib as bl
    >>> mesh = bl.sphere_mesh(5, radius=0.05)
    >>> balloon = bl.Bladder(mesh, bl.Shell(6e4, thickness=5e-4, bending=False), gravity=0)
    >>> curve = bl.inflation_curve(balloon, [n * mesh.volume for n in (1.5, 2.5, 8)])
    >>> curve.pressure.round(-1).tolist()
    [600.0, 770.0, 610.0]
    """
    import pandas as pd

    check.instance("model", model, Bladder)
    others = dict(volumes) if isinstance(volumes, Mapping) else dict.fromkeys(model._gas, volumes)
    if len(lists := [name for name in others if np.iterable(others[name])]) != 1:
        raise InputError(
            "volumes must be a list. With chambers, it is a dict with a list for one of them, "
            "and a pressure or a Volume for each of the others"
        )
    name, rows, shape = lists[0], list[Any](), None
    values = check.shaped("volumes", others[name], (None,), "non-negative")
    drives = [as_given(others | {name: Volume(value)}) for value in values]
    for drive in drives:  # refuse a bad one before any work is done
        by_chamber(model, drive)

    def table() -> pd.DataFrame:
        return pd.DataFrame(rows, columns=["volume", "pressure", "shape"])

    try:
        with progress_bar("inflating: {n} of {total} volumes |{bar}|", len(values)) as bar:
            for value, drive in zip(values, drives, strict=True):
                shape = rest_shape(model, drive, shape)
                rows.append((value, shape.pressure[name] if name else shape.pressure, shape))
                bar.update()
    except SolverError as error:
        raise SolverError(str(error), table()) from None
    except KeyboardInterrupt:
        raise Interrupted(f"interrupted after {len(rows)} volumes", table()) from None
    warn_if_unphysical(model, [shape.x for *_, shape in rows])
    return table()


def rest_shape(model: Bladder, pressure: Any, start: Any = None) -> Shape:
    """`equilibrium` without its warnings, for a search that passes through many."""
    drives = {name: _steady(drive) for name, drive in by_chamber(model, pressure).items()}
    if model.gravity and not model._held.fixed.any() and not model.fixtures:
        raise InputError(
            "no node is fixed, so the bladder would fall: use mesh.fix, a Plate, or gravity=0"
        )
    x = starting_shape(model, start)
    loads = (f"{d.volume:g} m³" if isinstance(d, Volume) else f"{d:g} Pa" for d in drives.values())
    with searching(f"no rest shape at {' and '.join(loads)}") as bar:
        lift = lifting_pressure(model) if start is None else -np.inf
        if all(isinstance(drive, float) and drive < lift for drive in drives.values()):
            # Under its weight alone a flat wall buckles either way, so let the air choose.
            with suppress(Stalled):
                x = _settled(model, dict.fromkeys(drives, lift), x, bar).x
        try:
            shape = _loaded(list(stages(model, drives, x, start, True)), x, start is None, bar)
        except Stalled:  # the fixtures may be what holds it together
            if start is not None or not model.fixtures:
                raise
            shape = _loaded(list(stages(model, drives, x, start, False)), x, True, bar)
        if min(shape._by_chamber.values()) <= -ATMOSPHERE:
            raise Stalled("it would take a pressure below vacuum")
    return Shape(model, shape.x, shape.commanded, shape.forces)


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
    """The whole weight, spread over the plan of a mesh that is alone."""
    if model.mesh.volume <= 0 or model.gravity <= 0 or model.fixtures or model.chambers:
        return -np.inf
    plan = np.ptp(model.mesh.points[:, :2], axis=0).prod()
    return float(model.node_masses.sum() * model.gravity / plan)


def _steady(drive: Any) -> float | Volume:
    drive = drive.supply if isinstance(drive, Valve) else drive
    if callable(drive.volume if isinstance(drive, Volume) else drive):
        raise InputError("pressure changes with time, so there is no rest shape: use simulate")
    return drive if isinstance(drive, Volume) else gauge("pressure", drive)


def _loaded(way: list[Stage], x: Points, cold: bool, bar: Any) -> Shape:
    """From `cold`, a bladder that only friction can hold is steadied until the last stage."""
    for at, (model, drives) in enumerate(way, 1):
        guess, last = None, at == len(way)
        if model._rubs and not model._held.fixed.any():
            guess = _settled(model, drives, x, bar, ROUGHLY, steadied=True)
        if guess and cold and not last:
            shape = guess
        else:
            shape = _settled(model, drives, x, bar, 0 if last else ROUGHLY, guess)
        x = shape.x
    return shape


def _settled(
    model: Bladder,
    drives: dict[str, Any],
    x: Points,
    bar: Any,
    near: float = 0,
    guess: Shape | None = None,
    steadied: bool = False,
) -> Shape:
    """One stage, in which friction resists the slip from `x`."""
    volumes = {name: d._at(0.0) for name, d in drives.items() if isinstance(d, Volume)}
    held = {name: HeldVolume(model._gas[name], volume) for name, volume in volumes.items()}
    pressures, first = drives | dict.fromkeys(held, 0.0), guess.x if guess else gripped(model, x)
    floating = [] if model._held.fixed.any() else [Floating(model, first, steadied)]
    extra = list[Term]([*held.values(), *floating])
    system = System.of(model, lambda t: pressures, extra)
    (wall,), q = system.walls, system.coordinates([first])[0]
    constrained = any(term.constrains for term in extra)
    search = (ConstrainedSearch if constrained else Search)(system, q, bar)
    rubbing = [term for term in wall.contacts.values() if term.contact.friction]
    if rubbing:
        # Friction that took the normal force as it comes would leave no "downhill" to go by. So it
        # starts with that of the guess, or else that with which the last stage ended.
        search.anchor, search.rate = x.take(wall.dofs), slip_rate(model)
        known = (0.0, q) if guess else (-1 / search.rate, search.anchor)
        system.force(*known, 0 * q, resting=True)
        for _ in range(2 if near else 8):
            if max([term.freeze() for term in rubbing]) < 1e-3:
                break
            search.settle(near=ROUGHLY / 10)
    search.settle(near=near)
    for term in () if near or not any(gas.leaks for gas in model._gas.values()) else floating:
        if term.load() > 1e-3 * max(map(abs, pressures.values())) * model.mesh._area > 0:
            raise Stalled("the air pushes it along, since it is open and nothing holds it")
    commanded = as_given(pressures | {name: term.reactions[0] for name, term in held.items()})
    forces = model._forces(wall.state._replace(pressure=commanded), wall.contacts)
    return Shape(model, wall.x, commanded, forces)
