"""Running a deck."""

import meshio
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

import bladderlib as bl
from bladderlib.companions.surface_deck import example, read, simulate

PLANE = np.array([[(0, 0, 0), (0, 1, 0)], [(1, 0, 0), (1, 1, 0)]])
TIE = 'id="1" i_marker_id="99" ref_surface_id="5"'
BEAD = f"<Constraint_PTdSF {TIE}/>"
LINEAR = f'<Force_PTdSF {TIE} radius="0.1" force_model="LINEAR" stiffness="1e4" damping="20"/>'
POISSON = LINEAR.replace('"LINEAR"', '"POISSON" penalty="1e6" restitution_coefficient="0.5"')
GRAVITY = '<Force_Gravity kgrav="-9.81"/>'
GRAPHIC = '<Post_Graphic id="7" type="DeformSurface" surface_id="5" nseg_u="3" nseg_v="2"/>'
CORNERS = (1, 2, 3, 4)


@pytest.fixture
def build(tmp_path):
    """A deck with a surface on markers 1, 2, ... and a unit mass at marker 99."""

    def body(key, mass, v):
        speeds = 'v_ic_x="{}" v_ic_y="{}" v_ic_z="{}"'.format(*v)
        return f'<Body_Point id="{key}" mass="{mass}" {speeds}/>'

    def build(more, at, velocity=(0, 0, 0), grid=PLANE, free=(), options=""):
        points = dict(enumerate(np.reshape(grid, (-1, 3)), 1))
        marker = '<Reference_Marker id="{0}" body_id="{0}" pos_x="{1}" pos_y="{2}" pos_z="{3}"/>'
        lines = [
            *(marker.format(key, *x) for key, x in (points | {99: at}).items()),
            *(body(key, 2, v) for key, v in enumerate(free, 1)),
            body(99, 1, velocity),
            f'<Reference_DeformSurface id="5" u_span="1" v_span="1" {options}',
            f'num_marker_row="{len(grid)}" num_marker_col="{len(grid[0])}">',
            *map(str, points),
            f"</Reference_DeformSurface>{more}",
        ]
        (tmp_path / "deck.xml").write_text("\n".join(lines))
        return read(tmp_path / "deck.xml")

    return build


def test_a_bead_swings_in_a_trough():
    table = simulate(read(example("trough")), 1.4).table
    bottom = CubicSpline(table.t, table.constraint_1_x).roots(extrapolate=False)
    assert 2 * (bottom[1] - bottom[0]) == pytest.approx(1.724910, abs=1e-4)
    at_bottom = simulate(read(example("trough")), bottom[0], 1).table.iloc[-1]
    assert at_bottom.constraint_1_F == pytest.approx(19.62, abs=1e-4)
    np.testing.assert_allclose(table.constraint_1_z, table.constraint_1_x**2, atol=1e-7)


@pytest.mark.parametrize("method", ["RK45", "Radau"])
def test_a_ball_comes_to_rest_and_loads_the_markers(build, method):
    run = simulate(build(LINEAR + GRAVITY, (0.25, 0.5, 0.1)), 1.8, 1, method=method, rtol=1e-7)
    last = run.table.iloc[-1]
    found = [last.force_1_u, last.force_1_v, 0.1 - last.force_1_z]
    np.testing.assert_allclose(found, [-0.25, 0, 9.81e-4], atol=1e-8)
    assert run.marker(99).Fz.iloc[-1] == pytest.approx(9.81, abs=1e-3)


def test_the_markers_share_a_resting_weight(build):
    run = simulate(build(LINEAR + GRAVITY, (0.25, 0.5, 0.1 - 9.81e-4)), 0.1, 0.1)
    loads = [-run.marker(key).Fz.iloc[-1] for key in CORNERS]
    np.testing.assert_allclose(loads, [3.67875, 3.67875, 1.22625, 1.22625], atol=1e-6)


@pytest.mark.parametrize(("force", "speed"), [(LINEAR, 0.7441), (POISSON, 0.5001)])
@pytest.mark.parametrize("side", [1, -1])
def test_the_speed_of_rebound(build, force, speed, side):
    force = force.replace("radius", f'flip_normal="{side < 0}" radius')
    run = simulate(build(force, (0.5, 0.5, side * 0.2), (0, 0, -side)), 0.3, 0.3)
    assert side * run.marker(99).vz.iloc[-1] == pytest.approx(speed, abs=1e-3)


def test_the_example_ball_bounces_lower():
    ball = simulate(read(example("bounce")), 0.5, 0.05, rtol=1e-6).marker(100)
    energy = 9.81 * ball.z + (ball.vx**2 + ball.vy**2 + ball.vz**2) / 2
    assert ball.vz.max() > 1
    assert energy.iloc[-1] < 0.8 * energy[0]


def test_a_ball_crosses_a_tube_and_meets_the_far_wall(build):
    ring = np.arange(13) * np.pi / 6
    grid = [[(np.cos(a), np.sin(a), z) for z in (1, -1)] for a in ring]
    run = simulate(build(LINEAR, (0, 0.5, 0), (0, -1, 0), grid), 2, 2, rtol=1e-6)
    assert run.marker(99).vy.iloc[-1] == pytest.approx(0.7441, abs=1e-3)


@settings(max_examples=4)
@pytest.mark.parametrize("link", [BEAD, LINEAR.replace("1e4", "1e2")])
@given(seed=st.integers(0, 10**6))
def test_momentum_and_angular_momentum_are_conserved(build, link, seed):
    rng = np.random.default_rng(seed)
    grid = np.dstack([*np.indices((3, 3)), rng.uniform(-0.2, 0.2, (3, 3))])
    at = bl.surface.Surface(grid)(0.1, -0.2)
    deck = build(link, at, (0.5, 0.3, -1), grid, free=rng.uniform(-0.3, 0.3, (9, 3)))
    run = simulate(deck, 0.05, 0.025)
    momenta = deck.masses[:, None] * run.v
    assert np.abs(run.force).max() > 1e-3
    np.testing.assert_allclose(np.ptp(momenta.sum(axis=1), axis=0), 0, atol=1e-10)
    np.testing.assert_allclose(np.ptp(np.cross(run.x, momenta).sum(axis=1), axis=0), 0, atol=1e-7)
    if link == BEAD:
        assert np.ptp((momenta * run.v).sum(axis=(1, 2))) < 1e-7


@pytest.mark.parametrize("spline", [False, True])
def test_a_driven_surface_carries_a_bead(build, spline):
    def lift(t):
        assert 0 <= t <= 0.3
        return [0, 0, -4 * t**3]

    knots = [0, 0.1, 0.2, 0.3]
    motion = {CORNERS: CubicSpline(knots, [lift(t) for t in knots]) if spline else lift}
    table = simulate(build(BEAD + GRAVITY, (0.5, 0.5, 0)), 0.3, 0.1, motion=motion).table
    np.testing.assert_allclose(table.constraint_1_z, -4 * table.t**3, atol=1e-7)
    np.testing.assert_allclose(table.constraint_1_F, 9.81 - 24 * table.t, atol=1e-6)


def test_a_turning_plane_flings_a_bead_outward(build):
    motion = {(3, 4): lambda t: [np.cos(t) - 1, 0, np.sin(t)]}
    run = simulate(build(BEAD, (0.2, 0.5, 0)), 1, 0.25, motion=motion)
    np.testing.assert_allclose(run.table.constraint_1_u + 0.5, 0.2 * np.cosh(run.t), atol=1e-6)
    np.testing.assert_allclose(run.table.constraint_1_F, 0.4 * np.sinh(run.t), atol=1e-6)
    np.testing.assert_allclose(run.surface(5, 1).normal(0, 0), [-np.sin(1), 0, np.cos(1)])


def test_a_bead_starts_on_the_surface_and_each_excursion_warns_once(build):
    deck = build(BEAD + '<Force_Gravity igrav="-2"/>', (0.25, 0.5, 0.01), (2, 0, 5))
    with pytest.warns(bl.ModelWarning) as caught:
        run = simulate(deck, 2.4, 0.2)
    assert [str(w.message).split("Constraint_PTdSF 1: ")[1].split(";")[0] for w in caught] == [
        "the point starts 0.01 m off its surface, and is moved onto it",
        "u left its range at t = 0.5 s and is held at 0.5",
        "u left its range at t = 2.118 s and is held at -0.5",
    ]
    x = 0.25 + 2 * run.t - run.t**2
    np.testing.assert_allclose(run.x[:, -1], np.c_[x, 0 * x + 0.5, 0 * x], atol=1e-7)
    np.testing.assert_allclose(run.table.constraint_1_u, x.clip(0, 1) - 0.5, atol=1e-7)
    assert (run.table.constraint_1_in_range == ((x > 0) & (x < 1))).all()


def test_a_bead_keeps_its_energy_past_a_twisted_edge(build):
    twisted = PLANE + np.array([[0, 0], [-0.3, 0.3]])[..., None] * [0, 0, 1]
    with pytest.warns(bl.ModelWarning, match="u left its range"):
        run = simulate(build(BEAD, (0.8, 0.5, 0), (1, 0.3, 0.144), twisted), 0.6, 0.2)
    assert np.ptp(np.linalg.norm(run.v[:, -1], axis=1)) < 1e-7
    end, surface = run.table.iloc[-1], run.surface(5, 0.6)
    edge = end.constraint_1_u, end.constraint_1_v
    assert (run.x[-1, -1] - surface(*edge)) @ surface.normal(*edge) == pytest.approx(0, abs=1e-7)


def test_a_ball_rolls_off_an_edge(build):
    deck = build(LINEAR + GRAVITY, (0.98, 0.5, 0.1 - 9.81e-4), (0.2, 0, 0))
    with pytest.warns(bl.ModelWarning, match="u left its range at t = 0.1 s"):
        ball = simulate(deck, 0.7, 0.1, rtol=1e-6).marker(99).iloc[-1]
    assert ball.z < -0.3 and ball.vx > 0.4 and ball.Fz == 0


def test_a_ball_behind_its_surface_warns(build):
    with pytest.warns(bl.ModelWarning, match="0.2 m behind the surface.*flip_normal"):
        simulate(build(LINEAR, (0.5, 0.5, -0.2)), 1e-3)


def test_a_run_that_cannot_go_on_keeps_its_rows(build):
    deck = build(BEAD, (0.5, 0.5, 0))
    broken = {1: lambda t: [0, 0, 0 if t < 0.25 else np.nan]}
    with pytest.raises(bl.SolverError, match=r"stopped at t = 0.*motion\[1\].*finite") as caught:
        simulate(deck, 1, 0.1, motion=broken)
    assert caught.value.run.t[1] == 0.1
    with pytest.raises(bl.SolverError, match="max_steps = 1 is used up"):
        simulate(deck, 1, max_steps=1)
    with pytest.raises(bl.SolverError, match=r"PTdSF 1: the surface has no normal at \(u, v\)"):
        simulate(build(BEAD, (0.5, 0, 0), grid=PLANE * [1, 0, 0]), 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"motion": {8: np.sin}}, "has no marker 8"),
        ({"motion": {99: np.sin}}, "on a Body_Point"),
        ({"motion": {1: np.sin, (1, 2): np.sin}}, "moved twice"),
        ({"motion": {1: np.sin}}, r"must have shape \(3,\)"),
        ({"motion": {1: (0, 0, 1)}}, "must be a function"),
        ({"method": "Euler"}, "method must be one of"),
        ({"output_step": 1e-12}, "too large"),
    ],
)
def test_bad_arguments_are_refused(build, options, message):
    with pytest.raises(bl.InputError, match=message):
        simulate(build(BEAD, (0.5, 0.5, 0)), 1, **options)


def test_a_deck_without_bodies_takes_forces_but_no_constraint(build):
    def without_body(link):
        path = build(link, (0.5, 0.5, 0.1)).path
        path.write_text(path.read_text().replace('body_id="99"', 'body_id="0"'))
        return read(path)

    run = simulate(without_body(LINEAR), 0.1, 0.05, motion={99: lambda t: [0, 0, -0.1 * t]})
    np.testing.assert_allclose(run.table.force_1_F[1:], [52, 102])
    with pytest.raises(bl.InputError, match="Constraint_PTdSF 1: no reaction can move"):
        simulate(without_body(BEAD), 1)


def test_the_csv_and_the_objs(build, tmp_path):
    motion = {CORNERS: lambda t: [0, 0, t]}
    run = simulate(build(BEAD + GRAPHIC, (0.5, 0.5, 0)), 0.2, 0.1, motion=motion)
    table = pd.read_csv(run.write_csv(tmp_path / "run.csv"))
    assert list(table) == ["t", *(f"constraint_1_{name}" for name in [*"xyzuvF", "in_range"])]
    np.testing.assert_allclose(table, run.table.astype(float))
    files = run.write_obj(tmp_path / "frames")
    assert [file.name for file in files] == [f"graphic_7_0000{row}.obj" for row in range(3)]
    mesh = meshio.read(files[-1])
    assert (len(mesh.points), mesh.cells_dict["quad"].shape) == (12, (6, 4))
    first = [(0, 0, 0.2), (1 / 3, 0, 0.2), (1 / 3, 0.5, 0.2), (0, 0.5, 0.2)]
    np.testing.assert_allclose(mesh.points[mesh.cells_dict["quad"][0]], first, atol=1e-12)
    files[0].unlink()
    for write, name in (run.write_csv, "run.csv"), (run.write_obj, "frames"):
        with pytest.raises(bl.InputError, match="already exists"):
            write(tmp_path / name)
    assert not files[0].exists()
    assert run.write_obj(tmp_path / "frames", overwrite=True) == files


def test_constraints_that_repeat_share_the_load_and_those_that_conflict_stop(build):
    second = BEAD.replace('id="1"', 'id="2"')
    table = simulate(build(BEAD + second + GRAVITY, (0.5, 0.5, 0)), 0.1, 0.1).table
    np.testing.assert_allclose(table[["constraint_1_F", "constraint_2_F"]], 9.81 / 2)
    above = '<Reference_Marker id="98" body_id="99" pos_x="0.5" pos_y="0.5" pos_z="0.1"/>'
    deck = build(BEAD + second.replace("99", "98") + above, (0.5, 0.5, 0))
    with pytest.warns(bl.ModelWarning), pytest.raises(bl.SolverError, match="contradict"):
        simulate(deck, 0.1)


@pytest.mark.parametrize(
    ("link", "options", "advice"),
    [
        (BEAD, {}, "Raise it, or loosen rtol and atol"),
        (LINEAR, {}, "atol. A stiff contact may need method='Radau'"),
        (LINEAR, {"method": "Radau"}, "Raise it, or loosen rtol and atol"),
        (BEAD, {"motion": {1: lambda t: [0, 0, 0]}}, "100 output steps.*or raise output_step"),
    ],
)
def test_the_advice_on_running_out_of_steps_fits_the_case(build, link, options, advice):
    deck = build(link + GRAVITY, (0.5, 0.5, 0 if link == BEAD else 0.1))
    with pytest.raises(bl.SolverError, match=f"max_steps = 1 is used up.*{advice}$"):
        simulate(deck, 1, max_steps=1, **options)
