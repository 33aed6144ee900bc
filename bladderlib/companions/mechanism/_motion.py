"""Kinematics and dynamics, a step at a time."""

import warnings
from contextlib import suppress

import numpy as np

from ..._values import Floats
from ...errors import ModelWarning, SolverError
from ._equations import Configuration, Equations
from ._linear import DIVERGED, Factored, Layout

TOLERANCE, MAX_ITERATIONS, NOTICED = 1e-10, 50, 1e-6


class Motion:
    """A state on the constraints: `pose.q`, `v` and `a`, each (bodies + 1, 3), and `multipliers`.

    `t` is the time last worked on, which after a failure is the time of the failure.
    """

    def __init__(self, equations: Equations, dynamics: bool) -> None:
        self.equations, self.dynamics, self.t = equations, dynamics, 0.0
        self.layout = Layout(equations)
        self.previous: tuple[float, Floats, Floats, Floats] | None = None  # the last, if regular

    def start(self) -> None:
        bodies = self.equations.model.bodies
        q, v = np.array([*((body.q, body.v) for body in bodies), np.zeros((2, 3))]).swapaxes(0, 1)
        if self.dynamics:
            self._find_redundancy(q)
        self._project(q, v)
        for name, change in {"position": self.pose.q - q, "velocity": self.v - v}.items():
            moved = np.abs(change).max(axis=1)
            if self.dynamics and moved.max() > NOTICED:
                body = bodies[moved.argmax()]
                message = (
                    f"{body.where}: the initial {name} of body {body.id} breaks the constraints, "
                    f"and was changed by {moved.max():.3g}"
                )
                warnings.warn(message, ModelWarning, stacklevel=4)

    def advance(self, t: float) -> None:
        """One step, to the time `t`. SciPy's integrators cannot be projected between steps."""
        here = self.t, self.pose.q, self.v, self.a
        if not self.dynamics:
            h, self.t = t - self.t, t
            # Going on at the last velocity keeps to one branch where two of them cross.
            return self._project(self.pose.q + h * self.v, 0 * self.v)
        # A singular pose does not tell which branch to follow, so start from the one before.
        before, q, v, a = here if self.regular else self.previous or here
        self.previous = here if self.regular else None
        h, velocities, accelerations = t - before, [v], [a]
        for self.t, part in ((before + h / 2, h / 2), (before + h / 2, h / 2), (t, h)):
            pose = Configuration(self.equations, self.t, q + part * velocities[-1])
            velocities.append(v + part * accelerations[-1])
            accelerations.append(self._accelerate(pose, velocities[-1])[0])
        dq, dv = (h / 6 * (k[0] + 2 * (k[1] + k[2]) + k[3]) for k in (velocities, accelerations))
        return self._project(q + dq, v + dv)

    def _project(self, q: Floats, v: Floats) -> None:
        """Project positions and then velocities. With no freedom left, that is kinematics."""
        pose, factored = self._assemble(q)
        if not self.dynamics and factored.rank < self.layout.rows:
            raise SolverError(
                f"the Jacobian is singular, with only {factored.rank} of {self.layout.rows} "
                "equations independent: the mechanism is at a dead point, or has a redundant joint"
            )
        constraint_rate = (pose.jacobian * v.ravel()[self.equations.columns]).sum(axis=1)
        correction = factored.solve(0, self.equations.target(self.t)[1] - constraint_rate)[0]
        self.pose, self.v = pose, v + correction
        self.a, self.multipliers = self._accelerate(pose, self.v)
        self.regular: bool = factored.regular

    def _assemble(self, q: Floats) -> tuple[Configuration, Factored]:
        """Newton's method on Φ = 0, by least-norm steps."""
        for _ in range(MAX_ITERATIONS):
            pose = Configuration(self.equations, self.t, q)
            factored, residual = Factored(self.layout, pose.jacobian, 1.0), pose.residual()
            gaps, size = np.abs(residual) / factored.norms, 1 + np.abs(q).max()
            # Near a singular pose, a step made of rounding alone can exceed the tolerance.
            if gaps.max(initial=0) < 1e-15 * size:
                return pose, factored
            step = factored.solve(0, -residual)[0]
            q = q + step
            if np.abs(step).max() < TOLERANCE * size:
                if gaps.max(initial=0) < 100 * TOLERANCE * size:
                    pose = Configuration(self.equations, self.t, q)
                    return pose, Factored(self.layout, pose.jacobian, 1.0)
                break
        singular = ", and the Jacobian is singular" * (factored.rank < self.layout.max_rank)
        advice = "the mechanism locks up, or stepSize is too long"
        if not self.t:
            advice = "the constraints conflict or lock up, or the first guess is too far off"
        raise SolverError(
            f"Newton's method found no pose that meets {self.equations.joints[gaps.argmax()]}"
            f"{singular}: {advice}"
        )

    def _accelerate(self, pose: Configuration, v: Floats) -> tuple[Floats, Floats]:
        factored = Factored(self.layout, pose.jacobian, self.equations.mass.ravel())
        applied = self.equations.forces(pose.t, pose.q, v).ravel()
        a, multipliers = factored.solve(applied, pose.gamma(v))
        if not np.isfinite(a.sum() + v.sum() + pose.q.sum()):
            raise SolverError(DIVERGED)
        return a, multipliers

    def _find_redundancy(self, q: Floats) -> None:
        """Just off the constraints, where RK4's stages lie, a redundant joint would seem to jam.

        So the rank is held to what it is on them. A second pose tells a joint that is always
        redundant from a start at a singular pose.
        """
        pose, factored = self._assemble(q)
        rank = factored.rank
        if rank < self.layout.rows:
            arcs = 0.02 * self.equations.length * np.random.default_rng(0).normal(size=q[:-1].size)
            perturbation = np.r_[arcs * self.layout.scale, 0, 0, 0].reshape(-1, 3)
            with suppress(SolverError):
                rank = max(rank, self._assemble(pose.q + perturbation)[1].rank)
        self.layout.max_rank = rank
