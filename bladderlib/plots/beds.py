"""The whole bed under its patient."""

from functools import cache

import ipywidgets as widgets
import numpy as np
from scipy.spatial.distance import cdist
from skimage.measure import find_contours

from .. import _checks as check
from .._values import Floats
from ..forcebed import Bed, Support, patient
from ..forcebed.mat import MMHG
from ._style import GREY, INK, Plot, lines, mm, scene
from ._widget import Explorer, slider
from .drawings import _Parts
from .units import add_solid, add_unit, mat


def support(support: Support, title: str = "") -> Plot:
    """The bed as it is set, with the patient at rest on it."""
    check.instance("support", support, Support)
    bed, parts = support.bed, _Parts()
    for at in np.ndindex(bed.rows, bed.columns):
        add_unit(parts, bed.unit, support.setting.poses[at], support.shapes[at], bed.centres[at])
    add_solid(parts, support.patient)
    return scene(parts.traces(), title, "simulated", height=560)


def bed_map(support: Support, title: str = "", highest: float | None = None) -> Plot:
    """The interface pressure and the outlines of body and units. Colours end at `highest` Pa."""
    check.instance("support", support, Support)
    bed, corners = support.bed, np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
    outlines = bed.centres[..., None, :2] + corners * (bed.spacing - bed.gap) / 2
    plot = mat(support.mat, title, highest).add_trace(lines(outlines, GREY, 0.7, showlegend=False))
    centres, radii = support.patient.centres[:, :2], support.patient.radii
    plot.add_trace(lines(_outline(centres, radii), INK, 0.8, showlegend=False))
    x, y = mm([centres.min(0) - 0.15, centres.max(0) + 0.15]).T
    return plot.update_layout(xaxis_range=x.tolist(), yaxis_range=y.tolist())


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
        return [bed_map(found, f"level, at {pressure:g} Pa").update_layout(height=420)], status

    mass, stature = slider("mass (kg)", 70, 45, 100, 5), slider("stature (cm)", 175, 150, 200, 5)
    mass.continuous_update = stature.continuous_update = False
    pose = widgets.ToggleButtons(options=["back", "side"], description="pose")
    return Explorer(draw, mass=mass, stature=stature, pose=pose)
