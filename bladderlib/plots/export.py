"""Pictures of figures. These need Chrome or Chromium; nothing else does."""

import asyncio
import io
import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from choreographer.browsers import Chromium
from PIL import Image

from .._files import PathLike, atomic, writable
from .._progress import progress_bar
from ..dynamics.results import Run
from ..errors import InputError
from . import shapes
from ._layout import WIDTH

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
NO_BROWSER = "no Chrome or Chromium was found (set BROWSER_PATH to name one)"


class _OfflineChromium(Chromium):
    def get_cli(self) -> Sequence[str]:
        return [*super().get_cli(), *OFFLINE]


def find_browser() -> str | None:
    """Ask first: kaleido hangs when it has no browser."""
    path = os.environ.get("BROWSER_PATH") or Chromium.find_browser(skip_local=False)
    return shutil.which(path) if path else None


def render(figures: Sequence[dict[str, Any]], width: int = WIDTH) -> list[Image.Image]:
    """Draw figures, given as plotly's dicts, in one run of the browser."""
    import kaleido

    with (
        TemporaryDirectory() as folder,
        progress_bar("drawing: {n} of {total} |{bar}|", len(figures)) as bar,
    ):
        files = [Path(folder, f"{i}.png") for i in range(len(figures))]

        async def draw() -> None:
            options = {"path": find_browser(), "browser_cls": _OfflineChromium, "mathjax": False}
            async with kaleido.Kaleido(**options) as browser:
                for figure, file in zip(figures, files, strict=True):
                    size = {"width": width, "height": figure["layout"].get("height", 450)}
                    await browser.write_fig(figure, file, size, cancel_on_error=True)
                    bar.update()

        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already runs an event loop
            thread.submit(asyncio.run, draw()).result()
        return [Image.open(io.BytesIO(file.read_bytes())).convert("RGB") for file in files]


def small_png(image: Image.Image) -> bytes:
    stream = io.BytesIO()
    image.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE).save(
        stream, "PNG", optimize=True
    )
    return stream.getvalue()


def save_gif(run: Run, path: PathLike, frames: int = 15, *, overwrite: bool = False) -> Path | None:
    """Write a run as a GIF, at about a second for each frame, and return its path.

    Where there is no browser to draw it, says so and returns None.
    """
    times, file = shapes.frame_times(run, frames), writable(path, overwrite)
    if file.suffix.lower() != ".gif":
        raise InputError(f"{file}: the name must end in .gif")
    if not find_browser():
        print(f"The GIF was not saved: {NO_BROWSER}.")
        return None
    plots = [shapes.shape(run.at(t), shapes.moment(run, t), within=run.x) for t in times]
    first, *others = render([plot.to_dict() for plot in plots], width=600)
    with atomic(file) as scratch:
        first.save(
            scratch,
            "GIF",
            save_all=True,
            append_images=others,
            duration=max(4000 // len(times), 40),
            loop=0,
        )
    return file
