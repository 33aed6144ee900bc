"""Sphinx's settings for the book, which `make book` builds from the top of the project."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from numpy.typing import ArrayLike
from sphinx.addnodes import download_reference
from sphinx.application import Sphinx
from sphinx.domains.python import PyAttribute, PyObject, PyProperty
from sphinx.util.inspect import signature, stringify_signature
from sphinx.util.typing import stringify_annotation

import bladderlib

project = html_title = "bladderlib"
release = bladderlib.__version__
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
    "sphinx-mathjax-offline",
]

# The pages stay where they are, so that the same links work in a clone.
root_doc = "docs/index"
include_patterns = ["README.md", "docs/**", "notebooks/*.ipynb", "data/*.md", "figures/*.md"]
exclude_patterns = [".*", "build"]

nb_execution_mode = "off"  # the notebooks are stored with their pictures, and the tests run them
nb_merge_streams = True
nb_render_markdown_format = "myst"
myst_enable_extensions = ["dollarmath", "html_image"]
myst_heading_anchors = 3

default_role = "literal"
smartquotes_action = "D"  # dashes alone, so that a "value" can be copied
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "exclude-members": "kinds",
    "inherited-members": "tuple, BaseException, VBox",
}
autodoc_member_order = "groupwise"
napoleon_use_ivar = True
napoleon_use_param = napoleon_use_rtype = napoleon_attr_annotations = False
python_maximum_signature_line_length = 80
toc_object_entries_show_parents = "hide"
add_module_names = False

html_theme = "furo"
html_static_path, html_css_files = ["_static"], ["book.css"]
html_show_copyright = html_copy_source = False
html_show_search_summary = False  # it fetches pages, which a browser forbids without a server

ARRAY = re.compile(r"~?numpy\.ndarray\[tuple\[[^]]*], ~?numpy\.dtype\[[^][]*(\[[^]]*])?]]")
STILLS = "The pictures here are stills. For the sliders and films, open the notebook with "
LISTINGS: dict[str, str] = {}  # the page of each Python file that is linked to


def plain(text: str) -> str:
    """Python spells out NumPy's type aliases, in several lines each."""
    text = text.replace(stringify_annotation(ArrayLike, "smart"), "ArrayLike")
    return ARRAY.sub("ndarray", text).replace("<factory>", "...")


def plain_signature(
    app: Sphinx, what: str, name: str, thing: Any, options: object, taken: str, returned: str
) -> tuple[str, str] | None:
    if not taken:
        return None
    if inspect.isclass(thing):
        every = signature(thing).parameters.values()
        if any(one.name.startswith("_") and one.default is one.empty for one in every):
            return "", ""  # a result, which only the library can make
        public = [one for one in every if not one.name.startswith("_")]
        taken = stringify_signature(inspect.Signature(public), unqualified_typehints=True)
    return plain(taken), plain(returned or "")


class PlainType(PyObject):
    def run(self) -> list[nodes.Node]:
        self.options["type"] = plain(self.options.get("type", ""))
        return super().run()


def say_stills(app: Sphinx, tree: nodes.document) -> None:
    if app.env.docname.startswith("notebooks/"):
        words = nodes.Text(STILLS), nodes.literal(text="make lab"), nodes.Text(".")
        tree.next_node(nodes.section).insert(1, nodes.paragraph("", "", *words, classes=["stills"]))


def link_to_listings(app: Sphinx, tree: nodes.document) -> None:
    """A link to a Python file should show it, where Sphinx would have it downloaded."""
    for link in list(tree.findall(download_reference)):
        file, _ = app.env.relfn2path(link["reftarget"])
        if file.endswith(".py"):
            page = LISTINGS[file] = "_modules/" + file.removesuffix(".py").removesuffix("/__init__")
            address = app.builder.get_relative_uri(app.env.docname, page)
            link.replace_self(nodes.reference("", "", *link.children, refuri=address))


def listings(app: Sphinx) -> Iterator[tuple[str, dict[str, str], str]]:
    """Those that viewcode has not written, since they hold no public name."""
    for file, page in LISTINGS.items():
        if not Path(app.outdir, f"{page}.html").exists():
            source = Path(app.srcdir, file).read_text("utf-8")
            code = app.builder.highlighter.highlight_block(source, "python")
            yield page, {"title": file, "body": f"<h1>{file}</h1>{code}"}, "page.html"


def front_page(app: Sphinx, error: Exception | None) -> None:
    jump = '<!doctype html><meta http-equiv="refresh" content="0; url=README.html">'
    Path(app.outdir, "index.html").write_text(jump, "utf-8")


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-signature", plain_signature)
    for name, base in {"attribute": PyAttribute, "property": PyProperty}.items():
        app.add_directive_to_domain("py", name, type(name, (PlainType, base), {}), override=True)
    app.connect("doctree-read", say_stills)
    app.connect("doctree-read", link_to_listings, priority=400)  # before downloads are collected
    app.connect("html-collect-pages", listings)
    app.connect("build-finished", front_page)
