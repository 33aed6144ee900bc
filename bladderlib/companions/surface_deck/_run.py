"""A deck's motion, and the files that it is written to."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ... import _checks as check
from ..._files import PathLike, as_path, atomic, writable
from ..._progress import progress_bar
from ..._values import Floats, Points
from ...errors import InputError
from ...surface import Surface
from ._deck import Deck
from ._mechanics import State

COLUMNS = ("x", "y", "z", "u", "v", "F", "in_range")
MAX_FILES = 100_000
MAX_VERTICES = 20 * 10**6


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """T states of a deck's N markers.

    `table` has the column t, then x, y, z, u, v, F and in_range for each constraint and force,
    named like `constraint_1_x` and `force_2_F`.
    """

    deck: Deck
    t: Floats  # (T,) in s
    x: Points  # (T, N, 3)
    v: Floats  # (T, N, 3) in m/s
    force: Floats  # (T, N, 3) in N, from the constraints and contacts
    table: pd.DataFrame

    def marker(self, marker: int) -> pd.DataFrame:
        """One marker's position, velocity and load: t, x, y, z, vx, vy, vz, Fx, Fy, Fz."""
        at = self.deck.place(marker)
        values = np.column_stack([self.t, self.x[:, at], self.v[:, at], self.force[:, at]])
        names = [kind + axis for kind in ("", "v", "F") for axis in "xyz"]
        return pd.DataFrame(values, columns=["t", *names])

    def surface(self, surface: int, t: float) -> Surface:
        """The surface with this id, at the output time nearest to `t`."""
        key, t = check.option("surface", surface, self.deck.surfaces), check.number("t", t)
        if not len(self.t) or not 0 <= t <= self.t[-1] * (1 + 1e-9):
            raise InputError(f"t = {t:g} s lies outside the run")
        x = self.x[np.abs(self.t - t).argmin()]
        return self.deck.surfaces[key].moved(x[self.deck.grids[key]])

    def write_csv(self, path: PathLike, *, overwrite: bool = False) -> Path:
        """Write `table`, with in_range as 1 or 0."""
        file = writable(path, overwrite)
        flags = dict.fromkeys(self.table.select_dtypes(bool), int)
        with atomic(file) as scratch:
            self.table.astype(flags).to_csv(scratch, index=False)
        return file

    def write_obj(self, folder: PathLike, *, overwrite: bool = False) -> list[Path]:
        """Write `graphic_ID_ROW.obj` for each Post_Graphic and each row of the table."""
        import meshio

        graphics, folder = self.deck.graphics, as_path(folder)
        if not graphics:
            raise InputError(f"{self.deck.path}: no Post_Graphic of type DeformSurface to write")
        vertices = len(self.t) * sum(np.add(g.segments, 1).prod() for g in graphics.values())
        if len(self.t) * len(graphics) > MAX_FILES or vertices > MAX_VERTICES:
            raise InputError(
                f"{folder}: over the limit of {MAX_FILES:,} files or {MAX_VERTICES:,} vertices; "
                "raise output_step, or lower nseg_u and nseg_v"
            )
        frames = {
            writable(folder / f"graphic_{key}_{row:05}.obj", overwrite): (graphic, t)
            for key, graphic in graphics.items()
            for row, t in enumerate(self.t)
        }
        with progress_bar("writing: {n} of {total} frames |{bar}|", len(frames)) as bar:
            for file, (graphic, t) in frames.items():
                surface = self.surface(graphic.surface, t)
                u, v = (np.linspace(-0.5, 0.5, count + 1) for count in graphic.segments)
                points = surface(surface.spans[0] * u[:, None], surface.spans[1] * v)
                i = np.arange(len(u) * len(v)).reshape(len(u), len(v))
                quads = np.dstack([i[:-1, :-1], i[1:, :-1], i[1:, 1:], i[:-1, 1:]])
                mesh = meshio.Mesh(points.reshape(-1, 3), [("quad", quads.reshape(-1, 4))])
                with atomic(file) as scratch:
                    mesh.write(scratch, file_format="obj")
                bar.update()
        return list(frames)

    def __repr__(self) -> str:
        end = f" to t = {self.t[-1]:g} s" if len(self.t) else ""
        return f"Run({self.deck.path.name}, {len(self.t)} rows{end})"


class Recorder:
    """Collects the state at each output time, and can give the run so far."""

    def __init__(self, deck: Deck, times: Floats) -> None:
        self.deck, self.times, self.done = deck, times, 0
        self.markers = np.zeros((3, len(times), *deck.positions.shape))
        self.links = np.zeros((len(times), len(deck.links), len(COLUMNS)))

    def add(self, state: State) -> None:
        self.markers[:, self.done] = state.x, state.v, state.force
        for row, contact in zip(self.links[self.done], state.contacts, strict=True):
            half = self.deck.surfaces[contact.link.surface].spans / 2
            uv = np.clip([contact.foot.u, contact.foot.v], -half, half)
            row[:] = *state.x[contact.link.marker], *uv, contact.force, not contact.foot.held.any()
        self.done += 1

    def run(self) -> Run:
        t, (x, v, force) = self.times[: self.done], self.markers[:, : self.done]
        columns = {
            f"{link.name}_{name}": values.astype(bool if name == "in_range" else float)
            for at, link in enumerate(self.deck.links)
            for name, values in zip(COLUMNS, self.links[: self.done, at].T, strict=True)
        }
        return Run(self.deck, t, x, v, force, pd.DataFrame({"t": t, **columns}))
