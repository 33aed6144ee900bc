"""The whole bed under its patient."""

from functools import cache
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from skimage.measure import find_contours, marching_cubes

from .. import _checks as check
from .._values import Floats, Points
from ..dynamics.contact.jointed import Jointed
from ..forcebed import Bed, Solid, Support, patient
from ..forcebed.anatomy import BONES, FACING, bone_tips
from ..forcebed.mat import MMHG
from ..forcebed.mattress import FoamSupport
from ._arrangement import SMALL_FONT
from ._maps import SQUARE, mat, window
from ._person import FLESH, person
from ._platform import add_platform
from ._scene import scene, solid
from ._style import BLUE, INK, Plot, Trace, dots, grid_quads, lines, note
from ._widget import Explorer, explore, slider
from .drawings import SILICONE, _Parts

FOAM, DENT = "#b4d6be", "#5f8a70"
EYE = 0.22, -1.0, 1.05


class _LightParts(_Parts):
    """A whole bed's actuators are small, so they do without what cannot be seen."""

    def rod(self, base: Any, radius: float, length: float, color: str) -> None:
        self.turned(base, [radius, radius, 0], [0, length, length], color, sides=8)

    def ball(self, centre: Any, radius: float, color: str, sides: int = 8) -> None:
        pass


def support(support: Support | FoamSupport, title: str = "") -> Plot:
    """Draw the bed as it is set, or a foam mattress, with the patient at rest on it.

    The default body is drawn as a person in pyjamas. That is only a picture: what was solved for
    is the spheres inside it. Any other solid is drawn as one smooth skin over its spheres.

    Parameters
    ----------
    support
        What `Bed.solve`, `relieve` or `Mattress.solve` gives, or a step of a turn.
    title
        Written above the picture.
    """
    check.instance("support", support, Support, FoamSupport)
    lying = support.patient
    if isinstance(support, FoamSupport):
        traces, corner = _foam(support)
        notes = [note(corner, f"foam, {1e3 * support.mattress.thickness:.0f} mm thick", 15, -55)]
    else:
        bed, poses, traces = support.bed, support.setting.poses, _units(support)
        actuator = bed.centres[0, 0] + bed.unit.platform._ends(poses[0, 0])[2]
        top = bed.centres[-1, -1] + [0, 0, poses[-1, -1, 0] + support.shapes[-1, -1, :, 2].max()]
        notes = [
            note(top, f"air bladder,<br>{1e3 * (bed.spacing[0] - bed.gap):.0f} mm wide", -22, 62),
            note([0.8, 0.2] @ actuator, "three actuators<br>under each plate", 25, -62),
        ]
    traces += person(lying) or [_skin(lying.centres, lying.radii, FLESH)]
    return scene(traces, title, "simulated", eye=EYE, rulers=False, notes=notes, height=520)


def bed_map(
    support: Support | FoamSupport,
    title: str = "",
    highest: float | None = None,
    names: bool = True,
) -> Plot:
    """Draw the interface pressure, with the outlines of body and units, and a ring round the peak.

    A white dot marks each bony site that a jointed patient lies on.

    Parameters
    ----------
    support
        What `Bed.solve`, `relieve` or `Mattress.solve` gives, or a step of a turn.
    title
        Written above the map.
    highest
        The pressure in Pa at which the colours end. By default it is the peak.
    names
        Whether to name the bony sites. A panel of half the page's width has no room for that.
    """
    check.instance("support", support, Support, FoamSupport)
    check.instance("names", names, bool, np.bool_)
    reading, lying = support.mat, support.patient
    outline = _outline(lying.centres[:, :2], lying.radii)
    room = window(np.vstack([outline, *_as_laid(lying)]))
    i, j = np.nonzero(reading.pressure >= 0.999 * reading.peak)  # left and right often tie
    ring = {"symbol": "circle-open", "line": {"width": 2.5}}
    plot = mat(reading, title, highest, within=room)
    marks = [
        lines(outline, INK, 1.2),
        dots(np.c_[reading.x[i], reading.y[j]], BLUE, 20 if names else 13, marker=ring),
    ]
    if isinstance(lying, Jointed):
        tips, outward = bone_tips(lying._anatomy, lying._posture)
        down = sorted(np.flatnonzero(-outward[:, 2] > np.mean(FACING)), key=lambda i: tips[i, 1])
        sites, places = [BONES[i][0] for i in down], tips[down, :2]
        for site, (x, y) in dict(zip(sites, places, strict=True)).items() if names else ():
            below = site == "trochanters"  # or its name would cover the sacrum's
            end = [x, room[0, 1] + 0.035 if below else room[1, 1] - 0.035]
            marks.append(lines([[x, y], end], INK, 0.8, "dot"))
            plot.add_annotation(note(end, site, bgcolor="white", font={"size": SMALL_FONT}))
        style = {"marker": {"line": {"color": INK, "width": 1.3}}, "hoverinfo": "text"}
        marks.append(dots(places, "white", 7 if names else 4, text=sites, **style))
    if isinstance(support, Support):
        bed = support.bed
        units = bed.centres[..., None, :2] + SQUARE * (bed.spacing - bed.gap) / 2
        marks.insert(0, lines(units, "#b4bdc5", 1))
    return plot.add_traces([mark | {"showlegend": False} for mark in marks])


def _units(support: Support) -> list[Trace]:
    bed, parts, poses = support.bed, _LightParts(), support.setting.poses
    mesh, bladders = bed.unit.model.mesh, []
    for at in np.ndindex(bed.rows, bed.columns):
        add_platform(parts, bed.unit, poses[at], bed.centres[at])
        centre, rotation = bed.unit.platform._frame(*poses[at])
        bladders.append(bed.centres[at] + centre + support.shapes[at] @ rotation.T)
    faces = np.vstack([mesh.faces + i * len(mesh.points) for i in range(len(bladders))])
    return [*parts.traces(), solid(np.vstack(bladders), faces, SILICONE)]


def _foam(support: FoamSupport, step: float = 0.02) -> tuple[list[Trace], Points]:
    """A slab, dented by the spheres, and a point on its near side. The dent's rim is rounded."""
    centres, radii = support.patient.centres, support.patient.radii
    low, high = window(_outline(centres[:, :2], radii)) + np.array([[-0.05], [0.05]])
    plan = np.stack(np.meshgrid(*map(np.arange, low, high, [step] * 2), indexing="ij"), axis=-1)
    inside = radii**2 - cdist(plan.reshape(-1, 2), centres[:, :2]) ** 2
    under = np.where(inside > 0, centres[:, 2] - np.sqrt(inside.clip(0)), 0).min(axis=1).clip(max=0)
    top = np.dstack([plan, gaussian_filter(under.reshape(plan.shape[:2]), 2, mode="constant")])
    rim = np.vstack([np.rot90(top, turn)[0, :-1] for turn in range(4)] + [top[0, 0]])
    sides = np.array([rim, rim * [1, 1, 0] - [0, 0, support.mattress.thickness]])
    parts = _Parts()
    parts.add(sides, grid_quads(*sides.shape[:2]), FOAM)
    # Plotly casts no shadows, so the dent is darker instead.
    shade = {"colorscale": [FOAM, DENT], "cmin": 0, "cmax": 1, "showscale": False}
    depth = np.tanh(-top[..., 2] / 0.012).ravel().astype(np.float32)
    dented = solid(top, grid_quads(*top.shape[:2]), FOAM, intensity=depth, **shade)
    side = top[len(top) // 8, 0] - [0, 0, support.mattress.thickness / 2]
    return [*parts.traces(), dented], side


def _as_laid(lying: Solid) -> list[Floats]:
    """Corners round a jointed body before it settled, which are the same on any bed."""
    if not isinstance(lying, Jointed):
        return []
    plan = lying._anatomy.posture(lying._laid, lying._anatomy.resting).centres[:, :2]
    return [plan.min(axis=0) - 0.1, plan.max(axis=0) + 0.1]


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
    """Make controls for a rigid patient's mass, stature and pose, over a level bed's pressure map.

    Each move solves the whole bed, which takes some seconds.

    Parameters
    ----------
    bed
        The bed that the patient lies on.
    pressure
        The gauge pressure in every bladder, in Pa.
    """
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
