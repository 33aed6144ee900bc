import copy

import numpy as np
import pytest
from systems import loaded

import bladderlib as bl

AIRS = [
    bl.Air(law, area, volume)
    for law in ("regulated", "sealed", "thesis")
    for area in ("exact", "equal")
    for volume in ("enclosed", "hull")
    if (law, volume) != ("sealed", "hull")
]


def stiffness_by_family(model):
    k, _ = model.material.per_spring(model.mesh)
    return {name: set(k[model.mesh.family == name]) for name in bl.mesh.FAMILIES}


def test_one_number_leaves_the_ridge_off(small):
    assert stiffness_by_family(small) == {
        "structural": {1000},
        "shear": {1000},
        "bend": {1000},
        "ridge": {0},
    }


@pytest.mark.parametrize("form", ["number", "dict", "array"])
def test_replace_changes_only_what_it_names(small, form):
    k = {
        "number": 1000,
        "dict": {"structural": 1000, "shear": 1000, "bend": 1000},
        "array": small.material.per_spring(small.mesh)[0],
    }[form]
    model = bl.Bladder(small.mesh, bl.Springs(k, 800), mass=1)
    before = copy.deepcopy(model)
    changed = model.replace({"k.ridge": 5}).replace({"k.shear": 400, "k": 700})
    assert list(stiffness_by_family(changed).values()) == [{700}, {400}, {700}, {5}]
    assert changed.material.c == 800
    assert model == before != changed


def test_mass_is_shared_by_all_nodes(small):
    np.testing.assert_allclose(small.node_masses, 0.1785 / len(small.mesh.points))


@pytest.mark.parametrize("air", AIRS, ids=str)
@pytest.mark.parametrize("seed", range(2))
def test_jacobians_agree_with_central_differences(check_jacobians, small, air, seed):
    rng = np.random.default_rng(seed)
    springs = len(small.mesh.springs)
    changes = {"air": air, "k": rng.uniform(0, 2000, springs), "c": rng.uniform(0, 900, springs)}
    system, q = loaded(small.replace(changes), 700.0)
    check_jacobians(system, q + 0.008 * rng.normal(size=len(q)), 0.1 * rng.normal(size=len(q)))


@pytest.mark.parametrize(
    ("law", "acting"), [("regulated", 600), ("thesis", 300), ("sealed", 101_925 / 2 - 101_325)]
)
def test_the_pressure_that_acts_at_twice_the_volume(small, law, acting):
    shape = bl.Shape(small.replace({"air": bl.Air(law)}), small.mesh.points * [1, 1, 2], 600)
    assert shape.volume == pytest.approx(2 * 0.3 * 0.2 * 0.1)
    assert (shape.commanded, shape.pressure) == pytest.approx((600, acting))


def test_a_schedule_is_linear_between_its_times_and_level_beyond():
    ramp = bl.Schedule([1, 3], [100, 200])
    assert ramp([0, 1, 2.5, 9]).tolist() == [100, 100, 175, 200]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda m: bl.Springs(k=-1, c=1), "k must not be negative"),
        (lambda m: bl.Springs(k=1, c={"bend": -1}), "c.bend must not be negative"),
        (lambda m: bl.Springs(k=np.inf), "k must be finite"),
        (lambda m: bl.Springs(k="1000"), "k must be numeric"),
        (lambda m: bl.Springs(k={"sheer": 1}), "family must be one of .*'shear'.*'sheer'"),
        (lambda m: m.replace({"k": [1, 2]}), "k has 2 values for"),
        (lambda m: m.replace({"k.warp": 1}), "name must be one of"),
        (lambda m: m.replace({"mass": 0}), "mass must be positive"),
        (lambda m: m.replace({"mass": [1, 2]}), "one value for each"),
        (lambda m: m.replace({"gravity": np.nan}), "gravity must be finite"),
        (lambda m: bl.Bladder(m.mesh, m.material), "mass is needed"),
        (lambda m: bl.Bladder(m.material, m.mesh, mass=1), "mesh must be a Mesh"),
        (lambda m: bl.Air(law="boyle"), "law must be one of"),
        (lambda m: bl.Air(area="same"), "area must be one of"),
        (lambda m: bl.Air(volume=None), "volume must be one of"),
        (lambda m: bl.Air("sealed", volume="hull"), "cannot go with"),
        (lambda m: bl.Schedule([0, 2, 2], [0, 1, 2]), "times must increase, but 2 follows 2"),
        (lambda m: bl.Schedule([0, 1], [0]), "2 times but 1 pressures"),
        (lambda m: bl.Schedule([0, 1], [0, np.nan]), "pressures must be finite"),
        (lambda m: bl.Schedule([0, 1], [0, -101_325]), "vacuum"),
        (lambda m: bl.Schedule([], []), "at least one time"),
    ],
)
def test_a_bad_model_is_refused(small, make, words):
    with pytest.raises(bl.InputError, match=words):
        make(small)
