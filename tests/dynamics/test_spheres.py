"""A body of spheres on a bladder, as one system."""

import numpy as np
import pytest
from surfaces import dome
from systems import dense

import bladderlib as bl
from bladderlib import forcebed as fb
from bladderlib.dynamics._carrying import ContactSystem
from bladderlib.dynamics.solvers._system import Inputs

WALL = bl.Shell(2.9e5, 4.3e-3)
MESHES = {"box": bl.box_mesh(4, 3, (0.1, 0.1, 0.05)), "triangles": dome(3, 0.053)}


def pressed(mesh, friction):
    """Two spheres that reach a little into the top, off centre."""
    solid = fb.Solid([(0.004, 0.003, 0.0685), (-0.012, 0.006, 0.063)], [0.02, 0.015], 0.2)
    model, contact = bl.Bladder(mesh, WALL), fb.Contact(friction=friction, penalty=1e5)
    system = ContactSystem(model, contact, lambda t: [Inputs(100.0)], solid)
    return system, *system.coordinates([mesh.points])


@pytest.mark.parametrize("mesh", MESHES.values(), ids=MESHES)
def test_the_stiffness_at_rest_agrees_with_central_differences(mesh):
    system, q, u = pressed(mesh, friction=0)
    system.force(0.0, q, u, resting=True)
    assert system.touches[0].wrench[0, 2] > 1
    stiffness = dense(system)
    forces = [
        [system.force(0.0, q + d, u, True)[0] for d in (-h, h)] for h in 1e-7 * np.eye(len(q))
    ]
    differences = np.transpose([(behind - ahead) / 2e-7 for behind, ahead in forces])
    # Rotations do not commute, which leaves the body's own corner a skew part that is left out.
    differences[-3:, -3:] = (differences[-3:, -3:] + differences[-3:, -3:].T) / 2
    np.testing.assert_allclose(stiffness, differences, rtol=1e-5, atol=1e-2)


@pytest.mark.parametrize("mesh", MESHES.values(), ids=MESHES)
def test_body_and_wall_feel_equal_and_opposite_forces_and_torques(mesh):
    system, q, u = pressed(mesh, friction=0.5)
    system.force(0.0, q, 0.01 * np.random.default_rng(0).normal(size=len(u)))
    (wall,), (touch,), on_wall = system.walls, system.touches, np.zeros(mesh.points.shape)
    touch.force(wall.state, on_wall)
    torque = np.cross(wall.x - system.body.solid.centre, on_wall).sum(axis=0)
    assert np.abs(touch.wrench[0]).min() > 0.01
    np.testing.assert_allclose(-touch.wrench, [on_wall.sum(axis=0), torque], atol=1e-10)


def test_a_dome_of_triangles_carries_a_weight_and_closes_its_ledger():
    unit = fb.Unit(bl.Bladder(dome(6, 0.1, 0.3), bl.Shell(1e5, 2e-3)))
    tripod = fb.Solid([(0.04, 0, 0), (-0.02, 0.035, 0), (-0.02, -0.035, 0)], 0.02, 0.3)
    state = unit.rest(100, tripod)
    np.testing.assert_allclose(state.force, [0, 0, 0.3 * 9.80665], atol=1e-5)
    assert state.shape.volume < 0.98 * unit.rest(100).shape.volume

    motion = unit.simulate(unit.rest(100), 0.2, solid=state.solid.moved([0, 0, 0.04]))
    table = bl.energy.audit(motion)
    assert table.dissipated.iloc[-1] > 0.01
    assert table.ledger.abs().max() < 1e-3 * -table.gravitational.min()
