"""A long log as a few loads: the rows to fit, those to solve the model at, and a spline between."""

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline, RBFInterpolator
from scipy.ndimage import median_filter

from .._values import Floats, Indices
from ._data import spread

SHAPES = 12  # for each column that drives the bladder
USED = 5000  # rows, evenly spread
LONG = 30  # rows, from which a spike can be told from the trend


class Sample:
    """`places` are the `controls` of every row of the table, in coordinates of about unit size.

    The fit uses `measured`, at the table's `rows`. The model is solved at its rows `knots`.
    """

    def __init__(self, controls: pd.DataFrame, readings: pd.Series) -> None:
        first = controls.iloc[:, 0].to_numpy()
        scaled = (controls - controls.iloc[0]).to_numpy() / np.ptp(
            controls, axis=0
        ).to_numpy().clip(1e-300)
        _, sizes, axes = np.linalg.svd(scaled, full_matrices=False)
        self.places = scaled @ axes[sizes > 1e-6 * sizes[0]].T

        # The test's own order keeps the two halves of a loop apart. A shuffled table has none.
        shuffled = np.median(np.abs(np.diff(first))) > 0.1 * np.ptp(first)
        rows = first.argsort(kind="stable") if shuffled else np.arange(len(first))
        measured, moves = readings.to_numpy()[rows], np.diff(self.places[rows], axis=0).any(axis=1)
        if len(rows) >= LONG and moves.sum() > 3:  # a pause counts once
            measured = pd.Series(measured).groupby(np.r_[0, moves.cumsum()]).median().to_numpy()
            rows = rows[np.r_[True, moves]]
        if len(rows) >= LONG:
            limit = max(4 * spread(np.diff(measured)), 0.02 * np.median(np.abs(measured)))
            calm = np.abs(measured - median_filter(measured, 7, mode="nearest")) <= limit
            rows, measured = rows[calm], measured[calm]
        used = np.linspace(0, len(rows) - 1, min(len(rows), USED)).round().astype(int)
        self.rows, self.measured = rows[used], measured[used]

        order = first[self.rows].argsort(kind="stable")
        trend = median_filter(self.measured[order], 1 + len(order) // 40 * 2, mode="nearest")
        trend = trend / np.abs(readings).max()
        # Until a fixture touches, there is nothing to follow.
        onset = max(min((np.abs(trend) > 0.01).argmax() - 1, len(order) - 5), 0)
        chosen = onset + _far_apart(self.places[self.rows[order[onset:]]], trend[onset:])
        apart = np.linalg.norm(np.diff(self.places[self.rows[order[[0, onset]]]], axis=0)) > 1e-3
        self.knots = self.rows[order[np.r_[0, chosen] if apart else chosen]]

    def between(self, at_knots: Floats, rows: Indices | slice, touching: bool) -> Floats:
        """The model's readings at some rows. If `touching`, they are a fixture's force, or 0."""
        knots, places = self.places[self.knots], self.places[rows]
        if len(knots) == 1:  # the same load was read again and again
            return np.full(len(places), at_knots[0])
        if places.shape[1] > 1:
            return RBFInterpolator(knots, at_knots, kernel="cubic")(places)
        order = knots[:, 0].argsort()
        x, y, wanted = knots[order, 0], at_knots[order], places[:, 0]
        if not touching or y.all():
            return CubicSpline(x, y)(wanted)
        straight = np.interp(wanted, x, y)
        if (y > 0).sum() < 3:
            return straight
        # The force has a corner where contact begins, which a spline would ring about.
        return np.clip(CubicSpline(x[y > 0], y[y > 0])(wanted), 0, 1.5 * straight.clip(0))


def _far_apart(places: Floats, readings: Floats) -> Indices:
    """Rows that span the log, in order. They crowd at its start, and where it is steep."""
    places = places / np.ptp(places, axis=0).max(initial=1e-300)
    early = np.sqrt(np.linalg.norm(places - places[0], axis=1))
    points = np.column_stack([places / 2, early, readings / 3])
    chosen, gaps = [0], np.full(len(points), np.inf)
    while len(chosen) < SHAPES * places.shape[1]:
        gaps = np.minimum(gaps, np.linalg.norm(points - points[chosen[-1]], axis=1))
        gaps[np.linalg.norm(places - places[chosen[-1]], axis=1) < 1e-3] = 0
        if not gaps.any():
            break
        chosen.append(len(gaps) - 1 if len(chosen) == 1 and gaps[-1] else int(gaps.argmax()))
    return np.sort(chosen)
