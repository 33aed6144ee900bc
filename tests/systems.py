"""The one place where tests of a model's forces reach into the engine."""

import numpy as np

from bladderlib.dynamics.solvers._system import System


def loaded(model, pressure=0.0, x=None):
    """A bladder's system, and its free coordinates in a shape: by default, undeformed."""
    system = System.of(model, lambda t: pressure)
    q, u = system.coordinates([model.mesh.points if x is None else x])
    system.force(0.0, q, u)
    return system, q


def dense(system, damping=0.0):
    """K + damping·C of one wall and its border, in the state last loaded."""
    matrix = system.walls[0].tangent(damping, system.columns)
    right, below, corner = matrix.border(len(system.mass[system.border]))
    own = matrix.sparse.toarray() + sum(np.outer(u, w) for u, w in matrix.low_rank)
    return np.block([[own, right], [below, corner]])
