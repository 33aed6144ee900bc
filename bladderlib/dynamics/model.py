"""A bladder: a mesh, its material, its air, its weight, and what holds it."""

from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._archive import flat
from .._values import Floats, Frozen, Indices, Points, Value
from ..errors import InputError
from ..mesh import Mesh
from ._chambers import air_terms
from ._term import State, Term
from .air import Air, AirTerm
from .contact.fixtures import Fixture, Grip
from .contact.law import RigidTerm
from .materials._material import Material

STANDARD_GRAVITY = 9.80665


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Bladder(Value):
    """The model of a bladder: everything in its equation of motion (Eq. 2.4) but the pressure.

    Each free node obeys m·a = F, where F sums the forces of the wall, the air, gravity and any
    fixtures. A model never changes: `replace` makes a changed copy.

    Parameters
    ----------
    mesh
        Its undeformed shape, and which nodes are fixed.
    material
        What its wall is made of: `Springs` or a `Shell`.
    air
        How the air pushes. The default is ``Air()``, a regulated pressure.
    mass
        The total in kg, shared equally by all nodes (the fixed ones too), or one value for each
        node. `Springs` need it, and a `Shell` brings its own.
    gravity
        The acceleration of gravity in m/s², along −z.
    chambers
        For several volumes of air: the regions that bound each, by its name. A wall between two
        is listed in both, as in ``{"left": ["left", "septum"], "right": ["right", "septum"]}``.
    fixtures
        A `Plate`, `Ball` or `Grip` by each name. A result's `forces` has the force on each.

    Examples
    --------
    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.box_mesh(5, 5), bl.Shell(shear_modulus=6e4, thickness=2e-3))
    >>> round(float(model.mass), 3)  # kg
    0.519
    """

    mesh: Mesh
    material: Material
    air: Air
    mass: float | Floats
    gravity: float
    chambers: dict[str, tuple[str, ...]] = field(metadata={"optional": True})
    fixtures: dict[str, Any] = field(metadata={"optional": True})

    def __init__(
        self,
        mesh: Mesh,
        material: Material,
        *,
        air: Air | None = None,
        mass: ArrayLike | None = None,
        gravity: float = STANDARD_GRAVITY,
        chambers: Mapping[str, Collection[str]] | None = None,
        fixtures: Mapping[str, Fixture] | None = None,
    ) -> None:
        air = Air() if air is None else air
        check.instance("mesh", mesh, Mesh)
        if not isinstance(material, Material):
            raise InputError(f"material must be Springs or a Shell, not {type(material).__name__}")
        check.instance("air", air, Air)
        own = material._masses(mesh)
        if mass is None and own is None:
            raise InputError("mass is needed, in kg: Springs have none of their own")
        if mass is not None and own is not None:
            raise InputError("mass cannot be set: a Shell's comes from its density and thickness")
        masses = check.array("mass", mass if own is None else own, "positive")
        if masses.shape not in ((), (count := len(mesh.points),)):
            raise InputError(f"mass must be a total, or one value for each of {count} nodes")
        self._set(
            mesh=mesh,
            material=material,
            air=air,
            mass=masses if masses.ndim and own is None else float(masses.sum()),
            _masses=np.full(count, masses if masses.ndim else masses / count),
            _own_mass=own is not None,
            gravity=check.number("gravity", gravity),
            chambers=_named("chambers", chambers),
            fixtures=_named("fixtures", fixtures),
        )
        grips = _grips(mesh, self.fixtures)
        gripped = np.isin(np.arange(count), np.concatenate([[], *grips.values()]))
        held = mesh.fix(mesh.fixed | gripped) if grips else mesh
        chambers, gas = air_terms(held, air, self.chambers, gripped)
        self._set(chambers=chambers, _gas=gas, _grips=grips, _held=held)
        self._set(_terms=(*material._terms(held), *gas.values()))
        self._masses: Floats
        self._own_mass: bool
        self._gas: dict[str, AirTerm]  # by chamber; with none, under ""
        self._grips: dict[str, Indices]  # each one's nodes
        self._held: Mesh  # in which those are fixed too
        self._terms: tuple[Term, ...]  # but for contact, whose terms have a memory

    @property
    def node_masses(self) -> Floats:
        """The mass of each node, (N,) in kg."""
        return self._masses

    def replace(self, changes: Mapping[str, Any]) -> "Bladder":
        """A copy of the model with some parameters changed.

        Parameters
        ----------
        changes
            The new values by name, each in the unit that its constructor takes.

            - Every model has "gravity" and "air".
            - With `Springs` there are "mass", and "k" and "c" alone or with a family or region, as
              in "k.shear". Only its own name sets the ridge.
            - With a `Shell` there are "density", "damping_time", and "shear_modulus" and
              "thickness" alone or with a region. A law's constants go by their own names.
            - The regions are a box's "top", "walls" and "rim", and for a `Shell` any that the mesh
              marks.
            - A fixture's name replaces it, and "platen.z" (or x, or y) moves one called "platen"
              to that coordinate in m.

        Examples
        --------
        >>> import bladderlib as bl
        >>> model = bl.Bladder(bl.box_mesh(3, 3), bl.Springs(k=1000), mass=0.2)
        >>> model.replace({"k.shear": 400}).material.k
        {'structural': 1000.0, 'shear': 400.0, 'bend': 1000.0}
        """
        check.instance("changes", changes, Mapping)
        mass, fixtures = None if self._own_mass else self.mass, dict(self.fixtures)
        own: dict[str, Any] = {"air": self.air, "mass": mass, "gravity": self.gravity}
        units, places = (
            self.material._units(self.mesh),
            [f"{n}.{a}" for n in fixtures for a in "xyz"],
        )
        for name in changes:
            check.option("a parameter's name", name, [*units, *own, *fixtures, *places])
        for name in sorted(changes.keys() - units.keys() - own.keys()):
            one, _, axis = name.partition(".")
            if axis:
                place = fixtures[one]._place.copy()
                place["xyz".index(axis)] = check.number(name, changes[name])
            fixtures[one] = (
                replace(fixtures[one], **{fixtures[one]._position: place})
                if axis
                else changes[name]
            )
        material = self.material._replace(self.mesh, {n: changes[n] for n in changes if n in units})
        own = {name: changes.get(name, value) for name, value in own.items()}
        return Bladder(self.mesh, material, **own, chambers=self.chambers, fixtures=fixtures)

    def _check_plain(self, use: str) -> None:
        if self.chambers or self.fixtures:
            raise InputError(f"model: {use} needs a bladder with one chamber, and no fixtures")

    @property
    def _rubs(self) -> bool:
        return any(getattr(fixture, "friction", 0) for fixture in self.fixtures.values())

    @property
    def _moves(self) -> bool:
        return any(fixture.velocity.any() for fixture in self.fixtures.values())

    def _placed(self, fixtures: Mapping[str, Fixture]) -> "Bladder":
        """A quick copy, with the same fixtures elsewhere."""
        (model := copy(self))._set(fixtures=Frozen(fixtures))
        return model

    def _at(self, t: float) -> "Bladder":
        """With its fixtures standing where they are at a time."""
        moved = {name: one._placed(one._motion(t)[0]) for name, one in self.fixtures.items()}
        return self._placed(moved) if self._moves else self

    def _holding(self, t: float) -> tuple[Points, Points]:
        """The positions and velocities of the undeformed mesh, with the gripped nodes at a time."""
        x, v = self.mesh.points.copy(), np.zeros(self.mesh.points.shape)
        for name, nodes in self._grips.items():
            shift, v[nodes] = self.fixtures[name]._motion(t)
            x[nodes] += shift
        return x, v

    def _contacts(self) -> dict[str, RigidTerm]:
        """New terms for the plates and balls."""
        stiffness = self.material._stretching(self.mesh) if self.fixtures else None
        terms = {name: one._term(self.mesh, stiffness) for name, one in self.fixtures.items()}
        return {name: term for name, term in terms.items() if term}

    def _forces(
        self, state: State, contacts: dict[str, RigidTerm] | None = None
    ) -> dict[str, Points]:
        """On each fixture, (3,) in N."""
        forces, total = {}, np.zeros(state.x.shape)
        for name, term in (contacts or self._contacts()).items():
            term.force(state, own := np.zeros(state.x.shape))
            forces[name], total = 0.0 - own.sum(axis=0), total + own
        for other in self._terms if self._grips else ():
            other.force(state._replace(v=0 * state.v) if state.resting else state, total)
        total[:, 2] -= self.gravity * self._masses
        forces |= {name: total[nodes].sum(axis=0) for name, nodes in self._grips.items()}
        return {name: forces[name] for name in self.fixtures}

    def _entries(self) -> dict[str, Any]:
        """As a saved run holds it. See docs/formats.md."""
        kind, mass = type(self.material).__name__.lower(), None if self._own_mass else self.mass
        own = {"air": asdict(self.air), "gravity": self.gravity, "mass": mass, "material": kind}
        own |= {"chambers": self.chambers, "fixtures": self.fixtures}
        return own | flat("material", self.material) | flat("mesh", self.mesh)

    def __repr__(self) -> str:
        weight = f"mass={self.node_masses.sum():g} kg, gravity={self.gravity:g} m/s²"
        extras = [
            f"{name}={value}" for name in ("chambers", "fixtures") if (value := getattr(self, name))
        ]
        parts = ",\n  ".join(map(str, [self.mesh, self.material, self.air, weight, *extras]))
        return f"Bladder(\n  {parts}\n)"


def _named(argument: str, values: Any) -> Frozen:
    check.instance(argument, values := {} if values is None else values, Mapping)
    for name in values:
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(f"{argument}: each name must be one word, not {name!r}")
    return Frozen(values)


def _grips(mesh: Mesh, fixtures: Mapping[str, Any]) -> dict[str, Indices]:
    """Checks the fixtures, and gives each Grip's nodes."""
    grips: dict[str, Indices] = {}
    for name, fixture in fixtures.items():
        with check.located(f"fixture {name!r}"):
            if not isinstance(fixture, Fixture) or not len(mesh.faces):
                raise InputError("it must be a Plate, a Ball or a Grip, on a mesh that has faces")
            fixture._check(mesh)
            if isinstance(fixture, Grip):
                nodes = np.unique(mesh.faces[mesh.regions[fixture.region]])
                if any(np.isin(nodes, others).any() for others in grips.values()):
                    raise InputError("its region touches that of another grip")
                if np.delete(mesh.fixed, np.concatenate([nodes, *grips.values()])).all():
                    raise InputError("it leaves no node of the mesh free")
                grips[name] = nodes
    return grips
