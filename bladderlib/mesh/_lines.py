"""Nodes along a line in a plane. A line is closed if its last point is its first."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from .. import _checks as check
from .._values import Floats
from ..errors import InputError
from ._mesh import check_edge

Plane = NDArray[Any]  # points in a plane, as complex numbers
CORNER = np.radians(25)


def line_of(name: str, value: Any, close: bool = False) -> Plane:
    """The points as complex numbers, less any that repeat the one before."""
    line = check.shaped(name, value, (None, 2)) @ np.array([1, 1j])
    line = np.r_[line, line[:1]] if close else line
    tiny = 1e-7 * abs(line - line[:1]).max(initial=0)
    line = line[abs(np.diff(line, prepend=np.inf)) > tiny]
    if len(line) < (4 if close else 2):
        raise InputError(f"{name} needs at least {3 if close else 2} different points")
    if abs(line[-1] - line[0]) <= tiny:
        line[-1] = line[0]
    return line


def divided(name: str, line: Plane, step: float, crowded: float) -> Plane:
    """Nodes at most `step` apart, and closer beside a short side.

    Each point is a node, but for those of a smooth curve that are under `crowded` apart.
    """
    sides = np.diff(line)
    gaps, turns = abs(sides), abs(np.angle(sides[1:] / sides[:-1]))
    check_edge(gaps.sum() / step)
    keep = np.r_[True, (np.maximum(gaps[1:], gaps[:-1]) > crowded) | (turns > CORNER), True]
    bends = np.where(keep, 0, np.r_[0, turns, 0])
    along = np.r_[0, np.maximum(gaps / step, (bends[1:] + bends[:-1]) / 2 / CORNER).cumsum()]
    parts = zip(along[keep][:-1], along[keep][1:], strict=True)
    at = [np.linspace(a, b, int(b - a - 1e-9) + 2)[1:] for a, b in parts]
    nodes = np.interp(np.concatenate([[0], *at]), along, line)
    if turns.max(initial=0) > np.pi - 1e-6 or _crosses(nodes):
        raise InputError(f"{name} crosses or touches itself: give its points in order along it")
    while True:
        beside = shortest_side(nodes)
        long = np.flatnonzero(abs(np.diff(nodes)) > 2.5 * np.minimum(beside[1:], beside[:-1]))
        if not len(long):
            return nodes
        nodes = np.insert(nodes, long + 1, (nodes[long] + nodes[long + 1]) / 2)


def shortest_side(line: Plane) -> Floats:
    """The length of the shorter side at each point."""
    gaps = np.pad(abs(np.diff(line)), 1, "wrap" if line[0] == line[-1] else "edge")
    return np.minimum(gaps[1:], gaps[:-1])


def xy(points: Plane) -> Floats:
    return np.column_stack([points.real, points.imag])


def _crosses(line: Plane) -> bool:
    sides = np.diff(line)
    i, j = KDTree(xy(line[1:])).query_pairs(2 * abs(sides).max(), output_type="ndarray").T
    apart = (j - i > 1) & ((j - i < len(sides) - 1) | (line[0] != line[-1]))
    i, j = i[apart], j[apart]
    # Seen from side i, which then runs from 0 to 1, where does side j meet the real axis?
    a, b = (((line[end] - line[i]) / sides[i]).round(9) for end in (j, j + 1))
    share = np.divide(a.imag, (a - b).imag, out=np.zeros(len(a)), where=a.imag != b.imag)
    return bool(((a.imag * b.imag <= 0) & (abs((a + share * (b - a)).real - 0.5) <= 0.5)).any())
