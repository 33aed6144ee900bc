"""The model against measurements: comparing it with them, and identifying it from them."""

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
