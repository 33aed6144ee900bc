"""How long a reader waits: for a slider at n = 10, for the import, and for the first figure."""

import subprocess
import sys

import numpy as np
from cases import cloth, median_move, rest_slider

import bladderlib as bl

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


def sliders(label: str, model: bl.Bladder) -> None:
    solve, explorer = rest_slider(model), bl.plots.explore_bladder(model)

    def redraw(name: str, value: float) -> None:
        explorer.controls[name].value = value
        if explorer.error:
            raise explorer.error

    for name in ("k", "pressure"):
        report(f"{label}, {name}: new rest shape", median_move(solve, name), 0.01)
        report(f"{label}, {name}: redraw, with the film", median_move(redraw, name))
    report(f"{label}, c: redraw, with the film", median_move(redraw, "c"), 0.5)


def main() -> None:
    sliders("Thesis's air", cloth(air="thesis"))
    sliders("Default air", cloth())

    # The runs above have cached the kernels.
    runs = [subprocess.check_output([sys.executable, "-c", FIRST_FIGURE]).split() for _ in range(5)]
    imported, drawn = np.median(np.array(runs, dtype=float), axis=0)
    report("import bladderlib", imported, 1)
    report("First figure, after the import", drawn, 3)


if __name__ == "__main__":
    main()
