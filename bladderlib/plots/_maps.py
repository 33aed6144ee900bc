"""What a sensor mat reads."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Floats
from ..errors import InputError
from ..forcebed import PressureMap
from ._arrangement import FONT, lay_out
from ._style import (
    Plot,
    Trace,
    colors,
    dots,
    drawing,
    mm,
)

SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
HEAT = ["#fff3c4", "#fec44f", "#f16913", "#c21a1c", "#5c0020"]
BED = np.array([1.0, 0.4])  # m: the least that a map of a whole person shows, to either side


def mat(
    reading: PressureMap,
    title: str = "",
    highest: float | None = None,
    label: str = "simulated",
    within: ArrayLike | None = None,
) -> Plot:
    """Draw interface pressure in plan. A whole person's map has the same window as a `bed_map`.

    Parameters
    ----------
    reading
        A result's `mat`, or what `read_mat` gives.
    title
        Written above the map.
    highest
        The pressure in Pa at which the colours end. By default it is the peak.
    label
        Where the readings come from: "simulated", "measured", "synthetic" or "schematic".
    within
        The window's lowest and highest (x, y) in m. By default it takes in every loaded square.

    Examples
    --------
    >>> import bladderlib as bl
    >>> ball = bl.forcebed.Solid.ball(radius=0.1, mass=2)
    >>> figure = bl.plots.mat(bl.forcebed.Mattress().solve(ball).mat, "a ball on foam")
    """
    check.instance("reading", reading, PressureMap)
    top = reading.peak if highest is None else check.number("highest", highest, "positive")
    kilopascals = np.where(reading.pressure > 1, reading.pressure / 1e3, np.nan).T
    squares: Trace = {"type": "heatmap", "x": mm(reading.x), "y": mm(reading.y), "z": kilopascals}
    hover = {"hovertemplate": "%{z:.2f} kPa<extra></extra>", "hoverongaps": False}
    loaded = np.argwhere(reading.pressure > 1)
    i, j = loaded.T if len(loaded) else ([0, -1], [0, -1])
    places, cell = np.c_[reading.x[i], reading.y[j]], np.array(reading.cell)
    corners = [places.min(axis=0) - 0.75 * cell, places.max(axis=0) + 0.75 * cell]
    if (np.ptp(places, axis=0) < 4.5 * cell).all():  # there is room to write each reading
        squares["text"] = [[f"{p:.2f}" if p > 0 else "" for p in row] for row in kilopascals]
        squares |= {"texttemplate": "%{text}", "textfont": {"size": FONT}, "xgap": 2, "ygap": 2}
    scale = colors("interface pressure (kPa)", 0, top / 1e3) | {"colorscale": HEAT}
    plot = drawing([dots(corners, "white", 0.1, hoverinfo="skip")], title, label, coloraxis=scale)
    layout = plot.layout.to_plotly_json()
    if within is not None or np.ptp(places[:, 0]) > BED[0]:
        room = window(places) if within is None else check.shaped("within", within, (2, 2))
        if (room[1] <= room[0]).any():
            raise InputError("within must be the lowest (x, y), and then the highest")
        layout["xaxis"]["range"], layout["yaxis"]["range"] = mm(room).T.tolist()
    squares |= hover | {"coloraxis": "coloraxis"}
    return Plot([*plot.data, squares], lay_out([squares], layout))


def window(points: Floats) -> Floats:
    """The lowest and highest (x, y) of a map round some points, in steps so that maps compare."""
    low, high = np.nanmin(points, axis=0) - 0.03, np.nanmax(points, axis=0) + 0.03
    if high[0] - low[0] > BED[0]:
        low, high = np.minimum(low, -BED), np.maximum(high, BED)
    # Each edge is just short of a round number, whose label would not fit there.
    return np.array([np.floor(10 * low) + 0.1, np.ceil(10 * high) - 0.1]) / 10
