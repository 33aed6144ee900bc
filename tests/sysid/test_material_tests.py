import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import bladderlib as bl
from bladderlib import plots
from bladderlib.laws import Film, Gent, MooneyRivlin, NeoHooke, Ogden, Yeoh
from bladderlib.sysid import fit_law

# The powers of λ that are the stretches across the pull and through the thickness.
MODES = {"uniaxial": (-0.5, -0.5), "equibiaxial": (1, -2), "shear": (0, -1)}
S = np.linspace(1.05, 3, 25)
OGDEN = Ogden((6.3e5, 1.2e3, -1e4), (1.3, 5, -2))


def closed_form(law, mode, s):
    """Nominal stress, as the textbooks give it."""
    across, through = (s**power for power in MODES[mode])
    if isinstance(law, Ogden):
        return sum(m * (s**a - through**a) / s for m, a in zip(law.mu, law.alpha, strict=True))
    j = s**2 + across**2 + through**2 - 3
    match law:
        case NeoHooke(mu):
            modulus = mu
        case MooneyRivlin(c10, c01):
            modulus = 2 * (c10 + c01 * across**2)
        case Yeoh(c10, c20, c30):
            modulus = 2 * c10 + 4 * c20 * j + 6 * c30 * j**2
        case Gent(mu, limit):
            modulus = mu / (1 - j / limit)
    return modulus * (s - through**2 / s)


def pulled(law, mode="uniaxial", s=S, error=0.0):
    return pd.DataFrame({"stretch": s, "stress": closed_form(law, mode, s) * (1 + error)})


def all_modes(law):
    return {mode: pulled(law, mode) for mode in MODES}


def noise(size, count, seed=0, correlation=0.0):
    white = np.random.default_rng(seed).normal(0, size, count + 300)
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], white)[300:]


@pytest.mark.parametrize(
    ("name", "law"),
    [
        ("Neo-Hookean", NeoHooke(5e4)),
        ("neo_hooke", NeoHooke(5e8)),
        ("Mooney Rivlin", MooneyRivlin(3e4, 4e3)),
        ("yeoh", Yeoh(3e4, -300, 40)),
        ("GENT", Gent(6e4, 30)),
        ("ogden", OGDEN),
    ],
)
def test_each_law_comes_back_from_its_closed_forms(name, law):
    fit = fit_law(name, **all_modes(law))
    assert type(fit.law) is type(law)
    true = np.concatenate([np.ravel(value) for value in vars(law).values()])
    np.testing.assert_allclose(np.sort(fit.table.value), np.sort(true), rtol=1e-3)
    assert fit.rms < 1e-6 * fit.tests.stress.max()
    for mode in MODES:
        assert fit.stress(mode, 3.3) == pytest.approx(closed_form(law, mode, 3.3), rel=1e-4)


@pytest.mark.parametrize(
    ("start", "law"),
    [
        (Gent(1e6, 1), Gent(6e4, 30)),
        (MooneyRivlin(-1e3, 1e6), MooneyRivlin(3e4, 4e3)),
        (Ogden((1e5, -1e3), (3, -1)), Ogden((6e5, -1e4), (1.5, -2))),
        (Ogden((1e5, -1e3), (3, 1)), Ogden((1e5, -2e4), (3, 1.5))),
    ],
)
def test_a_law_serves_as_the_first_guess(start, law):
    found = fit_law(start, **all_modes(law)).law
    for name, value in vars(law).items():
        assert getattr(found, name) == pytest.approx(value, rel=1e-3)


def test_a_films_poisson_ratio_needs_a_second_mode():
    s = np.linspace(1.005, 1.08, 12)
    pull = {"stretch": s, "stress": 2e7 * s * (s**2 - 1) / 2}
    alone = fit_law("film", uniaxial=pull).table
    assert alone.identifiable.tolist() == [True, False]
    assert alone.loc["poisson", ["low", "high"]].tolist() == [0, 0.5]
    both = fit_law(
        Film(1e6, 0.1), uniaxial=pull, equibiaxial=pull | {"stress": pull["stress"] / 0.6}
    )
    assert both.table.value.tolist() == pytest.approx([2e7, 0.4], rel=1e-4)


def test_force_and_travel_with_sizes_by_mode():
    area, tests = {"uniaxial": 12e-6, "shear": 2e-4}, all_modes(NeoHooke(5e4))
    for mode in area:
        tests[mode] = {"travel": 0.02 * (S - 1), "force": area[mode] * tests[mode].stress}
    assert fit_law("neo_hooke", **tests, area=area, length=0.02).rms < 0.1


def test_rows_after_a_break_with_a_gap_or_beyond_max_stretch_are_left_out():
    test = pulled(NeoHooke(5e4), s=np.linspace(0.6, 3, 25))
    test.loc[22:, "stress"], test.loc[10, "stress"] = 100, np.nan
    fit = fit_law("neo_hooke", uniaxial=test)
    assert fit.law.shear_modulus == pytest.approx(5e4)
    assert fit.tests.stretch.agg(["min", "max"]).tolist() == pytest.approx([0.6, 2.7])
    assert "follow its greatest stress: 3" in repr(fit)
    assert fit_law("neo_hooke", uniaxial=test, max_stretch=2.05).tests.stretch.max() < 2.05


def test_a_spike_is_not_taken_for_the_break():
    test = pulled(NeoHooke(5e4), s=np.linspace(1.1, 3, 20))
    test.loc[8, "stress"] = 2 * test.stress.max()
    assert fit_law("neo_hooke", uniaxial=test).tests.stretch.max() == 3


def test_a_compression_alone_serves():
    fit = fit_law("neo_hooke", uniaxial=pulled(NeoHooke(5e4), s=np.linspace(1, 0.5, 11)))
    assert fit.law.shear_modulus == pytest.approx(5e4)


def test_a_test_of_many_rows_counts_no_more_than_one_of_few():
    many, few = pulled(NeoHooke(5e4), s=np.linspace(1.05, 3, 2000)), pulled(NeoHooke(6e4), "shear")
    assert fit_law("neo_hooke", uniaxial=many, shear=few).law.shear_modulus == pytest.approx(
        (1 / 5e4 + 1 / 6e4) / (1 / 5e4**2 + 1 / 6e4**2), rel=0.005
    )


def test_an_ogden_term_that_adds_nothing_is_left_out():
    softening = pulled(Yeoh(3e4, 600, -3), s=np.linspace(1.05, 8, 40))
    fit = fit_law("ogden", uniaxial=softening)
    assert len(fit.law.mu) == len(fit.table) / 2 < 3
    assert dict(fit.table.value) == pytest.approx(fit.law._numbers())  # as `fit` names them
    assert "add nothing" in repr(fit)


@pytest.mark.parametrize(("rows", "correlation"), [(25, 0), (25, 0.8), (300, 0.98)])
def test_intervals_hold_the_truth_under_correlated_noise(rows, correlation):
    s, true, held = np.linspace(1.05, 4, rows), [6e4, 30], []
    for seed in range(40):
        test = pulled(Gent(*true), s=s, error=noise(0.03, rows, seed, correlation))
        table = fit_law("gent", uniaxial=test).table
        held.append((table.low < true) & (table.high > true))
        assert (table.high - table.low).shear_modulus < 0.3 * true[0]
    assert np.mean(held, axis=0).min() >= 0.88


@pytest.mark.parametrize(
    ("law", "name", "narrow"),
    [(Gent(6e4, 30), "limit", 1.3), (MooneyRivlin(3e4, 4e3), "c01", 1.15)],
)
def test_a_narrow_test_leaves_a_constant_open(law, name, narrow):
    def fitted(most):
        s = np.linspace(1.02, most, 25)
        return fit_law(type(law).__name__, uniaxial=pulled(law, s=s, error=noise(0.005, 25)))

    assert fitted(4).table.identifiable.all()
    fit = fitted(narrow)
    assert not fit.table.identifiable[name]
    assert fit.table.low[name] < getattr(law, name) < fit.table.high[name]
    assert any("do not determine" in note and name in note for note in fit.notes)


def test_a_law_that_is_unstable_in_an_untested_mode_gives_a_warning():
    law = MooneyRivlin(3e4, -3e3)
    peak = (s := np.linspace(1, 3, 2000))[closed_form(law, "equibiaxial", s).argmax()]
    with pytest.warns(bl.ModelWarning, match=rf"unstable.* {peak:.1f}\d? \(equibiaxial\)\."):
        fit_law("mooney_rivlin", uniaxial=pulled(law))


def test_a_law_that_runs_away_in_an_untested_mode_gives_a_warning():
    law = Ogden([-1e4], [-8])
    with pytest.warns(bl.ModelWarning, match="far too stiff"):
        fit_law(law, uniaxial=pulled(law))


PULL = pulled(NeoHooke(5e4))
RAW = {"travel": 0.02 * (S - 1), "force": 1e-5 * PULL.stress}


@pytest.mark.parametrize(
    ("law", "options", "cause"),
    [
        ("arruda", {}, "law must be one of"),
        (lambda a, b: a, {}, "law must be one of"),
        ("gent", {"uniaxial": None}, "at least one test"),
        ("gent", {"terms": 2}, "is for Ogden"),
        ("ogden", {"terms": 0}, "at least 1"),
        ("ogden", {"terms": 7}, "up to 6"),
        (OGDEN, {"terms": 2}, "first guess has 3"),
        ("ogden", {"uniaxial": PULL[:6]}, "too few for 6 constants"),
        ("gent", {"max_stretch": 1.1}, "1 of its 25 rows"),
        ("gent", {"uniaxial": PULL[:0]}, "0 of its 0 rows"),
        ("gent", {"shear": "pull.csv"}, "shear: it must be a table"),
        ("gent", {"uniaxial": {"stretch": S, "stress": [1, 2]}}, "25 and 2 rows"),
        ("gent", {"uniaxial": PULL - [1, 0]}, "Add 1 to a strain"),
        ("gent", {"uniaxial": PULL * [100, 1]}, "per cent"),
        ("gent", {"uniaxial": PULL * [1, 1e-6]}, "MPa to Pa"),
        ("gent", {"uniaxial": PULL * [1, -1]}, "must be positive where"),
        ("gent", {"uniaxial": RAW, "area": 1e-5}, "length= in m"),
        ("gent", {"uniaxial": RAW, "area": {"shear": 1e-5}, "length": 0.02}, "uniaxial: .*area="),
        ("gent", {"uniaxial": RAW, "area": 10, "length": 0.02}, "too large for a specimen"),
    ],
)
def test_bad_input_is_refused_by_cause(law, options, cause):
    with pytest.raises(bl.InputError, match=cause):
        fit_law(law, **{"uniaxial": PULL} | options)


def test_the_plot_dashes_what_was_not_tested():
    law = Gent(6e4, 12)  # the equibiaxial mode passes its limit
    plot = plots.material_tests(fit_law("gent", uniaxial=pulled(law)), "synthetic")
    traces = {trace.name: trace for trace in plot.data}
    assert len(traces) == 4
    np.testing.assert_allclose(traces["uniaxial, synthetic"].y, pulled(law).stress / 1e3)
    assert traces["uniaxial, fitted"].line.dash == "solid"
    shear = traces["pure shear, predicted"]
    assert shear.line.dash != "solid"
    np.testing.assert_allclose(shear.y, closed_form(law, "shear", shear.x) / 1e3, 1e-4)
    assert plot.layout.yaxis.range[1] < 2 * shear.y.max()
    with pytest.raises(bl.InputError, match="result must be a LawFit"):
        plots.material_tests(law)


def published(public, name):
    def read(code):
        stress, stretch = np.loadtxt(public / f"rubber/{name}_{code}.txt").T
        return {"stretch": stretch, "stress": 1e6 * stress}

    return dict(zip(MODES, map(read, ["UT", "ET", "PS"]), strict=True))


@pytest.mark.parametrize("name", ["Treloar_1944", "Meunier_2008"])
def test_three_ogden_terms_follow_real_rubber_in_three_modes(public, name):
    tests = published(public, name)
    fit = fit_law("ogden", **tests)
    errors = [
        closed_form(fit.law, mode, test["stretch"])[loaded] / test["stress"][loaded] - 1
        for mode, test in tests.items()
        for loaded in [test["stress"] != 0]
    ]
    assert fit.median_error == pytest.approx(np.median(np.abs(np.concatenate(errors))))
    assert fit.median_error < 0.04
    for simpler in ("neo_hooke", "mooney_rivlin", "yeoh", "gent"):
        assert fit.median_error < fit_law(simpler, **tests).median_error < 0.2


def test_treloars_pull_alone_misleads_mooney_rivlin(public):
    with pytest.warns(bl.ModelWarning, match="unstable.*equibiaxial"):
        fit_law("mooney_rivlin", uniaxial=published(public, "Treloar_1944")["uniaxial"])
