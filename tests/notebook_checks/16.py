"""What notebook 16 claims."""

import numpy as np

assert sm.Linkage(n=30).counts["actuated_links"] == 3248  # the paper's Table 1
assert counts["mobility"] < counts["actuated_links"]

# Written out.
assert np.allclose(bottom, dome.bottom) and np.isclose(shortest, dome.lengths.min())
assert shortest < 0.99 and not dome.legal
assert chains[10][1] > chains[100][1] > chains[1000][1] and chains[100_000][0] is None
assert abs(length / string - 1) < 0.005

# Fig. 4. Near the far frame the mesh rises, clear of the ball, with top links at their shortest.
assert draped.legal.all()
early = draped.at(7)
assert early.bottom[13, 7, 2] > 0.2 and early.target.distance(early.bottom[13, 7], early.share) > 1
assert early.lengths[["T_11_7_i", "T_12_7_i", "T_13_7_i"]].max() < 1.01
assert early.bottom[1, 7, 2] < 0.05
summit = draped.table["T_7_7_i"]
assert summit.max() > summit.iloc[-1] > draped.table["B_7_7_i"].iloc[-1]

# Figs. 6, 7 and 8.
usual = drops["links up to 1.6"]
assert abs(stepped - usual) < 1e-3
assert drops["links up to 1.2"] < drops["perpendicular 1.3"] < usual
assert hung["links up to 1.2"].lengths.max() > 1.2
assert two.top[..., 2].min() < 2 * four.top[..., 2].min()
assert two.top[-1, -1, 2] < four.top[..., 2].min()

# Fig. 9, and the controls.
attracted = imitate(3, 2)
assert all(plan.legal.all() for plan in [attracted, *plans.values()])
assert attracted.final.gap < draped.final.gap / 2
assert all(0.05 < plans[r, 2].final.gap < plans[r, 0].final.gap for r in (2, 4.5))
assert imitate(3, 6).final.gap < attracted.final.gap
assert not imitate(3, 2, 1.1).legal.all()

# Fig. 10, and the bladder.
assert curled.legal.all() and overhang > 0.5
assert copied.legal.all() and miss < 1

# The exercise.
assert slowly.legal.all() and sudden.final.legal and not sudden.legal.all()
assert round(100 * sudden.summary["worst"]["perpendicular"]["deviation"], 1) == 1.4
