"""Quantities against one another."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks as check
from ..errors import InputError
from ._style import CURVE_COLORS, Plot, chart, text


def curves(
    x: Any,
    y: Any,
    x_title: str,
    y_title: str,
    title: str = "",
    label: str | None = "simulated",
    log: str = "",
) -> Plot:
    """One curve, or a dict of curves by name. `log` names the logarithmic axes: "x", "y" or "xy".

    With label=None, let the names say what is measured and what is simulated.
    """
    x = check.shaped("x", x, (None,))
    series = y.items() if isinstance(y, Mapping) else [(None, y)]
    traces = [
        {"type": "scatter", "x": x, "y": check.shaped("y", values, x.shape, holes=True)}
        | {"mode": "lines+markers" if len(x) < 40 else "lines", "line": {"color": color}}
        | ({} if name is None else {"name": text(name)})
        for (name, values), color in zip(series, cycle(CURVE_COLORS))
    ]
    check.option("log", log, ("", "x", "y", "xy"))
    scales = {f"{axis}axis": {"type": "log"} for axis in log}
    return chart(traces, title, label, text(x_title), text(y_title), **scales)


def energy(table: pd.DataFrame, title: str = "") -> Plot:
    """The residual of `energy.audit` over time (Fig. 4.5)."""
    residual = 1e9 * _column(table, "residual")
    return curves(table.index, residual, "time (s)", "kinetic energy − work (nJ)", title)


def ledger(table: pd.DataFrame, title: str = "") -> Plot:
    """Each entry of `energy.audit`'s ledger over time."""
    names = ["air_work", "elastic", "dissipated", "gravitational", "kinetic"]
    series = {name.replace("_", " "): _column(table, name) for name in names}
    return curves(table.index, series, "time (s)", "energy (J)", title)


def _column(table: pd.DataFrame, name: str) -> Any:
    check.instance("table", table, pd.DataFrame)
    if name not in table:
        raise InputError(f"table has no column {name!r}; see energy.audit for what it holds")
    return np.asarray(table[name])
