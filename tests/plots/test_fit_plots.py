"""The residuals and the budget of a fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bladderlib as bl
from bladderlib import plots, sysid


def dome(edge, modulus=1e5):
    angles = np.linspace(0, np.pi / 2, round(0.08 / edge))
    mesh = bl.revolved_mesh(0.05 * np.column_stack([np.sin(angles), np.cos(angles)]), edge)
    return bl.Bladder(mesh, bl.Shell(modulus, 1e-3, bending=False), gravity=0)


@pytest.fixture(scope="module")
def fit():
    truth, rng, seen = dome(0.005), np.random.default_rng(0), []
    for pressure in (800, 2000):
        x = bl.equilibrium(truth, pressure).x
        corners = x[truth.mesh.faces[rng.integers(len(truth.mesh.faces), size=4000)]]
        points = np.einsum("pk,pka->pa", rng.dirichlet([1, 1, 1], 4000), corners)
        points += rng.normal(0, 5e-4, points.shape)
        points[:40, 2] += 0.02
        seen.append(sysid.Cloud(points * [1, -1, -1] + [0, 0, 0.3], pressure, label="simulated"))
    added = np.linspace(1e-5, 3e-4, 12)
    curve = bl.inflation_curve(truth, bl.equilibrium(truth, 0).volume + added)
    many = np.linspace(added[0], added[-1], 2000)
    pressure = np.interp(many, added, curve.pressure) + rng.normal(0, 20, 2000)
    seen.append(sysid.Log({"volume": many, "pressure": pressure}, label="synthetic"))
    options = {"tolerances": {"thickness": 5e-5}, "mesh_error": False}
    return sysid.fit(dome(0.01, 2e5), seen, ["shear_modulus", "volume_zero"], **options)


def words(figure):
    return " | ".join(
        [figure.layout.title.text or "", *(a.text for a in figure.layout.annotations)]
    )


def test_a_cloud_is_mapped_without_its_strays(fit):
    one = fit.comparisons[0]
    tilted = replace(one, residuals=np.where(one.strays, 0.05, 0.02 * one.predicted[:, 0]))
    figure = plots.residuals(tilted)
    cells, crosses = figure.data
    middles = (cells.x[1:] + cells.x[:-1]) / 2
    assert np.nanmax(np.abs(cells.z - 0.02 * middles)) < 0.06 and len(crosses.x) > 20
    assert figure.layout.coloraxis.cmax == -figure.layout.coloraxis.cmin == pytest.approx(1, 0.1)
    assert "800 Pa" in words(figure) and "simulated" in words(figure)


def test_a_cloud_is_mapped_from_its_cameras_side(fit):
    one = fit.comparisons[0]
    figure = plots.residuals(replace(one, cloud=replace(one.cloud, side=(1, 0, 0))))
    assert (figure.layout.xaxis.title.text, figure.layout.yaxis.title.text) == ("y (mm)", "z (mm)")


def test_a_log_has_its_readings_the_model_and_their_difference(fit):
    figure = plots.residuals(fit.comparisons[2])
    readings, model, errors = figure.data
    np.testing.assert_allclose(readings.y - model.y, errors.y, atol=0.01)
    assert readings.x[-1] == pytest.approx(300) and "synthetic" in words(figure)


def test_dots_have_the_map_of_their_height_errors():
    shape = bl.equilibrium(bl.thesis.case("A.3").model, 0)
    one = sysid.compare(shape, bl.thesis.scan(101))
    figure = plots.residuals(one)
    np.testing.assert_array_equal(figure.data[0].z, plots.overlay(one, "residuals").data[0].z)
    assert "measured" in words(figure)


def test_a_whole_fit_shares_its_scales_and_stays_small(fit, tmp_path):
    fit.save(tmp_path / "fit.npz")
    figure = plots.residuals(sysid.load_fit(tmp_path / "fit.npz"))
    assert figure.layout.meta["rows"] == [2, 2] and len(figure.to_json()) < 40_000
    assert figure.layout.xaxis.range == figure.layout.xaxis2.range
    twice = plots.residuals(replace(fit, comparisons=fit.comparisons[2:] * 2))
    assert twice.layout.meta["rows"] == [2] and "log 1, synthetic" in [t.name for t in twice.data]


def test_a_budget_is_in_per_cent_but_for_a_zero(fit):
    figure = plots.budget(fit)
    modulus, zero = figure.data
    np.testing.assert_allclose(
        modulus.x, 100 * fit.budget.iloc[0] / fit.table.value.iloc[0], atol=1e-3
    )
    np.testing.assert_allclose(zero.x, 1e6 * fit.budget.loc["volume_zero"], atol=1e-3)
    assert all(part in words(figure) for part in ("thickness: 5 %", "simulated", "synthetic"))
    assert figure.layout.xaxis2.title.text.endswith("(mL)")


def test_a_budget_says_what_is_not_determined(fit):
    table = fit.table.assign(low=0.0, high=np.inf, identifiable=False)
    assert "not determined" in words(
        plots.budget(replace(fit, table=table, budget=fit.budget * np.nan))
    )
    with pytest.raises(bl.InputError, match="no free parameter"):
        plots.budget(replace(fit, budget=pd.DataFrame()))


@pytest.mark.parametrize("draw", [plots.residuals, plots.budget])
def test_a_title_stays_text_and_other_things_are_refused(fit, draw):
    assert "<i>" not in words(figure := draw(fit, "<i>mine")) and "&lt;i&gt;mine" in words(figure)
    with pytest.raises(bl.InputError, match="must be a"):
        draw(fit.table)
