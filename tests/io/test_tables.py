"""The table reader, on made-up files that are written as other programs write theirs."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bladderlib as bl
from bladderlib.io import read_tensile

EXPORTS = Path(__file__).parents[1] / "samples" / "exports"
SIX = [[0.01 * (1 + i % 3), 0.02 * (1 + i // 3), 0.5 + i / 1000] for i in range(6)]
TWO = [[0.01, 0.02, 0.54], [0.03, 0.04, 0.55]]
M, MM = "0.01,0.02,0.54\n0.03,0.04,0.55\n", "10,20,540\n30,40,550\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (file := tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return file

    return save


@pytest.mark.parametrize(
    ("name", "options", "points"),
    [
        ("row_names.txt", {}, [[0.01, 0.02, 0.54], [0.03, 0.04, 0.541]]),
        ("normals.pcd", {}, SIX),
        ("plain.pcd", {}, SIX),
        ("title_unit.csv", {}, TWO),
        ("title_unit.csv", {"unit": "m"}, TWO),
        (
            "dic_units.csv",
            {},
            [[x / 10, y / 10, 5e-4 + i / 1e4] for i, (x, y, _) in enumerate(SIX)],
        ),
        ("micrometres_1252.csv", {}, TWO),
        ("coloured.xyz", {"columns": (0, 1, 2)}, SIX),
        ("labelled_picks.txt", {}, SIX),
        ("labelled_picks.txt", {"columns": [1, 2, 3]}, SIX),
    ],
)
def test_exports_of_points(name, options, points):
    np.testing.assert_allclose(bl.read_points(EXPORTS / name, **options), points, rtol=1e-12)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("# the wall is 3 mm thick\nx,y,z\n" + M, {}),
        ("z,y,x,,Pressure,132\n0.54,0.02,0.01,,,\n0.55,0.04,0.03,,,\n", {}),
        ("xpos,ypos,zpos,nx,ny,nz\n" + M.replace("\n", ",0,0,1\n"), {}),
        ("Pos X,Pos Y,Pos Z,Rot X,Rot Y,Rot Z\n" + M.replace("\n", ",0,0,1\n"), {}),
        ("0,1,2\n" + M, {}),
        (M.replace("\n", ",\n"), {}),
        ("x,y,z,,Pressure,132\n" + M.replace("\n", ",,,\n"), {}),
        ("CM_x,CM_y,CM_z\n" + M, {}),
        ("# Units: m (converted from mm)\nx,y,z\n" + M, {}),
        ("x,y,z,\n10,20,540,mm\n30,40,550,mm\n", {}),
        ("| x | y | z |\n|---|---|---|\n| 0.01 | 0.02 | 0.54 |\n| 0.03 | 0.04 | 0.55 |\n", {}),
        ("//X,Y,Z\n2\n" + M, {}),
        ("//X Y Z Scalar field\n" + M.replace("\n", ",7\n").replace(",", " "), {}),
        ("Position (mm),,\nx,y,z\n" + MM, {}),
        ("Units: mm,Date: 2024-02-04\nx,y,z\n" + MM, {}),
        ("All measurements in cm.\nx,y,z\n1,2,54\n3,4,55\n", {}),
        ("Width (cm),Length (cm),Height (cm)\n\n1,2,54\n3,4,55\n", {}),
        ("# wall measured in mm: 3\n" + M, {}),
        ("12 inch bladder\nx,y,z\n" + M, {}),
        ("12 inch bladder\n" + M.replace(",", " "), {}),
        ("Unit 3, 12 inch bladder\nPressure unit: mm Hg\nx,y,z\n" + M, {}),
        ("Units: mm\nx,y,z\n" + M, {"unit": "m"}),
        ("Units,mm\nx,y,z\n" + MM, {}),
        ("# Units: N, mm, s\n" + MM, {}),
        ("Run 2; length unit = millimetres\n" + MM, {}),
        ("All coordinates are in mm\nx,y,z\n" + MM, {}),
        ("Scan 3 (mm)\n" + MM, {}),
        ("x,y,z\nmm,mm,mm\n" + MM, {}),
        ("x,y,z\n# mm mm mm\n" + MM, {}),
        ("x / mm,y / mm,z / mm\n" + MM, {}),
        ("Xmm,Ymm,Zmm\n" + MM, {}),
        ("x in mm,y in mm,z in mm\n" + MM, {}),
        ("x,y,z\n10 mm,2 cm,0.54 m\n30 mm,40 mm,550mm\n", {}),
        ("x,y,z,unit\n10,20,540,mm\n3,4,55,cm\n", {}),
        ("x [cm],y [mm],z [m]\n1,20,0.54\n3,40,0.55\n", {}),
        ("a (mm),b (mm),c (mm)\n" + MM, {}),
        ("# x y z (mm)\n" + MM, {}),
        ("# z y x\n0.54,0.02,0.01\n0.55,0.04,0.03\n", {}),
        ("# Columns: z y x\n# x y z are in the camera's frame\n.54 .02 .01\n.55 .04 .03\n", {}),
        ("x y z of the dots\n" + M, {}),
        ("Centre Z,Centre X,Centre Y\n0.54,0.01,0.02\n0.55,0.03,0.04\n", {}),
        ("nx,x,x_err,y,z\n1,0.01,9,0.02,0.54\n1,0.03,9,0.04,0.55\n", {}),
        ("#,x,y,z\n7,0.01,0.02,0.54\n9,0.03,0.04,0.55\n", {}),
        ("name,x,y,z\n#1,0.01,0.02,0.54\n#2,0.03,0.04,0.55\n", {}),
        ('name,x,y,z\n"#1",0.01,0.02,0.54\n"#2",0.03,0.04,0.55\n', {}),
        ("x y z\n# 2 dots\n# Units: mm\n" + MM.replace(",", " "), {}),
        ("id,x,y,z\n1,0.01,0.02,0.54\n#2,9,9,9\n3,0.03,0.04,0.55\n", {}),
        ("name,x,y,z\nmax,0.01,0.02,0.54\nb,0.03,0.04,0.55\nMedian,1,1,1\nStd. dev.,1,1,1\n", {}),
        (
            "x,y,z,id\n.01,.02,.54,1\n.03,.04,.55,2\n.01,.02,.54,Min\n.03,.04,.55,Max\n1,1,1,Mean\n",
            {},
        ),
        ("x y z\n1 0.01 0.02 0.54\n2 0.03 0.04 0.55\n", {}),
        ('"id" "x" "y" "z"\n"7" 1 0.01 0.02 0.54\n"9" 2 0.03 0.04 0.55\n', {}),
        ("x\ty\tz\ndot a\t0.01\t0.02\t0.54\ndot b\t0.03\t0.04\t0.55\n", {}),
        ("x,y,z\n0.01,0.02,0.54,by hand\n0.03,0.04,0.55\n", {}),
        ("id\tx\ty\tz\tmy note\ndot 3\t.01\t.02\t.54\tok\ndot 4\t.03\t.04\t.55\tok\n", {}),
        ("Origin\nx,y,z\n1,1,1\n\nid,x,y,z\n1,0.01,0.02,0.54\n2,0.03,0.04,0.55\n", {}),
        ("# note 7 of 300\n" * 3000 + "x,y,z\n" + M, {}),
        ("2\n" + M, {}),
        ("10,000\t20,000\t540,000\n30,000\t40,000\t550,000\n", {"unit": "mm"}),
        ("10,000\t20,000\t540,000\n30,000\t40,000\t550,000\n", {"unit": "um", "decimal": "."}),
        ("10 000;20.000,0;540.000\n30.000;40.000;550'000\n", {"unit": "um", "decimal": ","}),
        ("U,Depth,V\n0.01,0.54,0.02\n0.03,0.55,0.04\n", {"columns": ["u", "V", "depth"]}),
        ("7,540,10,20\n8,550,30,40\n", {"columns": {"z [mm]": 1, "x [mm]": 2, "y [mm]": 3}}),
        ("x,y,z\n0.01,0.02,0.54,7\n0.03,0.04,0.55,7\n", {"columns": (0, 1, 2), "unit": "m"}),
    ],
)
@pytest.mark.filterwarnings("error")
def test_two_points_however_they_are_written(saved, text, options):
    np.testing.assert_allclose(bl.read_points(saved(text), **options), TWO, rtol=1e-12)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("x,y,z\n0.01,0.02,0.54,7\n", {}, "line 2: it has more cells.*columns="),
        ("x [mm],y [mm],z [mm]\n1,2,5,7\n", {"columns": (0, 1, 2)}, "states no unit"),
        ("id,x,y,z,quality\n1,2,3,4\n", {}, "line 2: 4 values"),
        ("id x y z quality\n1 2 3 4 5\n2 3 4 5\n", {}, "line 3: 4 values"),
        ("X, мм;Y, мм;Z, мм\n1;2;3\n", {}, "states no unit"),
        ("East,North,Up,sx,sy,sz\n1,2,3,4,5,6\n", {}, "columns="),
        ("Scan\n" + M + "Mean x,Mean y,Mean z\n0.02,0.03,0.5\n", {}, "line 4"),
        (M, {"columns": (0.0, 1.0, [2])}, "columns="),
        ("East,North,Up\n" + 3 * M + "mean x,mean y,mean z\n1,2,3\n", {}, "line 8"),
        ("x,y,depth\n" + M, {}, "columns="),
        ("x,y,z [mm]\n" + M, {}, "'x' states no unit"),
        ("x [yd],y [yd],z [yd]\n" + M, {}, "states no unit"),
        ("x [0.1 mm],y [0.1 mm],z [0.1 mm]\n" + M, {}, "not one of the units"),
        ("x,y,z\n10 mm,20 mm,540 mm\n30,40,550\n", {}, "line 3: .*no unit"),
        ("x [mm],y [mm],z [mm]\n1,2,3\n1,2 cm,3\n", {}, "line 3: .*cm"),
        ("Units: mm\nUnits: cm\n" + M, {}, "mm.*cm"),
        ("x,y,z\n" + M + "x,y,z\n" + M + M, {}, "line 4: 'x' is not a number"),
        (M + "x,y,z\n" + M + M, {}, "line 3: 'x' is not a number"),
        ("name,x,y,z\nmean,1,2,3\nb,1,2,3\n", {}, "line 2: .*summary"),
        ("name,x,y,z\nb,1,2,3\nmax,1,2,2\nMedian,1,2,3\n", {}, "line 3: .*summary"),
        ("x [um]\ty [um]\tz [um]\n10,000\t20,000\t540,000\n", {}, "line 2: .*decimal="),
        ("x_mm;y_mm;z_mm\n10;20;1.540\n", {}, "line 2: .*decimal="),
        ("1,2,3\n1_0,2,3\n", {}, "line 2: '1_0' is not a number"),
        (M, {"columns": (0, 1, 3)}, "columns="),
        (M, {"columns": (0, 1, 1)}, "columns="),
        (M, {"columns": "xyz"}, "columns must be a list"),
        ("x,y,z\n" + M, {"columns": ["x", "y", "depth"]}, "depth"),
        (M, {"decimal": ";"}, "decimal must be one of"),
    ],
)
def test_a_table_in_doubt_is_refused_by_cause(saved, text, options, words):
    with pytest.raises(bl.InputError, match=words):
        bl.read_points(saved(text), **options)


def test_a_unit_that_a_title_only_mentions_is_not_applied_and_a_warning_says_so(saved):
    with pytest.warns(UserWarning, match=r"the unit in '# wall thickness \(mm\)' is not applied"):
        assert bl.read_points(saved("# wall thickness (mm)\nx,y,z\n" + M)).tolist() == TWO


def test_a_dot_named_max_is_kept_and_the_statistics_are_not():
    points = bl.read_points(EXPORTS / "summary_rows.csv")
    assert points.tolist() == [[0.01, 0.02, 0.54], [0.03, 0.04, 0.56]]


def test_unnamed_colours_are_not_guessed_at():
    with pytest.raises(bl.InputError, match=r"6 columns of numbers.*columns="):
        bl.read_points(EXPORTS / "coloured.xyz")


def test_a_pcd_is_read_by_its_fields_and_refused_if_cut(tmp_path):
    head = "FIELDS normal z x y\nSIZE 4 8 8 8\nTYPE F F F F\nCOUNT 3 1 1 1\nPOINTS 6\nDATA binary\n"
    rows = np.array([(0, 0, 1, z, x, y) for x, y, z in SIX], "<f4,<f4,<f4,<f8,<f8,<f8")
    (file := tmp_path / "scan.pcd").write_bytes(content := head.encode() + rows.tobytes())
    assert bl.read_points(file).tolist() == SIX
    for damaged in content[:-1], (EXPORTS / "plain.pcd").read_bytes()[:-18]:
        file.write_bytes(damaged)
        with pytest.raises(bl.InputError, match="cut off after 5 of 6"):
            bl.read_points(file)
    file.write_bytes(content.replace(b"binary", b"binary_compressed"))
    with pytest.raises(bl.InputError, match="compressed"):
        bl.read_points(file)


@pytest.mark.parametrize(
    ("name", "options", "last"),
    [
        ("row_names_tensile.txt", {}, (2, 200e3)),
        ("spaced_header.txt", {}, (2, 200e3)),
        ("spaced_header.txt", {"unit": "MPa"}, (2, 200e3)),
        ("percent.xlsx", {}, (2, 200e3)),
        ("thousands.txt", {"decimal": "."}, (2, 175e3)),
        ("logged.csv", {}, (2, 100e3)),
    ],
)
def test_exports_of_tensile_tests(name, options, last):
    assert tuple(read_tensile(EXPORTS / name, **options).iloc[-1]) == pytest.approx(last)


@pytest.mark.parametrize(
    ("name", "sizes"), [("strain_in_mm.csv", {}), ("force_travel.csv", {"area": 12e-6})]
)
def test_travel_and_force_need_the_specimens_sizes(name, sizes):
    with pytest.raises(bl.InputError, match="length="):
        read_tensile(EXPORTS / name, **sizes)
    test = read_tensile(EXPORTS / name, length=0.02, **sizes)
    assert test.stretch.iloc[-1] == pytest.approx(1.8)
    assert bl.sysid.fit_tensile(test).shear_modulus == pytest.approx(50e3, rel=1e-4)


SPECIMEN = {"length": 0.02, "area": 1e-5}
RESULTS = "Specimen,{}\n,(MPa),(%)\n1,1.5,410\n\nTime,Strain,Stress\n(s),(%),(kPa)\n"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("strain,stress (kPa)\n0,0\n12.5%,30\n100 %,200\n", {}),
        ("Strain 1 %,Stress [N/mm²]\n100,0.2\n", {}),
        ("strain_mm_per_mm,stress_kPa,strain rate\n1,200,5\n", {}),
        ("Strain (µε),Stress (bar)\n1000000,2\n", {}),
        ("Strain (eng),Stress logger [kPa]\n1,200\n", {}),
        (f"log strain,Cauchy stress [kPa]\n{np.log(2)},400\n", {}),
        ("Time (s) Engineering strain (%) True stress (kPa)\n5 100 400\n", {}),
        ("# Units: %, kPa\nstrain,stress\n100,200\n", {}),
        ("Stress strain curve\nstrain stress\n1 200\n", {"unit": "kPa"}),
        (RESULTS.format("Max stress,Strain at break") + "1,100,200\n", {}),
        (RESULTS.format("Stress,Strain") + "0,0,0\n1,100,200\n", {}),
        ("Set,Phase,Strain,Stress (kPa)\nstretch,load,0,0\nstretch,load,1,200\n", {}),
        ("Elongation (%),Load (kN)\n100,0.002\n", SPECIMEN),
        ("Extension,Load,Tensile strain,Tensile stress\n(mm),(N),(%),(kPa)\n9,9,100,200\n", {}),
        ("Displacement [in];Preload [N];Force\n0,787401575;9;2\n", SPECIMEN | {"unit": "N"}),
        ("Weg [mm],Kraft [N]\n20,2\n", SPECIMEN | {"columns": ["Weg", "Kraft"]}),
        ("0.1 1.5\n0.2 2\n", {"columns": {"stress [MPa]": 0, "stretch": 1}}),
        ("Dehnung [%],Spannung\n100,200\n", {"columns": {"strain": 0, "stress [kPa]": 1}}),
        (
            "Load\tTravel\n2\t20\n",
            SPECIMEN | {"columns": {"travel [mm]": "Travel", "force [N]": "Load"}},
        ),
        (f"True,True\nStrain,Stress\n-,kPa\n{np.log(2)},400\n", {}),
        ("% strain,stress (kPa)\n0,0\n100,200\n", {}),
        ("Strain in %,Stress in MPa\n100,0.2\n", {}),
        ("strain stress\n% kPa\n100 200\n", {}),
        ("1,Time,Strain,Stress (N mm-2)\n,0,1,0.2\n", {}),
        ("stretch,stress (kPa),\n1,0,0.001\n2,200,0.18\n", {}),
        ("strain,stress (kPa)\n0,0,start\n1,200\n", {}),
        ("Specimen dimensions (mm)\nStrain,Stress (kPa),Unit\n1,200,kPa\n", {}),
        ("Elongation ratio,StressTrue (kPa)\n2,400\n", {}),
        ("Strain (%),Stress (kPa),Note\n0,0,\n100,200,torn\n", {"columns": (0, 1)}),
    ],
)
def test_a_tensile_test_however_it_is_written(saved, text, options):
    test = read_tensile(saved(text, "cp1252" if "²" in text else "utf-8"), **options)
    assert tuple(test.iloc[-1]) == pytest.approx((2, 200e3))


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ((EXPORTS / "thousands.txt").read_text(), {}, "line 2: .*'105,556'.*decimal="),
        ("Strain (%);Stress (Pa)\n50;105.556\n", {}, "decimal="),
        ("Strain (%);Stress (Pa)\n50;105,556\n", {}, "decimal="),
        ("Strain,Stress (N)\n1,2\n", {"unit": "MPa"}, "it says N"),
        ("Strain,Stress (x 1000 Pa)\n1,2\n", {}, "not one of the units"),
        ("Strain (V),Stress (kPa)\n1,2\n", {}, "'v' is not one of the units"),
        ("Strain,Force (N)\n1,2\n", {}, "area="),
        ("Travel,Force (N)\n1,2\n", SPECIMEN, "strain or a travel"),
        ("Strain,Stress (kPa)\n16,2\n", {"length": 0.02}, "strain or a travel"),
        ("Travel (mm),Force (N)\n1,2\n", {"length": 20, "area": 1e-5}, "length = 20 .*SI"),
        ("Travel (mm),Force (N)\n1,2\n", {"length": 0.02, "area": -1}, "area must be"),
        ("Travel (mm),Extension (mm),Force (N)\n1,1,2\n", SPECIMEN, "columns="),
        ("Specimen,Max stress (MPa),Strain at break\n1,2,3\n", {}, "no header"),
        ("Strain A,Stress A (Pa)\n0,0\n1,2\nStrain B,Stress B (Pa)\n0,0\n1,2\n2,3\n", {}, "line 4"),
    ],
)
def test_a_tensile_test_in_doubt_is_refused_by_cause(saved, text, options, words):
    with pytest.raises(bl.InputError, match=words):
        read_tensile(saved(text), **options)


def test_a_leading_per_cent_sign_that_may_start_a_comment_is_mentioned(saved):
    with pytest.warns(UserWarning, match="read as per cent"):
        assert list(read_tensile(saved("% strain stress_Pa\n20 5\n")).stretch) == [1.2]


def test_a_cell_is_read_as_its_format_shows_it(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Strain", "Stress (kPa)"], [50, 100], [1, 200]):
        book.active.append(row)
    book.active["A2"].number_format, book.active["A3"].number_format = '0"%"', "0.0%"
    book.save(file := tmp_path / "pull.xlsx")
    assert list(read_tensile(file).stretch) == [1.5, 2]


# One table in many dialects.

TITLES = ["Bladder 2, run 7", "Scan 2 of 7 at 9 Pa", "# 21.5 °C", "12 inch bladder", "", "40"]
TITLES += ["Wall thickness (mm){}3", "# ruler marked in cm", "Opérateur{}Zoë{}{}", "1{}mm grid"]
EXTRAS = {
    "id": lambda i: i + 1,
    "time [s]": lambda i: i / 8,
    "note": lambda i: ["ok", "dot 3", "left, low", "#2"][i % 4],
    "quality": lambda i: [7, ""][i % 2],
}


@st.composite
def dialects(draw, names, rows):
    """The bytes of a file, and whether it leaves nothing in doubt."""
    separator = draw(st.sampled_from(",;\t| "))
    mark, grouped = draw(st.sampled_from(".,")), draw(st.sampled_from([False] * 3 + [True]))
    grouped &= mark == "." or separator in ";\t"  # elsewhere a point is always a decimal point
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    extras = draw(st.lists(st.sampled_from(list(EXTRAS)), unique=True))
    row_names = draw(st.sampled_from([None, None, "pandas", "R", "bare"]))
    digits = draw(st.sampled_from([".10g", ".3f", ".6f", ".8e"]))
    order = draw(st.permutations(range(len(names) + len(extras))))

    def line(cells):
        def text(cell):
            if isinstance(cell, str):
                return cell or "NA" * (separator == " ")
            number = format(cell, "," * grouped + digits * isinstance(cell, float))
            return number if mark == "." else number.translate(str.maketrans(".,", ",."))

        writer = csv.writer(out := io.StringIO(), delimiter=separator, quoting=quoting)
        writer.writerow([text(cells[at]) for at in order])
        return out.getvalue().rstrip("\r\n")

    lines = [title.replace("{}", separator) for title in draw(st.lists(st.sampled_from(TITLES)))]
    lines.append(f'""{separator}' * (row_names == "pandas") + line(names + extras))
    for i, row in enumerate(rows):
        lead = {None: "", "pandas": f"{i}", "R": f'"{3 * i + 2}"', "bare": f"{3 * i + 2}"}[
            row_names
        ]
        lines.append(lead + separator * bool(lead) + line(row + [EXTRAS[n](i) for n in extras]))
    text = draw(st.sampled_from(["\n", "\r\n", "\r"])).join([*lines, ""])
    content = text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    unnamed = row_names == "bare" or (row_names == "R" and (quoting or mark == separator))
    return content, not (grouped or unnamed or digits == ".3f")


def check(read, file, content, clear, expected):
    file.write_bytes(content)
    try:
        np.testing.assert_allclose(read(file), expected, rtol=1e-9)
    except bl.InputError as error:
        assert not clear and re.search("decimal=|columns=", str(error))


@pytest.mark.filterwarnings("ignore:.*is not applied")
@settings(max_examples=300)
@given(
    st.data(), st.sampled_from([("x [mm]", 1e3), ("x_m", 1), ("X (µm)", 1e6)]), st.integers(1, 5)
)
def test_points_in_any_dialect_are_right_or_refused(tmp_path, data, header, count):
    name, scale = header
    points = [[0.012, -0.025, 1.54], [0.125, 0.04, 0.551], [0, 1.25, 2], [3, 1, 2], [0.5, 0.5, 1]]
    rows = [[float(round(scale * x, 3)) for x in point] for point in points[:count]]
    names = [axis + name[1:] for axis in "xyz"]
    content, clear = data.draw(dialects(names, rows))
    check(bl.read_points, tmp_path / "scan.csv", content, clear, points[:count])


@pytest.mark.filterwarnings("ignore:.*is not applied")
@settings(max_examples=300)
@given(st.data(), st.sampled_from([("Pa", 1), ("kPa", 1e3)]), st.integers(1, 4))
def test_a_tensile_test_in_any_dialect_is_right_or_refused(tmp_path, data, stress, count):
    unit, scale = stress
    test = [[1.5, 105_556], [2, 175_000], [1, 0], [12.5, 1_250_500]][:count]
    rows = [[100.0 * (stretch - 1), value / scale] for stretch, value in test]
    content, clear = data.draw(dialects(["Strain (%)", f"Stress ({unit})"], rows))
    check(read_tensile, tmp_path / "pull.csv", content, clear, test)
