"""A run on disk: a NumPy .npz archive of plain arrays, with a JSON header. See docs/formats.md."""

import json
import zipfile
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from .. import _checks as check
from .._files import PathLike, atomic, readable, writable
from ..errors import InputError
from ..mesh import Mesh
from .air import Air
from .model import Bladder
from .motion import MAX_OUTPUT_BYTES
from .results import Run
from .schedule import Schedule
from .springs import Springs

FORMAT = "bladderlib.run"
VERSION = 1
MAX_BYTES = 2 * MAX_OUTPUT_BYTES


def save_run(run: Run, path: PathLike) -> None:
    file = writable(path, overwrite=True)
    if file.exists() and file.stat().st_size and not _holds_run(file):
        raise InputError(f"{file}: already exists and is not a saved run; choose another name")
    model = run.model
    values: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "air": asdict(model.air),
        "gravity": model.gravity,
        "mass": model.mass,
        "material": "springs",
        **_flat("material", model.material),
        **_flat("mesh", model.mesh),
        **_flat("schedule", run.schedule),
        **{f"work.{name}": work for name, work in run.work.items()},
        "t": run.t,
        "x": run.x,
        "v": run.v,
    }
    arrays = {name: a for name, a in values.items() if isinstance(a, np.ndarray)}
    header = json.dumps({name: a for name, a in values.items() if name not in arrays})
    with atomic(file) as scratch, scratch.open("wb") as stream:
        np.savez(stream, allow_pickle=False, header=header, **arrays)


def load_run(path: PathLike) -> Run:
    """Read a file that `run.save` wrote. Nothing in it is unpickled or executed."""
    file = readable(path, MAX_BYTES)
    try:
        with _open(file) as archive:
            values = _header(archive)
            if values["version"] != VERSION:
                raise InputError(
                    f"its format is version {values['version']}, and this bladderlib reads "
                    f"version {VERSION}; upgrade bladderlib"
                )
            values |= {name: archive[name] for name in archive.files}
        return _build(values)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except Exception as error:  # zipfile, NumPy and json each fail in several ways of their own
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{file}: the saved run is damaged: {cause}") from error


def _flat(prefix: str, value: Any) -> dict[str, Any]:
    return {f"{prefix}.{field.name}": getattr(value, field.name) for field in fields(value)}


def _open(file: Path) -> Any:
    if not zipfile.is_zipfile(file):
        raise InputError("it is not a saved run, or its end is cut off")
    return np.lib.npyio.NpzFile(file.open("rb"), own_fid=True, allow_pickle=False)


def _header(archive: Any) -> dict[str, Any]:
    if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_BYTES / 1e9:g} GB")
    header = json.loads(str(archive["header"])) if "header" in archive else {}
    if header.get("format") != FORMAT:
        raise InputError("it is not a saved run")
    return header


def _holds_run(file: Path) -> bool:
    try:
        with _open(file) as archive:
            return bool(_header(archive))
    except Exception:
        return False


def _build(values: dict[str, Any]) -> Run:
    def part(prefix: str) -> dict[str, Any]:
        return {n.partition(".")[2]: a for n, a in values.items() if n.startswith(f"{prefix}.")}

    check.option("material", values["material"], ["springs"])
    model = Bladder(
        Mesh(**part("mesh")),
        Springs(**part("material")),
        air=Air(**values["air"]),
        mass=values["mass"],
        gravity=values["gravity"],
    )
    t = check.times("t", values["t"])
    x, v = (check.shaped(n, values[n], (len(t), *model.mesh.points.shape)) for n in "xv")
    work = {"total": values["work.total"], **part("work")}
    work = {name: check.shaped(f"work.{name}", a, t.shape) for name, a in work.items()}
    return Run(model, Schedule(**part("schedule")), t, x, v, work)
