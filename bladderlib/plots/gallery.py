"""Run the notebooks, and gather the figures that they show into pages."""

import asyncio
import hashlib
import json
import os
from collections.abc import Iterable
from concurrent.futures import as_completed
from contextlib import suppress
from html import escape
from pathlib import Path
from threading import Event
from time import perf_counter
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from PIL import Image
from plotly.offline import get_plotlyjs

from .._files import atomic, bundled
from ..errors import InputError
from ..imaging.camera import NO_CAMERA
from . import export
from ._captions import CAPTIONS
from ._pages import figure_page, page
from ._stopping import threads, until
from ._style import MIME, number_of

CELL_SECONDS = 1800
TIDY_SECONDS = 2  # for an interrupted cell, before its kernel is killed
STAMP = "notebook"  # the text, in a PNG, that says which code it was drawn from
INTRODUCTION = (
    "After C. Almendariz, <i>Simulation of a Soft Body Non-Grasp Manipulator Using a "
    "Spring-Mass-Damper Cloth Model</i> (MS thesis, UT Arlington, 2021). Every panel says whether "
    "it is <b>measured</b>, <b>simulated</b>, <b>synthetic</b> (made up, in place of data) or "
    "<b>schematic</b> (a drawing)."
)
Figures = dict[str, dict[str, Any]]  # plotly's dicts, by number


def execute(notebook: Any, folder: Path, stop: Event | None = None) -> None:
    """Run a notebook in place, in this Python whatever other kernels the user has installed.

    Setting `stop` ends it early, with the error of an interrupted cell or of a dead kernel.
    """
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    manager.transport_encryption = "auto"
    options = {"timeout": CELL_SECONDS, "store_widget_state": False, "record_timing": False}
    client = NotebookClient(
        notebook, manager, resources={"metadata": {"path": str(folder)}}, **options
    )

    async def end_kernel(stop: Event) -> None:
        await until(stop)
        if manager.has_kernel:
            await manager.interrupt_kernel()
        await asyncio.sleep(TIDY_SECONDS)
        if manager.provisioner and manager.has_kernel:
            await manager.provisioner.kill()

    watchers = []  # an event loop does not keep its tasks alive
    if stop:
        client.on_notebook_start = lambda notebook: watchers.append(
            asyncio.create_task(end_kernel(stop))
        )
    asyncio.run(client.async_execute(cleanup_kc=True, env=os.environ | {NO_CAMERA: "1"}))


def build(notebooks: list[Path], folder: Path, png: bool = True) -> Path:
    """Write `index.html` and a page for each figure. The notebooks' files are left as they are.

    A notebook runs only if its code or the library has changed since the last build. If one fails,
    the other figures are still written, and then InputError names it.
    """
    records, failures = _collect(notebooks, folder)
    found = {number: path for path, record in records.items() for number in record["figures"]}
    numbers = [number for number in CAPTIONS if number in found]
    _write(folder / "plotly.min.js", get_plotlyjs())
    stale, stamps = {}, {}
    for at, number in enumerate(numbers):
        record = records[found[number]]
        figure, stamps[number] = record["figures"][number], record["code"]
        source = Path(os.path.relpath(found[number], folder))
        _write(folder / f"{stem(number)}.html", _figure_page(figure, source, numbers, at))
        # Each machine draws slightly different pixels, so a picture that still holds is kept.
        if number in record["changed"] or not is_drawn(folder, number, record["code"]):
            stale[number] = figure
    if png and not export.find_browser():
        print(f"No PNGs: {export.NO_BROWSER}.")
    elif png and stale:
        try:
            write_pictures(stale, stamps, folder)
        except Exception as error:  # a browser can fail in many ways, and the pages need none
            print(f"No PNGs: the browser failed ({error!r}).")
        else:
            for path, record in records.items():
                _write(_cache(folder, path), json.dumps(record | {"changed": []}))
    index = folder / "index.html"
    _write(index, _index_page(numbers, folder))
    print(f"{len(numbers)} figures: {index}")
    if failures:
        raise InputError("\n".join(failures))
    return index


def figures_in(notebook: Any) -> Figures:
    """The numbered figures among a notebook's outputs."""
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    shown = (output["data"][MIME] for output in outputs if MIME in output.get("data", {}))
    return {
        number: {"data": figure["data"], "layout": figure["layout"]}
        for figure in shown
        if (number := number_of(figure.get("layout", {})))
    }


def code_digest(notebook: Any) -> str:
    """Changes with a notebook's code, and not with its prose or outputs."""
    return _digest(cell.source.encode() for cell in notebook.cells if cell.cell_type == "code")


def write_pictures(figures: Figures, stamps: dict[str, str], folder: Path) -> None:
    """Write each figure as a PNG with its caption, stamped with its notebook's `code_digest`."""
    images = export.render([export.captioned(figure) for figure in figures.values()])
    for number, image in zip(figures, images, strict=True):
        stamp = {STAMP: _stamp(number, stamps[number])}
        _write(folder / f"{stem(number)}.png", export.small_png(image, **stamp))


def is_drawn(folder: Path, number: str, code: str) -> bool:
    """Whether the figure's PNG was drawn from that code, and with today's caption."""
    try:
        with Image.open(folder / f"{stem(number)}.png") as image:
            return image.info.get(STAMP) == _stamp(number, code)
    except OSError:
        return False


def stem(number: str) -> str:
    chapter, index = number.split(".")
    return f"fig_{chapter}_{int(index):02}"


def _collect(notebooks: list[Path], folder: Path) -> tuple[dict[Path, Any], list[str]]:
    package = Path(__file__).parents[1]
    sources = [*sorted(package.rglob("*.py")), *sorted(bundled("data").glob("*.*"))]
    library = _digest(file.read_bytes() for file in sources)
    records, failures = {}, []
    print(f"Collecting the figures of {len(notebooks)} notebooks", flush=True)
    with threads(min(os.cpu_count() or 1, 4)) as (pool, stop):
        jobs = {pool.submit(_record, path, folder, library, stop): path for path in notebooks}
        for done, job in enumerate(as_completed(jobs), 1):
            try:
                records[jobs[job]], outcome = job.result()
            except InputError as error:
                failures.append(str(error))
                outcome = "failed"
            print(f"[{done}/{len(jobs)}] {jobs[job].name:36} {outcome}", flush=True)
    return dict(sorted(records.items())), failures


def _record(path: Path, folder: Path, library: str, stop: Event) -> tuple[dict[str, Any], str]:
    """A notebook's figures, from the last build or a new run, and a word on which it was.

    The record also has what they were made from, and which have `changed` since they were drawn.
    """
    began = perf_counter()
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except Exception as error:  # nbformat lets several kinds through
        raise InputError(f"{path}: not a notebook ({error})") from None
    record: dict[str, Any] = {"code": code_digest(notebook), "library": library}
    if not any("figure(" in cell.source for cell in notebook.cells if cell.cell_type == "code"):
        return record | {"figures": {}, "changed": []}, "no figures"
    last: dict[str, Any] = {"figures": {}, "changed": []}
    with suppress(OSError, ValueError):
        last |= json.loads(_cache(folder, path).read_bytes())
    if record.items() <= last.items():
        return last, "unchanged"
    try:
        execute(notebook, path.parent, stop)
    except CellExecutionError as error:
        raise InputError(f"{path}: a cell raised {error.ename}: {error.evalue}") from None
    except (CellTimeoutError, DeadKernelError) as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from None
    if stop.is_set():  # a cell may have caught the interrupt, and drawn half a run
        raise InputError(f"{path}: interrupted")
    figures = figures_in(notebook)
    changed = {n for n, old in last["figures"].items() if old != figures.get(n)}
    record |= {"figures": figures, "changed": sorted(changed.union(last["changed"]))}
    _write(_cache(folder, path), json.dumps(record))
    return record, f"{perf_counter() - began:3.0f} s  {' '.join(figures)}"


def _cache(folder: Path, notebook: Path) -> Path:
    return folder / ".cache" / f"{notebook.stem}.json"


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def _stamp(number: str, code: str) -> str:
    return _digest(words.encode() for words in (code, *CAPTIONS[number]))


def _write(file: Path, content: str | bytes) -> None:
    with atomic(file) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def _figure_page(figure: Any, notebook: Path, numbers: list[str], at: int) -> str:
    links = ['<a href="index.html">All figures</a>']
    for step, words in ((-1, "← Fig. {}"), (1, "Fig. {} →")):
        if 0 <= at + step < len(numbers):
            other = numbers[at + step]
            links.append(f'<a href="{stem(other)}.html">{words.format(other)}</a>')
    link = f'<a href="{escape(notebook.as_posix())}">{escape(notebook.name)}</a>'
    return figure_page(
        figure,
        f'<script src="plotly.min.js"></script><nav>{"".join(links)}</nav>',
        f"<p>Computed in {link}. To run it, start <code>bladderlib lab</code>.</p>",
    )


def _index_page(numbers: list[str], folder: Path) -> str:
    cards = []
    for number in numbers:
        title, caption = map(escape, CAPTIONS[number])
        name = stem(number)
        picture = f'<img src="{name}.png" alt="{caption}">'
        inside = picture if (folder / f"{name}.png").exists() else f"<p>{caption}</p>"
        cards.append(f'<a href="{name}.html"><b>Fig. {number}</b> {title}{inside}</a>')
    return page(
        "bladderlib: the thesis's figures",
        f"<h1>The thesis's figures, rebuilt</h1><p>{INTRODUCTION} Open one to turn and zoom it.</p>"
        '<div class="cards">\n' + "\n".join(cards) + "\n</div>",
    )
