"""This tree's times beside an earlier revision's, taken in turn, each in a process of its own.

Times are CPU seconds with the kernels compiled. The sliders' are by the clock, and so are the
"fresh" cases', which start Python with no compiled code. The best of several counts, since other
work on the machine only ever adds time.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from cases import TARGET, cloth, median_move, pressure_step, rest_slider, resting_ball, rubber

import bladderlib as bl
from bladderlib import forcebed as fb

HERE, RELEASE = Path(__file__).resolve().parents[1], "df9009d"
ENOUGH = 40  # s: a case that has taken this long is not repeated


def timed(work: Callable[[], object], warm_up: Callable[[], object] | None = None) -> float:
    """The first call compiles the kernels or loads them. Quick work is repeated for a second."""
    (warm_up or work)()
    times: list[float] = []
    while sum(times) < 1:
        began = process_time()
        work()
        times.append(process_time() - began)
    return min(times)


def run(case: bl.thesis.Case) -> float:
    simulate = partial(bl.simulate, case.model, case.pressure, progress=False)
    return timed(partial(simulate, case.t_end), partial(simulate, case.t_end / 50))


def cold(n: int) -> float:
    """From n = 24 the same kernels serve every size."""
    return timed(*(partial(bl.equilibrium, cloth(size), 500) for size in (n, min(n, 24))))


def sheet(law: str) -> float:
    model = bl.Bladder(bl.sheet_mesh(7), bl.Springs(462, 66.3), air=bl.Air(law), mass=0.1785)
    return run(bl.thesis.Case(model, bl.Schedule([0, 5], [0, 500]), 10))


def dropped_ball() -> float:
    unit, ball = fb.Unit(rubber()), fb.Solid.ball(0.03, 0.1, (0.02, 0.01, 0.5))
    return timed(partial(unit.simulate, unit.rest(100), 0.3, solid=ball))


def steering() -> float:
    steer = partial(fb.steer, resting_ball(), TARGET)
    return timed(partial(steer, 3), partial(steer, 0.1))


def relief() -> float:
    relieve = partial(fb.relieve, fb.Bed().solve(fb.patient(), 3400))
    return timed(partial(relieve, steps=4), partial(relieve, steps=1))


def fresh(code: str) -> float:
    with TemporaryDirectory() as cache:
        variables, began = os.environ | {"NUMBA_CACHE_DIR": cache}, perf_counter()
        subprocess.check_output([sys.executable, "-c", code], env=variables)
        return perf_counter() - began


def first_figure() -> float:
    """Notebook 00's cells, as far as the first that plots."""
    cells = json.loads(next(Path("notebooks").glob("00_*.ipynb")).read_bytes())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    last = next(at for at, source in enumerate(sources) if "plots." in source)
    return fresh("\n".join(sources[: last + 1]))


def readme() -> float:
    return fresh(re.findall(r"```python\n(.*?)```", Path("README.md").read_text("utf-8"), re.S)[0])


CASES: dict[str, Callable[[], float]] = {
    "A.3": lambda: run(bl.thesis.case("A.3")),
    "step": lambda: run(pressure_step()),
    "slider-default": lambda: median_move(rest_slider(cloth()), "k"),
    "slider-thesis": lambda: median_move(rest_slider(cloth(air="thesis")), "k"),
    **{f"cold-{n}": partial(cold, n) for n in (10, 24, 64)},
    "shell-rest": lambda: timed(partial(bl.equilibrium, rubber(), 500)),
    "shell-run": lambda: run(bl.thesis.Case(rubber(), bl.Schedule([0, 1], [0, 500]), 2)),
    **{f"sheet-{law}": partial(sheet, law) for law in ("regulated", "sealed")},
    "unit-rest": partial(timed, resting_ball),
    "dropped-ball": dropped_ball,
    "steering": steering,
    "bed": lambda: timed(partial(fb.Bed().solve, fb.patient(), 3400)),
    "relieve": relief,
    "fresh-notebook": first_figure,
    "fresh-readme": readme,
}


def measure(case: str, tree: Path) -> float:
    code = f"import against_release as this; print(this.bl.__file__, this.CASES[{case!r}]())"
    variables = os.environ | {"PYTHONPATH": str(HERE / "benchmarks")}
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tree, env=variables, text=True)
    package, seconds = said.splitlines()[-1].rsplit(maxsplit=1)
    if not Path(package).parents[1].samefile(tree):
        sys.exit(f"Python loaded {package}, and not the package in {tree}.")
    return float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--revision", default=RELEASE, help="by default the last release")
    parser.add_argument("--rounds", type=int, default=5, help="of which the best counts")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no case is named {unknown.pop()}. The cases are {', '.join(CASES)}")
    with TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", options.revision], cwd=HERE)
        subprocess.run(["tar", "-x"], input=archive, cwd=earlier, check=True)
        print(f"{'seconds':16}{options.revision:>10}{'this tree':>12}{'ratio':>8}")
        for case in options.cases:
            rounds = [(measure(case, Path(earlier)), measure(case, HERE))]
            while len(rounds) < options.rounds and sum(map(sum, rounds)) < ENOUGH:
                rounds.append((measure(case, Path(earlier)), measure(case, HERE)))
            before, now = map(min, zip(*rounds, strict=True))
            print(f"{case:16}{before:10.3g}{now:12.3g}{now / before:8.2f}", flush=True)


if __name__ == "__main__":
    main()
