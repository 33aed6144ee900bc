"""What a deck holds. Its parts name a marker by its place in `Deck.markers`."""

from dataclasses import dataclass
from math import tanh
from pathlib import Path

from ..._values import Floats, Indices, Points
from ...errors import InputError
from ...surface import Surface


@dataclass(frozen=True)
class Linear:
    """The contact law of a spring and a damper, which can push but not pull.

    Parameters
    ----------
    stiffness
        k, in N/m.
    damping
        c, in N·s/m.
    """

    stiffness: float
    damping: float

    def __call__(self, depth: float, rate: float) -> float:
        """F = max(0, k·δ + c·δ̇), in N."""
        return max(0.0, self.stiffness * depth + self.damping * rate)


@dataclass(frozen=True)
class Poisson:
    """The contact law of a ball that rebounds at a set fraction of its speed.

    Parameters
    ----------
    penalty
        K, in N/m^1.5.
    restitution
        e, that fraction.
    v0
        v₀, in m/s: the speed over which loading turns smoothly into unloading.
    """

    penalty: float
    restitution: float
    v0: float

    def __call__(self, depth: float, rate: float) -> float:
        """F = K·δ^1.5·(1 + tanh(δ̇/v₀)·(1 − e²)/(1 + e²)), in N.

        Unloading gives back e² of the work of loading, so the speed falls by e.
        """
        loss = (1 - self.restitution**2) / (1 + self.restitution**2)
        return self.penalty * depth**1.5 * (1 + tanh(rate / self.v0) * loss)


@dataclass(frozen=True)
class Link:
    """A marker's tie to a surface: a constraint, or a contact force.

    Parameters
    ----------
    name
        What its columns in a run's table begin with, such as "force_2".
    origin
        What a message about it begins with: the file, line, element and id.
    marker
        The marker's place in the deck's arrays.
    surface
        The surface's id.
    law
        A contact force's law, or None for a constraint.
    radius
        The radius of the sphere about the marker, in m.
    flip_normal
        Whether the sphere is kept on the other side of the surface.
    """

    name: str
    origin: str
    marker: int
    surface: int
    law: Linear | Poisson | None = None
    radius: float = 0.0
    flip_normal: bool = False


@dataclass(frozen=True)
class Graphic:
    """A request to write a surface as OBJ files.

    Parameters
    ----------
    surface
        The surface's id.
    segments
        How many quadrilaterals to draw along u, and along v.
    """

    surface: int
    segments: tuple[int, int]


@dataclass(frozen=True, eq=False, repr=False)
class Deck:
    """What `read` found in a deck, with N markers and B point bodies.

    Parameters
    ----------
    path
        The file.
    markers
        For each marker's id, its place along the N axis of the arrays.
    positions
        The markers at the start, (N, 3) in m.
    bodies
        Each marker's body, (N,), as a place in `masses`. It is B for a marker on no point body.
    masses
        The bodies' masses, (B,) in kg.
    velocities
        The bodies' velocities at the start, (B, 3) in m/s.
    gravity
        The acceleration of gravity, (3,) in m/s².
    surfaces
        Each `Surface` at the start, by id.
    grids
        The places of each surface's markers, (rows, columns), by the surface's id.
    labels
        Each surface's label, by id. It is empty if the deck gives none.
    links
        The constraints and contact forces, in the file's order.
    graphics
        What `Run.write_obj` draws, by the id of each ``Post_Graphic``.
    """

    path: Path
    markers: dict[int, int]
    positions: Points
    bodies: Indices
    masses: Floats
    velocities: Floats
    gravity: Floats
    surfaces: dict[int, Surface]
    grids: dict[int, Indices]
    labels: dict[int, str]
    links: tuple[Link, ...]
    graphics: dict[int, Graphic]

    def place(self, marker: int) -> int:
        """Find a marker in the arrays of a deck or of its run.

        Parameters
        ----------
        marker
            Its id in the file.

        Returns
        -------
        int
            Its index along the N axis.

        Examples
        --------
        >>> from bladderlib.companions import surface_deck
        >>> deck = surface_deck.read(surface_deck.example("trough"))
        >>> deck.positions[deck.place(100)].tolist()
        [0.5, 0.0, 0.25]
        """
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
