"""From a TOML file to a folder of results."""

from pathlib import Path

from ._reading import read
from ._results import vacant
from ._simulation import simulate


def command(config: Path, folder: Path) -> int:
    """Run a TOML file, and write its plan, shapes and summary. Returns 1 if a state was illegal."""
    setup = read(config)
    vacant(folder)  # before the wait, not after it
    plan = simulate(*setup)
    saved = plan.save(folder)
    print(*repr(plan).split("; "), sep="\n")
    print(f"wrote plan.csv, summary.json and {len(plan.t)} shapes to {saved}")
    return int(not plan.legal.all())
