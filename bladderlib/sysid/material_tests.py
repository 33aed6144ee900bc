"""A law's constants from uniaxial, equibiaxial and pure shear tests. See docs/materials.md."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Floats
from ..dynamics.materials._law import Law
from ..dynamics.materials.laws import Film, Gent, MooneyRivlin, NeoHooke, Ogden, Yeoh
from ..errors import InputError, ModelWarning
from ._law_errors import spread
from ._law_search import POWERS, LawSearch
from ._specimens import MODES, Specimen, nominal_stress, specimen

LAWS: dict[str, Any] = {
    "neo_hooke": NeoHooke,
    "mooney_rivlin": MooneyRivlin,
    "yeoh": Yeoh,
    "gent": Gent,
    "ogden": Ogden,
    "film": Film,
}
POOR_FIT = 0.1  # median error
RUNAWAY = 5  # equibiaxial over uniaxial stress at a like I₁. In real rubber it is near 1


@dataclass(frozen=True, eq=False, repr=False)
class LawFit:
    """A material law fitted to tests on specimens, as `fit_law` returns it.

    Parameters
    ----------
    law
        The fitted law, ready for `Shell(law=...)`.
    table
        By constant: its `value`, its 95 % interval from `low` to `high`, whether it is
        `identifiable` (known to within a factor of two), and its `unit`. Ogden's are `mu1`,
        `alpha1` and so on, as in `fit`.
    tests
        The rows that were fitted: `mode`, `stretch`, and the measured `stress` and the law's
        `predicted` one in Pa.
    notes
        In words: what was left out, what the tests leave open, and where the law is unstable.
    """

    law: Law
    table: pd.DataFrame
    tests: pd.DataFrame
    notes: list[str]

    @property
    def rms(self) -> float:
        """Root mean square of the error in stress, in Pa."""
        return float(np.sqrt(np.mean((self.tests.predicted - self.tests.stress) ** 2)))

    @property
    def median_error(self) -> float:
        """The median of `abs(predicted / measured - 1)` over the stresses, so 0.03 is 3 %."""
        loaded = self.tests[self.tests.stress != 0]
        return float((loaded.predicted / loaded.stress - 1).abs().median())

    def stress(self, mode: str, stretch: ArrayLike) -> Floats:
        """Predict the nominal stress P = ∂W/∂λ₁ in a test, whether or not that kind was fitted.

        Parameters
        ----------
        mode
            "uniaxial", "equibiaxial" or "shear".
        stretch
            Length over undeformed length, λ₁: a number or an array.

        Returns
        -------
        ndarray
            Force over undeformed area in Pa, at each stretch. Past Gent's limit it is NaN.
        """
        mode = check.option("mode", mode, MODES)
        return nominal_stress(self.law, mode, check.array("stretch", stretch, "positive"))

    def __repr__(self) -> str:
        summary = (
            f"{type(self.law).__name__} fitted to {', '.join(self.tests['mode'].unique())}: "
            f"median error {100 * self.median_error:.1f} %, {self.rms / 1e3:.3g} kPa RMS"
        )
        return "\n".join([summary, self.table.to_string(float_format="{:.4g}".format), *self.notes])


def fit_law(
    law: str | Law,
    *,
    uniaxial: pd.DataFrame | Mapping[str, ArrayLike] | None = None,
    equibiaxial: pd.DataFrame | Mapping[str, ArrayLike] | None = None,
    shear: pd.DataFrame | Mapping[str, ArrayLike] | None = None,
    max_stretch: float | None = None,
    terms: int | None = None,
    area: float | dict[str, float] | None = None,
    length: float | dict[str, float] | None = None,
) -> LawFit:
    """Fit a law's constants to one, two or three kinds of material test at once.

    A law gives the energy W for each undeformed m³, and so the nominal stress P = ∂W/∂λ₁ at a
    stretch λ₁. The fit minimises the sum over the tests of the mean of ((P − measured) / s)², where
    s² = measured² + (the test's greatest stress / 10)². So small stresses count nearly as much as
    large ones, and every test counts alike.

    Parameters
    ----------
    law
        "neo_hooke", "mooney_rivlin", "yeoh", "gent", "ogden" or "film". Or one of `bl.laws`, whose
        constants are then the first guess.
    uniaxial, equibiaxial, shear
        A strip pulled one way, a sheet pulled alike both ways, and a wide strip that cannot narrow
        (pure shear). Each is a table with the columns `stretch` (L/L₀) and `stress` (force over
        undeformed area, in Pa), or `travel` (m) and `force` (N). Rows after the greatest stress,
        where the specimen broke or was unloaded, are left out.
    max_stretch
        Leave out the rows beyond this stretch. A law fits best over just the range that you need.
    terms
        The number of Ogden's terms, 3 by default. One that adds nothing to the fit is left out.
    area, length
        For force and travel: the undeformed cross-section in m², and the gauge length in m. Each is
        a number, or a dict such as `{"uniaxial": 12e-6, "shear": 2e-4}`.

    Returns
    -------
    LawFit
        Its `.law` goes into a `Shell`. Print it for the constants and their intervals.

    Warns
    -----
    ModelWarning
        If the law's stress falls with stretch in any of the three modes, tested or not, before the
        greatest stretch that was fitted. Or if it predicts a wildly high equibiaxial stress.

    Examples
    --------
    >>> import bladderlib as bl
    >>> pull = {"stretch": [1.25, 1.6, 2.0], "stress": [30500, 60469, 87500]}
    >>> round(bl.sysid.fit_law("neo_hooke", uniaxial=pull).law.shear_modulus)
    50000
    """
    kind, asked = _constants(law, terms)
    reach = np.inf if max_stretch is None else check.number("max_stretch", max_stretch, "positive")
    tables = zip(MODES, (uniaxial, equibiaxial, shear), strict=True)
    specimens = [
        specimen(m, table, area, length, reach) for m, table in tables if table is not None
    ]
    if not specimens:
        raise InputError("give at least one test, as uniaxial=, equibiaxial= or shear=")
    if (rows := sum(len(np.unique(one.stretch)) for one in specimens)) < len(asked) + 2:
        raise InputError(
            f"{rows} different stretches are too few for {len(asked)} constants, which need "
            f"{len(asked) + 2}. Give more rows, or choose a simpler law"
        )
    search = LawSearch(kind, specimens)
    best = search.solve(len(asked), law if isinstance(law, Law) else None)
    found, value = search.law(best.x), search.constants(best.x)
    low, high = search.intervals(best.x, spread(specimens, best.fun, best.jac))
    known = (low > np.minimum(value / 2, 2 * value)) & (high < np.maximum(value / 2, 2 * value))
    units = _constants(found, None)[1]
    table = {"value": value, "low": low, "high": high, "identifiable": known}
    tests = [
        {"mode": s.mode, "stretch": s.stretch, "stress": s.stress, "predicted": s.predicted(found)}
        for s in specimens
    ]
    result = LawFit(
        found,
        pd.DataFrame(table | {"unit": list(units.values())}, list(units)),
        pd.concat(map(pd.DataFrame, tests), ignore_index=True),
        notes=[],
    )
    result.notes.extend(_remarks(result, specimens, best.success))
    if idle := (len(asked) - len(units)) // 2:
        result.notes.append(f"Ogden terms left out, as they add nothing to the fit: {idle}.")
    for doubt in filter(None, [_instability(found, specimens), _runaway(found, specimens)]):
        result.notes.append(doubt)
        warnings.warn(doubt, ModelWarning, stacklevel=2)
    return result


def _constants(law: Any, terms: int | None) -> tuple[Any, dict[str, str]]:
    """The law's class, and its constants' units by name."""
    kind: Any = law if isinstance(law, type) else type(law)
    if isinstance(law, str):
        word = re.sub(r"[\W_]|(?<=hooke)an", "", law.lower())
        kind = {name.replace("_", ""): each for name, each in LAWS.items()}.get(word)
    if kind not in LAWS.values():
        raise InputError(f"law must be one of {list(LAWS)} or one of bl.laws, not {law!r:.60}")
    if kind is not Ogden:
        if terms is not None:
            raise InputError(f"terms= is for Ogden's law, and not for {kind.__name__}")
        return kind, {f.name: "" if f.name in ("limit", "poisson") else "Pa" for f in fields(kind)}
    own = len(law.mu) if isinstance(law, Ogden) else None
    count = (own or 3) if terms is None else check.count("terms", terms, 1)
    if own not in (None, count):
        raise InputError(f"terms = {count}, but the first guess has {own}")
    if count > len(POWERS):
        raise InputError(f"Ogden's law may have up to {len(POWERS)} terms, not {count}")
    places = range(1, count + 1)
    return kind, {f"mu{i}": "Pa" for i in places} | {f"alpha{i}": "" for i in places}


def _remarks(fit: LawFit, specimens: list[Specimen], converged: bool) -> list[str]:
    notes = [
        f"Rows of the {one.mode} test left out, as they follow its greatest stress: {one.dropped}."
        for one in specimens
        if one.dropped
    ]
    if not converged:
        notes.append("The search stopped while the constants were still moving.")
    if fit.median_error > POOR_FIT:
        notes.append("The law follows the tests poorly. Try another, or a smaller max_stretch.")
    if len(unknown := fit.table.index[~fit.table.identifiable]):
        notes.append(
            f"These tests do not determine {', '.join(unknown)}: quite different values fit about "
            "as well. Larger stretches, another kind of test or a simpler law may help."
        )
    if untested := [mode for mode in MODES if mode not in set(fit.tests["mode"])]:
        notes.append(f"Not tested, so only predicted: {', '.join(untested)}.")
    return notes


def _instability(law: Law, specimens: list[Specimen]) -> str:
    """Words for where the stress falls as the stretch grows, if it does within the tests' range."""
    most = max(1, *(one.stretch[-1] for one in specimens))
    least, falls = {one.mode: min(one.stretch[0], 1) for one in specimens}, []
    for mode in MODES:
        stretch = np.unique(np.linspace(least.get(mode, 1), most, 400))
        if len(falling := stretch[:-1][np.diff(nominal_stress(law, mode, stretch)) < 0]):
            falls.append(f"{falling[0]:.3g} ({mode})")
    return bool(falls) * (
        f"The fitted {type(law).__name__} law is unstable: its stress falls as it is stretched, "
        f"from a stretch of {', '.join(falls)}. A wall made of it may give way there. "
        "Fit more kinds of test, or another law."
    )


def _runaway(law: Law, specimens: list[Specimen]) -> str:
    """Words for an untested equibiaxial stress far above any that was measured, at a like I₁."""
    if any(one.mode == "equibiaxial" for one in specimens):
        return ""
    furthest = max(specimens, key=lambda one: one.stretch[-1])
    if (stretch := furthest.stretch[-1] / np.sqrt(2)) <= 1:
        return ""
    ratio = nominal_stress(law, "equibiaxial", stretch) / furthest.scale.max()
    return bool(ratio > RUNAWAY) * (
        f"The fitted {type(law).__name__} law is far too stiff when pulled both ways, as a "
        f"balloon's wall is: at a stretch of {stretch:.3g} it gives {ratio:.2g} times the test's "
        "greatest stress. Add an equibiaxial test, or fit a law with fewer constants."
    )
