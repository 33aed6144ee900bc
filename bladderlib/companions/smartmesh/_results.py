"""One state of the mechanism with its verdict, and a plan of them."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ... import _checks as check
from ..._files import PathLike, as_path, atomic
from ..._values import Floats, Mask
from ...errors import InputError
from ._forces import KINDS, Forces
from ._linkage import Linkage
from ._settings import Material, Run
from ._targets import Target

TOLERANCE = 0.01
FORMAT, VERSION = "bladderlib.smartmesh.summary", 1
OUTPUTS = ("plan.csv", "summary.json", "shapes")


@dataclass(frozen=True, eq=False, repr=False)
class Shape:
    """One state of the mechanism, and whether it is legal.

    Parameters
    ----------
    linkage
        The mechanism.
    x
        The nodes, (2, n, n, 3), in the linkage's lengths: the bottom layer, and then the top.
    target
        What the mesh imitates, if anything.
    share
        How far the target has travelled, from 0 at its start to 1 at its end.
    """

    linkage: Linkage
    x: Floats
    target: Target | None = None
    share: float = 1.0

    def __post_init__(self) -> None:
        check.instance("linkage", self.linkage, Linkage)
        if self.target is not None:
            check.instance("target", self.target, Target)
        # The kernels do not check their indices.
        n = self.linkage.n
        object.__setattr__(self, "x", check.shaped("x", self.x, (2, n, n, 3)))

    @property
    def bottom(self) -> Floats:
        """The bottom layer's nodes, (n, n, 3)."""
        return self.x[0]

    @property
    def top(self) -> Floats:
        """The top layer's nodes, (n, n, 3)."""
        return self.x[1]

    @property
    def lengths(self) -> pd.Series:
        """Each actuated link's length. ``T_3_4_i`` is the top link from node (3, 4) to (4, 4)."""
        return pd.Series(_lengths(self.linkage, self.x), self.linkage._names())

    @cached_property
    def deviations(self) -> dict[str, float]:
        """The worst breach of each kind of constraint, as a fraction of the bound that it passes.

        The keys are ``perpendicular``, ``link_length``, ``right_angle`` and ``angle_limit``. A
        right angle's breach is the size of its cosine.
        """
        forces, x = Forces(self.linkage, Material(), Run()), self.x.reshape(-1, 3)
        forces(x, np.zeros_like(x), 0.0)
        return dict(zip(KINDS, forces.deviation.tolist(), strict=True))

    @property
    def legal(self) -> bool:
        """Whether every constraint holds to 1 %."""
        return max(self.deviations.values()) <= TOLERANCE

    @property
    def gap(self) -> float | None:
        """The bottom nodes' RMS distance from the nearer of target and floor; None if no target."""
        if self.target is None:
            return None
        apart = np.minimum(self.target.distance(self.bottom, self.share), self.bottom[..., 2])
        return float(np.sqrt(np.mean(apart**2)))

    def __repr__(self) -> str:
        n, lengths = self.linkage.n, _lengths(self.linkage, self.x)
        return (
            f"Shape({n} × {n}, links from {lengths.min():.4f} to {lengths.max():.4f}, "
            f"{'legal' if self.legal else 'illegal'}: worst {max(self.deviations.values()):.2%})"
        )


def from_top(linkage: Linkage, top: ArrayLike) -> Shape:
    """Find the whole state that a top layer implies, with no simulation.

    Off the frame, each bottom node lies one perpendicular under its top node, along the normal of
    the two top links that come from i − 1 and j − 1. On the frame it lies straight below. With one
    right angle, or on a gliding border, that is one choice of several.

    Parameters
    ----------
    linkage
        The mechanism.
    top
        The top nodes' z, (n, n), or their positions, (n, n, 3), in the linkage's lengths. Those on
        the frame must be where it holds them, at the height ``linkage.perpendicular``.

    Returns
    -------
    Shape
        The state, which may be illegal.

    Examples
    --------
    >>> from bladderlib.companions import smartmesh as sm
    >>> bump = [[0.5, 0.5, 0.5], [0.5, 1.0, 0.5], [0.5, 0.5, 0.5]]
    >>> shape = sm.from_top(sm.Linkage(n=3), bump)
    >>> round(float(shape.lengths["T_0_1_i"]), 3), shape.legal
    (1.118, False)
    """
    check.instance("linkage", linkage, Linkage)
    n, x = linkage.n, linkage.flat
    if check.array("top", top).ndim == 2:
        x[1, ..., 2] = check.shaped("top", top, (n, n))
    else:
        x[1] = check.shaped("top", top, (n, n, 3))
    held = ~linkage._free.reshape(x.shape)[1]
    for i, j, _ in np.argwhere(held * abs(x - linkage.flat)[1] > 1e-6 * linkage.min_length)[:1]:
        raise InputError(
            f"top[{i}, {j}] is at {x[1, i, j].tolist()}, off the frame, "
            f"which passes through {linkage.flat[1, i, j].tolist()}"
        )
    along = [(x[1] - np.roll(x[1], 1, axis))[linkage._off_frame] for axis in (0, 1)]
    normal = np.tile([0.0, 0.0, 1.0], (n, n, 1))
    normal[linkage._off_frame] = np.cross(*along)
    size = np.linalg.norm(normal, axis=2, keepdims=True)
    for i, j, _ in np.argwhere(size == 0)[:1]:
        raise InputError(f"top[{i}, {j}] is in line with the nodes before it, so has no normal")
    x[0] = x[1] - linkage.perpendicular * normal / size
    return Shape(linkage, x)


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """The way from flat to a shape, as `simulate` gives it. It has T rows.

    Parameters
    ----------
    linkage
        The mechanism.
    target
        What the mesh imitates, if anything.
    run
        How it was driven.
    t
        The rows' times, (T,).
    x
        The nodes at those times, (T, 2, n, n, 3), bottom layer first.
    deviation
        The worst breach of any constraint at any step since the row before, (T,), as a fraction.
    summary
        The counts, the verdict and the worst breaches, as `save` writes them to ``summary.json``.
    """

    linkage: Linkage
    target: Target | None
    run: Run
    t: Floats
    x: Floats
    deviation: Floats
    summary: dict[str, Any]

    @property
    def legal(self) -> Mask:
        """For each row, whether every constraint held to 1 % at every step since the row before."""
        return self.deviation <= TOLERANCE

    @property
    def table(self) -> pd.DataFrame:
        """The actuators' commands by time: ``legal``, and then each actuated link's length."""
        lengths = [_lengths(self.linkage, x) for x in self.x]
        table = pd.DataFrame(np.array(lengths), pd.Index(self.t, name="t"), self.linkage._names())
        table.insert(0, "legal", self.legal)
        return table

    @property
    def final(self) -> Shape:
        """The last state."""
        return self.at(self.t[-1])

    def at(self, t: float) -> Shape:
        """Pick out one state.

        Parameters
        ----------
        t
            The time.

        Returns
        -------
        Shape
            The stored state that is nearest to that time.
        """
        row = np.abs(self.t - check.number("t", t)).argmin()
        return Shape(self.linkage, self.x[row], self.target, self.run._ramp_fraction(self.t[row]))

    def save(self, folder: PathLike) -> Path:
        """Write ``plan.csv``, ``summary.json``, and an OBJ file for each row in ``shapes``.

        Parameters
        ----------
        folder
            Where to write. It is made if need be, and must hold none of those three yet.

        Returns
        -------
        pathlib.Path
            The folder.
        """
        import meshio

        table, summary, shapes = output_paths(folder)
        at = self.linkage._nodes
        corners = [at[:, :-1, :-1], at[:, 1:, :-1], at[:, 1:, 1:], at[:, :-1, 1:]]
        cells = [("quad", np.stack(corners, -1).reshape(-1, 4))]
        with atomic(table) as scratch:
            self.table.astype({"legal": int}).to_csv(scratch, float_format="%.10g")
        digits = max(4, len(str(len(self.t) - 1)))
        for row, x in enumerate(self.x):
            with atomic(shapes / f"{row:0{digits}}.obj") as scratch:
                meshio.write(scratch, meshio.Mesh(x.reshape(-1, 3).round(9), cells))
        with atomic(summary) as scratch:  # last, so that it vouches for the rest
            scratch.write_text(json.dumps(self.summary, indent=2) + "\n", encoding="utf-8")
        return summary.parent

    def __repr__(self) -> str:
        facts, n = self.summary, self.linkage.n
        kind, worst = max(facts["worst"].items(), key=lambda item: item[1]["deviation"])
        verdict = "legal throughout"
        if not self.legal.all():
            verdict = f"ILLEGAL in {(~self.legal).sum()} of {len(self.t)} rows"
        elif not facts["legal"]:  # the run stopped early
            verdict = "ILLEGAL after its last row"
        parts = [
            f"{n} × {n}, {len(self.linkage._actuated)} actuated links, {facts['steps']} steps",
            f"{verdict}: worst {worst['deviation']:.2%} ({kind} at t = {worst['t']:g})",
        ]
        if facts["gap"] is not None:
            parts.append(f"gap {facts['gap']:.3f}")
        if "interrupted" in facts:
            parts.append(facts["interrupted"])
        if facts["capped_steps"]:
            parts.append(f"forces capped in {facts['capped_steps']} steps")
        return "; ".join(parts)


def output_paths(folder: PathLike) -> list[Path]:
    """Where a plan's outputs will go, if none of them is there already."""
    folder = as_path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; give a folder")
    for name in OUTPUTS:
        if (folder / name).exists():
            raise InputError(f"{folder / name}: already exists; choose another folder")
    return [folder / name for name in OUTPUTS]


def _lengths(linkage: Linkage, x: Floats) -> Floats:
    ends = x.reshape(-1, 3)[linkage._actuated]
    return np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
