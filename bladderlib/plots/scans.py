"""Scans, alone and laid on simulated shapes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from plotly.colors import sequential
from scipy import ndimage

from .. import _checks as check
from .._values import Points
from ..errors import InputError
from ..imaging import Grid, Strain, fit_surface
from ..imaging._smooth import default_degree, smooth
from ..imaging.grid import rim, upright
from ..sysid import Comparison
from . import _views
from ._scene import Eye, scene, solid
from ._style import (
    INK,
    LABEL_COLORS,
    Plot,
    chart,
    colored_links,
    colors,
    dots,
    drawing,
    evenly,
    grid_quads,
    lines,
    mm,
    text,
)

VIEWS = "above", "below", "top", "side", "section", "residuals"
EYES = {"above": (-0.6, -1.6, 1.25), "below": (-0.3, -0.55, -1.6)}


def points(points: ArrayLike, title: str = "", label: str = "measured") -> Plot:
    """Draw loose points in 3D, in the frame that they are given in.

    Parameters
    ----------
    points
        Their positions, (P, 3) in m. Those that hold NaN are left out.
    title
        The panel's title.
    label
        Where they came from: "measured", "simulated", "synthetic" or "schematic".

    Examples
    --------
    >>> import bladderlib as bl
    >>> figure = bl.plots.points(bl.box_mesh(5, 3).points, "nodes", label="schematic")
    """
    points = check.shaped("points", points, (None, 3), holes=True)
    return scene([dots(points, LABEL_COLORS.get(label, INK), 1.8)], title, label)


def scan(
    grid: Grid, title: str = "", within: Sequence[Grid] | None = None, datum: Grid | None = None
) -> Plot:
    """Draw a scan as a surface, coloured by height. Lone missing dots are filled in; a gap is not.

    Parameters
    ----------
    grid
        The scan's lattice of dots.
    title
        The panel's title.
    within
        Other grids that the axes must take in, so that panels can share one scale.
    datum
        A grid from the same camera position, whose outer ring is the zero of height. By default
        each grid has its own.
    """
    x = _filled(grid, datum)
    quads, known = grid_quads(*grid.placed.shape), np.isfinite(x[..., 2])
    height = mm(np.where(known, x[..., 2], x[known, 2].mean()))
    quantity = "height above the outer ring (mm)" if datum is None else "height, z (mm)"
    axis = colors(quantity, height.min(), height.max())
    axis["colorscale"] = sequential.Viridis[2:]  # its darkest end would hide the lines
    lifted = x + np.array([0, 0, 0.08 * grid.spacing])
    traces = [solid(x, quads[known.ravel()[quads].all(axis=1)], height)]
    for threads in (lifted, lifted.swapaxes(0, 1)):
        chosen = evenly(len(threads), 9)
        traces += [lines(threads[chosen], INK, 1.5), lines(threads[[0, -1]], INK, 3)]
    others = _all(within, datum)
    return scene(traces, title, grid.label, others, (-0.95, -1.6, 0.5), coloraxis=axis)


def plan(
    grid: Grid, title: str = "", rejected: bool = True, within: Sequence[Grid] | None = None
) -> Plot:
    """Draw a scan from above, to show how its edges bow.

    The gap between each edge and the straight line through its corners is shaded.

    Parameters
    ----------
    grid
        The scan's lattice of dots.
    title
        The panel's title.
    rejected
        Whether to cross the points that were left off the lattice. One that lies far outside it
        is drawn at the panel's border.
    within
        Other grids that the axes must take in, so that panels can share one scale.
    """
    x = _standing(grid)[..., :2]
    fitted = _standing(grid, fit_surface(grid).resample(30))[..., :2]
    sides = np.array([np.rot90(fitted, turn)[0, [*range(30), 0]] for turn in range(4)])
    traces = [
        lines(sides, INK, 0.6, fill="toself", fillcolor="#f5b800"),
        dots(x, LABEL_COLORS[grid.label], 2.6, opacity=0.55),
    ]
    reach = 1.06 * np.nanmax(np.abs(_all([grid, *(within or [])])[:, :2]), axis=0)
    if rejected and len(grid.rejected):
        strays = _standing(grid, grid.rejected)[:, :2].clip(-reach, reach)
        traces.append(dots(strays, INK, 10, marker={"symbol": "x"}, name="rejected point"))
    return drawing(traces, title, grid.label, within=[-reach, reach])


def dot_map(
    grid: Grid,
    values: ArrayLike,
    quantity: str,
    title: str = "",
    label: str | None = None,
    limits: tuple[float, float] | None = None,
) -> Plot:
    """Draw a value for each dot of a scan, as a map from above with one square cell for each.

    The lattice is drawn square to the axes. A small hole takes the mean of the cells around it.

    Parameters
    ----------
    grid
        The scan's lattice of dots.
    values, quantity
        An array of (rows, columns), and its name with its unit.
    title
        The panel's title.
    label
        "measured", "simulated", "synthetic" or "schematic". By default it is the grid's.
    limits
        The values at the two ends of the colour scale. By default it runs from 0 to the greatest,
        or if any value is negative, equally far to either side of 0.
    """
    x = _standing(grid)[..., :2]
    values = check.shaped("values", values, grid.placed.shape, holes=True)
    shown = grid.placed & np.isfinite(values)
    if not shown.any():
        raise InputError("values holds no number at any placed dot")
    low, high = values[shown].min(), values[shown].max()
    axis = colors(quantity, min(low, 0), high, diverging=low < 0)
    if limits is not None:
        axis["cmin"], axis["cmax"] = check.shaped("limits", limits, (2,))

    total, known = (ndimage.uniform_filter(a, 3) for a in (np.where(shown, values, 0), 1.0 * shown))
    cells = np.where(shown, values, total / np.where(known > 0.5, known, np.nan))
    down, along = (np.nanmean(np.diff(x, axis=a), axis=(0, 1)) for a in (0, 1))
    if abs(down[0]) > abs(along[0]):
        cells, down, along = cells.T, along, down
    steps = np.copysign(np.linalg.norm([along, down], axis=1), [along[0], down[1]])
    half = steps * cells.shape[::-1] / 2
    (x0, y0), (dx, dy) = mm(steps / 2 - half), mm(steps)
    heatmap = {
        "type": "heatmap",
        "x": x0 + dx * np.arange(cells.shape[1]),
        "y": y0 + dy * np.arange(cells.shape[0]),
        "z": cells.astype(np.float32),
        "coloraxis": "coloraxis",
        "hovertemplate": "%{z:.3g}<extra></extra>",
    }
    xaxis, yaxis = (
        {"range": [-end, end], "constrain": "domain", "mirror": True, "nticks": 5}
        for end in np.abs(mm(half))
    )
    layout = {"xaxis": xaxis, "yaxis": yaxis | {"scaleanchor": "x"}, "height": 340}
    return chart(
        [heatmap], title, label or grid.label, "x (mm)", "y (mm)", coloraxis=axis, **layout
    )


def strain(
    strain: Strain, title: str = "", smoothed: bool = True, limit: float | None = None
) -> Plot:
    """Draw the links between a scan's neighbouring dots from above, coloured by their strain.

    Parameters
    ----------
    strain
        What `imaging.strain` returned.
    title
        The panel's title. By default it gives the strain's noise.
    smoothed
        Whether to show the smoothed strain, or the raw.
    limit
        The colours run from minus this to plus this, in %. By default they cover 99 % of the links.
    """
    check.instance("strain", strain, Strain)
    values, noise = (strain.smooth, strain.noise) if smoothed else (strain.raw, strain.raw_noise)
    ends = _filled(strain.grid).reshape(-1, 3)[strain.links, :2]
    shown = np.isfinite(values) & np.isfinite(ends).all(axis=(1, 2))
    if limit is None:
        limit = np.percentile(np.abs(100 * values[shown]), 99)
    limit = check.number("limit", limit, "non-negative")
    axis = colors("strain (%)", -limit, limit, diverging=True)
    traces = colored_links(ends[shown], 100 * values[shown], axis, 4.5)
    title = title or f"{'smoothed' if smoothed else 'raw'}, noise ±{100 * noise:.1f} %"
    return drawing(traces, title, strain.grid.label, coloraxis=axis)


def overlay(
    comparison: Comparison,
    view: str = "above",
    title: str = "",
    within: ArrayLike | None = None,
    eye: Eye | None = None,
    rulers: bool = True,
) -> Plot:
    """Draw a scan on a simulated shape, to show where they differ.

    Parameters
    ----------
    comparison
        From `sysid.compare`, or from a fit.
    view
        "above" or "below" (3D), "top" or "side" (projections), "section" (a cut through the
        middle), or "residuals" (a map of the height errors).
    title
        The panel's title.
    within
        Points, (P, 3) in m, that the axes must take in, so that panels can share one scale.
    eye, rulers
        For a 3D view, the viewer's direction as (x, y, z), and whether to draw its scales.
    """
    check.instance("comparison", comparison, Comparison)
    check.option("view", view, VIEWS)
    if within is not None:
        within = check.shaped("within", within, (None, 3))
    if view == "residuals":
        label, errors = comparison.grid.label, mm(comparison.residuals[..., 2])
        places = Grid(comparison.measured, (0, 0, 1), label=label)
        plot = dot_map(places, errors, f"height error: {label} less simulated (mm)")
        return plot.update_layout(title_text=text(title or "height error"))
    if view in EYES:
        traces = _views.in_space(comparison, below=view == "below")
        return scene(traces, title, None, within, EYES[view] if eye is None else eye, rulers)
    draw = {"top": _views.from_top, "side": _views.from_side, "section": _views.cut}[view]
    names, axes = ("xy", [0, 1]) if view == "top" else ("xz", [0, 2])
    return drawing(
        draw(comparison), title, None, names, None if within is None else within[:, axes]
    )


def _filled(grid: Grid, datum: Grid | None = None) -> Points:
    """The standing dots. One missing among mostly placed ones is taken from the smooth surface."""
    x = _standing(grid, datum=datum)
    lone = ~grid.placed & (ndimage.uniform_filter(1.0 * grid.placed, 3) > 0.5)
    x[lone] = smooth(x, grid.placed, default_degree(grid.placed.shape))[lone]
    return x


def _all(grids: Any, datum: Grid | None = None) -> Any:
    """The standing dots of several grids, (P, 3), or None for none."""
    if grids is None:
        return None
    return np.vstack([_standing(grid, datum=datum).reshape(-1, 3) for grid in grids])


def _standing(grid: Grid, points: Points | None = None, datum: Grid | None = None) -> Points:
    """Points of the grid's frame with z up, and the origin in the middle of the datum's ring."""
    check.instance("grid", grid, Grid)
    check.instance("datum", datum := grid if datum is None else datum, Grid)
    moved = (grid.points if points is None else points) - rim(datum).mean(axis=0)
    return moved @ upright(datum.up).T
