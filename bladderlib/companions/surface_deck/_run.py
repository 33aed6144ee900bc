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
    """What `simulate` found: the states of a deck's N markers at T times.

    Parameters
    ----------
    deck
        The deck that was run. `Deck.place` finds a marker along the N axis.
    t
        The times, (T,) in s.
    x
        The markers' positions, (T, N, 3) in m.
    v
        Their velocities, (T, N, 3) in m/s.
    force
        The load of the constraints and contacts on each marker, (T, N, 3) in N.
    table
        The column ``t``, and seven for each constraint and force, named like ``constraint_1_x``
        and ``force_2_F``. They are its marker's ``x``, ``y`` and ``z`` in m, the nearest place
        ``u`` and ``v`` on the surface, the normal force ``F`` in N, and ``in_range``, which is
        false while the marker is past an edge.
    """

    deck: Deck
    t: Floats
    x: Points
    v: Floats
    force: Floats
    table: pd.DataFrame

    def marker(self, marker: int) -> pd.DataFrame:
        """Tabulate one marker's motion, and the load on it.

        Parameters
        ----------
        marker
            Its id in the deck.

        Returns
        -------
        pandas.DataFrame
            The columns ``t`` in s, ``x y z`` in m, ``vx vy vz`` in m/s and ``Fx Fy Fz`` in N.
        """
        at = self.deck.place(marker)
        values = np.column_stack([self.t, self.x[:, at], self.v[:, at], self.force[:, at]])
        names = [kind + axis for kind in ("", "v", "F") for axis in "xyz"]
        return pd.DataFrame(values, columns=["t", *names])

    def surface(self, surface: int, t: float) -> Surface:
        """Give a surface as it was at one moment.

        Parameters
        ----------
        surface
            Its id in the deck.
        t
            A time within the run, in s.

        Returns
        -------
        Surface
            The surface at the output time that is nearest to `t`.
        """
        key, t = check.option("surface", surface, self.deck.surfaces), check.number("t", t)
        if not len(self.t) or not 0 <= t <= self.t[-1] * (1 + 1e-9):
            raise InputError(f"t = {t:g} s lies outside the run")
        x = self.x[np.abs(self.t - t).argmin()]
        return self.deck.surfaces[key].moved(x[self.deck.grids[key]])

    def write_csv(self, path: PathLike, *, overwrite: bool = False) -> Path:
        """Write `table` as a CSV file, with ``in_range`` as 1 or 0.

        Parameters
        ----------
        path
            The file.
        overwrite
            Whether an existing file may be replaced.

        Returns
        -------
        pathlib.Path
            The file that was written.
        """
        file = writable(path, overwrite)
        flags = dict.fromkeys(self.table.select_dtypes(bool), int)
        with atomic(file) as scratch:
            self.table.astype(flags).to_csv(scratch, index=False)
        return file

    def write_obj(self, folder: PathLike, *, overwrite: bool = False) -> list[Path]:
        """Write an OBJ mesh for each of the deck's ``Post_Graphic`` elements at each output time.

        Parameters
        ----------
        folder
            Where the files go. It is made if need be.
        overwrite
            Whether existing files may be replaced.

        Returns
        -------
        list of pathlib.Path
            The files, named by the graphic's id and the table's row: ``graphic_1_00000.obj``.
        """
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
