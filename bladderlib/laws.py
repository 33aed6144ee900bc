"""Laws for a Shell's wall: five for rubber, and one for films.

A function of the two principal stretches that returns the energy in J/m³ serves as a law too.
"""

from .dynamics.materials.laws import Film, Gent, MooneyRivlin, NeoHooke, Ogden, Yeoh

__all__ = ["Film", "Gent", "MooneyRivlin", "NeoHooke", "Ogden", "Yeoh"]
