"""What notebook 19 says of its results. Runs in its kernel, after its cells and its answer."""


def holds(result, *truth):
    return ((result.table.low <= truth) & (truth <= result.table.high)).all()


# The rehearsal is labelled, and comes from a finer mesh than even the fit's check of its own.
assert {one.label for one in observations} == {"simulated"} and not own
assert len(true_dome.mesh.faces) > 4 * len(fit.model.mesh.faces)

# Only the robust loss that has the noise's scale finds the modulus.
squares, too_wide, right = best.values()
assert trials[0] < squares <= too_wide < 0.85 * true_kpa and abs(right / true_kpa - 1) < 0.02

# The frames give the modulus, and the log adds the limit.
assert by_camera.table.identifiable.tolist() == [True, False] and holds(by_camera, 60e3, 30)
assert by_camera.table.high["limit"] > 10 * by_camera.table.low["limit"]
assert fit.table.identifiable.all() and holds(fit, 60e3, 30)
assert np.allclose(fit.table.value, [60e3, 30], rtol=0.03)

# The budget.
widths = [np.ptp(one.table.loc["shear_modulus", ["low", "high"]]) for one in (by_camera, fit)]
assert widths[1] > 2 * widths[0]
assert shares.idxmax() == "thickness" and 0.06 < scatter / shares.max() < 0.14
assert shares.max() ** 2 > (shares**2).sum() / 2
for_limit = fit.budget.loc["limit"]
assert for_limit["thickness"] < 1e-3 * for_limit.max()
assert np.linalg.norm(for_limit.filter(like="scatter")) > for_limit.max() / 2

# A wrong size leaves a bull's-eye, is named, and can be fitted.
assert all(f"A wrong {name} " in " ".join(mistaken.notes) for name in ("size", "camera_scale"))
for one in mistaken.comparisons:
    across, left = np.hypot(*one.predicted[~one.strays, :2].T), one.residuals[~one.strays]
    assert left[across < 0.02].mean() < -3e-4 and left[across > 0.043].mean() > 3e-4
assert np.allclose(mended.table.value, [60e3, 2 * RADIUS], rtol=0.02)

# The saved fit predicts the plate's force.
assert loaded.table.equals(fit.table) and miss < 0.03
assert forces["first guess"][-1] < forces["truth"][-1] / 2

# The material tests.
assert np.allclose(rubbers["gent"].table.value, [60e3, 30], rtol=0.03)
assert rubbers["neo_hooke"].law.shear_modulus > 1.1 * 60e3

# The real disc, beside its rival.
ours, rival = errors.values()
assert ours.size == 8 and (rival < 0).all()
assert [round(np.sqrt(np.mean(each**2))) for each in (ours, rival)] == [2, 8]
assert [round(np.abs(each).max()) for each in (ours, rival)] == [3, 12]

# A thinner disc does just what a softer one does.
assert round(1e3 * thinner.table.value["thickness"], 2) == 1.87
assert np.allclose(misses, ours, atol=0.05)
assert not both.table.identifiable.any() and "modulus times its thickness" in both.notes[0]
