"""What notebook 10 says of its results. Runs in its kernel, after its cells and its answer."""

# Force balance on exact shapes, and the listing's slips.
mended = attempts["and with the pressure that acts"]
assert np.isclose(mended.k, 1000).mean() > 0.98
assert np.allclose(np.linalg.lstsq(delta, load)[0], mended.k, rtol=0, atol=1e-3)
assert attempts["without the fixed nodes"].k.min() < 0
assert sysid.force_balance(shapes, nodes="all").k.min() < 0

# The singular values.
of_one, of_all, of_noisy = spectra.values()
assert 0.45 < np.isnan(of_one).mean() < 0.55 and np.isnan(of_all).sum() == 1
assert np.allclose(of_all[:-1], mended.singular_values[:-1])
assert of_all[0] / of_all[-2] > max(1000, 10 * of_noisy[0] / of_noisy[-1])

# Ill-conditioning explains the scatter, and not the bias.
assert each[0][2] - each[0][0] > 500 and abs(single[0] - 1000) < 5
assert each[-1][1] < 100 and single[-1] < 100
assert np.allclose(single, predicted, rtol=0, atol=50)
assert np.max(in_delta) < 100 and np.std(in_delta) < 5
assert abs(np.mean(in_load) - 1000) < 3 * np.std(in_load) / np.sqrt(len(in_load))

# No regulariser cures it, here or in the library.
for method, ours in {"tsvd": truncated_svd, "tikhonov": tikhonov}.items():
    assert np.allclose(ours(*stacked(noisy), 0.1), sysid.force_balance(noisy, method, cutoff=0.1).k)
assert np.ptp(medians.iloc[:5].to_numpy(), axis=0).max() < 5
assert (medians.iloc[:, 1] < 100).all() and (medians.loc["Landweber, step 1"].abs() < 5).all()
assert (medians.loc[["Landweber, step 1/σ₁²", "truncated SVD, strength 0.1"]] < 900).all(axis=None)
assert 0.002 < of_all[0] < 0.009
ways = [{"method": method} for method in ("pinv", "tsvd", "tikhonov", "nnls")] + [{"by": "family"}]
for way in ways:
    assert sysid.force_balance(with_noise(1e-6), **way).k.median() > 950, way
    assert sysid.force_balance(noisy, **way).k.median() < 100, way
for noise, centre in [(1e-5, 1000), (8e-4, 0)]:  # what the reader is told to try
    gathered = tikhonov(*stacked(with_noise(noise)), 0.9, differences=True)
    assert np.abs(np.percentile(gathered, [5, 95]) - centre).max() < 120

# The top alone, and the real scans.
assert np.allclose(top_only, 1000)
assert sysid.force_balance(shapes, nodes="top", by="family").k["structural"] < 700
assert all(0.4 < (found < 0).mean() < 0.6 for found in real_k.values())
assert np.allclose(real_k[500], sysid.force_balance(scanned, nodes="top").k, rtol=0, atol=1e-3)
assert (load_vector(scanned[1], inner)[2::3] < 0).all()  # the air pushes the top up

# The shape fit, on simulated dots.
assert abs(np.log(guesses[np.argmin(misfit)] / 1000)) < 0.1 and min(misfit) < 1.1e3 * NOISE
assert np.allclose([history[-1], by_library, library_raised], 1000, rtol=0.01)
assert abs(ours_raised - 1000) > 200
assert np.allclose(experiments[0].value, 1000, rtol=0.1)
assert 0.85 < intervals.holds.mean() < 1
assert not hopeless.table.identifiable.any()
assert np.allclose(moving.table.value, [1000, 800], rtol=0.1)
assert 0.5 < scores["network"] / scores["fit"] < 2

# The real bladder.
assert (table.iloc[3:] < 1.5).all(axis=None)
assert (table.loc["thesis, at 500 Pa (our choice)"] > 2.5 * table.iloc[3:].max()).all()
assert np.allclose(held_out["no physics: a polynomial"], [1.33, 1.19], rtol=0, atol=0.006)
assert np.allclose(table.iloc[3:6], held_out["no physics: a polynomial"], rtol=0, atol=0.12)
assert (held_out["springs: and a smooth map"] < held_out["springs: K by region"]).all()
assert any("block bootstrap" in note for note in best.notes)
assert min(needed.values()) > 100
assert 5 < best.model.mass / thesis.mass < 6
assert 5 < best.pressures[1] / fits["springs: K by region"].pressures[1] < 6
assert thesis.mass / (1070 * area) < 0.001
assert not trusting.table.identifiable.any() and trusting.rms > 0.004

# The table of errors at 500 Pa in docs/identification.md.
at_rest, both = [bl.equilibrium(thesis, p) for p in (0, 500)], [deflated, inflated]
measures = [
    (list(map(sysid.compare, at_rest, both)), [3.7, 1.7], [0, 0]),
    (sysid.compare(at_rest, both), [5.7, 4.6], [-4.3, 4.3]),
    (fits["thesis, at 500 Pa (our choice)"].comparisons, [5.9, 4.4], [-4.5, 4.1]),
]
for pair, rms, offsets in measures:
    assert [round(1e3 * one.rms, 1) for one in pair] == rms
    assert [round(1e3 * np.nanmean(one.residuals[..., 2]), 1) for one in pair] == offsets
assert held_out["thesis, at 500 Pa (our choice)"].round(1).tolist() == [5.9, 4.5]

# The rehearsal, whose images come from a finer mesh than any fit's.
assert set(campaign.label) == {"simulated"} and len(fine.mesh.top) > 2 * max(results)
for one in results.values():
    assert all(one.table.low[name] < true < one.table.high[name] for name, true in secret.items())
    assert one.table.value["shear_modulus"] - 90e3 > 3 * one.budget.scatter["shear_modulus"]
widths = [(one.table.high - one.table.low)["shear_modulus"] for one in results.values()]
assert (np.diff(widths) < 0).all()
assert np.allclose(result.table.value, [90e3, 0.004], rtol=0.05)
assert results[7].rms < 1.2 * results[13].rms
