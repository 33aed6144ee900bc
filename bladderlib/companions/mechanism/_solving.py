"""From a model file and a control file to a table."""

import numpy as np
import pandas as pd

from ..._files import PathLike
from ..._progress import progress_bar
from ..._threads import one_thread
from ..._values import Floats
from ...errors import InputError, Interrupted, SolverError
from ._control import MOTIONS, Control, read_control
from ._equations import Equations
from ._model import Model, read_model
from ._motion import Motion


def solve(model: PathLike, control: PathLike) -> pd.DataFrame:
    """Run the model in an .adm file as an .acf file asks, in the model's units and in radians.

    There are outputSteps + 1 rows. After the column `t` come, as requested, each body's
    `b1.x .y .phi`, `.vx .vy .omega` and `.ax .ay .alpha`, and each constraint's load on each of its
    bodies, as in `RevoluteJoint2.b1.fx .fy .tz`. The torque is about the centre of mass.
    If the run fails, the SolverError's `run` is the table so far.
    """
    mechanism = read_model(model)
    settings = read_control(control, mechanism)
    with np.errstate(all="ignore"), one_thread():  # Motion looks for what is not finite
        equations = Equations(mechanism)
        count, needed = len(equations.joints), 3 * len(mechanism.bodies)
        if settings.dynamics:
            for body in mechanism.bodies:
                for entry in body.inertia:
                    entry.positive()
        elif count != needed:
            raise InputError(
                f"{model}: kinematics needs {needed} equations, three for each body, but the "
                f"constraints give {count}: too {'few' if count < needed else 'many'}"
            )
        return _run(Motion(equations, settings.dynamics), settings)


def _run(motion: Motion, control: Control) -> pd.DataFrame:
    columns = _columns(motion.equations.model, control)
    chosen, rows = np.array(list(columns.values())), list[Floats]()
    times = np.linspace(0, control.t_end, control.intervals + 1)

    def table() -> pd.DataFrame:
        return pd.DataFrame(np.reshape(rows, (-1, len(columns))), columns=list(columns))

    try:
        with progress_bar("t = {n:.3g} of {total:g}", control.t_end) as bar:
            motion.start()
            rows.append(_full_row(motion)[chosen])
            for goal in times[1:]:
                for t in np.linspace(motion.t, goal, control.steps + 1)[1:].tolist():
                    motion.advance(t)
                    bar.update(t - bar.n)
                rows.append(_full_row(motion)[chosen])
    except KeyboardInterrupt:
        message = f"interrupted at t = {motion.t:.6g} of {control.t_end:g}"
        raise Interrupted(message, table()) from None
    except (SolverError, np.linalg.LinAlgError) as cause:
        message = f"stopped at t = {motion.t:.6g} of {control.t_end:g}: {cause}"
        raise SolverError(message, table()) from None
    return table()


def _full_row(motion: Motion) -> Floats:
    """The time, nine numbers for each body, and each constraint's load −Φ_qᵀλ on its two."""
    loads = np.zeros((len(motion.equations.model.constraints), 6))
    np.add.at(loads, motion.equations.owner, -motion.pose.jacobian * motion.multipliers[:, None])
    bodies = np.hstack([motion.pose.q, motion.v, motion.a])[:-1]
    return np.concatenate([[motion.t], bodies.ravel(), loads.ravel()]) + 0.0  # no -0.0


def _columns(model: Model, control: Control) -> dict[str, int]:
    """The place in `_full_row` of each column that is wanted."""
    names = [
        (f"b{body.id}.{part}", (quantity, body.id))
        for body in model.bodies
        for quantity, parts in MOTIONS.items()
        for part in parts.split()
    ]
    loads = [
        (f"{joint.kind}{joint.id}.b{body}.{part}", ("reaction", body))
        for joint in model.constraints
        for body in (joint.i, joint.j)
        for part in ("fx", "fy", "tz")
    ]
    every = enumerate([*names, *loads], 1)
    return {"t": 0} | {name: at for at, (name, key) in every if key in control.wanted}
