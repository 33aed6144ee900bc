"""The default body against 100 polygons and itself, and the cost of its pictures."""

from collections.abc import Callable
from functools import partial
from time import process_time

import numpy as np
from scipy.spatial.transform import Rotation

from bladderlib.forcebed import body

SEATED = {"LH": (0, -90, 0), "RH": (0, -90, 0), "LK": (0, 90, 0), "RK": (0, 90, 0)}


def milliseconds(work: Callable[[], object], repeats: int = 20) -> float:
    """The median of five batches, in CPU time."""
    work()
    batches = []
    for _ in range(5):
        began = process_time()
        for _ in range(repeats):
            work()
        batches.append(1e3 * (process_time() - began) / repeats)
    return float(np.median(batches))


def scattered(low: np.ndarray, high: np.ndarray) -> list[body.Polygon]:
    """Triangles to concave octagons, up to 0.4 m across, centred anywhere in a box."""
    rng, polygons = np.random.default_rng(0), []
    for at in range(100):
        angle = np.linspace(0, 2 * np.pi, 3 + at % 6, endpoint=False)
        flat = np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])
        star = Rotation.random(rng=rng).apply(rng.uniform(0.08, 0.2, (len(angle), 1)) * flat)
        polygons.append(body.Polygon(f"P{at}", star + rng.uniform(low, high)))
    return polygons


def main() -> None:
    patient = body.default()
    seated, lying = patient.pose(SEATED), patient.pose({"ROOT": (0, -90, 0)}, (0, 0, 0.07))
    tile = np.array([[0, 0, 0], [0.1, 0, 0], [0.1, 0.16, 0], [0, 0.16, 0]])
    corners = [(x / 10 - 1, 0.16 * y - 0.4, 0) for x in range(20) for y in range(5)]
    cases = {
        "seated in a 2 m cabin": (seated, scattered(-np.ones(3), np.ones(3))),
        "lying on tiles": (lying, [body.Polygon("TILE", tile + corner) for corner in corners]),
        "all within the body's own box": (seated, scattered(*seated.box)),
    }
    for name, (posed, polygons) in cases.items():
        check = partial(body.collisions, posed, polygons)
        print(f"{name}: {len(check())} collisions in {milliseconds(check):.2f} ms (target 5)")
    camera, cabin = body.Camera((3, -3, 1)), cases["seated in a 2 m cabin"][1]
    print(f"a pose: {milliseconds(partial(patient.pose, SEATED)):.2f} ms")
    for make in (body.render, body.draw):
        cost = milliseconds(partial(make, seated, camera, cabin), 1)
        print(f"{make.__name__}, 400 × 400 pixels, in the cabin: {cost:.0f} ms")


if __name__ == "__main__":
    main()
