import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from surfaces import ball, disc, dome, globe, membrane

import bladderlib as bl
from bladderlib.dynamics.materials._law import TensionField
from bladderlib.dynamics.solvers._system import System
from bladderlib.laws import Film, Gent, MooneyRivlin, NeoHooke, Ogden, Yeoh


def j(x, y, power=2):
    return x**power + y**power + (x * y) ** -power - 3


def green(stretch):
    return (stretch**2 - 1) / 2


WRITTEN_OUT = {
    NeoHooke(1e5): lambda x, y: 5e4 * j(x, y),
    MooneyRivlin(8e4, 1e4): lambda x, y: 8e4 * j(x, y) + 1e4 * j(x, y, -2),
    Yeoh(5e4, -900, 70): lambda x, y: 5e4 * j(x, y) - 900 * j(x, y) ** 2 + 70 * j(x, y) ** 3,
    Gent(6e4, 30): lambda x, y: -6e4 * 15 * np.log(1 - j(x, y) / 30),
    Ogden((63e4, 1200, -1e4), (1.3, 5, -2)): lambda x, y: (
        63e4 / 1.3 * j(x, y, 1.3) + 240 * j(x, y, 5) + 5e3 * j(x, y, -2)
    ),
    Film(3e5, 0.3): lambda x, y: (
        3e5 / 0.91 * (green(x) ** 2 + 0.6 * green(x) * green(y) + green(y) ** 2) / 2
    ),
}
each_law = pytest.mark.parametrize("law", WRITTEN_OUT, ids=lambda law: type(law).__name__)
stretch = st.floats(0.6, 3)


@each_law
@given(x=stretch, y=stretch)
def test_each_law_is_its_formula_with_its_derivatives(law, x, y):
    a, b, h = x * x, y * y, 1e-6
    assert law.energy(a, b) == pytest.approx(WRITTEN_OUT[law](x, y), abs=1e-6)

    def slopes(f):
        return [
            np.subtract(f(a + p, b + q), f(a - p, b - q)) / (2 * h) for p, q in [(h, 0), (0, h)]
        ]

    np.testing.assert_allclose(law.stress(a, b), slopes(law.energy), 1e-6, 1e-2)
    np.testing.assert_allclose(law.tangent(a, b), np.ravel(slopes(law.stress))[[0, 1, 3]], 1e-5, 1)


@each_law
@pytest.mark.parametrize("wrinkling", [False, True])
def test_a_function_of_two_stretches_gives_what_the_named_law_does(law, wrinkling):
    named, own = (
        bl.equilibrium(membrane(disc(0.015), one, wrinkling=wrinkling), bl.Volume(2e-4))
        for one in (law, WRITTEN_OUT[law])
    )
    np.testing.assert_allclose(own.x, named.x, atol=1e-8)
    assert own.pressure == pytest.approx(named.pressure)


@each_law
@pytest.mark.parametrize("scatter", [0, 1e-3], ids=["equal stretches", "unequal"])
def test_the_wall_s_tangent_is_its_force_s_derivative(law, scatter, check_jacobians):
    model = bl.Bladder(dome(2).fix(lambda p: p[:, 2] > 0.049), bl.Shell(law=law, thickness=5e-4))
    system, rng = System.of(model, lambda t: 500.0), np.random.default_rng(0)
    top = model.mesh.points[0]
    q, u = system.coordinates([top + 1.3 * (model.mesh.points - top)])
    check_jacobians(system, q + scatter * rng.normal(size=q.shape), u, atol=1e-3, rtol=1e-5)


@each_law
@given(x=st.floats(0.5, 1.6), narrower=st.floats(0.3, 1))
def test_a_wrinkling_wall_never_pushes(law, x, narrower):
    a, b = np.array([[x * x], [(x * narrower) ** 2]])
    taut = TensionField(law).taut(a, b)
    assert np.min(law.stress(*taut)) > -1e-6
    if np.min(law.stress(a, b)) > 0 and b * x > 0.8:
        assert TensionField(law).energy(a, b) == pytest.approx(law.energy(a, b))


@pytest.mark.parametrize("law", list(WRITTEN_OUT)[:5])
def test_a_balloon_s_stress_is_laplace_s_and_its_rubber_keeps_its_volume(law):
    mesh = globe(0.008)
    shape = bl.equilibrium(membrane(mesh, law), bl.Volume(1.5**3 * mesh.volume))
    laplace = shape.pressure * 0.075 / (2 * 5e-4 / 1.5**2)
    np.testing.assert_allclose(shape.stretches.mean(axis=0), 1.5, rtol=0.02)
    np.testing.assert_allclose(shape.stresses, laplace, rtol=0.1)
    assert shape.stresses.mean() == pytest.approx(laplace, rel=0.01)
    np.testing.assert_allclose(shape.thickness * shape.stretches.prod(axis=1), 5e-4)


def test_a_film_at_small_strain_is_hooke_s():
    mesh = disc(0.02)
    shape = bl.Shape(membrane(mesh, Film(4e9, 0.3)), mesh.points * [1 + 1e-5, 1 - 3e-6, 1], 0)
    np.testing.assert_allclose(shape.stresses - [4e4, 0], 0, atol=2)
    np.testing.assert_allclose(shape.thickness / 5e-4 - 1, -3e-6, rtol=1e-3)


def test_laws_and_thicknesses_go_by_region():
    mesh = ball().mark("north", lambda c: c[:, 2] > 0)
    laws = {"north": Gent(2e5, 30), "other": NeoHooke(1e5)}
    model, north = membrane(mesh, laws, {"north": 1e-3, "other": 5e-4}), mesh.regions["north"]
    doubled = bl.Shape(model, 2 * mesh.points, 0)
    np.testing.assert_allclose(doubled.stresses[~north], 1e5 * (4 - 1 / 16))
    np.testing.assert_allclose(doubled.stresses[north], 2e5 * (4 - 1 / 16) / (1 - j(2, 2) / 30))
    np.testing.assert_allclose(doubled.thickness, np.where(north, 1e-3, 5e-4) / 4)
    assert model.replace({"limit.north": 9}).material.law == laws | {"north": Gent(2e5, 9)}
    # Twice the modulus is twice the thickness, to a membrane.
    stiff = membrane(mesh, {"north": NeoHooke(2e5), "other": NeoHooke(1e5)})
    thick = membrane(mesh, thickness={"north": 1e-3, "other": 5e-4})
    one, other = (bl.equilibrium(model, 900) for model in (stiff, thick))
    np.testing.assert_allclose(one.stretches, other.stretches, rtol=1e-6)


def test_a_thick_wall_is_warned_of():
    bl.equilibrium(membrane(ball(), thickness=0.005), 100)
    with pytest.warns(bl.ModelWarning, match="10 mm thick.*thin walls"):
        bl.equilibrium(membrane(ball(), thickness=0.01), 100)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Gent(6e4, -1), "limit"),
        (lambda: NeoHooke("soft"), "shear_modulus"),
        (lambda: MooneyRivlin(1e4, -2e4), "shear modulus of -20000"),
        (lambda: Ogden((1e5, 1e3), (2,)), "one value for each term"),
        (lambda: Ogden((1e5,), (-2,)), "must be positive"),
        (lambda: Film(4e9, 38), "poisson"),
        (lambda: bl.Shell(Gent(6e4, 30), 1e-3), "law="),
        (lambda: bl.Shell(law=Gent, thickness=1e-3), "with its constants"),
        (lambda: bl.Shell(law=Gent(6e4, 30)), "thickness"),
        (lambda: membrane(ball(), lambda x, y: math.log(x * y)), "no `math`"),
        (lambda: membrane(ball(), lambda x, y: x * x + y * y), "through the thickness"),
        (lambda: membrane(ball(), lambda x, y: j(x, y) + (x - 1) ** 2), "swapped"),
        (lambda: membrane(ball(), {"ring": NeoHooke(1e5)}), "ring"),
        (lambda: membrane(ball(), thickness=2), "metres"),
        (lambda: bl.equilibrium(bl.thesis.case("A.2").model, 0).stresses, "use a Shell"),
    ],
)
def test_a_bad_law_is_refused_by_cause(make, words):
    with pytest.raises(bl.InputError, match=words):
        make()
