"""The model file, .adm. A point or a vector of the plane is a complex number, x + iy."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ... import _checks as check
from ..._files import PathLike, bundled
from ...errors import InputError, ModelWarning
from ._expression import Expression
from ._syntax import Entry, Record, read, spelled

MAX_BODIES, MAX_ELEMENTS = 300, 1000
GRAVITY = [0.0, -9.81]

# What each type takes, by its JSON keys. "ground" is the text dialect's alone.
_ABSOLUTE, _RELATIVE = "body1 sP1 ground fun", "body1 body2 sP1 sP2 fun"
CONSTRAINTS = {
    "AbsoluteX": _ABSOLUTE,
    "AbsoluteY": _ABSOLUTE,
    "AbsoluteAngle": "body1 fun",
    "AbsoluteDistance": _ABSOLUTE,
    "RelativeX": _RELATIVE,
    "RelativeY": _RELATIVE,
    "RelativeDistance": _RELATIVE,
    "RevoluteJoint": _RELATIVE,
    "TranslationalJoint": _RELATIVE + " vP1 vP2",
}
FORCES = {
    "Torque": "body1 fun",
    "PointForce": "body1 sP1 frame funX funY",
    "RSDA1": "body1 theta0 k c fun",
    "RSDA2": "body1 body2 theta0 k c fun",
}
_BODY = "mass jbar q0 qd0"
_REFUSED = {"RackPinion": "gears are not modelled", "PointForceFile": "it names a program to run"}
_TEXT = {
    "mass": "Mass",
    "jbar": "Jbar",
    "q0": "xZero yZero phiZero",
    "qd0": "xDotZero yDotZero phiDotZero",
    "body1": "BodyI",
    "body2": "BodyJ",
    "sP1": "xPprimeI yPprimeI",
    "sP2": "xPprimeJ yPprimeJ",
    "vP1": "vPrimeIx vPrimeIy",
    "vP2": "vPrimeJx vPrimeJy",
    "fun": "CmotionFunction",
}
_TEXT_ABSOLUTE = _TEXT | {"body1": "Body", "sP1": "xPprime yPprime", "ground": "xPground yPground"}


@dataclass(frozen=True)
class Body:
    id: int
    where: str
    mass: float
    jbar: float
    q: list[float]
    v: list[float]
    inertia: tuple[Entry, Entry]  # only dynamics needs them to be positive


@dataclass(frozen=True)
class Element:
    """A constraint or a force from body `i` to body `j`. With one body, `i` is None: the ground."""

    kind: str
    id: int
    where: str
    named: list[Entry]
    i: int | None
    j: int
    si: complex = 0j
    sj: complex = 0j
    vi: complex = 1
    vj: complex = 1
    functions: dict[str, Expression] = field(default_factory=dict)
    local: bool = False
    spring: Sequence[float] = (0.0, 0.0, 0.0)  # theta0, k and c

    def __str__(self) -> str:
        return f"{self.kind} {self.id} ({self.where})"


@dataclass(frozen=True)
class Model:
    bodies: list[Body]
    constraints: list[Element]
    forces: list[Element]
    gravity: list[float]

    def places(self, ids: Sequence[int | None]) -> list[int]:
        """Each body's place in `bodies`. The ground comes after the last."""
        known: dict[int | None, int] = {body.id: at for at, body in enumerate(self.bodies)}
        return [known.get(number, len(known)) for number in ids]


def example(name: str) -> tuple[Path, Path]:
    """Find the files of a mechanism that comes with bladderlib.

    Parameters
    ----------
    name
        "arm" is one body, pivoted at the origin and turned through the angle sin 2t. "unit" is a
        section through a bed unit, whose actuators raise and tilt a 10 kg load. Both are in SI.

    Returns
    -------
    model : pathlib.Path
        The model file, .adm.
    control : pathlib.Path
        The control file, .acf.

    Examples
    --------
    >>> from bladderlib.companions import mechanism
    >>> [file.name for file in mechanism.example("arm")]
    ['arm.adm', 'arm.acf']
    """
    stem = bundled("data") / "mechanisms" / check.option("name", name, ("arm", "unit"))
    return stem.with_suffix(".adm"), stem.with_suffix(".acf")


def read_model(path: PathLike) -> Model:
    top, is_json = read(path)
    items = _objects(top) if is_json else _blocks(top)
    bodies = [item.body() for item in items if item.kind == "Body"]
    constraints, forces = (
        [item.element() for item in items if item.kind in kinds] for kinds in (CONSTRAINTS, FORCES)
    )
    model = Model(bodies, constraints, forces, top.get("gravity", GRAVITY).vector(2))
    _validate(model, top.where)
    return model


def _validate(model: Model, where: str) -> None:
    elements = model.constraints + model.forces
    if not model.bodies:
        raise InputError(f"{where}: the model has no body")
    if len(model.bodies) > MAX_BODIES or len(elements) > MAX_ELEMENTS:
        most = f"{MAX_BODIES} bodies, and {MAX_ELEMENTS} constraints and forces"
        raise InputError(f"{where}: a model has at most {most}")
    seen = set()
    everything: list[Body | Element] = [*model.bodies, *elements]
    for part in everything:
        if (name := f"{getattr(part, 'kind', 'Body')} {part.id}") in seen:
            raise InputError(f"{part.where}: repeated id: there is already a {name}")
        seen.add(name)
    for element in elements:
        for entry in element.named:
            if entry.whole() and f"Body {entry.whole()}" not in seen:
                raise entry.error(f"undefined body {entry.whole()}")
        if element.i == element.j:
            raise element.named[1].error(f"{element.kind} joins body {element.j} to itself")
        if element.i is None and f"Body {element.j}" not in seen:
            raise element.named[0].error(f"body 0 is the ground, which {element.kind} cannot move")


class _Item:
    """One body, constraint or force, whose fields answer to their JSON keys in either dialect."""

    def __init__(self, kind: str, number: Entry, record: Record, is_json: bool) -> None:
        self.kind, self.id, self.record, self.is_json = kind, number.whole(), record, is_json
        record.title = f"{kind} {self.id}"
        takes = (CONSTRAINTS | FORCES).get(kind, _BODY).split()
        if is_json:
            self.keys = {key: [key] for key in takes if key != "ground"}
        else:
            names = _TEXT_ABSOLUTE if kind.startswith("Absolute") else _TEXT
            self.keys = {key: names[key].split() for key in takes}

    def allow(self, *more: str) -> None:
        known = [*(name for names in self.keys.values() for name in names), *more]
        self.record.allow(known, () if self.is_json else ["Body", *CONSTRAINTS])

    def entry(self, key: str, default: str | None = None) -> Entry:
        return self.record.get(self.keys[key][0], default)

    def vector(self, key: str, size: int, default: float | None = None) -> list[float]:
        if self.is_json:
            return self.record.get(key, None if default is None else [default] * size).vector(size)
        return [self.record.get(name, default).number() for name in self.keys[key]]

    def point(self, key: str) -> complex:
        return complex(*self.vector(key, 2)) if key in self.keys else 0j

    def direction(self, key: str) -> complex:
        if key not in self.keys:
            return 1
        x, y = self.vector(key, 2)
        if not (size := max(abs(x), abs(y))):
            raise self.entry(key).error(f"the direction {', '.join(self.keys[key])} is zero")
        return (along := complex(x / size, y / size)) / abs(along)

    def body(self) -> Body:
        mass, jbar = inertia = self.entry("mass"), self.entry("jbar")
        q, v = self.vector("q0", 3), self.vector("qd0", 3, 0.0)
        return Body(self.id, self.record.where, mass.number(), jbar.number(), q, v, inertia)

    def element(self) -> Element:
        named = [self.entry(key) for key in ("body1", "body2") if key in self.keys]
        pair, optional = len(named) == 2, "NONE" if self.kind.endswith("Joint") else None
        functions = {k: self.entry(k, optional).expression() for k in self.keys if "fun" in k}
        return Element(
            self.kind,
            self.id,
            self.record.where,
            named,
            i=named[0].whole() if pair else None,
            j=named[-1].whole(),
            si=self.point("sP1" if pair else "ground"),
            sj=self.point("sP2" if pair else "sP1"),
            vi=self.direction("vP1"),
            vj=self.direction("vP2"),
            functions={key: function for key, function in functions.items() if function},
            local="frame" in self.keys and self.entry("frame").option(("GRF", "LRF")) == "LRF",
            spring=[self.entry(k).number() if k in self.keys else 0 for k in ("theta0", "k", "c")],
        )


def _refuse(entry: Entry, word: object) -> None:
    if isinstance(word, str) and (kind := spelled(word, _REFUSED)):
        raise entry.error(f"{kind} is not supported: {_REFUSED[kind]}")


def _blocks(top: Record) -> list[_Item]:
    items: list[_Item] = []
    wants_body = False
    for entry in top.entries:
        _refuse(entry, entry.key)
        kind = spelled(entry.key, ["Body", "Gravity", *CONSTRAINTS])
        if kind == "Gravity":
            continue
        if kind and not (kind == "Body" and wants_body):
            items.append(_Item(kind, entry, Record(entry.where), is_json=False))
            wants_body = kind.startswith("Absolute")
        elif items:
            items[-1].record.entries.append(entry)
            wants_body &= kind is None
        else:
            Record(entry.where, [entry], "a model file").allow(["Body", "Gravity", *CONSTRAINTS])
    for item in items:
        item.allow()
    return items


def _objects(top: Record) -> list[_Item]:
    top.allow(["name", "gravity", "bodies", "constraints", "forces", "contacts", "vis"])
    if (contacts := top.get("contacts", [])).records():
        warnings.warn(f"{contacts.where}: contacts are ignored", ModelWarning, stacklevel=4)
    items = []
    for key, kinds in {"bodies": {}, "constraints": CONSTRAINTS, "forces": FORCES}.items():
        for record in top.get(key, []).records():
            record.title, kind = f"this entry of {key}", "Body"
            if kinds:
                _refuse(record.get("type"), record.get("type").value)
                kind = record.get("type").option(kinds)
            items.append(_Item(kind, record.get("id"), record, is_json=True))
            items[-1].allow("id", "name", "vis", *(["type"] if kinds else []))
    return items
