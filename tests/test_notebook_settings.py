"""Notebooks and their exercises, run with settings that a reader might choose."""

import re
from pathlib import Path

import nbformat
import pytest

from bladderlib.plots import gallery

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
OTHER_BOX = {"N": 6, "M": 4, "SIZE": (0.4, 0.2, 0.15), "MASS": 0.6}


@pytest.mark.parametrize(
    ("number", "settings"),
    [
        ("00", {"MASS": 1.5}),
        ("07", OTHER_BOX | {"FALL_TIME": 0.25}),
        ("08", OTHER_BOX),
        ("12", {"TARGET": (-0.09, 0.06)}),
        ("12", {"TARGET": (0.1, 0.1)}),
        ("17", {"EDGE": 0.008, "SILICONE": "'Dragon Skin 20'", "ADDED": 2e-4, "PRESSURE": 3000}),
    ],
    ids=str,
)
def test_other_settings_give_every_picture(number, settings, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "none"))  # to skip the GIF
    notebook = nbformat.read(next(NOTEBOOKS.glob(f"{number}_*.ipynb")), 4)
    pictures, text = count_pictures(notebook), printed(notebook)
    first = next(cell for cell in notebook.cells if cell.cell_type == "code")
    for name, value in settings.items():
        first.source, found = re.subn(rf"(?m)^{name} = .*", f"{name} = {value}", first.source)
        assert found == 1, name
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    answers = re.findall(r"<details>.*?```python\n(.*?)```", prose, re.DOTALL)
    notebook.cells += map(nbformat.v4.new_code_cell, answers)

    gallery.execute(notebook, tmp_path)

    assert count_pictures(notebook) >= pictures
    assert notebook.cells[-1].outputs
    assert not printed(notebook).startswith(text)
    assert not re.search(r"\bnan\b", printed(notebook))


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def printed(notebook):
    return "".join(output.get("text", "") for output in outputs(notebook))


def count_pictures(notebook):
    kinds = (kind for output in outputs(notebook) for kind in output.get("data", {}))
    return sum(kind == "image/png" or kind.startswith("application/vnd") for kind in kinds)
