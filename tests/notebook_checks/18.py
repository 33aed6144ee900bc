"""What notebook 18 says of its results. Runs in its kernel, after its cells and its answer."""

# The finger bends away from the air, stands straight under equal pressures, and pushes gently.
septum = np.abs(tube.points[:, 0]) < 1e-9
level = bl.equilibrium(finger, {"left": 8e3, "right": 8e3})
assert np.abs(level.x[septum, 0]).max() < 1e-5
assert level.volume["left"] > 1.3 * np.pi * RADIUS**2 * LENGTH / 2
assert travel[10] > LENGTH / 2 * 1e3 and 0.15 < push[10] < 0.2
assert travel[10] > 5 * travel[5] > 0 and push[10] > 5 * push[5] > 0
touching = held.x[:, 0] > RADIUS
assert (tube.points[touching & ~tube.fixed, 2] > 0.9 * LENGTH).all()

# The valve, written out, against the library's and against the closed form while it is choked.
assert np.abs(ours - library).max() < 1e-3 * SUPPLY
assert library[1] < choked_below and np.isclose(library[-1], SUPPLY, rtol=1e-3)
choked_flow = INLET * 1.185 * (SUPPLY + ATMOSPHERE)
assert np.isclose(library[1] / t[1], choked_flow * RT / volume, rtol=1e-3)
assert np.isclose(volume, box.mesh.volume, rtol=0.1)

# The box fills steadily, with its pressure rising late, and vents slowly.
assert np.isclose(air_mass[-1] - air_mass[0], let_in, rtol=1e-3)
assert np.allclose(np.diff(air_mass) / np.diff(fill.t), choked_flow, rtol=1e-3)
straight = np.linspace(fill.volume[0], fill.volume[-1], len(fill.t))
assert np.abs(fill.volume - straight).max() < 0.03 * np.ptp(fill.volume)
assert fill.at(6).pressure < 0.02 * fill.pressure[-1]
assert np.isclose(vent.pressure[0], fill.pressure[-1])
assert vent.at(0.5).pressure < fill.pressure[-1] / 2
assert np.isclose(OUTLET, 20 * INLET, atol=0)
assert 0 < vent.volume[0] - vent.volume[-1] < (fill.volume[-1] - fill.volume[0]) / 2
for work, *shares in (book.values() for book in books.values()):
    assert np.isclose(work, sum(shares), rtol=1e-4)
assert books["venting"]["air's work (mJ)"] < 0 < books["filling"]["air's work (mJ)"]

# The press.
for name, force in forces.items():
    assert np.abs(estimates[name] - force).max() < 0.04 * force[-1]
    assert (np.diff(force, 2) > 0).all()
    assert np.allclose(tests[name]["table.force"], force, atol=1e-3)
assert np.allclose(tests["fixed volume"].volume, round_ball.volume, rtol=1e-6, atol=0)
assert 1.9 < forces["fixed volume"][-1] / forces["fixed pressure"][-1] < 2.1

# The discs: two are predicted, and two are missed.
assert misses["max"]["plain"] < 5 and misses["max"]["B"] < 7
assert misses["median"]["A"] > 8 and round(misses["max"]["C"]) == 37
assert (data.error[data.disc.isin(["A", "C"])] > 0).all()
falling = data[(data.disc == "plain") & (data.force_N == data.force_N.max())]
assert (np.diff(falling[["measured_Pa", "simulated_Pa"]], axis=0) < 0).all()
assert highest["A"].pressure > highest["plain"].pressure
assert highest["A"].x[:, 0].max() < highest["plain"].x[:, 0].max()

# Sealed air is almost as stiff as water.
assert 0 < 1 - sealed.volume / round_ball.volume < 0.01
assert 0.95 < sealed.forces["platen"][2] / forces["fixed volume"][-1] < 1
