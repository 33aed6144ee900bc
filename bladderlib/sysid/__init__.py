"""The model against measurements: comparing it with them, and identifying it from them."""

from .comparison import Comparison, Pose, compare
from .fitting import Fit, fit
from .observations import Observation
from .validation import bootstrap, held_out

__all__ = ["Comparison", "Fit", "Observation", "Pose", "bootstrap", "compare", "fit", "held_out"]
