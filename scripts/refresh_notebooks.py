"""Run notebooks and store them with pictures for outputs, so that they read well unopened.

    python scripts/refresh_notebooks.py [notebooks/08_inflation.ipynb ...]

A live figure or a widget shows nothing in a static viewer, and weighs megabytes.
"""

import base64
import re
import sys
from pathlib import Path

import nbformat

from bladderlib._files import atomic
from bladderlib.plots import export, gallery
from bladderlib.plots._style import MIME

STILL_EXPLORERS = """
from IPython.display import Markdown, display
from bladderlib.plots import CapturePanel
from bladderlib.plots._style import Plot
from bladderlib.plots._widget import Explorer

def still(self):
    names = ", ".join(control.description for control in self.controls.values())
    display(Markdown(f"*Run this cell for the controls: {names}.* {self.status.value}"))
    display(Plot(self.figure))

Explorer._ipython_display_ = still
CapturePanel._ipython_display_ = lambda _: display(
    Markdown("*Run this cell for the preview, and the capture button.*")
)
"""


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(STILL_EXPLORERS))
    gallery.execute(notebook, path.parent)
    del notebook.cells[0]
    figures = []
    for count, cell in enumerate((c for c in notebook.cells if c.cell_type == "code"), 1):
        cell.execution_count = count
        # Progress bars are the only output that returns the carriage.
        for output in cell.outputs:
            if "text" in output:
                output.text = re.sub(r"[^\n]*\r(?:[^\n]*\Z)?", "", output.text)
        cell.outputs = [output for output in cell.outputs if output.get("text", "-").strip()]
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
            if MIME in output.get("data", {}):
                figures.append(output)
    plots = [{key: output.data[MIME][key] for key in ("data", "layout")} for output in figures]
    for output, image in zip(figures, export.render(plots), strict=True):
        picture = base64.b64encode(export.small_png(image)).decode()
        output.data = {
            "image/png": picture,
            "text/plain": "<figure: run this cell to turn and zoom it>",
        }
    notebook.metadata.language_info = {"name": "python"}
    with atomic(path) as scratch:
        nbformat.write(notebook, scratch)
    print(f"{path}: {len(figures)} pictures, {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    if not export.find_browser():
        sys.exit(f"Nothing was changed: {export.NO_BROWSER}.")
    for name in sys.argv[1:] or sorted(Path("notebooks").glob("[0-9][0-9]_*.ipynb")):
        refresh(Path(name))
