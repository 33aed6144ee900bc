"""A camera's images, and the dots found in them."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from .. import _checks as check
from ..errors import InputError
from ..imaging import Frame
from ._style import AMBER, Plot, Trace, chart, colors, mm

DEPTH_CELLS = 220  # across, so that a notebook stays small


def frame(frame: Frame, title: str = "", centres: Any = None, window: Any = None) -> Plot:
    """A frame's colour image, with a ring round each of the `centres` that `find_dots` gave.

    `window` is the part to show: (left, top, right, bottom) in pixels.
    """
    left, top, right, bottom = box = _window(frame, window)
    source = base64.b64encode(encoded(picture(frame).crop(box), "png")).decode()
    traces: list[Trace] = [
        {"type": "image", "source": f"data:image/png;base64,{source}", "x0": left, "y0": top}
    ]
    if centres is not None:
        u, v = check.shaped("centres", centres, (None, None, 2), holes=True).reshape(-1, 2).T
        size = float(np.clip(2400 / (right - left), 4, 14))
        ring = {"symbol": "circle-open", "color": AMBER, "size": size, "line": {"width": 1}}
        traces.append({"type": "scatter", "x": u, "y": v, "mode": "markers", "marker": ring})
    return _in_pixels(traces, title, frame, (left, top, right, bottom))


def depth(frame: Frame, title: str = "", window: Any = None) -> Plot:
    """A frame's depth image. Holes are blank."""
    left, top, right, bottom = box = _window(frame, window)
    step = -(-(right - left) // DEPTH_CELLS)
    z = mm(frame.depth[top:bottom:step, left:right:step])
    if not z.any():
        raise InputError("the frame has no depth there")
    place = {"x0": left, "y0": top, "dx": step, "dy": step, "coloraxis": "coloraxis"}
    cells = {"type": "heatmap", "z": np.where(z > 0, z, np.nan).astype(np.float32)} | place
    axis = colors("depth (mm)", *np.percentile(z[z > 0], [1, 99])) | {"reversescale": True}
    return _in_pixels([cells], title, frame, box, coloraxis=axis)


def picture(frame: Frame) -> Image.Image:
    if frame.color is None:
        raise InputError("the frame has no colour image, only depth")
    pixels = frame.color
    if pixels.dtype != np.uint8:
        pixels = pixels.astype(float)
        pixels = (255 * (pixels - pixels.min()) / (np.ptp(pixels) or 1)).astype(np.uint8)
    return Image.fromarray(pixels).convert("RGB")


def encoded(image: Image.Image, kind: str) -> bytes:
    image.save(stream := io.BytesIO(), kind, quality=90)
    return stream.getvalue()


def _window(frame: Frame, window: Any) -> tuple[int, int, int, int]:
    check.instance("frame", frame, Frame)
    size = frame.intrinsics.width, frame.intrinsics.height
    edges = check.shaped("window", (0, 0, *size) if window is None else window, (4,))
    left, top, right, bottom = (int(edge) for edge in edges.clip(0, size * 2))
    if left >= right or top >= bottom:
        raise InputError("window must be (left, top, right, bottom), and take in some of the image")
    return left, top, right, bottom


def _in_pixels(traces: list[Trace], title: str, frame: Frame, box: Any, **layout: Any) -> Plot:
    left, top, right, bottom = np.array(box) - 0.5
    plain = {"constrain": "domain", "showgrid": False}
    xaxis = plain | {"range": [left, right]}
    yaxis = plain | {"range": [bottom, top], "scaleanchor": "x"}
    height = 440
    axes = {"xaxis": xaxis, "yaxis": yaxis, "height": height}
    return chart(traces, title, frame.label, "u (px)", "v (px)", **axes, **layout)
