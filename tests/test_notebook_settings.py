"""Notebooks and their exercises, run with settings that a reader might choose."""

import re
from dataclasses import replace
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

import bladderlib as bl
from bladderlib.plots import gallery

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
OTHER_BOX = {"N": 6, "M": 4, "SIZE": (0.4, 0.2, 0.15), "MASS": 0.6}
OTHER_DOME = {"RADIUS": 0.04, "THICKNESS": 0.0015, "TRUTH": "laws.Gent(9e4, limit=20)"}


@pytest.mark.parametrize(
    ("number", "settings"),
    [
        ("00", {"MASS": 1.5}),
        ("07", OTHER_BOX | {"FALL_TIME": 0.25}),
        ("08", OTHER_BOX),
        ("12", {"TARGET": (-0.09, 0.06)}),
        ("12", {"TARGET": (0.1, 0.1)}),
        ("17", {"EDGE": 0.008, "SILICONE": "'Dragon Skin 20'", "ADDED": 2e-4, "PRESSURE": 3000}),
        ("19", OTHER_DOME | {"PRESSURES": (3000, 500), "TILT": 20, "NOISE": 0.002, "LIVE": True}),
    ],
    ids=str,
)
def test_other_settings_give_every_picture(number, settings, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "none"))  # to skip the GIF
    notebook = nbformat.read(next(NOTEBOOKS.glob(f"{number}_*.ipynb")), 4)
    pictures, text = count_pictures(notebook), printed(notebook)
    change(notebook, settings)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    answers = re.findall(r"<details>.*?```python\n(.*?)```", prose, re.DOTALL)
    notebook.cells += map(nbformat.v4.new_code_cell, answers)

    gallery.execute(notebook, tmp_path)

    assert count_pictures(notebook) >= pictures
    assert notebook.cells[-1].outputs
    assert not printed(notebook).startswith(text)
    assert not re.search(r"\bnan\b", printed(notebook))


PRESS_CAPTURE = """
assert [one.label for one in observations] == ["measured"] * 3 and "truth" not in forces
assert np.allclose(fit.table.value, [8e4, 25], rtol=0.1)
imaging.capture = lambda: frames[0]
for gauge.value in (400, 900):
    button.click()
"""


def test_a_readers_own_frames_and_log_are_fitted_alone_and_left_as_they_are(tmp_path):
    angles = np.linspace(0, np.pi / 2, 17)
    mesh = bl.revolved_mesh(0.05 * np.column_stack([np.sin(angles), np.cos(angles)]), 0.005)
    wall = bl.Shell(law=bl.laws.Gent(8e4, 25), thickness=0.001, bending=False)
    dome = bl.Bladder(mesh, wall, gravity=0)
    for pressure in (400, 1500):
        frame = bl.imaging.Scene(bl.equilibrium(dome, pressure), distance=0.35).render()
        replace(frame, label="measured").save(tmp_path / "mine" / f"{pressure} Pa.npz")
    curve = bl.inflation_curve(dome, mesh.volume + (added := np.linspace(1e-4, 2e-3, 12)))
    log = pd.DataFrame({"volume (L)": 1e3 * added, "pressure (mbar)": curve.pressure / 100})
    log.to_csv(tmp_path / "pump.csv", index=False)
    (tmp_path / "fit.npz").write_text("an earlier fit")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    notebook = nbformat.read(next(NOTEBOOKS.glob("19_*.ipynb")), 4)
    files = {"FOLDER": "'mine'", "LOG_FILE": "'pump.csv'", "FIT_FILE": "'fit.npz'"}
    change(notebook, files | {"LIVE": True, "EDGE": 0.01})
    notebook.cells.append(nbformat.v4.new_code_cell(PRESS_CAPTURE))

    gallery.execute(notebook, tmp_path)

    assert all(file.read_bytes() == content for file, content in before.items())
    assert set(tmp_path.rglob("*.*")) - set(before) == {tmp_path / "mine" / "900 Pa.npz"}


def change(notebook, settings):
    first = next(cell for cell in notebook.cells if cell.cell_type == "code")
    for name, value in settings.items():
        first.source, found = re.subn(rf"(?m)^{name} = .*", f"{name} = {value}", first.source)
        assert found == 1, name


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def printed(notebook):
    return "".join(output.get("text", "") for output in outputs(notebook))


def count_pictures(notebook):
    kinds = (kind for output in outputs(notebook) for kind in output.get("data", {}))
    return sum(kind == "image/png" or kind.startswith("application/vnd") for kind in kinds)
