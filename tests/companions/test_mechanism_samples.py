"""Other people's models, and the published solutions of González et al. (2006)."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ellipj, ellipk
from test_mechanism import G, close, four_bars, solve_in

import bladderlib as bl
from bladderlib.companions import mechanism


@pytest.mark.parametrize(
    ("name", "kind", "t", "step", "column", "value"),
    [
        ("sliderCrankKIN", "kinematics", 1, 0.05, "b3.x", 7.128182679),
        ("projectFinalKIN", "kinematics", 1, 0.02, "b1.phi", 2 * np.pi),
        ("pend1", "dynamics", 1, 0.02, "b1.phi", -2.01608027),
        ("pend2", "dynamics", 1, 0.02, "b1.phi", -2.01608027),
        ("doublePendDYN", "dynamics", 1, 0.01, "b2.phi", -1.71879362),
        ("pendEQL", "dynamics", 40, 0.25, "b1.phi", 3.88601670),
    ],
)
def test_serbans_models(tmp_path, public, name, kind, t, step, column, value):
    table = solve_in(tmp_path, public / "mechanism" / f"{name}.adm", kind, t, step)
    close(table[column].iloc[-1], value, 1e-8 if kind == "kinematics" else 1e-5)


def test_serbans_control_files_and_the_models_that_are_refused(public):
    folder = public / "mechanism"
    table = mechanism.solve(folder / "sliderCrankDYN.adm", folder / "dynamics.acf")
    inertia = {"b1": (2, 0.3), "b2": (3, 0.2), "b3": (5, 0.5)}
    energy = sum(
        m * (table[f"{b}.vx"] ** 2 + table[f"{b}.vy"] ** 2 + 2 * G * table[f"{b}.y"]) / 2
        + j * table[f"{b}.omega"] ** 2 / 2
        for b, (m, j) in inertia.items()
    )
    close(energy, np.zeros(401), 1e-5)
    assert len(mechanism.solve(folder / "sliderCrankKIN.adm", folder / "kinematics.acf")) == 501
    for name, cause in {
        "project2": r"\d+: PointForceFile is not supported",
        "rack_pinion": r"\d+: RackPinion is not supported",
        "shurikenCatapult": "6: invalid JSON",
    }.items():
        with pytest.raises(bl.InputError, match=f"{name}.adm, line {cause}"):
            mechanism.solve(folder / f"{name}.adm", folder / "dynamics.acf")


def test_the_published_tables(tmp_path, public):
    t, x, y = np.loadtxt(public / "mechanism/A01_solution_data.txt", skiprows=1)[:21].T
    angle = 2 * np.arcsin(0.5**0.5 * ellipj(ellipk(0.5) - G**0.5 * t, 0.5)[0])
    close([x, y], [-np.sin(angle), -np.cos(angle)], 1e-6)
    published = pd.read_csv(public / "mechanism/A02_solution_table.csv")[["x", "y"]][:41]
    close(
        2 * solve_in(tmp_path, four_bars(40), "dynamics", 2, 0.025, 40)[["b1.x", "b1.y"]],
        published,
        1e-3,
    )
