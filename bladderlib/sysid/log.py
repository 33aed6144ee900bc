"""The log of a syringe pump, or of a test frame."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import _checks as check
from .._files import PathLike
from .._values import Floats, Indices
from ..dynamics.air import gauge
from ..dynamics.contact.fixtures import Grip
from ..dynamics.drives import by_chamber
from ..dynamics.model import Bladder
from ..dynamics.results import Shape
from ..errors import InputError
from ..imaging.grid import LABELS
from ..imaging.grid import direction as unit_vector
from ..io import read_log
from ._data import Data, Load, Quantity, Values, brief
from ._sampling import Sample

UNITS = {"pressure": "Pa", "volume": "m³", "force": "N", "travel": "m"}
MAX_ROWS = 10**6


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Log:
    """The readings of a syringe pump or a test frame, as an observation for `fit`.

    The bladder must be loaded slowly enough to be at rest in every row.

    A pump's log has `volume` and `pressure`, and the fit predicts the pressure. A test frame's has
    `force`, which is then what the fit predicts, with `travel`, and with the `pressure` or the
    `volume` that was held: `table.assign(pressure=800)`.

    Parameters
    ----------
    table
        A table with those columns, or a file for `io.read_log`. The pressure is gauge, in Pa. The
        volume is what has been added since the bladder was undeformed, in m³. The travel is from
        the fixture's place in the model, in m. The force in N is how hard the bladder pushes: back
        against a Plate or a Ball, or along the `direction` of a Grip. Incomplete rows are skipped.
    fixture
        The name of the fixture that moves, if the model has several.
    direction
        The (x, y, z) direction in which the fixture travels. By default a Plate moves along its
        normal, a Ball down and a Grip up.
    chamber
        The name of the chamber that is filled, if the model has several. The others are open.
    label
        "measured", "simulated" or "synthetic": what figures call it.

    Examples
    --------
    >>> import bladderlib as bl
    >>> bl.sysid.Log({"volume": [10e-6, 20e-6, 30e-6], "pressure": [400, 700, 900]})
    Log(measured, 3 rows of pressure against volume)
    """

    table: pd.DataFrame
    fixture: str | None
    direction: Floats | None
    chamber: str | None
    label: str

    def __init__(
        self,
        table: pd.DataFrame | Mapping[str, ArrayLike] | PathLike,
        *,
        fixture: str | None = None,
        direction: ArrayLike | None = None,
        chamber: str | None = None,
        label: str = "measured",
    ) -> None:
        given = read_log(table) if isinstance(table, str | os.PathLike) else table
        check.instance("table", given, pd.DataFrame, Mapping)
        names = {name for name in UNITS if name in given}
        if "force" in names and not names & {"pressure", "volume"}:
            raise InputError(
                "table has a force, but does not say how the air was held. Add a column, as in "
                "table.assign(pressure=800) or table.assign(volume=0)"
            )
        if "force" not in names and not names >= {"pressure", "volume"}:
            raise InputError(
                "table needs the columns pressure (Pa) and volume (m³), or force (N) and travel "
                f"(m), but has {list(given)[:10]}. io.read_log reads other names and units"
            )
        columns = {n: check.shaped(n, given[n], (None,), holes=True) for n in UNITS if n in names}
        if len({len(column) for column in columns.values()}) > 1:
            raise InputError("table: its columns differ in length")
        rows = pd.DataFrame(columns).dropna(ignore_index=True)
        if not 3 <= len(rows) <= MAX_ROWS:
            raise InputError(f"table has {len(rows):,} whole rows, and needs 3 to {MAX_ROWS:,}")
        if "pressure" in names:
            gauge("a pressure", rows.pressure.min())
        values = {
            "table": rows,
            "fixture": fixture,
            "direction": None if direction is None else unit_vector("direction", direction),
            "chamber": chamber,
            "label": check.option("label", label, LABELS),
        }
        for name, value in values.items():
            object.__setattr__(self, name, value)
        if not rows[self.quantity].any():
            raise InputError(f"table: every {self.quantity} is 0")

    @property
    def quantity(self) -> str:
        """The column that a fit predicts, which is "force" or "pressure"."""
        return "force" if "force" in self.table else "pressure"

    @property
    def controls(self) -> list[str]:
        """The columns that a fit predicts `quantity` from, starting with one that varies."""
        air = "pressure" if self.quantity == "force" and "pressure" in self.table else "volume"
        names = [name for name in ("travel", air) if name in self.table]
        return sorted(names, key=lambda name: self.table[name].nunique() == 1)

    def __repr__(self) -> str:
        what = f"{self.quantity} against {' and '.join(self.controls)}"
        return f"Log({self.label}, {len(self.table):,} rows of {what})"

    @classmethod
    def _data(cls, model: Bladder, seen: Mapping[int, "Log"], pitch: float | None) -> list[Data]:
        data = list[Data]()
        for at, log in seen.items():
            with check.located(f"observations[{at}]"):
                data.append(Readings(model, at, log, f".{at}" * (len(seen) > 1)))
        return data


@dataclass(frozen=True, eq=False, repr=False)
class LogComparison:
    """A log beside what the fitted model predicts for it, as in a fit's `comparisons`.

    Parameters
    ----------
    shape
        The model's shape at the far end of the log.
    log
        The observation.
    predicted
        The model's pressure in Pa, or its force in N, for each row of the log.
    """

    shape: Shape
    log: Log
    predicted: Floats

    @property
    def measured(self) -> Floats:
        """The log's pressures in Pa, or its forces in N."""
        return self.log.table[self.log.quantity].to_numpy()

    @property
    def residuals(self) -> Floats:
        """Measured less predicted, for each row, in Pa or N."""
        return self.measured - self.predicted

    @property
    def rms(self) -> float:
        """Root mean square of the residuals, in Pa or N."""
        return float(np.sqrt(np.mean(self.residuals**2)))

    def __repr__(self) -> str:
        error = f"{self.log.quantity} error {self.rms:.3g} {UNITS[self.log.quantity]} RMS"
        return f"LogComparison({len(self.predicted):,} rows, {error})"


class Readings(Data):
    """Spikes are gone already, and any other large residual is the model's own miss."""

    strays = touching = False
    advice = (
        "Check its units and signs, the bladder's size, and the zero of its volume or travel. Or "
        "the law may not suit the rubber."
    )

    def __init__(self, model: Bladder, at: int, log: Log, suffix: str) -> None:
        self.log, self.members, self.name = log, [at], f"log {at}" if suffix else "log"
        table, mesh = log.table, model.mesh
        self.chamber = _chosen("chamber", log.chamber, model._gas)
        if "travel" in table or "force" in table:
            self.fixture = _chosen("fixture", log.fixture, model.fixtures)
            one = model.fixtures[self.fixture]
            usual = getattr(one, "normal", (0, 0, 1 if isinstance(one, Grip) else -1))
            self.direction = (
                unit_vector("normal", usual) if log.direction is None else log.direction
            )
            self.push = self.direction if isinstance(one, Grip) else -self.direction
            self.touching = log.quantity == "force" and not isinstance(one, Grip)
        size = np.ptp(mesh.points, axis=0).max()
        if "travel" in table and (most := table.travel.abs().max()) > 5 * size:
            raise InputError(
                f"its travel reaches {most:g} m, on a bladder {size:.2g} m across. "
                "Is its unit the metre?"
            )

        self.sample = Sample(table[log.controls], table[log.quantity])
        self.knots, count = table.iloc[self.sample.knots], len(self.sample.rows)
        self.draw, self.member = np.arange(count), np.zeros(count, int)
        self.block = 8 * self.draw // count
        typical = np.sqrt(np.mean(table[log.quantity] ** 2))
        self.finest, self.tolerable = 1e-3 * typical, 0.15 * typical

        self.zeros = {name: f"{name}_zero{suffix}" for name in log.controls if name != "pressure"}
        most = table.volume.abs().max() if "volume" in table else 0.0
        scales = {"travel": size, "volume": max(most, 1e-3 * size**3)}
        self.quantities = {n: Quantity(0.0, UNITS[c], scales[c]) for c, n in self.zeros.items()}
        self.suspects, self.open = tuple(self.quantities), dict.fromkeys(model.chambers, 0.0)
        for load in self.loads(dict.fromkeys(["pressure_zero", *self.quantities], 0.0)):
            by_chamber(model, load.on(model)[1])  # refuses a volume in the wrong unit

    def loads(self, values: Values) -> list[Load]:
        column = {name: self.knots[name].to_numpy() for name in self.log.controls}
        for name in column:
            column[name] = column[name] + values[self.zeros.get(name, "pressure_zero")]
        loads = []
        for at in range(len(self.knots)):
            row = {name: float(own[at]) for name, own in column.items()}
            pressure = row.get("pressure", 0.0)
            loads.append(
                Load(
                    self.open | {self.chamber: pressure} if self.open else pressure,
                    (self.chamber, row["volume"]) if "volume" in row else None,
                    (self.fixture, tuple(row["travel"] * self.direction))
                    if "travel" in row
                    else None,
                    follows=at > 0,
                )
            )
        return loads

    def residuals(self, values: Values, shapes: list[Shape], match: Any) -> Floats:
        return (self.sample.measured - self._predicted(values, shapes, self.sample.rows))[:, None]

    def neighbours(self, shapes: list[Shape], match: Any) -> Indices:
        return np.array([self.draw[:-1], self.draw[1:]])

    def comparisons(self, values: Values, shapes: list[Shape]) -> list[LogComparison]:
        predicted = self._predicted(values, shapes, slice(None))
        return [LogComparison(shapes[-1], self.log, predicted)]

    def written(self, residual: float) -> str:
        return f"{brief(residual, 2)} {UNITS[self.log.quantity]}"

    def _predicted(self, values: Values, shapes: list[Shape], rows: Indices | slice) -> Floats:
        readings: list[Any]
        if self.log.quantity == "force":
            readings = [shape.forces[self.fixture] @ self.push for shape in shapes]
        else:
            readings = [s._by_chamber[self.chamber] - values["pressure_zero"] for s in shapes]
        return self.sample.between(np.array(readings), rows, self.touching)


def _chosen(argument: str, name: str | None, options: Mapping[str, Any]) -> str:
    if not options:
        raise InputError("a log of force or travel needs a model that has a fixture: see Bladder")
    if name is None and len(options) == 1:
        return next(iter(options))
    if "" in options:
        raise InputError(f"chamber is {name!r}, but the model has no chambers")
    return check.option(argument, name, options)
