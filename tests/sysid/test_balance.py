import numpy as np
import pytest

import bladderlib as bl
from bladderlib.sysid import force_balance

METHODS = ["pinv", "tsvd", "tikhonov", "nnls"]


@pytest.fixture(scope="module")
def shapes():
    return [bl.equilibrium(bl.thesis.case("A.2").model, p) for p in (0, 125, 250, 375, 500)]


def noisy(shapes, noise, seed=0):
    rng, free = np.random.default_rng(seed), ~shapes[0].model.mesh.fixed[:, None]
    return [
        bl.Shape(s.model, s.x + free * rng.normal(0, noise, s.x.shape), s.commanded) for s in shapes
    ]


def test_as_listed_it_gives_nonsense(shapes):
    k = force_balance(shapes, nodes="all", acting=False).k
    assert (k.min(), k.max()) == pytest.approx((-160_000, 125_000), rel=0.03)


def test_five_shapes_determine_what_one_cannot(shapes):
    one, five = force_balance(shapes[-1]), force_balance(shapes)
    assert (one.rank, five.rank, len(five.k)) == (219, 425, 426)
    assert np.isclose(five.k, 1000).mean() > 0.98


@pytest.mark.parametrize("method", METHODS)
def test_unequal_families_are_recovered(small, method):
    k = {"structural": 900, "shear": 400, "bend": 1500, "ridge": 50}
    shapes = [bl.equilibrium(small.replace({"k": k}), p) for p in (100, 500)]
    assert force_balance(shapes, method, by="family", cutoff=1e-6).k.to_dict() == pytest.approx(k)


def test_regularising_shrinks_the_answer(shapes):
    plain, *held = (force_balance(noisy(shapes, 1e-6), m, cutoff=0.02).k for m in METHODS)
    assert plain.quantile(0.05) < 500 and plain.quantile(0.95) > 1200
    assert max(np.linalg.norm(k) for k in held[:2]) < np.linalg.norm(plain)
    assert plain.min() < 0 <= held[2].min()


def test_the_cameras_noise_ruins_even_the_families(shapes):
    draws = [force_balance(noisy(shapes, 8e-4, seed), by="family").k for seed in range(20)]
    assert np.mean(draws, axis=0).max() < 50


def test_the_top_alone_needs_its_bend_springs(shapes):
    options = {"nodes": "top", "by": "family"}
    assert force_balance(shapes, **options).k["structural"] < 700
    every = force_balance(shapes, **options, families=["structural", "shear", "bend"])
    np.testing.assert_allclose(every.k, 1000)
