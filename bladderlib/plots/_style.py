"""One look for every figure, and the flat panels and traces that they are made of."""

import json
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import make_colorscale, sample_colorscale

from .. import _checks as check
from .._values import Floats, Indices, Points
from ._arrangement import FONT, SMALL_FONT, lay_out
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
    data={"scatter": [{"line": {"width": 2.5, "simplify": False}, "marker": {"size": 7}}]},
)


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
    return panel_of(traces, title, label, {"height": 290} | axes | layout)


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
    ranges = padded_ranges(extent_of(traces, "xy", within), 0.04)
    xaxis = plain | {"range": ranges[0]}
    yaxis = plain | {"range": ranges[1], "scaleanchor": "x"}
    x, y = (f"{name} (mm)" for name in axes or "xy")
    return chart(
        traces, title, label, x, y, **{"height": 420, "xaxis": xaxis, "yaxis": yaxis} | layout
    )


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


def extent_of(traces: list[Trace], axes: str, within: Any) -> Floats:
    """Every point of the traces, and those `within`, in mm."""
    seen = [np.column_stack([np.ravel(t[a]) for a in axes]) for t in traces]
    extent = np.vstack(seen if within is None else [*seen, mm(within).reshape(-1, len(axes))])
    return extent[np.isfinite(extent).all(axis=1)]


def padded_ranges(points: Floats, margin: float) -> list[list[float]]:
    low, high = points.min(axis=0), points.max(axis=0)
    pad = margin * (high - low).max() or 1.0
    return np.column_stack([low - pad, high + pad]).tolist()


def panel_of(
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


def coordinates(points: Points) -> Trace:
    columns = mm(points).reshape(-1, np.shape(points)[-1]).T.astype(np.float32)
    return dict(zip("xyz", np.ascontiguousarray(columns), strict=False))


def _scatter(points: Points, **style: Any) -> Trace:
    kind = "scatter3d" if np.shape(points)[-1] == 3 else "scatter"
    return {"type": kind, **coordinates(points), **style}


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


def evenly(length: int, most: int) -> Indices:
    """At most that many indices into `length` items, evenly spread from the first to the last."""
    return np.linspace(0, length - 1, min(most, length)).round().astype(int)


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
