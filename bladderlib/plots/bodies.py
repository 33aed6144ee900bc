"""The sphere body among polygons, and its pictures."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Points
from ..errors import InputError
from ..forcebed.body import Body, Frame, Picture, Polygon, Posed, collisions
from ..forcebed.body.contacts import Report
from ..forcebed.body.polygons import scene_of
from ._style import (
    AMBER,
    GREY,
    INK,
    RED,
    SKIN,
    Plot,
    Trace,
    colors,
    dots,
    drawing,
    grid_quads,
    lines,
    mm,
    scene,
    solid,
    text,
)
from ._widget import Explorer, slider

AXES = ("yaw", "pitch", "roll")
SLIDERS = ("W pitch", "LS pitch", "LH pitch", "LH roll", "LK pitch")
RINGS, SIDES = 6, 8


def body(posed: Posed, polygons: Iterable[Polygon] = (), title: str = "") -> Plot:
    """A posed body among polygons. Each segment that collides is amber, and marked where."""
    polygons = scene_of(polygons)
    return _scene(posed, polygons, collisions(posed, polygons), title)


def picture(picture: Picture, title: str = "", depth: bool = False) -> Plot:
    """A rendered picture's greys, or its `depth`, to scale about the camera's target."""
    check.instance("picture", picture, Picture)
    pitch = picture.camera.width / picture.camera.pixels[0]
    half = pitch * np.array(picture.camera.pixels) / 2
    x0, y0 = mm(pitch / 2 - half)
    cells = {"type": "heatmap", "x0": x0, "y0": y0, "dx": 1e3 * pitch, "dy": 1e3 * pitch}
    layout: dict[str, Any] = {}
    if depth:
        z = mm(np.where(np.isfinite(picture.depth), picture.depth, np.nan))
        span = (0, 1) if np.isnan(z).all() else (np.nanmin(z), np.nanmax(z))
        layout["coloraxis"] = colors("depth (mm)", *span) | {"reversescale": True}
        cells |= {"z": z[::-1].astype(np.float32), "coloraxis": "coloraxis", "hoverongaps": False}
    else:
        greys = {"colorscale": ["black", "white"], "zmin": 0, "zmax": 255, "showscale": False}
        cells |= {"z": picture.grey[::-1]} | greys
    corners = dots([-half, half], "rgba(0,0,0,0)", hoverinfo="skip")
    plot = drawing([corners], title, "synthetic", **layout).add_trace(cells)
    return plot.update_layout(xaxis_title_text="across (mm)", yaxis_title_text="up (mm)")


def explore_pose(
    body: Body,
    polygons: Iterable[Polygon] = (),
    start: Frame | None = None,
    sliders: Sequence[str] | None = None,
) -> Explorer:
    """Move a body from the frame `start`, and see what it hits.

    Each of the `sliders` is a joint and an axis, such as "LK pitch". One more lifts the body.
    """
    check.instance("body", body, Body)
    polygons, start = scene_of(polygons), Frame("zero") if start is None else start
    check.instance("start", start, Frame)
    known = {f"{j} {axis}": (j, at) for j in body.joints for at, axis in enumerate(AXES)}
    if sliders is None:
        sliders = [name for name in SLIDERS if name in known] or list(known)[-3:]
    check.instance("sliders", sliders, list, tuple)
    for name in sliders:
        if not isinstance(name, str) or name not in known:
            raise InputError(f"each slider must be a joint and yaw, pitch or roll, not {name!r}")
    first = dict.fromkeys(body.joints, (0.0, 0.0, 0.0)) | start.angles
    box = body.pose(first, start.origin).box

    def draw(lift: float, **turned: float) -> tuple[list[Plot], str]:
        angles = {joint: list(triple) for joint, triple in first.items()}
        for name, value in turned.items():
            angles[known[name][0]][known[name][1]] = value
        posed = body.pose(angles, np.add(start.origin, [0, 0, lift / 1e3]))
        hits = collisions(posed, polygons)
        return [_scene(posed, polygons, hits, "", box)], "; ".join(_notes(hits)) or "No collisions."

    controls = {
        name: slider(f"{name} (°)", first[known[name][0]][known[name][1]], -120.0, 120.0, 1.0)
        for name in sliders
    }
    return Explorer(draw, **controls, lift=slider("lift (mm)", 0.0, -100.0, 100.0, 1.0))


def _notes(hits: Report) -> list[str]:
    return [f"{hit.segment}–{hit.other} {1e3 * hit.depth:.1f} mm" for hit in hits]


def _scene(
    posed: Posed, polygons: list[Polygon], hits: Report, title: str, within: Points | None = None
) -> Plot:
    struck = [hit.segment for hit in hits] + [hit.other for hit in hits if hit.polygon is None]
    down, around = np.ogrid[0 : np.pi : RINGS * 1j, 0 : 2 * np.pi : (SIDES + 1) * 1j]
    unit = np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)
    ball = np.stack(np.broadcast_arrays(*unit), axis=-1).reshape(-1, 3)
    points = posed.centres[:, None] + posed.radii[:, None, None] * ball
    quads = grid_quads(RINGS, SIDES + 1) + len(ball) * np.arange(len(points))[:, None, None]
    marked = np.repeat(np.isin(posed.segments, struck), len(ball)).astype(np.uint8)
    paint = {"colorscale": [SKIN, AMBER], "cmin": 0, "cmax": 1, "showscale": False}
    places = np.reshape([hit.point for hit in hits], (-1, 3))
    traces: list[Trace] = [
        solid(points, quads.reshape(-1, 4), intensity=marked, **paint),
        dots(places, RED, 4, text=list(map(text, _notes(hits))), hoverinfo="text"),
    ]
    if polygons:
        faces = np.vstack([_trapezoids(polygon) for polygon in polygons])
        edges = [np.stack([p.vertices, np.roll(p.vertices, -1, axis=0)], 1) for p in polygons]
        traces += [
            solid(faces, np.arange(4 * len(faces)).reshape(-1, 4), GREY, opacity=0.35),
            lines(np.vstack(edges), INK, 2),
        ]
    plot = scene(traces, title, "schematic", within)
    camera = plot.layout.scene.camera
    camera.eye.x, camera.center.x = -camera.eye.x, -camera.center.x  # the body faces +x
    return plot


def _trapezoids(polygon: Polygon) -> Points:
    """(N, 4, 3): the polygon cut across at each vertex, since plotly cannot fill a concave one."""
    (ax, ay), (bx, by) = polygon._edges.transpose(1, 2, 0)
    pieces = []
    for low, high in pairwise(np.unique(ay)):
        cut = (np.minimum(ay, by) <= low) & (np.maximum(ay, by) >= high)
        y = np.array([[low], [high]])
        x = ax[cut] + (y - ay[cut]) / (by - ay)[cut] * (bx - ax)[cut]
        ends = np.stack(np.broadcast_arrays(x, y), axis=-1)[:, x.sum(axis=0).argsort()]
        pieces.append(np.stack([ends[0, ::2], ends[0, 1::2], ends[1, 1::2], ends[1, ::2]], axis=1))
    return polygon._plane[0] + np.vstack(pieces) @ polygon._plane[1:3]
