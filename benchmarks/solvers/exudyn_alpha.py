"""Exudyn: its own spring-dampers, generalised-alpha, modified Newton and a sparse solver."""

import sys

import numpy as np
from scipy import sparse
from scipy.interpolate import make_interp_spline

import bladderlib as bl

from . import Array, Solve
from .numpy_model import NumpyModel

sys.exudynFast = True  # its build without range checks; must come before the import

import exudyn  # noqa: E402
from exudyn import itemInterface as items  # noqa: E402


def build(system: exudyn.MainSystem, model: NumpyModel) -> None:
    """One object holds the masses, and gives all the air's forces in a single call."""

    def container(matrix: sparse.sparray) -> exudyn.MatrixContainer:
        held = exudyn.MatrixContainer()
        held.SetWithSparseMatrix(sparse.csr_matrix(matrix), *matrix.shape, useDenseMatrix=False)
        return held

    def force(_: object, t: float, item: int, q: list, v: list) -> Array:
        return model.push(t, model.displaced(q))

    def jacobian(
        _: object, t: float, item: int, q: list, v: list, by_q: float, by_v: float
    ) -> exudyn.MatrixContainer:
        return container(model.matrix(-by_q * model.push_by_x(t, model.displaced(q))))

    nodes = {}
    for i in [*model.free, *np.setdiff1d(range(len(model.rest)), model.free)]:
        kind = items.NodePoint if i in model.free else items.NodePointGround
        nodes[i] = system.AddNode(kind(referenceCoordinates=model.rest[i]))
    body = items.ObjectGenericODE2(
        nodeNumbers=[nodes[i] for i in model.free],
        massMatrix=container(sparse.diags_array(model.mass)),
        forceUserFunction=force,
        jacobianUserFunction=jacobian,
    )
    system.AddObject(body)
    at = {i: system.AddMarker(items.MarkerNodePosition(nodeNumber=n)) for i, n in nodes.items()}
    for (i, j), k, c, length in zip(model.springs, model.k, model.c, model.lengths, strict=True):
        if i in model.free or j in model.free:
            spring = {"referenceLength": length, "stiffness": k, "damping": c}
            system.AddObject(items.SpringDamper(markerNumbers=[at[i], at[j]], **spring))
    system.Assemble()


def prepare(case: bl.thesis.Case, t: Array, step: float) -> Solve:
    model, world = NumpyModel(case), exudyn.SystemContainer()
    build(world.AddSystem(), model)
    settings = exudyn.SimulationSettings()
    settings.linearSolver.solverType = exudyn.LinearSolverType.EigenSparse
    settings.linearSolver.reuseAnalyzedPattern = True
    settings.solution.file.write = False
    stepping = settings.timeIntegration
    stepping.endTime, stepping.numberOfSteps = t[-1], round(t[-1] / step)
    stepping.generalizedAlpha.spectralRadius = 0.5
    stepping.newton.useModifiedNewton = True
    # The dampers make the first residual of a step huge, so only an absolute bound, in N, is safe.
    stepping.newton.relativeTolerance, stepping.newton.absoluteTolerance = 1e-12, 1e-3

    def solve() -> Array:
        system, states = world.GetSystem(0), {0.0: np.zeros(len(model.mass))}

        def record(system: exudyn.MainSystem, t: float) -> bool:
            states[round(t, 10)] = system.systemData.GetODE2Coordinates().copy()
            return True

        system.SetPostStepUserFunction(record)
        if not exudyn.MainSolverImplicitSecondOrder().SolveSystem(system, settings):
            raise RuntimeError("Newton's method did not converge")
        # A step that fails is halved, so the steps need not end at the output times.
        between = make_interp_spline(list(states), list(states.values()), k=2)
        return np.array([model.displaced(q) for q in between(t)])

    return solve
