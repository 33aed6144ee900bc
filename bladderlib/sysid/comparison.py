"""How far a simulated shape lies from a scan."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np
from scipy.spatial.transform import Rotation

from .. import _checks as check
from .._values import Floats, Points
from ..dynamics.results import Shape
from ..errors import InputError
from ..imaging import Grid
from ..imaging._marks import marks_on_top
from ..mesh import Mesh
from ..mesh._box import even_top
from ..surface import Surface

PITCH_TOLERANCE = 0.25
EDGE = 0.5 + 1e-12  # of the top, in its spline's coordinates
QUARTERS = [np.linalg.matrix_power([[0, 1], [-1, 0]], turn) for turn in range(4)]


@dataclass(frozen=True, eq=False)
class Pose:
    """The rigid motion from a scan's frame to the model's: x ↦ rotation·x + translation.

    Parameters
    ----------
    rotation
        The rotation matrix, (3, 3).
    translation
        Where the origin of the scan's frame lies in the model's, (3,) in m.
    """

    rotation: Floats
    translation: Floats

    def apply(self, points: Points) -> Points:
        """Move points from the scan's frame to the model's.

        Parameters
        ----------
        points
            (..., 3) in m, in the scan's frame.

        Returns
        -------
        ndarray
            The same points in the model's frame, (..., 3) in m.
        """
        return points @ self.rotation.T + self.translation


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """A scan of dots laid on a simulated shape, as `compare` returns it.

    Parameters
    ----------
    shape
        The simulated shape.
    grid
        The scan, in its own frame.
    pose
        The rigid motion from the scan's frame to the model's.
    measured
        The dots in the model's frame, (rows, columns, 3) in m, NaN at holes.
    predicted
        The model's points with the same material coordinates, (rows, columns, 3) in m: where the
        dots would be, had they been drawn on the model.
    """

    shape: Shape
    grid: Grid
    pose: Pose
    measured: Points
    predicted: Points

    @property
    def residuals(self) -> Points:
        """Measured less predicted, (rows, columns, 3) in m, in the model's frame."""
        return self.measured - self.predicted

    @property
    def rms(self) -> float:
        """Root mean square of the residuals in z, in m."""
        return float(np.sqrt(np.nanmean(self.residuals[..., 2] ** 2)))

    def __repr__(self) -> str:
        worst = 1e3 * np.nanmax(np.abs(self.residuals[..., 2]))
        errors = f"z error {1e3 * self.rms:.2f} mm RMS, {worst:.1f} mm at worst"
        return f"Comparison({self.grid.placed.sum()} dots, {errors})"


@overload
def compare(shape: Shape, grid: Grid, pitch: float = 0.009) -> Comparison: ...
@overload
def compare(
    shape: Sequence[Shape], grid: Sequence[Grid], pitch: float = 0.009
) -> list[Comparison]: ...
def compare(
    shape: Shape | Sequence[Shape], grid: Grid | Sequence[Grid], pitch: float = 0.009
) -> Comparison | list[Comparison]:
    """Lay a scan of dots on a simulated shape, to see how far apart they are.

    Each dot is compared with the same material point of the spline surface through the top nodes.
    The scan is moved by the rotation R and the translation t that minimise
    Σ ‖R·dot + t − point‖². Nothing in the model is fitted.

    Given a list of shapes and a list of grids from one camera position, it finds one pose for all.
    That is the stricter test: the model must also rise by the right amount.

    Parameters
    ----------
    shape
        A shape whose mesh has a top face, or a list of them.
    grid
        The scan, or a list with one for each shape.
    pitch
        How far apart the dots were drawn, in m. They are taken to be centred on the undeformed top.

    Returns
    -------
    Comparison or list of Comparison
        The pose and each dot's error. A list if lists were given.

    Examples
    --------
    A flat scan against a top that has bulged, with the error in mm:

    >>> import numpy as np
    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.sheet_mesh(6), bl.Springs(k=500), mass=0.1)
    >>> y, x = 0.03 * np.mgrid[:8, :8]
    >>> flat = bl.imaging.Grid(np.dstack([x, y, 0 * x + 0.5]))
    >>> round(1e3 * bl.sysid.compare(bl.equilibrium(model, 100), flat, pitch=0.03).rms, 1)
    3.5
    """
    if not isinstance(shape, Sequence) and not isinstance(grid, Sequence):
        return compare([shape], [grid], pitch)[0]
    if not (
        isinstance(shape, Sequence) and isinstance(grid, Sequence) and len(shape) == len(grid) > 0
    ):
        raise InputError("shape and grid must be one of each, or two lists of one length")
    pitch = check.number("pitch", pitch, "positive")
    for one, scan in zip(shape, grid, strict=True):
        check.instance("shape", one, Shape)
        check.instance("grid", scan, Grid)
        check_pitch(one.model.mesh, scan, pitch)
    return best_turn(shape, grid, pitch)[1]


def check_pitch(mesh: Mesh, grid: Grid, pitch: float) -> None:
    if not mesh.top.size:
        raise InputError("the model's mesh has no top face")
    if abs(grid.spacing / pitch - 1) > PITCH_TOLERANCE:
        raise InputError(
            f"grid: its dots are {1e3 * grid.spacing:.3g} mm apart, but pitch is "
            f"{1e3 * pitch:g} mm. Give the true pitch, or repair the scan if the thesis's "
            "script made it"
        )
    if all(_overruns(marks_on_top(mesh, pitch * places([grid], turn)[0])) for turn in (0, 1)):
        raise InputError(
            f"grid: at a pitch of {1e3 * pitch:g} mm its dots do not fit on the top face"
        )


def best_turn(
    shapes: Sequence[Shape], grids: Sequence[Grid], pitch: float
) -> tuple[int, list[Comparison]]:
    """A scan does not say which corner of the bladder it starts in, so try each quarter turn."""
    tries = {turn: found for turn in range(4) if (found := _posed(shapes, grids, pitch, turn))}
    if not tries:
        raise InputError("the grids fit on the top face only if they are turned different ways")
    misfits = {turn: sum(np.nansum(c.residuals**2) for c in tries[turn]) for turn in tries}
    turn = next(turn for turn in tries if misfits[turn] <= min(misfits.values()) * (1 + 1e-4))
    return turn, tries[turn]


def places(grids: Sequence[Grid], turn: int) -> list[Floats]:
    """Each dot's offset from the middle of the top, in pitches: (rows, columns, 2) for each grid.

    The grids share a camera, so their axes are matched by where they point, not by their indices.
    """
    laid = [_offsets(grid) for grid in grids]
    found = []
    for offsets, axes in laid:
        own = np.argmax([np.vdot(quarter.T @ axes, laid[0][1]) for quarter in QUARTERS])
        found.append(offsets @ QUARTERS[(own + turn) % 4])
    return found


def _posed(
    shapes: Sequence[Shape], grids: Sequence[Grid], pitch: float, turn: int
) -> list[Comparison]:
    predicted = []
    for at, shape in enumerate(shapes):
        uv = marks_on_top(shape.model.mesh, pitch * places([grids[0], grids[at]], turn)[1])
        if _overruns(uv):
            return []
        predicted.append(Surface(even_top(shape.model.mesh, shape.x))(uv[..., 0], uv[..., 1]))
    seen = np.vstack([grid.points[grid.placed] for grid in grids])
    wanted = np.vstack([points[grid.placed] for points, grid in zip(predicted, grids, strict=True)])
    turned = Rotation.align_vectors(wanted - wanted.mean(axis=0), seen - seen.mean(axis=0))[0]
    pose = Pose(turned.as_matrix(), wanted.mean(axis=0) - turned.apply(seen.mean(axis=0)))
    return [
        Comparison(shape, grid, pose, pose.apply(grid.points), points)
        for shape, grid, points in zip(shapes, grids, predicted, strict=True)
    ]


def _overruns(uv: Floats) -> bool:
    return not np.abs(uv).max() <= EDGE


def _offsets(grid: Grid) -> tuple[Floats, Floats]:
    """Each dot's offset from the centre in pitches, and the two directions that those go in."""
    rows, columns = grid.placed.shape
    offsets = np.moveaxis(np.mgrid[:rows, :columns], 0, -1) - [(rows - 1) / 2, (columns - 1) / 2]
    axes = np.array([np.nanmean(np.diff(grid.points, axis=a), axis=(0, 1)) for a in (0, 1)])
    if np.cross(*axes) @ grid.up < 0:  # otherwise a dome could be posed as a dish
        return offsets[..., ::-1], axes[::-1]
    return offsets, axes
