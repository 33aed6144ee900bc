"""Yaw, pitch and roll, in degrees."""

import reprlib
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ... import _checks as check
from ..._values import Floats
from ...errors import InputError

Triple = tuple[float, float, float]
Angles = Mapping[str, ArrayLike]


def matrix(angles: ArrayLike) -> Floats:
    """Badler's M, (..., 3, 3), which takes a parent's coordinates to its child's."""
    rotations = Rotation.from_euler("ZYX", np.reshape(angles, (-1, 3)), degrees=True)
    return rotations.inv().as_matrix().reshape(*np.shape(angles), 3)


def wrap(angles: ArrayLike) -> Floats:
    """Into (−180, 180]. Half a turn stays positive, even if rounding has pushed it just past."""
    wrapped = 180 - (180 - np.asarray(angles, dtype=float)) % 360
    return np.where(wrapped < 1e-9 - 180, 180.0, wrapped)


def table(what: str, angles: Angles | None, joints: Collection[str]) -> Floats:
    """A row for each of the joints, (J, 3). Those not named are zero."""
    angles = {} if angles is None else angles
    check.instance(what, angles, Mapping)
    for joint in angles:
        if joint not in joints:
            raise InputError(f"{what}: {unknown('joint', joint, joints)}")
    return np.array(
        [check.shaped(f"{what}[{j!r}]", angles.get(j, (0, 0, 0)), (3,)) for j in joints]
    ).reshape(-1, 3)


def unknown(kind: str, name: object, known: Collection[str]) -> str:
    return f"unknown {kind} {reprlib.repr(name)}; the {kind}s are {', '.join(known)}"
