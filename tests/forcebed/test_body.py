"""The sphere body: its shape, its poses and its collisions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation
from skimage.measure import points_in_poly

from bladderlib import InputError
from bladderlib.forcebed import body
from bladderlib.forcebed.body._turns import matrix

UNIT = body.default(stature=1, mass=1)
SQUARE = body.Polygon("SQUARE", [[0, 0, 0], [2, 0, 0], [2, 2, 0], [0, 2, 0]])
NOTCHED = np.array([[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]])


def ball(centre, radius=1):
    only = body.Segment("BALL", "ROOT", None, (0, 0, 0), 1, [[0, 0, 0, radius]])
    return body.Body([only]).pose(origin=centre)


def test_the_matrix_is_the_reports():
    assert_allclose(matrix([30, 20, 10])[0], [0.813798, 0.469846, -0.342020], atol=1e-6)
    angles = np.random.default_rng(0).uniform(-180, 180, (1000, 3))
    (cy, cp, cr), (sy, sp, sr) = np.cos(np.radians(angles.T)), np.sin(np.radians(angles.T))
    written = [
        [cp * cy, cp * sy, -sp],
        [sr * sp * cy - cr * sy, sr * sp * sy + cr * cy, sr * cp],
        [cr * sp * cy + sr * sy, cr * sp * sy - sr * cy, cr * cp],
    ]
    assert_allclose(matrix(angles), np.moveaxis(written, 2, 0), rtol=0, atol=1e-12)


def test_the_default_body():
    posed = UNIT.pose()
    assert (len(posed.radii), len(set(posed.segments)), len(UNIT.joints)) == (310, 19, 19)
    assert_allclose(posed.box, [[-0.06, -0.1575, -0.53], [0.114, 0.1575, 0.47]], atol=1e-6)
    assert posed.masses.sum() == pytest.approx(1, abs=1e-12)
    assert_allclose(posed.centre, [0.000809, 0, 0.029245], atol=1e-6)
    adult = body.default().pose(origin=(1, 2, 3))
    assert_allclose(adult.centres, 1.75 * posed.centres + [1, 2, 3])
    assert_allclose(adult.masses, 70 * posed.masses)


def test_a_bent_leg():
    joints = UNIT.pose({"LH": (0, -90, 0), "LK": (0, 90, 0)}).joints
    assert_allclose(
        [joints["LK"], joints["LA"]], [[0.245, 0.05, z] for z in (0, -0.246)], atol=1e-6
    )


def test_turning_the_root_turns_the_whole_pose():
    bent = {"LH": (10, -40, 20), "LK": (5, 60, 0), "W": (30, 10, 0)}
    turn = Rotation.from_euler("ZYX", (30, 20, 10), degrees=True)
    turned = UNIT.pose(bent | {"ROOT": (30, 20, 10)})
    assert_allclose(turned.centres, UNIT.pose(bent).centres @ turn.as_matrix().T, atol=1e-12)


def test_lying_on_a_floor():
    floor = body.Polygon("FLOOR", 10 * (SQUARE.vertices - [1, 1, 0.005]))
    hits = body.collisions(UNIT.pose({"ROOT": (0, -90, 0)}), [floor])
    assert {hit.kind for hit in hits} == {"overlap"}
    depths = {"LT": 0.008, "CT": 0.008, "UT": 0.010, "H": 0.002}
    assert {hit.segment: hit.depth for hit in hits} == pytest.approx(depths, abs=1e-6)


def test_self_collisions():
    assert not body.collisions(UNIT.pose())
    crossed = UNIT.pose({"LH": (0, 0, -15)})
    pairs = ["LUL-RUL", "LUL-RLL", "LLL-RUL", "LLL-RLL", "LF-RLL", "LF-RF"]
    assert [f"{hit.segment}-{hit.other}" for hit in body.collisions(crossed)] == pairs
    assert not body.collisions(crossed, itself=False)


@pytest.mark.parametrize(
    ("centre", "radius", "expected"),
    [
        ((1, 1, 1.5), 1, None),
        ((1, 1, 1), 1, ("touch", 0, (1, 1, 0))),
        ((1, 1, -1), 1, ("touch", 0, (1, 1, 0))),
        ((2.8, 1, 0.6), 1, ("edge", 0, (2, 1, 0))),
        ((2, 1, 1), 1, ("edge", 0, (2, 1, 0))),
        ((2.5, 1, 0.6), 1, ("overlap", 0.218975, (2, 1, 0))),
        ((2.7, 2.7, 0.6), 1, None),
        ((3, 1, 0), 5, ("overlap", 4, (2, 1, 0))),
    ],
)
def test_a_sphere_and_a_square(centre, radius, expected):
    hits = body.collisions(ball(centre, radius), [SQUARE])
    assert [hit.kind for hit in hits] == ([expected[0]] if expected else [])
    for hit in hits:
        assert_allclose([hit.depth, *hit.point], [expected[1], *expected[2]], atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_culling_loses_nothing_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    posed, rest = UNIT.pose({j: rng.uniform(-90, 90, 3) for j in UNIT.joints}), UNIT.pose()
    flat, scene, expected = 0.1 * NOTCHED, [], {}
    rim = np.linspace(flat, np.roll(flat, -1, axis=0), 100).reshape(-1, 2)
    for at in range(8):
        turn, shift = Rotation.random(rng=rng), rng.uniform(-0.2, 0.2, 3)
        scene.append(body.Polygon("U", turn.apply(np.pad(flat, [(0, 0), (0, 1)])) + shift))
        local = turn.inv().apply(posed.centres - shift)
        aside = cdist(local[:, :2], rim).min(axis=1) * ~points_in_poly(local[:, :2], flat)
        depth = posed.radii - np.hypot(aside, local[:, 2])
        expected |= {(s.name, at): depth[posed.segments == s.name].max() for s in UNIT.segments}
    reach = posed.radii[:, None] + posed.radii
    apart = cdist(rest.centres, rest.centres) >= reach
    depth = np.where(apart, reach - cdist(posed.centres, posed.centres), -1)
    for at, b in enumerate(UNIT.segments):
        for a in (a for a in UNIT.segments[:at] if a.name != b.parent):
            expected[a.name, b.name] = depth[posed.segments == a.name][
                :, posed.segments == b.name
            ].max()
    hits = body.collisions(posed, scene)
    found = {(h.segment, h.other if h.polygon is None else h.polygon): h.depth for h in hits}
    assert len(found) == len(hits) > 5
    assert_allclose(
        [found.get(k, 0) for k in expected], np.clip([*expected.values()], 0, 1), atol=3e-4
    )


@pytest.mark.parametrize(("x", "kind", "depth"), [(1, "touch", 0), (2, "overlap", 1)])
def test_two_segments_meet_in_the_middle(x, kind, depth):
    parts = [
        body.Segment("ARM", "J", "BASE", (0, 3, 0), 1, [[0, x, 0, 1]]),
        body.Segment("BASE", "ROOT", None, (0, 0, 0), 1, [[9, 0, 0, 1]]),
        body.Segment("POST", "K", "BASE", (0, 0, 0), 1, [[0, 0, 0, 1]]),
    ]
    (hit,) = body.collisions(body.Body(parts).pose({"J": (180, 0, 0)}))
    assert hit[:3] == ("ARM", "POST", kind)
    assert_allclose([hit.depth, *hit.point], [depth, 0, (3 - x) / 2, 0], atol=1e-9)


def test_a_report_has_a_line_for_each_polygon_even_of_one_name(tmp_path):
    report, file = body.collisions(ball((2.5, 1, 0.6)), [SQUARE, SQUARE]), tmp_path / "hits.tsv"
    line = "COLLISION\tBALL\tSQUARE\toverlap\t0.218975\t2.000000\t1.000000\t0.000000\n"
    assert report.save(file).read_text() == 2 * line
    with pytest.raises(InputError, match="already exists"):
        report.save(file)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: body.default(stature=0), "stature must be positive"),
        (lambda: UNIT.pose({"KNEE": (0, 0, 0)}), "unknown joint 'KNEE'"),
        (lambda: UNIT.pose({"LK": 90}), r"angles\['LK'\] must have shape"),
        (lambda: UNIT.pose({"LK": (0, np.nan, 0)}), "must be finite"),
        (lambda: UNIT.pose(origin=(0, 0)), "origin must have shape"),
        (lambda: body.collisions(UNIT), "posed must be a Posed"),
        (lambda: body.collisions(UNIT.pose(), "bed.json"), "each polygon must be a Polygon"),
        (lambda: body.Polygon("A\nCOLLISION", SQUARE.vertices), "one line of printable text"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call()
