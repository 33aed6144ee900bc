"""Ctrl-C and SIGTERM, sent to a real process that is running a kernel or a browser."""

import signal
import subprocess
import sys
import time
from contextlib import suppress

import nbformat
import psutil
import pytest

from bladderlib.plots import export

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")

# A shell makes its background jobs ignore Ctrl-C, and their children inherit that.
LISTEN = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
FIGURES = """
import pathlib, sys
from bladderlib import cli
cli.bundled = lambda _: pathlib.Path("series")
sys.exit(cli.main(["figures"]))
"""
WRITING = """
import pathlib, time
from contextlib import suppress
from bladderlib._files import atomic
with suppress(KeyboardInterrupt), atomic(pathlib.Path("figure(1).png")) as scratch:
    scratch.touch()
    pathlib.Path("../started").touch()
    time.sleep(600)
"""
DEAF = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
ENDLESS_DRAWING = """
from bladderlib.plots import export

class Endless(list):
    def __iter__(self):
        open("started", "w").close()
        while True:
            yield {"data": [], "layout": {}}

export.render(Endless())
"""


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def stopped(code, folder, sign):
    """Signal a script once it has `started`. Returns its exit code and its standard error."""
    command, children = [sys.executable, "-c", LISTEN + code], []
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as script:
        try:
            while not (folder / "started").exists():
                assert script.poll() is None, script.stderr.read()
                time.sleep(0.05)
            children = psutil.Process(script.pid).children()
            script.send_signal(sign)
            script.wait(timeout=90)
            assert children and not any(map(is_running, children))
            return script.returncode, script.stderr.read()
        finally:
            for process in (script, *filter(is_running, children)):
                process.kill()


@pytest.mark.parametrize(("sign", "deaf"), [(signal.SIGINT, False), (signal.SIGTERM, True)])
def test_the_gallery_stops_its_kernels_and_says_so(tmp_path, sign, deaf):
    (tmp_path / "series").mkdir()
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(DEAF * deaf + WRITING)])
    nbformat.write(notebook, tmp_path / "series/01_endless.ipynb")
    code, errors = stopped(FIGURES, tmp_path, sign)
    assert code == 130 and "Interrupted." in errors and "Traceback" not in errors
    assert not (tmp_path / "figures").exists()
    assert deaf or [file.name for file in tmp_path.glob("notebooks/*")] == ["01_endless.ipynb"]


@pytest.mark.skipif(not export.find_browser(), reason=export.NO_BROWSER)
def test_drawing_stops_and_closes_its_browser(tmp_path):
    assert "KeyboardInterrupt" in stopped(ENDLESS_DRAWING, tmp_path, signal.SIGINT)[1]
