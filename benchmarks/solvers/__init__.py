"""One module for each solver.

Each but `calculix_box` has `prepare(case, t, setting)`, which does all the setting up and returns
the call to be timed. That call gives the nodes at the times `t`, or raises RuntimeError. The
setting is a relative tolerance, with an absolute one a tenth of it as in the thesis, or else a step
in s.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Solve = Callable[[], Array]
