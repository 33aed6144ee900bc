"""Campbell et al.'s silicone discs, which lift weights, with nothing fitted. See data/README.md."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import newton

import bladderlib as bl

ROOT = Path(__file__).parents[2]
ROWS = pd.read_csv(ROOT / "data" / "lifting_discs.csv").merge(
    pd.read_csv(ROOT / "tests" / "expected" / "lifting_discs.csv"), how="left"
)
RADII = {  # mm: the cap's, and then where each stiff ring starts and ends
    "plain": (25.4,),
    "A": (25.4, 44, 54, 57, 67),
    "B": (27.98, 40.58, 50.58, 53.58, 67),
    "C": (31.92, 41, 51, 54, 64),
}
SILICONE, STIFF = bl.laws.Gent(31.7e3, 39.6), bl.laws.Gent(1e6, 25)
COARSE, FINE = 0.008, 0.004  # m, of a triangle's side


def disc(name, edge):
    radii = np.array(RADII[name]) / 1e3

    def band(centres):
        return np.searchsorted(radii, np.hypot(centres[:, 0], centres[:, 1]))

    mesh = bl.revolved_mesh([(r, 0) for r in (0, *radii, 0.07)], edge)
    mesh, law = mesh.mark("cap", lambda c: band(c) == 0), SILICONE
    if name != "plain":
        mesh = mesh.mark("rings", lambda c: np.isin(band(c), (2, 4)))
        law = {"rings": STIFF, "other": SILICONE}
    wall = bl.Shell(law=law, thickness=0.002, bending=False)
    return bl.Bladder(mesh, wall, gravity=0, fixtures={"cap": bl.Grip("cap")})


@cache
def solved(name, edge):
    """The disc's rows, with the pressure that holds each load at each height as `simulated_Pa`."""
    model, shape = disc(name, edge), None

    def spare_force(pressure, lifted, load):
        nonlocal shape
        shape = bl.equilibrium(lifted, pressure, shape)
        return shape.forces["cap"][2] - load

    rows, pressures = ROWS[ROWS.disc == name], [2000]
    for row in rows.itertuples():
        case, last = (model.replace({"cap.z": row.height_mm / 1e3}), row.force_N), pressures[-1]
        pressures.append(newton(spare_force, last, x1=1.1 * last, args=case, tol=1))
    return rows.assign(simulated_Pa=pressures[1:])


def errors(name, edge, against):
    rows = solved(name, edge).dropna(subset=against)
    return (rows.simulated_Pa / rows[against] - 1).abs()


@pytest.mark.parametrize(("name", "count"), [("plain", 12), ("A", 12), ("B", 11), ("C", 12)])
def test_every_row_closes_in_on_the_ideal_membrane(name, count):
    coarse, fine = (errors(name, edge, "membrane_Pa") for edge in (COARSE, FINE))
    assert len(fine) == count  # the ideal membrane has no value for one of B's rows
    assert (fine < 0.02).all()
    assert (fine < coarse / 2).all()


def test_the_plain_disc_is_predicted_as_measured():
    misses = errors("plain", FINE, "measured_Pa")
    assert len(misses) == 12
    assert (misses < 0.06).all()


def test_pressure_rises_with_height_under_the_lightest_load_and_falls_under_the_heaviest():
    for column in ("measured_Pa", "simulated_Pa"):
        table = solved("plain", FINE).pivot(index="height_mm", columns="force_N", values=column)
        assert (np.diff(table.iloc[:, 0]) > 0).all()
        assert (np.diff(table.iloc[:, -1]) < 0).all()
