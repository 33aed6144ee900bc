"""A rubber's constants from a tensile test."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _checks as check
from .._values import Floats
from ..dynamics.materials.laws import Yeoh
from ..dynamics.materials.shell import Shell
from ..errors import InputError

LAWS = {"neo-hookean": 1, "yeoh": 3}


@dataclass(frozen=True, repr=False)
class Rubber:
    """`shear_modulus` and `yeoh` are a Shell's. `rms` is the error in stress, in Pa."""

    shear_modulus: float
    yeoh: tuple[float, ...]
    max_stretch: float
    rms: float

    def stress(self, stretch: Any) -> Floats:
        """Force over first area in a uniaxial pull, in Pa."""
        law = Yeoh(self.shear_modulus / 2, *self.yeoh)
        return law.uniaxial(check.array("stretch", stretch, "positive"))

    def shell(self, thickness: Any, density: float = 1070.0) -> Shell:
        return Shell(self.shear_modulus, thickness, density, yeoh=self.yeoh)

    def __repr__(self) -> str:
        higher = "".join(
            f", C{n} = {c / 1e3:.3g} kPa" for n, c in zip("₂₃", self.yeoh, strict=True) if c
        )
        return (
            f"Rubber(μ = {self.shear_modulus / 1e3:.3g} kPa{higher}; "
            f"{self.rms / 1e3:.2g} kPa RMS up to a stretch of {self.max_stretch:.3g})"
        )


def fit_tensile(test: Any, law: str = "neo-hookean", max_stretch: float = 2.0) -> Rubber:
    """Least squares on the stress of `io.read_tensile`'s table, as far as `max_stretch`.

    `law` is "neo-hookean" or "yeoh". Rows after the greatest stress are left out.
    """
    count = LAWS[check.option("law", law, LAWS)]
    if not all(name in getattr(test, "keys", tuple)() for name in ("stretch", "stress")):
        raise InputError("test must have the columns stretch and stress, as io.read_tensile gives")
    stretch = check.shaped("stretch", test["stretch"], (None,), "positive")
    stress = check.shaped("stress", test["stress"], stretch.shape)
    used = (stretch > 1) & (stretch <= check.number("max_stretch", max_stretch))
    used &= np.arange(len(stress)) <= (stress.argmax() if len(stress) else 0)
    if len(np.unique(stretch[used])) < count + 2:
        raise InputError(
            f"test: {used.sum()} rows with a stretch from 1 to {max_stretch:g} are too few"
        )
    stretch, stress = stretch[used], stress[used]
    terms = _terms(stretch)[:, :count]
    constants = np.linalg.lstsq(terms, stress)[0]
    curve = _terms(np.linspace(1, stretch.max(), 200))[:, :count] @ constants
    if constants[0] <= 0 or (np.diff(curve) <= 0).any():
        raise InputError(
            f"test: the best {law} curve falls as it is stretched, which no stable rubber does. "
            "Check the data, or try another law or max_stretch"
        )
    c1, *higher = np.pad(constants, (0, 3 - count)).tolist()
    rms = float(np.sqrt(np.mean((terms @ constants - stress) ** 2)))
    return Rubber(2 * c1, tuple(higher), float(stretch.max()), rms)


def _terms(stretch: Floats) -> Floats:
    """The stress for a unit of each of C₁, C₂ and C₃."""
    j = stretch**2 + 2 / stretch - 3
    return (Yeoh(1).uniaxial(stretch) * [j**0, 2 * j, 3 * j**2]).T
