"""The sphere body among polygons, and its pictures."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Indices, Points
from ..errors import InputError
from ..forcebed.body import Body, Frame, Picture, Polygon, Posed, collisions
from ..forcebed.body.contacts import Report
from ..forcebed.body.polygons import scene_of
from ._player import playable
from ._scene import scene, solid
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
    text,
)
from ._widget import Explorer, slider

AXES = ("yaw", "pitch", "roll")
SLIDERS = ("W pitch", "LS pitch", "LH pitch", "LH roll", "LK pitch")

# The default body's codes, in words.
_LIMBS = {"SM": "shoulder", "UA": "upper arm", "LA": "forearm", "HD": "hand"}
_LIMBS |= {"UL": "thigh", "LL": "lower leg", "F": "foot"}
_LIMB_JOINTS = {"C": "collarbone", "S": "shoulder", "E": "elbow", "W": "wrist"}
_LIMB_JOINTS |= {"H": "hip", "K": "knee", "A": "ankle"}
SEGMENTS = {"LT": "pelvis", "CT": "abdomen", "UT": "chest", "N": "neck", "H": "head"}
JOINTS = {"ROOT": "whole body", "P": "lower back", "W": "waist", "NP": "neck", "HP": "head"}
for _side in ("left", "right"):
    SEGMENTS |= {_side[0].upper() + code: f"{_side} {word}" for code, word in _LIMBS.items()}
    JOINTS |= {_side[0].upper() + code: f"{_side} {word}" for code, word in _LIMB_JOINTS.items()}


def body(
    posed: Posed | Mapping[str, Posed], polygons: Iterable[Polygon] = (), title: str = ""
) -> Plot:
    """Draw a posed body of spheres among polygons. A segment that collides is amber, with a dot.

    Parameters
    ----------
    posed
        What `Body.pose` returned. A dict of these by label, such as "t = 0 ms", gives a figure with
        a Play button, which opens on the last.
    polygons
        The flat obstacles around the body, as from `read_scene`.
    title
        The panel's title.
    """
    polygons = scene_of(polygons)
    if not isinstance(posed, Mapping):
        return _scene(posed, polygons, collisions(posed, polygons), title)
    check.count("the number of poses", len(posed), 1)
    hits = {label: collisions(pose, polygons) for label, pose in posed.items()}
    *_, last = posed
    if any(len(pose.radii) != len(posed[last].radii) for pose in posed.values()):
        raise InputError("the poses must all be of one body")
    within = np.vstack([_spheres(pose, 5)[0] for pose in posed.values()])
    plot = _scene(posed[last], polygons, hits[last], title, within, rings=7)
    frames = {text(label): _traces(pose, hits[label], 7) for label, pose in posed.items()}
    return playable(plot, frames)


def picture(picture: Picture, title: str = "", depth: bool = False) -> Plot:
    """Show a rendered picture of a body, to scale about the camera's target.

    The background is left white, and the lightest grey is a little darker than that.

    Parameters
    ----------
    picture
        What `forcebed.body.render` returned.
    title
        The panel's title.
    depth
        Whether to show each pixel's depth, in mm, instead of its grey.
    """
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
        scale = [[0, "white"], [0.002, "black"], [1, "#e8e8e8"]]
        greys = {"colorscale": scale, "zmin": 0, "zmax": 255, "showscale": False}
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
    """Make sliders that move a body's joints, and show what it collides with.

    The default body's joints and segments are shown in words, such as "left knee".

    Parameters
    ----------
    body
        The body of spheres, as from `forcebed.body.default`.
    polygons
        The flat obstacles around it.
    start
        The joint angles and origin to start from, as from `read_angles`. By default all are zero.
    sliders
        Each is a joint and an axis (yaw, pitch or roll), such as "LK pitch", and is in degrees. By
        default they move the waist, left arm and left leg. One more always lifts the body.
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
    within = _spheres(body.pose(first, start.origin), 5)[0]

    def draw(lift: float, **turned: float) -> tuple[list[Plot], str]:
        angles = {joint: list(triple) for joint, triple in first.items()}
        for name, value in turned.items():
            angles[known[name][0]][known[name][1]] = value
        posed = body.pose(angles, np.add(start.origin, [0, 0, lift / 1e3]))
        hits = collisions(posed, polygons)
        status = "; ".join(_notes(body, hits))
        status = f"Overlaps: {status}." if status else "No collisions."
        return [_scene(posed, polygons, hits, "amber parts touch something", within)], status

    controls = {}
    for name in sliders:
        joint, axis = known[name]
        label = f"{_words(body).get(joint, joint)} {AXES[axis]} (°)"
        controls[name] = slider(label, first[joint][axis], -120.0, 120.0, 1.0)
    return Explorer(draw, **controls, lift=slider("lift (mm)", 0.0, -100.0, 100.0, 1.0))


def _words(body: Body) -> dict[str, str]:
    """By the code of a joint or a segment. Another body's codes may mean other things."""
    return SEGMENTS | JOINTS if {s.name for s in body.segments} == set(SEGMENTS) else {}


def _notes(body: Body, hits: Report) -> list[str]:
    words, notes = _words(body), []
    for hit in hits:
        other = words.get(hit.other, hit.other) if hit.polygon is None else hit.other
        notes.append(f"{words.get(hit.segment, hit.segment)} and {other}, {1e3 * hit.depth:.1f} mm")
    return notes


def _spheres(posed: Posed, rings: int) -> tuple[Points, Indices]:
    """The points and quads of every sphere, each with that many rings from pole to pole."""
    sides = 2 * rings - 3
    down, around = np.ogrid[0 : np.pi : rings * 1j, 0 : 2 * np.pi : sides * 1j]
    unit = np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)
    ball = np.stack(np.broadcast_arrays(*unit), axis=-1).reshape(-1, 3)
    points = posed.centres[:, None] + posed.radii[:, None, None] * ball
    quads = grid_quads(rings, sides)
    quads -= (sides - 1) * (quads % sides == sides - 1)  # close the seam, or it shades as a crease
    quads = quads + len(ball) * np.arange(len(points))[:, None, None]
    return points.reshape(-1, 3), quads.reshape(-1, 4)


def _traces(posed: Posed, hits: Report, rings: int) -> list[Trace]:
    struck = [hit.segment for hit in hits] + [hit.other for hit in hits if hit.polygon is None]
    points, quads = _spheres(posed, rings)
    marked = np.repeat(np.isin(posed.segments, struck), len(points) // len(posed.radii))
    paint = {"colorscale": [SKIN, AMBER], "cmin": 0, "cmax": 1, "showscale": False}
    skin = solid(points, quads, intensity=marked.astype(np.uint8), **paint)
    skin["lighting"] |= {"ambient": 0.45, "diffuse": 0.6}  # so that one limb shows against another
    places = np.reshape([hit.point for hit in hits], (-1, 3))
    return [
        skin,
        dots(places, RED, 4, text=list(map(text, _notes(posed.body, hits))), hoverinfo="text"),
    ]


def _scene(
    posed: Posed,
    polygons: list[Polygon],
    hits: Report,
    title: str,
    within: Points | None = None,
    rings: int = 9,
) -> Plot:
    traces = _traces(posed, hits, rings)
    if polygons:
        faces = np.vstack([_trapezoids(polygon) for polygon in polygons])
        edges = [np.stack([p.vertices, np.roll(p.vertices, -1, axis=0)], 1) for p in polygons]
        traces += [
            solid(faces, np.arange(4 * len(faces)).reshape(-1, 4), GREY, opacity=0.35),
            lines(np.vstack(edges), INK, 3),
        ]
    # The body faces +x.
    return scene(traces, title, "schematic", within, (0.7, -1.7, 0.65), rulers=False)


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
