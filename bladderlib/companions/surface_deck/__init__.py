"""Spline surfaces with sliding points and contact forces, read from an XML deck and set moving."""

from ._deck import Deck
from ._reading import example, read
from ._run import Run
from ._simulation import simulate

__all__ = ["Deck", "Run", "example", "read", "simulate"]
