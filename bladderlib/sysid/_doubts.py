"""Errors that more data would not shrink: the mesh's, and those of what a fit is told."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._progress import progress_bar
from .._values import Floats
from ..mesh._refine import refined
from ._linear import Linear
from ._parameters import on_mesh
from ._problem import Solution

# Were the error to fall as the square of the cells' size, the whole of it would be 4/3 of what
# halving them removes. It falls more slowly near a corner.
BEYOND = 1.5


class Suspect(NamedTuple):
    """Quantities that were taken as given, but that the residuals would have otherwise."""

    step: Floats  # in z, of those and of the free parameters
    share: float  # of the residuals' pattern that it would remove


def mesh_error(solution: Solution) -> list[Floats]:
    """How the residuals would change on an infinitely fine mesh, from one that is twice as fine."""
    forward, coarse = solution.forward, solution.forward.parameters.model(solution.z)
    mesh, carry = refined(coarse.mesh)
    wall: Any = coarse.material
    by_face = {
        n: x.repeat(4) for n in ("shear_modulus", "thickness") if np.ndim(x := getattr(wall, n))
    }
    model = on_mesh(coarse, mesh, replace(wall, **by_face), coarse.fixtures)
    guesses = [carry @ (shape.x - coarse.mesh.points) for shape in solution.shapes]
    start = None if forward.start is None else carry @ forward.start
    with progress_bar("trying a finer mesh: shape {n} of {total} |{bar}|", forward.resting) as bar:
        shapes = forward.solved(model, solution.values, guesses, start, bar.update)
    fine = Solution(forward, solution.data, solution.free, solution.z, shapes)
    return [BEYOND * (a - b) for a, b in zip(fine.residuals, solution.residuals, strict=True)]


def suspect(linear: Linear, names: list[str], mesh: list[Floats] | None) -> Suspect | None:
    """Fit these too. They must be far from their given values, with or without the `mesh` error."""
    free, found = linear.solution.free, []
    own = np.isin(linear.solution.forward.parameters.names, names) & ~free
    for residuals in _versions(linear, mesh):
        before = linear.after(linear.step(free, residuals), residuals)
        after = linear.after(step := linear.step(free | own, before), before)
        if (gain := linear.squares(before) - linear.squares(after)) < 25:
            return None
        reach = np.linalg.norm(linear.scatter(free | own, after), axis=0)
        share = gain / max(linear.pattern(before), gain)
        clear = own & (np.abs(step) > np.maximum(reach * (1 if share > 0.7 else 2), 0.003))
        if not clear.any() or np.abs(step[own]).max() > 0.5:
            return None
        found.append(Suspect(step, share))
    return found[-1] if found[0].step[own] @ found[-1].step[own] > 0 else None


def disagreement(linear: Linear, at: int, mesh: list[Floats] | None) -> Floats | None:
    """The step in z on leaving out one of the data, in those parameters that it clearly moves."""
    free, rest, steps = linear.solution.free, linear.without(at), []
    for residuals in _versions(linear, mesh):
        joint = linear.after(linear.step(free, residuals), residuals)
        step = rest.step(free, joint)
        # The disagreement has swollen the estimate of the noise, so take what is left of it.
        left = rest.after(step, joint)
        scale = np.sqrt(rest.squares(left) / sum(own.sum() for own in rest.weights)).clip(0.01, 1)
        reach = np.linalg.norm(rest.scatter(free, [own / scale for own in left]), axis=0)
        reach = scale * np.maximum(reach, 1.96 * np.sqrt(np.abs(rest.inverse(free).diagonal())))
        steps.append(step * (np.abs(step) > np.maximum(2 * reach, 0.02)))
    clear = (steps[0] * steps[-1] > 0) & linear.solution.forward.parameters.shown
    return steps[-1] * clear if clear.any() else None


def _versions(linear: Linear, mesh: list[Floats] | None) -> list[list[Floats]]:
    """The residuals, and what they would be without the `mesh` error."""
    if not mesh:
        return [linear.residuals]
    return [linear.residuals, [a + b for a, b in zip(linear.residuals, mesh, strict=True)]]
