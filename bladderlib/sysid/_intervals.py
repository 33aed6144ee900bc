"""A fit's 95 % intervals and its error budget, from the causes of error."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from .._values import Floats, Mask
from ._problem import Solution

WIDEST = 10  # the ratio of an interval's ends, beyond which it says next to nothing


def tabulate(
    solution: Solution, spreads: Mapping[str, Floats], shifts: Mapping[str, Floats], unbounded: Mask
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A Fit's `table` and `budget`.

    An interval reaches out by the root sum of squares of the `spreads`, which could go either way,
    and further on one side by the `shifts`, whose direction is known. Both are in z, by cause.
    """
    parameters, z = solution.forward.parameters, solution.z
    numbers, shown = parameters.numbers, solution.free & parameters.shown
    reach = np.linalg.norm([*spreads.values()], axis=0)
    reach[unbounded] = np.inf
    mesh = shifts.get("mesh", 0 * z)
    doubts = np.array([0 * z, *(step for name, step in shifts.items() if name != "mesh")])
    low = z - reach + mesh.clip(max=0) + doubts.min(axis=0)
    high = z + reach + mesh.clip(min=0) + doubts.max(axis=0)
    known = high - low <= np.log(WIDEST)
    ends = np.sort([numbers(low), numbers(high)], axis=0)
    units = [one.unit for one in parameters.quantities]
    columns = {"value": numbers(z), "low": ends[0], "high": ends[1], "identifiable": known}
    index = pd.Index(parameters.names, str, name="parameter")
    table = pd.DataFrame(columns | {"unit": units}, index)

    slope = np.hypot(numbers(z), np.nan_to_num(parameters.scales))
    parts = {name: slope * own for name, own in spreads.items()}
    parts |= {name: np.abs(numbers(z + own) - numbers(z)) for name, own in shifts.items()}
    budget = pd.DataFrame(parts, index).rename_axis(columns="cause")
    budget[np.isinf(reach)] = np.nan
    return table[shown], budget[shown]
