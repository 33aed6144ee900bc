"""What a fit found, and the file that keeps it."""

from dataclasses import dataclass, field, replace
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from .._archive import Archive
from .._files import PathLike
from .._values import Floats
from ..dynamics.air import Air
from ..dynamics.contact.fixtures import Fixture
from ..dynamics.materials._law import Law
from ..dynamics.materials._material import Material
from ..dynamics.model import Bladder
from ..dynamics.results import Shape
from ..dynamics.schedule import Schedule
from ..imaging import Grid
from ..mesh import Mesh
from ._data import brief
from ._problem import Problem, Solution
from ._saving import packed, unpacked
from .cloud import Cloud, CloudComparison
from .comparison import Comparison, Pose
from .log import UNITS, Log, LogComparison
from .observations import Observation

FIT = Archive("fit", version=1, max_bytes=4 * 10**9)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A bladder's fitted constants and how far to trust them, as `fit` returns them.

    Print it for the table and the notes.

    Parameters
    ----------
    table
        By parameter: its `value`, its 95 % interval from `low` to `high`, whether it is
        `identifiable` (the data pin it down), and its `unit`.
    model
        The bladder with the fitted constants.
    pitch
        The dots' spacing in m, given or fitted.
    pose
        The rigid motion from the first camera's frame to the model's. None if there are only logs.
    comparisons
        Each observation laid on its fitted shape, in the order given. Each has `shape`,
        `measured`, `predicted`, `residuals` and `rms`.
    map
        If a map was fitted, its factor under each dot of the first grid, or with no lattice of
        dots, at the nodes of the top. Otherwise None.
    converged
        Whether the search ended at a minimum, and on no bound.
    notes
        In words: what went wrong, what the data leave open, and what is assumed.
    budget
        The error budget, with a row for each parameter and a column for each cause: how far that
        cause alone could move the parameter, in its own unit.
    """

    table: pd.DataFrame
    model: Bladder
    pitch: float | None
    pose: Pose | None
    comparisons: list[Comparison | CloudComparison | LogComparison]
    map: Floats | None
    converged: bool
    notes: list[str]
    _problem: Problem | None = field(repr=False)  # these two are not saved
    _solution: Solution | None = field(repr=False)
    budget: pd.DataFrame = field(default_factory=pd.DataFrame)
    _given: dict[str, Any] = field(default_factory=dict, repr=False)  # the arguments of `fit`

    @property
    def pressures(self) -> Floats:
        """Each observation's commanded gauge pressure in Pa, given or fitted; NaN for a Log."""
        each = self.comparisons
        return np.array(
            [np.nan if isinstance(c, LogComparison) else c.shape.commanded for c in each]
        )

    @property
    def residuals(self) -> Floats | list[Floats]:
        """Measured less predicted, as a list with an array for each observation.

        They are in m for dots and clouds, and in Pa or N for a log. For dots alone it is one
        array, (observations, rows, columns, 3) in m, in the model's frame.
        """
        each = [one.residuals for one in self.comparisons]
        if not all(isinstance(one, Comparison) for one in self.comparisons):
            return each
        return np.array([np.rot90(own, own.shape != each[0].shape) for own in each])

    @property
    def rms(self) -> float:
        """Root mean square error in m of the dots' heights and the clouds' distances.

        With neither, it is that of the first log, in Pa or N.
        """
        errors = [
            one.residuals[..., 2] if isinstance(one, Comparison) else one.residuals[~one.strays]
            for one in self._captures
        ]
        return np.sqrt(np.nanmean(np.concatenate(errors or [self.residuals[0]], None) ** 2))

    def save(self, path: PathLike) -> None:
        """Write the results, the observations and the models to one file, which `load_fit` reads.

        Parameters
        ----------
        path
            The file's name. An earlier fit of that name is replaced. Any other file is refused.
        """
        FIT.save(path, packed(replace(self, _problem=None, _solution=None)), compress=True)

    def __repr__(self) -> str:
        table = [self._shown().to_string()] * bool(len(self.table))
        return "\n".join([self._summary(), *table, *self.notes])

    def _repr_html_(self) -> str:
        table = self._shown().to_html() * bool(len(self.table))
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        return f"<p>{escape(self._summary())}</p>{table}<ul>{notes}</ul>"

    @property
    def _captures(self) -> list[Comparison | CloudComparison]:
        return [one for one in self.comparisons if not isinstance(one, LogComparison)]

    def _summary(self) -> str:
        captures, counts, errors = self._captures, [], []
        logs = [one for one in self.comparisons if isinstance(one, LogComparison)]
        for noun, count in ("capture", len(captures)), ("log", len(logs)):
            counts += [f"{count} {noun}{'s' * (count > 1)}"] * bool(count)
        if captures:
            each = [one.rms for one in captures] if len(captures) < 3 else [self.rms]
            axis = "z " * all(isinstance(one, Comparison) for one in captures)
            errors.append(f"{axis}error {' and '.join(f'{1e3 * rms:.2f}' for rms in each)} mm RMS")
        for one in logs:
            name = one.log.quantity
            errors.append(f"{name} error {brief(one.rms, 2)} {UNITS[name]} RMS")
        state = "" if self.converged else ", NOT CONVERGED"
        return f"Fit of {' and '.join(counts)}{state}: {'; '.join(errors)}"

    def _shown(self) -> pd.DataFrame:
        numbers = self.table[["value", "low", "high"]].map(brief)
        return numbers.join(self.table[["unit", "identifiable"]]).rename_axis(None)


def load_fit(path: PathLike) -> Fit:
    """Read a fit from a file that `Fit.save` wrote. Nothing in it is unpickled or run.

    Parameters
    ----------
    path
        The file.

    Returns
    -------
    Fit
        With its tables, its model and its observations. `held_out` and `bootstrap` take it too,
        but first repeat its search.
    """
    classes = [Fit, Comparison, CloudComparison, LogComparison, Pose, Observation, Cloud, Log, Grid]
    classes += [Shape, Bladder, Mesh, Air, Schedule]
    classes += [kind for base in (Material, Law, Fixture) for kind in base.kinds.values()]
    return FIT.read(path, lambda entries: unpacked(entries, classes))
