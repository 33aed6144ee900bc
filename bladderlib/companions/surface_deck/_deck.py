"""What a deck holds. Its parts name a marker by its place in `Deck.markers`."""

from dataclasses import dataclass
from math import tanh
from pathlib import Path

from ..._values import Floats, Indices, Points
from ...errors import InputError
from ...surface import Surface


@dataclass(frozen=True)
class Linear:
    stiffness: float  # N/m
    damping: float  # N·s/m

    def __call__(self, depth: float, rate: float) -> float:
        """F = max(0, k·δ + c·δ̇), in N."""
        return max(0.0, self.stiffness * depth + self.damping * rate)


@dataclass(frozen=True)
class Poisson:
    penalty: float  # N/m^1.5
    restitution: float
    v0: float  # m/s

    def __call__(self, depth: float, rate: float) -> float:
        """F = K·δ^1.5·(1 + tanh(δ̇/v₀)·(1 − e²)/(1 + e²)), in N.

        Unloading gives back e² of the work of loading, so the speed falls by e.
        """
        loss = (1 - self.restitution**2) / (1 + self.restitution**2)
        return self.penalty * depth**1.5 * (1 + tanh(rate / self.v0) * loss)


@dataclass(frozen=True)
class Link:
    """A marker's tie to a surface: a contact force if it has a law, or else the constraint."""

    name: str  # begins its columns in a run's table
    origin: str  # begins a message about it: file, line, element and id
    marker: int
    surface: int  # an id
    law: Linear | Poisson | None = None
    radius: float = 0.0
    flip_normal: bool = False


@dataclass(frozen=True)
class Graphic:
    surface: int  # an id
    segments: tuple[int, int]


@dataclass(frozen=True, eq=False, repr=False)
class Deck:
    """A deck as `read` found it, with N markers and B point bodies."""

    path: Path
    markers: dict[int, int]  # each id's place in the arrays
    positions: Points  # (N, 3)
    bodies: Indices  # (N,): each marker's body, or B for none
    masses: Floats  # (B,) in kg
    velocities: Floats  # (B, 3) in m/s, at the start
    gravity: Floats  # (3,) in m/s²
    surfaces: dict[int, Surface]  # by id, at the start
    grids: dict[int, Indices]  # by surface id: its markers, (rows, columns)
    labels: dict[int, str]  # by surface id
    links: tuple[Link, ...]
    graphics: dict[int, Graphic]  # by id

    def place(self, marker: int) -> int:
        """Where a marker's id is found along the N axis of an array."""
        try:
            return self.markers[marker]
        except (KeyError, TypeError):
            raise InputError(f"{self.path} has no marker {marker!r}") from None

    def __repr__(self) -> str:
        surfaces = [
            f"{key} {self.labels[key]}".strip() + " ({} × {})".format(*grid.shape)
            for key, grid in self.grids.items()
        ]
        return (
            f"Deck({self.path.name}; markers: {len(self.markers)}; bodies: {len(self.masses)}; "
            f"surfaces: {', '.join(surfaces)}; "
            f"elements: {', '.join(link.name for link in self.links) or 'none'})"
        )
