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

# Finer meshes: K runs away, and the shell's constants settle.
tripled = change.loc[19].abs()
assert tripled["shell's modulus"] < 10 and tripled["shell's thickness"] < 12
assert tripled["springs' K"] > 100
assert table["springs' error (mm)"].is_monotonic_increasing
assert any("still misses" in note for note in cloth.notes)

# The budget, and the refits that test it.
assert finest.budget.idxmax(axis=1).tolist() == ["pressure_zero", "width", "width"]
assert (finest.budget["mesh"] < finest.budget["scatter"] / 2.5).all()
assert (finest.table.high > 2 * finest.table.low).all()
assert np.allclose([up, -down], slope, rtol=0.3)
assert doubt["μ (kPa)"].max() > 100 * doubt["μ (kPa)"].min()
assert np.ptp(doubt["error (mm)"]) < 0.5
assert doubt["error (mm)"].iloc[1:-1].max() < doubt["error (mm)"].iloc[[0, -1]].min()
assert doubt["inflated at (Pa)"].max() < 3100

# The one measurement, and the mass.
*others, vented = spans.loc["shear_modulus"]
assert vented < 1.7 and min(others) > 2.2
left = what_if["the deflated pressure, to 2 Pa"].budget.loc["shear_modulus"]
assert set(left.nlargest(2).index) == {"scatter", "width"}
assert 5 < mass / stated < 6
assert 160e3 < finest.table.low["shear_modulus"] < 223e3 < finest.table.value["shear_modulus"]

# The tensile test.
assert laws["Yeoh"].rms < laws["neo-Hookean"].rms
for name in ("Yeoh", "neo-Hookean, to 1.3"):
    assert np.isclose(laws[name].shear_modulus, 150e3, rtol=0.05)
assert laws["neo-Hookean"].shear_modulus > 1.4 * 150e3
assert largest_strain < 0.03

assert round(needed / wall.thickness) == 2
