"""A force-bed unit or a deck's surface at work, and what a sensor mat reads."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from .. import _checks as check
from .._values import Floats
from ..companions import surface_deck
from ..errors import InputError
from ..forcebed import Motion, PressureMap, State, Turn, Unit
from ..surface import Surface
from ._arrangement import FONT, lay_out
from ._player import playable
from ._scene import scene, solid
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
    evenly,
    grid_quads,
    lines,
    mm,
    note,
)
from .drawings import ALUMINIUM, SILICONE, _Parts
from .shapes import skin

EYE, DECK_EYE = (0.45, -1.7, 0.8), (0.6, -1.7, 1.3)
LIFT = np.array([0, 0, 0.002])  # m: a line this far above a surface is not half hidden by it
SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
HEAT = ["#fff3c4", "#fec44f", "#f16913", "#c21a1c", "#5c0020"]
BED = np.array([1.0, 0.4])  # m: the least that a map of a whole person shows, to either side


def state(
    state: State,
    title: str = "",
    within: Any = None,
    path: Motion | None = None,
    rulers: bool = True,
) -> Plot:
    """A unit with what lies on it.

    The view also takes in the points `within`, in m. With a motion as `path`, a line on the
    bladder shows where its solid went. Without `rulers`, the unit is drawn larger.
    """
    check.instance("state", state, State)
    traces, notes = _unit_traces(state), []
    if path is not None:
        check.instance("path", path, Motion)
        above = [[*s.place, state.shape.height] for s in path.states]
        top, (centre, rotation) = Surface(state.shape.top), state.unit.platform._frame(*state.pose)
        trail = centre + np.array([top.nearest(p).point + LIFT for p in above]) @ rotation.T
        traces += [lines(trail, RED, 9), dots(trail[:1], RED, 4)]
        notes = [note(trail[0], "start", -45, 50)]
    return scene(traces, title, "simulated", within, EYE, rulers, notes)


def play(motion: Motion | surface_deck.Run | Turn, title: str = "", frames: int = 40) -> Plot:
    """Animate a motion, with a play button and a slider that need no kernel.

    Parameters
    ----------
    motion
        A unit's motion, a surface deck's run, or a patient's turn. A turn is seen from the foot of
        the bed, beside its pressure map, and opens at its farthest step.
    title
        Written above the picture.
    frames
        The most frames to draw, evenly spread. A turn has no more than fit in about 6 MB.
    """
    check.instance("motion", motion, Motion, surface_deck.Run, Turn)
    if isinstance(motion, Turn):
        from .beds import play_turn  # which imports this module

        return play_turn(motion, title, check.count("frames", frames, 2))
    chosen = evenly(len(motion.t), check.count("frames", frames, 2))
    drawn = {
        f"t = {motion.t[i]:g} s": _unit_traces(motion.states[i])
        if isinstance(motion, Motion)
        else _deck_traces(motion, i)
        for i in chosen
    }
    every = np.hstack([[t[a] for a in "xyz"] for traces in drawn.values() for t in traces])
    eye = EYE if isinstance(motion, Motion) else DECK_EYE
    plot = scene(next(iter(drawn.values())), title, "simulated", every.T / 1e3, eye)
    return playable(plot, drawn, max(1e3 * motion.t[-1] / len(chosen), 100))


def mat(
    reading: PressureMap,
    title: str = "",
    highest: float | None = None,
    label: str = "simulated",
    within: ArrayLike | None = None,
) -> Plot:
    """Draw interface pressure in plan. A whole person's map has the same window as a `bed_map`.

    Parameters
    ----------
    reading
        A result's `mat`, or what `read_mat` gives.
    title
        Written above the map.
    highest
        The pressure in Pa at which the colours end. By default it is the peak.
    label
        Where the readings come from: "simulated", "measured", "synthetic" or "schematic".
    within
        The window's lowest and highest (x, y) in m. By default it takes in every loaded square.
    """
    check.instance("reading", reading, PressureMap)
    top = reading.peak if highest is None else check.number("highest", highest, "positive")
    kilopascals = np.where(reading.pressure > 1, reading.pressure / 1e3, np.nan).T
    squares: Trace = {"type": "heatmap", "x": mm(reading.x), "y": mm(reading.y), "z": kilopascals}
    hover = {"hovertemplate": "%{z:.2f} kPa<extra></extra>", "hoverongaps": False}
    loaded = np.argwhere(reading.pressure > 1)
    i, j = loaded.T if len(loaded) else ([0, -1], [0, -1])
    places, cell = np.c_[reading.x[i], reading.y[j]], np.array(reading.cell)
    corners = [places.min(axis=0) - 0.75 * cell, places.max(axis=0) + 0.75 * cell]
    if (np.ptp(places, axis=0) < 4.5 * cell).all():  # there is room to write each reading
        squares["text"] = [[f"{p:.2f}" if p > 0 else "" for p in row] for row in kilopascals]
        squares |= {"texttemplate": "%{text}", "textfont": {"size": FONT}, "xgap": 2, "ygap": 2}
    scale = colors("interface pressure (kPa)", 0, top / 1e3) | {"colorscale": HEAT}
    plot = drawing([dots(corners, "white", 0.1, hoverinfo="skip")], title, label, coloraxis=scale)
    layout = plot.layout.to_plotly_json()
    if within is not None or np.ptp(places[:, 0]) > BED[0]:
        room = window(places) if within is None else check.shaped("within", within, (2, 2))
        if (room[1] <= room[0]).any():
            raise InputError("within must be the lowest (x, y), and then the highest")
        layout["xaxis"]["range"], layout["yaxis"]["range"] = mm(room).T.tolist()
    squares |= hover | {"coloraxis": "coloraxis"}
    return Plot([*plot.data, squares], lay_out([squares], layout))


def window(points: Floats) -> Floats:
    """The lowest and highest (x, y) of a map round some points, in steps so that maps compare."""
    low, high = np.nanmin(points, axis=0) - 0.03, np.nanmax(points, axis=0) + 0.03
    if high[0] - low[0] > BED[0]:
        low, high = np.minimum(low, -BED), np.maximum(high, BED)
    # Each edge is just short of a round number, whose label would not fit there.
    return np.array([np.floor(10 * low) + 0.1, np.ceil(10 * high) - 0.1]) / 10


def track(motion: Motion, target: Any, title: str = "") -> Plot:
    """The solid's path over the plate, with a dot every half second, and its `target`.

    The target is (x, y) in m, or a function of time. The square is the edge of the bladder's top.
    """
    check.instance("motion", motion, Motion)
    asked = [target(t) for t in motion.t] if callable(target) else [target]
    aims, path = check.shaped("target", asked, (None, 2)), [s.place for s in motion.states]
    edge = SQUARE * motion.states[0].unit.model.mesh.points[:, :2].max(axis=0)
    traces = [
        lines(edge, SILICONE, 2, fill="toself", fillcolor="#e6f2fa"),
        lines(aims, INK, 2, "dash")
        if callable(target)
        else dots(aims, INK, 22, marker={"symbol": "circle-open", "line": {"width": 1.5}}),
        lines(path, RED, 2.5),
        dots([motion.at(t).place for t in np.arange(0, motion.t[-1] + 1e-9, 0.5)], RED, 7),
    ]
    up = 1 if aims[-1, 1] >= 0 else -1
    notes = [
        note(path[0], "start", yshift=-16 * up),
        note(aims[-1], "target", yshift=23 * up),
    ]
    return drawing(traces, title, "simulated", annotations=notes)


def add_platform(parts: _Parts, unit: Unit, pose: Any, at: Any = (0, 0, 0)) -> None:
    """A unit without its bladder. The centre of its base is `at`."""
    (centre, rotation), mesh = unit.platform._frame(*pose), unit.model.mesh
    half = np.abs(mesh.points[:, :2]).max(axis=0).clip(1.15 * unit.platform.radius)
    plate, down = [*2.12 * half, 0.01], 0.006 * rotation[:, 2]
    parts.block(at + centre - down, plate, ALUMINIUM, Rotation.from_matrix(rotation))
    parts.block(np.add(at, [0, 0, -0.005]), plate, ALUMINIUM)
    for hinge, joint in at + unit.platform._ends(pose):
        along = (joint - hinge) / np.linalg.norm(joint - hinge)
        parts.strut(hinge, hinge + 0.05 * along, 0.025, INK)
        parts.strut(hinge, hinge + 0.8 * unit.platform.shortest * along, 0.016, GREY)
        parts.strut(hinge, joint - 3 * down, 0.007, ALUMINIUM)
        parts.ball(joint - 3 * down, 0.014, AMBER)


def _unit_traces(state: State) -> list[Trace]:
    parts = _Parts()
    add_platform(parts, state.unit, state.pose)
    if state.solid:
        for centre, radius in zip(state.solid.centres, state.solid.radii, strict=True):
            parts.ball(centre, radius, RED, sides=40 if len(state.solid.radii) < 5 else 10)
    return parts.traces() + skin(replace(state.shape, x=state.x))


def _deck_traces(run: surface_deck.Run, row: int) -> list[Trace]:
    """The surfaces and their markers, and a ball for each point that is tied to one or hits it."""
    parts, traces, across = _Parts(), [], np.linspace(-0.5, 0.5, 25)
    for key in run.deck.surfaces:
        surface = run.surface(key, run.t[row])
        points = surface(surface.spans[0] * across[:, None], surface.spans[1] * across)
        traces.append(solid(points, grid_quads(len(across), len(across))))
        traces.append(lines([points[::6], points.swapaxes(0, 1)[::6]], "#4a6272", 2))
        traces.append(dots(surface.markers, INK, 5))
    for link in run.deck.links:
        radius = link.radius or run.deck.surfaces[link.surface].size / 50
        parts.ball(run.x[row, link.marker], radius, RED, sides=20)
    return traces + parts.traces()
