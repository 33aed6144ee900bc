"""Fits to a pump's or a test frame's log, against independent solutions and real discs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rehearsal import disc, dome, holds, membrane, pumped, slopes_agree

import bladderlib as bl
from bladderlib import laws
from bladderlib.sysid import Log, bootstrap, fit, held_out

EXPECTED = Path(__file__).parents[1] / "expected"
DISCS = pd.read_csv(EXPECTED / "discs.csv").rename(
    columns={"pressure_Pa": "pressure", "volume_m3": "volume"}
)
GENT = ["shear_modulus", "limit"]
OGDEN = laws.Ogden((630e3, 1.2e3, -10e3), (1.3, 5, -2))


def log_of(law):
    return DISCS[DISCS.law == law]


def thin_disc(law):
    return membrane(disc(0.007), law, 5e-4)


def balloon(stretch, modulus=1e5):
    """The closed form for a neo-Hookean ball of radius 50 mm, and 1 mm thick."""
    pressure = 2 * modulus * 1e-3 / 0.05 * (1 / stretch - stretch**-7)
    return pd.DataFrame(
        {"volume": 4 / 3 * np.pi * 0.05**3 * (stretch**3 - 1), "pressure": pressure}
    )


def free_ball(n):
    sphere = bl.sphere_mesh(n, 0.05)
    return sphere.fix(np.zeros(len(sphere.points), bool))


@pytest.mark.parametrize(
    ("name", "start", "free", "truth", "error"),
    [
        ("gent", laws.Gent(1.8e5, 10), GENT, [6e4, 30], 0.03),
        ("gent", laws.Gent(2e4, 90), GENT, [6e4, 30], 0.03),
        ("mooney_rivlin", laws.MooneyRivlin(2e5, 0), ["c10", "c01"], [8e4, 1e4], 0.05),
        ("ogden", laws.Ogden((3e5, 1.2e3, -2e4), OGDEN.alpha), ["mu1", "mu3"], [63e4, -1e4], 0.08),
    ],
)
def test_a_law_from_the_independent_solution_for_a_disc(name, start, free, truth, error):
    result = fit(thin_disc(start), Log(log_of(name)), free)
    np.testing.assert_allclose(result.table.value, truth, rtol=error)
    assert holds(result, truth).all() and result.table.unit.iloc[0] == "Pa"


def test_a_long_noisy_log_with_spikes_and_a_wrong_zero():
    rng, table = np.random.default_rng(0), balloon(np.linspace(1.01, 2, 3000))
    table.pressure += rng.normal(0, 10, 3000) + 800 * (rng.random(3000) < 0.01)
    model = membrane(free_ball(9), 3e5)
    result = fit(model, Log(table))
    assert holds(result, 1e5).all() and result.table.value.iloc[0] == pytest.approx(1e5, rel=0.02)
    assert len(result.comparisons[0].predicted) == 3000 and held_out(result)[0] < 100

    late = Log(table.assign(volume=table.volume - 3e-5))
    with pytest.warns(bl.ModelWarning, match="A wrong volume_zero"):
        fit(model, late)
    zero = fit(model, late, ["shear_modulus", "volume_zero"]).table.value["volume_zero"]
    assert zero == pytest.approx(3e-5, rel=0.1)


def test_the_spline_between_the_solved_rows_is_close():
    model = membrane(dome(0.01), laws.Gent(1e5, 30))
    table = pumped(model, np.linspace(0, 2e-3, 150))
    assert np.abs(fit(model, Log(table), []).residuals[0]).max() < 0.005 * table.pressure.max()


def test_idle_rows_and_a_loop_do_not_make_a_fit_too_sure():
    table, model = balloon(np.linspace(1.01, 1.8, 200)), membrane(free_ball(9), 2e5)
    table.pressure += np.random.default_rng(0).normal(0, 10, 200)
    plain = fit(model, Log(table), mesh_error=False).table.iloc[0]
    idle = pd.concat([0 * table] * 3 + [table])
    assert plain.low < fit(model, Log(idle), mesh_error=False).table.value.iloc[0] < plain.high
    loop = pd.concat([table * [1, 1.04], table[::-2] * [1, 0.96]])
    looped = fit(model, Log(loop), mesh_error=False).table.iloc[0]
    assert looped.low < plain.value < looped.high


@pytest.mark.parametrize("start", [5e4, 2e5])
def test_two_logs_that_disagree(start):
    table = log_of("neo_hooke")
    logs = [Log(table), Log(table.assign(pressure=1.1 * table.pressure))]
    long = [Log(pumped(thin_disc(m), np.linspace(2e-5, 5e-4, 60), 10)) for m in (1e5, 1.1e5)]
    for pair in logs, long:
        with pytest.warns(bl.ModelWarning, match="The observations disagree"):
            result = fit(thin_disc(start), pair)
        assert holds(result, 1.005e5).all() and holds(result, 1.09e5).all()


def test_a_frame_that_starts_well_short_of_the_bladder():
    def probed(edge, modulus):
        return membrane(dome(edge), modulus, fixtures={"top": bl.Plate((0, 0, 0.09), (0, 0, -1))})

    travel, truth, shape, forces = np.linspace(0, 0.05, 51), probed(0.007, 1e5), None, []
    for one in travel:
        shape = bl.equilibrium(truth.replace({"top.z": 0.09 - one}), 1000, shape)
        forces.append(shape.forces["top"][2])
    forces += np.random.default_rng(0).normal(0, 0.01, 51)
    result = fit(
        probed(0.012, 2e5), Log({"travel": travel, "force": forces, "pressure": [1e3] * 51})
    )
    assert holds(result, 1e5).all() and result.table.value.iloc[0] == pytest.approx(1e5, rel=0.15)
    assert result.rms < 0.02 * max(forces)


def pressed(modulus):
    gaps = pd.read_csv(EXPECTED / "squeezed.csv")
    plates = {
        "table": bl.Plate((0, 0, -0.005), (0, 0, 1)),
        "platen": bl.Plate((0, 0, 0.105), (0, 0, -1)),
    }
    table = pd.DataFrame({"travel": 0.11 - gaps.gap_m, "force": gaps.force_N, "pressure": 800})
    return membrane(free_ball(9), modulus, 5e-4, fixtures=plates), Log(table, fixture="platen")


def test_a_press_from_the_independent_solution_for_a_ball():
    result = fit(*pressed(2e5))
    assert result.table.value.iloc[0] == pytest.approx(1e5, rel=0.05) and holds(result, 1e5).all()


def lifting(modulus):
    mesh = bl.revolved_mesh([(0, 0), (0.0254, 0), (0.07, 0)], 0.008)
    mesh = mesh.mark("cap", lambda c: np.hypot(c[:, 0], c[:, 1]) < 0.0254)
    return membrane(mesh, laws.Gent(modulus, 39.6), 2e-3, fixtures={"cap": bl.Grip("cap")})


def lifts():
    rows = pd.read_csv(bl.io.example("lifting_discs.csv")).query("disc == 'plain'")
    columns = {"force": rows.force_N, "travel": rows.height_mm / 1e3, "pressure": rows.measured_Pa}
    return [Log(table) for _, table in pd.DataFrame(columns).groupby("force")]


def test_the_real_disc_under_one_load_predicts_the_others():
    light, *others = lifts()
    result = fit(lifting(6e4), light)
    assert result.table.value.iloc[0] == pytest.approx(31.7e3, rel=0.08)
    for one in fit(result.model, others, []).comparisons:
        assert np.abs(one.residuals / one.measured).max() < 0.08


def test_the_raw_log_of_the_real_disc(public):
    table = bl.io.read_log(public / "discs" / "plain.csv").query("0.008 < travel < 0.045")
    result = fit(lifting(6e4), Log(table), mesh_error=False)
    assert result.table.value.iloc[0] == pytest.approx(31.7e3, rel=0.1)


def test_one_of_two_chambers(tmp_path):
    def stacked(edge, modulus):
        floor, roof = disc(edge), dome(edge)
        points, nodes = np.unique(
            np.vstack([floor.points, roof.points]).round(9) + 0.0, axis=0, return_inverse=True
        )
        mesh = bl.surface_mesh(
            points + np.array([0, 0, 0.1]),
            nodes[np.vstack([floor.faces, roof.faces + len(floor.points)])],
        )
        mesh = mesh.mark("floor", lambda c: c[:, 2] < 0.1001).mark(
            "roof", lambda c: c[:, 2] > 0.1001
        )
        mesh = mesh.fix(lambda p: np.hypot(p[:, 0], p[:, 1]) > 0.0499)
        return membrane(mesh, modulus, chambers={"inside": ["roof", "floor"], "below": ["floor"]})

    truth, added = stacked(0.005, 1e5), np.linspace(2e-5, 3e-4, 6)
    empty = bl.equilibrium(truth, 0).volume["inside"]
    pressure = bl.inflation_curve(truth, {"inside": empty + added, "below": 0}).pressure
    file = tmp_path / "pump.csv"
    pd.DataFrame({"Volume (mL)": 1e6 * added, "Pressure (kPa)": pressure / 1e3}).to_csv(
        file, index=False
    )
    with pytest.raises(bl.InputError, match="chamber must be one of 'inside', 'below'"):
        fit(stacked(0.01, 3e5), Log(file))
    assert holds(fit(stacked(0.01, 3e5), Log(file, chamber="inside")), 1e5).all()


@pytest.mark.filterwarnings("ignore::bladderlib.ModelWarning")
@pytest.mark.parametrize("case", ["syringe", "grip", "press"])
def test_derivatives_agree_with_finite_differences(case):
    model, log, free = {
        "syringe": lambda: (thin_disc(OGDEN), Log(log_of("ogden")), ["mu3", "alpha1"]),
        "grip": lambda: (lifting(3e4), lifts()[0], GENT),
        "press": lambda: (*pressed(1e5), None),
    }[case]()
    slopes_agree(fit(model, log, free, max_steps=1, mesh_error=False), h=1e-6)


def test_what_a_log_cannot_determine_is_said():
    table = log_of("neo_hooke")
    tied = fit(thin_disc(1e5), Log(table), ["shear_modulus", "thickness"])
    assert not tied.table.identifiable.any() and "modulus times its thickness" in repr(tied)
    gentle = pumped(membrane(disc(0.004), laws.Gent(1e5, 30), 5e-4), np.linspace(1e-5, 4e-5, 12), 1)
    result = fit(thin_disc(laws.Gent(2e5, 50)), Log(gentle), GENT)
    assert result.table.identifiable.tolist() == [True, False]


def test_a_tolerance_in_thickness_is_one_in_modulus():
    result = fit(
        thin_disc(2e5), Log(log_of("neo_hooke")), tolerances={"thickness": 5e-5, "size": 1e-3}
    )
    modulus = result.table.value.iloc[0]
    assert result.budget.thickness.iloc[0] == pytest.approx(0.1 * modulus, rel=1e-3)
    assert result.table.high.iloc[0] > 1.1 * modulus and result.table.low.iloc[0] < modulus / 1.1
    spread = bootstrap(
        fit(thin_disc(2e5), Log(pumped(thin_disc(1e5), np.linspace(1e-5, 4e-4, 40), 20))), 6
    )
    assert spread.converged.all() and 0 < spread.shear_modulus.std() < 1e3


def test_wrong_units_are_named():
    table = log_of("neo_hooke")
    with pytest.raises(bl.InputError, match="1 mL is 1e-6"):
        fit(thin_disc(1e5), Log(table.assign(volume=1e6 * table.volume)))
    with pytest.warns(bl.ModelWarning, match="Check (every|its) unit"):
        fit(thin_disc(2e5), Log(table.assign(pressure=table.pressure / 1e3)))
    assert "kPa for Pa" in repr(
        fit(thin_disc(3e4), Log(table.assign(pressure=table.pressure / 1e3)))
    )


def test_bad_logs_are_refused():
    table, press = log_of("gent"), pressed(1e5)
    rough = press[0].replace({"table": bl.Plate((0, 0, -0.005), (0, 0, 1), friction=0.5)})
    for call, words in [
        (lambda: Log(table[["pressure"]]), "needs the columns"),
        (lambda: Log(table[:2]), "2 whole rows"),
        (lambda: Log({"force": [1, 2, 3], "travel": [1, 2, 3]}), "how the air was held"),
        (lambda: Log(table.assign(pressure="high")), "numeric"),
        (lambda: Log(table.assign(pressure=0)), "every pressure is 0"),
        (lambda: fit(thin_disc(1e5), press[1]), "needs a model that has a fixture"),
        (lambda: fit(press[0], Log(press[1].table)), "fixture must be one of"),
        (
            lambda: fit(lifting(3e4), Log(lifts()[0].table.eval("travel = 1e3 * travel"))),
            "the metre",
        ),
        (lambda: fit(rough, press[1]), "friction=0"),
        (lambda: fit(thin_disc(1e5), Log(table), tolerances={"thickness": 0.1}), "same unit"),
        (lambda: fit(thin_disc(1e5), Log(table), tolerances={"shear_modulus": 1}), "is fitted"),
        (
            lambda: fit(thin_disc(1e5), Log(table), tolerances={"pitch": 1}),
            "each name in tolerances",
        ),
    ]:
        with pytest.raises(bl.InputError, match=words):
            call()
