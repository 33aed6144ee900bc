"""The plates, balls and grips of a shape: in 3D, and cut through."""

from itertools import product
from typing import Any

import numpy as np

from .._values import Floats, Points
from ..dynamics.contact.fixtures import Ball, Grip, Plate
from ..dynamics.results import Shape
from ._scene import face_normals, solid
from ._style import GREY, PINK, Trace, grid_quads, lines, text

TURN = np.linspace(0, 2 * np.pi, 49)


def fixtures(shape: Shape, within: Any = None) -> list[Trace]:
    """A plate is a grid that spans the shape, and the points `within`."""
    traces, mesh = [], shape.model.mesh
    for name, fixture in shape.model.fixtures.items():
        look: dict[str, Any] = {"name": text(name), "hoverinfo": "name"}
        if isinstance(fixture, Plate):
            # Not a see-through face: in a saved picture, that blanks out parts of the next panel.
            a, b, c, d = corners = _plate(fixture, shape.x, within)
            bars = [np.linspace([a, b], [d, c], 5), np.linspace([a, d], [b, c], 5)]
            traces.append(lines(corners[[0, 1, 2, 3, 0]], "#66727c", 4, name=text(name)))
            traces.append(lines(bars, GREY, 1.5))
        elif isinstance(fixture, Ball):
            around, down = np.meshgrid(TURN, np.linspace(1e-3, np.pi - 1e-3, 25))
            unit = [np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)]
            points = fixture.centre + fixture.radius * np.dstack(unit).reshape(-1, 3)
            traces.append(solid(points, grid_quads(*around.shape), GREY, **look))
        elif isinstance(fixture, Grip):  # a layer on each side of the wall
            faces = mesh.faces[np.isin(mesh.faces, shape.model._grips[name]).all(axis=1)]
            lift = 0.005 * np.ptp(mesh.points, axis=0).max() * face_normals(shape.x, faces)[:, None]
            points = np.array([shape.x[faces] + lift, shape.x[faces] - lift]).reshape(-1, 3)
            loose = np.arange(len(points)).reshape(-1, faces.shape[1])
            traces.append(solid(points, loose, PINK, **look))
    return traces


def cut_through(fixture: Plate | Ball, x: Points, y: float) -> Floats:
    """(x, z) along a fixture's outline in the plane at `y`. Empty if it does not cross that."""
    if isinstance(fixture, Ball):
        if (square := fixture.radius**2 - (y - fixture.centre[1]) ** 2) <= 0:
            return np.empty((0, 2))
        return fixture.centre[::2] + np.sqrt(square) * np.c_[np.cos(TURN), np.sin(TURN)]
    normal = fixture._direction[::2]
    if (size := np.linalg.norm(normal)) < 0.1:
        return np.empty((0, 2))
    foot = normal / size**2 * ((fixture.point - [0, y, 0]) @ fixture._direction)
    along = np.array([-normal[1], normal[0]]) / size
    return foot + np.outer(_span(x[:, ::2] @ along), along)


def _plate(plate: Plate, x: Points, within: Any) -> Points:
    """The corners of the rectangle in which a plate is drawn."""
    normal = plate._direction
    first = np.cross(normal, np.eye(3)[np.abs(normal).argmin()])
    axes = np.array([first, np.cross(normal, first)]) / np.linalg.norm(first)
    seen = x if within is None else np.vstack([x, np.reshape(within, (-1, 3))])
    spans = [_span((seen - plate.point) @ axis) for axis in axes]
    return plate.point + np.array(list(product(*spans)))[[0, 1, 3, 2]] @ axes


def _span(values: Floats) -> Floats:
    return np.array([values.min(), values.max()]) + 0.04 * np.ptp(values) * np.array([-1, 1])
