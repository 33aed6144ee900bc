import numpy as np
import pytest
from rehearsal import dots, holds, observe, slopes_agree

import bladderlib as bl
from bladderlib.imaging import Grid
from bladderlib.sysid import Observation, bootstrap, fit, held_out

FAMILIES = ["k.structural", "k.shear", "k.bend"]
PRESSURES = (0, 125, 250, 375, 500)
COARSE = bl.Bladder(bl.box_mesh(6, 4), bl.Springs(1000, 800), mass=0.1785)
RUBBER = bl.Bladder(bl.box_mesh(6, 4), bl.Shell(2e5, 4e-3))


@pytest.fixture(scope="module")
def seen():
    return observe(COARSE, (0, 125, 500))


@pytest.fixture(scope="module")
def real(scans):
    return [Observation(scans[101], 0), Observation(scans[132], None)]


@pytest.mark.parametrize(("free", "start", "error"), [(["k"], 3000, 0.01), (FAMILIES, 333, 0.1)])
def test_stiffness_from_noisy_dots_and_an_unknown_pose(free, start, error):
    truth = bl.Bladder(bl.box_mesh(10, 10), bl.Springs(1000, 800), mass=0.1785)
    result = fit(truth.replace({"k": start}), observe(truth, PRESSURES), free)
    np.testing.assert_allclose(result.table.value, 1000, rtol=error)
    assert result.converged and result.table.identifiable.all()
    assert result.rms == pytest.approx(8e-4, rel=0.03) and result.residuals.shape == (5, 32, 32, 3)


def test_intervals_have_the_width_of_the_scatter_between_seeds():
    fits = [fit(COARSE, observe(COARSE, (125, 500), seed), FAMILIES) for seed in range(12)]
    assert sum(holds(result, 1000).sum() for result in fits) >= 31
    scores = [np.log(f.table.value / 1000) / np.log(f.table.high / f.table.value) for f in fits]
    assert 0.6 < 1.96 * np.std(scores) < 1.4


@pytest.mark.parametrize(
    ("model", "free"),
    [
        (
            COARSE.replace({"air": bl.Air("thesis", "equal")}),
            [*FAMILIES, "k.rim", "k.ridge", "mass"],
        ),
        (COARSE.replace({"air": bl.Air("sealed")}), ["k.top", "pitch", "k.map"]),
        (RUBBER, ["shear_modulus", "thickness.top", "thickness.rim", "density", "thickness.map"]),
    ],
)
@pytest.mark.filterwarnings("ignore::bladderlib.ModelWarning")
def test_sensitivities_agree_with_finite_differences(model, free):
    seen = observe(model, (2000, 4000) if model.air.law == "sealed" else (200, 500))
    result = fit(model, [seen[0], Observation(seen[1].grid)], free, max_steps=1)
    slopes_agree(result)


def test_damping_from_a_pressure_step():
    step = bl.Schedule([0, 0.01], [125, 500])
    run = bl.simulate(COARSE, step, 1.5, start=bl.equilibrium(COARSE, 125))
    seen = [Observation(dots(run.at(t), seed=at), time=t) for at, t in enumerate(run.t)]
    result = fit(COARSE.replace({"k": 3000, "c": 270}), seen[::-1], ["k", "c"], schedule=step)
    np.testing.assert_allclose(result.table.value, [1000, 800], rtol=0.1)
    assert result.table.identifiable.all() and result.pressures[[0, -1]].tolist() == [500, 125]


def test_a_shell_its_pressure_and_the_pitch_on_an_oblong_bladder():
    truth = bl.Bladder(bl.box_mesh(7, 4, (0.25, 0.2, 0.08)), bl.Shell(1e5, 4e-3))
    *seen, last = observe(truth, (0, 300, 600), shape=(10, 12), pitch=0.0145, noise=1e-4)
    start = truth.replace({"shear_modulus": 2.5e5, "thickness": 3e-3})
    result = fit(
        start, [*seen, Observation(last.grid)], ["shear_modulus", "thickness", "pitch"], 0.015
    )
    np.testing.assert_allclose(result.table.value, [1e5, 4e-3, 0.0145, 600], rtol=0.03)
    assert result.pitch == result.table.value["pitch"]


def test_grids_may_start_in_any_corner_and_have_holes_and_wild_dots(seen):
    rng, changed = np.random.default_rng(0), []
    for at, one in enumerate(seen):
        points = np.rot90(one.grid.points, at)[:: (-1) ** at].copy()
        points[rng.random((32, 32)) < 0.1] = np.nan
        points[rng.random((32, 32)) < 0.01 * at, 2] += 0.02
        changed.append(Observation(points, one.pressure))
    clean, rough = (fit(COARSE, each).table.value["k"] for each in (seen, changed))
    assert rough == pytest.approx(clean, rel=0.01)


def test_a_map_finds_a_soft_side():
    middles = COARSE.mesh.points[COARSE.mesh.springs].mean(axis=1)
    k = COARSE.material.per_spring(COARSE.mesh)[0] * np.exp(3 * middles[:, 0])
    seen = observe(COARSE.replace({"k": k}), (125, 500), noise=2e-4)
    plain, mapped = fit(COARSE, seen), fit(COARSE, seen, ["k", "k.map"], smoothing=0.2)
    assert mapped.rms < 2.1e-4 < 4e-4 < plain.rms
    assert np.corrcoef(np.log(mapped.map).ravel(), np.indices((32, 32))[1].ravel())[0, 1] ** 2 > 0.7


def test_what_rest_shapes_cannot_determine_is_said(seen):
    unknown = [seen[0], *(Observation(one.grid) for one in seen[1:])]
    result = fit(COARSE, unknown, [*FAMILIES, "mass", "c"])
    assert not result.table.identifiable.any() and np.isinf(result.table.high).all()
    assert "nothing of damping" in result.notes[0] and "relative to the weight" in result.notes[1]
    assert fit(COARSE, seen, ["k", "mass", "c"]).table.identifiable.tolist() == [True, True, False]
    assert not fit(COARSE, seen[0], ["k", "mass"]).table.identifiable.any()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_steps": 2}, "used up its 2 steps"),
        ({"bounds": {"k": (1500, 9000)}}, "k ended on a bound"),
    ],
)
def test_a_failed_search_gives_no_confident_numbers(seen, options, words):
    with pytest.warns(bl.ModelWarning, match=words):
        result = fit(COARSE.replace({"k": 8000}), seen, **options)
    assert not result.converged and not result.table.identifiable.any()
    assert result.table.high["k"] == np.inf and "NOT CONVERGED" in repr(result)


@pytest.mark.parametrize("fault", ["moved", "swapped"])
def test_mismatched_captures_give_no_confident_numbers(seen, fault):
    wrong = {
        "moved": [seen[0], Observation(seen[2].grid.points + [0.015, 0, 0], 500)],  # noqa: RUF005
        "swapped": [Observation(seen[0].grid, 500), Observation(seen[2].grid, 0)],
    }
    with pytest.warns(bl.ModelWarning, match="not to be trusted"):
        assert not fit(COARSE, wrong[fault]).table.identifiable.any()


def test_bad_input_is_refused(seen):
    first = seen[0].grid
    raw = bl.imaging.to_grid(bl.read_points(bl.thesis.scan_path(101)))
    for observations, options, words in [
        ([], {}, "at least one capture"),
        ([first], {}, "must be an Observation"),
        ([seen[0], Observation(first, 5)], {}, "the same capture"),
        ([seen[1], Observation(first.points[:30], 5)], {}, "30 × 32 dots"),
        ([seen[1], Observation(bl.imaging.level(first), 5)], {}, "another frame"),
        ([Observation(raw, 0)], {}, "12.9 mm apart"),
        ([Observation(Grid(first.points[:3, :3]), 0)], {}, "too few"),
        ([Observation(first, time=1)], {}, "schedule="),
        (seen, {"free": ["thickness"]}, "each name in free"),
        (seen, {"bounds": {"k": (5, 1)}}, "low, high"),
    ]:
        with pytest.raises(bl.InputError, match=words):
            fit(COARSE, observations, **options)


def test_the_real_scans_with_springs(real):
    model = bl.Bladder(bl.box_mesh(10, 5), bl.Springs(1000, 800), mass=0.1785)
    result = fit(model, real, ["k.top", "k.walls", "k.rim", "k.ridge"])
    errors = held_out(result)
    assert (errors < 0.0015).all() and (errors > [c.rms for c in result.comparisons]).all()
    assert 20 < result.pressures[1] < 60
    assert "block bootstrap" in repr(result) and "assume a mass of 0.1785 kg" in repr(result)
    again = bl.equilibrium(result.model, result.pressures[1])
    np.testing.assert_allclose(again.x, result.comparisons[1].shape.x, atol=1e-6)


def test_holding_out_is_fitting_without_those_dots_and_the_bootstrap_bears_out_its_shortcut(real):
    model = bl.Bladder(bl.box_mesh(7, 4), bl.Springs(1000, 800), mass=0.1785)
    whole = fit(model, real)
    i, j = np.indices((32, 32)) // 8
    errors = np.zeros((2, 32, 32))
    for out in ((i + 2 * j) % 4 == fold for fold in range(4)):
        part = [
            Observation(np.where(out[..., None], np.nan, o.grid.points), o.pressure) for o in real
        ]
        result = fit(model, part)
        for error, one, laid in zip(errors, real, result.comparisons, strict=True):
            error[out] = (result.pose.apply(one.grid.points) - laid.predicted)[out, 2]
    np.testing.assert_allclose(held_out(whole), np.sqrt(np.nanmean(errors**2, (1, 2))), rtol=5e-3)
    spread = np.log(bootstrap(whole, 30).k).std()
    assert np.log(whole.table.high / whole.table.value)["k"] == pytest.approx(
        2.13 * spread, rel=0.35
    )


def test_the_real_scans_with_a_shell_whose_modulus_outlasts_the_mesh(real):
    coarse, fine = (
        fit(
            bl.Bladder(bl.box_mesh(n, m), bl.Shell(2e5, 3e-3)), real, ["shear_modulus", "thickness"]
        )
        for n, m in ((10, 5), (19, 9))
    )
    assert (held_out(coarse) < 0.0015).all() and "wall weighs" in repr(coarse)
    assert coarse.table.value.iloc[0] == pytest.approx(fine.table.value.iloc[0], rel=0.09)


def test_the_network_learns_and_knows_what_it_has_not_seen():
    network = bl.sysid.train(COARSE, (125, 500), ["k"], cases=30)
    assert network.predict(observe(COARSE.replace({"k": 1700}), (500, 125)))["k"] == pytest.approx(
        1700, rel=0.04
    )
    with pytest.warns(bl.ModelWarning, match="guessing"):
        network.predict(observe(COARSE.replace({"k": 20_000}), (125, 500)))
    with pytest.raises(bl.InputError, match="one at each of"):
        network.predict(observe(COARSE, (125, 400)))


def test_ctrl_c_in_a_trial_motion_is_not_taken_for_a_failed_trial():
    step = bl.Schedule([0, 0.01], [125, 500])
    run = bl.simulate(COARSE, step, 0.2, start=bl.equilibrium(COARSE, 125))
    seen = [Observation(dots(run.at(t), seed=at), time=t) for at, t in enumerate(run.t)]
    presses = [KeyboardInterrupt]

    def pressed_once(t):
        if t > 0.1 and presses:
            raise presses.pop()
        return step(t)

    with pytest.raises(KeyboardInterrupt) as stop:
        fit(COARSE, seen, ["c"], schedule=pressed_once)
    assert not isinstance(stop.value, bl.SolverError)
