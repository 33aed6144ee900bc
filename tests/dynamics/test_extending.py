"""A new law, term or block of coordinates is a class of its own, and changes no solver."""

from dataclasses import dataclass

import numpy as np
import pytest
from surfaces import ball

import bladderlib as bl
from bladderlib._progress import progress_bar
from bladderlib.dynamics._term import Block, Tangent, Term
from bladderlib.dynamics.materials._law import Law
from bladderlib.dynamics.solvers._bdf import Integrator
from bladderlib.dynamics.solvers._search import Search
from bladderlib.dynamics.solvers._system import Inputs, System, Wall

G = 9.80665


@dataclass(frozen=True, eq=False)
class Toy(Law):
    """W = μ·((a − 1)² + (b − 1)²)/2, so that a stretch λ both ways stores μ·(λ² − 1)²."""

    modulus: float

    def energy(self, a, b):
        return self.modulus * ((a - 1) ** 2 + (b - 1) ** 2) / 2

    def stress(self, a, b):
        return self.modulus * (a - 1), self.modulus * (b - 1)

    def tangent(self, a, b):
        return self.modulus + 0 * a, 0 * a, self.modulus + 0 * a


class Mattress(Term):
    """A spring from every node to where it was cast, along z."""

    stores = "mattress"

    def __init__(self, mesh, k):
        self.stencil, self.cast, self.k = np.arange(len(mesh.points))[:, None], mesh.points, k

    def force(self, state, out):
        out[:, 2] -= self.k * (state.x - self.cast)[:, 2]
        return 0.0

    def tangent(self, state, damping):
        return Tangent(np.tile(np.diag([0, 0, self.k]), (len(self.cast), 1, 1)))

    def energy(self, x):
        return self.k * ((x - self.cast)[:, 2] ** 2).sum() / 2


class Bedded(bl.Springs):
    def _terms(self, mesh):
        return *super()._terms(mesh), Mattress(mesh, 50.0)


class Bob(Block):
    """A mass that moves along z."""

    def __init__(self, mass):
        self.mass, self.weight = np.array([mass]), np.array([-mass * G])
        self.q, self.u = np.zeros(1), np.zeros(1)


class Hook(Term):
    """A spring from the bob to the z of one node."""

    block = "bob"
    active = True

    def __init__(self, mesh, node, k):
        self.node, self.level, self.k = node, mesh.points[node, 2], k

    def force(self, state, out):
        bob = state.blocks["bob"]
        pull = self.k * (bob.q[0] - (state.x[self.node, 2] - self.level))
        out[self.node, 2] += pull
        bob.force -= pull
        return 0.0

    def tangent(self, state, damping):
        apart = np.array([0, 0, 1.0, -1.0])
        return Tangent(patch=(np.array([self.node]), self.k * np.outer(apart, apart)))


def test_a_toy_law_inflates_a_ball_as_its_closed_form_says(tmp_path):
    model, stretch = bl.Bladder(ball(300), bl.Shell(law=Toy(1e5), thickness=1e-3), gravity=0), 1.2
    pressure = 4 * 1e5 * 1e-3 / 0.05 * (stretch**2 - 1) / stretch
    shape = bl.equilibrium(model, pressure)
    assert np.cbrt(shape.volume / model.mesh.volume) == pytest.approx(stretch, rel=3e-3)

    run = bl.simulate(model, bl.Schedule([0, 0.1], [0, pressure]), 0.1, rtol=1e-6, atol=1e-8)
    table = bl.energy.audit(run)
    assert table.ledger.abs().max() < 1e-4 * table.elastic.max()
    run.save(tmp_path / "toy.npz")
    assert bl.load_run(tmp_path / "toy.npz") == run


def test_a_toy_term_is_searched_integrated_and_audited():
    model = bl.Bladder(bl.sheet_mesh(3), Bedded(0), mass=0.9)
    sag, rate = 0.1 * G / 50, np.sqrt(50 / 0.1)
    assert 0.127 - bl.equilibrium(model, 0).height == pytest.approx(sag)

    run = bl.simulate(model, 0, 0.3, 0.01)
    np.testing.assert_allclose(0.127 - run.height, sag * (1 - np.cos(rate * run.t)), atol=1e-7)
    table = bl.energy.audit(run)
    assert table.mattress.max() == pytest.approx(50 * (2 * sag) ** 2 / 2, rel=1e-3)
    assert table.ledger.abs().max() < 1e-6


@pytest.fixture
def hung():
    """Two masses in a row: the sheet's middle node of 0.1 kg, and a bob of 0.3 kg."""
    model = bl.Bladder(bl.sheet_mesh(3), Bedded(0), mass=0.9)
    wall = Wall(model, [Hook(model.mesh, 4, 200.0)])
    system = System([wall], lambda t: [Inputs(0.0)], {"bob": Bob(0.3)})
    return system, *system.coordinates([model.mesh.points])


def test_a_toy_block_comes_to_rest(hung):
    system, q, _ = hung
    with progress_bar("") as bar:
        (search := Search(system, q, bar)).settle(1e-9)
    node = -0.4 * G / 50
    np.testing.assert_allclose((search.q - q)[2:], [node, node - 0.3 * G / 200])


def test_a_toy_block_swings_in_its_normal_modes(hung):
    system, q, u = hung
    solver = Integrator(system, q, u, 1e-9, 1e-10)
    while solver.t < 0.2:
        solver.step(0.2)
    stiffness, masses = np.array([[250, -200], [-200, 200]]), np.array([0.1, 0.3])
    squares, modes = np.linalg.eig(stiffness / masses[:, None])
    rest = np.linalg.solve(stiffness, -G * masses)
    expected = rest - modes @ (np.cos(np.sqrt(squares) * 0.2) * np.linalg.solve(modes, rest))
    np.testing.assert_allclose((solver.y[solver.q] - q)[2:], expected, atol=1e-6)
