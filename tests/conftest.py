import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from systems import dense

import bladderlib as bl
from bladderlib.imaging.camera._sdk import sdk

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def expected():
    """The independent implementation's node positions, by time or by case."""

    def read(name, mesh):
        table = pd.read_csv(Path(__file__).parent / "expected" / f"{name}.csv")
        shapes = {}
        for key, rows in table.groupby(table.columns[0]):
            np.testing.assert_allclose(rows[["x0", "y0", "z0"]], mesh.points, atol=1e-8)
            shapes[key] = rows[["x", "y", "z"]].to_numpy()
        return shapes

    return read


@pytest.fixture(scope="session")
def public():
    """Other people's files, which are not ours to ship."""
    if not (folder := os.environ.get("BLADDERLIB_SAMPLES")):
        pytest.skip("BLADDERLIB_SAMPLES does not name a folder of third-party samples")
    return Path(folder)


@pytest.fixture(scope="session")
def rs():
    try:
        return sdk()
    except bl.CameraError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def scene(scans):
    return bl.imaging.Scene(scans[132])


@pytest.fixture(scope="session")
def photo(scene):
    return scene.render()


@pytest.fixture(scope="session")
def small():
    mesh = bl.box_mesh(4, 3, (0.3, 0.2, 0.1))
    return bl.Bladder(mesh, bl.Springs(k=1000, c=800), mass=0.1785)


@pytest.fixture(scope="session")
def small_run(small):
    return bl.simulate(small, bl.Schedule([0, 0.2], [50, 200]), 0.3)


@pytest.fixture(scope="session")
def scans():
    return {kpa: bl.thesis.scan(kpa) for kpa in (101, 132)}


@pytest.fixture(scope="session")
def check_jacobians():
    """Hold a system's stiffness and damping to central differences of its force."""

    def check(system, q, u, atol=1e-4, rtol=1e-7):
        def force(dq=0, du=0):
            return system.force(0.0, q + dq, u + du)[0]

        force()
        stiffness, both = (dense(system, damping) for damping in (0.0, 1.0))
        for at, h in enumerate(1e-7 * np.eye(len(q))):
            by_x, by_v = (force(dq=-h) - force(dq=h)) / 2e-7, (force(du=-h) - force(du=h)) / 2e-7
            np.testing.assert_allclose(stiffness[:, at], by_x, rtol, atol)
            np.testing.assert_allclose((both - stiffness)[:, at], by_v, rtol, atol)

    return check
