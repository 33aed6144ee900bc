import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from systems import dense, loaded

import bladderlib as bl

THESIS = bl.thesis.case("A.3").model
RIDGED = THESIS.replace({"k.ridge": 1000})


def assert_stable(shape):
    system, q = loaded(shape.model, shape.commanded, shape.x)
    assert np.abs(system.force(0.0, q, 0 * q)[0]).max() < 1e-7
    assert np.linalg.eigvals(dense(system)).real.min() > 0


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("thesis_500", THESIS),
        ("thesis_hull_500", THESIS.replace({"air": bl.Air("thesis", "equal", "hull")})),
        ("thesis_ridge_500", RIDGED),
        ("regulated_500", THESIS.replace({"air": bl.Air()})),
        ("sealed_26000", THESIS.replace({"air": bl.Air("sealed")})),
    ],
)
def test_every_node_rests_where_the_independent_implementation_has_it(expected, name, model):
    shape = bl.equilibrium(model, float(name.split("_")[-1]))
    assert np.abs(shape.x - expected("equilibria", model.mesh)[name]).max() < 1e-6


def test_from_cold_it_finds_the_shape_that_slow_loading_reaches():
    loaded = bl.simulate(THESIS, 0, 200, 10).x[-1]
    assert np.abs(bl.equilibrium(THESIS, 0).x - loaded).max() < 1e-5


def test_it_does_not_stop_on_the_saddle_that_ridge_springs_make():
    assert_stable(bl.equilibrium(RIDGED, 0))


def test_a_start_chooses_between_stable_shapes():
    weightless = THESIS.replace({"gravity": 0, "air": bl.Air()})
    dented = bl.equilibrium(THESIS, 0, start=bl.equilibrium(weightless, -5))
    assert_stable(dented)
    assert dented.volume < bl.equilibrium(THESIS, 0).volume - 1e-4


@given(
    n=st.integers(3, 5),
    m=st.integers(3, 5),
    k=st.floats(200, 1e5),
    share=st.floats(0, 1),
    law=st.sampled_from(["regulated", "sealed", "thesis"]),
    area=st.sampled_from(["exact", "equal"]),
)
def test_the_sliders_whole_range_has_a_stable_shape(n, m, k, share, law, area):
    model = bl.Bladder(bl.box_mesh(n, m), bl.Springs(k), air=bl.Air(law, area), mass=0.1785)
    assert_stable(bl.equilibrium(model, share * min(10 * k, 31_000)))


@pytest.mark.parametrize(
    ("pressure", "words"), [(31_000, "inflates without bound"), (-3000, "inside out")]
)
def test_where_there_is_no_rest_shape_it_says_why(pressure, words):
    with pytest.raises(bl.SolverError, match=f"no rest shape at {pressure} Pa.*{words}"):
        bl.equilibrium(THESIS.replace({"air": bl.Air()}), pressure)


def test_a_bladder_that_nothing_holds_up_is_refused():
    loose = bl.Bladder(bl.sphere_mesh(3).fix([]), bl.Shell(1e5, 1e-3))
    with pytest.raises(bl.InputError, match="no node is fixed"):
        bl.equilibrium(loose, 100)


def test_a_shape_below_the_plate_is_warned_of():
    with pytest.warns(bl.ModelWarning, match="below the plate"):
        bl.equilibrium(THESIS.replace({"k": 50}), 0)


def test_a_shape_that_suction_pulls_through_itself_is_warned_of():
    with pytest.warns(bl.ModelWarning, match="passed through itself"):
        bl.equilibrium(THESIS.replace({"air": bl.Air()}), -60)


@pytest.mark.parametrize(("pressure", "words"), [(np.inf, "finite"), (-2e5, "vacuum")])
def test_a_bad_pressure_is_refused(pressure, words):
    with pytest.raises(bl.InputError, match=words):
        bl.equilibrium(THESIS.replace({"air": bl.Air("sealed")}), pressure)


@pytest.mark.parametrize("air", [bl.Air(), bl.Air("thesis", "equal")], ids=repr)
def test_a_slider_step_ends_where_a_search_from_cold_does(air):
    model = bl.Bladder(bl.box_mesh(), bl.Springs(1000), air=air, mass=0.1785)
    quick = bl.equilibrium(model, 550, start=bl.equilibrium(model, 500))
    np.testing.assert_allclose(quick.x, bl.equilibrium(model, 550).x, rtol=0, atol=1e-10)
