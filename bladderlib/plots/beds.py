"""The whole bed under its patient."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from skimage.measure import find_contours, marching_cubes

from .. import _checks as check
from .._values import Floats
from ..forcebed import Bed, Solid, Support, body, patient
from ..forcebed.mat import MMHG
from ._scene import scene, solid
from ._style import BLUE, INK, Plot, Trace, dots, drawing, lines, note
from ._widget import Explorer, explore, slider
from .drawings import SILICONE, _Parts
from .units import SQUARE, add_platform, mat

FLESH, SHIRT, TROUSERS = "#e0ac88", "#fbf7ee", "#3d4657"
EYE = (0.35, -1.0, 1.05)
# The default body's segments, in the groups that are each drawn as one surface.
CLOTHES = [
    ("H N LLA LHD RLA RHD LF RF", FLESH),
    ("UT CT LSM RSM", SHIRT),
    ("LUA RUA", SHIRT),
    ("LT LUL LLL RUL RLL", TROUSERS),
]


def support(support: Support, title: str = "") -> Plot:
    """The bed as it is set, with the patient at rest on it.

    The patient's spheres are drawn as one smooth skin. The clothes are only colour.
    """
    check.instance("support", support, Support)
    bed, parts, poses = support.bed, _Parts(), support.setting.poses
    for at in np.ndindex(bed.rows, bed.columns):
        add_platform(parts, bed.unit, poses[at], bed.centres[at])
        centre, rotation = bed.unit.platform._frame(*poses[at])
        nodes = bed.centres[at] + centre + support.shapes[at] @ rotation.T
        parts.add(nodes, bed.unit.model.mesh.faces, SILICONE)
    lying, up = support.patient, np.array([0, 0, 1])
    actuator = bed.centres[0, 0] + bed.unit.platform._ends(poses[0, 0])[2]
    height = poses[-1, -1, 0] + support.shapes[-1, -1, :, 2].max()
    width, largest = 1e3 * (bed.spacing[0] - bed.gap), lying.radii.argmax()
    notes = [
        note(bed.centres[-1, -1] + height * up, f"air bladder,<br>{width:.0f} mm wide", 0, 70),
        note(lying.centres[largest] + lying.radii[largest] * up, "patient", 150, 118),
        note([0.8, 0.2] @ actuator, "three actuators<br>under each plate", 20, -65),
    ]
    traces = parts.traces() + _patient_traces(lying)
    return scene(traces, title, "simulated", eye=EYE, rulers=False, notes=notes, height=520)


def bed_map(support: Support, title: str = "", highest: float | None = None) -> Plot:
    """The interface pressure, with the outlines of body and units, and a ring round the peak.

    The colours end at `highest` Pa, by default the peak.
    """
    check.instance("support", support, Support)
    bed, reading = support.bed, support.mat
    centres, radii = support.patient.centres[:, :2], support.patient.radii
    units = bed.centres[..., None, :2] + SQUARE * (bed.spacing - bed.gap) / 2
    i, j = np.nonzero(reading.pressure >= 0.999 * reading.peak)  # left and right often tie
    ring = {"symbol": "circle-open", "line": {"width": 2.5}}
    outline = lines(_outline(centres, radii), INK, 1.2)
    room = np.array([centres.min(axis=0) - 0.09, centres.max(axis=0) + 0.09])
    squares = mat(reading, highest=highest)
    scale = squares.layout.coloraxis.to_plotly_json()
    plot = drawing([outline], title, "simulated", within=room, coloraxis=scale)
    marks = [
        lines(units, "#b4bdc5", 1),
        dots(np.c_[reading.x[i], reading.y[j]], BLUE, 20, marker=ring),
    ]
    return plot.add_traces([squares.data[-1], *(mark | {"showlegend": False} for mark in marks)])


def _patient_traces(lying: Solid) -> list[Trace]:
    """Any solid but the default body is all one colour."""
    usual = body.default().pose({})
    if len(usual.radii) != len(lying.radii) or np.ptp(usual.radii / lying.radii) > 1e-9:
        return [_skin(lying.centres, lying.radii, FLESH)]
    groups = [(np.isin(usual.segments, names.split()), color) for names, color in CLOTHES]
    return [_skin(lying.centres[mine], lying.radii[mine], color) for mine, color in groups]


def _skin(centres: Floats, radii: Floats, color: str) -> Trace:
    """The surface of some spheres' union, with its creases smoothed over about a centimetre."""
    low, high = (centres - radii[:, None]).min(axis=0), (centres + radii[:, None]).max(axis=0)
    step = max(min(0.01, radii.min() / 2), (high - low).max() / 250)
    low, high = low - 4 * step, high + 4 * step
    axes = [np.arange(a, b, step) for a, b in zip(low, high, strict=True)]
    outside = np.full([len(axis) for axis in axes], 4 * step)  # the distance to the nearest sphere
    for centre, radius in zip(centres, radii.clip(1.5 * step), strict=True):
        near = [np.abs(a - c) < radius + 4 * step for a, c in zip(axes, centre, strict=True)]
        x, y, z = np.ix_(*(a[n] - c for a, n, c in zip(axes, near, centre, strict=True)))
        box = np.ix_(*near)
        outside[box] = np.minimum(outside[box], np.sqrt(x**2 + y**2 + z**2) - radius)
    points, faces, *_ = marching_cubes(gaussian_filter(outside, 0.8), step / 10)
    return solid(low + step * points, faces, color)


def _outline(centres: Floats, radii: Floats, step: float = 0.01) -> Floats:
    """The edge of some discs' union, with a row of NaN after each loop."""
    low, high = centres.min(0) - 2 * radii.max(), centres.max(0) + 2 * radii.max()
    plan = np.stack(np.meshgrid(*map(np.arange, low, high, [step] * 2), indexing="ij"), axis=-1)
    outside = (cdist(plan.reshape(-1, 2), centres) - radii).min(axis=1).reshape(plan.shape[:2])
    loops = [np.vstack([loop, [np.nan] * 2]) for loop in find_contours(outside, 0)]
    return low + step * np.vstack([np.empty((0, 2)), *loops])


def explore_bed(bed: Bed, pressure: float = 3000.0) -> Explorer:
    """The level bed's map, for a patient's mass, stature and pose. Each move takes some seconds."""
    check.instance("bed", bed, Bed)

    @cache
    def draw(mass: float, stature: float, pose: str) -> tuple[list[Plot], str]:
        found = bed.solve(patient(stature / 100, mass, pose), pressure)
        status = (
            f"Peak {found.mat.peak / 1e3:.1f} kPa ({found.mat.peak / MMHG:.0f} mmHg); "
            f"{1e4 * found.mat.area_above():.0f} cm² above 32 mmHg; "
            f"{1e3 * found.clearance:.0f} mm clear of the plates."
        )
        return [bed_map(found, f"level, at {pressure:g} Pa")], status

    mass, stature = slider("mass (kg)", 70, 45, 100, 5), slider("stature (cm)", 175, 150, 200, 5)
    mass.continuous_update = stature.continuous_update = False
    return explore(draw, mass=mass, stature=stature, pose=["back", "side"])
