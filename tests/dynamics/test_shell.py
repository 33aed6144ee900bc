import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.spatial.transform import Rotation
from surfaces import ball, dome, triangulated
from systems import loaded

import bladderlib as bl
from bladderlib.dynamics._term import State

MU = 2e5
RUBBER = bl.Shell(MU, {"top": 3e-3, "walls": 5e-3, "rim": 6e-3}, yeoh=(2e4, 3e3))


def disc(n, radius):
    square = bl.sheet_mesh(n, (2, 2, 1))
    xy = square.points[:, :2]
    points = np.column_stack([radius * xy * np.sqrt(1 - xy[:, ::-1] ** 2 / 2), square.points[:, 2]])
    return bl.Mesh(points, square.springs, square.fixed, quads=square.quads, top=square.top)


def strip(n):
    """A plate that is held along its first two rows of nodes, and is free elsewhere."""
    sheet = bl.sheet_mesh(n, (0.3, 0.3, 0.1))
    return bl.Mesh(sheet.points, sheet.springs, sheet.top[0], quads=sheet.quads, top=sheet.top)


def rise(mesh, thickness, pressure):
    shape = bl.equilibrium(bl.Bladder(mesh, bl.Shell(MU, thickness), gravity=0), pressure)
    return np.ptp(shape.x[:, 2])


FACES = {
    "quads": lambda mesh: mesh,
    "triangles": triangulated,
    "uneven triangles": lambda mesh: triangulated(mesh, scatter=0.35),
}


@pytest.mark.parametrize("faces", FACES)
@pytest.mark.parametrize(
    ("mesh", "factor"), [(lambda n: bl.sheet_mesh(n), 0.6595), (lambda n: disc(n, 0.15), 0.5949)]
)
def test_a_clamped_membrane_meets_its_closed_form(mesh, factor, faces):
    a, t, load = 0.15, 2e-6, 2e-5
    exact = factor * a * load ** (1 / 3)
    pressure = load * 3 * MU * t / a
    errors = [abs(rise(FACES[faces](mesh(n)), t, pressure) / exact - 1) for n in (5, 9, 17)]
    assert errors[0] > errors[1] > errors[2] and errors[2] < 0.02


@pytest.mark.parametrize(
    ("faces", "sizes"), list(zip(FACES, [(9, 17, 33), (11, 21, 41), (11, 21, 41)], strict=True))
)
def test_a_clamped_plate_converges_at_second_order(faces, sizes):
    t, p = 3e-3, 1e-4
    exact = 0.001265 * p * 0.3**4 / (3 * MU * t**3 / 9)
    errors = np.array([rise(FACES[faces](bl.sheet_mesh(n)), t, p) / exact - 1 for n in sizes])
    assert abs(errors[1]) < 0.05
    np.testing.assert_allclose(np.log2(errors[:-1] / errors[1:]), 2, atol=0.15)


def test_a_round_plate_of_uneven_triangles_with_a_thicker_middle():
    """By the axisymmetric plate equation, the slope is A·r + B/r − p·r³/(16·D) in each ring."""
    a, b, p, inner, outer = 0.15, 0.075, 1e-4, MU * 6e-3**3 / 3, MU * 3e-3**3 / 3
    conditions = [[0, a, 1 / a], [b, -b, -1 / b], [1.5 * inner, -1.5 * outer, outer / 2 / b**2]]
    loads = np.array([a**3 / outer, b**3 / inner - b**3 / outer, 0]) * p / 16
    one, two, three = np.linalg.solve(conditions, loads)
    exact = one * b**2 / 2 + two * (a**2 - b**2) / 2 + three * np.log(a / b)
    exact -= p / 64 * (b**4 / inner + (a**4 - b**4) / outer)
    errors = []
    for rings in (8, 16):
        mesh = dome(rings, a, flat=True).mark("boss", lambda c: np.hypot(*c.T[:2]) < b)
        errors.append(abs(rise(mesh, {"boss": 6e-3, "other": 3e-3}, p) / exact - 1))
    assert errors[1] < min(errors[0] / 2, 0.03)


@pytest.mark.parametrize("faces", FACES)
def test_a_plate_with_free_edges_lies_between_a_beam_and_a_cylinder(faces):
    t, p = 3e-3, 1e-6
    model = bl.Bladder(FACES[faces](strip(13)), bl.Shell(MU, t), gravity=0)
    tip = bl.equilibrium(model, p).x[-13:, 2].mean() - 0.1
    cylinder = p * 0.3**4 / (8 * MU * t**3 / 3)
    assert 1.03 * cylinder < tip < cylinder / (1 - 0.5**2)


def sphere_pressure(mesh, stretch, shell):
    """Sealed air sets the volume, so it goes over the top of the pressure's curve."""
    model = bl.Bladder(mesh, shell, air=bl.Air("sealed"), gravity=0)
    start = model.mesh.points * stretch
    shape = bl.equilibrium(model, 101_325 * (stretch**3 - 1), start=start)
    return shape.pressure, (shape.volume / model.mesh.volume) ** (1 / 3)


@pytest.mark.parametrize("make", [bl.sphere_mesh, lambda n: ball(5 * n * n, 0.1)])
def test_a_spheres_greatest_pressure(make):
    shell, errors = bl.Shell(MU, 1e-3), []
    for mesh in map(make, (5, 9)):
        best = minimize_scalar(
            lambda s, mesh=mesh: -sphere_pressure(mesh, s, shell)[0],
            bounds=(1.2, 1.6),
            options={"xatol": 3e-3},
        )
        pressure, stretch = sphere_pressure(mesh, best.x, shell)
        errors.append(abs(pressure / (1.23946 * MU * 1e-3 / 0.1) - 1))
    assert errors[1] < min(errors[0], 0.02) and stretch == pytest.approx(1.38309, rel=0.02)


def test_a_yeoh_sphere_stiffens_as_it_should():
    pressure, s = sphere_pressure(bl.sphere_mesh(9), 2.0, bl.Shell(MU, 1e-3, yeoh=(4e3, 500)))
    j = 2 * s**2 + s**-4 - 3
    exact = 4 * 1e-3 / 0.1 * (1 / s - s**-7) * (MU / 2 + 2 * 4e3 * j + 3 * 500 * j**2)
    assert pressure == pytest.approx(exact, rel=0.02)


@pytest.mark.parametrize(
    "mesh",
    [bl.box_mesh(4, 3, (0.3, 0.2, 0.1)), strip(4), dome(3, 0.15), triangulated(strip(4), 0.3)],
    ids=["box", "strip", "dome", "strip of triangles"],
)
def test_jacobians_and_energy_agree_with_central_differences(check_jacobians, mesh):
    rng = np.random.default_rng(0)
    uneven = bl.Shell(MU, rng.uniform(3e-3, 6e-3, len(mesh.faces)), yeoh=RUBBER.yeoh)
    system, q = loaded(bl.Bladder(mesh, RUBBER if mesh.top.size else uneven, gravity=0))
    q += 0.006 * rng.normal(size=len(q))
    u = 0.1 * rng.normal(size=len(q))
    check_jacobians(system, q, u)

    def energy(dq):
        system.force(0.0, q + dq, 0 * u)
        return system.energies(q + dq, 0 * u)["elastic"]

    slopes = [(energy(-h) - energy(h)) / 2e-7 for h in 1e-7 * np.eye(len(q))]
    np.testing.assert_allclose(slopes, system.force(0.0, q, 0 * u)[0], rtol=0, atol=1e-6)


@pytest.mark.parametrize("mesh", [bl.sphere_mesh(5), ball(60, 0.1)], ids=["quads", "triangles"])
def test_a_rigid_motion_costs_nothing(mesh):
    model = bl.Bladder(mesh, bl.Shell(MU, 3e-3), gravity=0)
    x = Rotation.from_rotvec([0.5, -2, 1]).apply(model.mesh.points.copy())
    spin, force = np.cross([1, 2, 3], x), np.zeros(x.shape)
    powers = [term.force(State(x, spin), force) for term in model._terms]
    assert np.abs(force).max() < 1e-10 and np.abs(powers).max() < 1e-15


def test_it_moves_to_rest_with_its_ledger_closed_and_saves(tmp_path):
    model = bl.Bladder(bl.box_mesh(5, 4), RUBBER)
    run = bl.simulate(model, bl.Schedule([0, 0.2], [0, 400]), 6, output_step=0.5)
    table = bl.energy.audit(run)
    assert table.ledger.abs().max() < 1e-6 < 1e-3 < table.dissipated.iloc[-1]
    np.testing.assert_allclose(run.x[-1], bl.equilibrium(model, 400).x, atol=1e-6)
    run.save(tmp_path / "run.npz")
    assert bl.load_run(tmp_path / "run.npz") == run
    assert bl.io.write_paraview(run.at(6), tmp_path / "shape.vtu").exists()
    with pytest.raises(bl.InputError, match="only Springs"):
        bl.io.write_thesis_run(run, tmp_path)


@pytest.mark.parametrize(("n", "m"), [(4, 3), (11, 6), (17, 9)])
def test_mass_by_region_does_not_depend_on_the_mesh(n, m):
    top, walls = 0.24**2, 1.2 * 0.097
    volume = 3e-3 * top + 5e-3 * walls + 6e-3 * (0.09 + 1.2 * 0.127 - top - walls)
    assert bl.Bladder(bl.box_mesh(n, m), RUBBER).mass == pytest.approx(1070 * volume, rel=0.01)


def test_the_smaller_of_two_marked_regions_wins():
    mesh = dome().mark("cap", lambda c: c[:, 2] > 0.04).mark("upper", lambda c: c[:, 2] > 0.02)
    changes = {"thickness.upper": 2e-3, "thickness.cap": 3e-3}
    wall = bl.Bladder(mesh, bl.Shell(MU, 1e-3)).replace(changes).material
    expected = 1e-3 * (1 + mesh.regions["upper"] + mesh.regions["cap"])
    np.testing.assert_allclose(wall.per_quad(mesh)[1], expected)


def test_replace_and_presets():
    model = bl.Bladder(bl.box_mesh(5, 4), bl.Shell.preset("Dragon Skin 20", 0.003))
    assert model.replace({"thickness": 0.006}).mass == pytest.approx(2 * model.mass)
    changed = model.replace({"thickness.top": 0.002, "thickness": 0.004, "shear_modulus": 1e5})
    assert changed.material == bl.Shell(1e5, {"top": 0.002, "walls": 0.004})


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: bl.Shell(0, 1e-3), "shear_modulus must be positive"),
        (lambda: bl.Bladder(bl.box_mesh(), bl.Shell(MU, {"top": 1e-3})), "no value for 324 faces"),
        (lambda: bl.Bladder(dome(), bl.Shell(MU, {"top": 1e-3})), "region.*'other'"),
        (lambda: bl.Shell(MU, {3: 1e-3}), "region"),
        (lambda: bl.Shell(MU, 1e-3, np.nan), "density must be finite"),
        (lambda: bl.Shell.preset("jelly", 1e-3), "Ecoflex 00-30"),
        (lambda: bl.Bladder(bl.box_mesh(), bl.Shell(MU, 3)), "in metres"),
        (lambda: bl.Bladder(bl.box_mesh(), bl.Shell(MU, [1e-3] * 5)), "5 values for 405 faces"),
        (lambda: bl.Bladder(bl.box_mesh(), RUBBER, mass=1), "mass cannot be set"),
        (lambda: bl.Bladder(bl.box_mesh(), RUBBER).replace({"k": 1}), "shear_modulus"),
        (lambda: bl.Bladder(bl.Mesh(np.eye(3), [[0, 1]], [0]), bl.Shell(MU, 1e-3)), "quad"),
    ],
)
def test_a_bad_shell_is_refused(make, words):
    with pytest.raises(bl.InputError, match=words):
        make()
