"""Angle files and the frames in between; bodies and scenes in JSON."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bladderlib import InputError
from bladderlib.forcebed import body
from bladderlib.forcebed.body import _text

PATIENT = body.default()
SAMPLE = Path(__file__).parents[1] / "samples" / "angles_v1.txt"
TEXT = SAMPLE.read_text("utf-8")
LINES = TEXT.splitlines()
RAIL = {"name": "RAIL", "vertices": [[0, 0, 0], [2, 0, 0], [2, 2, 0]]}
FLOOR = [[-9, -9, 0], [9, -9, 0], [0, 9, 0]]
BASE = {"name": "A", "joint": "J", "parent": None, "pivot": [0, 0, 1], "mass": 9}
BASE["spheres"] = [[0, 0, 0, 1], [0, 0, 1, 2]]
ARM = BASE | {"name": "B", "joint": "K", "parent": "A", "spheres": [[2, 0, 0, 1]]}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "file").write_bytes(text.encode(encoding))
        return tmp_path / "file"

    return save


def listing(key, *entries):
    """JSON with entry i on line i + 2."""
    return f'{{"{key}": [\n' + ",\n".join(map(json.dumps, entries)) + "\n]}"


def test_the_saved_sample_still_reads_and_writes(tmp_path):
    standing, sitting = frames = body.read_angles(SAMPLE)
    assert (standing.title, standing.origin) == ("standing", (0, 0, 0))
    assert (sitting.title, sitting.origin) == ("sitting, head turned", (0.1, 0, -0.425))
    assert (sitting.angles["LH"], sitting.angles["HP"]) == ((0, -90, 0), (30.5, 0, -2.25))
    assert body.write_angles(frames, tmp_path / "again.txt").read_text() == TEXT


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TEXT.replace("\n", " \r\n\r\n"), "utf-8-sig"),
        (TEXT.replace("\n", "\r") + "\x1a", "utf-16"),
        (TEXT.replace(".", ","), "cp1252"),
        ("\n".join([LINES[0], *LINES[19:0:-1], *LINES[20:]]), "utf-8"),
        ("\n".join(",".join(x.split()) if "." in x else f'"{x}",,,' for x in LINES), "utf-8"),
        ("# by hand\n" + TEXT.replace("\nLK", "\n# knee\nLK") + "# end", "utf-8"),
    ],
    ids=["windows", "utf-16", "decimal commas", "any order", "spreadsheet", "comments"],
)
def test_angle_files_as_people_save_them(saved, text, encoding):
    assert body.read_angles(saved(text, encoding)) == body.read_angles(SAMPLE)


@given(
    st.text("P 1,;\"#é<=-'", min_size=1, max_size=31) | st.just("RUN 1 2 3"),
    st.dictionaries(st.sampled_from(["ROOT", "P", "RA"]), st.tuples(*[st.floats(-720, 720)] * 3)),
)
def test_what_is_written_is_read(tmp_path, title, angles):
    try:
        frame = body.Frame(title, angles, (1, 2, 3))
        file = body.write_angles([frame, frame], tmp_path / "a.txt", PATIENT, overwrite=True)
    except InputError as error:
        assert "title" in str(error) and title != "RUN 1 2 3"
        return
    _, read = body.read_angles(file, PATIENT)
    assert (read.title, read.origin) == (title.strip(), (1, 2, 3))
    wanted = [angles.get(joint, (0, 0, 0)) for joint in PATIENT.joints]
    assert_allclose([*read.angles.values()], wanted, rtol=0, atol=5.1e-7)


@pytest.mark.parametrize(
    ("at", "lines", "message"),
    [
        (0, ["x" * 32], "1: a title has at most 31"),
        (0, [], "1: expected a frame's title"),
        (2, [], "20: the frame has no line for P before 'sitting"),
        (22, [], "21: the frame has no line for P"),
        (2, ["ROOT 0 0 0"], "3: ROOT is repeated"),
        (19, [LINES[19]] * 2, "21: RA is repeated"),
        (2, ["TAIL 0 0 0"], "3: unknown joint 'TAIL'"),
        (19, [LINES[19], "TAIL 0 0 0"], "21: unknown joint 'TAIL'"),
        (2, ["P 0 0"], "3: P needs 3 numbers, not 2"),
        (2, ["P 0 inf 0"], "3: 'inf' is not a finite number"),
    ],
)
def test_bad_angle_files(saved, at, lines, message):
    with pytest.raises(InputError, match=f"file, line {message}"):
        body.read_angles(saved("\n".join(LINES[:at] + lines + LINES[at + 1 :])), PATIENT)


def test_a_refused_write_changes_nothing(saved):
    file, good = saved("mine"), body.Frame("good")
    with pytest.raises(InputError, match="already exists"):
        body.write_angles([good], file)
    for bad in (body.Frame("a", {"TAIL": (0, 0, 0)}), body.Frame("ORIGIN 1 2 3")):
        with pytest.raises(InputError, match=r"unknown joint|would not be read back"):
            body.write_angles([good, bad], file, overwrite=True)
    assert [f.read_text() for f in file.parent.iterdir()] == ["mine"]


def test_frames_in_between():
    first = body.Frame("a" * 31, {"LH": (170, 0, 90)})
    second = body.Frame("b", {"LH": (-170, 180, -90), "LK": (4, 0, 0)}, (4, 0, 0))
    frames = body.inbetween([first, second, first], 4)
    assert [f.title for f in frames[2:6]] == ["a" * 29 + ".2", "a" * 29 + ".3", "b.0", "b.1"]
    assert len(frames) == 9
    between = [(175, 45, 135), (180, 90, 180), (-175, 135, -135)]
    assert [f.angles["LH"] for f in frames[1:4]] == between
    assert [f.origin[0] for f in frames] == [0, 1, 2, 3, 4, 3, 2, 1, 0]
    assert [f.angles["LK"] for f in frames] == [f.origin for f in frames]
    for n, message in ((0, "at least 1"), (1.5, "whole number"), (10**9, "1 to 50,000 frames")):
        with pytest.raises(InputError, match=message):
            body.inbetween([first, second], n)


def test_a_custom_body_and_its_angle_file(saved):
    custom = body.read_body(saved(listing("segments", ARM, BASE), "utf-16"))
    (frame,) = body.read_angles(saved("turned\nK 90 0 0\nJ 0 0 0\nORIGIN 5 0 0"), custom)
    posed = custom.pose(frame.angles, frame.origin)
    assert_allclose(posed.centres, [[5, 0, 1], [5, 0, 2], [5, 2, 2]], atol=1e-12)
    assert_allclose(posed.masses, [1, 8, 9])
    assert list(posed.segments) == ["A", "A", "B"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (ARM | {"spheres": [[0, 0, 0, 0]]}, "each radius must be positive"),
        (ARM | {"mass": float("nan")}, "mass must be finite"),
        (ARM | {"parent": "C"}, "unknown segment 'C'"),
        (ARM | {"parent": "B"}, "a cycle"),
        (ARM | {"parent": None}, "'A' and 'B' are both roots"),
        (ARM | {"joint": "J"}, "joint 'J' is repeated"),
        (ARM | {"joint": "left knee"}, "joint must be one word"),
        (ARM | {"name": "A"}, "segment 'A' has two parents"),
        (BASE, "segment 'A' is repeated"),
        ({"name": "B"}, 'this entry has no "joint"'),
    ],
)
def test_bad_bodies(saved, entry, message):
    with pytest.raises(InputError, match=f"file, line 3: {message}"):
        body.read_body(saved(listing("segments", BASE, entry)))


@given(st.lists(st.floats(0.1, 9), min_size=3, max_size=12), st.sampled_from([None, 2]))
def test_any_star_is_a_polygon(saved, radii, indent):
    angle = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    star = (radii * np.array([np.cos(angle), np.sin(angle), np.sin(angle)])).T.tolist()
    entry = {"name": '{["é\xa0', "vertices": [*star, star[0]], "colour": {"red": 1}}
    scene = body.read_scene(saved(json.dumps({"polygons": [entry, entry]}, indent=indent)))
    assert scene == [body.Polygon('{["é\xa0', star)] * 2


@pytest.mark.parametrize(
    ("vertices", "message"),
    [
        ([[0, 0, 0], [1, 0, 0]], "must have 3 to 500"),
        ([[0, 0, 0], [1, 1, 1], [3, 3, 3]], "has no area"),
        ([[0, 0, 0], [1, 1, 0], [1, 0, 0], [0, 1, 0]], "has crossing edges"),
        ([[0, 0, 0], [2, 0, 0], [1, 0, 0], [1, 1, 0]], "has crossing edges"),
        ([[0, 0, 0], [1, 0, 0], [1, 1, 1e-5], [0, 1, 0]], "is out of plane"),
        ([[0, 0, 0], [1, 0, 0], [1, float("inf"), 0]], "must be finite"),
        ([[0, 0, 0], [1, 0, 0], [1, 1]], "must be numeric"),
    ],
)
def test_bad_polygons(saved, vertices, message):
    with pytest.raises(InputError, match=f"file, line 3: .*'RAIL' {message}"):
        body.read_scene(saved(listing("polygons", RAIL, RAIL | {"vertices": vertices})))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n" + "[" * 9999, "2: nested over 16"),
        ('{"polygons":\n[}', "2: not valid JSON"),
        ('{"polygons": [], "polygons": []}', "1: 'polygons' is given twice"),
        ("[1]", "1: expected"),
    ],
    ids=["deep", "broken", "twice", "other"],
)
def test_bad_json(saved, text, message):
    with pytest.raises(InputError, match=f"file, line {message}"):
        body.read_scene(saved(text))


READERS = {
    "angles": (lambda file: body.read_angles(file, PATIENT), TEXT),
    "body": (body.read_body, listing("segments", BASE, ARM)),
    "scene": (body.read_scene, listing("polygons", RAIL, RAIL)),
}


@pytest.mark.parametrize("kind", READERS)
def test_a_file_over_the_limit_is_refused(saved, kind):
    with (file := saved("")).open("wb") as stream:
        stream.truncate(1 + (_text.MAX_TEXT_BYTES if kind == "angles" else _text.MAX_JSON_BYTES))
    with pytest.raises(InputError, match="over the limit"):
        READERS[kind][0](file)


@pytest.mark.parametrize("kind", READERS)
@given(
    at=st.integers(0, 2000), cut=st.integers(0, 9), noise=st.text('09.,-e \n"[]{}\\é', max_size=4)
)
def test_damage_is_read_or_refused_by_line(saved, kind, at, cut, noise):
    read, text = READERS[kind]
    at %= len(text)
    try:
        result = read(saved(text[:at] + noise + text[at + cut :]))
    except InputError as error:
        assert "file, line " in str(error)
    else:
        assert len(result.segments if kind == "body" else result) == 2


FORMULAS = ["=1+1", "+A1", "-A1", "-1+1", "@SUM(A1)", '"=1+1"', "a,=1+1", "a;=1,", "'=1", " =1"]


def formulas_in(file, separators):
    """The cells that a spreadsheet would run."""
    lines = file.read_text("utf-8").splitlines()
    rows = [row for mark in separators for row in csv.reader(lines, delimiter=mark)]
    cells = {cell.strip() for row in rows for cell in row}
    return {cell for cell in cells if cell.startswith(tuple("=+-@")) and not _text.is_number(cell)}


@pytest.mark.parametrize("words", FORMULAS)
def test_a_name_reaches_a_spreadsheet_as_text(tmp_path, words):
    ball = body.Body([body.Segment(**BASE | {"name": words})])
    report = body.collisions(ball.pose(origin=(-1, -1, -1)), body.Polygon(words, FLOOR))
    assert (report[0].segment, report[0].other) == (words, words)
    file = report.save(tmp_path / "hits.tsv")
    assert not formulas_in(file, "\t,;") and "\t-1.000000\t" in file.read_text()


@pytest.mark.parametrize("words", [*FORMULAS, "a =1+1", "=" * 31])
def test_a_title_and_a_joint_reach_a_spreadsheet_as_text_and_are_read_back(tmp_path, words):
    ball = body.Body([body.Segment(**BASE | {"joint": "=J"})])
    frames = [body.Frame(words, {"=J": (-1, 2, -3)})] * 2
    file = body.write_angles(frames, tmp_path / "angles.txt", ball)
    assert not formulas_in(file, "\t,; ")
    assert body.read_angles(file, ball) == frames


def test_a_negative_number_stays_a_number(tmp_path):
    assert body.write_angles([body.Frame("-0.5")], tmp_path / "a").read_text().startswith("-0.5\n")


@pytest.mark.parametrize(
    ("line", "title"), [("=1+1", "=1+1"), ("'=1+1", "'=1+1"), ('"\'=1,"', "'=1,")]
)
def test_a_title_that_was_saved_unmarked_is_read_as_it_stands(saved, line, title):
    assert body.read_angles(saved(TEXT.replace("standing", line)))[0].title == title


@pytest.mark.parametrize("last", [LINES[-1], "RA    -170.000000   10.000000 -125.500000"])
def test_an_angle_file_cut_inside_its_last_number_is_refused(saved, last):
    text = "\n".join([*LINES[:19], *[LINES[19]] * last.startswith("ORIGIN"), last])
    assert body.read_angles(saved(text)) == body.read_angles(saved(text + "\n"))
    for lost in range(1, len(last.split()[-1]) + 1):
        with pytest.raises(InputError, match=r"file, line 2\d: .*(cut off|3 numbers|not a finite)"):
            body.read_angles(saved(text[:-lost]))


@pytest.mark.parametrize("last", ["ORIGIN 0.1 0 -0.4", "ORIGIN 0.100000 0.000000 -0.4\n"])
def test_a_last_line_typed_by_hand_is_read(saved, last):
    assert body.read_angles(saved("\n".join([*LINES[:-1], last])))[1].origin == (0.1, 0, -0.4)
