"""The distance from each dot to its point on the model, and the search that shrinks it."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from .._progress import progress_bar
from .._threads import one_thread
from .._values import Floats, Indices
from ..dynamics.results import Shape
from ..errors import InputError, SolverError
from ..mesh._box import even_top
from ..surface import Surface
from ._forward import Forward
from .comparison import Comparison, Pose, best_turn, places
from .observations import Observation

SOFT = 0.2  # of the pitch: beyond this distance, a dot's pull stops growing
BLOCKS = 4  # each way


@dataclass(frozen=True)
class Solution:
    """Where a search ended. `distances` (D, 3) and `slopes` (D, 3, z + pose) are by placed dot."""

    z: Floats
    pose: Pose
    turn: int
    shapes: list[Shape]
    tangents: list[Floats]
    distances: Floats
    slopes: Floats
    cost: float
    finished: bool


class Problem:
    """`dot` and `block` number each placed dot's cell, and the sixteenth of the grid it is in."""

    def __init__(self, forward: Forward, seen: Sequence[Observation], max_steps: int) -> None:
        self.forward, self.parameters, self.max_steps = forward, forward.parameters, max_steps
        self.grids = [one.grid for one in seen]
        self.mesh = self.parameters.start_model.mesh
        self.points = np.vstack([grid.points[grid.placed] for grid in self.grids])
        self.soft = SOFT * self.parameters.start_pitch
        self.weights: Floats = np.ones(len(self.points))

        # Number the cells as the first grid does, since another may start in another corner.
        laid, shape = places(self.mesh, self.grids, 0), self.grids[0].placed.shape
        first = np.column_stack([laid[0].reshape(-1, 2), np.ones(laid[0].size // 2)])
        to_cell = np.linalg.lstsq(first, np.indices(shape).reshape(2, -1).T)[0]
        uv = np.vstack([own[grid.placed] for own, grid in zip(laid, self.grids, strict=True)])
        cells = np.rint(uv @ to_cell[:2] + to_cell[2]).astype(int)
        if (cells < 0).any() or (cells >= shape).any():
            raise InputError(
                "observations: their lattices lie different ways. Did the camera turn?"
            )
        self.dot: Indices = cells @ [shape[1], 1]
        self.block: Indices = (BLOCKS * cells // shape) @ [BLOCKS, 1]
        self.capture = np.arange(len(seen)).repeat([grid.placed.sum() for grid in self.grids])

    def weighted(self, by_block: Floats) -> "Problem":
        other = copy(self)
        other.forward, other.weights = copy(self.forward), by_block[self.block]
        return other

    def comparisons(
        self, z: Floats, shapes: list[Shape], pose: Pose, turn: int
    ) -> list[Comparison]:
        found = []
        for grid, uv, at in zip(self.grids, self.on_top(z, turn), self.forward.index, strict=True):
            predicted = Surface(even_top(self.mesh, shapes[at].x))(uv[..., 0], uv[..., 1])
            found.append(Comparison(shapes[at], grid, pose, pose.apply(grid.points), predicted))
        return found

    def posed(self, z: Floats, shapes: list[Shape]) -> tuple[int, Pose]:
        own = [shapes[at] for at in self.forward.index]
        turn, found = best_turn(
            own, self.grids, min(self.parameters.pitch(z), self.parameters.start_pitch)
        )
        return turn, found[0].pose

    @one_thread()
    def solve(self, z: Floats, shapes: list[Shape], turn: int, pose: Pose) -> Solution:
        """Search from z, where the model has `shapes`."""
        search = _Search(self, z, shapes, turn, pose)
        free = np.full(6, np.inf)
        low, high = self.parameters.low, self.parameters.high.copy()
        if "pitch" in self.parameters.names:  # the dots must stay on the top
            at = self.parameters.physical
            widest = 0.5 / np.abs(self.on_top(0 * z, turn)[0]).max()
            high[at] = max(min(high[at], np.log(widest)), z[at] + 1e-9)
        with progress_bar("fitting: step {n}, {elapsed}") as search.bar:
            result = least_squares(
                search.residuals,
                np.zeros(len(z) + 6),
                search.jacobian,
                bounds=(np.append(low - z, -free), np.append(high - z, free)),
                ftol=1e-6,
                xtol=1e-7,
                gtol=None,
                max_nfev=self.max_steps,
            )
        return search.solution(result.x, result.cost, result.status > 0)

    def on_top(self, z: Floats, turn: int) -> list[Floats]:
        pitch = self.parameters.pitch(z)
        return [(pitch * uv).clip(-0.5, 0.5) for uv in places(self.mesh, self.grids, turn)]

    def by_dot(self, z: Floats, turn: int, shapes: list[Shape], tangents: Any = None) -> Floats:
        """The model's point under each dot, (D, 3); with `tangents`, its slopes (D, 3, z)."""
        parts = []
        for grid, uv, at in zip(self.grids, self.on_top(z, turn), self.forward.index, strict=True):
            surface, (u, v) = Surface(even_top(self.mesh, shapes[at].x)), uv[grid.placed].T
            if tangents is None:
                parts.append(surface(u, v))
                continue
            nodes = even_top(self.mesh, np.moveaxis(tangents[at], 0, -1))
            parts.append(np.tensordot(surface.weights(u, v), nodes, 2))
            if "pitch" in self.parameters.names:
                outward = u[:, None] * surface(u, v, du=1) + v[:, None] * surface(u, v, dv=1)
                parts[-1][..., self.parameters.physical] = outward
        return np.concatenate(parts)


class _Search:
    """Its unknowns are the step in z, then a small turn about the dots' middle, then a shift."""

    bar: Any

    def __init__(
        self, problem: Problem, z: Floats, shapes: list[Shape], turn: int, pose: Pose
    ) -> None:
        self.problem, self.z, self.turn, self.pose = problem, z, turn, pose
        placed = pose.apply(problem.points)
        self.middle = placed.mean(axis=0)
        self.arms, self.size = placed - self.middle, float(np.ptp(placed, axis=0).max())
        self.tried: tuple[Floats, list[Shape]] = np.zeros(len(z) + 6), shapes
        self.accepted: tuple[Any, ...] = ()

    def residuals(self, x: Floats) -> Floats:
        self.bar.update()
        if not np.array_equal(x, self.tried[0]):
            try:
                self.tried = x.copy(), self.problem.forward.shapes(self.z + x[:-6])
            except (SolverError, InputError):  # the optimiser answers with a shorter step
                return np.full(self.arms.size + len(self.problem.parameters.prior), np.nan)
        distances = self._distances(x, self.tried[1])
        prior = self.problem.parameters.prior @ (self.z + x[:-6])
        return np.append(distances * self._softened(distances)[0], prior)

    def jacobian(self, x: Floats) -> Floats:
        problem, z, shapes = self.problem, self.z + x[:-6], self.tried[1]
        tangents = problem.forward.slopes(z, shapes)
        arms, half = self._rotation(x).apply(self.arms), x[-6:-3] / 2
        spins = (np.eye(3) + np.cross(half, np.eye(3))) / (1 + half @ half)
        by_turn = np.cross(spins, arms[:, None]).mT
        by_shift = np.broadcast_to(self.size * np.eye(3), by_turn.shape)
        slopes = np.dstack([-problem.by_dot(z, self.turn, shapes, tangents), by_turn, by_shift])
        distances = self._distances(x, shapes)
        self.accepted = shapes, tangents, distances, slopes
        rows = (slopes * self._softened(distances)[1][..., None]).reshape(-1, len(x))
        return np.vstack([rows, np.pad(problem.parameters.prior, [(0, 0), (0, 6)])])

    def solution(self, x: Floats, cost: float, finished: bool) -> Solution:
        turned = self._rotation(x).as_matrix()
        shift = turned @ (self.pose.translation - self.middle) + self.middle + self.size * x[-3:]
        pose = Pose(turned @ self.pose.rotation, shift)
        shapes, tangents, distances, slopes = self.accepted
        z = self.z + x[:-6]
        return Solution(z, pose, self.turn, shapes, tangents, distances, slopes, cost, finished)

    def _rotation(self, x: Floats) -> Any:
        return Rotation.from_quat([*x[-6:-3] / 2, 1])

    def _distances(self, x: Floats, shapes: list[Shape]) -> Floats:
        measured = self._rotation(x).apply(self.arms) + self.middle + self.size * x[-3:]
        return measured - self.problem.by_dot(self.z + x[:-6], self.turn, shapes)

    def _softened(self, distances: Floats) -> tuple[Floats, Floats]:
        """The factor that turns a squared distance into its pseudo-Huber loss, and the slope."""
        root = np.sqrt(1 + (distances / self.problem.soft) ** 2)
        factor, weights = np.sqrt(2 / (1 + root)), np.sqrt(self.problem.weights)[:, None]
        return weights * factor, weights / (factor * root)
