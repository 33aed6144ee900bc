"""Meshes that are not the thesis's box: each plot and tool works on them, or says what it needs."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from surfaces import ball, dome

import bladderlib as bl
from bladderlib import plots
from bladderlib.plots._scene import patches

RADIUS, SHELL = 0.05, bl.Shell(2e5, 2e-3)


def tube(sides=16, rows=5):
    """Quads, open at both ends."""
    z, angle = np.meshgrid(np.linspace(0, 2, rows), 2 * np.pi * np.arange(sides) / sides + 0.1)
    x, node = RADIUS * np.dstack([np.cos(angle), np.sin(angle), z]), np.arange(z.size)
    here = node.reshape(z.shape)
    beside = np.roll(here, 1, axis=0)
    quads = np.dstack([here[:, :-1], beside[:, :-1], beside[:, 1:], here[:, 1:]])
    return bl.surface_mesh(x.reshape(-1, 3), quads.reshape(-1, 4))


def swollen(mesh, factor=1.1):
    return bl.Shape(bl.Bladder(mesh, SHELL), factor * mesh.points, 0)


def surfaces(plot):
    return [trace for trace in plot.data if trace.type == "mesh3d"]


def strokes(trace):
    """The separate lines of a 2D trace, in mm."""
    xy = np.c_[trace.x, trace.y]
    return [piece[:-1] for piece in np.split(xy, np.flatnonzero(np.isnan(xy[:, 0])) + 1)[:-1]]


def length(line):
    return np.linalg.norm(np.diff(line, axis=0), axis=1).sum()


@pytest.mark.parametrize("make", [dome, ball, tube])
@pytest.mark.parametrize("color", [None, "rise", "displacement", "strain"])
def test_a_shape_shows_every_face(make, color):
    mesh = make()
    drawn = surfaces(plots.shape(swollen(mesh), color=color))[0]
    assert len(drawn.i) == len(mesh.faces) * (mesh.faces.shape[1] - 2)
    assert max(drawn.z) == pytest.approx(1100 * mesh.points[:, 2].max(), rel=0.01)


def test_with_no_springs_the_strain_is_that_of_the_edges():
    mesh = ball()
    strains = plots.shape(swollen(mesh), color="strain").data[-2].marker.color  # before the rulers
    np.testing.assert_allclose(strains, np.full(3 * len(mesh.faces) // 2, 10))


def test_the_plate_is_under_the_mesh_and_never_hides_it():
    plate = surfaces(plots.shape(swollen(dome(at=(1, 2, 0)), 1)))[1]
    assert (min(plate.x), max(plate.x)) == pytest.approx((945, 1055))
    for mesh in (dome(rise=-1), dome(at=(0, 0, 0.1)), ball()):
        plot = plots.shape(swollen(mesh))
        assert len(surfaces(plot)) == 1
        assert any(trace.name == "fixed node" for trace in plot.data) == mesh.fixed.any()


def test_a_crease_stays_sharp_though_it_fades_out_before_it_divides_the_surface():
    sheet = bl.sheet_mesh(9, (8, 8, 1))
    x, y, _ = sheet.points.T
    ridge = np.c_[x, y, np.maximum(0, 1 - np.abs(x)) * np.maximum(0, 1 - np.abs(y) / 4)]
    nodes, faces, sharp = patches(ridge, sheet.quads)
    np.testing.assert_array_equal(nodes[faces], sheet.quads)
    assert len(sharp) and not x[sharp].any()
    assert len(nodes) == len(x) + len(sharp) - 1


def test_a_seam_that_is_folded_flat_is_sharp():
    points = [[0, 0, 0], [1, 0, 0], [0, 1, 0.01], [0, 1, -0.01]]
    assert patches(np.array(points), np.array([[0, 1, 2], [1, 0, 3]]))[2].tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("make", "lengths"),
    [
        (dome, [np.pi]),
        (lambda: dome(at=(1, 2, 3)), [np.pi]),
        (lambda: dome(rise=-1), [np.pi]),
        (ball, [2 * np.pi]),
        (tube, [2, 2]),
    ],
)
def test_a_section_follows_the_wall_wherever_it_is(make, lengths):
    cast, cut = map(strokes, plots.sections({"swollen": swollen(make())}).data)
    np.testing.assert_allclose([*map(length, cast)], 1e3 * RADIUS * np.array(lengths), rtol=0.02)
    np.testing.assert_allclose(np.vstack(cut), 1.1 * np.vstack(cast), atol=1e-3)


def test_a_mesh_shows_its_regions_with_the_smaller_on_top():
    mesh = dome().mark("cap", lambda c: c[:, 2] > 0.04).mark("upper", lambda c: c[:, 2] > 0.02)
    cap, upper = (mesh.regions[name].sum() for name in ("cap", "upper"))
    drawn = {trace.name: len(trace.i) for trace in surfaces(plots.mesh(mesh))}
    assert drawn == {None: len(mesh.faces) - upper, "upper": upper - cap, "cap": cap}


def test_the_near_nodes_of_a_ball_are_numbered():
    assert 10 < len(plots.mesh(ball(30), numbers=True).layout.scene.annotations) < 25


def test_two_rulers_do_not_both_number_the_corner_where_they_meet():
    texts = [note.text for note in plots.mesh(dome(4)).layout.scene.annotations]
    assert (texts.count("−50"), texts.count("50")) == (1, 2)


def test_a_run_plays():
    run = bl.simulate(bl.Bladder(dome(3), SHELL), 2000, 0.2, rtol=1e-4, atol=1e-6)
    first, _, last = (frame.data[0] for frame in plots.animate(run).frames)
    assert max(last.z) - max(first.z) == pytest.approx(1e3 * np.ptp(run.x[:, 0, 2]), rel=0.05)


def test_the_explorer_follows_the_highest_point_and_keeps_the_mesh_in_view():
    model = bl.Bladder(dome(3, at=(1, 2, 0)), SHELL)
    explorer = plots.explore_bladder(model)
    explorer.controls["pressure"].value = 1500
    highest = 1e3 * bl.equilibrium(model, 1500).x[:, 2].max()
    assert f"highest point is {highest:.1f} mm high" in explorer.status.value
    low, high = explorer.figure.layout.scene.xaxis.range
    assert 900 < low < 950 and 1050 < high < 1100


def test_a_sweep_gives_volumes_and_no_height():
    with ThreadPoolExecutor(1) as executor:
        table = bl.sweep(
            bl.Bladder(dome(3), SHELL), {"thickness": [1e-3, 2e-3]}, 500, executor=executor
        )
    assert table.volume[0] > table.volume[1] and table.height.isna().all()


@pytest.mark.parametrize(
    ("cause", "call"),
    [
        ("draws springs", lambda s, _: plots.shape(s, color="family")),
        ("no springs on a top face", lambda s, _: plots.spring_pattern(s.model.mesh)),
        ("must be a box", lambda s, _: plots.flat_net(s.model.mesh)),
        ("top face", lambda s, _: plots.unit(s)),
        ("top face", lambda s, _: plots.bed(s)),
        ("top face", lambda s, _: plots.manipulation(s)),
        ("Springs", lambda s, _: plots.explore_families(s.model)),
        ("top face", lambda s, scan: plots.explore_overlay(s.model, scan, scan)),
        ("top face", lambda s, _: bl.imaging.Scene(s, shape=(8, 8))),
        ("top face", lambda s, scan: bl.sysid.compare(s, scan)),
        ("top face", lambda s, _: bl.sysid.train(s.model, [500], ["shear_modulus"])),
        ("Springs", lambda s, _: bl.sysid.force_balance(s)),
    ],
)
def test_what_needs_the_box_says_so(cause, call, scans):
    with pytest.raises(bl.InputError, match=cause):
        call(swollen(dome(3)), scans[132])


def test_the_thesis_files_refuse_another_mesh(tmp_path):
    run = bl.simulate(bl.Bladder(dome(2), SHELL), 0, 0.01, rtol=1e-3, atol=1e-5)
    with pytest.raises(bl.InputError, match="must be a box"):
        bl.io.write_thesis_run(run, tmp_path)
    assert not list(tmp_path.iterdir())


def test_panels_of_different_quantities_say_that_they_share_a_colour_bar(small_run):
    shape = small_run.at(0.3)
    with pytest.warns(UserWarning, match="share one colour bar"):
        plots.panels(plots.shape(shape, color="strain"), plots.shape(shape, color="rise"))
