"""Points that are not in plain text, long tables, and saved grids."""

import re
import tracemalloc
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat, savemat

import bladderlib as bl
from bladderlib.io import read_grid, write_points

POINTS = np.random.default_rng(0).uniform([-0.15, -0.15, 0.5], [0.15, 0.15, 0.6], (60, 3)).round(5)


def workbook(file, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    book.save(file)
    return file


def ply(form, points=POINTS):
    head = f"ply\nformat {form} 1.0\ncomment units: mm\nelement vertex {len(points)}\n"
    head += "property uchar red\nproperty double z\nproperty double x\nproperty double y\n"
    head += "element face 0\nproperty list uchar int vertex_index\nend_header\n"
    rows = [(7, z, x, y) for x, y, z in (1e3 * points).tolist()]
    if form == "ascii":
        return (head + "".join(" ".join(map(str, row)) + "\n" for row in rows)).encode()
    order = "<" if "little" in form else ">"
    return head.encode() + np.array(rows, dtype="u1" + f",{order}f8" * 3).tobytes()


@pytest.mark.parametrize(
    "rows",
    [
        POINTS.tolist(),
        [["Scan 2"], [], [None, "Z (mm)", "X (mm)", "Y (mm)", "note"]]
        + [[None, z, x, y] for x, y, z in 1e3 * POINTS],
        [["x", "y", "z"], *([str(x).replace(".", ",") for x in row] for row in POINTS), []],
    ],
)
def test_a_workbook_reads_like_the_clean_file(tmp_path, rows):
    file = workbook(tmp_path / "scan.xlsx", notes=[["taken on Friday"]], data=rows)
    np.testing.assert_allclose(bl.read_points(file), POINTS, atol=1e-15)


def test_a_workbook_in_doubt_asks(tmp_path):
    file = workbook(tmp_path / "scan.xlsx", before=POINTS, after=2 * POINTS)
    with pytest.raises(bl.InputError, match=r"sheet=.*'before', 'after'"):
        bl.read_points(file)
    np.testing.assert_array_equal(bl.read_points(file, sheet="after"), 2 * POINTS)
    file.write_bytes(file.read_bytes()[:2000])
    with pytest.raises(bl.InputError, match="cut off"):
        bl.read_points(file)
    with pytest.raises(bl.InputError, match="row 61: a formula has no stored value"):
        bl.read_points(workbook(file, data=[*POINTS, [0.1, 0.1, "=A1+1"]]))


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_is_read_whole_or_refused(tmp_path, form):
    (file := tmp_path / "scan.ply").write_bytes(content := ply(form))
    np.testing.assert_allclose(bl.read_points(file), POINTS, atol=1e-15)
    for size in range(1, len(content) - 25, 23):
        file.write_bytes(content[:size])
        with pytest.raises(bl.InputError, match="cut off"):
            bl.read_points(file)


@given(at=st.integers(0, 400), junk=st.binary(min_size=1, max_size=4), binary=st.booleans())
def test_a_damaged_ply_gives_points_or_an_input_error(tmp_path, at, junk, binary):
    content = ply("binary_little_endian" if binary else "ascii")
    (file := tmp_path / "scan.ply").write_bytes(content[:at] + junk + content[at + 1 :])
    try:
        assert not np.isinf(bl.read_points(file)).any()
    except bl.InputError as error:
        assert "scan.ply" in str(error)


def test_the_sdks_own_ply(public):
    assert bl.read_points(public / "realsense/20.ply").shape == (9037, 3)


def test_the_thesis_mat_in_either_form(tmp_path):
    file, state = tmp_path / "scan.mat", np.append(POINTS.T, 0 * POINTS)
    matrices = dict(zip(["xMat", "yMat", "zMat"], POINTS.T.reshape(3, 6, 10), strict=True))
    for variables in ({"Q": state}, matrices):
        savemat(file, variables)
        np.testing.assert_array_equal(bl.read_points(file), POINTS)
    for variables, words in (({"Q": state + 1}, "then as many zeros"), ({"A": 1}, "neither")):
        savemat(file, variables)
        with pytest.raises(bl.InputError, match=words):
            bl.read_points(file)
    write_points(POINTS, file, overwrite=True)
    np.testing.assert_array_equal(loadmat(file)["Q"], [state])


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), (" ", ".")])
def test_a_long_table_reads_in_proportion_and_names_a_late_fault(tmp_path, separator, mark):
    points, file = np.tile(POINTS, (1500, 1)), tmp_path / "long.csv"
    rows = [separator.join(f"{x:.5f}" for x in row).replace(".", mark) for row in POINTS] * 1500
    file.write_text("\n".join([*rows[:50_000], "# a pause", *rows[50_000:]]))
    tracemalloc.start()
    read = bl.read_points(file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(read, points)
    assert peak < 5 * points.nbytes + 10**7
    rows[70_000] = separator.join(["1", "2", "inf"])
    file.write_text("\n".join(rows))
    with pytest.raises(bl.InputError, match="line 70001: 'inf'"):
        bl.read_points(file)


@pytest.mark.parametrize("cut", [2, 4, 12])
def test_a_table_cut_within_its_last_line_is_refused(tmp_path, cut):
    np.savetxt(file := tmp_path / "scan.txt", POINTS, fmt="%.5f")
    file.write_bytes(file.read_bytes()[:-cut])
    with pytest.raises(bl.InputError, match="cut off"):
        bl.read_points(file)


@pytest.mark.parametrize("lost", [1, 5, 100, 400])
def test_a_thesis_scan_that_lost_lines_is_refused(tmp_path, lost):
    lines = bl.thesis.scan_path(132).read_text().splitlines(keepends=True)
    (file := tmp_path / "scan.txt").write_text("".join(lines[:-lost]))
    with pytest.raises(bl.InputError, match=r"cut off|unclear"):
        bl.read_points(file)


@pytest.mark.parametrize("name", ["grid.csv", "grid.mat"])
def test_a_saved_grid_comes_back_whole(tmp_path, scans, scene, name):
    for grid in (bl.imaging.level(scans[101]), scene.dots):
        file = write_points(grid, tmp_path / name, overwrite=True)
        back = read_grid(file)
        np.testing.assert_array_equal(back.points, grid.points)
        np.testing.assert_array_equal(back.rejected, grid.rejected)
        assert (back.label, *back.up) == (grid.label, *grid.up)
        np.testing.assert_array_equal(bl.read_points(file), grid.points.reshape(-1, 3))
    with pytest.raises(bl.InputError, match="already exists"):
        write_points(grid, file)


@pytest.mark.parametrize("name", ["grid.csv", "grid.mat"])
def test_a_large_grid_comes_back_with_its_gravity(tmp_path, name):
    points = np.dstack([*np.mgrid[:257, :257] / 1000, np.full((257, 257), 0.5)])
    grid = bl.imaging.Grid(points, gravity=[0, 0.6, 0.8])
    back = read_grid(write_points(grid, tmp_path / name))
    assert back == grid and back.gravity.tolist() == [0, 0.6, 0.8]


@given(last=st.floats(0.1, 9) | st.floats(1e-9, 1e-5), cut=st.integers(1, 24), grid=st.booleans())
def test_our_own_table_never_reads_wrongly_when_cut_in_its_last_line(tmp_path, last, cut, grid):
    points = np.array([[[0, 0, 0.5], [0, 0.1, 0.5]], [[0.1, 0, 0.5], [0.1, 0.1, last]]])
    saved = bl.imaging.Grid(points) if grid else points.reshape(-1, 3)
    content = (file := write_points(saved, tmp_path / "a.csv", overwrite=True)).read_bytes()
    file.write_bytes(content[: -min(cut, len(content.splitlines()[-1]))])
    try:
        read = read_grid(file).points if grid else bl.read_points(file)
    except bl.InputError as error:
        assert re.search("cut off|not a number", str(error))
    else:
        np.testing.assert_allclose(read.ravel(), points.ravel(), rtol=0, atol=1e-14)


def test_a_saved_grid_survives_a_spreadsheet_but_not_a_cut(tmp_path, scans):
    lines = (file := write_points(scans[132], tmp_path / "grid.csv")).read_text().splitlines()
    padded = [line + "," * (15 - line.count(",")) for line in lines[:6] + sorted(lines[6:])]
    resaved = "\r\n".join(padded).replace(",", ";").replace(".", ",").replace("b,grid", "b.grid")
    file.write_text(resaved, encoding="utf-8-sig")
    assert read_grid(file) == scans[132]
    file.write_text("\n".join([*lines[:-32], ""]))
    with pytest.raises(bl.InputError, match="cut off"):
        read_grid(file)
    file.write_text("\n".join(["# bladderlib.grid,2", *lines[1:], ""]))
    with pytest.raises(bl.InputError, match="upgrade"):
        read_grid(file)


@pytest.mark.parametrize("name", ["grid_v1.csv", "grid_v1.mat"])
def test_version_1_still_opens(name):
    points = np.dstack([*np.mgrid[:4, :3][::-1] / 100, np.full((4, 3), 0.5)])
    points[1, 2] = np.nan
    grid = bl.imaging.Grid(points, rejected=[[0.1, 0.2, 0.3]], label="synthetic")
    assert read_grid(Path(__file__).parents[1] / "samples" / name) == grid
