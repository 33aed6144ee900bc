"""Planar mechanisms, read from a model file (.adm) and a control file (.acf), and set moving."""

from ._model import example
from ._solving import solve

__all__ = ["example", "solve"]
