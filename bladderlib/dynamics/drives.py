"""Ways to fill a bladder other than holding its pressure: a syringe, and a valve."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import copysign, sqrt
from typing import Any

from .. import _checks as check
from .._values import Value
from ..errors import InputError
from .air import ATMOSPHERE, RUNAWAY, AirTerm, gauge
from .model import Bladder

STANDARD_DENSITY = 1.185  # kg/m³, of ISO 6358's reference air
LAMINAR = 0.999  # the pressure ratio above which a valve's flow is linear


@dataclass(frozen=True, eq=False)
class Volume(Value):
    """A syringe of liquid: the enclosed volume is given, and the pressure follows from it.

    Unlike a given pressure, it can follow a balloon past its pressure's peak.

    Parameters
    ----------
    volume
        All that the chamber encloses, in m³. For `simulate`, it may be a function of time in s
        that has no jumps. It is followed with a lag of a thousandth of the output step.

    Examples
    --------
    >>> import bladderlib as bl
    >>> model = bl.Bladder(bl.box_mesh(3, 3), bl.Springs(k=1000), mass=0.2)
    >>> shape = bl.equilibrium(model, bl.Volume(0.013))  # 13 L
    >>> round(float(shape.pressure))  # Pa
    248
    """

    volume: float | Callable[[float], float]

    def __post_init__(self) -> None:
        if not callable(self.volume):
            self._set(volume=check.number("volume", self.volume, "non-negative"))

    def _at(self, t: float) -> float:
        if not callable(self.volume):
            return self.volume
        return check.number(
            f"volume({t:g})", check.called("volume", self.volume, t), "non-negative"
        )


@dataclass(frozen=True, eq=False)
class Valve(Value):
    """Air that flows in or out through a valve, at 293.15 K, by ISO 6358.

    With absolute pressures and r = downstream / upstream, the mass flow in kg/s is::

        C·ρ·upstream                             up to r = b, where the flow is choked
        C·ρ·upstream·√(1 − ((r − b)/(1 − b))²)   above that

    Here ρ = 1.185 kg/m³ is the density of the standard's reference air.

    Parameters
    ----------
    supply
        Gauge pressure in Pa behind the valve: a number, a Schedule or a function of time. At 0
        the valve vents the bladder.
    conductance
        Sonic conductance C in m³/(s·Pa). A data sheet's 1 dm³/(s·bar) is 1e-8.
    critical_ratio
        The pressure ratio b below which the flow is choked, between 0 and 0.99.
    """

    supply: float | Callable[[float], float]
    conductance: float
    critical_ratio: float = 0.5

    def __post_init__(self) -> None:
        self._set(
            supply=self.supply if callable(self.supply) else gauge("supply", self.supply),
            conductance=check.number("conductance", self.conductance, "non-negative"),
            critical_ratio=check.number("critical_ratio", self.critical_ratio, "non-negative"),
        )
        if self.critical_ratio > 0.99:
            raise InputError(f"critical_ratio must be at most 0.99, not {self.critical_ratio:g}")
        if self.conductance > 1e-4:
            raise InputError(
                f"conductance of {self.conductance:g} m³/(s·Pa) is more than any valve has. "
                "Multiply a data sheet's dm³/(s·bar) by 1e-8"
            )

    def _flow(self, supply: float, pressure: float) -> float:
        """Into the bladder in kg/s, between two gauge pressures."""
        upstream = max(supply, pressure) + ATMOSPHERE
        drop, b = abs(supply - pressure) / upstream, self.critical_ratio
        ratio = min(max(1 - drop, b), LAMINAR)
        share = sqrt(1 - ((ratio - b) / (1 - b)) ** 2) * min(drop / (1 - LAMINAR), 1)
        return copysign(self.conductance * STANDARD_DENSITY * upstream * share, supply - pressure)


# What fills one chamber: a gauge pressure in Pa, that as a function of time, a syringe or a valve.
ChamberDrive = float | Callable[[float], float] | Volume | Valve
Drive = ChamberDrive | Mapping[str, ChamberDrive]


def by_chamber(model: Bladder, drive: Any) -> dict[str, Any]:
    """A solver's `pressure` argument, checked, for each of the model's chambers."""
    if not isinstance(drive, Mapping):
        if isinstance(drive, Volume) and len(model._gas) > 1:
            raise InputError(f"give a Volume by chamber, as in {{{next(iter(model._gas))!r}: ...}}")
        drive = dict.fromkeys(model._gas, drive)
    elif not model.chambers:
        raise InputError("pressure is a dict, but the model has no chambers: see Bladder")
    for name in drive:
        check.option("each chamber of pressure", name, model._gas)
    for name, gas in model._gas.items():
        if gas.branches:
            raise InputError(
                "three faces meet on an edge of the mesh, so some wall has air on both sides or on "
                'neither. Name the regions around the air, as in chambers={"air": ["outer"]}'
            )
        if name not in drive:
            raise InputError(f"pressure has no value for {name!r}. Give 0 for an open chamber")
        if isinstance(drive[name], Volume | Valve):
            _check_fits(drive[name], gas)
    return {name: drive[name] for name in model._gas}


def as_given(values: Mapping[str, Any]) -> Any:
    """A dict by chamber, or the one value of a model that has none."""
    return values[""] if "" in values else dict(values)


def _check_fits(drive: Volume | Valve, gas: AirTerm) -> None:
    kind = type(drive).__name__
    if (gas.air.law, gas.air.area) != ("regulated", "exact"):
        raise InputError(
            f"a {kind} sets the pressure by itself, so the model needs the default Air()"
        )
    if gas.leaks or not len(gas.stencil):
        raise InputError(
            f"the bladder leaks, so a {kind} cannot fill it: it needs faces, and the edge of every "
            "opening must be fixed or gripped"
        )
    if isinstance(drive, Volume) and drive._at(0) > RUNAWAY * gas.capacity:
        raise InputError(
            f"a volume of {drive._at(0):g} m³ is far too much for a bladder of about "
            f"{gas.capacity:.1g} m³. Is it in m³? 1 mL is 1e-6"
        )
    if isinstance(drive, Volume) and drive._at(0) < gas.least:
        raise InputError(
            f"a volume of {drive._at(0):g} m³ would crush it flat. A Volume is all that is "
            f"enclosed, so add the {gas.mesh.volume:.3g} m³ that it holds undeformed"
        )
