"""From a deck's elements to a checked Deck."""

import warnings
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import numpy as np

from ... import _checks as check
from ..._files import PathLike, bundled, readable
from ..._values import Floats, Indices, Points
from ...errors import InputError, ModelWarning
from ...surface import END_TYPES, Surface
from ._deck import Deck, Graphic, Linear, Link, Poisson
from ._xml import Element, elements

MAX_BYTES = 20 * 10**6
MAX_SIDE = 256
MAX_SEGMENTS = 1000
MAX_OF_KIND = {
    "reference_marker": 100_000,
    "body_point": 10_000,
    "reference_deformsurface": 100,
    "constraint_ptdsf": 200,
    "force_ptdsf": 200,
    "post_graphic": 100,
    "force_gravity": 1,
}


def example(name: str) -> Path:
    """Find a deck that comes with bladderlib.

    Parameters
    ----------
    name
        "trough" is a 1 kg bead that slides in the trough z = x². "bounce" is a 0.1 kg ball that
        is dropped into a bowl.

    Returns
    -------
    pathlib.Path
        The XML file, for `read`.
    """
    return bundled("data") / f"{check.option('name', name, ('trough', 'bounce'))}.xml"


def read(path: PathLike) -> Deck:
    """Read a deck: an XML file of markers, surfaces, point masses, and what ties them together.

    Whatever is assumed or skipped is told in a `ModelWarning`.

    Parameters
    ----------
    path
        The file, in SI units.

    Returns
    -------
    Deck
        Its checked contents, for `simulate`.

    Raises
    ------
    InputError
        If the deck cannot be used. The message gives the file, line, element, id and cause.

    Examples
    --------
    >>> from bladderlib.companions import surface_deck
    >>> surface_deck.read(surface_deck.example("trough"))
    Deck(trough.xml; markers: 11; bodies: 1; surfaces: 1 trough (5 × 2); elements: constraint_1)
    """
    file = readable(path, MAX_BYTES)
    notes: list[str] = []
    known = _known(elements(file), notes)
    markers, bodies, splines, _, _, graphics, gravity = (_by_id(known, k) for k in MAX_OF_KIND)
    if not splines:
        raise InputError(f"{file}: the deck has no Reference_DeformSurface")

    places = {key: place for place, key in enumerate(markers)}
    positions = np.array([_position(e) for e in markers.values()])
    body_places = {key: place for place, key in enumerate(bodies)}
    owners = [body_places.get(e.whole("body_id", 0), len(bodies)) for e in markers.values()]
    surfaces, grids = {}, {}
    for key, element in splines.items():
        surfaces[key], grids[key] = _surface(element, places, positions, notes)
    deck = Deck(
        path=file,
        markers=places,
        positions=positions,
        bodies=np.array(owners),
        masses=np.array([e.number("mass", sign="positive") for e in bodies.values()]),
        velocities=_vectors(bodies.values(), ["v_ic_x", "v_ic_y", "v_ic_z"]),
        gravity=_vectors(gravity.values(), ["igrav", "jgrav", "kgrav"]).sum(axis=0),
        surfaces=surfaces,
        grids=grids,
        labels={key: e.word("label", "") for key, e in splines.items()},
        links=tuple(_link(e, places, grids) for e in known if e.tag.lower().endswith("_ptdsf")),
        graphics={key: _graphic(e, splines) for key, e in graphics.items()},
    )
    notes += [note for element in known for note in element.misspellings()]
    for note in notes:
        warnings.warn(note, ModelWarning, stacklevel=2)
    return deck


def _known(found: list[Element], notes: list[str]) -> list[Element]:
    """The elements that we read. One that only holds such elements is passed without remark."""
    known: list[Element] = []
    holders: set[Element | None] = set()
    skipped: dict[str, list[Element]] = defaultdict(list)
    for element in reversed(found):
        kind = element.tag.lower()
        if kind == "post_graphic" and element.word("type").lower() != "deformsurface":
            kind += " of another type"
        if kind in MAX_OF_KIND:
            known.append(element)
        elif element not in holders:
            skipped[kind].append(element)
            continue
        holders.add(element.parent)
        # An element that has lost its "<" is still good XML, as text.
        if kind != "reference_deformsurface" and (text := "".join(element.text).strip()):
            notes.append(element.about(f"its text is ignored: {text[:40]!r}"))
    for kind, group in sorted(skipped.items(), key=lambda item: item[1][-1].line):
        cause = "only the type DeformSurface is read" if " " in kind else "unknown element"
        notes.append(group[-1].about(f"{cause}; skipped {len(group)} of this kind"))
    return known[::-1]


def _by_id(known: list[Element], kind: str) -> dict[int, Element]:
    found: dict[int, Element] = {}
    for element in (e for e in known if e.tag.lower() == kind):
        if len(found) == MAX_OF_KIND[kind]:
            raise element.error(f"the deck is over the limit of {len(found):,} of this kind")
        key = 1 if kind == "force_gravity" and not element.word("id", "") else element.whole("id")
        if key in found:
            raise element.error(f"the id is repeated from line {found[key].line}")
        found[key] = element
    return found


def _vectors(group: Collection[Element], names: list[str]) -> Floats:
    values = [element.number(name, 0) for element in group for name in names]
    return np.reshape(values, (-1, 3))


def _position(marker: Element) -> list[float]:
    if marker.number("rm_id", 0):
        raise marker.error("rm_id must be 0 or absent: give the position in the global frame")
    return [marker.number(f"pos_{axis}") for axis in "xyz"]


def _reference(element: Element, name: str, defined: Collection[int], kind: str) -> int:
    if (key := element.whole(name)) not in defined:
        raise element.error(f"{name} names {kind} {key}, which is not defined")
    return key


def _surface(
    element: Element, places: dict[int, int], positions: Points, notes: list[str]
) -> tuple[Surface, Indices]:
    closed = element.flag("is_u_closed"), element.flag("is_v_closed")
    ids = _grid(element, closed, notes)
    for (row, column), key in np.ndenumerate(ids):
        if key not in places:
            raise element.error(f"marker {key} (row {row + 1}, column {column + 1}) is not defined")
    grid = np.vectorize(places.get)(ids)
    end_type = element.choice("end_type", END_TYPES, "natural")
    expected = {"u_span": 1, "v_span": 1} | ({"lambda": 0.5} if end_type == "cantilever" else {})
    if absent := [f"{k} = {v}" for k, v in expected.items() if k not in element.attributes]:
        notes.append(element.about(f"not given, so assuming {', '.join(absent)}"))
    surface = Surface(
        positions[grid],
        spans=(element.number("u_span", 1, "positive"), element.number("v_span", 1, "positive")),
        end_type=end_type,
        cantilever=element.fraction("lambda", 0.5),
        closed=closed,
    )
    return surface, grid


def _grid(element: Element, closed: tuple[bool, bool], notes: list[str]) -> Indices:
    """A surface's marker ids, (rows, columns)."""
    rows = element.whole("num_marker_row", 4 if closed[0] else 2, MAX_SIDE)
    columns = element.whole("num_marker_col", 4 if closed[1] else 2, MAX_SIDE)
    words = "".join(element.text).replace(",", " ").split()
    if len(words) != rows * columns:
        raise element.error(
            f"{rows} × {columns} needs {rows * columns} marker ids, but there are {len(words)}"
        )
    ids = np.reshape([element.as_whole("a marker id", word) for word in words], (rows, columns))
    for axis in np.flatnonzero(closed):
        first, last = ids.take(0, axis), ids.take(-1, axis)
        along, across = ("row", "column")[axis], ("column", "row")[axis]
        for at in np.flatnonzero(first != last)[:1]:
            raise element.error(
                f"it is closed in {'uv'[axis]}, but its first and last {along}s differ: "
                f"{across} {at + 1} holds {first[at]} and {last[at]}"
            )
    uses = defaultdict(list)
    for (row, column), key in np.ndenumerate(ids[: rows - closed[0], : columns - closed[1]]):
        uses[key].append(f"row {row + 1}, column {column + 1}")
    notes.extend(
        element.about(f"marker {key} is repeated ({'; '.join(where)}), so the surface may fold")
        for key, where in uses.items()
        if len(where) > 1
    )
    return ids


def _link(element: Element, places: dict[int, int], grids: dict[int, Indices]) -> Link:
    marker = places[_reference(element, "i_marker_id", places, "marker")]
    surface = _reference(element, "ref_surface_id", grids, "surface")
    if marker in grids[surface]:
        raise element.error(f"i_marker_id names one of surface {surface}'s own markers")
    kind = element.tag.lower().removesuffix("_ptdsf")
    common = f"{kind}_{element.whole('id')}", element.about(""), marker, surface
    if kind == "constraint":
        return Link(*common)
    radius = element.number("radius", sign="non-negative")
    return Link(*common, _law(element), radius, element.flag("flip_normal"))


def _law(force: Element) -> Linear | Poisson:
    if force.choice("force_model", ("linear", "poisson")) == "linear":
        return Linear(*(force.number(k, sign="non-negative") for k in ("stiffness", "damping")))
    names = [k for k in ("restitution_coefficient", "restitution_coef") if k in force.attributes]
    restitution, *others = {force.fraction(k) for k in names or ["restitution_coefficient"]}
    if others:
        raise force.error(f"{' and '.join(names)} disagree")
    penalty = force.number("penalty", sign="non-negative")
    return Poisson(penalty, restitution, force.number("v0", 0.01, "positive"))


def _graphic(element: Element, surfaces: Collection[int]) -> Graphic:
    segments = element.whole("nseg_u", 1, MAX_SEGMENTS), element.whole("nseg_v", 1, MAX_SEGMENTS)
    return Graphic(_reference(element, "surface_id", surfaces, "surface"), segments)
