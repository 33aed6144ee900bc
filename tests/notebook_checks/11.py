"""What notebook 11 says of its results. Runs in its kernel, after its cells and its answer."""

# The strip, written out.
for along in (1.01, 1.1, 2):
    assert np.isclose(strip_stress(along), sysid.Rubber(MODULUS, (0, 0), 3, 0).stress(along))
assert np.isclose(strip_stress(1.01), 3 * MODULUS * 0.01, rtol=0.02)

# The closed forms.
assert errors["membrane"][-1] < 2 and errors["plate"][-1] < 5
assert all(3.3 < error[3] / error[5] < 4.7 for error in errors.values())
assert np.allclose(*pressures.values(), rtol=0.02)
assert 0 < pressures["Shell"].argmax() < len(balloons) - 1

# Finer meshes: K runs away, and the shell's constants still move, ever more slowly.
doubled = change.loc[19]
assert 0 < doubled["shell's modulus"] < 10 < -doubled["shell's thickness"] < 15
assert 80 < doubled["springs' K"] < 100
assert table["springs' error (mm)"].is_monotonic_increasing
slopes = change.diff().div(np.diff(table.index, prepend=0), axis=0).iloc[1:]
assert (slopes["springs' K"] > 5).all()
for slope in (slopes["shell's modulus"], -slopes["shell's thickness"]):
    assert (slope > 0).all() and slope.is_monotonic_decreasing
short_by = shells[19].table.value[constants] / [limit(13, 19, name) for name in constants] - 1
assert -0.05 < short_by["shear_modulus"] < -0.01 and 0.04 < short_by["thickness"] < 0.1

# The assumptions, and the mass.
assert not doubt["t (mm)"].iloc[1:3].between(1e3 * t_low, 1e3 * t_high).any()
assert not doubt["μ (kPa)"].iloc[3:].between(mu_low / 1e3, mu_high / 1e3).any()
assert np.ptp(doubt["error (mm)"]) < 0.25
assert round(shells[13].model.mass, 2) == 1.11 and round(shells[19].model.mass / stated) == 6
assert doubt["mass (kg)"].min() > 3.5 * stated
assert 160 < least < 223 < most

# The tensile test.
assert laws["Yeoh"].rms < laws["neo-Hookean"].rms
for name in ("Yeoh", "neo-Hookean, to 1.3"):
    assert np.isclose(laws[name].shear_modulus, 150e3, rtol=0.05)
assert laws["neo-Hookean"].shear_modulus > 1.4 * 150e3
assert largest_strain < 0.03

assert round(needed / wall.thickness) == 2
