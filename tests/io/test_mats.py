import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import bladderlib as bl
from bladderlib import forcebed as fb

KPA = np.array([[0, 2.5, 7, 0], [4, 30, 12.25, 1], [0, 9, 3, 0.5]])
CLEAN = "0,2.5,7,0\n4,30,12.25,1\n0,9,3,0.5\n"
FRAME = pd.DataFrame(KPA)
FROM_ONE = pd.DataFrame(KPA, [1, 2, 3], [1, 2, 3, 4])
NAMED = pd.DataFrame(KPA, [1, 2, 3], ["V1", "V2", "V3", "V4"])
LISTED = "".join(f"{x},{y},{5 + x * y}\n" for x in (-2, 0, 2) for y in (-1, 1))


@pytest.fixture
def read(tmp_path):
    def read(text, cell=0.01, unit="kPa", encoding="utf-8", **options):
        (file := tmp_path / "mat.csv").write_bytes(text.encode(encoding))
        return fb.read_mat(file, cell, unit, **options)

    return read


def test_rows_run_along_the_bed_and_the_map_is_centred(read):
    mat = read(CLEAN, (0.03, 0.02))
    assert isinstance(mat, fb.PressureMap)
    np.testing.assert_allclose(mat.x, [-0.03, 0, 0.03])
    np.testing.assert_allclose(mat.y, [-0.03, -0.01, 0.01, 0.03])
    np.testing.assert_allclose(mat.pressure, 1e3 * KPA)
    assert read(CLEAN, unit="mmHg").peak == pytest.approx(30 * 133.322387)


def test_counts_add_up_to_the_weight(read):
    mat = read("# raw counts\n" + CLEAN, (0.03, 0.02), "counts", mass=70)
    np.testing.assert_allclose(mat.pressure * 6e-4, 70 * 9.80665 * KPA / KPA.sum())


def test_noise_below_zero_becomes_zero(read):
    assert read(CLEAN.replace("0,9", "-0.4,9")) == read(CLEAN)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "\n# checked\n", 1),
        CLEAN.replace("30", "30 kPa"),
        CLEAN.strip(),
        "Seat test,,,\nMass,70\nPeak 225 mmHg\nPressure (kPa)\n\n" + CLEAN + ",,,\n# end\n",
        FRAME.to_csv(),
        FRAME.to_csv(index_label="row"),
        FRAME.to_string(),
        FROM_ONE.to_csv(sep=";", decimal=","),
        NAMED.to_csv(),
        NAMED.to_csv(index=False),
        NAMED.to_csv(index_label=False),
        NAMED.rename("Row {}".format).to_csv(),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, text, encoding):
    assert read(text, encoding=encoding) == read(CLEAN)


def test_a_workbook(read, tmp_path):
    with pd.ExcelWriter(file := tmp_path / "mat.xlsx") as book:
        FRAME.to_excel(book, sheet_name="labelled")
        FRAME.to_excel(book, sheet_name="moved", header=False, index=False, startrow=2, startcol=1)
        pd.DataFrame(np.ones((2, 210))).to_excel(book, sheet_name="wide")
    for sheet in ("labelled", "moved"):
        assert fb.read_mat(file, 0.01, "kPa", sheet=sheet) == read(CLEAN)
    for sheet, cause in ((None, "Pass sheet="), ("wide", "199 columns")):
        with pytest.raises(bl.InputError, match=cause):
            fb.read_mat(file, 0.01, "kPa", sheet=sheet)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "1,2\n", "line 4: 2 values"),
        (CLEAN + "1,2,5,6,7\n", "line 4: 5 values"),
        ("5,err,3\n" + CLEAN, "line 1: 3 values"),
        ("err,err,err,err\n" + CLEAN, "line 2: .*above"),
        (CLEAN.replace("30", ""), "line 2: '' in column 2"),
        (CLEAN.replace("2.5", "NaN"), "line 1: 'NaN' in column 2"),
        (CLEAN.replace("2.5", "err"), "line 1: 'err' is not a number"),
        (CLEAN.replace("30", "1e999"), "line 2: '1e999'"),
        (CLEAN.replace("9", "-9"), "line 3: '-9' in column 2 is negative"),
        (CLEAN.replace("30", "30 psi"), "line 2: .*psi"),
        ("Pressure (mmHg)\n" + CLEAN, "line 1: it says mmHg"),
        ("Frame 1 mmHg\n" + CLEAN, "line 1: it says mmHg"),
        ("# Units: raw\n" + CLEAN, "line 1: it says counts"),
        ("Units: cmH2O\n" + CLEAN, "line 1: it says cmh2o"),
        (CLEAN + "\n" + CLEAN, "line 4: .*one frame"),
        (CLEAN + "# t = 2\n" + CLEAN, "line 4: .*one frame"),
        ("Frame 1\n" + CLEAN + "Frame 2\n" + CLEAN, "line 5: .*one frame"),
        (CLEAN.replace("\n", "\n,,,\n", 1), "line 2: .*empty cells"),
        (FRAME.to_csv(index=False), "line 1: the first row .*labels"),
        (FRAME.iloc[:, :3].to_csv(index=False), "line 1: the first row .*labels"),
        (FROM_ONE.to_csv(header=False), "line 1: the first column .*labels"),
        ("0" + FRAME.to_csv(), "line 1: .*labels"),
        ("0,25.4,50.8,76.2,101.6\n0,4,9,2,0\n0,3,8,1,0\n", "line 1: .*positions"),
        ("0,0,10,20,30,40\n0,0,4,9,2,0\n10,0,3,8,1,0\n", "line 1: .*positions"),
        (FRAME.reindex(columns=range(5)).to_csv(), "line 1: .*column empty"),
        ("c1,c2,c3,c4,c5\n" + CLEAN.replace("\n", ",\n"), "line 2: .*more columns"),
        ("time,a,b,c\n" + CLEAN, "line 2: the column 'time'"),
        (LISTED, "line 1: .*list of x, y"),
        ("x,y,p\n0.1,0.3,5\n0.2,0.7,6\n", "line 2: .*list of x, y"),
        ("5,3,4\n", "2 × 2"),
        ("5\n3\n4\n", "2 × 2"),
        ("Nothing here\n", "no matrix"),
        pytest.param("0,0\n" * 257, "limit of 256", id="long"),
        pytest.param(("0," * 2048 + "\n") * 2, "limit of 256", id="wide"),
        pytest.param(CLEAN + "#\n" * 10_000, "limit of 10,000 lines", id="lines"),
        pytest.param("0,0\n" * 1_300_000, "limit of 5 MB", id="large"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line_and_cause(read, text, cause):
    with pytest.raises(bl.InputError, match=rf"mat\.csv.*{cause}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (CLEAN, {"cell": 25.4}, "Is it in metres"),
        (CLEAN, {"cell": (0.01, 1e-5)}, "Is it in metres"),
        (CLEAN, {"cell": (0.01, 0.01, 0.01)}, "along, across"),
        (CLEAN, {"unit": "mm"}, "unit must be one of"),
        (CLEAN, {"unit": "counts"}, "go together"),
        (CLEAN, {"mass": 70}, "go together"),
        (CLEAN, {"unit": "counts", "mass": 70_000}, "kilograms"),
        (CLEAN * 11, {"cell": 0.1}, "one frame"),
        ("0,0\n0,0\n", {"unit": "counts", "mass": 70}, "every count is 0"),
        ("Units: kPa\n" + CLEAN, {"unit": "counts", "mass": 70}, "it says kPa"),
        ("1,500;7\n4;2,250\n", {"unit": "Pa"}, "decimal="),
    ],
)
def test_arguments_are_checked(read, text, options, cause):
    with pytest.raises(bl.InputError, match=cause):
        read(text, **options)


def test_decimal_settles_a_doubt(read):
    peaks = [read("1,500;7\n4;2,250\n", unit="Pa", decimal=mark).peak for mark in ",."]
    assert peaks == [7, 2250]


@given(
    arrays(int, array_shapes(min_dims=2, max_dims=2, min_side=2), elements=st.integers(0, 9999)),
    st.sampled_from([",.", ";,", ";.", "\t,", "\t.", " ."]),
    st.sampled_from(["", "Seat test\n", "# Units: kPa\n"]),
    st.booleans(),
)
def test_a_round_trip_is_right_or_is_refused_as_no_matrix(read, whole, marks, title, labels):
    frame = pd.DataFrame(whole / 100)
    text = frame.to_csv(sep=marks[0], decimal=marks[1], header=labels, index=labels)
    try:
        np.testing.assert_allclose(read(title + text).pressure, 10 * whole)
    except bl.InputError as error:
        assert "looks like" in str(error)


def test_it_is_offered_by_the_force_bed_but_loaded_on_first_use():
    code = (
        "import sys, bladderlib.forcebed as fb; assert 'read_mat' in dir(fb);"
        "assert 'bladderlib.io' not in sys.modules; fb.read_mat"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("name", ["70kg_177cm", "74kg_174cm", "91kg_176cm"])
def test_people_lying_on_a_real_mat(public, name):
    """Pouyan et al.'s recordings, from PhysioNet's pmd."""
    file, mass = public / "lying" / f"back_{name}.txt", int(name[:2])
    mat, counts = fb.read_mat(file, 0.0254, "counts", mass=mass), np.loadtxt(file)
    assert mat.pressure.shape == (64, 32)
    np.testing.assert_allclose(mat.pressure * 0.0254**2, mass * 9.80665 * counts / counts.sum())
    shares = 100 * mat.shares  # within a point of all thirteen people's range
    assert ((shares >= [2, 27, 34, 7, 0]) & (shares <= [8, 44, 54, 16, 6])).all(), shares
