"""One look for every figure, and the panels that all of them are made of."""

import json
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import make_colorscale, sample_colorscale

from .. import _checks as check
from .._values import Floats, Indices, Points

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
LABEL_COLORS = {"measured": RED, "simulated": BLUE, "synthetic": GREEN, "schematic": GREY}

_AXIS = {
    "gridcolor": PALE,
    "linecolor": GREY,
    "zeroline": False,
    "ticks": "outside",
    "tickcolor": GREY,
}
_WALL = {"gridcolor": PALE, "zeroline": False, "showspikes": False, "tickfont": {"size": 10}}
TEMPLATE = go.layout.Template(
    layout={
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 12, "color": INK},
        "colorway": CURVE_COLORS,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "xaxis": _AXIS | {"title": {"standoff": 6}, "exponentformat": "power"},
        "yaxis": _AXIS | {"title": {"standoff": 6}, "exponentformat": "power"},
        "scene": {f"{a}axis": _WALL | {"title": {"font": {"size": 11}}} for a in "xyz"},
        "coloraxis": {"colorbar": {"thickness": 12, "outlinewidth": 0, "title": {"side": "right"}}},
        "annotationdefaults": {"showarrow": False},
    }
)
EYES = {"above": (-1.0, -1.6, 0.85), "below": (-1.0, -1.6, -1.5), "low": (-0.9, -1.7, 0.5)}


class Plot(go.Figure):
    """A plotly figure that displays without a copy of plotly.js, and without the cloud button."""

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self._repr_mimebundle_(), raw=True)

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        bundle = json.loads(self.to_json()) | {"config": CONFIG}
        return {MIME: bundle, "text/plain": "<interactive figure>"}


def chart(
    traces: list[Trace], title: str, label: str | None, x: str, y: str, **layout: Any
) -> Plot:
    """A 2D panel. `label` is None where each trace carries its own."""
    axes = {"xaxis": {"title": {"text": x}}, "yaxis": {"title": {"text": y}}}
    for name in axes:
        axes[name] |= layout.pop(name, {})
    return _panel(traces, title, label, {"height": 380} | axes | layout)


def drawing(
    traces: list[Trace],
    title: str,
    label: str | None,
    axes: str = "xy",
    within: Any = None,
    **layout: Any,
) -> Plot:
    """A 2D panel in mm, in true proportions. With no `axes`, a diagram that has no scale."""
    bare = {} if axes else {"visible": False}
    ranges = _ranges(traces, "xy", within, 0.05)
    xaxis = {"constrain": "domain", "range": ranges[0]} | bare
    yaxis = {"constrain": "domain", "range": ranges[1], "scaleanchor": "x"} | bare
    x, y = (f"{name} (mm)" for name in axes or "xy")
    return chart(traces, title, label, x, y, xaxis=xaxis, yaxis=yaxis, **layout)


def scene(
    traces: list[Trace],
    title: str,
    label: str | None,
    within: Points | None = None,
    eye: str = "above",
    **layout: Any,
) -> Plot:
    """A 3D panel in mm, in true proportions, that takes in the traces and the points `within`."""
    ranges = _ranges(traces, "xyz", within, 0.02)
    sides = np.ptp(ranges, axis=1)
    view: dict[str, Any] = {
        f"{name}axis": {
            "title": {"text": f"{name} (mm)"},
            "range": ranges[i],
            "nticks": int(2.5 + 4 * sides[i] / sides.max()),
        }
        for i, name in enumerate("xyz")
    }
    view["aspectratio"] = dict(zip("xyz", sides / sides.max(), strict=True))
    view["camera"] = {
        "eye": dict(zip("xyz", EYES[eye], strict=True)),
        "projection": {"type": "orthographic"},
    }
    layout = {"height": 500} | layout
    layout["scene"] = fitted(view | {"aspectmode": "manual"}, 600, layout["height"] - 45)
    return _panel(traces, title, label, layout)


def _ranges(traces: list[Trace], axes: str, within: Any, margin: float) -> list[list[float]]:
    seen = [np.column_stack([np.ravel(t[a]) for a in axes]) for t in traces]
    extent = np.vstack(seen if within is None else [*seen, mm(within).reshape(-1, len(axes))])
    low, high = np.nanmin(extent, axis=0), np.nanmax(extent, axis=0)
    pad = margin * (high - low).max() or 1.0
    return np.column_stack([low - pad, high + pad]).tolist()


def fitted(view: dict[str, Any], width: float, height: float) -> dict[str, Any]:
    """A scene scaled to fill a panel of that many pixels, with room left for its axes' labels.

    Under an orthographic camera, plotly shows two units of the aspect ratio from top to bottom.
    """
    if view.get("camera", {}).get("projection") != {"type": "orthographic"}:
        return view
    eye, sides = (
        np.array([v[a] for a in "xyz"]) for v in (view["camera"]["eye"], view["aspectratio"])
    )
    right = np.cross([0, 0, 1], eye)
    screen = np.array([right, np.cross(eye, right)])
    screen /= np.linalg.norm(screen, axis=1, keepdims=True)
    room = np.array([0.88 * width - 60, 0.9 * height - 30])
    sides *= (room / (np.abs(screen) @ sides)).min() / (height / 2)
    centre = -0.06 * screen[1] - 20 / height * screen[0]
    return view | {
        "aspectratio": dict(zip("xyz", sides.tolist(), strict=True)),
        "camera": view["camera"] | {"center": dict(zip("xyz", centre.tolist(), strict=True))},
    }


def _panel(traces: list[Trace], title: str, label: str | None, layout: dict[str, Any]) -> Plot:
    parts = [text(title)] if title else []
    if label is not None:
        color = LABEL_COLORS[check.option("label", label, LABELS)]
        parts.append(f'<b><span style="color:{color}">{label}</span></b>')
    side = 10 if "scene" in layout else 65
    frame = {
        "template": TEMPLATE,
        "title": {"text": " · ".join(parts), "font": {"size": 13}, "x": 0.5},
        "margin": {"l": side, "r": 20, "t": 45, "b": side - 10},
        "showlegend": True,
        "uirevision": "kept",  # the reader's camera and zoom survive an update
    }
    listed = [t if t["type"] == "image" else {"showlegend": "name" in t} | t for t in traces]
    return Plot(listed, frame | layout)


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


def words(points: Any, texts: Any, size: int = 13, color: str = INK, **more: Any) -> Trace:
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
    light = {"ambient": 0.72, "diffuse": 0.4, "specular": 0.05, "fresnel": 0.05}
    # Plotly scales the scene to a unit box, in which its default thresholds discard small faces.
    light |= {"facenormalsepsilon": 0, "vertexnormalsepsilon": 0}
    return {
        "type": "mesh3d",
        **_coordinates(points),
        **dict(zip("ijk", np.ascontiguousarray(faces.T, dtype=np.int32), strict=True)),
        "lighting": light,
        "hoverinfo": "x+y+z",
        **paint,
        **more,
    }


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
