assert model == case.model
assert np.isclose(box_volume, np.prod(SIZE)) and np.isclose(full_volume, full.volume)
assert np.abs(net[~mesh.fixed]).max() < 1e-6
assert np.isclose(acting, full.pressure)
assert np.isclose(true_lift, on_plate) and thesis_lift < 0.8 * on_plate
assert np.isclose(work, audit.air_work.iloc[-1], rtol=0.01)
assert run.at(25).height - run.at(10).height > 0.5 * (full.height - run.at(10).height)

assert audit.residual.abs().max() < 1e-9  # inside the band of Fig. 4.5
assert audit.ledger.abs().max() < 1e-6 < 1e-4 < loose.ledger.abs().max()
assert loose.residual.abs().max() < loose.ledger.abs().max()

assert min(bows.values()) > 0.002
assert swept.height.is_monotonic_decreasing
assert bl.load_run("output/a3.npz") == run
assert list(tall.values()) == sorted(set(tall.values()))
