"""The whole bed under its patient."""

from functools import cache

import ipywidgets as widgets
import numpy as np

from .. import _checks as check
from ..forcebed import Bed, Support, patient
from ..forcebed.mat import MMHG
from ._style import GREY, Plot, lines, mm, scene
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
    """The interface pressure over the units' outlines. The colours run up to `highest` Pa."""
    check.instance("support", support, Support)
    bed, corners = support.bed, np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
    outlines = bed.centres[..., None, :2] + corners * (bed.spacing - bed.gap) / 2
    plot = mat(support.mat, title, highest).add_trace(lines(outlines, GREY, 0.7, showlegend=False))
    x, y, _ = mm([support.patient.centres.min(0) - 0.2, support.patient.centres.max(0) + 0.2]).T
    return plot.update_layout(xaxis_range=x.tolist(), yaxis_range=y.tolist())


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
