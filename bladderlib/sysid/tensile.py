"""A rubber's constants from a tensile test."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Floats
from ..dynamics.materials.laws import Yeoh
from ..dynamics.materials.shell import Shell
from ..errors import InputError

LAWS = {"neo-hookean": 1, "yeoh": 3}


@dataclass(frozen=True, repr=False)
class Rubber:
    """A rubber's constants from a tensile test, as `fit_tensile` returns them.

    Its energy for each undeformed m³ is W = C₁·J + C₂·J² + C₃·J³, where C₁ = μ/2, and
    J = λ₁² + λ₂² + λ₃² − 3 for the principal stretches λ.

    Parameters
    ----------
    shear_modulus
        μ in Pa, as a `Shell` takes it.
    yeoh
        (C₂, C₃) in Pa, as a `Shell` takes them. Both are 0 for neo-Hookean rubber.
    max_stretch
        The greatest stretch that was fitted.
    rms
        The root mean square error in stress, in Pa.
    """

    shear_modulus: float
    yeoh: tuple[float, ...]
    max_stretch: float
    rms: float

    def stress(self, stretch: ArrayLike) -> Floats:
        """Predict the nominal stress in a uniaxial pull, P = 2·(λ − 1/λ²)·(C₁ + 2·C₂·J + 3·C₃·J²).

        Parameters
        ----------
        stretch
            Length over undeformed length, λ: a number or an array. Here J = λ² + 2/λ − 3.

        Returns
        -------
        ndarray
            Force over undeformed area in Pa, at each stretch.
        """
        law = Yeoh(self.shear_modulus / 2, *self.yeoh)
        return law.uniaxial(check.array("stretch", stretch, "positive"))

    def shell(self, thickness: ArrayLike | Mapping[str, float], density: float = 1070.0) -> Shell:
        """Make a wall of this rubber.

        Parameters
        ----------
        thickness
            In m: a number, one value for each face, or a dict by region.
        density
            In kg/m³.

        Returns
        -------
        Shell
            The material for a `Bladder`.
        """
        return Shell(self.shear_modulus, thickness, density, yeoh=self.yeoh)

    def __repr__(self) -> str:
        higher = "".join(
            f", C{n} = {c / 1e3:.3g} kPa" for n, c in zip("₂₃", self.yeoh, strict=True) if c
        )
        return (
            f"Rubber(μ = {self.shear_modulus / 1e3:.3g} kPa{higher}; "
            f"{self.rms / 1e3:.2g} kPa RMS up to a stretch of {self.max_stretch:.3g})"
        )


def fit_tensile(
    test: pd.DataFrame | Mapping[str, ArrayLike],
    law: Literal["neo-hookean", "yeoh"] = "neo-hookean",
    max_stretch: float = 2.0,
) -> Rubber:
    """Fit a rubber's constants to a uniaxial tensile test, by least squares on the stress.

    At a stretch λ the nominal stress is P = 2·(λ − 1/λ²)·(C₁ + 2·C₂·J + 3·C₃·J²), where
    J = λ² + 2/λ − 3 and the shear modulus is μ = 2·C₁. For more laws, more kinds of test and
    intervals, use `fit_law`.

    Parameters
    ----------
    test
        A table with the columns `stretch` (L/L₀) and `stress` (force over undeformed area, in Pa),
        as `io.read_tensile` gives. Rows after the greatest stress are left out.
    law
        "neo-hookean" fits C₁ alone, and "yeoh" fits C₂ and C₃ too.
    max_stretch
        The rows with a stretch from 1 to this are fitted.

    Returns
    -------
    Rubber
        The constants in Pa. Its `shell` method makes a wall of them.

    Examples
    --------
    >>> import bladderlib as bl
    >>> pull = {"stretch": [1.25, 1.6, 2.0], "stress": [30500, 60469, 87500]}
    >>> round(bl.sysid.fit_tensile(pull).shear_modulus)
    50000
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
