"""The mechanism, its forces and its runs, against an independent implementation's figures."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import bladderlib as bl
from bladderlib import plots
from bladderlib.companions import smartmesh as sm
from bladderlib.companions.smartmesh._forces import Forces

BALL = sm.Sphere(3, start=(7, 7, -3), end=(7, 7, 0))
CURL = [(-10, 0), (-6, 1.5), (-3, 4.5), (0, 6.5), (2, 7), (3.5, 6.5), (4, 5.5), (3.5, 4.3)]
CURL += [(2.5, 3), (2, 1.5), (2.5, 0)]
STILL = {"start": (0, 0, 0), "end": (0, 0, 0)}


def worst(plan):
    return max(kind["deviation"] for kind in plan.summary["worst"].values())


def drop(shape):
    return shape.linkage.perpendicular - shape.top[..., 2]


@pytest.fixture(scope="module")
def draped():
    return sm.simulate(sm.Linkage(), BALL)


@pytest.mark.parametrize(
    ("n", "links", "actuated"), [(4, 48, 24), (30, 3480, 3248), (10_000, 399_960_000, 399_880_008)]
)
def test_links_are_counted_without_building_the_grid(n, links, actuated):
    counts = sm.Linkage(n).counts
    assert (counts["links"], counts["actuated_links"]) == (links, actuated)
    assert sm.Linkage(n, frame=2).counts["actuated_links"] == links


def test_the_counts_are_those_of_the_grid_as_built():
    grid = sm.Linkage(30)
    built = [len(part) for part in (grid._actuated, grid._right_angle_pairs, grid._angle_pairs)]
    named = [grid.counts[key] for key in ("actuated_links", "right_angles", "angle_pairs")]
    assert built == named == [3248, 1568, 13_688]
    assert (grid.counts["mobility"], sm.Linkage(30, 4, 1).counts["mobility"]) == (2352, 3136)


@pytest.mark.parametrize(
    ("frame", "angles", "free"), [(2, 1, 48), (2, 2, 39), (4, 1, 16), (4, 2, 12)]
)
def test_mobility_by_rank(frame, angles, free):
    linkage = sm.Linkage(4, frame, angles)
    assert linkage.mobility() == linkage.counts["mobility"] == free
    assert linkage.mobility(locked=True) == 0


def test_the_top_layer_gives_the_whole_state():
    arch = np.sin(np.pi * np.arange(7) / 6)
    shape = sm.from_top(sm.Linkage(7), 0.5 + np.outer(arch, arch))
    assert_allclose(shape.bottom[3, 3], [3.065816, 3.065816, 1.008740], atol=1e-6)
    top, bottom = (shape.lengths.filter(like=layer) for layer in "TB")
    assert_allclose(
        [top.max(), *bottom.agg(["min", "max"])], [1.118034, 0.878707, 1.342977], 0, 1e-6
    )
    assert not shape.legal and shape.deviations["link_length"] == approx(0.121, abs=5e-4)
    assert shape.deviations["right_angle"] < 1e-12
    assert shape.lengths["T_0_3_i"] == approx(np.hypot(1, 0.5))


def test_a_simulated_top_gives_back_its_bottom(draped):
    again = sm.from_top(draped.linkage, draped.final.top)
    assert again.legal
    assert_allclose(again.x, draped.final.x, atol=2e-3)


def test_an_angle_is_judged_against_the_bound_that_it_passes():
    top = np.full((3, 3), 0.5)
    top[1, 1] += np.tan(np.radians(20))
    shape = sm.from_top(sm.Linkage(3, min_angle=80, max_angle=180), top)
    centre, cosines = np.array([1, 1]), []
    for layer in (0, 1):
        for node in np.ndindex(3, 3):
            here = shape.x[layer, *node]
            arms = [(2, shape.x[1 - layer, *node] - here)]
            for axis, step in [(0, (1, 0)), (0, (-1, 0)), (1, (0, 1)), (1, (0, -1))]:
                if abs(np.add(node, step) - centre).max() <= 1:
                    arms.append((axis, shape.x[layer, *np.add(node, step)] - here))
            arms = [(axis, arm / np.linalg.norm(arm)) for axis, arm in arms]
            cosines += [a @ b for p, a in arms for q, b in arms if p < q]
    assert len(cosines) == shape.linkage.counts["angle_pairs"]
    assert shape.deviations["angle_limit"] == approx(1 - np.degrees(np.arccos(max(cosines))) / 80)


def test_gravity_by_verlet_and_by_minimisation():
    plan = sm.simulate(sm.Linkage(), run=sm.Run(gravity=1))
    assert drop(plan.final)[7, 7] == approx(5.5421, rel=5e-3)
    assert worst(plan) == approx(0.0029, abs=5e-5)
    assert_allclose(sm.hang(sm.Linkage(), 1).x, plan.final.x, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "expected"), [({"max_length": 1.2}, 3.6222), ({"perpendicular": 1.3}, 5.0451)]
)
def test_short_strokes_and_long_perpendiculars_deform_less(change, expected):
    assert drop(sm.hang(sm.Linkage(**change), 1))[7, 7] == approx(expected, rel=5e-3)


def test_two_sides_sag_where_four_hold():
    two, four = (sm.simulate(sm.Linkage(6, f), run=sm.Run(gravity=0.2)).final for f in (2, 4))
    assert drop(four).max() == approx(0.0224, rel=5e-3)
    assert drop(two).max() > 3
    flat = two.linkage.flat
    assert_allclose(two.top[:, 0, 1:], flat[1, :, 0, 1:])
    assert_allclose(two.bottom[0, :, 0], 0)
    assert_allclose(two.x[:, 0, 0], flat[:, 0, 0])


def test_the_sphere(draped):
    shape = draped.final
    assert_allclose(shape.bottom[7, 7], [7.0459, 7.0459, 2.9991], atol=1e-4)
    assert shape.top[7, 7, 2] == approx(3.4827, abs=1e-4)
    assert shape.gap == draped.summary["gap"] == approx(0.519, rel=0.02)
    assert shape.lengths.max() == approx(1.1926, rel=5e-3)
    assert draped.legal.all() and worst(draped) == approx(0.0080, abs=5e-5)
    assert_allclose(shape.x, shape.x.swapaxes(1, 2)[..., [1, 0, 2]], atol=1e-6)
    assert draped.table.shape == (81, 1 + 728)


def test_the_sphere_with_attraction():
    plan = sm.simulate(sm.Linkage(), BALL, sm.Run(attract=2, flatten=2))
    assert plan.final.gap == approx(0.179, rel=0.02)
    assert plan.final.lengths.max() == approx(1.2434, rel=5e-3)
    assert worst(plan) == approx(0.0098, abs=5e-5)


def test_the_wave_overhangs_through_legal_states():
    wave = sm.Wave(CURL, 12, start=(12, 14.5, -7), end=(14, 14.5, 0))
    run = sm.Run(dt=0.0025, drag=1.5, ramp=25, attract=2, flatten=1)
    plan = sm.simulate(sm.Linkage(30), wave, run, sm.Material(penalty=2e4, link=1))
    along = plan.final.top[:, 15, 0]
    assert plan.legal.all()
    assert (np.maximum.accumulate(along) - along).max() > 0.5
    assert wave.distance(plan.final.bottom).min() > -0.01


def test_a_fault_between_two_rows_marks_the_later():
    plan = sm.simulate(sm.Linkage(), run=sm.Run(gravity=1, ramp=0, end_time=4, output_every=9999))
    assert worst(plan) == approx(0.014, abs=5e-4)
    assert plan.final.legal and plan.legal.tolist() == [True, False]
    assert not plan.summary["legal"] and "ILLEGAL" in repr(plan)


def test_a_cap_scales_every_force_and_is_counted():
    run = sm.Run(gravity=4, ramp=0, end_time=0.002, max_force=1)
    plan = sm.simulate(sm.Linkage(3), run=run)
    assert drop(plan.final)[1, 1] == approx(0.002**2) and plan.summary["capped_steps"] == 1


def test_divergence_stops_the_run():
    with pytest.raises(bl.SolverError, match="smaller dt") as stop:
        sm.simulate(sm.Linkage(5), run=sm.Run(dt=0.05, gravity=1, output_every=1))
    assert np.isfinite(stop.value.run.x).all() and 0 < stop.value.run.t[-1] < 5


def test_a_run_that_stops_between_rows_says_where_it_was_illegal():
    with pytest.raises(bl.SolverError) as stop:
        sm.simulate(sm.Linkage(5), run=sm.Run(dt=0.05, gravity=1))
    assert "ILLEGAL after its last row" in repr(stop.value.run)


@pytest.mark.parametrize("way", [1, -1])
def test_only_a_cavity_may_face_inward(way):
    corner = np.vstack([np.zeros(3), np.eye(3)])
    faces = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)])
    both = np.vstack([faces, faces[:, ::-1] + 4])[:, ::way]
    hollow = sm.Polyhedron(np.vstack([9 * corner, corner + 1]), both, **STILL)
    assert_allclose(hollow.distance([(1.1, 1.2, 1.2), (0.9, 1.2, 1.2)]), [0.1, -0.1])
    with pytest.raises(bl.InputError, match="inside out"):
        sm.Polyhedron(np.vstack([9 * corner, corner - 5]), both, **STILL)


def hill(**way):
    x, y = np.mgrid[-2:2:7j, -2:2:7j]
    return sm.Polyhedron.under(np.stack([x, y, np.cos(2 * x) * np.cos(y) / 2], -1), **way)


WAY = {"start": (1.4, 1.6, -1), "end": (1.4, 1.6, 0.1)}
TERMS = {
    "constraints": ({"penalty": 7}, {}, None),
    "link": ({"link": 7}, {}, None),
    "area": ({"area": 7}, {}, None),
    "volume": ({"volume": 7}, {}, None),
    "attract": ({}, {"attract": 7}, sm.Sphere(0.6, **WAY)),
    "flatten": ({}, {"flatten": 7}, sm.Sphere(0.9, **WAY)),
    "sphere": ({"penalty": 7}, {}, sm.Sphere(1.2, **WAY)),
    "wave": ({"penalty": 7}, {"attract": 3}, sm.Wave(np.divide(CURL, 6), 1.1, **WAY)),
    "polyhedron": ({"penalty": 7}, {"attract": 3}, hill(**WAY)),
}


def crumpled(term, damping=0):
    material, run, target = TERMS[term]
    linkage = sm.Linkage(4, 2, max_length=1.15, min_angle=70, max_angle=105)
    material = sm.Material(**{"penalty": 0, "link": 0, "damping": damping} | material)
    x, v = np.random.default_rng(3).normal(0, 0.15, (2, 32, 3))
    x += linkage.flat.reshape(-1, 3) + np.array([0, 0, 0.1])
    return Forces(linkage, material, sm.Run(**run), target), x, v


@pytest.mark.parametrize("term", TERMS)
def test_each_force_is_the_slope_of_its_energy(term):
    forces, x, v = crumpled(term)
    nudges = 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
    slope = [(forces(x - h, v, 30.0) - forces(x + h, v, 30.0)) / 2e-6 for h in nudges]
    assert forces(x, v, 30.0) > 0 and forces.deviation.min() > 0.1
    assert np.abs(forces.force.ravel() - slope).max() < 1e-6 * np.abs(slope).max()


@pytest.mark.parametrize("term", [t for t in TERMS if t not in ("wave", "polyhedron")])
def test_damping_takes_energy_out_and_is_symmetric(term):
    (plain, x, v), (damped, _, _) = crumpled(term), crumpled(term, damping=7)
    plain(x, v, 30.0), damped(x, v, 30.0)
    drag = damped.force - plain.force
    assert np.vdot(drag, v) < 0
    # A condition's damper is linear in v, and symmetric, being k_d ∇C ∇Cᵀ.
    w = v[::-1].copy()
    damped(x, w, 30.0)
    assert np.vdot(damped.force - plain.force, v) == approx(np.vdot(drag, w))


@pytest.mark.parametrize("term", ["penalty", "area", "volume"])
def test_a_damper_is_the_stiffness_where_its_condition_holds(term):
    linkage = sm.Linkage(4, 2)
    x = linkage.flat.reshape(-1, 3)
    x[:, :2] *= 1.1 if term == "penalty" else 1  # off the links' one-sided limit
    v = np.random.default_rng(0).normal(size=x.shape)
    forces = Forces(linkage, sm.Material(**{"penalty": 0, "link": 0, term: 3}, damping=3), sm.Run())
    forces(x + 1e-7 * v, 0 * v, 0.0)
    elastic = forces.force / 1e-7
    forces(x, v, 0.0)
    assert_allclose(forces.force, elastic, atol=1e-4 * np.abs(elastic).max())


def test_the_tetrahedra_fill_the_cells():
    linkage = sm.Linkage(4)
    corners = linkage.flat.reshape(-1, 3)[linkage._tetrahedra()]
    assert_allclose(np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])), [0.5] * 54)
    assert_allclose(corners[:, 3] - corners[:, 0], [[1, 1, 0.5]] * 54)


@pytest.mark.parametrize("way", [1, -1])
def test_a_wave_and_a_polyhedron_agree_with_a_box(way):
    points = np.random.default_rng(1).uniform(-2.5, 2.5, (2000, 3))
    beyond = np.abs(points - [0, 0, -1]) - [1, 1.5, 1.5]
    exact = np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(axis=1), 0)
    ring = [(-1, -2.5), (-1, 0.5), (1, 0.5), (1, -2.5), (-1, -2.5)]
    x, y = np.mgrid[-1:1:6j, -1.5:1.5:5j]
    lid = np.stack([x, y, 0.5 + 0 * x], -1)
    for box in (sm.Wave(ring[::way], 3, **STILL), sm.Polyhedron.under(lid[::way], **STILL)):
        assert_allclose(box.distance(points), exact, atol=1e-12)


def test_inside_is_told_from_outside_under_an_overhang_and_in_a_valley():
    assert np.sign(
        sm.Wave(CURL, **STILL).distance([(3, 99, 2), (3, 99, 5), (0, 0, -50)])
    ).tolist() == [1, -1, -1]
    solid = hill(**STILL)
    nodes = solid.points[solid.points[:, 2] > -1]
    nodes = nodes[np.abs(nodes[:, :2]).max(axis=1) < 2]
    for lift in (-0.3, -0.01, 0.01, 0.3):
        share = solid.distance(np.add(nodes, [0, 0, lift])) / lift
        assert ((share > 0.3) & (share < 1 + 1e-9)).all()


def test_skipping_far_nodes_changes_no_run(monkeypatch):
    setup = (sm.Linkage(7), hill(start=(3, 3, -0.5), end=(3, 3, 0.5)))
    runs = [sm.Run(ramp=2, end_time=3, attract=k, flatten=k) for k in (0, 2)]
    quick = [sm.simulate(*setup, run).x for run in runs]
    field = sm.Polyhedron._distance_field
    monkeypatch.setattr(
        sm.Polyhedron, "_distance_field", lambda self, count, _: field(self, count, None)
    )
    assert_allclose([sm.simulate(*setup, run).x for run in runs], quick, atol=1e-8)
    assert quick[0][-1, 0, ..., 2].max() > 0.9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sm.from_top(sm.Linkage(3), np.ones((3, 3))), r"top\[0, 0\].*off the frame"),
        (lambda: sm.from_top(sm.Linkage(3), np.ones((4, 4))), "top must have shape"),
        (lambda: sm.from_top(sm.Linkage(10_000), 0), "n is 10000, too large for memory"),
        (lambda: sm.Linkage(31).mobility(), "n must be at most 30"),
        (lambda: sm.simulate(sm.Linkage(), "sphere"), "target must be a Target"),
        (lambda: sm.simulate(sm.Linkage(), BALL, sm.Run(ramp=0)), "with no ramp"),
        (lambda: sm.Wave([(0, 0), (2, 2), (2, 1), (0, 1)], **STILL), "cross itself"),
        (lambda: sm.Wave([(0, 0), (0, 1)], **STILL), "enclose an area"),
        (lambda: sm.Polyhedron(np.eye(3), [(0, 1, 3)], **STILL), "from 0 to 2"),
        (lambda: sm.Polyhedron(np.eye(3), [(0, 1, 2), (2, 1, 0)], **STILL), "no volume"),
        (lambda: sm.Polyhedron(np.zeros((0, 3)), np.zeros((0, 3)), **STILL), "no volume"),
        (lambda: sm.Shape(sm.Linkage(5), sm.Linkage(4).flat), r"x must have shape \(2, 5, 5, 3\)"),
        (lambda: BALL.distance([(0, 0, 0), (1, 2)]), "points must be numeric"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(bl.InputError, match=message):
        call()


def test_plots_keep_the_meshs_own_lengths_and_name_no_unit(draped):
    whole, cut = plots.smartmesh(draped.final), plots.smartmesh_section(draped.final)
    assert whole.layout.scene.zaxis.title.text == cut.layout.yaxis.title.text == "z"
    assert "simulated" in whole.layout.title.text
    assert np.nanmax(whole.data[1].z) == approx(draped.final.top[..., 2].max())
    assert np.nanmax(cut.data[0].y) == approx(3, abs=0.01)
    assert_allclose(cut.data[-1].y[:-1], draped.final.top[:, 7, 2], atol=1e-6)
    with pytest.raises(bl.InputError, match="j must be below 15"):
        plots.smartmesh_section(draped.final, j=15)


def test_a_plan_plays_from_flat_to_its_end(draped):
    whole, cut = plots.smartmesh(draped), plots.smartmesh_section(draped)
    for plot in (whole, cut):
        assert [plot.frames[at].name for at in (0, -1)] == ["t = 0", "t = 40"]
        assert {len(frame.data) for frame in plot.frames} == {len(plot.data)}
    assert_allclose(cut.frames[0].data[-1].y[:-1], 0.5)
    assert_allclose(cut.frames[-1].data[-1].y, cut.data[-1].y)
    with pytest.raises(bl.InputError, match="straight above"):
        plots.smartmesh(draped, eye=(0, 0, 1))
