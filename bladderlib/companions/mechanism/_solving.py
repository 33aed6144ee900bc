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
    """Find how a planar mechanism moves, and the loads in its joints.

    Each body has the coordinates q = (x, y, φ), and the joints and drivers are equations
    Φ(q, t) = 0. Kinematics solves those alone. Dynamics adds the equations of motion,
    M·q̈ + Φ_qᵀ·λ = Q, in which Q holds the applied forces and −Φ_qᵀ·λ the joints' reactions.

    Parameters
    ----------
    model
        The .adm file, text or JSON, of bodies, constraints and forces. Angles are in radians, and
        other units need only be consistent. Gravity is 9.81 along −y unless the file gives it.
    control
        The .acf file, text or JSON: kinematics or dynamics, how long to run, and what to report.

    Returns
    -------
    pandas.DataFrame
        One row more than the control file's ``outputSteps``, in the model's units. After the time
        ``t`` come the columns that were asked for. Body 1 has the position ``b1.x .y .phi``, the
        velocity ``b1.vx .vy .omega`` and the acceleration ``b1.ax .ay .alpha``. A constraint's
        load on it is named like ``RevoluteJoint2.b1.fx .fy .tz``: a force in the ground's frame,
        and a torque about the centre of mass.

    Raises
    ------
    InputError
        If a file cannot be used. The message gives its name, the line and the cause.
    SolverError
        If the motion cannot go on, as when the mechanism locks up. Its `run` is the table so far.

    Examples
    --------
    >>> from bladderlib.companions import mechanism
    >>> table = mechanism.solve(*mechanism.example("arm"))
    >>> table.iloc[-1].round(3).to_dict()
    {'t': 1.0, 'b1.x': 0.614, 'b1.y': 0.789, 'b1.phi': 0.909}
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
