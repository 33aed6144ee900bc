"""The model against measurements: comparing it with them, and identifying it from them.

System identification finds the constants with which a model best explains what was measured. `fit`
does that for a whole bladder, from dots (`Observation`), depth images with no marks (`Cloud`) and
the readings of a pump or a test frame (`Log`). It gives each constant a 95 % interval, and
`held_out` and `bootstrap` check the result. `compare` only lays a scan on a simulated shape.

`fit_law` and `fit_tensile` find a rubber's constants from tests on specimens. `force_balance` is
the method that the thesis tried, and `train` the neural network that it proposes.
"""

from .balance import Balance, force_balance
from .cloud import Cloud
from .comparison import Comparison, Pose, compare
from .fitting import fit
from .learned import Estimator, train
from .log import Log
from .material_tests import LawFit, fit_law
from .observations import Observation
from .result import Fit, load_fit
from .tensile import Rubber, fit_tensile
from .validation import bootstrap, held_out

__all__ = [
    "Balance",
    "Cloud",
    "Comparison",
    "Estimator",
    "Fit",
    "LawFit",
    "Log",
    "Observation",
    "Pose",
    "Rubber",
    "bootstrap",
    "compare",
    "fit",
    "fit_law",
    "fit_tensile",
    "force_balance",
    "held_out",
    "load_fit",
    "train",
]
