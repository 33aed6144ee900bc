import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from surfaces import TWO_CHAMBERS, dome, twin_tubes

import bladderlib as bl
from bladderlib import forcebed as fb

SAMPLES = Path(__file__).parents[1] / "samples"
VERSION_1 = SAMPLES / "run_v1.npz"


def marked_run():
    mesh = dome(2).mark("cap", lambda centres: centres[:, 2] > 0.03)
    model = bl.Bladder(mesh, bl.Shell({"cap": 2e5, "other": 1e5}, 2e-3), air=bl.Air("sealed"))
    return bl.simulate(model, bl.Schedule([0, 0.2], [0, 2000]), 0.2)


def pressed_run():
    """With every kind of law, drive and fixture that needs its own entry."""
    mesh = twin_tubes(2, 3).mark("tip", lambda centres: centres[:, 0] > 0.0149)
    laws = {
        "left": bl.laws.Ogden((6e4, 1e3), (2, 5)),
        "right": lambda x, y: 5e4 * (x**2 + y**2 + (x * y) ** -2 - 3),
        "other": bl.laws.Gent(2e5, 30),
    }
    fixtures = {
        "platen": bl.Plate((0, 0, 0.0102), (0, 0, -1), 0.2),
        "probe": bl.Ball((0.008, 0.0205, 0.005), 0.01, velocity=(0, -0.005, 0), until=0.1),
        "clamp": bl.Grip("tip", velocity=(0.002, 0, 0)),
    }
    wall = bl.Shell(law=laws, thickness=5e-4, bending=False)
    model = bl.Bladder(mesh, wall, gravity=0, chambers=TWO_CHAMBERS, fixtures=fixtures)
    return bl.simulate(model, {"left": bl.Valve(4e3, 1e-10), "right": bl.Volume(1.6e-6)}, 0.2)


def wrinkled_run():
    wall = bl.Shell(law=bl.laws.Film(3e5, 0.4), thickness=1e-3, wrinkling=True)
    return bl.simulate(bl.Bladder(dome(2), wall), 500, 0.1)


def unit_motion(loaded=True):
    model = bl.Bladder(bl.box_mesh(4, 3), bl.Springs(1000, 800), mass=0.2)
    unit = fb.Unit(model, fb.Platform(speed=0.1), fb.Contact(friction=0.8))
    pair = fb.Solid([(-0.03, 0, 0), (0.03, 0.01, 0), (0, 0.04, 0)], [0.03, 0.02, 0.02], 0.2)
    start = unit.rest(100, pair if loaded else None)
    move = fb.Move([0, 0.2], [start.pose, (0.277, 0.01, 0)])
    return unit.simulate(start, 0.2, move=move, output_step=0.1)


def altered(tmp_path, header=(), **arrays):
    with np.load(VERSION_1) as archive:
        values = dict(archive) | arrays
    values["header"] = json.dumps(json.loads(str(values["header"])) | dict(header))
    np.savez(tmp_path / "altered.npz", **{k: v for k, v in values.items() if v is not None})
    return tmp_path / "altered.npz"


def test_a_version_1_file_opens_whole():
    mesh = bl.box_mesh(3, 3, (0.3, 0.2, 0.1))
    k = {"structural": 1000, "shear": 400, "bend": 200, "ridge": 50}
    springs = bl.Springs(k, c=np.linspace(700, 900, len(mesh.springs)))
    model = bl.Bladder(mesh, springs, air=bl.Air("thesis", "equal"), mass=0.2, gravity=9.81)
    again = bl.simulate(model, bl.Schedule([0, 0.2], [50, 200]), 0.3)

    run = bl.load_run(VERSION_1)
    assert (run.model, run.schedule) == (again.model, again.schedule)
    np.testing.assert_allclose([run.x, run.v], [again.x, again.v], atol=1e-6)
    np.testing.assert_allclose(bl.energy.audit(run), bl.energy.audit(again), atol=1e-6)


def test_a_version_1_run_keeps_the_volume_and_the_faces_that_it_was_computed_with(tmp_path):
    run = bl.load_run(VERSION_1)
    mesh, lift = run.model.mesh, np.array([0, 0, 0.05])
    quads = np.vstack([mesh.quads, mesh.quads[-1]])  # a wall's, which adds no volume
    changes = {"mesh.points": mesh.points + lift, "mesh.quads": quads, "x": run.x + lift}
    old = bl.load_run(altered(tmp_path, **changes))
    np.testing.assert_array_equal(old.model.mesh.quads, quads)
    assert old.volume[0] == pytest.approx(0.3 * 0.2 * 0.15)
    old.save(tmp_path / "again.npz")
    assert bl.load_run(tmp_path / "again.npz") == old


def test_a_version_2_run_opens_whole():
    run, again = bl.load_run(SAMPLES / "run_v2.npz"), marked_run()
    assert run.model.material == again.model.material and run.model.air == again.model.air
    np.testing.assert_array_equal(run.model.mesh.regions["cap"], again.model.mesh.regions["cap"])
    np.testing.assert_allclose([run.x, run.v], [again.x, again.v], atol=1e-6)
    np.testing.assert_allclose(bl.energy.audit(run), bl.energy.audit(again), atol=1e-6)


def test_a_version_3_run_opens_whole():
    run, again = bl.load_run(SAMPLES / "run_v3.npz"), pressed_run()
    for part in "material", "chambers", "fixtures":
        assert getattr(run.model, part) == getattr(again.model, part)
    np.testing.assert_allclose(run.x, again.x, atol=1e-6)
    for name in run.model.chambers:
        np.testing.assert_allclose(run.pressure[name], again.pressure[name], rtol=0.01)
    for name, force in run.forces.items():
        assert np.linalg.norm(force[-1]) > 1e-3
        np.testing.assert_allclose(force, again.forces[name], rtol=0.02, atol=1e-3)
    np.testing.assert_allclose(bl.energy.audit(run), bl.energy.audit(again), atol=1e-6)


def test_a_version_2_motion_opens_whole():
    motion, again = bl.load_run(SAMPLES / "motion_v2.npz"), unit_motion()
    assert motion.at(0).unit == again.at(0).unit
    tables = (run.table.drop(columns="peak") for run in (motion, again))
    np.testing.assert_allclose(*tables, rtol=1e-2, atol=1e-3)
    # That version's mat read the normal force, not the vertical one. It is kept as it was saved.
    saved = np.load(SAMPLES / "motion_v2.npz")["mat.pressure"]
    np.testing.assert_array_equal([state.mat.pressure for state in motion.states], saved)
    np.testing.assert_allclose(bl.energy.audit(motion), bl.energy.audit(again), atol=1e-5)


@pytest.mark.parametrize(
    "make", [marked_run, pressed_run, wrinkled_run, unit_motion, lambda: unit_motion(loaded=False)]
)
def test_any_motion_comes_back_as_it_was(make, tmp_path):
    (motion := make()).save(tmp_path / "motion.npz")
    assert bl.load_run(tmp_path / "motion.npz") == motion


@pytest.mark.parametrize("name", ["run.npz", "run", "new folder/blåsa.run"])
def test_a_run_comes_back_from_the_very_name_given(small_run, tmp_path, name):
    small_run.save(tmp_path / name)
    assert bl.load_run(str(tmp_path / name)) == small_run
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [tmp_path / name]


def test_a_function_is_stored_as_its_samples(tmp_path):
    model = bl.Bladder(bl.sheet_mesh(3), bl.Springs(1000, 800), mass=np.arange(1, 10) / 100)
    bl.simulate(model, lambda t: 1000 * t * t, 0.2).save(tmp_path / "run.npz")
    run = bl.load_run(tmp_path / "run.npz")
    assert run.model == model
    np.testing.assert_allclose(run.commanded, [0, 10, 40])


def test_a_failed_save_leaves_the_earlier_run(small_run, tmp_path, monkeypatch):
    def full_disk(stream, **arrays):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    small_run.save(tmp_path / "run.npz")
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(bl.InputError, match="No space left"):
        small_run.save(tmp_path / "run.npz")
    assert bl.load_run(tmp_path / "run.npz") == small_run
    assert len(list(tmp_path.iterdir())) == 1


def test_a_file_that_is_no_run_is_not_overwritten(small_run, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(bl.InputError, match="not a saved run"):
        small_run.save(notes)
    assert notes.read_text() == "mine"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"header": {"version": 99}}, "version 99.*upgrade"),
        ({"header": {"format": "other"}}, "not a saved run"),
        ({"x": None}, "'x' is missing"),
        ({"x": np.zeros((4, 2, 3))}, "x must have shape"),
        ({"t": np.array([0, 1, np.nan, 3])}, "t must be finite"),
        ({"t": np.array([0, 1, 2, {}], dtype=object)}, "allow_pickle=False"),
    ],
)
def test_a_wrong_file_is_refused_by_cause(tmp_path, changes, words):
    with pytest.raises(bl.InputError, match=f"altered.npz: .*{words}"):
        bl.load_run(altered(tmp_path, **changes))


@given(at=st.integers(0, VERSION_1.stat().st_size - 1), cut=st.booleans())
def test_damage_is_never_read_as_another_run(tmp_path, at, cut):
    data = bytearray(VERSION_1.read_bytes())
    data[at] ^= 0x55
    (file := tmp_path / "damaged.npz").write_bytes(data[:at] if cut else data)
    try:
        run = bl.load_run(file)
    except bl.InputError as error:
        assert "damaged.npz" in str(error)
    else:
        assert run == bl.load_run(VERSION_1)
