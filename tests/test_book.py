"""The book that `make book` has built: its links, its reference, and its pages in a browser."""

import re
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright
from test_docstrings import PACKAGES

from bladderlib.plots import export

BOOK = Path(__file__).resolve().parents[1] / "build" / "book"
pytestmark = pytest.mark.skipif(not (BOOK / "index.html").exists(), reason="run `make book` first")


@pytest.fixture(scope="module")
def pages():
    """All but the listings of source code."""
    files = [file for file in BOOK.rglob("*.html") if file.relative_to(BOOK).parts[0][0] != "_"]
    return {file: BeautifulSoup(file.read_text("utf-8"), "html.parser") for file in files}


def test_every_link_and_picture_is_there_and_nothing_is_fetched(pages):
    ids = {file: {tag["id"] for tag in page.find_all(id=True)} for file, page in pages.items()}
    for file, page in pages.items():
        for tag in page.select("[href], [src]"):
            url = urlsplit(tag.get("href") or tag.get("src", ""))
            if url.scheme:
                assert tag.name == "a" or url.scheme == "data", (file, url)
                continue
            target = (file.parent / unquote(url.path)).resolve() if url.path else file
            assert target.is_file(), (file, url)
            if url.fragment and target in ids:
                assert unquote(url.fragment) in ids[target], (file, url)


def test_a_link_to_source_code_shows_it(pages):
    links = pages[BOOK / "notebooks/02_spring_mass_damper.html"].select("article a[href]")
    for name, words in {"motion.py": "def simulate(", "_bdf.py": "class Integrator"}.items():
        (address,) = {link["href"] for link in links if link.text == name}
        listing = (BOOK / "notebooks" / address).read_text("utf-8")
        assert address.endswith(".html") and words in BeautifulSoup(listing, "html.parser").text


def test_every_public_name_is_in_the_reference(pages):
    listed = {tag["id"] for page in pages.values() for tag in page.select("dt[id]")}
    for package in ["", *PACKAGES.split()]:
        module = import_module(f"bladderlib{package}")
        assert {f"{module.__name__}.{name}" for name in module.__all__} <= listed


def test_signatures_show_nothing_of_python_s_insides(pages):
    for page in pages.values():
        for signature in page.select("dt.sig"):
            assert not re.search(r"dtype\[|<class|<factory|~|\b_[a-z]", signature.text)


@pytest.mark.skipif(not export.find_browser(), reason=export.NO_BROWSER)
def test_it_reads_offline_with_equations_and_search(pages):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=export.find_browser(), args=export.OFFLINE
        )
        page, failed = browser.new_page(), []
        page.on("requestfailed", lambda request: failed.append(request.url))
        for file in sorted(set(pages) - {BOOK / "index.html"}):
            page.goto(file.as_uri())
            if equations := len(pages[file].select(".math")):
                expect(page.locator(".math mjx-container")).to_have_count(equations, timeout=30_000)
                page.evaluate("document.fonts.ready")
            assert not page.locator("mjx-merror").count(), file
            for width in (390, 1280):
                page.set_viewport_size({"width": width, "height": 900})
                assert page.evaluate("document.documentElement.scrollWidth") <= width, file
        page.goto((BOOK / "search.html").as_uri() + "?q=sacrum")
        expect(page.locator("#search-results")).to_contain_text(re.compile("The force bed"))
        assert not failed
        browser.close()
