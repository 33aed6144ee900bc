from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

import bladderlib as bl

BOX, SHEET, BALL = bl.box_mesh(4, 3, (0.3, 0.2, 0.1)), bl.sheet_mesh(4), bl.sphere_mesh(3)
seeds = st.integers(0, 2**32)


def halved(quads):
    return quads[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)


def shuffled(faces, rng):
    """The same faces in another order, each from any corner and either way round."""
    turned = [np.roll(face, rng.integers(4))[:: rng.choice([1, -1])] for face in faces]
    return rng.permutation(turned)


def tube():
    """The box's walls alone, which have two openings."""
    kept, quads = np.unique(BOX.quads[BOX.regions["walls"]], return_inverse=True)
    return bl.surface_mesh(BOX.points[kept], quads.reshape(-1, 4))


@given(st.sampled_from([BOX, BALL, tube()]), st.booleans(), seeds)
def test_the_volume_depends_on_no_origin_axes_winding_or_numbering(mesh, triangles, seed):
    rng = np.random.default_rng(seed)
    points = mesh.points + 0.005 * rng.normal(size=mesh.points.shape)  # no opening stays flat
    faces = halved(mesh.quads) if triangles else mesh.quads
    volume = bl.surface_mesh(points, faces).volume
    assert volume == pytest.approx(mesh.volume, rel=0.3)
    moved = Rotation.from_rotvec(rng.normal(size=3)).apply(points) + 3 * rng.normal(size=3)
    order = rng.permutation(len(points))
    other = bl.surface_mesh(moved[order], shuffled(order.argsort()[faces], rng))
    assert other.volume == pytest.approx(volume, rel=1e-10)


def test_each_opening_gets_its_own_cap_and_each_piece_its_own_outside():
    assert tube().volume == pytest.approx(0.3 * 0.2 * 0.1)
    faces = np.vstack([BOX.quads, BALL.quads[:, ::-1] + len(BOX.points)])
    both = bl.surface_mesh(np.vstack([BOX.points, BALL.points + 1]), faces)
    assert both.volume == pytest.approx(BOX.volume + BALL.volume)


def test_a_mesh_made_directly_is_turned_outward_and_capped_too():
    assert replace(BOX, quads=BOX.quads[:, ::-1]) == BOX
    assert replace(SHEET, quads=SHEET.quads[:, ::-1]) == SHEET
    assert replace(BOX, points=BOX.points + 0.05).volume == pytest.approx(BOX.volume)
    dome = SHEET.points + np.outer(~SHEET.fixed, [0, 0, 0.05])
    volumes = [replace(SHEET, points=dome + lift).volume for lift in (-0.127, 0, 0.05)]
    np.testing.assert_allclose(volumes, 0.05 * 0.2**2)


def test_the_thesis_sheet_stands_on_rigid_walls_even_if_it_sags():
    assert SHEET.volume == pytest.approx(0.3 * 0.3 * 0.127)
    sagging = replace(SHEET, points=SHEET.points - np.outer(~SHEET.fixed, [0, 0, 0.05]))
    assert np.array_equal(sagging.quads, SHEET.quads)
    assert sagging.volume == pytest.approx(SHEET.volume - 0.05 * 0.2**2)


def test_a_boundary_comes_fixed():
    assert np.array_equal(bl.surface_mesh(BOX.points, halved(BOX.quads)).fixed, BOX.fixed)
    assert not bl.surface_mesh(BALL.points, BALL.quads).fixed.any()


def test_fix_and_mark_make_copies():
    mesh = bl.surface_mesh(BOX.points, halved(BOX.quads))
    high = mesh.points[:, 2] > 0.09
    assert mesh.fix(lambda p: p[:, 2] > 0.09) == mesh.fix(high) != mesh
    assert np.array_equal(mesh.fix(high).fixed, high)
    marked = mesh.mark("lid", lambda c: c[:, 2] > 0.099).fix(high)
    assert mesh.regions == {} and marked.regions["lid"].sum() == 18
    assert marked == mesh.fix(high).mark("lid", marked.regions["lid"])
    assert marked == bl.Mesh(**{f.name: getattr(marked, f.name) for f in fields(marked)})
    assert repr(marked).endswith("66 triangles; marked lid)")
    with pytest.raises(TypeError, match="cannot be changed"):
        marked.marks["lid"] = None


def test_the_regions_of_a_box():
    counts = {name: faces.sum() for name, faces in BOX.regions.items()}
    assert counts == {"top": 9, "walls": 24, "rim": 8 + 12}


def moebius():
    angle = np.linspace(0, 2 * np.pi, 8, endpoint=False)[:, None]
    across = np.array([-0.2, 0, 0.2])
    radius, z = 1 + across * np.cos(angle / 2), across * np.sin(angle / 2)
    points = np.dstack([radius * np.cos(angle), radius * np.sin(angle), z]).reshape(-1, 3)
    at = np.vstack([np.arange(24).reshape(8, 3), [2, 1, 0]])
    return points, np.dstack([at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]]).reshape(-1, 4)


@pytest.mark.parametrize(
    ("points", "faces", "words"),
    [
        (BOX.points, [*halved(BOX.quads), [0, 1, 2]], "face 66 has no area"),
        (BOX.points, [*halved(BOX.quads), [0, 5, 5]], "face 66 has no area"),
        (BOX.points, [*BOX.quads, BOX.quads[3, ::-1]], "face 33 repeats"),
        ([*BOX.points, [1, 1, 1]], BOX.quads, "point 40 belongs to no face"),
        (*moebius(), "not orientable"),
        (BOX.points, BOX.quads + 1, "node numbers from 0 to 39"),
        (BOX.points, BOX.quads - 0.5, "node numbers from 0 to 39"),
        (BOX.points, BOX.quads[:, :2], r"\(any, 3\) or \(any, 4\)"),
        (BOX.points, [], r"\(any, 3\) or \(any, 4\)"),
        (BOX.points, [[0, 1, 4], [1, 2, 6, 5]], "faces must be numeric"),
        (BOX.points[:, :2], BOX.quads, "points must have shape"),
        (BOX.points[BOX.quads.ravel()], np.arange(132).reshape(-1, 4), "must share points"),
        (np.zeros((25_001, 3)), BOX.quads, "limit is 25,000"),
    ],
)
def test_a_bad_surface_is_refused(points, faces, words):
    with pytest.raises(bl.InputError, match=words):
        bl.surface_mesh(points, faces)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: BOX.mark("a.b", BOX.regions["top"]), "one word"),
        (lambda: BOX.mark("other", BOX.regions["top"]), "none of"),
        (lambda: BOX.mark("top", BOX.regions["top"]), "none of"),
        (lambda: BOX.mark("cap", BOX.fixed), "33 True or False"),
        (lambda: BOX.mark("cap", lambda c: c[:, 2]), "33 True or False"),
        (lambda: BOX.mark("cap", lambda c: c[:, 2] > 50), "some True"),
        (lambda: BOX.fix(lambda p: p[:, 2] < 50), "leave one free"),
        (lambda: replace(BOX, triangles=halved(BOX.quads)), "not both"),
        (lambda: bl.Mesh(BOX.points), "needs faces, or springs"),
    ],
)
def test_a_bad_change_is_refused(make, words):
    with pytest.raises(bl.InputError, match=words):
        make()


def bumped(rise):
    x, y, _ = SHEET.points.T
    shape = np.cos(np.pi * x / 0.3) * np.cos(np.pi * y / 0.3)
    return replace(SHEET, points=SHEET.points + np.outer(shape, [0, 0, rise]))


@pytest.mark.parametrize("rise", [-0.01, -0.001, 0.001, 0.01])
def test_a_slightly_uneven_sheet_still_acts_as_a_flat_one(rise):
    cloth = bumped(rise)
    for mesh in cloth, replace(cloth, top=()):
        assert mesh.volume == pytest.approx(SHEET.volume, rel=0.05)
    model = bl.Bladder(bl.surface_mesh(cloth.points, cloth.quads[:, ::-1]), bl.Shell(6e4, 2e-3))
    assert bl.equilibrium(model, 200).x[:, 2].max() > 0.15
    assert bl.equilibrium(model, -200).x[:, 2].min() < 0.1


def test_a_mark_loses_to_a_smaller_part_of_the_box_and_hides_none():
    mesh = BOX.mark("all", np.ones(len(BOX.faces), bool))
    modulus, _ = bl.Shell({"all": 1e4, "top": 9e4}, 1e-3).per_quad(mesh)
    np.testing.assert_array_equal(modulus, np.where(mesh.regions["top"], 9e4, 1e4))

    wall = bl.Shell(1e4, np.full(len(BOX.faces), 2e-3))
    marked = BOX.mark("left", lambda c: (c[:, 0] < 0) & (c[:, 2] > 0.099))
    one, other = (bl.Bladder(m, wall).replace({"thickness.top": 1e-3}) for m in (BOX, marked))
    assert one.material == other.material


def slivered():
    """A turned square whose rounded outline is not quite straight, so Delaunay fills it out."""
    grid = np.reshape(np.meshgrid(*[np.linspace(-0.05, 0.05, 11)] * 2), (2, -1)).T
    plan = (grid @ [[np.cos(0.3), -np.sin(0.3)], [np.sin(0.3), np.cos(0.3)]]).round(6)
    return np.c_[plan, 0 * plan[:, 0]], Delaunay(plan).simplices


def unwelded():
    around, along = np.meshgrid(np.linspace(0, 2 * np.pi, 7), np.linspace(0, 0.1, 4))
    points = np.stack([0.02 * np.cos(around), 0.02 * np.sin(around), along], axis=2).reshape(-1, 3)
    first = np.arange(28).reshape(4, 7)[:-1, :-1].reshape(-1, 1)
    return points, first + np.array([0, 1, 8, 7])


@pytest.mark.parametrize(
    ("surface", "words"),
    [
        ((1000 * BOX.points, BOX.quads), "millimetres"),
        (slivered(), "over 175°"),
        (unwelded(), "4 boundary points lie on others"),
    ],
)
def test_a_doubtful_surface_is_warned_of(surface, words):
    with pytest.warns(bl.ModelWarning, match=words):
        bl.surface_mesh(*surface)


@pytest.mark.filterwarnings("ignore::bladderlib.ModelWarning")
def test_the_stiffness_of_slivers_does_not_hide_a_small_load():
    """A clamped disc, on nodes that are strewn at random."""
    rng, rim = np.random.default_rng(0), np.exp(2j * np.pi * np.arange(96) / 96)
    inner = np.cos(np.pi / 96) * np.sqrt(rng.random(720)) * np.exp(2j * np.pi * rng.random(720))
    plan = 0.05 * np.r_[0, inner, rim].view(float).reshape(-1, 2)
    mesh = bl.surface_mesh(np.pad(plan, [(0, 0), (0, 1)]), Delaunay(plan).simplices)
    rise = bl.equilibrium(bl.Bladder(mesh, bl.Shell(6e4, 2e-3), gravity=0), 1e-3).x[0, 2]
    assert rise == pytest.approx(1e-3 * 0.05**4 / (64 * 6e4 * 2e-3**3 / 3), rel=0.03)


def test_springs_need_a_mesh_that_has_some():
    with pytest.raises(bl.InputError, match="give it a Shell"):
        bl.Bladder(bl.surface_mesh(BOX.points, BOX.quads), bl.Springs(100), mass=1)
