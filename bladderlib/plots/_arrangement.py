"""Where each panel, title, legend and colour bar goes, in pixels.

A layout's `meta` lists its `panels`, and how many go in each of its `rows`. So a finished figure
can be laid out again: in one column for a phone, say.
"""

import re
from html import unescape
from typing import Any

import numpy as np

from .._values import Floats

Layout = dict[str, Any]

# Printed 85 mm wide, as in a journal's column, this text is 5 to 6 points high.
WIDTH, FONT, SMALL_FONT = 720, 17, 15
LINE, LETTER = 21, 0.52  # a line of text in px, and a letter's usual width as a share of its size
EDGE, Y_AXIS, X_AXIS, BAR = 10, 70, 56, 68  # px: the room that each takes
WORD = re.compile(r"(?:<[^>]*>|[^ <])+")


def lay_out(traces: list[dict[str, Any]], layout: Layout, width: int = WIDTH) -> Layout:
    """Give `layout` its size, and each of its panels a place in it. Changes it, and returns it."""
    waiting, boxes, bottom = list(layout["meta"]["panels"]), [], 4.0
    for across in layout["meta"].get("rows", [1]):
        row, waiting = waiting[:across], waiting[across:]
        ruled = [_has_axes(layout, panel) for panel in row]
        room = (width - EDGE - Y_AXIS * sum(ruled)) / across - EDGE
        # A lone panel has the figure's own title, which plotly places.
        titles = [wrapped(panel.get("title", ""), room + 2 * EDGE) for panel in row]
        top = bottom + 10 + LINE * max(title.count("<br>") + 1 for title in titles)
        under = [X_AXIS * has for has in ruled]
        tall = max(_height(layout, p, room) + u for p, u in zip(row, under, strict=True))
        left = float(EDGE)
        for panel, title, has_axes, below in zip(row, titles, ruled, under, strict=True):
            left += Y_AXIS * has_axes
            boxes.append((panel, title, left, left + room, top, top + tall - below))
            left += room + EDGE
        bottom = top + tall + 6

    lefts, rights, tops, bottoms = np.array([box[2:] for box in boxes]).T
    left, top = lefts.min(), tops.min()
    across, down = width - EDGE - left, bottoms.max() - top
    headings = []
    for panel, title, x0, x1, y0, y1 in boxes:
        x = np.clip([(x0 - left) / across, (x1 - left) / across], 0, 1).tolist()
        y = np.clip([1 - (y1 - top) / down, 1 - (y0 - top) / down], 0, 1).tolist()
        name = panel["axes"]
        if name.startswith("scene"):
            layout[name] |= {"domain": {"x": x, "y": y}} | _camera(
                layout[name], panel, x1 - x0, y1 - y0
            )
        else:
            layout[name]["domain"], layout["y" + name[1:]]["domain"] = x, y
        if title:
            at = {"x": sum(x) / 2, "y": y[1], "xref": "paper", "yref": "paper", "yshift": 3}
            anchor = {"xanchor": "center", "yanchor": "bottom"}
            headings.append({"name": "heading", "text": title} | at | anchor)
    others = [note for note in layout.get("annotations", []) if note.get("name") != "heading"]
    layout["annotations"] = others + headings

    def beneath(pixels: float) -> dict[str, Any]:
        middle = np.mean([left, rights.max()]) if "coloraxis" in layout else width / 2
        x, y = (middle - left) / across, 1 - (pixels - top) / down
        return {"x": float(x), "y": float(y), "xanchor": "center", "yanchor": "top"}

    if "coloraxis" in layout:
        size = {"len": min(400, 0.8 * width), "lenmode": "pixels", "ypad": 0}
        bar = layout["coloraxis"].get("colorbar", {}) | size | beneath(bottom + 4)
        layout["coloraxis"] = layout["coloraxis"] | {"colorbar": bar}
        bottom += BAR
    names = [t["name"] for t in traces if t.get("name") and t.get("showlegend", True)]
    look = {"orientation": "h", "itemsizing": "constant", "tracegroupgap": 0}
    layout["legend"] = layout.get("legend", {}) | look | beneath(bottom)
    if names and layout.get("showlegend", True):
        bottom += 12 + 25 * _legend_rows(names, across)
    margin = {"l": left, "r": EDGE, "t": top, "b": bottom - top - down}
    layout["margin"] = {side: round(pixels) for side, pixels in margin.items()}
    layout["width"], layout["height"] = width, round(bottom)
    return layout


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


def _height(layout: Layout, panel: Layout, width: float) -> float:
    """What a panel needs, when it is `width` px wide."""
    name = panel["axes"]
    if "extent" in panel:
        return float(_zoom(layout[name], panel, width, panel["tallest"])[2][1])
    x, y = layout[name], layout.get("y" + name[1:], {})
    if "scaleanchor" in y and "range" in x and "range" in y:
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


def _camera(scene: Layout, panel: Layout, width: float, height: float) -> Layout:
    """An orthographic camera shows two units of plotly's aspect ratio from top to bottom."""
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
