"""The model against measurements: comparing it with them, and identifying it from them."""

from .balance import Balance, force_balance
from .comparison import Comparison, Pose, compare
from .fitting import Fit, fit
from .learned import Estimator, train
from .material_tests import LawFit, fit_law
from .observations import Observation
from .tensile import Rubber, fit_tensile
from .validation import bootstrap, held_out

__all__ = [
    "Balance",
    "Comparison",
    "Estimator",
    "Fit",
    "LawFit",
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
    "train",
]
