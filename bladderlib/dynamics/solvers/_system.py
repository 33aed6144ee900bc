"""What the solvers work on: bladders and other blocks of coordinates, and the terms on them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import lru_cache
from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from ..._values import Floats, Indices, Points
from .._term import WORLD, Block, Frame, State, Term
from ..model import Bladder
from ._linear import Band, Matrix, Solve, pattern_of


class Stalled(Exception):
    """A solver cannot go on. The message says why."""


class Inputs(NamedTuple):
    """What is prescribed for one bladder: the commanded pressure, and where its plate is."""

    pressure: Any
    frame: Frame = WORLD


Prescribed = Callable[[float], Sequence[Inputs]]  # each wall's, at a time


class Wall:
    """The block of one bladder's free nodes, with the model's terms and any `extra` ones.

    Its coordinates are places in the world, so inertia needs no care on a moving plate. Its terms
    see the nodes in the plate's frame, where the fixed ones never move.
    """

    def __init__(
        self, model: Bladder, extra: Sequence[Term] = (), order: Indices | None = None
    ) -> None:
        self.mesh, self.contacts = model._held, model._contacts()
        self.terms = (*model._terms, *self.contacts.values(), *extra)
        self.holding = model._holding if model._moves else None
        self.steady = [term for term in self.terms if term.smooth and not term.block]
        self.changing = [term for term in self.terms if term not in self.steady]
        self.pattern = pattern_of(self.mesh, [term.stencil for term in self.terms], order)
        self.dofs = self.pattern.dofs
        self.mass = model.node_masses[self.dofs // 3]
        self.weight = -model.gravity * self.mass * (self.dofs % 3 == 2)
        self.x, self.frame, self.band = model._holding(0.0)[0], WORLD, Band()
        self.v, self.still = np.zeros((2, *self.x.shape))
        self.placed: tuple | None = None  # the state at rest whose steady forces are known

    def place(self, q: Floats, u: Floats, frame: Frame = WORLD, t: float = 0.0) -> None:
        """Set the nodes' positions `x` and velocities `v`."""
        if self.holding:
            self.x[:], self.v[:] = self.holding(t)
        self.frame, self.placed = frame, None
        if frame is not WORLD:
            self.carried = frame.velocity_at(places := q.reshape(-1, 3)).ravel()
            q, u = frame.to_plate(places).ravel(), frame.along_plate(u - self.carried)
        self.x.reshape(-1)[self.dofs], self.v.reshape(-1)[self.dofs] = q, u

    def load(self, q: Floats, u: Floats, inputs: Inputs, shared: tuple, powers: dict) -> Floats:
        """The force on the coordinates. `shared` is the rest of a State; `powers` is added to."""
        self.state = state = State(self.x, self.v, *inputs, *shared)
        # Most bladders of a bed lie idle, and need no more than a look for new contact.
        may_idle = state.resting and state.blocks
        placed = (id(state.frame), state.pressure, q.tobytes(), u.tobytes()) if may_idle else None
        if not placed or placed != self.placed:
            self.place(q, u, state.frame, state.t)
            self.placed, self.steady_force = placed, np.zeros(self.x.shape)
            for term in self.steady:
                powers[term.works] += term.force(self.seen_by(term), self.steady_force)
        total = self.steady_force.copy() if placed else self.steady_force
        moving = state.frame is not WORLD and not state.resting
        for term in self.changing:
            block = state.blocks[term.block] if term.block and moving else None
            before = block.force.copy() if block else 0.0
            powers[term.works] += term.force(self.seen_by(term), total)
            if block:
                powers["plate"] += (block.force - before) @ block.rates_on(state.frame)
        if self.holding:
            by_grips = -np.vdot(total[self.mesh.fixed], self.v[self.mesh.fixed])
            powers["fixture"] += by_grips + sum(term.supplied for term in self.changing)
        force: Floats = total.take(self.dofs)
        if state.frame is not WORLD:
            force = state.frame.along_world(force)
            powers["plate"] += force @ self.carried
        return force + self.weight

    def seen_by(self, term: Term) -> State:
        state = self.state
        return state._replace(v=self.still) if state.resting and term.smooth else state

    def tangent(self, damping: float, border: Mapping[str, slice], keep: bool = False) -> Matrix:
        """K + damping·C in the plate's frame.

        With `keep`, the last fresh call's steady terms serve again, and the others are scaled to
        that call's damping.
        """

        def add(matrix: Matrix, terms: Sequence[Term], scale: float) -> Matrix:
            for term in terms:
                state, slots = self.seen_by(term), self.pattern.slots[self.terms.index(term)]
                tangent = term.tangent(state, 0.0 if state.v is self.still else damping)
                matrix.add(tangent, slots, border[term.block] if term.block else slice(0), scale)
            return matrix

        if not keep:
            self.kept = add(Matrix(self.pattern, self.band), self.steady, 1.0), damping
            self.kept[0].data.flags.writeable = False
        return add(copy(self.kept[0]), self.changing, self.kept[1] / damping if keep else 1.0)


class System:
    """Forces and their derivatives on flat vectors q (coordinates) and u (their rates).

    The vectors hold each wall in turn, and then the *border*: the named `blocks`, through which
    alone the walls feel each other. `force` loads a state, and the other methods speak of that.
    """

    def __init__(
        self, walls: Sequence[Wall], inputs: Prescribed, blocks: Mapping[str, Block] = {}
    ) -> None:
        self.walls, self.inputs, self.blocks = walls, lru_cache(maxsize=1)(inputs), blocks
        parts: list[Wall | Block] = [*walls, *blocks.values()]
        self.mass = np.concatenate([part.mass for part in parts])
        self.weight = np.concatenate([part.weight for part in parts])
        self.spans = _spans(parts)
        self.block_spans = list(zip(blocks.values(), self.spans[len(walls) :], strict=True))
        self.border = slice(sum(len(wall.mass) for wall in walls), len(self.mass))
        self.columns = dict(zip(blocks, _spans(blocks.values()), strict=True))
        self.terms = [term for wall in walls for term in wall.terms]
        self.smooth = bool(walls) and all(term.smooth for term in self.terms)
        self.symmetric = all(term.symmetric for term in self.terms)
        own = {term.stores: term.smooth for term in self.terms if term.stores}
        self.stores = sorted(["kinetic", *own, "gravitational"], key=lambda s: not own.get(s, True))
        self.works = list(dict.fromkeys(term.works for term in self.terms if term.works))
        framed = any(frame is not WORLD for _, frame in inputs(0.0))
        self.works += ["plate"] * framed + ["fixture"] * any(wall.holding for wall in walls)
        self.mechanical = np.ones(len(self.mass))
        for block, span in self.block_spans:
            self.mechanical[span] = block.mechanical
        self.lone = len(walls) == 1 and not (blocks or framed)

    @classmethod
    def of(
        cls,
        model: Bladder,
        pressure: Callable[[float], Any],
        extra: Sequence[Term] = (),
        blocks: Mapping[str, Block] = {},
    ) -> "System":
        """One bladder on a plate that stays put."""
        return cls([Wall(model, extra)], lambda t: [Inputs(pressure(t))], blocks)

    def coordinates(self, shapes: Sequence[Points]) -> tuple[Floats, Floats]:
        """q and u at t = 0, with each wall still, in a shape that is in its plate's frame."""
        placed = zip(self.walls, self.inputs(0.0), shapes, strict=True)
        q = [inputs.frame.to_world(x).take(wall.dofs) for wall, inputs, x in placed]
        u = [np.zeros(self.border.start), *(block.u for block in self.blocks.values())]
        return np.concatenate(q + [block.q for block in self.blocks.values()]), np.concatenate(u)

    def force(
        self, t: float, q: Floats, u: Floats, resting: bool = False, lagged: bool = False
    ) -> tuple[Floats, list[float]]:
        """The total force, and the power behind each of `works`."""
        for block, span in self.block_spans:
            block.load(t, q[span], u[span], resting)
        powers: dict[str | None, float] = defaultdict(float)
        shared = t, self.blocks, resting, lagged
        forces = [
            wall.load(q[span], u[span], inputs, shared, powers)
            for wall, span, inputs in zip(self.walls, self.spans, self.inputs(t), strict=False)
        ]
        forces += [block.force for block in self.blocks.values()]
        return np.concatenate(forces), [powers[name] for name in self.works]

    def joined(
        self, parts: Mapping[int, tuple[Matrix, Solve]], invert: Callable[[Floats], Floats]
    ) -> Solve:
        """A solve of the whole, from some walls' own. The other walls get no step.

        Each wall is eliminated, which leaves the border a small dense matrix for `invert` (the
        Schur complement).
        """
        if self.lone:
            return parts[0][1]
        width = self.border.stop - self.border.start
        schur, eliminated = np.zeros((width, width)), []
        for name, block in self.blocks.items():
            schur[self.columns[name], self.columns[name]] = block.tangent()
        for at, (matrix, solve) in parts.items():
            right, below, corner = matrix.border(width)
            response, used = np.zeros(right.shape), right.any(axis=0)
            if used.any():
                response[:, used] = solve(right[:, used])
            schur += corner - below @ response
            eliminated.append((self.spans[at], self.walls[at].frame, solve, below, response))
        inverse = invert(schur) if width else schur

        def whole(force: Floats) -> Floats:
            step, left = np.zeros(len(force)), force[self.border].copy()
            for span, frame, solve, below, _ in eliminated:
                step[span] = solve(frame.along_plate(force[span]))
                left -= below @ step[span]
            step[self.border] = inverse @ left
            for span, frame, _, _, response in eliminated:
                step[span] = frame.along_world(step[span] - response @ step[self.border])
            return step

        return whole

    def energies(self, q: Floats, u: Floats) -> dict[str, float]:
        """In J, by the ledger's column."""
        stored: dict[str, float] = defaultdict(float, kinetic=float(self.mass @ u**2 / 2))
        for wall in self.walls:
            for term in wall.terms:
                if term.stores:
                    stored[term.stores] += term.energy(wall.x)
        return stored | {"gravitational": -float(self.weight @ q)}

    def accept(self) -> None:
        """Take the state as true, and stop if the model has ceased to make sense."""
        for block in self.blocks.values():
            block.accept()
        for wall in self.walls:
            for term in wall.terms:
                term.accept()
                if fault := term.fault(wall.x):
                    raise Stalled(fault)

    @property
    def penetration(self) -> float:
        return 0.0 if self.smooth else max([0, *(term.penetration for term in self.terms)])

    def longest_time_step(self) -> float:
        return np.inf


def _spans(parts: Iterable[Wall | Block]) -> list[slice]:
    return list(starmap(slice, pairwise(accumulate((len(p.mass) for p in parts), initial=0))))
