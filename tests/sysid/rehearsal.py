"""Simulated measurements, made without the fit's own code."""

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

import bladderlib as bl

TURN = Rotation.from_rotvec([0.15, -0.1, 2.0]).as_matrix()


def dome(edge):
    angles = np.linspace(0, np.pi / 2, round(0.1 / edge) + 1)
    return bl.revolved_mesh(0.05 * np.c_[np.sin(angles), np.cos(angles)], edge=edge)


def disc(edge):
    return bl.revolved_mesh([(0, 0), (0.05, 0)], edge=edge)


def membrane(mesh, law=1e5, thickness=1e-3, **more):
    law = bl.laws.NeoHooke(law) if np.isscalar(law) else law
    return bl.Bladder(
        mesh, bl.Shell(law=law, thickness=thickness, bending=False), gravity=0, **more
    )


def triangles(mesh):
    faces = mesh.faces
    return faces if faces.shape[1] == 3 else np.vstack([faces[:, :3], faces[:, [0, 2, 3]]])


def seen_from_above(points, noise, rng, tilt=10):
    noisy = points + rng.normal(0, noise, points.shape)
    turn = Rotation.from_euler("zx", [70, 180 + tilt], degrees=True).as_matrix()
    return noisy @ turn.T + [0.02, -0.01, 0.5]


def cloud(shape, count=3000, seed=0, noise=8e-4, tilt=10, table=0.05, strays=0.05):
    """Points on the faces that look up, with some of the table, strays, and holes."""
    rng, mesh = np.random.default_rng(seed), shape.model.mesh
    corners, size = shape.x[triangles(mesh)], np.ptp(mesh.points, axis=0).max()
    plan = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2].clip(0)
    chosen = corners[rng.choice(len(plan), count, p=plan / plan.sum())]
    wall = np.einsum("pk,pka->pa", rng.dirichlet([1] * 3, count), chosen)
    around = size * rng.uniform([-1, -1, 0], [1, 1, 0], (int(1.3 * table * count), 3))
    around = around[np.linalg.norm(around, axis=1) > size / 2]
    loose = size * rng.uniform([-1, -1, 0], [1, 1, 1], (int(strays * count), 3))
    points = seen_from_above(np.vstack([wall, around, loose]), noise, rng, tilt)
    return np.vstack([points, np.zeros((20, 3)), np.full((5, 3), np.nan)])


def stamped(shape, side=10, pitch=0.006, centre=(0, 0), noise=2e-4, seed=0):
    """A square lattice that was printed straight down on the undeformed wall."""
    mesh, steps = shape.model.mesh, pitch * (np.arange(side) - (side - 1) / 2)
    plan = np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2) + centre
    faces = triangles(mesh)
    corners = np.dstack([mesh.points[faces][..., :2], np.ones(faces.shape)])
    upward = np.linalg.det(corners) > 1e-12
    shares = np.c_[plan, np.ones(len(plan))] @ np.linalg.inv(corners[upward])
    face = shares.min(axis=2).argmax(axis=0)
    points = np.einsum("pk,pka->pa", shares[face, range(len(plan))], shape.x[faces[upward][face]])
    return seen_from_above(points, noise, np.random.default_rng(seed)).reshape(side, side, 3)


def dots(result, noise=8e-4, seed=0, **lattice):
    points = bl.imaging.Scene(result, **lattice).dots.points @ TURN + [0.03, -0.02, 0.1]
    return points + np.random.default_rng(seed).normal(0, noise, points.shape)


def observe(model, pressures, seed=0, **options):
    return [
        bl.sysid.Observation(dots(bl.equilibrium(model, p), seed=[seed, at], **options), p)
        for at, p in enumerate(pressures)
    ]


def pumped(model, added, noise=0.0, seed=0):
    pressure = bl.inflation_curve(model, model.mesh.volume + added).pressure
    noisy = pressure + np.random.default_rng(seed).normal(0, noise, len(added))
    return pd.DataFrame({"volume": added, "pressure": noisy})


def holds(result, truth):
    return (result.table.low <= truth) & (truth <= result.table.high)


def slopes_agree(result, h=1e-5):
    """The fit's derivatives against central differences of whole solutions."""
    problem, best = result._problem, result._solution
    names = np.array(problem.parameters.names)
    columns = np.flatnonzero(~np.char.startswith(names, "knot") | (names == "knot 24"))
    exact = best.slopes_by(columns)
    for at, step in enumerate(h * np.eye(len(names))[columns]):
        after, before = (
            problem.at(z, problem.forward.shapes(z), best.data, best.free).residuals
            for z in (best.z + step, best.z - step)
        )
        for slopes, a, b, noise in zip(exact, after, before, best.noise, strict=True):
            column = (a - b) / (2 * h)
            limit = 2e-3 * np.abs(column).max() + 1e-2 * noise.max()
            assert np.quantile(np.abs(slopes[..., at] - column), 0.95) < limit, names[columns[at]]
