"""What notebook 17 says of its results. Runs in its kernel, after its cells and its answer."""

# The dome has a peak, works hardest on top, and presses through its flat patch.
assert 0 < curve.pressure.argmax() < len(curve) - 1
assert curve.pressure.iloc[-1] < 0.97 * curve.pressure.max()
heights = mesh.points[mesh.faces, 2].mean(axis=1)
assert heights[full.stresses[:, 0].argmax()] > 0.045
assert full.stresses[heights < 0.005, 0].max() < 0.4 * full.stresses.max()
assert full.stretches.max() < 4
assert blocked.x[:, 2].max() < 0.0501 and free.x[:, 2].max() > 0.06
patch = np.hypot(*blocked.x[blocked.x[:, 2] > 0.0499, :2].T).max()
assert np.isclose(blocked.forces["plate"][2], PRESSURE * np.pi * patch**2, rtol=0.25)

# Slivers spoil the disc, and spare the dome.
assert "slivers" in str(caught[-1].message)
thin, even = bulged["disc"]
assert thin.volume < 0.8 * even.volume and thin.stresses.max() < 0.8 * even.stresses.max()
thin, even = bulged["dome"]
assert np.allclose([thin.volume, thin.stresses.max()], [even.volume, even.stresses.max()], 0.02)

# The balloon, written out, and on a regulator.
assert np.allclose(ours, 2 * MU * T / R * (1 / stretch - stretch**-7), atol=1e-3)
assert np.isclose(peak, 1.23946 * MU * T / R, rtol=1e-5)
for supply in (1100, 1200):
    assert np.isclose(balloon_pressure(neo_hooke, filled[f"{supply} Pa"][-1]), supply, rtol=1e-4)
speed = np.diff(filled["1300 Pa"])
assert abs(filled["1300 Pa"][speed.argmin()] - peak_stretch) < 0.1 and speed[-1] > 2 * speed.min()
assert np.isclose(shape.pressure, peak, rtol=0.01)

# One law falls for ever, one dips and recovers, and one has no peak.
turns = [np.count_nonzero(np.diff(np.sign(np.diff(p)))) for p in written.values()]
assert turns == [1, 2, 0]
assert np.allclose([p[50] for p in written.values()], ours[50], rtol=0.01)
for name, (function, _) in trials.items():
    assert np.allclose(library[name], balloon_pressure(function, some), rtol=0.01)

# The pouch.
assert np.allclose([*found.values()], [*paulsen.values()], rtol=0.02, atol=0)
exact, (good, bad) = 1e6 * paulsen["volume"], np.array([*held.values()])
assert np.isclose(np.ptp(z), 1e3 * paulsen["height"], rtol=1e-3)
assert (np.diff(good) > 0).all() and (0.95 * exact < good).all() and (good < exact).all()
assert (bad < exact / 2).all() and (np.diff(bad) > 0).all()
assert np.hypot(*locked.x[seam, :2].T).mean() > 0.95 * A

assert round(critical, 1) == 17.6
