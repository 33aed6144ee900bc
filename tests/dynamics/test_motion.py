import numpy as np
import pytest

import bladderlib as bl
from bladderlib.dynamics._validity import _any_pierced, warn_if_unphysical


def replay(name, **tolerances):
    case = bl.thesis.case(name)
    return bl.simulate(case.model, case.pressure, case.t_end, **tolerances)


@pytest.fixture(scope="module")
def runs():
    return {name: replay(name) for name in ("A.1", "A.2", "A.3")}


@pytest.mark.parametrize("name", ["A.1", "A.2", "A.3"])
def test_every_node_follows_the_independent_implementation(runs, expected, name):
    run = runs[name]
    shapes = expected(name.replace("A.", "a"), run.model.mesh)
    assert max(np.abs(run.at(t).x - x).max() for t, x in shapes.items()) < 1e-6


@pytest.mark.parametrize(
    ("name", "t", "height"), [("A.2", 10, 0.11555), ("A.3", 10, 0.11320), ("A.3", 70, 0.15326)]
)
def test_the_height_of_the_top(runs, name, t, height):
    assert runs[name].at(t).height == pytest.approx(height, abs=5e-6)


def test_energy_closes_and_notices_a_loose_tolerance(runs):
    tight = bl.energy.audit(runs["A.3"]).abs().max()
    loose = bl.energy.audit(replay("A.3", rtol=1e-4, atol=1e-5)).abs().max()
    assert tight.residual < 1e-7 < loose.residual
    assert tight.ledger < 1e-6 < loose.ledger


def test_a_step_of_one_kilopascal_agrees_with_cvode():
    model = bl.Bladder(bl.box_mesh(), bl.Springs(1000, 800), mass=0.1785, gravity=0)
    run = bl.simulate(model, 1000, 0.2)
    assert run.height[-1] - 0.127 == pytest.approx(0.039401, abs=1e-6)
    assert bl.energy.audit(run).air_work[0.2] == pytest.approx(1000 * np.ptp(run.volume), rel=1e-6)


@pytest.mark.parametrize(
    "air", [bl.Air("sealed"), bl.Air("sealed", "equal"), bl.Air("thesis", "equal", "hull")], ids=str
)
def test_motion_ends_at_rest_with_its_ledger_closed(small, air):
    model = small.replace({"air": air})
    pressure = 26_000 if air.law == "sealed" else 2000
    run = bl.simulate(model, pressure, 20)
    np.testing.assert_allclose(run.x[-1], bl.equilibrium(model, pressure).x, atol=1e-6)
    assert bl.energy.audit(run).ledger.abs().max() < 1e-6


def test_a_function_serves_as_a_schedule(small, small_run):
    run = bl.simulate(small, lambda t: min(50 + 750 * t, 200), 0.3)
    np.testing.assert_allclose(run.x, small_run.x, atol=1e-7)
    np.testing.assert_allclose(run.commanded, [50, 125, 200, 200])


def test_a_jump_in_the_pressure_is_followed(small):
    rest = bl.equilibrium(small, 100)
    late = bl.simulate(small, lambda t: 100 if t < 0.25 else 400, 0.45, 0.1, start=rest)
    at_once = bl.simulate(small, 400, 0.2, start=rest)
    np.testing.assert_allclose(late.x[-1], at_once.x[-1], atol=1e-7)


def test_a_short_pulse_between_outputs_is_not_stepped_over(small):
    rest = bl.equilibrium(small, 100)
    pulse = bl.Schedule([5.0, 5.01, 5.02], [100, 2000, 100])
    assert bl.simulate(small, pulse, 5.1, 5.1, start=rest).height[-1] > rest.height + 1e-4


def test_the_last_output_is_the_end(small):
    assert bl.simulate(small, 50, 0.35).t.tolist() == [0, 0.1, 0.2, 0.3, 0.35]


def test_the_step_budget_keeps_what_was_computed(small):
    with pytest.raises(bl.SolverError, match="max_steps = 500 is used up") as stopped:
        bl.simulate(small.replace({"c": 0}), 100, 10, 0.001, max_steps=500)
    part = stopped.value.run
    assert 1 < len(part.t) == len(part.x) == len(bl.energy.audit(part))


@pytest.mark.parametrize(
    ("trouble", "words"),
    [(KeyboardInterrupt, "interrupted at t = 0.2"), (ZeroDivisionError, "raised ZeroDivision")],
)
def test_an_interrupted_run_keeps_what_was_computed(small, trouble, words):
    def pressure(t):
        if t > 0.25:
            raise trouble
        return 100

    with pytest.raises(bl.SolverError, match=words) as stopped:
        bl.simulate(small, pressure, 1)
    np.testing.assert_allclose(stopped.value.run.x, bl.simulate(small, 100, 0.2).x, atol=1e-7)


@pytest.mark.parametrize(
    ("law", "pressure", "words"),
    [
        ("regulated", 1e5, "inflates without bound"),
        ("regulated", -3000, "inside out"),
        ("thesis", -3000, "inside out"),
    ],
)
def test_the_end_of_the_model_is_reported(law, pressure, words):
    model = bl.Bladder(bl.box_mesh(5, 5), bl.Springs(200, 800), air=bl.Air(law), mass=0.1785)
    with pytest.raises(bl.SolverError, match=words) as stopped:
        bl.simulate(model, pressure, 100, 0.01, 1e-5, 1e-6)
    assert np.isfinite(bl.energy.audit(stopped.value.run)).all(axis=None)


def test_falling_through_the_plate_is_warned_of():
    model = bl.thesis.case("A.1").model.replace({"c.shear": 0, "c.bend": 0})
    with pytest.warns(bl.ModelWarning, match="below the plate from t = 0.1"):
        bl.simulate(model, 0, 0.2, 0.01)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"t_end": 0}, "t_end must be positive"),
        ({"t_end": np.inf}, "t_end must be finite"),
        ({"output_step": -1}, "output_step must be positive"),
        ({"output_step": 1e-12}, "limit is 2 GB"),
        ({"rtol": 0}, "rtol must be positive"),
        ({"rtol": 1e-20}, "at least 1e-13"),
        ({"atol": -1}, "atol must be positive"),
        ({"pressure": np.nan}, "pressure must be finite"),
        ({"pressure": -101_325}, "vacuum"),
        ({"pressure": [0, 100]}, "pressure must be one number"),
        ({"pressure": lambda t: np.nan}, r"pressure\(0\) must be finite"),
        ({"start": np.zeros((5, 3))}, "start must have shape"),
        ({"start": bl.box_mesh(4, 3).points}, "another mesh"),
        ({"model": "A.3"}, "model must be a Bladder"),
    ],
)
def test_bad_arguments_are_refused(small, changes, words):
    with pytest.raises(bl.InputError, match=words):
        bl.simulate(**{"model": small, "pressure": 100, "t_end": 1} | changes)


def test_a_wall_that_crosses_itself_and_comes_back_is_warned_of_with_the_times():
    mesh, suction = bl.box_mesh(7, 6, (0.3, 0.1, 0.12)), bl.Schedule([0, 2, 4], [0, -65e3, 0])
    model = bl.Bladder(mesh, bl.Springs(1000, 800), air=bl.Air("sealed"), mass=0.1785)
    with pytest.warns(bl.ModelWarning, match="passed through itself") as caught:
        run = bl.simulate(model, suction, 4, 0.1, 1e-5, 1e-6)
    boxes = np.zeros((2, len(mesh.quads), 4))  # all overlap, so every pair of faces is tried
    t = run.t[[_any_pierced(x.copy(), mesh.quads.copy(), *boxes) for x in run.x]]
    assert 1 < t[0] < 2 < t[-1] < 4
    (warning,) = caught
    assert f"in {len(t)} of 41 frames, from t = {t[0]:g} to {t[-1]:g} s" in str(warning.message)
    assert warning.filename == __file__


def test_nodes_below_the_plate_do_not_hide_a_crossing(small_run):
    x, top = small_run.x.copy(), small_run.model.mesh.top
    x[1, top[1, 1]] = -0.3, 0.01, 0.02  # through a wall
    x[2, top[2, 2], 2] = -0.01
    with pytest.warns(bl.ModelWarning, match=r"plate from t = 0.2 s.*itself in 1 of 4 .* 0.1 s"):
        warn_if_unphysical(small_run.model, x, small_run.t)


@pytest.mark.parametrize("pressed", [True, False])
def test_ctrl_c_inside_a_kernel_keeps_the_run_too(small, monkeypatch, pressed):
    def pressure(self, t):
        if t > 0.3:  # as numba reports it
            raise SystemError("returned a result with an exception set") from cause
        return usual(self, t)

    usual, cause = bl.Schedule.__call__, KeyboardInterrupt() if pressed else ValueError()
    monkeypatch.setattr(bl.Schedule, "__call__", pressure)
    with pytest.raises(KeyboardInterrupt if pressed else SystemError) as stopped:
        bl.simulate(small, 100, 1)
    assert not pressed or stopped.value.run.t[1] == 0.1
