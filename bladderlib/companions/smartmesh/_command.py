"""From a TOML file to a folder of results."""

from pathlib import Path

from ...errors import Interrupted
from ._reading import read
from ._results import Plan, vacant
from ._simulation import simulate


def command(config: Path, folder: Path) -> int:
    """Run a TOML file, and write its plan, shapes and summary. Returns 1 if a state was illegal.

    After Ctrl-C it writes the plan so far, and then lets the interrupt go on.
    """
    setup = read(config)
    vacant(folder)  # before the wait, not after it
    try:
        plan = simulate(*setup)
    except Interrupted as stop:
        if stop.run.summary["steps"]:
            _write(stop.run, folder)
        raise
    _write(plan, folder)
    return int(not plan.legal.all())


def _write(plan: Plan, folder: Path) -> None:
    saved = plan.save(folder)
    print(*repr(plan).split("; "), sep="\n")
    print(f"wrote plan.csv, summary.json and {len(plan.t)} shapes to {saved}")
