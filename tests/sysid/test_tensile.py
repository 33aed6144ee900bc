import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bladderlib as bl
from bladderlib.dynamics.materials.shell import PRESETS
from bladderlib.sysid import fit_tensile

S = np.linspace(1.02, 3, 40)
J = S**2 + 2 / S - 3
STRESS = 2 * (S - S**-2) * (3e4 + 2 * 2e3 * J + 3 * 50 * J**2)
STRAINS = {"Strain": S - 1, "strain (%)": 100 * (S - 1), "True Strain": np.log(S), "STRETCH": S}
STRESSES = {
    "Stress (MPa)": STRESS / 1e6,
    "true_stress_kPa": STRESS * S / 1e3,
    "stress [N/mm²]": STRESS / 1e6,
}


@given(
    strain=st.sampled_from(list(STRAINS)),
    stress=st.sampled_from(list(STRESSES)),
    style=st.sampled_from([",.", ";,", "\t."]),
    order=st.sampled_from([1, -1]),
)
def test_yeoh_constants_come_back_however_the_test_was_saved(
    tmp_path, strain, stress, style, order
):
    columns = [[strain, *STRAINS[strain]], [stress, *STRESSES[stress]]][::order]
    rows = [
        style[0].join(map(str, row)).replace(".", style[1]) for row in zip(*columns, strict=True)
    ]
    (file := tmp_path / "pull.csv").write_text(
        "\n".join([f"Width{style[0]}6", "", *rows, ""]), "utf-8"
    )
    rubber = fit_tensile(bl.io.read_tensile(file), "yeoh", max_stretch=3)
    assert (rubber.shear_modulus, *rubber.yeoh) == pytest.approx((6e4, 2e3, 50))
    assert rubber.shell(0.003).yeoh == rubber.yeoh


def test_a_row_of_units_counts(tmp_path):
    (file := tmp_path / "pull.csv").write_text(
        "Time,Tensile strain,Tensile stress\n(s),(%),(k Pa)\n1,50,2\n"
    )
    assert bl.io.read_tensile(file).to_numpy().tolist() == [[1.5, 2000]]


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_is_the_fit_to_its_real_test(public, name):
    (file,) = (public / "tensile").glob(f"{name}*.csv")
    assert fit_tensile(bl.io.read_tensile(file)).shear_modulus == pytest.approx(
        PRESETS[name], abs=500
    )


@pytest.mark.parametrize("name", PRESETS)
def test_each_stiffening_preset_follows_its_real_test_to_a_stretch_of_4(public, name):
    (file,) = (public / "tensile").glob(f"{name}*.csv")
    test = bl.io.read_tensile(file)
    test = test[: test.stress.argmax()].query("1 < stretch <= 4")
    law = bl.Shell.preset(name, 1e-3, stiffening=True).law
    error = np.sqrt(np.mean((law.uniaxial(test.stretch) - test.stress) ** 2))
    assert error < 0.04 * test.stress.max()
    assert error < fit_tensile(test, max_stretch=4).rms / 1.5


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("strain,stress\n0.1,1\n", "no unit"),
        ("strain,stress (MPa)\n300,1\n", "per cent"),
        ("time,load (N)\n1,1\n", "no header"),
        ("strain,stress 1 (MPa),stress 2 (MPa)\n1,1,1\n", "keep one column"),
        ("strain,stress (MPa)\n0.1,1\n0.2,2\n", "too few"),
        ("strain,stress (MPa)\n0.1,-4\n0.2,-3\n0.3,-2\n0.4,-1\n", "no stable rubber"),
    ],
)
def test_a_bad_test_is_refused(tmp_path, text, words):
    (file := tmp_path / "pull.csv").write_text(text)
    with pytest.raises(bl.InputError, match=words):
        fit_tensile(bl.io.read_tensile(file))
