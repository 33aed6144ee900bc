"""The solvers against closed forms."""

import numpy as np
import pytest
from scipy.optimize import brentq

import bladderlib as bl

LINK = bl.Mesh([[0, 0, 0], [0, 0, -0.1]], springs=[[0, 1]], fixed=[0])


@pytest.mark.parametrize(
    ("c", "left"),
    [
        (12, lambda t: np.exp(-6 * t) * (np.cos(8 * t) + 0.75 * np.sin(8 * t))),
        (20, lambda t: np.exp(-10 * t) * (1 + 10 * t)),
        (25, lambda t: (4 * np.exp(-5 * t) - np.exp(-20 * t)) / 3),
        (0, lambda t: np.cos(10 * t)),
    ],
    ids=["under", "critical", "over", "undamped"],
)
def test_one_mass_dropped_on_a_spring_and_damper(c, left):
    run = bl.simulate(bl.Bladder(LINK, bl.Springs(100, c), mass=[1, 1], gravity=2), 0, 2, 0.01)
    np.testing.assert_allclose(run.x[:, 1, 2], -0.1 - 0.02 * (1 - left(run.t)), rtol=0, atol=2e-7)
    assert bl.energy.audit(run).ledger.abs().max() < 1e-6


def test_the_error_follows_the_tolerance():
    model = bl.Bladder(LINK, bl.Springs(100, 20), mass=[1, 1], gravity=2)
    tolerances, errors = [1e-4, 1e-6, 1e-8, 1e-10], []
    for tolerance in tolerances:
        run = bl.simulate(model, 0, 1, 0.01, tolerance, tolerance / 10)
        exact = -0.12 + 0.02 * np.exp(-10 * run.t) * (1 + 10 * run.t)
        errors.append(np.abs(run.x[:, 1, 2] - exact).max())
    assert 0.7 < np.polyfit(np.log(tolerances), np.log(errors), 1)[0] < 1.1


@pytest.mark.parametrize("law", ["regulated", "thesis", "sealed"])
def test_one_node_on_four_springs_under_air(law):
    """The middle of a 3 × 3 sheet carries a quarter of its area, however high it rises."""
    mesh = bl.sheet_mesh(3, (0.2, 0.2, 0.1))
    model = bl.Bladder(mesh, bl.Springs({"structural": 500}), air=bl.Air(law), mass=0.9)

    def force(rise):
        squeeze = 0.004 / (0.004 + 0.01 * rise)
        pressure = {"regulated": 900, "thesis": 900 * squeeze}.get(law, 102_225 * squeeze - 101_325)
        return 0.01 * pressure - 0.980665 - 2000 * rise * (1 - 0.1 / np.hypot(0.1, rise))

    assert bl.equilibrium(model, 900).height == pytest.approx(0.1 + brentq(force, 0, 1), abs=1e-10)


def test_a_flat_sheet_rings_on_sealed_air_unless_the_tolerance_hides_that():
    model = bl.Bladder(bl.sheet_mesh(7), bl.Springs(462, 66.3), air=bl.Air("sealed"), mass=0.1785)
    stiffness = 101_325 * 25 * 0.05**4 / model.mesh.volume  # of each of the 25 free nodes
    rate, run = np.sqrt(stiffness / (0.1785 / 49)), bl.simulate(model, 0, 0.03, 0.001)
    sag = 9.80665 / rate**2 * (1 - np.cos(rate * run.t))
    np.testing.assert_allclose(0.127 - run.height, sag, atol=0.01 * sag.max())
    assert bl.simulate(model, 0, 10, rtol=1e-2, atol=3e-2, max_steps=100).t[-1] == 10
