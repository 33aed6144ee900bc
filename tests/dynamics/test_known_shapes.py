"""Whole bladders against closed forms and independent solutions. docs/results.md lists them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from surfaces import ball, circle, disc, globe, membrane

import bladderlib as bl
from bladderlib import laws

EXPECTED = Path(__file__).parents[1] / "expected"
DISC_LAWS = {
    "neo_hooke": laws.NeoHooke(1e5),
    "mooney_rivlin": laws.MooneyRivlin(8e4, 1e4),
    "gent": laws.Gent(6e4, 30),
    "ogden": laws.Ogden((630e3, 1.2e3, -10e3), (1.3, 5, -2)),
}


def errors(name, found, known):
    """Relative, and printed for `pytest -s`."""
    worst = np.abs(np.divide(found, known) - 1).reshape(-1, np.shape(found)[-1]).max(axis=0)
    print(f"\n{name}: {np.round(100 * worst, 2)} %", end="")
    return worst


@pytest.mark.parametrize("name", DISC_LAWS)
def test_a_clamped_disc_through_its_peak(name):
    known = pd.read_csv(EXPECTED / "discs.csv").query("law == @name")

    def error(edge):
        curve = bl.inflation_curve(membrane(disc(edge), DISC_LAWS[name]), known.volume_m3)
        found = np.c_[curve.pressure, [shape.x[:, 2].max() for shape in curve["shape"]]]
        return errors(
            f"disc {edge}: pressure, rise", found, known[["pressure_Pa", "rise_m"]].values
        )

    coarse, fine = error(0.006), error(0.003)
    assert (fine < 0.01).all() and (fine < coarse / 2).all()


def peak(mesh, volumes):
    """By a parabola through the three highest pressures, over μ·t/R."""
    curve = bl.inflation_curve(membrane(mesh), mesh.volume * volumes)
    at = curve.pressure.argmax()
    assert 0 < at < len(volumes) - 1
    a, b, c = curve.pressure[at - 1 : at + 2]
    return [(b + (c - a) ** 2 / (8 * (2 * b - a - c))) / 50]


def test_a_free_sphere_s_greatest_pressure():
    coarse, fine = (
        errors(f"sphere {count}", peak(ball(count), np.linspace(2.2, 3.2, 6)), 1.23946 / 0.05)
        for count in (250, 1000)
    )
    assert fine < 0.01 and fine < coarse / 2


def tube(edge):
    """10 mm in radius and 200 mm long, with rounded ends."""
    angle = np.linspace(0, np.pi / 2, 100)
    end = 0.01 * np.c_[np.sin(angle), 10 + np.cos(angle)]
    return bl.revolved_mesh(np.vstack([end, end[::-1] * [1, -1]]), edge)


def test_a_long_closed_tube_s_greatest_pressure():
    coarse, fine = (
        errors(f"tube {edge}", peak(tube(edge), np.arange(2.3, 2.75, 0.1)), 74.99)
        for edge in (0.006, 0.003)
    )
    assert fine < 0.03 and fine < coarse


def test_a_long_tube_then_bulges_in_one_place():
    mesh = tube(0.006)
    curve = bl.inflation_curve(membrane(mesh), mesh.volume * np.arange(2.6, 3.5, 0.1))
    radii = np.hypot(*curve["shape"].iloc[-1].x[:, :2].T)
    assert radii.max() > 2 * np.median(radii) and (np.diff(curve.pressure) < 0).all()


def test_a_sphere_squeezed_between_plates():
    known = pd.read_csv(EXPECTED / "squeezed.csv")
    plates = {"floor": bl.Plate((0, 0, -0.05), (0, 0, 1)), "top": bl.Plate((0, 0, 1), (0, 0, -1))}

    def misses(edge):
        model, shape, found = membrane(globe(edge), fixtures=plates), None, []
        for gap in known.gap_m:
            placed = model.replace({"floor.z": -gap / 2, "top.z": gap / 2})
            shape = bl.equilibrium(placed, 800, shape)
            np.testing.assert_allclose(shape.forces["top"], -shape.forces["floor"], atol=1e-6)
            assert 0 < np.ptp(shape.x[:, 2]) - gap < 1e-4
            found.append((shape.forces["top"][2], shape.volume))
        errors(f"squeezed {edge}: force, volume", found[1:], known.values[1:, 1:])
        return np.abs(found - known.values[:, 1:]).T

    coarse, (force, volume) = misses(0.01), misses(0.005)
    assert (force < np.maximum(0.03 * known.force_N, 0.02)).all()
    assert (volume < 0.01 * known.volume_m3).all()
    assert force.max() < coarse[0].max() and (volume < coarse[1] / 2).all()


def test_paulsen_s_mylar_balloon():
    """The radius is the seam's mean: its nodes zigzag a little, as a real seam puckers."""

    def error(edge, a=0.04):
        mesh = bl.pouch_mesh(circle(a), edge)
        shape = bl.equilibrium(membrane(mesh, laws.Film(4e9, 0.38), 25e-6, wrinkling=True), 300)
        seam = shape.x[np.intersect1d(*(mesh.faces[side] for side in mesh.regions.values()))]
        radius = np.hypot(*(seam - seam.mean(axis=0))[:, :2].T).mean()
        found = radius / a, np.ptp(shape.x[:, 2]) / a, shape.volume / a**3
        return errors(f"Mylar {edge}: radius, thickness, volume", found, [0.7627, 0.9139, 1.2185])

    coarse, fine = error(0.006), error(0.003)
    assert (fine < 0.02).all() and (fine < coarse).all()


def test_the_square_airbag():
    def error(edge):
        mesh = bl.pouch_mesh(circle(0.6, 4) @ [[1, 1], [-1, 1]] / np.sqrt(2), edge)
        shape = bl.equilibrium(membrane(mesh, laws.Film(588e6, 0.4), 6e-4, wrinkling=True), 5e3)
        return errors(f"airbag {edge}", [np.ptp(shape.x[:, 2]) / 2], 0.2167)

    coarse, fine = error(0.1), error(0.04)
    assert fine < 0.02 and fine < coarse


def test_the_rubber_box_rises_as_calculix_s_solid_does():
    def error(n):
        mesh = bl.box_mesh(n, (n + 1) // 2, (0.3, 0.3, 0.127), grading=0.9)
        rise = bl.equilibrium(bl.Bladder(mesh, bl.Shell(290e3, 0.0043)), 235).height - 0.127
        return errors(f"box {n}", [rise], 0.02816)

    coarse, fine = error(13), error(25)
    assert fine < 0.04 and fine < coarse


@pytest.mark.parametrize("wrinkling", [False, True])
@pytest.mark.parametrize("drive", [1.0, 2000.0, bl.Volume(3e-5)])
def test_an_empty_pouch_inflates(drive, wrinkling):
    mesh = bl.pouch_mesh([(0, 0), (0.08, 0), (0.08, 0.05), (0, 0.05)], 0.01)
    shape = bl.equilibrium(membrane(mesh, laws.Film(3e7, 0.45), 1e-4, wrinkling), drive)
    upper, lower = (shape.x[mesh.faces[mesh.regions[n]], 2].mean() for n in ("upper", "lower"))
    assert shape.volume > 1e-6 and upper > lower
    assert shape.pressure > 0 or (wrinkling and drive == bl.Volume(3e-5))  # half full, so slack
