"""The first notebook, in real JupyterLab, and a figure's page, in a real browser."""

import os
import re
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect, sync_playwright

import bladderlib as bl
from bladderlib import plots
from bladderlib.plots import export

pytestmark = pytest.mark.skipif(not export.find_browser(), reason=export.NO_BROWSER)

OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--expose-app-in-browser",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
TOP = """() => {
    const plot = document.querySelector(".jupyter-widgets .js-plotly-plot");
    const mesh = plot?._fullData?.find(trace => trace.type === "mesh3d");
    return mesh && plot.querySelector("canvas") && Math.max(...mesh.z);
}"""
ZOOM = """() => {
    const { scene } = document.querySelector(".jupyter-widgets .js-plotly-plot")._fullLayout;
    return scene._scene.glplot.getAspectratio().x;
}"""
# anywidget imports a widget's code from a blob, and gives it two seconds.
SLOW_WIDGETS = """
window.Blob = class extends Blob {
    constructor(parts, options) {
        window.delayed ||= options?.type === "text/javascript";
        const wait = "await new Promise(done => setTimeout(done, 2100));";
        super(options?.type === "text/javascript" ? [wait, ...parts] : parts, options);
    }
};
"""


@pytest.fixture
def lab(tmp_path):
    """The address that `bladderlib lab` prints in an empty folder."""
    folders = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    own = {name: str(tmp_path / f".{name}") for name in folders}
    command = [sys.executable, "-m", "bladderlib", "lab", *OPTIONS]
    log = tmp_path / "lab.log"
    with (
        log.open("w") as stream,
        subprocess.Popen(command, cwd=tmp_path, env=os.environ | own, stderr=stream) as server,
    ):
        try:
            while not (address := re.search(r"(http://127\S+token=\w+)\s", log.read_text())):
                assert server.poll() is None, log.read_text()
                time.sleep(0.2)
            yield address[1]
        finally:
            server.terminate()
            print(log.read_text())


def test_the_pressure_slider_changes_the_drawn_mesh_even_if_it_was_slow_to_load(lab):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=export.find_browser(), args=export.OFFLINE
        )
        page = browser.new_page(viewport={"width": 1400, "height": 2400})
        page.set_default_timeout(180_000)
        page.on("console", lambda message: print(message.text[:300]))
        page.add_init_script(SLOW_WIDGETS)
        page.goto(lab)
        page.wait_for_function(IDLE)
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        before = page.wait_for_function(TOP).json_value()
        assert page.evaluate("window.delayed")
        page.wait_for_function(IDLE)

        unzoomed = page.evaluate(ZOOM)
        page.locator(".jupyter-widgets .js-plotly-plot canvas").first.hover()
        page.mouse.wheel(0, -100)
        page.wait_for_function(f"({ZOOM})() > {unzoomed}")
        zoomed = page.evaluate(ZOOM)

        slider = page.locator(".widget-slider", has_text="pressure (Pa)").first
        track = slider.locator(".noUi-base")
        track.click(position={"x": 0.9 * track.bounding_box()["width"], "y": 2})
        expect(slider.locator(".widget-readout")).not_to_have_text("20.0")
        page.wait_for_function(f"({TOP})() > {before + 3}")
        assert page.evaluate(TOP) > before + 3  # mm
        assert page.evaluate(ZOOM) == pytest.approx(zoomed)

        # A change of damping plays the film by itself: the top dips, and comes back.
        page.wait_for_function(IDLE)
        inflated = page.evaluate(TOP)
        track = page.locator(".widget-slider", has_text="c (N·s/m)").first.locator(".noUi-base")
        track.click(position={"x": 0.95 * track.bounding_box()["width"], "y": 2})
        page.wait_for_function(f"(({TOP})() || Infinity) < {inflated - 3}")
        page.wait_for_function(f"Math.abs(({TOP})() - {inflated}) < 0.05")
        browser.close()


@pytest.mark.parametrize("width", [390, 1280])
def test_a_figure_s_page_fits_the_screen_with_text_that_can_be_read(small, tmp_path, width):
    shape = bl.equilibrium(small, 300)
    figure = plots.figure("4.7", plots.shape(shape), plots.sections({"300 Pa": shape}))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=export.find_browser(), args=export.OFFLINE
        )
        page = browser.new_page(viewport={"width": width, "height": 900})
        page.goto(plots.save(figure, tmp_path / "page.html").as_uri())
        assert page.locator(".xtick text").first.bounding_box()["height"] > 12
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert 0.7 * min(width, 900) < page.locator("#figure").bounding_box()["width"] < width
        browser.close()
