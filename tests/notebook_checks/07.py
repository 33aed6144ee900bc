import pytest

assert slack.height < SIZE[2] < taut.height
assert np.abs(v).max() > 1e6  # the explicit steps blew up
assert fallen[-1, :, 2].max() < 0.5 * SIZE[2]
assert top_heights["all three families"].min() > 0.95e3 * SIZE[2]
assert creep.height[-1] > 0.1
assert gap < 1e-6 and newton_gap < 1e-8
assert limp == 5 * 3 * 3  # one for each node inside a face

rest = bl.equilibrium(model, 0)
assert np.abs(run.x[-1] - rest.x).max() < 1e-6
assert 0.02 < np.interp(1, run.t, still_to_come) < 0.5
tail = (run.t > 4) & (run.t < 7)
decay_time = -1 / np.polyfit(run.t[tail], np.log(run.height[tail] - rest.height), 1)[0]
assert 0.8 / 1.5 < decay_time <= 0.8
assert bl.equilibrium(table_a1, 100).height > 0.127

with pytest.raises(bl.SolverError):
    bl.equilibrium(table_a1, 0)

# With no plate to stop it, Table A.1 falls right through once its spare dampers are gone.
with pytest.warns(bl.ModelWarning, match="below the plate"):
    assert bl.simulate(table_a1.replace({"c.shear": 0, "c.bend": 0}), 0, 0.2).height[-1] < 0

# The library's box falls as the written-out one does, until it meets the plate.
alone = bl.Bladder(mesh, bl.Springs({"structural": K}, {"structural": light}), mass=MASS)
early = bl.simulate(alone, 0, t[30], t[30], rtol=1e-5, atol=1e-6)
assert abs(early.height[-1] - bl.Shape(alone, fallen[30], 0).height) < 5e-4
