import re
from pathlib import Path

"""What notebook 15 says, checked in its own kernel."""

assert 1.9 < peak_under(0.05, 1) / peak_under(0.2, 1) < 2.3
assert np.isclose(library, peak_under(0.05, 1), rtol=0.03)

least, most = np.array([text.split(" to ") for text in shares["measured (%)"]], float).T
assert shares["jointed (%)"].between(least, most).all()
assert list(shares.index[~shares["rigid (%)"].between(least, most)]) == ["head"]
assert np.isclose(recorded.force, MASS * GRAVITY, rtol=0.01)

assert level.clearance > 0.01
assert bed.solve(patient, 3000).mat.peak > 1.2 * level.mat.peak
assert np.linalg.norm(readings, 100) < 1.02 * readings.max()
for support in beds.values():
    assert np.isclose(support.mat.force, MASS * GRAVITY, rtol=0.005)

assert worst["relieved bed"] < 0.7 * worst["best level bed"]
assert worst["relieved bed"] < worst["foam"] < worst["best level bed"]
assert relieved.mat.peak > 0.7 * level.mat.peak

assert (plan.table.share_during < plan.table.share_before / 2).all()
assert (plan.table.peak_during < plan.table.peak_before).all()
assert (plan.table.peak_anywhere > level.mat.peak).all()

# The answer.
thick = fb.Mattress(needed, 0.25).solve(patient)
assert np.isclose(thick.sites.peak.max() / 1e3, worst["relieved bed"], rtol=0.2)
assert (thick.patient.radii - thick.patient.centres[:, 2]).max() > 0.7 * 0.1

# Rounding steers the searches, so another processor ends a few per cent away, and nbval cannot
# compare these cells letter for letter. The stored key numbers must still be today's.
stored = Path("15_force_bed.ipynb").read_text("utf-8")
for pattern, now in {
    r"best level bed has ([\d.]+) kPa": best_air / 1e3,
    r"best level bed, ([\d.]+) kPa": worst["best level bed"],
    r"relieved bed, ([\d.]+) kPa": worst["relieved bed"],
}.items():
    assert np.isclose(float(re.search(pattern, stored)[1]), now, rtol=0.08), pattern
