"""Stepping a deck through time, and watching for what its user should be told."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.integrate import RK45, Radau

from ... import _checks as check
from ..._progress import progress_bar
from ..._values import Floats
from ...dynamics.motion import output_times
from ...errors import InputError, Interrupted, ModelWarning, SolverError
from ._deck import Deck
from ._drive import Drive, Motion
from ._mechanics import Contact, Mechanics, State
from ._run import Recorder, Run

METHODS = {"RK45": RK45, "Radau": Radau}
MAX_IMPLICIT_BODIES = 500  # Radau's Jacobian is dense
GAP = 1e-6  # of a surface's size


def simulate(
    deck: Deck,
    t_end: float,
    output_step: float = 0.01,
    *,
    motion: Motion | None = None,
    method: str = "RK45",
    rtol: float = 1e-8,
    atol: float = 1e-10,
    max_steps: int = 100_000,
    progress: bool = True,
) -> Run:
    """Set a deck's point bodies moving, under gravity and its constraints and contact forces.

    Parameters
    ----------
    deck
        What `read` gave.
    t_end
        How long to run, in s.
    output_step
        The time between the states that are kept, in s. The integrator chooses its own steps.
    motion
        Markers for you to move, which must be on no point body. A key is a marker's id, or a
        tuple or range of K ids. Its value is a function of the time in s, which gives the
        displacement from the deck's position, (3,) or (K, 3) in m. A SciPy spline is
        differentiated exactly. Any other function should be smooth over 0.1 ms.
    method
        SciPy's integrator: "RK45", or "Radau" for a stiff contact that lasts.
    rtol
        The relative error allowed in a step.
    atol
        The absolute error allowed in a step, in m and m/s.
    max_steps
        The most steps to take before giving up.
    progress
        Whether a long run shows a progress bar.

    Returns
    -------
    Run
        The states from t = 0 to `t_end`.

    Raises
    ------
    SolverError
        If the run cannot go on. Its `run` holds the states so far.

    Examples
    --------
    At the bottom of this trough, the bead presses with twice its weight of 9.81 N.

    >>> from bladderlib.companions import surface_deck
    >>> deck = surface_deck.read(surface_deck.example("trough"))
    >>> run = surface_deck.simulate(deck, t_end=0.5)
    >>> round(float(run.table["constraint_1_F"].max()), 1)
    19.6
    """
    check.instance("deck", deck, Deck)
    # A marker keeps 9 numbers and a link 7, where a bladder's node keeps 6.
    times = output_times(t_end, output_step, 3 * (len(deck.markers) + len(deck.links) + 1) // 2)
    rtol, atol = check.tolerances(rtol, atol)
    method = check.option("method", method, METHODS)
    if method == "Radau" and len(deck.masses) > MAX_IMPLICIT_BODIES:
        raise InputError(f"method 'Radau' takes at most {MAX_IMPLICIT_BODIES} bodies")
    max_steps = check.count("max_steps", max_steps, 1)
    mechanics = Mechanics(deck, Drive(deck, {} if motion is None else motion, times[-1]))
    recorder, monitor = Recorder(deck, times), _Monitor(mechanics)
    shown = progress_bar("simulating: {n:.3g} of {total:g} s |{bar}|", times[-1], progress)
    try:
        with shown as bar, np.errstate(all="ignore"):
            y = monitor.begin()
            solver = METHODS[method](mechanics.rate, 0.0, y, times[-1], rtol=rtol, atol=atol)
            for state in _outputs(solver, monitor, times, max_steps, bar):
                recorder.add(state)
    except KeyboardInterrupt:
        message = f"interrupted at t = {monitor.t:.6g} s of {times[-1]:g}"
        raise Interrupted(message, recorder.run()) from None
    except (SolverError, InputError, np.linalg.LinAlgError) as cause:
        message = f"stopped at t = {monitor.t:.6g} s of {times[-1]:g}: {cause}"
        raise SolverError(message, recorder.run()) from cause.__cause__
    finally:
        for note in monitor.notes:
            warnings.warn(note, ModelWarning, stacklevel=2)
    return recorder.run()


def _outputs(
    solver: Any, monitor: "_Monitor", times: Floats, max_steps: int, bar: Any
) -> Iterator[State]:
    """Step to the end, and yield the state at each output time."""
    mechanics, done = monitor.mechanics, 1
    # The integrator cannot foresee a driven marker's next move, so it must keep asking.
    longest = times[1] if mechanics.drive.paths else np.inf
    yield (state := monitor.observe(0.0, lambda _: solver.y))
    for _ in range(max_steps):
        solver.max_step = min(longest, mechanics.longest_step(state))
        if failure := solver.step():
            raise SolverError(f"the integrator failed. {failure}")
        path = solver.dense_output()
        while done < len(times) and times[done] <= solver.t:
            yield monitor.observe(times[done], path)
            bar.update(monitor.t - bar.n)
            done += 1
        if done == len(times):
            return
        solver.y = mechanics.project(solver.t, solver.y)
        state = monitor.observe(solver.t, path, solver.y)
        solver.f = state.rate  # both methods begin a step with the rate at the end of the last
        bar.update(monitor.t - bar.n)
    advice = "Raise it, or loosen rtol and atol"
    if mechanics.drive.paths and len(times) > max_steps:
        advice = (
            f"With motion, each of the {len(times) - 1:,} output steps takes at least one: "
            "raise max_steps, or raise output_step"
        )
    elif isinstance(solver, RK45) and any(link.law for link in mechanics.deck.links):
        advice += ". A stiff contact may need method='Radau'"
    raise SolverError(f"max_steps = {max_steps:,} is used up. {advice}")


class _Monitor:
    """Observes accepted states in order of time, and notes each excursion once."""

    def __init__(self, mechanics: Mechanics) -> None:
        self.mechanics, self.t = mechanics, 0.0
        self.held = np.zeros((len(mechanics.deck.links), 2), dtype=bool)
        self.notes: list[str] = []

    def begin(self) -> Floats:
        """The first state, moved onto the constraints."""
        state = self.mechanics.state(0.0, self.mechanics.start)
        self.mechanics.follow(state)
        for contact in state.contacts:
            if not contact.link.law and abs(contact.height) > self._tolerance(contact):
                self.notes.append(
                    f"{contact.link.origin}the point starts {abs(contact.height):.6g} m off its "
                    "surface, and is moved onto it"
                )
        return self.mechanics.project(0.0, self.mechanics.start)

    def observe(self, t: float, path: Callable[[float], Floats], y: Floats | None = None) -> State:
        """The state at t, given the `path` of y since the last one."""
        state = self.mechanics.state(t, path(t) if y is None else y)
        for at, contact in enumerate(state.contacts):
            link, foot = contact.link, contact.foot
            for axis in np.flatnonzero(foot.held & ~self.held[at]):
                span = self.mechanics.deck.surfaces[link.surface].spans[axis]
                self.notes.append(
                    f"{link.origin}{'uv'[axis]} left its range at t = "
                    f"{self._departure(t, path, at, axis):.5g} s and is held at "
                    f"{np.copysign(span / 2, (foot.u, foot.v)[axis]):g}; results may be wrong "
                    "until it returns"
                )
            arrived = not t or self.held[at].any()
            if link.law and arrived and contact.height < -self._tolerance(contact):
                self.notes.append(
                    f"{link.origin}at t = {t:.5g} s the marker is {-contact.height:.3g} m behind "
                    "the surface, which pushes it to the front; check flip_normal"
                )
            self.held[at] = foot.held
        self.mechanics.follow(state)
        self.t = t
        return state

    def _departure(self, t: float, path: Callable[[float], Floats], link: int, axis: Any) -> float:
        inside, outside = self.t, t
        while outside - inside > 1e-6 * t:
            middle = (inside + outside) / 2
            held = self.mechanics.state(middle, path(middle)).contacts[link].foot.held[axis]
            inside, outside = (inside, middle) if held else (middle, outside)
        return outside

    def _tolerance(self, contact: Contact) -> float:
        return GAP * self.mechanics.deck.surfaces[contact.link.surface].size
