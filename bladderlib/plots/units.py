"""A force-bed unit at work, and what a sensor mat reads."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from .. import _checks as check
from ..forcebed import Motion, PressureMap, Solid, State, Unit
from ._player import playable
from ._style import (
    AMBER,
    GREY,
    INK,
    RED,
    Plot,
    Trace,
    colors,
    dots,
    drawing,
    lines,
    mm,
    scene,
)
from .drawings import ALUMINIUM, SILICONE, _Parts


def state(state: State, title: str = "", within: Any = None) -> Plot:
    """A unit with what lies on it. The axes also take in the points `within`."""
    check.instance("state", state, State)
    return scene(_traces(state), title, "simulated", within, "low")


def play(motion: Motion, title: str = "", frames: int = 40) -> Plot:
    """A unit's motion, with a play button and a time slider."""
    check.instance("motion", motion, Motion)
    count = min(check.count("frames", frames, 2), len(motion.t))
    chosen = np.linspace(0, len(motion.t) - 1, count).round().astype(int)
    drawn = {f"t = {motion.t[i]:g} s": _traces(motion.states[i]) for i in chosen}
    every = np.hstack([[t[a] for a in "xyz"] for traces in drawn.values() for t in traces])
    plot = state(motion.states[0], title, every.T / 1e3)
    return playable(plot, drawn, max(1e3 * motion.t[-1] / count, 100))


def mat(reading: PressureMap, title: str = "", highest: float | None = None) -> Plot:
    """Interface pressure in plan. The colours run up to `highest` Pa, by default the peak."""
    check.instance("reading", reading, PressureMap)
    top = reading.peak if highest is None else check.number("highest", highest, "positive")
    kilopascals = np.where(reading.pressure > 1, reading.pressure / 1e3, np.nan).T
    squares = {"type": "heatmap", "x": mm(reading.x), "y": mm(reading.y), "z": kilopascals}
    hover = {"hovertemplate": "%{z:.2f} kPa<extra></extra>", "hoverongaps": False}
    plot = drawing(
        [
            dots(
                np.transpose([reading.x[[0, -1]], reading.y[[0, -1]]]),
                "white",
                0.1,
                hoverinfo="skip",
            )
        ],
        title,
        "simulated",
        coloraxis=colors("interface pressure (kPa)", 0, top / 1e3) | {"colorscale": "YlOrRd"},
    )
    return plot.add_trace(squares | hover | {"coloraxis": "coloraxis"})


def track(motion: Motion, target: Any, title: str = "") -> Plot:
    """The solid's path over the plate, and a `target`: (x, y) in m, or a function of time."""
    check.instance("motion", motion, Motion)
    asked = [target(t) for t in motion.t] if callable(target) else [target]
    aims, path = check.shaped("target", asked, (None, 2)), [s.place for s in motion.states]
    mark = (
        lines(aims, RED, 1.5, "dash", name="target")
        if callable(target)
        else dots(aims, RED, 9, name="target")
    )
    return drawing([mark, lines(path, INK, 1.5, name="ball")], title, "simulated")


def add_unit(parts: _Parts, unit: Unit, pose: Any, x: Any, at: Any = (0, 0, 0)) -> None:
    """A unit whose base's centre is `at`, with its nodes `x` in the plate's frame."""
    (centre, turn), mesh = unit.platform._frame(*pose), unit.model.mesh
    plate, down = [*1.06 * np.ptp(mesh.points[:, :2], axis=0), 0.01], 0.006 * turn[:, 2]
    parts.add(at + centre + x @ turn.T, mesh.quads, SILICONE)
    parts.block(at + centre - down, plate, ALUMINIUM, Rotation.from_matrix(turn))
    parts.block(np.add(at, [0, 0, -0.005]), plate, ALUMINIUM)
    for hinge, joint in at + unit.platform._ends(pose):
        along = (joint - hinge) / np.linalg.norm(joint - hinge)
        parts.strut(hinge, hinge + 0.05 * along, 0.025, INK)
        parts.strut(hinge, hinge + 0.8 * unit.platform.shortest * along, 0.016, GREY)
        parts.strut(hinge, joint - 3 * down, 0.007, ALUMINIUM)
        parts.ball(joint - 3 * down, 0.014, AMBER)


def add_solid(parts: _Parts, solid: Solid) -> None:
    for centre, radius in zip(solid.centres, solid.radii, strict=True):
        parts.ball(centre, radius, RED, sides=20 if len(solid.radii) < 20 else 10)


def _traces(state: State) -> list[Trace]:
    parts = _Parts()
    add_unit(parts, state.unit, state.pose, state.shape.x)
    if state.solid:
        add_solid(parts, state.solid)
    return parts.traces()
