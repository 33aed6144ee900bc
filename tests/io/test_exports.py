"""ParaView's files, and the thesis's run files."""

from xml.etree import ElementTree

import meshio
import numpy as np
import pytest
from scipy.io import loadmat, savemat
from surfaces import dome

import bladderlib as bl
from bladderlib import forcebed as fb
from bladderlib.io import read_thesis_run, write_paraview, write_thesis_run


def test_a_shape_for_paraview(small_run, tmp_path):
    shape, mesh = small_run.at(0.3), small_run.model.mesh
    read = meshio.read(write_paraview(shape, tmp_path / "shape.vtu"))
    np.testing.assert_array_equal(read.points, shape.x)
    np.testing.assert_array_equal(read.cells_dict["quad"], mesh.quads)
    np.testing.assert_array_equal(read.cells_dict["line"], mesh.springs[mesh.family != "ridge"])
    np.testing.assert_allclose(read.points - read.point_data["displacement"], mesh.points)


def test_a_shell_s_faces_carry_their_stretch_stress_and_thickness(tmp_path):
    mesh = bl.box_mesh(4, 3)
    shape = bl.Shape(bl.Bladder(mesh, bl.Shell(1e5, 4e-3)), 2 * mesh.points, 0)
    cells = meshio.read(bl.io.write_paraview(shape, tmp_path / "shape.vtu")).cell_data_dict
    for name, value in {"stretches": 2, "stresses": 1e5 * (4 - 1 / 16), "thickness": 1e-3}.items():
        assert len(cells[name]["quad"]) == len(mesh.faces)
        np.testing.assert_allclose(cells[name]["quad"], value)


def test_a_run_for_paraview(small_run, tmp_path):
    frames = ElementTree.parse(write_paraview(small_run, tmp_path / "run.pvd")).findall(
        ".//*[@file]"
    )
    assert [float(frame.get("timestep")) for frame in frames] == [0, 0.1, 0.2, 0.3]
    last = meshio.read(tmp_path / frames[-1].get("file"))
    np.testing.assert_array_equal(last.point_data["velocity"], small_run.v[-1])


def test_a_units_motion_for_paraview_is_in_the_world_with_its_spheres(tmp_path):
    unit = fb.Unit(bl.Bladder(dome(2), bl.Shell(1e5, 2e-3)))
    motion = unit.simulate(unit.rest(100), 0.04, solid=fb.Solid.ball(0.02, 0.01, (0, 0, 0.5)))
    write_paraview(motion, tmp_path / "drop.pvd")
    last, end = meshio.read(tmp_path / "drop_frames/00002.vtu"), motion.states[-1]
    np.testing.assert_array_equal(last.points, [*end.x, *end.solid.centres])
    np.testing.assert_array_equal(last.cells_dict["triangle"], unit.model.mesh.faces)
    assert last.point_data["radius"][-2:].tolist() == [0, 0.02]
    assert last.point_data["velocity"][-1, 2] == pytest.approx(-9.80665 * 0.04)


@pytest.mark.parametrize(
    ("write", "name"), [(write_paraview, "a.pvd"), (write_thesis_run, "a.txt")]
)
def test_nothing_is_overwritten_unasked(small_run, tmp_path, write, name):
    (file := tmp_path / name).write_text("mine")
    with pytest.raises(bl.InputError, match="already exists"):
        write(small_run, file)
    assert (file.read_text(), len(list(tmp_path.iterdir()))) == ("mine", 1)
    assert write(small_run, file, overwrite=True).read_text() != "mine"


def test_the_layout_of_a_thesis_run(small_run, tmp_path):
    file = write_thesis_run(small_run, tmp_path)
    assert file.name == "4x3_press_200_t0.3_k1000.txt"
    x, v, work = small_run.x[-1], small_run.v[-1], small_run.work["total"][-1]
    row = [0.3, 200, *x[:, 0], *x[:, 1], *x[:, 2], *v[:, 0], *v[:, 1], *v[:, 2], -work]
    np.testing.assert_allclose(np.loadtxt(file)[-1], row, rtol=1e-11)
    assert loadmat(file.with_suffix(".mat"))["mass"] == pytest.approx(0.1785 / 40)


def test_a_thesis_run_comes_back(small, tmp_path):
    rng = np.random.default_rng(0)
    model = small.replace({"k": rng.uniform(500, 900, len(small.mesh.springs)), "gravity": 3})
    run = bl.simulate(model, 100, 0.2)
    back = read_thesis_run(write_thesis_run(run, tmp_path / "renamed.txt"))
    np.testing.assert_allclose([back.x, back.v], [run.x, run.v], rtol=1e-11)
    np.testing.assert_allclose(bl.simulate(back.model, 100, 0.2).x, run.x, atol=1e-7)
    assert bl.energy.audit(back).residual.abs().max() < 1e-7


@pytest.fixture
def listed(tmp_path):
    """A run as the listings save one: no size, no gravity, and CRLF line ends."""
    case = bl.thesis.case("A.2")
    run = bl.simulate(case.model, 0, 0.2)
    file = tmp_path / "5x5_press_0_t10_k1000.txt"
    rows = [[t, 0, *x.T.flat, *v.T.flat, 0] for t, x, v in zip(run.t, run.x, run.v, strict=True)]
    np.savetxt(file, rows, fmt="%12.8E", newline=" \r\n")
    values = {"mass": 0.1785 / 89}
    for family, count in {"St": 168, "Sh": 160, "Be": 126}.items():
        values |= {f"K{family}": np.full(count, 1000.0), f"damp{family}": np.full(count, 800.0)}
    savemat(file.with_suffix(".mat"), values)
    return file, run


def test_a_run_saved_by_the_listings(listed):
    file, run = listed
    read = read_thesis_run(file)
    np.testing.assert_allclose(read.x, run.x, atol=1e-9)
    np.testing.assert_allclose(read.model.mesh.points, run.model.mesh.points, atol=1e-9)
    np.testing.assert_allclose(read.model.node_masses, run.model.node_masses)
    assert (read.model.gravity, read.model.air) == (9.81, bl.Air("thesis", "equal", "hull"))


def test_without_its_parameters_a_run_needs_a_model(listed, small):
    file, run = listed
    file.with_suffix(".mat").unlink()
    with pytest.raises(bl.InputError, match=r"are missing.*model="):
        read_thesis_run(file)
    with pytest.raises(bl.InputError, match="89 nodes, but the model has 40"):
        read_thesis_run(file, small)
    assert read_thesis_run(file, run.model).model == run.model


@pytest.mark.parametrize(
    ("suffix", "damage", "words"),
    [
        (".txt", lambda data: data[:-900], "line 3: .*cut off"),
        (".txt", lambda data: data.rstrip()[:-1], "line 3: .*cut off"),
        (".txt", lambda data: data.rstrip()[:-6], "line 3: .*cut off"),
        (".txt", lambda data: data + data, "line 4: the time does not increase"),
        (".txt", lambda data: data.replace(b"2.00000000E-01", b"NaN", 1), "line 3: .*NaN"),
        (".mat", lambda data: data[:300], "cut off"),
    ],
)
def test_a_damaged_run_is_refused(listed, suffix, damage, words):
    file = listed[0].with_suffix(suffix)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(bl.InputError, match=words):
        read_thesis_run(listed[0])
