"""Panels side by side, and a thesis figure's number and caption."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from .. import _checks as check
from ..errors import InputError
from ._captions import CAPTIONS
from ._style import TEMPLATE, Plot, Trace, fitted

WIDTH = 900  # px: gaps are laid out for this width, and stretch with the page
HEAD, AXIS, LEGEND, LINE = 34, 52, 30, 17  # px


def panels(*plots: go.Figure, columns: int | None = None, height: int | None = None) -> Plot:
    """Lay single-panel figures out in rows, with one legend and one colour scale.

    `height` is each row's, in pixels.
    """
    return Plot(*arrange(plots, columns, height))


def figure(
    number: str, *plots: go.Figure, columns: int | None = None, height: int | None = None
) -> Plot:
    """Panels as the thesis's figure of that number, with its title and caption.

    `bladderlib figures` collects each one that a notebook displays.
    """
    title, caption = CAPTIONS[check.option("number", number, CAPTIONS)]
    traces, layout = arrange(plots, columns, height)
    wrapped = textwrap.wrap(caption, 135)
    below = layout["margin"]["b"]
    layout["margin"]["t"] += 36
    layout["margin"]["b"] += LINE * len(wrapped) + 14
    layout["height"] += 36 + LINE * len(wrapped) + 14
    layout["meta"] = {"figure": number}
    layout["title"] = {
        "text": f"<b>Fig. {number}</b>  {title}",
        "font": {"size": 16},
        **{"x": 0, "xanchor": "left", "y": 1, "yanchor": "top", "pad": {"l": 14, "t": 14}},
    }
    note = {"text": "<br>".join(wrapped), "align": "left", "xanchor": "left", "yanchor": "top"}
    layout["annotations"].append(
        _paper(0, 0) | note | {"yshift": -below - 4, "xshift": 12 - layout["margin"]["l"]}
    )
    return Plot(traces, layout)


def arrange(
    plots: Sequence[go.Figure], columns: int | None = None, height: int | None = None
) -> tuple[list[Trace], dict[str, Any]]:
    for plot in plots:
        check.instance("each panel", plot, go.Figure)
        if plot.layout.meta:
            raise InputError("each panel must be a single plot; pass them one by one")
    count = check.count("the number of panels", len(plots), 1)
    columns = check.count("columns", columns or (2 if count == 4 else min(count, 3)), 1)
    rows = -(-count // columns)
    sources = [plot.layout.to_plotly_json() for plot in plots]
    flat = [s for s in sources if "scene" not in s]
    ruled = any(s.get("xaxis", {}).get("visible", True) for s in flat)
    tallest = max(s.get("height", 380) for s in sources) - 80
    row = check.count("height", height or min(tallest, (700 if flat else 600) // columns), 50)
    gap_x, gap_y = (75 if ruled else 10) / WIDTH, HEAD + AXIS * ruled
    inner = rows * row + (rows - 1) * gap_y

    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    width = (1 + gap_x) / columns
    for at, (plot, source) in enumerate(zip(plots, sources, strict=True)):
        left, top = at % columns * width, 1 - at // columns * (row + gap_y) / inner
        box = np.clip([[left, left + width - gap_x], [top - row / inner, top]], 0, 1).tolist()
        if "scene" in source:
            box[0][1] = min(box[0][1] + 0.6 * gap_x * ruled, 1)  # it has no ruler to leave room for
            source["scene"] = fitted(
                source["scene"], (width - gap_x) * (WIDTH - 40 - 100 * ("coloraxis" in source)), row
            )
        links = _place(layout, source, *box)
        traces += [trace.to_plotly_json() | links for trace in plot.data]
        head = {"text": plot.layout.title.text or "", "font": {"size": 13}, "yshift": 4}
        layout["annotations"].append(
            _paper(sum(box[0]) / 2, top) | head | {"yanchor": "bottom", "xanchor": "center"}
        )

    named = _share_legend(traces)
    if scales := [s["coloraxis"] for s in sources if "coloraxis" in s]:
        low, high = min(s["cmin"] for s in scales), max(s["cmax"] for s in scales)
        layout["coloraxis"] = scales[0] | {"cmin": low, "cmax": high}
    under = AXIS if ruled else 8
    margin = {"l": 65 if ruled else 14, "r": 20, "t": HEAD, "b": under + LEGEND * named}
    return traces, layout | {
        "template": TEMPLATE,
        "margin": margin,
        "height": inner + margin["t"] + margin["b"],
        "legend": {
            "orientation": "h",
            "x": 0.5,
            "xanchor": "center",
            "y": -under / inner,
            "yanchor": "top",
            "itemsizing": "constant",
        },
        "showlegend": named,
        "meta": {"panels": count},
        "uirevision": "kept",
    }


def _paper(x: float, y: float) -> dict[str, Any]:
    return {"x": x, "y": y, "xref": "paper", "yref": "paper"}


def _place(layout: dict[str, Any], source: dict[str, Any], x: list[float], y: list[float]) -> Trace:
    """Copy a panel's axes into the layout. Returns what ties a trace to them."""
    kind = "scene" if "scene" in source else "xaxis"
    taken = sum(key.startswith(kind) for key in layout)
    tag = str(taken + 1) if taken else ""
    if kind == "scene":
        layout[f"scene{tag}"] = source["scene"] | {"domain": {"x": x, "y": y}}
        return {"scene": f"scene{tag}"}
    layout[f"xaxis{tag}"] = source.get("xaxis", {}) | {"domain": x, "anchor": f"y{tag}"}
    layout[f"yaxis{tag}"] = source.get("yaxis", {}) | {"domain": y, "anchor": f"x{tag}"}
    if "scaleanchor" in layout[f"yaxis{tag}"]:
        layout[f"yaxis{tag}"]["scaleanchor"] = f"x{tag}"
    for extras in ("annotations", "shapes"):
        for item in source.get(extras, []):
            refs = {f"{a}ref": a + tag for a in "xy"}
            arrows = {f"a{a}ref": a + tag for a in "xy" if item.get(f"a{a}ref") == a}
            layout[extras].append(item | refs | arrows)
    return {"xaxis": f"x{tag}", "yaxis": f"y{tag}"}


def _share_legend(traces: list[Trace]) -> bool:
    """Let one entry stand for all traces of a name. Returns whether there is any."""
    names = set()
    for trace in traces:
        if "name" in trace and trace.get("showlegend", True):
            trace |= {"legendgroup": trace["name"], "showlegend": trace["name"] not in names}
            names.add(trace["name"])
    return bool(names)
