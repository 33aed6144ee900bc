"""The cloth: a spring and a damper between each pair of joined nodes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ..._kernels import kernel
from ..._values import Floats, Frozen, Indices, Mask, Points
from ..._vectors import add_to, dot, minus, row, unit
from ...errors import InputError
from ...mesh import FAMILIES, Mesh, spring_lengths
from ...mesh._regions import BOX_REGIONS, edges_of
from .._term import State, Tangent, Term
from ._material import Constant, ConstantLike, Material, constant

CLOTH = FAMILIES[:3]  # the families that one number stands for
UNITS = {"k": "N/m", "c": "N·s/m"}
_constant = partial(constant, nouns=("family", "spring"), sign="non-negative", keys=FAMILIES)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Springs(Material):
    """The thesis's cloth: a spring and a damper between each pair of joined nodes.

    A spring of length L, rest length L₀ and direction u, from node i to node j, pulls with the
    tension k·(L − L₀) + c·u·(vⱼ − vᵢ), where v is a node's velocity (Eqs. 2.7–2.11).

    The springs come in families. "structural" ones join neighbours along the rows and columns,
    "shear" ones join them diagonally, and "bend" ones skip a node. "ridge" ones reach across the
    edges of a box.

    Parameters
    ----------
    k
        Stiffness in N/m: a number (structural, shear and bend alike, with no ridge), a dict by
        family (absent means 0), or one value for each of `mesh.springs`.
    c
        Damping in N·s/m, in any of the same forms.

    Examples
    --------
    >>> import bladderlib as bl
    >>> cloth = bl.Springs(k={"structural": 1000, "shear": 400}, c=5)
    >>> k, c = cloth.per_spring(bl.box_mesh(3, 3))
    >>> sorted(set(k.tolist()))
    [0.0, 400.0, 1000.0]
    """

    k: Constant
    c: Constant
    _stiffness, _damping = "k", "c"
    _mapped = ("k",)

    def __init__(self, k: ConstantLike, c: ConstantLike = 0.0) -> None:
        self._set(k=_constant("k", k), c=_constant("c", c))

    def per_spring(self, mesh: Mesh) -> tuple[Floats, Floats]:
        """The stiffness and the damping of each of a mesh's springs.

        Parameters
        ----------
        mesh
            A mesh with S springs.

        Returns
        -------
        k : numpy.ndarray
            Stiffnesses, (S,) in N/m.
        c : numpy.ndarray
            Damping coefficients, (S,) in N·s/m.
        """
        return _spread("k", self.k, mesh), _spread("c", self.c, mesh)

    def _terms(self, mesh: Mesh) -> tuple[Term, ...]:
        if not len(mesh.springs):
            raise InputError("this mesh has faces but no springs: give it a Shell")
        return (SpringTerm(mesh, *self.per_spring(mesh)),)

    def _stretching(self, mesh: Mesh) -> Floats:
        return np.full(len(mesh.points), self.per_spring(mesh)[0].max())

    def _units(self, mesh: Mesh) -> dict[str, str]:
        suffixes = ["", *(f".{part}" for part in FAMILIES + BOX_REGIONS)]
        return {name + suffix: text for name, text in UNITS.items() for suffix in suffixes}

    def _value(self, mesh: Mesh, name: str) -> float:
        symbol, _, part = name.partition(".")
        values = _spread(symbol, getattr(self, symbol), mesh)[_named(mesh, part)]
        return float(values.mean()) if values.size else 0.0

    def _replace(self, mesh: Mesh, changes: Mapping[str, Any]) -> "Springs":
        constants: dict[str, Any] = {"k": self.k, "c": self.c}
        # The narrower name wins: a family over the whole cloth, and a region over a family.
        for name in sorted(changes, key=lambda name: (name.endswith(BOX_REGIONS), name)):
            symbol, _, part = name.partition(".")
            old, new = constants[symbol], _constant(name, changes[name])
            if part and not isinstance(new, float):
                raise InputError(f"{name} must be one number")
            if not isinstance(new, float) or (isinstance(old, float) and not part):
                constants[symbol] = new
            elif isinstance(old, np.ndarray) or part in BOX_REGIONS:
                constants[symbol] = np.where(_named(mesh, part), new, _spread(symbol, old, mesh))
            else:
                families = [part] if part else list(CLOTH)
                constants[symbol] = {**_by_family(old), **dict.fromkeys(families, new)}
        return Springs(**constants)

    def _elements(self, mesh: Mesh, name: str) -> tuple[Points, Floats]:
        return mesh.points[mesh.springs].mean(axis=1), _spread(name, getattr(self, name), mesh)


@lru_cache(maxsize=64)
def _named(mesh: Mesh, part: str) -> Mask:
    """The springs of a family, of a region, or with no name the cloth. Regions omit the ridge."""
    if part not in BOX_REGIONS:
        return np.isin(mesh.family, part or CLOTH)
    if not mesh.top.size:
        raise InputError("regions of springs need a mesh with a top face")
    rim = np.any([np.isin(mesh.springs, e).all(axis=1) for e in edges_of(mesh.top)], axis=0)
    top = np.isin(mesh.springs, mesh.top).all(axis=1)
    return {"rim": rim, "top": top & ~rim, "walls": ~top}[part] & _named(mesh, "")


def _by_family(value: float | Frozen) -> dict[str, float]:
    return value if isinstance(value, dict) else dict.fromkeys(CLOTH, value)


def _spread(name: str, value: Constant, mesh: Mesh) -> Floats:
    if isinstance(value, np.ndarray):
        if len(value) != len(mesh.springs):
            raise InputError(f"{name} has {len(value)} values for {len(mesh.springs)} springs")
        return value.copy()
    parts = (one * _named(mesh, family) for family, one in _by_family(value).items())
    return sum(parts, np.zeros(len(mesh.springs)))


class SpringTerm(Term):
    stores = "elastic"
    works = "damping"

    def __init__(self, mesh: Mesh, k: Floats, c: Floats) -> None:
        self.stencil, self.rest, self.k, self.c = mesh.springs, mesh.lengths, k, c

    def force(self, state: State, out: Points) -> float:
        return _force(state.x, state.v, self.stencil, self.rest, self.k, self.c, out)

    def tangent(self, state: State, damping: float) -> Tangent:
        return Tangent(_blocks(state.x, state.v, self.stencil, self.rest, self.k, self.c, damping))

    def energy(self, x: Points) -> float:
        return float(self.k @ (spring_lengths(x, self.stencil) - self.rest) ** 2 / 2)


@kernel
def _force(
    x: Points, v: Points, springs: Indices, rest: Floats, k: Floats, c: Floats, out: Points
) -> float:
    power = 0.0
    for s in range(len(springs)):
        i, j = springs[s, 0], springs[s, 1]
        u, length = unit(minus(row(x, j), row(x, i)))
        rate = dot(u, minus(row(v, j), row(v, i)))
        tension = k[s] * (length - rest[s]) + c[s] * rate
        power -= c[s] * rate * rate
        add_to(out, i, tension, u)
        add_to(out, j, -tension, u)
    return power


@kernel
def _blocks(
    x: Points, v: Points, springs: Indices, rest: Floats, k: Floats, c: Floats, damping: float
) -> Floats:
    blocks = np.empty((len(springs), 3, 3))
    for s in range(len(springs)):
        i, j = springs[s, 0], springs[s, 1]
        u, length = unit(minus(row(x, j), row(x, i)))
        rate = dot(u, minus(row(v, j), row(v, i)))
        across = (k[s] * (length - rest[s]) + c[s] * rate) / length
        along = k[s] + damping * c[s] - across
        for b in range(3):
            turning = c[s] * (v[j, b] - v[i, b] - rate * u[b]) / length
            for a in range(3):
                blocks[s, a, b] = u[a] * (along * u[b] + turning) + (across if a == b else 0.0)
    return blocks
