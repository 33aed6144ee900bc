"""What is drawn of a wall's stress, of fixtures, and of chambers."""

import numpy as np
import pytest
from surfaces import ball, dome

import bladderlib as bl
from bladderlib import laws, plots
from bladderlib.plots.explorers import _Dials

MU, THICKNESS = 2e5, 2e-3
SHELL = bl.Shell(MU, THICKNESS, bending=False)
CAPPED = dome(4).mark("cap", lambda c: c[:, 2] > 0.045)


def swollen(factor, mesh=None, **model):
    mesh = mesh or ball()
    return bl.Shape(bl.Bladder(mesh, SHELL, **model), factor * mesh.points, 0)


def points(trace):
    columns = [trace.x, trace.y, trace.z] if "z" in trace else [trace.x, trace.y]
    return np.column_stack(columns)[np.isfinite(trace.x)]


def named(plot, name):
    return next(trace for trace in plot.data if trace.name == name)


def two_chambers():
    """Two low cones, rim to rim, with a flat wall between."""
    disc = dome(3, flat=True)
    x, inner = disc.points * [1, 1, 0], ~disc.fixed
    lift = np.outer(0.05 - np.linalg.norm(x, axis=1), [0, 0, 0.5])[inner]
    faces = [disc.faces]
    for layer in (0, 1):
        own = len(x) + layer * inner.sum() + np.cumsum(inner) - 1
        faces.append(np.where(inner, own, np.arange(len(x)))[disc.faces])
    mesh = bl.surface_mesh(np.vstack([x, x[inner] + lift, x[inner] - lift]), np.vstack(faces))
    mesh = mesh.fix(np.flatnonzero(disc.fixed))
    for i, name in enumerate(["wall", "above", "below"]):
        mesh = mesh.mark(name, np.arange(len(mesh.faces)) // len(disc.faces) == i)
    chambers = {"upper": ["above", "wall"], "lower": ["below", "wall"]}
    return bl.Bladder(mesh, SHELL, gravity=0, chambers=chambers)


@pytest.mark.parametrize(
    ("color", "unit", "undeformed", "value"),
    [
        ("stress", "(kPa)", 0, MU * (1.5**2 - 1.5**-4) / 1e3),
        ("stretch", "λ₁", 1, 1.5),
        ("thickness", "(mm)", 2, 2 / 1.5**2),
    ],
)
def test_a_swollen_sphere_has_the_colour_of_the_closed_form(color, unit, undeformed, value):
    plot = plots.shape(swollen(1.5), color=color)
    axis = plot.layout.coloraxis
    np.testing.assert_allclose(plot.data[0].intensity, np.full(len(ball().faces), value), 1e-6)
    assert [axis.cmin, axis.cmax] == pytest.approx(sorted([undeformed, value]), abs=1e-3)
    assert axis.colorbar.title.text.endswith(unit)


def test_both_triangles_of_a_quad_have_its_colour():
    mesh = bl.sheet_mesh(4)
    x = mesh.points * np.where(mesh.points[:, :1] > 0.1, [2, 1, 1], 1)  # the last column is pulled
    drawn = plots.shape(bl.Shape(bl.Bladder(mesh, SHELL), x, 0), color="stretch").data[0]
    right = points(drawn)[np.c_[drawn.i, drawn.j, drawn.k], 0].max(axis=1) > 200
    assert drawn.intensitymode == "cell" and right.sum() == 6
    np.testing.assert_allclose(drawn.intensity, np.where(right, 2.5, 1))


def test_panels_share_the_scale_of_the_most_stressed():
    low, high = (plots.shape(swollen(factor), color="stress") for factor in (1.001, 5))
    assert plots.panels(low, high).layout.coloraxis.cmax == pytest.approx(MU * 25 / 1e3, rel=1e-3)


@pytest.mark.parametrize("color", ["stress", "thickness"])
def test_springs_have_a_stretch_but_no_stress(small_run, color):
    assert plots.shape(small_run.at(0.3), color="stretch").layout.coloraxis.cmax > 1
    with pytest.raises(bl.InputError, match="needs a Shell"):
        plots.shape(small_run.at(0.3), color=color)
    with pytest.raises(bl.InputError, match="needs a Shell"):
        plots.animate(small_run, color=color)


def test_each_fixture_is_drawn_where_it_is_and_named():
    normal = np.array([0.6, 0, -0.8])
    held = {
        "platen": bl.Plate((0, 0, 0.09), normal),
        "probe": bl.Ball((0.07, 0, 0.03), 0.01),
        "clamp": bl.Grip("cap"),
    }
    shape = swollen(1, CAPPED, fixtures=held)
    cap = 1e3 * CAPPED.points[CAPPED.faces[CAPPED.regions["cap"]]]
    for plot, axes in (plots.shape(shape), [0, 1, 2]), (plots.sections({"a": shape}), [0, 2]):
        platen, probe, clamp = (points(named(plot, name)) for name in held)
        np.testing.assert_allclose(platen @ normal[axes], -72, atol=1e-3)
        distances = np.linalg.norm(probe - np.array([70, 0, 30])[axes], axis=1)
        np.testing.assert_allclose(distances, 10, atol=1e-3)
        assert clamp[:, -1].min() == pytest.approx(cap[..., 2].min(), abs=0.6)
        assert all(named(plot, name).showlegend for name in held)


def test_a_section_leaves_out_the_fixtures_that_it_misses():
    mesh = dome(4).mark("side", lambda c: c[:, 1] > 0.03)
    held = {
        "wall": bl.Plate((0, -0.06, 0), (0, 1, 0)),
        "probe": bl.Ball((0, 0.08, 0.03), 0.01),
        "clamp": bl.Grip("side"),
    }
    plot = plots.sections({"a": swollen(1, mesh, fixtures=held)})
    assert [trace.name for trace in plot.data] == ["undeformed", "a"]


@pytest.fixture(scope="module")
def pressed():
    platen = bl.Plate((0, 0, 0.06), (0, 0, -1), velocity=(0, 0, -0.04))
    model = bl.Bladder(dome(3), SHELL, gravity=0, fixtures={"platen": platen})
    return bl.simulate(model, 1000, 0.3, rtol=1e-3, atol=1e-5)


def test_a_film_moves_the_plate_and_colours_every_frame_on_one_scale(pressed):
    plot = plots.animate(pressed, color="stress")
    at = plot.data.index(named(plot, "platen"))
    assert [frame.data[at].z[0] for frame in plot.frames] == pytest.approx([60, 56, 52, 48])
    stresses = pressed.stresses.max(axis=-1) / 1e3
    np.testing.assert_allclose([frame.data[0].intensity for frame in plot.frames], stresses)
    assert plot.layout.coloraxis.cmax == pytest.approx(stresses.max())


def test_a_film_keeps_a_departing_ball_in_view():
    probe = bl.Ball((0, 0, 0.09), 0.03, velocity=(0, 0, 1))
    run = bl.simulate(bl.Bladder(dome(3), SHELL, gravity=0, fixtures={"probe": probe}), 0, 0.2)
    assert plots.animate(run).layout.scene.zaxis.range[1] > 320


def test_the_ledger_that_is_drawn_balances_under_a_moving_plate(pressed):
    table = bl.energy.audit(pressed)
    end = {trace.name: trace.y[-1] for trace in plots.ledger(table).data}
    assert end["fixture's work"] > 0.02 * end["air's work"] and end["contact"] > 0
    put_in = end.pop("air's work") + end.pop("fixture's work")
    assert sum(end.values()) == pytest.approx(put_in, rel=0.01)


@pytest.mark.parametrize(("most", "unit", "drawn"), [(2, "J", 2), (2e-3, "mJ", 2), (2e-6, "µJ", 2)])
def test_the_ledger_has_a_unit_that_suits_it(pressed, most, unit, drawn):
    table = bl.energy.audit(pressed)
    plot = plots.ledger(table * most / table.abs().to_numpy().max())
    assert plot.layout.yaxis.title.text == f"energy ({unit})"
    assert max(np.abs(trace.y).max() for trace in plot.data) == pytest.approx(drawn)


def test_a_film_gives_the_pressure_in_each_chamber_under_any_drive():
    model = two_chambers()
    volume = bl.Shape(model, model.mesh.points, 0).volume["lower"]
    drives = {"upper": bl.Valve(2e4, 1e-10), "lower": bl.Volume(volume)}
    run = bl.simulate(model, drives, 0.2, rtol=1e-4, atol=1e-6)
    upper, lower = (run.pressure[name][-1] for name in drives)
    assert upper > 1
    labels = [frame.name for frame in plots.animate(run).frames]
    assert labels[0] == "t = 0 s, upper 0 Pa, lower 0 Pa"
    assert labels[-1] == f"t = 0.2 s, upper {upper:.4g} Pa, lower {lower:.4g} Pa"


def test_a_section_shows_the_wall_between_two_chambers():
    model = two_chambers()
    cut = points(plots.sections({"a": bl.Shape(model, model.mesh.points, 0)}).data[1])
    assert set(cut[np.abs(cut[:, 0]) < 0.01, 1].round()) == {-25, 0, 25}


def test_the_explorer_keeps_chambers_and_fixtures_and_counts_in_millilitres():
    free = two_chambers()
    held = {"platen": bl.Plate((0, 0, 0.02), (0, 0, -1))}
    model = bl.Bladder(free.mesh, SHELL, gravity=0, chambers=free.chambers, fixtures=held)
    explorer = plots.explore_bladder(model, 1000)
    millilitres = 1e6 * sum(bl.equilibrium(model, 1000).volume.values())
    assert "20.0 mm high" in explorer.status.value
    assert f"holds {millilitres:.4g} mL, with 1000 Pa" in explorer.status.value
    assert "platen" in [trace.name for trace in explorer.figure.data]


@pytest.mark.parametrize(
    "law",
    [
        laws.NeoHooke(1e5),
        laws.Gent(1e5, 10),
        laws.Yeoh(5e4, 1e3, 1e2),
        laws.MooneyRivlin(4e4, 1e4),
        laws.Ogden((6e4, -1e3), (2.5, -2)),
        laws.Film(1e8, 0.3),
        lambda a, b: 1e4 * (a**4 + b**4 + (a * b) ** -4),
        {"cap": laws.Film(1e7, 0.3), "other": laws.Gent(1e5, 10)},
    ],
    ids=lambda law: type(law).__name__,
)
def test_the_modulus_slider_scales_the_whole_law_and_keeps_the_rest(law):
    model = bl.Bladder(CAPPED, bl.Shell(law=law, thickness=1e-3, bending=False, wrinkling=True))
    dials, x = _Dials(model), CAPPED.points * [1.4, 0.7, 1.2]
    stiffer = dials.scaled(3 * dials.k, 0.2)
    before, after = (bl.Shape(one, x, 0).stresses for one in (model, stiffer))
    np.testing.assert_allclose(after, 3 * before, atol=1e-6 * before.max())
    assert not stiffer.material.bending and stiffer.material.damping_time == 0.2
