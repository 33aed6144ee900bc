"""Where each panel, title, legend and colour bar goes, in pixels.

A layout's `meta` lists its `panels`, and how many go in each of its `rows`. So a finished figure
can be laid out again: in one column for a phone, say.
"""

import re
from html import unescape
from typing import Any, NamedTuple

import numpy as np

from .._values import Floats
from ..errors import InputError

Layout = dict[str, Any]

# Printed 85 mm wide, as in a journal's column, this text is 5 to 6 points high.
WIDTH, FONT, SMALL_FONT = 720, 17, 15
LINE, LETTER = 21, 0.52  # a line of text in px, and a letter's usual width as a share of its size
EDGE, Y_AXIS, X_AXIS, BAR = 10, 70, 56, 68  # px: the room that each takes
WORD = re.compile(r"(?:<[a-z/][^<>]*>|[^ ])+")


class _Box(NamedTuple):
    """A panel's plotting area, in px from the figure's upper left."""

    panel: Layout
    title: str
    left: float
    right: float
    top: float
    bottom: float


def lay_out(traces: list[dict[str, Any]], layout: Layout, width: int = WIDTH) -> Layout:
    """Give `layout` its size, and each of its panels a place in it. Changes it, and returns it."""
    boxes, keys, height = _stack(traces, layout, width)
    left, top = min(box.left for box in boxes), boxes[0].top
    across, down = width - EDGE - left, max(box.bottom for box in boxes) - top

    def paper(x: float, y: float) -> dict[str, Any]:
        """Plotly measures from the lower left of all the panels, in units of their extent."""
        return {"x": float((x - left) / across), "y": float(1 - (y - top) / down)}

    notes = [note for note in layout.get("annotations", []) if note.get("name") != "heading"]
    for box in boxes:
        low, high = paper(box.left, box.bottom), paper(box.right, box.top)
        x, y = (np.clip([low[axis], high[axis]], 0, 1).tolist() for axis in "xy")
        name = box.panel["axes"]
        if name.startswith("scene"):
            layout[name] |= {"domain": {"x": x, "y": y}} | _camera(layout[name], box)
        else:
            layout[name]["domain"], layout["y" + name[1:]]["domain"] = x, y
        if box.title:
            at = paper((box.left + box.right) / 2, box.top - 3) | {"xref": "paper", "yref": "paper"}
            anchor = {"xanchor": "center", "yanchor": "bottom"}
            notes.append({"name": "heading", "text": box.title} | at | anchor)

    hanging = {"xanchor": "center", "yanchor": "top"}
    if "bar" in keys:
        size = {"len": min(400, 0.8 * width), "lenmode": "pixels", "ypad": 0}
        bar = layout["coloraxis"].get("colorbar", {}) | size | paper(width / 2, keys["bar"])
        layout["coloraxis"] = layout["coloraxis"] | {"colorbar": bar | hanging}
    look = {"orientation": "h", "itemsizing": "constant", "tracegroupgap": 0} | hanging
    at = paper(width / 2, keys.get("legend", height))
    margin = {"l": left, "r": EDGE, "t": top, "b": height - top - down}
    layout["legend"] = layout.get("legend", {}) | look | at
    layout["margin"] = {side: round(pixels) for side, pixels in margin.items()}
    layout |= {"annotations": notes, "width": width, "height": round(height)}
    return layout


def _stack(
    traces: list[dict[str, Any]], layout: Layout, width: int
) -> tuple[list[_Box], dict[str, float], float]:
    """The panels' boxes, the tops of the colour "bar" and the "legend", and the whole height.

    Each of those two goes under the last row that it explains.
    """
    named = [
        t for t in traces if t.get("name") and (t.get("showlegend", True) or "legendgroup" in t)
    ]
    named = named if layout.get("showlegend", True) else []
    shaded = [t for t in traces if "coloraxis" in t or "coloraxis" in t.get("marker", {})]
    waiting, boxes, keys, bottom = list(layout["meta"]["panels"]), [], {}, 4.0
    for across in layout["meta"].get("rows", [1]):
        row, waiting = waiting[:across], waiting[across:]
        boxes += (placed := _row(layout, row, across, width, bottom))
        bottom = 6 + max(box.bottom + X_AXIS * _has_axes(layout, box.panel) for box in placed)
        later = {panel["axes"] for panel in waiting}
        if "coloraxis" in layout and "bar" not in keys and not later & set(map(_axes_of, shaded)):
            keys["bar"], bottom = bottom + 4, bottom + BAR
        if named and "legend" not in keys and not later & set(map(_axes_of, named)):
            names = list(dict.fromkeys(trace["name"] for trace in named))
            keys["legend"] = bottom
            bottom += 12 + 25 * _legend_rows(names, width - Y_AXIS - 2 * EDGE)
    return boxes, keys, bottom


def _row(layout: Layout, panels: list[Layout], across: int, width: int, top: float) -> list[_Box]:
    axes = np.array([_has_axes(layout, panel) for panel in panels])
    # Beside a chart, which can take any shape, a 3D view has the larger share.
    charts = any(not _is_to_scale(layout, panel) for panel in panels)
    shares = np.array([1.4 if charts and "extent" in panel else 1 for panel in panels])
    shares = shares * [panel.get("share", 1) for panel in panels]
    gaps = (Y_AXIS + 12 * (np.arange(len(panels)) > 0)) * axes  # an axis's title needs air
    room = width - EDGE * (across + 1) - gaps.sum()
    if room < 40 * across:
        raise InputError(f"{across} of these panels do not fit in a row; ask for fewer columns")
    widths = room * shares / (shares.sum() + across - len(panels))
    rights = np.cumsum(EDGE + gaps + widths)
    # A lone panel has no title here, but the figure's own, which plotly places.
    titles = [
        wrapped(p.get("title", ""), w + 2 * EDGE) for p, w in zip(panels, widths, strict=True)
    ]
    top += 10 + LINE * max(title.count("<br>") + 1 for title in titles)
    heights = [_height(layout, panel, w) for panel, w in zip(panels, widths, strict=True)]
    bottoms = top + (heights + X_AXIS * axes).max() - X_AXIS * axes
    places = zip(panels, titles, rights - widths, rights, bottoms, strict=True)
    return [_Box(panel, title, x0, x1, top, y1) for panel, title, x0, x1, y1 in places]


def _axes_of(trace: dict[str, Any]) -> str:
    return trace.get("scene") or trace.get("xaxis", "x").replace("x", "xaxis")


def wrapped(words: str, width: float) -> str:
    """Text with tags in it, broken into lines of at most `width` px."""
    rows = [""]
    for word in WORD.findall(words):
        if rows[-1] and text_width(f"{rows[-1]} {word}") > width:
            rows.append("")
        rows[-1] = f"{rows[-1]} {word}".lstrip()
    return "<br>".join(filter(None, (row.strip("· ") for row in rows)))


def text_width(words: str, size: float = FONT) -> float:
    """Roughly, in px."""
    rows = (unescape(re.sub("<[^>]*>", "", row)) for row in words.split("<br>"))
    return LETTER * size * max(map(len, rows))


def screen_axes(eye: Any) -> Floats:
    """The screen's right and up, (2, 3), for a viewer in the direction `eye`, with z upright."""
    right = np.cross([0, 0, 1], eye)
    axes = np.array([right, np.cross(eye, right)])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


def _has_axes(layout: Layout, panel: Layout) -> bool:
    return panel["axes"].startswith("x") and layout[panel["axes"]].get("visible", True)


def _is_to_scale(layout: Layout, panel: Layout) -> bool:
    x, y = layout[panel["axes"]], layout.get("y" + panel["axes"][1:], {})
    return "extent" in panel or ("scaleanchor" in y and "range" in x and "range" in y)


def _height(layout: Layout, panel: Layout, width: float) -> float:
    """What a panel needs, when it is `width` px wide."""
    name = panel["axes"]
    if "extent" in panel:
        return float(_zoom(layout[name], panel, width, panel["tallest"])[2][1])
    if _is_to_scale(layout, panel):
        x, y = layout[name], layout["y" + name[1:]]
        return min(panel["tallest"], width * np.ptp(y["range"]) / np.ptp(x["range"]))
    return min(panel["tallest"], 0.9 * width)


def _zoom(
    scene: Layout, panel: Layout, width: float, height: float
) -> tuple[float, Floats, Floats]:
    """The most px for each mm at which a 3D panel's subject and labels all fit.

    Also returns the middle of all that on the screen, in mm, and its size in px.
    """
    screen = screen_axes(panel["eye"])
    places, offsets = list(panel["extent"]), [[-3, -3], [3, 3]]
    for note in scene.get("annotations", []):
        size = note.get("font", {}).get("size", FONT)
        rows = note["text"].count("<br>") + 1
        half = np.array([text_width(note["text"], size) / 2 + 2, 0.65 * size * rows])
        x = note.get("xshift", 0) + note.get("ax", 0)
        x += half[0] * {"left": 1, "right": -1}.get(note.get("xanchor"), 0)
        middle = np.array([x, note.get("yshift", 0) - note.get("ay", 0)])
        places += [screen @ [note[axis] for axis in "xyz"]] * 2
        offsets += [middle - half, middle + half]
    at, off = np.array(places), np.array(offsets)
    apart, spare = at[:, None] - at, [width, height] - (off[:, None] - off)
    limits = spare[apart > 1e-9] / apart[apart > 1e-9]
    scale = limits[limits > 0].min() if (limits > 0).any() else 1.0
    drawn = scale * at + off
    return scale, (drawn.min(0) + drawn.max(0)) / 2 / scale, np.ptp(drawn, axis=0)


def _camera(scene: Layout, box: _Box) -> Layout:
    """An orthographic camera shows two units of plotly's aspect ratio from top to bottom."""
    panel, width, height = box.panel, box.right - box.left, box.bottom - box.top
    if "extent" not in panel:
        return {}
    scale, middle, _ = _zoom(scene, panel, width, height)
    ranges = np.array([scene[f"{axis}axis"]["range"] for axis in "xyz"])
    units, screen = 2 * scale / height, screen_axes(panel["eye"])
    centre = units * (middle - screen @ ranges.mean(axis=1)) @ screen
    sides = units * np.ptp(ranges, axis=1)
    eye = centre + 2 * np.linalg.norm(sides) * np.array(panel["eye"]) / np.linalg.norm(panel["eye"])
    ratio, eye, centre = (dict(zip("xyz", v.tolist(), strict=True)) for v in (sides, eye, centre))
    camera = {"eye": eye, "center": centre, "projection": {"type": "orthographic"}}
    return {"aspectratio": ratio, "camera": camera}


def _legend_rows(names: list[str], width: float) -> int:
    """Plotly puts entries on one row if they fit, and otherwise in columns of equal width."""
    widths = [45 + text_width(name) for name in names]
    return 1 if sum(widths) <= width else -(-len(names) // max(int(width // max(widths)), 1))
