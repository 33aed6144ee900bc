"""How a wall's energy depends on its stretch, apart from any mesh or element."""

from dataclasses import dataclass
from typing import Any

from ..._values import Floats


class Law:
    """The energy W in J/m³ of an isotropic sheet, whose principal stretches are λ₁ and λ₂.

    It is written in `trace` = λ₁² + λ₂² and `det` = λ₁²·λ₂², which stay smooth where λ₁ = λ₂. The
    arrays' last axis is by face, so that a constant may have one value for each face.
    """

    shear_modulus: Any  # in Pa at small strain, which sets the wall's bending and damping

    def energy(self, trace: Floats, det: Floats) -> Floats:
        raise NotImplementedError

    def stress(self, trace: Floats, det: Floats) -> tuple[Any, Any]:
        """W's derivatives by trace and by det."""
        raise NotImplementedError

    def tangent(self, trace: Floats, det: Floats) -> tuple[Any, Any, Any]:
        """W's second derivatives: by trace twice, by trace and det, and by det twice."""
        raise NotImplementedError

    def uniaxial(self, stretch: Floats) -> Floats:
        """Force over undeformed area in Pa, for an incompressible strip that is pulled."""
        by_trace, by_det = self.stress(stretch**2 + 1 / stretch, stretch)
        return 2 * stretch * (by_trace + by_det / stretch)


@dataclass(frozen=True, eq=False)
class Yeoh(Law):
    """Incompressible rubber: W = c10·J + c20·J² + c30·J³ in Pa, with J = trace + 1/det − 3."""

    c10: Any
    c20: Any = 0.0
    c30: Any = 0.0

    @property
    def shear_modulus(self) -> Any:
        return 2 * self.c10

    def energy(self, trace: Floats, det: Floats) -> Floats:
        j = trace + 1 / det - 3
        return j * (self.c10 + j * (self.c20 + j * self.c30))

    def stress(self, trace: Floats, det: Floats) -> tuple[Any, Any]:
        j = trace + 1 / det - 3
        slope = self.c10 + j * (2 * self.c20 + 3 * self.c30 * j)
        return slope, -slope / det**2

    def tangent(self, trace: Floats, det: Floats) -> tuple[Any, Any, Any]:
        bend = 2 * self.c20 + 6 * self.c30 * (trace + 1 / det - 3)
        mixed = -bend / det**2
        return bend, mixed, -mixed / det**2 - 2 * self.stress(trace, det)[1] / det
