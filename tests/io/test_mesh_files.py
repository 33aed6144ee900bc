"""Mesh files: each format, repair, remeshing, and each cause of refusal."""

import warnings

import meshio
import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

import bladderlib as bl
from bladderlib import pouch_mesh, read_mesh, revolved_mesh
from bladderlib._files import bundled
from bladderlib.mesh._faces import BRANCH, twins_of, vector_areas

pytestmark = pytest.mark.filterwarnings("ignore:.*too large to follow:bladderlib.ModelWarning")
DOME = bundled("data") / "dome.stl"
CUBE = 20.0 * np.array([(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)])
QUADS = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
TRIANGLES = [[q[0], q[k], q[k + 1]] for q in QUADS for k in (1, 2)]
FORMATS = [
    *((kind, {"binary": binary}) for kind in ("stl", "ply", "vtu") for binary in (False, True)),
    *(("msh", {"file_format": v, "binary": b}) for v in ("gmsh22", "gmsh") for b in (False, True)),
    ("obj", {}),
]


def write(path, points, *blocks, **options):
    kinds = {3: "triangle", 4: "quad"}
    cells = [(kinds[len(faces[0])], np.array(faces, dtype=np.int32)) for faces in blocks]
    meshio.write_points_cells(path, points, cells, **options)
    return path


def obj(folder, points, **groups):
    lines = ["v {} {} {}".format(*point) for point in points]
    for name, faces in groups.items():
        lines += [f"g {name}", *("f " + " ".join(str(n + 1) for n in face) for face in faces)]
    (folder / "part.obj").write_text("\n".join(lines))
    return folder / "part.obj"


def turned(folder, profile, sections=48):
    trimesh.creation.revolve(np.array(profile, float), sections=sections).export(folder / "a.stl")
    return folder / "a.stl"


def arc(radius, turn=np.pi / 2):
    angle = np.linspace(0, turn, 17)
    return (radius * np.column_stack([np.sin(angle), np.cos(angle)])).round(9)


def measured(mesh):
    return trimesh.Trimesh(mesh.points, mesh.faces, process=False)


@pytest.mark.parametrize(("kind", "options"), FORMATS)
def test_each_format_gives_the_cube_and_is_refused_when_cut(tmp_path, kind, options):
    file = write(tmp_path / f"cube.{kind}", CUBE, np.array(TRIANGLES)[:, ::-1], **options)
    mesh = read_mesh(file, "mm")
    assert mesh.volume == pytest.approx(8e-6) and len(mesh.points) == 8 and not mesh.fixed.any()
    data = file.read_bytes()
    for length in range(1, len(data), 7) if kind != "obj" else ():  # an OBJ has no count or end
        file.write_bytes(data[:length])
        try:
            assert read_mesh(file, "mm") == mesh
        except bl.InputError as error:
            assert "cut off" in str(error) or "no faces" in str(error)


@pytest.mark.parametrize(("kind", "options"), [f for f in FORMATS if f[0] != "stl"])
def test_quads_stay_unless_mixed_with_triangles(tmp_path, kind, options):
    file = tmp_path / f"cube.{kind}"
    assert read_mesh(write(file, CUBE, QUADS, **options), "mm").faces.shape == (6, 4)
    if options.get("file_format") != "gmsh":  # which meshio cannot write
        mixed = read_mesh(write(file, CUBE, QUADS[:3], TRIANGLES[6:], **options), "cm")
        assert mixed.faces.shape == (12, 3) and mixed.volume == pytest.approx(8e-3)


def test_an_untidy_file_is_repaired(tmp_path):
    rng = np.random.default_rng(0)
    points = np.vstack([CUBE, [(0, 0, 10), (np.nan, 0, 0), (1e6, 0, 0)]])
    faces = [*TRIANGLES[1:], [0, 8, 3], [8, 1, 3], [0, 1, 8], [2, 2, 3], TRIANGLES[4][::-1]]
    soup = points[rng.permuted(faces, axis=1).ravel()]
    for given, numbers in (
        (points, faces),
        (soup + rng.normal(0, 1e-7, soup.shape), np.arange(len(soup)).reshape(-1, 3)),
    ):
        mesh = read_mesh(obj(tmp_path, given, all=numbers), "mm")
        assert (len(mesh.points), len(mesh.faces), mesh.fixed.sum()) == (9, 14, 0)
        assert mesh.volume == pytest.approx(8e-6)


def test_an_obj_may_count_backwards_and_name_a_missing_material(tmp_path):
    lines = ["mtllib skin.mtl", "usemtl skin", *("v {} {} {} 1 0 0".format(*p) for p in CUBE)]
    lines += [
        "vn 0 0 1",
        "g 2nd wall",
        *("f\t" + " ".join(f"{n - 8}//1" for n in q) for q in QUADS),
    ]
    (tmp_path / "cube.OBJ").write_text("\r\n".join(lines), encoding="utf-8-sig")
    mesh = read_mesh(tmp_path / "cube.OBJ", "mm")
    assert mesh.volume == pytest.approx(8e-6) and list(mesh.regions) == ["region_2nd_wall"]


def test_a_box_of_twelve_triangles_is_too_coarse(tmp_path):
    with pytest.warns(bl.ModelWarning, match="too large.*edge="):
        read_mesh(obj(tmp_path, CUBE, all=TRIANGLES), "mm")


def test_a_pouch_is_not_welded_shut(tmp_path):
    pouch = pouch_mesh([(0, 0), (0.05, 0), (0, 0.05)], 0.01)
    mesh = read_mesh(write(tmp_path / "pouch.vtu", pouch.points, pouch.faces), "m")
    assert np.array_equal(mesh.faces, pouch.faces) and not mesh.fixed.any()


def test_the_dome_is_too_poor_until_it_is_remeshed():
    with pytest.warns(bl.ModelWarning, match=r"slivers.*edge=0\.004"):
        assert len(read_mesh(DOME, "mm").faces) == 2760
    with pytest.warns(bl.ModelWarning, match="lost .* of its area"):
        read_mesh(DOME, "mm", 0.04)
    mesh = read_mesh(DOME, "mm", 0.004)
    assert 2000 < len(mesh.faces) < 2600 and np.degrees(measured(mesh).face_angles.min()) > 30
    assert (mesh.fixed == (abs(mesh.points[:, 2]) < 1e-12)).all()
    assert np.linalg.norm(mesh.points, axis=1) == pytest.approx(0.05, rel=0.003)
    assert mesh.volume == pytest.approx(2 / 3 * np.pi * 0.05**3, rel=0.01)


@pytest.mark.parametrize("sections", [4, 40, 600])
def test_remeshing_keeps_rims_creases_and_tips(tmp_path, sections):
    mesh = read_mesh(turned(tmp_path, [(30, 0), (30, 20), (0, 70)], sections), "mm", 0.004)
    base = sections / 2 * np.sin(2 * np.pi / sections) * 0.03**2
    assert mesh.volume == pytest.approx(base * (0.02 + 0.05 / 3), rel=0.01)
    assert measured(mesh).edges_unique_length.mean() == pytest.approx(0.004, rel=0.12)
    assert mesh.points[:, 2].max() == pytest.approx(0.07) and not mesh.points[mesh.fixed, 2].any()
    assert np.degrees(measured(mesh).face_angles.min()) > 20


@pytest.mark.parametrize("edge", [None, 0.004])
def test_a_wall_between_two_chambers_keeps_its_regions(tmp_path, edge):
    right = [[n + 4 for n in quad] for quad in QUADS[1:]]
    points = np.vstack([CUBE, CUBE[4:] + np.array([20, 0, 0])])
    file = obj(tmp_path, points, left=QUADS, septum=QUADS[1:2], right=right)
    mesh = read_mesh(file, "mm", edge)
    sizes = np.linalg.norm(vector_areas(mesh.points, mesh.faces), axis=1) / 4e-4
    areas = {name: sizes[mask].sum() for name, mask in mesh.regions.items()}
    assert areas == pytest.approx({"left": 6, "septum": 1, "right": 5})
    assert (twins_of(mesh.faces) == BRANCH).any() and not mesh.fixed.any()
    assert KDTree(mesh.points).query(points / 1000)[0].max() < 1e-12


def test_any_tangle_of_faces_is_remeshed_or_refused(tmp_path):
    rng, ball, read = np.random.default_rng(0), trimesh.creation.icosphere(1, 20), 0
    for _ in range(12):
        points = ball.vertices + rng.normal(0, rng.uniform(0, 6), ball.vertices.shape)
        faces = np.vstack([ball.faces[rng.random(80) < 0.9], rng.integers(0, 42, (3, 3))])
        try:
            with warnings.catch_warnings(action="ignore", category=bl.ModelWarning):
                mesh = read_mesh(obj(tmp_path, points, all=faces), "mm", 0.008)
        except bl.InputError as error:
            assert "orientable" in str(error)
        else:
            read += 1
            assert (abs(mesh.points).max(axis=0) <= abs(points).max(axis=0) / 999).all()
    assert read > 6


@pytest.mark.parametrize(
    "profile",
    [
        [*arc(50), *arc(49)[::-1]],
        [*arc(25), *arc(21)[::-1]],
        [(0, 0), (20, 0), (20, 60), (17, 60), (17, 3), (0, 3)],
        [(10, 0), (12, 0), (12, 60), (10, 60), (10, 0)],
        [(0, 0), (50, 0), (50, 1), (0, 1)],
        [*arc(50, np.pi), *arc(48, np.pi)[::-1]],
        [*arc(50, np.pi), *arc(35, np.pi)[::-1]],
    ],
)
def test_a_solid_wall_is_refused(tmp_path, profile):
    with pytest.raises(bl.InputError, match=r"solid.*mid-surface"):
        read_mesh(turned(tmp_path, profile), "mm", 0.004)


@pytest.mark.parametrize(
    "profile",
    [
        [(0, 0), (50, 0), (50, 5), (0, 5)],
        arc(50, np.pi) * [1, 0.06],
        [(0, 0), *((20 - 14 * (k % 2), 5 * k) for k in range(9)), (0, 40)],
        [(0, 0), (3, 0), (3, 200), (0, 200)],
        arc(4, 2 * np.pi) + np.array([50, 0]),
        [
            (0, 0),
            *((r, 8 * k + z) for k in range(5) for r, z in [(30, 0), (30, 4), (5, 4), (5, 8)]),
            (0, 40),
        ],
    ],
)
def test_a_thin_cavity_is_not_taken_for_a_solid(tmp_path, profile):
    fine = revolved_mesh(np.array(profile) / 1000, 0.004)
    with warnings.catch_warnings(action="ignore", category=bl.ModelWarning):
        mesh = read_mesh(write(tmp_path / "a.vtu", fine.points, fine.faces), "m")
    assert mesh.volume == pytest.approx(fine.volume)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "no unit"),
        (("furlong",), "unit must be one of"),
        (("m",), "100 m across.*'mm'"),
        (("um",), "wrong unit"),
        (("mm", 4), "edge is 4 m.*in metres"),
        (("mm", 4e-6), "edge is too small"),
        (("mm", -1), "edge must be positive"),
    ],
)
def test_bad_arguments_are_refused_by_cause(arguments, cause):
    with pytest.raises(bl.InputError, match=f"dome.stl: .*{cause}"):
        read_mesh(DOME, *arguments)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.STEP", "ISO-10303-21;", "CAD model.*Export"),
        ("a.txt", "1 2 3", "kind is not known"),
        ("a.stl", "solid a\nendsolid a", "no faces"),
        ("a.stl", "<html>Not found</html>", "not a .stl file"),
        pytest.param("a.stl", "solid" + "\n" * 200_000 + "x\nendsolid", "no faces", id="blank"),
        ("a.obj", "v 0 0 0\nv 9 0 0", "no faces"),
        ("a.obj", "v 0 0 0\nv 9 0 0\nv 5 0 0\nf 1 2 3", "no faces with any area"),
        ("a.obj", "v 0 0 0\nv 9 0 0\nv 0 nan 0\nf 1 2 3", "NaN"),
        ("a.obj", "v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 4", "names a point"),
        ("a.obj", "v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2", "line 4"),
        ("a.obj", "v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3", "none can move.*edge="),
    ],
)
def test_bad_files_are_refused_by_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(bl.InputError, match=f"{name}: .*{cause}"):
        read_mesh(tmp_path / name, "mm")


def test_tetrahedra_and_huge_files_are_refused(tmp_path):
    meshio.write_points_cells(tmp_path / "a.vtu", CUBE, [("tetra", [[0, 1, 2, 4]])])
    with pytest.raises(bl.InputError, match=r"tetra.*mid-surface"):
        read_mesh(tmp_path / "a.vtu", "mm")
    with (tmp_path / "a.stl").open("wb") as file:
        file.truncate(25_000_001)
    with pytest.raises(bl.InputError, match="limit of 25 MB"):
        read_mesh(tmp_path / "a.stl", "mm")


@pytest.mark.parametrize(
    ("name", "unit", "edge", "thickness", "regions"),
    [
        ("Cavity.stl", "mm", 3e-4, 5e-5, []),
        ("Springy_Cavity.stl", "mm", 3e-4, 5e-5, []),
        ("henky.msh", "m", None, 2e-3, ["pMembrane"]),
        ("airbag_coarse.msh", "mm", None, 2e-3, ["membranes"]),
    ],
)
def test_other_peoples_meshes_inflate(public, name, unit, edge, thickness, regions):
    mesh = read_mesh(public / "meshes" / name, unit, edge)
    shape = bl.equilibrium(bl.Bladder(mesh, bl.Shell(1e5, thickness), gravity=0), 200)
    assert shape.volume > 1.02 * mesh.volume + 1e-12 and list(mesh.regions) == regions


def test_another_programs_points_are_not_a_mesh(public):
    with pytest.raises(bl.InputError, match="no faces"):
        read_mesh(public / "meshes/Inflatables_example.obj", "mm")


def test_an_obj_line_goes_on_after_a_backslash_but_a_comment_does_not(tmp_path):
    vertices = "".join(f"v {x} {y} \\\n  {z}\n" for x, y, z in CUBE)
    faces = "".join(f"f {a + 1} {b + 1} {c + 1} {d + 1}\n" for a, b, c, d in QUADS)
    (file := tmp_path / "cube.obj").write_text(text := f"# from C:\\models\\\n{vertices}{faces}")
    assert read_mesh(file, unit="mm").volume == pytest.approx(0.02**3)
    file.write_text(f"{text}v 1 2\n")
    with pytest.raises(bl.InputError, match="line 24"):
        read_mesh(file, unit="mm")
