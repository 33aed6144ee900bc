"""The model against measurements."""

from .comparison import Comparison, Pose, compare

__all__ = ["Comparison", "Pose", "compare"]
