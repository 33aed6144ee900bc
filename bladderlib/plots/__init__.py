"""Interactive figures of meshes, shapes, scans, fits and beds, and sliders that redraw them.

Most functions return a plotly figure, which a notebook shows when it ends a cell, and which
plotly's own methods can change. They take lengths in m, and draw them in mm. A panel's title says
where its data came from: measured, simulated, synthetic or schematic.

`panels` lays figures out side by side, and `save` writes one to a file. `explore`, and the
functions whose names begin with it, return widgets, which need a running notebook.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._layout import figure, panels
    from ._widget import explore, slider
    from .beds import bed_map, explore_bed, support
    from .bodies import body, explore_pose, picture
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
    from .export import save, save_gif
    from .fits import budget, residuals
    from .frames import depth, frame
    from .linkages import linkage
    from .materials import material_tests
    from .meshes import facets, mesh
    from .scans import dot_map, overlay, plan, points, scan, strain
    from .shapes import animate, sections, shape
    from .smartmeshes import smartmesh, smartmesh_section
    from .units import mat, play, state, track

__all__ = [
    "CapturePanel",
    "animate",
    "bed",
    "bed_map",
    "body",
    "budget",
    "camera_rig",
    "curves",
    "depth",
    "dot_map",
    "energy",
    "explore",
    "explore_bed",
    "explore_bladder",
    "explore_families",
    "explore_mesh",
    "explore_oscillator",
    "explore_overlay",
    "explore_pose",
    "facets",
    "figure",
    "flat_net",
    "frame",
    "ledger",
    "linkage",
    "manipulation",
    "mat",
    "material_tests",
    "mesh",
    "oscillator",
    "overlay",
    "panels",
    "picture",
    "plan",
    "play",
    "points",
    "prototype",
    "residuals",
    "save",
    "save_gif",
    "scan",
    "sections",
    "shape",
    "slider",
    "smartmesh",
    "smartmesh_section",
    "spring_pattern",
    "state",
    "strain",
    "support",
    "track",
    "triangle",
    "unit",
]

# Each loads on first use, so that a first figure does not wait for the camera's and fits' imports.
_HOMES = {
    "_layout": ["figure", "panels"],
    "capturing": ["CapturePanel"],
    "charts": ["curves", "energy", "ledger"],
    "diagrams": ["flat_net", "oscillator", "spring_pattern", "triangle"],
    "drawings": ["bed", "camera_rig", "manipulation", "prototype", "unit"],
    "explorers": [
        "explore_bladder",
        "explore_families",
        "explore_mesh",
        "explore_oscillator",
        "explore_overlay",
    ],
    "export": ["save", "save_gif"],
    "fits": ["budget", "residuals"],
    "frames": ["depth", "frame"],
    "scans": ["dot_map", "overlay", "plan", "points", "scan", "strain"],
    "materials": ["material_tests"],
    "meshes": ["facets", "mesh"],
    "shapes": ["animate", "sections", "shape"],
    "_widget": ["explore", "slider"],
    "linkages": ["linkage"],
    "bodies": ["body", "explore_pose", "picture"],
    "smartmeshes": ["smartmesh", "smartmesh_section"],
    "beds": ["bed_map", "explore_bed", "support"],
    "units": ["mat", "play", "state", "track"],
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{home}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
