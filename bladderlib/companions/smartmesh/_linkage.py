"""The mechanism: its sizes and limits, and which member joins which."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations, product

import numpy as np

from ... import _checks as check
from ..._values import Floats, Indices, Mask, Value
from ...errors import InputError

MAX_N = 500
MAX_N_FOR_RANK = 30


@dataclass(frozen=True, eq=False)
class Linkage(Value):
    """The mechanism: two square layers of extendable links, joined by rigid perpendiculars.

    Lengths have no unit. With the defaults, 1 is a link at its shortest.

    Parameters
    ----------
    n
        The number of nodes along each side of a layer, at least 3.
    frame
        How many sides are held. 4 fixes every border node. 2 fixes one corner, and lets the two
        borders that meet there glide.
    right_angles
        2 makes each perpendicular the normal of the top layer. 1 keeps it square to one link only.
    perpendicular
        The distance between the layers.
    min_length
        The shortest that a link can be, and the spacing of the flat mesh.
    max_length
        The longest that a link can be.
    min_angle, max_angle
        The limits, in degrees, of the angle between any two members that are square when flat.

    Examples
    --------
    >>> from bladderlib.companions import smartmesh as sm
    >>> counts = sm.Linkage(n=4).counts
    >>> counts["links"], counts["actuated_links"], counts["mobility"]
    (48, 24, 12)
    """

    n: int = 15
    frame: int = 4
    right_angles: int = 2
    perpendicular: float = 0.5
    min_length: float = 1.0
    max_length: float = 1.6
    min_angle: float = 45.0
    max_angle: float = 135.0

    def __post_init__(self) -> None:
        self._set(n=check.count("n", self.n, 3))
        for name, options in (("frame", (2, 4)), ("right_angles", (1, 2))):
            chosen = check.option(name, getattr(self, name), options)
            check.count(name, getattr(self, name), 1)  # True equals 1
            self._set(**{name: chosen})
        for name in ("perpendicular", "min_length", "max_length"):
            self._set(**{name: check.number(name, getattr(self, name), "positive")})
        if self.max_length < self.min_length:
            raise InputError(
                f"max_length must be at least min_length, {self.min_length:g}, "
                f"not {self.max_length:g}"
            )
        for name, low, high in (("min_angle", 0, 90), ("max_angle", 90, 180)):
            angle = check.number(name, getattr(self, name))
            if angle == 90 or not low <= angle <= high:
                side = f"at least {low}° and below" if low < 90 else f"at most {high}° and above"
                raise InputError(f"{name} must be {side} 90°, not {angle:g}")
            self._set(**{name: angle})

    @property
    def counts(self) -> dict[str, int]:
        """The numbers of its parts and freedoms, by formula, so that any ``n`` will do.

        The keys are ``masses``, ``perpendiculars``, ``links``, ``actuated_links``,
        ``right_angles``, ``angle_pairs`` and ``mobility``.
        """
        n, gliding = self.n, self.frame == 2
        links, off_frame = 4 * n * (n - 1), (n - 1 if gliding else n - 2) ** 2
        return {
            "masses": 2 * n**2,
            "perpendiculars": n**2,
            "links": links,
            "actuated_links": links if gliding else links - 8 * (n - 1),
            "right_angles": self.right_angles * off_frame,
            "angle_pairs": 8 * (n - 1) ** 2 + 2 * links,
            "mobility": (5 - self.right_angles) * off_frame + 4 * (n - 1) * gliding,
        }

    def mobility(self, locked: bool = False) -> int:
        """Count the flat mesh's degrees of freedom numerically, for ``n`` up to 30.

        Parameters
        ----------
        locked
            Whether the links' lengths count as constraints too.

        Returns
        -------
        int
            The number of free coordinates, less the rank of the constraints.
        """
        if self.n > MAX_N_FOR_RANK:
            raise InputError(f"n must be at most {MAX_N_FOR_RANK} for a rank; see counts instead")
        x, members = self.flat.reshape(-1, 3), self._members
        incidence = np.zeros((len(members), len(x), 1))
        np.put_along_axis(incidence[..., 0], members, np.array([-1.0, 1.0]), axis=1)
        d = (x[members[:, 1]] - x[members[:, 0]])[:, None]
        held = slice(0 if locked else self.counts["links"], None)
        a, b = self._right_angle_pairs.T
        rows = [incidence[held] * d[held], incidence[a] * d[b] + incidence[b] * d[a]]
        jacobian = np.concatenate(rows)[:, self._free]
        return int(self._free.sum() - np.linalg.matrix_rank(jacobian))

    @property
    def flat(self) -> Floats:
        """The nodes at rest, (2, n, n, 3): the bottom layer, and then the top."""
        layer, i, j = np.indices(self._nodes.shape)
        return np.stack([i * self.min_length, j * self.min_length, layer * self.perpendicular], -1)

    @cached_property
    def _nodes(self) -> Indices:
        if self.n > MAX_N:
            raise InputError(f"n is {self.n}, too large for memory: the limit is {MAX_N}")
        return np.arange(2 * self.n**2).reshape(2, self.n, self.n)

    @property
    def _off_frame(self) -> tuple[slice, slice]:
        inner = slice(1, None if self.frame == 2 else -1)
        return inner, inner

    @cached_property
    def _free(self) -> Mask:
        """(nodes, 3): the coordinates that the frame lets move."""
        free = np.zeros((*self._nodes.shape, 3), dtype=bool)
        free[:, *self._off_frame] = True
        if self.frame == 2:
            free[:, 1:, 0, 0] = free[:, 0, 1:, 1] = True
            free[0, 1:, 0, 2] = free[0, 0, 1:, 2] = True
        return free.reshape(-1, 3)

    @cached_property
    def _members(self) -> Indices:
        """(members, 2) node numbers, lower first: links along i, links along j, perpendiculars."""
        at = self._nodes
        ends = [(at[:, :-1], at[:, 1:]), (at[:, :, :-1], at[:, :, 1:]), (at[0], at[1])]
        return np.concatenate([np.stack(pair, -1).reshape(-1, 2) for pair in ends])

    def _around(self) -> Indices:
        """(3, 2, 2, n, n): by axis, the member that leaves and that reaches each node, or -1."""
        table = np.full((3, 2, self._nodes.size), -1)
        number, half = np.arange(len(self._members)), self.counts["links"] // 2
        for end in (0, 1):
            table[number // half, end, self._members[:, end]] = number
        return table.reshape(3, 2, *self._nodes.shape)

    @cached_property
    def _right_angle_pairs(self) -> Indices:
        """(right angles, 2): a perpendicular, and a top link that reaches it."""
        reaching = self._around()[:, 1, 1, *self._off_frame].reshape(3, -1)
        return np.concatenate([reaching[[2, axis]].T for axis in range(self.right_angles)]).copy()

    @cached_property
    def _angle_pairs(self) -> Indices:
        """(angle pairs, 3): two members, and 1 if just one of them points at their shared node."""
        around, found = self._around(), []
        for (p, q), s, t in product([(0, 1), (0, 2), (1, 2)], (0, 1), (0, 1)):
            a, b = around[p, s], around[q, t]
            found.append(np.stack([a, b, np.full_like(a, s ^ t)], -1)[(a >= 0) & (b >= 0)])
        return np.concatenate(found)

    def _tetrahedra(self) -> Indices:
        """(6 (n − 1)², 4): one for each way along a cell's edges from B_ij to T_i+1,j+1."""
        walks = [np.cumsum([0, *order]) for order in permutations([self.n, 1, self.n**2])]
        return (self._nodes[0, :-1, :-1].reshape(-1, 1, 1) + np.array(walks)).reshape(-1, 4)

    @cached_property
    def _actuated(self) -> Indices:
        """(actuated links, 2) node numbers. A link along a four-sided frame is left out."""
        links = self._members[: self.counts["links"]]
        return links[self._free[links].any(axis=(1, 2))]

    def _names(self) -> list[str]:
        places = np.transpose(np.unravel_index(self._actuated[:, 0], self._nodes.shape))
        return [
            f"{'BT'[layer]}_{i}_{j}_{'j' if b - a == 1 else 'i'}"
            for (layer, i, j), (a, b) in zip(places, self._actuated, strict=True)
        ]
