"""A unit's plate and actuators."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..forcebed import Unit
from ._style import (
    AMBER,
    GREY,
    INK,
)
from .drawings import ALUMINIUM, _Parts


def add_platform(parts: _Parts, unit: Unit, pose: Any, at: Any = (0, 0, 0)) -> None:
    """A unit without its bladder. The centre of its base is `at`."""
    (centre, rotation), mesh = unit.platform._frame(*pose), unit.model.mesh
    half = np.abs(mesh.points[:, :2]).max(axis=0).clip(1.15 * unit.platform.radius)
    plate, down = [*2.12 * half, 0.01], 0.006 * rotation[:, 2]
    parts.block(at + centre - down, plate, ALUMINIUM, Rotation.from_matrix(rotation))
    parts.block(np.add(at, [0, 0, -0.005]), plate, ALUMINIUM)
    for hinge, joint in at + unit.platform._ends(pose):
        along = (joint - hinge) / np.linalg.norm(joint - hinge)
        parts.strut(hinge, hinge + 0.05 * along, 0.025, INK)
        parts.strut(hinge, hinge + 0.8 * unit.platform.shortest * along, 0.016, GREY)
        parts.strut(hinge, joint - 3 * down, 0.007, ALUMINIUM)
        parts.ball(joint - 3 * down, 0.014, AMBER)
