"""Panels side by side, and a thesis figure's number and caption."""

import warnings
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import plotly.graph_objects as go

from .. import _checks as check
from ..errors import InputError
from ._arrangement import lay_out, screen_axes
from ._captions import CAPTIONS
from ._style import TEMPLATE, Plot, Trace

Columns = int | Sequence[int] | None


def panels(*plots: go.Figure, columns: Columns = None, height: int | None = None) -> Plot:
    """Lay single-panel figures out in rows, with one legend and one colour scale.

    Parameters
    ----------
    *plots
        The panels, row by row.
    columns
        The number of panels in a row, or a list with a number for each row. By default there are
        two in a row, or three if that is all of them.
    height
        The most that a row may take, in pixels. By default it follows the row's content.

    Examples
    --------
    >>> import bladderlib as bl
    >>> coarse, fine = (bl.plots.mesh(bl.box_mesh(n, 3), f"n = {n}") for n in (3, 5))
    >>> figure = bl.plots.panels(coarse, fine)
    """
    return Plot(*arrange(plots, columns, height))


def figure(
    number: str, *plots: go.Figure, columns: Columns = None, height: int | None = None
) -> Plot:
    """Lay panels out as one of the thesis's figures. A notebook shows its caption under it.

    The command ``bladderlib figures`` collects each one that a notebook displays. For a figure of
    your own, use `panels`.

    Parameters
    ----------
    number
        The figure's number in the thesis, such as "2.1".
    *plots
        The panels, row by row.
    columns
        The number of panels in a row, or a list with a number for each row.
    height
        The most that a row may take, in pixels. By default it follows the row's content.
    """
    check.option("number", number, CAPTIONS)
    traces, layout = arrange(plots, columns, height)
    layout["meta"]["figure"] = number
    return Plot(traces, layout)


def arrange(
    plots: Sequence[go.Figure], columns: Columns = None, height: int | None = None
) -> tuple[list[Trace], dict[str, Any]]:
    """The traces and layout of `panels`."""
    rows = _rows(check.count("the number of panels", len(plots), 1), columns)
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    described, scales = [], []
    for plot in plots:
        check.instance("each panel", plot, go.Figure)
        source = plot.layout.to_plotly_json()
        meta = source["meta"] if isinstance(source.get("meta"), dict) else {}
        if "rows" in meta:
            raise InputError("each panel must be a single plot; pass them one by one")
        links = _place(layout, source)
        traces += [trace.to_plotly_json() | links for trace in plot.data]
        panel = meta.get("panels", [{"tallest": 400}])[0]
        panel = _as_viewed(panel, source["scene"]) if "extent" in panel else panel
        panel |= {"axes": links.get("scene") or links["xaxis"].replace("x", "xaxis")}
        panel |= {"tallest": check.count("height", height, 50)} if height else {}
        described.append(panel | {"title": plot.layout.title.text or ""})
        scales += [source["coloraxis"]] if "cmin" in source.get("coloraxis", {}) else []
    if len(titles := {s.get("colorbar", {}).get("title", {}).get("text") for s in scales}) > 1:
        named = " and ".join(sorted(map(repr, titles)))
        warnings.warn(f"the panels share one colour bar, but show {named}", stacklevel=3)
    if scales:
        low, high = min(s["cmin"] for s in scales), max(s["cmax"] for s in scales)
        layout["coloraxis"] = scales[0] | {"cmin": low, "cmax": high}
    layout |= {"template": TEMPLATE, "showlegend": _share_legend(traces), "uirevision": "kept"}
    return traces, lay_out(traces, layout | {"meta": {"panels": described, "rows": rows}})


def _as_viewed(panel: dict[str, Any], scene: dict[str, Any]) -> dict[str, Any]:
    """A 3D panel's framing, after any change that its owner has made to the camera or the axes."""
    camera, ranges = scene["camera"], [scene[f"{a}axis"].get("range") for a in "xyz"]
    eye, centre = (np.array([camera[key][a] for a in "xyz"]) for key in ("eye", "center"))
    if None in ranges or not eye[:2].any() or camera["projection"]["type"] != "orthographic":
        return {"tallest": panel["tallest"]}  # plotly frames it
    if np.allclose(screen_axes(eye - centre), screen_axes(panel["eye"])):
        return panel
    corners = np.array(list(product(*ranges))) @ screen_axes(eye).T
    return panel | {
        "eye": eye.tolist(),
        "extent": [corners.min(0).tolist(), corners.max(0).tolist()],
    }


def _rows(count: int, columns: Columns) -> list[int]:
    """The room in each row, as a number of panels."""
    if not isinstance(columns, Sequence):
        across = check.count("columns", columns or (3 if count == 3 else min(count, 2)), 1)
        return [across] * -(-count // across)
    rows = [check.count("each of columns", across, 1) for across in columns]
    if sum(rows) != count:
        raise InputError(f"columns adds up to {sum(rows)} panels, but there are {count}")
    return rows


def _place(layout: dict[str, Any], source: dict[str, Any]) -> Trace:
    """Copy a panel's axes into the layout. Returns what ties a trace to them."""
    kind = "scene" if "scene" in source else "xaxis"
    taken = sum(key.startswith(kind) for key in layout)
    tag = str(taken + 1) if taken else ""
    if kind == "scene":
        layout[f"scene{tag}"] = source["scene"]
        return {"scene": f"scene{tag}"}
    layout[f"xaxis{tag}"] = source.get("xaxis", {}) | {"anchor": f"y{tag}"}
    layout[f"yaxis{tag}"] = source.get("yaxis", {}) | {"anchor": f"x{tag}"}
    if "scaleanchor" in layout[f"yaxis{tag}"]:
        layout[f"yaxis{tag}"]["scaleanchor"] = f"x{tag}"
    for extras in ("annotations", "shapes"):
        for item in source.get(extras, []):
            # A line across a whole panel is placed in "domain" units, and stays so.
            domain = {a: " domain" * item.get(f"{a}ref", "").endswith("domain") for a in "xy"}
            refs = {f"{a}ref": a + tag + domain[a] for a in "xy"}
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
