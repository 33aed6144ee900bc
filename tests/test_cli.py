import shutil
import subprocess
import sys

import nbformat
import pytest
from PIL import Image

from bladderlib import cli
from bladderlib.plots import export, gallery

DRAW = "from bladderlib import plots\nplots.figure('2.1', plots.oscillator())"


@pytest.fixture
def series(tmp_path, monkeypatch):
    """A short series of notebooks in place of the real one, and an empty folder to work in."""
    bundle, work = tmp_path / "bundle", tmp_path / "work"
    bundle.mkdir()
    work.mkdir()
    monkeypatch.setattr(cli, "bundled", lambda _: bundle)
    monkeypatch.chdir(work)
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "no_browser"))

    def add(name, source):
        cells = [nbformat.v4.new_code_cell(source)]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), bundle / name)

    return add, work


def test_the_gallery_builds_offline_and_keeps_a_changed_notebook(series, capsys):
    add, work = series
    add("02_spring.ipynb", DRAW)
    assert cli.main(["figures"]) == 0
    assert "No PNGs" in capsys.readouterr().out
    assert "fig_2_01.html" in (work / "figures/index.html").read_text("utf-8")
    page = (work / "figures/fig_2_01.html").read_text("utf-8")
    assert 'src="plotly.min.js"' in page and 'src="http' not in page
    assert 'href="../notebooks/02_spring.ipynb"' in page

    mine = work / "notebooks/02_spring.ipynb"
    mine.write_text(changed := mine.read_text().replace("'2.1'", "'2.2'"))
    assert cli.main(["figures"]) == 0
    assert mine.read_text() == changed
    assert (work / "figures/fig_2_02.html").exists()


def test_only_what_has_changed_is_run_and_drawn_again(series, monkeypatch):
    add, work = series
    drawn = []

    def render(figures):
        drawn.extend(figure["layout"]["meta"]["figure"] for figure in figures)
        return [Image.new("RGB", (4, 4))] * len(figures)

    def build():
        drawn.clear()
        (runs := work / "notebooks/runs").unlink(missing_ok=True)
        assert cli.main(["figures"]) == 0
        return "".join(sorted(runs.read_text())) if runs.exists() else "", drawn

    monkeypatch.setattr(export, "find_browser", lambda: "a browser")
    monkeypatch.setattr(export, "render", render)
    for name, number in {"01_a": "2.1", "02_b": "2.2"}.items():
        note = f"with open('runs', 'a') as runs: runs.write('{name[-1]}')"
        add(f"{name}.ipynb", f"{note}\n{DRAW.replace('2.1', number)}")
    assert build() == ("ab", ["2.1", "2.2"])
    assert build() == ("", [])

    mine = work / "notebooks/02_b.ipynb"
    mine.write_text(mine.read_text().replace("oscillator()", "oscillator(), height=200"))
    assert build() == ("b", ["2.2"])

    shutil.rmtree(work / "figures/.cache")  # as in a fresh clone, which has only the PNGs
    assert build() == ("ab", [])

    # Another library has to run them all, and gives the same pictures.
    (data := work / "data").mkdir()
    monkeypatch.setattr(gallery, "bundled", lambda _: data)
    assert build() == ("ab", [])


def test_a_failing_notebook_is_named_and_the_others_are_kept(series, capsys):
    add, work = series
    add("01_broken.ipynb", f"1 / 0\n{DRAW}")
    add("03_no_figure.ipynb", "raise SystemExit")
    add("02_spring.ipynb", DRAW)
    assert cli.main(["figures"]) == 1
    error = capsys.readouterr().err
    assert "01_broken.ipynb: a cell raised ZeroDivisionError" in error and "Traceback" not in error
    assert (work / "figures/fig_2_01.html").exists() and "03_no_figure" not in error


def test_importing_loads_no_plotting_or_camera_and_compiles_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    check = """
import sys, bladderlib
assert not {"numba", "plotly", "ipywidgets", "pyrealsense2"} & set(sys.modules)

from numba.core.event import install_recorder
with install_recorder("numba:compile") as compiled:
    from bladderlib import *
    from bladderlib.companions import *
    import bladderlib.forcebed
assert not compiled.buffer
"""
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
