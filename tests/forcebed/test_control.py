import numpy as np
import pytest

import bladderlib as bl
from bladderlib import forcebed as fb

UNIT = fb.Unit(bl.Bladder(bl.box_mesh(8, 4), bl.Shell(2.9e5, 4.3e-3)))


@pytest.fixture(scope="module")
def start():
    return UNIT.rest(80, fb.Solid.ball(0.03, 0.01))


def test_a_ball_settles_on_its_target_though_the_model_is_too_soft(start):
    belief = UNIT.model.replace({"shear_modulus": 0.7 * 2.9e5})
    table = fb.steer(start, (-0.08, 0), 6, belief=belief, seed=3).table
    assert np.hypot(table.place_x + 0.08, table.place_y).loc[4.5:].max() < 5e-3


def test_a_ball_follows_a_path(start):
    def circle(t):
        return 0.04 * np.array([np.cos(0.5 * t), np.sin(0.5 * t)])

    late = fb.steer(start, circle, 6).table.loc[3.5:]
    assert np.linalg.norm(late[["place_x", "place_y"]] - circle(late.index).T, axis=1).max() < 8e-3


def test_the_air_holds_a_set_contact_pressure():
    start = UNIT.rest(700, fb.Solid.ball(0.12, 1.0))
    table = fb.regulate(start, 1.15 * start.mat.peak, 5).table
    np.testing.assert_allclose(table.peak.loc[4:], 1.15 * start.mat.peak, rtol=0.02)


def test_a_peak_that_less_air_cannot_give_is_reported():
    with pytest.warns(bl.ModelWarning, match="air ran out"):
        fb.regulate(UNIT.rest(100, fb.Solid.ball(0.08, 0.3)), 100, 1.5)


def test_a_greedy_law_is_sampled_and_held_to_the_limits():
    asked = []
    table = fb.closed_loop(
        UNIT.rest(100), lambda t, _: asked.append(t) or ((300, 150, 0), 1e4), 2, rate=5, pump=50
    ).table
    np.testing.assert_allclose(asked, np.arange(10) / 5)
    lengths = table.filter(like="actuator")
    assert 0.3499 < lengths.max().max() <= 0.35 + 1e-9
    assert 0.045 < lengths.diff().abs().max().max() / 0.04 <= 0.05
    assert table.pressure.diff().max() / 0.04 == pytest.approx(50)


def test_a_law_that_forgets_the_pressure_is_told_so(start):
    with pytest.raises(bl.SolverError, match="must return a pose and a pressure"):
        fb.closed_loop(start, lambda t, state: state.pose, 1)


def test_a_law_that_fails_keeps_the_run(start):
    with pytest.raises(bl.SolverError, match="ZeroDivisionError") as stop:
        fb.closed_loop(start, lambda t, s: (s.pose, 80 / (t < 0.1)), 1)
    assert stop.value.run.t[-1] == pytest.approx(0.12)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda s: fb.steer(s, (64, 48), 1), "off the bladder"),
        (lambda s: fb.steer(s, (0, 0), 1, noise=-1), "noise"),
        (lambda _: fb.steer(UNIT.rest(80), (0, 0), 1), "no solid"),
        (lambda s: fb.regulate(s, -5, 1), "peak must be positive"),
        (lambda s: fb.closed_loop(s, 3, 1), "law must be a function"),
        (lambda s: fb.closed_loop(s, print, 1, rate=1e9), "limit"),
    ],
)
def test_bad_input_is_refused_by_cause(start, attempt, cause):
    with pytest.raises(bl.InputError, match=cause):
        attempt(start)
