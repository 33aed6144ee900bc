"""How a Volume or a Valve enters the equations: its chamber's pressure is one more unknown."""

from collections.abc import Callable
from math import cos, pi

import numpy as np

from .._values import Floats, Points
from ._term import Block, State, Tangent, Term
from .air import ATMOSPHERE, AirTerm
from .drives import Valve, Volume

GAS_ENERGY = 287.05 * 293.15  # R·T of air, in J/kg
DEAD_SPACE = 1e-3  # times the area to the 3/2: the least air in a chamber and its tube


class HeldVolume(Term):
    """At rest, the pressure is the reaction that keeps the volume."""

    constrains = True

    def __init__(self, gas: AirTerm, volume: float) -> None:
        self.gas, self.volume, self.stencil = gas, volume, gas.stencil

    def constraints(self, x: Points) -> tuple[Floats, Floats]:
        volume, gradient = self.gas.enclosed(x)
        return np.array([self.volume - volume]), gradient[None]

    def tangent(self, state: State, damping: float) -> Tangent:
        return self.gas.tangent(state._replace(pressure=self.reactions[0]), damping)


class Pressure(Block):
    """Its rate u is a gauge pressure in atmospheres, whose own rate is the block's force.

    With no mass, u is instead whatever keeps that force at zero.
    """

    mechanical = False

    def __init__(self, pressure: float, mass: float) -> None:
        self.mass, self.u = np.array([mass]), np.array([pressure / ATMOSPHERE])
        self.weight, self.q = np.zeros((2, 1))


class Filling(Term):
    """The air of a Pressure block pushes on the wall, and the wall's motion acts back on it."""

    works = "air"
    block: str

    def __init__(self, gas: AirTerm, unknown: Pressure) -> None:
        self.gas, self.stencil, self.unknown = gas, gas.stencil, unknown
        self.block = f"air {gas.chamber}"

    def imbalance(self, t: float, pressure: float, volume: float, swelling: float) -> float:
        """The block's force, given the volume in m³ and its rate."""
        raise NotImplementedError

    def force(self, state: State, out: Points) -> float:
        self.pressure = ATMOSPHERE * float(self.unknown.u[0])
        volume, self.gradient = self.gas.enclosed(state.x)
        self.seen = state.t, self.pressure, volume, float(np.vdot(self.gradient, state.v))
        self.unknown.force += self.imbalance(*self.seen)
        out += self.pressure * self.gradient
        return self.pressure * self.seen[3]

    def tangent(self, state: State, damping: float) -> Tangent:
        steps = np.diag([0, 1e-4, *[1e-7 * self.gas.capacity] * 2])[1:]
        by_pressure, by_volume, by_swelling = (
            (self.imbalance(*self.seen) - self.imbalance(*np.add(self.seen, step))) / step.sum()
            for step in steps
        )
        border = (
            -damping * ATMOSPHERE * self.gradient,
            (by_volume + damping * by_swelling) * self.gradient,
            damping * ATMOSPHERE * by_pressure,
        )
        pushed = self.gas.tangent(state._replace(pressure=self.pressure), damping)
        return pushed._replace(border=border)

    def fault(self, x: Points) -> str | None:
        trouble = "its pressure has fallen to vacuum. Change its volume more gradually"
        return trouble if self.pressure <= -ATMOSPHERE else None


class Syringe(Filling):
    """The volume leaves its `first` value smoothly, and has joined the drive's after `joining` s.

    What is prescribed is its rate, with a gentle correction for drift. The volume itself would
    leave the integrator no hold on the wall's speed.
    """

    def __init__(
        self, gas: AirTerm, pressure: float, drive: Volume, first: float, joining: float
    ) -> None:
        super().__init__(gas, Pressure(pressure, mass=0.0))
        self.drive, self.gap, self.joining = drive, first - drive._at(0.0), joining

    def wanted(self, t: float) -> float:
        return self.drive._at(t) + self.gap * (1 + cos(pi * min(t / self.joining, 1))) / 2

    def imbalance(self, t: float, pressure: float, volume: float, swelling: float) -> float:
        moment = self.joining / 500
        before, now = self.wanted(max(t - moment, 0.0)), self.wanted(t)
        drift = (before + now) / 2 - volume
        return ((now - before) / moment - swelling + drift / self.joining) / self.gas.capacity


class Inlet(Filling):
    """The ideal gas law at one temperature: d(P·V)/dt = R·T·ṁ."""

    def __init__(
        self, gas: AirTerm, pressure: float, valve: Valve, supply: Callable[[float], float]
    ) -> None:
        super().__init__(gas, Pressure(pressure, mass=1.0))
        self.supply = supply
        self.valve, self.tube = valve, max(DEAD_SPACE * gas.mesh._area**1.5 - gas.mesh.volume, 0)

    def imbalance(self, t: float, pressure: float, volume: float, swelling: float) -> float:
        inflow = GAS_ENERGY * self.valve._flow(self.supply(t), pressure)
        space = max(volume, 0) + self.tube or np.nan  # a sheet may sag below its rim
        return (inflow - (pressure + ATMOSPHERE) * swelling) / (space * ATMOSPHERE)
