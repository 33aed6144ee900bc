"""A planar mechanism in motion."""

from itertools import cycle

import numpy as np
import pandas as pd

from .. import _checks as check
from .._files import PathLike
from .._values import Floats
from ..errors import InputError
from ..forcebed.mechanism._model import Model, read_model
from ._player import playable
from ._style import CURVE_COLORS, GREY, INK, Plot, Trace, dots, drawing, lines


def linkage(model: PathLike, table: pd.DataFrame, title: str = "", frames: int = 40) -> Plot:
    """The mechanism of an .adm file in metres, moving as `mechanism.solve` found, with a player.

    Each body is drawn as spokes from its centre of mass to its joints. Dotted lines join the two
    points of a slide or a distance.
    """
    mechanism = read_model(model)
    check.instance("table", table, pd.DataFrame)
    names = [f"b{body.id}.{part}" for body in mechanism.bodies for part in ("x", "y", "phi")]
    if missing := [name for name in ("t", *names) if name not in table]:
        raise InputError(f"table has no column {missing[0]}: ask for 'output: position, all'")
    t = check.times("table.t", table["t"])
    poses = check.array("table", table[names]).reshape(len(t), -1, 3)
    count = min(check.count("frames", frames, 2), len(t))
    chosen = np.linspace(0, len(t) - 1, count).round().astype(int)
    drawn = {f"t = {t[i]:g} s": _traces(mechanism, poses[i]) for i in chosen}
    every = np.hstack([[trace["x"], trace["y"]] for traces in drawn.values() for trace in traces])
    plot = drawing(next(iter(drawn.values())), title, "simulated", within=every.T / 1e3)
    return playable(plot, drawn, max(1e3 * (t[-1] - t[0]) / count, 50))


def _traces(model: Model, pose: Floats) -> list[Trace]:
    x, y, phi = np.vstack([pose, np.zeros(3)]).T
    centres, joints = x + 1j * y, model.constraints
    owners = np.array([model.places([joint.i, joint.j]) for joint in joints], int).reshape(-1, 2)
    arms = np.reshape([(joint.si, joint.sj) for joint in joints], (-1, 2))
    ends = centres[owners] + arms * np.exp(1j * phi[owners])
    pinned, spanned = (
        np.array([joint.kind.endswith(kinds) for joint in joints], bool)
        for kinds in (("RevoluteJoint", "X", "Y"), ("TranslationalJoint", "Distance"))
    )
    axial = np.array([joint.kind.endswith(("X", "Y", "Angle")) for joint in joints], bool)
    fixed = (owners == len(pose)) & ~axial[:, None]

    traces = [lines(_plane(ends[spanned]), GREY, 2, "dot")]
    for at, (body, color) in enumerate(zip(model.bodies, cycle(CURVE_COLORS))):
        tips = np.append(ends[owners == at], centres[at])
        spokes = np.column_stack([np.full_like(tips, centres[at]), tips])
        name = {"name": f"body {body.id}"} if len(pose) <= len(CURVE_COLORS) else {}
        marker = {"size": [0] * (3 * len(tips) - 2) + [13, 0], "opacity": 1}
        traces.append(lines(_plane(spokes), color, 5, mode="lines+markers", marker=marker, **name))
    ring = {"line": {"color": INK, "width": 1.5}}
    return [
        *traces,
        dots(_plane(ends[fixed]), GREY, 18, marker={"symbol": "triangle-up"}, name="ground"),
        dots(_plane(ends[pinned, 1]), "white", 8, marker=ring, name="joint"),
    ]


def _plane(points: np.ndarray) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)
