"""The README's and the manual's examples run as they are printed, with no warning."""

import re
import tomllib
from pathlib import Path

import pytest

import bladderlib as bl

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = re.compile(r"(?s)```python\n(?!# With )(.*?)```")  # not "With your own files", say
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if EXAMPLE.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_in_order_in_an_empty_folder(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for code in EXAMPLE.findall(page.read_text("utf-8")):
        exec(compile(code, f"an example in {page.name}", "exec"), names)


def test_the_package_and_its_citation_give_one_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["version"] == bl.__version__
    assert f"\nversion: {bl.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
