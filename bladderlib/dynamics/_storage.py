"""The saved form of a run, and of the model in it. See docs/formats.md."""

from dataclasses import asdict
from typing import Any

from .. import _checks as check
from .._archive import Archive, flat, part
from ..mesh import Mesh
from .air import Air
from .materials._material import Material
from .model import Bladder

MAX_OUTPUT_BYTES = 2 * 10**9
RUN = Archive("run", version=2, max_bytes=2 * MAX_OUTPUT_BYTES)


def model_entries(model: Bladder) -> dict[str, Any]:
    return {
        "air": asdict(model.air),
        "gravity": model.gravity,
        "mass": None if model._own_mass else model.mass,
        "material": type(model.material).__name__.lower(),
        **flat("material", model.material),
        **flat("mesh", model.mesh),
    }


def model_from(values: dict[str, Any]) -> Bladder:
    material: Any = Material.kinds[check.option("material", values["material"], Material.kinds)]
    return Bladder(
        Mesh(**part("mesh", values)),
        material(**part("material", values)),
        air=Air(**values["air"]),
        mass=values["mass"],
        gravity=values["gravity"],
    )
