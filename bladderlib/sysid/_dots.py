"""Dots in a fit: on a lattice that is known, or wherever on the wall they turn out to be."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .._values import Floats, Indices, Points
from ..dynamics.model import Bladder
from ..dynamics.results import Shape
from ..errors import InputError
from ..imaging._marks import marks_on_top
from ..mesh._box import even_top
from ..surface import Surface
from ._camera import Camera
from ._data import BLOCKS, Quantity, Values
from ._registration import Unmarked, Wall, closest
from .comparison import PITCH_TOLERANCE, Comparison, best_turn, compare, places

OFFSETS = ("offset.x", "offset.y", "offset.angle")


class Dots(Camera):
    """A dot is one draw however often it is seen, since a misplaced one stays misplaced."""

    name = "dots"
    advice = (
        "Check their pressures, the bladder's size, the pitch, and that the camera did not move."
    )

    def __init__(self, model: Bladder, seen: Mapping[int, Any]) -> None:
        self.grids = [one.grid for one in seen.values()]
        super().__init__(model, seen, [grid.points[grid.placed] for grid in self.grids])
        self.tolerable = 0.35 * self.grids[0].spacing

        # Number the cells as the first grid does, since another may start in another corner.
        laid, shape = places(self.grids, 0), self.grids[0].placed.shape
        first = np.column_stack([laid[0].reshape(-1, 2), np.ones(laid[0].size // 2)])
        to_cell = np.linalg.lstsq(first, np.indices(shape).reshape(2, -1).T)[0]
        cells = np.rint(self._by_row(laid) @ to_cell[:2] + to_cell[2]).astype(int)
        if (cells < 0).any() or (cells >= shape).any():
            raise InputError(
                "observations: their lattices lie different ways. Did the camera turn?"
            )
        self.draw, self.block = cells @ [shape[1], 1], (BLOCKS * cells // shape) @ [BLOCKS, 1]
        self.rows = np.full((len(seen), *shape), -1)
        self.rows[self.member, *cells.T] = np.arange(len(cells))

    def neighbours(self, shapes: list[Shape], match: Any) -> Indices:
        both_ways = self.rows, self.rows.mT
        pairs = np.hstack([[rows[:, 1:].ravel(), rows[:, :-1].ravel()] for rows in both_ways])
        return pairs[:, (pairs >= 0).all(axis=0)]

    def comparisons(self, values: Values, shapes: list[Shape]) -> list[Comparison]:
        each = zip(shapes, self.grids, self.predicted(values, shapes), strict=True)
        return [
            Comparison(shape, grid, self.pose(values), self.placed(values, grid.points), points)
            for shape, grid, points in each
        ]

    def predicted(self, values: Values, shapes: list[Shape]) -> list[Points]:
        """The model's point under each dot, (rows, columns, 3) for each grid."""
        raise NotImplementedError

    def _by_row(self, by_grid: list[Floats]) -> Floats:
        return np.vstack([own[grid.placed] for own, grid in zip(by_grid, self.grids, strict=True)])


class Lattice(Dots):
    """Drawn `pitch` apart about the middle of the top, unless the residuals show an offset."""

    suspects, optional = ("pitch", "camera_scale"), (OFFSETS[:2], OFFSETS[2:], OFFSETS)
    turn: int
    places: list[Floats]

    def __init__(self, model: Bladder, seen: Mapping[int, Any], pitch: float) -> None:
        super().__init__(model, seen)
        self.pitch, top = pitch, model.mesh.points[model.mesh.top]
        axes = np.array([(top[-1] - top[0]).sum(axis=0), (top[:, -1] - top[:, 0]).sum(axis=0)])
        self.axes = (axes / np.linalg.norm(axes, axis=1, keepdims=True))[:, :2]
        limits = pitch * (1 - PITCH_TOLERANCE), pitch * (1 + PITCH_TOLERANCE)
        shift = Quantity(0.0, "m", self.size, (-self.size / 2, self.size / 2))
        self.quantities["pitch"] = Quantity(pitch, "m", limits=limits)
        self.quantities |= zip(
            OFFSETS, [shift, shift, Quantity(0.0, "rad", 1.0, (-1, 1))], strict=True
        )

    def alone(self, member: int, shape: Shape) -> float:
        return compare(shape, self.grids[member], self.pitch).rms

    def aligned(self, values: Values, shapes: list[Shape]) -> Self:
        if self.base and any(values[name] for name in OFFSETS):
            return self
        turn, found = best_turn(shapes, self.grids, min(values["pitch"], self.pitch))
        if self.base and turn == self.turn:
            return self
        other = self.posed(found[0].pose)
        other.turn, other.places = turn, places(self.grids, turn)
        return other

    def match(self, values: Values, shapes: list[Shape]) -> Any:
        """Spares the pose's derivatives the work of the splines."""
        return self._key(values, shapes), self._by_row(self.predicted(values, shapes))

    def residuals(self, values: Values, shapes: list[Shape], match: Any) -> Floats:
        if self._key(values, shapes) != match[0]:
            match = self.match(values, shapes)
        return self.placed(values) - match[1]

    def predicted(self, values: Values, shapes: list[Shape]) -> list[Points]:
        x, y, angle = (values[name] for name in OFFSETS)
        turned = values["pitch"] * np.array(
            [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
        )
        mesh, found, on_top = shapes[0].model.mesh, [], dict[bytes, Floats]()
        for shape, own in zip(shapes, self.places, strict=True):
            if (key := own.tobytes()) not in on_top:
                on_top[key] = marks_on_top(mesh, own @ turned + self.axes @ [x, y]).clip(-0.5, 0.5)
            found.append(Surface(even_top(mesh, shape.x))(*np.moveaxis(on_top[key], -1, 0)))
        return found

    def _key(self, values: Values, shapes: list[Shape]) -> list[float]:
        return [*map(id, shapes), *(values[name] for name in ("pitch", *OFFSETS))]


class FreeDots(Dots, Unmarked):
    """Each dot belongs to the point of the wall that follows it best through all the captures."""

    advice = (
        "Check their pressures and units, the bladder's size, and that the camera did not move."
    )

    def __init__(self, model: Bladder, seen: Mapping[int, Any]) -> None:
        if not len(model.mesh.faces):
            raise InputError("model: dots need a mesh that has faces")
        super().__init__(model, seen)
        self.ups = self.grids[0].up * np.array([[1], [-1]])
        _, self.first, self.dot = np.unique(self.draw, return_index=True, return_inverse=True)

    def match(self, values: Values, shapes: list[Shape]) -> tuple[Indices, Floats, Floats]:
        """Each dot's nodes and their shares, and the directions in which it can slide."""
        placed, walls = self.placed(values), list(map(Wall, shapes))
        tracks, known = np.zeros((2, len(self.first), len(shapes), 3))
        tracks[self.dot, self.member], known[self.dot, self.member] = placed, 1
        near = np.vstack([wall.near(placed[self.member == at]) for at, wall in enumerate(walls)])
        last = np.zeros(len(self.first), int)
        np.maximum.at(last, self.dot, np.arange(len(placed)))
        x, known = np.hstack([shape.x for shape in shapes]), known.reshape(len(known), -1)
        faces, shares = closest(
            tracks.reshape(known.shape),
            known,
            x,
            walls[0].triangles,
            np.hstack([near[self.first], near[last]]),
        )
        nodes = walls[0].triangles[faces]
        sides = (x[nodes[:, 1:]] - x[nodes[:, :1]]) * known[:, None]
        return nodes, shares, np.linalg.qr(sides.mT)[0]

    def residuals(self, values: Values, shapes: list[Shape], match: Any) -> Floats:
        nodes, shares, slides = match
        feet = np.einsum("dk,cdka->dca", shares, np.array([shape.x[nodes] for shape in shapes]))
        arms = np.zeros(feet.shape)
        arms[self.dot, self.member] = self.placed(values) - feet[self.dot, self.member]
        slid = slides @ (slides.mT @ arms.reshape(len(arms), -1, 1))
        return (arms - slid.reshape(arms.shape))[self.dot, self.member]

    def noise(self, residuals: Floats) -> Floats:
        """The same in all directions, as `match` takes it to be."""
        return np.full(3, super().noise(residuals).max())

    def predicted(self, values: Values, shapes: list[Shape]) -> list[Points]:
        rows = self.placed(values) - self.residuals(values, shapes, self.match(values, shapes))
        found = [np.full(grid.points.shape, np.nan) for grid in self.grids]
        for at, grid in enumerate(self.grids):
            found[at][grid.placed] = rows[self.member == at]
        return found
