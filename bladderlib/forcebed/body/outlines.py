"""Line drawings in SVG: the outlines of spheres and the edges of polygons."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from ... import _checks as check
from ..._files import PathLike, atomic, writable
from ..._values import Floats, Mask
from .camera import Camera, View, on_sphere
from .model import Posed
from .pictures import suffix
from .polygons import Polygon, scene_of

MAX_SAMPLES = 2048  # along one line
BIAS = 0.01  # in pixels of depth, so that a surface does not hide its own outline


@dataclass(frozen=True)
class Drawing:
    """A line drawing, as `draw` gives it. A notebook shows it as a picture.

    Parameters
    ----------
    svg
        The SVG document, with a titled group for each segment and polygon.
    """

    svg: str = field(repr=False)

    def save(self, path: PathLike, *, overwrite: bool = False) -> Path:
        """Write the drawing.

        Parameters
        ----------
        path
            A file whose name ends in ``.svg``.
        overwrite
            Whether to replace a file that exists.

        Returns
        -------
        pathlib.Path
            The file.
        """
        suffix(file := writable(path, overwrite), ".svg")
        with atomic(file) as scratch:
            scratch.write_bytes(self.svg.encode())
        return file

    def _repr_svg_(self) -> str:
        return self.svg


def draw(
    posed: Posed, camera: Camera, polygons: Iterable[Polygon] = (), *, hide: bool = True
) -> Drawing:
    """Draw the outlines of a body's spheres, and the edges of polygons.

    Parameters
    ----------
    posed
        The body in its pose.
    camera
        The view, and the picture's size.
    polygons
        The surroundings.
    hide
        Whether to leave out what lies behind a surface. Lines are tested about once a pixel.

    Returns
    -------
    Drawing
        True arcs and straight lines. Its ``svg`` is the document, and ``save(path)`` writes that.

    Examples
    --------
    >>> from bladderlib.forcebed import body
    >>> drawing = body.draw(body.default().pose(), body.Camera(eye=(3, 0, 0)), hide=False)
    >>> drawing.svg.count("<circle")
    310
    """
    check.instance("posed", posed, Posed)
    view, scene = View(camera), scene_of(polygons)
    centres, radii = view(posed.centres), view.scale * posed.radii
    curves = [_ring(centre, radius) for centre, radius in zip(centres, radii, strict=True)]
    for polygon in scene:
        corners = view(polygon.vertices)
        ends = zip(corners, np.roll(corners, -1, axis=0), strict=True)
        curves += [_edge(a, b, camera.pixels) for a, b in ends]
    samples = np.vstack(curves)
    seen = samples[:, 2] >= -BIAS
    if hide:
        seen &= samples[:, 2] <= _nearest(samples, view, centres, radii, scene) + BIAS
    parts = zip(curves, np.split(seen, np.cumsum([len(c) for c in curves])[:-1]), strict=True)

    across, down = map(str, camera.pixels)
    size = {"width": across, "height": down}
    root = Element("svg", size, xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {across} {down}")
    SubElement(root, "rect", size, fill="white")

    def group(title: str) -> Element:
        made = SubElement(root, "g", {"stroke-width": "0.7"}, fill="none", stroke="black")
        SubElement(made, "title").text = title
        return made

    groups = {segment.name: group(segment.name) for segment in posed.body.segments}
    for name, centre, radius in zip(posed.segments, centres, radii, strict=True):
        ring, shown = next(parts)
        if shown.all():
            _add(groups[name], "circle", cx=centre[0], cy=centre[1], r=radius)
            continue
        start = int(shown.argmin())  # a hidden sample, so that no arc runs over the seam
        arc, step = f"A{radius:.2f} {radius:.2f} 0 0 1", 2 * np.pi / len(ring)
        for a, b in _runs(np.roll(shown, -start)):
            # Half a sample more at each end joins the arcs of neighbouring spheres. They go in
            # quarter turns at most, since rounding its ends would bend a half turn out of true.
            angle = step * (start + np.linspace(a - 0.5, b + 0.5, 4 * (b - a) // len(ring) + 2))
            stops = centre[:2] + radius * np.column_stack([np.cos(angle), np.sin(angle)])
            steps = arc.join(f" {x:z.2f} {y:z.2f} " for x, y in stops)
            SubElement(groups[name], "path", d=f"M{steps}".strip())
    for polygon in scene:
        parent = group(polygon.name)
        for _ in polygon.vertices:
            line, shown = next(parts)
            for a, b in _runs(shown):
                _add(parent, "line", x1=line[a, 0], y1=line[a, 1], x2=line[b, 0], y2=line[b, 1])
    return Drawing(tostring(root, "unicode"))


def _add(parent: Element, tag: str, **sizes: float) -> None:
    SubElement(parent, tag, {name: f"{value:z.2f}" for name, value in sizes.items()})


def _ring(centre: Floats, radius: float) -> Floats:
    angle = np.linspace(0, 2 * np.pi, int(np.clip(2 * np.pi * radius, 16, MAX_SAMPLES)), False)
    return centre + radius * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])


def _edge(a: Floats, b: Floats, pixels: tuple[int, int]) -> Floats:
    """Samples of the part that is in the picture: a floor may be far larger than the view."""
    low, high = 0.0, 1.0
    for start, change, size in zip(a, b - a, (*pixels, np.inf), strict=True):
        if abs(change) > BIAS:
            enters, leaves = sorted([-start / change, (size - start) / change])
            low, high = max(low, enters), min(high, leaves)
        elif not -BIAS <= start <= size + BIAS:
            high = -1.0
    count = int(min((high - low) * np.hypot(*(b - a)[:2]), MAX_SAMPLES)) + 2 if low < high else 0
    return a + np.linspace(low, high, count)[:, None] * (b - a)


def _nearest(
    samples: Floats, view: View, centres: Floats, radii: Floats, scene: list[Polygon]
) -> Floats:
    """The least depth of any surface at each sample. Pixels' centres would fray the outlines."""
    order = samples[:, 0].argsort()
    x, y, depth = samples[order, 0], samples[order, 1], np.full(len(order), np.inf)
    for centre, radius in zip(centres, radii, strict=True):
        at = slice(*x.searchsorted([centre[0] - radius, centre[0] + radius]))
        depth[at] = np.minimum(depth[at], on_sphere(x[at], y[at], centre, radius)[0])
    for polygon in scene:
        at = slice(*x.searchsorted(np.sort(view(polygon.vertices)[:, 0])[[0, -1]]))
        depth[at] = np.minimum(depth[at], view.on_polygon(x[at], y[at], polygon)[0])
    return depth[order.argsort()]


def _runs(shown: Mask) -> list[tuple[int, int]]:
    """The first and the last index of each stretch that is shown."""
    changes = np.flatnonzero(np.diff(shown, prepend=False, append=False)).reshape(-1, 2)
    return [(a, b - 1) for a, b in changes.tolist()]
