"""Reading a saved run, of a bladder or of a force-bed unit. See docs/formats.md."""

from contextlib import suppress
from math import isclose
from typing import Any

from .. import _checks as check
from .._archive import part, rebuilt
from .._files import PathLike
from .._values import Floats
from ..dynamics.air import Air
from ..dynamics.contact.fixtures import Fixture
from ..dynamics.drives import as_given
from ..dynamics.materials._law import Law
from ..dynamics.materials._material import Material
from ..dynamics.model import Bladder
from ..dynamics.results import RUN, Run, Shape
from ..dynamics.schedule import Schedule
from ..errors import InputError
from ..forcebed import Contact, Motion, Platform, Pose, PressureMap, Solid, State, Unit
from ..mesh import Mesh


def load_run(path: PathLike) -> Run | Motion:
    """Read a saved simulation. Nothing in the file is unpickled or run.

    Parameters
    ----------
    path
        A file that `Run.save`, or a force-bed `Motion`'s `save`, wrote.

    Returns
    -------
    Run or Motion
        Whichever was saved, with its model.

    Examples
    --------
    >>> import tempfile
    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.box_mesh(3, 3), bl.Springs(k=1000, c=50), mass=0.2)
    >>> run = bl.simulate(model, 200, t_end=0.2)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     run.save(f"{folder}/run.npz")
    ...     bl.load_run(f"{folder}/run.npz") == run
    True
    """
    return RUN.read(path, _build)


def _build(values: dict[str, Any]) -> Run | Motion:
    model, t = _model(values), check.times("t", values["t"])

    def by_time(name: str, *shape: int | None) -> Floats:
        return check.shaped(name, values[name], (len(t), *shape))

    x, v = (by_time(name, *model.mesh.points.shape) for name in "xv")
    work = {name: by_time(f"work.{name}") for name in ["total", *part("work", values)]}
    if "pose" not in values:
        saved = part("schedule", values)
        schedules = {
            name: Schedule(**(part(name, saved) if name else saved)) for name in model._gas
        }
        return Run(model, as_given(schedules), t, x, v, work)

    unit = Unit(model, Platform(**part("platform", values)), Contact(**part("contact", values)))
    poses, forces, commanded = by_time("pose", 3), by_time("force", 3), by_time("commanded")
    plan = by_time("mat.x", None), by_time("mat.y", None)
    mats = map(PressureMap, *plan, by_time("mat.pressure", *(len(side.T) for side in plan)))
    bodies = part("solid", values).values()
    states = [
        State(
            unit,
            Pose(*poses[i].tolist()),
            Shape(model, x[i], commanded[i]),
            Solid(*(column[i] for column in bodies)) if bodies else None,
            forces[i],
            mat,
        )
        for i, mat in enumerate(mats)
    ]
    stored = {name: by_time(f"energy.{name}") for name in ["kinetic", *part("energy", values)]}
    return Motion(t, states, stored, v, work)


def _model(values: dict[str, Any]) -> Bladder:
    kind: Any = Material.kinds[check.option("material", values["material"], Material.kinds)]
    make: Any = _version_1_mesh if values["version"] == 1 else Mesh
    mesh, constants = make(**part("mesh", values)), part("material", values)
    if "law" in constants:
        constants["law"] = rebuilt(constants["law"], Law.kinds)
    others = {"air": Air(**values["air"]), "mass": values["mass"], "gravity": values["gravity"]}
    fixtures = rebuilt(values.get("fixtures"), Fixture.kinds)
    return Bladder(
        mesh, kind(**constants), **others, chambers=values.get("chambers"), fixtures=fixtures
    )


def _version_1_mesh(**fields: Any) -> Mesh:
    """Such a run was computed with its faces as given, and its volume down to z = 0."""
    given = Mesh(**fields, as_given=True)
    with suppress(InputError):
        usual = Mesh(**fields)
        if (usual.quads == given.quads).all() and isclose(usual.volume, given.volume):
            return usual
    return given
