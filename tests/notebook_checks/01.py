# Weil's two stages: threads of the right length, and then folds that mend the diagonals.
assert np.allclose(threads, SIDE, rtol=1e-3)
assert np.allclose(np.linalg.norm(np.diff(guess, axis=0), axis=2).sum(axis=0), SIDE)
assert length_error(draped) < 0.01 and length_error(guess) > 10 * length_error(draped)
assert np.ptp(guess[..., 1]) == 0 and np.ptp(draped[..., 1]) > 0.05 * SIDE
assert np.count_nonzero(np.diff(np.sign(np.diff(draped[:, 20, 1])))) >= 4  # crests and troughs
assert np.ptp(drape(0.55 * SIDE)[..., 1]) > np.ptp(drape(0.95 * SIDE)[..., 1])

# The rotation drops out of a triangle's stretch and shear.
assert np.allclose([w_u @ w_u, w_u @ w_v], (deformation.T @ deformation)[0])

# Pivoting triangles follow the cylinder without stretching, and the smooth surface hugs it.
assert worst_pivoting < 1e-6 < 0.01 < worst_sewn
assert shift < 0.05 * SIDE
assert np.allclose(through_joints(flat_joints), joints)
assert np.linalg.norm(smooth.reshape(-1, 3) - wrap(fine_grid), axis=1).max() < 0.05 * SIDE

# The exercise's counts are those of the sheet that was drawn.
sewn_row, pivoting_row, fine_sewn, fine_pivoting = counts.to_numpy().tolist()
assert sewn_row[:2] == [square.points.size, len(edges)] == [75, 56]
assert pivoting_row[:2] == [joints.size, stretch(pivoting).size] == [168, 96]
assert sewn_row[2] == square.fixed.sum() - 3 and fine_sewn[2] == 4 * 49 - 3
assert pivoting_row[2] > 5 * sewn_row[2]
assert np.allclose(np.divide(fine_pivoting, 50**2), [9, 6, 3], rtol=0.05)
