"""The default body. docs/body.md gives the origin of its proportions."""

import numpy as np

from ... import _checks as check
from .model import Body, Segment

_JOINT = (0, 0, 0)
# Name, joint, parent, pivot, and a chain of spheres: its two ends, their radii, its length in
# spheres, and how far to each side it is repeated. Last, the mass. All are fractions of the whole.
_TRUNK = [
    ("LT", "ROOT", None, _JOINT, _JOINT, (0, 0, 0.07), (0.058, 0.054), 5, 0.038, 0.1117),
    ("CT", "P", "LT", (0, 0, 0.085), _JOINT, (0, 0, 0.09), (0.054, 0.058), 6, 0.03, 0.1633),
    ("UT", "W", "CT", (0, 0, 0.105), _JOINT, (0, 0, 0.07), (0.06, 0.055), 7, 0.035, 0.1396),
    ("N", "NP", "UT", (0, 0, 0.11), _JOINT, (0, 0, 0.04), (0.03, 0.03), 4, 0, 0.01),
    ("H", "HP", "N", (0, 0, 0.04), (0, 0, 0.045), (0, 0, 0.078), (0.045, 0.052), 4, 0, 0.0594),
]
_HAND, _FOOT = ((0, 0, -0.016), (0, 0, -0.096)), ((-0.018, 0, -0.019), (0.1, 0, -0.025))
_LEFT = [
    ("LSM", "LC", "UT", (0, 0.03, 0.098), _JOINT, (0, 0.08, 0), (0.03, 0.03), 8, 0, 0.01),
    ("LUA", "LS", "LSM", (0, 0.0995, 0), _JOINT, (0, 0, -0.186), (0.028, 0.023), 20, 0, 0.0271),
    ("LLA", "LE", "LUA", (0, 0, -0.186), _JOINT, (0, 0, -0.146), (0.023, 0.016), 18, 0, 0.0162),
    ("LHD", "LW", "LLA", (0, 0, -0.146), *_HAND, (0.016, 0.012), 12, 0, 0.0061),
    ("LUL", "LH", "LT", (0, 0.05, 0), _JOINT, (0, 0, -0.245), (0.046, 0.032), 24, 0, 0.1416),
    ("LLL", "LK", "LUL", (0, 0, -0.245), _JOINT, (0, 0, -0.246), (0.032, 0.02), 26, 0, 0.0433),
    ("LF", "LA", "LLL", (0, 0, -0.246), *_FOOT, (0.02, 0.014), 16, 0, 0.0137),
]


def default(stature: float = 1.75, mass: float = 70.0) -> Body:
    """Make an adult of 19 segments and 310 spheres.

    Parameters
    ----------
    stature
        The height when standing, in m.
    mass
        In kg.

    Returns
    -------
    Body
        At zero angles it stands, with x forward, y to its left and z up from between the hips.

    Examples
    --------
    >>> from bladderlib.forcebed import body
    >>> body.default(stature=1.6, mass=55)
    Body(19 segments, 310 spheres, 1.6 m, 55 kg)
    """
    stature = check.number("stature", stature, "positive")
    mass = check.number("mass", mass, "positive")
    segments = []
    for name, joint, parent, pivot, a, b, radii, count, aside, share in _TRUNK + _LEFT:
        chain = np.linspace([*a, radii[0]], [*b, radii[1]], count)
        chains = [np.add(chain, [0, y, 0, 0]) for y in ((-aside, 0, aside) if aside else (0,))]
        spheres = stature * np.vstack(chains)
        segments.append(
            Segment(name, joint, parent, np.multiply(stature, pivot), mass * share, spheres)
        )
    left = segments[len(_TRUNK) :]
    mirrored: dict[str | None, str] = {s.name: f"R{s.name[1:]}" for s in left}
    for s in left:
        names = mirrored[s.name], f"R{s.joint[1:]}", mirrored.get(s.parent, s.parent)
        segments.append(Segment(*names, s.pivot * [1, -1, 1], s.mass, s.spheres * [1, -1, 1, 1]))
    return Body(segments)


def or_default(body: Body | None) -> Body:
    body = default() if body is None else body
    check.instance("body", body, Body)
    return body
