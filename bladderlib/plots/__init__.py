"""Figures and slider explorers. Each function returns a plotly figure, with lengths in mm."""

from ._layout import figure, panels
from .capturing import CapturePanel
from .charts import curves, energy, ledger
from .diagrams import flat_net, oscillator, spring_pattern, triangle
from .drawings import bed, camera_rig, manipulation, prototype, unit
from .explorers import (
    explore_bladder,
    explore_families,
    explore_mesh,
    explore_oscillator,
    explore_overlay,
)
from .export import save_gif
from .frames import depth, frame
from .scans import dot_map, overlay, plan, points, scan, strain
from .shapes import animate, facets, mesh, shape

__all__ = [
    "CapturePanel",
    "animate",
    "bed",
    "camera_rig",
    "curves",
    "depth",
    "dot_map",
    "energy",
    "explore_bladder",
    "explore_families",
    "explore_mesh",
    "explore_oscillator",
    "explore_overlay",
    "facets",
    "figure",
    "flat_net",
    "frame",
    "ledger",
    "manipulation",
    "mesh",
    "oscillator",
    "overlay",
    "panels",
    "plan",
    "points",
    "prototype",
    "save_gif",
    "scan",
    "shape",
    "spring_pattern",
    "strain",
    "triangle",
    "unit",
]
