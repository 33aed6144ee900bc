"""Identification by force balance, as the thesis tried it (Eqs. 2.21–2.24, listing C.12)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from .. import _checks as check
from .._threads import one_thread
from .._values import Floats, Indices
from ..dynamics.materials.springs import Springs
from ..dynamics.results import Shape
from ..dynamics.sensitivity import net_force
from ..errors import InputError
from ..mesh import FAMILIES, Mesh

MAX_ENTRIES = 3 * 10**7


@dataclass(frozen=True, eq=False, repr=False)
class Balance:
    """`k` in N/m, by spring number or by family, with the `rank` and `singular_values` of Δ."""

    k: pd.Series
    rank: int
    singular_values: Floats

    def __repr__(self) -> str:
        if len(self.k) <= len(FAMILIES):
            values = ", ".join(f"{name} {k:.4g}" for name, k in self.k.items())
        else:
            values = f"k from {self.k.min():,.0f} to {self.k.max():,.0f}"
        return f"Balance(rank {self.rank} for {len(self.k)} unknowns: {values} N/m)"


@one_thread()
def force_balance(
    shapes: Shape | Sequence[Shape],
    method: str = "pinv",
    *,
    by: str = "spring",
    nodes: str = "free",
    families: Sequence[str] | None = None,
    acting: bool = True,
    cutoff: float = 1e-3,
) -> Balance:
    """Solve Δ·k = −(weight + air) over rest shapes whose every node is known.

    method    "pinv", "tsvd", "tikhonov" or "nnls" (no k below zero). The middle two drop or damp
              the singular values under `cutoff` times the greatest
    by        one k for each "spring", or for each "family"
    nodes     whose equations to use: the "free" ones, the "top" face's inner ones, or "all" as the
              listing does, although the fixed nodes' reactions are then missing
    families  of the unknown springs. By default those that the model has, or for "top" the
              listing's structural and shear
    acting    False takes the commanded pressure to act, as the listing does

    Noise in the shapes lies inside Δ, and pulls every k towards zero. For scans, use `fit`.
    """
    check.option("method", method, ("pinv", "tsvd", "tikhonov", "nnls"))
    check.option("by", by, ("spring", "family"))
    check.option("nodes", nodes, ("free", "top", "all"))
    if not 0 < check.number("cutoff", cutoff) < 1:
        raise InputError(f"cutoff must lie between 0 and 1, not {cutoff:g}")
    shapes = _checked(shapes)
    mesh = shapes[0].model.mesh
    used = {"free": np.flatnonzero(~mesh.fixed), "top": mesh.top[1:-1, 1:-1].ravel()}
    rows = used.get(nodes, np.arange(len(mesh.points)))
    if families is None:
        k = shapes[0].model.material._elements(mesh, "k")[1]
        families = FAMILIES[:2] if nodes == "top" else np.unique(mesh.family[k > 0]).tolist()
    check.instance("families", families, list, tuple)
    wanted = np.isin(
        mesh.family, [check.option("each family", name, FAMILIES) for name in families]
    )
    springs = np.flatnonzero(wanted & np.isin(mesh.springs, rows).any(axis=1))
    if not len(springs):
        raise InputError("no spring of those families meets those nodes")

    names: Any = springs if by == "spring" else mesh.family[springs]
    index = pd.Index(pd.unique(names), name=by)
    if 3 * len(shapes) * len(mesh.points) * len(index) > MAX_ENTRIES:
        raise InputError(f"Δ would be over the limit of {MAX_ENTRIES:,} entries. Use by='family'")
    columns = index.get_indexer(names)
    matrix = np.concatenate([_pulls(s, mesh, springs, columns)[rows] for s in shapes])
    matrix = matrix.reshape(-1, len(index))
    load = -np.concatenate([_load(shape, acting)[rows] for shape in shapes]).ravel()

    left, singular, right = np.linalg.svd(matrix, full_matrices=False)
    rank = int((singular > singular[0] * max(matrix.shape) * np.finfo(float).eps).sum())
    if method == "nnls":
        k = nnls(matrix, load, maxiter=30 * len(index))[0]
    else:
        floor, kept = cutoff * singular[0], singular[:rank]
        share = {"pinv": 1, "tsvd": kept > floor, "tikhonov": kept**2 / (kept**2 + floor**2)}[
            method
        ]
        k = (share * (load @ left[:, :rank]) / kept) @ right[:rank]
    return Balance(pd.Series(k, index, name="k"), rank, singular)


def _checked(shapes: Any) -> list[Shape]:
    shapes = [shapes] if isinstance(shapes, Shape) else shapes
    check.instance("shapes", shapes, list, tuple)
    if not shapes:
        raise InputError("shapes is empty")
    for shape in shapes:
        check.instance("each shape", shape, Shape)
        check.instance("each shape's material", shape.model.material, Springs)
        shape.model._check_plain("the force balance")
        if shape.model.mesh != shapes[0].model.mesh:
            raise InputError("shapes must all be of one mesh")
    return shapes


def _pulls(shape: Shape, mesh: Mesh, springs: Indices, columns: Indices) -> Floats:
    """The force on each node for a unit of each unknown, (N, 3, unknowns) in m."""
    i, j = mesh.springs[springs].T
    along = shape.x[j] - shape.x[i]
    pull = along * (1 - mesh.lengths[springs] / np.linalg.norm(along, axis=1))[:, None]
    forces = np.zeros((len(mesh.points), columns.max() + 1, 3))
    np.add.at(forces, (i, columns), pull)
    np.add.at(forces, (j, columns), -pull)
    return forces.mT


def _load(shape: Shape, acting: bool) -> Floats:
    air = shape.model.air if acting else replace(shape.model.air, law="regulated")
    slack = shape.model.replace({"k": {}, "air": air})
    return net_force(slack, shape.x, shape.commanded)
