# The written-out measure is the library's, and finds no error where there is none.
assert rms_height(measured - predicted) > 300
assert abs(ours - 1e3 * high.rms) < 1e-6
np.testing.assert_allclose(ours_shared, [1e3 * match.rms for match in chosen], atol=1e-6)
assert compare(bulging, perfect).rms < 1e-12

# The thesis's model sags too little and rises too little, or swells too much.
assert np.nanmean(low.residuals[centre]) < -0.003
assert model_rise < real_rise - 0.01
assert high.rms < chosen[1].rms < recorded[1].rms
assert np.nanmean(recorded[1].residuals[centre]) < -0.02
assert np.nanmean(recorded[0].residuals[..., 2]) > 0.015  # the shared pose lifts both scans
assert (table["one pose"].iloc[1] > 15 * table["one pose"].loc["fitted rubber"]).all()

# The rubber matches the shapes, but its constants follow the assumptions.
assert (table.loc["fitted rubber"] < 1.5).all() and table.min(axis=None) > max(scatter)
assert rubber_pressure < RECORDED / 100
assert np.ptp(constants["RMS (mm)"]) < 0.3
for name in ("modulus (kPa)", "thickness (mm)", "pressure (Pa)"):
    assert (constants[name] / constants[name].iloc[0] - 1).abs().max() > 0.25
assert (constants["mass (kg)"] > 3 * model.mass).all()

assert best_k < 1000 and best_pressure < RECORDED / 100
