"""The three ways to stretch a specimen, and the rows of a test that a law can be fitted to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import median_filter

from .. import _checks as check
from .._values import Floats
from ..dynamics.materials._law import Law
from ..errors import InputError

MODES = ("uniaxial", "equibiaxial", "shear")
MOST_STRETCH = 26  # no rubber goes further
LEAST_PEAK = 20  # Pa. A test that stays below this was left in MPa


def squares(law: Law, mode: str, stretch: Floats) -> tuple[Floats, Floats]:
    """λ₁² along the pull, and λ₂² across it: free, pulled alike, or held."""
    a = stretch**2
    if mode == "uniaxial":
        return a, law.natural_width(a)
    return a, a if mode == "equibiaxial" else np.ones_like(a)


def nominal_stress(law: Law, mode: str, stretch: Floats) -> Floats:
    """Force over undeformed area in Pa, ∂W/∂λ₁."""
    return 2 * stretch * law.stress(*squares(law, mode, stretch))[0]


@dataclass(frozen=True, eq=False)
class Specimen:
    """One test's rows, by rising stretch. `dropped` counts those after the greatest stress."""

    mode: str
    stretch: Floats
    stress: Floats
    dropped: int

    @property
    def scale(self) -> Floats:
        """What each row's error is measured against: its stress, or a tenth of the greatest."""
        return np.hypot(self.stress, np.abs(self.stress).max() / 10)

    @property
    def weight(self) -> Floats:
        """On each row's error in Pa, so that a test of many rows counts as one of few does."""
        return 1 / (self.scale * np.sqrt(len(self.stress)))

    def predicted(self, law: Law) -> Floats:
        return nominal_stress(law, self.mode, self.stretch)


def specimen(mode: str, table: Any, area: Any, length: Any, max_stretch: float) -> Specimen:
    """A user's table, checked, less any gaps and whatever follows a break."""
    with check.located(mode):
        stretch, stress = _columns(mode, table, area, length)
        whole = np.isfinite(stretch + stress)
        stretch, stress = stretch[whole], stress[whole]
        if (stretch <= 0).any() or (stress[stretch < 0.9] > 0).any():
            raise InputError(
                "a stretch is length over first length, so it is 1 at rest. Add 1 to a strain, and "
                "give a compression a negative stress"
            )
        if stretch.max(initial=0) > MOST_STRETCH:
            raise InputError(
                f"its stretch reaches {stretch.max():g}, which no rubber does. "
                "It must not be in per cent, and travel and length= must be in m"
            )
        if len(stress) > 2 and not stress @ (stretch - 1) > 0:
            raise InputError("its stress must be positive where the stretch is above 1")
        wanted = (stretch != 1) & (stretch <= max_stretch)
        # A lone spike is no peak: the highest row counts only where its neighbours are high too.
        trend = median_filter(stress, 3, mode="nearest")
        top = np.where(trend > 0.8 * trend.max(initial=0), stress.clip(max=1.25 * trend), -np.inf)
        broken = (stretch > 1) & (np.arange(len(stress)) > (top.argmax() if len(stress) else 0))
        used = np.flatnonzero(wanted & ~broken)
        if len(np.unique(stretch[used])) < 3 or not stress[used].any():
            raise InputError(
                f"{len(used)} of its {len(whole)} rows can be used, which is too few. Those beyond "
                "max_stretch, or after the greatest stress, are left out"
            )
        if (peak := np.abs(stress).max()) < LEAST_PEAK:
            raise InputError(f"its greatest stress is only {peak:.3g} Pa. Convert MPa to Pa")
    used = used[np.argsort(stretch[used], kind="stable")]
    return Specimen(mode, stretch[used], stress[used], int((wanted & broken).sum()))


def _columns(mode: str, table: Any, area: Any, length: Any) -> tuple[Floats, Floats]:
    names = set(getattr(table, "keys", tuple)())
    if not (names & {"stretch", "travel"} and names & {"stress", "force"}):
        raise InputError(
            "it must be a table with the columns stretch and stress, as io.read_tensile gives, "
            "or travel and force, as io.read_log gives"
        )

    def column(name: str) -> Floats:
        return check.shaped(name, table[name], (None,), holes=True)

    if "stretch" in names:
        stretch = column("stretch")
    else:
        stretch = 1 + column("travel") / _size("length", length, mode, "m", most=2)
    if "stress" in names:
        stress = column("stress")
    else:
        stress = column("force") / _size("area", area, mode, "m²", most=0.1)
    if len(stretch) != len(stress):
        raise InputError(f"its columns have {len(stretch)} and {len(stress)} rows")
    return stretch, stress


def _size(name: str, given: Any, mode: str, unit: str, most: float) -> float:
    if (size := given.get(mode) if isinstance(given, dict) else given) is None:
        raise InputError(f"for a force or a travel, pass the specimen's first {name}= in {unit}")
    if (size := check.number(name, size, "positive")) > most:
        raise InputError(f"{name} = {size:g} is too large for a specimen. Give it in {unit}")
    return size
