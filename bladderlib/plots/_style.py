"""One look for every figure, and the panels that all of them are made of."""

import json
from html import escape
from itertools import product
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import make_colorscale, sample_colorscale
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .. import _checks as check
from .._values import Floats, Indices, Points
from ._arrangement import FONT, SMALL_FONT, lay_out, screen_axes
from ._captions import CAPTIONS

Trace = dict[str, Any]

LABELS = ("measured", "simulated", "synthetic", "schematic")
CONFIG = {"displaylogo": False, "showSendToCloud": False, "responsive": True}
MIME = "application/vnd.plotly.v1+json"

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, RED, GREEN, AMBER, PINK, SKY = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#e69f00",
    "#cc79a7",
    "#56b4e9",
)
INK, GREY, PALE, SKIN = "#26323c", "#8a96a0", "#e4e9ed", "#b5d9ee"
CURVE_COLORS = (BLUE, RED, GREEN, AMBER, PINK, SKY, INK)
FAMILY_COLORS = {"structural": INK, "shear": BLUE, "bend": RED, "ridge": GREEN}
LABEL_COLORS = {"measured": RED, "simulated": BLUE, "synthetic": GREEN, "schematic": "#66727c"}

_AXIS = {
    "gridcolor": "#edf0f3",
    "showline": True,
    "linecolor": INK,
    "zeroline": False,
    "ticks": "outside",
    "tickcolor": INK,
    "tickfont": {"size": SMALL_FONT},
    "title": {"standoff": 6, "font": {"size": FONT}},
    "exponentformat": "power",
    "automargin": True,
}
_BAR = {
    "orientation": "h",
    "thickness": 13,
    "outlinewidth": 0,
    "tickfont": {"size": SMALL_FONT},
    "title": {"side": "bottom", "font": {"size": FONT}},
}
TEMPLATE = go.layout.Template(
    layout={
        "font": {"family": "Helvetica, Arial, sans-serif", "size": FONT, "color": INK},
        "colorway": CURVE_COLORS,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "xaxis": _AXIS | {"tickangle": 0},
        "yaxis": _AXIS,
        "coloraxis": {"colorbar": _BAR},
        "annotationdefaults": {"showarrow": False},
    },
    data={"scatter": [{"line": {"width": 2.5}, "marker": {"size": 7}}]},
)
EYES = {"above": (-1.0, -1.6, 0.85), "below": (-1.0, -1.6, -1.5), "low": (-0.9, -1.7, 0.5)}
SHARP = np.cos(np.radians(50))  # faces that meet at a larger angle than this have an edge between


class Plot(go.Figure):
    """A plotly figure that displays without a copy of plotly.js, and without the cloud button."""

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self._repr_mimebundle_(), raw=True)
        if number := number_of({"meta": self.layout.meta}):
            caption = "**Fig. {}. {}.** {}".format(number, *CAPTIONS[number])
            display({"text/markdown": caption, "text/plain": caption}, raw=True)

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        bundle = json.loads(self.to_json()) | {"config": CONFIG}
        return {MIME: bundle, "text/plain": "<interactive figure>"}


def number_of(layout: dict[str, Any]) -> str | None:
    """The number that `figure` gave a layout, if any."""
    meta = layout.get("meta")
    return meta["figure"] if isinstance(meta, dict) and meta.get("figure") in CAPTIONS else None


def chart(
    traces: list[Trace], title: str, label: str | None, x: str, y: str, **layout: Any
) -> Plot:
    """A 2D panel. `label` is None where each trace carries its own.

    Here and in the other panels, `height` is the most that the plotting area may take, in px.
    """
    axes = {"xaxis": {"title": {"text": x}}, "yaxis": {"title": {"text": y}}}
    for name in axes:
        axes[name] |= layout.pop(name, {})
    return _panel(traces, title, label, {"height": 290} | axes | layout)


def drawing(
    traces: list[Trace],
    title: str,
    label: str | None,
    axes: str = "xy",
    within: Any = None,
    **layout: Any,
) -> Plot:
    """A 2D panel in mm, in true proportions. With no `axes`, a diagram that has no scale."""
    plain = {"constrain": "domain", "showgrid": False} | ({} if axes else {"visible": False})
    ranges = _ranges(_extent(traces, "xy", within), 0.04)
    xaxis = plain | {"range": ranges[0]}
    yaxis = plain | {"range": ranges[1], "scaleanchor": "x"}
    x, y = (f"{name} (mm)" for name in axes or "xy")
    return chart(
        traces, title, label, x, y, **{"height": 420, "xaxis": xaxis, "yaxis": yaxis} | layout
    )


def scene(
    traces: list[Trace],
    title: str,
    label: str | None,
    within: Points | None = None,
    eye: Any = "above",
    rulers: bool = True,
    notes: Any = (),
    **layout: Any,
) -> Plot:
    """A 3D panel in mm, in true proportions, zoomed to the traces and the points `within`.

    Two points `within` stand for the box between them. `eye` is the direction of the viewer, or
    its name in EYES, and `notes` are made by `note`.
    """
    toward = np.array(EYES[eye] if isinstance(eye, str) else eye, dtype=float)
    screen, notes = screen_axes(toward), list(notes)
    if within is not None and np.shape(within) == (2, 3):
        within = np.array(list(product(*np.transpose(within))))
    seen = _extent(traces, "xyz", within)
    if rulers:
        strokes, labels = _rulers(seen.min(axis=0), seen.max(axis=0), screen)
        traces, notes = [*traces, lines(strokes / 1e3, "#66727c", 2.5)], notes + labels
        seen = np.vstack([seen, strokes.reshape(-1, 3)])
    ranges = _ranges(np.vstack([seen, *([n[a] for a in "xyz"] for n in notes)]), 0.02)
    view: dict[str, Any] = {
        f"{name}axis": {"title": {"text": f"{name} (mm)"}, "range": span, "visible": False}
        for name, span in zip("xyz", ranges, strict=True)
    }
    flat = seen @ screen.T
    framing = {"eye": toward.tolist(), "extent": [flat.min(0).tolist(), flat.max(0).tolist()]}
    view |= {"aspectmode": "manual", "annotations": notes}
    return _panel(traces, title, label, {"height": 460, "scene": view} | layout, framing)


def note(point: Any, words: str, dx: float = 0, dy: float = 0, **more: Any) -> dict[str, Any]:
    """A label for a point (2 or 3 coordinates, in m), `dx` px to its right and `dy` px above it.

    A leader line joins the two, unless the label is on the point itself.
    """
    label = dict(zip("xyz", mm(point).tolist(), strict=False))
    label |= {"text": words, "font": {"size": FONT, "color": INK}, "showarrow": bool(dx or dy)}
    if dx or dy:
        side = "center" if abs(dx) < abs(dy) / 2 else "left" if dx > 0 else "right"
        label |= {"ax": dx, "ay": -dy, "xanchor": side}
        label |= {"arrowhead": 6, "arrowsize": 0.9, "arrowwidth": 1.2, "arrowcolor": INK}
    return label | more


def _rulers(low: Floats, high: Floats, screen: Floats) -> tuple[Floats, list[dict[str, Any]]]:
    """Three rulers along the outline of a box, in mm: their strokes, (S, 2, 3), and their labels.

    They stand in for plotly's own 3D axes, whose slanted text leaves little room for the subject.
    """
    longest = (high - low).max() or 1.0
    corners = np.array(list(product(*zip(low, high, strict=True))))
    strokes, labels = [np.empty((0, 2, 3))], []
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
            words = f"{value + 0:g}".replace("-", "−")
            labels.append(_ruler_label(mark, words, outward * [3 + 5.5 * len(words), 11]))
        if axis == 2:
            labels.append(_ruler_label(ends[1], "z (mm)", np.array([-12, 19])))
        else:
            labels.append(_ruler_label(ends.mean(0) + tick, f"{name} (mm)", outward * [76, 39]))
    return np.concatenate(strokes), labels


def _round_values(low: float, high: float, spacing: float) -> Floats:
    """Multiples, from `low` to `high`, of the least round step that is at least `spacing`."""
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(spacing))
    step = steps[steps >= spacing][0]
    if high - low > 4.5 * step:
        step = steps[min(np.argmax(steps >= spacing) + 1, 3)]
    return step * np.arange(np.ceil(low / step - 0.03), np.floor(high / step + 0.03) + 1)


def _ruler_label(point: Floats, words: str, shift: Floats) -> dict[str, Any]:
    right, up = shift.round().tolist()
    return note(point / 1e3, words, xshift=right, yshift=up, font={"size": SMALL_FONT})


def _extent(traces: list[Trace], axes: str, within: Any) -> Floats:
    """Every point of the traces, and those `within`, in mm."""
    seen = [np.column_stack([np.ravel(t[a]) for a in axes]) for t in traces]
    extent = np.vstack(seen if within is None else [*seen, mm(within).reshape(-1, len(axes))])
    return extent[np.isfinite(extent).all(axis=1)]


def _ranges(points: Floats, margin: float) -> list[list[float]]:
    low, high = points.min(axis=0), points.max(axis=0)
    pad = margin * (high - low).max() or 1.0
    return np.column_stack([low - pad, high + pad]).tolist()


def _panel(
    traces: list[Trace],
    title: str,
    label: str | None,
    layout: dict[str, Any],
    framing: dict[str, Any] | None = None,
) -> Plot:
    parts = [text(title)] if title else []
    if label is not None:
        color = LABEL_COLORS[check.option("label", label, LABELS)]
        parts.append(f'<b><span style="color:{color}">{label}</span></b>')
    listed = [t if t["type"] == "image" else {"showlegend": "name" in t} | t for t in traces]
    panel = {"axes": "scene" if framing else "xaxis", "tallest": layout.pop("height")}
    frame = {
        "template": TEMPLATE,
        "title": {"text": " · ".join(parts), "font": {"size": FONT}, "x": 0.5},
        "meta": {"panels": [panel | (framing or {})]},
        "showlegend": True,
        "uirevision": "kept",  # the reader's camera and zoom survive an update
    }
    return Plot(listed, lay_out(listed, frame | layout))


def text(words: object) -> str:
    """Plotly reads tags in a string; a user's words are not tags."""
    return escape(str(words), quote=False)


def colors(title: str, low: float, high: float, diverging: bool = False) -> dict[str, Any]:
    """The colour axis of a panel."""
    if diverging:
        low, high = -max(-low, high), max(-low, high)
    scale = [BLUE, "#dfe3e6", RED] if diverging else "Viridis"
    bar = {"title": {"text": text(title)}}
    return {"cmin": float(low), "cmax": float(high), "colorscale": scale, "colorbar": bar}


def mm(metres: Any) -> Floats:
    return 1e3 * np.asarray(metres, dtype=float)


def _coordinates(points: Points) -> Trace:
    columns = mm(points).reshape(-1, np.shape(points)[-1]).T.astype(np.float32)
    return dict(zip("xyz", np.ascontiguousarray(columns), strict=False))


def _scatter(points: Points, **style: Any) -> Trace:
    kind = "scatter3d" if np.shape(points)[-1] == 3 else "scatter"
    return {"type": kind, **_coordinates(points), **style}


def lines(
    paths: Any, color: Any = INK, width: float = 1.5, dash: str = "solid", **more: Any
) -> Trace:
    """Polylines, (..., points, 2 or 3) in m, as one trace."""
    paths = np.asarray(paths, dtype=float)
    gaps = np.full_like(paths[..., :1, :], np.nan)
    line = {"color": color, "width": width, "dash": dash}
    style = {"mode": "lines", "line": line, "hoverinfo": "skip"} | more
    return _scatter(np.concatenate([paths, gaps], axis=-2), **style)


def dots(points: Any, color: Any = INK, size: float = 4, **more: Any) -> Trace:
    """Markers at (..., 2 or 3) in m. `color` is one colour, or a value for each."""
    marker = {"color": color, "size": size} | more.pop("marker", {})
    if not isinstance(color, str):
        marker |= {"color": np.ravel(color), "coloraxis": "coloraxis"}
    return _scatter(points, **{"mode": "markers", "marker": marker} | more)


def words(points: Any, texts: Any, size: int = FONT, color: str = INK, **more: Any) -> Trace:
    style = {
        "mode": "text",
        "text": list(texts),
        "textposition": "middle center",
        "hoverinfo": "skip",
    }
    return _scatter(points, **style | {"textfont": {"size": size, "color": color}} | more)


def solid(points: Points, faces: Indices, color: Any = SKIN, **more: Any) -> Trace:
    """A shaded surface of triangles or quads. `color` is one colour, or a value for each point."""
    if faces.shape[1] == 4:
        faces = faces[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)
    paint = (
        {"color": color}
        if isinstance(color, str)
        else {"intensity": np.ravel(color), "coloraxis": "coloraxis"}
    )
    light = {"ambient": 0.6, "diffuse": 0.48, "specular": 0.04, "fresnel": 0.02}
    # Plotly scales the scene to a unit box, in which its default thresholds discard small faces.
    light |= {"facenormalsepsilon": 0, "vertexnormalsepsilon": 0}
    return {
        "type": "mesh3d",
        **_coordinates(points),
        **dict(zip("ijk", np.ascontiguousarray(faces.T, dtype=np.int32), strict=True)),
        "lighting": light,
        "lightposition": {"x": -25_000, "y": 100_000, "z": -15_000},
        "hoverinfo": "x+y+z",
        **paint,
        **more,
    }


def patches(points: Points, faces: Indices) -> tuple[Indices, Indices, Indices]:
    """Cut a surface along its sharp edges, so that shading does not round them off.

    Returns `nodes`, new `faces` and the sharp `edges`: draw `solid(x[nodes], faces)` and
    `lines(x[edges])`, for these points or for any later positions `x` of them.
    """
    corners, sides = points[faces], faces.shape[1]
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, -1] - corners[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)
    edges = np.sort(np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1).reshape(-1, 2))
    order = np.lexsort(edges.T)
    twins = np.flatnonzero((edges[order[1:]] == edges[order[:-1]]).all(axis=1))
    one, other = order[twins] // sides, order[twins + 1] // sides
    smooth = np.abs((normals[one] * normals[other]).sum(axis=1)) > SHARP
    joined = coo_array((np.ones(smooth.sum()), (one[smooth], other[smooth])), (len(faces),) * 2)
    patch = connected_components(joined, directed=False)[1].astype(np.int64)
    copies, cut = np.unique(patch[:, None] * len(points) + faces, return_inverse=True)
    return copies % len(points), cut.reshape(faces.shape), edges[order[twins[~smooth]]]


def grid_quads(rows: int, columns: int) -> Indices:
    cell = np.arange(rows * columns).reshape(rows, columns)
    return np.stack([cell[:-1, :-1], cell[1:, :-1], cell[1:, 1:], cell[:-1, 1:]], -1).reshape(-1, 4)


def colored_links(ends: Points, values: Floats, axis: dict[str, Any], width: float) -> list[Trace]:
    """Segments, (L, 2, 2 or 3), coloured by value: in bands, since a 2D line has but one colour."""
    scale = go.layout.Coloraxis(axis).colorscale
    span = (axis["cmax"] - axis["cmin"]) or 1.0
    band = np.rint(20 * np.clip((values - axis["cmin"]) / span, 0, 1))
    shades = sample_colorscale(make_colorscale([c for _, c in scale]), np.linspace(0, 1, 21))
    traces = [lines(ends[band == i], c, width) for i, c in enumerate(shades) if (band == i).any()]
    return [*traces, dots(ends.mean(axis=1), values, 0.1, text=[f"{v:.2f}" for v in values])]
