"""Steps a second of a 30 × 30 SmartMesh, with its legality checked at every step."""

from dataclasses import replace
from time import process_time

import numpy as np

from bladderlib.companions import smartmesh as sm

PROFILE = [(-10, 0), (-6, 1.5), (-3, 4.5), (0, 6.5), (2, 7), (3.5, 6.5), (4, 5.5), (3.5, 4.3)]
PROFILE += [(2.5, 3), (2, 1.5), (2.5, 0)]


def main() -> None:
    linkage, soft = sm.Linkage(30), sm.Material(penalty=2e4, link=1)
    run = sm.Run(dt=0.0025, drag=1.5, ramp=25, attract=2, flatten=1)
    x, y = np.mgrid[-10:10:101j, -10:10:101j]
    hill = np.stack([x, y, 4 * np.cos(np.pi * x / 20) * np.cos(np.pi * y / 20)], -1)
    way = {"start": (14.5, 14.5, -4), "end": (14.5, 14.5, 0)}
    ball, solid = sm.Sphere(4, **way), sm.Polyhedron.under(hill, **way)
    wave = sm.Wave(PROFILE, 12, start=(12, 14.5, -7), end=(14, 14.5, 0))
    cases = {
        "overhanging wave": (wave, soft),
        "sphere": (ball, soft),
        "sphere, with damping and tetrahedra": (ball, replace(soft, damping=5, area=1, volume=1)),
        f"hill of {len(solid.triangles)} triangles": (solid, soft),
    }
    for name, (target, material) in cases.items():
        sm.simulate(linkage, target, replace(run, end_time=0.01), material)  # compiles, or loads
        began = process_time()
        plan = sm.simulate(linkage, target, run, material)
        rate = run.steps / (process_time() - began)
        print(f"{name}: {rate:.0f} steps a second (target 1000, the paper 11.5)\n  {plan}")


if __name__ == "__main__":
    main()
