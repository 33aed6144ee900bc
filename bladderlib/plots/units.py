"""A force-bed unit or a deck's surface at work."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Points
from ..companions import surface_deck
from ..forcebed import Motion, State, Turn
from ..surface import Surface
from ._maps import SQUARE
from ._maps import mat as mat
from ._platform import add_platform
from ._player import playable
from ._scene import scene, solid
from ._style import (
    INK,
    RED,
    Plot,
    Trace,
    dots,
    drawing,
    evenly,
    grid_quads,
    lines,
    note,
)
from ._turns import play_turn
from .drawings import SILICONE, _Parts
from .shapes import skin

EYE, DECK_EYE = (0.45, -1.7, 0.8), (0.6, -1.7, 1.3)
LIFT = np.array([0, 0, 0.002])  # m: a line this far above a surface is not half hidden by it


def state(
    state: State,
    title: str = "",
    within: Points | None = None,
    path: Motion | None = None,
    rulers: bool = True,
) -> Plot:
    """Draw a force-bed unit at one instant, with what lies on it.

    Parameters
    ----------
    state
        What `Unit.rest` or `Motion.at` returned.
    title
        The panel's title.
    within
        More points for the view to take in, (P, 3) in m, so that panels can share one scale.
    path
        A motion. A line on the bladder then shows where its solid went.
    rulers
        Whether to draw the scales. Without them the unit is drawn larger.

    Examples
    --------
    >>> import bladderlib as bl
    >>> state = bl.forcebed.bed_unit(3, 3).rest(500, pose=(0.275, 0, 0.1))
    >>> figure = bl.plots.state(state, "tilted")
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

    It opens on the last frame, unless it is a turn.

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
    plot = scene([*drawn.values()][-1], title, "simulated", every.T / 1e3, eye)
    return playable(plot, drawn, max(1e3 * motion.t[-1] / len(chosen), 100))


def track(
    motion: Motion, target: ArrayLike | Callable[[float], ArrayLike], title: str = ""
) -> Plot:
    """Draw a solid's path over the plate from above, with a dot every half second.

    The square is the edge of the bladder's top.

    Parameters
    ----------
    motion
        A unit's motion with a solid on it, as from `forcebed.steer`.
    target
        Where the solid was meant to go: (x, y) in m, or a function of the time in s that gives it.
    title
        The panel's title.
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
