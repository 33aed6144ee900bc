from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rehearsal import cloud, dots, observe, pumped

import bladderlib as bl
from bladderlib.sysid import Cloud, Log, Observation, fit, held_out, load_fit

SAMPLE = Path(__file__).parents[1] / "samples" / "fit_v1.npz"


def every_kind():
    wall = bl.Shell(
        law={"top": bl.laws.Gent(2e5, 30), "other": bl.laws.NeoHooke(2e5)}, thickness=4e-3
    )
    model = bl.Bladder(bl.box_mesh(5, 3), wall, fixtures={"lid": bl.Plate((0, 0, 0.2), (0, 0, -1))})
    seen = [
        *observe(model, (200, 600), shape=(6, 7), pitch=0.03),
        Cloud(cloud(bl.equilibrium(model, 400), 200, table=0), 400, label="simulated"),
        Log(pumped(model, np.linspace(1e-3, 3e-3, 5), noise=5), label="simulated"),
    ]
    options = {"tolerances": {"thickness": 1e-4}, "bounds": {"shear_modulus.top": (1e4, 1e6)}}
    return fit(model, seen, ["shear_modulus"], 0.03, **options)


def same(loaded, made):
    pd.testing.assert_frame_equal(loaded.table, made.table, check_dtype=bool(len(made.table)))
    pd.testing.assert_frame_equal(loaded.budget, made.budget)
    assert repr(loaded) == repr(made) and loaded.model == made.model and loaded.pitch == made.pitch
    np.testing.assert_array_equal(loaded.pose.rotation, made.pose.rotation)
    np.testing.assert_array_equal(loaded.map, made.map)
    for a, b in zip(loaded.comparisons, made.comparisons, strict=True):
        assert a.shape == b.shape and repr(a) == repr(b)
        np.testing.assert_array_equal(a.residuals, b.residuals)


def test_a_fit_of_every_kind_comes_back_whole_and_can_be_validated(tmp_path):
    made = every_kind()
    made.save(tmp_path / "fit.npz")
    same(loaded := load_fit(tmp_path / "fit.npz"), made)
    np.testing.assert_allclose(held_out(loaded), held_out(made), rtol=1e-3)
    assert loaded.comparisons[2].cloud.label == loaded.comparisons[3].log.label == "simulated"
    loaded.save(tmp_path / "fit.npz")
    same(load_fit(tmp_path / "fit.npz"), made)


@pytest.mark.parametrize("free", [[], ["k", "c"], ["k", "k.map"]])
def test_a_fit_in_motion_with_a_function_for_its_schedule(tmp_path, free):
    model = bl.Bladder(bl.box_mesh(4, 3), bl.Springs(1000, 800), mass=0.1785)
    start, timed = bl.equilibrium(model, 100), "k.map" not in free
    run = bl.simulate(model, lambda t: 100 + 900 * t, 0.3, start=start)
    seen = [Observation(dots(run.at(t), seed=at), time=t) for at, t in enumerate(run.t)]
    options = {"schedule": lambda t: 100 + 900 * t, "start": start} if timed else {}
    made = fit(model, seen if timed else observe(model, (100, 300)), free, **options)
    made.save(tmp_path / "fit.npz")
    same(load_fit(tmp_path / "fit.npz"), made)


def test_version_1_opens():
    old = load_fit(SAMPLE)
    np.testing.assert_allclose(old.table.value, 2e5, rtol=0.1)
    assert old.table.unit.tolist() == ["Pa"] * 2 and old.budget.thickness.gt(0).any()
    assert [len(one.residuals) for one in old.comparisons] == [6, 6, 210, 5]
    assert len(held_out(old)) == 4


def test_other_files_are_neither_read_nor_replaced(tmp_path):
    (notes := tmp_path / "notes.npz").write_text("my notes")
    with pytest.raises(bl.InputError, match="is not a saved fit; choose another name"):
        load_fit(SAMPLE).save(notes)
    assert notes.read_text() == "my notes"
    (cut := tmp_path / "cut.npz").write_bytes(SAMPLE.read_bytes()[:-200])
    for file in notes, cut, SAMPLE.with_name("run_v3.npz"):
        with pytest.raises(bl.InputError, match="not a saved fit"):
            load_fit(file)
    with np.load(SAMPLE) as archive:
        entries = dict(archive)
    for old, new, words in [
        ('"version": 1', '"version": 9', "upgrade"),
        ('"Pose"', '"eval"', "'eval'"),
    ]:
        np.savez(cut, **entries | {"header": str(entries["header"]).replace(old, new)})
        with pytest.raises(bl.InputError, match=words):
            load_fit(cut)
