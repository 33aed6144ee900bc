"""From a TOML file to a folder of results."""

from ..._files import PathLike
from ...errors import Interrupted
from ._reading import read
from ._results import Plan, output_paths
from ._simulation import simulate


def command(config: PathLike, folder: PathLike) -> int:
    """Run a TOML file and write its results, as ``bladderlib smartmesh`` does.

    After Ctrl-C it writes the plan so far, and then lets the interrupt go on.

    Parameters
    ----------
    config
        The TOML file, as for `read`.
    folder
        Where to write, as for `Plan.save`.

    Returns
    -------
    int
        The exit status: 0 if every state was legal, and otherwise 1.
    """
    setup = read(config)
    output_paths(folder)  # before the wait, not after it
    try:
        plan = simulate(*setup)
    except Interrupted as stop:
        if stop.run.summary["steps"]:
            _write(stop.run, folder)
        raise
    _write(plan, folder)
    return int(not plan.legal.all())


def _write(plan: Plan, folder: PathLike) -> None:
    saved = plan.save(folder)
    print(*repr(plan).split("; "), sep="\n")
    print(f"wrote plan.csv, summary.json and {len(plan.t)} shapes to {saved}")
