"""Verlet's steps from flat to a shape, and the rest shape under gravity by minimisation."""

import math
import time

import numpy as np
from scipy.optimize import minimize

from ... import _checks as check
from ..._kernels import interruptible, kernel
from ..._progress import progress_bar
from ..._threads import one_thread
from ..._values import Floats, Mask
from ...errors import InputError, Interrupted, SolverError
from ._forces import KINDS, Forces
from ._linkage import Linkage
from ._results import FORMAT, TOLERANCE, VERSION, Plan, Shape
from ._settings import Material, Run
from ._targets import Target

MAX_STORED = 1e9  # bytes
MAX_ROWS = 100_000
_RUN, _MATERIAL = Run(), Material()


def simulate(
    linkage: Linkage, target: Target | None = None, run: Run = _RUN, material: Material = _MATERIAL
) -> Plan:
    """Let a target and gravity shape the flat mesh, and check that every step is legal.

    Free coordinates move by Verlet's rule, x⁺ = x + (1 − drag·Δt)(x − x⁻) + Δt²f.

    Parameters
    ----------
    linkage
        The mechanism.
    target
        A `Sphere`, `Wave` or `Polyhedron` that starts clear of the mesh. None leaves only gravity.
    run
        The times, and the loads.
    material
        The stiffnesses.

    Returns
    -------
    Plan
        The states on the way. An illegal one does not stop the run, so look at `Plan.legal`.

    Raises
    ------
    SolverError
        If the run diverges, or on Ctrl-C. The error's ``run`` is the plan so far.

    Examples
    --------
    >>> from bladderlib.companions import smartmesh as sm
    >>> ball = sm.Sphere(2, start=(3, 3, -2), end=(3, 3, -1))
    >>> plan = sm.simulate(sm.Linkage(n=7), ball, sm.Run(ramp=15, end_time=20))
    >>> bool(plan.legal.all()), round(float(plan.final.bottom[3, 3, 2]), 2)
    (True, 1.0)
    """
    rows = check_setup(linkage, target, run, material)
    forces, flat = Forces(linkage, material, run, target), linkage.flat
    x, v = flat.reshape(-1, 3).copy(), np.zeros_like(forces.force)
    t, states, deviation = np.zeros(rows), np.empty((rows, *flat.shape)), np.zeros(rows)
    worst, stepping = np.zeros((len(KINDS), 2)), (run.dt, run.drag, run.max_force or math.inf)
    steps, row, capped, step, energy, began = run.steps, 0, 0, 0, 0.0, 0.0

    def plan(**notes: str) -> Plan:
        summary = {
            "format": FORMAT,
            "version": VERSION,
            "counts": linkage.counts,
            "legal": bool(worst[:, 0].max() <= TOLERANCE),
            "worst": {
                kind: {"deviation": size, "t": round(when, 12)}
                for kind, (size, when) in zip(KINDS, worst.tolist(), strict=True)
            },
            "steps": step,
            "capped_steps": capped,
            "final_energy": energy,
            "gap": Shape(linkage, states[row - 1], target, run._ramp_fraction(t[row - 1])).gap,
            "steps_per_second": step / max(time.perf_counter() - began, 1e-9),
        }
        return Plan(linkage, target, run, t[:row], states[:row], deviation[:row], summary | notes)

    progress = progress_bar("SmartMesh: step {n:,} of {total:,} {bar} {remaining} left", steps)
    try:
        with progress as bar, interruptible():
            for step in range(steps + 1):
                now = step * run.dt
                energy = forces(x, v, now)
                _record_deviation(forces.deviation, now, worst, deviation, row)
                if step % run.output_every == 0 or step == steps:
                    t[row], states[row] = round(now, 12), x.reshape(flat.shape)
                    row += 1
                if step == steps:
                    break
                weight = run.gravity * run._ramp_fraction(now)
                displacement, scaled = _advance(
                    x, v, forces.force, linkage._free, weight, *stepping
                )
                capped += scaled
                if not step:  # which may have compiled the kernels
                    began = time.perf_counter()
                if not displacement < linkage.min_length:
                    raise SolverError(
                        f"the run diverged at t = {now:g}; try a smaller dt than {run.dt:g}", plan()
                    )
                if step % 100 == 99:
                    bar.update(100)
    except KeyboardInterrupt:
        message = f"interrupted at t = {step * run.dt:g} of {steps * run.dt:g}"
        states[0], row = flat, max(row, 1)  # it may come before the first step
        raise Interrupted(message, plan(interrupted=message)) from None
    return plan()


def check_setup(linkage: Linkage, target: Target | None, run: Run, material: Material) -> int:
    """Refuse what is wrong only in combination. Returns the number of rows in the plan."""
    check.instance("linkage", linkage, Linkage)
    check.instance("run", run, Run)
    check.instance("material", material, Material)
    flat, rows = linkage.flat, -(-run.steps // run.output_every) + 1
    if rows > (most := min(int(MAX_STORED / flat.nbytes), MAX_ROWS)):
        raise InputError(
            f"output_every is too small: it gives {rows:,} rows, and memory allows {most:,}"
        )
    if target is not None:
        check.instance("target", target, Target)
        # Between the nodes too, where a small target could hide.
        across = np.linspace(0, flat[0, -1, -1, 0], min(4 * linkage.n - 3, max(linkage.n, 120)))
        heights = np.linspace(0, linkage.perpendicular, 3)
        probes = np.stack(np.meshgrid(across, across, heights), -1)
        if (depth := -target.distance(probes, run._ramp_fraction(0)).min()) > 1e-9:
            cause = "" if run.ramp else ", since with no ramp it is at its end at once"
            raise InputError(f"start puts the target {depth:.3g} deep into the flat mesh{cause}")
    return rows


def hang(linkage: Linkage, gravity: float, material: Material = _MATERIAL) -> Shape:
    """Find the rest shape under gravity alone, as a local minimum of the energy.

    Parameters
    ----------
    linkage
        The mechanism.
    gravity
        The downward force on each node, which has no unit.
    material
        The stiffnesses.

    Returns
    -------
    Shape
        The state at rest. For a way to get there, use `simulate`.

    Examples
    --------
    >>> from bladderlib.companions import smartmesh as sm
    >>> shape = sm.hang(sm.Linkage(n=6), gravity=0.2)
    >>> round(0.5 - float(shape.top[..., 2].min()), 3)  # the greatest drop
    0.022
    """
    check_setup(linkage, None, _RUN, material)
    gravity = check.number("gravity", gravity)
    forces, flat, free = Forces(linkage, material, _RUN), linkage.flat.reshape(-1, 3), linkage._free
    x, still = flat.copy(), np.zeros_like(flat)

    def energy(q: Floats) -> tuple[float, Floats]:
        x[free] = q
        total = forces(x, still, 0.0) + gravity * (x[:, 2] - flat[:, 2]).sum()
        return total, ([0, 0, gravity] - forces.force)[free]

    options = {"maxiter": 50_000, "maxfun": 100_000, "ftol": 1e-15, "gtol": 1e-6, "maxcor": 5}
    with one_thread():
        found = minimize(energy, flat[free], jac=True, method="L-BFGS-B", options=options)
    if not (left := np.abs(energy(found.x)[1]).max()) <= 0.01 * abs(gravity) + 1e-6:
        raise SolverError(f"no rest shape was found: a force of {left:.3g} is left; try simulate")
    return Shape(linkage, x.reshape(linkage.flat.shape))


@kernel
def _record_deviation(deviation: Floats, t: float, worst: Floats, by_row: Floats, row: int) -> None:
    for kind in range(len(deviation)):
        by_row[row] = max(by_row[row], deviation[kind])
        if deviation[kind] > worst[kind, 0]:
            worst[kind, 0], worst[kind, 1] = deviation[kind], t


@kernel
def _advance(
    x: Floats, v: Floats, f: Floats, free: Mask, weight: float, dt: float, drag: float, cap: float
) -> tuple[float, bool]:
    """One step, with v = (x − x⁻)/Δt. Returns the largest displacement, and whether `cap` acted."""
    largest = 0.0
    for i in range(len(x)):
        f[i, 2] -= weight
        size = 0.0
        for axis in range(3):
            f[i, axis] = f[i, axis] if free[i, axis] else 0.0
            size += f[i, axis] * f[i, axis]
        if not size < math.inf:
            return math.inf, False
        largest = max(largest, size)
    scale, fastest = min(1.0, cap / math.sqrt(largest)), 0.0
    for i in range(len(x)):
        for axis in range(3):
            v[i, axis] = (1 - drag * dt) * v[i, axis] + dt * scale * f[i, axis]
            x[i, axis] += dt * v[i, axis]
            fastest = max(fastest, abs(v[i, axis]))
    return fastest * dt, scale < 1
