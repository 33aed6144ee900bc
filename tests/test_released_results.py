"""The last release's results still hold, to the solvers' own tolerances.

Each case gives {quantity: (value, how far it may lie from the recorded one)}, by public names
alone, so that any release can run it. expected/README.md says how to record them.
Pressure maps are left out: that release's held the normal force, and not the vertical one.
"""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import bladderlib as bl
from bladderlib import forcebed as fb

RECORD = Path(__file__).parent / "expected" / "released.npz"
G = 9.80665
AIRS = {
    "regulated": bl.Air(),
    "sealed": bl.Air("sealed"),
    "thesis": bl.Air("thesis"),
    "equal": bl.Air("thesis", "equal"),
    "hull": bl.Air("thesis", "equal", "hull"),
}
SPRINGS, SHELL = bl.Springs(1000, 800), bl.Shell(2.9e5, 4.3e-3)
REGIONS = bl.Shell({"top": 2e5, "walls": 4e5, "rim": 6e5}, 3e-3, yeoh=(2e4, 1e3))


def cloth(mesh, air="regulated", springs=SPRINGS, **options):
    return bl.Bladder(mesh, springs, air=AIRS[air], mass=0.1785, **options)


def rubber(mesh, air="regulated", shell=SHELL, **options):
    return bl.Bladder(mesh, shell, air=AIRS[air], **options)


def rest(model, *pressures):
    """From cold at the first pressure, and then each from the last.

    The search ends when the forces are rounding errors, which leaves the softest mode within
    10 nm. The pressure's tolerance is what that does to sealed air.
    """
    shapes = [None]
    for pressure in pressures:
        shapes.append(bl.equilibrium(model, pressure, start=shapes[-1]))
    return {
        "x": ([shape.x for shape in shapes[1:]], 1e-8),
        "volume": ([shape.volume for shape in shapes[1:]], 1e-9),
        "pressure": ([shape.pressure for shape in shapes[1:]], 1e-2),
    }


def audit(run, share):
    """Every column, to a share of the largest energy."""
    table = bl.energy.audit(run)
    return {name: (table[name], share * table.abs().max().max()) for name in table}


def run(model, pressure, t_end, from_rest=None):
    """Each step errs by up to 1e-8 of 0.2 m, or 1e-9 m/s. Allow a hundred steps' worth.

    Sealed air is stiff: its pressure and its work magnify an error in the volume.
    """
    start = None if from_rest is None else bl.equilibrium(model, from_rest)
    result = bl.simulate(model, pressure, t_end, output_step=t_end / 4, start=start)
    return audit(result, 3e-5) | {
        "x": (result.x[1:], 2e-7),
        "v": (result.v[1:], 1e-5),
        "pressure": (result.pressure, 0.02),
    }


def unit_rest(unit, *arguments):
    """Forces cancel to 1e-7 of the weight. Friction, though, takes hold at wherever they cancel
    to 1e-4, and that share of the bladder's size is about 10 µm."""
    state = unit.rest(*arguments)
    if not state.solid:
        return {"x": (state.x, 2e-7)}
    return {
        "x": (state.x, 1e-5),
        "solid": (state.solid.centres, 1e-5),
        "force": (state.force, 1e-6 * state.solid.mass * G),
    }


def motion(result, metres, share):
    """Places to so many metres, and the rest to a share of their largest."""
    table, last = result.table, result.states[-1]
    velocity = table[["vx", "vy", "vz"]].to_numpy()
    return audit(result, share) | {
        "x": (last.x, metres),
        "solid": (table[["x", "y", "z"]], metres),
        "actuators": (table.filter(like="actuator"), metres),
        "velocity": (velocity, 10 * share * np.abs(velocity).max()),
    }


RUBBER, CLOTH = fb.Unit(rubber(bl.box_mesh(7, 4))), fb.Unit(cloth(bl.box_mesh(6, 4)))
LIMP = fb.Unit(bl.Bladder(bl.box_mesh(7, 3), bl.Springs(30, 3), mass=0.5))
BLOCK = fb.Solid([(x, y, 0) for x in (-0.03, 0.05) for y in (-0.04, 0.04)], 0.02, 0.2)


def dropped_ball():
    """Each step errs by up to 3e-6 m + 1e-5 of 0.5 m. Allow ten steps' worth."""
    ball = fb.Solid.ball(0.03, 0.1, (0.02, 0.01, 0.5), spin=(0, 20, 0))
    return motion(RUBBER.simulate(RUBBER.rest(100), 0.3, solid=ball), 1e-4, 2e-3)


def moving_plate():
    """The tolerances are the dropped ball's."""
    start = CLOTH.rest(200, BLOCK)
    move = fb.Move([0, 1], [start.pose, (0.285, 0.1, -0.05)])
    return motion(CLOTH.simulate(start, 1.1, move=move, output_step=0.1), 1e-4, 2e-3)


def closed_loop():
    """Feedback's usual tolerances are loose, so ask for those of the dropped ball."""

    def law(t, state):
        return (0.28, state.place[1] + 0.05 * t, -state.place[0]), 400 + 100 * t

    start = RUBBER.rest(400, BLOCK)
    result = fb.closed_loop(start, law, 0.6, output_step=0.1, rtol=1e-5, atol=3e-6)
    return motion(result, 1e-4, 2e-3)


def steering():
    """At the usual tolerances, a step's speeds may err by 5 mm/s: 2 mm in ten samples."""
    table = fb.steer(RUBBER.rest(80, fb.Solid.ball(0.03, 0.01)), (-0.05, 0.02), 1.6).table
    return {"place": (table[["place_x", "place_y"]], 2e-3)}


def bed(rows, columns, patient, pressure, tilt=0.0):
    """Friction takes hold at wherever the forces cancel to 1e-4 of the weight, on each unit. A
    long body is loosely held, and may lie 0.1 mm away for that."""
    bed = fb.Bed(fb.bed_unit(7, 4), rows, columns)
    poses = bed.level(pressure).poses.copy()
    poses[0, :, 2] = tilt
    support = bed.solve(patient(), fb.Setting(poses, np.full((rows, columns), pressure)))
    weight = support.patient.mass * G
    return {
        "shapes": (support.shapes[:, :, :: 1 + rows * columns // 8], 2e-4),
        "patient": (support.patient.centres, 1e-4),
        "forces": (support.forces, 1e-3 * weight),
        "moments": (support.moments, 1e-3 * weight * 0.5),
    }


def log():
    along = np.linspace(-0.42, 0.42, 13)
    return fb.Solid([(x, y, 0.1 * x * x) for x in along for y in (-0.05, 0.05)], 0.06, 16)


BOX, SMALL = bl.box_mesh(10, 10), bl.box_mesh(5, 4, (0.3, 0.2, 0.1))
SHEET, BALL = bl.sheet_mesh(7), bl.sphere_mesh(5)
RAMP = bl.Schedule([0, 0.2], [50, 400])
CASES = {
    **{
        f"rest-springs-{air}-{pressure}": partial(rest, cloth(BOX, air), pressure)
        for air in ("regulated", "sealed", "equal")
        for pressure in (0, 20, 500)
    },
    **{
        f"rest-springs-small-{air}": partial(rest, cloth(SMALL, air), 300, 330, 1500, 10)
        for air in AIRS
    },
    **{
        f"rest-shell-{air}": partial(rest, rubber(bl.box_mesh(6, 4), air), 300, 330, 2000, 0)
        for air in ("regulated", "sealed", "thesis", "equal")
    },
    "rest-springs-high": partial(rest, cloth(BOX, "equal"), 31_000),
    "rest-springs-deflating": partial(rest, cloth(bl.box_mesh(8, 6)), 500, 50, 5, 0),
    "rest-springs-12": partial(rest, cloth(bl.box_mesh(12, 12)), 100),
    "rest-springs-ridge": partial(
        rest, cloth(SMALL, springs=bl.Springs({"structural": 900, "shear": 300, "ridge": 4e3})), 200
    ),
    "rest-springs-sheet": partial(rest, cloth(SHEET), 0, 500, -100),
    "rest-springs-sheet-sealed": partial(rest, cloth(SHEET, "sealed"), 2000),
    "rest-springs-sphere": partial(rest, cloth(BALL, "sealed", gravity=0), 5000),
    "rest-shell-10-limp": partial(rest, rubber(BOX), 0),
    "rest-shell-10": partial(rest, rubber(BOX), 1000),
    "rest-shell-regions": partial(rest, rubber(bl.box_mesh(12, 6), shell=REGIONS), 800),
    "rest-shell-sheet": partial(rest, rubber(SHEET), 0, 500),
    "rest-shell-sphere": partial(rest, rubber(BALL, gravity=0), 3000),
    **{f"run-springs-{air}": partial(run, cloth(SMALL, air), RAMP, 0.4) for air in AIRS},
    "run-springs-step": partial(run, cloth(bl.box_mesh(6, 5), "equal"), 1000, 2, from_rest=100),
    "run-springs-function": partial(run, cloth(SMALL), lambda t: 200 + 100 * np.sin(9 * t), 1),
    "run-springs-sheet": partial(run, cloth(SHEET, springs=bl.Springs(462, 66.3)), RAMP, 0.4),
    "run-shell": partial(run, rubber(SMALL), RAMP, 0.4),
    "run-shell-sealed": partial(run, rubber(SMALL, "sealed"), RAMP, 0.1, from_rest=50),
    "unit-empty-tilted": partial(unit_rest, RUBBER, 300, None, (0.3, 0.2, -0.1)),
    "unit-ball": partial(unit_rest, RUBBER, 80, fb.Solid.ball(0.03, 0.01)),
    "unit-heavy-ball": partial(unit_rest, RUBBER, 700, fb.Solid.ball(0.12, 1.0)),
    "unit-block": partial(unit_rest, CLOTH, 400, BLOCK),
    "unit-block-tilted": partial(unit_rest, RUBBER, 400, BLOCK, (0.275, 0.02, 0.05)),
    "unit-block-sealed": partial(unit_rest, fb.Unit(rubber(SMALL, "sealed")), 400, BLOCK),
    "unit-block-equal": partial(unit_rest, fb.Unit(cloth(SMALL, "equal")), 400, BLOCK),
    "unit-grounded": partial(unit_rest, LIMP, -30),
    "unit-grounded-ball": partial(unit_rest, LIMP, 60, fb.Solid.ball(0.05, 3.0)),
    "motion-dropped-ball": dropped_ball,
    "motion-moving-plate": moving_plate,
    "motion-closed-loop": closed_loop,
    "motion-steering": steering,
    "bed-strip": partial(bed, 3, 1, log, 1800),
    "bed-strip-tilted": partial(bed, 3, 1, log, 2500, tilt=0.1),
    "bed-patient": partial(bed, 7, 4, fb.patient, 3000),
}


def results(case):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", bl.ModelWarning)  # limp bladders cross themselves
        return CASES[case]()


@pytest.mark.parametrize("case", CASES)
def test_the_last_release_is_reproduced(case):
    with np.load(RECORD) as file:
        recorded = {key.split("/")[1]: file[key] for key in file if key.startswith(f"{case}/")}
    assert recorded, "this case has not been recorded"
    found = results(case)
    for name, expected in recorded.items():
        value, tolerance = found[name]
        np.testing.assert_allclose(value, expected, rtol=0, atol=tolerance, err_msg=name)


if __name__ == "__main__":
    print("Recording from", Path(bl.__file__).parent)
    arrays = {
        f"{case}/{name}": np.asarray(value)
        for case in CASES
        for name, (value, _) in results(case).items()
    }
    np.savez_compressed(RECORD, **arrays)
