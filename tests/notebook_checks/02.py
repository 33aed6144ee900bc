# Explicit Euler is of first order, and blows up on the thesis's node beyond 2m/c.
assert np.allclose(np.divide(euler_errors[:-1], euler_errors[1:]), 2, rtol=0.1)
assert 2e9 < abs(blown_up[-1]) < 1e12  # "millions of kilometres"
assert np.isclose(speeds[0.9][-1], -k * PULL / c, rtol=0.05)
assert abs(speeds[1.1][-1]) > 10 * k * PULL / c
assert max(abs(speed).max() for speed in speeds.values()) < 17 * PULL  # inside the axes

# Implicit Euler lags a little with long steps, and meets the library with short ones.
lag = crept / PULL - exact(h * np.arange(21), k, c, m)
assert lag.min() > -1e-12 and lag.max() < 0.05
assert gap < 3e-4 * PULL

# The solvers' contest, and the steady cost that lets us scale up RK45's.
assert evaluations["RK45"] > 1e4 * max(evaluations["LSODA"], evaluations["BDF"])
assert max(solver_errors.values()) < 1e-4
later = solve_ivp(rates, (2, 2.004), [0.08 * PULL, 0], "RK45", rtol=1e-6, atol=1e-7 * PULL)
assert np.isclose(later.nfev * T_END / 0.004, evaluations["RK45"], rtol=0.15)

# The library against the closed form.
assert max(library_errors) < 1e-5
assert np.allclose(by_library, np.exp(-t * k / c), atol=1e-5)  # the mass hardly matters
under, critical, over = responses.values()
assert under.min() < 0 and critical.min() > -1e-4 and (critical[1:] < over[1:]).all()

# The exercise.
assert 0.25 < exact(1.0, k, c, m) < 0.3
assert 3 < settling_time < 4
assert np.isclose(exact(settling_time, k, c, m), 0.01, rtol=1e-3)
