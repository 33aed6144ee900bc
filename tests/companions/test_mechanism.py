"""Mechanisms against closed forms, conservation laws and published solutions."""

import json
import linecache
import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.special import ellipj, ellipk

import bladderlib as bl
from bladderlib import forcebed as fb
from bladderlib.companions import mechanism
from bladderlib.companions.mechanism._equations import Configuration, Equations
from bladderlib.companions.mechanism._model import CONSTRAINTS, read_model

four_bars = runpy.run_path(Path(__file__).parents[2] / "benchmarks/mechanism.py")["four_bars"]
G = 9.81


def body(q, mass=1, jbar=1, v=(0, 0, 0)):
    return {"mass": mass, "jbar": jbar, "q0": q, "qd0": v}


def one(kind, i, at=(0, 0), fun="0", **more):
    fields = {"sP1": at} if kind.startswith("Absolute") and kind != "AbsoluteAngle" else {}
    return {"type": kind, "body1": i, "fun": fun} | fields | more


def two(kind, i, j, a=(0, 0), b=(0, 0), fun="NONE", **more):
    return {"type": kind, "body1": i, "body2": j, "sP1": a, "sP2": b, "fun": fun} | more


def pin(i, at=(0, 0)):
    return [one("AbsoluteX", i, at), one("AbsoluteY", i, at)]


def push(i, at, x, y, frame="GRF"):
    return {"type": "PointForce", "body1": i, "sP1": at, "frame": frame, "funX": x, "funY": y}


def model(bodies, constraints=(), forces=(), **more):
    parts = {"bodies": bodies, "constraints": constraints, "forces": forces}
    return {k: [{"id": n} | p for n, p in enumerate(v, 1)] for k, v in parts.items()} | more


def last(table, owner, parts):
    return table[[f"{owner}.{part}" for part in parts.split()]].to_numpy()[-1]


def close(found, wanted, tolerance=1e-8):
    assert_allclose(found, wanted, rtol=0, atol=tolerance)


def solve_in(tmp_path, source, kind="kinematics", t=1, step=0.05, rows=4):
    file, control = tmp_path / "m.adm", tmp_path / "m.acf"
    if isinstance(source, Path):
        file = source
    else:
        file.write_text(source if isinstance(source, str) else json.dumps(source))
    output = [f"{q}, all" for q in ("position", "velocity", "acceleration", "reaction")]
    asked = {"simulation": kind, "tend": t, "stepSize": step, "outputSteps": rows}
    control.write_text(json.dumps(asked | {"output": output}))
    return mechanism.solve(file, control)


@pytest.fixture
def run(tmp_path):
    return partial(solve_in, tmp_path)


def test_the_driven_arm_and_its_reactions(run):
    table = bl.companions.mechanism.solve(*mechanism.example("arm"))
    assert list(table) == ["t", "b1.x", "b1.y", "b1.phi"]
    close(table.t, np.arange(21) / 20)
    close(last(table, "b1", "x y phi"), (0.614300282, 0.789072344, 0.909297427))
    full = run(mechanism.example("arm")[0], step=0.07)
    close(last(full, "b1", "vx vy omega"), (0.656739919, -0.511278238, -0.832293673))
    close(last(full, "b1", "ax ay alpha"), (2.444472164, -2.780927143, -3.637189707))
    loads = full[["AbsoluteX1.b1.fx", "AbsoluteY2.b1.fy", "AbsoluteAngle3.b1.tz"]]
    close(loads.iloc[-1], (4.888944327, 14.058145714, 2.959597267))


def slider_crank(rod, drivers):
    bodies = [body((2, 0, 0)), body((4 + rod / 2, 0, 0)), body((4 + rod, 0, 0))]
    joints = [
        two("RevoluteJoint", 1, 2, (2, 0), (-rod / 2, 0)),
        two("RevoluteJoint", 2, 3, (rod / 2, 0)),
    ]
    guide = [one("AbsoluteY", 3), one("AbsoluteAngle", 3)]
    return model(bodies, [*pin(1, (-2, 0)), *joints, *guide, *drivers])


def test_slider_crank(run):
    table = run(slider_crank(6, [one("AbsoluteAngle", 1, fun="t^2")]))
    close(last(table, "b3", "x vx ax"), (7.128182679, -9.660867250, -14.670940526))


def test_driven_joints(run):
    base, bodies = [*pin(1), one("AbsoluteAngle", 1, fun="t/2")], [body((0, 0, 0)), body((1, 0, 0))]
    slide = two("TranslationalJoint", 1, 2, fun="1+t^2", vP1=(3, 0), vP2=(2, 0))
    table = run(model(bodies, [*base, slide]))
    close(last(table, "b2", "x y ax ay"), (1.755165124, 0.958851077, 0.357522766, 2.474303432))
    table = run(model(bodies, [*base, two("RevoluteJoint", 1, 2, (1, 0), (-1, 0), "t^2")]))
    close(last(table, "b2", "x y phi"), (0.948319764, 1.476920525, 1.5))


def test_distances_and_ground_points(run):
    blocks = [
        f"Body: {n};Mass: 1;Jbar: 1;xZero: {x};yZero: {y};phiZero: 0;"
        f"AbsoluteAngle: {n};Body: {n};CmotionFunction: 0"
        for n, x, y in ((1, 3, 1), (2, 4, 3))
    ]
    blocks += [
        f"Absolute{kind}: 1;xPprime: 0;yPprime: 0;Body: 1;xPground: 0;yPground: {y};"
        f"CmotionFunction: {c}"
        for kind, y, c in (("Y", 1, "0"), ("Distance", 5, "5+t"))
    ]
    blocks += [
        f"Relative{kind}: 1;BodyI: 1;BodyJ: 2;xPprimeI: 0;yPprimeI: 0;xPprimeJ: 0;yPprimeJ: 0;"
        f"CmotionFunction: {c}"
        for kind, c in (("X", "1"), ("Distance", "2+t"))
    ]
    table = run(";".join(reversed(blocks)).replace(";", "\n"))
    close(last(table, "b1", "x y"), (4.472135955, 1))
    close(last(table, "b2", "x y"), (5.472135955, 3.828427125))


@pytest.mark.parametrize("kind", CONSTRAINTS)
def test_each_constraints_derivatives_match_differences(kind, tmp_path):
    a, b, fun = (0.3, -0.7), (0.9, 0.4), "2 + sin(t)"
    more = {"vP1": (1, 2), "vP2": (-3, 1)} if kind == "TranslationalJoint" else {}
    joint = one(kind, 2, a, fun) if "Absolute" in kind else two(kind, 1, 2, a, b, fun, **more)
    (tmp_path / "m.adm").write_text(json.dumps(model([body((0, 0, 0))] * 2, [joint])))
    equations, h = Equations(read_model(tmp_path / "m.adm")), 1e-4
    q, v = np.random.default_rng(1).normal(size=(2, 3, 3)) * [[1], [1], [0]]
    before, now, after = (Configuration(equations, 1 + s, q + s * v).residual() for s in (-h, 0, h))
    at = Configuration(equations, 1, q)
    rate = (at.jacobian * v.ravel()[equations.columns]).sum(axis=1) - equations.target(1)[1]
    close(rate, (after - before) / (2 * h), 1e-6)
    close(at.gamma(v), (2 * now - after - before) / h**2, 1e-5)


def test_pendulum_under_gravity_or_an_equal_force(run):
    parts = [body((2, 0, 0), 2, 0.3)], pin(1, (-2, 0))
    for source in (model(*parts), model(*parts, [push(1, (0, 0), 0, "-9.81*2")], gravity=[0, 0])):
        close(last(run(source, "dynamics", step=0.02), "b1", "phi"), -2.01608027, 1e-5)
    table = run(model(*parts), "dynamics", 3.41084324, 0.02)
    omega, alpha = last(table, "b1", "omega alpha")
    close([omega / alpha, table["b1.phi"][2]], [0, -np.pi], 1e-5)  # the period's error, in s


def test_double_pendulum(run):
    bodies = [body((x, 0, 0), 2, 0.666667) for x in (1, 3)]
    joints = [*pin(1, (-1, 0)), two("RevoluteJoint", 1, 2, (1, 0), (-1, 0))]
    forces = [push(2, (1, 0), "5", "0"), one("Torque", 1, fun="2.5")]
    table = run(model(bodies, joints, forces), "dynamics", step=0.01)
    close(table[["b1.phi", "b2.phi"]].iloc[-1], (-1.44037941, -1.71879362), 1e-5)


def test_a_pendulum_settles_on_its_spring(run):
    start = body((-(0.5**0.5), 0.5**0.5, 0.75 * np.pi), 10, 10)
    spring = one("RSDA1", 1, theta0=1, k=25, c=50)
    table = run(model([start], pin(1, (-1, 0)), [spring]), "dynamics", 40, 0.25)
    close(last(table, "b1", "phi"), 3.88601670, 1e-5)


def test_forces_on_free_bodies(run):
    spring = one("RSDA2", 1, fun="2", body2=2, theta0=1.5, k=2, c=0)
    bodies = [body((0, 0, 0))] * 2 + [body((0, 0, np.pi / 2), 2, 4)]
    forces = [spring, push(3, (1, 0), "sqrt(t)^2", 0, "LRF"), push(3, (0, 1), 0, 0)]
    table = run(model(bodies, [], forces, gravity=[0, 0]), "dynamics", step=0.02)
    half = (1 - np.cos(2)) / 4
    close(table[["b1.phi", "b2.phi", "b3.x", "b3.y"]].iloc[-1], (-half, half, 0, 1 / 12), 1e-7)


def test_benchmark_a01(run):
    source = model([body((-1, 0, 0))], [one("AbsoluteDistance", 1, fun="1")])
    table = run(source, "dynamics", 10, 0.0125, 20)
    close(last(table, "b1", "x y"), (-0.27508746, -0.96141921), 1e-5)
    angle = 2 * np.arcsin(0.5**0.5 * ellipj(ellipk(0.5) - G**0.5 * table.t, 0.5)[0])
    close(table["b1.x"], -np.sin(angle), 1e-5)


@pytest.mark.parametrize(("count", "top"), [(2, (0.328458, 0.944519)), (40, (0.180513, 0.983573))])
def test_benchmark_a02(run, count, top):
    close(2 * last(run(four_bars(count), "dynamics", 10, 0.025), "b1", "x y"), top, 1e-3)


def test_a_step_that_lands_on_a_singular_pose_costs_no_energy(run):
    flat = quad(lambda angle: (1 + 7 / 3 * G * (1 - np.cos(angle))) ** -0.5, 0, np.pi / 2)[0]
    table = run(four_bars(2), "dynamics", 2 * flat, flat / 60, 2)
    phi, omega = last(table, "b1", "phi omega")
    close(table["b1.phi"][1], 0, 1e-6)
    close(1.5 * omega**2 + 3.5 * G * np.sin(phi), 1.5 + 3.5 * G, 1e-4)


def test_a_redundant_joint_changes_no_motion(run):
    """The middle of a ladder that slides down a wall moves on a circle, tied to it or not."""
    ladder = [body((np.cos(1), np.sin(1), -1), jbar=1 / 3)]
    walls = [one("AbsoluteX", 1, (-1, 0)), one("AbsoluteY", 1, (1, 0))]
    free = run(model(ladder, walls), "dynamics", step=0.02)
    tied = run(model(ladder, [*walls, one("AbsoluteDistance", 1, fun="1")]), "dynamics", step=0.02)
    close(tied["b1.phi"], free["b1.phi"], 1e-6)
    close(tied.filter(like=".fx").sum(axis=1), tied["b1.ax"])


@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_units_and_a_point_mass_do_not_matter(run, unit):
    bob = body((unit, 0, 0), 1, 1e-14 * unit**2)
    source = model([bob], pin(1, (-unit, 0)), gravity=[0, -G * unit])
    table = run(source, "dynamics", ellipk(0.5) / G**0.5, 0.02)
    close(last(table, "b1", "phi"), -np.pi / 2, 1e-5)


def test_a_start_off_the_constraints_is_projected_with_a_warning(run):
    source = model([body((3, 4, 0), v=(1, 0, 0))], [one("AbsoluteDistance", 1, fun="1")])
    with pytest.warns(bl.ModelWarning, match="line 1: the initial (position|velocity) of body 1"):
        table = run(source, "dynamics", 0.1)
    close(table[["b1.x", "b1.y", "b1.vx", "b1.vy"]].iloc[0], (0.6, 0.8, 0.64, -0.48))


def test_body_0_moves_if_the_file_defines_it(run):
    table = run({"bodies": [body((0, 0, 0)) | {"id": 0}]}, "dynamics", step=1)
    close(last(table, "b0", "y"), -G / 2)


def test_failures_name_the_time_and_keep_the_rows(run):
    def point(*joints):
        return model([body((1, 0, 0))], [one("AbsoluteAngle", 1), *joints])

    level, circle = one("AbsoluteY", 1), one("AbsoluteDistance", 1, fun="1")
    stiff = model([body((0, 0, 1))], [], [one("RSDA1", 1, theta0=0, k=1e60, c=0)])
    for source, kind, message, rows in [
        (point(level, circle | {"fun": "0.59-t"}), "kinematics", "0.6 of 1: .*positive dist", 3),
        (point(level | {"fun": "3*t"}, circle), "kinematics", "0.35 of 1: Newton.*locks up", 2),
        (point(level, level), "kinematics", "0 of 1: the Jacobian is singular", 0),
        (point(level | {"fun": "0*log(.3-t)"}), "dynamics", "0.3 of 1: .*not finite", 2),
        (point(level, level | {"fun": "1"}), "dynamics", "0 of 1: .*conflict", 0),
        (stiff, "dynamics", ".*shorter stepSize", 1),
    ]:
        with pytest.raises(bl.SolverError, match=f"stopped at t = {message}") as caught:
            run(source, kind)
        assert list(caught.value.run.t) == [0, 0.25, 0.5][:rows]
    for joints, count in (([level], "2: too few"), ([level] * 3, "4: too many")):
        with pytest.raises(bl.InputError, match=f"needs 3 equations.*give {count}"):
            run(point(*joints))


def test_the_units_section_agrees_with_the_platform_and_with_virtual_work(run):
    table, platform = run(mechanism.example("unit")[0], t=8, step=0.25, rows=16), fb.Platform()
    t = table.t.to_numpy()
    lengths = 0.275 + np.array([0.05 * np.sin(np.pi * t / 4), 0.02 * np.sin(np.pi * t / 2)])
    for (x, y, phi), wanted in zip(
        table[["b4.x", "b4.y", "b4.phi"]].values, lengths.T, strict=True
    ):
        close(platform.lengths((y, 0, -phi)), wanted[[0, 1, 1]], 1e-12)
        close(platform.frame((y, 0, -phi))[0], (x, 0, y), 1e-12)
    axis = 1j * np.exp(1j * table["b2.phi"].to_numpy())
    first = table["TranslationalJoint1.b2.fx"] * axis.real
    first += table["TranslationalJoint1.b2.fy"] * axis.imag
    power = first * 0.0125 * np.pi * np.cos(np.pi * t / 4)
    power += table["TranslationalJoint2.b3.fy"] * 0.01 * np.pi * np.cos(np.pi * t / 2)
    for part in read_model(mechanism.example("unit")[0]).bodies:
        vx, vy, omega, ax, ay, alpha = table.filter(regex=rf"^b{part.id}\.").values.T[3:]
        power -= part.mass * (vx * ax + vy * (ay + G)) + part.jbar * omega * alpha
    close(power, 0)


def test_a_warning_points_at_the_line_that_called_solve(run):
    with pytest.warns(bl.ModelWarning) as caught:
        run(model([body((3, 4, 0))], [one("AbsoluteDistance", 1, fun="1")]), "dynamics", 0.1)
    assert "mechanism.solve(" in linecache.getline(caught[0].filename, caught[0].lineno)


@pytest.mark.parametrize(("size", "arm"), [(1, 1e-17), (1e6, 0)])
def test_a_slide_sets_the_scale_of_a_mechanism_with_no_arms(run, size, arm):
    base = [*pin(1, (arm, 0)), one("AbsoluteAngle", 1, fun="t/2")]
    slide = two("TranslationalJoint", 1, 2, fun=f"{size}*(1+t^2)", vP1=(1, 0), vP2=(1, 0))
    table = run(model([body((0, 0, 0)), body((size, 0, 0))], [*base, slide]))
    close(last(table, "b2", "x y") / size, (2 * np.cos(0.5), 2 * np.sin(0.5)))
