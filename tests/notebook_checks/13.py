"""What notebook 13 claims."""

import numpy as np

# The plate, written out.
assert np.allclose(constraints(level, 0.325), [0, 0, -0.05])
nudges = 1e-6 * np.eye(3)
differences = [constraints(tilted + h, 0.3) - constraints(tilted - h, 0.3) for h in nudges]
assert np.allclose(jacobian(tilted), np.transpose(differences) / 2e-6, atol=1e-8)
assert converging[3] < converging[2] ** 1.5 and converging[-1] < 1e-15
assert reach < 0.5 and wandering.min() > 0.01
assert np.isclose(level_forces[2], m * g / 3)
assert np.allclose(held[["b1.x", "b1.y", "b1.phi"]], tilted, rtol=0, atol=1e-10)
assert np.isclose(held_force, tilted_forces[2])

# The unit's motion and forces.
assert max(position_error, angle_error) < 1e-10
assert np.allclose([one[0], each[0]], static, rtol=1e-3)
assert abs(power - gain).max() < 1e-9
apart = np.abs(length_one - length_pair) > 0.005
assert ((one > each) == (length_one < length_pair))[apart].all()
assert one.max() > 1.3 * static
assert 1 < len(kept) < len(table) and kept["b4.phi"].max() > platform.travel

# What the controls are said to show.
assert thrusts(solve(unit(LOAD, 0.15, PERIOD), "kinematics", PERIOD, 80))[1].min() < 0
for cycle_time, low, high in ((3, 0, 0.05), (0.5, 0.5, np.inf)):
    quicker = thrusts(solve(unit(LOAD, OFFSET, cycle_time), "kinematics", cycle_time, 160))[0]
    assert low < abs(quicker - one).max() / one.max() < high

# Dynamics.
assert drift["explicit Euler"].max() > 5 and drift["library"].max() < 1e-7
assert angles["explicit Euler"].min() < -190
assert abs(angles["library"].min() + 180) < 0.01 and angles["library"].max() < 0.01
assert abs(period_of(library) - exact_period) < 1e-6
assert abs(period_of(path) - exact_period) < abs(period_of(ours) - exact_period) / 5
assert abs(kinetic - released).max() < 1e-6 * released[-1]
assert rod_length[len(fall)] <= 0.2 == platform.shortest

# The exercise.
assert np.isclose(limit, 0.125) and abs(support) < 0.1
