"""What notebook 14 claims."""

import numpy as np

from bladderlib.plots import bodies


def met(posed, polygons):
    return {(segments[hit.segment], hit.other) for hit in body.collisions(posed, polygons)}


# The notebook's words are those that the pictures use.
assert segments == bodies.SEGMENTS
assert {code: name for name, code in joints.items()} == bodies.JOINTS
assert set(joints.values()) == set(patient.joints)
assert "left hip yaw" in in_seat.controls["LH yaw"].description
assert "chest and backrest" in in_seat.status.value

# Posing, and one sphere over a cushion.
assert np.allclose(reach, [hip[2] - knee[2], 0, ankle[2] - knee[2]])
assert np.allclose(origin - hip, reach)
assert np.allclose(overlaps["from the plane"], 20)
assert np.allclose(overlaps["library"][:2], overlaps["from the nearest point"][:2])
assert overlaps["from the nearest point"].iloc[2] < 0 and np.isnan(overlaps["library"].iloc[2])

# The seat and the bed, and what their controls are said to show.
assert np.isclose(max(hit.depth for hit in report), SINK)
assert {hit.kind for hit in report if hit.other == "floor"} == {"touch"}
assert {("chest", "backrest"), ("abdomen", "LUL"), ("abdomen", "RUL")} <= met(seated, seat)
leaning = patient.pose(coded(sitting | {"lower back": (0, 20, 0)}))
assert ("chest", "backrest") not in met(leaning, seat)
turned = patient.pose(coded(sitting | {"left hip": (-20, -90, 0)}))
assert ("left thigh", "RUL") in met(turned, [])
assert np.isclose(max(hit.depth for hit in on_mattress), SINK)
assert {segments[hit.segment] for hit in on_mattress} == {"pelvis", "abdomen", "chest", "head"}
for moved, contact in (
    ({"left hip": (0, 5, 0)}, ("left foot", "mattress")),
    ({"left shoulder": (0, 0, 25)}, ("left forearm", "rail")),
):
    assert contact in met(patient.pose(supine | coded(moved), lying.origin), bed)

# The depth buffer.
assert wrong[0] == 0 and wrong[1] > 500
assert np.array_equal(paint(pair), paint(pair[::-1]))
assert abs(area / np.pi - 1) < 1e-3
unit_ball = body.Body([body.Segment("ball", "ROOT", None, (0, 0, 0), 1, spheres=[(0, 0, 0, 1)])])
disc = body.render(unit_ball.pose(), rendered.camera)
assert abs(np.count_nonzero(disc.grey) / 50**2 / np.pi - 1) < 1e-3

# The crash.
assert np.allclose(keys[-1].angles["HP"], (0, 75 - 40, 0))
assert np.allclose(keys[-1].angles["LH"], (0, -105, 0))
assert list(crash) == [f"t = {10 * k} ms" for k in range(13)]
assert list(first_hits) == ["head"]
at_the_end = met(crash["t = 120 ms"], [*seat, dashboard])
assert ("head", "dashboard") in at_the_end
assert not at_the_end & {("chest", "backrest"), ("left foot", "floor"), ("right foot", "floor")}

# The exercise.
assert {segments[first.segment], segments[first.other]} == {"left foot", "right foot"}
