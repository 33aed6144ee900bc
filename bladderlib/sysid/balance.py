"""Identification by force balance, as the thesis tried it (Eqs. 2.21–2.24, listing C.12)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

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
    """The spring stiffnesses that `force_balance` found by solving Δ·k = −(weight + air).

    Parameters
    ----------
    k
        The stiffnesses in N/m, indexed by spring number or by family.
    rank
        The rank of Δ. If it is less than the number of unknowns, the shapes do not determine them.
    singular_values
        Those of Δ in m, the greatest first. Small ones magnify the noise in the shapes.
    """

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
    method: Literal["pinv", "tsvd", "tikhonov", "nnls"] = "pinv",
    *,
    by: Literal["spring", "family"] = "spring",
    nodes: Literal["free", "top", "all"] = "free",
    families: Sequence[str] | None = None,
    acting: bool = True,
    cutoff: float = 1e-3,
) -> Balance:
    """Find spring stiffnesses from the balance of forces on each node (Eqs. 2.21–2.24).

    At rest the springs cancel the other forces, so Δ·k = −(weight + air). A column of Δ holds the
    force on every node for a unit of one unknown stiffness: a spring's extension, along its own
    direction. The equations are linear in k, and are solved by least squares.

    Noise in the shapes lies inside Δ, and pulls every k towards zero. For scans, use `fit`.

    Parameters
    ----------
    shapes
        One or more rest shapes of one mesh of `Springs`, whose every node is known.
    method
        "pinv" (the pseudoinverse), "tsvd" (truncated singular value decomposition), "tikhonov"
        (damped least squares) or "nnls" (no k below zero).
    by
        Whether there is one k for each "spring", or one for each "family".
    nodes
        Whose equations to use: the "free" nodes, the "top" face's inner ones, or "all" as the
        thesis's listing C.12 does, although the fixed nodes' reactions are then missing.
    families
        The families of the unknown springs. By default those that the model has, or for "top" the
        listing's structural and shear.
    acting
        True uses the pressure that acts under the model's `Air`. False takes the commanded
        pressure to act, as the listing does.
    cutoff
        "tsvd" drops, and "tikhonov" damps, the singular values under this share of the greatest.

    Returns
    -------
    Balance
        The stiffnesses in N/m, with the rank and the singular values of Δ.

    Examples
    --------
    A shape with no noise gives back the stiffness that made it:

    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.box_mesh(4, 3), bl.Springs(k=500), mass=0.1)
    >>> found = bl.sysid.force_balance(bl.equilibrium(model, 100), by="family")
    >>> round(float(found.k["structural"]), 1)
    500.0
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
