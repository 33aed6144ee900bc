import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bladderlib as bl

PUMP = pd.DataFrame({"pressure": [0, 2500, 1500.0], "volume": [0, 12.5e-6, 40e-6]})
ROWS = "0,0,0\n1,2.5,12.5\n2,1.5,40\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (file := tmp_path / "log.csv").write_text(text, encoding="utf-8")
        return bl.io.read_log(file, **options)

    return read


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("Time (s),Pressure (kPa),Infused Volume (mL)", {}),
        ("t,pressure_kPa,volume_cm3", {}),
        ("Time (s),Pressure (K Pa),Volume (M L)", {}),
        ("time_s,pressure_kpa,volume_m_l", {}),
        ("t,P [kPag],V [cm³]", {}),
        ("t,Pressure in kPa,Dispensed (millilitres)", {}),
        ("Syringe: 50 mL\n\nt,pressure,volume\ns,kPa,cc", {}),
        ("Units: kPa and mL\nt,pressure,volume", {}),
        ("t,pressure,volume", {"units": {"pressure": "kPa", "volume": "ml"}}),
        ("Target pressure (kPa),Pressure (kPa),Volume (mL)", {}),
        ("Absolute pressure (kPa),Gauge pressure (kPa),Volume (mL)", {}),
        ("Volume rate (mL/min),Pressure (kPa),Volume displacement (mL)", {}),
        ("V (V),Pressure (kPa),Volume (mL)", {}),
        ("P1 (kPa),P2 (kPa),Volume (mL)", {"columns": ["Volume", "P2"]}),
        ("a,b (kPa),c (mL)", {"columns": {"volume": "c", "pressure": "b"}}),
        ("", {"columns": {"pressure [kPa]": 1, "volume": 2}, "units": {"volume": "mL"}}),
    ],
)
def test_a_pump_log_however_it_is_headed(read, header, options):
    pd.testing.assert_frame_equal(read(f"{header}\n{ROWS}", **options), PUMP)


def test_units_in_cells_and_rows_with_gaps(read):
    text = "pressure;volume;force (N)\n0 kPa;0 mL;\n2,5 kPa;12,5 mL;\n2 kPa;;\n15 mbar;0,04 L;\n"
    pd.testing.assert_frame_equal(read(text), PUMP)


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Extension (mm)", "Load (kN)"], [0, 0], [-2, 0.5]]:
        book.active.append(row)
    book.save(tmp_path / "frame.xlsx")
    log = bl.io.read_log(tmp_path / "frame.xlsx")
    assert log.to_dict("list") == {"force": [0, 500], "travel": [0, -0.002]}


@pytest.mark.parametrize(
    ("header", "options", "cause"),
    [
        ("t,pressure,volume (mL)", {}, "'pressure' states no unit.*units="),
        ("t,pressure (kPa),volume", {}, "'volume' states no unit.*units="),
        ("t,pressure (kPa abs),volume (mL)", {}, "is an absolute pressure"),
        ("t,pressure (psia),volume (mL)", {"units": {"pressure": "psi"}}, "is an absolute"),
        ("t,p_abs (kPa),v (mL)", {"columns": {"pressure": 1, "volume": 2}}, "is an absolute"),
        ("pressure 1 (kPa),pressure 2 (kPa),volume (mL)", {}, "may be its pressure"),
        ("position (mm),load (N),extension (mm)", {}, "may be its travel"),
        ("t,pressure (kPa),flow (mL/min)", {}, "is a rate"),
        ("t,pressure (kPa),volume (mL / s)", {}, "is a rate"),
        ("t,pressure (kPa),q (mL min⁻¹)", {"columns": {"pressure": 1, "volume": 2}}, "is a rate"),
        ("t,pressure (kPa),volume remaining (mL)", {}, "not the volume added"),
        ("t,pressure (kPa),volume (?L)", {}, "is not one of the units"),
        ("t,load (kg),travel (mm)", {}, "'kg' is not one of the units"),
        ("t,pressure (kPa),note", {}, r"this has \['pressure'\]"),
        ("", {}, "this has none.*columns="),
        ("t,pressure (kPa),volume (mL)", {"columns": [0, 1, 2]}, "needs 3 columns"),
        ("t,pressure (kPa),volume (mL)", {"units": {"pressure": "Pa"}}, "says kPa"),
        ("t,pressure (kPa),volume (mL)", {"units": {"force": "N"}}, "names a force"),
        ("t,pressure (kPa),volume", {"units": {"volume": "mm"}}, r"units\['volume'\] must be"),
        ("t,pressure (kPa),volume", {"units": {"time": "s"}}, "each name in units"),
        ("t,pressure,volume (mL)", {"units": "kPa"}, "units must be a dict"),
    ],
)
def test_what_is_in_doubt_is_refused(read, header, options, cause):
    with pytest.raises(bl.InputError, match=cause):
        read(f"{header}\n{ROWS}", **options)


def test_columns_that_never_share_a_row(read):
    with pytest.raises(bl.InputError, match="no row has a number for each"):
        read("t,pressure (Pa),volume (mL)\n0,1,\n1,,2\n")


def test_an_unmarked_absolute_pressure_gives_a_warning(read):
    with pytest.warns(UserWarning, match="may be absolute"):
        read("pressure (kPa),volume (mL)\n101.3,0\n103.1,10\n")


def test_litres_mean_nothing_to_other_readers(tmp_path):
    (file := tmp_path / "other.csv").write_text("Strain (ΔL/L),Stress (Pa)\n0.5,2\n", "utf-8")
    assert bl.io.read_tensile(file).stretch[0] == 1.5
    file.write_text("1L,1,2,3\n2L,4,5,6\n")
    assert bl.read_points(file).tolist() == [[1, 2, 3], [4, 5, 6]]


HEADINGS = {
    "pressure": [("Pressure (mbar)", 100), ("pressure_Pa", 1), ("P [hPa]", 100)],
    "volume": [("Volume (µL)", 1e-9), ("vol [L]", 1e-3), ("volume_m3", 1), ("V (mm^3)", 1e-9)],
    "force": [("Load (kN)", 1e3), ("force_mN", 1e-3)],
    "travel": [("Height (mm)", 1e-3), ("position [in]", 0.0254), ("displacement_um", 1e-6)],
    "time": [("Time (s)", 1)],
}


@given(st.permutations(list(HEADINGS)), st.integers(3, 5), st.sampled_from(",;\t"), st.data())
def test_any_columns_in_any_order_and_unit(read, order, count, separator, data):
    headings = {name: data.draw(st.sampled_from(HEADINGS[name])) for name in order[:count]}
    values = np.random.default_rng(data.draw(st.integers(0, 99))).uniform(-50, 50, (6, count))
    written = pd.DataFrame(values, columns=[label for label, _ in headings.values()])
    mark = "." if separator == "," else data.draw(st.sampled_from(".,"))
    log = read(written.to_csv(sep=separator, decimal=mark, index=False, lineterminator="\n"))
    assert set(log) == set(headings) - {"time"}
    for name in log:
        label, factor = headings[name]
        np.testing.assert_allclose(log[name], factor * written[label], rtol=1e-12)


def test_a_real_lifting_rig(public):
    log, raw = (reader(public / "discs/plain.csv") for reader in (bl.io.read_log, pd.read_csv))
    assert list(log) == ["pressure", "force", "travel"]
    np.testing.assert_allclose(log, raw[["pressure_Pa", "force_N", "height_mm"]] * [1, 1, 1e-3])
