"""How long a reader waits: for a slider at n = 10, for the import, and for the first figure."""

import subprocess
import sys
from collections.abc import Callable
from time import perf_counter

import numpy as np

import bladderlib as bl

STEPS = 1.1 ** np.array([1, 2, 3, 2, 1, 0, -1, -2, -3, -2, -1, 0] * 2)
USUAL = {"k": 1000.0, "c": 800.0, "pressure": 500.0}
FIRST_FIGURE = """
from time import perf_counter
start = perf_counter()
import bladderlib as bl
imported = perf_counter()
model = bl.Bladder(bl.box_mesh(10, 10), bl.Springs(k=1000, c=800), mass=0.1785)
bl.plots.shape(bl.equilibrium(model, 500))._repr_mimebundle_()
print(imported - start, perf_counter() - imported)
"""


def report(what: str, seconds: float, target: float | None = None) -> None:
    verdict = (
        f"target {1e3 * target:4.0f} ms, {'missed' if seconds > target else 'met'}"
        if target
        else ""
    )
    print(f"{what:<52}{1e3 * seconds:7.1f} ms   {verdict}".rstrip(), flush=True)


def median(move: Callable[[str, float], object], name: str) -> float:
    """Seconds for a step of 10 %, up and down from the usual value and back to it."""
    times = []
    for value in USUAL[name] * STEPS:
        start = perf_counter()
        move(name, value)
        times.append(perf_counter() - start)
    return float(np.median(times))


def sliders(label: str, model: bl.Bladder) -> None:
    shape, explorer = bl.equilibrium(model, USUAL["pressure"]), bl.plots.explore_bladder(model)

    def solve(name: str, value: float) -> None:
        nonlocal shape
        now = USUAL | {name: value}
        shape = bl.equilibrium(model.replace({"k": now["k"]}), now["pressure"], start=shape)

    def redraw(name: str, value: float) -> None:
        explorer.controls[name].value = value
        if explorer.error:
            raise explorer.error

    for name in ("k", "pressure"):
        report(f"{label}, {name}: new rest shape", median(solve, name), 0.02)
        report(f"{label}, {name}: redraw, with the film", median(redraw, name))
    report(f"{label}, c: redraw, with the film", median(redraw, "c"), 0.5)


def main() -> None:
    mesh, cloth = bl.box_mesh(10, 10), bl.Springs(k=USUAL["k"], c=USUAL["c"])
    sliders(
        "Thesis's air", bl.Bladder(mesh, cloth, air=bl.Air(law="thesis", area="equal"), mass=0.1785)
    )
    sliders("Default air", bl.Bladder(mesh, cloth, mass=0.1785))

    # The runs above have cached the kernels.
    runs = [subprocess.check_output([sys.executable, "-c", FIRST_FIGURE]).split() for _ in range(5)]
    imported, drawn = np.median(np.array(runs, dtype=float), axis=0)
    report("import bladderlib", imported, 1)
    report("First figure, after the import", drawn, 3)


if __name__ == "__main__":
    main()
