"""The way to a rest shape, in stages, where one search could go astray."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import coo_array, eye_array
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import spsolve

from .._values import Points
from ..mesh._faces import sides_of
from .contact.law import Contact
from .drives import Volume
from .model import Bladder
from .results import Run, Shape

Stage = tuple[Bladder, dict[str, Any]]
CREEP = 2e-6  # of the mesh's size: about how far what friction holds still slips, in each stage
FRICTION_STAGES = 8  # since what friction holds depends on the way there
SOFT_STRAIN = 0.02


def slip_rate(model: Bladder) -> float:
    """In 1/s. At rest, friction resists a stage's slip as it would a speed of this times that."""
    return Contact.creep / (CREEP * np.ptp(model.mesh.points, axis=0).max())


def stages(
    model: Bladder, drives: dict[str, Any], x: Points, start: Any, air_first: bool
) -> Iterator[Stage]:
    """Models and their drives that lead from `start`, at `x`, to these.

    The fixtures close in after the air has come, or else while it comes.
    """
    start = start.at(start.t[-1]) if isinstance(start, Run) else start
    known = isinstance(start, Shape) and start.model.chambers == model.chambers
    places = _first_places(model, x, start)
    ends = {name: one._place for name, one in model.fixtures.items()}
    size = np.ptp(model.mesh.points, axis=0).max()
    strides = [np.linalg.norm(ends[n] - places[n]) / model.fixtures[n]._stride(size) for n in ends]
    count = int(np.ceil(min(max(strides, default=0), 100)))
    loads = {
        name: Volume(max(model._gas[name].enclosed(x.copy())[0], 0))
        if isinstance(drive, Volume)
        else (start._by_chamber[name] if known else 0.0)
        for name, drive in drives.items()
    }
    if start is None:
        clear = model._placed({n: one._placed(places[n]) for n, one in model.fixtures.items()})
        yield from ((clear, load) for load in _softened(model, drives))
        if count and air_first:
            yield from _between(model, (places, places), (loads, drives), 1)
            loads = drives
    yield from _between(model, (places, ends), (loads, drives), count)


def in_the_way(model: Bladder, x: Points, start: Any) -> bool:
    """Would the `start`, at `x`, have to jump to suit the model's fixtures?"""
    if np.abs(model._holding(0.0)[0] - x)[model._held.fixed].max(initial=0) > 1e-6:
        return True
    places, contacts = _first_places(model, x, start), model._contacts()
    moved = [n for n in contacts if np.abs(places[n] - model.fixtures[n]._place).max() > 1e-6]
    return any(name not in _fixtures_of(start) or contacts[name].energy(x) for name in moved)


def _fixtures_of(start: Any) -> dict[str, Any]:
    return start.model.fixtures if isinstance(start, Shape) else {}


def _first_places(model: Bladder, x: Points, start: Any) -> dict[str, Points]:
    """Where each fixture was for the start, or else a place that is clear of the wall."""
    places, before = {}, _fixtures_of(start)
    for name, one in model.fixtures.items():
        outward = sum(gas.enclosed(x.copy())[1] for gas in model._gas.values())
        if type(before.get(name)) is type(one):
            places[name] = before[name]._place
        elif name in model._grips:
            places[name] = (x - model.mesh.points)[model._grips[name]].mean(axis=0)
        else:
            places[name] = one._clear_of(x, outward)
    return places


def gripped(model: Bladder, x: Points) -> Points:
    """The shape with its held nodes in place. The others follow smoothly, as on a soap film."""
    if not model._grips:
        return x
    mesh, moves = model._held, model._holding(0.0)[0] - x
    if not moves[mesh.fixed].any():
        return x
    links = coo_array((np.ones(mesh.faces.size), sides_of(mesh.faces).T), (len(x), len(x)))
    film, free = (laplacian(links + links.T) + 1e-12 * eye_array(len(x))).tocsr(), ~mesh.fixed
    moves[free] = spsolve(film[free][:, free], -film[free][:, mesh.fixed] @ moves[mesh.fixed])
    return x + moves


def _between(model: Bladder, places: tuple, loads: tuple, count: int) -> Iterator[Stage]:
    def blend(one: Any, other: Any, share: float) -> Any:
        if isinstance(other, Volume):
            return Volume(blend(one.volume, other.volume, share))
        return other - (1 - share) * (other - one)

    count = max(count, FRICTION_STAGES if model._rubs else 1)
    for share in np.arange(1, count + 1) / count:
        fixtures = {
            name: one._placed(blend(a, b, share), slip_rate(model) * (b - a) / count)
            for (name, one), a, b in zip(
                model.fixtures.items(), *(p.values() for p in places), strict=True
            )
        }
        yield (
            model._placed(fixtures),
            {n: blend(loads[0][n], to, share) for n, to in loads[1].items()},
        )


def _softened(model: Bladder, drives: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A film that hardly stretches moves only by tiny steps, so it is first blown up harder."""
    if not getattr(model.material, "wrinkling", False) or any(
        isinstance(d, Volume) for d in drives.values()
    ):
        return
    tension = max(drives.values()) * np.sqrt(model.mesh._area) / 8
    strain = tension / (4 * model.material._stretching(model.mesh).min())
    for decade in range(int(np.log10(SOFT_STRAIN / strain)) if strain > 0 else 0, 0, -1):
        yield {name: 10.0**decade * pressure for name, pressure in drives.items()}
