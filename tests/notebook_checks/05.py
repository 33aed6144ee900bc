from pathlib import Path

import psutil  # comes with ipykernel

# Running every cell adds nothing to the reader's campaign.
assert panel.grid is None and panel.error is None
started = psutil.Process().create_time()
assert all(file.stat().st_mtime < started for file in Path(folder).glob("*"))
assert grid.placed.sum() > 1020

# Gravity takes out the camera's tilt alone, and the outer ring takes out the bladder's lean too.
np.testing.assert_allclose(list(slopes.values()), [8, 0, 3], atol=0.2)

# The threshold finder works in good light, and fails in shadow and on black ink.
assert good_light == (1024, 0)
assert in_shadow[0] < 600
assert contrast[0] > 5 * contrast[1]
perfect = {name: thresholds[score == 1024] for name, score in scores.items()}
assert np.ptp(perfect["white ink"]) >= 80
assert 0 < np.ptp(perfect["white ink, in shadow"]) < 0.6 * np.ptp(perfect["white ink"])
for level in np.arange(20, 32, 0.5):
    assert marks(find_circles(ink_mask(black, level, True))) != (1024, 0)
assert 950 < scores["black ink"].max() < 1024 and scores["black ink, in shadow"].max() < 512
assert abs(thresholds[scores["black ink"].argmax()] - 25) <= 2

# The library's finder needs no threshold, for either ink.
assert all(row[3] == 0 for row in rows.values())
assert rows["white ink"][2] == rows["white ink, in shadow"][2] == 1024
assert 900 < rows["black ink, in shadow"][2] < rows["black ink"][2] and rows["black ink"][2] > 1010
for dark in (True, False):
    plain = imaging.Scene(scans[101], dark=dark).render()
    assert np.isfinite(imaging.find_dots(plain.color)[..., 0]).sum() > 1020

# The outline pillows: the skin is narrower across its middle than near its corners.
skin = grey_levels(photos[132]) < 60
tall = [np.ptp(np.flatnonzero(skin[:, column])) for column in (215, 370, 525)]
assert min(tall[0], tall[2]) > tall[1] + 8

assert difference < 1e-12 and (~seen).any() and not points[~seen].any()
assert abs(widths[0] - 279) < 6 and widths[1] > 1.4 * widths[0]
assert pixel_rms < 0.2 and point_rms < 0.001
assert 0.45 < rise[4000] / rise[31_000] < 0.6 and 0.3 < rise[125] / rise[31_000] < 0.4
assert len(campaign) == 10
assert 3 / np.sqrt(np.pi / 2) - 0.1 < one / nine < 3
