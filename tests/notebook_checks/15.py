import re
from pathlib import Path

"""What notebook 15 says, checked in its own kernel."""

assert max(level.imbalance) < 0.005
assert max(relieved.imbalance) < 0.005
assert level.clearance > 0.01
assert set(part_name) == set(sphere_segment)
assert peak_site(level) == "heel or foot"
assert bed.solve(patient, 3000).mat.peak > 1.2 * level.mat.peak

assert np.linalg.norm(readings, 100) < 1.02 * readings.max()

assert reduction > 0.3
assert by_row.loc[peak_row, "load after (N)"] < by_row.loc[peak_row, "load before (N)"]

assert (plan.table.share_during < plan.table.share_before / 4).all()
assert (plan.table.peak_anywhere > relieved.mat.peak).all()
assert plan.table.peak_anywhere.max() > 1.5 * level.mat.peak

# The answer.
assert 70 < most_mass < 100
assert "too heavy" in verdict
loads = np.sort(level.table.load)
assert (loads > 0).sum() == 10
assert loads[-4:].sum() > weight / 2

# A solid that is not the default body is drawn too, and its skin stays on its spheres.
ball = fb.Solid.ball(radius=0.1, mass=2)
skin = plots.support(fb.Bed(bed.unit, 1, 1).solve(ball, 2000)).data[-1]
assert abs(np.ptp(skin.x) - 200) < 4

# Rounding steers the searches, so another processor ends a few per cent away, and nbval cannot
# compare these cells letter for letter. The stored key numbers must still be today's.
stored = Path("15_force_bed.ipynb").read_text("utf-8")
for pattern, now in {
    r"best level bed has ([\d.]+) kPa": best_air / 1e3,
    r"Level: +The peak is ([\d.]+) kPa": level.mat.peak / 1e3,
    r"Relieved: The peak is ([\d.]+) kPa": relieved.mat.peak / 1e3,
    r"The peak is (\d+)% lower": 100 * reduction,
}.items():
    assert np.isclose(float(re.search(pattern, stored)[1]), now, rtol=0.08), pattern
