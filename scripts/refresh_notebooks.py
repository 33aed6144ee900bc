"""Run notebooks and store them with pictures for outputs, so that they read well unopened.

    python scripts/refresh_notebooks.py [--figures] [notebooks/08_inflation.ipynb ...]

A live figure or a widget shows nothing in a static viewer, and weighs megabytes. With --figures,
this also redraws those notebooks' PNGs in figures/, and the page there that shows them all.
"""

import argparse
import base64
import re
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from time import perf_counter
from typing import Any

import nbformat

from bladderlib._files import atomic
from bladderlib.plots import export, gallery
from bladderlib.plots._captions import CAPTIONS
from bladderlib.plots._style import MIME

SERIES = sorted(Path("notebooks").glob("[0-9][0-9]_*.ipynb"))
FIGURES = Path("figures")
SCALE = 1.125  # of a stored picture: sharper ones would make some notebooks too heavy
STILL_EXPLORERS = """
from IPython.display import display
from bladderlib.plots import CapturePanel
from bladderlib.plots._style import Plot
from bladderlib.plots._widget import Explorer

def stand_in(widget, words):
    display({"text/markdown": words, "text/plain": repr(widget)}, raw=True)

def still(self):
    names = ", ".join(control.description for control in self.controls.values())
    stand_in(self, f"*Run this cell for the controls: {names}.* {self.status.value}")
    display(Plot(self.figure))

Explorer._ipython_display_ = still
CapturePanel._ipython_display_ = lambda self: stand_in(
    self, "*Run this cell for the preview, and the capture button.*"
)
"""


def joined(outputs: list[Any]) -> Iterator[Any]:
    """The kernel sends printed text in pieces, wherever the clock happens to cut it."""
    for stream, group in groupby(outputs, lambda output: output.get("name")):
        if stream:
            yield nbformat.v4.new_output("stream", name=stream, text="".join(o.text for o in group))
        else:
            yield from group


def refresh(path: Path, figures: bool) -> None:
    began = perf_counter()
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(STILL_EXPLORERS))
    gallery.execute(notebook, path.parent)
    del notebook.cells[0]
    seconds = perf_counter() - began
    if figures and (numbered := gallery.figures_in(notebook)):
        stamps = dict.fromkeys(numbered, gallery.code_digest(notebook))
        gallery.write_pictures(numbered, stamps, FIGURES)
    plots = []
    for count, cell in enumerate((c for c in notebook.cells if c.cell_type == "code"), 1):
        cell.execution_count = count
        cell.outputs = list(joined(cell.outputs))
        # Progress bars are the only output that returns the carriage.
        for output in cell.outputs:
            if "text" in output:
                output.text = re.sub(r"[^\n]*\r(?:[^\n]*\Z)?", "", output.text)
        cell.outputs = [output for output in cell.outputs if output.get("text", "-").strip()]
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
            if MIME in output.get("data", {}):
                plots.append(output)
    images = export.render([output.data[MIME] for output in plots], scale=SCALE)
    for output, image in zip(plots, images, strict=True):
        output.data = {
            "image/png": base64.b64encode(export.small_png(image)).decode(),
            "text/plain": "<figure: run this cell to turn and zoom it>",
        }
        output.metadata = {"image/png": {"width": round(image.width / SCALE)}}
    notebook.metadata.language_info = {"name": "python"}
    with atomic(path) as scratch:
        nbformat.write(notebook, scratch)
    print(f"{path}: {seconds:.0f} s, {len(plots)} pictures, {path.stat().st_size // 1000} kB")


def figures_page() -> str:
    """Every figure with a link to its notebook, in Markdown."""
    homes = {
        number: path
        for path in SERIES
        for cell in nbformat.read(path, as_version=4).cells
        for number in re.findall(r'plots\.figure\(\s*"([\d.]+)"', cell.source)
    }
    parts = [
        "# The thesis's figures, rebuilt",
        gallery.INTRODUCTION,
        "For a paper, `plots.save(figure, 'name.pdf')` writes any of them without its caption, as "
        "PDF, SVG or PNG. `make figures` writes pages on which they can be turned and zoomed.",
    ]
    for number, (title, _) in CAPTIONS.items():
        home, name = homes[number], f"Fig. {number}. {title}"
        parts += [
            f"## {name}",
            f'<img src="{gallery.stem(number)}.png" alt="{name}" width="720">',
            f"Computed in [notebook {home.name[:2]}](../{home.as_posix()}).",
        ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("notebooks", nargs="*", type=Path, default=SERIES)
    parser.add_argument("--figures", action="store_true", help="also redraw figures/")
    options = parser.parse_args()
    if not export.find_browser():
        sys.exit(f"Nothing was changed: {export.NO_BROWSER}.")
    for notebook in options.notebooks:
        refresh(notebook, options.figures)
    if options.figures:
        (FIGURES / "README.md").write_text(figures_page(), "utf-8")
