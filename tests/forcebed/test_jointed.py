"""The jointed patient: its joints and flesh, on foam and on bladders."""

from dataclasses import replace

import numpy as np
import pytest

import bladderlib as bl
from bladderlib import forcebed as fb
from bladderlib.dynamics.contact._flesh import Grip, Pressing
from bladderlib.dynamics.contact._skeleton import STOP, Skeleton
from bladderlib.dynamics.contact.jointed import Anatomy, Jointed
from bladderlib.dynamics.rest import searching
from bladderlib.dynamics.solvers._search import Search
from bladderlib.dynamics.solvers._system import System
from bladderlib.forcebed.anatomy import MODULUS
from bladderlib.forcebed.lying import POSES

G = 9.80665
PERSON, BED = fb.patient(jointed=True), fb.Bed(fb.bed_unit(7, 4))
# Of thirteen people on their backs, in per cent (Pouyan et al., PhysioNet's pmd).
LEAST, MOST = np.array([[3, 28, 35, 8, 1], [7, 43, 53, 15, 5]])


@pytest.fixture(scope="module")
def foam():
    return fb.Mattress().solve(PERSON)


@pytest.fixture(scope="module")
def level():
    return BED.solve(PERSON, 2000)


def slopes(force, q, directions, step=1e-7):
    return np.transpose([force(q - step * d) - force(q + step * d) for d in directions]) / step / 2


@pytest.mark.parametrize("pose", POSES)
def test_it_starts_as_the_rigid_body_in_the_same_pose(pose):
    rigid, jointed = (fb.patient(1.6, 55, pose, flag) for flag in (False, True))
    assert np.ptp(jointed.centres - rigid.centres, axis=0).max() < 1e-12
    np.testing.assert_allclose(jointed.masses, rigid.masses)


@pytest.mark.parametrize("held", [True, False])
def test_the_skeletons_tangent_is_the_slope_of_its_force(held):
    body, rng = Skeleton(fb.patient(pose="side", jointed=True), G), np.random.default_rng(0)
    body.held, q = held, body.q + rng.normal(0, 0.06, len(body.q))

    def force(q):
        body.load(0.0, q, 0 * q, True)
        return body.force.copy()

    expected = slopes(force, q, np.eye(len(q)))
    force(q)
    assert body.beyond.any(), "some joints are to be on their stops"
    assert len(body.overlaps), "some limbs are to touch"
    np.testing.assert_allclose(body.tangent(), expected, atol=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize("vertical", [True, False])
def test_the_flesh_has_the_force_and_the_tangent_of_its_energy(foam, vertical):
    body, rng = Skeleton(foam.patient, G), np.random.default_rng(1)
    every, start = np.arange(len(body.radii)), body.q
    points = rng.uniform([-0.9, -0.3, 0], [0.9, 0.3, 0], (3000, 3))
    points[:, 2] = (body.centres[:, 2] - body.radii).min() + 0.015

    def press(q):
        body.load(0.0, q, 0 * q, True)
        unloaded = body.force.copy()
        pressing = Pressing(body, every, points, np.full(3000, 1e-4), 1e5, vertical)
        return pressing, body.force - unloaded, body.force.copy()

    directions = rng.normal(size=(4, len(start)))
    work = slopes(lambda q: press(q)[0].energy, start, directions)
    expected = slopes(lambda q: press(q)[2], start, directions)
    pressing, force, _ = press(start)
    _, own, jacobian = pressing.stiffness()
    assert len(pressing.loaded) > 50
    np.testing.assert_allclose(directions @ force, work, rtol=1e-5)
    found = (body.tangent() + jacobian.T @ own @ jacobian) @ directions.T
    np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


@pytest.mark.parametrize("stop", [2.0, 0.1])
def test_a_limb_droops_until_its_spring_and_its_stop_carry_it(stop):
    """A mass on a lever, whose root is held still."""
    ends, none = np.full((2, 3), stop), np.zeros((2, 3))
    spheres = np.array([[0, 0, 0, 0.05], [0.4, 0, 0, 0.05]])
    joints = np.array([-1, 0]), none, np.eye(3), none, none + 10, np.array([-ends, ends])
    anatomy = Anatomy(*joints, np.arange(2), spheres, np.array([1.0, 2.0]), np.ones(2))
    body = Skeleton(Jointed(anatomy, none[0], none, none[0]), G)
    body.held, body.freedoms = False, lambda: np.eye(9)[:, 6:]
    with searching("no rest", "settling") as bar:
        Search(System([], lambda t: [], {"body": body}), body.q, bar, lambda: None).settle(1e-9)
    angle = body.angles[1, 0]
    torque = 10 * angle + STOP * 3 * max(angle - stop, 0) ** 2
    assert torque == pytest.approx(2 * G * 0.4 * np.cos(angle))
    assert (angle > stop) == (stop < 1)


def test_skin_that_is_dragged_feels_coulomb_friction():
    ball = Jointed.of(fb.Solid.ball(0.1, 2, (0, 0, 0.095)), 1e6)
    plane = np.stack(np.meshgrid(*[np.arange(-0.1, 0.1, 0.005)] * 2, [0]), -1).reshape(-1, 3)
    grip, areas = Grip(ball._posture, plane, 0.0), np.full(len(plane), 0.005**2)

    def drag(body):
        forces = Pressing(
            Skeleton(body, G), np.arange(1), plane, areas, 1e6, False, 0.5, grip
        ).forces
        return forces[:, 0].sum() / -forces[:, 2].sum()

    assert drag(ball.moved([0.02, 0, 0])) == pytest.approx(0.5, rel=0.06)
    assert drag(ball) == pytest.approx(0, abs=1e-9)
    rolled = Jointed(
        ball._anatomy,
        np.add(ball._origin, [0.005, 0, 0]),
        np.array([[0.005 / 0.095, 0, 0]]),
        ball._laid,
    )
    assert abs(drag(rolled)) < 0.05


@pytest.mark.parametrize(("radius", "mass", "cell"), [(0.3, 20, 0.01), (0.5, 60, 0.0254)])
def test_a_ball_sinks_into_foam_as_far_as_its_cap_has_to(radius, mass, cell):
    rest = fb.Mattress(5e4, cell=cell).solve(fb.Solid.ball(radius, mass))
    depth, stiffness = radius - rest.patient.centre[2], 1 / (1 / 5e4 + 0.03 / MODULUS)
    assert stiffness * np.pi * depth**2 * (radius - depth / 3) == pytest.approx(mass * G, rel=0.01)
    assert rest.mat.pressure.sum() * cell**2 == pytest.approx(mass * G, rel=1e-4)
    assert rest.mat.peak == pytest.approx(stiffness * depth, rel=0.01)
    disc = np.pi * (radius**2 - (radius - depth / 2) ** 2)
    assert rest.mat.area_above(stiffness * depth / 2) == pytest.approx(disc, rel=0.04)


@pytest.mark.parametrize(("stature", "mass"), [(1.75, 70), (1.6, 55), (1.85, 90)])
def test_on_foam_the_load_is_shared_as_real_peoples_is(stature, mass):
    shares = 100 * fb.Mattress().solve(fb.patient(stature, mass, jointed=True)).mat.shares
    assert ((shares >= LEAST - 1) & (shares <= MOST + 1)).all(), shares


def test_on_foam_the_highest_pressures_are_at_the_bones(foam):
    peaks = foam.sites.peak
    assert (peaks.idxmax(), peaks.max()) == ("sacrum", pytest.approx(foam.mat.peak))
    assert peaks.trochanters == 0
    side = fb.Mattress().solve(fb.patient(pose="side", jointed=True))
    assert side.sites.peak.trochanters == pytest.approx(side.mat.peak, rel=0.01)
    assert side.sites.peak.sacrum == 0


def test_on_the_bed_the_sacrum_is_carried_and_everything_balances(level):
    assert level.sites.peak.sacrum > 2000  # the air's pressure
    assert np.abs(level.bed.centres[0, :, 1]).min() < 1e-12
    assert max(level.imbalance) < 1e-3
    mat = level.mat
    assert mat.pressure.sum() * 0.05**2 == pytest.approx(70 * G, rel=1e-4)
    middle = [np.average(a, weights=mat.pressure.sum(1 - i)) for i, a in enumerate([mat.x, mat.y])]
    np.testing.assert_allclose(middle, level.patient.centre[:2], atol=0.005)


def test_a_posed_limb_falls_onto_the_bed():
    raised = fb.patient(pose={"LH": (0, -20, 0)}, jointed=True)
    lying = BED.solve(raised, 3000).patient
    feet = [fb.body.default().pose({}).segments == name for name in ("LF", "RF")]
    before, after = (np.ptp([p.centres[foot, 2].min() for foot in feet]) for p in (raised, lying))
    assert before > 0.25
    assert after < before / 4


def test_relief_lowers_the_worst_site(level):
    relieved = fb.relieve(level, steps=5)
    assert relieved.sites.peak.max() < 0.75 * level.sites.peak.max()
    assert relieved.mat.peak < level.sites.peak.max() / 0.6  # what it counts for, off the sites
    assert relieved.mat.force == pytest.approx(70 * G, rel=1e-4)


def test_a_whole_relief_also_lowers_the_peak_anywhere(level):
    assert fb.relieve(level).mat.peak < level.mat.peak


def test_a_pose_that_no_person_could_hold_is_pointed_out():
    with pytest.warns(bl.ModelWarning, match="joint LK is 70° beyond a person's range"):
        fb.patient(pose={"LK": (0, -70, 0)}, jointed=True)


def test_face_down_no_site_is_lain_on_so_the_peak_is_relieved():
    prone = BED.solve(fb.patient(pose={"ROOT": (0, 90, 180)}, jointed=True), 2600)
    assert not prone.sites.peak.any()
    assert fb.relieve(prone, steps=1).mat.peak < prone.mat.peak


def test_legs_that_hang_over_the_end_are_pointed_out():
    bed = fb.Bed(BED.unit, rows=3, columns=3, offset=0)
    with bed._working() as bar:  # `solve` would refuse to lay them there
        system = bed._settle(PERSON.moved([0.38, 0, 0]), setting := bed.level(3400), None, bar)
    with pytest.warns(bl.ModelWarning, match="a limb has fallen"):
        bed._support(system, setting)


def on_a_slippery_slope():
    bed = replace(BED, unit=replace(BED.unit, contact=replace(BED.unit.contact, friction=0.02)))
    level = bed.level(4000)
    poses = level.poses + np.array([0, np.radians(25), 0])
    return bed.solve(fb.patient(mass=40, jointed=True), fb.Setting(poses, level.pressures))


@pytest.mark.parametrize(
    ("attempt", "error", "words"),
    [
        (lambda: BED.solve(PERSON, 500), bl.SolverError, "bottoms out on the plate of unit"),
        (lambda: BED.solve(PERSON.moved([0, 0.4, 0]), 2000), bl.InputError, "off the bed"),
        (lambda: fb.Mattress(1e4).solve(PERSON), bl.SolverError, "bottoms out.*Raise its stiff"),
        (lambda: fb.Mattress(thickness=150), bl.InputError, "metres"),
        (lambda: fb.Mattress(cell=25.4), bl.InputError, "metres"),
        (lambda: fb.Mattress(0), bl.InputError, "stiffness"),
        (lambda: fb.Mattress().solve(fb.patient()).sites, bl.InputError, "jointed=True"),
        (lambda: fb.patient(175, 70), bl.InputError, "in m and kg"),
        (lambda: fb.PressureMap([0, 1], [0, 1, 2], np.ones((3, 2))), bl.InputError, "shape"),
        (on_a_slippery_slope, bl.SolverError, "slides|fallen"),
        (lambda: fb.patient(jointed="yes"), bl.InputError, "jointed"),
    ],
)
def test_what_cannot_be_done_is_reported(attempt, error, words):
    with pytest.raises(error, match=words):
        attempt()
