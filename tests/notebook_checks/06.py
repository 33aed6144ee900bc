assert same and difference < 1e-12
assert slide["intrinsics"] < 1 < 5 < slide["scale"]
assert abs(deflated.spacing - 0.009) < 0.0003  # the stencil's pitch
assert all(0.00075 < fit.rms < 0.00085 for fit in fits.values())
assert 1e-7 < variance < 1e-6


def bow(grid):
    """How far the middles of the edges lie inside the corners, in m."""
    x, y, _ = np.moveaxis(imaging.fit_surface(imaging.level(grid)).resample(3), -1, 0)
    widths = np.abs([x[:, 2] - x[:, 0], y[2] - y[0]]).mean(axis=0)
    return (widths[[0, 2]].mean() - widths[1]) / 2


assert 0.001 < bow(deflated) < bow(inflated) - 0.001
for fit in fits.values():  # neighbours err together
    assert np.nanmean(fit.residuals[1:] * fit.residuals[:-1]) > 0.2 * fit.rms**2

# The blends follow the model's rise, as notebook 05 prints it.
assert round(rise[132]) == 54 and 0.45 < share[105] < share[110] < 0.75
assert all(abs(rise[kpa] - share[kpa] * rise[132]) < 1 for kpa in series)
assert all(result.mean.label == "synthetic" for result in spread.values())
np.testing.assert_allclose(deviation, spread[101].deviation)
assert spread[132].deviation.std() > 1.4 * spread[101].deviation.std()

np.testing.assert_allclose(row_strain.ravel(), library_row_strain, atol=1e-12)
assert strain.noise < np.nanstd(strain.smooth) < strain.raw_noise
assert np.mean(np.abs(strain.raw) > 0.03) > 0.5
assert 0 < np.nanmean(strain.smooth) < 0.01

# Symmetric depths remove the hot spot, and the smaller shift evens the halves.
before, evened, shifted = (summary(trial) for trial in trials.values())
assert before[1] > before[0] + 0.8 and evened[1] > evened[0] + 0.5
assert evened[2] < 0.5 * before[2] and 0.8 < moved < 1.2
assert abs(shifted[0] - shifted[1]) < 0.1
hottest = inflated.points.reshape(-1, 3)[strain.links[np.nanargmax(strain.smooth), 0]]
right, down, _ = hottest - np.nanmean(inflated.points, axis=(0, 1))
assert right > 0.1 and down < 0 and np.nanmean(inflated.points[..., 0]) > 0.03

assert right_columns == 0 and gaps == [[0, 0]]
