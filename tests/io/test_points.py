import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bladderlib as bl

POINTS = np.random.default_rng(0).uniform([-0.15, -0.15, 0.5], [0.15, 0.15, 0.6], (60, 3)).round(5)


def read(folder, content, **options):
    file = folder / "points.csv"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return bl.read_points(file, **options)


@given(
    separator=st.sampled_from([",", ", ", ";", "\t", " ", "   ", "|"]),
    comma=st.booleans(),
    order=st.permutations(range(3)),
    header=st.sampled_from([None, "{}", "{} [mm]", "{} (mm)", "{}_mm", '"{}"']),
    case=st.sampled_from([str.lower, str.upper]),
    title=st.sampled_from([[], ["Bladder 2, run 7", ""], ["Scan 2 of 7 at 9 Pa"], ["# 21.5 °C"]]),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    tmp_path, separator, comma, order, header, case, title, end, encoding
):
    values = POINTS[:, order if header else [0, 1, 2]] * (1e3 if "mm" in (header or "") else 1)
    mark = "," if comma and "," not in separator else "."
    rows = [[f"{x:.5f}".replace(".", mark) for x in row] for row in values]
    names = [[case(header.format("xyz"[i])) for i in order]] if header else []
    text = end.join([*title, *(separator.join(row) for row in names + rows), ""])
    np.testing.assert_allclose(read(tmp_path, text.encode(encoding)), POINTS, atol=1e-12)


@given(st.text('0123456789.,;-e \t\nxyz"#', max_size=80) | st.binary(max_size=80))
def test_any_file_gives_points_or_an_input_error(tmp_path, content):
    try:
        points = read(tmp_path, content)
    except bl.InputError as error:
        assert "points.csv" in str(error)
    else:
        assert points.shape[1] == 3 and not np.isinf(points).any()


def test_the_thesis_layout_is_told_from_rows(tmp_path):
    blocks = "\n".join(" ".join(map(str, row)) for row in POINTS.T.reshape(-1, 3))
    np.testing.assert_array_equal(read(tmp_path, blocks), POINTS)
    np.testing.assert_array_equal(read(tmp_path, blocks, layout="rows").ravel(), POINTS.T.ravel())


def test_other_columns_are_passed_over_and_an_empty_cell_is_a_hole(tmp_path):
    points = read(tmp_path, "id,z,note,x,y\n1,0.5,ok,0.1,0.2\n2,,lost,0.1,0.3\nMean,1,,1,1")
    np.testing.assert_array_equal(points, [[0.1, 0.2, 0.5], [np.nan] * 3])


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("", {}, "empty"),
        (b"\x89PNG\0\0", {}, "not a text file"),
        ("x,y,z\n", {}, "no rows of numbers"),
        ("1,2,3\n1,2,3\n1,2", {}, "line 3: 2 values"),
        ("1,2,3\n1,2,oops\n", {}, "line 2: 'oops' is not a number"),
        ("x,y,z\n#DIV/0!,2,3\n1,2,3\n", {}, "line 2: '#DIV/0!' is not a number"),
        ('0.5,2,3\n0.5,2,"1,159"\n', {}, "line 2: .*thousands separator"),
        ("1,2,3\n1,2,inf\n", {}, "line 2: 'inf' is not finite"),
        ("1,2,3,4\n1,2,3,4\n", {}, "4 columns"),
        ("x,y,y\n1,2,3\n", {}, "once each"),
        ("10,20,550\n", {}, "too far for metres"),
        ("x [px],y [px],z [mm]\n1,2,3\n", {}, "'px' is not one of the units"),
        ("x [mm],y [mm],z [mm]\n1,2,3\n", {"unit": "m"}, "it says mm"),
        ("1,2,3\n", {"layout": "columns"}, "layout must be one of"),
    ],
)
def test_a_bad_table_is_refused_by_cause(tmp_path, content, options, words):
    with pytest.raises(bl.InputError, match=words):
        read(tmp_path, content, **options)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(250 * 10**6 + 1)
    with pytest.raises(bl.InputError, match="250,000,001 bytes are over the limit of 250 MB"):
        bl.read_points(tmp_path / "huge.csv")
