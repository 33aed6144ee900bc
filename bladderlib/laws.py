"""Laws for a `Shell`'s wall: five for rubber, and one for films.

A law gives the strain energy W, in J for each m³ of undeformed wall, from the two principal
stretches λ₁ and λ₂ in the wall's plane. A stretch is a length over its undeformed length. Rubber
keeps its volume, so the stretch through its thickness is λ₃ = 1/(λ₁·λ₂).

A function of the two principal stretches that returns the energy in J/m³ serves as a law too.
"""

from .dynamics.materials.laws import Film, Gent, MooneyRivlin, NeoHooke, Ogden, Yeoh

__all__ = ["Film", "Gent", "MooneyRivlin", "NeoHooke", "Ogden", "Yeoh"]
