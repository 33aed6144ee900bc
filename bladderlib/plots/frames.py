"""A camera's images, and the dots found in them."""

import base64
import io
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from .. import _checks as check
from ..errors import InputError
from ..imaging import Frame
from ._style import AMBER, Plot, Trace, chart, colors, mm

DEPTH_CELLS = 220  # across, so that a notebook stays small
SHARP_WIDTH = 250  # px: a wider image is smoothed, since shrinking it would drop small dots
RING = 3.3  # px: its radius, where no lattice gives a pitch


def frame(
    frame: Frame, title: str = "", centres: ArrayLike | None = None, window: ArrayLike | None = None
) -> Plot:
    """Show a camera frame's colour image, with a ring round each of some dots.

    Parameters
    ----------
    frame
        A frame that has a colour image.
    title
        The panel's title.
    centres
        The dots' pixels (u, v): a lattice from `find_dots`, or a list of (P, 2).
    window
        The part to show: (left, top, right, bottom) in pixels. By default, all of it.
    """
    left, top, right, _ = box = _window(frame, window)
    source = base64.b64encode(encoded(picture(frame).crop(box), "png")).decode()
    traces: list[Trace] = [
        {"type": "image", "source": f"data:image/png;base64,{source}", "x0": left, "y0": top}
    ]
    if right - left > SHARP_WIDTH:
        traces[0]["zsmooth"] = "fast"
    if centres is not None:
        traces.append(_rings(centres))
    return _in_pixels(traces, title, frame, box)


def depth(frame: Frame, title: str = "", window: ArrayLike | None = None) -> Plot:
    """Show a camera frame's depth image, in mm. Pixels with no reading are blank.

    Parameters
    ----------
    frame
        The frame, as from `imaging.capture`.
    title
        The panel's title.
    window
        The part to show: (left, top, right, bottom) in pixels. By default, all of it.
    """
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


def _rings(centres: Any) -> Trace:
    """Circles measured in the image's pixels, so that they keep apart at any zoom."""
    centres = check.array("centres", centres, holes=True)
    if centres.shape[-1:] != (2,):
        raise InputError(f"centres must have shape (..., 2), not {centres.shape}")
    radius = RING
    if centres.ndim == 3 and np.isfinite(steps := np.diff(centres, axis=1)).any():
        radius = 0.33 * np.nanmedian(np.linalg.norm(steps, axis=2))
    angles = np.append(np.linspace(0, 2 * np.pi, 13), np.nan)
    circle = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    u, v = (centres.reshape(-1, 1, 2) + circle).reshape(-1, 2).T.astype(np.float32)
    line = {"color": AMBER, "width": 1, "simplify": False}
    return {"type": "scatter", "x": u, "y": v, "mode": "lines", "line": line, "hoverinfo": "skip"}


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
    plain = {"constrain": "domain", "showgrid": False, "nticks": 6}
    xaxis = plain | {"range": [left, right]}
    yaxis = plain | {"range": [bottom, top], "scaleanchor": "x"}
    yaxis["nticks"] = 6 if bottom - top > (right - left) / 3 else 3
    axes = {"xaxis": xaxis, "yaxis": yaxis, "height": 400}
    return chart(traces, title, frame.label, "u (px)", "v (px)", **axes, **layout)
