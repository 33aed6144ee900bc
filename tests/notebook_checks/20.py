import re
from pathlib import Path

"""What notebook 20 says, checked in its own kernel."""

assert np.isclose(slip, 2 * 30 - 3 * 4 * s0)
assert np.isclose(forces[60], -forces[-1])
assert np.tan(np.radians(30)) > friction

for asked in (20, 30):
    steps = try_turn(asked)[0].table
    assert steps[["pelvis", "chest"]].max().min() >= asked
    assert steps[["pelvis", "chest"]].iloc[-1].abs().max() < 3
    assert steps.slide.iloc[-1] < 0.02
    assert steps["shift"].iloc[-1] < steps["shift"].max() / 5
assert steps.peak.max() > start.mat.peak
assert peaks.turned.sacrum > peaks.before.sacrum / 2

# The answer.
assert slid.table.slide.iloc[-1] > 3 * table.slide.iloc[-1]
assert slid.table.pelvis.max() > 10

# nbval cannot compare a search's last digit. The stored key numbers must still be today's.
stored = Path("20_turning.ipynb").read_text("utf-8")
for pattern, now in {
    r"The pelvis rolls (\d+)°": table.pelvis.max(),
    r"highest pressure is ([\d.]+) kPa": table.peak.max() / 1e3,
}.items():
    assert np.isclose(float(re.search(pattern, stored)[1]), now, rtol=0.08), pattern
