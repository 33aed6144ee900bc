import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import bladderlib as bl
from bladderlib import plots
from bladderlib.plots import export
from bladderlib.plots._captions import CAPTIONS

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


def test_each_figure_is_made_once():
    cells = [c for p in NOTEBOOKS for c in json.loads(p.read_text("utf-8"))["cells"]]
    code = "".join(line for c in cells if c["cell_type"] == "code" for line in c["source"])
    assert sorted(re.findall(r'plots\.figure\(\s*"([\d.]+)"', code)) == sorted(CAPTIONS)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_stored_notebook_is_small_and_shows_its_pictures(path):
    text = path.read_text("utf-8")
    assert len(text) < 800_000
    assert "image/png" in text and "application/vnd" not in text


def test_a_scene_has_true_proportions_units_and_a_label(small):
    layout = plots.shape(bl.equilibrium(small, 300)).layout
    scales = [np.ptp(layout.scene[f"{a}axis"].range) / layout.scene.aspectratio[a] for a in "xyz"]
    np.testing.assert_allclose(scales, scales[0])
    assert layout.scene.zaxis.title.text == "z (mm)"
    assert "simulated" in layout.title.text


def test_every_public_name_loads():
    assert all(callable(getattr(plots, name)) for name in plots.__all__)
    assert not hasattr(plots, "nonsense")


def test_a_title_stays_text(scans):
    assert "&lt;a href" in plots.scan(scans[101], '<a href="x">mine</a>').layout.title.text


def test_an_error_shows_in_the_explorer_and_the_last_good_shape_stays(small):
    explorer = plots.explore_bladder(small, 500, max_pressure=100_000)
    good = explorer.figure.to_json()
    explorer.controls["pressure"].value = 100_000
    assert "inflates without bound" in explorer.status.value
    assert explorer.figure.to_json() == good
    explorer.controls["pressure"].value = 1000
    assert "1000 Pa acting" in explorer.status.value


def test_the_browser_is_sent_the_whole_figure_once_for_each_change():
    explorer, sent = plots.explore_mesh(), []
    explorer.children[-1].source.observe(lambda change: sent.append(change.new), "value")
    explorer.controls["n"].value = 6
    assert sent == [explorer.figure.to_json()]
    explorer.figure.layout.title.text = "mine"
    assert sent[1:] == [explorer.figure.to_json()]


@pytest.mark.skipif(not export.find_browser(), reason=export.NO_BROWSER)
def test_a_gif_has_its_frames_and_is_not_overwritten(small_run, tmp_path):
    with Image.open(plots.save_gif(small_run, tmp_path / "run.gif", frames=3)) as gif:
        assert gif.n_frames == 3
    with pytest.raises(bl.InputError, match="already exists"):
        plots.save_gif(small_run, tmp_path / "run.gif")
