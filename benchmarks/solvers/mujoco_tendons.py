"""MuJoCo: a body on three slides for each node, a tendon for each spring, and applied forces."""

import mujoco
import numpy as np

import bladderlib as bl

from . import Array, Solve
from .numpy_model import NumpyModel


def build(model: NumpyModel, step: float) -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.option.timestep, spec.option.gravity = step, [0, 0, 0]  # `push` includes the weight
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
    spec.option.solver = mujoco.mjtSolver.mjSOL_NEWTON
    spec.option.jacobian = mujoco.mjtJacobian.mjJAC_SPARSE
    spec.option.disableflags = mujoco.mjtDisableBit.mjDSBL_CONTACT
    spec.memory = 2**28
    for node in np.setdiff1d(range(len(model.rest)), model.free):
        spec.worldbody.add_site(name=str(node), pos=model.rest[node])
    for node, mass in zip(model.free, model.mass[::3], strict=True):
        inertial = {"mass": mass, "inertia": [1e-9] * 3, "ipos": [0] * 3, "explicitinertial": True}
        body = spec.worldbody.add_body(pos=model.rest[node], **inertial)
        body.add_site(name=str(node))
        for axis in np.eye(3):
            body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis)
    for ends, k, c, length in zip(model.springs, model.k, model.c, model.lengths, strict=True):
        if np.isin(ends, model.free).any():
            tendon = spec.add_tendon(stiffness=k, damping=c, springlength=[length] * 2)
            for node in ends:
                tendon.wrap_site(str(node))
    return spec.compile()


def prepare(case: bl.thesis.Case, t: Array, step: float) -> Solve:
    model = NumpyModel(case)
    compiled = build(model, step)
    data = mujoco.MjData(compiled)
    mujoco.set_mju_user_warning(lambda _: None)  # or it leaves a log file behind

    def solve() -> Array:
        shapes = [model.rest]
        for _ in t[1:]:
            for _ in range(round(t[1] / step)):
                data.qfrc_applied = model.push(data.time + step, model.displaced(data.qpos))
                mujoco.mj_step(compiled, data)
            if data.warning.number.any():  # its only sign of failure
                raise RuntimeError(mujoco.mjtWarning(data.warning.number.argmax()).name)
            shapes.append(model.displaced(data.qpos))
        return np.array(shapes)

    return solve
