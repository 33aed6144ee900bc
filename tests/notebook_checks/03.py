assert nodes == N**2 + 4 * (N - 1) * (M - 1)
assert nodes - edges + cells == 1
assert np.isclose(mesh.volume, 0.3 * 0.3 * 0.127)

# The rows that differ from Eq. 2.13, and why.
assert (small.springs[:6] + 1).tolist() == [[1, 2], [1, 4], [1, 14], [2, 3], [2, 5], [2, 16]]
assert small.fixed[14] and (small.points[13, :2] == small.points[14, :2]).all()

# The written-out forces are the library's, in its rest shape and in its own run.
unbalanced = spring_forces(mesh, bl.equilibrium(model, 0).x, still, k, c) + weight
assert np.abs(unbalanced[~mesh.fixed]).max() < 1e-9
assert largest < 1e-9
assert imbalance(k, c) < 5e-4 and imbalance(k, 0 * c) > 0.5

# The force is linear along the top, and cubic out of it.
sideways, lifted = resisted.values()
assert np.isclose(sideways[2] / sideways[1], 2, rtol=0.01)
assert np.isclose(lifted[2] / lifted[1], 8, rtol=0.01)
assert lifted[-1] < 0.2 * sideways[-1]

assert power < 0 < printed_power
assert rimmed_height < plain_height

for family, pairs in own_map.items():
    own = [np.linalg.norm(positions[a] - positions[b]) for a, b in pairs]
    assert np.allclose(np.sort(own), np.sort(mesh.lengths[mesh.family == family]))
