import base64
import json
import re
from pathlib import Path

import nbformat
import numpy as np
import plotly.graph_objects as go
import pytest
from PIL import Image

import bladderlib as bl
from bladderlib import plots
from bladderlib.plots import export, gallery
from bladderlib.plots._captions import CAPTIONS
from bladderlib.plots._scene import patches

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def test_each_figure_is_made_once():
    cells = [c for p in NOTEBOOKS for c in json.loads(p.read_text("utf-8"))["cells"]]
    code = "".join(line for c in cells if c["cell_type"] == "code" for line in c["source"])
    assert sorted(re.findall(r'plots\.figure\(\s*"([\d.]+)"', code)) == sorted(CAPTIONS)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_stored_notebook_is_small_and_shows_its_pictures(path):
    text = path.read_text("utf-8")
    assert len(text) < 800_000
    assert "image/png" in text and "application/vnd" not in text


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_prints_its_results_and_has_its_checks_and_pictures_elsewhere(path):
    notebook, root = nbformat.read(path, 4), path.parents[1]
    source = "\n".join(cell.source for cell in notebook.cells)
    assert not re.search(r"^\s*assert ", source, re.MULTILINE)
    assert (root / "tests" / "notebook_checks" / f"{path.name[:2]}.py").exists()
    assert "plots.explore" in source
    for link in re.findall(r"\]\((?!http|#)([^)#\s]+\.(?:py|md|ipynb))", source):
        assert (path.parent / link).exists(), link
    for number in re.findall(r'plots\.figure\(\s*"([\d.]+)"', source):
        drawn = gallery.is_drawn(root / "figures", number, gallery.code_digest(notebook))
        assert drawn, f"Fig. {number} is older than its notebook: run `make notebooks`"
        assert f"{gallery.stem(number)}.png" in (root / "figures/README.md").read_text("utf-8")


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


def test_an_explorer_dims_its_picture_and_says_so_while_it_computes():
    seen = []

    def draw(curves, fail):
        if explorers:
            seen.append((explorers[0].status.value, explorers[0].children[-1]._dom_classes))
        series = {str(i): [0, i / (not fail)] for i in range(curves)}
        return [plots.curves([0, 1], series, "x", "y")], "Done."

    explorers = []
    explorers.append(explorer := plots.explore(draw, curves=[1, 3], fail=False))
    explorer.controls["curves"].value = 3
    assert seen == [("<i>Computing…</i>", ("bladderlib-busy",))]
    assert (explorer.status.value, len(explorer.figure.data)) == ("Done.", 3)
    explorer.controls["fail"].value = True
    assert "ZeroDivisionError" in explorer.status.value and len(explorer.figure.data) == 3
    assert not explorer.children[-1]._dom_classes


def test_a_slider_s_value_that_comes_back_rounded_redraws_nothing():
    seen = []

    def draw(c, limit):
        seen.append((c, limit))
        return [plots.curves([0, 1], {"c": [0, c]}, "x", "y")], "Done."

    controls = plots.explore(draw, c=plots.slider("c", 800, 10, 1e4), limit=[None, 1.5]).controls
    controls["c"].value = 800.0000000000003
    controls["c"].value = 801
    controls["limit"].value = 1.5
    assert seen == [(800, None), (801, None), (801, 1.5)]


def test_a_rounded_damping_does_not_start_the_film_when_the_pressure_moves(small):
    explorer = plots.explore_bladder(small, 20)
    explorer.controls["c"].value *= 1 + 1e-15
    explorer.controls["pressure"].value = 100
    assert not explorer.figure.layout.meta["autoplay"]


def test_the_damping_is_seen_to_slow_the_inflation_and_leaves_the_rest_shape(small):
    explorer, halfway, rest = plots.explore_bladder(small, 20), [], []
    assert explorer.controls["pressure"].base ** explorer.controls["pressure"].min == 1
    for explorer.controls["c"].value in (100, 5000):
        figure = json.loads(explorer.figure.to_json())
        assert figure["layout"]["meta"]["autoplay"]
        halfway.append(centre_height(figure["frames"][2]))
        rest.append(centre_height(figure["frames"][-1]))
    assert halfway[0] - halfway[1] > 10  # mm
    assert rest[0] == pytest.approx(rest[1], abs=0.01)


def centre_height(frame):
    return np.frombuffer(base64.b64decode(frame["data"][-1]["y"]["bdata"]), np.float32)[0]


def test_a_gap_in_a_scan_is_left_open_and_a_section_still_has_dots(scans):
    points = scans[132].points.copy()
    points[:12, :12] = points[16] = np.nan
    grid = bl.imaging.Grid(points, scans[132].up)
    surface = plots.scan(grid).data[0]
    assert np.nanmax(surface.z) - np.nanmin(surface.z) < 45  # mm
    assert np.isnan(np.reshape(surface.z, (32, 32))[:10, :10]).all()
    match = bl.sysid.compare(bl.equilibrium(bl.thesis.case("A.2").model, 100), grid)
    assert np.isfinite(plots.overlay(match, "section").data[-1].x).sum() > 25


def test_panels_keep_a_title_and_a_camera_that_their_owner_set(small):
    view = plots.shape(bl.Shape(small, small.mesh.points, 0))
    view.update_layout(title_text="p < 5 Pa", scene_camera_eye={"x": 2, "y": 0, "z": 1})
    layout = plots.panels(view).layout
    toward = [layout.scene.camera.eye[a] - layout.scene.camera.center[a] for a in "xyz"]
    np.testing.assert_allclose(np.divide(toward, toward[2]), [2, 0, 1], atol=1e-9)
    assert layout.annotations[-1].text == "p < 5 Pa"


@pytest.mark.parametrize(
    ("cause", "call"),
    [
        ("step must be positive", lambda: plots.slider("a", 1, 0, 2, 0)),
        ("low must be positive", lambda: plots.slider("a", 1, 0, 2)),
        ("must be a slider", lambda: plots.explore(print, a=3)),
        ("draw must return", lambda: plots.explore(lambda a: plots.oscillator(), a=True)),
        ("fewer columns", lambda: plots.panels(*[plots.curves([0], [0], "", "")] * 9, columns=9)),
        ("adds up to 3", lambda: plots.panels(plots.oscillator(), columns=[2, 1])),
        ("each style", lambda: plots.curves([0], {"a": [0]}, "", "", styles={"a": "wavy"})),
    ],
)
def test_a_bad_argument_is_named(cause, call):
    with pytest.raises(bl.InputError, match=cause):
        call()


def test_a_box_is_cut_into_five_faces_along_its_eight_edges():
    mesh = bl.box_mesh(5, 4)
    nodes, faces, sharp = patches(mesh.points, mesh.quads)
    np.testing.assert_array_equal(nodes[faces], mesh.quads)
    assert (len(nodes), len(sharp)) == (5 * 5 + 4 * 5 * 4, 4 * 4 + 4 * 3)


@pytest.mark.parametrize("n", [4, 5])
def test_a_section_follows_the_middle_of_the_box(n):
    model = bl.Bladder(bl.box_mesh(n, 4, (0.4, 0.2, 0.1)), bl.Springs(1000, 800), mass=0.2)
    shape = bl.equilibrium(model, 300)
    undeformed, cut = (np.c_[t.x, t.y][:-1] for t in plots.sections({"a": shape}).data)
    assert np.linalg.norm(np.diff(undeformed, axis=0), axis=1).sum() == pytest.approx(600)
    assert cut[:, 1].max() == pytest.approx(1e3 * shape.height)


@pytest.mark.parametrize("seed", range(10))
def test_panels_never_overlap_or_leave_the_figure(small, seed):
    random, shape = np.random.default_rng(seed), bl.Shape(small, small.mesh.points, 0)
    kinds = [plots.shape(shape), plots.sections({"a": shape}), plots.curves([0, 1], [0, 1], "", "")]
    rows = random.integers(1, 4, random.integers(1, 4)).tolist()
    layout = plots.panels(
        *(kinds[i] for i in random.integers(0, 3, sum(rows))), columns=rows
    ).layout
    boxes = [
        [layout[name].domain.x, layout[name].domain.y]
        if "scene" in name
        else [layout[name].domain, layout["y" + name[1:]].domain]
        for name in (panel["axes"] for panel in layout.meta["panels"])
    ]
    low, high = np.moveaxis(boxes, 2, 0)
    overlap = ((low[:, None] < high) & (low < high[:, None])).all(axis=2)
    np.testing.assert_array_equal(overlap, np.eye(len(boxes)))


@pytest.mark.skipif(not export.find_browser(), reason=export.NO_BROWSER)
def test_a_figure_is_saved_for_print_with_a_caption_only_where_it_stands_alone(tmp_path):
    figure = plots.figure("2.1", plots.oscillator())
    assert plots.save(figure, tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    svg = plots.save(figure, tmp_path / "a.svg").read_text("utf-8")
    assert "schematic" in svg and "Fig. 2.1" not in svg
    with Image.open(plots.save(figure, tmp_path / "a.PNG")) as png:
        assert png.width == 3 * figure.layout.width and png.height > 3 * figure.layout.height


def test_saving_refuses_plainly_and_a_page_needs_no_browser(tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "none"))
    figure = plots.figure(
        "2.1", plots.curves([0, 1], [0, 1], "x", "y").add_annotation(text="</script>")
    )
    page = plots.save(figure, tmp_path / "a.html").read_text("utf-8")
    assert "<figcaption>" in page and page.count("</script>") == page.count("<script>") == 2
    for name, cause in {
        "a.html": "already exists",
        "a.jpg": "must end in",
        "a.pdf": "Chromium",
    }.items():
        with pytest.raises(bl.InputError, match=cause):
            plots.save(figure, tmp_path / name)
    assert [file.name for file in tmp_path.iterdir()] == ["a.html"]


def test_the_browser_is_sent_the_whole_figure_once_for_each_change():
    explorer, sent = plots.explore_mesh(), []
    explorer.figure._view.source.observe(lambda change: sent.append(change.new), "value")
    explorer.controls["n"].value = 6
    assert sent == [explorer.figure.to_json()]
    explorer.figure.layout.title.text = "mine"
    assert sent[1:] == [explorer.figure.to_json()]


def test_the_browser_follows_every_edit_with_no_private_method_of_plotly_s():
    explorer = plots.explore(lambda n: ([plots.curves([0, 1], [0, n], "x", "y")], ""), n=[1, 2])
    figure = explorer.figure
    private = {name for name in vars(type(figure)) if re.fullmatch(r"_[a-z]\w*[^_]", name)}
    assert not private & set(dir(go.Figure))

    def in_a_batch():
        with figure.batch_update():
            figure.data[0].name, figure.layout.width = "mine", 500

    for edit in [
        lambda: setattr(explorer.controls["n"], "value", 2),
        lambda: setattr(figure.data[0].line, "color", "red"),
        lambda: figure.add_scatter(y=[3, 4]),
        lambda: setattr(figure.data[-1], "y", [5, 6]),
        lambda: figure.update_traces(opacity=0.5),
        lambda: figure.update_layout(xaxis2={"range": [0, 1]}),
        lambda: setattr(figure.layout.xaxis2, "range", [0, 2]),
        lambda: figure.add_annotation(text="a note"),
        lambda: setattr(figure.layout.annotations[-1], "text", "another"),
        lambda: setattr(figure, "data", figure.data[::-1]),
        lambda: setattr(figure, "data", figure.data[:1]),
        in_a_batch,
        lambda: setattr(figure, "layout", {"height": 300}),
        lambda: setattr(figure.layout, "height", 400),
    ]:
        before = figure._view.source.value
        edit()
        assert before != figure._view.source.value == figure.to_json()


@pytest.mark.skipif(not export.find_browser(), reason=export.NO_BROWSER)
def test_a_gif_has_its_frames_and_is_not_overwritten(small_run, tmp_path):
    with Image.open(plots.save_gif(small_run, tmp_path / "run.gif", frames=3)) as gif:
        assert gif.n_frames == 3
    with pytest.raises(bl.InputError, match="already exists"):
        plots.save_gif(small_run, tmp_path / "run.gif")
