"""What notebook 12 says, checked in its own kernel."""

# The surface.
for spline in splines.values():
    assert np.allclose(spline[::25], heights)
spread = np.ptp(list(splines.values()), axis=0)
assert min(spread[:25].max(), spread[75:].max()) > 2 * spread[25:75].max()
assert np.allclose(weights.sum(axis=1), 1)
assert weights.min() < 0
assert sum_error < 1e-12
assert out_of_round < 0.002
assert np.allclose(vase(-0.5, 0.1, du=1), vase(0.5, 0.1, du=1))  # no crease at the seam
assert abs(reaction - 2) < 1e-3
bent = bouncing.surface(1, 0.6)
assert bent(0.5, 0.5)[2] < bent(0, 0)[2] < bent(0.5, -0.5)[2]
assert (np.diff(bouncing.marker(100).vz) > 0).any()  # it bounces
assert bouncing.table.filter(like="in_range").all(axis=None)

# The contact.
assert unaccounted < 1e-3
assert audit.air_work.min() < -0.3 * released
assert audit.air_work.iloc[-1] > audit.air_work.min() / 2

# The PID law on the rigid dome.
for name in ("P", "kp = 200", "no glide"):
    assert np.isnan(paths[name]).any(), name
assert abs(paths["PD"][-1, 0] - predicted) < 3e-4
assert np.linalg.norm(paths["PID"][-1] - GOAL) < 2e-3
for gains in ((45, 20, 0), (45, 20, 20), (200, 20, 7), (0, 20, 7)):
    assert np.isnan(roll_ball(pid((0.064, 0.048), gains), DOME)).any(), gains

# The same law on the bladder, and the library's.
assert np.isnan(tracks["sway ignored"]).any()
assert np.linalg.norm(tracks["sway corrected"][-1] - GOAL) < 3e-3
assert np.abs(tracks["sway corrected"] - tracks["rigid dome"]).max() < 0.012
assert tracks["sway corrected"].max() > tracks["rigid dome"].max()
assert apart.max() < 10
assert apart[-1] < 2

assert miss[steered.t > 4].max() < 5
downhill = steered.table.pitch * target[0] - steered.table.roll * target[1]
assert downhill.loc[0.1:0.2].min() > 0 > downhill.loc[2:].max()  # towards the target, then away

# The pressure.
assert abs(soft.mat.peak / set_point - 1) < 0.02
assert soft.shape.pressure < firm.shape.pressure
assert np.sort(soft.mat.pressure.ravel())[-2] > np.sort(firm.mat.pressure.ravel())[-2]
assert abs(firm.force[2] / (1.0 * model.gravity) - 1) < 1e-3  # the bladder carries the weight

# The answers.
too_weak, enough = (path[-1, 0] for path in trials.values())
assert not too_weak < 0.03
assert enough < 0.005
assert round(least_kp, 1) == 8.4
assert verdicts[0] == "the block holds"
assert "slides" in verdicts[1]

# On a flat, stiff top there is no dome to model, and the two controllers agree closely.
DOME, start = 0, board.rest(PRESSURE, start.solid)
law = with_feedforward(pid(GOAL, gentle), GOAL)
law = on_bladder(law, start.solid.centre[2] - start.pose.height)
flat = path_of("ours", fb.closed_loop, law) - path_of("its", fb.steer, GOAL, gains=gentle, noise=0)
assert np.abs(flat).max() < 3e-3
DOME = 1.2

# Drawings that the notebook does not make: a constrained point, and a mat with no load.
assert len(plots.play(surface_deck.simulate(trough, 0.1), frames=3).frames) == 3
assert plots.mat(empty.mat).data
