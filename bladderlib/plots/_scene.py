"""3D panels, with their rulers, and shaded surfaces."""

from itertools import product
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .. import _checks as check
from .._values import Floats, Indices, Points
from ..errors import InputError
from ._arrangement import SMALL_FONT, screen_axes
from ._style import SKIN, Plot, Trace, coordinates, extent_of, lines, note, padded_ranges, panel_of

Eye = ArrayLike | Literal["above", "low"]  # the viewer's direction (x, y, z), or its name in EYES
EYES = {"above": (-1.0, -1.6, 0.85), "low": (-0.9, -1.7, 0.5)}
SHARP = np.cos(np.radians(50))  # faces that meet at a larger angle than this have an edge between


def scene(
    traces: list[Trace],
    title: str,
    label: str | None,
    within: Points | None = None,
    eye: Eye = "above",
    rulers: bool = True,
    notes: Any = (),
    **layout: Any,
) -> Plot:
    """A 3D panel in mm, in true proportions, zoomed to the traces and the points `within`.

    Two points `within` stand for the box between them. `eye` is the direction of the viewer, or
    its name in EYES, and `notes` are made by `note`.
    """
    toward = direction(eye)
    screen, notes = screen_axes(toward), list(notes)
    if within is not None and np.shape(within) == (2, 3):
        within = np.array(list(product(*np.transpose(within))))
    seen = extent_of(traces, "xyz", within)
    if rulers:
        strokes, labels = _rulers(seen.min(axis=0), seen.max(axis=0), screen)
        traces, notes = [*traces, lines(strokes / 1e3, "#66727c", 2.5)], notes + labels
        seen = np.vstack([seen, strokes.reshape(-1, 3)])
    ranges = padded_ranges(np.vstack([seen, *([n[a] for a in "xyz"] for n in notes)]), 0.02)
    view: dict[str, Any] = {
        f"{name}axis": {"title": {"text": f"{name} (mm)"}, "range": span, "visible": False}
        for name, span in zip("xyz", ranges, strict=True)
    }
    flat = seen @ screen.T
    framing = {"eye": toward.tolist(), "extent": [flat.min(0).tolist(), flat.max(0).tolist()]}
    view |= {"aspectmode": "manual", "annotations": notes}
    return panel_of(traces, title, label, {"height": 460, "scene": view} | layout, framing)


def direction(eye: Eye) -> Floats:
    """The viewer's direction, from its name in EYES or its (x, y, z)."""
    toward = check.shaped("eye", EYES[eye] if isinstance(eye, str) else eye, (3,))
    if not toward[:2].any():
        raise InputError("eye must not be straight above or below the subject")
    return toward


def _rulers(low: Floats, high: Floats, screen: Floats) -> tuple[Floats, list[dict[str, Any]]]:
    """Three rulers along the outline of a box, in mm: their strokes, (S, 2, 3), and their labels.

    They stand in for plotly's own 3D axes, whose slanted text leaves little room for the subject.
    """
    longest = (high - low).max() or 1.0
    corners = np.array(list(product(*zip(low, high, strict=True))))
    strokes, labels, numbered = [np.empty((0, 2, 3))], [], list[Floats]()
    for axis, name in enumerate("xyz"):
        along = np.eye(3)[axis]
        shortening = np.linalg.norm(screen @ along)
        if shortening * (high - low)[axis] < 0.04 * longest:
            continue
        outward = np.array([[0, 1], [-1, 0]]) @ screen @ along / shortening
        outward *= -np.sign(outward[1] if abs(outward[1]) > 0.1 else outward[0])  # down, or left
        start = corners[np.argmax(corners @ screen.T @ outward)] * (1 - along)
        tick = 0.02 * longest * outward @ screen
        values = _round_values(
            low[axis], high[axis], (0.1 if axis == 2 else 0.16) * longest / shortening
        )
        marks = start + tick + np.outer(values, along)
        ends = start + tick + np.outer([low[axis], high[axis]], along)
        strokes += [ends[None], np.stack([marks, marks + tick], axis=1)]
        for mark, value in zip(marks + tick, values, strict=True):
            place = start + value * along
            if axis == 1 and any(np.linalg.norm(place - p) < 0.02 * longest for p in numbered):
                continue  # at the corner where the rulers meet, there is room for one number
            numbered.append(place)
            words = f"{value + 0:g}".replace("-", "−")
            labels.append(_ruler_label(mark, words, outward * [3 + 5.5 * len(words), 11]))
        if axis == 2:
            labels.append(_ruler_label(ends[1], "z (mm)", np.array([-12, 19])))
        else:
            labels.append(_ruler_label(ends.mean(0) + tick, f"{name} (mm)", outward * [76, 39]))
    return np.concatenate(strokes), labels


def _round_values(low: float, high: float, spacing: float) -> Floats:
    """Multiples, from `low` to `high`, of the least round step that is at least `spacing`.

    A ruler too short for two of them has a round value at each end.
    """
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(spacing))
    step = steps[steps >= spacing][0]
    if high - low > 4.5 * step:
        step = steps[min(np.argmax(steps >= spacing) + 1, 3)]
    values = step * np.arange(np.ceil(low / step - 0.03), np.floor(high / step + 0.03) + 1)
    ends = steps[0] * np.array([np.ceil(low / steps[0]), np.floor(high / steps[0])])
    return ends if len(values) < 2 and ends[1] - ends[0] > 0.7 * spacing else values


def _ruler_label(point: Floats, words: str, shift: Floats) -> dict[str, Any]:
    right, up = shift.round().tolist()
    return note(point / 1e3, words, xshift=right, yshift=up, font={"size": SMALL_FONT})


def solid(points: Points, faces: Indices, color: Any = SKIN, **more: Any) -> Trace:
    """A shaded surface of triangles or quads. `color` is one colour, or a value for each point."""
    if faces.shape[1] == 4:
        faces = faces[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)
    paint = (
        {"color": color}
        if isinstance(color, str)
        else {"intensity": np.ravel(color), "coloraxis": "coloraxis"}
    )
    light = {"ambient": 0.64, "diffuse": 0.42, "specular": 0.04, "fresnel": 0.02}
    # Plotly scales the scene to a unit box, in which its default thresholds discard small faces.
    light |= {"facenormalsepsilon": 0, "vertexnormalsepsilon": 0}
    return {
        "type": "mesh3d",
        **coordinates(points),
        **dict(zip("ijk", np.ascontiguousarray(faces.T, dtype=np.int32), strict=True)),
        "lighting": light,
        # From above and to the left. Under an orthographic camera, z counts far more than x and y.
        "lightposition": {"x": -25_000, "y": 100_000, "z": -350},
        "hoverinfo": "x+y+z",
        **paint,
        **more,
    }


def face_normals(points: Points, faces: Indices) -> Points:
    """The unit normal of each triangle or quad."""
    corners = points[faces]
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, -1] - corners[:, 1])
    return normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)


def patches(points: Points, faces: Indices) -> tuple[Indices, Indices, Indices]:
    """Cut a surface along its sharp edges, so that shading does not round them off.

    Returns `nodes`, new `faces` and the sharp `edges`: draw `solid(x[nodes], faces)` and
    `lines(x[edges])`, for these points or for any later positions `x` of them.
    """
    normals, sides = face_normals(points, faces), faces.shape[1]
    nodes, corners = faces.ravel(), _sides(np.arange(faces.size).reshape(faces.shape))
    corners = np.take_along_axis(corners, nodes[corners].argsort(axis=1), axis=1)
    edges = nodes[corners]
    order = np.lexsort(edges.T)
    twins = np.flatnonzero((edges[order[1:]] == edges[order[:-1]]).all(axis=1))
    one, other = order[twins], order[twins + 1]
    smooth = np.vecdot(normals[one // sides], normals[other // sides]) > SHARP
    # Two faces' corners stay one node only if smooth edges lead from the one to the other.
    pairs = corners[one[smooth]].ravel(), corners[other[smooth]].ravel()
    joined = coo_array((np.ones(len(pairs[0])), pairs), (faces.size,) * 2)
    copy = connected_components(joined, directed=False)[1].astype(np.int64)
    first = np.unique(copy, return_index=True)[1]
    return nodes[first], copy.reshape(faces.shape), edges[one[~smooth]]


def face_edges(faces: Indices) -> tuple[Indices, Indices]:
    """The two nodes of each edge, (E, 2), and the numbers of each face's edges, like `faces`."""
    edges, numbers = np.unique(np.sort(_sides(faces)), axis=0, return_inverse=True)
    return edges, numbers.reshape(faces.shape)


def _sides(faces: Indices) -> Indices:
    return np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1).reshape(-1, 2)
