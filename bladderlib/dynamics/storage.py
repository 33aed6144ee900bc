"""A run on disk. See docs/formats.md."""

from dataclasses import asdict
from typing import Any

from .. import _checks as check
from .._archive import Archive, flat, part
from .._files import PathLike, writable
from ..errors import InputError
from ..mesh import Mesh
from .air import Air
from .materials.shell import Shell
from .materials.springs import Springs
from .model import Bladder
from .motion import MAX_OUTPUT_BYTES
from .results import Run
from .schedule import Schedule

MATERIALS: dict[str, Any] = {"springs": Springs, "shell": Shell}
RUN = Archive("run", version=1, max_bytes=2 * MAX_OUTPUT_BYTES)


def save_run(run: Run, path: PathLike) -> None:
    file = writable(path, overwrite=True)
    if file.exists() and file.stat().st_size and not RUN.is_in(file):
        raise InputError(f"{file}: already exists and is not a saved run; choose another name")
    model = run.model
    values: dict[str, Any] = {
        "air": asdict(model.air),
        "gravity": model.gravity,
        "mass": None if model._own_mass else model.mass,
        "material": type(model.material).__name__.lower(),
        **flat("material", model.material),
        **flat("mesh", model.mesh),
        **flat("schedule", run.schedule),
        **{f"work.{name}": work for name, work in run.work.items()},
        "t": run.t,
        "x": run.x,
        "v": run.v,
    }
    RUN.write(file, values)


def load_run(path: PathLike) -> Run:
    """Read a file that `run.save` wrote. Nothing in it is unpickled or executed."""
    return RUN.read(path, _build)


def _build(values: dict[str, Any]) -> Run:
    material = MATERIALS[check.option("material", values["material"], MATERIALS)]
    model = Bladder(
        Mesh(**part("mesh", values)),
        material(**part("material", values)),
        air=Air(**values["air"]),
        mass=values["mass"],
        gravity=values["gravity"],
    )
    t = check.times("t", values["t"])
    x, v = (check.shaped(n, values[n], (len(t), *model.mesh.points.shape)) for n in "xv")
    work = {"total": values["work.total"], **part("work", values)}
    work = {name: check.shaped(f"work.{name}", a, t.shape) for name, a in work.items()}
    return Run(model, Schedule(**part("schedule", values)), t, x, v, work)
