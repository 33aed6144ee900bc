"""A planar mechanism in motion."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd

from .. import _checks as check
from .._files import PathLike
from .._values import Floats
from ..companions.mechanism._model import Model, read_model
from ..errors import InputError
from ._player import playable
from ._style import CURVE_COLORS, GREY, INK, Plot, Trace, dots, drawing, evenly, lines, text


def linkage(
    model: PathLike,
    table: pd.DataFrame,
    title: str = "",
    frames: int = 40,
    names: Sequence[str] | None = None,
) -> Plot:
    """Draw a planar mechanism in motion, with a Play button. It opens on the last moment.

    A body is drawn as bars from its centre of mass to its joints, wider if it is heavier for its
    length. Dotted lines join the two points of a slide or a distance.

    Parameters
    ----------
    model
        The .adm file, with lengths in m.
    table
        What `mechanism.solve` found. A table of one row gives a still picture.
    title
        The panel's title.
    frames
        The most rows to show.
    names
        What the legend calls each body, in the file's order. An empty name is left out.
    """
    mechanism = read_model(model)
    check.instance("table", table, pd.DataFrame)
    count = len(mechanism.bodies)
    if names is None:
        names = [f"body {body.id}" * (count <= len(CURVE_COLORS)) for body in mechanism.bodies]
    check.instance("names", names, list, tuple)
    if len(names) != count:
        raise InputError(f"names must have one name for each body: {count}, not {len(names)}")
    wanted = [f"b{body.id}.{part}" for body in mechanism.bodies for part in ("x", "y", "phi")]
    if missing := [name for name in ("t", *wanted) if name not in table]:
        raise InputError(f"table has no column {missing[0]}: ask for 'output: position, all'")
    t = check.times("table.t", table["t"])
    poses = check.array("table", table[wanted]).reshape(len(t), -1, 3)
    chosen = evenly(len(t), check.count("frames", frames, 2))
    drawn = {f"t = {t[i]:g} s": _traces(mechanism, poses[i], names) for i in chosen}
    every = np.hstack([[trace["x"], trace["y"]] for traces in drawn.values() for trace in traces])
    low, high = np.nanmin(every, axis=1) / 1e3, np.nanmax(every, axis=1) / 1e3
    room = (high - low).max() * np.array([0.1, 0.02])  # for the bars' widths
    *_, last = drawn.values()
    plot = drawing(last, title, "simulated", within=[low - room, high + room], height=460)
    if len(chosen) == 1:
        return plot
    return playable(plot, drawn, max(1e3 * (t[-1] - t[0]) / len(chosen), 50))


def _traces(model: Model, pose: Floats, names: Sequence[str]) -> list[Trace]:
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

    bars, weights = [], []
    for at, body in enumerate(model.bodies):
        spokes = ends[owners == at] - centres[at]
        if len(np.unique(arms[(owners == at) & (arms != 0)])) == 1:  # so go as far the other way
            spokes = np.append(spokes, -spokes)
        bars.append(centres[at] + np.append(np.outer(spokes, [0, 1]), 0))
        reach = np.abs(spokes).max(initial=0)
        weights.append(body.mass / reach if reach and body.mass > 0 else np.nan)
    lightest = min((w for w in weights if w > 0), default=1.0)
    widths = np.nan_to_num(np.minimum(7 * np.sqrt(np.divide(weights, lightest)), 56), nan=7)

    traces = [lines(_plane(ends[spanned]), GREY, 2, "dot")]
    for at, (name, color) in enumerate(zip(names, cycle(CURVE_COLORS))):
        look: Trace = {"name": text(name)} if name else {}
        if (bars[at] == centres[at]).all():  # a point mass
            look |= {"mode": "markers", "marker": {"color": color, "size": 18}}
        traces.append(lines(_plane(bars[at]), color, widths[at], **look))
    ring = {"line": {"color": INK, "width": 2}}
    return [
        *traces,
        dots(_plane(ends[fixed]), GREY, 28, marker={"symbol": "triangle-up"}),
        dots(_plane(ends[pinned, 1]), "white", 11, marker=ring),
    ]


def _plane(points: np.ndarray) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)
