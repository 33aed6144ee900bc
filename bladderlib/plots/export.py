"""Figures as files. All but HTML need Chrome or Chromium to draw them."""

import asyncio
import io
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import plotly.graph_objects as go
from choreographer.browsers import Chromium
from PIL import Image, PngImagePlugin
from plotly.offline import get_plotlyjs
from scipy.spatial import KDTree

from .. import _checks as check
from .._files import PathLike, atomic, writable
from .._progress import progress_bar
from ..dynamics.results import Run
from ..errors import InputError
from . import shapes
from ._arrangement import EDGE, LINE, SMALL_FONT, WIDTH, wrapped
from ._captions import CAPTIONS
from ._pages import figure_page
from ._stopping import threads, until
from ._style import number_of, text

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
KINDS = (".pdf", ".svg", ".png", ".html")
NO_BROWSER = "no Chrome or Chromium was found (set BROWSER_PATH to name one)"


class _OfflineChromium(Chromium):
    def get_cli(self) -> Sequence[str]:
        return [*super().get_cli(), *OFFLINE]


def find_browser() -> str | None:
    """Ask first: kaleido hangs when it has no browser."""
    path = os.environ.get("BROWSER_PATH") or Chromium.find_browser(skip_local=False)
    return shutil.which(path) if path else None


def save(
    figure: go.Figure, path: PathLike, *, caption: bool = True, overwrite: bool = False
) -> Path:
    """Write a figure to a file, for a paper, a slide or a web page, and return its path.

    Every format but HTML needs Chrome or Chromium to draw it.

    Parameters
    ----------
    figure
        Any plotly figure. For what a panel of sliders shows, give its `.figure`.
    path
        A name that ends in .pdf, .svg, .png or .html. In a PDF or an SVG, text and 2D plots are
        vectors, and a 3D view is an embedded picture. A PNG has three pixels for each on the
        screen: 320 dpi at 170 mm wide. An HTML page can be turned and zoomed, and works offline.
    caption
        Whether a PNG or HTML file of a numbered figure carries its caption. A PDF or an SVG never
        does, since the paper that it goes into has its own.
    overwrite
        Whether an existing file may be replaced.

    Examples
    --------
    >>> import tempfile
    >>> import bladderlib as bl
    >>> figure = bl.plots.mesh(bl.box_mesh(3, 3))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bl.plots.save(figure, f"{folder}/box.html").name
    'box.html'
    """
    check.instance("figure", figure, go.Figure)
    file, plot = writable(path, overwrite), figure.to_dict()
    kind = file.suffix.lower()
    if kind not in KINDS:
        raise InputError(f"{file}: the name must end in one of {', '.join(KINDS)}")
    if kind == ".html":
        content = figure_page(plot, f"<script>{get_plotlyjs()}</script>", caption=caption).encode()
    elif not find_browser():
        raise InputError(f"{file}: cannot be drawn, as {NO_BROWSER}; an .html file needs none")
    else:
        for control in ("updatemenus", "sliders"):
            plot["layout"].pop(control, None)
        plot = captioned(plot) if caption and kind == ".png" else plot
        try:
            (content,) = _draw([plot], kind[1:], 3 if kind == ".png" else 1)
        except Exception as error:  # a browser can fail in many ways
            raise InputError(f"{file}: {find_browser()} failed to draw it ({error!r})") from error
    with atomic(file) as scratch:
        scratch.write_bytes(content)
    return file


def captioned(figure: dict[str, Any]) -> dict[str, Any]:
    """A numbered figure with its caption drawn under it, for a picture that stands alone."""
    layout = figure["layout"]
    if not (number := number_of(layout)):
        return figure
    title, caption = map(text, CAPTIONS[number])
    words = wrapped(f"<b>Fig. {number}. {title}.</b> {caption}", 1.22 * layout.get("width", WIDTH))
    margin, room = layout["margin"], (LINE - 1) * (words.count("<br>") + 1) + 16
    note: dict[str, Any] = {"text": words, "align": "left", "font": {"size": SMALL_FONT}}
    note |= {"x": 0, "xref": "paper", "xanchor": "left", "xshift": EDGE - margin["l"]}
    note |= {"y": 0, "yref": "paper", "yanchor": "top", "yshift": -margin["b"] - 4}
    taller = {"height": layout["height"] + room, "margin": margin | {"b": margin["b"] + room}}
    notes = {"annotations": [*layout.get("annotations", []), note]}
    return figure | {"layout": layout | taller | notes}


def render(figures: Sequence[dict[str, Any]], scale: float = 2) -> list[Image.Image]:
    """Pictures of figures, given as plotly's dicts, with `scale` pixels for each on the screen."""
    return [Image.open(io.BytesIO(png)).convert("RGB") for png in _draw(figures, "png", scale)]


def _draw(figures: Sequence[dict[str, Any]], kind: str, scale: float) -> list[bytes]:
    """The files' contents, from one run of the browser."""
    import kaleido

    async def draw() -> list[bytes]:
        options = {"path": find_browser(), "browser_cls": _OfflineChromium, "mathjax": False}
        files = []
        async with kaleido.Kaleido(**options, timeout=300) as browser:
            # Not sooner: a browser that is cancelled while it starts is never closed.
            drawing, stopped = asyncio.current_task(), asyncio.create_task(until(stop))
            stopped.add_done_callback(lambda _: drawing and drawing.cancel())
            for figure in figures:
                layout = figure["layout"]
                size = {"width": layout.get("width", WIDTH), "height": layout.get("height", 450)}
                still = {"data": figure["data"], "layout": layout}
                files.append(await browser.calc_fig(still, size | {"format": kind, "scale": scale}))
                bar.update()
        return files

    with (
        progress_bar("drawing: {n} of {total} |{bar}|", len(figures)) as bar,
        threads(1) as (thread, stop),  # a notebook's own thread already runs an event loop
    ):
        return thread.submit(asyncio.run, draw()).result()


def small_png(image: Image.Image, **notes: str) -> bytes:
    """A PNG of 256 colours, which keeps `notes` as text."""
    stream, info = io.BytesIO(), PngImagePlugin.PngInfo()
    for name, value in notes.items():
        info.add_text(name, value)
    pixels = np.asarray(image).reshape(-1, 3)
    codes, code_of, counts = np.unique(
        pixels @ [1 << 16, 1 << 8, 1], return_inverse=True, return_counts=True
    )
    colors = (codes[:, None] >> [16, 8, 0]).astype(np.uint8)
    # Weighing a colour by the cube root of its area keeps both smooth shading and small marks.
    sample = Image.fromarray(np.repeat(colors, np.cbrt(counts).astype(int), axis=0)[None])
    palette = [255, 255, 255, *(sample.quantize(255, kmeans=30).getpalette() or [])]
    nearest = KDTree(np.reshape(palette, (-1, 3))).query(colors)[1].astype(np.uint8)
    few = Image.fromarray(nearest[code_of].reshape(image.height, image.width))
    few.putpalette(palette)
    few.save(stream, "PNG", optimize=True, pnginfo=info)
    return stream.getvalue()


def save_gif(
    run: Run, path: PathLike, frames: int = 15, *, overwrite: bool = False, color: str | None = None
) -> Path | None:
    """Write a run as an animated GIF, which loops in about 4 s.

    It needs Chrome or Chromium, which takes about a second to draw each frame.

    Parameters
    ----------
    run
        What `simulate` returned.
    path
        A name that ends in .gif.
    frames
        The most frames to draw, evenly spread.
    overwrite
        Whether an existing file may be replaced.
    color
        None, "displacement", "rise", "stress", "stretch" or "thickness", as for `shape`.

    Returns
    -------
    Path or None
        The file. Where there is no browser to draw it, it says so and returns None.
    """
    (stills, view), file = shapes.film(run, frames, color), writable(path, overwrite)
    if file.suffix.lower() != ".gif":
        raise InputError(f"{file}: the name must end in .gif")
    if not find_browser():
        print(f"The GIF was not saved: {NO_BROWSER}.")
        return None
    plots = [view(traces, label) for label, traces in stills.items()]
    first, *others = render([plot.to_dict() for plot in plots], scale=1)
    with atomic(file) as scratch:
        first.save(
            scratch,
            "GIF",
            save_all=True,
            append_images=others,
            duration=max(4000 // len(stills), 40),
            loop=0,
        )
    return file
