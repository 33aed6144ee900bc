"""Run the notebooks, and gather the figures that they show into pages."""

import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from html import escape
from pathlib import Path
from time import perf_counter
from typing import Any

import nbformat
import plotly.io
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from plotly.offline import get_plotlyjs

from .._files import atomic
from ..errors import InputError
from ..imaging.camera import NO_CAMERA
from . import export
from ._captions import CAPTIONS
from ._style import CONFIG, MIME

CELL_SECONDS = 1800
STYLE = """
body { font: 16px/1.5 Helvetica, Arial, sans-serif; color: #26323c }
body { max-width: 960px; margin: 2em auto; padding: 0 1em }
a { color: #0072b2; text-decoration: none }
nav { display: flex; gap: 1.5em; flex-wrap: wrap; margin-bottom: 1em }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(280px, 1fr)); gap: 1em }
.cards a { border: 1px solid #d5dce1; border-radius: 6px; padding: .7em; color: inherit }
.cards a:hover { border-color: #0072b2 }
.cards img { display: block; width: 100%; height: 190px; object-fit: contain; margin-top: .5em }
.cards p { font-size: 13px; margin: .5em 0 0 }
"""


def execute(notebook: Any, folder: Path) -> None:
    """Run a notebook in place, in this Python whatever other kernels the user has installed."""
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    manager.transport_encryption = "auto"
    options = {"timeout": CELL_SECONDS, "store_widget_state": False, "record_timing": False}
    client = NotebookClient(
        notebook, manager, resources={"metadata": {"path": str(folder)}}, **options
    )
    client.execute(cleanup_kc=True, env=os.environ | {NO_CAMERA: "1"})


def build(notebooks: list[Path], folder: Path, png: bool = True) -> Path:
    """Write `index.html` and a page for each figure. The notebooks' files are left as they are.

    If a notebook fails, the other figures are still written, and then InputError names it.
    """
    found, failures = _collect(notebooks)
    numbers = [number for number in CAPTIONS if number in found]
    _write(folder / "plotly.min.js", get_plotlyjs())
    for at, number in enumerate(numbers):
        _write(folder / f"{_stem(number)}.html", _figure_page(*found[number], numbers, at))
    if png and not export.find_browser():
        print(f"No PNGs: {export.NO_BROWSER}.")
    elif png and numbers:
        try:
            images = export.render([found[number][0] for number in numbers])
        except Exception as error:  # a browser can fail in many ways, and the pages need none
            print(f"No PNGs: the browser failed ({error!r}).")
        else:
            for number, image in zip(numbers, images, strict=True):
                _write(folder / f"{_stem(number)}.png", export.small_png(image))
    index = folder / "index.html"
    _write(index, _index_page(numbers, folder))
    print(f"{len(numbers)} figures: {index}")
    if failures:
        raise InputError("\n".join(failures))
    return index


def _collect(notebooks: list[Path]) -> tuple[dict[str, tuple[Any, str]], list[str]]:
    found: dict[str, tuple[Any, str]] = {}
    failures = []
    print(f"Running {len(notebooks)} notebooks", flush=True)
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
    try:
        jobs = {pool.submit(_figures_of, path): path for path in notebooks}
        for done, job in enumerate(as_completed(jobs), 1):
            name = jobs[job].name
            try:
                figures, seconds = job.result()
            except InputError as error:
                failures.append(str(error))
                outcome = "failed"
            else:
                found |= {number: (figure, name) for number, figure in figures.items()}
                outcome = f"{seconds:3.0f} s  {' '.join(figures)}" if figures else "no figures"
            print(f"[{done}/{len(jobs)}] {name:36} {outcome}", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    return found, failures


def _figures_of(path: Path) -> tuple[dict[str, Any], float]:
    began = perf_counter()
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except Exception as error:  # nbformat lets several kinds through
        raise InputError(f"{path}: not a notebook ({error})") from None
    if not any("figure(" in cell.source for cell in notebook.cells if cell.cell_type == "code"):
        return {}, 0.0
    try:
        execute(notebook, path.parent)
    except CellExecutionError as error:
        raise InputError(f"{path}: a cell raised {error.ename}: {error.evalue}") from None
    except (CellTimeoutError, DeadKernelError) as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from None
    figures = {}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            figure = output.get("data", {}).get(MIME, {})
            meta = figure.get("layout", {}).get("meta")
            if isinstance(meta, dict) and meta.get("figure") in CAPTIONS:
                figures[meta["figure"]] = {"data": figure["data"], "layout": figure["layout"]}
    return figures, perf_counter() - began


def _stem(number: str) -> str:
    chapter, index = number.split(".")
    return f"fig_{chapter}_{int(index):02}"


def _write(file: Path, content: str | bytes) -> None:
    with atomic(file) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def _page(title: str, body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>'
        f"<style>{STYLE}</style></head>\n<body>{body}</body></html>\n"
    )


def _figure_page(figure: Any, notebook: str, numbers: list[str], at: int) -> str:
    links = ['<a href="index.html">All figures</a>']
    for step, words in ((-1, "← Fig. {}"), (1, "Fig. {} →")):
        if 0 <= at + step < len(numbers):
            other = numbers[at + step]
            links.append(f'<a href="{_stem(other)}.html">{words.format(other)}</a>')
    plot = plotly.io.to_html(
        figure,
        CONFIG,
        include_plotlyjs="directory",
        full_html=False,
        validate=False,
        div_id="figure",
    )
    source = f"<p>Computed in <code>notebooks/{escape(notebook)}</code>.</p>"
    return _page(
        f"Fig. {numbers[at]}: {CAPTIONS[numbers[at]][0]}",
        f"<nav>{''.join(links)}</nav>{plot}{source}",
    )


def _index_page(numbers: list[str], folder: Path) -> str:
    cards = []
    for number in numbers:
        title, caption = map(escape, CAPTIONS[number])
        stem = _stem(number)
        picture = f'<img src="{stem}.png" alt="{caption}">'
        inside = picture if (folder / f"{stem}.png").exists() else f"<p>{caption}</p>"
        cards.append(f'<a href="{stem}.html"><b>Fig. {number}</b> {title}{inside}</a>')
    return _page(
        "bladderlib: the thesis's figures",
        "<h1>The thesis's figures, rebuilt</h1><p>After C. Almendariz, <i>Simulation of a Soft "
        "Body Non-Grasp Manipulator Using a Spring-Mass-Damper Cloth Model</i> (MS thesis, UT "
        "Arlington, 2021). Every panel says whether it is <b>measured</b>, <b>simulated</b>, "
        "<b>synthetic</b> (made from measurements) or <b>schematic</b>. Open one to turn it.</p>"
        '<div class="cards">\n' + "\n".join(cards) + "\n</div>",
    )
