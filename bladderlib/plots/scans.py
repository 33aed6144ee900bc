"""Scans, alone and laid on simulated shapes."""

from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Points
from ..errors import InputError
from ..imaging import Grid, Strain, fit_surface
from ..imaging.grid import rim, upright
from ..surface import Surface
from ..sysid import Comparison
from ._style import (
    AMBER,
    BLUE,
    GREY,
    INK,
    LABEL_COLORS,
    SKIN,
    Plot,
    Trace,
    colored_links,
    colors,
    dots,
    drawing,
    grid_quads,
    lines,
    mm,
    scene,
    solid,
    text,
)
from .shapes import edges


def points(points: Any, title: str = "", label: str = "measured") -> Plot:
    """Loose points, (P, 3) in m, as they are."""
    points = check.shaped("points", points, (None, 3), holes=True)
    return scene([dots(points, LABEL_COLORS.get(label, INK), 1.8)], title, label)


def scan(grid: Grid, title: str = "", within: Any = None) -> Plot:
    """A grid as a surface, coloured by its height above its outer ring.

    `within` lists other grids that the axes must take in, so that panels can share one scale.
    """
    x = _standing(grid)
    quads = grid_quads(*grid.placed.shape)
    whole = quads[grid.placed.ravel()[quads].all(axis=1)]
    filled = np.where(np.isnan(x), np.nanmean(x, axis=(0, 1)), x)
    height = mm(filled[..., 2])
    axis = colors("height above the outer ring (mm)", height.min(), height.max())
    others = None if within is None else np.vstack([_standing(g).reshape(-1, 3) for g in within])
    return scene([solid(filled, whole, height)], title, grid.label, others, "low", coloraxis=axis)


def plan(grid: Grid, title: str = "", rejected: bool = True) -> Plot:
    """A grid from above, with the gap shaded between each edge and its chord.

    With `rejected`, the points that were left off the lattice are crossed.
    """
    x = _standing(grid)[..., :2]
    smooth = _standing(grid, fit_surface(grid).resample(30))[..., :2]
    sides = [np.rot90(smooth, turn)[0, [*range(30), 0]] for turn in range(4)]
    traces = [
        lines(sides, INK, 1, fill="toself", fillcolor=AMBER),
        dots(x, LABEL_COLORS[grid.label], 3),
    ]
    if rejected and len(grid.rejected):
        strays = _standing(grid, grid.rejected)[:, :2]
        traces.append(dots(strays, INK, 9, marker={"symbol": "x"}, name="rejected"))
    return drawing(traces, title, grid.label, height=460)


def dot_map(
    grid: Grid, values: Any, quantity: str, title: str = "", label: str | None = None
) -> Plot:
    """A value for each dot, (rows, columns), from above. `quantity` names it and its unit."""
    x = _standing(grid)
    values = check.shaped("values", values, grid.placed.shape, holes=True)
    shown = grid.placed & np.isfinite(values)
    if not shown.any():
        raise InputError("values holds no number at any placed dot")
    low, high = values[shown].min(), values[shown].max()
    axis = colors(quantity, min(low, 0), high, diverging=low < 0)
    size = min(300 / max(values.shape), 24)
    cells = dots(x[shown][:, :2], values[shown], size, marker={"symbol": "square"})
    cells["hovertemplate"] = "%{marker.color:.3g}<extra></extra>"
    return drawing([cells], title, label or grid.label, coloraxis=axis, height=400)


def strain(strain: Strain, title: str = "", smoothed: bool = True) -> Plot:
    """Each link's strain from above, with the noise level in the title."""
    check.instance("strain", strain, Strain)
    values, noise = (strain.smooth, strain.noise) if smoothed else (strain.raw, strain.raw_noise)
    ends = _standing(strain.grid).reshape(-1, 3)[strain.links, :2]
    shown = np.isfinite(values) & np.isfinite(ends).all(axis=(1, 2))
    limit = np.percentile(np.abs(100 * values[shown]), 99)
    axis = colors("strain (%)", -limit, limit, diverging=True)
    traces = colored_links(ends[shown], 100 * values[shown], axis, 3)
    title = f"{title or ('smoothed' if smoothed else 'raw')}, noise ±{100 * noise:.1f} %"
    return drawing(traces, title, strain.grid.label, coloraxis=axis, height=520)


def overlay(comparison: Comparison, view: str = "above", title: str = "") -> Plot:
    """A scan on a shape.

    `view` is "above" or "below" (3D), "top" or "side" (projections), "section" (a cut through the
    middle), or "residuals" (a map of the height errors).
    """
    check.instance("comparison", comparison, Comparison)
    check.option("view", view, ("above", "below", "top", "side", "section", "residuals"))
    shape, label, measured = comparison.shape, comparison.grid.label, comparison.measured
    if view == "residuals":
        errors = mm(comparison.residuals[..., 2])
        title = f"{title + ': ' if title else ''}{label} less simulated"
        plot = dot_map(Grid(measured, (0, 0, 1), label=label), errors, "height error (mm)")
        return plot.update_layout(title_text=text(title))
    seen = {"color": LABEL_COLORS[label], "name": label}
    if view in ("above", "below"):
        mesh = shape.model.mesh
        quads = mesh.quads if view == "above" else mesh.top.ravel()[grid_quads(*mesh.top.shape)]
        traces = [
            solid(shape.x, quads, SKIN, name="simulated"),
            lines(shape.x[edges(mesh)], INK if view == "above" else GREY, 1.5),
            dots(measured, size=1.6, **seen),
        ]
        return scene(traces, title, None, eye=view)
    axes = [0, 1] if view == "top" else [0, 2]
    if view == "section":
        traces = _section(comparison)
        measured = measured[
            np.abs(comparison.predicted[..., 1] - shape.top[..., 1].mean())
            < 0.75 * comparison.grid.spacing
        ]
    else:
        wires = shape.x[edges(shape.model.mesh)]
        traces = [lines(wires[..., axes], BLUE, 0.8, name="simulated", opacity=0.75)]
    traces.append(dots(measured[..., axes], size=4 if view == "section" else 2.8, **seen))
    return drawing(
        traces, title, None, "xy" if view == "top" else "xz", height=460 if view == "top" else 360
    )


def _section(comparison: Comparison) -> list[Trace]:
    """The top's spline along its middle, and the two walls where that plane meets them."""
    shape, mesh = comparison.shape, comparison.shape.model.mesh
    middle = Surface(shape.top)(0, np.linspace(-0.5, 0.5, 80))
    ends = mesh.points[edges(mesh)]
    offset = np.abs(ends[..., 1] - mesh.points[:, 1].mean()).max(axis=1)
    upright_edges = np.ptp(ends[..., 2], axis=1) > 0
    walls = edges(mesh)[
        upright_edges & (offset <= offset[upright_edges].min(initial=np.inf) + 1e-9)
    ]
    return [
        lines(middle[:, ::2], BLUE, 2, name="simulated"),
        lines(shape.x[walls][..., ::2], BLUE, 2),
    ]


def _standing(grid: Grid, points: Points | None = None) -> Points:
    """Points of the grid's frame with z up, and the origin in the middle of its outer ring."""
    check.instance("grid", grid, Grid)
    return ((grid.points if points is None else points) - rim(grid).mean(axis=0)) @ upright(
        grid.up
    ).T
