"""SmartMesh's TOML and OBJ readers, and what the command writes."""

import itertools
import json
import re
import shutil
from pathlib import Path

import meshio
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx
from scipy.spatial import ConvexHull

import bladderlib as bl
from bladderlib.cli import main
from bladderlib.companions import smartmesh as sm
from bladderlib.companions.smartmesh import _obj
from bladderlib.companions.smartmesh._forces import Forces

SAMPLES = Path(__file__).parents[1] / "samples" / "smartmesh_v1"
TOML, OBJ = ((SAMPLES / f"pyramid.{kind}").read_text() for kind in ("toml", "obj"))
STILL = {"start": (0, 0, 0), "end": (0, 0, 0)}
WAY = "start = [7, 7, -3], end = [7, 7, 0]"
DEFAULTS = f"""\
mesh = {{ n = 15, frame = 4, right_angles = 2, perpendicular = 0.5, min_length = 1.0, \
max_length = 1.6, min_angle = 45, max_angle = 135 }}
material = {{ penalty = 1e4, damping = 0, link = 10, area = 0, volume = 0 }}
run = {{ dt = 0.002, drag = 1, gravity = 0, ramp = 20, end_time = 40, output_every = 250, \
attract = 0, flatten = 0 }}
target = {{ kind = "sphere", radius = 3, {WAY} }}
"""


@pytest.fixture
def write(tmp_path):
    shutil.copy(SAMPLES / "pyramid.obj", tmp_path)

    def save(text, name="case.toml", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def solid(write, text, **how):
    return sm.Polyhedron.read(write(text, "solid.obj", **how), **STILL)


def obj(points, faces):
    rows = [("v", *p) for p in np.asarray(points).tolist()] + [("f", *np.add(f, 1)) for f in faces]
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def test_the_defaults(write):
    ball = sm.Sphere(3, start=(7, 7, -3), end=(7, 7, 0))
    assert sm.read(write(DEFAULTS)) == (sm.Linkage(), ball, sm.Run(), sm.Material())
    assert sm.read(write("[mesh]")) == (sm.Linkage(), None, sm.Run(), sm.Material())
    wave = sm.read(write(f'target = {{ kind = "wave", profile = [[0, 0], [1, 2]], {WAY} }}')).target
    assert wave == sm.Wave([(0, 0), (1, 2)], start=ball.start, end=ball.end)


def test_the_sample_still_gives_its_summary_plan_and_shapes(tmp_path, capsys):
    assert sm.command(SAMPLES / "pyramid.toml", tmp_path) == 0
    assert "legal throughout" in capsys.readouterr().out
    new, old = (
        pd.json_normalize(json.loads((at / "summary.json").read_text())).iloc[0].to_dict()
        for at in (tmp_path, SAMPLES)
    )
    assert new.pop("steps_per_second") > 0 < old.pop("steps_per_second")
    assert new.pop("format") == old.pop("format") == "bladderlib.smartmesh.summary"
    assert new.pop("legal") and old.pop("legal")
    assert new == approx(old, rel=0.02)

    table = pd.read_csv(tmp_path / "plan.csv")
    assert list(table.columns[:3]) == ["t", "legal", "B_0_1_i"] and table.shape == (4, 2 + 120)
    assert table.t.tolist() == [0, 4, 8, 12] and table.legal.all()
    shapes = [meshio.read(file) for file in sorted((tmp_path / "shapes").iterdir())]
    assert len(shapes[0].cells_dict["quad"]) == 2 * 36
    x = np.reshape([shape.points for shape in shapes], (4, 2, 7, 7, 3))
    for name in table.columns[2:]:
        layer, i, j, way = name.split("_")
        nodes, i, j = x[:, "BT".index(layer)], int(i), int(j)
        link = nodes[:, i + (way == "i"), j + (way == "j")] - nodes[:, i, j]
        assert_allclose(table[name], np.linalg.norm(link, axis=1), atol=1e-8)


def test_an_illegal_run_is_written_and_never_overwritten(write, tmp_path, capsys):
    config = write("mesh.n = 5\nrun = { gravity = 60, ramp = 0, end_time = 1 }")
    assert main(["smartmesh", str(config), "-o", str(tmp_path / "out")]) == 1
    assert "ILLEGAL" in capsys.readouterr().out
    before = (tmp_path / "out" / "plan.csv").read_bytes()
    assert pd.read_csv(tmp_path / "out" / "plan.csv").legal.tolist() == [1, 0, 0]
    with pytest.raises(bl.InputError, match=r"plan\.csv: already exists"):
        sm.command(SAMPLES / "pyramid.toml", tmp_path / "out")
    assert (tmp_path / "out" / "plan.csv").read_bytes() == before
    with pytest.raises(bl.InputError, match="is a file"):
        sm.command(config, config)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("frame", "fram", "1: mesh.fram is not a known key; did you mean frame?"),
        ("material", "materials", "2: materials is not a known key"),
        ('"sphere"', '"cube"', "4: target.kind must be one of"),
        ('kind = "sphere",', "", "4: target.kind is missing"),
        ("radius = 3,", "", "4: target.radius is missing"),
        ("n = 15", "n = 2", "1: mesh.n must be at least 3"),
        ("n = 15", "n = 15.5", "1: mesh.n must be a whole number"),
        ("n = 15", "n = 10000", "1: mesh.n is 10000, too large for memory"),
        ("frame = 4", "frame = 3", "1: mesh.frame must be one of 2, 4"),
        ("angles = 2", "angles = 0", "1: mesh.right_angles must be one of 1, 2"),
        ("angles = 2", "angles = true", "1: mesh.right_angles must be a whole number"),
        ("ular = 0.5", "ular = 0", "1: mesh.perpendicular must be positive"),
        ("min_length = 1.0", "min_length = -1", "1: mesh.min_length must be positive"),
        ("1.6", "0.9", "1: mesh.max_length must be at least min_length"),
        ("45", "90", "1: mesh.min_angle must be at least 0° and below 90°"),
        ("135", "80", "1: mesh.max_angle must be at most 180° and above 90°"),
        ("link = 10", "link = -1", "2: material.link must not be negative"),
        ("1e4", "inf", "2: material.penalty must be finite"),
        ("1e4", '"1e4"', "2: material.penalty must be numeric"),
        ("0.002", "0", "3: run.dt must be positive"),
        ("0.002", "1e-300", "3: run.dt must divide end_time"),
        ("40", "-1", "3: run.end_time must be positive"),
        ("40", "4e5", "3: run.output_every is too small"),
        ("gravity = 0", "gravity = nan", "3: run.gravity must be finite"),
        ("attract = 0", "attract = -2", "3: run.attract must not be negative"),
        ("attract = 0", "max_force = 0", "3: run.max_force must be positive"),
        ("radius = 3", "radius = 0", "4: target.radius must be positive"),
        ("7, -3", "7, -2", "4: target.start puts the target 1 deep"),
        ("3, start = [7, 7, -3]", "0.3, start = [7.5, 7.5, 0]", "4: target.start puts"),
        ("7, 7, 0", "7, 7", "4: target.end must have shape"),
        ('"sphere", radius = 3', '"mesh", path = "none.obj"', "4: target.path: "),
        ('"sphere", radius = 3', '"mesh", path = 3', "4: target.path must be a str"),
        ('"sphere", radius = 3', r'"mesh", path = "\u0000"', "4: target.path: "),
    ],
)
def test_bad_input_names_the_file_the_line_and_the_key(write, old, new, message):
    with pytest.raises(bl.InputError, match=re.escape(f"case.toml, line {message}")):
        sm.read(write(DEFAULTS.replace(old, new)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TOML.replace("ramp = 8", "ramp = -8"), "line 11: run.ramp"),
        (TOML.replace("ramp = 8", "ramp = 8,5"), "not valid TOML.*line 11"),
        ("\nmesh = 3", "line 2: mesh must be a table"),
        ("a = " + "[" * 5000, "nested beyond"),
        ("a." * 5000 + "a = 1", "nested beyond"),
        ("#" * 1_000_001, "over the limit"),
    ],
    ids=range(6),
)
def test_bad_files(write, text, message):
    with pytest.raises(bl.InputError, match=message):
        sm.read(write(text))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_files_as_other_systems_save_them(write, encoding, end):
    write(("# Maß\n" + OBJ).replace("\n", end), "pyramid.obj", encoding)
    config = write(("# 45°\n" + TOML).replace("\n", end), encoding=encoding)
    assert sm.read(config) == sm.read(SAMPLES / "pyramid.toml")


def test_an_obj_as_exporters_write_it(write):
    clean, points = solid(write, OBJ), np.random.default_rng(0).uniform(-3, 3, (200, 3))
    apart = "".join(obj(corners, []) + "f -1 -2 -3\n" for corners in clean.points[clean.triangles])
    dressed = re.sub(
        r"^f (.*)", lambda m: "f " + m[1].replace(" ", "/1/1\t") + "/1/1", OBJ, flags=re.M
    )
    dressed = "mtllib a.mtl\no Pyramid\nvt 0 0\nvn 0 0 1\ns off\n" + dressed
    wrapped = OBJ.replace("f 4 3", "f 4 \\\n3").replace("1.25", "1.25 0.5 0.5 0.5 # apex")
    for text in (apart, dressed, wrapped):
        assert_allclose(solid(write, text).distance(points), clean.distance(points), atol=1e-12)


def test_a_concave_face_is_cut_inside_its_outline(write):
    dart = [(0, 2), (-1, -1), (0, 0), (1, -1)]
    sides = [(i, (i + 1) % 4, (i + 1) % 4 + 4, i + 4) for i in range(4)]
    text = obj([(*p, z) for z in (0, 1) for p in dart], [(3, 2, 1, 0), (5, 6, 7, 4), *sides])
    assert solid(write, text).distance([0, -0.5, 1]) == approx(0.5 / np.sqrt(2))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("f 1 2 5\n", "", ": the surface is not closed"),
        ("f 1 2 5", "f 2 1 5", ": the surface has faces that point opposite ways"),
        ("f 1 2 5", "f 1 2 5\nf 1 2 5", ": the surface is not a simple closed one"),
        ("f 1 2 5", "f 1 2 6", ", line 8: the face names a vertex"),
        ("f 1 2 5", "f 0 1 4", ", line 8: a face needs"),
        ("f 1 2 5", "f 1 2 -6", ", line 8: the face names a vertex"),
        ("f 1 2 5", "f 1 2 " + "9" * 30, ", line 8: the face names a vertex"),
        ("1.25", "1,25", ", line 6: a vertex needs"),
        ("1.25", "nan", ", line 6: a vertex needs"),
        ("f ", "l ", ": holds no faces"),
    ],
)
def test_a_bad_obj(write, old, new, message):
    write(OBJ.replace(old, new), "pyramid.obj")
    with pytest.raises(bl.InputError, match=rf"line 19: target\.path: .*pyramid\.obj{message}"):
        sm.read(write(TOML))


def test_an_obj_has_a_limit(write, monkeypatch):
    monkeypatch.setattr(_obj, "MAX_TRIANGLES", 5)
    with pytest.raises(bl.InputError, match="line 11: over the limit of 5 triangles"):
        solid(write, OBJ)


def test_a_torus_gets_a_warning(write):
    u, v = np.mgrid[:6, :6] * np.pi / 3
    ring = np.stack([(3 + np.cos(v)) * np.cos(u), (3 + np.cos(v)) * np.sin(u), np.sin(v)], -1)
    at = np.arange(36).reshape(6, 6)
    quads = np.stack([np.roll(at, by, (0, 1)) for by in [(0, 0), (1, 0), (1, 1), (0, 1)]], -1)
    with pytest.warns(bl.ModelWarning, match="hole"):
        torus = solid(write, obj(ring.reshape(-1, 3), quads.reshape(-1, 4)))
    assert torus.distance([0, 0, 0]) > 0 > torus.distance([3, 0, 0])


@given(st.integers(3, 20), st.floats(0.01, 9), st.floats(0, 1e6), st.booleans())
def test_any_good_toml_reads_back(write, n, height, link, dotted):
    form = "{}.{} = {!r}\n" if dotted else "[{}]\n{} = {!r}\n"
    text = form.format("material", "link", link) + form.format("mesh", "n", n)
    setup = sm.read(write(text + f"{'mesh.' * dotted}perpendicular = {height!r}"))
    assert setup.linkage == sm.Linkage(n, perpendicular=height) and setup.material.link == link


@given(st.integers(0, 10**6), st.integers(4, 40))
def test_any_convex_obj_is_as_deep_as_its_nearest_plane(write, seed, count):
    random = np.random.default_rng(seed)
    hull, points = ConvexHull(random.normal(size=(count, 3))), random.normal(0, 0.7, (50, 3))
    outward = np.linalg.det(hull.points[hull.simplices] - hull.points.mean(axis=0)) > 0
    faces = np.where(outward[:, None], hull.simplices, hull.simplices[:, ::-1])
    planes = (points @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1)
    found = solid(write, obj(hull.points, faces)).distance(points)
    assert_allclose(np.minimum(found, 0), np.minimum(planes, 0), atol=1e-9)
    assert (found >= planes - 1e-9).all()


JUNK = st.lists(st.sampled_from("a1.-e/\\#=[]{}'\" \n\0é"), max_size=4).map(
    "".join
) | st.sampled_from(
    ["", "[]", "{}", "[[1], 2]", "true", "1979-05-27", "-1", "0", "1e308", "9" * 30, '"\\u0000"']
)


@pytest.mark.parametrize("name", ["case.toml", "pyramid.obj"])
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused_by_name(write, name, data):
    files = {"case.toml": TOML, "pyramid.obj": OBJ}
    words = list(re.finditer(r'"[^"]*"|[\w.-]+', files[name].partition("\n")[2]))
    word = data.draw(st.sampled_from(words))
    files[name] = word.string[: word.start()] + data.draw(JUNK) + word.string[word.end() :]
    config, _ = (write(text, file) for file, text in files.items())
    try:
        assert isinstance(sm.read(config).linkage, sm.Linkage)
    except bl.InputError as error:
        assert str(error).startswith(str(config))


@pytest.fixture
def ctrl_c_at(monkeypatch):
    def arrange(step):
        steps, usual = itertools.count(), Forces.__call__

        def evaluate(self, *arguments):
            if next(steps) == step:
                raise KeyboardInterrupt
            return usual(self, *arguments)

        monkeypatch.setattr(Forces, "__call__", evaluate)

    return arrange


@pytest.mark.parametrize(("step", "rows"), [(0, 1), (600, 3)])
def test_ctrl_c_keeps_the_plan_so_far(ctrl_c_at, step, rows):
    setup = sm.Linkage(5), None, sm.Run(gravity=1, end_time=2, ramp=1)
    whole = sm.simulate(*setup)
    ctrl_c_at(step)
    with pytest.raises(KeyboardInterrupt) as stopped:
        sm.simulate(*setup)
    assert isinstance(stopped.value, bl.SolverError)
    assert_allclose(stopped.value.run.x, whole.x[:rows])
    assert stopped.value.run.summary["steps"] == step and "interrupted" not in whole.summary


def test_the_command_writes_the_plan_so_far_and_marks_it(ctrl_c_at, write, tmp_path, capsys):
    ctrl_c_at(600)
    assert main(["smartmesh", str(write(DEFAULTS)), "-o", str(out := tmp_path / "out")]) == 130
    assert capsys.readouterr().err == "interrupted at t = 1.2 of 40\n"
    assert pd.read_csv(out / "plan.csv").t.tolist() == [0, 0.5, 1]
    assert len(list(out.glob("shapes/*"))) == 3
    assert "t = 1.2" in json.loads((out / "summary.json").read_text())["interrupted"]


def test_an_obj_cut_inside_its_last_number_is_refused(write):
    hull = sm.Polyhedron.under(np.dstack([*np.indices((4, 4)), np.full((4, 4), 2)]), **STILL)
    faces = sorted((hull.triangles + 1).tolist(), key=lambda face: face[2])
    lines = [f"v {x} {y} {z}" for x, y, z in hull.points] + [f"f {a} {b} {c}" for a, b, c in faces]
    text = "\n".join(lines)
    assert len(solid(write, text).triangles) == len(faces)
    with pytest.raises(bl.InputError, match=r"solid\.obj"):
        solid(write, text[:-1])
